/* Applying and dropping queued commands. */
#include "command/flusher.h"
#include "storage/rows.h"
#include "world/components.h"

#include <keel/command.h>

static void destroy_flusher(keel_state *state)
{
    keel_flusher *flusher = keel_flusher_of(state);
    keel_queue_drop(&state->root);
    keel_queue_destroy(&state->root);
    KEEL_ARRAY_RELEASE(&state->allocator, &flusher->spawned);
    KEEL_FREE(&state->allocator, keel_flusher, flusher, 1);
}

static bool has_commands(const keel_state *state)
{
    return keel_queue_size(&state->root) != 0;
}

keel_status keel_flusher_create(keel_state *state)
{
    if (keel_flusher_of(state))
        return KEEL_OK;
    keel_flusher *flusher = KEEL_NEW(&state->allocator, keel_flusher, 1);
    if (!flusher)
        return KEEL_ERROR_MEMORY;
    flusher->ctx.state = state;
    flusher->ctx.declared = &state->nothing_declared;
    state->extensions[KEEL_EXTENSION_COMMANDS] =
        (keel_extension){flusher, destroy_flusher, has_commands};
    return KEEL_OK;
}

keel_entity keel_queue_resolve(const keel_state *state, keel_entity entity)
{
    if (!(entity.bits & KEEL_PENDING_BIT))
        return entity;
    size_t number = keel_entity_index(entity);
    return number < keel_flusher_of(state)->spawned.count
               ? keel_flusher_of(state)->spawned.items[number]
               : KEEL_NO_ENTITY;
}

void keel_queue_patch_value(const keel_state *state, const keel_type_record *record, void *value)
{
    for (size_t i = 0; i < record->entity_count; i++)
        keel_value_set_entity(record, value, i,
                              keel_queue_resolve(state, keel_value_entity(record, value, i)));
}

static keel_value patched_value(const keel_state *state, keel_command *command)
{
    const keel_type_record *record = keel_type_records[command->type];
    if (!command->size)
        return (keel_value){&record->type, NULL};
    keel_queue_patch_value(state, record, command + 1);
    return (keel_value){&record->type, command + 1};
}

/* Returns false, and does nothing, if the command is no patch. */
static bool patch(const keel_ctx *owner, keel_command *command)
{
    if (command->op != KEEL_COMMAND_OP_CALL || !keel_command_class_of(command)->patch)
        return false;
    keel_command_class_of(command)->patch(owner, command);
    return true;
}

static void destroy_value(const keel_state *state, keel_command *command)
{
    const keel_storage *storage = keel_state_find(state, &keel_type_records[command->type]->type);
    if (!command->size || !storage || !storage->hooks.destroy)
        return;
    unsigned char *value = (unsigned char *)(command + 1);
    size_t shift = keel_align_up((uintptr_t)value, storage->type->align) - (uintptr_t)value;
    storage->hooks.destroy(storage->hooks.user, memmove(value + shift, value, storage->size));
}

static void destroy_values(const keel_state *state, keel_command *command)
{
    if (command->op == KEEL_COMMAND_OP_SET)
        destroy_value(state, command);
    if (command->op == KEEL_COMMAND_OP_SPAWN)
        for (keel_command *part = command + 1; part != keel_command_after(command);
             part = keel_command_after(part))
            destroy_value(state, part);
}

static keel_status apply_spawn(keel_ctx *ctx, keel_command *command)
{
    keel_state *state = ctx->state;
    keel_value values[KEEL_MAX_SPAWN_VALUES];
    size_t count = 0;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &keel_flusher_of(state)->spawned,
                            keel_flusher_of(state)->spawned.count + 1))
        return keel_ctx_record(ctx);
    for (keel_command *part = command + 1; part != keel_command_after(command);
         part = keel_command_after(part))
        values[count++] = patched_value(state, part);
    keel_entity entity = keel_entity_spawn(ctx, count ? values : NULL, count);
    keel_flusher_of(state)->spawned.items[keel_flusher_of(state)->spawned.count++] = entity;
    return entity.bits ? KEEL_OK : keel_error_status();
}

static keel_status apply_delete(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    const keel_storage *storage = keel_state_find(ctx->state, type);
    if (!storage || keel_storage_row(storage, entity) == KEEL_NO_ROW)
        return KEEL_OK;
    return keel_component_delete(ctx, entity, type);
}

/* KEEL_ERROR_ENTITY means skipped, and sets no message. */
static keel_status apply(keel_ctx *ctx, const keel_ctx *owner, keel_command *command)
{
    if (command->op == KEEL_COMMAND_OP_SPAWN)
        return apply_spawn(ctx, command);
    if (command->op == KEEL_COMMAND_OP_CALL)
        return patch(owner, command) ? KEEL_OK
                                     : keel_command_class_of(command)->apply(ctx, command);
    keel_entity entity = keel_queue_resolve(ctx->state, command->entity);
    const keel_type_record *record = keel_type_records[command->type];
    if (!keel_entities_has(&ctx->state->entities, entity) &&
        !(record && keel_type_is_single(&record->type)))
        return KEEL_ERROR_ENTITY;
    switch (command->op) {
    case KEEL_COMMAND_OP_SET:
        return keel_component_set(ctx, entity, patched_value(ctx->state, command));
    case KEEL_COMMAND_OP_DELETE:
        return apply_delete(ctx, entity, &keel_type_records[command->type]->type);
    default:
        return keel_entity_despawn(ctx, entity);
    }
}

static bool is_alike(const keel_command *a, const keel_command *b)
{
    return memcmp(a, b, offsetof(keel_command, entity)) == 0;
}

/* These two apply the commands that are like the first, for as long as each is plain, and return
 * the first that they did not. The storage is simple, and nothing else is running. */
KEEL_OUT_OF_LINE static keel_command *insert_alike(keel_storage *restrict storage,
                                                   keel_entities *restrict table,
                                                   keel_command *command, const keel_command *end)
{
    const keel_command first = *command;
    for (; command != end && is_alike(command, &first); command = keel_command_after(command)) {
        keel_entity entity = command->entity;
        const uint32_t *entry = keel_storage_entry(storage, keel_entity_index(entity));
        if (!entry || *entry || storage->count == storage->capacity ||
            !keel_entities_has(table, entity))
            break;
        keel_storage_push(storage, entity, first.size ? command + 1 : NULL);
        keel_entities_mark(table, entity, storage->mark, true);
    }
    return command;
}

KEEL_OUT_OF_LINE static keel_command *delete_alike(keel_storage *restrict storage,
                                                   keel_command *command, const keel_command *end)
{
    const keel_command first = *command;
    for (; command != end && is_alike(command, &first); command++) {
        uint32_t row = keel_storage_row(storage, command->entity);
        if (row == KEEL_NO_ROW)
            break;
        keel_storage_pop(storage, command->entity, row);
    }
    return command;
}

static keel_command *apply_alike(keel_ctx *ctx, keel_command *command, const keel_command *end)
{
    keel_state *state = ctx->state;
    keel_storage *storage =
        command->type < state->by_type.count ? state->by_type.items[command->type] : NULL;
    if (!storage || !storage->simple)
        return command;
    uint64_t changes = storage->changes;
    if (command->op == KEEL_COMMAND_OP_SET)
        command = insert_alike(storage, &state->entities, command, end);
    else if (command->op == KEEL_COMMAND_OP_DELETE)
        command = delete_alike(storage, command, end);
    ctx->counters.structural_changes += storage->changes - changes;
    return command;
}

/* Drops the commands from `offset` on, and empties the queue. */
static void drop_rest(keel_ctx *owner, size_t offset)
{
    keel_bytes *bytes = &owner->queue->bytes;
    while (offset < bytes->count) {
        keel_command *command = (keel_command *)(bytes->items + offset);
        offset += sizeof *command + command->size;
        owner->counters.commands_dropped += !patch(owner, command);
        destroy_values(owner->state, command);
    }
    bytes->count = 0;
    owner->queue->spawn_count = 0;
    keel_flusher_of(owner->state)->spawned.count = 0;
}

void keel_queue_drop(keel_ctx *owner)
{
    if (owner->queue)
        drop_rest(owner, 0);
}

keel_status keel_queue_apply(keel_ctx *owner, uint64_t tick)
{
    keel_state *state = owner->state;
    keel_ctx *ctx = &keel_flusher_of(state)->ctx;
    /* Only the name, for messages: what binds the owner's slices does not bind its commands. */
    const keel_declared_access declared = {.kind = owner->declared->kind,
                                           .name = owner->declared->name};
    ctx->declared = &declared;
    ctx->mode = KEEL_MODE_ALL;
    ctx->status = KEEL_OK;
    ctx->tick = tick;
    ctx->counters = (keel_counters){0};
    unsigned char *bytes = owner->queue->bytes.items;
    size_t offset = 0;
    for (size_t end = owner->queue->bytes.count; offset < end;) {
        keel_command *command = (keel_command *)(bytes + offset);
        const keel_command *next = apply_alike(ctx, command, (keel_command *)(bytes + end));
        if (next != command) {
            offset = (size_t)((const unsigned char *)next - bytes);
            continue;
        }
        keel_status status = apply(ctx, owner, command);
        if (status == KEEL_ERROR_MEMORY) {
            ctx->status = status;
            keel_error_save(&ctx->error);
            break;
        }
        offset += sizeof *command + command->size;
        if (status == KEEL_OK)
            continue;
        owner->counters.commands_skipped += status == KEEL_ERROR_ENTITY;
        owner->counters.commands_dropped += status != KEEL_ERROR_ENTITY;
        destroy_values(state, command);
    }
    ctx->mode = KEEL_MODE_NONE;
    ctx->declared = &state->nothing_declared;
    drop_rest(owner, offset);
    owner->counters.structural_changes += ctx->counters.structural_changes;
    owner->counters.rows_flagged += ctx->counters.rows_flagged;
    return ctx->status == KEEL_OK ? KEEL_OK : keel_error_raise(&ctx->error);
}

keel_status keel_world_flush(keel_world *world)
{
    KEEL_TRY(keel_world_check_idle(world, "flush"));
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_arena_reset(&world->scratch);
    /* A tick of its own, so that older pending handles cannot pass for newer ones. */
    keel_status status = keel_queue_size(world) ? keel_queue_apply(world, ++world->tick) : KEEL_OK;
    if (status == KEEL_OK)
        status = keel_state_tidy(world->state, world->tick);
    world->mode = mode;
    return status;
}
