/* The `links` of an entry. If a link type allows only one source or target, setting a second link
 * removes the first. A document that would do that is refused before anything is set. */
#include "addons/json/reader.h"

#include <inttypes.h>
#include <keel/link.h>
#include <keel/reflect.h>

typedef struct link_item {
    const keel_type *type;
    json_t *to;
    const keel_json_place *place;
    const void *value;
} link_item;

typedef keel_status (*link_fn)(keel_json_reader *reader, const link_item *link);

static keel_status visit_link(keel_json_reader *reader, const keel_type *type, json_t *json,
                              const keel_json_place *place, link_fn visit)
{
    static const char *const keys[] = {"to", "value"};
    link_item link = {type, json, place, NULL};
    if (!json_is_object(json) || json_object_get(json, "$handle"))
        return visit(reader, &link);
    KEEL_JSON_TRY(keel_json_check_keys(place, json, keys, sizeof keys / sizeof *keys));
    link.to = json_object_get(json, "to");
    if (!link.to)
        return KEEL_JSON_REFUSE(place, "a link needs the key 'to'");
    json_t *fields = json_object_get(json, "value");
    if (fields) {
        void *value = keel_json_value_room(reader, type);
        if (!value)
            return KEEL_JSON_NO_MEMORY;
        bool is_new;
        KEEL_JSON_TRY(keel_storage_get_default(reader->ctx, type, value));
        KEEL_JSON_TRY(keel_json_decode(reader, type, fields, &(keel_json_place){place, "value", 0},
                                       value, &is_new));
        link.value = value;
    }
    return visit(reader, &link);
}

static keel_status visit_links(keel_json_reader *reader, link_fn visit)
{
    json_t *links = json_object_get(reader->current->json, "links");
    const keel_json_place *outer = KEEL_JSON_KEY(reader->current, "links");
    if (links && !json_is_object(links))
        return keel_json_refuse_kind(outer, links, "an object");
    for (void *at = json_object_iter(links); at; at = json_object_iter_next(links, at)) {
        const keel_json_place place = {outer, json_object_iter_key(at), 0};
        json_t *list = json_object_iter_value(at);
        const keel_type *type;
        KEEL_JSON_TRY(keel_json_find_type(place.key, KEEL_ROLE_LINK, outer, &type));
        if (!json_is_array(list))
            KEEL_JSON_TRY(visit_link(reader, type, list, &place, visit));
        for (size_t i = 0; i < json_array_size(list); i++)
            KEEL_JSON_TRY(visit_link(reader, type, json_array_get(list, i),
                                     &(keel_json_place){&place, NULL, i}, visit));
    }
    return KEEL_OK;
}

/* A string that identifies an entity of the document or the world; null if memory runs out. */
static json_t *identity_of(keel_json_item item, const char *rest)
{
    return json_sprintf("%c%" PRIu64 "/%s", item.entry ? 'e' : 'w',
                        item.entry ? (uint64_t)item.entry->number : item.entity.bits, rest);
}

/* Records `value` under `key`, unless the key has one already, which is then stored in `*before`.
 * It frees `key`. */
static keel_status claim(keel_json_reader *reader, json_t *key, json_t *value,
                         const json_t **before)
{
    *before = key ? json_object_get(reader->claims, json_string_value(key)) : NULL;
    bool failed = !key || (!*before &&
                           json_object_set_nocheck(reader->claims, json_string_value(key), value));
    json_decref(key);
    return failed ? KEEL_JSON_NO_MEMORY : KEEL_OK;
}

static keel_status claim_end(keel_json_reader *reader, const link_item *link, const char *role,
                             const json_t *end, json_t *other)
{
    const json_t *before;
    KEEL_JSON_TRY(claim(
        reader, json_sprintf("%s %" PRIu32 " %s", role, link->type->id, json_string_value(end)),
        other, &before));
    if (before && !json_equal(before, other))
        return KEEL_JSON_REFUSE(link->place, "an entity can have only one %s by %s", role,
                                link->type->name);
    return KEEL_OK;
}

static bool allows_one_source(const keel_type *type)
{
    return (type->flags & KEEL_LINK_ONE_SOURCE) ||
           ((type->flags & KEEL_LINK_SYMMETRIC) && (type->flags & KEEL_LINK_ONE_TARGET));
}

static keel_status check_ends(keel_json_reader *reader, const link_item *link,
                              const keel_json_target *to, json_t *source, json_t *target)
{
    const json_t *before;
    KEEL_JSON_TRY(claim(reader,
                        json_sprintf("%" PRIu32 " %s%s", link->type->id, json_string_value(source),
                                     json_string_value(target)),
                        json_null(), &before));
    if (before)
        return KEEL_JSON_REFUSE(link->place, "this target is in the list twice");
    bool symmetric = link->type->flags & KEEL_LINK_SYMMETRIC;
    if (symmetric ? allows_one_source(link->type) : link->type->flags & KEEL_LINK_ONE_TARGET)
        KEEL_JSON_TRY(claim_end(reader, link, symmetric ? "partner" : "target", source, target));
    if (!allows_one_source(link->type))
        return KEEL_OK;
    if (reader->current->copies > (to->anchor.entry ? to->anchor.entry->copies : 1))
        return KEEL_JSON_REFUSE(link->place, "several copies cannot be the one source of %s",
                                link->type->name);
    if (to->anchor.entity.bits &&
        keel_link_sources(reader->ctx, to->anchor.entity, link->type).count)
        return KEEL_JSON_REFUSE(link->place, "this entity of the world has its one %s already",
                                link->type->name);
    return claim_end(reader, link, symmetric ? "partner" : "source", target, source);
}

/* Counts `each` links for every copy of the current entry against the limit, as a short document
 * can ask for billions. */
static keel_status count_links(keel_json_reader *reader, uint64_t each,
                               const keel_json_place *place)
{
    uint64_t most = (uint64_t)KEEL_MAX_JSON_DEGREE * reader->options.max_entities;
    uint64_t made = each * reader->current->copies;
    if (made > most - reader->link_count)
        return KEEL_JSON_FAIL_AT(place, KEEL_ERROR_LIMIT, "the JSON makes over %" PRIu64 " links",
                                 most);
    reader->link_count += made;
    reader->current->tree->link_count += made;
    return KEEL_OK;
}

static keel_status check_link(keel_json_reader *reader, const link_item *link)
{
    keel_json_target to;
    KEEL_JSON_TRY(keel_json_trace(reader, link->to, link->place, &to));
    if (!keel_json_is_found(to.anchor) || !reader->current->copies)
        return KEEL_OK;
    KEEL_JSON_TRY(count_links(reader, 1, link->place));
    json_t *source = identity_of((keel_json_item){.entry = reader->current}, "");
    json_t *target = identity_of(to.anchor, to.rest);
    keel_status status =
        source && target ? check_ends(reader, link, &to, source, target) : KEEL_JSON_NO_MEMORY;
    json_decref(source);
    json_decref(target);
    return status;
}

keel_status keel_json_check_links(keel_json_reader *reader)
{
    const keel_json_entry *entry = reader->current;
    if (entry->base_tree)
        KEEL_JSON_TRY(count_links(reader, entry->base_tree->link_count, entry->place));
    return visit_links(reader, check_link);
}

keel_status keel_json_clear_links(keel_json_reader *reader)
{
    json_t *links = json_object_get(reader->current->json, "links");
    for (void *at = json_object_iter(links); at; at = json_object_iter_next(links, at))
        KEEL_JSON_TRY(keel_link_delete(reader->ctx, reader->self, KEEL_NO_ENTITY,
                                       keel_type_find(json_object_iter_key(at))));
    return KEEL_OK;
}

static keel_status set_link(keel_json_reader *reader, const link_item *link)
{
    keel_entity target;
    KEEL_JSON_TRY(keel_json_resolve(reader, link->to, link->place, &target));
    if (!target.bits)
        return KEEL_OK;
    /* The checks do not see the links that copying a prefab makes. */
    keel_links sources = allows_one_source(link->type)
                             ? keel_link_sources(reader->ctx, target, link->type)
                             : (keel_links){0};
    if (sources.count && sources.entities[0].bits != reader->self.bits)
        return KEEL_JSON_REFUSE(link->place, "this entity has its one %s already, from its prefab",
                                link->type->name);
    return keel_json_locate(link->place, keel_link_set(reader->ctx, reader->self, target,
                                                       (keel_value){link->type, link->value}));
}

keel_status keel_json_set_links(keel_json_reader *reader)
{
    return visit_links(reader, set_link);
}
