/* The history: snapshots of recent frames, within a budget of bytes. */
#ifndef KEEL_ADDONS_INSPECT_HISTORY_H
#define KEEL_ADDONS_INSPECT_HISTORY_H

#include "addons/inspect/history_disabled.h"

#include <keel/snapshot.h>

typedef struct keel_inspect_history keel_inspect_history;

/* The world after some number of frames. A frame that the page has edited has a second moment, and
 * the next frame starts from that one. */
typedef struct keel_inspect_moment {
    struct keel_inspect_moment *earlier, *later;
    keel_inspect_history *history;
    uint64_t frame;
    bool edited;
    size_t bytes; /* All that it has taken from the budget. */
    keel_snapshot *snapshot;
    keel_inspect_disabled disabled;
} keel_inspect_moment;

struct keel_inspect_history {
    keel_inspector *inspector;
    keel_inspect_moment *oldest, *newest;
    size_t bytes;
    size_t fresh_bytes; /* Of the latest moment that did not reuse another's memory. */
    bool over_budget;   /* The take under way was refused memory for that reason. */
    char notice[1024];  /* Why the latest take failed; or empty. */
    keel_world *reader; /* See keel_inspect_history_open(). */
};

/* Keeps the world as the newest moment, in place of that if `frame` and `edited` are the same. The
 * oldest moments make room. A failure only sets `notice`. */
void keel_inspect_history_take(keel_inspect_history *history, uint64_t frame, bool edited);

void keel_inspect_history_drop_after(keel_inspect_history *history, uint64_t frame);

/* Frees all its memory. It does not use the world. */
void keel_inspect_history_clear(keel_inspect_history *history);

/* The newest moment that is not after `frame`, or null. */
keel_inspect_moment *keel_inspect_history_find(const keel_inspect_history *history, uint64_t frame);

/* Makes the host's world what it was at a moment, with the same systems disabled; all or nothing.
 */
keel_status keel_inspect_history_restore(const keel_inspect_moment *moment);

/* Restores a moment into `reader`, a world of the history's own, so that the past can be read with
 * the host's world left alone. That world lasts until the second call. */
keel_status keel_inspect_history_open(const keel_inspect_moment *moment);
void keel_inspect_history_close(keel_inspect_history *history);

#endif
