/* Checking what a local system or cursor changes. Commands are checked when it ends, so that
 * queueing costs other systems nothing. */
#include "command/local.h"

#include "command/runs.h"

keel_status keel_local_check_type(const keel_type *type)
{
    if (type->flags & KEEL_TYPE_LOCAL)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_ACCESS,
                     "it is local, so it cannot change '%s': only read that, or declare it with "
                     "KEEL_TYPE_LOCAL",
                     type->name);
}

keel_status keel_local_check_rows(const keel_storage *storage)
{
    for (size_t i = 0; i < storage->groups.count; i++) {
        const keel_group *group = storage->groups.items[i];
        for (size_t k = 0; k < group->owned_count; k++)
            if (!keel_storage_is_local(group->storages[k]))
                return KEEL_FAIL(
                    KEEL_ERROR_ACCESS,
                    "a local system or cursor cannot insert or remove '%s', as a group "
                    "would then move the rows of '%s': drop the group",
                    storage->type->name, group->storages[k]->type->name);
    }
    return KEEL_OK;
}

static keel_status check_command(const keel_state *state, const keel_command *command)
{
    if (command->op != KEEL_COMMAND_OP_SET && command->op != KEEL_COMMAND_OP_DELETE &&
        !keel_command_is_run(command) &&
        !(command->op == KEEL_COMMAND_OP_CALL && keel_command_class_of(command)->only_its_type))
        return KEEL_FAIL(KEEL_ERROR_ACCESS,
                         "it is local, so its commands may only set and delete local types: spawn, "
                         "despawn, attach and post timers elsewhere");
    const keel_type *type = &keel_type_records[command->type]->type;
    KEEL_TRY(keel_local_check_type(type));
    const keel_storage *storage = keel_state_find(state, type);
    return storage ? keel_local_check_rows(storage) : KEEL_OK;
}

keel_status keel_local_check_commands(const keel_ctx *ctx)
{
    keel_queue_close_run(ctx->queue);
    for (size_t at = 0; at < keel_queue_size(ctx);) {
        const keel_command *command = (const keel_command *)(ctx->queue->bytes.items + at);
        KEEL_TRY(check_command(ctx->state, command));
        at += sizeof *command + command->size;
    }
    return KEEL_OK;
}
