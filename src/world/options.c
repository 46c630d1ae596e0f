/* A storage's options, and its memory. */
#include "base/check.h"
#include "storage/rows.h"
#include "storage/ties.h"
#include "world/state.h"

static keel_status find_idle(keel_world *world, const keel_type *type, const char *action,
                             keel_storage **storage)
{
    KEEL_TRY(keel_world_check_idle(world, action));
    KEEL_TRY_IN(world, keel_state_storage(world->state, type, storage));
    KEEL_TRY_IN(world, keel_type_check_stored((*storage)->type));
    return KEEL_OK;
}

keel_status keel_storage_track(keel_world *world, const keel_type *type, keel_tracking tracking)
{
    keel_storage *storage;
    KEEL_TRY(find_idle(world, type, "turn tracking on", &storage));
    KEEL_TRY_IN(world, keel_type_check_use(storage->type, KEEL_USE_READ));
    if (tracking < KEEL_TRACK_INSERTED || tracking > KEEL_TRACK_CHANGED)
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT, "tracking %d of '%s' is not a keel_tracking",
                           (int)tracking, storage->type->name);
    bool inserted = (tracking & KEEL_TRACK_INSERTED) && !storage->inserted.rows;
    bool modified = (tracking & KEEL_TRACK_MODIFIED) && !storage->modified.rows;
    bool reveals = (tracking & KEEL_TRACK_MODIFIED) && storage->stamps_hidden;
    if (reveals)
        KEEL_TRY_IN(world, keel_world_sync_observers(world));
    if (inserted) {
        KEEL_TRY_IN(world, keel_stamps_resize(&storage->inserted, storage->allocator,
                                              storage->count, storage->capacity));
        keel_stamps_set_range(&storage->inserted, 0, storage->count, world->tick);
    }
    if (modified && keel_stamps_resize(&storage->modified, storage->allocator, storage->count,
                                       storage->capacity) != KEEL_OK) {
        if (inserted)
            keel_stamps_release(&storage->inserted, storage->allocator);
        return keel_ctx_record(world);
    }
    if (reveals) {
        memset(storage->modified.rows, 0, storage->count * sizeof *storage->modified.rows);
        storage->stamps_hidden = false;
    }
    keel_storage_refresh(storage);
    return KEEL_OK;
}

static bool extensions_own_values(const keel_state *state)
{
    for (size_t slot = 0; slot < KEEL_EXTENSION_COUNT; slot++)
        if (state->extensions[slot].owns_values && state->extensions[slot].owns_values(state))
            return true;
    return false;
}

keel_status keel_storage_set_hooks(keel_world *world, const keel_type *type,
                                   const keel_hooks_desc *hooks)
{
    keel_storage *storage;
    keel_hooks_desc ours;
    uint32_t resource = 0;
    KEEL_TRY(find_idle(world, type, "set hooks", &storage));
    KEEL_TRY_IN(world, KEEL_DESC_READ(keel_hooks_desc, resource, &ours, hooks));
    if (storage->hooks.bound.destroy &&
        (storage->count || keel_channel_count(&storage->events) ||
         keel_channel_count(&storage->deleted) || extensions_own_values(world->state)))
        return KEEL_REFUSE(world, KEEL_ERROR_BUSY,
                           "the hooks of '%s' cannot change while the world holds values that the "
                           "present destroy hook must free",
                           storage->type->name);
    KEEL_TRY_IN(world, keel_hooks_check_bound(storage->type, &ours));
    if (ours.resource)
        KEEL_TRY_IN(world, keel_state_resource(world->state, ours.resource, &resource));
    ours.resource = NULL;
    storage->hooks.bound = ours;
    storage->hook_resource = resource;
    keel_storage_refresh(storage);
    world->state->access_version++;
    return KEEL_OK;
}

keel_status keel_storage_set_default(keel_world *world, keel_value value)
{
    keel_storage *storage;
    KEEL_TRY(find_idle(world, value.type, "set a default", &storage));
    if (keel_hooks_move(&storage->hooks))
        return KEEL_REFUSE(world, KEEL_ERROR_TYPE,
                           "'%s' has a move hook, so only its construct hook can make its default",
                           storage->type->name);
    KEEL_TRY(keel_ctx_check_value(world, storage->record, value.data));
    if (!storage->defaults)
        storage->defaults =
            keel_allocate(storage->allocator, 1, storage->size, keel_storage_align(storage));
    if (!storage->defaults)
        return keel_ctx_record(world);
    keel_value_construct(storage->type, value.data, storage->defaults);
    return KEEL_OK;
}

keel_status keel_storage_set_log_cap(keel_world *world, const keel_type *type, size_t cap)
{
    keel_storage *storage;
    KEEL_TRY(find_idle(world, type, "cap a log", &storage));
    keel_channel *channels[] = {&storage->events, &storage->removed, &storage->deleted};
    keel_access_mode mode = keel_ctx_suspend(world);
    for (size_t i = 0; i < 3; i++) {
        channels[i]->cap = cap;
        keel_channel_apply_cap(channels[i]);
    }
    world->mode = mode;
    return KEEL_OK;
}

static void add_usage(keel_memory *memory, keel_usage *part, size_t used, size_t reserved)
{
    part->used += used;
    part->reserved += reserved;
    memory->total.used += used;
    memory->total.reserved += reserved;
}

static void measure(const keel_storage *storage, keel_memory *memory)
{
    size_t rows = storage->count;
    add_usage(memory, &memory->values, rows * storage->size,
              storage->value_capacity * storage->size);
    add_usage(memory, &memory->ids, rows * sizeof(keel_entity),
              storage->entity_capacity * sizeof(keel_entity));
    size_t sparse = storage->pages.capacity * sizeof(uint32_t *) +
                    storage->page_block.capacity * sizeof(keel_page) +
                    keel_map_bytes(&storage->hashed.rows) +
                    storage->hashed.pages.word_count * sizeof(uint64_t);
    add_usage(memory, &memory->sparse, rows * sizeof(uint32_t), sparse);
    const keel_stamps *stamps[] = {&storage->inserted, &storage->modified};
    for (size_t i = 0; i < 2; i++)
        if (stamps[i]->rows)
            add_usage(memory, &memory->stamps, keel_stamps_bytes(rows),
                      keel_stamps_bytes(stamps[i]->capacity));
    const keel_channel *channels[] = {&storage->events, &storage->removed, &storage->deleted};
    for (size_t i = 0; i < 3; i++) {
        size_t entry = channels[i]->size + sizeof(keel_entity);
        add_usage(memory, &memory->logs, keel_channel_count(channels[i]) * entry,
                  channels[i]->capacity * entry);
    }
    keel_memory tied = storage->tie_data ? storage->ties->measure(storage) : (keel_memory){0};
    add_usage(memory, &memory->values, tied.values.used, tied.values.reserved);
    add_usage(memory, &memory->ids, tied.ids.used, tied.ids.reserved);
    add_usage(memory, &memory->sparse, tied.sparse.used, tied.sparse.reserved);
}

keel_status keel_storage_memory(keel_ctx *ctx, const keel_type *type, keel_memory *memory)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "measure memory"));
    if (!memory)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the result is null");
    *memory = (keel_memory){0};
    const keel_state *state = ctx->state;
    if (type) {
        const keel_type_record *record = keel_type_record_of(type);
        if (!record)
            return keel_ctx_record(ctx);
        if (keel_state_find(state, &record->type))
            measure(keel_state_find(state, &record->type), memory);
        return KEEL_OK;
    }
    for (size_t i = 0; i < state->storages.count; i++)
        measure(state->storages.items[i], memory);
    add_usage(memory, &memory->ids, state->entities.slots.count * sizeof(keel_entity_slot),
              state->entities.slots.capacity * sizeof(keel_entity_slot));
    return KEEL_OK;
}
