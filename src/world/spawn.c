/* Creating entities, one at a time and in bulk. */
#include "world/spawn.h"

#include "storage/sized.h"
#include "world/components.h"

enum {
    FEW_PARTS = 16
};

keel_status keel_spawn_check_values(const keel_value *values, size_t count)
{
    if (count && !values)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the values of a spawn are null");
    if (count > KEEL_MAX_SPAWN_VALUES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a spawn has %zu values, past the limit of %d", count,
                         KEEL_MAX_SPAWN_VALUES);
    uint32_t ids[KEEL_MAX_SPAWN_VALUES];
    for (size_t i = 0; i < count; i++) {
        const keel_type_record *record = keel_type_record_of(values[i].type);
        if (!record)
            return keel_error_status();
        KEEL_TRY(keel_type_check_use(&record->type, KEEL_USE_EDIT));
        if (record->type.role != KEEL_ROLE_COMPONENT)
            return KEEL_FAIL(KEEL_ERROR_TYPE, "'%s' is a unique, so no entity can have it",
                             record->type.name);
        if (!values[i].data)
            KEEL_TRY(keel_type_check_default(&record->type));
        ids[i] = record->type.id;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (ids[earlier] == ids[i])
                return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a spawn has two values of '%s'",
                                 record->type.name);
    }
    return KEEL_OK;
}

keel_status keel_spawn_reserve(keel_ctx *ctx, keel_new_component *parts, size_t count)
{
    keel_entities *table = &ctx->state->entities;
    KEEL_TRY_IN(ctx, keel_entities_reserve(table, &ctx->state->allocator, 1));
    for (size_t i = 0; i < count; i++) {
        keel_storage *storage = parts[i].storage;
        KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
        KEEL_TRY_IN(
            ctx, keel_rows_prepare_insert(storage, keel_entities_next_index(table), parts, count));
    }
    return KEEL_OK;
}

keel_status keel_spawn_prepare(keel_ctx *ctx, keel_new_component *parts, size_t count)
{
    KEEL_TRY(keel_spawn_reserve(ctx, parts, count));
    for (size_t i = 0; i < count; i++)
        keel_storage_fill(parts[i].storage, keel_rows_next_value(parts[i].storage), parts[i].data);
    return KEEL_OK;
}

static uint32_t marks_of(const keel_new_component *parts, size_t count)
{
    uint32_t marks = 0;
    for (size_t i = 0; i < count; i++)
        marks |= parts[i].storage->mark;
    return marks;
}

/* Gives a storage the entities whose values lie past its last row. */
static void append_rows(keel_ctx *ctx, keel_storage *storage, const keel_entity *entities,
                        size_t count)
{
    ctx->counters.structural_changes += count;
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_rows_add_many(storage, entities, count, ctx->tick);
    ctx->mode = mode;
}

keel_entity keel_spawn_commit(keel_ctx *ctx, const keel_new_component *parts, size_t count)
{
    keel_entity entity = keel_entities_create(&ctx->state->entities, marks_of(parts, count));
    ctx->counters.structural_changes += count;
    keel_access_mode mode = keel_ctx_suspend(ctx);
    for (size_t i = 0; i < count; i++)
        keel_rows_add(parts[i].storage, parts[i].storage->features, entity, KEEL_ROWS_WHOLE_ENTITY,
                      ctx->tick);
    ctx->mode = mode;
    return entity;
}

/* Checks a spawn of `rows` entities, and finds its storages. */
static keel_status find_parts(keel_ctx *ctx, const keel_value *values, size_t count, size_t rows,
                              keel_new_component *parts)
{
    KEEL_TRY(keel_ctx_check(ctx));
    if (ctx->mode != KEEL_MODE_ALL && !ctx->declared->creates)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "cannot spawn at once: queue a command, or declare .creates");
    KEEL_TRY_IN(ctx, keel_spawn_check_values(values, count));
    if (rows > KEEL_MAX_ENTITIES)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "%zu entities would pass the limit of %d", rows,
                           KEEL_MAX_ENTITIES);
    for (size_t i = 0; i < count; i++) {
        KEEL_TRY(keel_ctx_borrow(ctx, values[i].type, KEEL_USE_EDIT, &parts[i].storage));
        const keel_type_record *record = parts[i].storage->record;
        const unsigned char *data = parts[i].data = values[i].data;
        for (size_t row = 0; data && record->has_entities && row < rows; row++)
            KEEL_TRY(keel_ctx_check_value(ctx, record, data + row * record->type.size));
    }
    return KEEL_OK;
}

KEEL_OUT_OF_LINE static keel_entity spawn_checked(keel_ctx *ctx, const keel_value *values,
                                                  size_t count)
{
    keel_new_component parts[KEEL_MAX_SPAWN_VALUES];
    if (find_parts(ctx, values, count, 1, parts) != KEEL_OK ||
        keel_spawn_prepare(ctx, parts, count) != KEEL_OK)
        return KEEL_NO_ENTITY;
    return keel_spawn_commit(ctx, parts, count);
}

/* `parts` have their storages, which have room. */
KEEL_OUT_OF_LINE static keel_entity spawn_found(keel_ctx *ctx, const keel_new_component *parts,
                                                const keel_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keel_storage_fill(parts[i].storage, keel_rows_next_value(parts[i].storage), values[i].data);
    return keel_spawn_commit(ctx, parts, count);
}

keel_entity keel_entity_spawn(keel_ctx *ctx, const keel_value *values, size_t value_count)
{
    if (!ctx || !values || value_count > FEW_PARTS || !ctx->mode || ctx->holds ||
        (ctx->mode != KEEL_MODE_ALL && !ctx->declared->creates) ||
        !keel_entities_has_room(&ctx->state->entities))
        return spawn_checked(ctx, values, value_count);
    keel_entities *table = &ctx->state->entities;
    uint32_t index = keel_entities_next_index(table);
    keel_new_component parts[FEW_PARTS];
    uint32_t marks = 0;
    unsigned features = 0;
    bool has_defaults = false;
    for (size_t i = 0; i < value_count; i++) {
        keel_storage *storage = KEEL_FIND(ctx, values[i].type, edits);
        if (!storage || (storage->features & KEEL_FEATURE_UNUSUAL) ||
            !keel_storage_has_room(storage, index))
            return spawn_checked(ctx, values, value_count);
        /* Only a storage whose mark is there already can be a repeat. */
        for (size_t earlier = 0; !(storage->mark & ~marks) && earlier < i; earlier++)
            if (parts[earlier].storage == storage)
                return spawn_checked(ctx, values, value_count);
        parts[i].storage = storage;
        marks |= storage->mark;
        features |= storage->features;
        has_defaults |= !values[i].data && storage->size;
    }
    if (features || has_defaults)
        return spawn_found(ctx, parts, values, value_count);
    keel_entity entity = keel_entities_create(table, marks);
    ctx->counters.structural_changes += value_count;
    for (size_t i = 0; i < value_count; i++)
        keel_plain_rows_by_size[parts[i].storage->size_class].spawn(parts[i].storage, entity,
                                                                    values[i].data);
    return entity;
}

/* Makes the pages for the indices that the next `count` entities will get. */
static keel_status add_pages(const keel_entities *table, keel_storage *storage, size_t count)
{
    for (uint32_t index = table->first_free; index && count; count--) {
        if (!keel_storage_has_page(storage, index))
            KEEL_TRY(keel_storage_add_page(storage, index));
        index = keel_slot_link(&table->slots.items[index]);
    }
    size_t end = table->slots.count + count;
    for (size_t index = table->slots.count; index < end; index = (index | (KEEL_PAGE_ROWS - 1)) + 1)
        KEEL_TRY(keel_storage_add_page(storage, (uint32_t)index));
    return KEEL_OK;
}

static keel_status prepare_column(keel_ctx *ctx, keel_new_component *parts, size_t part_count,
                                  size_t column, size_t count)
{
    keel_storage *storage = parts[column].storage;
    KEEL_TRY(keel_ctx_check_unheld(ctx, storage));
    KEEL_TRY_IN(ctx, add_pages(&ctx->state->entities, storage, count));
    KEEL_TRY_IN(ctx, keel_rows_reserve(storage, count, parts, part_count));
    return KEEL_OK;
}

keel_status keel_entity_spawn_many(keel_ctx *ctx, size_t count, const keel_value *columns,
                                   size_t column_count, keel_entity *entities)
{
    keel_new_component parts[KEEL_MAX_SPAWN_VALUES];
    KEEL_TRY(find_parts(ctx, columns, column_count, count, parts));
    if (!count)
        return KEEL_OK;
    keel_entities *table = &ctx->state->entities;
    KEEL_TRY_IN(ctx, keel_entities_reserve(table, &ctx->state->allocator, count));
    for (size_t i = 0; i < column_count; i++)
        KEEL_TRY(prepare_column(ctx, parts, column_count, i, count));
    for (size_t i = 0; i < column_count; i++)
        keel_storage_fill_many(parts[i].storage, parts[i].data, count);
    uint32_t marks = marks_of(parts, column_count);
    /* A page at a time, so that the handles are still in cache for each storage. */
    keel_entity created[KEEL_PAGE_ROWS];
    for (size_t first = 0; first < count; first += KEEL_PAGE_ROWS) {
        size_t step = count - first < KEEL_PAGE_ROWS ? count - first : KEEL_PAGE_ROWS;
        for (size_t i = 0; i < step; i++)
            created[i] = keel_entities_create(table, marks);
        for (size_t i = 0; i < column_count; i++)
            append_rows(ctx, parts[i].storage, created, step);
        if (entities)
            memcpy(entities + first, created, step * sizeof *created);
    }
    return KEEL_OK;
}

static keel_status check_sees_entities(keel_ctx *ctx)
{
    KEEL_TRY(keel_ctx_check(ctx));
    if (ctx->mode == KEEL_MODE_ALL || ctx->declared->sees_entities)
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                       "cannot ask which entities are alive: add KEEL_READS_ENTITIES to its uses");
}

bool keel_entity_is_alive(keel_ctx *ctx, keel_entity entity)
{
    if (check_sees_entities(ctx) != KEEL_OK)
        return false;
    if (entity.bits & KEEL_PENDING_BIT)
        keel_ctx_refuse_pending(ctx);
    return keel_entities_has(&ctx->state->entities, entity);
}

size_t keel_entity_count(keel_ctx *ctx)
{
    return check_sees_entities(ctx) == KEEL_OK ? ctx->state->entities.alive_count : 0;
}
