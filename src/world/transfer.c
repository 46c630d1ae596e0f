/* Cloning an entity, and moving one to another world. */
#include "base/sort.h"
#include "storage/handles.h"
#include "storage/rows.h"
#include "world/despawn.h"
#include "world/spawn.h"

typedef KEEL_ARRAY(keel_new_component) keel_new_components;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const keel_new_component *)a)->storage->type->name,
                  ((const keel_new_component *)b)->storage->type->name);
}

/* Lists an entity's components, sorted by name. It leaves out managed types, except those that
 * hide. */
static keel_status list_parts(keel_ctx *ctx, keel_entity entity, keel_new_components *parts)
{
    KEEL_TRY(keel_ctx_check_alive(ctx, entity));
    keel_holders walk = keel_holders_of(ctx->state, entity);
    for (keel_storage *storage; (storage = keel_holders_next(&walk));)
        if ((!(storage->type->flags & KEEL_TYPE_MANAGED) || storage->hider) &&
            !KEEL_ARRAY_PUSH(&ctx->state->allocator, parts,
                             (keel_new_component){storage, keel_storage_value(storage, walk.row)}))
            return keel_ctx_record(ctx);
    keel_sort_in_place(parts->items, parts->count, sizeof *parts->items, by_name);
    return KEEL_OK;
}

static unsigned char *staged_value(const keel_new_component *part)
{
    return keel_storage_value(part->storage, part->storage->count);
}

/* Stages a copy of each value. If one fails, those before it are destroyed. */
static keel_status copy_parts(const keel_new_components *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        const keel_new_component *part = &parts->items[i];
        const keel_storage *storage = part->storage;
        if (!KEEL_HAS_HOOK(&storage->hooks, copy)) {
            keel_storage_fill(storage, staged_value(part), part->data);
            continue;
        }
        keel_status status =
            keel_value_duplicate(storage->type, &storage->hooks, staged_value(part), part->data);
        if (status == KEEL_OK)
            continue;
        while (i-- > 0)
            keel_values_destroy(&parts->items[i].storage->hooks, staged_value(&parts->items[i]), 1,
                                0);
        return status;
    }
    return KEEL_OK;
}

static keel_status prepare_clone(keel_ctx *ctx, keel_entity entity, keel_new_components *parts)
{
    KEEL_TRY(list_parts(ctx, entity, parts));
    for (size_t i = 0; i < parts->count; i++) {
        const keel_storage *storage = parts->items[i].storage;
        if (keel_hooks_need_copy(&storage->hooks) && !KEEL_HAS_HOOK(&storage->hooks, copy))
            return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                               "'%s' has a %s hook, so cloning it needs a copy hook",
                               storage->type->name, keel_hooks_reason(&storage->hooks));
    }
    KEEL_TRY(keel_spawn_reserve(ctx, parts->items, parts->count));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_status status = copy_parts(parts);
    ctx->mode = mode;
    return status == KEEL_OK ? KEEL_OK : keel_ctx_record(ctx);
}

/* Counters are saved, so they leave out the local components that only some processes have. */
static keel_entity commit_copy(keel_ctx *ctx, const keel_new_components *parts)
{
    keel_entity copy = keel_spawn_commit(ctx, parts->items, parts->count);
    for (size_t i = 0; i < parts->count; i++)
        ctx->counters.structural_changes -= keel_storage_is_local(parts->items[i].storage);
    return copy;
}

keel_entity keel_entity_clone(keel_ctx *ctx, keel_entity entity)
{
    keel_new_components parts = {0};
    keel_entity clone = KEEL_NO_ENTITY;
    if (keel_ctx_check_exclusive(ctx, "clone an entity") != KEEL_OK)
        return clone;
    if (prepare_clone(ctx, entity, &parts) == KEEL_OK)
        clone = commit_copy(ctx, &parts);
    KEEL_ARRAY_RELEASE(&ctx->state->allocator, &parts);
    return clone;
}

typedef struct renaming {
    keel_entity before, after;
} renaming;

static void rename_or_clear(void *visitor, keel_entity *entity)
{
    const renaming *names = visitor;
    *entity = entity->bits == names->before.bits ? names->after : KEEL_NO_ENTITY;
}

/* Puts values just past the last rows of the destination's storages, and rewrites the handles in
 * them. It is called twice: for the values that move by their bytes, and, once the entity has lost
 * its rows, for those that move `by_hook`.
 *
 * A visit_entities hook writes to memory that the staged value shares with the entity, so nothing
 * may fail after the first call. The hooks are those of the source world. */
static void stage_moved(keel_ctx *ctx, keel_entity entity, keel_ctx *destination,
                        const keel_new_components *parts, bool by_hook)
{
    renaming names = {entity, keel_entities_next(&destination->state->entities)};
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_access_mode destination_mode = keel_ctx_suspend(destination);
    for (size_t i = 0; i < parts->count; i++) {
        const keel_new_component *part = &parts->items[i];
        const keel_storage *from = keel_state_find(ctx->state, part->storage->type);
        if (keel_hooks_move(&from->hooks) != by_hook)
            continue;
        keel_values_relocate(&from->hooks, staged_value(part),
                             by_hook ? keel_rows_taken_value(from) : part->data, 1, from->size);
        keel_value_visit_entities(from->record, &from->hooks, staged_value(part), rename_or_clear,
                                  &names);
    }
    destination->mode = destination_mode;
    ctx->mode = mode;
}

static keel_status prepare_move(keel_ctx *ctx, keel_entity entity, keel_ctx *destination,
                                keel_new_components *parts)
{
    if (destination->state == ctx->state)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "an entity can move only to another world");
    KEEL_TRY(list_parts(ctx, entity, parts));
    for (size_t i = 0; i < parts->count; i++) {
        const keel_storage *from = parts->items[i].storage;
        KEEL_TRY_IN(ctx,
                    keel_state_storage(destination->state, from->type, &parts->items[i].storage));
        if (!from->hooks.bound.destroy != !parts->items[i].storage->hooks.bound.destroy)
            return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                               "'%s' has a destroy hook in only one of the two worlds",
                               from->type->name);
    }
    keel_strip_begin(ctx->state);
    KEEL_TRY(keel_strip_prepare(ctx, entity, 1));
    KEEL_TRY_IN(ctx, keel_spawn_reserve(destination, parts->items, parts->count));
    stage_moved(ctx, entity, destination, parts, false);
    return KEEL_OK;
}

keel_entity keel_entity_move(keel_ctx *ctx, keel_entity entity, keel_ctx *destination)
{
    keel_new_components parts = {0};
    keel_entity moved = KEEL_NO_ENTITY;
    if (keel_ctx_check_exclusive(ctx, "move an entity") != KEEL_OK)
        return moved;
    if (keel_ctx_check_exclusive(destination, "receive an entity") != KEEL_OK) {
        keel_ctx_record(ctx);
        return moved;
    }
    if (prepare_move(ctx, entity, destination, &parts) == KEEL_OK) {
        /* Each world's hooks run while the other is halfway through the move. */
        keel_access_mode mode = keel_ctx_suspend(destination);
        keel_strip_finish(ctx, entity, KEEL_ROWS_TAKEN, false);
        destination->mode = mode;
        stage_moved(ctx, entity, destination, &parts, true);
        mode = keel_ctx_suspend(ctx);
        moved = commit_copy(destination, &parts);
        ctx->mode = mode;
    }
    KEEL_ARRAY_RELEASE(&ctx->state->allocator, &parts);
    return moved;
}
