/* Finding runs of rows that a view matches or fails as one. */
#include "view/runs.h"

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

static inline keel_verdict judge(const keel_view_record *view, uint64_t present, uint64_t absent)
{
    const keel_term_masks *masks = &view->masks;
    uint64_t fails = (absent & ~masks->without) | (present & masks->without);
    if (fails & masks->required)
        return KEEL_RUN_FAILS;
    if ((present | absent) != masks->all || view->filtered)
        return KEEL_RUN_UNDECIDED;
    for (uint64_t sets = masks->either; sets;) {
        size_t first = take_lowest(&sets);
        if (!(~fails >> first & keel_low_bits(keel_view_set_size(view, first))))
            return KEEL_RUN_FAILS;
    }
    return KEEL_RUN_MATCHES;
}

static void list_columns(keel_run_finder *finder)
{
    const keel_bound_view *bound = finder->bound;
    const keel_view_record *view = bound->view;
    finder->column_count = 0;
    finder->first_column = SIZE_MAX;
    for (uint64_t left = view->masks.rows; left;) {
        size_t term = take_lowest(&left);
        const keel_storage *storage = bound->storages[term];
        bool varies = (finder->arranged | finder->aligned) >> term & 1;
        if ((int)term == view->first_column)
            finder->first_column = finder->column_count;
        finder->columns[finder->column_count++] = (keel_run_column){
            varies ? storage->placement : NULL, storage->count ? storage->values : NULL,
            varies ? storage->size : 0, view->terms[term].word};
        if (view->terms[term].kind == KEEL_TERM_WRITE_SOME)
            finder->columns[finder->column_count++] =
                (keel_run_column){.values = (const unsigned char *)&bound->flaggers[term],
                                  .word = view->terms[term].word + 1U};
    }
}

static void prepare_short_path(keel_run_finder *finder)
{
    const keel_view_record *view = finder->bound->view;
    if ((finder->present | finder->absent | finder->arranged) != view->masks.all ||
        view->filtered || view->masks.either ||
        judge(view, finder->present, finder->absent) == KEEL_RUN_FAILS)
        return;
    finder->tested = finder->wanted = 0;
    for (uint64_t left = finder->arranged; left;) {
        size_t term = take_lowest(&left);
        const keel_placement *placement = finder->bound->storages[term]->placement;
        if (!placement->complete)
            return;
        finder->tested |= view->masks.required >> term & 1 ? placement->bit : 0;
        finder->wanted |=
            (view->masks.required & ~view->masks.without) >> term & 1 ? placement->bit : 0;
    }
    list_columns(finder);
    finder->decides = true;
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
    finder->decides = false;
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
    if (!finder->arranged)
        return;
    finder->lead = placement;
    finder->changed |= (uint64_t)placement->has_changed_members << lead->first;
    prepare_short_path(finder);
}

/* The rows from `offset` in the full block at `place` to the next break, or at least `most`. */
static inline size_t rows_to_break(const keel_placement *placement, size_t place, size_t offset,
                                   size_t most)
{
    size_t stop = least(placement->full_count, place + (offset + most - 1) / KEEL_BLOCK_ROWS + 1);
    size_t end = place + 1;
    while (end < stop) {
        uint64_t word = placement->breaks.words[end / KEEL_WORD_BITS] >> (end % KEEL_WORD_BITS);
        if (word) {
            end += (size_t)__builtin_ctzll(word);
            break;
        }
        end = keel_align_up(end + 1, KEEL_WORD_BITS);
    }
    return (least(end, stop) - place) * KEEL_BLOCK_ROWS - offset;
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

/* Shortens a run to its unchanged members. If the first has changed, returns false, and shortens it
 * to the changed ones. */
KEEL_OUT_OF_LINE static bool stop_at_change(const keel_run_finder *finder, size_t place,
                                            size_t offset, size_t *count)
{
    for (size_t seen = 0; seen < *count; seen += KEEL_BLOCK_ROWS - offset, offset = 0, place++) {
        uint32_t block = finder->lead->order.items[place];
        uint64_t changed = 0;
        for (uint64_t left = finder->changed; left;)
            changed |=
                finder->bound->storages[take_lowest(&left)]->placement->blocks.items[block].changed;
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

/* Finds the run from a row, and shortens `count` to it. False if archetypes say nothing of it. */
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
    if (KEEL_LIKELY_(!finder->changed))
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
    if (!known)
        return judge(view, match->present, match->absent);

    uint64_t types = keel_block_types(finder->lead->all, found.block);
    for (uint64_t left = finder->arranged; left;) {
        size_t term = take_lowest(&left);
        const keel_placement *placement = finder->bound->storages[term]->placement;
        bool has = types & placement->bit;
        match->present |= (uint64_t)has << term;
        match->absent |= (uint64_t)(!has && placement->complete) << term;
    }
    keel_verdict verdict = judge(view, match->present, match->absent);
    if (verdict == KEEL_RUN_FAILS)
        return verdict;
    place_terms(finder, match, found.block, found.offset);
    return match->present & finder->arranged & view->masks.rows & ~match->placed
               ? KEEL_RUN_UNDECIDED
               : verdict;
}

/* Writes a run's columns, and shortens it to what they allow. Returns the row of the first column,
 * or KEEL_NO_ROW if some rows are not intact. */
KEEL_INLINE_ uint32_t write_columns(const keel_run_finder *finder, run *found, uint64_t types,
                                    uint32_t first_row, unsigned char *chunk)
{
    for (size_t i = 0; i < finder->column_count; i++) {
        const keel_run_column *column = &finder->columns[i];
        const keel_placement *placement = column->placement;
        const unsigned char *values = column->values;
        if (placement && !(types & placement->bit)) {
            values = NULL;
        } else if (placement) {
            uint32_t first = placement->blocks.items[found->block].first;
            size_t row = first + found->offset;
            if (placement != finder->lead && found->offset + found->count > KEEL_BLOCK_ROWS)
                found->count = least(found->count, rows_to_break(placement, first / KEEL_BLOCK_ROWS,
                                                                 found->offset, found->count));
            if (row + found->count > placement->intact)
                return KEEL_NO_ROW;
            values += row * column->size;
            first_row = i == finder->first_column ? (uint32_t)row : first_row;
        }
        keel_chunk_set_word(chunk, column->word, values);
    }
    return first_row;
}

static inline bool goes_on(const keel_run_finder *finder, const unsigned char *last,
                           const unsigned char *chunk)
{
    size_t count = keel_chunk_header(last).count;
    for (size_t i = 0; i < finder->column_count; i++) {
        const keel_run_column *column = &finder->columns[i];
        const unsigned char *before = keel_chunk_word(last, column->word);
        if (keel_chunk_word(chunk, column->word) != (before ? before + count * column->size : NULL))
            return false;
    }
    return true;
}

/* Starts to fetch what the runs among the lead's full blocks will read, in two rounds. */
KEEL_INLINE_ void fetch_runs(const keel_run_finder *finder, size_t begin, size_t end)
{
    const keel_placement *lead = finder->lead;
    size_t stop = least(lead->full_count, end / KEEL_BLOCK_ROWS) / KEEL_WORD_BITS;
    for (int round = 0; round < 2; round++) {
        for (size_t word = begin / KEEL_BLOCK_ROWS / KEEL_WORD_BITS; word < stop; word++) {
            for (uint64_t left = lead->breaks.words[word]; left;) {
                const uint32_t *block =
                    &lead->order.items[word * KEEL_WORD_BITS + take_lowest(&left)];
                __builtin_prefetch(round ? (const void *)&lead->all->blocks.items[*block] : block);
                for (size_t i = 0; round && i < finder->column_count; i++)
                    if (finder->columns[i].placement)
                        __builtin_prefetch(&finder->columns[i].placement->blocks.items[*block]);
            }
        }
    }
}

keel_status keel_runs_fill(keel_run_finder *finder, keel_join *join,
                           const keel_allocator *allocator, size_t limit)
{
    const keel_view_record *view = finder->bound->view;
    const keel_archetypes *all = finder->lead->all;
    const keel_entity *entities = finder->lead->storage->entities;
    size_t size = view->chunk_size;
    if (!finder->changed)
        fetch_runs(finder, join->position, join->end);
    while (!keel_join_is_done(join) && join->ready <= limit) {
        run found = {.count = join->end - join->position};
        if (!find_run(finder, join->position, &found))
            break;
        uint64_t types = keel_block_types(all, found.block);
        bool matches = (types & finder->tested) == finder->wanted;
        if (matches) {
            if (!KEEL_ARRAY_RESERVE(allocator, &join->chunks, (join->ready + 1) * size))
                return KEEL_ERROR_MEMORY;
            unsigned char *chunk = join->chunks.items + join->ready * size;
            uint32_t first_row =
                write_columns(finder, &found, types, (uint32_t)join->position, chunk);
            if (first_row == KEEL_NO_ROW)
                break;
            if (join->open && goes_on(finder, chunk - size, chunk)) {
                keel_chunk_lengthen(chunk - size, view, found.count);
            } else {
                keel_chunk_set_header(
                    chunk, view, (keel_chunk){found.count, entities + join->position, first_row});
                join->ready++;
            }
            join->ready_rows += found.count;
        }
        join->open = matches;
        join->position += found.count;
    }
    return KEEL_OK;
}
