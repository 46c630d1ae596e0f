/* The large blocks that a world's scratch arenas share, so that scratch memory grows with the
 * number of threads, and not with the number of systems and slices. */
#ifndef KEEL_SRC_BASE_ARENA_POOL_H
#define KEEL_SRC_BASE_ARENA_POOL_H

#include "base/survey.h"

#include <limits.h>
#include <pthread.h>

typedef struct keel_arena_block {
    _Alignas(KEEL_CACHE_LINE) struct keel_arena_block *next;
    size_t used, size; /* Both count this header. */
} keel_arena_block;

/* The blocks of one size, which is a power of two. */
typedef struct keel_arena_size_class {
    keel_arena_block *free;
    size_t owned; /* All its blocks, free or lent. */
    size_t taken; /* Blocks that systems have taken in the current run. */
    keel_demand demand;
} keel_arena_size_class;

typedef struct keel_arena_pool {
    bool was_used;    /* Some system has taken a block in the current run. */
    unsigned threads; /* How many arenas can be in use at once. */
    pthread_mutex_t lock;
    keel_arena_size_class classes[sizeof(size_t) * CHAR_BIT];
} keel_arena_pool;

/* The caller has zeroed the pool. */
keel_status keel_arena_pool_init(keel_arena_pool *pool);

/* Every block must have been given back. */
void keel_arena_pool_release(keel_arena_pool *pool, const keel_allocator *allocator);

/* A block with room for `size` bytes, or null. `in_run` says that other threads may want the same
 * at the same time. Any thread may call this function and the next. */
keel_arena_block *keel_arena_pool_take(keel_arena_pool *pool, const keel_allocator *allocator,
                                       size_t size, bool in_run);
void keel_arena_pool_give_back(keel_arena_pool *pool, keel_arena_block *chain);

/* Called at the end of a run. How many blocks were in use at once depended on timing, so this
 * allocates as many as could have been. Repeating the run then allocates nothing. */
keel_status keel_arena_pool_refill(keel_arena_pool *pool, const keel_allocator *allocator);

void keel_arena_pool_survey(keel_arena_pool *pool, keel_survey *survey);

#endif
