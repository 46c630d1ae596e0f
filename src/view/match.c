/* Matching a window of entities against a view. Each term is one tight loop, so that the processor
 * has many lookups in flight at once; storages that line up need no lookup at all. */
#include "view/match.h"

#include "base/error.h"
#include "view/hidden.h"
#include "view/inboxes.h"
#include "view/targets.h"

static size_t lowest(uint64_t bits)
{
    return (size_t)__builtin_ctzll(bits);
}

/* Whether the window's entities are in consecutive rows of the storage, and from which row. */
static bool lines_up(const keel_match *match, const keel_storage *storage, uint32_t *start)
{
    *start = keel_storage_row_of_live(storage, match->entities[0]);
    return *start != KEEL_NO_ROW && match->count <= storage->count - *start &&
           storage->entities[*start + match->count - 1].bits ==
               match->entities[match->count - 1].bits &&
           memcmp(storage->entities + *start, match->entities,
                  match->count * sizeof(keel_entity)) == 0;
}

/* Bit i is flags[i], which is 0 or 1. */
static uint64_t pack_flags(const uint8_t flags[KEEL_MATCH_ROWS])
{
    uint64_t bits = 0;
    KEEL_UNROLLED
    for (size_t i = 0; i < KEEL_MATCH_ROWS; i += 8) {
        const uint8_t *at = flags + i;
        uint64_t eight = (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 |
                         (uint64_t)at[3] << 24 | (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 |
                         (uint64_t)at[6] << 48 | (uint64_t)at[7] << 56;
        bits |= (eight * 0x0102040810204080U) >> 56 << i;
    }
    return bits;
}

/* Looks up the rows of a full window. Nothing in the first loop waits for a lookup, so the
 * processor keeps many in flight, and the compiler vectorises the second. */
static uint64_t look_up_all(const keel_entity *entities, const keel_storage *storage,
                            uint32_t *restrict rows, uint64_t *follows)
{
    uint32_t *const *pages = storage->pages.items;
    size_t page_count = storage->pages.count;
    uint32_t entries[1 + KEEL_MATCH_ROWS];
    entries[0] = 0;
    for (size_t i = 0; i < KEEL_MATCH_ROWS; i++) {
        uint32_t index = keel_entity_index(entities[i]);
        size_t page = index >> KEEL_PAGE_SHIFT;
        entries[1 + i] = KEEL_LIKELY_(page < page_count)
                             ? pages[page][index & (KEEL_PAGE_ROWS - 1)]
                             : keel_storage_hashed_row(storage, index) + 1;
    }
    uint8_t is_present[KEEL_MATCH_ROWS];
    uint8_t does_follow[KEEL_MATCH_ROWS];
    for (size_t i = 0; i < KEEL_MATCH_ROWS; i++) {
        rows[i] = entries[1 + i] - 1;
        is_present[i] = entries[1 + i] != 0;
        does_follow[i] = rows[i] == entries[i];
    }
    *follows = pack_flags(does_follow);
    return pack_flags(is_present);
}

static uint64_t look_up_kept(const keel_match *match, const keel_storage *storage, uint32_t *rows,
                             uint64_t *follows)
{
    uint64_t present = 0;
    uint64_t in_order = 0;
    uint32_t previous = KEEL_NO_ROW;
    for (uint64_t left = match->kept; left; left &= left - 1) {
        size_t i = lowest(left);
        uint32_t row = keel_storage_row_of_live(storage, match->entities[i]);
        present |= (uint64_t)(row != KEEL_NO_ROW) << i;
        in_order |= (uint64_t)(row == previous + 1) << i;
        rows[i] = previous = row;
    }
    *follows = in_order;
    return present;
}

/* Looks up each kept entity, and returns those that the storage has. */
static uint64_t look_up(keel_match *match, const keel_flat_term *term, const keel_storage *storage,
                        uint32_t *rows)
{
    const keel_entity *entities = match->entities;
    uint64_t follows;
    uint64_t present = match->kept == UINT64_MAX ? look_up_all(entities, storage, rows, &follows)
                                                 : look_up_kept(match, storage, rows, &follows);
    for (uint64_t left = match->unverified ? present : 0; left; left &= left - 1)
        __builtin_prefetch(&storage->entities[rows[lowest(left)]]);
    for (uint64_t left = match->unverified ? present : 0; left; left &= left - 1) {
        size_t i = lowest(left);
        if (storage->entities[rows[i]].bits != entities[i].bits) {
            present &= ~((uint64_t)1 << i);
            rows[i] = KEEL_NO_ROW;
        }
    }
    /* A tag's column has no rows to keep in order, only a presence. */
    if (term->word)
        match->breaks |= (present ^ present << 1) | (storage->size ? present & ~follows : 0);
    return present;
}

/* Whether other systems may be stamping rows that are outside the view. */
static bool overlaps_writers(const keel_bound_view *bound)
{
    return bound->declared && bound->declared->confined_to == &bound->view->view;
}

static uint64_t match_stamps(const keel_match *match, size_t term, const keel_stamps *stamps,
                             uint64_t present, const keel_bound_view *bound)
{
    if (bound->since == KEEL_SINCE_EVER)
        return present;
    bool scattered = match->scattered >> term & 1;
    if (!scattered && (!overlaps_writers(bound) || present == keel_low_bits(match->count)))
        return keel_stamps_match(stamps, match->starts[term], match->count, bound->since);
    uint64_t stamped = 0;
    for (; present; present &= present - 1) {
        size_t i = lowest(present);
        size_t row = scattered ? match->rows[term][i] : match->starts[term] + i;
        stamped |= (uint64_t)keel_stamp_is_after(stamps->rows[row], bound->since) << i;
    }
    return stamped;
}

static uint64_t match_single(const keel_flat_term *term, const keel_storage *storage,
                             uint64_t since)
{
    bool matches = (storage->count != 0) != (term->kind == KEEL_TERM_WITHOUT);
    if (matches && keel_term_is_filter(term->kind))
        matches = (term->kind != KEEL_TERM_MODIFIED &&
                   keel_stamp_is_after(storage->inserted.rows[0], since)) ||
                  (term->kind != KEEL_TERM_INSERTED &&
                   keel_stamp_is_after(storage->modified.rows[0], since));
    return matches ? UINT64_MAX : 0;
}

/* Finds a term's rows, and returns the mask of the entities that match it. */
static uint64_t match_term(keel_match *match, const keel_bound_view *bound, size_t number)
{
    const keel_flat_term *term = &bound->view->terms[number];
    const keel_storage *storage = bound->storages[number];
    uint32_t *start = &match->starts[number];
    uint64_t present = match->kept;
    if (term->single)
        return match_single(term, storage, bound->since);
    if (match->aligned >> number & 1) {
        *start = (uint32_t)match->first_row;
    } else if ((match->placed | (match->present & ~bound->view->masks.rows)) >> number & 1) {
        /* The caller has found the rows, or the term needs none. */
    } else if ((match->absent >> number & 1) || !storage->count) {
        *start = KEEL_NO_ROW;
        present = 0;
    } else if (match->kept != keel_low_bits(match->count) || !lines_up(match, storage, start)) {
        match->scattered |= (uint64_t)1 << number;
        present = look_up(match, term, storage, match->rows[number]);
    }
    if (term->kind == KEEL_TERM_WITHOUT)
        return ~present;
    if (!present || !keel_term_is_filter(term->kind))
        return present;
    uint64_t stamped = 0;
    if (term->kind != KEEL_TERM_MODIFIED)
        stamped |= match_stamps(match, number, &storage->inserted, present, bound);
    if (term->kind != KEEL_TERM_INSERTED)
        stamped |= match_stamps(match, number, &storage->modified, present, bound);
    return stamped;
}

static void match_flat_terms(keel_match *match, const keel_bound_view *bound)
{
    const keel_view_record *view = bound->view;
    match->breaks = match->scattered = 0;
    /* Aligned tracking terms go first, as they are cheap and leave few entities to look up. */
    uint64_t done = 0;
    for (size_t i = 0; view->filtered && i < view->term_count && match->kept; i++) {
        if (((match->aligned | match->placed) >> i & 1) &&
            view->terms[i].presence == KEEL_PRESENCE_REQUIRED) {
            match->kept &= match_term(match, bound, i);
            done |= (uint64_t)1 << i;
        }
    }
    for (size_t i = 0; i < view->term_count && match->kept; i++) {
        if (done >> i & 1)
            continue;
        bool optional = view->terms[i].presence == KEEL_PRESENCE_OPTIONAL;
        uint64_t matches = match_term(match, bound, i);
        while (i + 1 < view->term_count && view->terms[i + 1].presence == KEEL_PRESENCE_OR)
            matches |= match_term(match, bound, ++i);
        if (!optional)
            match->kept &= matches;
    }
}

void keel_match_terms(keel_match *match, const keel_bound_view *bound)
{
    const keel_view_record *view = bound->view;
    /* A first pass, which reads no stamp, leaves only the rows that no other system is writing. */
    if (view->filtered && overlaps_writers(bound)) {
        keel_bound_view by_types = *bound;
        by_types.since = KEEL_SINCE_EVER;
        match_flat_terms(match, &by_types);
    }
    match_flat_terms(match, bound);
    if (match->hiders)
        keel_match_drop_hidden(match, bound->storages[0]->hiding, match->hiders);
    if (view->needs_targets)
        keel_match_targets(match, bound);
    if (view->inbox_count)
        keel_match_inboxes(match, bound);
}

void keel_match_entities(keel_match *match, const keel_bound_view *bound,
                         const keel_entity *entities, size_t count)
{
    match->entities = entities;
    match->count = count;
    match->kept = keel_low_bits(count);
    match->first_row = match->aligned = match->absent = match->present = match->placed = 0;
    match->hiders = keel_view_hiders(bound->view, bound->storages);
    match->unverified = false;
    keel_match_terms(match, bound);
}

static void write_column(const keel_match *match, const keel_bound_view *bound, size_t number,
                         unsigned char *chunk)
{
    const keel_storage *storage = bound->storages[number];
    const unsigned char *values = storage->values;
    size_t size = storage->size;
    size_t stride = bound->view->chunk_size;
    uint64_t starts = keel_match_chunk_starts(match);
    if (match->scattered >> number & 1) {
        const uint32_t *rows = match->rows[number];
        for (; starts; starts &= starts - 1, chunk += stride) {
            uint32_t row = rows[lowest(starts)];
            const unsigned char *value = row == KEEL_NO_ROW ? NULL : values + row * size;
            __builtin_prefetch(value);
            keel_chunk_set_word(chunk, 0, value);
        }
    } else if (bound->view->terms[number].single || match->starts[number] == KEEL_NO_ROW) {
        bool present = bound->view->terms[number].single && storage->count;
        for (; starts; starts &= starts - 1, chunk += stride)
            keel_chunk_set_word(chunk, 0, present ? values : NULL);
    } else {
        values += match->starts[number] * size;
        for (; starts; starts &= starts - 1, chunk += stride)
            keel_chunk_set_word(chunk, 0, values + lowest(starts) * size);
    }
}

static void write_headers(const keel_match *match, const keel_view_record *view,
                          unsigned char *chunk)
{
    const keel_entity *entities = match->entities;
    size_t stride = view->chunk_size;
    const uint32_t *rows = NULL;
    size_t first_row = match->first_row;
    if (view->first_column >= 0 && (match->scattered >> view->first_column & 1))
        rows = match->rows[view->first_column];
    else if (view->first_column >= 0)
        first_row = match->starts[view->first_column];
    uint64_t starts = keel_match_chunk_starts(match);
    uint64_t lasts = match->kept & (~match->kept | starts) >> 1;
    lasts |= match->kept & (uint64_t)1 << (KEEL_MATCH_ROWS - 1);
    for (; starts; starts &= starts - 1, lasts &= lasts - 1, chunk += stride) {
        size_t i = lowest(starts);
        keel_chunk_write_header(chunk, lowest(lasts) + 1 - i, entities + i,
                                rows ? rows[i] : first_row + i);
    }
}

void keel_match_write_chunks(const keel_match *match, const keel_bound_view *bound,
                             unsigned char *chunks)
{
    const keel_view_record *view = bound->view;
    for (size_t i = 0; i < view->header_count; i++)
        write_headers(match, view, chunks + view->headers[i] * sizeof(void *));
    for (size_t i = 0; i < view->term_count; i++) {
        unsigned char *chunk = chunks + view->terms[i].word * sizeof(void *);
        if (view->terms[i].word)
            write_column(match, bound, i, chunk);
        if (view->terms[i].kind != KEEL_TERM_WRITE_SOME)
            continue;
        for (uint64_t left = keel_match_chunk_starts(match); left; left &= left - 1) {
            keel_chunk_set_word(chunk, 1, &bound->flaggers[i]);
            chunk += view->chunk_size;
        }
    }
}

void keel_match_write_run(const keel_match *match, const keel_bound_view *bound,
                          unsigned char *chunk)
{
    const keel_view_record *view = bound->view;
    size_t first_row = view->first_column < 0
                           ? match->first_row
                           : keel_match_run_start(match, (size_t)view->first_column);
    keel_chunk_set_header(chunk, view, (keel_chunk){match->count, match->entities, first_row});
    for (uint64_t left = view->masks.rows; left; left &= left - 1) {
        size_t i = lowest(left);
        const keel_flat_term *term = &view->terms[i];
        const keel_storage *storage = bound->storages[i];
        const unsigned char *column = NULL;
        if (match->present >> i & 1)
            column = keel_storage_value(storage, term->single ? 0 : keel_match_run_start(match, i));
        keel_chunk_set_word(chunk, term->word, column);
        if (term->kind == KEEL_TERM_WRITE_SOME)
            keel_chunk_set_word(chunk, term->word + 1U, &bound->flaggers[i]);
    }
}
