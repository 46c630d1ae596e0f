/* A priority queue for times that never go back: a radix heap with 64 buckets a level.
 *
 * An entry is in the bucket of the highest digit in which its key differs from `base`. When the
 * earliest bucket is reached, its entries are redistributed to lower levels, or sorted into `front`
 * if they are few. So an entry moves about log64(n) times, always through sequential memory. Equal
 * keys always share a bucket, so they stay in the order that they were pushed. A zeroed queue is
 * empty. */
#ifndef KEEL_SRC_TIMER_QUEUE_H
#define KEEL_SRC_TIMER_QUEUE_H

#include "base/array.h"

#include <string.h>

enum {
    KEEL_QUEUE_DIGIT_BITS = 6,
    KEEL_QUEUE_DIGITS = 1 << KEEL_QUEUE_DIGIT_BITS,
    KEEL_QUEUE_LEVELS = (64 + KEEL_QUEUE_DIGIT_BITS - 1) / KEEL_QUEUE_DIGIT_BITS,
    KEEL_QUEUE_FRONT = 256
};

typedef struct keel_timer_entry {
    uint64_t key;
    uint32_t channel, slot;
} keel_timer_entry;

/* A chain of blocks of entries. The last entry of a block holds only the next block's place. */
typedef struct keel_timer_bucket {
    uint32_t head, tail; /* The places of its first entry, and after its last. */
    uint64_t least;
} keel_timer_bucket;

typedef struct keel_timer_levels {
    uint32_t used_levels;
    uint64_t used[KEEL_QUEUE_LEVELS];
    keel_timer_bucket buckets[KEEL_QUEUE_LEVELS][KEEL_QUEUE_DIGITS];
} keel_timer_levels;

typedef struct keel_timer_queue {
    KEEL_ARRAY(keel_timer_entry) blocks;
    size_t count, room;
    uint64_t base;       /* No key in a bucket is below it. */
    uint32_t free_block; /* Its place plus one, or 0. */
    /* Optional. It is called with entries that will soon be first, so that it can prefetch what
     * they refer to. */
    void (*preview)(void *user, const keel_timer_entry *entries, size_t count);
    void *user;
    /* The earliest entries, in order, from `first` up to `end`. Buckets hold only higher keys. */
    size_t first, end;
    keel_timer_entry front[KEEL_QUEUE_FRONT];
    keel_timer_levels levels;
} keel_timer_queue;

#define KEEL_KEY_OF_ZERO ((uint64_t)1 << 63)

/* Keys sort as times do. A key is that of zero, plus or minus the bits of the time's magnitude, so
 * both zeros have one key. */
static inline uint64_t keel_timer_key(double time)
{
    uint64_t bits;
    memcpy(&bits, &time, sizeof bits);
    return KEEL_LIKELY_(bits < KEEL_KEY_OF_ZERO) ? bits | KEEL_KEY_OF_ZERO : 0 - bits;
}

static inline double keel_timer_time(uint64_t key)
{
    uint64_t bits = KEEL_LIKELY_(key >= KEEL_KEY_OF_ZERO) ? key - KEEL_KEY_OF_ZERO : 0 - key;
    double time;
    memcpy(&time, &bits, sizeof time);
    return time;
}

/* Makes room for `total` entries. No other function here allocates. */
keel_status keel_timer_queue_reserve(keel_timer_queue *queue, const keel_allocator *allocator,
                                     size_t total);

/* Reserve room first. Pushing a key below one that was already taken redistributes the entries that
 * are about as close to the taken key. */
void keel_timer_queue_push(keel_timer_queue *queue, keel_timer_entry entry);

/* The slow paths of the two functions below, for when `front` is empty. */
const keel_timer_entry *keel_timer_queue_refill(keel_timer_queue *queue, uint64_t limit);
void keel_timer_queue_drop_from_bucket(keel_timer_queue *queue);

/* The earliest entry, until the next call; null if there is none with a key of at most `limit`. */
static inline const keel_timer_entry *keel_timer_queue_first(keel_timer_queue *queue,
                                                             uint64_t limit)
{
    if (queue->first == queue->end)
        return keel_timer_queue_refill(queue, limit);
    return queue->front[queue->first].key <= limit ? &queue->front[queue->first] : NULL;
}

/* Drops the entry that keel_timer_queue_first() has just given. */
static inline void keel_timer_queue_drop_first(keel_timer_queue *queue)
{
    if (queue->first == queue->end)
        keel_timer_queue_drop_from_bucket(queue);
    else
        queue->first++;
    queue->count--;
}

/* The earliest key, or UINT64_MAX. Unlike keel_timer_queue_first() it moves no entry, so looking
 * far ahead does not make it expensive to push earlier keys. */
uint64_t keel_timer_queue_least(const keel_timer_queue *queue);

/* Whether `test` is true of an entry. It asks about early ones first, though not in exact order. */
bool keel_timer_queue_any(const keel_timer_queue *queue, bool (*test)(void *user, keel_timer_entry),
                          void *user);

void keel_timer_queue_clear(keel_timer_queue *queue);

/* Drops the entries for which `keep` is false. It sees those of one key in their order. */
void keel_timer_queue_filter(keel_timer_queue *queue, bool (*keep)(void *user, keel_timer_entry),
                             void *user);

#endif
