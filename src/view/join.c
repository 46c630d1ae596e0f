/* Walking a lead term's rows, a run or a window at a time, and merging adjacent chunks. */
#include "view/join.h"

#include "view/direct.h"
#include "view/hidden.h"
#include "view/inboxes.h"

enum {
    LEAST_SHOWN_RUN = 8 /* Where hidden rows are closer than this, a window is faster. */
};

/* A search for the rows that may match the lead's first tracking term, if it has one. */
static keel_stamp_search search_of(const keel_join *join)
{
    if (!join->lead.filters)
        return (keel_stamp_search){0};
    size_t term = (size_t)__builtin_ctzll(join->lead.filters);
    keel_term_kind kind = join->bound.view->terms[term].kind;
    const keel_storage *storage = join->bound.storages[term];
    return (keel_stamp_search){.stamps = kind == KEEL_TERM_INSERTED ? &storage->inserted
                                                                    : &storage->modified,
                               .more_stamps = kind == KEEL_TERM_CHANGED ? &storage->inserted : NULL,
                               .since = join->bound.since};
}

/* Sets up the next window when an either-set leads. An entity is visited in the first of the set's
 * storages that has it. That depends on which types it has, not on which terms match, so it stays
 * in one slice whatever rows the other slices flag. */
static void place_in_set(const keel_join *join, keel_match *match)
{
    keel_storage *const *storages = join->bound.storages + join->lead.first;
    size_t alternative = 0;
    for (; match->first_row >= storages[alternative]->count; alternative++)
        match->first_row -= storages[alternative]->count;
    if (match->count > storages[alternative]->count - match->first_row)
        match->count = storages[alternative]->count - match->first_row;
    match->entities = storages[alternative]->entities + match->first_row;
    match->aligned = (uint64_t)1 << (join->lead.first + alternative);
    match->absent = keel_low_bits(alternative) << join->lead.first;
    match->kept = keel_low_bits(match->count);
    for (size_t earlier = 0; earlier < alternative; earlier++)
        for (size_t i = 0; i < match->count; i++)
            if (keel_storage_row_of_live(storages[earlier], match->entities[i]) != KEEL_NO_ROW)
                match->kept &= ~((uint64_t)1 << i);
    /* Aligned stamps are read for the whole window, and another slice may be writing some. */
    if (join->bound.view->filtered && match->kept != keel_low_bits(match->count))
        match->aligned = 0;
}

/* A pass over some of a join's positions. */
typedef struct walk {
    keel_stamp_search search;
    keel_run_finder finder; /* Only if the lead is one storage. */
    bool adjoins;           /* The latest match starts where the one before it ended. */
    keel_hidden_search hidden;
} walk;

static bool is_led_by_one_storage(const keel_join *join)
{
    return !join->lead.list && join->lead.size == 1;
}

static void start_walk(walk *pass, const keel_join *join)
{
    pass->search = search_of(join);
    keel_hidden_search_start(&pass->hidden);
    if (is_led_by_one_storage(join))
        keel_run_finder_start(&pass->finder, &join->bound, &join->lead);
}

/* Shortens a matching run so that it ends before its first hidden row. */
KEEL_OUT_OF_LINE static keel_verdict stop_at_hidden(const keel_join *join, walk *pass,
                                                    keel_match *match)
{
    size_t shown =
        keel_hidden_search_count_shown(&pass->hidden, join->bound.storages[join->lead.first],
                                       match->hiders, match->first_row, match->count);
    if (shown < match->count && shown < LEAST_SHOWN_RUN)
        return KEEL_RUN_UNDECIDED;
    match->count = shown;
    return KEEL_RUN_MATCHES;
}

/* Finds the next run. If that is undecided, its first window is matched entity by entity. */
KEEL_INLINE_ keel_verdict match_next(keel_join *join, walk *pass, keel_match *match)
{
    const keel_lead *lead = &join->lead;
    size_t expected = join->position;
    if (lead->recipients)
        join->position = keel_bits_next(lead->recipients, join->position, join->end);
    if (lead->filters)
        join->position = keel_stamp_search_next(&pass->search, join->position, join->end);
    match->count = join->end - join->position;
    match->first_row = join->position;
    if (!match->count)
        return KEEL_RUN_FAILS;
    /* With a tracking term, a window ends where its cache line of stamp summaries does. */
    size_t most = KEEL_MATCH_ROWS - (lead->filters ? join->position % KEEL_MATCH_ROWS : 0);
    keel_verdict verdict = KEEL_RUN_UNDECIDED;
    if (is_led_by_one_storage(join)) {
        match->entities = join->bound.storages[lead->first]->entities + join->position;
        verdict = keel_run_find(&pass->finder, match);
        if (match->hiders && verdict == KEEL_RUN_MATCHES)
            verdict = stop_at_hidden(join, pass, match);
    }
    if (verdict == KEEL_RUN_UNDECIDED) {
        match->count = match->count < most ? match->count : most;
        match->unverified = lead->list && !lead->by_depth;
        match->kept = keel_low_bits(match->count);
        if (!is_led_by_one_storage(join)) {
            match->aligned = match->absent = match->present = match->placed = 0;
            match->hiders = keel_view_hiders(join->bound.view, join->bound.storages);
        }
        if (lead->list)
            match->entities = lead->list + join->position;
        else if (lead->size != 1)
            place_in_set(join, match);
        if (lead->recipients)
            match->kept &= keel_recipients_window(lead->recipients, join->position);
        keel_match_terms(match, &join->bound);
    }
    pass->adjoins = join->position == expected && match->first_row;
    join->position += match->count;
    return verdict;
}

/* Whether a match's first entity continues `chunk` in every column. The chunk ends at the lead's
 * position just before it. */
static bool extends(const keel_bound_view *bound, const unsigned char *chunk,
                    const keel_match *match, bool is_run)
{
    const keel_view_record *view = bound->view;
    size_t count = keel_chunk_header(chunk).count;
    for (size_t i = 0; i < view->term_count; i++) {
        if (!view->terms[i].word || view->terms[i].single)
            continue;
        const keel_storage *storage = bound->storages[i];
        const unsigned char *column = keel_chunk_word(chunk, view->terms[i].word);
        uint32_t row = is_run                      ? keel_match_run_start(match, i)
                       : match->scattered >> i & 1 ? match->rows[i][0]
                                                   : match->starts[i];
        if (row == KEEL_NO_ROW
                ? column != NULL
                : !column || column + count * storage->size != keel_storage_value(storage, row))
            return false;
    }
    return true;
}

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

/* These two add to the join's chunks. `last` is the one that they may extend, or null. */
static keel_status add_run(keel_join *join, const keel_allocator *allocator,
                           const keel_match *match, unsigned char *last)
{
    const keel_view_record *view = join->bound.view;
    if (last && extends(&join->bound, last, match, true)) {
        keel_chunk_lengthen(last, view, match->count);
        return KEEL_OK;
    }
    if (!KEEL_ARRAY_RESERVE(allocator, &join->chunks, (join->ready + 1) * view->chunk_size))
        return KEEL_ERROR_MEMORY;
    keel_match_write_run(match, &join->bound,
                         join->chunks.items + join->ready++ * view->chunk_size);
    return KEEL_OK;
}

static keel_status add_window(keel_join *join, const keel_allocator *allocator, keel_match *match,
                              unsigned char *last)
{
    const keel_view_record *view = join->bound.view;
    if (last && (match->kept & 1) && extends(&join->bound, last, match, false)) {
        uint64_t stops = (~match->kept | match->breaks) & ~(uint64_t)1;
        size_t rows = stops ? (size_t)__builtin_ctzll(stops) : KEEL_MATCH_ROWS;
        keel_chunk_lengthen(last, view, rows);
        match->kept &= ~keel_low_bits(rows);
    }
    if (!match->kept)
        return KEEL_OK;
    size_t added = count_bits(keel_match_chunk_starts(match));
    if (!KEEL_ARRAY_RESERVE(allocator, &join->chunks, (join->ready + added) * view->chunk_size))
        return KEEL_ERROR_MEMORY;
    keel_match_write_chunks(match, &join->bound,
                            join->chunks.items + join->ready * view->chunk_size);
    join->ready += added;
    return KEEL_OK;
}

static keel_status add_next(keel_join *join, const keel_allocator *allocator, walk *pass)
{
    keel_match match;
    keel_verdict verdict = match_next(join, pass, &match);
    unsigned char *last =
        verdict != KEEL_RUN_FAILS && join->open && pass->adjoins
            ? join->chunks.items + (join->ready - 1) * join->bound.view->chunk_size
            : NULL;
    if (verdict == KEEL_RUN_UNDECIDED) {
        join->open = match.kept >> (match.count - 1) & 1;
        join->ready_rows += count_bits(match.kept);
        return add_window(join, allocator, &match, last);
    }
    join->open = verdict == KEEL_RUN_MATCHES;
    if (!join->open)
        return KEEL_OK;
    join->ready_rows += match.count;
    return add_run(join, allocator, &match, last);
}

/* During this call, `ready` also counts the open chunk. */
keel_status keel_join_fill(keel_join *join, const keel_allocator *allocator, size_t limit)
{
    size_t size = join->bound.view->chunk_size;
    join->ready_rows = 0;
    if (join->open) {
        memmove(join->chunks.items, join->chunks.items + join->ready * size, size);
        join->ready_rows = keel_chunk_header(join->chunks.items).count;
    }
    join->ready = join->open;
    walk pass;
    start_walk(&pass, join);
    if (is_led_by_one_storage(join) && !join->bound.view->derived_count)
        KEEL_TRY(keel_join_fill_directly(join, &pass.finder, allocator));
    while (!keel_join_is_done(join) && join->ready <= limit)
        KEEL_TRY(add_next(join, allocator, &pass));
    join->open &= !keel_join_is_done(join);
    join->ready -= join->open;
    if (join->open)
        join->ready_rows -= keel_chunk_header(join->chunks.items + join->ready * size).count;
    return KEEL_OK;
}

size_t keel_join_count(keel_join *join, size_t enough)
{
    size_t rows = 0;
    walk pass;
    keel_match match;
    start_walk(&pass, join);
    while (!keel_join_is_done(join) && rows < enough) {
        keel_verdict verdict = match_next(join, &pass, &match);
        if (verdict != KEEL_RUN_FAILS)
            rows += verdict == KEEL_RUN_MATCHES ? match.count : count_bits(match.kept);
    }
    return rows;
}
