/* The slow path of KEEL_MODIFY(). It checks and flags one row, and opens a flag window: a range of
 * neighbouring rows that the inlined macro may then flag without calling the library. */
#include "view/loop.h"

enum {
    /* The macro updates the stamp summaries below this level. So a window covers at most the rows
     * under one summary of this level. */
    WINDOW_LEVEL = 2,
    WINDOW_ROWS = KEEL_STAMP_BLOCK * KEEL_STAMP_LINE
};

static void open_over(keel_flagger *flagger, size_t first, size_t count)
{
    flagger->window.first = (uintptr_t)keel_storage_value(flagger->storage, first);
    flagger->window.bytes = count * flagger->storage->size;
    flagger->loop->has_windows = true;
}

/* The row count of the ready chunk that has this column, or 0. Loops visit their chunks in order,
 * so the search starts at the last one found. */
static size_t rows_of_chunk(keel_flagger *flagger, const void *column)
{
    const keel_loop *loop = flagger->loop;
    const keel_view_record *view = loop->join.bound.view;
    size_t word = view->terms[flagger - loop->join.bound.flaggers].word;
    for (size_t tried = 0; tried < loop->join.ready; tried++, flagger->chunk++) {
        flagger->chunk = flagger->chunk < loop->join.ready ? flagger->chunk : 0;
        const unsigned char *chunk = loop->chunks + flagger->chunk * view->chunk_size;
        if (keel_chunk_word(chunk, word) == column)
            return keel_chunk_header(chunk).count;
    }
    return 0;
}

/* `row` has just been stamped, so the summaries from WINDOW_LEVEL up cover its neighbours too. */
static void open_around(keel_flagger *flagger, const void *column, size_t row)
{
    const keel_stamps *stamps = &flagger->storage->modified;
    keel_flag_window_ *window = &flagger->window;
    uint64_t tick = flagger->loop->ctx->tick;
    /* The macro stores its tick without comparing, so no summary may hold a later tick. */
    if (atomic_load_explicit(&stamps->summaries[WINDOW_LEVEL][row / WINDOW_ROWS],
                             memory_order_relaxed) != tick)
        return;
    size_t first = row - row % WINDOW_ROWS;
    size_t end = first + WINDOW_ROWS;
    end = end < flagger->storage->count ? end : flagger->storage->count;
    /* Another system may be raising the summary of any block that reaches outside the chunk. */
    if (stamps->contended) {
        size_t own_first = keel_storage_row_at(flagger->storage, column);
        size_t own_end = own_first + rows_of_chunk(flagger, column);
        own_first = keel_align_up(own_first, KEEL_STAMP_BLOCK);
        own_end -= own_end % KEEL_STAMP_BLOCK;
        if (row < own_first || row >= own_end)
            return;
        first = first > own_first ? first : own_first;
        end = end < own_end ? end : own_end;
    }
    open_over(flagger, first, end - first);
    window->stamps = stamps->rows + first;
    window->lines = (uint64_t *)(stamps->summaries[0] + first / KEEL_STAMP_LINE);
    window->blocks = (uint64_t *)(stamps->summaries[1] + first / KEEL_STAMP_BLOCK);
    window->tick = tick;
}

KEEL_OUT_OF_LINE static void flag_checked(keel_flagger *flagger, const void *column, size_t row)
{
    keel_storage *storage = flagger->storage;
    keel_loop *loop = flagger->loop;
    if (!storage->size)
        return;
    size_t at = keel_storage_row_at(storage, column) + row;
    /* A lookup's chunk comes from a closed loop, and may outlast any change. */
    bool may_open = loop->phase != KEEL_LOOP_CLOSED;
    if (at >= storage->count) {
        if (storage->modified.rows || loop->ctx->state->options.strict)
            (void)KEEL_REFUSE(loop->ctx, KEEL_ERROR_ARGUMENT,
                              "cannot modify row %zu of a column of '%s': there is no such row",
                              row, storage->type->name);
    } else if (storage->modified.rows) {
        keel_stamps_set(&storage->modified, at, loop->ctx->tick);
        loop->counts.rows_flagged++;
        if (keel_ctx_marks_dirty(loop->ctx, storage))
            keel_ctx_mark_dirty(loop->ctx, storage, storage->entities[at]);
        else if (may_open)
            open_around(flagger, column, at);
    } else if (may_open) {
        open_over(flagger, 0, storage->count);
    }
}

size_t keel_flagger_flag(keel_flagger *flagger, const void *column, size_t row)
{
    if (flagger && !keel_flag_in_window_(flagger, column, flagger->storage->size, row))
        flag_checked(flagger, column, row);
    return row;
}

void keel_loop_close_windows(keel_loop *loop)
{
    const keel_bound_view *bound = &loop->join.bound;
    for (uint64_t left = bound->view->masks.flagged; left; left &= left - 1) {
        keel_flag_window_ *window = &bound->flaggers[__builtin_ctzll(left)].window;
        loop->counts.rows_flagged += window->flagged;
        *window = (keel_flag_window_){0};
    }
    loop->has_windows = false;
}
