/* A saved world, opened with the types that it describes. */
#ifndef KEEL_ADDONS_CLI_SAVED_H
#define KEEL_ADDONS_CLI_SAVED_H

#include <keel/world.h>

typedef struct cli_saved {
    const char *name; /* Of the file, for messages. */
    keel_world *world;
    const keel_type **types; /* In the order of their names. */
    size_t type_count;
} cli_saved;

/* A path of "-" is standard input. */
cli_saved cli_open(const char *path);
void cli_close(cli_saved *saved);

/* Null if the world has no such type. */
const keel_type *cli_find_type(const cli_saved *saved, const char *name);

typedef struct cli_entities {
    keel_entity *items; /* For free(), in the order of their indices. */
    size_t count;
} cli_entities;

/* The entities that have a component or are the source of a link, or all entities for a null type.
 * For a unique that exists, the list holds the null entity. */
cli_entities cli_entities_with(const cli_saved *saved, const keel_type *type);

/* The length of the list that cli_entities_with() gives for a type; 0 for null or an event. */
size_t cli_count_rows(const cli_saved *saved, const keel_type *type);

/* A sorted copy. */
cli_entities cli_entities_sort(const keel_entity *entities, size_t count);

static inline uint32_t cli_index(keel_entity entity)
{
    return (uint32_t)entity.bits;
}

/* Whether a world has at most one value of the type. */
static inline bool cli_is_single(const keel_type *type)
{
    return type->role == KEEL_ROLE_UNIQUE || type->role == KEEL_ROLE_REDUCTION;
}

/* A symmetric link is stored at both its ends. This is true at only one of them, so that the link
 * is counted once. */
static inline bool cli_link_counts(const keel_type *type, keel_entity source, keel_entity target)
{
    return !(type->flags & KEEL_LINK_SYMMETRIC) || cli_index(source) <= cli_index(target);
}

#endif
