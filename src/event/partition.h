/* A stable, parallel partitioning of keyed values. One thread can then process each partition while
 * it is in cache. */
#ifndef KEEL_SRC_EVENT_PARTITION_H
#define KEEL_SRC_EVENT_PARTITION_H

#include "base/parallel.h"
#include "storage/storage.h"

enum {
    KEEL_MOST_PARTITIONS = 64
};

/* Maps keys to bucket numbers from 0. For dense keys, the bucket follows from the low 32 bits,
 * which are an entity's index. Otherwise each run of 256 keys is hashed to a start and keeps its
 * order from there, so that a loop over neighbouring cells or entities still reads neighbouring
 * buckets. */
typedef struct keel_buckets {
    uint32_t base;      /* The lowest key, if the keys are dense. */
    unsigned hash_bits; /* 0 for dense keys. */
} keel_buckets;

static inline size_t keel_bucket_of(keel_buckets buckets, uint64_t key)
{
    if (!buckets.hash_bits)
        return (uint32_t)key - buckets.base;
    uint64_t place = ((key >> 8) * 0x9e3779b97f4a7c15U) >> (64 - buckets.hash_bits);
    return (size_t)((place + (key & 255)) & (((uint64_t)1 << buckets.hash_bits) - 1));
}

typedef struct keel_input_piece {
    const keel_entity *keys;
    const unsigned char *values;
    size_t count;
    uint32_t places[KEEL_MOST_PARTITIONS]; /* Working space of keel_partitioner_run(). */
} keel_input_piece;

/* The buffers of a partitioning, which are kept for the next one. */
typedef struct keel_partitioner {
    KEEL_ARRAY(keel_input_piece) pieces; /* The input, in order. */
    /* Byte copies that own nothing. The caller sets its size and alignment. */
    keel_channel partitioned;
    uint32_t starts[KEEL_MOST_PARTITIONS + 1];
} keel_partitioner;

/* Copies the pieces' entries to `into`, grouped by partition, and fills `starts`. An entry's
 * partition is its bucket, shifted right by `shift`, modulo KEEL_MOST_PARTITIONS. `into` has room
 * for all the entries, and the same value size as `partitioned`, which it may be. */
void keel_partitioner_run(keel_partitioner *partitioner, const keel_channel *into,
                          keel_buckets buckets, unsigned shift, const keel_parallel *parallel);

void keel_partitioner_release(keel_partitioner *partitioner, const keel_allocator *allocator);

static inline size_t keel_partitioner_bytes(const keel_partitioner *partitioner)
{
    return KEEL_ARRAY_BYTES(&partitioner->pieces) +
           partitioner->partitioned.capacity *
               (partitioner->partitioned.size + sizeof(keel_entity));
}

/* Calls `function(..., size)` with a constant for the usual sizes, so that it copies inline. */
#define KEEL_WITH_SIZE(size, function, ...)     \
    ((size) == 4    ? function(__VA_ARGS__, 4)  \
     : (size) == 8  ? function(__VA_ARGS__, 8)  \
     : (size) == 16 ? function(__VA_ARGS__, 16) \
                    : function(__VA_ARGS__, size))

KEEL_INLINE_ void keel_entry_copy(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size == 4 || size == 8 || size == 16)
        memcpy(to, from, size);
    else
        keel_value_copy(to, from, size);
}

#endif
