/* Finding each entity's piece, a run of rows at a time, and sorting a join's chunks by piece. */
#include "view/pieces.h"

#include "base/invariant.h"

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

keel_status keel_pieces_lay_out(keel_pieces *pieces, const keel_state *state, unsigned shift,
                                size_t index_bound)
{
    const keel_archetypes *all = state->archetypes;
    pieces->archetypes = all && all->types ? all : NULL;
    pieces->shift = shift;
    size_t ordinal = 0;
    if (pieces->archetypes) {
        if (!KEEL_ARRAY_RESERVE(&state->allocator, &pieces->ordinals, all->blocks.count))
            return KEEL_ERROR_MEMORY;
        /* Chains are linked from their ends, so the numbers count down. */
        ordinal = all->blocks.count;
        for (size_t i = all->list.count; i-- > 0;)
            for (uint32_t block = all->list.items[i].last_block; block;
                 block = all->blocks.items[block].previous)
                pieces->ordinals.items[block] = (uint32_t)--ordinal;
        ordinal = all->blocks.count;
    }
    pieces->first_by_index = ordinal ? (ordinal >> (shift - KEEL_BLOCK_SHIFT)) + 1 : 0;
    pieces->count = pieces->first_by_index + (index_bound >> shift) + 1;
    return KEEL_OK;
}

static size_t piece_of_block(const keel_pieces *pieces, uint32_t block)
{
    return pieces->ordinals.items[block] >> (pieces->shift - KEEL_BLOCK_SHIFT);
}

static size_t piece_of(const keel_pieces *pieces, keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    uint32_t seat = pieces->archetypes ? keel_seat_of(pieces->archetypes, index) : 0;
    return seat ? piece_of_block(pieces, seat >> KEEL_BLOCK_SHIFT)
                : pieces->first_by_index + (index >> pieces->shift);
}

static size_t rows_in_full_blocks(const keel_storage *storage)
{
    const keel_placement *placement = storage->placement;
    return placement ? least(placement->intact, (size_t)placement->full_count * KEEL_BLOCK_ROWS)
                     : 0;
}

size_t keel_pieces_slow_rows(const keel_view_record *view, keel_storage *const *storages,
                             const keel_lead *lead)
{
    if (lead->size != 1)
        return lead->count;
    size_t slow = lead->count - least(lead->count, rows_in_full_blocks(storages[lead->first]));
    for (size_t i = 0; i < view->term_count; i++) {
        const keel_placement *placement = storages[i]->placement;
        if (view->terms[i].single || !storages[i]->count)
            continue;
        if (!placement || !placement->complete)
            return lead->count;
        slow += least(placement->pending, lead->count);
    }
    return least(slow, lead->count);
}

/* How many of `most` rows, from one in a full block, are known to share its piece. */
static size_t run_in_blocks(const keel_pieces *pieces, const keel_placement *placement, size_t row,
                            size_t most)
{
    size_t place = row / KEEL_BLOCK_ROWS;
    size_t per_piece = (size_t)1 << (pieces->shift - KEEL_BLOCK_SHIFT);
    size_t ordinal = pieces->ordinals.items[placement->order.items[place]];
    size_t stop = least(place + per_piece - (ordinal & (per_piece - 1)),
                        (row + most - 1) / KEEL_BLOCK_ROWS + 1);
    stop = keel_placement_next_break(placement, place, stop);
    size_t end = least(stop * KEEL_BLOCK_ROWS, row + most);
    for (size_t at = row; placement->has_changed_members && at < end;
         at = (at | (KEEL_BLOCK_ROWS - 1)) + 1) {
        uint32_t block = placement->order.items[at / KEEL_BLOCK_ROWS];
        uint32_t changed = placement->blocks.items[block].changed >> at % KEEL_BLOCK_ROWS;
        if (changed)
            end = least(end, at + (size_t)__builtin_ctz(changed));
    }
    return end > row ? end - row : 1;
}

/* How many rows, from one in a partial block, are known to share its piece. */
static size_t run_in_partial_block(const keel_placement *placement, size_t row)
{
    if (placement->has_changed_members || row >= placement->intact)
        return 1;
    const keel_archetypes *all = placement->all;
    uint32_t seat = keel_seat_of(all, keel_entity_index(placement->storage->entities[row]));
    return least(all->blocks.items[seat >> KEEL_BLOCK_SHIFT].count - seat % KEEL_BLOCK_ROWS,
                 placement->intact - row);
}

/* The piece of the entity in a row, and how many of `*count` rows are known to share it. */
static size_t run_in_storage(const keel_pieces *pieces, const keel_storage *storage, size_t row,
                             size_t *count)
{
    const keel_placement *placement = storage->placement;
    size_t in_blocks = rows_in_full_blocks(storage);
    size_t piece_rows = (size_t)1 << pieces->shift;
    if (row < in_blocks) {
        *count = run_in_blocks(pieces, placement, row, least(*count, in_blocks - row));
        /* This spares the cache misses of the entity and its seat. */
        if (!placement->has_changed_members)
            return piece_of_block(pieces, placement->order.items[row / KEEL_BLOCK_ROWS]);
    } else if (placement) {
        *count = least(*count, run_in_partial_block(placement, row));
    } else if (!pieces->archetypes && row < storage->streak) {
        *count = least(least(*count, storage->streak - row),
                       piece_rows - keel_entity_index(storage->entities[row]) % piece_rows);
    } else {
        *count = 1;
    }
    return piece_of(pieces, storage->entities[row]);
}

static void write_segment(const keel_bound_view *bound, const unsigned char *chunk, size_t skipped,
                          size_t count, unsigned char *segment)
{
    const keel_view_record *view = bound->view;
    keel_chunk header = keel_chunk_header(chunk);
    keel_chunk_set_header(
        segment, view, (keel_chunk){count, header.entities + skipped, header.first_row + skipped});
    for (uint64_t left = view->masks.rows; left; left &= left - 1) {
        int term = __builtin_ctzll(left);
        const unsigned char *values = keel_chunk_word(chunk, view->terms[term].word);
        size_t stride = view->terms[term].single ? 0 : bound->storages[term]->size;
        keel_chunk_set_word(segment, view->terms[term].word,
                            values ? values + skipped * stride : NULL);
    }
}

/* Cuts the join's chunks, in order, into segments that each lie in one piece. */
static bool list_segments(keel_whole_join *whole, const keel_pieces *pieces, size_t most,
                          const keel_allocator *allocator)
{
    const keel_join *join = &whole->join;
    const keel_storage *storage =
        join->lead.size == 1 ? join->bound.storages[join->lead.first] : NULL;
    whole->segments.count = 0;
    for (size_t i = 0; i < join->ready; i++) {
        keel_chunk header =
            keel_chunk_header(join->chunks.items + i * join->bound.view->chunk_size);
        for (size_t done = 0, count; done < header.count; done += count) {
            const keel_entity *first = header.entities + done;
            count = storage ? header.count - done : 1;
            size_t piece = storage ? run_in_storage(pieces, storage,
                                                    (size_t)(first - storage->entities), &count)
                                   : piece_of(pieces, *first);
            KEEL_ASSERT(piece < pieces->count &&
                        piece_of(pieces, header.entities[done + count - 1]) == piece);
            if (done && whole->segments.items[whole->segments.count - 1].piece == piece) {
                whole->segments.items[whole->segments.count - 1].rows += (uint32_t)count;
                continue;
            }
            keel_chunk_segment segment = {(uint32_t)piece, (uint32_t)count};
            if (whole->segments.count > most ||
                !KEEL_ARRAY_PUSH(allocator, &whole->segments, segment))
                return false;
            whole->slices.items[piece].count++;
        }
    }
    return true;
}

static void sort_segments(keel_whole_join *whole, size_t piece_count)
{
    const keel_join *join = &whole->join;
    size_t size = join->bound.view->chunk_size;
    keel_slice_chunks *slices = whole->slices.items;
    for (size_t i = 0, offset = 0; i < piece_count; i++) {
        slices[i].offset = offset;
        offset += slices[i].count * size;
        slices[i].count = 0;
    }
    const unsigned char *chunk = join->chunks.items;
    for (size_t i = 0, done = 0; i < whole->segments.count; i++) {
        keel_chunk_segment segment = whole->segments.items[i];
        keel_slice_chunks *slice = &slices[segment.piece];
        write_segment(&join->bound, chunk, done, segment.rows,
                      whole->chunks.items + slice->offset + slice->count++ * size);
        slice->rows += segment.rows;
        done += segment.rows;
        if (done == keel_chunk_header(chunk).count) {
            chunk += size;
            done = 0;
        }
    }
}

static bool cut(keel_whole_join *whole, const keel_pieces *pieces, size_t most_chunks,
                const keel_allocator *allocator)
{
    keel_join *join = &whole->join;
    keel_join_start(join, 0, join->lead.count);
    if (keel_join_fill(join, allocator, most_chunks) != KEEL_OK || !keel_join_is_done(join) ||
        !KEEL_ARRAY_RESERVE(allocator, &whole->slices, pieces->count))
        return false;
    memset(whole->slices.items, 0, pieces->count * sizeof *whole->slices.items);
    if (!list_segments(whole, pieces, most_chunks, allocator) ||
        !KEEL_ARRAY_RESERVE(allocator, &whole->chunks,
                            (whole->segments.count + 1) * join->bound.view->chunk_size))
        return false;
    sort_segments(whole, pieces->count);
    return true;
}

bool keel_whole_join_cut_in_pieces(keel_whole_join *whole, const keel_view_record *view,
                                   keel_storage **storages, const keel_lead *lead,
                                   const keel_pieces *pieces, size_t most_chunks)
{
    keel_flagger unused[KEEL_MAX_TERMS]; /* Each loop replaces the pointers to these. */
    whole->shape = whole->grain = 0;
    whole->join.bound = (keel_bound_view){.view = view, .storages = storages, .flaggers = unused};
    whole->join.lead = *lead;
    bool done = cut(whole, pieces, most_chunks, storages[0]->allocator);
    whole->join.bound = (keel_bound_view){0};
    if (done)
        whole->shape = keel_view_shape(view, storages);
    return done;
}
