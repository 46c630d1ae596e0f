/* The steps of a reload. The old worlds are only read until every step that can fail has
 * succeeded. */
#include <keel/reload.h>

#include "base/check.h"
#include "csv/periodic.h"
#include "property/kinds.h"
#include "reload/handover.h"
#include "scheduler/loop/successor.h"
#include "snapshot/workspace.h"
#include "timer/timer.h"
#include "types/type_reload.h"

typedef struct reload {
    keel_reload_desc desc;
    keel_addresses library;
    keel_upgrade upgrade;
    keel_handover *handovers;       /* For each world. */
    keel_translation *translations; /* For each snapshot. */
} reload;

static keel_status check_world(keel_world *world)
{
    KEEL_TRY(keel_workspace_enter(world, "reload"));
    if (world->state->destroy_refusal)
        return KEEL_FAIL(KEEL_ERROR_BUSY, "cannot reload the world %s",
                         world->state->destroy_refusal);
    return KEEL_OK;
}

static keel_status check_lists(const keel_reload_desc *desc)
{
    if (!desc->set_up || !desc->worlds || !desc->world_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a reload needs `set_up`, and at least one world");
    if (desc->snapshot_count && !desc->snapshots)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the snapshots to reload are null");
    for (size_t i = 0; i < desc->world_count; i++) {
        KEEL_TRY(check_world(desc->worlds[i]));
        for (size_t k = 0; k < i; k++)
            if (desc->worlds[k] == desc->worlds[i])
                return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a reload lists world %zu twice", k);
    }
    for (size_t i = 0; i < desc->snapshot_count; i++) {
        bool sound = desc->snapshots[i];
        for (size_t k = 0; k < i; k++)
            sound &= desc->snapshots[k] != desc->snapshots[i];
        if (!sound)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "snapshot %zu of a reload is null or repeated",
                             i);
    }
    return KEEL_OK;
}

static keel_status find_library(reload *job)
{
    if (!job->desc.library)
        return KEEL_OK;
    job->library = keel_library_around((uintptr_t)job->desc.library);
    if (job->library.end && !keel_addresses_have(job->library, (uintptr_t)find_library))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                     "`library` must be the address of a function or a static variable of an open "
                     "plug-in, which has no copy of Keel in it");
}

static void list_image(const keel_snapshot *image)
{
    for (size_t i = 0; i < image->parts.count; i++)
        keel_type_reload_list_holder(image->parts.items[i]->record);
}

static void list_world(const keel_state *state)
{
    for (size_t i = 0; i < state->resources.count; i++)
        if (state->resources.items[i].storage)
            keel_type_reload_list_holder(state->resources.items[i].storage->record);
    const keel_timers *timers = keel_timers_find(state);
    for (size_t i = 0; timers && i < timers->channels.count; i++)
        keel_type_reload_list_holder(keel_type_record_of(timers->channels.items[i]->type));
    list_image(keel_workspace_of(state)->staging);
}

/* A call of `open` or, if `world` is set, of `set_up`, packed into the one argument that a guard
 * passes on. */
typedef struct callback {
    const keel_reload_desc *desc;
    keel_load_desc *load;
    keel_world *world;
    size_t index;
    keel_status status;
} callback;

static void make_call(void *argument)
{
    callback *call = argument;
    const keel_reload_desc *desc = call->desc;
    call->status = call->world ? desc->set_up(desc->user, call->world, call->index)
                               : desc->open(desc->user, call->load);
}

/* Makes the call. If the callback declared a type that was refused, that refusal is returned, since
 * it is the cause of whatever failed after it. */
static keel_status call_back(callback call, const char *what)
{
    keel_error_mark before = keel_error_tell();
    keel_status caught = KEEL_OK;
    if (call.desc->guard)
        caught = call.desc->guard(make_call, &call);
    else
        make_call(&call);
    KEEL_TRY(keel_type_reload_refusal());
    return keel_callback_result(before, caught != KEEL_OK ? caught : call.status, what);
}

static keel_status open_next(reload *job)
{
    keel_load_desc load = {.struct_size = sizeof load};
    if (job->desc.open)
        KEEL_TRY(
            call_back((callback){.desc = &job->desc, .load = &load}, "opening the next version"));
    return keel_upgrade_open(&job->upgrade, load.upgrade, load.unknown, load.user);
}

static keel_status set_up_successor(reload *job, size_t index)
{
    keel_state *old = job->desc.worlds[index]->state;
    keel_world_desc options = old->options;
    options.struct_size = sizeof options;
    keel_world *world = keel_world_create(&options);
    if (!world)
        return keel_error_status();
    job->handovers[index].translation =
        (keel_translation){.source = old, .successor = world->state, .upgrade = &job->upgrade};
    world->state->destroy_refusal = "while a reload sets it up";
    keel_status status = call_back((callback){.desc = &job->desc, .world = world, .index = index},
                                   "the set-up of the next version");
    world->state->destroy_refusal = NULL;
    KEEL_TRY(status);
    KEEL_TRY(keel_world_check_idle(world, "end the set-up of a reload"));
    KEEL_TRY(keel_successor_check_set_up(world->state, job->library));
    keel_ctx_suspend(world);
    return KEEL_OK;
}

static bool has_hooks_of(const keel_snapshot *snapshot, const keel_state *state)
{
    for (size_t i = 0; i < snapshot->parts.count; i++) {
        const keel_image_storage *part = snapshot->parts.items[i];
        const keel_storage *storage = keel_state_find(state, &part->record->type);
        if (part->present && part->hooks.bound.destroy &&
            (!storage || storage->hooks.bound.destroy != part->hooks.bound.destroy ||
             storage->hooks.bound.user != part->hooks.bound.user))
            return false;
    }
    return true;
}

/* A snapshot belongs to no world, so it is translated for the successor of the first world that has
 * the same destroy hooks. */
static keel_state *successor_for(const reload *job, const keel_snapshot *snapshot)
{
    for (size_t i = 0; i < job->desc.world_count; i++)
        if (has_hooks_of(snapshot, job->desc.worlds[i]->state))
            return job->handovers[i].translation.successor;
    return job->handovers[0].translation.successor;
}

static keel_status fill_successor(keel_handover *handover)
{
    keel_state *old = handover->translation.source, *state = handover->translation.successor;
    KEEL_TRY(keel_handover_prepare(handover));
    old->root.mode = state->root.mode = KEEL_MODE_ALL;
    keel_status status = keel_successor_prepare_workloads(state, old);
    old->root.mode = state->root.mode = KEEL_MODE_NONE;
    return status;
}

static keel_status prepare(reload *job)
{
    const keel_reload_desc *desc = &job->desc;
    for (size_t i = 0; i < desc->world_count; i++)
        list_world(desc->worlds[i]->state);
    for (size_t i = 0; i < desc->snapshot_count; i++)
        list_image(desc->snapshots[i]);
    KEEL_TRY(keel_type_reload_check_private());
    KEEL_TRY(open_next(job));
    for (size_t i = 0; i < desc->world_count; i++)
        KEEL_TRY(set_up_successor(job, i));
    KEEL_TRY(keel_type_reload_remove_old());
    /* Snapshots come first, as filling a successor turns its hooks off. */
    for (size_t i = 0; i < desc->snapshot_count; i++) {
        job->translations[i] =
            (keel_translation){.from = desc->snapshots[i],
                               .successor = successor_for(job, desc->snapshots[i]),
                               .upgrade = &job->upgrade};
        KEEL_TRY(keel_translation_make(&job->translations[i]));
    }
    for (size_t i = 0; i < desc->world_count; i++)
        KEEL_TRY(fill_successor(&job->handovers[i]));
    return KEEL_OK;
}

static void destroy_suspended(keel_state *state)
{
    if (state->root.mode == KEEL_MODE_NONE)
        state->root.mode = KEEL_MODE_ALL;
    keel_world_destroy(&state->root);
}

static void commit_world(keel_handover *handover, keel_world **world)
{
    keel_state *state = handover->translation.successor;
    keel_periodic_tables_hand_over(handover->translation.source, state);
    keel_handover_commit(handover);
    destroy_suspended(handover->translation.source);
    *world = &state->root;
    keel_handover_announce(handover);
    keel_handover_release(handover);
    state->root.mode = KEEL_MODE_ALL;
}

static void abandon_world(keel_handover *handover, keel_world *world)
{
    keel_handover_release(handover);
    if (handover->translation.successor) {
        keel_periodic_tables_hand_over(handover->translation.successor, NULL);
        destroy_suspended(handover->translation.successor);
    }
    world->mode = KEEL_MODE_ALL;
}

static keel_status replace(reload *job)
{
    const keel_reload_desc *desc = &job->desc;
    KEEL_TRY(keel_type_reload_begin(job->library, keel_library_around((uintptr_t)desc->set_up)));
    for (size_t i = 0; i < desc->world_count; i++)
        keel_ctx_suspend(desc->worlds[i]);
    keel_error failure = {.status = prepare(job)};
    bool works = failure.status == KEEL_OK;
    if (!works)
        keel_error_save(&failure); /* Clean-ups and hooks may leave other messages. */
    for (size_t i = 0; i < desc->snapshot_count; i++) {
        if (works)
            keel_translation_replace_snapshot(&job->translations[i]);
        keel_translation_release(&job->translations[i]);
    }
    for (size_t i = 0; i < desc->world_count; i++) {
        if (works)
            commit_world(&job->handovers[i], &desc->worlds[i]);
        else
            abandon_world(&job->handovers[i], desc->worlds[i]);
    }
    keel_kinds_end_reload(works);
    keel_type_reload_end(works);
    return works ? KEEL_OK : keel_error_raise(&failure);
}

keel_status keel_reload(const keel_reload_desc *desc)
{
    reload job = {0};
    KEEL_TRY(KEEL_DESC_READ(keel_reload_desc, snapshot_count, &job.desc, desc));
    KEEL_TRY(check_lists(&job.desc));
    KEEL_TRY(find_library(&job));
    const keel_allocator allocator = *job.desc.worlds[0]->state->options.allocator;
    job.handovers = KEEL_NEW(&allocator, keel_handover, job.desc.world_count);
    job.translations = KEEL_NEW(&allocator, keel_translation, job.desc.snapshot_count);
    keel_status status = job.handovers && job.translations ? replace(&job) : KEEL_ERROR_MEMORY;
    KEEL_FREE(&allocator, keel_handover, job.handovers, job.desc.world_count);
    KEEL_FREE(&allocator, keel_translation, job.translations, job.desc.snapshot_count);
    return status;
}
