/* The table that finds an entity by its parent and its name, and that keeps names unique.
 *
 * A lookup first tries the parent's first KEEL_SCANNED_CHILDREN children in turn, so the small
 * trees that prefabs make never touch the table. The table holds every other entity whose
 * keel_named is not empty. It may hold those first children too, and has room for all names. Names
 * change only while nothing else runs; parents also change in a system that edits keel_node. */
#ifndef KEEL_SRC_RELATION_NAMES_H
#define KEEL_SRC_RELATION_NAMES_H

#include "serial/section.h"
#include "world/state.h"

#include <keel/name.h>

enum {
    KEEL_SCANNED_CHILDREN = 4
};

typedef struct keel_names {
    keel_storage *storage; /* Of keel_named. */
    keel_map table;        /* From a hash of a parent and a name to an entity's index. */
} keel_names;

/* Null until the world has had a name. */
static inline keel_names *keel_names_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_NAMES].data;
}

/* This section saves no bytes. A restore rebuilds the table from the restored rows. */
extern const keel_section keel_names_section;

/* Creates the table unless it is there, and makes room in it for `count` more names. */
keel_status keel_names_reserve(keel_state *state, size_t count);

/* An entity's name, or null if it has none or is not alive. `names` may be null. */
const char *keel_names_text(const keel_names *names, keel_entity entity);

/* If keel_named is in a group, refuses a system that has not declared that it reads the type. */
keel_status keel_names_check_reader(keel_ctx *ctx);

/* The child of `parent`, or the root if that is null, with this name; or the null entity. */
keel_entity keel_names_find(const keel_state *state, keel_entity parent, const char *name);

/* Refuses a name that an entity other than `owner`, which may be null, has under `parent`. */
keel_status keel_names_check_free(keel_ctx *ctx, keel_entity parent, const char *name,
                                  keel_entity owner);

/* Takes a live entity out of the table, before its name or its parent changes. */
void keel_names_leave(keel_state *state, keel_entity entity);

/* Puts the entity back after the change. The table must have room. If another entity has the name,
 * this one loses it. Both calls do nothing for an entity with no name. */
void keel_names_enter(keel_ctx *ctx, keel_entity entity);

/* Call this after inserting a child before its siblings. That may push a sibling out of the first
 * KEEL_SCANNED_CHILDREN, and so into the table. */
void keel_names_shift(keel_state *state, keel_entity parent);

/* Checks a name that a program gives, and pads it with zeros. Null stands for the empty name. */
keel_status keel_named_make(const char *name, keel_named *named);

static inline bool keel_type_is_named(const keel_type *type)
{
    return (type->flags & KEEL_TYPE_MANAGED) && strcmp(type->name, "keel_named") == 0;
}

/* Checks `count` values from a file or a pack, if their type is keel_named, and refuses malformed
 * names. Other types pass. */
keel_status keel_named_check_loaded(const keel_type *type, const unsigned char *values,
                                    size_t count, keel_parser *in);

/* keel_entity_find() for a path that is not null, with no check of access. Returns
 * KEEL_ERROR_MISSING or KEEL_ERROR_ARGUMENT, and records neither. */
keel_status keel_path_follow(const keel_ctx *ctx, keel_entity from, const char *path,
                             keel_entity *found);

/* For keel_state::label. */
keel_entity_label keel_path_label(const keel_state *state, const keel_ctx *reader,
                                  keel_entity entity);

#endif
