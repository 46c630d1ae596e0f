/* Writing entities, one to a line. A dry run comes first, which finds the entities that need an
 * id. */
#include "addons/json/world.h"
#include "addons/json/writer.h"

#include <keel/disable.h>
#include <keel/link.h>
#include <keel/prefab.h>
#include <stdlib.h>
#include <string.h>

typedef struct scene {
    keel_json_writer *writer;
    keel_ctx *ctx;
    /* The entities of the two lists: roots, and then any that lie too deep to nest. */
    keel_json_buffer prefabs, entities;
    bool in_prefabs;
    const keel_type **types; /* Room for all that the world has. */
    size_t type_capacity;
} scene;

static size_t count_of(const keel_json_buffer *list)
{
    return list->size / sizeof(keel_entity);
}

static keel_entity entity_at(const keel_json_buffer *list, size_t index)
{
    keel_entity entity;
    memcpy(&entity, list->bytes + index * sizeof entity, sizeof entity);
    return entity;
}

static void number_tree(scene *job, keel_json_buffer *list, keel_entity entity, unsigned depth)
{
    keel_json_buffer *members = &job->writer->members;
    keel_json_member member = {entity, members->size / sizeof member + 1, false};
    keel_entity child = keel_json_node_of(job->ctx, entity).first_child;
    member.needs_id = child.bits && depth == KEEL_MAX_JSON_DEPTH;
    keel_json_put_bytes(members, &member, sizeof member);
    for (; child.bits; child = keel_json_node_of(job->ctx, child).next_sibling) {
        if (depth < KEEL_MAX_JSON_DEPTH)
            number_tree(job, list, child, depth + 1);
        else
            keel_json_put_bytes(list, &child, sizeof child);
    }
}

static int compare_members(const void *first, const void *second)
{
    const keel_json_member *a = first, *b = second;
    return (a->entity.bits > b->entity.bits) - (a->entity.bits < b->entity.bits);
}

static keel_status prepare(scene *job)
{
    keel_json_buffer *members = &job->writer->members;
    for (size_t i = 0; i < count_of(&job->prefabs); i++)
        number_tree(job, &job->prefabs, entity_at(&job->prefabs, i), 0);
    for (size_t i = 0; i < count_of(&job->entities); i++)
        number_tree(job, &job->entities, entity_at(&job->entities, i), 0);
    job->type_capacity = keel_world_list_types(job->ctx, NULL, 0);
    job->types = (const keel_type **)calloc(job->type_capacity + 1, sizeof(const keel_type *));
    if (!job->types || members->status || job->prefabs.status || job->entities.status)
        return KEEL_JSON_NO_MEMORY;
    if (members->size)
        qsort(members->bytes, members->size / sizeof(keel_json_member), sizeof(keel_json_member),
              compare_members);
    return KEEL_OK;
}

static void put_line(const scene *job, unsigned level)
{
    if (job->writer->options.compact)
        return;
    keel_json_put(&job->writer->out, "\n");
    for (; level; level--)
        keel_json_put(&job->writer->out, "  ");
}

/* Starts an item that has a line of its own. */
static void put_item(const scene *job, bool *is_first, unsigned level)
{
    keel_json_put(&job->writer->out, *is_first ? "" : ",");
    *is_first = false;
    put_line(job, level);
}

static bool is_chosen(const scene *job, const keel_type *type)
{
    const keel_type *const *listed = job->writer->options.types;
    if (type->role != KEEL_ROLE_LINK && (type->flags & KEEL_TYPE_MANAGED))
        return false;
    if (strcmp(type->name, "keel_prefab") == 0)
        return !job->in_prefabs;
    if (!listed)
        return !(type->flags & KEEL_TYPE_LOCAL);
    while (*listed && strcmp((*listed)->name, type->name) != 0)
        listed++;
    return *listed != NULL;
}

/* Leaves an entity's chosen components in `types`, or the uniques, and returns how many. */
static size_t list_components(const scene *job, keel_entity entity)
{
    size_t count = keel_component_list(job->ctx, entity, job->types, job->type_capacity);
    size_t chosen = 0;
    for (size_t i = 0; i < count && i < job->type_capacity; i++)
        if (job->types[i]->role != KEEL_ROLE_LINK && is_chosen(job, job->types[i]))
            job->types[chosen++] = job->types[i];
    return chosen;
}

static void put_component(const scene *job, keel_entity entity, const keel_type *type,
                          bool *is_first)
{
    keel_json_put_key(job->writer, is_first, type->name);
    keel_json_put_value(job->writer, type,
                        type->size ? keel_component_get(job->ctx, entity, type) : NULL);
}

static void put_components(const scene *job, keel_entity entity, bool *is_first_key)
{
    size_t count = list_components(job, entity);
    if (!count)
        return;
    keel_json_put_key(job->writer, is_first_key, "components");
    keel_json_put(&job->writer->out, "{");
    bool is_first = true;
    for (size_t i = 0; i < count; i++)
        put_component(job, entity, job->types[i], &is_first);
    keel_json_put(&job->writer->out, "}");
}

/* A symmetric link is written once, at the end that comes first. */
static bool is_written(const scene *job, const keel_type *type, keel_entity target)
{
    const keel_json_writer *writer = job->writer;
    const keel_json_member *other =
        type->flags & KEEL_LINK_SYMMETRIC ? keel_json_find_member(writer, target) : NULL;
    return !other || other->id >= keel_json_find_member(writer, writer->self)->id;
}

static void put_link(keel_json_writer *writer, const keel_type *type, keel_links links,
                     size_t index)
{
    bool is_first = true;
    if (type->size) {
        keel_json_put(&writer->out, "{");
        keel_json_put_key(writer, &is_first, "to");
    }
    keel_json_put_reference(writer, links.entities[index]);
    if (type->size) {
        keel_json_put_key(writer, &is_first, "value");
        keel_json_put_value(writer, type, (const char *)links.values + index * type->size);
        keel_json_put(&writer->out, "}");
    }
}

static void put_links(const scene *job, keel_entity entity, bool *is_first_key)
{
    keel_json_writer *writer = job->writer;
    size_t count = keel_entity_list_link_types(job->ctx, entity, job->types, job->type_capacity);
    bool is_first_type = true;
    for (size_t i = 0; i < count && i < job->type_capacity; i++) {
        const keel_type *type = job->types[i];
        keel_links links =
            is_chosen(job, type) ? keel_link_targets(job->ctx, entity, type) : (keel_links){0};
        bool is_list = !(type->flags & KEEL_LINK_ONE_TARGET), is_first = true;
        for (size_t k = 0; k < links.count; k++) {
            if (!is_written(job, type, links.entities[k]))
                continue;
            if (is_first_type) {
                keel_json_put_key(writer, is_first_key, "links");
                keel_json_put(&writer->out, "{");
            }
            if (is_first) {
                keel_json_put_key(writer, &is_first_type, type->name);
                keel_json_put(&writer->out, is_list ? "[" : "");
            }
            keel_json_put_comma(writer, &is_first);
            put_link(writer, type, links, k);
        }
        keel_json_put(&writer->out, is_list && !is_first ? "]" : "");
    }
    keel_json_put(&writer->out, is_first_type ? "" : "}");
}

static void put_identity(const scene *job, keel_entity entity, keel_entity parent, bool *is_first)
{
    keel_json_writer *writer = job->writer;
    const char *name = keel_entity_name(job->ctx, entity);
    if (name) {
        keel_json_put_key(writer, is_first, "name");
        keel_json_put_string(&writer->out, name, strlen(name));
    }
    const keel_json_member *member = keel_json_find_member(writer, entity);
    if (member->needs_id) {
        keel_json_put_key(writer, is_first, "id");
        keel_json_print(&writer->out, "%zu", member->id);
    }
    member = keel_json_find_member(writer, parent);
    if (member) {
        keel_json_put_key(writer, is_first, "parent");
        keel_json_print(&writer->out, "%zu", member->id);
    }
    const keel_disabled *disabled = KEEL_GET(job->ctx, entity, keel_disabled);
    if (disabled && disabled->itself) {
        keel_json_put_key(writer, is_first, "disabled");
        keel_json_put(&writer->out, disabled->descendants ? "true" : "\"alone\"");
    }
}

/* `level` is the indentation at depth 0. */
static void put_entity(const scene *job, keel_entity entity, unsigned depth, unsigned level)
{
    keel_json_writer *writer = job->writer;
    keel_node node = keel_json_node_of(job->ctx, entity);
    bool is_first = true;
    writer->self = entity;
    keel_json_put(&writer->out, "{");
    put_identity(job, entity, depth ? KEEL_NO_ENTITY : node.parent, &is_first);
    put_components(job, entity, &is_first);
    put_links(job, entity, &is_first);
    if (node.first_child.bits && depth < KEEL_MAX_JSON_DEPTH) {
        keel_json_put_key(writer, &is_first, "children");
        keel_json_put(&writer->out, "[");
        is_first = true;
        for (keel_entity child = node.first_child; child.bits;
             child = keel_json_node_of(job->ctx, child).next_sibling) {
            put_item(job, &is_first, level + depth + 1);
            put_entity(job, child, depth + 1, level);
        }
        keel_json_put(&writer->out, "]");
    }
    keel_json_put(&writer->out, "}");
}

static void begin_part(const scene *job, bool *is_first, const char *key, const char *bracket)
{
    put_item(job, is_first, 1);
    keel_json_put_key(job->writer, &(bool){true}, key);
    keel_json_put(&job->writer->out, bracket);
}

static void end_part(const scene *job, unsigned level, const char *bracket)
{
    put_line(job, level);
    keel_json_put(&job->writer->out, bracket);
}

static void put_list(scene *job, const keel_json_buffer *list, bool *is_first_part)
{
    if (!list->size)
        return;
    job->in_prefabs = list == &job->prefabs;
    begin_part(job, is_first_part, job->in_prefabs ? "prefabs" : "entities", "[");
    bool is_first = true;
    for (size_t i = 0; i < count_of(list) && job->writer->out.status == KEEL_OK; i++) {
        put_item(job, &is_first, 2);
        put_entity(job, entity_at(list, i), 0, 2);
    }
    end_part(job, 1, "]");
}

static void put_whole(scene *job)
{
    bool is_first_part = true, is_first = true;
    keel_json_put(&job->writer->out, "{");
    job->writer->self = KEEL_NO_ENTITY;
    size_t count = list_components(job, KEEL_NO_ENTITY);
    if (count)
        begin_part(job, &is_first_part, "uniques", "{");
    for (size_t i = 0; i < count; i++) {
        put_item(job, &is_first, 2);
        put_component(job, KEEL_NO_ENTITY, job->types[i], &(bool){true});
    }
    if (count)
        end_part(job, 1, "}");
    put_list(job, &job->prefabs, &is_first_part);
    put_list(job, &job->entities, &is_first_part);
    end_part(job, 0, "}");
}

static void put_twice(scene *job)
{
    keel_json_writer *writer = job->writer;
    keel_json_keep_failure(&writer->out, prepare(job));
    if (writer->root.bits && count_of(&job->entities) > 1)
        keel_json_keep_failure(
            &writer->out,
            KEEL_JSON_FAIL(KEEL_ERROR_LIMIT,
                           "the entity has over %d levels of descendants: write a scene",
                           KEEL_MAX_JSON_DEPTH));
    for (int pass = 0; pass < 2 && writer->out.status == KEEL_OK; pass++) {
        writer->out.is_dry_run = pass == 0;
        if (writer->root.bits)
            put_entity(job, writer->root, 0, 0);
        else
            put_whole(job);
    }
    free(job->prefabs.bytes);
    free(job->entities.bytes);
    free((void *)job->types);
}

/* Whether all members of a tree are prefabs. Any other tree is written under `entities`, where its
 * prefabs show keel_prefab among their components. */
static bool is_all_prefab(keel_ctx *ctx, keel_entity root)
{
    keel_entity member = root;
    while (member.bits && KEEL_HAS(ctx, member, keel_prefab))
        member = keel_json_next_in_tree(ctx, root, member);
    return !member.bits;
}

void keel_json_put_scene(keel_json_writer *writer)
{
    scene job = {.writer = writer, .ctx = writer->ctx};
    for (keel_entity each = KEEL_NO_ENTITY; (each = keel_entity_next(job.ctx, each)).bits;)
        if (!keel_json_node_of(job.ctx, each).parent.bits)
            keel_json_put_bytes(is_all_prefab(job.ctx, each) ? &job.prefabs : &job.entities, &each,
                                sizeof each);
    put_twice(&job);
}

void keel_json_put_root(keel_json_writer *writer)
{
    scene job = {.writer = writer, .ctx = writer->ctx};
    keel_json_put_bytes(&job.entities, &writer->root, sizeof writer->root);
    put_twice(&job);
}
