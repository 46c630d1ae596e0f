/* An actor's access masks: what it declared, and all that follows from groups, hooks and indexes.
 */
#include "system/system.h"

static keel_status add_all(keel_bitset *mask, const keel_allocator *allocator,
                           const keel_numbers *resources)
{
    for (size_t i = 0; i < resources->count; i++)
        KEEL_TRY(keel_bitset_add(mask, allocator, resources->items[i]));
    return KEEL_OK;
}

static keel_status add_read(keel_actor *actor, const keel_storage *storage)
{
    KEEL_TRY(keel_bitset_add(&actor->access.reads, storage->allocator, storage->resource));
    return add_all(&actor->access.reads, storage->allocator, &storage->read_also_reads);
}

static keel_status add_write(keel_actor *actor, keel_storage *storage)
{
    const keel_allocator *allocator = storage->allocator;
    keel_access *access = &actor->access;
    KEEL_TRY(add_read(actor, storage));
    KEEL_TRY(keel_bitset_add(&access->writes, allocator, storage->resource));
    if (storage->hook_resource)
        KEEL_TRY(keel_bitset_add(&access->writes, allocator, storage->hook_resource));
    KEEL_TRY(add_all(&access->reads, allocator, &storage->write_also_reads));
    KEEL_TRY(add_all(&access->writes, allocator, &storage->write_also_writes));
    for (size_t i = 0; i < actor->watched.count; i++)
        if (actor->watched.items[i] == storage)
            return KEEL_OK;
    return !storage->watchers.count || KEEL_ARRAY_PUSH(allocator, &actor->watched, storage)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status add_edit(keel_actor *actor, keel_storage *storage)
{
    KEEL_TRY(add_write(actor, storage));
    for (size_t i = 0; i < storage->groups.count; i++) {
        const keel_group *group = storage->groups.items[i];
        for (size_t k = 0; k < group->type_count; k++)
            KEEL_TRY(keel_bitset_add(&actor->access.writes, storage->allocator,
                                     group->storages[k]->resource));
    }
    return KEEL_OK;
}

static keel_status add_view(keel_actor *actor, const keel_view_record *view)
{
    for (size_t i = 0; i < view->term_count; i++) {
        keel_storage *storage = keel_state_find(actor->first.state, view->terms[i].type);
        bool writes = keel_term_writes(view->terms[i].kind) && !actor->read_only;
        KEEL_TRY(writes ? add_write(actor, storage) : add_read(actor, storage));
    }
    return KEEL_OK;
}

static keel_status add_use(keel_actor *actor, const keel_use *use)
{
    keel_state *state = actor->first.state;
    keel_access *access = &actor->access;
    if (use->view)
        return add_view(actor, (const keel_view_record *)use->view);
    if (use->resource) {
        uint32_t resource;
        KEEL_TRY(keel_state_resource(state, use->resource, &resource));
        return keel_bitset_add(use->kind == KEEL_USE_WRITE_RESOURCE ? &access->writes
                                                                    : &access->reads,
                               &state->allocator, resource);
    }
    if (!use->type)
        return KEEL_OK;
    keel_storage *storage = keel_state_find(state, use->type);
    switch (use->kind) {
    case KEEL_USE_WRITE:
        return add_write(actor, storage);
    case KEEL_USE_EDIT:
        return add_edit(actor, storage);
    case KEEL_USE_EMIT:
        return actor->exclusive
                   ? KEEL_OK
                   : keel_bitset_add(&access->emits, &state->allocator, storage->resource);
    default:
        return add_read(actor, storage);
    }
}

static keel_status need_if_unique(keel_actor *actor, const keel_type *type)
{
    keel_state *state = actor->first.state;
    keel_storage *storage = keel_state_find(state, type);
    if (type->role != KEEL_ROLE_UNIQUE ||
        keel_bitset_has_inline(&actor->rights.edits, storage->resource))
        return KEEL_OK;
    return KEEL_ARRAY_PUSH(&state->allocator, &actor->uniques, storage) ? KEEL_OK
                                                                        : KEEL_ERROR_MEMORY;
}

static keel_status list_uniques(keel_actor *actor)
{
    actor->uniques.count = 0;
    for (size_t i = 0; !actor->exclusive && i < actor->uses.count; i++) {
        const keel_use *use = &actor->uses.items[i];
        const keel_view_record *view = (const keel_view_record *)use->view;
        if (use->kind == KEEL_USE_READ || use->kind == KEEL_USE_WRITE)
            KEEL_TRY(need_if_unique(actor, use->type));
        for (size_t k = 0; view && k < view->term_count; k++)
            if (keel_term_needs_unique(&view->terms[k]))
                KEEL_TRY(need_if_unique(actor, view->terms[k].type));
    }
    return KEEL_OK;
}

keel_status keel_actor_refresh(keel_actor *actor)
{
    keel_access *access = &actor->access;
    keel_bitset_clear(&access->reads);
    keel_bitset_clear(&access->writes);
    keel_bitset_clear(&access->emits);
    access->exclusive = actor->exclusive;
    actor->watched.count = 0;
    for (size_t i = 0; i < actor->uses.count; i++)
        KEEL_TRY(add_use(actor, &actor->uses.items[i]));
    if (actor->rights.sees_entities)
        KEEL_TRY(keel_bitset_add(actor->rights.creates ? &access->writes : &access->reads,
                                 &actor->first.state->allocator, KEEL_RESOURCE_ENTITIES));
    keel_bitset_subtract(&access->reads, &access->writes);
    for (size_t i = 0; i < actor->rights.subscriptions.count; i++) {
        keel_subscription *subscription = actor->rights.subscriptions.items[i];
        bool writes = keel_bitset_has_inline(&access->writes, subscription->storage->resource);
        subscription->may_add = actor->exclusive || (writes && !keel_actor_is_split(actor));
    }
    KEEL_TRY(list_uniques(actor));
    actor->plain = !keel_actor_is_split(actor) && !actor->exclusive && !actor->watched.count &&
                   !actor->uniques.count && !actor->rights.subscriptions.count;
    return KEEL_OK;
}

keel_status keel_actor_check_uniques(const keel_actor *actor, const keel_bitset *created)
{
    for (size_t i = 0; i < actor->uniques.count; i++) {
        const keel_storage *storage = actor->uniques.items[i];
        if (!storage->count && !keel_bitset_has_inline(created, storage->resource))
            return KEEL_FAIL(KEEL_ERROR_MISSING,
                             "%s '%s' needs the unique '%s', which the world lacks: set it with "
                             "KEEL_SET_UNIQUE",
                             actor->rights.kind, actor->rights.name, storage->type->name);
    }
    return KEEL_OK;
}
