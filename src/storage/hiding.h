/* The storages of a world whose rows hide their entities: see KEEL_TYPE_HIDES.
 *
 * Whoever adds or removes such a row runs alone, so any system may read these storages without
 * declaring them. */
#ifndef KEEL_SRC_STORAGE_HIDING_H
#define KEEL_SRC_STORAGE_HIDING_H

#include "storage/storage.h"

#include <keel/view.h>

/* A set of those storages, with a bit for each. Bits are assigned in the order of first use, so no
 * order of results may depend on them. */
typedef uint32_t keel_hiders;

typedef struct keel_hiding {
    size_t count;
    keel_storage *storages[KEEL_MAX_HIDING_TYPES];
    keel_storage_observer observers[KEEL_MAX_HIDING_TYPES];
    uint32_t rows_seen[KEEL_MAX_HIDING_TYPES]; /* Each one's count, as its observer last saw it. */
} keel_hiding;

/* The hiding storages that have rows. */
static inline keel_hiders keel_hiders_in_use(const keel_hiding *hiding)
{
    keel_hiders hiders = 0;
    for (size_t i = 0; i < hiding->count; i++)
        hiders |= (keel_hiders)(hiding->storages[i]->count != 0) << i;
    return hiders;
}

/* The hiding storages that apply to a view which names `storages`. `count` is at least 1. */
static inline keel_hiders keel_hiders_for(keel_storage *const *storages, size_t count)
{
    keel_hiders hiders = keel_hiders_in_use(storages[0]->hiding);
    for (size_t i = 0; hiders && i < count; i++)
        hiders &= ~storages[i]->hider;
    return hiders;
}

/* Takes the lowest out of a set that is not empty. */
static inline const keel_storage *keel_hiders_take(const keel_hiding *hiding, keel_hiders *hiders)
{
    const keel_storage *storage = hiding->storages[__builtin_ctz(*hiders)];
    *hiders &= *hiders - 1;
    return storage;
}

/* Whether one of them hides a live entity. */
static inline bool keel_hiders_hide(const keel_hiding *hiding, keel_hiders hiders,
                                    keel_entity entity)
{
    while (hiders)
        if (keel_storage_row_of_live(keel_hiders_take(hiding, &hiders), entity) != KEEL_NO_ROW)
            return true;
    return false;
}

static inline size_t keel_hiders_count_rows(const keel_hiding *hiding, keel_hiders hiders)
{
    size_t rows = 0;
    while (hiders)
        rows += keel_hiders_take(hiding, &hiders)->count;
    return rows;
}

#endif
