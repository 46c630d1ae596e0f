/* Applying a document that has passed its checks to the world. If a step still fails, for example
 * for lack of memory, the earlier steps are undone. */
#include "addons/json/reader.h"
#include "addons/json/world.h"

#include <keel/disable.h>
#include <keel/link.h>
#include <stdio.h>
#include <string.h>

typedef struct new_value {
    const keel_type *type;
    void *data;
    bool is_new;   /* A hook made it, and the world has not taken it yet. */
    bool replaces; /* The entity has a value of this type. */
    bool is_set;
} new_value;

keel_status keel_json_start_value(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                  void *value)
{
    if (!keel_component_has(ctx, entity, type))
        return keel_storage_get_default(ctx, type, value);
    if (type->size)
        memcpy(value, keel_component_get(ctx, entity, type), type->size);
    return KEEL_OK;
}

static keel_status make_value(keel_json_reader *reader, json_t *json, const keel_json_place *outer,
                              new_value *value)
{
    if (!value->data)
        return KEEL_JSON_NO_MEMORY;
    value->replaces = keel_component_has(reader->ctx, reader->self, value->type);
    bool moves = value->type->hooks->move;
    bool is_loaded = moves && json_object_get(json, "$bytes");
    if (!is_loaded)
        KEEL_JSON_TRY(keel_json_start_value(reader->ctx, reader->self, value->type, value->data));
    keel_status status =
        keel_json_decode(reader, value->type, json, &(keel_json_place){outer, value->type->name, 0},
                         value->data, &value->is_new);
    if (moves && !is_loaded && !value->replaces) { /* The default was constructed. */
        value->is_new = status == KEEL_OK;
        if (status != KEEL_OK)
            keel_json_discard(reader->ctx, value->type, value->data);
    }
    return status;
}

/* An edited value is a shallow copy of the one in the world. keel_component_set() would destroy
 * what the two share, so an edit is copied in place. */
static keel_status set_value(keel_ctx *ctx, keel_entity entity, new_value *value)
{
    const keel_type *type = value->type;
    if (value->is_new || !value->replaces) {
        KEEL_JSON_TRY(keel_component_set(ctx, entity, (keel_value){type, value->data}));
        if (type->hooks->move)
            keel_json_discard(ctx, type, value->data);
    } else if (type->size &&
               memcmp(keel_component_get(ctx, entity, type), value->data, type->size) != 0) {
        void *stored = keel_component_get_mutable(ctx, entity, type);
        if (!stored)
            return keel_error_status();
        memcpy(stored, value->data, type->size);
    }
    value->is_new = false;
    value->is_set = true;
    return KEEL_OK;
}

static keel_status set_components(keel_json_reader *reader, const keel_json_entry *entry)
{
    json_t *values = json_object_get(entry->json, "components");
    const keel_json_place *place = KEEL_JSON_KEY(entry, "components");
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at)) {
        new_value value = {.type = keel_type_find(json_object_iter_key(at))};
        value.data = keel_json_value_room(reader, value.type);
        KEEL_JSON_TRY(make_value(reader, json_object_iter_value(at), place, &value));
        keel_status status = set_value(reader->ctx, reader->self, &value);
        if (value.is_new)
            keel_json_discard(reader->ctx, value.type, value.data);
        KEEL_JSON_TRY(keel_json_locate(place, status));
    }
    return KEEL_OK;
}

static keel_status set_disabled(keel_ctx *ctx, keel_entity entity, const json_t *json)
{
    if (!json)
        return KEEL_OK;
    if (json_is_string(json))
        return keel_entity_disable(ctx, entity);
    return json_is_true(json) ? keel_entity_disable_tree(ctx, entity)
                              : keel_entity_enable(ctx, entity);
}

static keel_status fill(keel_json_reader *reader, keel_json_entry *entry)
{
    reader->current = entry;
    for (size_t i = 0; i < entry->copies; i++) {
        reader->self = entry->entities[i];
        KEEL_JSON_TRY(set_components(reader, entry));
        KEEL_JSON_TRY(keel_json_set_links(reader));
        KEEL_JSON_TRY(
            keel_json_locate(entry->place, set_disabled(reader->ctx, reader->self,
                                                        json_object_get(entry->json, "disabled"))));
    }
    return KEEL_OK;
}

static keel_status take_steps(keel_json_reader *reader)
{
    for (const keel_json_step *step = reader->steps; step < reader->steps + reader->step_count;
         step++)
        for (keel_json_entry *entry = step->tree->first; entry; entry = entry->next)
            KEEL_JSON_TRY(step->fills
                              ? fill(reader, entry)
                              : keel_json_locate(entry->place, keel_json_create(reader, entry)));
    return KEEL_OK;
}

/* Uniques that replace an existing value are set last, as replacing needs no memory and cannot be
 * undone. */
static keel_status set_uniques(keel_json_reader *reader, json_t *uniques, new_value *values)
{
    reader->current = NULL;
    reader->self = KEEL_NO_ENTITY;
    size_t count = 0;
    for (void *at = json_object_iter(uniques); at; at = json_object_iter_next(uniques, at)) {
        new_value *value = &values[count++];
        value->type = keel_type_find(json_object_iter_key(at));
        value->data = keel_json_allocate(reader, value->type->size, value->type->align);
        KEEL_JSON_TRY(make_value(reader, json_object_iter_value(at),
                                 &(keel_json_place){.key = "uniques"}, value));
    }
    for (int replacing = 0; replacing < 2; replacing++)
        for (size_t i = 0; i < count; i++)
            if (values[i].replaces == replacing)
                KEEL_JSON_TRY(set_value(reader->ctx, KEEL_NO_ENTITY, &values[i]));
    return KEEL_OK;
}

/* Removes the links of a new tree, so that despawning the tree despawns no older entity through a
 * link. */
static keel_status unlink_tree(keel_ctx *ctx, keel_entity root)
{
    for (keel_entity member = root; member.bits;
         member = keel_json_next_in_tree(ctx, root, member)) {
        for (const keel_type *type; keel_entity_list_link_types(ctx, member, &type, 1);) {
            KEEL_JSON_TRY(keel_link_delete(ctx, member, KEEL_NO_ENTITY, type));
            KEEL_JSON_TRY(keel_link_delete(ctx, KEEL_NO_ENTITY, member, type));
        }
    }
    return KEEL_OK;
}

static keel_status undo(const keel_json_reader *reader, new_value *uniques, size_t unique_count)
{
    keel_ctx *ctx = reader->ctx;
    for (new_value *value = uniques; value < uniques + unique_count; value++)
        if (value->is_new)
            keel_json_discard(ctx, value->type, value->data);
    for (const new_value *value = uniques; value < uniques + unique_count; value++)
        if (value->is_set && !value->replaces)
            KEEL_JSON_TRY(keel_component_delete(ctx, KEEL_NO_ENTITY, value->type));
    for (size_t number = 0; number < reader->entry_count; number++) {
        const keel_json_entry *entry = reader->entries[number];
        for (size_t i = 0; entry->entities && i < entry->copies; i++) {
            if (!keel_entity_is_alive(ctx, entry->entities[i]))
                continue;
            KEEL_JSON_TRY(unlink_tree(ctx, entry->entities[i]));
            KEEL_JSON_TRY(keel_entity_despawn_tree(ctx, entry->entities[i]));
        }
    }
    return KEEL_OK;
}

keel_status keel_json_apply(keel_json_reader *reader, json_t *uniques)
{
    new_value *values = KEEL_JSON_NEW(reader, new_value, json_object_size(uniques));
    if (!values)
        return KEEL_JSON_NO_MEMORY;
    reader->is_applying = true;
    keel_status status = take_steps(reader);
    if (status == KEEL_OK)
        status = set_uniques(reader, uniques, values);
    if (status == KEEL_OK)
        return KEEL_OK;
    char cause[768];
    snprintf(cause, sizeof cause, "%s", keel_error_message());
    if (undo(reader, values, json_object_size(uniques)) == KEEL_OK)
        return KEEL_JSON_FAIL(status, "%s", cause);
    return KEEL_JSON_FAIL(status, "%s; and some of what was read stays in the world: %s", cause,
                          keel_error_message());
}
