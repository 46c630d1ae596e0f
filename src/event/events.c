/* Emitting events, and adding to reductions. */
#include "event/events.h"

#include "command/queue.h"
#include "event/outbox.h"
#include "types/fields.h"

keel_status keel_ctx_find_type(keel_ctx *ctx, const keel_type *type,
                               const keel_type_record **record)
{
    KEEL_TRY(keel_ctx_check(ctx));
    *record = keel_type_record_of(type);
    return *record ? KEEL_OK : keel_ctx_record(ctx);
}

keel_status keel_ctx_refuse_undeclared(keel_ctx *ctx, const char *verb, const char *macro,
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

/* Finds where an event goes: the context's outbox, or the type's channel if nothing else runs. */
KEEL_OUT_OF_LINE static keel_status find_target(keel_ctx *ctx, const keel_type *type,
                                                keel_storage **storage, keel_channel **target)
{
    const keel_type_record *record;
    KEEL_TRY(keel_ctx_find_type(ctx, type, &record));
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
        return keel_ctx_refuse_undeclared(ctx, "emit", "EMITS", &record->type);
    *target = &outbox->entries;
    return KEEL_OK;
}

/* Replaces the pending handles in an event. The command's `entity` holds the event's position in
 * its outbox, or its sequence number if it went straight to the channel. The command's head says
 * whether the event's address is a pending handle too. */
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
    channel->sorted.inbox = NULL;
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
    if (!event.data)
        KEEL_TRY_IN(ctx, keel_type_check_default(storage->type));
    bool direct = target == &storage->events;
    KEEL_TRY_IN(ctx, keel_channel_reserve(target, storage->allocator, 1));
    if (pending_key || pending_field) {
        static const keel_command_class patch = {
            .name = "patch an event", .head_size = sizeof(uint64_t), .patch = patch_event};
        KEEL_TRY(keel_queue_call(ctx, &patch,
                                 (keel_entity){direct ? keel_channel_next(target) : target->end},
                                 &(uint64_t){pending_key}, (keel_value){storage->type, NULL}));
    }
    keel_entries_add(target, storage, key, event.data);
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
        (!event.data && (storage->features & KEEL_FEATURE_MOVES)) ||
        keel_value_has_pending(ctx, storage->record, event.data))
        return emit_checked(ctx, key, is_entity, event);
    keel_entries_add(&outbox->entries, storage, key, event.data);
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
    KEEL_TRY(keel_ctx_find_type(ctx, type, &record));
    type = &record->type;
    if (type->role != KEEL_ROLE_REDUCTION)
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "'%s' was not declared with KEEL_REDUCTION",
                           type->name);
    const keel_storage *storage = keel_state_find(ctx->state, type);
    keel_outbox *outbox = keel_ctx_outbox(ctx, storage);
    if (!outbox && ctx->mode == KEEL_MODE_ALL)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "the world and exclusive systems have no part of the reduction '%s': "
                           "change its total as a unique",
                           type->name);
    if (!outbox)
        return keel_ctx_refuse_undeclared(ctx, "add to", "EMITS", type);
    *part = &outbox->entries;
    /* Slices can share a context, so the key tells which slice a part of the reduction belongs
     * to. */
    keel_entity key = {(uint64_t)ctx->slice.depth << 32 | ctx->slice.index};
    if ((*part)->end && (*part)->keys[(*part)->end - 1].bits == key.bits)
        return KEEL_OK;
    if (!KEEL_HAS_HOOK(&storage->hooks, combine) && !keel_fields_are_numbers(type))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                           "reduction '%s' cannot be summed: list its numeric fields where it is "
                           "declared, or give it a combine hook",
                           type->name);
    KEEL_TRY_IN(ctx, keel_channel_reserve(*part, storage->allocator, 1));
    keel_entries_add(*part, storage, key, NULL);
    return KEEL_OK;
}

void *keel_reduction_part(keel_ctx *ctx, const keel_type *type)
{
    keel_channel *part = NULL;
    if (open_part(ctx, type, &part) != KEEL_OK || !part)
        return NULL;
    return part->values + (part->end - 1) * part->size;
}
