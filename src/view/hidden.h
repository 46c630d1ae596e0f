/* Leaving hidden entities out of a join, where archetypes do not say which they are. */
#ifndef KEEL_SRC_VIEW_HIDDEN_H
#define KEEL_SRC_VIEW_HIDDEN_H

#include "view/match.h"

enum {
    KEEL_MARKED_ROWS = 32768
};

/* A search for the rows of hidden entities in one storage, during which no row changes. It looks
 * rows up one by one, until that has cost as much as finding the row of each hidden entity. */
typedef struct keel_hidden_search {
    size_t looked_up;  /* Rows looked up one by one so far. */
    size_t first, end; /* The range of rows that `marks` covers. */
    keel_hiders marked;
    uint64_t marks[KEEL_MARKED_ROWS / KEEL_WORD_BITS];
} keel_hidden_search;

static inline void keel_hidden_search_start(keel_hidden_search *search)
{
    search->looked_up = search->first = search->end = 0;
}

/* How many of the `count` rows from `row` come before the first one that `hiders` hide. `row` must
 * not decrease from call to call. */
size_t keel_hidden_search_count_shown(keel_hidden_search *search, const keel_storage *storage,
                                      keel_hiders hiders, size_t row, size_t count);

static inline keel_hiders keel_view_hiders(const keel_view_record *view,
                                           keel_storage *const *storages)
{
    return keel_hiders_for(storages, view->term_count);
}

/* Drops the kept entities that `hiders` hide. */
void keel_match_drop_hidden(keel_match *match, const keel_hiding *hiding, keel_hiders hiders);

#endif
