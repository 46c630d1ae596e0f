/* Loops: handing out a join's chunks in batches, then counting and flagging what was used.
 *
 * A pass with long chunks is one batch, kept for the next pass as long as no storage changes its
 * shape. Short chunks would cost more to keep than to find, so they stream through a small batch.
 */
#include "view/loop.h"

#include "view/mail.h"
#include "view/properties.h"
#include "view/targets.h"

enum {
    /* In nominal nanoseconds. */
    BREAK_COST = 3,       /* For each term, at each chunk after a pass's first. */
    MISSES_PER_BREAK = 8, /* Longer gaps are in joins that are cached, where they cost nothing. */

    LEAST_COUNTED = KEEL_BLOCK_ROWS, /* Positions. No order makes a shorter join much faster. */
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
    /* A system may go over another view once a slice or a chunk. */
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
    } else if (!loop->borrows || !loop->begin) {
        /* Of lent chunks, the system needs to know only how many passes there were. */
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
        keel_loop_shut_windows(loop);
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

/* Counts and flags the first `used` of the ready chunks; of the last, `last_rows` rows if not 0. */
KEEL_OUT_OF_LINE static void account(keel_loop *loop, size_t used, size_t last_rows)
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

/* Each slice of a split system has its own copy of the other views, so those stay small. */
static size_t most_kept(const keel_loop *loop)
{
    bool duplicated = loop->ctx->slice.count > 1 && !loop->sliced;
    size_t most = (loop->join.end - loop->begin) / ROWS_PER_KEPT_CHUNK;
    return most > STREAM_CHUNKS && !duplicated && loop->repeatable ? most : STREAM_CHUNKS;
}

/* Derived columns are computed, and rows are flagged, batch by batch. Where that can be seen, no
 * history may decide the batches. */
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

static keel_status find_mail(keel_loop *loop)
{
    keel_join *join = &loop->join;
    const keel_view_record *view = join->bound.view;
    if (!view->derived_count && !view->target_count)
        keel_arena_reset(&loop->derived);
    keel_inbox_events *mail = keel_arena_take(&loop->derived, &loop->ctx->state->allocator,
                                              join->ready_rows * view->mail_count * sizeof *mail);
    if (!mail)
        return KEEL_ERROR_MEMORY;
    keel_chunks_find_mail(&join->bound, join->chunks.items, join->ready, mail);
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
            (join->bound.view->mail_count && join->ready && find_mail(loop) != KEEL_OK)) {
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
        account(loop, join->ready, 0);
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
        keel_loop_check_cut_unseen(loop, "leave its loop over");
    if (loop->phase == KEEL_LOOP_RUNNING && chunks_left < loop->join.ready)
        account(loop, loop->join.ready - chunks_left, rows_used);
    close_loop(loop, false);
}

/* How far such a loop got is unknown, and how long its batch was depends on the cache, so all its
 * rows count as used. */
void keel_ctx_end_loops(keel_ctx *ctx)
{
    for (keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        if (loop->phase != KEEL_LOOP_CLOSED)
            keel_loop_check_cut_unseen(loop, "leave its loop over");
        while (keel_loop_next(loop).count)
            continue;
    }
}
