/* A system's access masks: what it declared, and all that follows from groups, hooks and indexes.
 */
#include "command/local.h"
#include "storage/derived.h"
#include "system/confine.h"

/* Updating an observer may read any row, even if the system is confined. */
static keel_status add_observer_reads(keel_system_state *system, const keel_numbers *resources)
{
    for (size_t i = 0; i < resources->count; i++) {
        system->access.own_reads &= ~keel_system_state_terms_on(system, resources->items[i]);
        KEEL_TRY(keel_bitset_add(&system->access.reads, &system->first.state->allocator,
                                 resources->items[i]));
    }
    return KEEL_OK;
}

static keel_status add_read(keel_system_state *system, const keel_storage *storage)
{
    keel_bitset *reads = &system->access.reads;
    for (size_t i = 0; storage->sources && i < keel_storage_stored_count(storage); i++)
        KEEL_TRY(keel_bitset_add(reads, storage->allocator, storage->sources->stored[i]->resource));
    return keel_bitset_add(reads, storage->allocator, storage->resource);
}

static keel_status add_write(keel_system_state *system, keel_storage *storage)
{
    const keel_allocator *allocator = storage->allocator;
    keel_access *access = &system->access;
    KEEL_TRY(add_read(system, storage));
    KEEL_TRY(keel_bitset_add(&access->writes, allocator, storage->resource));
    if (storage->hook_resource)
        KEEL_TRY(keel_bitset_add(&access->writes, allocator, storage->hook_resource));
    for (size_t i = 0; i < storage->observers.count; i++) {
        const keel_observer_access *used = storage->observers.items[i]->access;
        KEEL_TRY(add_observer_reads(system, &used->reads));
        if (used->events)
            KEEL_TRY(keel_bitset_add(&access->writes, allocator, used->events->resource));
    }
    for (size_t i = 0; i < system->watched.count; i++)
        if (system->watched.items[i] == storage)
            return KEEL_OK;
    return !storage->observers.count || KEEL_ARRAY_PUSH(allocator, &system->watched, storage)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

/* Records that the system may write any row of the storage, even if it is confined to a view that
 * has the type. */
static void write_anywhere(keel_system_state *system, const keel_storage *storage)
{
    uint64_t terms = keel_system_state_terms_on(system, storage->resource);
    system->access.own_reads &= ~terms;
    system->access.own_writes &= ~terms;
}

static keel_status add_edit(keel_system_state *system, keel_storage *storage)
{
    if (system->declared.local)
        KEEL_TRY(keel_local_check_rows(storage));
    KEEL_TRY(add_write(system, storage));
    system->access.exclusive |= storage->hider != 0; /* Every view and query reads its rows. */
    for (size_t i = 0; i < storage->groups.count; i++) {
        const keel_group *group = storage->groups.items[i];
        for (size_t k = 0; k < group->type_count; k++) {
            system->access.exclusive |= k < group->owned_count && group->storages[k]->hider;
            write_anywhere(system, group->storages[k]);
            KEEL_TRY(keel_bitset_add(&system->access.writes, storage->allocator,
                                     group->storages[k]->resource));
        }
    }
    return KEEL_OK;
}

static keel_status add_view(keel_system_state *system, const keel_view_record *view)
{
    for (size_t i = 0; i < view->held_count; i++) {
        keel_storage *storage = keel_state_find(system->first.state, view->terms[i].type);
        bool writes = keel_term_writes(view->terms[i].kind) && !system->declared.read_only;
        KEEL_TRY(writes ? add_write(system, storage) : add_read(system, storage));
    }
    for (size_t i = 0; i < view->inbox_count; i++)
        KEEL_TRY(add_read(system, keel_state_find(system->first.state, view->inboxes[i].type)));
    return KEEL_OK;
}

static keel_status add_use(keel_system_state *system, const keel_use *use)
{
    keel_state *state = system->first.state;
    keel_access *access = &system->access;
    if (use->view)
        return add_view(system, (const keel_view_record *)use->view);
    if (use->resource) {
        uint32_t resource;
        KEEL_TRY(keel_state_resource(state, use->resource, &resource));
        return keel_bitset_add(use->kind == KEEL_USE_READ_RESOURCE ? &access->reads
                                                                   : &access->writes,
                               &state->allocator, resource);
    }
    if (!use->type)
        return KEEL_OK;
    keel_storage *storage = keel_state_find(state, use->type);
    switch (use->kind) {
    case KEEL_USE_WRITE:
        return add_write(system, storage);
    case KEEL_USE_SUM:
    case KEEL_USE_MIN:
    case KEEL_USE_MAX:
        write_anywhere(system, storage);
        return add_write(system, storage);
    case KEEL_USE_EDIT:
        return add_edit(system, storage);
    case KEEL_USE_EMIT:
        return system->exclusive
                   ? KEEL_OK
                   : keel_bitset_add(&access->emits, &state->allocator, storage->resource);
    default:
        return add_read(system, storage);
    }
}

static keel_status need_if_unique(keel_system_state *system, const keel_type *type)
{
    keel_state *state = system->first.state;
    keel_storage *storage = keel_state_find(state, type);
    if (type->role != KEEL_ROLE_UNIQUE ||
        keel_bitset_has_inline(&system->declared.edits, storage->resource))
        return KEEL_OK;
    return KEEL_ARRAY_PUSH(&state->allocator, &system->uniques, storage) ? KEEL_OK
                                                                         : KEEL_ERROR_MEMORY;
}

static keel_status list_uniques(keel_system_state *system)
{
    system->uniques.count = 0;
    for (size_t i = 0; !system->exclusive && i < system->declared.uses.count; i++) {
        const keel_use *use = &system->declared.uses.items[i];
        const keel_view_record *view = (const keel_view_record *)use->view;
        if (use->kind == KEEL_USE_READ || use->kind == KEEL_USE_WRITE)
            KEEL_TRY(need_if_unique(system, use->type));
        for (size_t k = 0; view && k < view->term_count; k++)
            if (keel_term_needs_unique(&view->terms[k]))
                KEEL_TRY(need_if_unique(system, view->terms[k].type));
    }
    return KEEL_OK;
}

keel_status keel_system_state_refresh(keel_system_state *system)
{
    keel_access *access = &system->access;
    keel_bitset_clear(&access->reads);
    keel_bitset_clear(&access->writes);
    keel_bitset_clear(&access->emits);
    access->exclusive = system->exclusive;
    system->watched.count = 0;
    keel_system_state_find_own_terms(system);
    for (size_t i = 0; i < system->declared.uses.count; i++)
        KEEL_TRY(add_use(system, &system->declared.uses.items[i]));
    if (system->declared.sees_entities)
        KEEL_TRY(keel_bitset_add(system->declared.creates ? &access->writes : &access->reads,
                                 &system->first.state->allocator, KEEL_RESOURCE_ENTITIES));
    keel_bitset_subtract(&access->reads, &access->writes);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        keel_subscription *subscription = system->declared.subscriptions.items[i];
        bool writes = keel_bitset_has_inline(&access->writes, subscription->storage->resource);
        subscription->may_add =
            system->exclusive || (writes && !keel_system_state_is_split(system));
    }
    KEEL_TRY(list_uniques(system));
    system->plain = !keel_system_state_is_split(system) && !system->exclusive &&
                    !system->watched.count && !system->uniques.count &&
                    !system->declared.subscriptions.count && !system->reactions &&
                    !system->declared.accumulations.count &&
                    !(system->declared.local && system->declared.commands);
    return KEEL_OK;
}

keel_status keel_system_state_check_uniques(const keel_system_state *system,
                                            const keel_bitset *created)
{
    for (size_t i = 0; i < system->uniques.count; i++) {
        const keel_storage *storage = system->uniques.items[i];
        if (!storage->count && !keel_bitset_has_inline(created, storage->resource))
            return KEEL_FAIL(KEEL_ERROR_MISSING,
                             "%s '%s' needs the unique '%s', which the world lacks: set it with "
                             "KEEL_SET_UNIQUE",
                             system->declared.kind, system->declared.name, storage->type->name);
    }
    return KEEL_OK;
}
