/* Lending blocks to scratch arenas. */
#include "base/arena_pool.h"

#include "base/error.h"
#include "base/invariant.h"

enum {
    SHELVES = sizeof(size_t) * CHAR_BIT
};

static size_t shelf_of(size_t room)
{
    return room > 1 ? 64 - (size_t)__builtin_clzll(room - 1) : 0;
}

static size_t block_size(size_t shelf)
{
    return ((size_t)1 << shelf) + sizeof(keel_arena_block);
}

static keel_arena_block *make_block(const keel_allocator *allocator, size_t shelf)
{
    keel_arena_block *block = keel_allocate(allocator, block_size(shelf), 1, KEEL_CACHE_LINE);
    if (block)
        *block = (keel_arena_block){.size = block_size(shelf)};
    return block;
}

static void release_free_blocks(keel_arena_shelf *shelf, const keel_allocator *allocator)
{
    for (keel_arena_block *block; (block = shelf->free); shelf->owned--) {
        shelf->free = block->next;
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
    for (size_t i = 0; i < SHELVES; i++) {
        release_free_blocks(&pool->shelves[i], allocator);
        KEEL_ASSERT(!pool->shelves[i].owned);
    }
    pthread_mutex_destroy(&pool->lock);
}

keel_arena_block *keel_arena_pool_take(keel_arena_pool *pool, const keel_allocator *allocator,
                                       size_t size, bool in_run)
{
    keel_arena_shelf *shelf = &pool->shelves[shelf_of(size)];
    pthread_mutex_lock(&pool->lock);
    keel_arena_block *block = shelf->free;
    if (block) {
        shelf->free = block->next;
        block->next = NULL;
    } else {
        block = make_block(allocator, shelf_of(size));
        shelf->owned += block != NULL;
    }
    if (block) {
        keel_demand_note(&shelf->demand, 1);
        shelf->taken += in_run;
        pool->was_used |= in_run;
    }
    pthread_mutex_unlock(&pool->lock);
    return block;
}

void keel_arena_pool_give_back(keel_arena_pool *pool, keel_arena_block *chain)
{
    pthread_mutex_lock(&pool->lock);
    for (keel_arena_block *block; (block = chain);) {
        keel_arena_shelf *shelf = &pool->shelves[shelf_of(block->size - sizeof *block)];
        chain = block->next;
        block->next = shelf->free;
        shelf->free = block;
    }
    pthread_mutex_unlock(&pool->lock);
}

keel_status keel_arena_pool_restock(keel_arena_pool *pool, const keel_allocator *allocator)
{
    keel_status status = KEEL_OK;
    pool->was_used = false;
    for (size_t i = 0; i < SHELVES; i++) {
        keel_arena_shelf *shelf = &pool->shelves[i];
        if (!shelf->taken)
            continue;
        /* An arena's blocks double, so it holds at most one of each size class. */
        size_t wanted = shelf->taken < pool->threads ? shelf->taken : pool->threads;
        shelf->taken = 0;
        keel_demand_note(&shelf->demand, wanted);
        while (shelf->owned < wanted && status == KEEL_OK) {
            keel_arena_block *block = make_block(allocator, i);
            if (!block) {
                status = KEEL_ERROR_MEMORY;
                break;
            }
            block->next = shelf->free;
            shelf->free = block;
            shelf->owned++;
        }
    }
    return status;
}

void keel_arena_pool_survey(keel_arena_pool *pool, keel_survey *survey)
{
    for (size_t i = 0; i < SHELVES; i++) {
        keel_arena_shelf *shelf = &pool->shelves[i];
        if (shelf->owned &&
            keel_survey_buffer(survey, &shelf->demand, 0, shelf->owned, block_size(i)))
            release_free_blocks(shelf, survey->allocator);
    }
}
