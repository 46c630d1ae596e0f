/* The process's kinds, and spawning them. Registered kinds never change or move. */
#include <keel/kind.h>

#include "base/check.h"
#include "base/sort.h"
#include "platform/locks.h"
#include "types/fields.h"
#include "world/state.h"

#include <keel/command.h>

static KEEL_ARRAY(const keel_kind *) registered;
static keel_map by_name;
/* The places of its first `count` kinds in the order of their names, with room to sort all. */
static keel_numbers order;

static const keel_kind *find(const char *name)
{
    keel_map_probe probe = keel_map_find(&by_name, keel_hash_text(name));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (strcmp(registered.items[place]->type->name, name) == 0)
            return registered.items[place];
    return NULL;
}

static bool is_named_before(const void *unused, uint32_t a, uint32_t b)
{
    (void)unused;
    return strcmp(registered.items[a]->type->name, registered.items[b]->type->name) < 0;
}

static void put_in_order(void)
{
    if (order.count == registered.count)
        return;
    for (; order.count < registered.count; order.count++)
        order.items[order.count] = (uint32_t)order.count;
    keel_sort(order.items, order.items + order.count, order.count, is_named_before, NULL);
}

/* Puts registered types in `kind`, with its properties in `properties`. */
static keel_status check_kind(keel_kind *kind, keel_property *properties)
{
    const keel_type_record *tag = keel_type_record_of(kind->type);
    if (!tag)
        return keel_error_status();
    kind->type = &tag->type;
    const char *name = tag->type.name;
    if (tag->type.size || tag->type.role != KEEL_ROLE_COMPONENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "the type of kind %s must be a tag", name);
    if (kind->property_count > KEEL_MAX_PROPERTIES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "kind %s has more than %d properties", name,
                         KEEL_MAX_PROPERTIES);
    if (kind->property_count && !kind->properties)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the properties of kind %s are null", name);
    for (size_t i = 0; i < kind->property_count; i++) {
        keel_property property = kind->properties[i];
        const keel_type_record *record = keel_type_record_of(property.type);
        if (!record)
            return keel_error_status();
        property.type = &record->type;
        if (property.type->role != KEEL_ROLE_COMPONENT)
            return KEEL_FAIL(KEEL_ERROR_TYPE, "kind %s lists %s, which is not a stored component",
                             name, property.type->name);
        bool repeated = record == tag;
        for (size_t k = 0; k < i; k++)
            repeated |= properties[k].type == property.type;
        if (repeated)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "kind %s lists %s twice", name,
                             property.type->name);
        if (property.required || !property.type->size)
            property.default_value = NULL;
        if (property.default_value && record->own_hooks.move)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "kind %s cannot give a default to %s, which has a move hook", name,
                             property.type->name);
        properties[i] = property;
    }
    kind->properties = properties;
    return KEEL_OK;
}

static bool is_same_property(const keel_property *a, const keel_property *b)
{
    if (a->type != b->type || a->required != b->required)
        return false;
    if (!a->default_value || !b->default_value)
        return a->default_value == b->default_value;
    return !keel_type_is_described(a->type) ||
           keel_fields_equal(a->type, a->default_value, b->default_value);
}

static const keel_kind *check_same(const keel_kind *known, const keel_kind *kind)
{
    bool same = known->property_count == kind->property_count;
    for (size_t i = 0; same && i < kind->property_count; i++)
        same = is_same_property(&known->properties[i], &kind->properties[i]);
    if (same)
        return known;
    keel_error_set(KEEL_ERROR_CONFLICT,
                   "kind %s is registered with other properties: rename one, or share one "
                   "declaration",
                   kind->type->name);
    return NULL;
}

/* One block: the kind, its properties, and their defaults. */
static const keel_kind *copy_kind(const keel_kind *kind)
{
    size_t offsets[KEEL_MAX_PROPERTIES];
    size_t size = sizeof *kind + kind->property_count * sizeof(keel_property);
    size_t align = _Alignof(keel_kind);
    for (size_t i = 0; i < kind->property_count; i++) {
        const keel_type *type = kind->properties[i].type;
        offsets[i] = keel_align_up(size, type->align);
        size = kind->properties[i].default_value ? offsets[i] + type->size : size;
        align = type->align > align ? type->align : align;
    }
    keel_kind *copy = keel_allocate(&keel_default_allocator, size, 1, align);
    if (!copy)
        return NULL;
    keel_property *properties = (keel_property *)(copy + 1);
    *copy = (keel_kind){sizeof *copy, copy, kind->type, properties, kind->property_count};
    for (size_t i = 0; i < kind->property_count; i++) {
        properties[i] = kind->properties[i];
        if (properties[i].default_value)
            properties[i].default_value =
                memcpy((unsigned char *)copy + offsets[i], properties[i].default_value,
                       properties[i].type->size);
    }
    return copy;
}

static const keel_kind *find_or_add(const keel_kind *kind)
{
    const keel_kind *known = find(kind->type->name);
    if (known)
        return check_same(known, kind);
    size_t total = registered.count + 1;
    if (!KEEL_ARRAY_RESERVE(&keel_default_allocator, &registered, total) ||
        !KEEL_ARRAY_RESERVE(&keel_default_allocator, &order, 2 * total) ||
        keel_map_reserve(&by_name, &keel_default_allocator, total) != KEEL_OK)
        return NULL;
    const keel_kind *copy = copy_kind(kind);
    if (!copy)
        return NULL;
    keel_map_add(&by_name, NULL, keel_hash_text(kind->type->name), (uint32_t)registered.count);
    return registered.items[registered.count++] = copy;
}

const keel_kind *keel_kind_register(const keel_kind *kind)
{
    if (!kind) {
        keel_error_set(KEEL_ERROR_ARGUMENT, "the kind is null");
        return NULL;
    }
    keel_kind checked;
    keel_property properties[KEEL_MAX_PROPERTIES];
    if (KEEL_DESC_READ(keel_kind, property_count, &checked, kind) != KEEL_OK ||
        check_kind(&checked, properties) != KEEL_OK)
        return NULL;
    keel_lock(KEEL_LOCK_KINDS);
    const keel_kind *copy = find_or_add(&checked);
    keel_unlock(KEEL_LOCK_KINDS);
    return copy;
}

const keel_kind *keel_kind_find(const char *name)
{
    if (keel_name_check(name, "kind") != KEEL_OK)
        return NULL;
    keel_lock(KEEL_LOCK_KINDS);
    const keel_kind *kind = find(name);
    keel_unlock(KEEL_LOCK_KINDS);
    if (!kind)
        keel_error_set(KEEL_ERROR_MISSING, "no kind is named '%s'", name);
    return kind;
}

size_t keel_kind_list(const keel_kind **kinds, size_t capacity)
{
    keel_lock(KEEL_LOCK_KINDS);
    size_t count = registered.count;
    if (kinds)
        put_in_order();
    for (size_t i = 0; kinds && i < count && i < capacity; i++)
        kinds[i] = registered.items[order.items[i]];
    keel_unlock(KEEL_LOCK_KINDS);
    return count;
}

/* All that one spawn gives an entity: the tag, each property, and then any other components. */
typedef struct recipe {
    size_t count;
    keel_value values[1 + 2 * KEEL_MAX_PROPERTIES];
    bool given[1 + 2 * KEEL_MAX_PROPERTIES]; /* Otherwise it is one default, for every entity. */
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
    kind = kind && kind->copy ? kind->copy : keel_kind_register(kind);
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
