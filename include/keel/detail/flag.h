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

/* Flags a row of a column of values of `size` bytes, if the window is over it. */
KEEL_INLINE_ bool keel_flag_in_window_(void *flagger, const void *column, size_t size, size_t row)
{
#if defined(__GNUC__)
    keel_flag_window_ *window = KEEL_CAST_(keel_flag_window_ *, flagger);
    if (!KEEL_LIKELY_(window))
        return false;
    size_t offset = KEEL_ADDRESS_(column) + row * size - window->first;
    if (!KEEL_LIKELY_(offset < window->bytes))
        return false;
    if (window->stamps) {
        size_t at = offset / size;
        uint64_t tick = window->tick;
        window->stamps[at] = tick;
        __atomic_store_n(&window->lines[at / 8], tick, __ATOMIC_RELAXED);
        __atomic_store_n(&window->blocks[at / 64], tick, __ATOMIC_RELAXED);
        window->flagged++;
    }
    return true;
#else
    (void)flagger, (void)column, (void)size, (void)row;
    return false;
#endif
}

#endif
