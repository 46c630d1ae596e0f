/* Naming an entity in a way that finds it again: by a relative path within a tree, by a path from
 * the roots, or else by an id or its handle. */
#include "addons/json/world.h"
#include "addons/json/writer.h"

#include <inttypes.h>
#include <keel/name.h>
#include <stdlib.h>
#include <string.h>

/* An entity and its ancestors, nearest first, as far as the document's root or the depth allows. */
typedef struct lineage {
    keel_entity entities[KEEL_MAX_JSON_DEPTH + 1];
    size_t count;
    bool is_whole; /* The last is a root of the world. */
} lineage;

static int compare_to_member(const void *entity, const void *member)
{
    uint64_t a = ((const keel_entity *)entity)->bits;
    uint64_t b = ((const keel_json_member *)member)->entity.bits;
    return (a > b) - (a < b);
}

keel_json_member *keel_json_find_member(const keel_json_writer *writer, keel_entity entity)
{
    size_t count = writer->members.size / sizeof(keel_json_member);
    return count ? bsearch(&entity, writer->members.bytes, count, sizeof(keel_json_member),
                           compare_to_member)
                 : NULL;
}

static void trace(const keel_json_writer *writer, keel_entity entity, lineage *line)
{
    for (line->count = 0; entity.bits && line->count <= KEEL_MAX_JSON_DEPTH;) {
        line->entities[line->count++] = entity;
        if (entity.bits == writer->root.bits)
            break;
        entity = keel_json_node_of(writer->ctx, entity).parent;
    }
    line->is_whole = !entity.bits;
}

static bool is_dots(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* Whether the first `count` entities of a lineage all have names, and so form a path. The path must
 * not start with an entity named `.` or `..`. */
static bool is_named(keel_ctx *ctx, const lineage *line, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = keel_entity_name(ctx, line->entities[i]);
        if (!name || (i == count - 1 && is_dots(name)))
            return false;
    }
    return true;
}

/* Writes `ups` times `..`, and then the path from `from`, which is null for the roots. */
static void put_path(keel_json_writer *writer, size_t ups, keel_entity from, keel_entity entity)
{
    keel_json_buffer *path = &writer->path;
    if (writer->out.is_dry_run)
        return;
    path->size = 0;
    keel_json_put(path, ups ? ".." : from.bits ? "." : "");
    for (; ups > 1; ups--)
        keel_json_put(path, "/..");
    if (from.bits != entity.bits) {
        keel_json_put(path, from.bits ? "/" : "");
        size_t length = keel_entity_path(writer->ctx, from, entity, NULL, 0);
        char *room = keel_json_room(path, length + 1);
        if (room)
            path->size += keel_entity_path(writer->ctx, from, entity, room, length + 1);
    }
    keel_json_keep_failure(&writer->out, path->status);
    keel_json_put_string(&writer->out, path->bytes, path->size);
}

static bool put_relative(keel_json_writer *writer, const lineage *target)
{
    lineage own;
    trace(writer, writer->self, &own);
    for (size_t ups = 0; ups < own.count; ups++) {
        for (size_t downs = 0; downs < target->count; downs++) {
            if (own.entities[ups].bits != target->entities[downs].bits)
                continue;
            if (!is_named(writer->ctx, target, downs))
                return false;
            put_path(writer, ups, own.entities[ups], target->entities[0]);
            return true;
        }
    }
    return false;
}

/* When a document of one entity is read, that entity becomes a root. So a path that starts with its
 * name would lead into the new tree, and is not written. */
static bool put_absolute(keel_json_writer *writer, const lineage *target)
{
    if (!target->is_whole || !is_named(writer->ctx, target, target->count))
        return false;
    const char *own = writer->root.bits ? keel_entity_name(writer->ctx, writer->root) : NULL;
    if (own && strcmp(own, keel_entity_name(writer->ctx, target->entities[target->count - 1])) == 0)
        return false;
    put_path(writer, 0, KEEL_NO_ENTITY, target->entities[0]);
    return true;
}

void keel_json_put_reference(keel_json_writer *writer, keel_entity entity)
{
    if (!entity.bits || (writer->ctx && !keel_entity_is_alive(writer->ctx, entity))) {
        keel_json_put(&writer->out, "null");
        return;
    }
    if (writer->ctx) {
        lineage target;
        trace(writer, entity, &target);
        if (put_relative(writer, &target) || put_absolute(writer, &target))
            return;
    }
    keel_json_member *member = keel_json_find_member(writer, entity);
    if (member) {
        member->needs_id = true;
        keel_json_print(&writer->out, "%zu", member->id);
        return;
    }
    keel_json_put(&writer->out, "{");
    keel_json_put_key(writer, &(bool){true}, "$handle");
    keel_json_print(&writer->out, "%" PRIu64 "}", entity.bits);
}
