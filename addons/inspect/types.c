/* The calls `types` and `storage`: what a world has, and where its memory goes. */
#include "addons/inspect/fields.h"

#include <keel/advice.h>

enum {
    FIELDS_A_PIECE = 512, /* A type counts as one more. */
    MOST_FIELDS = 128,    /* Of one type. */
    MOST_ARCHETYPES = 200
};

static void describe_type(keel_inspect_call *call, json_t *object, const keel_type *type)
{
    keel_memory memory = {0};
    keel_storage_memory(call->world, type, &memory);
    size_t count = keel_inspect_has_values(call->world, type)
                       ? keel_storage_column(call->world, keel_inspect_stored_type(type)).count
                       : 0;
    bool addable = type->role == KEEL_ROLE_COMPONENT && !(type->flags & KEEL_TYPE_MANAGED) &&
                   (!type->hooks->move || type->hooks->construct);
    keel_inspect_put(call, object, "name", keel_inspect_text(type->name));
    keel_inspect_put(call, object, "role", json_string(keel_inspect_role_name(type)));
    keel_inspect_put(call, object, "size", keel_inspect_count(type->size));
    keel_inspect_put(call, object, "count", keel_inspect_count(count));
    keel_inspect_put(call, object, "bytes", keel_inspect_count(memory.total.reserved));
    keel_inspect_put(call, object, "addable", json_boolean(addable));
}

keel_status keel_inspect_answer_types(keel_inspect_call *call)
{
    if (!call->piece) {
        call->work = keel_inspect_list_types(call->world);
        keel_inspect_put(call, call->reply, "types", json_array());
    }
    const keel_inspect_types *types = call->work;
    if (!types)
        return KEEL_ERROR_MEMORY;
    json_t *list = json_object_get(call->reply, "types");
    size_t next = json_array_size(list);
    for (size_t room = FIELDS_A_PIECE; next < types->count && room > MOST_FIELDS; next++) {
        room--;
        json_t *object = keel_inspect_append(call, list, json_object());
        describe_type(call, object, types->items[next]);
        keel_inspect_put_fields(call, object, types->items[next], NULL, &room);
    }
    call->unfinished = next < types->count;
    return KEEL_OK;
}

static keel_status put_archetypes(keel_inspect_call *call)
{
    const keel_arrangement *arrangement = keel_world_get_arrangement(call->world);
    if (!arrangement)
        return KEEL_INSPECT_NO_MEMORY;
    size_t count = arrangement->archetype_count;
    keel_inspect_put(call, call->reply, "archetypeCount", keel_inspect_count(count));
    json_t *list = keel_inspect_put(call, call->reply, "archetypes", json_array());
    for (size_t i = 0; i < count && i < MOST_ARCHETYPES; i++) {
        const keel_archetype_info *archetype = &arrangement->archetypes[i];
        json_t *object = keel_inspect_append(call, list, json_object());
        keel_inspect_put(call, object, "entities", keel_inspect_count(archetype->count));
        json_t *names = keel_inspect_put(call, object, "types", json_array());
        for (const keel_type *const *type = archetype->types; *type; type++)
            keel_inspect_append(call, names, keel_inspect_text((*type)->name));
    }
    return KEEL_OK;
}

keel_status keel_inspect_answer_storage(keel_inspect_call *call)
{
    static const char *const parts[] = {
        [KEEL_MEMORY_STORAGES] = "storages", [KEEL_MEMORY_ARCHETYPES] = "archetypes",
        [KEEL_MEMORY_COMMANDS] = "commands", [KEEL_MEMORY_EVENTS] = "events",
        [KEEL_MEMORY_SCRATCH] = "scratch",   [KEEL_MEMORY_VIEWS] = "views",
        [KEEL_MEMORY_SYSTEMS] = "systems",   [KEEL_MEMORY_PROPERTIES] = "properties",
        [KEEL_MEMORY_TIMERS] = "timers",     [KEEL_MEMORY_SNAPSHOTS] = "snapshots",
        [KEEL_MEMORY_OTHER] = "other"};
    if (!call->piece) {
        keel_inspect_put(call, call->reply, "memory", json_array());
        call->unfinished = true;
        return put_archetypes(call);
    }
    /* Measuring a part surveys the whole world, so each is a piece. */
    keel_memory_category part = (keel_memory_category)call->piece;
    size_t bytes;
    KEEL_INSPECT_TRY(keel_world_memory(call->world, part, &bytes));
    json_t *object =
        keel_inspect_append(call, json_object_get(call->reply, "memory"), json_object());
    keel_inspect_put(call, object, "part", json_string(parts[part]));
    keel_inspect_put(call, object, "bytes", keel_inspect_count(bytes));
    call->unfinished = part < KEEL_MEMORY_OTHER;
    return KEEL_OK;
}
