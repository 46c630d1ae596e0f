/* Disabling and enabling entities and subtrees. An entity has a keel_disabled component as long as
 * any of that component's fields is true. */
#include "relation/disable.h"

#include "command/queue.h"
#include "relation/hierarchy.h"
#include "world/components.h"

/* The next entity after `at` that a change affects, in pre-order; or the null entity. The walk
 * skips the descendants of an entity that has disabled its own tree, as they stay disabled
 * anyway. */
static keel_entity next_reached(const keel_disabling *change, const keel_storage *nodes,
                                keel_entity at)
{
    const keel_node *node = nodes && change->descends ? keel_hierarchy_node(nodes, at) : NULL;
    if (node && node->first_child.bits &&
        (at.bits == change->root.bits || !keel_disabled_of(change->storage, at).descendants))
        return node->first_child;
    for (; node && at.bits != change->root.bits; node = keel_hierarchy_node(nodes, at)) {
        if (node->next_sibling.bits)
            return node->next_sibling;
        at = node->parent;
    }
    return KEEL_NO_ENTITY;
}

static keel_disabled value_after(const keel_disabling *change, keel_entity entity)
{
    if (entity.bits == change->root.bits)
        return change->value;
    keel_disabled value = keel_disabled_of(change->storage, entity);
    value.inherited = keel_disabled_passes_down(change->value);
    return value;
}

static keel_status make_room(keel_ctx *ctx, const keel_disabling *change)
{
    const keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    keel_storage *storage = change->storage;
    size_t added = 0, removed = 0;
    for (keel_entity at = change->root; at.bits; at = next_reached(change, nodes, at)) {
        bool was = keel_disabled_row(storage, at) != NULL,
             will_be = keel_disabled_is_any(value_after(change, at));
        added += will_be && !was;
        removed += was && !will_be;
    }
    if (!storage || (!added && !removed))
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, removed));
    KEEL_TRY_IN(ctx, keel_storage_grow(storage, storage->count + added));
    for (keel_entity at = change->root; added && at.bits; at = next_reached(change, nodes, at))
        KEEL_TRY_IN(ctx, keel_storage_add_page(storage, keel_entity_index(at)));
    return KEEL_OK;
}

static bool are_same(keel_disabled a, keel_disabled b)
{
    return a.itself == b.itself && a.descendants == b.descendants && a.inherited == b.inherited;
}

void keel_disabling_commit(keel_ctx *ctx, const keel_disabling *change)
{
    keel_storage *storage = change->storage;
    const keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    for (keel_entity at = change->root; storage && at.bits; at = next_reached(change, nodes, at)) {
        const keel_disabled *before = keel_disabled_row(storage, at);
        keel_disabled after = value_after(change, at);
        if (!before && keel_disabled_is_any(after))
            keel_component_add(ctx, storage, at, &after);
        else if (before && !keel_disabled_is_any(after))
            keel_component_take(ctx, storage, keel_storage_row_of_live(storage, at), 0);
        else if (before && !are_same(*before, after))
            *(keel_disabled *)keel_managed_change(ctx, storage, at) = after;
    }
}

static keel_status prepare(keel_ctx *ctx, keel_storage *storage, keel_entity root,
                           keel_disabled value, keel_disabling *change)
{
    *change = (keel_disabling){storage, root, value,
                               keel_disabled_passes_down(value) !=
                                   keel_disabled_passes_down(keel_disabled_of(storage, root))};
    return make_room(ctx, change);
}

keel_status keel_disabling_prepare_attach(keel_ctx *ctx, keel_entity child, keel_entity parent,
                                          keel_disabling *change)
{
    *change = (keel_disabling){0};
    keel_storage *storage = keel_disabled_storage(ctx->state);
    keel_disabled value = keel_disabled_of(storage, child);
    if (!storage || value.inherited == keel_disabled_passes_down(keel_disabled_of(storage, parent)))
        return KEEL_OK;
    value.inherited = !value.inherited;
    KEEL_TRY(keel_ctx_check_declared(ctx, storage->type, KEEL_USE_EDIT, &storage));
    return prepare(ctx, storage, child, value, change);
}

static keel_status set_own(keel_ctx *ctx, keel_entity entity, keel_disabled value)
{
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_type_record *record = keel_type_record_of(KEEL_TYPE(keel_disabled));
    if (!record)
        return keel_ctx_record(ctx);
    keel_storage *storage;
    KEEL_TRY(keel_ctx_check_declared(ctx, &record->type, KEEL_USE_EDIT, &storage));
    KEEL_TRY(keel_ctx_check_alive(ctx, entity));
    value.inherited = keel_disabled_passes_down(
        keel_disabled_of(storage, keel_hierarchy_parent(ctx->state, entity)));
    keel_disabling change;
    KEEL_TRY(prepare(ctx, storage, entity, value, &change));
    keel_disabling_commit(ctx, &change);
    return KEEL_OK;
}

keel_status keel_entity_disable(keel_ctx *ctx, keel_entity entity)
{
    return set_own(ctx, entity, (keel_disabled){.itself = true});
}

keel_status keel_entity_disable_tree(keel_ctx *ctx, keel_entity root)
{
    return set_own(ctx, root, (keel_disabled){.itself = true, .descendants = true});
}

keel_status keel_entity_enable(keel_ctx *ctx, keel_entity entity)
{
    return set_own(ctx, entity, (keel_disabled){0});
}

/* ---- Commands ---- */

/* A command's head is a uint64_t of these flags. */
enum {
    ITSELF = 1,
    DESCENDANTS = 2
};

static keel_status apply(keel_ctx *flusher, keel_command *command)
{
    uint64_t own;
    memcpy(&own, keel_command_head(command), sizeof own);
    keel_entity entity = keel_queue_resolve(flusher->state, command->entity);
    if (!keel_entities_has(&flusher->state->entities, entity))
        return KEEL_ERROR_ENTITY;
    return set_own(flusher, entity,
                   (keel_disabled){.itself = own & ITSELF, .descendants = own & DESCENDANTS});
}

static keel_status queue(keel_ctx *ctx, keel_entity entity, uint64_t own)
{
    static const keel_command_class class = {
        .name = "disable or enable", .head_size = sizeof own, .apply = apply};
    KEEL_TRY(keel_queue_check_target(ctx, entity));
    return keel_queue_call(ctx, &class, entity, &own, (keel_value){0});
}

keel_status keel_command_disable(keel_ctx *ctx, keel_entity entity)
{
    return queue(ctx, entity, ITSELF);
}

keel_status keel_command_disable_tree(keel_ctx *ctx, keel_entity root)
{
    return queue(ctx, root, ITSELF | DESCENDANTS);
}

keel_status keel_command_enable(keel_ctx *ctx, keel_entity entity)
{
    return queue(ctx, entity, 0);
}
