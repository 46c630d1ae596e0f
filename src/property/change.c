/* Change events: registering their types, turning them on for a property, and reading them. */
#include "property/watch.h"

#include <stdio.h>

/* Registers the event type. `before` and `after` are nested members, so that their enums keep their
 * labels. */
static const keel_type_record *register_pair(const keel_type_record *record, keel_member *members)
{
    const keel_type *type = &record->type;
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        members[i] = (keel_member){field->name,
                                   field->scalar,
                                   field->offset,
                                   {field->count},
                                   keel_field_labels(type, field)};
    }
    const keel_schema half = {sizeof half, type->size, members, type->field_count, NULL, 0};
    const keel_member halves[] = {{.name = "before", .schema = &half},
                                  {.name = "after", .offset = type->size, .schema = &half}};
    const keel_schema pair = {.members = halves, .member_count = 2};
    /* One more byte than a name may have, so that one that is too long is refused and not cut. */
    char name[KEEL_MAX_NAME + 2];
    snprintf(name, sizeof name, "change of %s", type->name);
    unsigned flags = (type->flags & ~(unsigned)KEEL_TYPE_HIDES) | KEEL_TYPE_MANAGED;
    return keel_type_record_register_for(&(keel_type){.struct_size = sizeof(keel_type),
                                                      .role = KEEL_ROLE_EVENT,
                                                      .name = name,
                                                      .size = 2 * type->size,
                                                      .align = type->align,
                                                      .flags = flags,
                                                      .schema = type->field_count ? &pair : NULL},
                                         record);
}

const keel_type *keel_change_type(const keel_type *property)
{
    const keel_type_record *record = keel_type_record_of(property);
    if (!record || keel_watch_check_property(&record->type) != KEEL_OK)
        return NULL;
    size_t count = record->type.field_count;
    keel_member *members = KEEL_NEW(&keel_default_allocator, keel_member, count);
    const keel_type_record *pair = members ? register_pair(record, members) : NULL;
    KEEL_FREE(&keel_default_allocator, keel_member, members, count);
    return pair ? &pair->type : NULL;
}

const keel_type *keel_change_old_type(const keel_type *property)
{
    const keel_type_record *record = keel_type_record_of(property);
    if (!record || keel_watch_check_property(&record->type) != KEEL_OK)
        return NULL;
    /* The name becomes a CSV column's, so it has no space. As above, a name that is too long is
     * refused. */
    char name[KEEL_MAX_NAME + 2];
    snprintf(name, sizeof name, "old.%s", record->type.name);
    keel_type old = record->type;
    old.id = 0;
    old.name = name;
    old.role = KEEL_ROLE_EVENT;
    old.flags = (old.flags & KEEL_TYPE_PLAIN) | KEEL_TYPE_MANAGED;
    old.formula = NULL;
    old.hooks = NULL;
    record = keel_type_record_register_for(&old, record);
    return record ? &record->type : NULL;
}

keel_status keel_change_watch(keel_world *world, const keel_type *property)
{
    KEEL_TRY(keel_world_check_idle(world, "watch a property"));
    const keel_type *type = keel_change_type(property);
    if (!type)
        return keel_ctx_record(world);
    if (keel_type_record_of(property)->own_hooks.move)
        return KEEL_REFUSE(world, KEEL_ERROR_TYPE,
                           "'%s' has a move hook, and change events hold values by their bytes: "
                           "watch a property that is derived from it, or track it",
                           property->name);
    keel_storage *events;
    keel_watch *watch;
    KEEL_TRY_IN(world, keel_state_storage(world->state, type, &events));
    KEEL_TRY_IN(world, keel_watch_need(world, property, &watch));
    if (!watch->property->sources &&
        keel_retired_start(&watch->retired, watch->property, &events->events) != KEEL_OK) {
        keel_watch_end_if_unused(watch);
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
    if (watch->retired.destroyed_early) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_MEMORY,
                          "out of memory: the old values in the changes of %s were destroyed early",
                          record->type.name);
        return (keel_log){0};
    }
    return keel_event_read(ctx, watch->observer.access.events->type);
}
