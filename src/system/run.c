/* Running an actor: cutting its work into slices, calling it, and moving its window on. */
#include "storage/rows.h"
#include "system/system.h"
#include "view/loop.h"

enum {
    USUAL_SLICES = 128,
    LEAST_ROWS = 1024
};

static void enter(keel_ctx *ctx, keel_power power, uint64_t tick, const keel_parallel *parallel)
{
    ctx->power = power;
    ctx->tick = tick;
    ctx->parallel = parallel;
}

static void leave(keel_ctx *ctx)
{
    if (ctx->holds)
        keel_ctx_end_loops(ctx);
    keel_arena_reset(&ctx->scratch);
    ctx->power = KEEL_POWER_NONE;
}

keel_status keel_actor_open(keel_actor *actor, uint64_t tick, const keel_parallel *parallel)
{
    keel_ctx *ctx = &actor->first;
    ctx->status = KEEL_OK;
    actor->contexts_used = 1;
    enter(ctx, actor->exclusive ? KEEL_POWER_ALL : KEEL_POWER_DECLARED, tick, parallel);
    for (size_t i = 0; i < actor->rights.subscriptions.count; i++) {
        keel_subscription *subscription = actor->rights.subscriptions.items[i];
        subscription->until = keel_channel_next(subscription->reader.channel);
        if (subscription->kind == KEEL_USE_INBOX)
            KEEL_TRY_IN(ctx, keel_inbox_build(&subscription->inbox, &subscription->reader,
                                              &ctx->state->allocator, parallel));
    }
    return KEEL_OK;
}

static void settle(keel_actor *actor)
{
    keel_ctx *ctx = &actor->first;
    const keel_storages *storages = actor->exclusive ? &ctx->state->attended : &actor->watched;
    for (size_t i = 0; keel_actor_is_split(actor) && i < storages->count; i++)
        keel_storage_lend_many(storages->items[i]);
    for (size_t i = 0; i < storages->count; i++) {
        if (keel_rows_settle_watchers(storages->items[i], ctx->tick) != KEEL_OK) {
            ctx->power = KEEL_POWER_DECLARED;
            keel_ctx_record(ctx);
            ctx->power = KEEL_POWER_NONE;
        }
    }
}

keel_status keel_actor_close(keel_actor *actor, bool advance)
{
    leave(&actor->first);
    settle(actor);
    actor->first.counters.runs++;
    for (size_t i = 0; i < actor->contexts_used; i++) {
        if (actor->contexts.items[i]->status != KEEL_OK) {
            actor->failure = &actor->contexts.items[i]->error;
            return actor->failure->status;
        }
    }
    if (!advance)
        return KEEL_OK;
    actor->rights.since = actor->first.tick;
    for (size_t i = 0; i < actor->rights.subscriptions.count; i++) {
        keel_subscription *subscription = actor->rights.subscriptions.items[i];
        /* Its own removals are direct writes, which it does not see again. */
        bool events = subscription->reader.channel == &subscription->storage->events;
        subscription->reader.position =
            events ? subscription->until : keel_channel_next(subscription->reader.channel);
    }
    return KEEL_OK;
}

/* Slices that may run at the same time: all of a system's, or those of one depth. */
typedef struct wave {
    keel_actor *actor;
    keel_ctx *const *contexts;
    uint64_t tick;
    const keel_parallel *parallel;
    size_t begin, end, grain, count, depth;
} wave;

static void cut(wave *slices, size_t begin, size_t end)
{
    const keel_actor *actor = slices->actor;
    size_t size = end - begin;
    size_t grain = actor->grain;
    if (!grain && actor->split) {
        /* A power of two, so that slices keep their bounds while the row count drifts. */
        for (grain = LEAST_ROWS; size / USUAL_SLICES + (size % USUAL_SLICES != 0) > grain;)
            grain *= 2;
    }
    size_t most = actor->grain ? KEEL_MAX_SLICES : USUAL_SLICES;
    size_t least = size / most + (size % most != 0);
    slices->grain = grain > least ? grain : least;
    slices->count = size ? (size - 1) / slices->grain + 1 : 0;
    slices->begin = begin;
    slices->end = end;
}

static void run_slice(void *argument, size_t index)
{
    const wave *slices = argument;
    keel_ctx *ctx = slices->contexts[index];
    size_t begin = slices->begin + index * slices->grain;
    size_t end = slices->end - begin > slices->grain ? begin + slices->grain : slices->end;
    ctx->slice = (keel_slice){index, slices->count, begin, end, slices->depth};
    /* The first goes on in the context of the depth before, or of the system's own start. */
    if (index)
        ctx->status = KEEL_OK;
    enter(ctx, KEEL_POWER_DECLARED, slices->tick, slices->parallel);
    slices->actor->run(ctx);
    leave(ctx);
}

/* Finds the waves' positions, and returns how many waves there are. */
static keel_status measure(keel_actor *actor, size_t *size, size_t *wave_count)
{
    keel_ctx *ctx = &actor->first;
    *wave_count = 1;
    if (actor->by_depth) {
        KEEL_TRY_IN(ctx, keel_depths_update(&actor->depths, ctx->state, actor->split));
        actor->driver = (keel_driver){.count = actor->depths.entities.count,
                                      .list = actor->depths.entities.items};
        *wave_count = actor->depths.ends.count;
    } else if (actor->split) {
        keel_storage *storages[KEEL_MAX_TERMS];
        keel_view_find_storages(actor->split, ctx->state, storages);
        actor->driver = keel_driver_choose(actor->split, storages);
        *size = actor->driver.count;
    } else {
        ctx->slice = (keel_slice){.count = 1};
        *size = actor->range_of ? actor->range_of(ctx) : actor->range;
    }
    return ctx->status;
}

static void cut_wave(wave *slices, size_t depth, size_t size)
{
    const uint32_t *ends = slices->actor->depths.ends.items;
    slices->depth = depth;
    if (slices->actor->by_depth)
        cut(slices, depth ? ends[depth - 1] : 0, ends[depth]);
    else
        cut(slices, 0, size);
}

static keel_status run_waves(keel_actor *actor, uint64_t tick, const keel_parallel *parallel)
{
    wave slices = {.actor = actor, .tick = tick, .parallel = parallel};
    size_t size = 0;
    size_t wave_count;
    KEEL_TRY(measure(actor, &size, &wave_count));
    size_t total = 1;
    for (size_t depth = 0; depth < wave_count; depth++) {
        cut_wave(&slices, depth, size);
        total += slices.count ? slices.count - 1 : 0;
    }
    KEEL_TRY_IN(&actor->first, keel_actor_add_contexts(actor, total));
    leave(&actor->first);
    actor->contexts_used = total;
    slices.contexts = actor->contexts.items;
    for (size_t depth = 0; depth < wave_count; depth++) {
        cut_wave(&slices, depth, size);
        keel_parallel_run(parallel, slices.count, run_slice, &slices);
        slices.contexts += slices.count ? slices.count - 1 : 0;
    }
    return KEEL_OK;
}

/* A plan lets pass a unique that an earlier step might set, and an earlier step may delete one. */
static keel_status check_uniques(keel_actor *actor)
{
    for (size_t i = 0; i < actor->uniques.count; i++)
        if (!actor->uniques.items[i]->count)
            return KEEL_REFUSE(&actor->first, KEEL_ERROR_MISSING,
                               "it needs the unique '%s', which the world lacks at its turn",
                               actor->uniques.items[i]->type->name);
    return KEEL_OK;
}

keel_status keel_actor_run_fully(keel_actor *actor, uint64_t tick, const keel_parallel *parallel)
{
    if (keel_actor_open(actor, tick, parallel) == KEEL_OK && check_uniques(actor) == KEEL_OK) {
        if (keel_actor_is_split(actor))
            run_waves(actor, tick, parallel);
        else
            actor->run(&actor->first);
    }
    return keel_actor_close(actor, true);
}

bool keel_actor_reaches(const keel_ctx *ctx, keel_entity entity, bool to_write)
{
    const keel_actor *actor = keel_actor_of(ctx);
    size_t position;
    if (actor->by_depth) {
        const keel_depths *depths = &actor->depths;
        size_t index = keel_entity_index(entity);
        position = (index < depths->places.count ? depths->places.items[index] : 0) - (size_t)1;
        size_t depth_begin = ctx->slice.depth ? depths->ends.items[ctx->slice.depth - 1] : 0;
        if (!to_write && (position < depth_begin || position == SIZE_MAX))
            return true;
    } else {
        keel_storage *storages[KEEL_MAX_TERMS];
        for (size_t i = actor->driver.first; i < actor->driver.first + actor->driver.size; i++)
            storages[i] = keel_state_find(ctx->state, actor->split->terms[i].type);
        position = keel_driver_position(&actor->driver, storages, entity);
    }
    return position >= ctx->slice.begin && position < ctx->slice.end;
}
