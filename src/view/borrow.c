/* Borrowing a view: checking that a context may use it, and finding or making its loop. */
#include "event/subscription.h"
#include "view/inboxes.h"
#include "view/loop.h"
#include "view/targets.h"

static size_t loop_size(const keel_view_record *view)
{
    return sizeof(keel_loop) + view->held_count * sizeof(keel_storage *) +
           (view->masks.flagged ? view->term_count * sizeof(keel_flagger) : 0);
}

void keel_ctx_release_loops(keel_ctx *ctx)
{
    while (ctx->loops) {
        keel_loop *loop = ctx->loops;
        ctx->loops = loop->next;
        KEEL_ARRAY_RELEASE(&ctx->state->allocator, &loop->join.chunks);
        KEEL_ARRAY_RELEASE(&ctx->state->allocator, &loop->order);
        keel_arena_release(&loop->derived, &ctx->state->allocator);
        keel_release(&ctx->state->allocator, loop, loop_size(loop->join.bound.view), 1,
                     KEEL_CACHE_LINE);
    }
}

void keel_ctx_survey_loops(keel_ctx *ctx, keel_survey *survey)
{
    survey->part = KEEL_MEMORY_VIEWS;
    for (keel_loop *loop = ctx->loops; loop && survey->purpose != KEEL_SURVEY_DECAY;
         loop = loop->next) {
        keel_survey_count(survey, loop_size(loop->join.bound.view));
        KEEL_SURVEY_SPARE(survey, &loop->join.chunks);
        KEEL_SURVEY_SPARE(survey, &loop->order);
        keel_arena_survey(&loop->derived, survey);
        if (survey->purpose == KEEL_SURVEY_TRIM)
            loop->cached = loop->shares_chunks = false;
    }
}

static void add_counts(keel_loop *sum, const keel_loop *loop)
{
    sum->counts.rows += loop->counts.rows;
    sum->counts.chunks += loop->counts.chunks;
    sum->counts.lookups += loop->counts.lookups;
    sum->counts.rows_flagged += loop->counts.rows_flagged;
    sum->usage.scanned += loop->usage.scanned;
    sum->usage.rows += loop->usage.rows;
    sum->usage.breaks += loop->usage.breaks;
    sum->wasted += loop->wasted;
}

void keel_ctx_inherit_loops(keel_ctx *to, keel_ctx *ctx)
{
    for (keel_loop **link = &ctx->loops, *loop; (loop = *link);) {
        keel_loop **twin = &to->loops;
        while (*twin && (*twin)->view_id != loop->view_id)
            twin = &(*twin)->next;
        if (*twin) {
            add_counts(*twin, loop);
            link = &loop->next;
            continue;
        }
        *link = loop->next;
        *twin = loop;
        loop->next = NULL;
        loop->ctx = to;
        loop->cached = loop->shares_chunks = false;
    }
}

static void survey_world_loops(keel_state *state, keel_survey *survey)
{
    keel_ctx_survey_loops(&state->root, survey);
}

static void release_world_loops(keel_state *state)
{
    keel_ctx_release_loops(&state->root);
}

keel_status keel_view_check_tracking(const keel_view_record *view, keel_storage *const *storages)
{
    static const char *const names[] = {"INSERTED", "MODIFIED", "CHANGED"};
    for (size_t i = 0; i < view->held_count; i++) {
        keel_term_kind kind = view->terms[i].kind;
        if (keel_term_is_filter(kind) &&
            ((kind != KEEL_TERM_MODIFIED && !storages[i]->inserted.rows) ||
             (kind != KEEL_TERM_INSERTED && !keel_storage_tracks_modified(storages[i]))))
            return KEEL_FAIL(KEEL_ERROR_ACCESS,
                             "view '%s' needs changes of '%s' that are not tracked: first call "
                             "keel_storage_track(world, KEEL_TYPE(%s), KEEL_TRACK_%s)",
                             view->view.name, storages[i]->type->name, storages[i]->type->name,
                             names[kind - KEEL_TERM_INSERTED]);
    }
    return KEEL_OK;
}

static keel_status check_declared(const keel_ctx *ctx, const keel_view_record *view)
{
    if (ctx->mode == KEEL_MODE_ALL)
        return KEEL_OK;
    for (size_t i = 0; i < ctx->declared->uses.count; i++)
        if (ctx->declared->uses.items[i].view == &view->view)
            return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_ACCESS,
                     "cannot use view '%s' (of '%s'%s): add KEEL_BORROWS(%s) to its uses",
                     view->view.name, view->terms[0].type->name,
                     view->term_count > 1 ? " and more" : "", view->view.name);
}

static keel_status add_loop(keel_ctx *ctx, const keel_view_record *view, keel_loop **added)
{
    keel_storage *storages[KEEL_MAX_TERMS];
    KEEL_TRY(check_declared(ctx, view));
    /* Only a context that runs alone can come here with a storage still missing. */
    for (size_t i = 0; i < view->held_count; i++)
        KEEL_TRY(keel_state_storage(ctx->state, view->terms[i].type, &storages[i]));
    for (size_t i = 0; i < view->derived_count; i++) {
        keel_storage *derived;
        KEEL_TRY(keel_state_storage(ctx->state, view->derived[i].type, &derived));
    }
    for (size_t i = 0; i < view->inbox_count; i++)
        if (!keel_ctx_inbox_subscription(ctx, view->inboxes[i].type))
            return keel_error_status();
    KEEL_TRY(keel_view_check_tracking(view, storages));
    keel_loop *loop =
        keel_allocate_zeroed(&ctx->state->allocator, loop_size(view), 1, KEEL_CACHE_LINE);
    if (!loop)
        return KEEL_ERROR_MEMORY;
    keel_bound_view *bound = &loop->join.bound;
    bound->view = view;
    bound->declared = ctx->declared;
    bound->flaggers = (keel_flagger *)(loop + 1);
    bound->storages =
        (keel_storage **)(bound->flaggers + (view->masks.flagged ? view->term_count : 0));
    for (size_t i = 0; i < view->held_count; i++) {
        bound->storages[i] = storages[i];
        if (view->masks.flagged >> i & 1)
            bound->flaggers[i] = (keel_flagger){.loop = loop, .storage = storages[i]};
        if (keel_term_reads_rows(&view->terms[i]))
            loop->limited |= keel_bitset_has_inline(&ctx->declared->shared, storages[i]->resource);
    }
    loop->view_id = view->view.id;
    loop->ctx = ctx;
    loop->sliced = ctx->declared->split == &view->view;
    loop->limited |= loop->sliced && ctx->declared->confined_to;
    loop->hold =
        (keel_hold){NULL, bound->storages, (uint32_t)view->held_count, view->target_count != 0};
    keel_loop **link = &ctx->loops;
    for (keel_loop *other = ctx->loops; loop->sliced && other; other = other->next)
        if (other->sliced)
            link = &other->next;
    loop->inner = link != &ctx->loops;
    loop->next = *link;
    *added = *link = loop;
    if (ctx == &ctx->state->root)
        ctx->state->extensions[KEEL_EXTENSION_LOOPS] =
            (keel_extension){.destroy = release_world_loops, .survey = survey_world_loops};
    return KEEL_OK;
}

keel_loop *keel_loop_find(keel_ctx *ctx, const keel_view *view)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return NULL;
    const keel_view_record *record = keel_view_record_of(view);
    for (keel_loop **link = &ctx->loops; record && *link; link = &(*link)->next) {
        keel_loop *loop = *link;
        if (loop->view_id == record->view.id && loop->phase == KEEL_LOOP_CLOSED) {
            if (loop->inner)
                return loop;
            /* To the front, where the next search starts. */
            *link = loop->next;
            loop->next = ctx->loops;
            return ctx->loops = loop;
        }
    }
    keel_loop *added = NULL;
    if (!record || add_loop(ctx, record, &added) != KEEL_OK)
        keel_ctx_record(ctx);
    return added;
}

keel_status keel_loop_check_uniques(const keel_loop *loop)
{
    const keel_bound_view *bound = &loop->join.bound;
    for (size_t i = 0; i < bound->view->term_count; i++) {
        const keel_flat_term *term = &bound->view->terms[i];
        if (keel_term_needs_unique(term) && !bound->storages[i]->count)
            return KEEL_REFUSE(loop->ctx, KEEL_ERROR_MISSING,
                               "view '%s' needs the unique '%s', which the world lacks",
                               bound->view->view.name, term->type->name);
    }
    return KEEL_OK;
}

keel_status keel_loop_check_reach(const keel_loop *loop, keel_entity entity)
{
    keel_ctx *ctx = loop->ctx;
    const keel_bound_view *bound = &loop->join.bound;
    if (entity.bits & KEEL_PENDING_BIT)
        return keel_ctx_refuse_pending(ctx);
    for (size_t i = 0; loop->limited && i < bound->view->term_count; i++) {
        const keel_flat_term *term = &bound->view->terms[i];
        if (keel_term_reads_rows(term) &&
            keel_storage_row(bound->storages[i], entity) != KEEL_NO_ROW)
            KEEL_TRY(
                keel_ctx_check_row(ctx, bound->storages[i], entity, keel_term_writes(term->kind)));
    }
    for (size_t i = 0; loop->limited && i < bound->view->target_count; i++) {
        const keel_target_column *column = &bound->view->targets[i];
        const keel_storage *storage = bound->storages[column->value_term];
        if (keel_storage_row(bound->storages[column->link_term], entity) == KEEL_NO_ROW)
            continue;
        keel_entity target = keel_target_of(column, bound->storages, entity);
        if (keel_storage_row(storage, target) != KEEL_NO_ROW)
            KEEL_TRY(keel_ctx_check_row(ctx, storage, target, false));
    }
    return KEEL_OK;
}

keel_status keel_loop_check_fixed_slices(const keel_loop *loop, const char *action)
{
    if (!loop->sliced || !loop->ctx->declared->cut_by_cost)
        return KEEL_OK;
    return KEEL_REFUSE(loop->ctx, KEEL_ERROR_ACCESS,
                       "cannot %s view '%s', as it is confined and its slices follow measured "
                       "time: treat each row by itself, or give it a .grain",
                       action, loop->join.bound.view->view.name);
}

keel_status keel_loop_check_writes(const keel_loop *loop)
{
    const keel_view_record *view = loop->join.bound.view;
    if (!view->writes || !loop->ctx->declared->read_only)
        return KEEL_OK;
    return KEEL_REFUSE(loop->ctx, KEEL_ERROR_ACCESS,
                       "a condition may count view '%s', but not visit it, as it writes",
                       view->view.name);
}

keel_status keel_loop_plan(keel_loop *loop)
{
    keel_ctx *ctx = loop->ctx;
    keel_join *join = &loop->join;
    if (loop->limited && !loop->sliced)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "cannot go over all of view '%s', as its slices write one of those "
                           "types: do that in another system",
                           join->bound.view->view.name);
    if (loop->inner && (ctx->state->options.strict || ctx->declared->confined_to))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "cannot go over view '%s' inside its own loop, as it is split by that "
                           "view and would see only one slice: read all rows through a second "
                           "view of types that it does not write, or do not split it",
                           join->bound.view->view.name);
    KEEL_TRY(keel_loop_check_uniques(loop));
    join->bound.since = ctx->declared->since;
    join->lead = loop->sliced ? *ctx->declared->split_lead
                              : keel_lead_choose(join->bound.view, join->bound.storages);
    if (join->bound.view->inbox_count && !loop->sliced && ctx->slice.count == 1)
        keel_lead_mark_recipients(&join->lead, join->bound.view, join->bound.storages,
                                  ctx->declared);
    loop->cached = false;
    loop->stepping = ctx->stepping && loop->sliced && ctx->declared->shared.size;
    loop->repeatable =
        !join->bound.view->filtered && !(loop->sliced && join->lead.list) && !loop->stepping;
    loop->begin = loop->sliced ? ctx->slice.begin : 0;
    keel_join_start(join, loop->begin, loop->sliced ? ctx->slice.end : join->lead.count);
    return KEEL_OK;
}

void keel_loop_step(keel_loop *loop, bool first)
{
    keel_join *join = &loop->join;
    keel_ctx *ctx = loop->ctx;
    for (size_t at = first ? loop->begin : join->end; at < ctx->slice.end; at++) {
        keel_join_start(join, at, at + 1);
        if (keel_join_count(join, 1)) {
            keel_join_start(join, at, at + 1);
            ctx->reached = at + 1;
            return;
        }
    }
}
