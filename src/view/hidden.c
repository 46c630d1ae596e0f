/* Finding the hidden entities among a storage's rows, or in a window. */
#include "view/hidden.h"

enum {
    /* Finding a hidden entity's row costs about as much as trying this many rows in their order. */
    ROWS_PER_HIDDEN = 3,
    LEAST_LOOKED_UP = 32 /* So that a short join never pays for clearing the marks. */
};

static void mark(keel_hidden_search *search, const keel_storage *storage, keel_hiders hiders,
                 size_t first)
{
    size_t count =
        storage->count - first < KEEL_MARKED_ROWS ? storage->count - first : KEEL_MARKED_ROWS;
    search->first = first;
    search->end = first + count;
    search->marked = hiders;
    memset(search->marks, 0, ((count - 1) / KEEL_WORD_BITS + 1) * sizeof *search->marks);
    while (hiders) {
        const keel_storage *hider = keel_hiders_take(storage->hiding, &hiders);
        for (size_t i = 0; i < hider->count; i++) {
            uint32_t row = keel_storage_row_of_live(storage, hider->entities[i]);
            if (row >= first && row < search->end)
                search->marks[(row - first) / KEEL_WORD_BITS] |= (uint64_t)1
                                                                 << (row - first) % KEEL_WORD_BITS;
        }
    }
}

size_t keel_hidden_search_count_shown(keel_hidden_search *search, const keel_storage *storage,
                                      keel_hiders hiders, size_t row, size_t count)
{
    size_t at = row, end = row + count;
    while (at < end) {
        /* Marks that were made for more hiding types than `hiders` can only end the count early. */
        if (at < search->end && !(hiders & ~search->marked)) {
            size_t stop = end < search->end ? end : search->end;
            at = search->first +
                 keel_bits_next(search->marks, at - search->first, stop - search->first);
            if (at < stop)
                break;
            continue;
        }
        size_t price =
            LEAST_LOOKED_UP + keel_hiders_count_rows(storage->hiding, hiders) * ROWS_PER_HIDDEN;
        if (price > KEEL_MARKED_ROWS)
            price = SIZE_MAX;
        for (; at < end && search->looked_up < price; at++, search->looked_up++)
            if (keel_hiders_hide(storage->hiding, hiders, storage->entities[at]))
                return at - row;
        if (at < end)
            mark(search, storage, hiders, at);
    }
    return at - row;
}

void keel_match_drop_hidden(keel_match *match, const keel_hiding *hiding, keel_hiders hiders)
{
    while (hiders) {
        const keel_storage *hider = keel_hiders_take(hiding, &hiders);
        uint64_t hidden = 0;
        for (uint64_t left = match->kept; left; left &= left - 1) {
            int i = __builtin_ctzll(left);
            hidden |= (uint64_t)(keel_storage_row_of_live(hider, match->entities[i]) != KEEL_NO_ROW)
                      << i;
        }
        match->kept &= ~hidden;
    }
}
