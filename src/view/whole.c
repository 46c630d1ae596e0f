/* Finding a split view's chunks once, and cutting them for each slice. */
#include "view/whole.h"

enum {
    /* Changed rows are looked up, and here on one thread. At most one row in this many may be. */
    ROWS_PER_CHANGE = 32
};

static bool pays(const keel_view_record *view, keel_storage *const *storages, const keel_lead *lead)
{
    if (lead->size != 1 || view->filtered || view->derived_count ||
        !storages[lead->first]->placement)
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

/* Where a chunk points to its rows, and how far that moves for each row. */
typedef struct column {
    size_t word, stride;
} column;

static size_t list_columns(const keel_bound_view *bound, column *columns)
{
    size_t count = 0;
    for (uint64_t left = bound->view->masks.rows; left; left &= left - 1) {
        size_t i = (size_t)__builtin_ctzll(left);
        const keel_flat_term *term = &bound->view->terms[i];
        columns[count++] = (column){term->word, term->single ? 0 : bound->storages[i]->size};
    }
    return count;
}

static keel_status cut(keel_whole_join *whole, const keel_allocator *allocator)
{
    const keel_join *join = &whole->join;
    const keel_entity *entities = join->bound.storages[join->lead.first]->entities;
    size_t size = join->bound.view->chunk_size;
    size_t slice_count = (join->lead.count - 1) / whole->grain + 1;
    if (!KEEL_ARRAY_RESERVE(allocator, &whole->slices, slice_count) ||
        !KEEL_ARRAY_RESERVE(allocator, &whole->chunks, (join->ready + slice_count) * size))
        return KEEL_ERROR_MEMORY;
    keel_slice_chunks *slice = memset(whole->slices.items, 0, slice_count * sizeof *slice);
    column columns[KEEL_MAX_TERMS];
    const size_t column_count = list_columns(&join->bound, columns);
    const size_t grain = whole->grain;
    unsigned char *const pieces = whole->chunks.items;
    unsigned char *piece = pieces;
    size_t slice_end = grain;
    for (size_t i = 0; i < join->ready; i++) {
        const unsigned char *chunk = join->chunks.items + i * size;
        const keel_chunk header = keel_chunk_header(chunk);
        size_t first = (size_t)(header.entities - entities);
        size_t end = first + header.count;
        for (size_t row = first, count; row < end; row += count, piece += size) {
            for (; row >= slice_end; slice_end += grain)
                (++slice)->offset = (size_t)(piece - pieces);
            count = (end < slice_end ? end : slice_end) - row;
            size_t skipped = row - first;
            keel_chunk_set_header(piece, join->bound.view,
                                  (keel_chunk){count, entities + row, header.first_row + skipped});
            for (const column *at = columns; at != columns + column_count; at++) {
                const unsigned char *values = keel_chunk_word(chunk, at->word);
                keel_chunk_set_word(piece, at->word, values ? values + skipped * at->stride : NULL);
            }
            slice->count++;
            slice->rows += (uint32_t)count;
        }
    }
    return KEEL_OK;
}

keel_status keel_whole_join_update(keel_whole_join *whole, const keel_view_record *view,
                                   keel_storage **storages, keel_lead *lead, size_t grain)
{
    if (!pays(view, storages, lead))
        return KEEL_OK;
    uint64_t shape = 0;
    for (size_t i = 0; i < view->term_count; i++)
        shape += storages[i]->shape;
    if (shape != whole->shape || grain != whole->grain) {
        keel_flagger unused[KEEL_MAX_TERMS]; /* Each slice puts in its own. */
        keel_join *join = &whole->join;
        join->bound = (keel_bound_view){view, storages, unused, 0};
        join->lead = *lead;
        whole->shape = 0;
        whole->grain = grain;
        keel_join_start(join, 0, lead->count);
        keel_status status = keel_join_fill(join, storages[0]->allocator, SIZE_MAX);
        if (status == KEEL_OK)
            status = cut(whole, storages[0]->allocator);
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
    KEEL_ARRAY_RELEASE(allocator, &whole->chunks);
    KEEL_ARRAY_RELEASE(allocator, &whole->slices);
    whole->shape = 0;
}
