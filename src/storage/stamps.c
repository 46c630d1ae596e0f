/* Stamps and their summaries, which share one block. */
#include "storage/stamps.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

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
    *stamps = (keel_stamps){0};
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
        for (size_t at = first >> shift; at <= (first + count - 1) >> shift; at++)
            keel_summary_raise(&stamps->summaries[level][at], tick);
    }
}

/* Bit i says whether the summary at `at` + i is above `since`, to the end of the line of `at`. */
static unsigned scan_line(const _Atomic uint64_t *summaries, size_t at, uint64_t since)
{
    const _Atomic uint64_t *line = summaries + (at & ~(size_t)(KEEL_STAMP_LINE - 1));
    unsigned above = 0;
    KEEL_UNROLLED
    for (int i = KEEL_STAMP_LINE - 1; i >= 0; i--)
        above = 2 * above + (atomic_load_explicit(&line[i], memory_order_relaxed) > since);
    return above >> (at & (KEEL_STAMP_LINE - 1));
}

size_t keel_stamps_find(const keel_stamps *stamps, size_t row, size_t end, uint64_t since)
{
    /* Down a level where a summary may hold one, and up one where a line holds none. */
    for (int level = KEEL_STAMP_LEVELS - 1; row < end;) {
        int shift = KEEL_STAMP_SHIFT * (level + 1);
        unsigned above = scan_line(stamps->summaries[level], row >> shift, since);
        if (!above) {
            row = block_end(level + 1, row);
            level += level < KEEL_STAMP_LEVELS - 1;
            continue;
        }
        size_t found = ((row >> shift) + (size_t)__builtin_ctz(above)) << shift;
        row = found > row ? found : row;
        if (level > 0) {
            level--;
            continue;
        }
        for (size_t stop = block_end(0, row) < end ? block_end(0, row) : end; row < stop; row++)
            if (stamps->rows[row] > since)
                return row;
    }
    return end;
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
            for (at = at > first ? at : first; at < stop; at++)
                mask |= (uint64_t)(stamps->rows[at] > since) << (at - first);
        }
    }
    return mask;
}
