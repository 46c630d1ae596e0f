/* Command queues: their format, and adding to, applying and dropping one.
 *
 * A queue is a sequence of records: a header, and then `size` bytes, a multiple of 8. Only this
 * folder reads them. A higher layer adds commands of its own through a keel_command_class. */
#ifndef KEEL_SRC_COMMAND_QUEUE_H
#define KEEL_SRC_COMMAND_QUEUE_H

#include "command/boxes.h"
#include "world/state.h"

#include <keel/command.h>

typedef enum keel_command_op {
    KEEL_COMMAND_OP_SET, /* See keel_command_value(). */
    KEEL_COMMAND_OP_DELETE,
    KEEL_COMMAND_OP_SPAWN, /* The entity is its number, and the bytes a SET for each value. */
    KEEL_COMMAND_OP_DESPAWN,
    KEEL_COMMAND_OP_CALL, /* The bytes are a pointer to its class, a head, and perhaps a value. */
    KEEL_COMMAND_OP_SET_RUN, /* See runs.h. */
    KEEL_COMMAND_OP_DELETE_RUN,
    KEEL_COMMAND_OP_TEXT /* Only inside a spawn. The bytes end in zeros. */
} keel_command_op;

typedef struct keel_command {
    uint16_t op;
    uint16_t type; /* Its id. */
    uint32_t size;
    keel_entity entity;
} keel_command;

/* The values of a spawn that a class makes, each with a text that means something to the class. */
typedef struct keel_spawn_request {
    size_t count;
    keel_value values[KEEL_MAX_SPAWN_VALUES];
    const char *texts[KEEL_MAX_SPAWN_VALUES]; /* Null for none. */
} keel_spawn_request;

/* A kind of command that a higher layer defines. Its head and its value own nothing. */
typedef struct keel_command_class {
    const char *name;
    size_t head_size;     /* A multiple of 8, with no padding or pointer in it. */
    bool uses_components; /* It may read or change rows of types that are not managed. */
    bool only_its_type;   /* It changes nothing else, so a local system may queue it. */
    bool has_tail;        /* Its head is followed by raw bytes, and not by a value. */
    /* Records a failure on `flusher`, or returns KEEL_ERROR_ENTITY to count as skipped. */
    keel_status (*apply)(keel_ctx *flusher, keel_command *command);
    /* In place of `apply`, for what only replaces pending handles. It is called when the queue is
     * dropped too, and is never counted. */
    void (*patch)(const keel_ctx *owner, keel_command *command);
    /* In place of `apply`, for keel_queue_spawn_by(), with the same results. If it sets `spawned`,
     * it has taken the values. */
    keel_status (*spawn)(keel_ctx *flusher, keel_command *command, const keel_spawn_request *order,
                         keel_entity *spawned);
} keel_command_class;

/* A context's commands. A context has a queue once it may add to one. */
typedef struct keel_queue {
    _Alignas(KEEL_CACHE_LINE) keel_open_run_ run; /* Programs see this much. */
    keel_bytes bytes;
    uint64_t latest_key; /* With `repeats`, it tells when to open a run. */
    size_t repeats;
    size_t slice_start;   /* What keel_queue_slice_size() counts from. It may wrap. */
    uint32_t spawn_count; /* Of the latest slice. */
    uint32_t tag;         /* The upper half of its pending handles. */
    keel_demand demand;
    keel_boxes boxes;
} keel_queue;

/* Gives a context its queue. Unless the world has had one before, nothing else may be running. */
keel_status keel_queue_create(keel_ctx *ctx);
void keel_queue_destroy(keel_ctx *ctx);
void keel_queue_survey(keel_ctx *ctx, keel_survey *survey);

/* The long path of keel_queue_close_run(). */
void keel_queue_close_open_run(keel_queue *queue);

static inline void keel_queue_close_run(keel_queue *queue)
{
    if (queue && queue->run.key)
        keel_queue_close_open_run(queue);
}

/* The bytes of the records that wait in a context, without the items of an open run. It is 0 only
 * if there is no command. */
static inline size_t keel_queue_size(const keel_ctx *ctx)
{
    return ctx->queue ? ctx->queue->bytes.count : 0;
}

/* Starts the commands of another slice. Its pending handles and its size must not depend on which
 * slices shared the queue before it. */
static inline void keel_queue_next_slice(keel_ctx *ctx)
{
    if (!ctx->queue)
        return;
    keel_queue_close_run(ctx->queue);
    ctx->queue->slice_start = ctx->queue->bytes.count;
    ctx->queue->spawn_count = 0;
}

/* The bytes that the latest slice's commands would take with no runs, as those depend on the room
 * in the queue. */
static inline size_t keel_queue_slice_size(const keel_ctx *ctx)
{
    keel_queue_close_run(ctx->queue);
    return ctx->queue ? ctx->queue->bytes.count - ctx->queue->slice_start : 0;
}

static inline keel_command *keel_command_after(keel_command *command)
{
    return (keel_command *)((unsigned char *)(command + 1) + command->size);
}

/* The value of a KEEL_COMMAND_OP_SET, or null for the default. The command's bytes are the value,
 * or a pointer to its box. */
static inline void *keel_command_value(keel_command *command)
{
    const keel_type_record *record = keel_type_records[command->type];
    void *value = command->size ? command + 1 : NULL;
    if (value && !record->ordinary && record->own_hooks.move)
        memcpy((void *)&value, command + 1, sizeof value);
    return value;
}

/* The parts of a KEEL_COMMAND_OP_CALL. Its value is null if it was given none. */
typedef union keel_command_link {
    const keel_command_class *class;
    uint64_t room;
} keel_command_link;

static inline const keel_command_class *keel_command_class_of(const keel_command *command)
{
    keel_command_link link;
    memcpy(&link, command + 1, sizeof link);
    return link.class;
}

static inline unsigned char *keel_command_head(keel_command *command)
{
    return (unsigned char *)(command + 1) + sizeof(keel_command_link);
}

static inline unsigned char *keel_command_call_value(keel_command *command)
{
    size_t head_size = keel_command_class_of(command)->head_size;
    return command->size > sizeof(keel_command_link) + head_size
               ? keel_command_head(command) + head_size
               : NULL;
}

/* Appends a command of a class, or fails the context, which may queue. The type of `value` is
 * registered or null. */
keel_status keel_queue_call(keel_ctx *ctx, const keel_command_class *class, keel_entity entity,
                            const void *head, keel_value value);

/* The same for a class that has a tail, which is padded with zeros. The context has a queue. */
keel_status keel_queue_call_with_tail(keel_ctx *ctx, const keel_command_class *class,
                                      keel_entity entity, const void *head, const keel_type *type,
                                      const void *tail, size_t size);

/* Appends a spawn that a class makes, and returns its pending handle; or fails the context, which
 * may queue. The values are checked, and their types registered. The spawn's bytes are a CALL, and
 * then a SET for each value, which a TEXT may precede. */
keel_entity keel_queue_spawn_by(keel_ctx *ctx, const keel_command_class *class, keel_entity entity,
                                const void *head, const keel_spawn_request *order);

/* After this, `count` such spawns cannot fail. */
keel_status keel_queue_reserve_spawns(keel_ctx *ctx, const keel_command_class *class,
                                      const keel_spawn_request *order, size_t count);

/* Refuses a context that may not queue, and a pending handle that is not its own. */
keel_status keel_queue_check_target(keel_ctx *ctx, keel_entity entity);

/* The same, and whatever else keel_command_set() refuses but for its value. */
keel_status keel_queue_check_write(keel_ctx *ctx, keel_entity entity, const keel_type *type);

/* Refuses a pending handle that is not this queue's. Sets `*pending` if it is one. */
keel_status keel_queue_check_handle(keel_ctx *ctx, keel_entity entity, bool *pending);
keel_status keel_queue_check_value(keel_ctx *ctx, const keel_type_record *record, const void *data,
                                   bool *pending);

/* While a queue is applied, these replace its pending handles. A spawn that did not happen gives
 * the null entity. */
keel_entity keel_queue_resolve(const keel_state *state, keel_entity entity);
void keel_queue_patch_value(const keel_state *state, const keel_type_record *record, void *value);

/* Applies the commands of one system's contexts, in order, and empties their queues. Nothing else
 * is running. After KEEL_ERROR_MEMORY the rest were dropped; after another failure they were
 * applied, and the first is returned. */
keel_status keel_queues_apply(keel_ctx *const *owners, size_t count, uint64_t tick,
                              const keel_parallel *parallel);

/* keel_world_flush() as the start of a run, with which it is counted. */
keel_status keel_queue_flush_world(keel_world *world);

/* Destroys a context's commands unapplied, and counts them. Every context is suspended. */
void keel_queue_drop(keel_ctx *owner);

/* Folds a value into a hash. */
typedef keel_status (*keel_fold_fn)(const keel_state *state, keel_value value, uint64_t *hash);

/* Folds a context's commands into a hash, with `fold` for their values. */
keel_status keel_queue_hash(const keel_ctx *ctx, keel_fold_fn fold, uint64_t *hash);

#endif
