/* Cloning a world: its hooks, defaults and observers are copied directly, and the rest through a
 * snapshot. */
#include "snapshot/clone.h"

#include "snapshot/hash.h"
#include "snapshot/restore.h"
#include "snapshot/sections.h"

static keel_status copy_bindings(keel_world *clone, const keel_state *state, keel_storage *storage)
{
    keel_hooks_desc hooks = storage->hooks.bound;
    hooks.struct_size = sizeof hooks;
    uint32_t resource = storage->hook_resource;
    if (resource)
        hooks.resource = state->resources.items[resource].name;
    keel_storage *copy;
    KEEL_TRY(keel_state_storage(clone->state, storage->type, &copy));
    KEEL_TRY(keel_storage_set_hooks(clone, storage->type, &hooks));
    if (storage->defaults)
        KEEL_TRY(keel_storage_set_default(clone, (keel_value){storage->type, storage->defaults}));
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++)
        keel_storage_log(copy, kind)->cap = keel_storage_log(storage, kind)->cap;
    return KEEL_OK;
}

keel_status keel_clone_bindings(const keel_state *state, keel_world *clone)
{
    for (size_t i = 0; i < state->storages.count; i++)
        KEEL_TRY(copy_bindings(clone, state, state->storages.items[i]));
    for (const keel_section *const *section = keel_sections; *section; section++)
        if ((*section)->clone)
            KEEL_TRY((*section)->clone(state, clone));
    return KEEL_OK;
}

static keel_status fill(keel_world *clone, keel_world *world, keel_snapshot *image)
{
    KEEL_TRY(keel_snapshot_take(image, world));
    KEEL_TRY(keel_clone_bindings(world->state, clone));
    if (!keel_workspace_open(clone->state))
        return KEEL_ERROR_MEMORY;
    keel_access_mode mode = keel_ctx_suspend(clone);
    keel_status status = keel_restore(image, clone->state, KEEL_RESTORE_MOVE);
    clone->mode = mode;
    return status;
}

keel_world *keel_world_clone(keel_world *world, const keel_world_desc *desc)
{
    if (keel_workspace_enter(world, "clone a world") != KEEL_OK)
        return NULL;
    keel_world_desc options = world->state->options;
    options.struct_size = sizeof options;
    keel_world *clone = keel_world_create(desc ? desc : &options);
    if (!clone) {
        keel_world_keep_latest(world);
        return NULL;
    }
    keel_snapshot *image = keel_snapshot_create(&clone->state->allocator);
    keel_status status = image ? fill(clone, world, image) : KEEL_ERROR_MEMORY;
    if (image)
        keel_image_empty(image, status == KEEL_OK);
    keel_snapshot_destroy(image);
    if (status == KEEL_OK)
        return clone;
    keel_world_keep(world, status);
    keel_world_destroy(clone);
    return NULL;
}
