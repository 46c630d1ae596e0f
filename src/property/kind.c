/* Spawning the entities of a kind. */
#include <keel/kind.h>

#include "property/kinds.h"
#include "world/state.h"

#include <keel/command.h>

/* All the values that one spawn gives an entity: the tag, each property, and then any other
 * components. */
typedef struct recipe {
    size_t count;
    keel_value values[1 + 2 * KEEL_MAX_PROPERTIES];
    /* If false, the value is one default for all the entities. */
    bool given[1 + 2 * KEEL_MAX_PROPERTIES];
} recipe;

static keel_status take_value(recipe *whole, const keel_kind *kind, keel_value value)
{
    const keel_type_record *record = keel_type_record_of(value.type);
    if (!record)
        return keel_error_status();
    size_t place = 0;
    while (place < whole->count && whole->values[place].type != &record->type)
        place++;
    if (place == whole->count)
        whole->values[whole->count++] = (keel_value){&record->type, NULL};
    else if (whole->given[place])
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a spawn of %s gives %s twice", kind->type->name,
                         record->type.name);
    whole->given[place] = value.data || !record->type.size;
    if (value.data)
        whole->values[place].data = value.data;
    return KEEL_OK;
}

_Static_assert(KEEL_MAX_PROPERTIES < KEEL_MAX_SPAWN_VALUES, "a spawn has the kind's tag too");

static keel_status complete(const keel_kind *kind, const keel_value *values, size_t value_count,
                            recipe *whole)
{
    kind =
        kind && kind->copy && !keel_kind_wants_copy(kind) ? kind->copy : keel_kind_register(kind);
    if (!kind)
        return keel_error_status();
    if (value_count > KEEL_MAX_PROPERTIES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a spawn of %s has more than %d values",
                         kind->type->name, KEEL_MAX_PROPERTIES);
    if (value_count && !values)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the values to spawn are null");
    whole->count = 1 + kind->property_count;
    memset(whole->given, 0, whole->count * sizeof *whole->given);
    whole->values[0] = (keel_value){kind->type, NULL};
    for (size_t i = 0; i < kind->property_count; i++)
        whole->values[1 + i] =
            (keel_value){kind->properties[i].type, kind->properties[i].default_value};
    for (size_t i = 0; i < value_count; i++)
        KEEL_TRY(take_value(whole, kind, values[i]));
    for (size_t i = 0; i < kind->property_count; i++)
        if (kind->properties[i].required && !whole->given[1 + i])
            return KEEL_FAIL(KEEL_ERROR_MISSING, "a spawn of %s lacks the required property %s",
                             kind->type->name, kind->properties[i].type->name);
    return KEEL_OK;
}

static keel_status prepare(keel_ctx *ctx, const keel_kind *kind, const keel_value *values,
                           size_t value_count, recipe *whole)
{
    whole->count = 0;
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY_IN(ctx, complete(kind, values, value_count, whole));
    return KEEL_OK;
}

keel_entity keel_kind_spawn(keel_ctx *ctx, const keel_kind *kind, const keel_value *values,
                            size_t value_count)
{
    recipe whole;
    if (prepare(ctx, kind, values, value_count, &whole) != KEEL_OK)
        return KEEL_NO_ENTITY;
    return keel_entity_spawn(ctx, whole.values, whole.count);
}

keel_entity keel_command_spawn_kind(keel_ctx *ctx, const keel_kind *kind, const keel_value *values,
                                    size_t value_count)
{
    recipe whole;
    if (prepare(ctx, kind, values, value_count, &whole) != KEEL_OK)
        return KEEL_NO_ENTITY;
    return keel_command_spawn(ctx, whole.values, whole.count);
}

/* Turns each default into a column, in scratch memory. */
static keel_status repeat_defaults(keel_ctx *ctx, recipe *whole, size_t count)
{
    for (size_t i = 0; i < whole->count; i++) {
        keel_value *value = &whole->values[i];
        size_t size = value->type->size;
        if (whole->given[i] || !value->data)
            continue;
        unsigned char *column = keel_arena_take(&ctx->scratch, &ctx->state->allocator,
                                                count > SIZE_MAX / size ? SIZE_MAX : count * size);
        if (!column)
            return keel_ctx_record(ctx);
        for (size_t row = 0; row < count; row++)
            keel_value_copy(column + row * size, value->data, size);
        value->data = column;
    }
    return KEEL_OK;
}

keel_status keel_kind_spawn_many(keel_ctx *ctx, const keel_kind *kind, size_t count,
                                 const keel_value *columns, size_t column_count,
                                 keel_entity *entities)
{
    recipe whole;
    KEEL_TRY(prepare(ctx, kind, columns, column_count, &whole));
    if (count > KEEL_MAX_ENTITIES)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "%zu entities are more than the limit of %d",
                           count, KEEL_MAX_ENTITIES);
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_status status = repeat_defaults(ctx, &whole, count);
    if (status == KEEL_OK)
        status = keel_entity_spawn_many(ctx, count, whole.values, whole.count, entities);
    keel_arena_rewind(&ctx->scratch, mark);
    return status;
}
