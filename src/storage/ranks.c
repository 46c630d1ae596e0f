/* Ranks: a bit for each entity index, in blocks, under a Fenwick tree of the blocks' counts. */
#include "base/error.h"
#include "platform/popcount.h"
#include "storage/hiding.h"

enum {
    BLOCK_WORDS = 8,
    BLOCK_BITS = 64 * BLOCK_WORDS
};

typedef struct block {
    uint64_t words[BLOCK_WORDS];
} block;

/* Span n stands for the indices of one block. */
typedef struct span {
    uint32_t sum;   /* The members of spans n & (n + 1) to n. */
    uint32_t block; /* Plus one; 0 until the span has had a member. */
} span;

struct keel_ranks {
    KEEL_ARRAY(span) spans;
    KEEL_ARRAY(block) blocks;
};

static size_t count_before(const keel_ranks *ranks, size_t span_number)
{
    size_t count = 0;
    for (size_t end = span_number; end; end &= end - 1)
        count += ranks->spans.items[end - 1].sum;
    return count;
}

static bool add_block(keel_ranks *ranks, const keel_allocator *allocator, size_t number)
{
    if (!KEEL_ARRAY_RESERVE(allocator, &ranks->spans, number + 1))
        return false;
    for (size_t n = ranks->spans.count; n <= number; n = ++ranks->spans.count)
        ranks->spans.items[n] =
            (span){(uint32_t)(count_before(ranks, n) - count_before(ranks, n & (n + 1))), 0};
    if (!KEEL_ARRAY_PUSH(allocator, &ranks->blocks, (block){{0}}))
        return false;
    ranks->spans.items[number].block = (uint32_t)ranks->blocks.count;
    return true;
}

/* The word that holds the bit of an index, or null if memory runs out. */
static inline uint64_t *need_word(keel_ranks *ranks, const keel_allocator *allocator,
                                  uint32_t index)
{
    size_t number = index / BLOCK_BITS;
    if ((number >= ranks->spans.count || !ranks->spans.items[number].block) &&
        !add_block(ranks, allocator, number))
        return NULL;
    return &ranks->blocks.items[ranks->spans.items[number].block - 1]
                .words[index / 64 % BLOCK_WORDS];
}

void keel_storage_update_ranks(keel_storage *storage, keel_entity entity)
{
    keel_ranks *ranks = storage->ranks.ranks;
    /* A writer has the storage to itself, and the scheduler orders it against all readers. */
    if (atomic_load_explicit(&storage->ranks.phase, memory_order_relaxed) != KEEL_RANKS_READY)
        return;
    uint32_t index = keel_entity_index(entity);
    uint64_t *word = need_word(ranks, storage->allocator, index);
    if (!word) {
        keel_storage_invalidate_ranks(storage);
        return;
    }
    bool there = keel_storage_row_of_live(storage, entity) != KEEL_NO_ROW &&
                 !keel_hiders_hide(storage->hiding, keel_hiders_for(&storage, 1), entity);
    if (there == (*word >> index % 64 & 1))
        return;
    *word ^= (uint64_t)1 << index % 64;
    for (size_t n = index / BLOCK_BITS; n < ranks->spans.count; n |= n + 1)
        ranks->spans.items[n].sum += there ? 1 : UINT32_MAX;
}

/* Other readers may be running. They read the storage's shape, so this must not change it. Only
 * writers read the features, so it may change those. */
static keel_status attach(keel_storage *storage)
{
    storage->ranks.ranks = KEEL_NEW(storage->allocator, keel_ranks, 1);
    if (!storage->ranks.ranks)
        return KEEL_ERROR_MEMORY;
    storage->features |= KEEL_FEATURE_RANKS;
    return KEEL_OK;
}

static keel_status build(keel_storage *storage)
{
    if (!storage->ranks.ranks)
        KEEL_TRY(attach(storage));
    keel_ranks *ranks = storage->ranks.ranks;
    ranks->spans.count = ranks->blocks.count = 0;
    keel_hiders hiders = keel_hiders_for(&storage, 1);
    for (uint32_t row = 0; row < storage->count; row++) {
        if (keel_hiders_hide(storage->hiding, hiders, storage->entities[row]))
            continue;
        uint32_t index = keel_entity_index(storage->entities[row]);
        uint64_t *word = need_word(ranks, storage->allocator, index);
        if (!word)
            return KEEL_ERROR_MEMORY;
        *word |= (uint64_t)1 << index % 64;
    }
    span *spans = ranks->spans.items;
    for (size_t n = 0; n < ranks->spans.count; n++) {
        if (spans[n].block)
            spans[n].sum +=
                (uint32_t)keel_popcount(ranks->blocks.items[spans[n].block - 1].words, BLOCK_WORDS);
        if ((n | (n + 1)) < ranks->spans.count)
            spans[n | (n + 1)].sum += spans[n].sum;
    }
    return KEEL_OK;
}

const keel_ranks *keel_storage_ranks(keel_storage *storage)
{
    keel_lazy_ranks *lazy = &storage->ranks;
    /* Each acquire pairs with the release below, which publishes what the last builder wrote. */
    keel_ranks_phase phase = atomic_load_explicit(&lazy->phase, memory_order_acquire);
    if (phase == KEEL_RANKS_STALE &&
        atomic_compare_exchange_strong_explicit(&lazy->phase, &phase, KEEL_RANKS_BUILDING,
                                                memory_order_acquire, memory_order_acquire)) {
        phase = build(storage) == KEEL_OK ? KEEL_RANKS_READY : KEEL_RANKS_STALE;
        atomic_store_explicit(&lazy->phase, phase, memory_order_release);
    }
    return phase == KEEL_RANKS_READY ? lazy->ranks : NULL;
}

void keel_storage_invalidate_ranks(keel_storage *storage)
{
    atomic_store_explicit(&storage->ranks.phase, KEEL_RANKS_STALE, memory_order_relaxed);
}

void keel_storage_release_ranks(keel_storage *storage)
{
    keel_ranks *ranks = storage->ranks.ranks;
    if (!ranks)
        return;
    storage->features &= ~(unsigned)KEEL_FEATURE_RANKS;
    KEEL_ARRAY_RELEASE(storage->allocator, &ranks->spans);
    KEEL_ARRAY_RELEASE(storage->allocator, &ranks->blocks);
    KEEL_FREE(storage->allocator, keel_ranks, ranks, 1);
    storage->ranks.ranks = NULL;
    keel_storage_invalidate_ranks(storage);
}

uint32_t keel_ranks_select(const keel_ranks *ranks, size_t rank)
{
    const span *spans = ranks->spans.items;
    size_t number = 0;
    for (size_t step = (size_t)1 << (63 - __builtin_clzll(ranks->spans.count)); step; step /= 2) {
        if (number + step <= ranks->spans.count && spans[number + step - 1].sum <= rank) {
            number += step;
            rank -= spans[number - 1].sum;
        }
    }
    const uint64_t *words = ranks->blocks.items[spans[number].block - 1].words;
    size_t at = 0;
    for (size_t count; (count = keel_popcount(words + at, 1)) <= rank; at++)
        rank -= count;
    uint64_t word = words[at];
    for (; rank; rank--)
        word &= word - 1;
    return (uint32_t)(number * BLOCK_BITS + at * 64 + (size_t)__builtin_ctzll(word));
}

size_t keel_ranks_count(const keel_ranks *ranks)
{
    return count_before(ranks, ranks->spans.count);
}

size_t keel_ranks_count_below(const keel_ranks *ranks, uint32_t index)
{
    size_t number = index / BLOCK_BITS;
    if (number >= ranks->spans.count)
        return count_before(ranks, ranks->spans.count);
    size_t count = count_before(ranks, number);
    if (!ranks->spans.items[number].block)
        return count;
    const uint64_t *words = ranks->blocks.items[ranks->spans.items[number].block - 1].words;
    size_t at = index / 64 % BLOCK_WORDS;
    uint64_t below = words[at] & (((uint64_t)1 << index % 64) - 1);
    return count + keel_popcount(words, at) + keel_popcount(&below, 1);
}
