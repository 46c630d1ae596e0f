/* One reader's unseen events, arranged so that those of one address lie together, in order. */
#ifndef KEEL_SRC_EVENT_INBOX_H
#define KEEL_SRC_EVENT_INBOX_H

#include "base/parallel.h"
#include "storage/channel.h"

typedef struct keel_inbox {
    keel_channel sorted; /* Borrowed copies of the events, by bucket, then by key. */
    keel_numbers starts; /* Where each bucket starts in `sorted`, and where the last ends. */
    keel_numbers work;
    keel_channel dealt; /* Copies too, by partition, on their way to `sorted`. */
    unsigned bucket_bits;
    uint64_t missed;
    keel_demand demand; /* In events, for all four buffers. */
} keel_inbox;

keel_status keel_inbox_build(keel_inbox *inbox, const keel_reader *reader,
                             const keel_allocator *allocator, const keel_parallel *parallel);
void keel_inbox_release(keel_inbox *inbox, const keel_allocator *allocator);

/* Its reader is not running. */
void keel_inbox_survey(keel_inbox *inbox, keel_survey *survey);

/* Each run of 256 keys is hashed to a place, and keeps its order there. So a loop over
 * neighbouring cells or entities reads neighbouring buckets. */
static inline size_t keel_inbox_bucket(const keel_inbox *inbox, uint64_t key)
{
    uint64_t place = ((key >> 8) * 0x9e3779b97f4a7c15U) >> (64 - inbox->bucket_bits);
    return (size_t)((place + (key & 255)) & (((uint64_t)1 << inbox->bucket_bits) - 1));
}

/* Events of `sorted`. */
typedef struct keel_inbox_run {
    uint32_t first, count;
} keel_inbox_run;

/* The part of a bucket with several keys that has this one. */
keel_inbox_run keel_inbox_narrow(const keel_inbox *inbox, keel_inbox_run bucket, uint64_t key);

static inline keel_log keel_inbox_find(const keel_inbox *inbox, uint64_t key)
{
    const keel_channel *sorted = &inbox->sorted;
    if (!sorted->end)
        return (keel_log){.missed = inbox->missed};
    const uint32_t *starts = inbox->starts.items + keel_inbox_bucket(inbox, key);
    keel_inbox_run run = {starts[0], starts[1] - starts[0]};
    /* Most buckets hold one key or none. No branch tells those apart, as none could foresee it. */
    uint64_t first = sorted->keys[run.first].bits;
    if (KEEL_LIKELY_(first == sorted->keys[starts[1] - (run.count != 0)].bits))
        run.count *= first == key;
    else
        run = keel_inbox_narrow(inbox, run, key);
    return (keel_log){run.count, run.count ? sorted->keys + run.first : NULL,
                      run.count && sorted->size ? sorted->values + run.first * sorted->size : NULL,
                      inbox->missed};
}

#endif
