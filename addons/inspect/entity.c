/* The call `entity`: one entity's components and links, or the uniques. */
#include "addons/inspect/fields.h"
#include "addons/inspect/tree.h"

#include <keel/entity.h>
#include <keel/link.h>
#include <stdlib.h>

enum {
    MOST_FIELDS = 512, /* In all. A link counts as one more. */
    MOST_LINKS = 50,   /* Of one type and direction. */
    MOST_ANCESTORS = 32
};

static void put_ancestors(keel_inspect_call *call, keel_entity entity)
{
    keel_entity nearest[MOST_ANCESTORS];
    size_t count = 0;
    while (entity.bits && count < MOST_ANCESTORS) {
        entity = keel_inspect_node(call->world, entity).parent;
        if (entity.bits)
            nearest[count++] = entity;
    }
    json_t *rows = keel_inspect_put(call, call->reply, "ancestors", json_array());
    while (count)
        keel_inspect_append(call, rows, keel_inspect_row(call, nearest[--count]));
}

static void append_component(keel_inspect_call *call, json_t *components, keel_entity entity,
                             const keel_type *type, size_t *room)
{
    keel_inspect_derived derived;
    const void *value = keel_inspect_value_of(call->world, entity, type, &derived);
    if (!value)
        return;
    bool editable = !call->inspector->desc.read_only && !(type->flags & KEEL_TYPE_MANAGED) &&
                    (type->role == KEEL_ROLE_COMPONENT || type->role == KEEL_ROLE_UNIQUE);
    json_t *object = keel_inspect_append(call, components, json_object());
    keel_inspect_put(call, object, "type", keel_inspect_text(type->name));
    keel_inspect_put(call, object, "role", json_string(keel_inspect_role_name(type)));
    keel_inspect_put(call, object, "editable", json_boolean(editable));
    keel_inspect_put_fields(call, object, type, value, room);
}

static keel_status put_components(keel_inspect_call *call, keel_entity entity, size_t *room)
{
    json_t *components = keel_inspect_put(call, call->reply, "components", json_array());
    const keel_type *own[KEEL_INSPECT_MOST_TYPES];
    size_t count = keel_component_list(call->world, entity, own, KEEL_INSPECT_MOST_TYPES);
    for (size_t i = 0; i < count && i < KEEL_INSPECT_MOST_TYPES; i++)
        append_component(call, components, entity, own[i], room);

    keel_inspect_types *types = keel_inspect_list_types(call->world);
    if (!types)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < types->count; i++)
        if (types->items[i]->formula)
            append_component(call, components, entity, types->items[i], room);
    free(types);
    return KEEL_OK;
}

static void append_links(keel_inspect_call *call, json_t *lists, const keel_type *type,
                         const char *direction, keel_links links, size_t *room)
{
    if (!links.count)
        return;
    json_t *object = keel_inspect_append(call, lists, json_object());
    keel_inspect_put(call, object, "type", keel_inspect_text(type->name));
    keel_inspect_put(call, object, "direction", json_string(direction));
    keel_inspect_put(call, object, "total", keel_inspect_count(links.count));
    json_t *items = keel_inspect_put(call, object, "items", json_array());
    for (size_t i = 0; i < links.count && i < MOST_LINKS && *room; i++) {
        --*room;
        json_t *item = keel_inspect_append(call, items, json_object());
        keel_inspect_put(call, item, "row", keel_inspect_row(call, links.entities[i]));
        keel_inspect_put_fields(call, item, type,
                                type->size ? (const char *)links.values + i * type->size : NULL,
                                room);
    }
}

static void put_links(keel_inspect_call *call, keel_entity entity, size_t *room)
{
    json_t *lists = keel_inspect_put(call, call->reply, "links", json_array());
    keel_world *world = call->world;
    const keel_type *types[KEEL_INSPECT_MOST_TYPES];
    size_t count = entity.bits
                       ? keel_entity_list_link_types(world, entity, types, KEEL_INSPECT_MOST_TYPES)
                       : 0;
    for (size_t i = 0; i < count && i < KEEL_INSPECT_MOST_TYPES; i++) {
        append_links(call, lists, types[i], "out", keel_link_targets(world, entity, types[i]),
                     room);
        if (!(types[i]->flags & KEEL_LINK_SYMMETRIC))
            append_links(call, lists, types[i], "in", keel_link_sources(world, entity, types[i]),
                         room);
    }
}

keel_status keel_inspect_answer_entity(keel_inspect_call *call)
{
    keel_entity entity;
    KEEL_INSPECT_TRY(keel_inspect_get_id(call->request, "id", &entity));
    if (entity.bits && !keel_entity_is_alive(call->world, entity))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ENTITY, "the entity is dead");
    size_t room = MOST_FIELDS;
    keel_inspect_put(call, call->reply, "row", keel_inspect_row(call, entity));
    put_ancestors(call, entity);
    KEEL_INSPECT_TRY(put_components(call, entity, &room));
    put_links(call, entity, &room);
    return KEEL_OK;
}
