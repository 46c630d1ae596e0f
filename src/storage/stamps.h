/* When each row of a storage last changed, with summaries so that a search skips what did not. */
#ifndef KEEL_SRC_STORAGE_STAMPS_H
#define KEEL_SRC_STORAGE_STAMPS_H

#include <keel/base.h>
#include <stdatomic.h>

enum {
    KEEL_STAMP_LEVELS = 4,
    /* A summary covers one cache line of the level below, so a search reads only lines that a
     * writer has touched. */
    KEEL_STAMP_SHIFT = 3,
    KEEL_STAMP_LINE = 1 << KEEL_STAMP_SHIFT,
    KEEL_STAMP_BLOCK = KEEL_STAMP_LINE * KEEL_STAMP_LINE
};

/* A value of `since` that matches every row, also one that was never stamped. */
#define KEEL_SINCE_EVER UINT64_MAX

/* For KEEL_SINCE_EVER the sum wraps to 0. */
static inline bool keel_stamp_is_after(uint64_t stamp, uint64_t since)
{
    return stamp >= since + 1;
}

typedef struct keel_stamps {
    uint64_t *rows; /* Null if this kind is not tracked. 0 is "never". */
    /* Each summary is at least the latest stamp of the rows that it covers. Writers that overlap
     * only raise these, and the scheduler orders them before any reader, so relaxed accesses are
     * enough. */
    _Atomic uint64_t *summaries[KEEL_STAMP_LEVELS];
    size_t capacity;
    /* A confined system writes the type, so writers with different ticks may overlap. Otherwise
     * only the slices of one system do, which all store the same tick. */
    bool contended;
} keel_stamps;

/* Starts tracking, or changes the capacity and keeps the first `count` rows. */
keel_status keel_stamps_resize(keel_stamps *stamps, const keel_allocator *allocator, size_t count,
                               size_t capacity);
void keel_stamps_release(keel_stamps *stamps, const keel_allocator *allocator);
size_t keel_stamps_bytes(size_t capacity);

/* Recomputes the summaries after the first `count` rows were written directly. */
void keel_stamps_summarise(keel_stamps *stamps, size_t count);

static inline void keel_summary_raise(_Atomic uint64_t *summary, uint64_t tick, bool contended)
{
    uint64_t seen = atomic_load_explicit(summary, memory_order_relaxed);
    if (seen >= tick)
        return;
    if (!contended)
        atomic_store_explicit(summary, tick, memory_order_relaxed);
    while (contended && seen < tick &&
           !atomic_compare_exchange_weak_explicit(summary, &seen, tick, memory_order_relaxed,
                                                  memory_order_relaxed))
        continue;
}

static inline void keel_stamps_raise(keel_stamps *stamps, size_t row, uint64_t tick)
{
    for (int level = 0; level < KEEL_STAMP_LEVELS; level++)
        keel_summary_raise(&stamps->summaries[level][row >>= KEEL_STAMP_SHIFT], tick,
                           stamps->contended);
}

static inline void keel_stamps_set(keel_stamps *stamps, size_t row, uint64_t tick)
{
    stamps->rows[row] = tick;
    keel_stamps_raise(stamps, row, tick);
}

void keel_stamps_set_range(keel_stamps *stamps, size_t first, size_t count, uint64_t tick);

/* A search for the blocks of 64 rows that may hold a stamp after `since`, in one kind of stamps or
 * in two. It reads ahead, so begin another after any stamp has changed. */
typedef struct keel_stamp_search {
    const keel_stamps *stamps, *more_stamps; /* The second may be null. */
    uint64_t since;
    size_t window_end; /* Starts as 0. */
    uint64_t blocks;   /* Of the 64 blocks before row `window_end`. */
} keel_stamp_search;

/* The first row in [row, end) that lies in such a block, or `end`. `row` never goes down, and
 * `end` stays. */
size_t keel_stamp_search_next(keel_stamp_search *search, size_t row, size_t end);

/* Bit i says whether row `first + i` was stamped after `since`. `count` is at most 64. */
uint64_t keel_stamps_match(const keel_stamps *stamps, size_t first, size_t count, uint64_t since);

#endif
