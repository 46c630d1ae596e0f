/* Events arranged so that those of one address lie together, in order. */
#ifndef KEEL_SRC_EVENT_INBOX_H
#define KEEL_SRC_EVENT_INBOX_H

#include "event/partition.h"

typedef struct keel_inbox {
    /* The events, sorted by bucket and then by key. They are byte copies, unless the type has a
     * move hook: then they are made by the copy hook, and the inbox owns them. */
    keel_channel sorted;
    keel_numbers starts; /* Where each bucket starts in `sorted`, and then twice the end. */
    keel_buckets buckets;
    size_t bucket_count;
    /* The keys are dense and differ only in their low half, so each has a bucket to itself. The
     * first bucket's key is then `first_key`. */
    bool direct;
    uint64_t first_key;
    keel_partitioner partitioner;
    keel_numbers order; /* Room to sort the buckets that have several keys. */
    keel_demand demand; /* In events, for all the buffers. */
} keel_inbox;

/* `events` are entries of the storage's channel. If it fails, the inbox is empty. */
keel_status keel_inbox_build(keel_inbox *inbox, const keel_storage *storage, keel_log events,
                             const keel_parallel *parallel);

/* Destroys the inbox's events if it owns them. */
void keel_inbox_drop_copies(keel_inbox *inbox);
void keel_inbox_release(keel_inbox *inbox, const keel_allocator *allocator);

/* No reader may be running. */
void keel_inbox_survey(keel_inbox *inbox, keel_survey *survey);

/* A range of the events in `sorted`. */
typedef struct keel_inbox_run {
    uint32_t first, count;
} keel_inbox_run;

/* Narrows a bucket that has several keys to the events with `key`. */
keel_inbox_run keel_inbox_narrow(const keel_inbox *inbox, keel_inbox_run bucket, uint64_t key);

/* Any bucket past the last is empty. */
static inline keel_inbox_run keel_inbox_bucket(const keel_inbox *inbox, uint64_t bucket)
{
    const uint32_t *starts =
        inbox->starts.items + (bucket < inbox->bucket_count ? bucket : inbox->bucket_count);
    return (keel_inbox_run){starts[0], starts[1] - starts[0]};
}

static inline keel_inbox_run keel_inbox_find_direct(const keel_inbox *inbox, uint64_t key)
{
    return keel_inbox_bucket(inbox, key - inbox->first_key);
}

static inline keel_inbox_run keel_inbox_find(const keel_inbox *inbox, uint64_t key)
{
    if (inbox->direct)
        return keel_inbox_find_direct(inbox, key);
    if (!inbox->sorted.end)
        return (keel_inbox_run){0, 0};
    keel_inbox_run run = keel_inbox_bucket(inbox, keel_bucket_of(inbox->buckets, key));
    /* Most buckets hold one key or none. Which of the two is unpredictable, so no branch tests
     * it. */
    const keel_entity *keys = inbox->sorted.keys + run.first;
    if (!KEEL_LIKELY_(keys[0].bits == keys[run.count - (run.count != 0)].bits))
        return keel_inbox_narrow(inbox, run, key);
    run.count *= keys[0].bits == key;
    return run;
}

#endif
