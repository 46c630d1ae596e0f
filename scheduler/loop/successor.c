/* Checking a successor's set-up, and preparing its workloads. */
#include "scheduler/loop/successor.h"

#include "property/handler.h"
#include "scheduler/plan/workload.h"
#include "timer/timer.h"
#include "types/type_reload.h"

static keel_status refuse_old(const char *what, const char *name)
{
    return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                     "%s '%s' would keep using the old version: set it up with the new one, which "
                     "needs a file name of its own",
                     what, name);
}

static bool item_is_in(const keel_item *item, keel_addresses library)
{
    const keel_system_state *system = item->system;
    const uintptr_t addresses[] = {(uintptr_t)item->user, (uintptr_t)item->cleanup,
                                   (uintptr_t)item->when.test, system ? (uintptr_t)system->run : 0,
                                   system ? (uintptr_t)system->range_of : 0};
    for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++)
        if (keel_addresses_have(library, addresses[i]))
            return true;
    return false;
}

static size_t workload_count(const keel_state *state)
{
    const keel_scheduler *scheduler = state->extensions[KEEL_EXTENSION_SCHEDULER].data;
    return scheduler ? scheduler->workloads.count : 0;
}

/* Null where a workload has been destroyed. */
static keel_workload *workload_at(const keel_state *state, size_t place)
{
    const keel_scheduler *scheduler = state->extensions[KEEL_EXTENSION_SCHEDULER].data;
    return scheduler->workloads.items[place];
}

static keel_status check_workload(const keel_workload *workload, keel_addresses old_library)
{
    if (workload->error.status != KEEL_OK)
        return keel_error_raise(&workload->error);
    for (size_t i = 0; i < workload->items.count; i++)
        if (item_is_in(&workload->items.items[i], old_library))
            return refuse_old("system", workload->items.items[i].name);
    return KEEL_OK;
}

keel_status keel_successor_check_set_up(keel_state *state, keel_addresses old_library)
{
    KEEL_TRY(keel_ctx_status(&state->root));
    const keel_timers *timers = keel_timers_find(state);
    if (state->entities.alive_count || (timers && timers->count) || keel_queue_size(&state->root))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "the set-up of a reload may leave no entity, timer or command, as the old "
                         "world's state replaces them: make them after the reload");
    for (size_t i = 0; i < workload_count(state); i++)
        if (workload_at(state, i))
            KEEL_TRY(check_workload(workload_at(state, i), old_library));
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        if (keel_hooks_are_in(&storage->hooks.bound, old_library) ||
            keel_addresses_have(old_library, (uintptr_t)storage->hooks.bound.user))
            return refuse_old("the hooks of", storage->type->name);
    }
    for (size_t i = 0; timers && i < timers->channels.count; i++) {
        const keel_timer_channel *channel = timers->channels.items[i];
        if (keel_addresses_have(old_library, (uintptr_t)channel->handler) ||
            keel_addresses_have(old_library, (uintptr_t)channel->user))
            return refuse_old("the timer handler of", channel->type->name);
    }
    const keel_change_handlers *handlers = keel_change_handlers_of(state);
    for (size_t i = 0; handlers && i < handlers->count; i++) {
        const keel_change_handler *handler = handlers->items[i];
        if (handler->place && (keel_addresses_have(old_library, (uintptr_t)handler->function) ||
                               keel_addresses_have(old_library, (uintptr_t)handler->user)))
            return refuse_old("the change handler of", handler->watch->property->type->name);
    }
    return KEEL_OK;
}

static keel_workload *find_same_name(const keel_state *state, const keel_workload *workload)
{
    for (size_t i = 0; i < workload_count(state); i++)
        if (workload_at(state, i) && strcmp(workload_at(state, i)->name, workload->name) == 0)
            return workload_at(state, i);
    return NULL;
}

static void copy_enabled_flags(keel_workload *workload, keel_workload *old)
{
    for (size_t i = 0; i < workload->items.count; i++) {
        const keel_item *item = &workload->items.items[i];
        keel_item *before;
        keel_workload *owner;
        if (item->kind == KEEL_ITEM_SYSTEM &&
            keel_workload_find_system(old, item->name, &before, &owner) == KEEL_OK && owner == old)
            (void)keel_system_set_enabled(workload, item->name, !before->disabled);
    }
}

/* Plans a workload of the successor. A failure is accepted if the old workload of the same name
 * fails with the same status, as when both need a unique that is not set yet. */
static keel_status prepare(keel_workload *workload, keel_workload *old)
{
    keel_status status = keel_workload_prepare(workload);
    if (status == KEEL_OK || status == KEEL_ERROR_MEMORY || !old)
        return status;
    keel_error refusal;
    keel_error_save(&refusal);
    return keel_workload_prepare(old) == status ? KEEL_OK : keel_error_raise(&refusal);
}

keel_status keel_successor_prepare_workloads(keel_state *state, keel_state *old)
{
    for (size_t i = 0; i < workload_count(state); i++) {
        keel_workload *workload = workload_at(state, i);
        if (workload && find_same_name(old, workload))
            copy_enabled_flags(workload, find_same_name(old, workload));
    }
    for (size_t i = 0; i < workload_count(state); i++) {
        keel_workload *workload = workload_at(state, i);
        if (workload && !workload->includers)
            KEEL_TRY(prepare(workload, find_same_name(old, workload)));
    }
    return KEEL_OK;
}
