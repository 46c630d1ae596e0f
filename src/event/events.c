/* Emitting and reading events, removals and reductions. */
#include "event/events.h"

#include "command/queue.h"
#include "types/fields.h"

enum {
    LEAST_SHARED_DELIVERY = 4096 /* Events. Fewer are copied faster than threads can be asked. */
};

static keel_status find_typed(keel_ctx *ctx, const keel_type *type, const keel_type_record **record)
{
    KEEL_TRY(keel_ctx_check(ctx));
    *record = keel_type_record_of(type);
    return *record ? KEEL_OK : keel_ctx_record(ctx);
}

static keel_status refuse_undeclared(keel_ctx *ctx, const char *verb, const char *macro,
                                     const keel_type *type)
{
    if (!ctx->declared->name)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "the world itself cannot %s '%s': use a system or a cursor with "
                           "KEEL_%s(%s)",
                           verb, type->name, macro, type->name);
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS, "cannot %s '%s': add KEEL_%s(%s) to its uses", verb,
                       type->name, macro, type->name);
}

/* Its outbox, or the channel itself if nothing else is running. */
KEEL_OUT_OF_LINE static keel_status find_target(keel_ctx *ctx, const keel_type *type,
                                                keel_storage **storage, keel_channel **target)
{
    const keel_type_record *record;
    KEEL_TRY(find_typed(ctx, type, &record));
    if (record->type.role != KEEL_ROLE_EVENT)
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "'%s' was not declared with KEEL_EVENT",
                           record->type.name);
    if (ctx->mode == KEEL_MODE_ALL) {
        KEEL_TRY_IN(ctx, keel_state_storage(ctx->state, &record->type, storage));
        *target = &(*storage)->events;
        return KEEL_OK;
    }
    *storage = keel_state_find(ctx->state, &record->type);
    keel_outbox *outbox = keel_ctx_outbox(ctx, *storage);
    if (!outbox)
        return refuse_undeclared(ctx, "emit", "EMITS", &record->type);
    *target = &outbox->entries;
    return KEEL_OK;
}

static inline void append_event(const keel_storage *storage, keel_channel *target, keel_entity key,
                                const void *data)
{
    size_t at = target->end++;
    target->keys[at] = key;
    keel_storage_fill(storage, target->values + at * target->size, data);
}

/* Replaces the pending handles in an event. The command's entity is the event's place in its
 * outbox, or its sequence number if it went straight to the channel. The command's head says
 * whether the address is such a handle. */
static void patch_event(const keel_ctx *owner, keel_command *command)
{
    const keel_state *state = owner->state;
    keel_storage *storage = state->by_type.items[command->type];
    keel_channel *channel = &storage->events;
    const keel_outbox *outbox = keel_ctx_outbox(owner, storage);
    if (outbox && outbox->delivered_at == UINT64_MAX)
        return;
    uint64_t age = (outbox ? outbox->delivered_at : 0) + command->entity.bits - channel->first;
    if (age >= keel_channel_count(channel))
        return;
    size_t at = channel->head + (size_t)age;
    keel_queue_patch_value(state, storage->record, channel->values + at * channel->size);
    uint64_t addressed;
    memcpy(&addressed, keel_command_head(command), sizeof addressed);
    if (addressed)
        channel->keys[at] = keel_queue_resolve(state, channel->keys[at]);
}

KEEL_OUT_OF_LINE static keel_status emit_checked(keel_ctx *ctx, keel_entity key, bool is_entity,
                                                 keel_value event)
{
    keel_storage *storage;
    keel_channel *target;
    bool pending_key = false;
    bool pending_field = false;
    KEEL_TRY(find_target(ctx, event.type, &storage, &target));
    if (is_entity)
        KEEL_TRY(keel_queue_check_handle(ctx, key, &pending_key));
    KEEL_TRY(keel_queue_check_value(ctx, storage->record, event.data, &pending_field));
    bool direct = target == &storage->events;
    KEEL_TRY_IN(ctx, keel_channel_reserve(target, storage->allocator, 1));
    if (pending_key || pending_field) {
        static const keel_command_class patch = {
            .name = "patch an event", .head_size = sizeof(uint64_t), .patch = patch_event};
        KEEL_TRY(keel_queue_call(ctx, &patch,
                                 (keel_entity){direct ? keel_channel_next(target) : target->end},
                                 &(uint64_t){pending_key}, (keel_value){storage->type, NULL}));
    }
    append_event(storage, target, key, event.data);
    if (direct) {
        keel_access_mode mode = keel_ctx_suspend(ctx);
        keel_channel_apply_cap(target);
        if (!target->readers.count)
            keel_channel_trim(target, storage->allocator);
        ctx->mode = mode;
    }
    return KEEL_OK;
}

static inline keel_status emit(keel_ctx *ctx, keel_entity key, bool is_entity, keel_value event)
{
    const keel_storage *storage = ctx && event.type && ctx->mode == KEEL_MODE_DECLARED
                                      ? keel_state_find(ctx->state, event.type)
                                      : NULL;
    keel_outbox *outbox = storage ? keel_ctx_outbox(ctx, storage) : NULL;
    if (!outbox || outbox->entries.end == outbox->entries.capacity ||
        storage->type->role != KEEL_ROLE_EVENT || (is_entity && (key.bits & KEEL_PENDING_BIT)) ||
        keel_value_has_pending(storage->record, event.data))
        return emit_checked(ctx, key, is_entity, event);
    append_event(storage, &outbox->entries, key, event.data);
    return KEEL_OK;
}

keel_status keel_event_emit(keel_ctx *ctx, keel_value event)
{
    return emit(ctx, KEEL_NO_ENTITY, false, event);
}

keel_status keel_event_send(keel_ctx *ctx, keel_entity entity, keel_value event)
{
    return emit(ctx, entity, true, event);
}

keel_status keel_event_send_key(keel_ctx *ctx, uint64_t key, keel_value event)
{
    return emit(ctx, (keel_entity){key}, false, event);
}

static keel_status open_part(keel_ctx *ctx, const keel_type *type, keel_channel **part)
{
    const keel_type_record *record;
    KEEL_TRY(find_typed(ctx, type, &record));
    type = &record->type;
    if (type->role != KEEL_ROLE_REDUCTION)
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "'%s' was not declared with KEEL_REDUCTION",
                           type->name);
    const keel_storage *storage = keel_state_find(ctx->state, type);
    keel_outbox *outbox = keel_ctx_outbox(ctx, storage);
    if (!outbox && ctx->mode == KEEL_MODE_ALL)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "exclusive code has no part of '%s': change the total as a unique",
                           type->name);
    if (!outbox)
        return refuse_undeclared(ctx, "add to", "EMITS", type);
    *part = &outbox->entries;
    /* Slices can share a context, and each has a part of its own. */
    keel_entity key = {(uint64_t)ctx->slice.depth << 32 | ctx->slice.index};
    if ((*part)->end && (*part)->keys[(*part)->end - 1].bits == key.bits)
        return KEEL_OK;
    if (!storage->hooks.combine && !keel_fields_are_numbers(type))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                           "reduction '%s' cannot be summed: list its numeric fields where it is "
                           "declared, or give it a combine hook",
                           type->name);
    KEEL_TRY_IN(ctx, keel_channel_reserve(*part, storage->allocator, 1));
    append_event(storage, *part, key, NULL);
    return KEEL_OK;
}

void *keel_reduction_part(keel_ctx *ctx, const keel_type *type)
{
    keel_channel *part = NULL;
    if (open_part(ctx, type, &part) != KEEL_OK || !part)
        return NULL;
    return part->values + (part->end - 1) * part->size;
}

static void combine(keel_storage *storage, const void *part, uint64_t tick)
{
    if (!storage->count)
        return;
    if (storage->hooks.combine)
        storage->hooks.combine(storage->hooks.user, storage->values, part);
    else
        keel_fields_add(storage->type, storage->values, part);
    if (storage->modified.rows)
        keel_stamps_set(&storage->modified, 0, tick);
}

typedef struct delivery {
    keel_ctx *const *contexts;
    size_t slot;
    const keel_channel *channel;
} delivery;

static void move_outbox(void *argument, size_t number)
{
    const delivery *work = argument;
    const keel_channel *channel = work->channel;
    keel_outbox *outbox = &work->contexts[number]->outboxes[work->slot];
    keel_channel *entries = &outbox->entries;
    if (!entries->end)
        return;
    size_t at = channel->head + (size_t)(outbox->delivered_at - channel->first);
    memcpy(channel->keys + at, entries->keys, entries->end * sizeof *entries->keys);
    memcpy(channel->values + at * channel->size, entries->values, entries->end * channel->size);
    keel_demand_note(&entries->demand, entries->end);
    entries->end = 0;
}

keel_status keel_outboxes_deliver(keel_ctx *const *contexts, size_t count, size_t slot,
                                  uint64_t tick, const keel_parallel *parallel)
{
    keel_storage *storage = contexts[0]->declared->emits.items[slot];
    keel_channel *channel = &storage->events;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        keel_outbox *outbox = &contexts[i]->outboxes[slot];
        if (outbox->entries.end)
            outbox->delivered_at = keel_channel_next(channel) + total;
        total += outbox->entries.end;
    }
    if (!total)
        return KEEL_OK;
    keel_status status = KEEL_OK;
    if (storage->type->role == KEEL_ROLE_EVENT && channel->readers.count) {
        status = keel_channel_reserve(channel, storage->allocator, total);
        if (status == KEEL_OK) {
            keel_parallel_run(total >= LEAST_SHARED_DELIVERY ? parallel : NULL, count, move_outbox,
                              &(delivery){contexts, slot, channel});
            channel->end += total;
            keel_channel_apply_cap(channel);
            return KEEL_OK;
        }
    }
    for (size_t i = 0; i < count; i++) {
        keel_outbox *outbox = &contexts[i]->outboxes[slot];
        if (!outbox->entries.end)
            continue;
        outbox->delivered_at = UINT64_MAX;
        for (size_t k = 0; storage->type->role == KEEL_ROLE_REDUCTION && k < outbox->entries.end;
             k++)
            combine(storage, outbox->entries.values + k * storage->size, tick);
        keel_channel_drop(&outbox->entries, outbox->entries.end);
    }
    return status;
}

/* A reader of an inbox may read the events as a list too. */
static const keel_subscription *find_subscription(const keel_ctx *ctx, uint32_t id,
                                                  keel_use_kind kind)
{
    for (size_t i = 0; i < ctx->declared->subscriptions.count; i++) {
        const keel_subscription *subscription = ctx->declared->subscriptions.items[i];
        if (subscription->storage->type->id == id &&
            (subscription->kind == kind ||
             (kind == KEEL_USE_READ && subscription->kind == KEEL_USE_INBOX)))
            return subscription;
    }
    return NULL;
}

KEEL_OUT_OF_LINE static const keel_subscription *
subscription_checked(keel_ctx *ctx, const keel_type *type, keel_use_kind kind)
{
    const keel_type_record *record;
    if (find_typed(ctx, type, &record) != KEEL_OK || !record)
        return NULL;
    const keel_subscription *subscription = find_subscription(ctx, record->type.id, kind);
    if (subscription)
        return subscription;
    if (kind == KEEL_USE_REMOVED)
        refuse_undeclared(ctx, "read the removals of", "READS_REMOVED", &record->type);
    else if (kind == KEEL_USE_DELETED)
        refuse_undeclared(ctx, "read the deletions of", "READS_DELETED", &record->type);
    else if (record->type.role != KEEL_ROLE_EVENT)
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "'%s' was not declared with KEEL_EVENT",
                          record->type.name);
    else
        refuse_undeclared(ctx, "read the events of",
                          kind == KEEL_USE_READ ? "READS" : "READS_INBOX", &record->type);
    return NULL;
}

static keel_log read_log(keel_ctx *ctx, const keel_type *type, keel_use_kind kind)
{
    const keel_subscription *subscription = subscription_checked(ctx, type, kind);
    if (!subscription)
        return (keel_log){0};
    if (subscription->may_add)
        keel_channel_lend(subscription->reader.channel);
    keel_log log = keel_reader_unseen(&subscription->reader);
    /* What an exclusive system emits is for its next run, as with any other. */
    uint64_t own = keel_channel_next(subscription->reader.channel) - subscription->until;
    if (kind == KEEL_USE_READ)
        log.count = own < log.count ? log.count - (size_t)own : 0;
    return log.count ? log : (keel_log){.missed = log.missed};
}

keel_log keel_event_read(keel_ctx *ctx, const keel_type *type)
{
    return read_log(ctx, type, KEEL_USE_READ);
}

keel_log keel_storage_read_removed(keel_ctx *ctx, const keel_type *type)
{
    return read_log(ctx, type, KEEL_USE_REMOVED);
}

keel_log keel_storage_read_deleted(keel_ctx *ctx, const keel_type *type)
{
    return read_log(ctx, type, KEEL_USE_DELETED);
}

keel_log keel_event_read_inbox_key(keel_ctx *ctx, uint64_t key, const keel_type *type)
{
    const keel_subscription *subscription =
        ctx && type && ctx->mode ? find_subscription(ctx, type->id, KEEL_USE_INBOX) : NULL;
    if (!subscription)
        subscription = subscription_checked(ctx, type, KEEL_USE_INBOX);
    return subscription ? keel_inbox_find(&subscription->inbox, key) : (keel_log){0};
}

keel_log keel_event_read_inbox(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    if (!(entity.bits & KEEL_PENDING_BIT))
        return keel_event_read_inbox_key(ctx, entity.bits, type);
    if (keel_ctx_check(ctx) == KEEL_OK)
        keel_ctx_refuse_pending(ctx);
    return (keel_log){0};
}
