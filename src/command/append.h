/* Appending records to a context's queue. */
#ifndef KEEL_SRC_COMMAND_APPEND_H
#define KEEL_SRC_COMMAND_APPEND_H

#include "command/queue.h"

/* Makes room for a record with `size` bytes, or fails the context. */
bool keel_queue_grow(keel_ctx *ctx, size_t size);

/* False while a run is open, as that may use all the free space. */
static inline bool keel_queue_has_room(const keel_ctx *ctx, size_t size)
{
    const keel_queue *queue = ctx->queue;
    return !queue->run.key &&
           queue->bytes.capacity - queue->bytes.count >= sizeof(keel_command) + size;
}

static inline keel_command *keel_queue_append(keel_ctx *ctx, keel_command_op op, uint32_t type,
                                              keel_entity entity, size_t size)
{
    keel_bytes *bytes = &ctx->queue->bytes;
    if (op != KEEL_COMMAND_OP_SET && op != KEEL_COMMAND_OP_DELETE)
        ctx->queue->latest_key = 0;
    keel_command *command = (keel_command *)(bytes->items + bytes->count);
    bytes->count += sizeof *command + size;
    *command = (keel_command){(uint16_t)op, (uint16_t)type, (uint32_t)size, entity};
    return command;
}

/* Appends a record and returns it for its bytes to be filled, or fails the context. */
static inline keel_command *keel_queue_add(keel_ctx *ctx, keel_command_op op, uint32_t type,
                                           keel_entity entity, size_t size)
{
    keel_queue_close_run(ctx->queue);
    if ((size > UINT32_MAX || !keel_queue_has_room(ctx, size)) && !keel_queue_grow(ctx, size))
        return NULL;
    return keel_queue_append(ctx, op, type, entity, size);
}

static inline bool keel_queue_is_open(const keel_ctx *ctx)
{
    return ctx && ctx->mode && ctx->queue;
}

static inline const keel_type_record *keel_queue_find_ordinary(const keel_type *type)
{
    const keel_type_record *record =
        type && type->id <= KEEL_MAX_TYPES ? keel_type_records[type->id] : NULL;
    return record && record->ordinary ? record : NULL;
}

/* With slack, so that the value can be aligned in place for a destroy hook. */
static inline size_t keel_queue_value_size(const keel_type *type, const void *data)
{
    size_t slack = type->align > sizeof(uint64_t) ? type->align : 0;
    return data ? keel_align_up(type->size + slack, sizeof(uint64_t)) : 0;
}

/* The same for a type that may not be ordinary. */
static inline size_t keel_queue_record_size(keel_value value)
{
    return keel_box_size(value) ? sizeof(uint64_t) : keel_queue_value_size(value.type, value.data);
}

static inline keel_status keel_queue_reserve_boxes(keel_ctx *ctx, size_t size)
{
    if (size)
        KEEL_TRY_IN(ctx, keel_boxes_reserve(&ctx->queue->boxes, &ctx->state->allocator, size));
    return KEEL_OK;
}

/* Adds a checked command as a record of its own. There is room for its box. */
static inline keel_status keel_queue_add_single(keel_ctx *ctx, keel_entity entity, keel_value value,
                                                keel_command_op op)
{
    keel_command *command =
        keel_queue_add(ctx, op, value.type->id, entity, keel_queue_record_size(value));
    if (!command)
        return keel_error_status();
    if (keel_box_size(value)) {
        void *boxed = keel_boxes_add(&ctx->queue->boxes, &ctx->state->allocator, value);
        memcpy(command + 1, (const void *)&boxed, sizeof boxed);
    } else if (value.data) {
        keel_value_copy((unsigned char *)(command + 1), value.data, value.type->size);
    }
    return KEEL_OK;
}

#endif
