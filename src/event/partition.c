/* Counting each input piece's entries by partition, and then copying them to their places. */
#include "event/partition.h"

typedef struct partitioning {
    keel_partitioner *partitioner;
    const keel_channel *into;
    keel_buckets buckets;
    unsigned shift;
} partitioning;

static inline size_t partition_of(const partitioning *work, keel_entity key)
{
    return (keel_bucket_of(work->buckets, key.bits) >> work->shift) % KEEL_MOST_PARTITIONS;
}

static void count_piece(void *argument, size_t number)
{
    const partitioning work =
        *(const partitioning *)argument; /* A copy, which no store can alias. */
    keel_input_piece *piece = &work.partitioner->pieces.items[number];
    /* Consecutive keys often share a partition. With two sets of counters, an increment need not
     * wait for the one before it. */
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

KEEL_INLINE_ void scatter_values(const partitioning work, keel_input_piece piece, size_t size)
{
    keel_entity *keys = work.into->keys;
    unsigned char *values = work.into->values;
    for (size_t i = 0; i < piece.count; i++) {
        keel_entity key = piece.keys[i];
        size_t place = piece.places[partition_of(&work, key)]++;
        /* There are more output streams than the hardware prefetcher can follow. */
        prefetch_next_line(keys + place);
        prefetch_next_line(values + place * size);
        keys[place] = key;
        keel_entry_copy(values + place * size, piece.values + i * size, size);
    }
}

static void scatter_piece(void *argument, size_t number)
{
    const partitioning *work = argument;
    KEEL_WITH_SIZE(work->into->size, scatter_values, *work,
                   work->partitioner->pieces.items[number]);
}

void keel_partitioner_run(keel_partitioner *partitioner, const keel_channel *into,
                          keel_buckets buckets, unsigned shift, const keel_parallel *parallel)
{
    partitioning work = {partitioner, into, buckets, shift};
    keel_parallel_run(parallel, partitioner->pieces.count, count_piece, &work);
    uint32_t total = 0;
    for (size_t partition = 0; partition < KEEL_MOST_PARTITIONS; partition++) {
        partitioner->starts[partition] = total;
        for (size_t i = 0; i < partitioner->pieces.count; i++) {
            uint32_t *place = &partitioner->pieces.items[i].places[partition];
            total += *place;
            *place = total - *place;
        }
    }
    partitioner->starts[KEEL_MOST_PARTITIONS] = total;
    keel_parallel_run(parallel, partitioner->pieces.count, scatter_piece, &work);
}

void keel_partitioner_release(keel_partitioner *partitioner, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &partitioner->pieces);
    keel_channel_release(&partitioner->partitioned, allocator);
}
