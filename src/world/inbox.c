/* Building an inbox: a stable sort by the hash of the key, in two passes that both run in parallel.
 * The first deals the events into partitions; the second sorts each partition while it is in cache.
 */
#include "world/inbox.h"

#include "base/error.h"
#include "base/sort.h"
#include "storage/storage.h"

enum {
    PIECE_EVENTS = 4096,
    MOST_PIECES = 64,
    MOST_PARTITION_BITS = 6
};

typedef struct build {
    keel_inbox *inbox;
    keel_log log;
    size_t pieces, partitions;
    unsigned partition_shift; /* From a bucket to its partition. */
    uint32_t *dealt, *order;  /* Events by partition, and in their final order. */
    uint32_t *places;         /* [piece][partition]: a count, then where the next one goes. */
} build;

static size_t bucket_of(const keel_inbox *inbox, uint64_t key)
{
    return (size_t)((key * 0x9e3779b97f4a7c15U) >> (64 - inbox->bucket_bits));
}

static size_t event_bucket(const build *work, size_t event)
{
    return bucket_of(work->inbox, work->log.entities[event].bits);
}

static size_t piece_start(const build *work, size_t piece)
{
    return (size_t)((uint64_t)work->log.count * piece / work->pieces);
}

static void count_piece(void *argument, size_t piece)
{
    const build *work = argument;
    uint32_t counts[1 << MOST_PARTITION_BITS] = {0};
    for (size_t i = piece_start(work, piece), end = piece_start(work, piece + 1); i < end; i++)
        counts[event_bucket(work, i) >> work->partition_shift]++;
    memcpy(work->places + piece * work->partitions, counts, work->partitions * sizeof *counts);
}

static void deal_piece(void *argument, size_t piece)
{
    const build *work = argument;
    uint32_t places[1 << MOST_PARTITION_BITS];
    memcpy(places, work->places + piece * work->partitions, work->partitions * sizeof *places);
    for (size_t i = piece_start(work, piece), end = piece_start(work, piece + 1); i < end; i++)
        work->dealt[places[event_bucket(work, i) >> work->partition_shift]++] = (uint32_t)i;
}

static bool key_is_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_entity *keys = user;
    return keys[a].bits < keys[b].bits;
}

static void sort_partition(void *argument, size_t partition)
{
    const build *work = argument;
    size_t begin = work->places[partition];
    size_t end = partition + 1 < work->partitions ? work->places[partition + 1] : work->log.count;
    size_t bucket_count = (size_t)1 << work->partition_shift;
    uint32_t *all_starts = work->inbox->starts.items;
    uint32_t *starts = all_starts + partition * bucket_count;
    memset(starts, 0, bucket_count * sizeof *starts);
    for (size_t i = begin; i < end; i++)
        all_starts[event_bucket(work, work->dealt[i])]++;
    /* Each becomes its bucket's end, and is counted back down to its start. */
    uint32_t total = (uint32_t)begin;
    for (size_t bucket = 0; bucket < bucket_count; bucket++)
        starts[bucket] = total += starts[bucket];
    for (size_t i = end; i-- > begin;)
        work->order[--all_starts[event_bucket(work, work->dealt[i])]] = work->dealt[i];
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        size_t first = starts[bucket];
        size_t count = (bucket + 1 < bucket_count ? starts[bucket + 1] : end) - first;
        if (count > 1)
            keel_sort(work->order + first, work->dealt + first, count, key_is_before,
                      work->log.entities);
    }
    const keel_channel *sorted = &work->inbox->sorted;
    const unsigned char *values = work->log.values;
    for (size_t i = begin; i < end; i++) {
        sorted->keys[i] = work->log.entities[work->order[i]];
        if (values)
            keel_value_copy(sorted->values + i * sorted->size,
                            values + work->order[i] * sorted->size, sorted->size);
    }
}

keel_status keel_inbox_build(keel_inbox *inbox, const keel_reader *reader,
                             const keel_allocator *allocator, const keel_parallel *parallel)
{
    build work = {.inbox = inbox, .log = keel_reader_unseen(reader)};
    size_t count = work.log.count;
    inbox->missed = work.log.missed;
    inbox->sorted.size = reader->channel->size;
    inbox->sorted.align = reader->channel->align;
    inbox->sorted.end = 0;
    if (!count)
        return KEEL_OK;
    for (inbox->bucket_bits = 1; (size_t)1 << inbox->bucket_bits < count;)
        inbox->bucket_bits++;
    work.pieces = (count + PIECE_EVENTS - 1) / PIECE_EVENTS;
    work.pieces = work.pieces < MOST_PIECES ? work.pieces : MOST_PIECES;
    work.partition_shift = inbox->bucket_bits;
    for (work.partitions = 1; work.partitions < work.pieces; work.partitions *= 2)
        work.partition_shift--;
    size_t buckets = (size_t)1 << inbox->bucket_bits;
    KEEL_TRY(keel_channel_reserve(&inbox->sorted, allocator, count));
    if (!KEEL_ARRAY_RESERVE(allocator, &inbox->starts, buckets + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &inbox->work, 2 * count + work.pieces * work.partitions))
        return KEEL_ERROR_MEMORY;
    work.dealt = inbox->work.items;
    work.order = work.dealt + count;
    work.places = work.order + count;
    keel_parallel_run(parallel, work.pieces, count_piece, &work);
    uint32_t total = 0;
    for (size_t partition = 0; partition < work.partitions; partition++) {
        for (size_t piece = 0; piece < work.pieces; piece++) {
            uint32_t *place = &work.places[piece * work.partitions + partition];
            total += *place;
            *place = total - *place;
        }
    }
    keel_parallel_run(parallel, work.pieces, deal_piece, &work);
    keel_parallel_run(parallel, work.partitions, sort_partition, &work);
    inbox->starts.items[buckets] = (uint32_t)count;
    inbox->sorted.end = count;
    return KEEL_OK;
}

/* The first place in [begin, end) whose key is above `key`, or with `or_equal` not below it. */
static size_t bound(const keel_entity *keys, size_t begin, size_t end, uint64_t key, bool or_equal)
{
    while (begin < end) {
        size_t middle = begin + (end - begin) / 2;
        if (keys[middle].bits > key || (or_equal && keys[middle].bits == key))
            end = middle;
        else
            begin = middle + 1;
    }
    return begin;
}

keel_log keel_inbox_find(const keel_inbox *inbox, uint64_t key)
{
    const keel_channel *sorted = &inbox->sorted;
    if (!sorted->end)
        return (keel_log){.missed = inbox->missed};
    const uint32_t *starts = inbox->starts.items + bucket_of(inbox, key);
    size_t begin = bound(sorted->keys, starts[0], starts[1], key, true);
    size_t end = bound(sorted->keys, begin, starts[1], key, false);
    return (keel_log){end - begin, sorted->keys + begin,
                      sorted->size ? sorted->values + begin * sorted->size : NULL, inbox->missed};
}

void keel_inbox_release(keel_inbox *inbox, const keel_allocator *allocator)
{
    keel_channel_release(&inbox->sorted, allocator);
    KEEL_ARRAY_RELEASE(allocator, &inbox->starts);
    KEEL_ARRAY_RELEASE(allocator, &inbox->work);
}
