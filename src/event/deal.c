/* Counting each piece's entries by partition, and then copying them to their places. */
#include "event/deal.h"

typedef struct dealing {
    keel_deal *deal;
    const keel_channel *into;
    keel_buckets buckets;
    unsigned shift;
} dealing;

static inline size_t partition_of(const dealing *work, keel_entity key)
{
    return (keel_bucket_of(work->buckets, key.bits) >> work->shift) % KEEL_MOST_PARTITIONS;
}

static void count_piece(void *argument, size_t number)
{
    const dealing work = *(const dealing *)argument; /* A copy, which no store can alias. */
    keel_piece *piece = &work.deal->pieces.items[number];
    /* Neighbours often share a partition, and would wait for each other at one counter. */
    uint32_t counts[2][KEEL_MOST_PARTITIONS] = {{0}};
    const keel_entity *keys = piece->keys;
    for (size_t i = 0; i + 1 < piece->count; i += 2) {
        counts[0][partition_of(&work, keys[i])]++;
        counts[1][partition_of(&work, keys[i + 1])]++;
    }
    if (piece->count % 2)
        counts[0][partition_of(&work, keys[piece->count - 1])]++;
    for (size_t i = 0; i < KEEL_MOST_PARTITIONS; i++)
        piece->places[i] = counts[0][i] + counts[1][i];
}

static inline void prefetch_next_line(const void *at)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the block. */
    __builtin_prefetch((const void *)((uintptr_t)at + KEEL_CACHE_LINE), 1);
}

KEEL_INLINE_ void deal_values(const dealing work, keel_piece piece, size_t size)
{
    keel_entity *keys = work.into->keys;
    unsigned char *values = work.into->values;
    for (size_t i = 0; i < piece.count; i++) {
        keel_entity key = piece.keys[i];
        size_t place = piece.places[partition_of(&work, key)]++;
        /* These are more streams than the processor follows by itself. */
        prefetch_next_line(keys + place);
        prefetch_next_line(values + place * size);
        keys[place] = key;
        keel_entry_copy(values + place * size, piece.values + i * size, size);
    }
}

static void deal_piece(void *argument, size_t number)
{
    const dealing *work = argument;
    KEEL_WITH_SIZE(work->into->size, deal_values, *work, work->deal->pieces.items[number]);
}

void keel_deal_run(keel_deal *deal, const keel_channel *into, keel_buckets buckets, unsigned shift,
                   const keel_parallel *parallel)
{
    dealing work = {deal, into, buckets, shift};
    keel_parallel_run(parallel, deal->pieces.count, count_piece, &work);
    uint32_t total = 0;
    for (size_t partition = 0; partition < KEEL_MOST_PARTITIONS; partition++) {
        deal->starts[partition] = total;
        for (size_t i = 0; i < deal->pieces.count; i++) {
            uint32_t *place = &deal->pieces.items[i].places[partition];
            total += *place;
            *place = total - *place;
        }
    }
    deal->starts[KEEL_MOST_PARTITIONS] = total;
    keel_parallel_run(parallel, deal->pieces.count, deal_piece, &work);
}

void keel_deal_release(keel_deal *deal, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &deal->pieces);
    keel_channel_release(&deal->dealt, allocator);
}
