/* Flagging single rows of a KEEL_TERM_WRITE_SOME column. */
#ifndef KEEL_SRC_VIEW_FLAGGER_H
#define KEEL_SRC_VIEW_FLAGGER_H

#include "storage/storage.h"

#include <keel/view.h>

struct keel_flagger {
    /* Open only while the loop is, since rows and the tick are fixed for that long. */
    keel_flag_window_ window;
    keel_loop *loop;
    keel_storage *storage;
    size_t chunk; /* The ready chunk at which rows_of_chunk() starts its search. */
};

/* The row of a value in a storage whose values have a size. It is at least the storage's count if
 * the pointer is outside the column. */
static inline size_t keel_storage_row_at(const keel_storage *storage, const void *value)
{
    return ((uintptr_t)value - (uintptr_t)storage->values) / storage->size;
}

/* Closes the flag windows of a loop that is ending, and counts the rows that they flagged. */
void keel_loop_close_windows(keel_loop *loop);

#endif
