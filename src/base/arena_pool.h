/* The large blocks that a world's scratch arenas share, so that scratch memory follows the number
 * of threads and not that of systems and slices. */
#ifndef KEEL_SRC_BASE_ARENA_POOL_H
#define KEEL_SRC_BASE_ARENA_POOL_H

#include "base/survey.h"

#include <limits.h>
#include <pthread.h>

typedef struct keel_arena_block {
    _Alignas(KEEL_CACHE_LINE) struct keel_arena_block *next;
    size_t used, size; /* Both count this header. */
} keel_arena_block;

/* The blocks that have room for one power of two. */
typedef struct keel_arena_shelf {
    keel_arena_block *free;
    size_t owned; /* Free or not. */
    size_t taken; /* By systems, in the run under way. */
    keel_demand demand;
} keel_arena_shelf;

typedef struct keel_arena_pool {
    bool was_used;    /* By a system, in the run under way. */
    unsigned threads; /* How many arenas can be in use at once. */
    pthread_mutex_t lock;
    keel_arena_shelf shelves[sizeof(size_t) * CHAR_BIT];
} keel_arena_pool;

/* The pool is zeroed. */
keel_status keel_arena_pool_init(keel_arena_pool *pool);

/* Every block is back. */
void keel_arena_pool_release(keel_arena_pool *pool, const keel_allocator *allocator);

/* A block with room for `size` bytes, or null. `in_run` says that other threads may want the same
 * at the same time. These two are for any thread. */
keel_arena_block *keel_arena_pool_take(keel_arena_pool *pool, const keel_allocator *allocator,
                                       size_t size, bool in_run);
void keel_arena_pool_give_back(keel_arena_pool *pool, keel_arena_block *chain);

/* Ends a run. How many of its blocks were needed at once depended on timing, so this stocks the
 * most that could have been, and the same run again allocates nothing. */
keel_status keel_arena_pool_restock(keel_arena_pool *pool, const keel_allocator *allocator);

void keel_arena_pool_survey(keel_arena_pool *pool, keel_survey *survey);

#endif
