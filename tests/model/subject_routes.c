/* The several ways in which Keel does one thing: calls, inlined code, accessors and lists.
 *
 * A program's types are made at run time, so this calls what the macros expand to. */
#include "tests/model/playback.h"

static const keel_type *type_of(const subject_call *self, const request *asked)
{
    return self->known->types[asked->type];
}

/* The world's accessors last as long as it does, also across restores. */
static const keel_accessor *accessor_of(subject_call *self, const request *asked)
{
    keel_accessor *all = self->ctx == self->owner->world ? self->owner->accessors : self->accessors;
    if (!all[asked->type].ctx)
        all[asked->type] = keel_accessor_make(self->ctx, type_of(self, asked));
    return &all[asked->type];
}

const void *subject_get(subject_call *self, const request *asked)
{
    keel_entity entity = {asked->entity};
    const keel_type *type = type_of(self, asked);
    if (asked->route == ROUTE_CALL)
        return keel_component_get(self->ctx, entity, type);
    const keel_accessor *accessor = accessor_of(self, asked);
    return asked->route == ROUTE_INLINE ? keel_accessor_get_(accessor, entity, type)
                                        : keel_accessor_get(accessor, entity, type);
}

bool subject_has(subject_call *self, const request *asked)
{
    keel_entity entity = {asked->entity};
    const keel_type *type = type_of(self, asked);
    if (asked->route == ROUTE_CALL)
        return keel_component_has(self->ctx, entity, type);
    const keel_accessor *accessor = accessor_of(self, asked);
    return asked->route == ROUTE_INLINE ? keel_accessor_has_(accessor, entity, type)
                                        : keel_accessor_has(accessor, entity, type);
}

void *subject_get_mutable(subject_call *self, const request *asked)
{
    keel_entity entity = {asked->entity};
    const keel_type *type = type_of(self, asked);
    if (asked->route == ROUTE_CALL)
        return keel_component_get_mutable(self->ctx, entity, type);
    const keel_accessor *accessor = accessor_of(self, asked);
    return asked->route == ROUTE_INLINE ? keel_accessor_get_mutable_(accessor, entity, type)
                                        : keel_accessor_get_mutable(accessor, entity, type);
}

keel_status subject_delete(subject_call *self, const request *asked)
{
    keel_entity entity = {asked->entity};
    const keel_type *type = type_of(self, asked);
    if (asked->route == ROUTE_CALL)
        return keel_component_delete(self->ctx, entity, type);
    const keel_accessor *accessor = accessor_of(self, asked);
    return asked->route == ROUTE_INLINE ? keel_accessor_delete_(accessor, entity, type)
                                        : keel_accessor_delete(accessor, entity, type);
}

keel_status subject_remove(subject_call *self, const request *asked, void *data)
{
    keel_entity entity = {asked->entity};
    const keel_type *type = type_of(self, asked);
    return asked->route == ROUTE_CALL
               ? keel_component_remove(self->ctx, entity, type, data)
               : keel_accessor_remove(accessor_of(self, asked), entity, type, data);
}

static keel_status set(subject_call *self, const request *asked, keel_value item)
{
    keel_entity entity = {asked->entity};
    if (asked->route == ROUTE_CALL)
        return keel_component_set(self->ctx, entity, item);
    const keel_accessor *accessor = accessor_of(self, asked);
    return asked->route == ROUTE_INLINE ? keel_accessor_set_(accessor, entity, item)
                                        : keel_accessor_set(accessor, entity, item);
}

keel_status subject_give(subject_call *self, const request *asked)
{
    keel_ctx *ctx = self->ctx;
    keel_entity entity = {asked->entity};
    int type = asked->kind == OP_ACCUMULATE_IN ? self->known->source->array_type : asked->type;
    bytes data;
    keel_value item = {self->known->types[type], subject_encode(self, asked, type, &data)};
    size_t size = item.data ? item.type->size : 0;
    bool inlined = asked->route != ROUTE_CALL;
    switch (asked->kind) {
    case OP_SEND:
        if (!entity.bits)
            return inlined ? keel_send_key_(ctx, 0, item, size) : keel_event_emit(ctx, item);
        return inlined ? keel_send_(ctx, entity, item, size) : keel_event_send(ctx, entity, item);
    case OP_SEND_KEY:
        return inlined ? keel_send_key_(ctx, asked->entity, item, size)
                       : keel_event_send_key(ctx, asked->entity, item);
    case OP_ACCUMULATE:
        return inlined ? keel_accumulate_(ctx, entity, item, size)
                       : keel_component_accumulate(ctx, entity, item);
    case OP_ACCUMULATE_IN: {
        element *array = self->call.stage->arrays[asked->type - FIRST_RESOURCE];
        size_t key = asked->place % CELLS;
        return inlined ? keel_accumulate_in_(ctx, array, CELLS, key, item, size)
                       : keel_array_accumulate(ctx, array, CELLS, key, item);
    }
    case OP_QUEUE_SET:
        return keel_command_set(ctx, entity, item);
    default:
        return set(self, asked, item);
    }
}

static keel_status set_many(subject_call *self, const request *asked, const keel_entity *list,
                            size_t count)
{
    const keel_type *type = type_of(self, asked);
    bytes values[MOST_AT_ONCE];
    bool given = false;
    for (size_t i = 0; i < count; i++) {
        request one = request_for(asked, i);
        given = subject_encode(self, &one, asked->type, (char *)values + i * type->size);
    }
    keel_status result =
        keel_component_set_many(self->ctx, list, count, (keel_value){type, given ? values : NULL});
    account_transfer(&self->accounts[asked->type], result == KEEL_OK ? (long)count : 0);
    return result;
}

keel_status subject_change_many(subject_call *self, const request *asked)
{
    keel_entity own[MOST_AT_ONCE];
    const keel_entity *list = own;
    size_t count = asked->count;
    for (size_t i = 0; i < count; i++)
        own[i].bits = listed_entity(&self->call, asked, i);
    if (asked->between) {
        keel_column column = keel_storage_column(self->ctx, type_of(self, asked));
        count = count < column.count ? count : column.count;
        if (count)
            list = column.entities + asked->place % (column.count - count + 1);
        for (size_t i = 0; i < count; i++)
            subject_ecs.note(&self->call, NOTE_LISTED, list[i].bits);
    }
    if (asked->kind == OP_SET_MANY)
        return set_many(self, asked, list, count);
    return asked->kind == OP_DELETE_MANY
               ? keel_component_delete_many(self->ctx, list, count, type_of(self, asked))
               : keel_entity_despawn_many(self->ctx, list, count);
}
