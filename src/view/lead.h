/* Which rows a join walks. The choice depends on the contents of storages and on groups alone. */
#ifndef KEEL_SRC_VIEW_LEAD_H
#define KEEL_SRC_VIEW_LEAD_H

#include "view/registry.h"
#include "world/state.h"

/* The sequence of entities that a join walks: a storage, the members of a group, an either-set's
 * storages end to end, or a list. A position is an index into that sequence. Slices divide the
 * positions. */
typedef struct keel_lead {
    size_t count;            /* Positions. */
    const keel_entity *list; /* If set, the terms below are zero. */
    bool by_depth;           /* The list is Keel's own, of a view's entities by their depth. */
    /* The range of its terms. For a group, one term that the group owns. */
    size_t first, size;
    /* Terms whose storage has each entity in the row equal to its position. */
    uint64_t aligned;
    uint64_t absent;  /* Terms whose storage is known to have none of the entities. */
    uint64_t filters; /* Required tracking terms among the aligned. */
    /* If set, a bit for each position, and only those whose bit is set have events. */
    const uint64_t *recipients;
    const struct keel_whole_join *whole; /* If set, holds the chunks of all positions. */
} keel_lead;

/* `storages` has an entry for each term. */
keel_lead keel_lead_choose(const keel_view_record *view, keel_storage *const *storages);

/* The only position that can yield an entity, or SIZE_MAX. The lead must not be a list. */
size_t keel_lead_position(const keel_lead *lead, keel_storage *const *storages, keel_entity entity);

/* Finds the storages of a view's held terms. They must all exist. */
void keel_view_find_storages(const keel_view_record *view, const keel_state *state,
                             keel_storage **storages);

/* The sum of the shapes of a view's storages. Shapes only rise, so the sum changes if any does. */
static inline uint64_t keel_view_shape(const keel_view_record *view, keel_storage *const *storages)
{
    uint64_t shape = 0;
    for (size_t i = 0; i < view->term_count; i++)
        shape += storages[i]->shape;
    return shape;
}

#endif
