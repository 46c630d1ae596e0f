/* One reader's unseen events, arranged so that those of one address lie together, in order. */
#ifndef KEEL_SRC_WORLD_INBOX_H
#define KEEL_SRC_WORLD_INBOX_H

#include "base/parallel.h"
#include "storage/channel.h"

typedef struct keel_inbox {
    keel_channel sorted; /* Borrowed copies of the events, by bucket, then by key. */
    keel_numbers starts; /* Where each bucket starts in `sorted`, and where the last ends. */
    keel_numbers work;
    unsigned bucket_bits;
    uint64_t missed;
} keel_inbox;

keel_status keel_inbox_build(keel_inbox *inbox, const keel_reader *reader,
                             const keel_allocator *allocator, const keel_parallel *parallel);
keel_log keel_inbox_find(const keel_inbox *inbox, uint64_t key);
void keel_inbox_release(keel_inbox *inbox, const keel_allocator *allocator);

#endif
