/* Creating the entities of an entry, with their parents and names. */
#include "addons/json/reader.h"
#include "addons/json/world.h"

#include <keel/prefab.h>
#include <stdio.h>
#include <string.h>

typedef struct override_list {
    keel_override items[KEEL_MAX_SPAWN_VALUES];
    size_t count;
} override_list;

/* Whether one value of the type can be decoded before any copy exists, and then serve as the
 * override of all copies. */
static bool can_be_override(keel_ctx *ctx, const keel_type *type)
{
    return type->size && !type->hooks->move && !KEEL_JSON_HOOKS_WITH(ctx, type, destroy).destroy &&
           !KEEL_JSON_HOOKS_WITH(ctx, type, load).load && !keel_json_holds_entities(type);
}

static keel_status add_override(keel_json_reader *reader, keel_entity original, const char *path,
                                const keel_type *type, json_t *json, override_list *list)
{
    void *value = keel_json_allocate(reader, type->size, type->align);
    if (!value)
        return KEEL_JSON_NO_MEMORY;
    bool is_new;
    KEEL_JSON_TRY(keel_json_start_value(reader->ctx, original, type, value));
    KEEL_JSON_TRY(keel_json_decode(reader, type, json, NULL, value, &is_new));
    list->items[list->count++] = (keel_override){path, {type, value}};
    return KEEL_OK;
}

/* Lists the values that a copy is spawned with, so that hooks and tallies never see the prefab's
 * values. Those that are left out here are set later, when the entry is filled. */
static keel_status list_overrides(keel_json_reader *reader, const keel_json_entry *entry,
                                  keel_entity original, const char *path, override_list *list,
                                  unsigned depth)
{
    json_t *values = json_object_get(entry->json, "components");
    for (void *at = json_object_iter(values); at && list->count < KEEL_MAX_SPAWN_VALUES;
         at = json_object_iter_next(values, at)) {
        const keel_type *type = keel_type_find(json_object_iter_key(at));
        if (can_be_override(reader->ctx, type))
            KEEL_JSON_TRY(
                add_override(reader, original, path, type, json_object_iter_value(at), list));
    }
    for (const keel_json_entry *part = entry->first_part; part && depth < KEEL_MAX_JSON_DEPTH;
         part = part->next_part) {
        char name[KEEL_JSON_PART_SIZE];
        keel_json_escape(part->name, name);
        size_t size = strlen(path) + 1 + strlen(name) + 1;
        char *longer = KEEL_JSON_NEW(reader, char, size);
        if (!longer)
            return KEEL_JSON_NO_MEMORY;
        snprintf(longer, size, "%s%s%s", path, *path ? "/" : "", name);
        KEEL_JSON_TRY(list_overrides(reader, part, keel_entity_find(reader->ctx, original, name),
                                     longer, list, depth + 1));
    }
    return KEEL_OK;
}

static keel_status spawn(keel_ctx *ctx, const keel_prefab_desc *desc, keel_entity *entity)
{
    *entity = keel_entity_spawn(ctx, NULL, 0);
    if (!entity->bits)
        return keel_error_status();
    KEEL_JSON_TRY(desc->parent.bits ? keel_entity_attach(ctx, *entity, desc->parent) : KEEL_OK);
    return desc->name ? keel_entity_set_name(ctx, *entity, desc->name) : KEEL_OK;
}

static keel_status create_one(keel_ctx *ctx, const keel_json_entry *entry,
                              const keel_prefab_desc *desc, keel_entity *entity)
{
    if (entry->is_part) {
        char part[KEEL_JSON_PART_SIZE];
        keel_json_escape(entry->name, part);
        *entity = keel_entity_find(ctx, desc->parent, part);
    } else if (entry->tree->is_prefab) {
        *entity = keel_prefab_create(ctx, desc);
    } else if (desc->prefab.bits) {
        *entity = keel_prefab_instantiate(ctx, desc);
    } else {
        return spawn(ctx, desc, entity);
    }
    return entity->bits ? KEEL_OK : keel_error_status();
}

keel_status keel_json_create(keel_json_reader *reader, keel_json_entry *entry)
{
    entry->entities = KEEL_JSON_NEW(reader, keel_entity, entry->copies);
    if (!entry->entities)
        return KEEL_JSON_NO_MEMORY;
    override_list overrides;
    overrides.count = 0;
    keel_prefab_desc desc = {.struct_size = sizeof desc, .name = entry->name};
    bool is_copy = keel_json_is_found(entry->base);
    if (is_copy && !entry->is_part) {
        KEEL_JSON_TRY(
            keel_json_resolve(reader, json_object_get(entry->json, "prefab"), NULL, &desc.prefab));
        KEEL_JSON_TRY(list_overrides(reader, entry, desc.prefab, "", &overrides, 0));
        desc.overrides = overrides.items;
        desc.override_count = overrides.count;
    }
    reader->current = entry;
    for (size_t i = 0; i < entry->copies; i++) {
        const keel_json_entry *parent = entry->parent.entry;
        desc.parent = parent ? parent->entities[i / entry->count] : entry->parent.entity;
        KEEL_JSON_TRY(create_one(reader->ctx, entry, &desc, &entry->entities[i]));
        reader->self = entry->entities[i];
        KEEL_JSON_TRY(is_copy ? keel_json_clear_links(reader) : KEEL_OK);
    }
    return KEEL_OK;
}
