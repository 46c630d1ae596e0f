/* A log of keyed values that each reader sees once: events, removals and deletions. */
#ifndef KEEL_SRC_STORAGE_CHANNEL_H
#define KEEL_SRC_STORAGE_CHANNEL_H

#include "base/survey.h"
#include "types/hooks.h"

#include <keel/event.h>
#include <keel/storage.h>

typedef struct keel_reader {
    struct keel_channel *channel;
    uint64_t position; /* The sequence number of the first entry that it has not seen. */
    bool local;   /* It belongs to a local system, so it affects no snapshot and no other reader. */
    size_t place; /* In the channel's list, whose order changes no result. */
} keel_reader;

/* The log as it would be with no local reader, which is what snapshots hold. Only entries that were
 * added while it had a shared reader, one that is not local, have a shared sequence number. */
typedef struct keel_shared_log {
    uint64_t from;   /* Entries before this sequence number are for local readers alone. */
    uint64_t offset; /* With a shared reader: a sequence number less its shared one. */
    uint64_t next;   /* Without one: the next shared sequence number. */
} keel_shared_log;

/* A cached inbox of the entries with sequence numbers in [from, until), shared by all readers whose
 * unseen entries are exactly those. It is cleared when an entry is dropped or changed, or a reader
 * leaves. */
typedef struct keel_sorted_entries {
    const struct keel_inbox *inbox; /* Null if there is none. */
    uint64_t from, until;
} keel_sorted_entries;

typedef struct keel_channel {
    union {
        keel_entries_ inlined; /* As programs see an outbox. */
        struct {
            keel_entity *keys;
            unsigned char *values;
            size_t end, capacity;
        };
    };
    size_t head;             /* Entries are at [head, end). */
    uint64_t first;          /* The sequence number of the entry at `head`. */
    size_t size, align;      /* Of a value. */
    size_t cap;              /* Most entries kept; 0 for no cap. */
    const keel_hooks *hooks; /* Null if the values own nothing. */
    KEEL_ARRAY(keel_reader *) readers;
    size_t
        slowest_reader; /* The place of the reader that last held the oldest entry. Only a hint. */
    size_t shared_readers;
    keel_shared_log shared;
    keel_reader awaited; /* See keel_channel_await(). */
    uint64_t awaited_until;
    const keel_type *lent_type;           /* While it is lent: the type of its values. */
    bool lent;                            /* See keel_channel_lend(). */
    struct keel_outgrown_block *outgrown; /* Old blocks that a reader may still point into. */
    keel_demand demand;
    keel_sorted_entries sorted;
} keel_channel;

static inline size_t keel_channel_count(const keel_channel *channel)
{
    return channel->end - channel->head;
}

/* The sequence number of the next entry. */
static inline uint64_t keel_channel_next(const keel_channel *channel)
{
    return channel->first + keel_channel_count(channel);
}

/* After this, appending `count` entries cannot fail. */
keel_status keel_channel_reserve(keel_channel *channel, const keel_allocator *allocator,
                                 size_t count);

/* Appends entries, whose values it relocates, and applies the cap. Needs room. */
void keel_channel_append(keel_channel *channel, const keel_entity *keys, const void *values,
                         size_t count);

/* Takes all of an outbox's entries by exchanging blocks with it, and applies the cap. Returns false
 * if the channel's own block is in use, or either block would be too small for its new owner. */
bool keel_channel_take_block(keel_channel *channel, keel_channel *outbox);

void keel_channel_apply_cap(keel_channel *channel);

/* Destroys the oldest `count` entries. */
void keel_channel_drop(keel_channel *channel, size_t count);

/* Call this before giving pointers to a reader that may also add entries. Until the loan ends, the
 * log keeps its old blocks when it grows, so the pointers stay valid. Values with a move hook are
 * then copied to the new block, so without a copy hook nothing can be added. No other reader is
 * running. */
void keel_channel_lend(keel_channel *channel, const keel_type *type);

/* Ends the loan of values with a move hook, once the reader has returned. Loans of other values
 * cost nothing, so they last until the next trim. */
static inline void keel_channel_end_loan(keel_channel *channel)
{
    if (keel_hooks_move(channel->hooks))
        channel->lent = false;
}

/* Destroys what every reader has seen, and frees the blocks that were outgrown during a loan. */
void keel_channel_trim(keel_channel *channel, const keel_allocator *allocator);

/* It may move the entries, so no reader is running. */
void keel_channel_survey(keel_channel *channel, keel_survey *survey);

/* Destroys the entries and frees the memory. */
void keel_channel_release(keel_channel *channel, const keel_allocator *allocator);

/* A reader starts at the end. It must stay at its address until it leaves. */
keel_status keel_reader_join(keel_reader *reader, keel_channel *channel, bool local,
                             const keel_allocator *allocator);
void keel_reader_leave(keel_reader *reader);
keel_log keel_reader_unseen(const keel_reader *reader);

/* The sequence number of the first entry that a local reader, or else a shared one, has yet to see;
 * or that of the next entry. */
uint64_t keel_channel_first_unseen(const keel_channel *channel, bool local);

/* The shared sequence number of the next entry. */
static inline uint64_t keel_channel_shared_next(const keel_channel *channel)
{
    return channel->shared_readers ? keel_channel_next(channel) - channel->shared.offset
                                   : channel->shared.next;
}

/* Keeps the entries from a shared sequence number on, for shared readers that do not exist yet.
 * They may never come, so keel_channel_stop_awaiting_if_late() gives them up. Needs room for a
 * reader.
 */
void keel_channel_await(keel_channel *channel, uint64_t shared_position);

/* Stops keeping those entries once KEEL_AWAITED_ENTRIES have been added since the wait began.
 * Returns whether it has. */
bool keel_channel_stop_awaiting_if_late(keel_channel *channel);

enum {
    KEEL_AWAITED_ENTRIES = 65536
};

#endif
