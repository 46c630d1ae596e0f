/* Flagging single rows of a KEEL_TERM_WRITE_SOME column. */
#ifndef KEEL_SRC_VIEW_FLAGGER_H
#define KEEL_SRC_VIEW_FLAGGER_H

#include "storage/storage.h"

#include <keel/view.h>

struct keel_flagger {
    keel_flag_window_ window; /* Open only while its loop is, which keeps rows and tick fixed. */
    keel_loop *loop;
    keel_storage *storage;
    size_t chunk; /* Among its loop's ready ones: where the search for a column's starts. */
};

/* The row of a value in a storage whose values have a size; past its count if it is not there. */
static inline size_t keel_storage_row_at(const keel_storage *storage, const void *value)
{
    return ((uintptr_t)value - (uintptr_t)storage->values) / storage->size;
}

/* Shuts the windows of a loop that is ending, and counts their rows. */
void keel_loop_shut_windows(keel_loop *loop);

#endif
