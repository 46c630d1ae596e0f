/* Building a type's tree from the names of its fields. So a type has the same tree whether it came
 * from nested schemas, from a list of paths, or from a file. */
#include "types/tree.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(KEEL_MAX_SCHEMA_FIELDS <= UINT16_MAX && KEEL_MAX_NAME <= UINT8_MAX,
               "a node counts its fields in 16 bits, and its path in 8");

/* With null pointers it only counts. */
typedef struct builder {
    keel_path_node *nodes;
    char *text;
    size_t node_count, text_size;
} builder;

/* The length of `name` with the step that follows its first `length` bytes, which is `[digits]`,
 * `.member`, or at the start `member`. Returns 0 if there is no such step. */
static size_t step_end(const char *name, size_t length)
{
    const char *step = name + length;
    if (length && *step == '[') {
        size_t digits = strspn(step + 1, "0123456789");
        return digits && step[digits + 1] == ']' ? length + digits + 2 : 0;
    }
    if (length && *step++ != '.')
        return 0;
    size_t letters = strcspn(step, ".[");
    return letters ? (size_t)(step - name) + letters : 0;
}

/* How many fields from `first` on have the same first `end` bytes, as a whole step. */
static size_t count_alike(const keel_path_node *parent, size_t first, size_t end)
{
    const char *name = parent->fields[first].name;
    size_t next = first + 1;
    while (next < parent->field_count && strncmp(parent->fields[next].name, name, end) == 0 &&
           step_end(parent->fields[next].name, parent->path_length) == end)
        next++;
    return next - first;
}

/* Whether a field outside a member that is a struct or an array has that member's path too. */
static bool is_split(const keel_path_node *parent, size_t first, size_t count, size_t end)
{
    for (size_t i = 0; i < parent->field_count; i++)
        if ((i < first || i >= first + count) &&
            strncmp(parent->fields[i].name, parent->fields[first].name, end) == 0 &&
            step_end(parent->fields[i].name, parent->path_length) == end)
            return true;
    return false;
}

/* Sets the kind and number of a node's children. False if its fields do not divide into any. */
static bool count_children(keel_path_node *node)
{
    size_t length = node->path_length;
    node->is_array = node->fields->name[length] == '[';
    for (size_t first = 0, count; first < node->field_count; first += count, node->child_count++) {
        const char *name = node->fields[first].name;
        size_t end = step_end(name, length);
        if (!end || (name[length] == '[') != node->is_array)
            return false;
        count = count_alike(node, first, end);
        if (node->is_array ? strtoul(name + length + 1, NULL, 10) != node->child_count
                           : name[end] && is_split(node, first, count, end))
            return false;
    }
    return true;
}

static const char *add_name(builder *tree, const char *name, size_t length)
{
    char *copy = tree->text ? memcpy(tree->text + tree->text_size, name, length) : NULL;
    tree->text_size += length + 1;
    return copy;
}

/* False if the names below the node form no tree. */
static bool add_children(builder *tree, keel_path_node *node)
{
    size_t length = node->path_length;
    if (node->field_count == 1 && !node->fields->name[length])
        return true;
    if (!count_children(node))
        return false;
    size_t place = tree->node_count;
    tree->node_count += node->child_count;
    node->children = tree->nodes ? tree->nodes + place : NULL;
    for (size_t first = 0; first < node->field_count; place++) {
        const char *name = node->fields[first].name;
        size_t start = length + (length > 0);
        size_t end = step_end(name, length);
        keel_path_node child = {.name = node->is_array ? NULL
                                                       : add_name(tree, name + start, end - start),
                                .fields = &node->fields[first],
                                .field_count = (uint16_t)count_alike(node, first, end),
                                .path_length = (uint8_t)end};
        if (!add_children(tree, &child))
            return false;
        if (tree->nodes)
            tree->nodes[place] = child;
        first += child.field_count;
    }
    return true;
}

static keel_path_node field_node(const keel_field *field, const char *name)
{
    return (keel_path_node){.name = name,
                            .fields = field,
                            .field_count = 1,
                            .path_length = name ? (uint8_t)strlen(name) : 0};
}

const keel_path_node *keel_tree_make(const keel_type *type)
{
    const keel_path_node whole = {.fields = type->fields,
                                  .field_count = (uint16_t)type->field_count};
    keel_path_node root = whole;
    builder needs = {.node_count = 1};
    bool is_tree = type->field_count && add_children(&needs, &root);
    if (!is_tree)
        needs = (builder){.node_count = 1 + type->field_count};
    keel_path_node *nodes = keel_allocate_zeroed(&keel_default_allocator,
                                                 needs.node_count * sizeof *nodes + needs.text_size,
                                                 1, _Alignof(keel_path_node));
    if (!nodes)
        return NULL;
    nodes[0] = whole;
    if (type->scalar && type->field_count == 1 && strcmp(type->fields->name, "value") == 0) {
        nodes[0] = field_node(type->fields, NULL);
    } else if (is_tree) {
        add_children(&(builder){nodes, (char *)(nodes + needs.node_count), 1, 0}, nodes);
    } else {
        nodes[0].children = nodes + 1;
        nodes[0].child_count = whole.field_count;
        for (size_t i = 0; i < type->field_count; i++)
            nodes[1 + i] = field_node(&type->fields[i], type->fields[i].name);
    }
    return nodes;
}
