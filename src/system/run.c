/* Running a system: cutting its work into slices, calling it, and advancing its tracking window. */
#include "command/local.h"
#include "command/queue.h"
#include "event/accumulate.h"
#include "storage/rows.h"
#include "system/confine.h"
#include "system/cut.h"
#include "view/inboxes.h"
#include "view/loop.h"

enum {
    RUNS_PER_STEPPED_RUN = 16
};

static void enter(keel_ctx *ctx, keel_access_mode mode, uint64_t tick,
                  const keel_parallel *parallel)
{
    ctx->mode = mode;
    ctx->tick = tick;
    ctx->parallel = parallel;
}

static void leave(keel_ctx *ctx)
{
    if (ctx->holds)
        keel_ctx_end_loops(ctx);
    keel_arena_reset(&ctx->scratch);
    ctx->mode = KEEL_MODE_NONE;
}

keel_status keel_system_state_open(keel_system_state *system, uint64_t tick,
                                   const keel_parallel *parallel)
{
    keel_ctx *ctx = &system->first;
    ctx->status = KEEL_OK;
    ctx->number = 0;
    for (size_t i = 0; system->slice_failed && i < system->contexts_used; i++)
        system->contexts.items[i]->status = KEEL_OK;
    atomic_store_explicit(&system->slice_failed, false, memory_order_relaxed);
    system->contexts_used = 1;
    enter(ctx, system->exclusive ? KEEL_MODE_ALL : KEEL_MODE_DECLARED, tick, parallel);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++)
        KEEL_TRY_IN(ctx, keel_subscription_open(system->declared.subscriptions.items[i], parallel));
    for (keel_reaction *reaction = system->reactions; reaction; reaction = reaction->next)
        KEEL_TRY_IN(ctx, keel_reaction_open(reaction, ctx->state));
    return KEEL_OK;
}

/* Fails a context that has ended, with the calling thread's latest failure. */
static void fail_ended(keel_ctx *ctx)
{
    ctx->mode = KEEL_MODE_DECLARED;
    keel_ctx_record(ctx);
    ctx->mode = KEEL_MODE_NONE;
}

static void sync(keel_system_state *system)
{
    keel_ctx *ctx = &system->first;
    const keel_storages *storages = system->exclusive ? &ctx->state->observed : &system->watched;
    for (size_t i = 0; storages->count && i < system->contexts_used; i++)
        keel_journal_replay(&system->contexts.items[i]->journal);
    if (system->declared.accumulations.count)
        keel_accumulations_apply(system->contexts.items, system->contexts_used, ctx->parallel);
    for (size_t i = 0; keel_system_state_is_split(system) && i < storages->count; i++)
        keel_storage_mark_many_dirty(storages->items[i]);
    const keel_parallel *parallel = keel_system_state_is_split(system) ? ctx->parallel : NULL;
    for (size_t i = 0; i < storages->count; i++)
        if (keel_rows_sync_observers(storages->items[i], ctx->tick, parallel) != KEEL_OK)
            fail_ended(ctx);
}

/* A slice's own failure comes before any refused command, whichever slices shared a context. */
static keel_ctx *find_failed(keel_system_state *system)
{
    keel_ctx *const *contexts = system->contexts.items;
    size_t suspects = system->slice_failed ? system->contexts_used : 1;
    for (size_t i = 0; i < suspects; i++)
        if (contexts[i]->status != KEEL_OK)
            return contexts[i];
    for (size_t i = 0; system->declared.local && i < system->contexts_used; i++) {
        if (keel_local_check_commands(contexts[i]) != KEEL_OK) {
            fail_ended(contexts[i]);
            atomic_store_explicit(&system->slice_failed, true, memory_order_relaxed);
            return contexts[i];
        }
    }
    return NULL;
}

keel_status keel_system_state_close(keel_system_state *system, bool advance)
{
    leave(&system->first);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++)
        if (system->declared.subscriptions.items[i]->may_add)
            keel_channel_end_loan(system->declared.subscriptions.items[i]->reader.channel);
    sync(system);
    system->first.counters.runs++;
    keel_ctx *failed = find_failed(system);
    if (failed) {
        system->failure = &failed->error;
        return system->failure->status;
    }
    if (!advance)
        return KEEL_OK;
    system->declared.since = system->first.tick;
    for (keel_reaction *reaction = system->reactions; reaction; reaction = reaction->next)
        keel_reaction_advance(reaction);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        keel_subscription *subscription = system->declared.subscriptions.items[i];
        /* A system does not see its own removals again, as they count as direct writes. */
        bool events = subscription->reader.channel == &subscription->storage->events;
        subscription->reader.position =
            events ? subscription->until : keel_channel_next(subscription->reader.channel);
    }
    return KEEL_OK;
}

/* Slices that may run at the same time: all of a system's, or those of one depth. */
typedef struct wave {
    keel_system_state *system;
    keel_ctx *const *contexts;
    uint64_t tick;
    const keel_parallel *parallel;
    size_t begin, end, grain, count, depth;
    size_t first_number; /* The number of its first slice, among those of the run. */
    size_t bundles;      /* A bundle is a range of slices that one thread runs in turn. */
    bool stepping;
} wave;

static size_t grain_for(const void *user, size_t size)
{
    return keel_system_state_grain(user, size, NULL);
}

static void cut(wave *slices, size_t begin, size_t end)
{
    size_t size = end - begin;
    slices->grain = keel_system_state_grain(slices->system, size, slices->parallel);
    slices->count = size ? (size - 1) / slices->grain + 1 : 0;
    slices->begin = begin;
    slices->end = end;
}

/* Whether loops must yield one row at a time, so that a lookup can be checked against the current
 * row. With a single slice, no lookup can reach another slice's rows, so a strict world steps
 * through the rows to see whether one would with more slices. That is slow. So it steps until the
 * system has had a row, and after that only if the system makes lookups: in its first runs, and
 * then periodically. Snapshots hold the counters that decide this. */
static bool should_step(const keel_system_state *system, size_t slice_contexts)
{
    const keel_state *state = system->first.state;
    if (system->confined)
        return system->steps;
    if (!system->split || !state->options.strict)
        return false;
    if (state->verifying)
        return true;
    if (slice_contexts != 1 || system->lead.count > KEEL_LEAST_SLICE_ROWS ||
        !system->declared.shared.size)
        return false;
    keel_counters done = keel_system_state_counters(system);
    return !done.rows || (done.lookups && (done.runs < RUNS_PER_STEPPED_RUN ||
                                           done.runs % RUNS_PER_STEPPED_RUN == 0));
}

void keel_system_state_call_slice(keel_system_state *system, keel_ctx *ctx, uint64_t tick,
                                  const keel_parallel *parallel)
{
    enter(ctx, KEEL_MODE_DECLARED, tick, parallel);
    keel_system_call(system, ctx);
    leave(ctx);
    /* The end of the parallel loop publishes this. */
    if (ctx->status != KEEL_OK)
        atomic_store_explicit(&system->slice_failed, true, memory_order_relaxed);
}

static void run_slice(const wave *slices, keel_ctx *ctx, size_t index)
{
    size_t begin = slices->begin + index * slices->grain;
    size_t end = slices->end - begin > slices->grain ? begin + slices->grain : slices->end;
    ctx->slice = (keel_slice){index, slices->count, begin, end, slices->depth};
    ctx->number = (uint32_t)(slices->first_number + index);
    ctx->stepping = slices->stepping;
    ctx->reached = begin;
    for (keel_loop *loop = ctx->loops; slices->stepping && loop; loop = loop->next)
        loop->cached = false;
    keel_system_state_call_slice(slices->system, ctx, slices->tick, slices->parallel);
}

/* A run's columns push the contexts out of the cache, and fetching one takes as long as a light
 * slice. So a slice reuses the context of the slice before it, unless that slice failed. The first
 * slice of a wave uses the last context of the previous depth, or the system's first context. */
static void run_bundle(void *argument, size_t bundle)
{
    const wave *slices = argument;
    size_t index = (size_t)((uint64_t)bundle * slices->count / slices->bundles);
    size_t end = (size_t)((uint64_t)(bundle + 1) * slices->count / slices->bundles);
    for (keel_ctx *const *ctx = slices->contexts + index;; ctx += (*ctx)->status != KEEL_OK) {
        run_slice(slices, *ctx, index);
        if (++index == end)
            break;
        keel_queue_next_slice(*ctx);
    }
}

static bool can_share_contexts(const keel_system_state *system)
{
    /* A depth continues the numbering of spawns from the last slice of the previous depth, and
     * expects to find it in that slice's own context. */
    if (system->by_depth)
        return false;
    /* Otherwise each slice has a join that is cached in its own context, or is counted there. */
    return system->lead.whole ||
           (system->split && system->split->filtered && !system->declared.cut_by_cost);
}

static size_t count_bundles(const wave *slices)
{
    const keel_parallel *parallel = slices->parallel;
    size_t most = parallel && !slices->stepping && can_share_contexts(slices->system)
                      ? parallel->pieces_wanted(parallel->owner)
                      : SIZE_MAX;
    return slices->count < most ? slices->count : most;
}

/* Finds how many positions the slices divide, and how many waves there are. */
static keel_status measure(keel_system_state *system, size_t *size, size_t *wave_count)
{
    keel_ctx *ctx = &system->first;
    *wave_count = 1;
    if (system->by_depth) {
        KEEL_TRY_IN(ctx, keel_depths_update(&system->depths, ctx->state, system->split));
        system->lead = keel_depths_lead(&system->depths);
        *wave_count = system->depths.ends.count;
    } else if (system->split) {
        keel_storage *storages[KEEL_MAX_TERMS];
        keel_view_find_storages(system->split, ctx->state, storages);
        system->lead = keel_lead_choose(system->split, storages);
        keel_lead_mark_recipients(&system->lead, system->split, storages, &system->declared);
        *size = system->lead.count;
    } else {
        ctx->slice = (keel_slice){.count = 1};
        const char *outer = keel_mistakes_begin();
        *size = !system->range_of ? system->range
                : system->guard   ? keel_guarded_range(system->guard, system->range_of, ctx)
                                  : system->range_of(ctx);
        keel_ctx_end_mistakes(ctx, outer);
    }
    return ctx->status;
}

static void cut_wave(wave *slices, size_t depth, size_t size)
{
    const uint32_t *ends = slices->system->depths.ends.items;
    slices->depth = depth;
    if (slices->system->by_depth)
        cut(slices, depth ? ends[depth - 1] : 0, ends[depth]);
    else
        cut(slices, 0, size);
}

static keel_status find_all_chunks(const wave *slices)
{
    keel_system_state *system = slices->system;
    if (system->by_depth && !slices->stepping && !system->declared.sees_stamps)
        return keel_depths_find_chunks(&system->depths, system->first.state, system->split,
                                       (keel_depth_slices){&system->depths.ends, grain_for, system},
                                       &system->whole, &system->lead);
    if (!system->split || system->by_depth || slices->count < 2 || slices->stepping)
        return KEEL_OK;
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(system->split, system->first.state, storages);
    return keel_whole_join_update(&system->whole, system->split, storages, &system->lead,
                                  slices->grain);
}

static keel_status run_waves(keel_system_state *system, uint64_t tick,
                             const keel_parallel *parallel)
{
    wave slices = {.system = system, .tick = tick, .parallel = parallel};
    size_t size = 0;
    size_t wave_count;
    KEEL_TRY(measure(system, &size, &wave_count));
    size_t total = 1;
    for (size_t depth = 0; depth < wave_count; depth++) {
        cut_wave(&slices, depth, size);
        total += slices.count ? slices.count - 1 : 0;
    }
    KEEL_TRY_IN(&system->first, keel_system_state_add_contexts(system, total));
    slices.stepping = should_step(system, total);
    KEEL_TRY_IN(&system->first, find_all_chunks(&slices));
    leave(&system->first);
    if (system->declared.cut_by_cost && total > 1 && !slices.stepping)
        keel_system_state_defer_chunk_counts(system, slices.grain);
    system->contexts_used = total;
    slices.contexts = system->contexts.items;
    for (size_t depth = 0; depth < wave_count; depth++) {
        cut_wave(&slices, depth, size);
        slices.bundles = count_bundles(&slices);
        keel_parallel_run(parallel, slices.bundles, run_bundle, &slices);
        slices.first_number += slices.count ? slices.count - 1 : 0;
        slices.contexts = system->contexts.items + slices.first_number;
    }
    if (system->declared.counts_later)
        keel_system_state_count_deferred_chunks(system);
    if (wave_count == 1 && slices.bundles == 1 && !system->slice_failed)
        system->contexts_used = 1;
    return KEEL_OK;
}

/* Checks again at run time. The plan accepts a missing unique that an earlier step might set, and
 * an earlier step may also have deleted one. */
static keel_status check_uniques(keel_system_state *system)
{
    for (size_t i = 0; i < system->uniques.count; i++)
        if (!system->uniques.items[i]->count)
            return KEEL_REFUSE(&system->first, KEEL_ERROR_MISSING,
                               "it needs the unique '%s', which the world lacks at its turn",
                               system->uniques.items[i]->type->name);
    return KEEL_OK;
}

keel_status keel_system_state_run_fully(keel_system_state *system, uint64_t tick,
                                        const keel_parallel *parallel)
{
    if (system->called_at == tick) {
        system->called_at = 0;
        keel_system_state_count_deferred_chunks(system);
    } else if (keel_system_state_open(system, tick, parallel) == KEEL_OK &&
               check_uniques(system) == KEEL_OK) {
        if (keel_system_state_is_split(system))
            run_waves(system, tick, parallel);
        else
            keel_system_call(system, &system->first);
    }
    return keel_system_state_close(system, true);
}

static bool is_inside_stepping_loop(const keel_ctx *ctx)
{
    for (const keel_loop *loop = ctx->loops; loop; loop = loop->next)
        if (loop->stepping && loop->phase == KEEL_LOOP_RUNNING)
            return true;
    return false;
}

bool keel_system_state_reaches(const keel_ctx *ctx, keel_entity entity, bool to_write)
{
    const keel_system_state *system = keel_system_state_of(ctx);
    size_t position;
    if (system->confined && !system->split)
        return keel_system_state_yields(system, entity);
    if (system->confined && !is_inside_stepping_loop(ctx))
        return false;
    if (system->by_depth) {
        const keel_depths *depths = &system->depths;
        size_t index = keel_entity_index(entity);
        position = (index < depths->places.count ? depths->places.items[index] : 0) - (size_t)1;
        size_t depth_begin = ctx->slice.depth ? depths->ends.items[ctx->slice.depth - 1] : 0;
        if (!to_write && (position < depth_begin || position == SIZE_MAX))
            return true;
    } else {
        keel_storage *storages[KEEL_MAX_TERMS];
        for (size_t i = system->lead.first; i < system->lead.first + system->lead.size; i++)
            storages[i] = keel_state_find(ctx->state, system->split->terms[i].type);
        position = keel_lead_position(&system->lead, storages, entity);
    }
    if (!ctx->stepping)
        return position >= ctx->slice.begin && position < ctx->slice.end;
    /* After its loop, a slice may go back to the rows that it was given. */
    return position < ctx->reached &&
           position >= (is_inside_stepping_loop(ctx) ? ctx->reached - 1 : ctx->slice.begin);
}
