/* Reads values, and lists types and their fields. */
#include "addons/inspect/fields.h"

#include "addons/inspect/tree.h"

#include <keel/entity.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FIELDS = 128,     /* Listed for one value. */
    MOST_LABELS = 256,     /* Listed for one field. */
    LABELS_PER_FIELD = 16, /* So many labels count as one field. */
    PATH_SIZE = 2 * KEEL_MAX_NAME
};

/* NOLINTBEGIN(misc-no-recursion): as deep as KEEL_MAX_FORMULAS, or as a path has parts. */

bool keel_inspect_has_values(keel_world *world, const keel_type *type)
{
    for (size_t i = 0; type->formula && i < type->formula->source_count; i++)
        if (!keel_inspect_has_values(world, type->formula->sources[i]))
            return false;
    keel_memory memory;
    return type->formula ||
           (type->role != KEEL_ROLE_EVENT && keel_storage_memory(world, type, &memory) == KEEL_OK &&
            memory.ids.used);
}

/* keel_component_get() would make a derived type's storage, and fill the world's scratch memory
 * for as long as it is paused. */
static const void *derive(keel_world *world, keel_entity entity, const keel_formula *formula,
                          keel_inspect_derived *room)
{
    const void *sources[KEEL_MAX_SOURCES];
    keel_inspect_derived rooms[KEEL_MAX_SOURCES];
    for (size_t i = 0; i < formula->source_count; i++) {
        const keel_type *source = formula->sources[i];
        sources[i] = keel_inspect_value_of(
            world, keel_inspect_is_single(source) ? KEEL_NO_ENTITY : entity, source, &rooms[i]);
        if (!sources[i])
            return NULL;
    }
    formula->compute(memset(room, 0, sizeof *room), sources);
    return room;
}

const void *keel_inspect_value_of(keel_world *world, keel_entity entity, const keel_type *type,
                                  keel_inspect_derived *room)
{
    if (type->formula)
        return derive(world, entity, type->formula, room);
    if (keel_inspect_is_single(type) == (entity.bits != 0))
        return NULL;
    if (!type->size)
        return keel_component_has(world, entity, type) ? room : NULL;
    return keel_component_get(world, entity, type);
}

const keel_type *keel_inspect_stored_type(const keel_type *type)
{
    for (size_t i = 0; type->formula && i < type->formula->source_count; i++) {
        const keel_type *stored = keel_inspect_stored_type(type->formula->sources[i]);
        if (!keel_inspect_is_single(stored) || i + 1 == type->formula->source_count)
            return stored;
    }
    return type;
}

bool keel_inspect_read(keel_world *world, keel_entity entity, const keel_path *field,
                       keel_datum *datum)
{
    /* A text datum points into the value, so the value must outlast this call. */
    static _Thread_local keel_inspect_derived room;
    if ((entity.bits && !keel_entity_is_alive(world, entity)) ||
        !keel_inspect_has_values(world, field->type))
        return false;
    const void *value = keel_inspect_value_of(world, entity, field->type, &room);
    return value && keel_path_read(field, value, datum) == KEEL_OK;
}

keel_inspect_types *keel_inspect_list_types(keel_world *world)
{
    size_t stored = keel_world_list_types(world, NULL, 0), registered = keel_type_list(NULL, 0);
    keel_inspect_types *types =
        calloc(1, sizeof *types + (stored + registered) * sizeof(keel_type *));
    if (!types || keel_world_list_types(world, types->items, stored) != stored) {
        free(types);
        (void)KEEL_INSPECT_NO_MEMORY;
        return NULL;
    }
    types->count = stored;
    keel_type_list(types->items + stored, registered);
    for (size_t i = stored; i < stored + registered; i++) {
        const keel_type *type = types->items[i];
        if (type && type->formula && keel_inspect_has_values(world, type))
            types->items[types->count++] = type;
    }
    return types;
}

keel_status keel_inspect_refuse_type(keel_inspect_call *call, const char *name)
{
    keel_inspect_types *types = keel_inspect_list_types(call->world);
    const char *nearest = NULL;
    char start[65];
    snprintf(start, sizeof start, "%s", name);
    for (size_t i = 0; types && i < types->count; i++) {
        const char *other = types->items[i]->name;
        nearest = nearest ? keel_text_nearest(start, (const char *[]){nearest, other}, 2) : other;
    }
    free(types);
    if (!nearest)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "there is no type '%s'", start);
    return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "there is no type '%s': the nearest is '%s'",
                             start, nearest);
}

const char *keel_inspect_role_name(const keel_type *type)
{
    static const char *const names[] = {"component", "unique",  "event",
                                        "reduction", "derived", "link"};
    return (size_t)type->role < sizeof names / sizeof *names ? names[type->role] : "other";
}

static const char *kind_name(const keel_path *field)
{
    switch (field->scalar) {
    case KEEL_SCALAR_BOOL:
        return "bool";
    case KEEL_SCALAR_CHAR:
        return "text";
    case KEEL_SCALAR_F32:
    case KEEL_SCALAR_F64:
        return "real";
    case KEEL_SCALAR_ENTITY:
        return "entity";
    default:
        return field->label_count ? "enum" : "int";
    }
}

typedef struct field_walk {
    keel_inspect_call *call;
    const void *value;
    json_t *fields;
    size_t room;
    char path[PATH_SIZE];
} field_walk;

static void put_field(field_walk *walk, const keel_path *field)
{
    keel_inspect_call *call = walk->call;
    json_t *object = keel_inspect_append(call, walk->fields, json_object());
    keel_inspect_put(call, object, "path", keel_inspect_text(walk->path));
    keel_inspect_put(call, object, "kind", json_string_nocheck(kind_name(field)));
    walk->room--;
    keel_datum datum;
    if (!walk->value || keel_path_read(field, walk->value, &datum) != KEEL_OK)
        return;
    keel_inspect_put(call, object, "value", keel_inspect_field_value(field, datum));
    if (datum.kind == KEEL_DATUM_ENTITY)
        keel_inspect_put(call, object, "row", keel_inspect_row(call, datum.entity));
    json_t *labels =
        field->label_count ? keel_inspect_put(call, object, "labels", json_array()) : NULL;
    for (size_t i = 0; i < field->label_count && i < MOST_LABELS; i++) {
        keel_inspect_append(call, labels, keel_inspect_text(field->labels[i].name));
        walk->room -= walk->room && (i + 1) % LABELS_PER_FIELD == 0;
    }
}

static void walk_fields(field_walk *walk, const keel_path *path)
{
    if (path->kind == KEEL_PATH_DATUM) {
        put_field(walk, path);
        return;
    }
    size_t length = strlen(walk->path);
    keel_path child;
    for (size_t i = 0; i < path->count && walk->room && keel_path_child(path, i, &child) == KEEL_OK;
         i++) {
        if (path->kind == KEEL_PATH_ARRAY)
            snprintf(walk->path + length, PATH_SIZE - length, "[%zu]", i);
        else
            snprintf(walk->path + length, PATH_SIZE - length, "%s%s", length ? "." : "",
                     child.name);
        walk_fields(walk, &child);
    }
}

/* NOLINTEND(misc-no-recursion) */

void keel_inspect_put_fields(keel_inspect_call *call, json_t *object, const keel_type *type,
                             const void *value, size_t *room)
{
    size_t allowed = *room < MOST_FIELDS ? *room : MOST_FIELDS, total = 0;
    field_walk walk = {call, value, keel_inspect_put(call, object, "fields", json_array()), allowed,
                       ""};
    keel_path whole;
    if (allowed && keel_path_find(type, "", &whole) == KEEL_OK)
        walk_fields(&walk, &whole);
    *room -= allowed - walk.room;
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        total += field->scalar == KEEL_SCALAR_CHAR || !field->count ? 1 : field->count;
    }
    size_t listed = json_array_size(walk.fields);
    keel_inspect_put(call, object, "more", keel_inspect_count(total > listed ? total - listed : 0));
}
