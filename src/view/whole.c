/* Finding a split view's chunks once, and cutting them for each slice. */
#include "view/whole.h"

#include "view/hidden.h"
#include "view/targets.h"

enum {
    /* Changed rows need lookups, which here run on one thread. So at most one row in this many may
     * have changed. */
    ROWS_PER_CHANGE = 32
};

static bool pays(const keel_view_record *view, keel_storage *const *storages, const keel_lead *lead)
{
    if (lead->size != 1 || view->filtered || view->derived_count || view->target_count ||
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
    for (keel_hiders left = keel_view_hiders(view, storages); left;) {
        const keel_storage *hider = keel_hiders_take(storages[0]->hiding, &left);
        const keel_placement *placement = hider->placement;
        changes += placement && placement->complete ? placement->pending : hider->count;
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
    unsigned char *const segments = whole->chunks.items;
    unsigned char *segment = segments;
    size_t slice_end = grain;
    for (size_t i = 0; i < join->ready; i++) {
        const unsigned char *chunk = join->chunks.items + i * size;
        const keel_chunk header = keel_chunk_header(chunk);
        size_t first = (size_t)(header.entities - entities);
        size_t end = first + header.count;
        for (size_t row = first, count; row < end; row += count, segment += size) {
            for (; row >= slice_end; slice_end += grain)
                (++slice)->offset = (size_t)(segment - segments);
            count = (end < slice_end ? end : slice_end) - row;
            size_t skipped = row - first;
            keel_chunk_set_header(segment, join->bound.view,
                                  (keel_chunk){count, entities + row, header.first_row + skipped});
            for (const column *at = columns; at != columns + column_count; at++) {
                const unsigned char *values = keel_chunk_word(chunk, at->word);
                keel_chunk_set_word(segment, at->word,
                                    values ? values + skipped * at->stride : NULL);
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
    uint64_t shape = keel_view_shape(view, storages);
    if (shape != whole->shape || grain != whole->grain) {
        keel_flagger unused[KEEL_MAX_TERMS]; /* Each slice replaces the pointers to these. */
        keel_join *join = &whole->join;
        join->bound = (keel_bound_view){.view = view, .storages = storages, .flaggers = unused};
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

/* Appends the chunks of one slice. `targets` has room for all rows, and so stays where it is. */
static keel_status add_slice(keel_whole_join *whole, const keel_allocator *allocator, size_t begin,
                             size_t end)
{
    keel_join *join = &whole->join;
    keel_join_start(join, begin, end);
    KEEL_TRY(keel_join_fill(join, allocator, SIZE_MAX));
    size_t bytes = join->ready * join->bound.view->chunk_size;
    keel_slice_chunks slice = {whole->chunks.count, (uint32_t)join->ready,
                               (uint32_t)join->ready_rows};
    if (!KEEL_ARRAY_RESERVE(allocator, &whole->chunks, slice.offset + bytes + 1) ||
        !KEEL_ARRAY_PUSH(allocator, &whole->slices, slice))
        return KEEL_ERROR_MEMORY;
    if (!bytes)
        return KEEL_OK;
    keel_chunks_find_targets(&join->bound, join->chunks.items, join->ready,
                             whole->targets.items + whole->targets.count);
    whole->targets.count += join->ready_rows * join->bound.view->target_count;
    memcpy(whole->chunks.items + slice.offset, join->chunks.items, bytes);
    whole->chunks.count += bytes;
    return KEEL_OK;
}

static keel_status add_depths(keel_whole_join *whole, const keel_allocator *allocator,
                              keel_depth_slices slices)
{
    size_t targets = whole->join.lead.count * whole->join.bound.view->target_count;
    if (!KEEL_ARRAY_RESERVE(allocator, &whole->targets, targets + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &whole->depth_starts, slices.ends->count))
        return KEEL_ERROR_MEMORY;
    whole->chunks.count = whole->slices.count = whole->targets.count = 0;
    for (size_t depth = 0, begin = 0; depth < slices.ends->count; depth++) {
        size_t end = slices.ends->items[depth];
        size_t grain = slices.grain_for(slices.user, end - begin);
        whole->depth_starts.items[depth] = (uint32_t)whole->slices.count;
        for (size_t rows; begin < end; begin += rows) {
            rows = end - begin < grain ? end - begin : grain;
            KEEL_TRY(add_slice(whole, allocator, begin, begin + rows));
        }
    }
    return KEEL_OK;
}

keel_status keel_whole_join_list_depths(keel_whole_join *whole, const keel_view_record *view,
                                        keel_storage **storages, const keel_lead *lead,
                                        keel_depth_slices slices)
{
    keel_flagger unused[KEEL_MAX_TERMS];
    whole->shape = 0;
    whole->join.bound = (keel_bound_view){.view = view, .storages = storages, .flaggers = unused};
    whole->join.lead = *lead;
    keel_status status = add_depths(whole, storages[0]->allocator, slices);
    whole->join.bound = (keel_bound_view){0};
    return status;
}

size_t keel_whole_join_bytes(const keel_whole_join *whole)
{
    return whole->join.chunks.capacity + whole->chunks.capacity + KEEL_ARRAY_BYTES(&whole->slices) +
           KEEL_ARRAY_BYTES(&whole->depth_starts) + KEEL_ARRAY_BYTES(&whole->targets) +
           KEEL_ARRAY_BYTES(&whole->segments);
}

void keel_whole_join_release(keel_whole_join *whole, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &whole->join.chunks);
    KEEL_ARRAY_RELEASE(allocator, &whole->chunks);
    KEEL_ARRAY_RELEASE(allocator, &whole->slices);
    KEEL_ARRAY_RELEASE(allocator, &whole->depth_starts);
    KEEL_ARRAY_RELEASE(allocator, &whole->targets);
    KEEL_ARRAY_RELEASE(allocator, &whole->segments);
    whole->shape = 0;
}
