/* Building an inbox: a stable sort by the hash of the key, in two passes that both run in parallel.
 * The first deals the events into partitions; the second sorts each partition while it is in cache.
 */
#include "event/inbox.h"

#include "base/error.h"
#include "base/sort.h"
#include "storage/storage.h"

enum {
    BUCKETS_PER_EVENT = 2,
    PIECE_EVENTS = 4096,
    MOST_PIECES = 64,
    MOST_PARTITION_BITS = 6
};

typedef struct build {
    keel_inbox *inbox;
    keel_log log;
    size_t pieces, partitions;
    unsigned partition_shift; /* From a bucket to its partition. */
    uint32_t *order, *spare;  /* The dealt events in their final order, and room to sort that. */
    uint32_t *places;         /* [piece][partition]: a count, then where the next one goes. */
} build;

static size_t piece_start(const build *work, size_t piece)
{
    return (size_t)((uint64_t)work->log.count * piece / work->pieces);
}

static void count_piece(void *argument, size_t piece)
{
    const build *work = argument;
    uint32_t counts[1 << MOST_PARTITION_BITS] = {0};
    for (size_t i = piece_start(work, piece), end = piece_start(work, piece + 1); i < end; i++)
        counts[keel_inbox_bucket(work->inbox, work->log.entities[i].bits) >>
               work->partition_shift]++;
    memcpy(work->places + piece * work->partitions, counts, work->partitions * sizeof *counts);
}

static void deal_piece(void *argument, size_t piece)
{
    const build *work = argument;
    uint32_t places[1 << MOST_PARTITION_BITS];
    memcpy(places, work->places + piece * work->partitions, work->partitions * sizeof *places);
    const keel_inbox inbox = *work->inbox; /* A copy, which no store below can alias. */
    const unsigned char *values = work->log.values;
    size_t size = inbox.dealt.size;
    for (size_t i = piece_start(work, piece), end = piece_start(work, piece + 1); i < end; i++) {
        keel_entity key = work->log.entities[i];
        size_t place = places[keel_inbox_bucket(&inbox, key.bits) >> work->partition_shift]++;
        inbox.dealt.keys[place] = key;
        if (values)
            keel_value_copy(inbox.dealt.values + place * size, values + i * size, size);
    }
}

static bool key_is_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_entity *keys = user;
    return keys[a].bits < keys[b].bits;
}

/* Sorts the few buckets in [begin, end) whose keys are out of order. */
static void sort_buckets(const build *work, size_t begin, size_t end)
{
    const keel_inbox *inbox = work->inbox;
    keel_entity *keys = inbox->sorted.keys;
    size_t previous = SIZE_MAX;
    for (size_t i = begin, first = begin; i < end; i++) {
        size_t bucket = keel_inbox_bucket(inbox, keys[i].bits);
        first = bucket == previous ? first : i;
        previous = bucket;
        if (KEEL_LIKELY_(keys[i].bits >= keys[i - (i != first)].bits))
            continue;
        while (i + 1 < end && keel_inbox_bucket(inbox, keys[i + 1].bits) == bucket)
            i++;
        keel_sort(work->order + first, work->spare + first, i + 1 - first, key_is_before,
                  inbox->dealt.keys);
        for (size_t k = first; k <= i; k++)
            keys[k] = inbox->dealt.keys[work->order[k]];
    }
}

static void sort_partition(void *argument, size_t partition)
{
    const build *work = argument;
    const keel_inbox inbox = *work->inbox;
    size_t begin = work->places[partition];
    size_t end = partition + 1 < work->partitions ? work->places[partition + 1] : work->log.count;
    size_t bucket_count = (size_t)1 << work->partition_shift;
    uint32_t *starts = inbox.starts.items + partition * bucket_count;
    memset(starts, 0, bucket_count * sizeof *starts);
    for (size_t i = begin; i < end; i++)
        inbox.starts.items[keel_inbox_bucket(&inbox, inbox.dealt.keys[i].bits)]++;
    /* Each becomes its bucket's end, and is counted back down to its start. */
    uint32_t total = (uint32_t)begin;
    for (size_t bucket = 0; bucket < bucket_count; bucket++)
        starts[bucket] = total += starts[bucket];
    for (size_t i = end; i-- > begin;) {
        uint32_t place = --inbox.starts.items[keel_inbox_bucket(&inbox, inbox.dealt.keys[i].bits)];
        work->order[place] = (uint32_t)i;
        inbox.sorted.keys[place] = inbox.dealt.keys[i];
    }
    sort_buckets(work, begin, end);
    size_t size = inbox.sorted.size;
    for (size_t i = begin; size && i < end; i++)
        keel_value_copy(inbox.sorted.values + i * size, inbox.dealt.values + work->order[i] * size,
                        size);
}

keel_status keel_inbox_build(keel_inbox *inbox, const keel_reader *reader,
                             const keel_allocator *allocator, const keel_parallel *parallel)
{
    build work = {.inbox = inbox, .log = keel_reader_unseen(reader)};
    size_t count = work.log.count;
    inbox->missed = work.log.missed;
    inbox->dealt.size = inbox->sorted.size = reader->channel->size;
    inbox->dealt.align = inbox->sorted.align = reader->channel->align;
    inbox->sorted.end = 0;
    if (!count)
        return KEEL_OK;
    keel_demand_note(&inbox->demand, count);
    for (inbox->bucket_bits = 1; (size_t)1 << inbox->bucket_bits < BUCKETS_PER_EVENT * count;)
        inbox->bucket_bits++;
    work.pieces = (count + PIECE_EVENTS - 1) / PIECE_EVENTS;
    work.pieces = work.pieces < MOST_PIECES ? work.pieces : MOST_PIECES;
    work.partition_shift = inbox->bucket_bits;
    for (work.partitions = 1; work.partitions < work.pieces; work.partitions *= 2)
        work.partition_shift--;
    size_t buckets = (size_t)1 << inbox->bucket_bits;
    KEEL_TRY(keel_channel_reserve(&inbox->sorted, allocator, count + 1));
    KEEL_TRY(keel_channel_reserve(&inbox->dealt, allocator, count));
    if (!KEEL_ARRAY_RESERVE(allocator, &inbox->starts, buckets + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &inbox->work, 2 * count + work.pieces * work.partitions))
        return KEEL_ERROR_MEMORY;
    work.spare = inbox->work.items;
    work.order = work.spare + count;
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
    inbox->sorted.keys[count] = KEEL_NO_ENTITY; /* Read for the empty buckets at the end. */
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

keel_inbox_run keel_inbox_narrow(const keel_inbox *inbox, keel_inbox_run bucket, uint64_t key)
{
    size_t end = bucket.first + bucket.count;
    size_t first = bound(inbox->sorted.keys, bucket.first, end, key, true);
    end = bound(inbox->sorted.keys, first, end, key, false);
    return (keel_inbox_run){(uint32_t)first, (uint32_t)(end - first)};
}

void keel_inbox_release(keel_inbox *inbox, const keel_allocator *allocator)
{
    keel_channel_release(&inbox->sorted, allocator);
    KEEL_ARRAY_RELEASE(allocator, &inbox->starts);
    KEEL_ARRAY_RELEASE(allocator, &inbox->work);
    keel_channel_release(&inbox->dealt, allocator);
}

void keel_inbox_survey(keel_inbox *inbox, keel_survey *survey)
{
    size_t entry = inbox->dealt.size + sizeof(keel_entity);
    keel_survey_count(survey, inbox->dealt.capacity * entry + KEEL_ARRAY_BYTES(&inbox->starts) +
                                  KEEL_ARRAY_BYTES(&inbox->work));
    if (keel_survey_buffer(survey, &inbox->demand, 0, inbox->sorted.capacity, entry))
        keel_inbox_release(inbox, survey->allocator);
}
