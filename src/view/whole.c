/* Finding a split view's chunks once, and cutting them for each slice. */
#include "view/whole.h"

enum {
    /* Changed rows are looked up, and here on one thread. At most one row in this many may be. */
    ROWS_PER_CHANGE = 32,
    FETCHED_LINES = 3
};

static bool pays(const keel_view_record *view, keel_storage *const *storages, const keel_lead *lead)
{
    if (lead->size != 1 || view->filtered || !storages[lead->first]->placement)
        return false;
    uint64_t changes = 0;
    for (size_t i = 0; i < view->term_count; i++) {
        const keel_placement *placement = storages[i]->placement;
        if (view->terms[i].single || !storages[i]->count)
            continue;
        if (!placement || !placement->complete)
            return false;
        changes += placement->pending;
    }
    return changes <= lead->count / ROWS_PER_CHANGE;
}

keel_status keel_whole_join_update(keel_whole_join *whole, const keel_view_record *view,
                                   keel_storage **storages, keel_lead *lead)
{
    if (!pays(view, storages, lead))
        return KEEL_OK;
    uint64_t shape = 0;
    for (size_t i = 0; i < view->term_count; i++)
        shape += storages[i]->shape;
    if (shape != whole->shape) {
        keel_flagger unused[KEEL_MAX_TERMS]; /* Each slice puts in its own. */
        keel_join *join = &whole->join;
        join->bound = (keel_bound_view){view, storages, unused, 0};
        join->lead = *lead;
        whole->shape = 0;
        whole->entities = storages[lead->first]->entities;
        keel_join_start(join, 0, lead->count);
        keel_status status = keel_join_fill(join, storages[0]->allocator, SIZE_MAX);
        join->bound = (keel_bound_view){0};
        KEEL_TRY(status);
        whole->shape = shape;
    }
    lead->whole = whole;
    return KEEL_OK;
}

void keel_whole_join_release(keel_whole_join *whole, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &whole->join.chunks);
    whole->shape = 0;
}

/* The position of a chunk's first row. */
static inline size_t position_of(const keel_whole_join *whole, const unsigned char *chunk)
{
    return (size_t)(keel_chunk_header(chunk).entities - whole->entities);
}

static inline size_t end_of(const keel_whole_join *whole, const unsigned char *chunk)
{
    return position_of(whole, chunk) + keel_chunk_header(chunk).count;
}

/* The first chunk that ends after a position. `guess` may be any number. */
static size_t find(const keel_whole_join *whole, size_t size, size_t position, size_t guess)
{
    const unsigned char *chunks = whole->join.chunks.items;
    if (guess <= whole->join.ready &&
        (!guess || end_of(whole, chunks + (guess - 1) * size) <= position) &&
        (guess == whole->join.ready || end_of(whole, chunks + guess * size) > position))
        return guess;
    size_t first = 0;
    for (size_t count = whole->join.ready + 1; count > 1; count -= count / 2)
        first += end_of(whole, chunks + (first + count / 2 - 1) * size) <= position ? count / 2 : 0;
    return first;
}

/* Copies `count` rows of a chunk, from row `skipped` on. */
static inline void copy_rows(const keel_bound_view *bound, unsigned char *to,
                             const unsigned char *from, size_t skipped, size_t count)
{
    const keel_view_record *view = bound->view;
    keel_chunk header = keel_chunk_header(from);
    keel_chunk_set_header(
        to, view, (keel_chunk){count, header.entities + skipped, header.first_row + skipped});
    for (uint64_t left = view->masks.rows; left; left &= left - 1) {
        size_t i = (size_t)__builtin_ctzll(left);
        const keel_flat_term *term = &view->terms[i];
        const unsigned char *column = keel_chunk_word(from, term->word);
        if (skipped && column && !term->single)
            column += skipped * bound->storages[i]->size;
        keel_chunk_set_word(to, term->word, column);
        if (term->kind == KEEL_TERM_WRITE_SOME)
            keel_chunk_set_word(to, term->word + 1U, &bound->flaggers[i]);
    }
}

/* The processor fetches ahead within a chunk by itself, but cannot know where the next one starts.
 */
KEEL_INLINE_ void fetch_start(const keel_view_record *view, const unsigned char *chunk)
{
    for (uint64_t left = view->masks.rows; left; left &= left - 1) {
        const unsigned char *column =
            keel_chunk_word(chunk, view->terms[__builtin_ctzll(left)].word);
        for (uintptr_t line = 0; column && line < FETCHED_LINES; line++)
            __builtin_prefetch((const void *)((uintptr_t)column + line * KEEL_CACHE_LINE));
    }
}

keel_status keel_whole_join_copy(const keel_whole_join *whole, keel_join *join,
                                 const keel_allocator *allocator, size_t limit)
{
    size_t size = join->bound.view->chunk_size;
    size_t at = find(whole, size, join->position, join->whole_place);
    for (; at < whole->join.ready && join->ready <= limit; at++) {
        const unsigned char *chunk = whole->join.chunks.items + at * size;
        size_t first = position_of(whole, chunk);
        size_t begin = first > join->position ? first : join->position;
        if (begin >= join->end)
            break;
        size_t end = end_of(whole, chunk);
        join->position = end < join->end ? end : join->end;
        if (!KEEL_ARRAY_RESERVE(allocator, &join->chunks, (join->ready + 1) * size))
            return KEEL_ERROR_MEMORY;
        copy_rows(&join->bound, join->chunks.items + join->ready++ * size, chunk, begin - first,
                  join->position - begin);
        join->ready_rows += join->position - begin;
        if (end > join->end)
            break;
        if (at + 1 < whole->join.ready)
            fetch_start(join->bound.view, chunk + size);
    }
    join->whole_place = at;
    if (at == whole->join.ready ||
        position_of(whole, whole->join.chunks.items + at * size) >= join->end)
        join->position = join->end;
    return KEEL_OK;
}
