/* The steps of a run that are not systems: its start and end, deliveries and flushes. */
#include "system/frame.h"

#include "command/queue.h"
#include "storage/rows.h"
#include "system/trace.h"
#include "world/memory.h"

/* Frees the older half of the tick gaps, by converting their local ticks to shared ones. Shared
 * ticks cannot tell one local step from the next, so a local system whose tracking window starts
 * that long ago has it start one tick earlier. */
static void forget_old_gaps(keel_state *state)
{
    keel_tick_gaps *gaps = &state->gaps;
    size_t old = gaps->count / 2;
    uint64_t end = gaps->items[old].first;
    for (size_t i = 0; i < state->storages.count; i++)
        keel_tick_share_stamps(gaps, state->storages.items[i], end);
    for (keel_system_state *system = keel_systems_newest(state); system; system = system->next) {
        keel_declared_access *declared = &system->declared;
        if (declared->since > gaps->items[0].first && declared->since < end)
            declared->since = keel_tick_shared(gaps, declared->since) - declared->local;
    }
    gaps->count -= old;
    memmove(gaps->items, gaps->items + old, gaps->count * sizeof *gaps->items);
}

static keel_status begin_local(keel_state *state, size_t step_count)
{
    keel_world *world = &state->root;
    KEEL_TRY(keel_world_check_idle(world, "start a run"));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &state->gaps, KEEL_MOST_TICK_GAPS))
        return KEEL_ERROR_MEMORY;
    state->in_local_run = true;
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_status status = keel_state_sync_observers(state, world->tick);
    world->mode = mode;
    state->in_local_run = status == KEEL_OK;
    KEEL_TRY(status);
    if (state->gaps.count == KEEL_MOST_TICK_GAPS)
        forget_old_gaps(state);
    keel_tick_gaps_add(&state->gaps, world->tick, world->tick + step_count + 1);
    return KEEL_OK;
}

keel_status keel_frame_begin(keel_state *state, size_t step_count, bool local, uint64_t *first_tick)
{
    keel_world *world = &state->root;
    if (local)
        KEEL_TRY(begin_local(state, step_count));
    else if (keel_queue_size(world) || state->observed.count)
        KEEL_TRY(keel_queue_flush_world(world));
    else
        KEEL_TRY(keel_world_check_idle(world, "start a run"));
    keel_trace_show_outside(state);
    keel_arena_reset(&world->scratch);
    if (keel_state_was_used_suspended(state))
        keel_state_note_suspended_use(state);
    keel_ctx_suspend(world);
    *first_tick = world->tick + 1;
    world->tick += step_count + 1;
    return KEEL_OK;
}

keel_status keel_frame_end(keel_state *state, keel_status status)
{
    if (state->groups.count)
        keel_state_free_retired_groups(state);
    keel_state_count_run(state);
    state->root.mode = KEEL_MODE_ALL;
    state->in_local_run = false;
    if (keel_state_was_used_suspended(state) && state->options.strict && status == KEEL_OK)
        return keel_state_raise_suspended_use(state);
    return status;
}

void keel_frame_reset_reduction(const keel_state *state, keel_storage *storage, uint64_t tick)
{
    if (storage->count)
        keel_rows_overwrite(storage, 0, NULL, tick);
    keel_trace_show(state, KEEL_CAUSE_RESET, storage->type->name);
}

static keel_status deliver_slot(keel_system_state *system, size_t slot, uint64_t tick,
                                const keel_parallel *parallel)
{
    if (keel_outboxes_deliver(system->contexts.items, system->contexts_used, slot, tick,
                              parallel) == KEEL_OK) {
        if (system->declared.emits.items[slot]->type->role == KEEL_ROLE_REDUCTION)
            keel_trace_show(system->first.state, KEEL_CAUSE_REDUCE, system->declared.name);
        return KEEL_OK;
    }
    return KEEL_FAIL(KEEL_ERROR_MEMORY, "%s '%s': out of memory for its events of '%s'",
                     system->declared.kind, system->declared.name,
                     system->declared.emits.items[slot]->type->name);
}

keel_status keel_frame_deliver(keel_storage *storage, keel_system_state *const *emitters,
                               size_t count, uint64_t tick, const keel_parallel *parallel)
{
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < count; i++)
        for (size_t slot = 0; slot < emitters[i]->declared.emits.count; slot++)
            if (emitters[i]->declared.emits.items[slot] == storage &&
                deliver_slot(emitters[i], slot, tick, parallel) != KEEL_OK)
                status = KEEL_ERROR_MEMORY;
    if (status == KEEL_OK)
        keel_subscriptions_share_inbox(storage, parallel);
    return status;
}

static keel_status deliver_all(keel_system_state *const *systems, size_t count, uint64_t tick,
                               const keel_parallel *parallel)
{
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < count; i++)
        for (size_t slot = 0; slot < systems[i]->declared.emits.count; slot++)
            if (deliver_slot(systems[i], slot, tick, parallel) != KEEL_OK)
                status = KEEL_ERROR_MEMORY;
    return status;
}

/* Applies the queues until memory runs out, and drops them from then on. */
static keel_status empty_queues(keel_system_state *const *systems, size_t count, uint64_t tick,
                                const keel_parallel *parallel, bool drop)
{
    keel_error first;
    first.status = KEEL_OK;
    for (size_t i = 0; i < count; i++) {
        keel_ctx *const *contexts = systems[i]->contexts.items;
        size_t used = systems[i]->declared.commands ? systems[i]->contexts_used : 0;
        for (size_t k = 0; drop && k < used; k++)
            keel_queue_drop(contexts[k]);
        keel_status status = keel_queues_apply(contexts, used, tick, parallel);
        if (used)
            keel_trace_show(systems[i]->first.state, KEEL_CAUSE_COMMANDS,
                            systems[i]->declared.name);
        drop |= status == KEEL_ERROR_MEMORY;
        if (status == KEEL_ERROR_MEMORY || (status != KEEL_OK && first.status == KEEL_OK))
            keel_error_save(&first);
    }
    return first.status == KEEL_OK ? KEEL_OK : keel_error_raise(&first);
}

keel_status keel_frame_flush(keel_state *state, keel_system_state *const *systems, size_t count,
                             uint64_t tick, const keel_parallel *parallel)
{
    keel_status delivered = deliver_all(systems, count, tick, parallel);
    KEEL_TRY(empty_queues(systems, count, tick, parallel, delivered != KEEL_OK));
    KEEL_TRY(delivered);
    KEEL_TRY(keel_state_end_flush(state, tick));
    for (size_t i = 0; i < count; i++)
        for (size_t slot = 0; slot < systems[i]->declared.emits.count; slot++)
            keel_subscriptions_share_inbox(systems[i]->declared.emits.items[slot], parallel);
    return KEEL_OK;
}

void keel_frame_abandon(keel_state *state, keel_system_state *const *systems, size_t count,
                        uint64_t tick)
{
    deliver_all(systems, count, tick, NULL);
    empty_queues(systems, count, tick, NULL, true);
    keel_state_end_flush(state, tick);
}
