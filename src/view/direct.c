/* Making a view's chunks straight from the blocks of archetypes that have no pending changes. */
#include "view/direct.h"

/* A column whose pointer differs from block to block. */
typedef struct column {
    const keel_placement *placement;
    const keel_block_rows *blocks;
    uint64_t bit;
    const unsigned char *values;
    size_t size, word;
    const unsigned char *end; /* Where the column ends in the latest chunk. */
} column;

typedef struct maker {
    keel_join *join;
    const keel_view_record *view;
    const keel_placement *lead;
    const keel_block_rows *first_rows; /* Of the storage that `first_row` counts in. */
    /* An archetype is in the view if (types & tested) == wanted. */
    uint64_t tested, wanted;
    uint64_t constant; /* Terms with a word that is the same in every chunk. */
    size_t end;        /* The lead's row after the latest chunk. */
    size_t column_count;
    column columns[KEEL_MAX_TERMS];
} maker;

static bool applies(maker *self, const keel_run_finder *finder)
{
    const keel_view_record *view = self->view;
    if (!finder->lead || !keel_placement_is_undisturbed(finder->lead) || view->filtered ||
        view->needs_targets || view->masks.either || finder->unarranged ||
        (finder->present | finder->absent | finder->arranged) != view->masks.all ||
        keel_view_judge(view, finder->present, finder->absent) == KEEL_RUN_FAILS)
        return false;
    self->tested = finder->hiding_types;
    self->wanted = 0;
    for (uint64_t left = finder->hiding_types; left;)
        if (!keel_placement_is_undisturbed(keel_placement_take(finder->lead->all, &left)))
            return false;
    for (uint64_t left = finder->arranged; left; left &= left - 1) {
        uint64_t term = left & -left;
        const keel_placement *placement = finder->bound->storages[__builtin_ctzll(left)]->placement;
        if (!keel_placement_is_undisturbed(placement))
            return false;
        self->tested |= view->masks.required & term ? placement->bit : 0;
        self->wanted |= view->masks.required & ~view->masks.without & term ? placement->bit : 0;
    }
    return true;
}

static void list_columns(maker *self, const keel_run_finder *finder)
{
    const keel_view_record *view = self->view;
    self->column_count = self->constant = 0;
    self->first_rows = self->lead->blocks.items;
    for (uint64_t left = view->masks.rows; left; left &= left - 1) {
        int term = __builtin_ctzll(left);
        const keel_storage *storage = finder->bound->storages[term];
        const keel_placement *placement = storage->placement;
        bool varies = (finder->arranged | finder->aligned) >> term & 1;
        if (!varies || view->terms[term].kind == KEEL_TERM_WRITE_SOME)
            self->constant |= left & -left;
        if (!varies)
            continue;
        if (term == view->first_column)
            self->first_rows = placement->blocks.items;
        self->columns[self->column_count++] = (column){placement,
                                                       placement->blocks.items,
                                                       placement->bit,
                                                       storage->values,
                                                       storage->size,
                                                       view->terms[term].word,
                                                       NULL};
    }
}

KEEL_OUT_OF_LINE static void write_constants(const maker *self, unsigned char *chunk)
{
    const keel_bound_view *bound = &self->join->bound;
    for (uint64_t left = self->constant; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        const keel_flat_term *term = &self->view->terms[i];
        if (term->single || !bound->storages[i]->count)
            keel_chunk_set_word(chunk, term->word,
                                bound->storages[i]->count ? bound->storages[i]->values : NULL);
        if (term->kind == KEEL_TERM_WRITE_SOME)
            keel_chunk_set_word(chunk, term->word + 1U, &bound->flaggers[i]);
    }
}

/* Adds `count` rows from the start of a block. In the lead's storage they start at `row`. */
KEEL_INLINE_ keel_status add(maker *self, const keel_allocator *allocator, uint64_t types,
                             uint32_t block, size_t row, size_t count)
{
    keel_join *join = self->join;
    size_t size = self->view->chunk_size;
    if (!KEEL_ARRAY_RESERVE(allocator, &join->chunks, (join->ready + 1) * size))
        return KEEL_ERROR_MEMORY;
    unsigned char *chunk = join->chunks.items + join->ready * size;
    bool goes_on = row == self->end;
    for (column *at = self->columns; at != self->columns + self->column_count; at++) {
        const unsigned char *start = NULL, *end = NULL;
        if (types & at->bit) {
            start = at->values + at->blocks[block].first * at->size;
            end = start + count * at->size;
        }
        goes_on &= start == at->end;
        at->end = end;
        keel_chunk_set_word(chunk, at->word, start);
    }
    self->end = row + count;
    join->ready_rows += count;
    if (goes_on) {
        keel_chunk_lengthen(chunk - size, self->view, count);
        return KEEL_OK;
    }
    keel_chunk_set_header(
        chunk, self->view,
        (keel_chunk){count, self->lead->storage->entities + row, self->first_rows[block].first});
    if (self->constant)
        write_constants(self, chunk);
    join->ready++;
    return KEEL_OK;
}

/* How many of `most` blocks, starting with `block`, are adjacent in every column. */
static inline size_t blocks_in_line(const maker *self, uint64_t types, uint32_t block, size_t most)
{
    for (const column *at = self->columns; most > 1 && at != self->columns + self->column_count;
         at++) {
        if (at->placement == self->lead || !(types & at->bit))
            continue;
        size_t place = at->blocks[block].first / KEEL_BLOCK_ROWS;
        size_t stop =
            place + most < at->placement->full_count ? place + most : at->placement->full_count;
        most = keel_placement_next_break(at->placement, place, stop) - place;
    }
    return most;
}

keel_status keel_join_fill_directly(keel_join *join, const keel_run_finder *finder,
                                    const keel_allocator *allocator)
{
    maker self;
    self.join = join;
    self.view = join->bound.view;
    self.lead = finder->lead;
    self.end = SIZE_MAX;
    if (join->position || join->end != join->lead.count || !applies(&self, finder))
        return KEEL_OK;
    list_columns(&self, finder);
    const keel_placement *lead = self.lead;
    const keel_archetypes *all = lead->all;
    const uint32_t *order = lead->order.items;
    for (size_t place = 0, end; place < lead->full_count; place = end) {
        end = keel_placement_next_break(lead, place, lead->full_count);
        uint64_t types = keel_block_types(all, order[place]);
        for (size_t count; (types & self.tested) == self.wanted && place < end; place += count) {
            count = blocks_in_line(&self, types, order[place], end - place);
            KEEL_TRY(add(&self, allocator, types, order[place], place * KEEL_BLOCK_ROWS,
                         count * KEEL_BLOCK_ROWS));
        }
    }
    size_t row = (size_t)lead->full_count * KEEL_BLOCK_ROWS;
    for (size_t place = lead->full_count; place < lead->order.count; place++) {
        size_t count = all->blocks.items[order[place]].count;
        uint64_t types = keel_block_types(all, order[place]);
        if ((types & self.tested) == self.wanted)
            KEEL_TRY(add(&self, allocator, types, order[place], row, count));
        row += count;
    }
    join->position = row;
    join->open = self.end == row;
    return KEEL_OK;
}
