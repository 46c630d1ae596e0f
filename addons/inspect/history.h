/* The history: snapshots of recent frames, within a budget of bytes. */
#ifndef KEEL_ADDONS_INSPECT_HISTORY_H
#define KEEL_ADDONS_INSPECT_HISTORY_H

#include "addons/inspect/history_disabled.h"

#include <keel/snapshot.h>

typedef struct keel_inspect_history keel_inspect_history;

/* A snapshot of the world after some number of frames, with the systems that were disabled. A frame
 * that the page has edited has a second checkpoint, and the next frame starts from that one. */
typedef struct keel_inspect_checkpoint {
    struct keel_inspect_checkpoint *earlier, *later;
    keel_inspect_history *history;
    uint64_t frame;
    bool edited;
    size_t bytes; /* All that it has taken from the budget. */
    keel_snapshot *snapshot;
    keel_inspect_disabled disabled;
} keel_inspect_checkpoint;

struct keel_inspect_history {
    keel_inspector *inspector;
    keel_inspect_checkpoint *oldest, *newest;
    size_t bytes;
    size_t fresh_bytes; /* Of the latest checkpoint that did not reuse another's memory. */
    bool over_budget;   /* The budget has refused memory to the current take. */
    char notice[1024];  /* Why the latest take failed; or empty. */
    keel_world *reader; /* See keel_inspect_history_open(). */
};

/* Adds a checkpoint of the world, or replaces the newest if its `frame` and `edited` are the same.
 * The oldest checkpoints are dropped to make room. A failure only sets `notice`. */
void keel_inspect_history_take(keel_inspect_history *history, uint64_t frame, bool edited);

void keel_inspect_history_drop_after(keel_inspect_history *history, uint64_t frame);

/* Frees all its memory. It does not use the world. */
void keel_inspect_history_clear(keel_inspect_history *history);

/* The newest checkpoint that is not after `frame`, or null. */
keel_inspect_checkpoint *keel_inspect_history_find(const keel_inspect_history *history,
                                                   uint64_t frame);

/* Restores the host's world to a checkpoint, with the same systems disabled. A failure changes
 * nothing. */
keel_status keel_inspect_history_restore(const keel_inspect_checkpoint *checkpoint);

/* Opening restores a checkpoint into `reader`, a separate world, so that the past can be read
 * without changing the host's world. Closing destroys that world. */
keel_status keel_inspect_history_open(const keel_inspect_checkpoint *checkpoint);
void keel_inspect_history_close(keel_inspect_history *history);

#endif
