/* The radix heap that orders timers. */
#include "timer/queue.h"

enum {
    BLOCK = 16,
    LINK = BLOCK - 1,
    BUCKETS = KEEL_QUEUE_LEVELS * KEEL_QUEUE_DIGITS,
    PREVIEW_BLOCKS = 32 /* What more entries refer to might not stay in the cache. */
};

keel_status keel_timer_queue_reserve(keel_timer_queue *queue, const keel_allocator *allocator,
                                     size_t total)
{
    if (total <= queue->room)
        return KEEL_OK;
    size_t room = total + total / 8 + 8;
    /* Each bucket in use ends in a partly filled block, and a filter has two sets of buckets. Only
     * the earliest bucket and the one being dealt out also start in one. */
    size_t blocks = room / LINK + 1 + (room < 2 * BUCKETS ? room : 2 * BUCKETS) + 2;
    if (!KEEL_ARRAY_RESERVE(allocator, &queue->blocks, blocks * BLOCK))
        return KEEL_ERROR_MEMORY;
    queue->room = room;
    return KEEL_OK;
}

static inline uint32_t take_block(keel_timer_queue *queue)
{
    if (!queue->free_block) {
        queue->blocks.count += BLOCK;
        return (uint32_t)(queue->blocks.count - BLOCK);
    }
    uint32_t block = queue->free_block - 1;
    queue->free_block = queue->blocks.items[block].slot;
    return block;
}

/* `place` is anywhere in the block. */
static inline void give_block(keel_timer_queue *queue, uint32_t place)
{
    uint32_t block = place / BLOCK * BLOCK;
    queue->blocks.items[block].slot = queue->free_block;
    queue->free_block = block + 1;
}

/* The level of the highest digit in which a key differs from the base. */
static inline unsigned level_of(const keel_timer_queue *queue, uint64_t key)
{
    return (63U - (unsigned)__builtin_clzll((key ^ queue->base) | 1)) / KEEL_QUEUE_DIGIT_BITS;
}

static inline void put(keel_timer_queue *queue, keel_timer_entry entry)
{
    keel_timer_levels *levels = &queue->levels;
    unsigned level = level_of(queue, entry.key);
    unsigned digit = (entry.key >> (level * KEEL_QUEUE_DIGIT_BITS)) % KEEL_QUEUE_DIGITS;
    keel_timer_bucket *bucket = &levels->buckets[level][digit];
    uint32_t place = bucket->tail;
    uint64_t least = entry.key < bucket->least ? entry.key : bucket->least;
    if (!(levels->used[level] >> digit & 1)) {
        levels->used[level] |= (uint64_t)1 << digit;
        levels->used_levels |= 1U << level;
        bucket->head = place = take_block(queue);
        least = entry.key;
    } else if (place % BLOCK == LINK) {
        uint32_t block = take_block(queue);
        queue->blocks.items[place].slot = block;
        place = block;
    }
    queue->blocks.items[place] = entry;
    bucket->tail = place + 1;
    bucket->least = least;
}

/* Takes the first entry of a bucket that has one. */
static inline keel_timer_entry take(keel_timer_queue *queue, keel_timer_bucket *bucket)
{
    uint32_t place = bucket->head++;
    keel_timer_entry entry = queue->blocks.items[place];
    if (bucket->head == bucket->tail) {
        give_block(queue, place);
    } else if (bucket->head % BLOCK == LINK) {
        bucket->head = queue->blocks.items[bucket->head].slot;
        give_block(queue, place);
    }
    return entry;
}

static inline void mark_empty(keel_timer_levels *levels, unsigned level)
{
    levels->used[level] &= levels->used[level] - 1;
    levels->used_levels &= ~((uint32_t)!levels->used[level] << level);
}

static void mark_lowest_empty(keel_timer_levels *levels, unsigned count)
{
    levels->used_levels &= ~0U << count;
    memset(levels->used, 0, count * sizeof *levels->used);
}

void keel_timer_queue_clear(keel_timer_queue *queue)
{
    mark_lowest_empty(&queue->levels, KEEL_QUEUE_LEVELS);
    queue->blocks.count = queue->count = 0;
    queue->base = queue->free_block = 0;
}

/* Puts the entries of the lowest `count` levels where `base` wants them. `keep` may be null. */
static void deal_again(keel_timer_queue *queue, unsigned count,
                       bool (*keep)(void *user, keel_timer_entry), void *user)
{
    keel_timer_levels old = queue->levels;
    old.used_levels &= (1U << count) - 1;
    mark_lowest_empty(&queue->levels, count);
    while (old.used_levels) {
        unsigned level = (unsigned)__builtin_ctz(old.used_levels);
        keel_timer_bucket *bucket = &old.buckets[level][__builtin_ctzll(old.used[level])];
        while (bucket->head != bucket->tail) {
            keel_timer_entry entry = take(queue, bucket);
            if (!keep || keep(user, entry))
                put(queue, entry);
            else
                queue->count--;
        }
        mark_empty(&old, level);
    }
}

void keel_timer_queue_filter(keel_timer_queue *queue, bool (*keep)(void *user, keel_timer_entry),
                             void *user)
{
    deal_again(queue, KEEL_QUEUE_LEVELS, keep, user);
}

void keel_timer_queue_push(keel_timer_queue *queue, keel_timer_entry entry)
{
    if (entry.key < queue->base) {
        /* Above this level the old base and the new have the same digits. */
        unsigned level = level_of(queue, entry.key);
        queue->base = entry.key;
        deal_again(queue, level + 1, NULL, NULL);
    }
    put(queue, entry);
    queue->count++;
}

/* Previews the earliest bucket, if it is small. It is above the lowest level, so it is whole. */
static void preview(keel_timer_queue *queue, keel_timer_bucket bucket)
{
    const keel_timer_entry *entries = queue->blocks.items;
    uint32_t last = bucket.tail / BLOCK * BLOCK;
    for (uint32_t block = bucket.head, seen = 0; block != last; block = entries[block + LINK].slot)
        if (++seen == PREVIEW_BLOCKS)
            return;
    for (uint32_t block = bucket.head; block != last; block = entries[block + LINK].slot)
        queue->preview(queue->user, entries + block, LINK);
    queue->preview(queue->user, entries + last, bucket.tail - last);
}

const keel_timer_entry *keel_timer_queue_first(keel_timer_queue *queue, uint64_t limit)
{
    keel_timer_levels *levels = &queue->levels;
    while (levels->used_levels) {
        unsigned level = (unsigned)__builtin_ctz(levels->used_levels);
        keel_timer_bucket rest = levels->buckets[level][__builtin_ctzll(levels->used[level])];
        if (rest.least > limit)
            break;
        /* The keys in a bucket of the lowest level are all equal. */
        if (level == 0 || rest.head + 1 == rest.tail)
            return &queue->blocks.items[rest.head];
        if (queue->preview)
            preview(queue, rest);
        queue->base = rest.least;
        mark_empty(levels, level);
        while (rest.head != rest.tail)
            put(queue, take(queue, &rest));
    }
    return NULL;
}

void keel_timer_queue_drop_first(keel_timer_queue *queue)
{
    keel_timer_levels *levels = &queue->levels;
    unsigned level = (unsigned)__builtin_ctz(levels->used_levels);
    keel_timer_bucket *first = &levels->buckets[level][__builtin_ctzll(levels->used[level])];
    queue->base = take(queue, first).key;
    if (first->head == first->tail)
        mark_empty(levels, level);
    queue->count--;
}
