/* The public functions that read, and opening and closing a reader. */
#include "addons/json/reader.h"

#include "addons/json/parse.h"

#include <keel/storage.h>
#include <stdlib.h>
#include <string.h>

typedef struct keel_json_block {
    struct keel_json_block *next;
} keel_json_block;

void *keel_json_allocate(keel_json_reader *reader, size_t size, size_t align)
{
    keel_json_block *block = calloc(1, sizeof *block + size + align);
    if (!block)
        return NULL;
    block->next = reader->blocks;
    reader->blocks = block;
    return (char *)(block + 1) + (-(uintptr_t)(block + 1) & (align - 1));
}

void *keel_json_value_room(keel_json_reader *reader, const keel_type *type)
{
    if (!reader->room || type->size > reader->room_size) {
        reader->room_size = 2 * type->size;
        reader->room = keel_json_allocate(reader, reader->room_size, KEEL_MAX_TYPE_ALIGN);
    }
    return reader->room;
}

keel_status keel_json_open_reader(keel_json_reader *reader, const keel_json_read_desc *desc,
                                  json_t **document)
{
    keel_json_read_desc *options = &reader->options;
    KEEL_JSON_TRY(keel_json_copy_desc(options, sizeof *options, desc));
    if (!options->max_entities || options->max_entities > KEEL_MAX_JSON_ENTITIES)
        options->max_entities = KEEL_MAX_JSON_ENTITIES;
    reader->index = json_object();
    reader->claims = json_object();
    return reader->index && reader->claims ? keel_json_parse(options, document)
                                           : KEEL_JSON_NO_MEMORY;
}

keel_status keel_json_close_reader(keel_json_reader *reader, json_t *document, keel_status status)
{
    const char *path =
        document ? reader->options.path : NULL; /* A failed parse names the file itself. */
    for (keel_json_tree *tree = reader->first_tree; tree; tree = tree->next)
        json_decref(tree->needs);
    json_decref(reader->index);
    json_decref(reader->claims);
    json_decref(document);
    free((void *)reader->entries);
    for (keel_json_block *next; reader->blocks; reader->blocks = next) {
        next = reader->blocks->next;
        free(reader->blocks);
    }
    return keel_json_name_file(path, status);
}

static keel_status add_list(keel_json_reader *reader, json_t *scene, const char *key,
                            bool is_prefab)
{
    json_t *list = json_object_get(scene, key);
    if (list && !json_is_array(list))
        return keel_json_refuse_kind(&(keel_json_place){.key = key}, list, "a list");
    for (size_t i = 0; i < json_array_size(list); i++)
        KEEL_JSON_TRY(keel_json_add_entries(reader, json_array_get(list, i), key, i, is_prefab));
    return KEEL_OK;
}

static keel_status read_scene(keel_json_reader *reader, json_t *scene)
{
    static const char *const keys[] = {"uniques", "prefabs", "entities"};
    KEEL_JSON_TRY(keel_json_check_keys(NULL, scene, keys, sizeof keys / sizeof *keys));
    KEEL_JSON_TRY(add_list(reader, scene, "prefabs", true));
    KEEL_JSON_TRY(add_list(reader, scene, "entities", false));
    json_t *uniques = json_object_get(scene, "uniques");
    KEEL_JSON_TRY(keel_json_check(reader, uniques));
    return keel_json_apply(reader, uniques);
}

static keel_status read_entity(keel_json_reader *reader, json_t *entity)
{
    KEEL_JSON_TRY(keel_json_add_entries(reader, entity, NULL, 0, false));
    if (reader->entries[0]->count != 1)
        return KEEL_JSON_REFUSE(NULL, "one entity can have no `count`: read it in a scene");
    KEEL_JSON_TRY(keel_json_check(reader, NULL));
    return keel_json_apply(reader, NULL);
}

keel_status keel_json_read_scene(keel_ctx *ctx, const keel_json_read_desc *desc)
{
    KEEL_JSON_TRY(keel_json_require_exclusive(ctx));
    keel_json_reader reader = {.ctx = ctx};
    json_t *document = NULL;
    keel_status status = keel_json_open_reader(&reader, desc, &document);
    return keel_json_close_reader(&reader, document,
                                  status ? status : read_scene(&reader, document));
}

keel_entity keel_json_read_entity(keel_ctx *ctx, const keel_json_read_desc *desc)
{
    if (keel_json_require_exclusive(ctx) != KEEL_OK)
        return KEEL_NO_ENTITY;
    keel_json_reader reader = {.ctx = ctx};
    json_t *document = NULL;
    keel_status status = keel_json_open_reader(&reader, desc, &document);
    if (status == KEEL_OK)
        status = read_entity(&reader, document);
    keel_entity entity = status == KEEL_OK ? reader.entries[0]->entities[0] : KEEL_NO_ENTITY;
    keel_json_close_reader(&reader, document, status);
    return entity;
}

static keel_status read_value(keel_json_reader *reader, json_t *json, const keel_type *type,
                              void *value)
{
    void *copy = keel_json_value_room(reader, type);
    if (!copy)
        return KEEL_JSON_NO_MEMORY;
    bool is_new;
    memcpy(copy, value, type->size);
    KEEL_JSON_TRY(keel_json_decode(reader, type, json, NULL, copy, &is_new));
    if (is_new && type->hooks->move) {
        type->hooks->move(type->hooks->user, value, copy);
        keel_json_discard(reader->ctx, type, copy);
    } else {
        memcpy(value, copy, type->size);
    }
    return KEEL_OK;
}

keel_status keel_json_read_value(keel_ctx *ctx, const keel_type *type, void *value,
                                 const keel_json_read_desc *desc)
{
    KEEL_JSON_TRY(ctx ? keel_json_require_exclusive(ctx) : KEEL_OK);
    type = keel_type_register(type);
    if (!type)
        return keel_error_status();
    if (!value)
        return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT, "the %s to read into is null", type->name);
    keel_json_reader reader = {.ctx = ctx};
    json_t *document = NULL;
    keel_status status = keel_json_open_reader(&reader, desc, &document);
    return keel_json_close_reader(&reader, document,
                                  status ? status : read_value(&reader, document, type, value));
}
