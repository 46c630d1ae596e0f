/* Creating and destroying a queue, checking commands, and queueing all commands but spawns. */
#include "command/queue.h"

#include "command/append.h"
#include "command/flusher.h"
#include "command/runs.h"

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
    if (ctx->queue) {
        keel_boxes_empty(&ctx->queue->boxes);
        keel_arena_release(&ctx->queue->boxes.memory, &ctx->state->allocator);
        KEEL_ARRAY_RELEASE(&ctx->state->allocator, &ctx->queue->bytes);
    }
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
    if (survey->purpose == KEEL_SURVEY_MEASURE || !ctx->queue->boxes.first)
        keel_arena_survey(&ctx->queue->boxes.memory, survey);
}

KEEL_OUT_OF_LINE bool keel_queue_grow(keel_ctx *ctx, size_t size)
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

/* The type's record, if a command on it needs no further check. */
static inline const keel_type_record *find_plain(const keel_ctx *ctx, keel_entity entity,
                                                 const keel_type *type)
{
    return keel_queue_is_open(ctx) && !(entity.bits & KEEL_PENDING_BIT)
               ? keel_queue_find_ordinary(type)
               : NULL;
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
    value.type = &record->type;
    if (op == KEEL_COMMAND_OP_SET && record->own_hooks.move) {
        if (!value.data)
            KEEL_TRY_IN(ctx, keel_type_check_default(value.type));
        KEEL_TRY(keel_queue_reserve_boxes(ctx, keel_box_size(value)));
    }
    return keel_queue_add_single(ctx, entity, value, op);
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
    } else if (keel_queue_has_room(ctx, KEEL_SMALL_VALUE) && !keel_queue_repeats(ctx->queue, key)) {
        to = (unsigned char *)(keel_queue_append(ctx, op, value.type->id, entity,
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
    if (!keel_queue_is_open(ctx) || (entity.bits & KEEL_PENDING_BIT))
        KEEL_TRY(keel_queue_check_target(ctx, entity));
    return keel_queue_add(ctx, KEEL_COMMAND_OP_DESPAWN, 0, entity, 0) ? KEEL_OK
                                                                      : keel_error_status();
}

keel_status keel_queue_call_with_tail(keel_ctx *ctx, const keel_command_class *class,
                                      keel_entity entity, const void *head, const keel_type *type,
                                      const void *tail, size_t size)
{
    const keel_command_link link = {class};
    size_t padded = keel_align_up(size, sizeof(uint64_t));
    keel_command *command = keel_queue_add(ctx, KEEL_COMMAND_OP_CALL, type ? type->id : 0, entity,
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
