/* Turning ticks into shared ticks. */
#include "world/ticks.h"

#include "base/invariant.h"

uint64_t keel_tick_search_gaps(const keel_tick_gaps *gaps, uint64_t tick)
{
    if (tick < gaps->items[0].first)
        return tick;
    size_t end = gaps->count;
    /* Most ticks that are asked about are those of the run under way. */
    size_t at = tick >= gaps->items[end - 1].first ? end - 1 : 0;
    while (end - at > 1) {
        size_t middle = at + (end - at) / 2;
        if (gaps->items[middle].first <= tick)
            at = middle;
        else
            end = middle;
    }
    const keel_tick_gap *gap = &gaps->items[at];
    return gap->shared + (tick > gap->last ? tick - gap->last : 0);
}

void keel_tick_gaps_add(keel_tick_gaps *gaps, uint64_t first, uint64_t last)
{
    if (gaps->count && gaps->items[gaps->count - 1].last == first) {
        gaps->items[gaps->count - 1].last = last;
        return;
    }
    KEEL_ASSERT(gaps->count < gaps->capacity);
    keel_tick_gap gap = {first, last, keel_tick_shared(gaps, first)};
    gaps->items[gaps->count++] = gap;
}

static void share(const keel_tick_gaps *gaps, keel_stamps *stamps, size_t count, uint64_t end)
{
    if (!stamps->rows || !gaps->count)
        return;
    for (size_t row = 0; row < count; row++)
        if (stamps->rows[row] < end)
            stamps->rows[row] = keel_tick_search_gaps(gaps, stamps->rows[row]);
    keel_stamps_summarise(stamps, count);
}

void keel_tick_share_stamps(const keel_tick_gaps *gaps, keel_storage *storage, uint64_t end)
{
    share(gaps, &storage->inserted, storage->count, end);
    share(gaps, &storage->modified, storage->count, end);
}
