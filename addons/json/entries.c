/* Listing the entities of a document, with their parents, names and prefabs. Counts and prefabs are
 * not expanded, so refusing a document that asks for too many entities takes time in proportion to
 * its text. */
#include "addons/json/reader.h"
#include "addons/json/world.h"

#include <keel/prefab.h>
#include <stdlib.h>

static keel_status append_entry(keel_json_reader *reader, keel_json_entry *entry)
{
    if (reader->entry_count == reader->entry_capacity) {
        size_t capacity = 2 * reader->entry_capacity + 16;
        keel_json_entry **entries = (keel_json_entry **)realloc(
            (void *)reader->entries, capacity * sizeof(keel_json_entry *));
        if (!entries)
            return KEEL_JSON_NO_MEMORY;
        reader->entries = entries;
        reader->entry_capacity = capacity;
    }
    entry->number = reader->entry_count;
    reader->entries[reader->entry_count++] = entry;
    return KEEL_OK;
}

static keel_status join_tree(keel_json_reader *reader, keel_json_entry *entry, bool is_prefab)
{
    keel_json_tree *tree = entry->parent.entry ? entry->parent.entry->tree : NULL;
    if (!tree) {
        tree = KEEL_JSON_NEW(reader, keel_json_tree, 1);
        if (!tree)
            return KEEL_JSON_NO_MEMORY;
        tree->is_prefab = is_prefab;
        *(reader->last_tree ? &reader->last_tree->next : &reader->first_tree) = tree;
        reader->last_tree = tree;
        reader->tree_count++;
    }
    entry->tree = tree;
    entry->previous = tree->last;
    *(tree->last ? &tree->last->next : &tree->first) = entry;
    tree->last = entry;
    return KEEL_OK;
}

/* Follows the reference in `parent` or `prefab`, which must be to an entity of the world or an
 * earlier entry. */
static keel_status trace_earlier(keel_json_reader *reader, const keel_json_entry *entry,
                                 const char *key, keel_json_target *target)
{
    json_t *json = json_object_get(entry->json, key);
    *target = (keel_json_target){.rest = ""};
    if (json && !json_is_string(json) && !json_is_integer(json) && !json_is_null(json))
        return keel_json_refuse_kind(KEEL_JSON_KEY(entry, key), json, "a path or an id");
    keel_status status =
        json ? keel_json_trace(reader, json, KEEL_JSON_KEY(entry, key), target) : KEEL_OK;
    if (status != KEEL_ERROR_FORMAT)
        return status;
    return KEEL_JSON_FAIL(status, "%s (a %s must be in the world, or earlier in the document)",
                          keel_error_message(), key);
}

static bool is_prefab_at(const keel_json_reader *reader, keel_json_item item)
{
    return item.entry ? item.entry->tree->is_prefab
                      : KEEL_HAS(reader->ctx, item.entity, keel_prefab);
}

static keel_status read_parent(keel_json_reader *reader, keel_json_entry *entry, bool is_prefab)
{
    keel_json_target target;
    KEEL_JSON_TRY(trace_earlier(reader, entry, "parent", &target));
    if (!keel_json_is_found(target.anchor))
        return KEEL_OK;
    const char *fault = NULL;
    if (entry->parent.entry)
        fault = "an entity among `children` has its parent already";
    else if (*target.rest)
        fault = "a child of a copy gains children only among that copy's `children`";
    else if (is_prefab != is_prefab_at(reader, target.anchor) ||
             (is_prefab && !target.anchor.entry))
        fault = "only a prefab of this document has prefabs as children, and it has no others";
    else if (target.anchor.entry && target.anchor.entry->tree->is_copied)
        fault = "a prefab gains no children after it has been copied";
    entry->parent = target.anchor;
    return fault ? KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "parent"), "%s", fault) : KEEL_OK;
}

static keel_status refuse_size(const keel_json_reader *reader, const keel_json_entry *entry)
{
    return KEEL_JSON_FAIL_AT(entry->place, KEEL_ERROR_LIMIT, "the JSON makes over %zu entities",
                             reader->options.max_entities);
}

static keel_status read_count(const keel_json_reader *reader, keel_json_entry *entry)
{
    const json_t *json = json_object_get(entry->json, "count");
    if (json && !json_is_integer(json))
        return keel_json_refuse_kind(KEEL_JSON_KEY(entry, "count"), json, "an integer");
    json_int_t count = json ? json_integer_value(json) : 1;
    if (count < 0)
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "count"), "a count cannot be negative");
    const keel_json_entry *parent = entry->parent.entry;
    uint64_t most = reader->options.max_entities;
    uint64_t copies = (uint64_t)count * (parent ? parent->copies : 1);
    if ((uint64_t)count > most || copies > most)
        return refuse_size(reader, entry);
    entry->count = (size_t)count;
    entry->copies = (size_t)copies;
    entry->is_repeated = count != 1 || (parent && parent->is_repeated);
    return KEEL_OK;
}

static keel_status read_name(keel_json_reader *reader, keel_json_entry *entry)
{
    const json_t *json = json_object_get(entry->json, "name");
    if (!json)
        return KEEL_OK;
    if (!json_is_string(json))
        return keel_json_refuse_kind(KEEL_JSON_KEY(entry, "name"), json, "a string");
    if (!json_string_length(json) || json_string_length(json) > KEEL_MAX_ENTITY_NAME)
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "name"), "a name has 1 to %d bytes, not %zu",
                                KEEL_MAX_ENTITY_NAME, json_string_length(json));
    if (entry->count != 1)
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "name"),
                                "entities with a `count` cannot share a name");
    entry->name = json_string_value(json);
    keel_json_entry *parent = entry->parent.entry;
    if (parent && keel_json_is_found(parent->base)) {
        char part[KEEL_JSON_PART_SIZE];
        keel_json_escape(entry->name, part);
        keel_json_item original = keel_json_find_child(reader, parent->base, part);
        entry->is_part = keel_json_is_found(original);
        if (entry->is_part && keel_json_is_found(entry->base))
            return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "prefab"),
                                    "'%s' is a child of a copy already", entry->name);
        if (entry->is_part) {
            entry->base = original;
            entry->next_part = parent->first_part;
            parent->first_part = entry;
        }
    }
    return keel_json_index_name(reader, entry, KEEL_JSON_KEY(entry, "name"));
}

static keel_status read_id(keel_json_reader *reader, const keel_json_entry *entry)
{
    const json_t *json = json_object_get(entry->json, "id");
    if (!json)
        return KEEL_OK;
    if (!json_is_integer(json))
        return keel_json_refuse_kind(KEEL_JSON_KEY(entry, "id"), json, "an integer");
    if (entry->is_repeated)
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "id"),
                                "entities under a `count` cannot share an id: "
                                "refer to them by relative paths");
    return keel_json_index_id(reader, entry, json_integer_value(json), KEEL_JSON_KEY(entry, "id"));
}

static void measure_tree(keel_json_tree *tree)
{
    for (keel_json_entry *entry = tree->last; entry && !tree->is_copied; entry = entry->previous) {
        entry->size += entry->base_size;
        if (entry->parent.entry)
            entry->parent.entry->size +=
                entry->count * (entry->size - (entry->is_part ? entry->base_size : 0));
    }
    tree->is_copied = true;
}

static keel_status read_prefab(keel_json_reader *reader, keel_json_entry *entry)
{
    keel_json_target target;
    KEEL_JSON_TRY(trace_earlier(reader, entry, "prefab", &target));
    if (!keel_json_is_found(target.anchor))
        return KEEL_OK;
    if (!is_prefab_at(reader, target.anchor))
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "prefab"),
                                "this names an entity that is no prefab");
    entry->base = target.origin;
    keel_json_tree *tree = entry->base_tree =
        target.anchor.entry ? target.anchor.entry->tree : NULL;
    if (!tree)
        return KEEL_OK;
    if (tree == entry->tree)
        return KEEL_JSON_REFUSE(KEEL_JSON_KEY(entry, "prefab"),
                                "a prefab cannot copy itself or its own parts");
    if (tree->generation == KEEL_MAX_JSON_DEPTH)
        return KEEL_JSON_FAIL_AT(KEEL_JSON_KEY(entry, "prefab"), KEEL_ERROR_LIMIT,
                                 "prefabs build on each other over %d deep", KEEL_MAX_JSON_DEPTH);
    if (entry->tree->generation <= tree->generation)
        entry->tree->generation = tree->generation + 1;
    measure_tree(tree);
    return KEEL_OK;
}

static keel_status count_entities(keel_json_reader *reader, keel_json_entry *entry)
{
    entry->base_size = entry->base.entry ? entry->base.entry->size : !entry->base.entity.bits;
    for (keel_entity member = entry->base.entity; member.bits && entry->copies;
         member = keel_json_next_in_tree(reader->ctx, entry->base.entity, member))
        entry->base_size++;
    uint64_t made = entry->is_part ? 0 : (uint64_t)entry->copies * entry->base_size;
    if (made > reader->options.max_entities - reader->entity_count)
        return refuse_size(reader, entry);
    reader->entity_count += (size_t)made;
    return KEEL_OK;
}

static keel_status read_entry(keel_json_reader *reader, keel_json_entry *entry, bool is_prefab)
{
    static const char *const keys[] = {"name",     "id",         "parent", "prefab",  "count",
                                       "disabled", "components", "links",  "children"};
    KEEL_JSON_TRY(
        keel_json_check_keys(entry->place, entry->json, keys, sizeof keys / sizeof *keys));
    KEEL_JSON_TRY(read_parent(reader, entry, is_prefab));
    KEEL_JSON_TRY(append_entry(reader, entry));
    KEEL_JSON_TRY(join_tree(reader, entry, is_prefab));
    KEEL_JSON_TRY(read_count(reader, entry));
    KEEL_JSON_TRY(read_prefab(reader, entry));
    KEEL_JSON_TRY(read_name(reader, entry));
    KEEL_JSON_TRY(read_id(reader, entry));
    return count_entities(reader, entry);
}

static keel_status add(keel_json_reader *reader, json_t *json, keel_json_entry *parent,
                       keel_json_place place, bool is_prefab, unsigned depth)
{
    keel_json_entry *entry = KEEL_JSON_NEW(reader, keel_json_entry, 1);
    if (!entry)
        return KEEL_JSON_NO_MEMORY;
    entry->json = json;
    entry->parent.entry = parent;
    entry->list = place;
    entry->element = (keel_json_place){&entry->list, NULL, place.index};
    entry->place = place.key ? &entry->element : NULL;
    if (depth > KEEL_MAX_JSON_DEPTH)
        return KEEL_JSON_FAIL_AT(entry->place, KEEL_ERROR_LIMIT,
                                 "`children` nest over %d deep: use `parent`", KEEL_MAX_JSON_DEPTH);
    KEEL_JSON_TRY(read_entry(reader, entry, is_prefab));
    json_t *children = json_object_get(json, "children");
    if (children && !json_is_array(children))
        return keel_json_refuse_kind(KEEL_JSON_KEY(entry, "children"), children, "a list");
    for (size_t i = 0; i < json_array_size(children); i++)
        KEEL_JSON_TRY(add(reader, json_array_get(children, i), entry,
                          (keel_json_place){entry->place, "children", i}, is_prefab, depth + 1));
    return KEEL_OK;
}

keel_status keel_json_add_entries(keel_json_reader *reader, json_t *json, const char *list,
                                  size_t index, bool is_prefab)
{
    return add(reader, json, NULL, (keel_json_place){NULL, list, index}, is_prefab, 0);
}
