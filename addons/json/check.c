/* Checking a document's values, and putting its trees in an order in which they can be made. */
#include "addons/json/reader.h"

#include <keel/reflect.h>
#include <string.h>

static keel_status check_values(keel_json_reader *reader, json_t *values, keel_role role,
                                const keel_json_place *place)
{
    if (values && !json_is_object(values))
        return keel_json_refuse_kind(place, values, "an object");
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at)) {
        const keel_type *type;
        KEEL_JSON_TRY(keel_json_find_type(json_object_iter_key(at), role, place, &type));
        void *value = keel_json_value_room(reader, type);
        if (!value)
            return KEEL_JSON_NO_MEMORY;
        bool is_new;
        KEEL_JSON_TRY(keel_json_decode(reader, type, json_object_iter_value(at),
                                       &(keel_json_place){place, type->name, 0}, value, &is_new));
        if (is_new)
            keel_json_discard(reader->ctx, type, value);
    }
    return KEEL_OK;
}

static keel_status check_entry(keel_json_reader *reader, keel_json_entry *entry)
{
    reader->current = entry;
    const json_t *disabled = json_object_get(entry->json, "disabled");
    if (disabled && !json_is_boolean(disabled) &&
        !(json_is_string(disabled) && strcmp(json_string_value(disabled), "alone") == 0))
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "disabled"),
                                "expected true, false or \"alone\"");
    KEEL_JSON_TRY(check_values(reader, json_object_get(entry->json, "components"),
                               KEEL_ROLE_COMPONENT, KEEL_JSON_KEY(entry, "components")));
    return keel_json_check_links(reader);
}

/* Lists the step that creates a tree, or with `fills` the step that gives it its values, after the
 * steps that it depends on. A tree is created after the prefabs that it copies are filled. A prefab
 * is filled after the trees that it refers to are created. */
static keel_status schedule(keel_json_reader *reader, keel_json_tree *tree, bool fills,
                            unsigned depth)
{
    keel_json_progress *progress = fills ? &tree->filled : &tree->created;
    if (*progress == KEEL_JSON_DONE)
        return KEEL_OK;
    if (*progress == KEEL_JSON_BEGUN)
        return KEEL_JSON_REFUSE(tree->first->place,
                                "a prefab cannot name an entity that is made from it: give that "
                                "reference to the copies");
    if (depth > 2 * KEEL_MAX_JSON_DEPTH)
        return KEEL_JSON_FAIL_AT(tree->first->place, KEEL_ERROR_LIMIT,
                                 "prefabs depend on copies of each other over %d deep",
                                 KEEL_MAX_JSON_DEPTH);
    *progress = KEEL_JSON_BEGUN;
    if (fills) {
        KEEL_JSON_TRY(schedule(reader, tree, false, depth + 1));
        for (size_t i = 0; i < json_array_size(tree->needs); i++) {
            json_int_t number = json_integer_value(json_array_get(tree->needs, i));
            KEEL_JSON_TRY(schedule(reader, reader->entries[number]->tree, false, depth + 1));
        }
    } else {
        for (const keel_json_entry *entry = tree->first; entry; entry = entry->next)
            if (entry->base_tree)
                KEEL_JSON_TRY(schedule(reader, entry->base_tree, true, depth + 1));
    }
    *progress = KEEL_JSON_DONE;
    reader->steps[reader->step_count++] = (keel_json_step){tree, fills};
    return KEEL_OK;
}

keel_status keel_json_check(keel_json_reader *reader, json_t *uniques)
{
    KEEL_JSON_TRY(
        check_values(reader, uniques, KEEL_ROLE_UNIQUE, &(keel_json_place){.key = "uniques"}));
    for (size_t i = 0; i < reader->entry_count; i++)
        KEEL_JSON_TRY(check_entry(reader, reader->entries[i]));
    reader->current = NULL;
    reader->steps = KEEL_JSON_NEW(reader, keel_json_step, 2 * reader->tree_count);
    if (!reader->steps)
        return KEEL_JSON_NO_MEMORY;
    for (int fills = 0; fills < 2; fills++)
        for (keel_json_tree *tree = reader->first_tree; tree; tree = tree->next)
            KEEL_JSON_TRY(schedule(reader, tree, fills, 0));
    return KEEL_OK;
}
