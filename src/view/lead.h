/* Which rows a join walks. The choice depends on the contents of storages and on groups alone. */
#ifndef KEEL_SRC_VIEW_LEAD_H
#define KEEL_SRC_VIEW_LEAD_H

#include "view/registry.h"
#include "world/state.h"

/* A storage, the members of a group, an either-set's storages end to end, or a list. Its positions
 * are what slices divide. */
typedef struct keel_lead {
    size_t count;            /* Positions. */
    const keel_entity *list; /* If set, the terms below are zero. */
    bool by_depth;           /* The list is Keel's own, of a view's entities by their depth. */
    size_t first, size;      /* Its terms; for a group, one that it owns. */
    uint64_t aligned;        /* Terms whose storage has the entity, at the row of its position. */
    uint64_t absent;         /* Terms whose storage is known to lack it. */
    uint64_t filters;        /* Required tracking terms among the aligned. */
    const uint64_t *mailed;  /* If set, only the positions of these bits can match. */
    const struct keel_whole_join *whole; /* If set, it has the chunks of all positions. */
} keel_lead;

/* `storages` has one for each term. */
keel_lead keel_lead_choose(const keel_view_record *view, keel_storage *const *storages);

/* The position that yields an entity if any does, or SIZE_MAX. Not for lists. */
size_t keel_lead_position(const keel_lead *lead, keel_storage *const *storages, keel_entity entity);

/* The storages of a view's held terms, which exist. */
void keel_view_find_storages(const keel_view_record *view, const keel_state *state,
                             keel_storage **storages);

#endif
