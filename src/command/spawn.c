/* Queueing spawns, which give pending handles. */
#include "world/spawn.h"
#include "command/append.h"

KEEL_OUT_OF_LINE static keel_status add_spawn(keel_ctx *ctx, const keel_value *values, size_t count)
{
    KEEL_TRY(keel_queue_check_target(ctx, KEEL_NO_ENTITY));
    KEEL_TRY_IN(ctx, keel_spawn_check_values(values, count));
    if (ctx->queue->spawn_count == KEEL_MAX_ENTITIES)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "queued spawns pass the limit of %d entities",
                           KEEL_MAX_ENTITIES);
    size_t size = 0, boxed = 0;
    for (size_t i = 0; i < count; i++) {
        const keel_type_record *record = keel_type_record_of(values[i].type);
        bool pending;
        if (!record)
            return keel_ctx_record(ctx);
        KEEL_TRY(keel_queue_check_value(ctx, record, values[i].data, &pending));
        keel_value value = {&record->type, values[i].data};
        size += sizeof(keel_command) + keel_queue_record_size(value);
        boxed += keel_box_size(value);
    }
    KEEL_TRY(keel_queue_reserve_boxes(ctx, boxed));
    if (!keel_queue_add(ctx, KEEL_COMMAND_OP_SPAWN, 0, (keel_entity){ctx->queue->spawn_count},
                        size))
        return keel_error_status();
    /* The values go into the room just made, so none of these can fail. */
    ctx->queue->bytes.count -= size;
    for (size_t i = 0; i < count; i++)
        keel_queue_add_single(
            ctx, KEEL_NO_ENTITY,
            (keel_value){&keel_type_record_of(values[i].type)->type, values[i].data},
            KEEL_COMMAND_OP_SET);
    return KEEL_OK;
}

/* One pass, for ordinary types where the queue has room. Returns false, having added nothing, for
 * any other spawn, and for one that might name a type twice. */
static bool add_plain_spawn(keel_ctx *ctx, const keel_value *values, size_t count)
{
    if (!keel_queue_is_open(ctx) || !values || count > KEEL_MAX_SPAWN_VALUES ||
        ctx->queue->spawn_count == KEEL_MAX_ENTITIES || !keel_queue_has_room(ctx, 0))
        return false;
    keel_queue *queue = ctx->queue;
    unsigned char *parts = queue->bytes.items + queue->bytes.count + sizeof(keel_command);
    size_t room = queue->bytes.capacity - queue->bytes.count - sizeof(keel_command);
    size_t used = 0;
    uint64_t seen = 0;
    room = room < UINT32_MAX ? room : UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        const keel_type_record *record = keel_queue_find_ordinary(values[i].type);
        if (!record || (seen >> record->type.id % 64 & 1))
            return false;
        seen |= (uint64_t)1 << record->type.id % 64;
        size_t size = keel_queue_value_size(&record->type, values[i].data);
        keel_command *part = (keel_command *)(parts + used);
        used += sizeof *part + size;
        if (used > room)
            return false;
        *part = (keel_command){KEEL_COMMAND_OP_SET, (uint16_t)record->type.id, (uint32_t)size,
                               KEEL_NO_ENTITY};
        if (size)
            keel_value_copy((unsigned char *)(part + 1), values[i].data, record->type.size);
    }
    keel_queue_append(ctx, KEEL_COMMAND_OP_SPAWN, 0, (keel_entity){queue->spawn_count}, used);
    return true;
}

static inline keel_entity next_pending(keel_ctx *ctx)
{
    keel_queue *queue = ctx->queue;
    /* The tag differs between the slices of one run, and between nearby runs. It depends on no
     * thread or address. */
    if (!queue->spawn_count)
        queue->tag =
            (uint32_t)(KEEL_PENDING_BIT >> 32) |
            ((uint32_t)(keel_tick_shared(&ctx->state->gaps, ctx->tick) * (KEEL_MAX_SLICES + 1)) +
             ctx->number);
    return keel_entity_make(queue->spawn_count++, queue->tag);
}

keel_entity keel_command_spawn(keel_ctx *ctx, const keel_value *values, size_t value_count)
{
    if (!add_plain_spawn(ctx, values, value_count) &&
        add_spawn(ctx, values, value_count) != KEEL_OK)
        return KEEL_NO_ENTITY;
    return next_pending(ctx);
}

static size_t text_size(const char *text)
{
    return keel_align_up(strlen(text) + 1, sizeof(uint64_t));
}

static uint64_t order_size(const keel_command_class *class, const keel_spawn_request *order)
{
    uint64_t size = sizeof(keel_command) + sizeof(keel_command_link) + class->head_size;
    for (size_t i = 0; i < order->count; i++) {
        size += sizeof(keel_command) + keel_queue_record_size(order->values[i]);
        size += order->texts[i] ? sizeof(keel_command) + text_size(order->texts[i]) : 0;
    }
    return size;
}

keel_status keel_queue_reserve_spawns(keel_ctx *ctx, const keel_command_class *class,
                                      const keel_spawn_request *order, size_t count)
{
    keel_bytes *bytes = &ctx->queue->bytes;
    uint64_t size = sizeof(keel_command) + order_size(class, order);
    uint64_t boxed = 0;
    for (size_t i = 0; i < order->count; i++)
        boxed += keel_box_size(order->values[i]);
    keel_queue_close_run(ctx->queue);
    if (count > KEEL_MAX_ENTITIES - ctx->queue->spawn_count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "queued spawns pass the limit of %d entities",
                           KEEL_MAX_ENTITIES);
    if (size + boxed > UINT32_MAX || (size + boxed) * count > SIZE_MAX - bytes->count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT,
                           "the values of one command pass the limit of 4 GiB");
    KEEL_TRY(keel_queue_reserve_boxes(ctx, (size_t)(boxed * count)));
    return KEEL_ARRAY_RESERVE(&ctx->state->allocator, bytes, bytes->count + (size_t)(size * count))
               ? KEEL_OK
               : keel_ctx_record(ctx);
}

keel_entity keel_queue_spawn_by(keel_ctx *ctx, const keel_command_class *class, keel_entity entity,
                                const void *head, const keel_spawn_request *order)
{
    if (keel_queue_reserve_spawns(ctx, class, order, 1) != KEEL_OK)
        return KEEL_NO_ENTITY;
    keel_command *spawn =
        keel_queue_append(ctx, KEEL_COMMAND_OP_SPAWN, 0, (keel_entity){ctx->queue->spawn_count}, 0);
    size_t start = ctx->queue->bytes.count;
    keel_queue_call(ctx, class, entity, head, (keel_value){0});
    for (size_t i = 0; i < order->count; i++) {
        if (order->texts[i]) {
            size_t size = text_size(order->texts[i]);
            strncpy(
                (char *)(keel_queue_append(ctx, KEEL_COMMAND_OP_TEXT, 0, KEEL_NO_ENTITY, size) + 1),
                order->texts[i], size);
        }
        keel_queue_add_single(ctx, KEEL_NO_ENTITY, order->values[i], KEEL_COMMAND_OP_SET);
    }
    spawn->size = (uint32_t)(ctx->queue->bytes.count - start);
    return next_pending(ctx);
}
