/* Lending blocks to scratch arenas. */
#include "base/arena_pool.h"

#include "base/error.h"
#include "base/invariant.h"

enum {
    SIZE_CLASSES = sizeof(size_t) * CHAR_BIT
};

static size_t class_of(size_t room)
{
    return room > 1 ? 64 - (size_t)__builtin_clzll(room - 1) : 0;
}

static size_t block_size(size_t size_class)
{
    return ((size_t)1 << size_class) + sizeof(keel_arena_block);
}

static keel_arena_block *make_block(const keel_allocator *allocator, size_t size_class)
{
    keel_arena_block *block = keel_allocate(allocator, block_size(size_class), 1, KEEL_CACHE_LINE);
    if (block)
        *block = (keel_arena_block){.size = block_size(size_class)};
    return block;
}

static void release_free_blocks(keel_arena_size_class *size_class, const keel_allocator *allocator)
{
    for (keel_arena_block *block; (block = size_class->free); size_class->owned--) {
        size_class->free = block->next;
        keel_release(allocator, block, block->size, 1, KEEL_CACHE_LINE);
    }
}

keel_status keel_arena_pool_init(keel_arena_pool *pool)
{
    pool->threads = 1;
    return pthread_mutex_init(&pool->lock, NULL) == 0
               ? KEEL_OK
               : KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory for a lock");
}

void keel_arena_pool_release(keel_arena_pool *pool, const keel_allocator *allocator)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        release_free_blocks(&pool->classes[i], allocator);
        KEEL_ASSERT(!pool->classes[i].owned);
    }
    pthread_mutex_destroy(&pool->lock);
}

keel_arena_block *keel_arena_pool_take(keel_arena_pool *pool, const keel_allocator *allocator,
                                       size_t size, bool in_run)
{
    keel_arena_size_class *size_class = &pool->classes[class_of(size)];
    pthread_mutex_lock(&pool->lock);
    keel_arena_block *block = size_class->free;
    if (block) {
        size_class->free = block->next;
        block->next = NULL;
    } else {
        block = make_block(allocator, class_of(size));
        size_class->owned += block != NULL;
    }
    if (block) {
        keel_demand_note(&size_class->demand, 1);
        size_class->taken += in_run;
        pool->was_used |= in_run;
    }
    pthread_mutex_unlock(&pool->lock);
    return block;
}

void keel_arena_pool_give_back(keel_arena_pool *pool, keel_arena_block *chain)
{
    pthread_mutex_lock(&pool->lock);
    for (keel_arena_block *block; (block = chain);) {
        keel_arena_size_class *size_class = &pool->classes[class_of(block->size - sizeof *block)];
        chain = block->next;
        block->next = size_class->free;
        size_class->free = block;
    }
    pthread_mutex_unlock(&pool->lock);
}

keel_status keel_arena_pool_refill(keel_arena_pool *pool, const keel_allocator *allocator)
{
    keel_status status = KEEL_OK;
    pool->was_used = false;
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        keel_arena_size_class *size_class = &pool->classes[i];
        if (!size_class->taken)
            continue;
        /* An arena's blocks double, so it holds at most one of each size class. */
        size_t wanted = size_class->taken < pool->threads ? size_class->taken : pool->threads;
        size_class->taken = 0;
        keel_demand_note(&size_class->demand, wanted);
        while (size_class->owned < wanted && status == KEEL_OK) {
            keel_arena_block *block = make_block(allocator, i);
            if (!block) {
                status = KEEL_ERROR_MEMORY;
                break;
            }
            block->next = size_class->free;
            size_class->free = block;
            size_class->owned++;
        }
    }
    return status;
}

void keel_arena_pool_survey(keel_arena_pool *pool, keel_survey *survey)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        keel_arena_size_class *size_class = &pool->classes[i];
        if (size_class->owned &&
            keel_survey_buffer(survey, &size_class->demand, 0, size_class->owned, block_size(i)))
            release_free_blocks(size_class, survey->allocator);
    }
}
