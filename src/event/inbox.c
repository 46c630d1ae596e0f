/* Building an inbox: a stable counting sort by bucket, which unlike keel_sort() takes linear time
 * and yields the table of bucket starts. A large number of events is partitioned first, so that the
 * sort runs in parallel and in cache. */
#include "event/inbox.h"

#include "base/error.h"
#include "base/sort.h"

enum {
    HASHED_BUCKETS_PER_EVENT = 2,
    MOST_BUCKETS_PER_EVENT = 8,  /* Past this, an empty bucket costs more than hashing saves. */
    MOST_EVENTS_PER_BUCKET = 16, /* Where dense buckets may hold several keys. */
    PIECE_EVENTS = 8192,
    MOST_PIECES = 64
};

/* The range of a set of keys. */
typedef struct extent {
    uint32_t lowest, highest; /* Of the keys' low 32 bits. */
    uint64_t differences;     /* The bits in which any key differs from the first event's. */
} extent;

typedef struct build {
    keel_inbox *inbox;
    uint64_t first_key;
    unsigned shift; /* From a bucket to its partition. */
    size_t partitions, bundles;
    extent extents[MOST_PIECES];
} build;

static void measure_piece(void *argument, size_t number)
{
    build *work = argument;
    const keel_input_piece *piece = &work->inbox->partitioner.pieces.items[number];
    extent own = {UINT32_MAX, 0, 0};
    for (size_t i = 0; i < piece->count; i++) {
        uint64_t key = piece->keys[i].bits;
        own.lowest = (uint32_t)key < own.lowest ? (uint32_t)key : own.lowest;
        own.highest = (uint32_t)key > own.highest ? (uint32_t)key : own.highest;
        own.differences |= key ^ work->first_key;
    }
    work->extents[number] = own;
}

/* Returns whether each bucket has one key at most. */
static bool choose_buckets(build *work, size_t count, const keel_parallel *parallel)
{
    keel_inbox *inbox = work->inbox;
    keel_parallel_run(parallel, inbox->partitioner.pieces.count, measure_piece, work);
    extent all = work->extents[0];
    for (size_t i = 1; i < inbox->partitioner.pieces.count; i++) {
        const extent *own = &work->extents[i];
        all.lowest = own->lowest < all.lowest ? own->lowest : all.lowest;
        all.highest = own->highest > all.highest ? own->highest : all.highest;
        all.differences |= own->differences;
    }
    uint64_t span = (uint64_t)all.highest - all.lowest + 1;
    bool one_key_each = !(all.differences >> 32);
    if (span <= (uint64_t)count * MOST_BUCKETS_PER_EVENT && span <= INT32_MAX &&
        (one_key_each || span >= count / MOST_EVENTS_PER_BUCKET)) {
        inbox->buckets = (keel_buckets){.base = all.lowest};
        inbox->bucket_count = (size_t)span;
        inbox->first_key = work->first_key >> 32 << 32 | all.lowest;
        return one_key_each;
    }
    unsigned bits = 1;
    while (bits < 31 && (uint64_t)1 << bits < (uint64_t)count * HASHED_BUCKETS_PER_EVENT)
        bits++;
    inbox->buckets = (keel_buckets){.hash_bits = bits};
    inbox->bucket_count = (size_t)1 << bits;
    return false;
}

static bool key_is_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_entity *keys = user;
    return keys[a].bits < keys[b].bits;
}

/* Sorts one bucket by key. The same range of `partitioned` is free by now, and holds the copy. */
static void sort_bucket(const keel_inbox *inbox, size_t first, size_t count)
{
    size_t size = inbox->sorted.size;
    keel_entity *keys = inbox->sorted.keys + first;
    unsigned char *values = inbox->sorted.values + first * size;
    const keel_entity *old_keys =
        memcpy(inbox->partitioner.partitioned.keys + first, keys, count * sizeof *keys);
    const unsigned char *old_values =
        memcpy(inbox->partitioner.partitioned.values + first * size, values, count * size);
    uint32_t *order = inbox->order.items + 2 * first;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    keel_sort(order, order + count, count, key_is_before, old_keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = old_keys[order[i]];
        keel_value_copy(values + i * size, old_values + order[i] * size, size);
    }
}

/* Sorts the few buckets in [begin, end) whose keys are out of order. */
static void sort_buckets(const keel_inbox *inbox, size_t begin, size_t end)
{
    const keel_entity *keys = inbox->sorted.keys;
    keel_buckets buckets = inbox->buckets;
    size_t previous = SIZE_MAX;
    for (size_t i = begin; i < end; i++) {
        size_t bucket = keel_bucket_of(buckets, keys[i].bits);
        bool in_order = keys[i].bits >= keys[i - (bucket == previous)].bits;
        previous = bucket;
        if (KEEL_LIKELY_(in_order))
            continue;
        while (i + 1 < end && keel_bucket_of(buckets, keys[i + 1].bits) == bucket)
            i++;
        sort_bucket(inbox, inbox->starts.items[bucket], i + 1 - inbox->starts.items[bucket]);
    }
}

/* On entry `starts` holds each bucket's end. Placing the events, last first, lowers it to the
 * bucket's start. */
KEEL_INLINE_ void place_events(const keel_inbox *inbox, keel_log events, size_t size)
{
    keel_buckets buckets = inbox->buckets;
    uint32_t *starts = inbox->starts.items;
    keel_entity *keys = inbox->sorted.keys;
    unsigned char *values = inbox->sorted.values;
    for (size_t i = events.count; i--;) {
        keel_entity key = events.entities[i];
        size_t place = --starts[keel_bucket_of(buckets, key.bits)];
        keys[place] = key;
        keel_entry_copy(values + place * size, (const unsigned char *)events.values + i * size,
                        size);
    }
}

/* Sorts all the events of some buckets, into `sorted` from `begin` on. */
static void sort_events(const keel_inbox *inbox, keel_log events, size_t begin, size_t first_bucket,
                        size_t end_bucket)
{
    keel_buckets buckets = inbox->buckets;
    uint32_t *starts = inbox->starts.items;
    memset(starts + first_bucket, 0, (end_bucket - first_bucket) * sizeof *starts);
    for (size_t i = 0; i < events.count; i++)
        starts[keel_bucket_of(buckets, events.entities[i].bits)]++;
    uint32_t total = (uint32_t)begin;
    KEEL_UNROLLED
    for (size_t bucket = first_bucket; bucket < end_bucket; bucket++)
        starts[bucket] = total += starts[bucket];
    KEEL_WITH_SIZE(inbox->sorted.size, place_events, inbox, events);
    if (!inbox->direct)
        sort_buckets(inbox, begin, begin + events.count);
}

/* Each partition already lies in its own range of `sorted`. It is copied out and sorted back into
 * that range. One call uses the same space for all its copies, so that space stays in the cache. */
static void sort_partitions(void *argument, size_t bundle)
{
    const build *work = argument;
    const keel_inbox *inbox = work->inbox;
    const uint32_t *starts = inbox->partitioner.starts;
    size_t size = inbox->sorted.size;
    size_t first = bundle * work->partitions / work->bundles;
    size_t end = (bundle + 1) * work->partitions / work->bundles;
    for (size_t partition = first; partition < end; partition++) {
        size_t begin = starts[partition], count = starts[partition + 1] - begin;
        keel_log events = {count,
                           memcpy(inbox->partitioner.partitioned.keys + starts[first],
                                  inbox->sorted.keys + begin, count * sizeof(keel_entity)),
                           memcpy(inbox->partitioner.partitioned.values + starts[first] * size,
                                  inbox->sorted.values + begin * size, count * size),
                           0};
        size_t end_bucket = (partition + 1) << work->shift;
        sort_events(inbox, events, begin, partition << work->shift,
                    end_bucket < inbox->bucket_count ? end_bucket : inbox->bucket_count);
    }
}

static void sort_in_partitions(build *work, const keel_parallel *parallel)
{
    keel_inbox *inbox = work->inbox;
    for (work->shift = 0; (inbox->bucket_count - 1) >> work->shift >= KEEL_MOST_PARTITIONS;)
        work->shift++;
    work->partitions = ((inbox->bucket_count - 1) >> work->shift) + 1;
    size_t wanted = parallel ? parallel->pieces_wanted(parallel->owner) : 1;
    work->bundles = wanted < work->partitions ? wanted : work->partitions;
    keel_partitioner_run(&inbox->partitioner, &inbox->sorted, inbox->buckets, work->shift,
                         parallel);
    keel_parallel_run(parallel, work->bundles, sort_partitions, work);
}

static keel_status cut_pieces(keel_partitioner *partitioner, keel_log events,
                              const keel_allocator *allocator)
{
    size_t count = (events.count + PIECE_EVENTS - 1) / PIECE_EVENTS;
    count = count < MOST_PIECES ? count : MOST_PIECES;
    if (!KEEL_ARRAY_RESERVE(allocator, &partitioner->pieces, count))
        return KEEL_ERROR_MEMORY;
    partitioner->pieces.count = count;
    for (size_t i = 0; i < count; i++) {
        size_t begin = (size_t)((uint64_t)events.count * i / count);
        keel_input_piece *piece = &partitioner->pieces.items[i];
        piece->keys = events.entities + begin;
        piece->values =
            (const unsigned char *)events.values + begin * partitioner->partitioned.size;
        piece->count = (size_t)((uint64_t)events.count * (i + 1) / count) - begin;
    }
    return KEEL_OK;
}

void keel_inbox_drop_copies(keel_inbox *inbox)
{
    if (!inbox->sorted.hooks)
        return;
    keel_channel_drop(&inbox->sorted, inbox->sorted.end);
    inbox->direct = false;
}

/* Replaces the raw bytes of each sorted event by a copy from the copy hook, for all events or none.
 * The sort is stable, so the n-th event with a key belongs at the n-th place of that key's run.
 * `order` counts the copies made so far, indexed by each run's first place. */
static keel_status make_copies(keel_inbox *inbox, const keel_storage *storage, keel_log events)
{
    size_t size = storage->size;
    uint32_t *made = memset(inbox->order.items, 0, events.count * sizeof *made);
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < events.count && status == KEEL_OK; i++) {
        size_t first = keel_inbox_find(inbox, events.entities[i].bits).first;
        status = keel_value_duplicate(storage->type, &storage->hooks,
                                      inbox->sorted.values + (first + made[first]) * size,
                                      (const unsigned char *)events.values + i * size);
        made[first] += status == KEEL_OK;
    }
    if (status == KEEL_OK) {
        inbox->sorted.hooks = &storage->hooks;
        return KEEL_OK;
    }
    for (size_t first = 0; first < events.count; first++)
        keel_values_destroy(&storage->hooks, inbox->sorted.values + first * size, made[first],
                            size);
    inbox->sorted.end = 0;
    inbox->direct = false;
    return status;
}

keel_status keel_inbox_build(keel_inbox *inbox, const keel_storage *storage, keel_log events,
                             const keel_parallel *parallel)
{
    const keel_channel *channel = &storage->events;
    const keel_allocator *allocator = storage->allocator;
    bool copies = keel_hooks_move(&storage->hooks);
    keel_inbox_drop_copies(inbox);
    keel_partitioner *partitioner = &inbox->partitioner;
    partitioner->partitioned.size = inbox->sorted.size = channel->size;
    partitioner->partitioned.align = inbox->sorted.align = channel->align;
    inbox->sorted.end = 0;
    inbox->direct = false;
    size_t count = events.count;
    if (!count)
        return KEEL_OK;
    if (!events.values)
        events.values = channel->values;
    keel_demand_note(&inbox->demand, count);
    KEEL_TRY(cut_pieces(partitioner, events, allocator));
    build work;
    work.inbox = inbox;
    work.first_key = events.entities[0].bits;
    bool direct = choose_buckets(&work, count, parallel);
    KEEL_TRY(keel_channel_reserve(&inbox->sorted, allocator, count + 1));
    KEEL_TRY(keel_channel_reserve(&partitioner->partitioned, allocator, count));
    if (!KEEL_ARRAY_RESERVE(allocator, &inbox->starts, inbox->bucket_count + 2) ||
        !KEEL_ARRAY_RESERVE(allocator, &inbox->order, direct && !copies ? 0 : 2 * count))
        return KEEL_ERROR_MEMORY;
    inbox->direct = direct;
    if (partitioner->pieces.count == 1)
        sort_events(inbox, events, 0, 0, inbox->bucket_count);
    else
        sort_in_partitions(&work, parallel);
    uint32_t *end = inbox->starts.items + inbox->bucket_count;
    end[0] = end[1] = (uint32_t)count;
    inbox->sorted.keys[count] = KEEL_NO_ENTITY; /* Read for the empty buckets at the end. */
    inbox->sorted.end = count;
    return copies ? make_copies(inbox, storage, events) : KEEL_OK;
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
    KEEL_ARRAY_RELEASE(allocator, &inbox->order);
    keel_partitioner_release(&inbox->partitioner, allocator);
}

void keel_inbox_survey(keel_inbox *inbox, keel_survey *survey)
{
    keel_survey_count(survey, keel_partitioner_bytes(&inbox->partitioner) +
                                  KEEL_ARRAY_BYTES(&inbox->starts) +
                                  KEEL_ARRAY_BYTES(&inbox->order));
    if (keel_survey_buffer(survey, &inbox->demand, 0, inbox->sorted.capacity,
                           inbox->sorted.size + sizeof(keel_entity)))
        keel_inbox_release(inbox, survey->allocator);
}
