/* Hashing the commands that wait in a queue. */
#include "command/queue.h"
#include "command/runs.h"

/* Hashes a run as if it were separate commands, since where runs begin depends on which slices
 * shared the queue. */
static keel_status hash_run(const keel_ctx *ctx, const keel_command *run, keel_fold_fn fold,
                            uint64_t *hash)
{
    const keel_type *type = &keel_type_records[run->type]->type;
    for (keel_row_list items = keel_run_items(run); items.count; keel_row_list_skip(&items, 1)) {
        keel_command header = keel_run_header(run, keel_row_list_entity(&items, 0));
        *hash = keel_hash_bytes(&header, sizeof header, *hash);
        if (items.values)
            KEEL_TRY(fold(ctx->state, (keel_value){type, items.values}, hash));
    }
    return KEEL_OK;
}

keel_status keel_queue_hash(const keel_ctx *ctx, keel_fold_fn fold, uint64_t *hash)
{
    keel_queue_close_run(ctx->queue);
    for (size_t at = 0; at < keel_queue_size(ctx);) {
        keel_command *command = (keel_command *)(ctx->queue->bytes.items + at);
        /* A spawn's bytes are more records. */
        at += sizeof *command + (command->op == KEEL_COMMAND_OP_SPAWN ? 0 : command->size);
        if (keel_command_is_run(command)) {
            KEEL_TRY(hash_run(ctx, command, fold, hash));
            continue;
        }
        keel_command header = *command;
        if (command->op == KEEL_COMMAND_OP_SPAWN)
            header.entity = KEEL_NO_ENTITY; /* Its number depends on where slices begin. */
        *hash = keel_hash_bytes(&header, sizeof header, *hash);
        const void *data = command->op == KEEL_COMMAND_OP_SET ? keel_command_value(command) : NULL;
        if (command->op == KEEL_COMMAND_OP_TEXT)
            *hash = keel_hash_bytes(command + 1, command->size, *hash);
        if (command->op == KEEL_COMMAND_OP_CALL) {
            const keel_command_class *class = keel_command_class_of(command);
            size_t size =
                class->has_tail ? command->size - sizeof(keel_command_link) : class->head_size;
            *hash = keel_hash_bytes(keel_command_head(command), size,
                                    *hash ^ keel_hash_text(class->name));
            data = class->has_tail ? NULL : keel_command_call_value(command);
        }
        if (data)
            KEEL_TRY(fold(ctx->state, (keel_value){&keel_type_records[command->type]->type, data},
                          hash));
    }
    return KEEL_OK;
}
