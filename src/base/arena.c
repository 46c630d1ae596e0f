/* Scratch memory as a chain of blocks, which a reset keeps or gives back to a pool. */
#include "base/arena.h"

#include "base/error.h"
#include "base/memory.h"

enum {
    FIRST_BLOCK = 4096
};

static void release_chain(keel_arena_block *block, const keel_allocator *allocator)
{
    while (block) {
        keel_arena_block *next = block->next;
        keel_release(allocator, block, block->size, 1, KEEL_CACHE_LINE);
        block = next;
    }
}

static keel_arena_block *make_block(const keel_allocator *allocator, size_t size)
{
    keel_arena_block *block = keel_allocate(allocator, size, 1, KEEL_CACHE_LINE);
    if (block)
        *block = (keel_arena_block){.size = size};
    return block;
}

static keel_arena_block *enter(keel_arena *arena, keel_arena_block *block)
{
    block->used = sizeof *block;
    return arena->current = block;
}

/* Moves on to the next block, or puts a larger one in its place. */
static keel_arena_block *advance(keel_arena *arena, const keel_allocator *allocator, size_t size)
{
    size_t needed = size + sizeof(keel_arena_block);
    if (arena->pool && !arena->current) {
        if (!arena->first && !(arena->first = make_block(allocator, FIRST_BLOCK)))
            return NULL;
        if (enter(arena, arena->first)->size >= needed)
            return arena->first;
    }
    keel_arena_block **link = arena->current ? &arena->current->next : &arena->first;
    if (*link && (*link)->size >= needed)
        return enter(arena, *link);
    size_t last = *link ? (*link)->size : arena->current ? arena->current->size : FIRST_BLOCK / 2;
    keel_arena_block *block = arena->pool
                                  ? keel_arena_pool_take(arena->pool, allocator,
                                                         size > last ? size : last, arena->in_runs)
                                  : make_block(allocator, 2 * last > needed ? 2 * last : needed);
    if (!block)
        return NULL;
    if (!arena->pool)
        release_chain(*link, allocator);
    else if (*link)
        keel_arena_pool_give_back(arena->pool, *link);
    *link = block;
    return enter(arena, block);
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
    if (mark.block) {
        arena->current = mark.block;
        mark.block->used = mark.used;
    } else if (arena->current) {
        enter(arena, arena->first);
    }
}

void keel_arena_take_back(keel_arena *arena)
{
    arena->current = NULL;
    if (arena->pool && arena->first && arena->first->next) {
        keel_arena_pool_give_back(arena->pool, arena->first->next);
        arena->first->next = NULL;
    }
}

void keel_arena_release(keel_arena *arena, const keel_allocator *allocator)
{
    keel_arena_reset(arena);
    release_chain(arena->first, allocator);
    arena->first = NULL;
}

void keel_arena_survey(keel_arena *arena, keel_survey *survey)
{
    /* The pool counts what it has lent. */
    for (keel_arena_block *block = arena->first; block; block = arena->pool ? NULL : block->next)
        keel_survey_count(survey, block->size);
    if (survey->purpose == KEEL_SURVEY_TRIM)
        keel_arena_release(arena, survey->allocator);
}
