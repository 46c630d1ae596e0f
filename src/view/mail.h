/* Inbox terms: which rows have mail, and the columns that point to it. */
#ifndef KEEL_SRC_VIEW_MAIL_H
#define KEEL_SRC_VIEW_MAIL_H

#include "view/match.h"

/* Drops the entities that lack mail for a required inbox term. The other terms are matched. */
void keel_match_mail(keel_match *match, const keel_bound_view *bound);

/* Fills the inbox columns of some chunks. `mail` has room for each row of each column. */
void keel_chunks_find_mail(const keel_bound_view *bound, unsigned char *chunks, size_t count,
                           keel_inbox_events *mail);

/* Sets the lead's `mailed`, if so few entities have mail that a join should skip the others. Only
 * one thread is running the system. */
void keel_lead_find_mail(keel_lead *lead, const keel_view_record *view,
                         keel_storage *const *storages, const keel_declared_access *declared);

/* The first position in [position, end) that has mail, or `end`. */
static inline size_t keel_mailed_next(const uint64_t *mailed, size_t position, size_t end)
{
    while (position < end) {
        uint64_t bits = mailed[position / KEEL_WORD_BITS] >> position % KEEL_WORD_BITS;
        if (bits) {
            position += (size_t)__builtin_ctzll(bits);
            break;
        }
        position += KEEL_WORD_BITS - position % KEEL_WORD_BITS;
    }
    return position < end ? position : end;
}

/* Bit i says whether `position` + i has mail. */
static inline uint64_t keel_mailed_window(const uint64_t *mailed, size_t position)
{
    const uint64_t *words = mailed + position / KEEL_WORD_BITS;
    size_t shift = position % KEEL_WORD_BITS;
    return words[0] >> shift | words[1] << 1 << (KEEL_WORD_BITS - 1 - shift);
}

#endif
