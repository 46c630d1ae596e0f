/* Choosing the grain of a split system. */
#include "system/cut.h"

#include "view/loop.h"

enum {
    USUAL_SLICES = 128,
    LEAST_EVEN_SLICES = 8
};

static size_t divide_up(size_t size, size_t divisor)
{
    return size / divisor + (size % divisor != 0);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Long slices end where blocks and cache lines do. */
static size_t grain_for(size_t size, size_t count)
{
    size_t grain = divide_up(size, count);
    return grain < KEEL_LEAST_SLICE_ROWS ? grain : keel_align_up(grain, KEEL_BLOCK_ROWS);
}

/* The grain in worlds without `auto_group`. The result of a reduction can depend on the slices, so
 * changing this formula would change the results of existing programs. */
static size_t fixed_order_grain(size_t size)
{
    size_t grain = KEEL_LEAST_SLICE_ROWS;
    while (divide_up(size, USUAL_SLICES) > grain)
        grain *= 2;
    return grain;
}

/* Makes about a power of two of equal slices, which most core counts divide evenly. */
static size_t even_grain(size_t size)
{
    size_t count = USUAL_SLICES;
    while (count >= LEAST_EVEN_SLICES && size / count < KEEL_LEAST_SLICE_ROWS)
        count /= 2;
    return count < LEAST_EVEN_SLICES ? KEEL_LEAST_SLICE_ROWS : grain_for(size, count);
}

/* A system with many rows gets several slices however fast it was, in case this run is slow. */
static size_t costed_grain(const keel_system_state *system, size_t size,
                           const keel_parallel *parallel)
{
    size_t count = size / KEEL_LEAST_SLICE_ROWS;
    count = least(count, USUAL_SLICES) > system->slices_worth ? least(count, USUAL_SLICES)
                                                              : system->slices_worth;
    if (count > 1)
        count = least(count, parallel ? parallel->pieces_wanted(parallel->owner) : 1);
    return count > 1 ? grain_for(size, count) : size;
}

size_t keel_system_state_grain(const keel_system_state *system, size_t size,
                               const keel_parallel *parallel)
{
    if (system->grain) {
        size_t shortest = divide_up(size, KEEL_MAX_SLICES);
        return system->grain > shortest ? system->grain : shortest;
    }
    if (!system->split)
        return divide_up(size, USUAL_SLICES);
    if (keel_system_state_follows_cost(system))
        return costed_grain(system, size, parallel);
    return system->first.state->options.auto_group ? even_grain(size) : fixed_order_grain(size);
}

/* Counts the slice boundaries that fall inside a chunk. */
static size_t count_cut_chunks(const keel_system_state *system, keel_storage **storages,
                               size_t grain)
{
    /* Two rows make two chunks at most, and a join asks for room for one more. */
    enum {
        CHUNK_BYTES = (KEEL_MAX_TERMS + 1) * (sizeof(keel_chunk) + 2 * sizeof(void *))
    };
    _Alignas(keel_chunk) unsigned char room[3 * CHUNK_BYTES];
    keel_flagger unused[KEEL_MAX_TERMS];
    keel_join join = {.chunks = {.items = room, .capacity = sizeof room},
                      .bound = {.view = system->split,
                                .storages = storages,
                                .flaggers = unused,
                                .since = system->declared.since,
                                .declared = &system->declared},
                      .lead = system->lead};
    size_t cut_chunks = 0;
    for (size_t bound = grain; bound < system->lead.count; bound += grain) {
        keel_join_start(&join, bound - 1, bound + 1);
        keel_join_fill(&join, storages[0]->allocator, SIZE_MAX);
        cut_chunks += join.ready == 1 && join.ready_rows == 2;
    }
    return cut_chunks;
}

void keel_system_state_defer_chunk_counts(keel_system_state *system, size_t grain)
{
    system->declared.counts_later = true;
    if (system->lead.whole)
        return;
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(system->split, system->first.state, storages);
    uint64_t shape = keel_view_shape(system->split, storages);
    /* Stamps, events and links decide which rows match without changing any storage's shape. */
    if (system->split->filtered || system->split->target_count ||
        shape != system->cut_chunks.shape || grain != system->cut_chunks.grain)
        system->cut_chunks =
            (keel_cut_chunks){shape, grain, count_cut_chunks(system, storages, grain)};
}

static keel_loop *sliced_loop(const keel_ctx *ctx)
{
    keel_loop *loop = ctx->loops;
    while (loop && !loop->sliced)
        loop = loop->next;
    return loop;
}

void keel_system_state_count_deferred_chunks(keel_system_state *system)
{
    system->declared.counts_later = false;
    const keel_whole_join *whole = system->lead.whole;
    keel_loop *first = sliced_loop(&system->first);
    size_t passes = first ? first->uncounted.passes : 0;
    size_t rows = 0;
    size_t chunks = 0;
    for (size_t i = 0; i < (whole ? 1 : system->contexts_used); i++) {
        keel_loop *loop = sliced_loop(system->contexts.items[i]);
        if (!loop)
            continue;
        rows += loop->uncounted.rows;
        chunks += loop->uncounted.chunks;
        loop->uncounted = (keel_loop_passes){0};
    }
    for (size_t pass = 0; pass < passes; pass++) {
        if (whole)
            keel_loop_count_chunks(first, whole->join.ready,
                                   system->lead.count - whole->join.ready_rows);
        else
            keel_loop_count_chunks(
                first, chunks / passes - least(chunks / passes, system->cut_chunks.count),
                system->lead.count - least(rows / passes, system->lead.count));
    }
}
