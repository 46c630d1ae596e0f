/* The inline part of KEEL_MODIFY(). Nothing here is for direct use. */
#ifndef KEEL_DETAIL_FLAG_H
#define KEEL_DETAIL_FLAG_H

#include <keel/detail/macros.h>

/* How every keel_flagger starts. Compiled programs hold this layout, so it never changes.
 *
 * keel_flagger_flag() opens the window over the neighbours of a row that it has checked, and the
 * end of the loop shuts it. A row inside needs no other check. */
typedef struct keel_flag_window_ {
    uintptr_t first;  /* The address of its first value. */
    size_t bytes;     /* Of its values; 0 while it is shut. */
    uint64_t *stamps; /* One for each row, or null if the type is not tracked. */
    /* One for each 8 rows, and for each 64. Other slices store the same tick in these. */
    uint64_t *lines, *blocks;
    uint64_t tick;
    uint64_t flagged; /* Rows that the loop has yet to count. */
} keel_flag_window_;

#if KEEL_GNU_
#define KEEL_STORE_TICK_(place, tick) __atomic_store_n(place, tick, __ATOMIC_RELAXED)
#else
/* Threads that meet here store the same tick, so even a store in two halves does no harm. */
#define KEEL_STORE_TICK_(place, tick) (*KEEL_CAST_(volatile uint64_t *, place) = (tick))
#endif

/* Flags a row of a column of values of some size, if the window is over it. Its names shadow none
 * of a program's. */
KEEL_INLINE_ bool keel_flag_in_window_(void *keel_flagger_, const void *keel_column_,
                                       size_t keel_size_, size_t keel_row_)
{
    keel_flag_window_ *keel_window_ = KEEL_CAST_(keel_flag_window_ *, keel_flagger_);
    size_t keel_offset_;
    if (!KEEL_LIKELY_(keel_window_))
        return false;
    keel_offset_ = KEEL_ADDRESS_(keel_column_) + keel_row_ * keel_size_ - keel_window_->first;
    if (!KEEL_LIKELY_(keel_offset_ < keel_window_->bytes))
        return false;
    if (keel_window_->stamps) {
        size_t keel_at_ = keel_offset_ / keel_size_;
        uint64_t keel_tick_ = keel_window_->tick;
        keel_window_->stamps[keel_at_] = keel_tick_;
        KEEL_STORE_TICK_(&keel_window_->lines[keel_at_ / 8], keel_tick_);
        KEEL_STORE_TICK_(&keel_window_->blocks[keel_at_ / 64], keel_tick_);
        keel_window_->flagged++;
    }
    return true;
}

#endif
