/* Change events: their types, and asking for them and reading them. */
#include "property/watch.h"

#include <stdio.h>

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
    if (!record || keel_watch_check_property(&record->type) != KEEL_OK)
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
    if (!watch->property->sources &&
        keel_retired_start(&watch->retired, watch->property, &events->events) != KEEL_OK) {
        keel_watch_review(watch);
        return keel_ctx_record(world);
    }
    watch->observer.access.events = events;
    world->state->access_version++;
    return KEEL_OK;
}

keel_log keel_change_read(keel_ctx *ctx, const keel_type *property)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return (keel_log){0};
    const keel_type_record *record = keel_type_record_of(property);
    const keel_watch *watch = record ? keel_watch_find(ctx->state, &record->type) : NULL;
    if (!watch || !watch->observer.access.events) {
        if (record)
            keel_error_set(KEEL_ERROR_MISSING, "%s is not watched: call keel_change_watch() first",
                           record->type.name);
        keel_ctx_record(ctx);
        return (keel_log){0};
    }
    if (watch->retired.spoiled) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_MEMORY,
                          "out of memory: the old values in the changes of %s are gone",
                          record->type.name);
        return (keel_log){0};
    }
    return keel_event_read(ctx, watch->observer.access.events->type);
}
