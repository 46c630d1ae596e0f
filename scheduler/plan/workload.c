/* Creating workloads, and adding, finding, replacing and removing their items. */
#include "scheduler/plan/workload.h"

#include "base/check.h"

static keel_state *state_of(const keel_workload *workload)
{
    return workload->scheduler->state;
}

static void mark_changed(keel_workload *workload)
{
    workload->changed = ++workload->scheduler->version;
}

keel_status keel_workload_check(const keel_workload *workload, const char *action)
{
    if (!workload)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot %s: the workload is null", action);
    return keel_world_check_idle(&state_of(workload)->root, action);
}

/* ---- A world's workloads ---- */

void keel_workload_release(keel_workload *workload)
{
    keel_state *state = state_of(workload);
    if (workload->recorder)
        workload->recorder->destroy(workload->recorder);
    keel_plan_release(&workload->plan, &state->allocator);
    for (size_t i = 0; i < workload->items.count; i++)
        keel_item_release(&workload->items.items[i], state);
    KEEL_ARRAY_RELEASE(&state->allocator, &workload->items);
    KEEL_ARRAY_RELEASE(&state->allocator, &workload->includes);
    keel_map_release(&workload->named, &state->allocator);
}

static void free_workload(keel_workload *workload)
{
    const keel_allocator *allocator = &state_of(workload)->allocator;
    keel_workload_release(workload);
    keel_string_release(allocator, workload->name);
    KEEL_FREE(allocator, keel_workload, workload, 1);
}

static void destroy_scheduler(keel_state *state)
{
    keel_scheduler *scheduler = state->extensions[KEEL_EXTENSION_SCHEDULER].data;
    if (scheduler->executor)
        scheduler->destroy_executor(scheduler->executor);
    for (size_t i = 0; i < scheduler->workloads.count; i++)
        if (scheduler->workloads.items[i])
            free_workload(scheduler->workloads.items[i]);
    keel_map_release(&scheduler->by_name, &state->allocator);
    KEEL_ARRAY_RELEASE(&state->allocator, &scheduler->workloads);
    KEEL_FREE(&state->allocator, keel_scheduler, scheduler, 1);
}

keel_scheduler *keel_scheduler_of(keel_state *state)
{
    keel_extension *extension = &state->extensions[KEEL_EXTENSION_SCHEDULER];
    if (extension->data)
        return extension->data;
    keel_scheduler *scheduler = KEEL_NEW(&state->allocator, keel_scheduler, 1);
    if (scheduler) {
        scheduler->state = state;
        *extension = (keel_extension){.data = scheduler, .destroy = destroy_scheduler};
    }
    return scheduler;
}

/* The position of the workload of this name, or the count. */
static size_t position_of(const keel_scheduler *scheduler, const char *name)
{
    keel_map_probe probe = keel_map_find(&scheduler->by_name, keel_hash_text(name));
    for (uint32_t i; keel_map_next(&probe, &i);)
        if (strcmp(scheduler->workloads.items[i]->name, name) == 0)
            return i;
    return scheduler->workloads.count;
}

/* Appends a workload. The caller has reserved room in the list and in the map. */
static void list_last(keel_scheduler *scheduler, keel_workload *workload)
{
    (void)keel_map_add(&scheduler->by_name, &scheduler->state->allocator,
                       keel_hash_text(workload->name), (uint32_t)scheduler->workloads.count);
    scheduler->workloads.items[scheduler->workloads.count++] = workload;
}

static void unlist(keel_scheduler *scheduler, const keel_workload *workload)
{
    size_t position = position_of(scheduler, workload->name);
    keel_map_remove(&scheduler->by_name, keel_hash_text(workload->name), (uint32_t)position);
    scheduler->workloads.items[position] = NULL;
    size_t end = scheduler->workloads.count;
    if (end <= 2 * scheduler->by_name.count)
        return;
    scheduler->workloads.count = 0;
    for (uint32_t i = 0; i < end; i++) {
        keel_workload *kept = scheduler->workloads.items[i];
        if (!kept)
            continue;
        keel_map_remove(&scheduler->by_name, keel_hash_text(kept->name), i);
        list_last(scheduler, kept);
    }
}

static keel_status find_scheduler(keel_world *world, const char *name, const char *action,
                                  keel_scheduler **scheduler)
{
    KEEL_TRY(keel_world_check_idle(world, action));
    KEEL_TRY(keel_name_check(name, "workload"));
    *scheduler = keel_scheduler_of(world->state);
    return *scheduler ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status create(keel_world *world, const char *name, bool local, keel_workload **created)
{
    keel_scheduler *scheduler;
    KEEL_TRY(find_scheduler(world, name, "create a workload", &scheduler));
    if (position_of(scheduler, name) < scheduler->workloads.count)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "the world already has a workload named '%s'", name);
    const keel_allocator *allocator = &world->state->allocator;
    keel_workload *workload = KEEL_NEW(allocator, keel_workload, 1);
    if (!workload)
        return KEEL_ERROR_MEMORY;
    workload->scheduler = scheduler;
    workload->local = local;
    workload->name = keel_string_copy(allocator, name);
    if (!workload->name ||
        !KEEL_ARRAY_RESERVE(allocator, &scheduler->workloads, scheduler->workloads.count + 1) ||
        keel_map_reserve(&scheduler->by_name, allocator, scheduler->by_name.count + 1) != KEEL_OK) {
        free_workload(workload);
        return KEEL_ERROR_MEMORY;
    }
    list_last(scheduler, workload);
    *created = workload;
    return KEEL_OK;
}

keel_workload *keel_workload_create(keel_world *world, const char *name)
{
    keel_workload *workload = NULL;
    keel_world_keep(world, create(world, name, false, &workload));
    return workload;
}

keel_workload *keel_workload_create_local(keel_world *world, const char *name)
{
    keel_workload *workload = NULL;
    keel_world_keep(world, create(world, name, true, &workload));
    return workload;
}

keel_workload *keel_workload_find(keel_world *world, const char *name)
{
    keel_scheduler *scheduler = NULL;
    keel_world_keep(world, find_scheduler(world, name, "find a workload", &scheduler));
    if (!scheduler)
        return NULL;
    size_t position = position_of(scheduler, name);
    if (position < scheduler->workloads.count)
        return scheduler->workloads.items[position];
    keel_error_set(KEEL_ERROR_MISSING, "the world has no workload named '%s'", name);
    return NULL;
}

size_t keel_world_list_workloads(keel_world *world, const char **names, size_t capacity)
{
    if (keel_world_check_idle(world, "list the workloads") != KEEL_OK)
        return 0;
    const keel_scheduler *scheduler = world->state->extensions[KEEL_EXTENSION_SCHEDULER].data;
    size_t count = 0;
    for (size_t i = 0; scheduler && i < scheduler->workloads.count; i++) {
        const keel_workload *workload = scheduler->workloads.items[i];
        if (workload && names && count < capacity)
            names[count] = workload->name;
        count += workload != NULL;
    }
    return count;
}

keel_world *keel_workload_world(const keel_workload *workload)
{
    return workload ? &state_of(workload)->root : NULL;
}

keel_status keel_workload_destroy(keel_workload *workload)
{
    if (!workload)
        return KEEL_OK;
    KEEL_TRY(keel_workload_check(workload, "destroy a workload"));
    if (workload->driven)
        return KEEL_FAIL(KEEL_ERROR_BUSY, "workload '%s' is being driven: end the drive first",
                         workload->name);
    if (workload->includers)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "workload '%s' is included in another: destroy that one first",
                         workload->name);
    for (size_t i = 0; i < workload->includes.count; i++)
        workload->includes.items[i]->includers--;
    unlist(workload->scheduler, workload);
    free_workload(workload);
    return KEEL_OK;
}

/* ---- Finding items ---- */

static keel_item *find_item(const keel_workload *workload, keel_item_kind kind, const char *name)
{
    keel_map_probe probe = keel_map_find(&workload->named, keel_hash_text(name));
    for (uint32_t i; keel_map_next(&probe, &i);) {
        keel_item *item = &workload->items.items[i];
        if (item->kind == kind && strcmp(item->name, name) == 0)
            return item;
    }
    return NULL;
}

void keel_workload_close_gaps(keel_workload *workload)
{
    if (!workload->gaps)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < workload->items.count; i++) {
        const keel_item *item = &workload->items.items[i];
        if (item->kind == KEEL_ITEM_GAP)
            continue;
        if (item->name) { /* The map has room for the entry that it has just lost. */
            keel_map_remove(&workload->named, keel_hash_text(item->name), i);
            (void)keel_map_add(&workload->named, &state_of(workload)->allocator,
                               keel_hash_text(item->name), kept);
        }
        workload->items.items[kept++] = *item;
    }
    workload->items.count = kept;
    workload->gaps = 0;
}

void keel_workload_reach(keel_workload *workload)
{
    uint64_t walk = ++workload->scheduler->walks;
    workload->walk = walk;
    workload->next_reached = NULL;
    keel_workload *last = workload;
    for (const keel_workload *at = workload; at; at = at->next_reached)
        for (size_t i = 0; i < at->includes.count; i++) {
            keel_workload *included = at->includes.items[i];
            if (included->walk == walk)
                continue;
            included->walk = walk;
            included->next_reached = NULL;
            last->next_reached = included;
            last = included;
        }
}

keel_status keel_workload_find_system(keel_workload *workload, const char *name, keel_item **item,
                                      keel_workload **owner)
{
    KEEL_TRY(keel_name_check(name, "system"));
    keel_workload_reach(workload);
    keel_workload *at = workload;
    do {
        *item = find_item(at, KEEL_ITEM_SYSTEM, name);
        if (*item) {
            if (owner)
                *owner = at;
            return KEEL_OK;
        }
        at = at->next_reached;
    } while (at);
    return KEEL_FAIL(KEEL_ERROR_MISSING, "workload '%s' has no system named '%s'", workload->name,
                     name);
}

/* ---- Building ---- */

static keel_status keep_first_error(keel_workload *workload, keel_status status)
{
    if (status != KEEL_OK && workload->error.status == KEEL_OK)
        keel_error_save(&workload->error);
    mark_changed(workload);
    return status;
}

/* Takes the item, whose initialisation ended with `status`. */
static keel_status append(keel_workload *workload, keel_item *item, keel_status status)
{
    const keel_allocator *allocator = &state_of(workload)->allocator;
    size_t count = workload->items.count;
    if (status == KEEL_OK && count - workload->gaps == KEEL_MAX_SYSTEMS)
        status = KEEL_FAIL(KEEL_ERROR_LIMIT,
                           "workload '%s' is full: it holds at most %d systems, sets, barriers, "
                           "flushes and inclusions",
                           workload->name, KEEL_MAX_SYSTEMS);
    if (status == KEEL_OK && item->name && find_item(workload, item->kind, item->name))
        status = KEEL_FAIL(KEEL_ERROR_CONFLICT, "workload '%s' already has a %s named '%s'",
                           workload->name, item->system ? "system" : "set", item->name);
    if (status == KEEL_OK && !KEEL_ARRAY_RESERVE(allocator, &workload->items, count + 1))
        status = KEEL_ERROR_MEMORY;
    if (status == KEEL_OK && item->name)
        status =
            keel_map_add(&workload->named, allocator, keel_hash_text(item->name), (uint32_t)count);
    if (status == KEEL_OK) {
        workload->items.items[workload->items.count++] = *item;
    } else {
        item->cleanup = NULL;
        keel_item_release(item, state_of(workload));
    }
    return keep_first_error(workload, status);
}

static keel_status read_system(keel_system_desc *ours, const keel_system_desc *theirs)
{
    return KEEL_DESC_READ(keel_system_desc, main_thread, ours, theirs);
}

keel_status keel_system_refuse(keel_world *world, const keel_system_desc *desc)
{
    keel_error refusal;
    keel_error_save(&refusal);
    keel_system_desc own;
    if (read_system(&own, desc) == KEEL_OK && own.cleanup) {
        keel_access_mode mode = world ? keel_ctx_suspend(world) : KEEL_MODE_NONE;
        own.cleanup(own.user);
        if (world)
            world->mode = mode;
    }
    return keel_error_raise(&refusal);
}

static keel_status init_system(keel_item *item, const keel_workload *workload, const char *name,
                               keel_system_fn run, const keel_system_desc *desc)
{
    keel_system_desc own;
    KEEL_TRY(read_system(&own, desc));
    return keel_item_init_system(item, workload, name, run, &own);
}

keel_status keel_system_add(keel_workload *workload, const char *name, keel_system_fn run,
                            const keel_system_desc *desc)
{
    if (keel_workload_check(workload, "add a system") != KEEL_OK)
        return keel_system_refuse(NULL, desc);
    keel_item item = {0};
    if (append(workload, &item, init_system(&item, workload, name, run, desc)) != KEEL_OK)
        return keel_system_refuse(&state_of(workload)->root, desc);
    return KEEL_OK;
}

keel_status keel_workload_add_set(keel_workload *workload, const char *label,
                                  const keel_set_desc *desc)
{
    KEEL_TRY(keel_workload_check(workload, "add a set"));
    keel_item item = {0};
    return append(workload, &item, keel_item_init_set(&item, workload, label, desc));
}

keel_status keel_workload_add_flush(keel_workload *workload)
{
    KEEL_TRY(keel_workload_check(workload, "add a flush"));
    return append(workload, &(keel_item){.kind = KEEL_ITEM_FLUSH}, KEEL_OK);
}

keel_status keel_workload_add_barrier(keel_workload *workload)
{
    KEEL_TRY(keel_workload_check(workload, "add a barrier"));
    return append(workload, &(keel_item){.kind = KEEL_ITEM_BARRIER}, KEEL_OK);
}

static keel_status ready_to_include(keel_workload *workload, keel_workload *included)
{
    if (!included || included->scheduler != workload->scheduler)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "workload '%s' cannot include one that is %s",
                         workload->name, included ? "of another world" : "null");
    if (included->local != workload->local)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "workload '%s' cannot include '%s', as only one of them is local: run "
                         "them one after the other",
                         workload->name, included->name);
    keel_workload_reach(included);
    if (workload->walk == included->walk)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "including '%s' would make '%s' include itself",
                         included->name, workload->name);
    return KEEL_ARRAY_RESERVE(&state_of(workload)->allocator, &workload->includes,
                              workload->includes.count + 1)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

keel_status keel_workload_include(keel_workload *workload, keel_workload *included)
{
    KEEL_TRY(keel_workload_check(workload, "include a workload"));
    KEEL_TRY(keep_first_error(workload, ready_to_include(workload, included)));
    keel_item item = {.kind = KEEL_ITEM_INCLUSION, .included = included};
    KEEL_TRY(append(workload, &item, KEEL_OK));
    workload->includes.items[workload->includes.count++] = included;
    included->includers++;
    return KEEL_OK;
}

keel_status keel_workload_set_error(keel_workload *workload, keel_status status)
{
    KEEL_TRY(keel_workload_check(workload, "set a workload's error"));
    if (status == KEEL_OK)
        return KEEL_OK;
    return keep_first_error(workload, keel_error_set(status, "%s", keel_error_message()));
}

keel_status keel_workload_clear_error(keel_workload *workload)
{
    KEEL_TRY(keel_workload_check(workload, "clear a workload's error"));
    workload->error.status = KEEL_OK;
    return KEEL_OK;
}

/* ---- Changing systems ---- */

keel_status keel_system_set_enabled(keel_workload *workload, const char *name, bool enabled)
{
    KEEL_TRY(keel_workload_check(workload, "enable or disable a system"));
    keel_item *item;
    KEEL_TRY(keel_workload_find_system(workload, name, &item, NULL));
    if (item->disabled == enabled)
        workload->scheduler->toggles++;
    item->disabled = !enabled;
    return KEEL_OK;
}

keel_status keel_system_remove(keel_workload *workload, const char *name)
{
    KEEL_TRY(keel_workload_check(workload, "remove a system"));
    keel_item *item;
    keel_workload *owner;
    KEEL_TRY(keel_workload_find_system(workload, name, &item, &owner));
    keel_item removed = *item;
    keel_map_remove(&owner->named, keel_hash_text(removed.name),
                    (uint32_t)(item - owner->items.items));
    *item = (keel_item){.kind = KEEL_ITEM_GAP};
    if (++owner->gaps > owner->items.count / 2)
        keel_workload_close_gaps(owner);
    mark_changed(owner);
    keel_item_release(&removed, state_of(owner));
    return KEEL_OK;
}

static void inherit(keel_item *item, const keel_item *replaced)
{
    keel_system_state_inherit(item->system, replaced->system);
    if (item->condition)
        keel_system_state_inherit(item->condition,
                                  replaced->condition ? replaced->condition : replaced->system);
    bool same_turns =
        item->when.once == replaced->when.once && item->when.every == replaced->when.every;
    item->system->phase = same_turns ? replaced->system->phase : 0;
    item->disabled = replaced->disabled;
}

keel_status keel_system_replace(keel_workload *workload, const char *name, keel_system_fn run,
                                const keel_system_desc *desc)
{
    if (keel_workload_check(workload, "replace a system") != KEEL_OK)
        return keel_system_refuse(NULL, desc);
    keel_state *state = state_of(workload);
    keel_item *place;
    keel_workload *owner;
    keel_item item = {0};
    if (keel_workload_find_system(workload, name, &place, &owner) != KEEL_OK ||
        init_system(&item, owner, name, run, desc) != KEEL_OK) {
        keel_item_release(&item, state);
        return keel_system_refuse(&state->root, desc);
    }
    keel_item replaced = *place;
    inherit(&item, &replaced);
    *place = item;
    mark_changed(owner);
    keel_item_release(&replaced, state);
    return KEEL_OK;
}
