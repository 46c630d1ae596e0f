/* Noticing the changes of a property, and sending them as events. */
#include "property/watch.h"

#include "types/fields.h"

#include <stdio.h>

static size_t stride_of(const keel_watch *watch)
{
    return 1 + (size_t)watch->property->size;
}

keel_status keel_watch_reserve(keel_watch *watch, size_t bound)
{
    size_t size = bound * stride_of(watch);
    if (size <= watch->known.count)
        return KEEL_OK;
    if (bound > SIZE_MAX / stride_of(watch))
        return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory for %zu old values", bound);
    if (!KEEL_ARRAY_RESERVE(&watch->observer.state->allocator, &watch->known, size))
        return KEEL_ERROR_MEMORY;
    memset(watch->known.items + watch->known.count, 0, size - watch->known.count);
    watch->known.count = size;
    return KEEL_OK;
}

static void announce(keel_watch *watch, keel_entity entity, const unsigned char *before,
                     const unsigned char *after)
{
    for (size_t i = 0; i < watch->tallies.count; i++)
        keel_tally_record(watch->tallies.items[i], entity, before);
    keel_storage *events = watch->observer.events;
    if (!events || !events->events.readers.count)
        return;
    if (keel_channel_reserve(&events->events, events->allocator, 1) != KEEL_OK) {
        watch->lost = true;
        return;
    }
    memcpy(watch->pair, before, watch->property->size);
    memcpy(watch->pair + watch->property->size, after, watch->property->size);
    keel_channel_append(&events->events, &entity, watch->pair, 1);
}

/* The entity's next change will pass for a gain, so no count can be trusted. */
static void lose_track(keel_watch *watch)
{
    watch->lost = true;
    for (size_t i = 0; i < watch->tallies.count; i++)
        watch->tallies.items[i]->lost = true;
}

static bool is_same(const keel_type *type, const unsigned char *a, const unsigned char *b)
{
    /* Most properties are one number, for which the general way costs more than all the rest. */
    if (type->field_count == 1 && KEEL_SCALAR_SIZE(type->fields->scalar) == type->size)
        return keel_load_bits(a, type->size) == keel_load_bits(b, type->size);
    return keel_fields_equal(type, a, b);
}

static void visit(keel_value_observer *observer, keel_entity entity)
{
    keel_watch *watch = (keel_watch *)observer;
    keel_derived_value room;
    const unsigned char *value = keel_storage_read(watch->property, entity, &room);
    size_t index = keel_entity_index(entity);
    if (index * stride_of(watch) >= watch->known.count) {
        if (!value)
            return;
        if (keel_watch_reserve(watch, index + 1) != KEEL_OK) {
            lose_track(watch);
            return;
        }
    }
    unsigned char *known = watch->known.items + index * stride_of(watch);
    if (value && known[0] && !is_same(watch->property->type, known + 1, value))
        announce(watch, entity, known + 1, value);
    known[0] = value != NULL;
    if (value)
        keel_value_copy(known + 1, value, watch->property->size);
}

static void rebuild(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    watch->known.count = 0;
    watch->lost = false;
    keel_value_observer_visit_all(observer);
}

static keel_status recover(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    if (!watch->lost)
        return KEEL_OK;
    rebuild(observer);
    return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory: some changes of %s went unrecorded",
                     watch->property->type->name);
}

static void destroy(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    const keel_allocator *allocator = &observer->state->allocator;
    for (size_t i = 0; i < watch->tallies.count; i++)
        keel_tally_free(watch->tallies.items[i]);
    KEEL_ARRAY_RELEASE(allocator, &watch->tallies);
    KEEL_ARRAY_RELEASE(allocator, &watch->known);
    KEEL_FREE(allocator, unsigned char, watch->pair, 2 * (size_t)watch->property->size);
    KEEL_FREE(allocator, keel_watch, watch, 1);
}

static const keel_value_observer_class watch_class = {visit, rebuild, recover, destroy};

static keel_watch *find(const keel_state *state, const keel_type *property)
{
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->watches.count; i++)
        if (((keel_watch *)all->watches.items[i])->property->type == property)
            return (keel_watch *)all->watches.items[i];
    return NULL;
}

static keel_status check_property(const keel_type *type)
{
    if (!type->size || (type->role != KEEL_ROLE_COMPONENT && type->role != KEEL_ROLE_DERIVED))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s has no changes: it is not a property with a value",
                         type->name);
    return keel_fields_require(type, "watched");
}

static keel_status fill(keel_watch *watch, keel_value_observers *list)
{
    watch->pair =
        KEEL_NEW(watch->property->allocator, unsigned char, 2 * (size_t)watch->property->size);
    if (!watch->pair)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_value_observer_add_source(&watch->observer, watch->property));
    rebuild(&watch->observer);
    return watch->lost ? KEEL_ERROR_MEMORY : keel_value_observer_start(&watch->observer, list);
}

keel_status keel_watch_need(keel_world *world, const keel_type *property, keel_watch **watch)
{
    keel_state *state = world->state;
    keel_storage *storage;
    KEEL_TRY(keel_state_storage(state, property, &storage));
    KEEL_TRY(check_property(storage->type));
    *watch = find(state, storage->type);
    if (*watch)
        return keel_value_observer_sync(&(*watch)->observer, world->tick);
    keel_properties *all = keel_properties_need(state);
    *watch = all ? KEEL_NEW(&state->allocator, keel_watch, 1) : NULL;
    if (!*watch)
        return KEEL_ERROR_MEMORY;
    (*watch)->observer = (keel_value_observer){.class = &watch_class, .state = state};
    (*watch)->property = storage;
    keel_status status = fill(*watch, &all->watches);
    if (status != KEEL_OK)
        keel_value_observer_end(&(*watch)->observer, &all->watches);
    return status;
}

void keel_watch_review(keel_watch *watch)
{
    keel_state *state = watch->observer.state;
    if (watch->observer.events || watch->tallies.count)
        keel_properties_widen(state);
    else
        keel_value_observer_end(&watch->observer, &keel_properties_of(state)->watches);
}

/* One more byte than a name may have, so that one that is too long is refused and not cut. */
typedef struct long_name {
    char text[KEEL_MAX_NAME + 2];
} long_name;

static const keel_type *register_pair(const keel_type *type, keel_field *fields, long_name *names)
{
    size_t count = 2 * type->field_count;
    for (size_t i = 0; i < count; i++) {
        bool after = i >= type->field_count;
        fields[i] = type->fields[after ? i - type->field_count : i];
        snprintf(names[i].text, sizeof names[i].text, "%s.%s", after ? "after" : "before",
                 fields[i].name);
        fields[i].name = names[i].text;
        fields[i].offset += after ? type->size : 0;
    }
    snprintf(names[count].text, sizeof names[count].text, "change of %s", type->name);
    return keel_type_register(&(keel_type){.role = KEEL_ROLE_EVENT,
                                           .name = names[count].text,
                                           .size = 2 * type->size,
                                           .align = type->align,
                                           .flags = type->flags | KEEL_TYPE_MANAGED,
                                           .fields = fields,
                                           .field_count = count});
}

const keel_type *keel_change_type(const keel_type *property)
{
    const keel_type_record *record = keel_type_record_of(property);
    if (!record || check_property(&record->type) != KEEL_OK)
        return NULL;
    size_t count = 2 * record->type.field_count;
    keel_field *fields = KEEL_NEW(&keel_default_allocator, keel_field, count);
    long_name *names = KEEL_NEW(&keel_default_allocator, long_name, count + 1);
    const keel_type *type = fields && names ? register_pair(&record->type, fields, names) : NULL;
    KEEL_FREE(&keel_default_allocator, keel_field, fields, count);
    KEEL_FREE(&keel_default_allocator, long_name, names, count + 1);
    return type;
}

keel_status keel_change_watch(keel_world *world, const keel_type *property)
{
    KEEL_TRY(keel_world_check_idle(world, "watch a property"));
    const keel_type *type = keel_change_type(property);
    if (!type)
        return keel_ctx_record(world);
    keel_storage *events;
    keel_watch *watch;
    KEEL_TRY_IN(world, keel_state_storage(world->state, type, &events));
    KEEL_TRY_IN(world, keel_watch_need(world, property, &watch));
    watch->observer.events = events;
    if (keel_properties_widen(world->state) == KEEL_OK)
        return KEEL_OK;
    watch->observer.events = NULL;
    keel_watch_review(watch);
    return keel_ctx_record(world);
}

keel_log keel_change_read(keel_ctx *ctx, const keel_type *property)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return (keel_log){0};
    const keel_type_record *record = keel_type_record_of(property);
    const keel_watch *watch = record ? find(ctx->state, &record->type) : NULL;
    if (!watch || !watch->observer.events) {
        if (record)
            keel_error_set(KEEL_ERROR_MISSING, "%s is not watched: call keel_change_watch() first",
                           record->type.name);
        keel_ctx_record(ctx);
        return (keel_log){0};
    }
    return keel_event_read(ctx, watch->observer.events->type);
}
