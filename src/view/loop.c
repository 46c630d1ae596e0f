/* Loops: handing out a join's chunks in batches, then counting and flagging the rows that were
 * used.
 *
 * A pass with long chunks is one batch, which is cached for the next pass as long as no storage
 * changes its shape. Short chunks cost more to cache than to find, so they come in small
 * batches. */
#include "view/loop.h"

#include "view/inboxes.h"
#include "view/properties.h"
#include "view/targets.h"

enum {
    /* In nominal nanoseconds. */
    BREAK_COST = 3,       /* For each term, at each chunk after a pass's first. */
    MISSES_PER_BREAK = 8, /* Longer gaps occur in cached joins, where they cost nothing. */

    LEAST_COUNTED = KEEL_BLOCK_ROWS, /* No row order speeds up a join with fewer positions. */
    STREAM_CHUNKS = 128,
    ROWS_PER_KEPT_CHUNK = 8
};

static bool counts_usage(const keel_loop *loop)
{
    return loop->join.lead.count >= LEAST_COUNTED &&
           (!loop->join.lead.list || loop->join.lead.by_depth) && !loop->stepping;
}

void keel_loop_count_chunks(keel_loop *loop, size_t chunks, size_t misses)
{
    loop->counts.chunks += chunks;
    if (chunks < 2)
        return;
    uint64_t breaks = chunks - 1;
    if (counts_usage(loop))
        loop->usage.breaks += breaks;
    /* Lists and tracking terms pick scattered rows however the storages are ordered. */
    if (loop->repeatable)
        loop->wasted += breaks * BREAK_COST * loop->hold.count +
                        (misses < breaks * MISSES_PER_BREAK ? misses : breaks * MISSES_PER_BREAK);
}

static void count_pass(keel_loop *loop, bool finished)
{
    /* A system may loop over another view once for each slice or chunk. If measured time decides
     * its slices, counting those loops would make the counters depend on timing. */
    if (loop->ctx->declared->cut_by_cost && !loop->sliced)
        return;
    loop->counts.rows += loop->pass_rows;
    if (counts_usage(loop)) {
        /* A search by stamps, or a pass that ends early, may never reach most positions. */
        loop->usage.scanned +=
            finished && loop->repeatable ? loop->join.end - loop->begin : loop->pass_rows;
        loop->usage.rows += loop->pass_rows;
    }
    if (!loop->sliced || !loop->ctx->declared->counts_later) {
        keel_loop_count_chunks(loop, loop->pass_chunks,
                               loop->join.end - loop->begin - loop->pass_rows);
    } else if (!loop->shares_chunks || !loop->begin) {
        /* With shared chunks only the first slice counts, as the system needs just the number of
         * passes. */
        loop->uncounted.passes++;
        loop->uncounted.rows += loop->pass_rows;
        loop->uncounted.chunks += loop->pass_chunks;
    }
}

static void close_loop(keel_loop *loop, bool finished)
{
    keel_hold **link = &loop->ctx->holds;
    while (*link != &loop->hold)
        link = &(*link)->next;
    *link = loop->hold.next;
    loop->phase = KEEL_LOOP_CLOSED;
    if (loop->flags)
        keel_loop_mark_columns_dirty(loop, false);
    if (loop->has_windows)
        keel_loop_close_windows(loop);
    count_pass(loop, finished);
    loop->pass_rows = loop->pass_chunks = 0;
}

void keel_loop_flag(keel_loop *loop, const unsigned char *chunk, size_t rows)
{
    const keel_bound_view *bound = &loop->join.bound;
    for (size_t i = 0; i < bound->view->term_count; i++) {
        const keel_flat_term *term = &bound->view->terms[i];
        keel_storage *storage = bound->storages[i];
        if (term->kind != KEEL_TERM_WRITE || !storage->modified.rows || !storage->size ||
            !keel_chunk_word(chunk, term->word))
            continue;
        size_t count = term->single ? 1 : rows;
        keel_stamps_set_range(&storage->modified,
                              keel_storage_row_at(storage, keel_chunk_word(chunk, term->word)),
                              count, loop->ctx->tick);
        loop->counts.rows_flagged += count;
    }
}

/* Counts and flags the first `used` ready chunks. If `last_rows` is not 0, only that many rows of
 * the last one were used. */
KEEL_OUT_OF_LINE static void count_and_flag(keel_loop *loop, size_t used, size_t last_rows)
{
    const unsigned char *chunk = loop->chunks;
    for (size_t i = 0; i < used; i++, chunk += loop->join.bound.view->chunk_size) {
        size_t rows = keel_chunk_header(chunk).count;
        if (i + 1 == used && last_rows && last_rows < rows)
            rows = last_rows;
        loop->pass_rows += rows;
        if (loop->flags) {
            keel_loop_flag(loop, chunk, rows);
            keel_loop_mark_chunk_dirty(loop, chunk, rows);
        }
    }
    loop->pass_chunks += used;
}

/* The most chunks that a loop caches. Each slice of a split system has its own cache of every view
 * but the split one, so those caches stay small. */
static size_t most_kept(const keel_loop *loop)
{
    bool duplicated = loop->ctx->slice.count > 1 && !loop->sliced;
    size_t most = (loop->join.end - loop->begin) / ROWS_PER_KEPT_CHUNK;
    return most > STREAM_CHUNKS && !duplicated && loop->repeatable ? most : STREAM_CHUNKS;
}

/* Derived columns are computed, and rows are flagged, batch by batch. Where the program can observe
 * that, the size of a batch must not depend on earlier passes. */
static size_t first_batch_limit(const keel_loop *loop)
{
    if (loop->join.bound.view->derived_count)
        return STREAM_CHUNKS;
    bool seen =
        loop->flags && (loop->ctx->declared->sees_stamps || loop->ctx->mode == KEEL_MODE_ALL);
    return loop->fragmented && !seen ? STREAM_CHUNKS : most_kept(loop);
}

/* The pointers last as long as the ready chunks do. */
static keel_status find_targets(keel_loop *loop)
{
    keel_join *join = &loop->join;
    const keel_view_record *view = join->bound.view;
    if (!view->derived_count)
        keel_arena_reset(&loop->derived);
    const void **pointers =
        keel_arena_take(&loop->derived, &loop->ctx->state->allocator,
                        join->ready_rows * view->target_count * sizeof *pointers);
    if (!pointers)
        return KEEL_ERROR_MEMORY;
    keel_chunks_find_targets(&join->bound, join->chunks.items, join->ready, pointers);
    return KEEL_OK;
}

static keel_status fill_inboxes(keel_loop *loop)
{
    keel_join *join = &loop->join;
    const keel_view_record *view = join->bound.view;
    if (!view->derived_count && !view->target_count)
        keel_arena_reset(&loop->derived);
    keel_inbox_events *cells =
        keel_arena_take(&loop->derived, &loop->ctx->state->allocator,
                        join->ready_rows * view->inbox_count * sizeof *cells);
    if (!cells)
        return KEEL_ERROR_MEMORY;
    keel_chunks_fill_inboxes(&join->bound, join->chunks.items, join->ready, cells);
    return KEEL_OK;
}

static void choose_replay(keel_loop *loop)
{
    loop->quick = !loop->sliced && !loop->flags && !loop->hold.follows_links;
    loop->brief = loop->cached && loop->quick && loop->join.lead.count < LEAST_COUNTED &&
                  loop->join.ready <= 1 && !loop->ctx->declared->cut_by_cost;
    loop->first_storage = loop->hold.storages[0];
}

KEEL_OUT_OF_LINE static keel_chunk_list next_from_join(keel_loop *loop)
{
    keel_join *join = &loop->join;
    bool first = loop->phase == KEEL_LOOP_FIRST;
    loop->phase = KEEL_LOOP_RUNNING;
    if (loop->stepping)
        keel_loop_step(loop, first);
    if (first || !keel_join_is_done(join)) {
        bool derives = join->bound.view->derived_count;
        size_t limit = first ? first_batch_limit(loop) : STREAM_CHUNKS;
        if (keel_join_fill(join, &loop->ctx->state->allocator, limit) != KEEL_OK ||
            (derives && keel_loop_derive(loop) != KEEL_OK) ||
            (loop->hold.follows_links && join->ready && find_targets(loop) != KEEL_OK) ||
            (join->bound.view->inbox_count && join->ready && fill_inboxes(loop) != KEEL_OK)) {
            keel_ctx_record(loop->ctx);
        } else {
            loop->cached = first && keel_join_is_done(join) && loop->repeatable && !derives;
            loop->fragmented = !loop->cached;
            loop->chunks = join->chunks.items;
            choose_replay(loop);
            if (join->ready)
                return (keel_chunk_list){loop->chunks, join->ready};
        }
    }
    loop->fragmented = loop->pass_chunks > most_kept(loop);
    close_loop(loop, true);
    return (keel_chunk_list){NULL, 0};
}

KEEL_OUT_OF_LINE static keel_chunk_list end_batch(keel_loop *loop)
{
    if (loop->phase == KEEL_LOOP_CLOSED)
        return (keel_chunk_list){NULL, 0};
    keel_join *join = &loop->join;
    if (loop->phase == KEEL_LOOP_RUNNING && loop->flags) {
        count_and_flag(loop, join->ready, 0);
    } else if (loop->phase == KEEL_LOOP_RUNNING) {
        loop->pass_rows += join->ready_rows;
        loop->pass_chunks += join->ready;
    }
    if (!loop->cached)
        return next_from_join(loop);
    close_loop(loop, true);
    return (keel_chunk_list){NULL, 0};
}

keel_chunk_list keel_loop_next(keel_loop *loop)
{
    if (!KEEL_LIKELY_(loop))
        return (keel_chunk_list){NULL, 0};
    const keel_join *join = &loop->join;
    if (loop->phase == KEEL_LOOP_REPLAY && KEEL_LIKELY_(join->ready)) {
        loop->phase = KEEL_LOOP_RUNNING;
        return (keel_chunk_list){loop->chunks, join->ready};
    }
    /* A closed loop's hold is in no list. */
    if (!KEEL_LIKELY_(loop->ctx->holds == &loop->hold && loop->cached && loop->brief &&
                      !loop->has_windows))
        return end_batch(loop);
    loop->ctx->holds = loop->hold.next;
    loop->phase = KEEL_LOOP_CLOSED;
    loop->counts.rows += join->ready_rows;
    loop->counts.chunks += join->ready;
    return (keel_chunk_list){NULL, 0};
}

void keel_loop_end(keel_loop *loop, size_t chunks_left, size_t rows_used)
{
    if (!loop || loop->phase == KEEL_LOOP_CLOSED)
        return;
    if (loop->sliced)
        keel_loop_check_fixed_slices(loop, "leave its loop over");
    if (loop->phase == KEEL_LOOP_RUNNING && chunks_left < loop->join.ready)
        count_and_flag(loop, loop->join.ready - chunks_left, rows_used);
    close_loop(loop, false);
}

/* It is not known how far an abandoned loop got, and the length of its batch depends on the cache.
 * So all the loop's rows count as used. */
void keel_ctx_end_loops(keel_ctx *ctx)
{
    for (keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        if (loop->phase != KEEL_LOOP_CLOSED)
            keel_loop_check_fixed_slices(loop, "leave its loop over");
        while (keel_loop_next(loop).count)
            continue;
    }
}
