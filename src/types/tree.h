/* The tree that a type's fields form by their names. */
#ifndef KEEL_SRC_TYPES_TREE_H
#define KEEL_SRC_TYPES_TREE_H

#include <keel/type.h>

/* A struct, an array whose elements are not in one field, or a field. */
typedef struct keel_path_node {
    const char *name;         /* Of a struct's member; otherwise null. */
    const keel_field *fields; /* The fields under this node, which are consecutive. */
    const struct keel_path_node *children;
    uint16_t field_count, child_count;
    uint8_t path_length; /* Its path is the start of the name of each of its fields. */
    bool is_array;       /* Its children are elements. */
} keel_path_node;

static inline bool keel_path_node_is_field(const keel_path_node *node)
{
    return node->field_count && !node->child_count;
}

/* Makes the tree of a checked type whose fields and names last. Null if memory runs out. */
const keel_path_node *keel_tree_make(const keel_type *type);

#endif
