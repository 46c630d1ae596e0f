/* Stamps and their summaries, which share one block. */
#include "storage/stamps.h"

#include "base/memory.h"

#include <string.h>

static size_t level_count(size_t capacity, int level)
{
    return (capacity >> (KEEL_STAMP_SHIFT * (level + 1))) + 1;
}

static uint64_t summary_of(const keel_stamps *stamps, int level, size_t row)
{
    return atomic_load_explicit(&stamps->summaries[level][row >> (KEEL_STAMP_SHIFT * (level + 1))],
                                memory_order_relaxed);
}

/* The first row after the block that a summary of this level covers. */
static size_t block_end(int level, size_t row)
{
    return (row | (((size_t)1 << (KEEL_STAMP_SHIFT * (level + 1))) - 1)) + 1;
}

size_t keel_stamps_bytes(size_t capacity)
{
    size_t count = capacity;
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
    _Atomic uint64_t *summaries = (_Atomic uint64_t *)(rows + capacity);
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
    size_t bytes = keel_stamps_bytes(stamps->capacity) - stamps->capacity * sizeof(uint64_t);
    memset(stamps->rows + stamps->capacity, 0, bytes);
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
    for (size_t row = first; row < first + count; row = block_end(0, row))
        keel_stamps_raise(stamps, row, tick);
}

/* The first of [at, end) above `since`, or `end`. */
static size_t scan(const _Atomic uint64_t *summaries, size_t at, size_t end, uint64_t since)
{
    while (at < end && atomic_load_explicit(&summaries[at], memory_order_relaxed) <= since)
        at++;
    return at;
}

size_t keel_stamps_find(const keel_stamps *stamps, size_t row, size_t end, uint64_t since)
{
    while (row < end) {
        /* Narrows [row, stop) to the first block that may hold one, level by level. */
        size_t stop = end;
        for (int level = KEEL_STAMP_LEVELS - 1; level >= 0 && row < stop; level--) {
            int shift = KEEL_STAMP_SHIFT * (level + 1);
            size_t found =
                scan(stamps->summaries[level], row >> shift, ((stop - 1) >> shift) + 1, since);
            row = found << shift > row ? found << shift : row;
            stop = block_end(level, row) < stop ? block_end(level, row) : stop;
        }
        for (; row < stop; row++)
            if (stamps->rows[row] > since)
                return row;
    }
    return end;
}

uint64_t keel_stamps_match(const keel_stamps *stamps, size_t first, size_t count, uint64_t since)
{
    uint64_t mask = 0;
    for (size_t row = first, end = first + count; row < end; row = block_end(0, row)) {
        if (summary_of(stamps, 0, row) <= since)
            continue;
        size_t stop = block_end(0, row) < end ? block_end(0, row) : end;
        for (size_t at = row; at < stop; at++)
            mask |= (uint64_t)(stamps->rows[at] > since) << (at - first);
    }
    return mask;
}
