/* Checking what a system declares, and turning it into what its contexts may do. */
#include "system/declare.h"

#include "command/local.h"
#include "event/accumulate.h"
#include "storage/derived.h"
#include "view/loop.h"
#include "world/components.h"
#include "world/deaths.h"

#include <keel/hierarchy.h>

static keel_status refuse(const char *reason)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s", reason);
}

static keel_status subscribe(keel_system_state *system, keel_storage *storage, keel_use_kind kind)
{
    keel_state *state = system->first.state;
    keel_channel *channel = kind == KEEL_USE_REMOVED   ? &storage->removed
                            : kind == KEEL_USE_DELETED ? &storage->deleted
                                                       : &storage->events;
    if (kind == KEEL_USE_INBOX && keel_hooks_move(&storage->hooks) &&
        !KEEL_HAS_HOOK(&storage->hooks, copy))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "an inbox holds copies, and '%s' has a move hook but no copy hook: read "
                         "its events as one list",
                         storage->type->name);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        keel_subscription *known = system->declared.subscriptions.items[i];
        if (known->reader.channel == channel) {
            known->kind = kind == KEEL_USE_READ ? known->kind : kind;
            return KEEL_OK;
        }
    }
    KEEL_TRY(keel_state_observe(state, storage));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &system->declared.subscriptions,
                            system->declared.subscriptions.count + 1))
        return KEEL_ERROR_MEMORY;
    keel_subscription *subscription = KEEL_NEW(&state->allocator, keel_subscription, 1);
    if (!subscription)
        return KEEL_ERROR_MEMORY;
    system->declared.subscriptions.items[system->declared.subscriptions.count++] = subscription;
    subscription->storage = storage;
    subscription->kind = kind;
    KEEL_TRY(keel_reader_join(&subscription->reader, channel, system->declared.local,
                              &state->allocator));
    keel_storage_refresh(storage);
    return KEEL_OK;
}

static keel_status check_change(const keel_system_state *system, const keel_storage *storage)
{
    return system->declared.local ? keel_local_check_type(storage->type) : KEEL_OK;
}

static keel_status grant_emit(keel_system_state *system, keel_storage *storage)
{
    KEEL_TRY(check_change(system, storage));
    if (storage->type->role != KEEL_ROLE_EVENT && storage->type->role != KEEL_ROLE_REDUCTION)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' is neither an event nor a reduction, so it cannot be emitted",
                         storage->type->name);
    if (system->exclusive)
        return KEEL_OK;
    for (size_t i = 0; i < system->declared.emits.count; i++)
        if (system->declared.emits.items[i] == storage)
            return KEEL_OK;
    return KEEL_ARRAY_PUSH(storage->allocator, &system->declared.emits, storage)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status grant_values(keel_system_state *system, keel_storage *storage,
                                keel_use_kind kind)
{
    keel_declared_access *declared = &system->declared;
    const keel_type *type = storage->type;
    /* Editing a managed type or writing a link allows only the type's own functions, so the type is
     * checked as if for a read. */
    bool managed = (kind == KEEL_USE_EDIT && (type->flags & KEEL_TYPE_MANAGED)) ||
                   type->role == KEEL_ROLE_LINK;
    KEEL_TRY(keel_type_check_use(type, managed ? KEEL_USE_READ : kind));
    if (kind != KEEL_USE_READ)
        KEEL_TRY(check_change(system, storage));
    if (kind != KEEL_USE_READ && keel_system_state_is_split(system)) {
        if (kind == KEEL_USE_EDIT || !system->split || keel_type_is_single(type) ||
            (type->flags & KEEL_LINK_SYMMETRIC))
            return KEEL_FAIL(KEEL_ERROR_ACCESS,
                             "a split system writes only its slice's rows, so it cannot %s '%s': "
                             "use commands, events, an accumulation or a reduction",
                             kind == KEEL_USE_EDIT ? "edit" : "write", type->name);
        return keel_bitset_add(&declared->shared, storage->allocator, storage->resource);
    }
    KEEL_TRY(keel_bitset_add(&declared->reads, storage->allocator, storage->resource));
    for (size_t i = 0; storage->sources && i < keel_storage_stored_count(storage); i++)
        KEEL_TRY(keel_bitset_add(&declared->reads, storage->allocator,
                                 keel_storage_stored(storage, i)->resource));
    if (kind != KEEL_USE_READ)
        KEEL_TRY(keel_bitset_add(&declared->writes, storage->allocator, storage->resource));
    if (kind == KEEL_USE_EDIT) {
        declared->sees_entities = true;
        KEEL_TRY(keel_bitset_add(&declared->edits, storage->allocator, storage->resource));
    }
    return KEEL_OK;
}

static keel_status find_storage(const keel_system_state *system, const keel_type *type,
                                keel_storage **storage)
{
    keel_state *state = system->first.state;
    KEEL_TRY(keel_state_storage(state, type, storage));
    if ((*storage)->type->role == KEEL_ROLE_REDUCTION && !(*storage)->count &&
        (!system->declared.local || keel_storage_is_local(*storage)))
        KEEL_TRY(keel_component_insert(&state->root, *storage, KEEL_NO_ENTITY, NULL));
    return KEEL_OK;
}

static keel_status grant_view(keel_system_state *system, keel_use *use)
{
    const keel_view_record *view = keel_view_record_of(use->view);
    keel_storage *storages[KEEL_MAX_TERMS];
    if (!view)
        return keel_error_status();
    use->view = &view->view;
    system->declared.sees_stamps |= view->filtered;
    for (size_t i = 0; i < view->held_count; i++) {
        bool writes = keel_term_writes(view->terms[i].kind) && !system->declared.read_only;
        KEEL_TRY(find_storage(system, view->terms[i].type, &storages[i]));
        KEEL_TRY(grant_values(system, storages[i], writes ? KEEL_USE_WRITE : KEEL_USE_READ));
    }
    for (size_t i = 0; i < view->derived_count; i++) {
        keel_storage *derived;
        KEEL_TRY(find_storage(system, view->derived[i].type, &derived));
        KEEL_TRY(grant_values(system, derived, KEEL_USE_READ));
    }
    for (size_t i = 0; i < view->inbox_count; i++) {
        keel_storage *events;
        KEEL_TRY(find_storage(system, view->inboxes[i].type, &events));
        KEEL_TRY(subscribe(system, events, KEEL_USE_INBOX));
    }
    return keel_view_check_tracking(view, storages);
}

static keel_status grant_type(keel_system_state *system, keel_use *use)
{
    keel_storage *storage;
    KEEL_TRY(find_storage(system, use->type, &storage));
    use->type = storage->type;
    bool is_event = storage->type->role == KEEL_ROLE_EVENT;
    if (use->kind == KEEL_USE_EMIT)
        return grant_emit(system, storage);
    if (use->kind == KEEL_USE_INBOX && !is_event)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' was not declared with KEEL_EVENT, so it has no inbox",
                         storage->type->name);
    if (is_event && (use->kind == KEEL_USE_READ || use->kind == KEEL_USE_INBOX))
        return subscribe(system, storage, use->kind);
    if (use->kind != KEEL_USE_REMOVED && use->kind != KEEL_USE_DELETED)
        return grant_values(system, storage, use->kind);
    KEEL_TRY(keel_type_check_stored(storage->type));
    KEEL_TRY(grant_values(system, storage, KEEL_USE_READ));
    return subscribe(system, storage, use->kind);
}

static keel_status grant_resource(keel_state *state, keel_use *use, const char *name)
{
    uint32_t resource;
    KEEL_TRY(keel_state_resource(state, name, &resource));
    use->resource = state->resources.items[resource].name;
    return KEEL_OK;
}

static keel_status grant_accumulation(keel_system_state *system, keel_use *use, keel_use given)
{
    keel_storage *storage;
    KEEL_TRY(keel_state_storage(system->first.state, given.type, &storage));
    use->type = storage->type;
    KEEL_TRY(given.resource ? grant_resource(system->first.state, use, given.resource)
                            : check_change(system, storage));
    return keel_accumulation_declare(&system->declared, storage, *use);
}

static bool changes_something(keel_use_kind kind)
{
    return kind == KEEL_USE_WRITE || kind == KEEL_USE_EDIT || kind == KEEL_USE_EMIT ||
           kind == KEEL_USE_WRITE_RESOURCE || keel_use_accumulates(kind);
}

static keel_status grant(keel_system_state *system, keel_use given)
{
    keel_state *state = system->first.state;
    keel_use use = {.kind = given.kind};
    if ((unsigned)use.kind > KEEL_USE_DESPAWNED)
        return refuse("a use is of an unknown kind: does the list end with KEEL_USE_END?");
    if (system->declared.read_only && changes_something(use.kind))
        return KEEL_FAIL(KEEL_ERROR_ACCESS, "a condition may only read");
    if (use.kind == KEEL_USE_VIEW || use.kind == KEEL_USE_REACT) {
        use = (keel_use){.kind = KEEL_USE_VIEW, .view = given.view};
        KEEL_TRY(grant_view(system, &use));
        if (given.kind == KEEL_USE_REACT)
            KEEL_TRY(keel_reaction_add(system, (const keel_view_record *)use.view));
    } else if (use.kind == KEEL_USE_DESPAWNED) {
        use = (keel_use){.kind = KEEL_USE_REMOVED, .type = keel_deaths_type()};
        system->declared.sees_entities = true;
        KEEL_TRY(grant_type(system, &use));
    } else if (use.kind == KEEL_USE_ENTITIES) {
        system->declared.sees_entities = true;
    } else if (keel_use_accumulates(use.kind)) {
        KEEL_TRY(grant_accumulation(system, &use, given));
    } else if (use.kind >= KEEL_USE_READ_RESOURCE) {
        KEEL_TRY(grant_resource(state, &use, given.resource));
    } else {
        use.type = given.type;
        KEEL_TRY(grant_type(system, &use));
    }
    return KEEL_ARRAY_PUSH(&state->allocator, &system->declared.uses, use) ? KEEL_OK
                                                                           : KEEL_ERROR_MEMORY;
}

static keel_status read_shape(keel_system_state *system, const keel_system_desc *desc)
{
    if ((desc->split != NULL) + (desc->range != 0) + (desc->range_of != NULL) > 1)
        return refuse("give only one of split, range and range_of");
    if (desc->by_depth && !desc->split)
        return refuse("by_depth needs a view to split by");
    system->split = desc->split ? keel_view_record_of(desc->split) : NULL;
    if (desc->split && !system->split)
        return keel_error_status();
    if (system->split && system->split->single)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "view '%s' has only uniques, so it cannot be split",
                         system->split->view.name);
    system->declared.split = system->split ? &system->split->view : NULL;
    system->declared.split_lead = &system->lead;
    system->range = desc->range;
    system->range_of = desc->range_of;
    system->guard = desc->guard;
    system->grain = desc->grain;
    system->by_depth = desc->by_depth;
    system->exclusive = desc->exclusive;
    if (keel_system_state_is_split(system) && (desc->creates || desc->exclusive))
        return KEEL_FAIL(KEEL_ERROR_ACCESS,
                         "a split system cannot create entities or be exclusive: queue commands");
    if (system->declared.read_only && (desc->creates || desc->exclusive || desc->commands))
        return KEEL_FAIL(KEEL_ERROR_ACCESS, "a condition may only read");
    if (system->declared.local && (desc->creates || desc->exclusive))
        return KEEL_FAIL(KEEL_ERROR_ACCESS,
                         "a local system cannot create entities or be exclusive");
    system->declared.user = desc->user;
    system->declared.commands = desc->commands || desc->exclusive;
    system->declared.creates = system->declared.sees_entities = desc->creates;
    return KEEL_OK;
}

/* Refuses a target column of a type that the slices write. The exception is a parent's value with
 * `by_depth`, since the parent's depth has finished by then. */
static keel_status check_targets(const keel_system_state *system)
{
    const keel_view_record *view = system->split;
    for (size_t i = 0; view && i < view->target_count; i++) {
        const keel_storage *storage = keel_state_find(system->first.state, view->targets[i].type);
        bool by_link = view->targets[i].link->role == KEEL_ROLE_LINK;
        if ((by_link || !system->by_depth) &&
            keel_bitset_has_inline(&system->declared.shared, storage->resource))
            return KEEL_FAIL(KEEL_ERROR_ACCESS,
                             "view '%s' reads the '%s' of %s, which other slices write: %s",
                             view->view.name, storage->type->name, by_link ? "targets" : "parents",
                             by_link ? "write it in another system" : "set .by_depth");
    }
    return KEEL_OK;
}

keel_status keel_system_state_declare(keel_system_state *system, const keel_system_desc *desc)
{
    KEEL_TRY(read_shape(system, desc));
    if (desc->split)
        KEEL_TRY(grant(system, (keel_use){.kind = KEEL_USE_VIEW, .view = desc->split}));
    if (desc->view)
        KEEL_TRY(grant(system, (keel_use){.kind = KEEL_USE_VIEW, .view = desc->view}));
    if (desc->by_depth)
        KEEL_TRY(grant(system, KEEL_READS(keel_node)));
    for (const keel_use *use = desc->uses; use && use->kind != KEEL_USE_END; use++)
        KEEL_TRY(grant(system, *use));
    keel_bitset_subtract(&system->declared.reads, &system->declared.shared);
    return check_targets(system);
}

/* While a world is being destroyed it is suspended, and the log's entries are left for the storage
 * to destroy. */
static void unsubscribe(keel_state *state, keel_subscription *subscription)
{
    keel_channel *channel = subscription->reader.channel;
    keel_reader_leave(&subscription->reader);
    keel_storage_refresh(subscription->storage);
    if (!channel || channel->readers.count || state->root.mode == KEEL_MODE_NONE)
        return;
    keel_access_mode mode = keel_ctx_suspend(&state->root);
    keel_channel_trim(channel, &state->allocator);
    state->root.mode = mode;
    keel_state_unobserve(state, subscription->storage);
}

void keel_system_state_undeclare(keel_system_state *system)
{
    const keel_allocator *allocator = &system->first.state->allocator;
    keel_declared_access *declared = &system->declared;
    for (size_t i = 0; i < declared->subscriptions.count; i++) {
        keel_subscription *subscription = declared->subscriptions.items[i];
        unsubscribe(system->first.state, subscription);
        keel_subscription_release(subscription);
        KEEL_FREE(allocator, keel_subscription, subscription, 1);
    }
    KEEL_ARRAY_RELEASE(allocator, &declared->subscriptions);
    for (keel_reaction *reaction; (reaction = system->reactions);) {
        system->reactions = reaction->next;
        keel_reaction_destroy(reaction, allocator);
    }
    KEEL_ARRAY_RELEASE(allocator, &declared->emits);
    keel_accumulations_release(declared, allocator);
    KEEL_ARRAY_RELEASE(allocator, &system->declared.uses);
    keel_bitset_release(&declared->reads, allocator);
    keel_bitset_release(&declared->writes, allocator);
    keel_bitset_release(&declared->edits, allocator);
    keel_bitset_release(&declared->shared, allocator);
    keel_bitset_release(&declared->confined, allocator);
    keel_bitset_release(&declared->confined_writes, allocator);
}
