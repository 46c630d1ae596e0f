/* Beginning a loop: from its cached chunks, from chunks that its system has found for all slices,
 * or with a new join. */
#include "view/loop.h"
#include "view/properties.h"
#include "view/whole.h"

KEEL_INLINE_ uint64_t sum_shapes(const keel_hold *hold)
{
    /* A view has at least one term. The second exit keeps compilers from vectorising a loop that
     * usually has two or three iterations. */
    uint64_t shape = 0;
    for (size_t i = 0; i < KEEL_MAX_TERMS; i++) {
        shape += hold->storages[i]->shape;
        if (i + 1 == hold->count)
            break;
    }
    return shape;
}

static uint64_t shape_of(const keel_hold *hold)
{
    uint64_t shape = sum_shapes(hold);
    for (size_t i = 0; hold->follows_links && i < hold->count; i++)
        shape += hold->storages[i]->revision;
    return shape;
}

static bool flags_columns(const keel_bound_view *bound)
{
    for (size_t i = 0; bound->view->writes && i < bound->view->term_count; i++)
        if (bound->view->terms[i].kind == KEEL_TERM_WRITE && bound->storages[i]->modified.rows)
            return true;
    return false;
}

static keel_loop *open_loop(keel_loop *loop, keel_loop_phase phase)
{
    loop->phase = phase;
    loop->hold.next = loop->ctx->holds;
    loop->ctx->holds = &loop->hold;
    if (loop->flags)
        keel_loop_mark_columns_dirty(loop, true);
    return loop;
}

static keel_loop *open_afresh(keel_loop *loop)
{
    loop->shape = shape_of(&loop->hold);
    loop->flags = flags_columns(&loop->join.bound);
    loop->shares_chunks = false;
    return open_loop(loop, KEEL_LOOP_FIRST);
}

static bool can_replay(const keel_loop *loop)
{
    const keel_slice *slice = &loop->ctx->slice;
    return loop->cached && !loop->shares_chunks && loop->shape == shape_of(&loop->hold) &&
           (!loop->sliced || (loop->begin == slice->begin && loop->join.end == slice->end));
}

/* A chunk points to its own loop's flaggers, so a loop with flaggers must copy shared chunks. */
KEEL_OUT_OF_LINE static bool copy_chunks(keel_loop *loop)
{
    keel_join *join = &loop->join;
    const keel_view_record *view = join->bound.view;
    if (!KEEL_ARRAY_RESERVE(&loop->ctx->state->allocator, &join->chunks,
                            join->ready * view->chunk_size)) {
        keel_ctx_record(loop->ctx);
        return false;
    }
    loop->chunks = memcpy(join->chunks.items, loop->chunks, join->ready * view->chunk_size);
    for (uint64_t left = view->masks.flagged; left; left &= left - 1) {
        int term = __builtin_ctzll(left);
        for (size_t i = 0; i < join->ready; i++)
            keel_chunk_set_word(join->chunks.items + i * view->chunk_size,
                                view->terms[term].word + 1U, &join->bound.flaggers[term]);
    }
    return true;
}

/* Opens a slice's loop on its share of the chunks of `whole`. The loop has been planned for the
 * storages' present shapes. */
KEEL_INLINE_ keel_loop *open_shared(keel_loop *loop, const keel_whole_join *whole)
{
    const keel_slice *slice = &loop->ctx->slice;
    keel_slice_chunks own = keel_whole_join_slice(whole, slice);
    loop->begin = slice->begin;
    loop->join.end = slice->end;
    loop->join.ready = own.count;
    loop->join.ready_rows = own.rows;
    loop->chunks = whole->chunks.items + own.offset;
    if (loop->join.bound.view->masks.flagged && own.count && !copy_chunks(loop))
        return NULL;
    return open_loop(loop, KEEL_LOOP_REPLAY);
}

/* Null unless the loop is a slice's, and its system has found the chunks of all slices. */
static inline const keel_whole_join *whole_of(const keel_loop *loop)
{
    return loop->sliced ? loop->ctx->declared->split_lead->whole : NULL;
}

KEEL_OUT_OF_LINE static keel_loop *begin_checked(keel_ctx *ctx, const keel_view *view)
{
    keel_loop *loop = keel_loop_find(ctx, view);
    const keel_whole_join *whole = loop ? whole_of(loop) : NULL;
    if (loop && !whole && can_replay(loop))
        return open_loop(loop, KEEL_LOOP_REPLAY);
    if (!loop || keel_loop_check_writes(loop) != KEEL_OK || keel_loop_plan(loop) != KEEL_OK)
        return NULL;
    if (!whole)
        return open_afresh(loop);
    loop->shape = whole->shape;
    loop->flags = flags_columns(&loop->join.bound);
    loop->shares_chunks = loop->cached = true;
    return open_shared(loop, whole);
}

/* `loop` is the first in the context's list, is closed, and belongs to `view`. */
KEEL_OUT_OF_LINE static keel_loop *begin_again(keel_ctx *ctx, const keel_view *view,
                                               keel_loop *loop)
{
    const keel_whole_join *whole = whole_of(loop);
    if (whole && loop->shares_chunks && loop->shape == whole->shape)
        return open_shared(loop, whole);
    return !whole && can_replay(loop) ? open_loop(loop, KEEL_LOOP_REPLAY)
                                      : begin_checked(ctx, view);
}

/* The short path calls nothing, and so saves no registers. */
keel_loop *keel_loop_begin(keel_ctx *ctx, const keel_view *view)
{
    keel_loop *loop = ctx && view && ctx->mode ? ctx->loops : NULL;
    if (!loop || loop->view_id != view->id || loop->phase != KEEL_LOOP_CLOSED)
        return begin_checked(ctx, view);
    if (!loop->cached || !loop->quick)
        return begin_again(ctx, view, loop);
    if (loop->shape != (KEEL_LIKELY_(loop->hold.count == 1) ? loop->first_storage->shape
                                                            : sum_shapes(&loop->hold)))
        return begin_checked(ctx, view);
    loop->phase = KEEL_LOOP_REPLAY;
    loop->hold.next = ctx->holds;
    ctx->holds = &loop->hold;
    return loop;
}

keel_loop *keel_loop_open_list(keel_loop *loop, const keel_entity *entities, size_t count)
{
    loop->join.lead = (keel_lead){.count = count, .list = entities};
    loop->join.bound.since = loop->ctx->declared->since;
    loop->cached = false;
    loop->repeatable = loop->stepping = false;
    loop->begin = 0;
    keel_join_start(&loop->join, 0, count);
    return open_afresh(loop);
}

keel_loop *keel_loop_begin_list(keel_ctx *ctx, const keel_view *view, const keel_entity *entities,
                                size_t count)
{
    keel_loop *loop = keel_loop_find(ctx, view);
    if (!loop || keel_loop_check_writes(loop) != KEEL_OK ||
        keel_loop_check_uniques(loop) != KEEL_OK)
        return NULL;
    if (keel_loop_check_fixed_slices(loop, "go over a list in") != KEEL_OK)
        return NULL;
    if (count && !entities) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the list of entities is null");
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if ((loop->limited || (entities[i].bits & KEEL_PENDING_BIT)) &&
            keel_loop_check_reach(loop, entities[i]) != KEEL_OK)
            return NULL;
    return keel_loop_open_list(loop, entities, count);
}
