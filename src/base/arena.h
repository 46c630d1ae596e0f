/* Scratch memory that is handed out piece by piece and taken back at once. A zeroed one is empty.
 */
#ifndef KEEL_SRC_BASE_ARENA_H
#define KEEL_SRC_BASE_ARENA_H

#include <keel/base.h>

typedef struct keel_arena {
    struct keel_arena_block *current; /* Null while nothing is handed out. */
    struct keel_arena_block *first;
} keel_arena;

/* Aligned to a cache line. The same requests after a reset allocate nothing. */
void *keel_arena_take(keel_arena *arena, const keel_allocator *allocator, size_t size);

/* The same, but packed as tightly as `align`, a power of two, allows. */
void *keel_arena_take_aligned(keel_arena *arena, const keel_allocator *allocator, size_t size,
                              size_t align);

/* Rewinding to a mark takes back all that was handed out after it. */
typedef struct keel_arena_mark {
    struct keel_arena_block *block;
    size_t used;
} keel_arena_mark;

keel_arena_mark keel_arena_tell(const keel_arena *arena);
void keel_arena_rewind(keel_arena *arena, keel_arena_mark mark);
void keel_arena_release(keel_arena *arena, const keel_allocator *allocator);

static inline void keel_arena_reset(keel_arena *arena)
{
    arena->current = NULL;
}

#endif
