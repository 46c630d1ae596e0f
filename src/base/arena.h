/* An arena: scratch memory that is allocated piece by piece and freed all at once. A zeroed arena
 * is empty. */
#ifndef KEEL_SRC_BASE_ARENA_H
#define KEEL_SRC_BASE_ARENA_H

#include "base/arena_pool.h"

typedef struct keel_arena {
    keel_arena_block *current; /* Null until something is handed out after a reset. */
    keel_arena_block *first;
    /* With a pool, the arena keeps only a small first block, and borrows the others until its next
     * reset. */
    keel_arena_pool *pool;
    bool in_runs; /* Other threads may use other arenas of the pool at the same time. */
} keel_arena;

/* Aligned to a cache line. The same requests after a reset allocate nothing. */
void *keel_arena_take(keel_arena *arena, const keel_allocator *allocator, size_t size);

/* The same, but packed as tightly as `align`, a power of two, allows. */
void *keel_arena_take_aligned(keel_arena *arena, const keel_allocator *allocator, size_t size,
                              size_t align);

/* Rewinding to a mark takes back all that was handed out after it. */
typedef struct keel_arena_mark {
    keel_arena_block *block;
    size_t used;
} keel_arena_mark;

keel_arena_mark keel_arena_tell(const keel_arena *arena);
void keel_arena_rewind(keel_arena *arena, keel_arena_mark mark);
void keel_arena_release(keel_arena *arena, const keel_allocator *allocator);

/* A trim frees the arena's memory, so none of that may be in use then. */
void keel_arena_survey(keel_arena *arena, keel_survey *survey);

/* The long path of keel_arena_reset(). */
void keel_arena_take_back(keel_arena *arena);

static inline void keel_arena_reset(keel_arena *arena)
{
    if (arena->current)
        keel_arena_take_back(arena);
}

#endif
