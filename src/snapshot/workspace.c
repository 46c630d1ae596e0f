/* A world's workspace: creating and freeing it, identities, and the staging of values that hooks
 * copy. */
#include "snapshot/workspace.h"

#include "command/queue.h"
#include "snapshot/hash.h"
#include "snapshot/values.h"

enum {
    SPARSE_MAP_RATIO = 64
};

static size_t spare_bytes(const keel_workspace *space)
{
    return keel_image_bytes(space->staging) + KEEL_ARRAY_BYTES(&space->buffer) +
           KEEL_ARRAY_BYTES(&space->storages) + KEEL_ARRAY_BYTES(&space->numbers) +
           KEEL_ARRAY_BYTES(&space->packed) + keel_map_bytes(&space->places) +
           KEEL_ARRAY_BYTES(&space->nodes) + keel_saved_layout_bytes(&space->saved) +
           keel_conversion_bytes(&space->conversion);
}

static void release_spare(keel_workspace *space, const keel_allocator *allocator)
{
    keel_image_release(space->staging);
    KEEL_ARRAY_RELEASE(allocator, &space->buffer);
    KEEL_ARRAY_RELEASE(allocator, &space->storages);
    KEEL_ARRAY_RELEASE(allocator, &space->numbers);
    KEEL_ARRAY_RELEASE(allocator, &space->packed);
    keel_map_release(&space->places, allocator);
    KEEL_ARRAY_RELEASE(allocator, &space->nodes);
    keel_saved_layout_release(&space->saved, allocator);
    keel_conversion_release(&space->conversion, allocator);
}

static void survey_workspace(keel_state *state, keel_survey *survey)
{
    keel_workspace *space = keel_workspace_of(state);
    survey->part = KEEL_MEMORY_SNAPSHOTS;
    keel_survey_count(survey, KEEL_ARRAY_BYTES(&space->orders) +
                                  KEEL_ARRAY_BYTES(&space->unpacked) +
                                  KEEL_ARRAY_BYTES(&space->parking.bytes));
    if (keel_survey_buffer(survey, &space->demand, 0, spare_bytes(space), 1))
        release_spare(space, survey->allocator);
    if (survey->purpose == KEEL_SURVEY_TRIM)
        KEEL_ARRAY_RELEASE(survey->allocator, &space->unpacked);
}

static void destroy(keel_state *state)
{
    keel_workspace *space = keel_workspace_of(state);
    const keel_allocator *allocator = &state->allocator;
    KEEL_ARRAY_RELEASE(allocator, &space->orders);
    KEEL_ARRAY_RELEASE(allocator, &space->parking.bytes);
    KEEL_ARRAY_RELEASE(allocator, &space->parking.entries);
    KEEL_ARRAY_RELEASE(allocator, &space->parking.positions);
    keel_map_release(&space->parking.by_name, allocator);
    KEEL_ARRAY_RELEASE(allocator, &space->unpacked);
    release_spare(space, allocator);
    keel_snapshot_destroy(space->staging);
    KEEL_FREE(allocator, keel_workspace, space, 1);
}

keel_workspace *keel_workspace_open(keel_state *state)
{
    keel_workspace *space = keel_workspace_of(state);
    if (space) {
        keel_demand_note(&space->demand, SIZE_MAX);
        return space;
    }
    keel_snapshot *staging = keel_snapshot_create(&state->allocator);
    space = staging ? KEEL_NEW(&state->allocator, keel_workspace, 1) : NULL;
    if (!space) {
        keel_snapshot_destroy(staging);
        return NULL;
    }
    space->staging = staging;
    keel_demand_note(&space->demand, SIZE_MAX);
    state->extensions[KEEL_EXTENSION_SNAPSHOT] =
        (keel_extension){.data = space, .destroy = destroy, .survey = survey_workspace};
    return space;
}

keel_status keel_workspace_enter(keel_world *world, const char *action)
{
    KEEL_TRY(keel_world_check_idle(world, action));
    if (keel_queue_size(world))
        return keel_world_keep(world,
                               KEEL_FAIL(KEEL_ERROR_BUSY,
                                         "cannot %s while commands are queued on the world: call "
                                         "keel_world_flush() first",
                                         action));
    return keel_workspace_open(world->state) ? KEEL_OK : keel_world_keep(world, KEEL_ERROR_MEMORY);
}

keel_status keel_list_storages(keel_state *state)
{
    keel_storages *sorted = &keel_workspace_of(state)->storages;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, sorted, state->storages.count))
        return KEEL_ERROR_MEMORY;
    for (sorted->count = 0; sorted->count < state->storages.count; sorted->count++)
        sorted->items[sorted->count] = state->storages.items[sorted->count];
    keel_storages_sort(sorted->items, sorted->count);
    return KEEL_OK;
}

static uint64_t hash_handle(keel_entity entity)
{
    return keel_hash_bytes(&entity, sizeof entity, 0);
}

/* If a large pack has grown the map, clearing all of it would slow every small pack, so remove the
 * entries one by one. */
void keel_packed_clear(keel_workspace *space)
{
    if (space->packed.count < space->places.capacity / SPARSE_MAP_RATIO)
        for (size_t i = 0; i < space->packed.count; i++)
            keel_map_remove(&space->places, hash_handle(space->packed.items[i]), (uint32_t)i);
    keel_map_clear(&space->places);
    space->packed.count = 0;
}

keel_status keel_packed_add(keel_state *state, keel_entity entity)
{
    keel_workspace *space = keel_workspace_of(state);
    if (!KEEL_ARRAY_PUSH(&state->allocator, &space->packed, entity))
        return KEEL_ERROR_MEMORY;
    return keel_map_add(&space->places, &state->allocator, hash_handle(entity),
                        (uint32_t)space->packed.count - 1);
}

uint32_t keel_packed_find(const keel_workspace *space, keel_entity entity)
{
    keel_map_probe probe = keel_map_find(&space->places, hash_handle(entity));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (space->packed.items[place].bits == entity.bits)
            return place;
    return KEEL_NO_ROW;
}

keel_status keel_identities_reserve(keel_state *state)
{
    keel_workspace *space = keel_workspace_of(state);
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &space->orders, state->by_type.count))
        return KEEL_ERROR_MEMORY;
    while (space->orders.count < state->by_type.count)
        space->orders.items[space->orders.count++] = (keel_identity){0, 0};
    return KEEL_OK;
}

static uint64_t identify(keel_identity *identity, uint64_t version)
{
    /* Only uniqueness matters, so relaxed ordering is enough. */
    static _Atomic uint64_t latest;
    if (!identity->number || identity->version != version)
        *identity = (keel_identity){atomic_fetch_add_explicit(&latest, 1, memory_order_relaxed) + 1,
                                    version};
    return identity->number;
}

/* Each spawn and each despawn adds one to this. */
static uint64_t table_version(const keel_entities *table)
{
    return 2 * table->deaths + table->alive_count;
}

uint64_t keel_entity_table_identity(keel_state *state)
{
    return identify(&keel_workspace_of(state)->table, table_version(&state->entities));
}

uint64_t keel_order_identity(keel_state *state, const keel_storage *storage)
{
    return identify(&keel_workspace_of(state)->orders.items[storage->type->id], storage->shape);
}

void keel_entity_table_set_identity(keel_state *state, uint64_t number)
{
    keel_workspace_of(state)->table = (keel_identity){number, table_version(&state->entities)};
}

void keel_order_set_identity(keel_state *state, const keel_storage *storage, uint64_t number)
{
    keel_workspace_of(state)->orders.items[storage->type->id] =
        (keel_identity){number, storage->shape};
}

static bool needs_staging(const keel_storage *storage, keel_list_view span)
{
    return span.count && span.size && keel_hooks_need_copy(&storage->hooks);
}

keel_status keel_stage(keel_state *state, const keel_storage *storage, keel_list_kind kind,
                       keel_list_view span)
{
    if (!needs_staging(storage, span))
        return KEEL_OK;
    const keel_hooks *hooks = &storage->hooks;
    if (!KEEL_HAS_HOOK(hooks, copy))
        return KEEL_FAIL(
            KEEL_ERROR_TYPE,
            "%s has a %s hook, so copying it needs a copy hook: bind one, or "
            "declare the type KEEL_TYPE_LOCAL; in C++, a copyable type has a copy hook",
            storage->type->name, keel_hooks_reason(hooks));
    keel_snapshot *staging = keel_workspace_of(state)->staging;
    keel_image_storage *part = keel_image_add(staging, storage->record);
    if (!part)
        return KEEL_ERROR_MEMORY;
    part->present = true;
    part->hooks = *hooks;
    keel_channel *list = &part->lists[kind];
    KEEL_TRY(keel_list_reserve(list, &staging->allocator, span.count));
    for (; list->end < span.count; list->end++) {
        size_t at = list->end * span.size;
        KEEL_TRY(keel_value_duplicate(storage->type, hooks, list->values + at, span.values + at));
    }
    return KEEL_OK;
}

keel_list_view keel_staged(const keel_state *state, const keel_storage *storage,
                           keel_list_kind kind, keel_list_view span)
{
    if (needs_staging(storage, span))
        span.values =
            keel_image_find(keel_workspace_of(state)->staging, storage->type)->lists[kind].values;
    return span;
}
