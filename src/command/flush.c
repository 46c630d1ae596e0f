/* Applying and dropping queued commands. */
#include "command/flusher.h"
#include "command/runs.h"
#include "storage/handles.h"
#include "world/memory.h"

#include <keel/command.h>

enum {
    LOOKAHEAD = 8 /* Commands between fetching an entity's slot and using it. */
};

static void destroy_flusher(keel_state *state)
{
    keel_flusher *flusher = keel_flusher_of(state);
    keel_queue_drop(&state->root);
    keel_queue_destroy(&state->root);
    keel_arena_release(&flusher->ctx.scratch, &state->allocator);
    KEEL_ARRAY_RELEASE(&state->allocator, &flusher->spawned);
    keel_command_batch_release(&flusher->batch, &state->allocator);
    KEEL_FREE(&state->allocator, keel_flusher, flusher, 1);
}

static bool has_commands(const keel_state *state)
{
    return keel_queue_size(&state->root) != 0;
}

static void survey_flusher(keel_state *state, keel_survey *survey)
{
    keel_flusher *flusher = keel_flusher_of(state);
    keel_command_batch *batch = &flusher->batch;
    survey->part = KEEL_MEMORY_COMMANDS;
    keel_queue_survey(&state->root, survey);
    keel_arena_survey(&flusher->ctx.scratch, survey);
    KEEL_SURVEY_ARRAY(survey, &flusher->spawned_demand, &flusher->spawned);
    keel_survey_count(survey, sizeof *flusher + KEEL_ARRAY_BYTES(&batch->lists) +
                                  KEEL_ARRAY_BYTES(&batch->active));
    size_t capacity = 0;
    for (size_t i = 0; i < batch->lists.count; i++)
        capacity += batch->lists.items[i].changes.capacity;
    if (keel_survey_buffer(survey, &flusher->batch_demand, 0, capacity, sizeof(keel_row_change)) ||
        survey->purpose == KEEL_SURVEY_TRIM)
        keel_command_batch_release(batch, survey->allocator);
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
        (keel_extension){flusher, destroy_flusher, has_commands, survey_flusher};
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

static void resolve(void *flusher, keel_entity *entity)
{
    if (entity->bits & KEEL_PENDING_BIT)
        *entity = keel_queue_resolve(((const keel_flusher *)flusher)->ctx.state, *entity);
}

void keel_queue_patch_value(const keel_state *state, const keel_type_record *record, void *value)
{
    if (!keel_value_has_pending(&keel_flusher_of(state)->ctx, record, value))
        return;
    keel_value_visit_entities(record, keel_state_hooks(state, record), value, resolve,
                              keel_flusher_of(state));
}

static keel_value patched_value(const keel_state *state, keel_command *command)
{
    const keel_type_record *record = keel_type_records[command->type];
    void *value = keel_command_value(command);
    keel_queue_patch_value(state, record, value);
    return (keel_value){&record->type, value};
}

/* Calls the `patch` function of the command's class. Returns false, and does nothing, if it has
 * none. */
static bool patch(const keel_ctx *owner, keel_command *command)
{
    if (command->op != KEEL_COMMAND_OP_CALL || !keel_command_class_of(command)->patch)
        return false;
    keel_command_class_of(command)->patch(owner, command);
    return true;
}

/* It leaves a value in a box to keel_boxes_empty(). */
static void destroy_value(const keel_state *state, keel_command *command)
{
    const keel_type_record *record = keel_type_records[command->type];
    const keel_hooks *hooks = keel_state_hooks(state, record);
    if (!command->size || !KEEL_HAS_HOOK(hooks, destroy) || keel_hooks_move(hooks))
        return;
    unsigned char *value = (unsigned char *)(command + 1);
    size_t shift = keel_align_up((uintptr_t)value, record->type.align) - (uintptr_t)value;
    KEEL_CALL_HOOK(hooks, destroy, memmove(value + shift, value, record->type.size));
}

static void destroy_values(const keel_state *state, keel_command *command)
{
    if (command->op == KEEL_COMMAND_OP_SET)
        destroy_value(state, command);
    if (command->op == KEEL_COMMAND_OP_SPAWN)
        for (keel_command *part = command + 1; part != keel_command_after(command);
             part = keel_command_after(part))
            if (part->op == KEEL_COMMAND_OP_SET)
                destroy_value(state, part);
}

KEEL_OUT_OF_LINE static keel_status apply_spawn_by_class(keel_flusher *flusher, keel_command *call,
                                                         const keel_command *end)
{
    keel_spawn_request order;
    const char *text = NULL;
    order.count = 0;
    for (keel_command *part = keel_command_after(call); part != end;
         part = keel_command_after(part)) {
        if (part->op == KEEL_COMMAND_OP_SET) {
            order.texts[order.count] = text;
            order.values[order.count++] = patched_value(flusher->ctx.state, part);
        }
        text = part->op == KEEL_COMMAND_OP_TEXT ? (const char *)(part + 1) : NULL;
    }
    keel_command_batch_apply(&flusher->batch);
    keel_entity entity = KEEL_NO_ENTITY;
    keel_status status = keel_command_class_of(call)->spawn(&flusher->ctx, call, &order, &entity);
    flusher->spawned.items[flusher->spawned.count++] = entity;
    return status;
}

static keel_status apply_spawn(keel_flusher *flusher, keel_command *command)
{
    const keel_state *state = flusher->ctx.state;
    keel_value values[KEEL_MAX_SPAWN_VALUES];
    size_t count = 0;
    flusher->spawned.count = command->entity.bits; /* Each slice numbers its spawns from 0. */
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &flusher->spawned, flusher->spawned.count + 1))
        return keel_ctx_record(&flusher->ctx);
    const keel_command *end = keel_command_after(command);
    if (command->size && command[1].op == KEEL_COMMAND_OP_CALL)
        return apply_spawn_by_class(flusher, command + 1, end);
    for (keel_command *part = command + 1; part != end; part = keel_command_after(part))
        values[count++] = patched_value(state, part);
    keel_entity entity = keel_command_batch_spawn(&flusher->batch, values, count);
    flusher->spawned.items[flusher->spawned.count++] = entity;
    return entity.bits ? KEEL_OK : keel_error_status();
}

static keel_status apply_call(keel_flusher *flusher, const keel_ctx *owner, keel_command *command)
{
    const keel_command_class *class = keel_command_class_of(command);
    if (class->uses_components)
        keel_command_batch_apply(&flusher->batch);
    return patch(owner, command) ? KEEL_OK : class->apply(&flusher->ctx, command);
}

/* Records a failed allocation, in place of any earlier failure. */
static void keep_memory_failure(keel_ctx *ctx)
{
    ctx->status = KEEL_ERROR_MEMORY;
    keel_error_save(&ctx->error);
}

/* Destroys the values of the first `count` items. They are aligned already. */
static void destroy_items(const keel_state *state, const keel_command *run, keel_row_list items,
                          size_t count)
{
    if (items.values)
        keel_values_destroy(keel_state_hooks(state, keel_type_records[run->type]),
                            (unsigned char *)items.values, count, items.value_stride);
}

/* Applies, skips or drops each of its commands, and counts them. Returns KEEL_OK, or the failure
 * for lack of memory after which it has dropped the rest. */
KEEL_OUT_OF_LINE static keel_status apply_run(keel_flusher *flusher, keel_ctx *owner,
                                              const keel_command *run)
{
    const keel_state *state = flusher->ctx.state;
    const keel_type *type = &keel_type_records[run->type]->type;
    keel_row_list items = keel_run_items(run);
    uint64_t *skipped = &owner->counters.commands_skipped;
    bool sets = run->op == KEEL_COMMAND_OP_SET_RUN;
    if (!sets && keel_command_batch_delete_list(&flusher->batch, &items, type, skipped))
        return KEEL_OK;
    for (bool in_bulk = sets; items.count; keel_row_list_skip(&items, 1)) {
        in_bulk = in_bulk && keel_command_batch_set_list(&flusher->batch, &items, type, skipped);
        if (!items.count)
            break;
        keel_entity entity = keel_row_list_entity(&items, 0);
        keel_status status = !keel_entities_has(&state->entities, entity) ? KEEL_ERROR_ENTITY
                             : sets ? keel_command_batch_set(&flusher->batch, entity,
                                                             (keel_value){type, items.values})
                                    : keel_command_batch_delete(&flusher->batch, entity, type);
        if (status == KEEL_OK)
            continue;
        size_t lost = status == KEEL_ERROR_MEMORY ? items.count : 1;
        if (status == KEEL_ERROR_MEMORY)
            keep_memory_failure(&flusher->ctx);
        *skipped += status == KEEL_ERROR_ENTITY;
        owner->counters.commands_dropped += status == KEEL_ERROR_ENTITY ? 0 : lost;
        destroy_items(state, run, items, lost);
        if (status == KEEL_ERROR_MEMORY)
            return status;
    }
    return KEEL_OK;
}

/* KEEL_ERROR_ENTITY means skipped, and sets no message. */
static keel_status apply(keel_flusher *flusher, const keel_ctx *owner, keel_command *command)
{
    const keel_state *state = flusher->ctx.state;
    if (command->op == KEEL_COMMAND_OP_SPAWN)
        return apply_spawn(flusher, command);
    if (command->op == KEEL_COMMAND_OP_CALL)
        return apply_call(flusher, owner, command);
    keel_entity entity = keel_queue_resolve(state, command->entity);
    const keel_type_record *record = keel_type_records[command->type];
    if (!keel_entities_has(&state->entities, entity) &&
        !(record && keel_type_is_single(&record->type)))
        return KEEL_ERROR_ENTITY;
    if (command->op == KEEL_COMMAND_OP_SET)
        return keel_command_batch_set(&flusher->batch, entity, patched_value(state, command));
    if (command->op == KEEL_COMMAND_OP_DELETE)
        return keel_command_batch_delete(&flusher->batch, entity,
                                         &keel_type_records[command->type]->type);
    return keel_command_batch_despawn(&flusher->batch, entity);
}

/* Drops the commands from `offset` on, and empties the queue. */
static void drop_rest(keel_ctx *owner, size_t offset)
{
    keel_bytes *bytes = &owner->queue->bytes;
    keel_flusher *flusher = keel_flusher_of(owner->state);
    while (offset < bytes->count) {
        keel_command *command = (keel_command *)(bytes->items + offset);
        offset += sizeof *command + command->size;
        if (keel_command_is_run(command)) {
            keel_row_list items = keel_run_items(command);
            owner->counters.commands_dropped += items.count;
            destroy_items(owner->state, command, items, items.count);
            continue;
        }
        if (command->op == KEEL_COMMAND_OP_SPAWN && command->entity.bits < flusher->spawned.count)
            flusher->spawned.count = command->entity.bits;
        owner->counters.commands_dropped += !patch(owner, command);
        destroy_values(owner->state, command);
    }
    size_t most_commands = bytes->count / sizeof(keel_command);
    keel_demand_note(&owner->queue->demand, bytes->count);
    keel_demand_note(&flusher->spawned_demand, most_commands);
    flusher->batch_demand.peak += most_commands;
    bytes->count = 0;
    keel_boxes_empty(&owner->queue->boxes);
    keel_queue_next_slice(owner);
    flusher->spawned.count = 0;
}

void keel_queue_drop(keel_ctx *owner)
{
    keel_queue_close_run(owner->queue);
    if (owner->queue)
        drop_rest(owner, 0);
}

/* Starts to fetch the slot of a command's entity, and returns where the next command is. */
static size_t fetch_slot(const keel_entities *table, const keel_bytes *bytes, size_t offset)
{
    if (offset == bytes->count)
        return offset;
    const keel_command *command = (const keel_command *)(bytes->items + offset);
    if (keel_entity_index(command->entity) < table->slots.count)
        __builtin_prefetch(&table->slots.items[keel_entity_index(command->entity)]);
    return offset + sizeof *command + command->size;
}

/* Returns false if memory ran out. */
static bool apply_queue(keel_flusher *flusher, keel_ctx *owner)
{
    keel_ctx *ctx = &flusher->ctx;
    keel_queue_close_run(owner->queue);
    const keel_bytes bytes = owner->queue->bytes;
    size_t offset = 0, ahead = 0;
    bool has_memory = true;
    for (size_t i = 0; i < LOOKAHEAD; i++)
        ahead = fetch_slot(&ctx->state->entities, &bytes, ahead);
    while (has_memory && offset < bytes.count) {
        ahead = fetch_slot(&ctx->state->entities, &bytes, ahead);
        keel_command *command = (keel_command *)(bytes.items + offset);
        if (keel_command_is_run(command)) {
            offset += sizeof *command + command->size;
            has_memory = apply_run(flusher, owner, command) == KEEL_OK;
            continue;
        }
        keel_status status = apply(flusher, owner, command);
        if (status == KEEL_ERROR_MEMORY) {
            keep_memory_failure(ctx);
            has_memory = false;
            break;
        }
        offset += sizeof *command + command->size;
        if (status == KEEL_OK)
            continue;
        owner->counters.commands_skipped += status == KEEL_ERROR_ENTITY;
        owner->counters.commands_dropped += status != KEEL_ERROR_ENTITY;
        destroy_values(ctx->state, command);
    }
    drop_rest(owner, offset);
    return has_memory;
}

keel_status keel_queues_apply(keel_ctx *const *owners, size_t count, uint64_t tick,
                              const keel_parallel *parallel)
{
    size_t first = 0;
    while (first < count && !keel_queue_size(owners[first]))
        first++;
    if (first == count)
        return KEEL_OK;
    keel_ctx *owner = owners[first];
    keel_flusher *flusher = keel_flusher_of(owner->state);
    keel_ctx *ctx = &flusher->ctx;
    /* The flush takes only the owner's name, for messages. The owner's declared access does not
     * limit its commands. */
    const keel_declared_access declared = {.kind = owner->declared->kind,
                                           .name = owner->declared->name};
    ctx->declared = &declared;
    ctx->mode = KEEL_MODE_ALL;
    ctx->status = KEEL_OK;
    ctx->tick = tick;
    ctx->parallel = parallel;
    ctx->counters = (keel_counters){0};
    keel_arena_reset(&ctx->scratch);
    keel_command_batch_begin(&flusher->batch, ctx);
    bool has_memory = true;
    for (size_t i = first; i < count; i++) {
        if (!has_memory)
            keel_queue_drop(owners[i]);
        else if (keel_queue_size(owners[i]))
            has_memory = apply_queue(flusher, owners[i]);
    }
    keel_command_batch_apply(&flusher->batch);
    ctx->mode = KEEL_MODE_NONE;
    ctx->declared = &ctx->state->nothing_declared;
    flusher->batch_demand.peak += (size_t)ctx->counters.structural_changes;
    owner->counters.structural_changes += ctx->counters.structural_changes;
    owner->counters.rows_flagged += ctx->counters.rows_flagged;
    return ctx->status == KEEL_OK ? KEEL_OK : keel_error_raise(&ctx->error);
}

keel_status keel_queue_flush_world(keel_world *world)
{
    KEEL_TRY(keel_world_check_idle(world, "flush"));
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_arena_reset(&world->scratch);
    /* A tick of its own, so that older pending handles cannot pass for newer ones. */
    keel_status status =
        keel_queue_size(world) ? keel_queues_apply(&world, 1, ++world->tick, NULL) : KEEL_OK;
    if (status == KEEL_OK)
        status = keel_state_end_flush(world->state, world->tick);
    world->mode = mode;
    return keel_world_keep(world, status);
}

keel_status keel_world_flush(keel_world *world)
{
    KEEL_TRY(keel_queue_flush_world(world));
    keel_state_count_run(world->state);
    return KEEL_OK;
}
