/* Hashing what a step wrote, emitted and queued. Events and commands are hashed before they take
 * effect, so that a difference is reported for the system that made it, and not for a later
 * flush. */
#include "scheduler/run/effects.h"

#include "command/queue.h"
#include "relation/link_table.h"
#include "snapshot/hash.h"
#include "snapshot/image.h"
#include "system/confine.h"
#include "types/fields.h"

typedef struct listing {
    keel_state *state;
    keel_effects *effects;
    const keel_system_state *system; /* Null for the other steps. */
} listing;

static uint64_t chain(uint64_t hash, uint64_t number)
{
    return keel_hash_bytes(&number, sizeof number, hash);
}

/* A hash of 0 stands for no effect and is not listed, so an empty storage that one trial created
 * makes no difference in the next. */
static keel_status add(const listing *list, const char *what, const keel_type *type, uint64_t hash)
{
    return !hash || KEEL_ARRAY_PUSH(&list->state->allocator, list->effects,
                                    (keel_effect){what, type, hash})
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status chain_value(const keel_state *state, const keel_type *type, const void *value,
                               uint64_t *hash)
{
    const keel_hooks *hooks = keel_state_hooks(state, keel_type_record_of(type));
    if (!KEEL_HAS_HOOK(hooks, save))
        KEEL_TRY(keel_fields_require(type, "verified"));
    /* A queued value is aligned to 8 bytes only, which may be too little for a save hook. */
    void *aligned = NULL;
    if ((uintptr_t)value % type->align) {
        aligned = keel_allocate(&state->allocator, 1, type->size, type->align);
        if (!aligned)
            return KEEL_ERROR_MEMORY;
        value = memcpy(aligned, value, type->size);
    }
    uint64_t own = 0;
    keel_status status = keel_hash_value(type, hooks, value, &own);
    keel_release(&state->allocator, aligned, 1, type->size, type->align);
    *hash = chain(*hash, own);
    return status;
}

static keel_status chain_events(const listing *list, const keel_type *type,
                                const keel_channel *channel, uint64_t *hash)
{
    keel_list_view events = keel_list_span(channel);
    for (size_t i = 0; i < events.count; i++) {
        *hash = chain(*hash, events.keys[i].bits);
        if (events.size)
            KEEL_TRY(chain_value(list->state, type, events.values + i * events.size, hash));
    }
    return KEEL_OK;
}

/* Hashes only the rows in a confined system's view. The other rows may be written by a system that
 * is free to run before or after this one. */
static keel_status hash_own_rows(const listing *list, const keel_storage *storage, uint64_t *sum)
{
    for (size_t row = 0; row < storage->count; row++) {
        uint64_t hash = storage->entities[row].bits;
        if (!keel_view_admits(list->system->own_view, list->state, storage->entities[row]))
            continue;
        if (storage->size)
            KEEL_TRY(
                chain_value(list->state, storage->type, keel_storage_value(storage, row), &hash));
        *sum += hash;
    }
    return KEEL_OK;
}

static keel_status add_storage(const listing *list, const keel_storage *storage)
{
    if (keel_storage_is_local(storage))
        return KEEL_OK;
    uint64_t values = 0;
    uint64_t events = 0;
    bool confined =
        list->system &&
        keel_system_state_touch(list->system, storage->resource).write == KEEL_REACH_OWN;
    KEEL_TRY(confined ? hash_own_rows(list, storage, &values) : keel_hash_rows(storage, &values));
    KEEL_TRY(add(list, "its values of ", storage->type, values));
    if (storage->count)
        KEEL_TRY(
            add(list, "its order of the rows of ", storage->type,
                keel_hash_bytes(storage->entities, storage->count * sizeof *storage->entities, 0)));
    KEEL_TRY(add(list, "its order of the links ", storage->type, keel_links_hash_order(storage)));
    KEEL_TRY(chain_events(list, storage->type, &storage->events, &events));
    return add(list, "the events of ", storage->type, events);
}

/* `writes` is null for the whole world. */
static keel_status add_writes(const listing *list, const keel_bitset *writes)
{
    const keel_state *state = list->state;
    if (!writes || keel_bitset_has_inline(writes, KEEL_RESOURCE_ENTITIES))
        KEEL_TRY(add(list, "the entities alive", NULL, keel_hash_entities(&state->entities)));
    const keel_storages *storages = keel_state_ordered(list->state);
    for (size_t i = 0; i < storages->count; i++)
        if (!writes || keel_bitset_has_inline(writes, storages->items[i]->resource))
            KEEL_TRY(add_storage(list, storages->items[i]));
    for (const keel_section *const *section = keel_sections; !writes && *section; section++)
        if ((*section)->hash)
            KEEL_TRY(add(list, (*section)->name, NULL, (*section)->hash(state)));
    return KEEL_OK;
}

static keel_status chain_queued_value(const keel_state *state, keel_value value, uint64_t *hash)
{
    return value.type->flags & KEEL_TYPE_LOCAL ? KEEL_OK
                                               : chain_value(state, value.type, value.data, hash);
}

static keel_status add_output(const listing *list, const keel_system_state *system)
{
    for (size_t i = 0; i < system->declared.emits.count; i++) {
        const keel_storage *storage = system->declared.emits.items[i];
        uint64_t hash = 0;
        for (size_t k = 0; k < system->contexts.count && !keel_storage_is_local(storage); k++)
            KEEL_TRY(chain_events(list, storage->type,
                                  &system->contexts.items[k]->outboxes[i].entries, &hash));
        KEEL_TRY(add(list, "what it emitted of ", storage->type, hash));
    }
    uint64_t hash = 0;
    for (size_t k = 0; k < system->contexts.count; k++)
        KEEL_TRY(keel_queue_hash(system->contexts.items[k], chain_queued_value, &hash));
    return add(list, "its commands", NULL, hash);
}

keel_status keel_step_list_effects(const keel_plan_node *node, keel_state *state,
                                   keel_effects *effects)
{
    const listing list = {state, effects,
                          node->kind == KEEL_STEP_SYSTEM ? node->item->system : NULL};
    KEEL_TRY(add(&list, "whether it ran, was skipped or failed", NULL, node->outcome));
    if (node->outcome != KEEL_OUTCOME_RAN)
        return KEEL_OK;
    if (node->kind == KEEL_STEP_DELIVERY)
        return add_storage(&list, node->storage);
    if (node->kind == KEEL_STEP_FLUSH)
        return add_writes(&list, NULL);
    if (node->kind != KEEL_STEP_SYSTEM)
        return KEEL_OK;
    const keel_system_state *system = node->item->system;
    KEEL_TRY(add_writes(&list, system->access.exclusive ? NULL : &system->access.writes));
    return add_output(&list, system);
}
