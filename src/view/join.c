/* Walking a lead term window by window, and gluing the windows' chunks together. */
#include "view/join.h"

/* A search for the rows that the lead term's first tracking term may hold for, if it has one. */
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

/* An entity of an either-set belongs to the first of its storages that has it. Going by membership
 * and not by what matches keeps each entity in one slice, whatever the other slices flag. */
static void place_in_set(const keel_join *join, keel_match *match)
{
    keel_storage *const *storages = join->bound.storages + join->lead.first;
    size_t part = 0;
    for (; match->first_row >= storages[part]->count; part++)
        match->first_row -= storages[part]->count;
    if (match->count > storages[part]->count - match->first_row)
        match->count = storages[part]->count - match->first_row;
    match->entities = storages[part]->entities + match->first_row;
    match->aligned = (uint64_t)1 << (join->lead.first + part);
    match->absent = keel_low_bits(part) << join->lead.first;
    match->kept = keel_low_bits(match->count);
    for (size_t earlier = 0; earlier < part; earlier++)
        for (size_t i = 0; i < match->count; i++)
            if (keel_storage_row_of_live(storages[earlier], match->entities[i]) != KEEL_NO_ROW)
                match->kept &= ~((uint64_t)1 << i);
    /* Aligned stamps are read for the whole window, and another slice may be writing some. */
    if (join->bound.view->filtered && match->kept != keel_low_bits(match->count))
        match->aligned = 0;
}

/* Matches the next window. Returns whether it goes straight on from the window before. */
static bool match_next(keel_join *join, keel_stamp_search *search, keel_match *match)
{
    const keel_lead *lead = &join->lead;
    size_t expected = join->position;
    if (lead->filters)
        join->position = keel_stamp_search_next(search, join->position, join->end);
    size_t left = join->end - join->position;
    /* After a skip, a window ends where its line of summaries does. */
    size_t most = KEEL_MATCH_ROWS - (lead->filters ? join->position % KEEL_MATCH_ROWS : 0);
    match->count = left < most ? left : most;
    match->first_row = join->position;
    match->aligned = lead->aligned;
    match->absent = lead->absent;
    match->unverified = lead->list != NULL;
    match->kept = keel_low_bits(match->count);
    if (!left)
        return false;
    if (lead->list)
        match->entities = lead->list + join->position;
    else if (lead->size == 1)
        match->entities = join->bound.storages[lead->first]->entities + join->position;
    else
        place_in_set(join, match);
    keel_match_terms(match, &join->bound);
    join->position += match->count;
    return join->position == expected + match->count && match->first_row;
}

/* Whether a window's first entity goes on from `chunk`, which ends just before it. */
static bool extends(const keel_bound_view *bound, const unsigned char *chunk,
                    const keel_match *match)
{
    const keel_view_record *view = bound->view;
    size_t count = keel_chunk_header(chunk).count;
    for (size_t i = 0; i < view->term_count; i++) {
        if (!view->terms[i].word || view->terms[i].single)
            continue;
        const keel_storage *storage = bound->storages[i];
        const unsigned char *column = keel_chunk_word(chunk, view->terms[i].word);
        uint32_t row = match->scattered >> i & 1 ? match->rows[i][0] : match->starts[i];
        if (row == KEEL_NO_ROW
                ? column != NULL
                : !column || column + count * storage->size != keel_storage_value(storage, row))
            return false;
    }
    return true;
}

/* Moves the rows of the window's first chunk to the end of `chunk`. */
static void extend(const keel_view_record *view, unsigned char *chunk, keel_match *match)
{
    uint64_t stops = (~match->kept | match->breaks) & ~(uint64_t)1;
    size_t rows = stops ? (size_t)__builtin_ctzll(stops) : KEEL_MATCH_ROWS;
    keel_chunk header = keel_chunk_header(chunk);
    header.count += rows;
    keel_chunk_set_header(chunk, view, header);
    match->kept &= ~keel_low_bits(rows);
}

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

keel_status keel_join_fill(keel_join *join, const keel_allocator *allocator, size_t limit)
{
    const keel_view_record *view = join->bound.view;
    size_t size = view->chunk_size;
    size_t count = join->open;
    size_t rows = 0;
    if (join->open) {
        memmove(join->chunks.items, join->chunks.items + join->ready * size, size);
        rows = keel_chunk_header(join->chunks.items).count;
    }
    keel_stamp_search search = search_of(join);
    keel_match match;
    while (!keel_join_is_done(join) && count <= limit) {
        bool adjoins = match_next(join, &search, &match) && join->open;
        join->open = match.count && (match.kept >> (match.count - 1) & 1);
        rows += count_bits(match.kept);
        unsigned char *last = adjoins ? join->chunks.items + (count - 1) * size : NULL;
        if (last && (match.kept & 1) && extends(&join->bound, last, &match))
            extend(view, last, &match);
        if (!match.kept)
            continue;
        size_t added = count_bits(keel_match_chunk_starts(&match));
        if (!KEEL_ARRAY_RESERVE(allocator, &join->chunks, (count + added) * size))
            return KEEL_ERROR_MEMORY;
        keel_match_write_chunks(&match, &join->bound, join->chunks.items + count * size);
        count += added;
    }
    join->open &= !keel_join_is_done(join);
    join->ready = count - join->open;
    join->ready_rows = rows;
    if (join->open)
        join->ready_rows -= keel_chunk_header(join->chunks.items + join->ready * size).count;
    return KEEL_OK;
}

size_t keel_join_count(keel_join *join, size_t enough)
{
    size_t rows = 0;
    keel_stamp_search search = search_of(join);
    keel_match match;
    while (!keel_join_is_done(join) && rows < enough) {
        match_next(join, &search, &match);
        rows += count_bits(match.kept);
    }
    return rows;
}
