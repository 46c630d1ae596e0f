/* Listing what a world has, and getting and setting one field of a component. */
#include "types/listing.h"
#include "types/path.h"
#include "world/components.h"
#include "world/despawn.h"

keel_entity keel_entity_next(keel_ctx *ctx, keel_entity after)
{
    if (!keel_entity_count(ctx))
        return KEEL_NO_ENTITY;
    const keel_entities *table = &ctx->state->entities;
    for (uint64_t index = (uint64_t)keel_entity_index(after) + 1; index < table->slots.count;
         index++)
        if (table->slots.items[index].generation & 1)
            return keel_entity_make((uint32_t)index, table->slots.items[index].generation);
    return KEEL_NO_ENTITY;
}

size_t keel_component_list(keel_ctx *ctx, keel_entity entity, const keel_type **types,
                           size_t capacity)
{
    if (keel_ctx_check_exclusive(ctx, "list components") != KEEL_OK ||
        (entity.bits && keel_ctx_check_alive(ctx, entity) != KEEL_OK))
        return 0;
    keel_type_listing listing = {types, capacity, 0};
    const keel_storages *all = &ctx->state->storages;
    if (entity.bits) {
        keel_holders walk = keel_holders_of(ctx->state, entity);
        for (const keel_storage *storage; (storage = keel_holders_next(&walk));)
            if (storage->type->role == KEEL_ROLE_COMPONENT)
                keel_type_listing_add(&listing, storage->type);
    } else {
        for (size_t i = 0; i < all->count; i++)
            if (keel_type_is_single(all->items[i]->type) && all->items[i]->count)
                keel_type_listing_add(&listing, all->items[i]->type);
    }
    return keel_type_listing_finish(&listing);
}

keel_status keel_storage_get_default(keel_ctx *ctx, const keel_type *type, void *value)
{
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_ctx_record(ctx);
    if (!record->type.size)
        return KEEL_OK;
    if (!value)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the default of '%s' is null",
                           record->type.name);
    KEEL_TRY_IN(ctx, keel_type_check_default(&record->type));
    keel_value_construct(&record->type, keel_state_default(ctx->state, &record->type), value);
    return KEEL_OK;
}

keel_status keel_storage_get_hooks(keel_ctx *ctx, const keel_type *type, keel_hooks_desc *hooks)
{
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_ctx_record(ctx);
    size_t first_size = offsetof(keel_hooks_desc, resource) + sizeof hooks->resource;
    if (!hooks || (hooks->struct_size && hooks->struct_size < first_size))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "the place for the hooks of '%s' is null, or its struct_size too small",
                           record->type.name);
    keel_hooks_desc ours = keel_state_hooks(ctx->state, record)->bound;
    ours.struct_size = hooks->struct_size;
    ours.resource = NULL;
    size_t size = hooks->struct_size ? hooks->struct_size : first_size;
    memcpy(hooks, &ours, size < sizeof ours ? size : sizeof ours);
    return KEEL_OK;
}

keel_status keel_field_get(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                           const char *path, keel_datum *datum)
{
    keel_path found;
    unsigned char *value;
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY_IN(ctx, keel_path_find(type, path, &found));
    KEEL_TRY_IN(ctx, keel_path_check_datum(&found));
    if (!datum)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the datum is null");
    KEEL_TRY(keel_component_require(ctx, entity, found.type, KEEL_USE_READ, &value));
    return keel_path_read(&found, value, datum);
}

keel_status keel_field_set(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                           const char *path, keel_datum datum)
{
    keel_path found;
    keel_field_bytes bytes;
    unsigned char *value;
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY_IN(ctx, keel_path_find(type, path, &found));
    KEEL_TRY_IN(ctx, keel_path_encode(&found, datum, &bytes));
    if (datum.kind == KEEL_DATUM_ENTITY && (datum.entity.bits & KEEL_PENDING_BIT))
        return keel_ctx_refuse_pending(ctx);
    KEEL_TRY(keel_component_require(ctx, entity, found.type, KEEL_USE_WRITE, &value));
    keel_field_bytes_put(&bytes, value + found.offset);
    return KEEL_OK;
}
