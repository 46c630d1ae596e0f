/* The entities of a storage in the order of their indices, whatever the order of its rows: the k-th
 * of them, and how many lie below one, in logarithmic time. Those that another type hides are left
 * out.
 *
 * A storage has no ranks until a reader asks for them. Ranks are not a storage observer, so that a
 * flush treats a sampled storage as any other. */
#ifndef KEEL_SRC_STORAGE_RANKS_H
#define KEEL_SRC_STORAGE_RANKS_H

#include "storage/observer.h"

#include <stdatomic.h>

typedef struct keel_ranks keel_ranks;

typedef enum keel_ranks_phase {
    KEEL_RANKS_STALE,
    KEEL_RANKS_BUILDING,
    KEEL_RANKS_READY
} keel_ranks_phase;

/* A storage's ranks, which are built on demand. Readers may use `ranks` only once they have seen
 * them ready. */
typedef struct keel_lazy_ranks {
    _Atomic keel_ranks_phase phase;
    keel_ranks *ranks;
} keel_lazy_ranks;

/* Builds the ranks if need be. Any number of the storage's readers may call it at once. Null if
 * another reader is building them, or if memory runs out. */
const keel_ranks *keel_storage_ranks(keel_storage *storage);

/* The entity has just gained or lost its row, or was hidden or shown. */
void keel_storage_update_ranks(keel_storage *storage, keel_entity entity);

/* Call this after the rows were replaced without keel_storage_update_ranks(), as by a restore. */
void keel_storage_invalidate_ranks(keel_storage *storage);

void keel_storage_release_ranks(keel_storage *storage);

/* The entity index that has `rank` others below it. `rank` is less than keel_ranks_count(). */
uint32_t keel_ranks_select(const keel_ranks *ranks, size_t rank);

size_t keel_ranks_count(const keel_ranks *ranks);
size_t keel_ranks_count_below(const keel_ranks *ranks, uint32_t index);

#endif
