/* Scratch memory as a chain of blocks, which a reset keeps. */
#include "base/arena.h"

#include "base/error.h"
#include "base/memory.h"

enum {
    FIRST_BLOCK = 4096
};

typedef struct keel_arena_block {
    _Alignas(KEEL_CACHE_LINE) struct keel_arena_block *next;
    size_t used, size; /* Both count this header. */
} keel_arena_block;

static void release_chain(keel_arena_block *block, const keel_allocator *allocator)
{
    while (block) {
        keel_arena_block *next = block->next;
        keel_release(allocator, block, block->size, 1, KEEL_CACHE_LINE);
        block = next;
    }
}

/* Moves on to the next block, or puts a larger one in its place. */
static keel_arena_block *advance(keel_arena *arena, const keel_allocator *allocator, size_t size)
{
    keel_arena_block **link = arena->current ? &arena->current->next : &arena->first;
    size_t needed = size + sizeof(keel_arena_block);
    if (!*link || (*link)->size < needed) {
        size_t grown = *link            ? (*link)->size
                       : arena->current ? arena->current->size
                                        : FIRST_BLOCK / 2;
        grown = grown * 2 > needed ? grown * 2 : needed;
        keel_arena_block *block = keel_allocate(allocator, grown, 1, KEEL_CACHE_LINE);
        if (!block)
            return NULL;
        release_chain(*link, allocator);
        *block = (keel_arena_block){.size = grown};
        *link = block;
    }
    (*link)->used = sizeof(keel_arena_block);
    return arena->current = *link;
}

static size_t padding(const keel_arena_block *block, size_t align)
{
    return (0 - ((uintptr_t)block + block->used)) & (align - 1);
}

void *keel_arena_take_aligned(keel_arena *arena, const keel_allocator *allocator, size_t size,
                              size_t align)
{
    if (size > SIZE_MAX / 4) {
        keel_error_set(KEEL_ERROR_MEMORY, "out of memory for %zu bytes of scratch", size);
        return NULL;
    }
    keel_arena_block *block = arena->current;
    if (!block || block->size - block->used < size + padding(block, align))
        block =
            advance(arena, allocator,
                    keel_align_up(size, KEEL_CACHE_LINE) + (align > KEEL_CACHE_LINE ? align : 0));
    if (!block)
        return NULL;
    block->used += padding(block, align) + size;
    return (unsigned char *)block + block->used - size;
}

void *keel_arena_take(keel_arena *arena, const keel_allocator *allocator, size_t size)
{
    return keel_arena_take_aligned(arena, allocator, size, KEEL_CACHE_LINE);
}

keel_arena_mark keel_arena_tell(const keel_arena *arena)
{
    return (keel_arena_mark){arena->current, arena->current ? arena->current->used : 0};
}

void keel_arena_rewind(keel_arena *arena, keel_arena_mark mark)
{
    arena->current = mark.block;
    if (mark.block)
        mark.block->used = mark.used;
}

void keel_arena_release(keel_arena *arena, const keel_allocator *allocator)
{
    release_chain(arena->first, allocator);
    *arena = (keel_arena){0};
}
