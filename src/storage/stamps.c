/* Stamps and their summaries, which share one block. */
#include "storage/stamps.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum {
    WINDOW_ROWS = KEEL_STAMP_BLOCK * KEEL_STAMP_BLOCK /* Under one summary of the top level. */
};

static size_t whole_lines(size_t count)
{
    return keel_align_up(count, KEEL_STAMP_LINE);
}

static size_t level_count(size_t capacity, int level)
{
    return capacity ? whole_lines(((capacity - 1) >> (KEEL_STAMP_SHIFT * (level + 1))) + 1) : 0;
}

/* The first row after the block that a summary of this level covers. */
static size_t block_end(int level, size_t row)
{
    return (row | (((size_t)1 << (KEEL_STAMP_SHIFT * (level + 1))) - 1)) + 1;
}

size_t keel_stamps_bytes(size_t capacity)
{
    size_t count = whole_lines(capacity);
    for (int level = 0; level < KEEL_STAMP_LEVELS; level++)
        count += level_count(capacity, level);
    return count * sizeof(uint64_t);
}

keel_status keel_stamps_resize(keel_stamps *stamps, const keel_allocator *allocator, size_t count,
                               size_t capacity)
{
    uint64_t *rows = keel_resize(allocator, stamps->rows, keel_stamps_bytes(stamps->capacity),
                                 keel_stamps_bytes(capacity), 1, KEEL_CACHE_LINE);
    if (!rows)
        return KEEL_ERROR_MEMORY;
    if (!stamps->rows)
        memset(rows, 0, count * sizeof *rows);
    stamps->rows = rows;
    stamps->capacity = capacity;
    _Atomic uint64_t *summaries = (_Atomic uint64_t *)(rows + whole_lines(capacity));
    for (int level = 0; level < KEEL_STAMP_LEVELS; level++) {
        stamps->summaries[level] = summaries;
        summaries += level_count(capacity, level);
    }
    keel_stamps_summarise(stamps, count);
    return KEEL_OK;
}

void keel_stamps_release(keel_stamps *stamps, const keel_allocator *allocator)
{
    keel_release(allocator, stamps->rows, keel_stamps_bytes(stamps->capacity), 1, KEEL_CACHE_LINE);
    *stamps = (keel_stamps){.contended = stamps->contended};
}

void keel_stamps_summarise(keel_stamps *stamps, size_t count)
{
    size_t rows = whole_lines(stamps->capacity);
    memset(stamps->rows + rows, 0, keel_stamps_bytes(stamps->capacity) - rows * sizeof(uint64_t));
    for (size_t first = 0; first < count; first = block_end(0, first)) {
        size_t end = block_end(0, first) < count ? block_end(0, first) : count;
        uint64_t latest = 0;
        for (size_t row = first; row < end; row++)
            latest = stamps->rows[row] > latest ? stamps->rows[row] : latest;
        keel_stamps_raise(stamps, first, latest);
    }
}

void keel_stamps_set_range(keel_stamps *stamps, size_t first, size_t count, uint64_t tick)
{
    uint64_t *rows = stamps->rows + first;
    for (size_t i = 0; i < count; i++)
        rows[i] = tick;
    for (int level = 0; count && level < KEEL_STAMP_LEVELS; level++) {
        int shift = KEEL_STAMP_SHIFT * (level + 1);
        size_t at = first >> shift;
        size_t last = (first + count - 1) >> shift;
        /* Only the summaries at the ends can cover another writer's rows. */
        keel_summary_raise(&stamps->summaries[level][at], tick, stamps->contended);
        while (++at < last)
            keel_summary_raise(&stamps->summaries[level][at], tick, false);
        keel_summary_raise(&stamps->summaries[level][last], tick, stamps->contended);
    }
}

/* Bit i says whether the summary at `at` + i is above `since`, to the end of the line of `at`. */
static unsigned scan_line(const _Atomic uint64_t *summaries, size_t at, uint64_t since)
{
    const _Atomic uint64_t *line = summaries + (at & ~(size_t)(KEEL_STAMP_LINE - 1));
    unsigned above = 0;
    KEEL_UNROLLED
    for (int i = KEEL_STAMP_LINE - 1; i >= 0; i--)
        above = 2 * above +
                keel_stamp_is_after(atomic_load_explicit(&line[i], memory_order_relaxed), since);
    return above >> (at & (KEEL_STAMP_LINE - 1));
}

/* Which of a window's 64 blocks may hold a stamp after `since`. */
static uint64_t scan_window(const keel_stamps *stamps, size_t window, uint64_t since)
{
    _Static_assert(KEEL_STAMP_LEVELS == 4, "blocks are level 1, and windows the top level");
    uint64_t blocks = 0;
    size_t first = window * KEEL_STAMP_LINE;
    for (unsigned above = scan_line(stamps->summaries[2], first, since); above;
         above &= above - 1) {
        size_t part = (size_t)__builtin_ctz(above);
        blocks |= (uint64_t)scan_line(stamps->summaries[1], (first + part) * KEEL_STAMP_LINE, since)
                  << (part * KEEL_STAMP_LINE);
    }
    return blocks;
}

/* Moves to the first window from that of `row` that may hold a stamp, or to the last of its line.
 */
static void advance(keel_stamp_search *search, size_t row, size_t end)
{
    const keel_stamps *more = search->more_stamps;
    size_t window = row / WINDOW_ROWS;
    unsigned above = scan_line(search->stamps->summaries[3], window, search->since);
    if (more)
        above |= scan_line(more->summaries[3], window, search->since);
    window = above ? window + (size_t)__builtin_ctz(above) : window | (KEEL_STAMP_LINE - 1);
    search->window_end = (window + 1) * WINDOW_ROWS;
    /* A summary can stay raised after its rows are gone, and the two kinds of stamps can have
     * different capacities after a failed allocation. */
    if (window * WINDOW_ROWS >= end)
        above = 0;
    search->blocks = above ? scan_window(search->stamps, window, search->since) : 0;
    if (above && more)
        search->blocks |= scan_window(more, window, search->since);
}

size_t keel_stamp_search_next(keel_stamp_search *search, size_t row, size_t end)
{
    if (search->since == KEEL_SINCE_EVER)
        return row < end ? row : end;
    for (; row < end; row = search->window_end) {
        if (row >= search->window_end)
            advance(search, row, end);
        size_t first = search->window_end - WINDOW_ROWS;
        row = row > first ? row : first;
        uint64_t ahead = search->blocks >> ((row - first) / KEEL_STAMP_BLOCK);
        if (ahead) {
            size_t found =
                (row / KEEL_STAMP_BLOCK + (size_t)__builtin_ctzll(ahead)) * KEEL_STAMP_BLOCK;
            found = found > row ? found : row;
            return found < end ? found : end;
        }
    }
    return end;
}

/* Bit i says whether rows[i] is above `since`. */
static inline uint64_t scan_rows(const uint64_t *rows, size_t count, uint64_t since)
{
    uint64_t above = 0;
    KEEL_UNROLLED
    for (size_t i = count; i-- > 0;)
        above = 2 * above + keel_stamp_is_after(rows[i], since);
    return above;
}

uint64_t keel_stamps_match(const keel_stamps *stamps, size_t first, size_t count, uint64_t since)
{
    uint64_t mask = 0;
    for (size_t row = first, end = first + count; row < end; row = block_end(1, row)) {
        size_t summary = row >> KEEL_STAMP_SHIFT;
        for (unsigned above = scan_line(stamps->summaries[0], summary, since); above;
             above &= above - 1) {
            size_t at = (summary + (size_t)__builtin_ctz(above)) << KEEL_STAMP_SHIFT;
            size_t stop = block_end(0, at) < end ? block_end(0, at) : end;
            at = at > first ? at : first;
            if (KEEL_LIKELY_(stop == at + KEEL_STAMP_LINE))
                mask |= scan_rows(stamps->rows + at, KEEL_STAMP_LINE, since) << (at - first);
            else if (at < stop)
                mask |= scan_rows(stamps->rows + at, stop - at, since) << (at - first);
        }
    }
    return mask;
}
