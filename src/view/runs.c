/* Finding runs of rows that either all match a view or all fail it. */
#include "view/runs.h"

#include "view/hidden.h"

static inline size_t take_lowest(uint64_t *terms)
{
    size_t term = (size_t)__builtin_ctzll(*terms);
    *terms &= *terms - 1;
    return term;
}

static inline size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

keel_verdict keel_view_judge(const keel_view_record *view, uint64_t present, uint64_t absent)
{
    const keel_term_masks *masks = &view->masks;
    uint64_t fails = (absent & ~masks->without) | (present & masks->without);
    if (fails & masks->required)
        return KEEL_RUN_FAILS;
    if ((present | absent) != masks->all || view->picks_rows)
        return KEEL_RUN_UNDECIDED;
    for (uint64_t sets = masks->either; sets;) {
        size_t first = take_lowest(&sets);
        if (!(~fails >> first & keel_low_bits(keel_view_set_size(view, first))))
            return KEEL_RUN_FAILS;
    }
    return KEEL_RUN_MATCHES;
}

static void sort_hiders(keel_run_finder *finder, const keel_storage *lead)
{
    for (keel_hiders left = lead->placement ? finder->hiders : 0; left;) {
        const keel_storage *hider = keel_hiders_take(lead->hiding, &left);
        const keel_placement *placement = hider->placement;
        if (!placement || !placement->complete)
            continue;
        finder->unarranged &= ~hider->hider;
        finder->hiding_types |= placement->bit;
        finder->changed_hiding_types |= placement->has_changed_members ? placement->bit : 0;
    }
}

void keel_run_finder_start(keel_run_finder *finder, const keel_bound_view *bound,
                           const keel_lead *lead)
{
    const keel_view_record *view = bound->view;
    const keel_placement *placement = bound->storages[lead->first]->placement;
    finder->bound = bound;
    finder->aligned = finder->present = lead->aligned;
    finder->absent = lead->absent;
    finder->lead = NULL;
    finder->arranged = finder->changed = 0;
    finder->partial = 0;
    finder->hiders = finder->unarranged = keel_view_hiders(view, bound->storages);
    finder->hiding_types = finder->changed_hiding_types = 0;
    sort_hiders(finder, bound->storages[lead->first]);
    for (uint64_t left = view->masks.all & ~(lead->aligned | lead->absent); left;) {
        size_t term = take_lowest(&left);
        const keel_storage *storage = bound->storages[term];
        uint64_t bit = (uint64_t)1 << term;
        if (!storage->count) {
            finder->absent |= bit;
        } else if (view->terms[term].single) {
            finder->present |= bit;
        } else if (placement && storage->placement) {
            finder->arranged |= bit;
            finder->changed |= storage->placement->has_changed_members ? bit : 0;
        }
    }
    if (!placement || (!finder->arranged && !finder->hiding_types))
        return;
    finder->lead = placement;
    finder->changed |= (uint64_t)placement->has_changed_members << lead->first;
}

/* The rows from `offset` in the full block at `place` to the next break, or at least `most`. */
static size_t rows_to_break(const keel_placement *placement, size_t place, size_t offset,
                            size_t most)
{
    size_t stop = least(placement->full_count, place + (offset + most - 1) / KEEL_BLOCK_ROWS + 1);
    return (keel_placement_next_break(placement, place, stop) - place) * KEEL_BLOCK_ROWS - offset;
}

static uint32_t find_partial(keel_run_finder *finder, size_t row)
{
    const keel_placement *lead = finder->lead;
    const uint32_t *order = lead->order.items;
    const keel_block_rows *blocks = lead->blocks.items;
    uint32_t next = finder->partial + 1;
    if (next > lead->full_count && next < lead->order.count && blocks[order[next]].first == row)
        return finder->partial = next;
    uint32_t place = lead->full_count;
    for (size_t count = lead->order.count - place; count > 1; count -= count / 2)
        place += blocks[order[place + count / 2]].first <= row ? (uint32_t)(count / 2) : 0;
    return finder->partial = place;
}

/* Shortens a run to the members that have not changed since they were arranged. If the first member
 * has changed, shortens the run to the changed ones instead, and returns false. */
KEEL_OUT_OF_LINE static bool stop_at_change(const keel_run_finder *finder, size_t place,
                                            size_t offset, size_t *count)
{
    for (size_t seen = 0; seen < *count; seen += KEEL_BLOCK_ROWS - offset, offset = 0, place++) {
        uint32_t block = finder->lead->order.items[place];
        uint64_t changed = 0;
        for (uint64_t left = finder->changed; left;)
            changed |=
                finder->bound->storages[take_lowest(&left)]->placement->blocks.items[block].changed;
        for (uint64_t left = finder->changed_hiding_types; left;)
            changed |= keel_placement_take(finder->lead->all, &left)->blocks.items[block].changed;
        changed >>= offset;
        if (!changed)
            continue;
        bool starts_changed = !seen && (changed & 1);
        *count = least(*count, seen + (size_t)__builtin_ctzll(starts_changed ? ~changed : changed));
        return !starts_changed;
    }
    return true;
}

/* Finds the rows of the terms that need them, for a run that starts in `block`. */
static inline void place_terms(const keel_run_finder *finder, keel_match *match, uint32_t block,
                               size_t offset)
{
    const keel_bound_view *bound = finder->bound;
    for (uint64_t left = match->present & finder->arranged & bound->view->masks.rows; left;) {
        size_t term = take_lowest(&left);
        const keel_placement *placement = bound->storages[term]->placement;
        uint32_t first = placement->blocks.items[block].first;
        if (first + offset >= placement->intact) {
            match->count = least(match->count, KEEL_BLOCK_ROWS - offset);
            continue;
        }
        match->placed |= (uint64_t)1 << term;
        match->starts[term] = first + (uint32_t)offset;
        match->count = least(match->count, placement->intact - match->starts[term]);
        if (offset + match->count > KEEL_BLOCK_ROWS)
            match->count = least(match->count, rows_to_break(placement, first / KEEL_BLOCK_ROWS,
                                                             offset, match->count));
    }
}

/* A run of the lead's rows that are of one archetype. */
typedef struct run {
    uint32_t block; /* Where it starts. */
    size_t offset, count;
} run;

/* Finds the run that starts at `row`, and shortens `found->count` to its length. Returns false if
 * the archetypes do not tell which types its entities have. */
KEEL_INLINE_ bool find_run(keel_run_finder *finder, size_t row, run *found)
{
    const keel_placement *lead = finder->lead;
    if (row >= lead->intact)
        return false;
    size_t most = least(found->count, lead->intact - row);
    size_t place = row / KEEL_BLOCK_ROWS;
    if (place < lead->full_count) {
        found->block = lead->order.items[place];
        found->offset = row % KEEL_BLOCK_ROWS;
        found->count = least(most, rows_to_break(lead, place, found->offset, most));
    } else {
        place = find_partial(finder, row);
        found->block = lead->order.items[place];
        found->offset = row - lead->blocks.items[found->block].first;
        found->count = least(most, lead->all->blocks.items[found->block].count - found->offset);
    }
    if (KEEL_LIKELY_(!(finder->changed | finder->changed_hiding_types)))
        return true;
    size_t count = found->count;
    bool unchanged = stop_at_change(finder, place, found->offset, &count);
    found->count = count;
    return unchanged;
}

keel_verdict keel_run_find(keel_run_finder *finder, keel_match *match)
{
    const keel_view_record *view = finder->bound->view;
    match->aligned = finder->aligned;
    match->present = finder->present;
    match->absent = finder->absent;
    match->placed = 0;
    run found = {.count = match->count};
    bool known = finder->lead && find_run(finder, match->first_row, &found);
    match->count = found.count;
    match->hiders = known ? finder->unarranged : finder->hiders;
    if (!known)
        return keel_view_judge(view, match->present, match->absent);

    uint64_t types = keel_block_types(finder->lead->all, found.block);
    if (types & finder->hiding_types)
        return KEEL_RUN_FAILS;
    for (uint64_t left = finder->arranged; left;) {
        size_t term = take_lowest(&left);
        const keel_placement *placement = finder->bound->storages[term]->placement;
        bool has = types & placement->bit;
        match->present |= (uint64_t)has << term;
        match->absent |= (uint64_t)(!has && placement->complete) << term;
    }
    keel_verdict verdict = keel_view_judge(view, match->present, match->absent);
    if (verdict == KEEL_RUN_FAILS)
        return verdict;
    place_terms(finder, match, found.block, found.offset);
    return match->present & finder->arranged & view->masks.rows & ~match->placed
               ? KEEL_RUN_UNDECIDED
               : verdict;
}
