/* Inbox terms: which rows have events, and the columns that point to those events. */
#ifndef KEEL_SRC_VIEW_INBOXES_H
#define KEEL_SRC_VIEW_INBOXES_H

#include "view/match.h"

/* Drops the entities that have no event for a required inbox term. Call it after matching the other
 * terms. */
void keel_match_inboxes(keel_match *match, const keel_bound_view *bound);

/* Fills the inbox columns of `count` chunks. `cells` has room for each row of each column. */
void keel_chunks_fill_inboxes(const keel_bound_view *bound, unsigned char *chunks, size_t count,
                              keel_inbox_events *cells);

/* Sets the lead's `recipients`, if so few entities have events that a join should skip the others.
 * Only one thread may be running the system. */
void keel_lead_mark_recipients(keel_lead *lead, const keel_view_record *view,
                               keel_storage *const *storages, const keel_declared_access *declared);

/* Bit i says whether the entity at `position` + i has events. */
static inline uint64_t keel_recipients_window(const uint64_t *recipients, size_t position)
{
    const uint64_t *words = recipients + position / KEEL_WORD_BITS;
    size_t shift = position % KEEL_WORD_BITS;
    return words[0] >> shift | words[1] << 1 << (KEEL_WORD_BITS - 1 - shift);
}

#endif
