/* The radix heap that orders timers. */
#include "timer/queue.h"

#include "base/error.h"
#include "serial/wire.h"

enum {
    BLOCK = 16,
    LINK = BLOCK - 1,
    BUCKETS = KEEL_QUEUE_LEVELS * KEEL_QUEUE_DIGITS,
    /* The most entries that are sorted at once. This leaves room in `front` for later pushes. */
    SORTED_BLOCKS = 14,
    MOST_SORTED = SORTED_BLOCKS * LINK,
    MOST_BINS = 512
};

keel_status keel_timer_queue_reserve(keel_timer_queue *queue, const keel_allocator *allocator,
                                     size_t total)
{
    if (total <= queue->room)
        return KEEL_OK;
    size_t room = total + total / 8 + 8;
    /* Each bucket in use ends in a partly filled block, and keel_timer_queue_filter() uses two sets
     * of buckets at once. Only the earliest bucket and the one being redistributed also start in a
     * partly filled block. */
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

KEEL_INLINE_ void put(keel_timer_queue *queue, keel_timer_entry entry)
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
    queue->blocks.count = queue->count = queue->first = queue->end = 0;
    queue->base = queue->free_block = 0;
}

/* Redistributes the entries of the lowest `count` levels for the present `base`. `keep` may be
 * null. */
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

static void put_anywhere(keel_timer_queue *queue, keel_timer_entry entry)
{
    if (entry.key < queue->base) {
        /* Above this level the old base and the new have the same digits. */
        unsigned level = level_of(queue, entry.key);
        queue->base = entry.key;
        deal_again(queue, level + 1, NULL, NULL);
    }
    put(queue, entry);
}

static void empty_front(keel_timer_queue *queue)
{
    while (queue->first < queue->end)
        put_anywhere(queue, queue->front[queue->first++]);
}

void keel_timer_queue_filter(keel_timer_queue *queue, bool (*keep)(void *user, keel_timer_entry),
                             void *user)
{
    empty_front(queue);
    deal_again(queue, KEEL_QUEUE_LEVELS, keep, user);
}

/* Adds an entry to the sorted ones from `first` up to `end`, after those of its key. */
static inline void insert(const keel_timer_entry *first, keel_timer_entry *end,
                          keel_timer_entry entry)
{
    for (; end > first && entry.key < end[-1].key; end--)
        *end = end[-1];
    *end = entry;
}

static inline bool belongs_in_front(const keel_timer_queue *queue, uint64_t key)
{
    return queue->first < queue->end && key <= queue->front[queue->end - 1].key;
}

KEEL_OUT_OF_LINE static void put_early(keel_timer_queue *queue, keel_timer_entry entry)
{
    keel_timer_entry *front = queue->front;
    if (!belongs_in_front(queue, entry.key) || queue->end == KEEL_QUEUE_FRONT) {
        empty_front(queue);
        put_anywhere(queue, entry);
    } else if (queue->first && entry.key < front[(queue->first + queue->end) / 2].key) {
        size_t place = --queue->first;
        for (; front[place + 1].key <= entry.key; place++)
            front[place] = front[place + 1];
        front[place] = entry;
    } else {
        insert(front + queue->first, front + queue->end++, entry);
    }
}

void keel_timer_queue_push(keel_timer_queue *queue, keel_timer_entry entry)
{
    queue->count++;
    if (KEEL_LIKELY_(entry.key >= queue->base && !belongs_in_front(queue, entry.key)))
        put(queue, entry);
    else
        put_early(queue, entry);
}

/* Takes all the entries of a bucket and returns their count, or returns 0 if they are too many.
 * The bucket is above the lowest level, so it starts at the start of a block. */
static size_t take_few(keel_timer_queue *queue, keel_timer_bucket bucket, keel_timer_entry *taken)
{
    const keel_timer_entry *entries = queue->blocks.items;
    uint32_t last = bucket.tail / BLOCK * BLOCK;
    for (uint32_t block = bucket.head, seen = 0; block != last; block = entries[block + LINK].slot)
        if (++seen == SORTED_BLOCKS)
            return 0;
    size_t count = 0;
    for (uint32_t block = bucket.head; block != last; count += LINK) {
        memcpy(taken + count, entries + block, LINK * sizeof *taken);
        give_block(queue, block);
        block = entries[block + LINK].slot;
    }
    memcpy(taken + count, entries + last, (bucket.tail - last) * sizeof *taken);
    give_block(queue, last);
    return count + (bucket.tail - last);
}

/* A counting sort into more bins than entries leaves few of them out of order, and so spares the
 * insertion sort most of its mispredicted branches. The least key is the base. */
static void fill_front(keel_timer_queue *queue, const keel_timer_entry *taken, size_t count)
{
    uint64_t least = queue->base, spread = 0;
    for (size_t i = 0; i < count; i++)
        spread |= taken[i].key - least;
    int bin_bits = 65 - __builtin_clzll(count), key_bits = 64 - __builtin_clzll(spread | 1);
    int shift = key_bits > bin_bits ? key_bits - bin_bits : 0;
    /* Counts are bytes, so one multiplication sums eight of them. */
    _Static_assert(MOST_SORTED <= UINT8_MAX && 2 * (UINT8_MAX + 1) <= MOST_BINS, "bins suffice");
    uint8_t ends[MOST_BINS];
    size_t bins = (size_t)1 << bin_bits;
    memset(ends, 0, bins);
    for (size_t i = 0; i < count; i++)
        ends[(taken[i].key - least) >> shift]++;
    for (uint64_t bin = 0, before = 0; bin < bins; bin += sizeof(uint64_t)) {
        uint64_t sums;
        keel_copy_little(&sums, ends + bin, 1, sizeof sums);
        sums = (sums + before) * 0x0101010101010101;
        keel_copy_little(ends + bin, &sums, 1, sizeof sums);
        before = sums >> 56;
    }
    keel_timer_entry *front = queue->front;
    for (size_t i = count; i-- > 0;)
        front[--ends[(taken[i].key - least) >> shift]] = taken[i];
    for (size_t i = 1; i < count; i++)
        if (front[i].key < front[i - 1].key)
            insert(front, front + i, front[i]);
    queue->first = 0;
    queue->end = count;
}

const keel_timer_entry *keel_timer_queue_refill(keel_timer_queue *queue, uint64_t limit)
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
        queue->base = rest.least;
        mark_empty(levels, level);
        keel_timer_entry taken[MOST_SORTED];
        size_t count = take_few(queue, rest, taken);
        if (count) {
            if (queue->preview)
                queue->preview(queue->user, taken, count);
            fill_front(queue, taken, count);
            return queue->front;
        }
        while (rest.head != rest.tail)
            put(queue, take(queue, &rest));
    }
    return NULL;
}

void keel_timer_queue_drop_from_bucket(keel_timer_queue *queue)
{
    keel_timer_levels *levels = &queue->levels;
    unsigned level = (unsigned)__builtin_ctz(levels->used_levels);
    keel_timer_bucket *first = &levels->buckets[level][__builtin_ctzll(levels->used[level])];
    queue->base = take(queue, first).key;
    if (first->head == first->tail)
        mark_empty(levels, level);
}

uint64_t keel_timer_queue_least(const keel_timer_queue *queue)
{
    const keel_timer_levels *levels = &queue->levels;
    if (queue->first < queue->end)
        return queue->front[queue->first].key;
    if (!levels->used_levels)
        return UINT64_MAX;
    unsigned level = (unsigned)__builtin_ctz(levels->used_levels);
    return levels->buckets[level][__builtin_ctzll(levels->used[level])].least;
}

bool keel_timer_queue_any(const keel_timer_queue *queue, bool (*test)(void *user, keel_timer_entry),
                          void *user)
{
    for (size_t i = queue->first; i < queue->end; i++)
        if (test(user, queue->front[i]))
            return true;
    const keel_timer_entry *entries = queue->blocks.items;
    for (unsigned level = 0; level < KEEL_QUEUE_LEVELS; level++)
        for (uint64_t used = queue->levels.used[level]; used; used &= used - 1) {
            keel_timer_bucket bucket = queue->levels.buckets[level][__builtin_ctzll(used)];
            for (uint32_t place = bucket.head; place != bucket.tail; place++) {
                if (place % BLOCK == LINK)
                    place = entries[place].slot;
                if (test(user, entries[place]))
                    return true;
            }
        }
    return false;
}
