/* What the rows inbox-add and inbox-list send, and to whom. */
#ifndef KEEL_BENCH_INBOXES_H
#define KEEL_BENCH_INBOXES_H

#include "bench/scenes/scene.h"

enum {
    BENCH_SENDERS_PER_CELL = 4
};

typedef float Amount, Balance;
typedef uint32_t Letter, Digest;

/* Sender `i` writes to this one of `count` entities or cells. */
static inline uint32_t bench_addressee(size_t i, size_t count)
{
    return (uint32_t)((bench_mix(i) >> 32) * count >> 32);
}

/* Not exact in sums, so equal checksums need the serial order. */
static inline Amount bench_amount(size_t i)
{
    return 0.1F * (float)(i % 97);
}

static inline Digest bench_read_letters(Digest digest, const Letter *letters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = digest * 31 + letters[i];
    return digest;
}

#endif
