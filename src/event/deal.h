/* Dealing keyed values into partitions, in parallel and keeping their order. Each partition can
 * then be worked on by one thread, while it is in cache. */
#ifndef KEEL_SRC_EVENT_DEAL_H
#define KEEL_SRC_EVENT_DEAL_H

#include "base/parallel.h"
#include "storage/storage.h"

enum {
    KEEL_MOST_PARTITIONS = 64
};

/* Numbers keys from 0. Dense keys go by their low half, which is an entity's index. Otherwise each
 * run of 256 keys is hashed to a place and keeps its order there, so that a loop over neighbouring
 * cells or entities still reads neighbouring buckets. */
typedef struct keel_buckets {
    uint32_t base;      /* Of dense keys: the lowest. */
    unsigned hash_bits; /* 0 for dense keys. */
} keel_buckets;

static inline size_t keel_bucket_of(keel_buckets buckets, uint64_t key)
{
    if (!buckets.hash_bits)
        return (uint32_t)key - buckets.base;
    uint64_t place = ((key >> 8) * 0x9e3779b97f4a7c15U) >> (64 - buckets.hash_bits);
    return (size_t)((place + (key & 255)) & (((uint64_t)1 << buckets.hash_bits) - 1));
}

typedef struct keel_piece {
    const keel_entity *keys;
    const unsigned char *values;
    size_t count;
    uint32_t places[KEEL_MOST_PARTITIONS]; /* For keel_deal_run(). */
} keel_piece;

/* The memory of a deal, which is kept for the next. */
typedef struct keel_deal {
    KEEL_ARRAY(keel_piece) pieces; /* The entries to deal, in order. */
    keel_channel dealt;            /* Borrowed copies. Set its size and alignment. */
    uint32_t starts[KEEL_MOST_PARTITIONS + 1];
} keel_deal;

/* An entry's partition is its bucket, shifted right, modulo KEEL_MOST_PARTITIONS. `into`, which is
 * `dealt` or one like it, has room for all the pieces. */
void keel_deal_run(keel_deal *deal, const keel_channel *into, keel_buckets buckets, unsigned shift,
                   const keel_parallel *parallel);

void keel_deal_release(keel_deal *deal, const keel_allocator *allocator);

static inline size_t keel_deal_bytes(const keel_deal *deal)
{
    return KEEL_ARRAY_BYTES(&deal->pieces) +
           deal->dealt.capacity * (deal->dealt.size + sizeof(keel_entity));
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
