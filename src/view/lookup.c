/* Counting a view's rows and looking up one entity, without opening a loop. */
#include "view/inboxes.h"
#include "view/properties.h"
#include "view/targets.h"

/* Works on a copy of the loop, so that the loop's cached chunks stay valid. */
static size_t count_rows(keel_ctx *ctx, const keel_view *view, size_t enough)
{
    const keel_loop *loop = keel_loop_find(ctx, view);
    if (!loop || keel_loop_check_fixed_slices(loop, "count the rows of") != KEEL_OK)
        return 0;
    keel_loop copy = *loop;
    return keel_loop_plan(&copy) == KEEL_OK ? keel_join_count(&copy.join, enough) : 0;
}

size_t keel_view_count(keel_ctx *ctx, const keel_view *view)
{
    return count_rows(ctx, view, SIZE_MAX);
}

bool keel_view_is_empty(keel_ctx *ctx, const keel_view *view)
{
    return count_rows(ctx, view, 1) == 0;
}

/* The address of a stored copy of the handle, which stays valid as long as the chunk's columns do.
 * Null if the entity is in none of the view's storages. */
static const keel_entity *stored_handle(const keel_bound_view *bound, keel_entity entity)
{
    static const keel_entity holder_of_uniques;
    for (size_t i = 0; i < bound->view->term_count; i++) {
        uint32_t row = keel_storage_row(bound->storages[i], entity);
        if (row != KEEL_NO_ROW && !bound->view->terms[i].single)
            return &bound->storages[i]->entities[row];
    }
    return bound->view->single && !entity.bits ? &holder_of_uniques : NULL;
}

static bool find_targets(keel_ctx *ctx, const keel_bound_view *bound, unsigned char *chunk)
{
    const void **pointers =
        keel_arena_take_aligned(&ctx->scratch, &ctx->state->allocator,
                                bound->view->target_count * sizeof *pointers, _Alignof(void *));
    if (pointers)
        keel_chunks_find_targets(bound, chunk, 1, pointers);
    else
        keel_ctx_record(ctx);
    return pointers != NULL;
}

static bool fill_inboxes(keel_ctx *ctx, const keel_bound_view *bound, unsigned char *chunk)
{
    keel_inbox_events *cells = keel_arena_take_aligned(&ctx->scratch, &ctx->state->allocator,
                                                       bound->view->inbox_count * sizeof *cells,
                                                       _Alignof(keel_inbox_events));
    if (cells)
        keel_chunks_fill_inboxes(bound, chunk, 1, cells);
    else
        keel_ctx_record(ctx);
    return cells != NULL;
}

bool keel_view_lookup(keel_ctx *ctx, const keel_view *view, keel_entity entity, void *chunk)
{
    keel_loop *loop = keel_loop_find(ctx, view);
    if (!loop || keel_loop_check_writes(loop) != KEEL_OK ||
        keel_loop_check_uniques(loop) != KEEL_OK || keel_loop_check_reach(loop, entity) != KEEL_OK)
        return false;
    if (!chunk) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the chunk is null");
        return false;
    }
    keel_bound_view *bound = &loop->join.bound;
    bound->since = ctx->declared->since;
    loop->counts.lookups++;
    keel_match match;
    const keel_entity *handle = stored_handle(bound, entity);
    if (!handle)
        return false;
    keel_match_entities(&match, bound, handle, 1);
    if (!match.kept)
        return false;
    keel_match_write_chunks(&match, bound, chunk);
    if (bound->view->derived_count && keel_loop_derive_row(loop, chunk) != KEEL_OK)
        return false;
    if (bound->view->target_count && !find_targets(ctx, bound, chunk))
        return false;
    if (bound->view->inbox_count && !fill_inboxes(ctx, bound, chunk))
        return false;
    if (bound->view->writes) {
        keel_loop_flag(loop, chunk, 1);
        keel_loop_mark_row_dirty(loop, entity);
    }
    return true;
}
