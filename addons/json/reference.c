/* Following paths and ids: through a document that is being checked, or through the world. */
#include "addons/json/reader.h"
#include "addons/json/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct index_key {
    char text[KEEL_JSON_PART_SIZE + 32];
} index_key;

static index_key key_of_child(keel_json_item parent, const char *part)
{
    index_key key;
    snprintf(key.text, sizeof key.text, "%c%" PRIu64 "/%s", parent.entry ? 'e' : 'w',
             parent.entry ? (uint64_t)parent.entry->number : parent.entity.bits, part);
    return key;
}

static index_key key_of_id(json_int_t id)
{
    index_key key;
    snprintf(key.text, sizeof key.text, "%lld", (long long)id);
    return key;
}

static keel_json_entry *look_up(const keel_json_reader *reader, index_key key)
{
    const json_t *number = json_object_get(reader->index, key.text);
    return number ? reader->entries[json_integer_value(number)] : NULL;
}

static keel_status enter(keel_json_reader *reader, index_key key, const keel_json_entry *entry)
{
    return json_object_set_new(reader->index, key.text, json_integer((json_int_t)entry->number))
               ? KEEL_JSON_NO_MEMORY
               : KEEL_OK;
}

void keel_json_escape(const char *name, char part[KEEL_JSON_PART_SIZE])
{
    for (; *name; *part++ = *name++)
        if (*name == '/' || *name == '\\')
            *part++ = '\\';
    *part = '\0';
}

/* Finds a child, but not among the parts that `item` copies from a prefab. */
static keel_json_item find_own_child(const keel_json_reader *reader, keel_json_item item,
                                     const char *part)
{
    keel_json_item child = {.entry = look_up(reader, key_of_child(item, part))};
    if (!child.entry && !item.entry && reader->ctx)
        child.entity = keel_entity_find(reader->ctx, item.entity, part);
    return child;
}

keel_json_item keel_json_find_child(const keel_json_reader *reader, keel_json_item item,
                                    const char *part)
{
    keel_json_item child = find_own_child(reader, item, part);
    while (!keel_json_is_found(child) && item.entry && keel_json_is_found(item.entry->base)) {
        item = item.entry->base;
        child = find_own_child(reader, item, part);
    }
    return child;
}

keel_status keel_json_index_name(keel_json_reader *reader, const keel_json_entry *entry,
                                 const keel_json_place *place)
{
    char part[KEEL_JSON_PART_SIZE];
    keel_json_escape(entry->name, part);
    keel_json_item other = find_own_child(reader, entry->parent, part);
    if (keel_json_is_found(other))
        return KEEL_JSON_REFUSE(place, "%s in the %s is named '%s' already",
                                keel_json_is_found(entry->parent) ? "a sibling"
                                                                  : "a root or prefab",
                                other.entry ? "document" : "world", entry->name);
    return enter(reader, key_of_child(entry->parent, part), entry);
}

keel_status keel_json_index_id(keel_json_reader *reader, const keel_json_entry *entry,
                               json_int_t id, const keel_json_place *place)
{
    index_key key = key_of_id(id);
    if (look_up(reader, key))
        return KEEL_JSON_REFUSE(place, "another entity has the id %s", key.text);
    return enter(reader, key, entry);
}

static const char *nearest_child(const keel_json_reader *reader, keel_json_item item,
                                 const char *part)
{
    const char *best = NULL;
    for (;; item = item.entry->base) {
        for (size_t i = 0; i < reader->entry_count; i++) {
            const keel_json_entry *entry = reader->entries[i];
            if (entry->name && entry->parent.entry == item.entry &&
                entry->parent.entity.bits == item.entity.bits)
                best = keel_json_nearer(part, best, entry->name);
        }
        if (!item.entry || !keel_json_is_found(item.entry->base))
            break;
    }
    if (item.entry || !reader->ctx)
        return best;
    keel_column named = keel_storage_column(reader->ctx, KEEL_TYPE(keel_named));
    for (size_t row = 0; row < named.count; row++) {
        const char *name = ((const keel_named *)named.values)[row].text;
        if (name[0] &&
            keel_json_node_of(reader->ctx, named.entities[row]).parent.bits == item.entity.bits)
            best = keel_json_nearer(part, best, name);
    }
    return best;
}

/* Takes a leading `.` or `..` off a path, and returns how many dots it had. */
static size_t take_dots(const char **path)
{
    size_t dots = strspn(*path, ".");
    if (!dots || dots > 2 || ((*path)[dots] && (*path)[dots] != '/'))
        return 0;
    *path += dots + ((*path)[dots] == '/');
    return dots;
}

/* Takes a path's first part. One that is too long for a name comes out empty. */
static void take_part(const char **path, char part[KEEL_JSON_PART_SIZE])
{
    size_t length = 0;
    while ((*path)[length] && (*path)[length] != '/')
        length += 1 + ((*path)[length] == '\\' && (*path)[length + 1]);
    snprintf(part, KEEL_JSON_PART_SIZE, "%.*s", length < KEEL_JSON_PART_SIZE ? (int)length : 0,
             *path);
    *path += length + ((*path)[length] && (*path)[length + 1]);
}

/* keel_entity_find() treats such a path as misuse, which the world would keep as its failure. So it
 * is checked here first. */
static bool has_stray_backslash(const char *path)
{
    for (; (path = strchr(path, '\\')) != NULL; path += 2)
        if (path[1] != '/' && path[1] != '\\')
            return true;
    return false;
}

static keel_status trace_dots(const keel_json_reader *reader, const char **path,
                              const keel_json_place *place, keel_json_item *item)
{
    const char *whole = *path;
    size_t dots = take_dots(path);
    *item = (keel_json_item){.entry = dots ? reader->current : NULL};
    if (dots && !reader->current)
        return KEEL_JSON_REFUSE(place, "'%.200s' has no entity to start from here", whole);
    for (; dots; dots = take_dots(path)) {
        if (dots == 1)
            continue;
        if (!keel_json_is_found(*item))
            return KEEL_JSON_REFUSE(place, "'%.200s' goes above the roots", whole);
        *item = item->entry
                    ? item->entry->parent
                    : (keel_json_item){NULL, keel_json_node_of(reader->ctx, item->entity).parent};
    }
    return KEEL_OK;
}

static keel_status trace_path(const keel_json_reader *reader, const char *whole,
                              const keel_json_place *place, keel_json_target *target)
{
    const char *path = whole;
    if (has_stray_backslash(path))
        return KEEL_JSON_REFUSE(
            place, "'%.200s' has a stray '\\': the names of a path are separated by '/'", whole);
    KEEL_JSON_TRY(trace_dots(reader, &path, place, &target->anchor));
    target->origin = target->anchor;
    while (*path) {
        const char *start = path;
        char part[KEEL_JSON_PART_SIZE];
        take_part(&path, part);
        keel_json_item child = {0};
        if (part[0])
            child = keel_json_find_child(reader, target->origin, part);
        if (!keel_json_is_found(child)) {
            const char *nearest = nearest_child(reader, target->origin, part);
            return KEEL_JSON_REFUSE(place, "no entity is at '%.200s'%s%s%s%s%s", whole,
                                    nearest ? ": the nearest name to '" : "", nearest ? part : "",
                                    nearest ? "' is '" : "", nearest ? nearest : "",
                                    nearest ? "'" : "");
        }
        if (!*target->rest && keel_json_is_found(find_own_child(reader, target->origin, part)))
            target->anchor = child;
        else if (!*target->rest)
            target->rest = start;
        target->origin = child;
    }
    return keel_json_is_found(target->origin)
               ? KEEL_OK
               : KEEL_JSON_REFUSE(place, "no entity is at '%.200s': write null for none", whole);
}

static keel_status trace_handle(const keel_json_reader *reader, json_t *json,
                                const keel_json_place *place, keel_entity *entity)
{
    static const char *const keys[] = {"$handle"};
    KEEL_JSON_TRY(keel_json_check_keys(place, json, keys, 1));
    const json_t *bits = json_object_get(json, keys[0]);
    if (json_integer_value(bits) <= 0)
        return KEEL_JSON_REFUSE(place, "`$handle` must be an integer above 0");
    if (!reader->options.remap)
        return KEEL_JSON_REFUSE(place, "this names an entity that was not written and had no path: "
                                       "write null here, or pass a `remap` callback");
    *entity = reader->options.remap(reader->options.user,
                                    (keel_entity){(uint64_t)json_integer_value(bits)});
    if (entity->bits && reader->ctx && !keel_entity_is_alive(reader->ctx, *entity))
        return KEEL_JSON_FAIL_AT(place, KEEL_ERROR_ENTITY,
                                 "the `remap` callback gave a dead entity");
    return KEEL_OK;
}

/* Records that the current prefab refers to `needed`, which must therefore exist before the prefab
 * is copied. */
static keel_status note_need(const keel_json_reader *reader, const keel_json_entry *needed)
{
    keel_json_tree *tree = reader->current ? reader->current->tree : NULL;
    if (!tree || !tree->is_prefab || !needed || needed->tree == tree)
        return KEEL_OK;
    if (!tree->needs)
        tree->needs = json_array();
    return json_array_append_new(tree->needs, json_integer((json_int_t)needed->number))
               ? KEEL_JSON_NO_MEMORY
               : KEEL_OK;
}

keel_status keel_json_trace(keel_json_reader *reader, json_t *json, const keel_json_place *place,
                            keel_json_target *target)
{
    *target = (keel_json_target){.rest = ""};
    if (json_is_string(json)) {
        KEEL_JSON_TRY(trace_path(reader, json_string_value(json), place, target));
    } else if (json_is_integer(json)) {
        index_key key = key_of_id(json_integer_value(json));
        target->origin.entry = target->anchor.entry = look_up(reader, key);
        if (!target->anchor.entry)
            return KEEL_JSON_REFUSE(place, "no entity has the id %s", key.text);
    } else if (json_is_object(json)) {
        KEEL_JSON_TRY(trace_handle(reader, json, place, &target->anchor.entity));
        target->origin = target->anchor;
    } else if (!json_is_null(json)) {
        return keel_json_refuse_kind(place, json, "a path, an id or null");
    }
    return note_need(reader, target->anchor.entry);
}

static keel_entity follow_path(const keel_json_reader *reader, const char *path)
{
    size_t dots = take_dots(&path);
    keel_entity from = dots ? reader->self : KEEL_NO_ENTITY;
    for (; dots; dots = take_dots(&path))
        if (dots == 2)
            from = keel_json_node_of(reader->ctx, from).parent;
    return keel_entity_find(reader->ctx, from, path);
}

keel_status keel_json_resolve(keel_json_reader *reader, json_t *json, const keel_json_place *place,
                              keel_entity *entity)
{
    if (reader->is_applying && json_is_string(json)) {
        *entity = follow_path(reader, json_string_value(json));
        return entity->bits ? KEEL_OK : keel_json_as_format_error(place, KEEL_ERROR_MISSING);
    }
    if (reader->is_applying && json_is_integer(json)) {
        *entity = look_up(reader, key_of_id(json_integer_value(json)))->entities[0];
        return KEEL_OK;
    }
    keel_json_target target;
    KEEL_JSON_TRY(keel_json_trace(reader, json, place, &target));
    *entity = target.anchor.entity;
    return KEEL_OK;
}
