/* Deferring the destroy hook of values that unread change events refer to. */
#include "property/retired.h"

#include "base/error.h"

static void dispose(void *user, void *value)
{
    keel_retired *retired = user;
    const keel_hooks *hooks = &retired->property->hooks;
    if (!KEEL_HAS_HOOK(hooks, destroy))
        return;
    if (retired->events->readers.count) {
        pthread_mutex_lock(&retired->lock);
        bool kept =
            keel_channel_reserve(&retired->values, retired->property->allocator, 1) == KEEL_OK;
        if (kept)
            keel_channel_append(&retired->values, &(keel_entity){0}, value, 1);
        retired->unkeyed += kept;
        pthread_mutex_unlock(&retired->lock);
        if (kept)
            return;
        retired->destroyed_early = true;
    }
    KEEL_CALL_HOOK(hooks, destroy, value);
}

keel_status keel_retired_start(keel_retired *retired, keel_storage *property, keel_channel *events)
{
    if (retired->property)
        return KEEL_OK;
    if (pthread_mutex_init(&retired->lock, NULL))
        return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory for a lock");
    retired->property = property;
    retired->events = events;
    retired->disposal = (keel_hooks){&keel_no_hooks, {.user = retired, .destroy = dispose}};
    retired->values = (keel_channel){
        .size = property->size, .align = keel_storage_align(property), .hooks = &property->hooks};
    property->disposal = property->deleted.hooks = &retired->disposal;
    return KEEL_OK;
}

bool keel_retired_collect(keel_retired *retired)
{
    keel_channel *values = &retired->values;
    bool destroyed_early = retired->destroyed_early;
    if (destroyed_early) {
        keel_channel_drop(retired->events, keel_channel_count(retired->events));
        retired->destroyed_early = false;
    }
    for (; retired->unkeyed; retired->unkeyed--)
        values->keys[values->end - retired->unkeyed].bits = keel_channel_next(retired->events);
    size_t passed = 0;
    while (passed < keel_channel_count(values) &&
           values->keys[values->head + passed].bits <= retired->events->first)
        passed++;
    if (passed)
        keel_channel_drop(values, passed);
    return !destroyed_early;
}

static bool is_listed(const keel_type *type, size_t offset)
{
    for (const keel_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (offset - field->offset < field->count * KEEL_SCALAR_SIZE(field->scalar))
            return true;
    return !type->field_count;
}

static void clear_unlisted(const keel_type *type, unsigned char *value)
{
    for (size_t offset = 0; offset < type->size; offset++)
        if (!is_listed(type, offset))
            value[offset] = 0;
}

void keel_retired_restore(keel_retired *retired)
{
    const keel_storage *property = retired->property;
    if (!property || !KEEL_HAS_HOOK(&property->hooks, destroy) ||
        (property->type->flags & KEEL_TYPE_LOCAL))
        return;
    keel_channel_drop(&retired->values, keel_channel_count(&retired->values));
    retired->unkeyed = 0;
    retired->destroyed_early = false;
    for (size_t half = 2 * retired->events->head; half < 2 * retired->events->end; half++)
        clear_unlisted(property->type, retired->events->values + half * property->size);
}

void keel_retired_trim(keel_retired *retired)
{
    if (retired->property && !keel_channel_count(&retired->values))
        keel_channel_release(&retired->values, retired->property->allocator);
}

void keel_retired_end(keel_retired *retired)
{
    keel_storage *property = retired->property;
    if (!property)
        return;
    keel_channel_release(&retired->values, property->allocator);
    pthread_mutex_destroy(&retired->lock);
    property->disposal = property->deleted.hooks = &property->hooks;
}
