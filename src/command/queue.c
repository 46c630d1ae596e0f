/* Queueing commands. */
#include "command/queue.h"

#include "command/flusher.h"
#include "command/runs.h"
#include "world/spawn.h"

#include <keel/command.h>

_Static_assert(KEEL_MAX_TYPES <= UINT16_MAX, "a command holds a type's id in 16 bits");
_Static_assert(offsetof(keel_ctx, queue) == offsetof(keel_ctx_head_, run) &&
                   offsetof(keel_queue, run) == 0,
               "programs find the open run through the head of a context");

bool keel_entity_is_pending(keel_entity entity)
{
    return entity.bits & KEEL_PENDING_BIT;
}

keel_status keel_queue_create(keel_ctx *ctx)
{
    KEEL_TRY(keel_flusher_create(ctx->state));
    ctx->queue = KEEL_NEW(&ctx->state->allocator, keel_queue, 1);
    return ctx->queue ? KEEL_OK : KEEL_ERROR_MEMORY;
}

void keel_queue_destroy(keel_ctx *ctx)
{
    if (ctx->queue)
        KEEL_ARRAY_RELEASE(&ctx->state->allocator, &ctx->queue->bytes);
    KEEL_FREE(&ctx->state->allocator, keel_queue, ctx->queue, 1);
    ctx->queue = NULL;
}

void keel_queue_survey(keel_ctx *ctx, keel_survey *survey)
{
    if (!ctx->queue)
        return;
    if (survey->purpose != KEEL_SURVEY_MEASURE)
        keel_queue_close_run(ctx->queue);
    keel_survey_count(survey, sizeof *ctx->queue);
    KEEL_SURVEY_ARRAY(survey, &ctx->queue->demand, &ctx->queue->bytes);
}

KEEL_OUT_OF_LINE static bool grow(keel_ctx *ctx, size_t size)
{
    keel_bytes *bytes = &ctx->queue->bytes;
    if (size > UINT32_MAX)
        keel_error_set(KEEL_ERROR_LIMIT, "the values of one command pass the limit of 4 GiB");
    else if (KEEL_ARRAY_RESERVE(&ctx->state->allocator, bytes,
                                bytes->count + sizeof(keel_command) + size))
        return true;
    keel_ctx_record(ctx);
    return false;
}

/* An open run has all the room. */
static bool has_room(const keel_ctx *ctx, size_t size)
{
    const keel_queue *queue = ctx->queue;
    return !queue->run.key &&
           queue->bytes.capacity - queue->bytes.count >= sizeof(keel_command) + size;
}

static inline keel_command *append(keel_ctx *ctx, keel_command_op op, uint32_t type,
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
static keel_command *add(keel_ctx *ctx, keel_command_op op, uint32_t type, keel_entity entity,
                         size_t size)
{
    keel_queue_close_run(ctx->queue);
    if ((size > UINT32_MAX || !has_room(ctx, size)) && !grow(ctx, size))
        return NULL;
    return append(ctx, op, type, entity, size);
}

static bool is_own(const keel_queue *queue, keel_entity pending)
{
    return queue && keel_entity_generation(pending) == queue->tag &&
           keel_entity_index(pending) < queue->spawn_count;
}

keel_status keel_queue_check_handle(keel_ctx *ctx, keel_entity entity, bool *pending)
{
    if (!(entity.bits & KEEL_PENDING_BIT))
        return KEEL_OK;
    *pending = true;
    return is_own(ctx->queue, entity) ? KEEL_OK : keel_ctx_refuse_pending(ctx);
}

typedef struct ownership {
    const keel_queue *queue;
    bool foreign;
} ownership;

static void check_ownership(void *visitor, keel_entity *entity)
{
    ownership *found = visitor;
    if ((entity->bits & KEEL_PENDING_BIT) && !is_own(found->queue, *entity))
        found->foreign = true;
}

keel_status keel_queue_check_value(keel_ctx *ctx, const keel_type_record *record, const void *data,
                                   bool *pending)
{
    if (!keel_value_has_pending(ctx, record, data))
        return KEEL_OK;
    *pending = true;
    ownership found = {ctx->queue, false};
    keel_ctx_visit_entities(ctx, record, data, check_ownership, &found);
    return found.foreign ? keel_ctx_refuse_pending(ctx) : KEEL_OK;
}

static bool may_queue(const keel_ctx *ctx)
{
    return ctx && ctx->mode && ctx->queue;
}

keel_status keel_queue_check_target(keel_ctx *ctx, keel_entity entity)
{
    bool pending;
    KEEL_TRY(keel_ctx_check(ctx));
    if (!ctx->queue && ctx->mode != KEEL_MODE_ALL)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS, "cannot queue a command: declare .commands");
    if (!ctx->queue)
        KEEL_TRY_IN(ctx, keel_queue_create(ctx));
    return keel_queue_check_handle(ctx, entity, &pending);
}

/* Checks a command on one component of an entity, or on a unique. */
static keel_status check(keel_ctx *ctx, keel_entity entity, keel_value value, keel_use_kind access,
                         const keel_type_record **record)
{
    bool pending;
    KEEL_TRY(keel_queue_check_target(ctx, entity));
    *record = keel_type_record_of(value.type);
    if (!*record)
        return keel_ctx_record(ctx);
    const keel_type *type = &(*record)->type;
    KEEL_TRY_IN(ctx, keel_type_check_use(type, access));
    if (entity.bits && keel_type_is_single(type))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                           "'%s' is a unique, so it belongs to KEEL_NO_ENTITY and to no other",
                           type->name);
    return keel_queue_check_value(ctx, *record, value.data, &pending);
}

keel_status keel_queue_check_write(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    const keel_type_record *record;
    return check(ctx, entity, (keel_value){type, NULL}, KEEL_USE_WRITE, &record);
}

static inline const keel_type_record *find_ordinary(const keel_type *type)
{
    const keel_type_record *record =
        type && type->id <= KEEL_MAX_TYPES ? keel_type_records[type->id] : NULL;
    return record && record->ordinary ? record : NULL;
}

/* The type's record, if a command on it needs no further check. */
static inline const keel_type_record *find_plain(const keel_ctx *ctx, keel_entity entity,
                                                 const keel_type *type)
{
    return may_queue(ctx) && !(entity.bits & KEEL_PENDING_BIT) ? find_ordinary(type) : NULL;
}

/* With slack, so that the value can be aligned in place for a destroy hook. */
static size_t value_size(const keel_type *type, const void *data)
{
    size_t slack = type->align > sizeof(uint64_t) ? type->align : 0;
    return data ? keel_align_up(type->size + slack, sizeof(uint64_t)) : 0;
}

/* Adds a checked command as a record of its own. */
static keel_status add_single(keel_ctx *ctx, keel_entity entity, keel_value value,
                              keel_command_op op)
{
    keel_command *command =
        add(ctx, op, value.type->id, entity, value_size(value.type, value.data));
    if (!command)
        return keel_error_status();
    if (value.data)
        keel_value_copy((unsigned char *)(command + 1), value.data, value.type->size);
    return KEEL_OK;
}

static inline uint64_t key_of(keel_value value, keel_command_op op)
{
    return keel_run_key_(value.type, op == KEEL_COMMAND_OP_DELETE ? KEEL_RUN_OF_DELETES_
                                     : value.data                 ? KEEL_RUN_OF_VALUES_
                                                                  : KEEL_RUN_OF_DEFAULTS_);
}

/* Adds a plain command to the open run, or to a new one if it is due. Returns whether it has. */
static bool add_to_run(keel_ctx *ctx, keel_entity entity, keel_value value, keel_command_op op)
{
    keel_queue *queue = ctx->queue;
    uint64_t key = key_of(value, op);
    size_t size = value.data ? value.type->size : 0;
    if (keel_run_add_(ctx, key, entity, value.data, size))
        return true;
    keel_queue_close_run(queue);
    if (!keel_queue_repeats(queue, key) || size > KEEL_LARGEST_RUN_VALUE ||
        (value.data && (!size || value.type->align > sizeof(uint64_t))))
        return false;
    keel_queue_open_run(
        queue, op == KEEL_COMMAND_OP_SET ? KEEL_COMMAND_OP_SET_RUN : KEEL_COMMAND_OP_DELETE_RUN,
        value.type, key, size);
    return keel_run_add_(ctx, key, entity, value.data, size);
}

KEEL_OUT_OF_LINE static keel_status add_checked(keel_ctx *ctx, keel_entity entity, keel_value value,
                                                keel_command_op op)
{
    const keel_type_record *record = find_plain(ctx, entity, value.type);
    if (record && add_to_run(ctx, entity, (keel_value){&record->type, value.data}, op))
        return KEEL_OK;
    keel_use_kind access = op == KEEL_COMMAND_OP_SET ? KEEL_USE_WRITE : KEEL_USE_EDIT;
    keel_status status = record ? KEEL_OK : check(ctx, entity, value, access, &record);
    if (status != KEEL_OK || !record)
        return status;
    return add_single(ctx, entity, (keel_value){&record->type, value.data}, op);
}

/* Adds a plain command whose value, if any, has `size` bytes and is small. It calls nothing, so the
 * short paths save no registers. Returns false if it has not. */
KEEL_INLINE_ bool add_small(keel_ctx *ctx, keel_entity entity, keel_value value, keel_command_op op,
                            size_t size)
{
    keel_open_run_ *run = &ctx->queue->run;
    uint64_t key = key_of(value, op);
    unsigned char *to;
    if (run->key == key && run->next != run->end) {
        to = (unsigned char *)memcpy(run->next, &entity, sizeof entity) + sizeof entity;
        run->next = to + size;
    } else if (has_room(ctx, KEEL_SMALL_VALUE) && !keel_queue_repeats(ctx->queue, key)) {
        to = (unsigned char *)(append(ctx, op, value.type->id, entity,
                                      keel_align_up(size, sizeof(uint64_t))) +
                               1);
    } else {
        return false;
    }
    keel_value_copy(to, value.data, size);
    return true;
}

keel_status keel_command_set(keel_ctx *ctx, keel_entity entity, keel_value value)
{
    const keel_type_record *record = find_plain(ctx, entity, value.type);
    size_t size = record && value.data ? record->type.size : 0;
    if (record && size <= KEEL_SMALL_VALUE && record->type.align <= sizeof(uint64_t) &&
        add_small(ctx, entity, value, KEEL_COMMAND_OP_SET, size))
        return KEEL_OK;
    return add_checked(ctx, entity, value, KEEL_COMMAND_OP_SET);
}

keel_status keel_command_delete(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    keel_value value = {type, NULL};
    if (find_plain(ctx, entity, type) && add_small(ctx, entity, value, KEEL_COMMAND_OP_DELETE, 0))
        return KEEL_OK;
    return add_checked(ctx, entity, value, KEEL_COMMAND_OP_DELETE);
}

keel_status keel_command_despawn(keel_ctx *ctx, keel_entity entity)
{
    if (!may_queue(ctx) || (entity.bits & KEEL_PENDING_BIT))
        KEEL_TRY(keel_queue_check_target(ctx, entity));
    return add(ctx, KEEL_COMMAND_OP_DESPAWN, 0, entity, 0) ? KEEL_OK : keel_error_status();
}

keel_status keel_queue_call_with_tail(keel_ctx *ctx, const keel_command_class *class,
                                      keel_entity entity, const void *head, const keel_type *type,
                                      const void *tail, size_t size)
{
    const keel_command_link link = {class};
    size_t padded = keel_align_up(size, sizeof(uint64_t));
    keel_command *command = add(ctx, KEEL_COMMAND_OP_CALL, type ? type->id : 0, entity,
                                sizeof link + class->head_size + padded);
    if (!command)
        return keel_error_status();
    memcpy(command + 1, &link, sizeof link);
    if (head)
        memcpy(keel_command_head(command), head, class->head_size);
    if (size) {
        unsigned char *to = keel_command_head(command) + class->head_size;
        memset(to + padded - sizeof(uint64_t), 0, sizeof(uint64_t));
        memcpy(to, tail, size);
    }
    return KEEL_OK;
}

keel_status keel_queue_call(keel_ctx *ctx, const keel_command_class *class, keel_entity entity,
                            const void *head, keel_value value)
{
    if (!ctx->queue)
        KEEL_TRY_IN(ctx, keel_queue_create(ctx));
    return keel_queue_call_with_tail(ctx, class, entity, head, value.type, value.data,
                                     value.type && value.data ? value.type->size : 0);
}

KEEL_OUT_OF_LINE static keel_status add_spawn(keel_ctx *ctx, const keel_value *values, size_t count)
{
    KEEL_TRY(keel_queue_check_target(ctx, KEEL_NO_ENTITY));
    KEEL_TRY_IN(ctx, keel_spawn_check_values(values, count));
    if (ctx->queue->spawn_count == KEEL_MAX_ENTITIES)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "queued spawns pass the limit of %d entities",
                           KEEL_MAX_ENTITIES);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const keel_type_record *record = keel_type_record_of(values[i].type);
        bool pending;
        if (!record)
            return keel_ctx_record(ctx);
        KEEL_TRY(keel_queue_check_value(ctx, record, values[i].data, &pending));
        size += sizeof(keel_command) + value_size(&record->type, values[i].data);
    }
    if (!add(ctx, KEEL_COMMAND_OP_SPAWN, 0, (keel_entity){ctx->queue->spawn_count}, size))
        return keel_error_status();
    /* The values go into the room just made, so none of these can fail. */
    ctx->queue->bytes.count -= size;
    for (size_t i = 0; i < count; i++)
        add_single(ctx, KEEL_NO_ENTITY,
                   (keel_value){&keel_type_record_of(values[i].type)->type, values[i].data},
                   KEEL_COMMAND_OP_SET);
    return KEEL_OK;
}

/* One pass, for ordinary types where the queue has room. Returns false, having added nothing, for
 * any other spawn, and for one that might name a type twice. */
static bool add_plain_spawn(keel_ctx *ctx, const keel_value *values, size_t count)
{
    if (!may_queue(ctx) || !values || count > KEEL_MAX_SPAWN_VALUES ||
        ctx->queue->spawn_count == KEEL_MAX_ENTITIES || !has_room(ctx, 0))
        return false;
    keel_queue *queue = ctx->queue;
    unsigned char *parts = queue->bytes.items + queue->bytes.count + sizeof(keel_command);
    size_t room = queue->bytes.capacity - queue->bytes.count - sizeof(keel_command);
    size_t used = 0;
    uint64_t seen = 0;
    room = room < UINT32_MAX ? room : UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        const keel_type_record *record = find_ordinary(values[i].type);
        if (!record || (seen >> record->type.id % 64 & 1))
            return false;
        seen |= (uint64_t)1 << record->type.id % 64;
        size_t size = value_size(&record->type, values[i].data);
        keel_command *part = (keel_command *)(parts + used);
        used += sizeof *part + size;
        if (used > room)
            return false;
        *part = (keel_command){KEEL_COMMAND_OP_SET, (uint16_t)record->type.id, (uint32_t)size,
                               KEEL_NO_ENTITY};
        if (size)
            keel_value_copy((unsigned char *)(part + 1), values[i].data, record->type.size);
    }
    append(ctx, KEEL_COMMAND_OP_SPAWN, 0, (keel_entity){queue->spawn_count}, used);
    return true;
}

static inline keel_entity next_pending(keel_ctx *ctx)
{
    keel_queue *queue = ctx->queue;
    /* Slices of one run differ for certain, and nearby runs too. No thread or address is in it. */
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

static uint64_t order_size(const keel_command_class *class, const keel_spawn_order *order)
{
    uint64_t size = sizeof(keel_command) + sizeof(keel_command_link) + class->head_size;
    for (size_t i = 0; i < order->count; i++) {
        size += sizeof(keel_command) + value_size(order->values[i].type, order->values[i].data);
        size += order->texts[i] ? sizeof(keel_command) + text_size(order->texts[i]) : 0;
    }
    return size;
}

keel_status keel_queue_reserve_spawns(keel_ctx *ctx, const keel_command_class *class,
                                      const keel_spawn_order *order, size_t count)
{
    keel_bytes *bytes = &ctx->queue->bytes;
    uint64_t size = sizeof(keel_command) + order_size(class, order);
    keel_queue_close_run(ctx->queue);
    if (count > KEEL_MAX_ENTITIES - ctx->queue->spawn_count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "queued spawns pass the limit of %d entities",
                           KEEL_MAX_ENTITIES);
    if (size > UINT32_MAX || size * count > SIZE_MAX - bytes->count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT,
                           "the values of one command pass the limit of 4 GiB");
    return KEEL_ARRAY_RESERVE(&ctx->state->allocator, bytes, bytes->count + (size_t)(size * count))
               ? KEEL_OK
               : keel_ctx_record(ctx);
}

keel_entity keel_queue_spawn_by(keel_ctx *ctx, const keel_command_class *class, keel_entity entity,
                                const void *head, const keel_spawn_order *order)
{
    if (keel_queue_reserve_spawns(ctx, class, order, 1) != KEEL_OK)
        return KEEL_NO_ENTITY;
    keel_command *spawn =
        append(ctx, KEEL_COMMAND_OP_SPAWN, 0, (keel_entity){ctx->queue->spawn_count}, 0);
    size_t start = ctx->queue->bytes.count;
    keel_queue_call(ctx, class, entity, head, (keel_value){0});
    for (size_t i = 0; i < order->count; i++) {
        if (order->texts[i]) {
            size_t size = text_size(order->texts[i]);
            strncpy((char *)(append(ctx, KEEL_COMMAND_OP_TEXT, 0, KEEL_NO_ENTITY, size) + 1),
                    order->texts[i], size);
        }
        add_single(ctx, KEEL_NO_ENTITY, order->values[i], KEEL_COMMAND_OP_SET);
    }
    spawn->size = (uint32_t)(ctx->queue->bytes.count - start);
    return next_pending(ctx);
}

/* As its commands, since where runs begin depends on which slices shared the queue. */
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
        const void *data = command->op == KEEL_COMMAND_OP_SET && command->size ? command + 1 : NULL;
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
