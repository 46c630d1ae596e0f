/* A join walks a range of its lead term's positions and makes the chunks of a view.
 * Each chunk is as long as the storages allow, wherever windows and batches happen to end. */
#ifndef KEEL_SRC_VIEW_JOIN_H
#define KEEL_SRC_VIEW_JOIN_H

#include "view/match.h"

typedef struct keel_join {
    size_t ready, ready_rows; /* Chunks that are complete, and their rows. */
    keel_bytes chunks;
    size_t position, end;
    bool open; /* One more chunk follows the ready ones, and the next window may extend it. */
    keel_bound_view bound;
    keel_lead lead;
} keel_join;

/* The caller has set the join's `bound` and `lead`. */
static inline void keel_join_start(keel_join *join, size_t begin, size_t end)
{
    join->position = begin;
    join->end = end;
    join->ready = join->ready_rows = 0;
    join->open = false;
}

static inline bool keel_join_is_done(const keel_join *join)
{
    return join->position >= join->end;
}

/* Replaces the ready chunks with the next ones: about `limit`, or all that are left. It may make
 * more where that takes no lookup. */
keel_status keel_join_fill(keel_join *join, const keel_allocator *allocator, size_t limit);

/* Counts the rows that are left, but stops once it has `enough`. */
size_t keel_join_count(keel_join *join, size_t enough);

#endif
