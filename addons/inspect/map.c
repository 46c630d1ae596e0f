/* The call `map`: two numbers of each entity, and a third for its colour.
 *
 * With more entities than the limit, it keeps those whose handles hash below a threshold, and
 * lowers the threshold in fixed steps until they fit. So the sample is uniform, and stays the same
 * from frame to frame however rows move. */
#include "addons/inspect/fields.h"

#include <keel/entity.h>
#include <math.h>
#include <stdlib.h>

enum {
    ROWS_A_PIECE = 4096,
    MOST_POINTS = 20000,
    MOST_HIDING_TYPES = 64,
    MOST_LABELS = 256
};

typedef struct point {
    keel_entity entity;
    double x, y, colour;
} point;

typedef struct sample {
    keel_path x, y, colour; /* With no colour, its type is null. */
    double left, bottom, right, top;
    const keel_type *hiding[MOST_HIDING_TYPES];
    size_t hiding_count;
    size_t next_row, total;
    uint32_t threshold;
    size_t count, limit;
    point points[]; /* One more than the limit. */
} sample;

static uint32_t hash_entity(keel_entity entity)
{
    uint64_t bits = entity.bits * 0x9E3779B97F4A7C15u;
    return (uint32_t)(((bits ^ bits >> 32) * 0xD6E8FEB86659FD93u) >> 33);
}

static keel_status get_axis(keel_inspect_call *call, const char *key, keel_path *field)
{
    KEEL_INSPECT_TRY(keel_inspect_get_field(call, json_object_get(call->request, key), field));
    if (field->scalar == KEEL_SCALAR_CHAR || field->scalar == KEEL_SCALAR_ENTITY ||
        keel_inspect_is_single(field->type))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "'%s' must be a number that entities have", key);
    return KEEL_OK;
}

static keel_status get_bounds(const json_t *request, sample *map)
{
    json_t *bounds = json_object_get(request, "bounds");
    if (!bounds || json_is_null(bounds) ||
        json_unpack(bounds, "[FFFF!]", &map->left, &map->bottom, &map->right, &map->top) == 0)
        return KEEL_OK;
    return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'bounds' must be [left, bottom, right, top]");
}

static keel_status begin(keel_inspect_call *call)
{
    uint64_t limit = MOST_POINTS;
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "limit", &limit));
    limit = limit < MOST_POINTS ? limit : MOST_POINTS;
    sample *map = call->work = malloc(sizeof *map + ((size_t)limit + 1) * sizeof(point));
    if (!map)
        return KEEL_INSPECT_NO_MEMORY;
    *map = (sample){.left = -INFINITY,
                    .bottom = -INFINITY,
                    .right = INFINITY,
                    .top = INFINITY,
                    .threshold = UINT32_MAX / 2 + 1,
                    .limit = (size_t)limit};
    KEEL_INSPECT_TRY(get_axis(call, "x", &map->x));
    KEEL_INSPECT_TRY(get_axis(call, "y", &map->y));
    const json_t *colour = json_object_get(call->request, "colour");
    if (colour && !json_is_null(colour))
        KEEL_INSPECT_TRY(get_axis(call, "colour", &map->colour));
    KEEL_INSPECT_TRY(get_bounds(call->request, map));

    keel_inspect_types *types = keel_inspect_list_types(call->world);
    if (!types)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < types->count && map->hiding_count < MOST_HIDING_TYPES; i++)
        if ((types->items[i]->flags & KEEL_TYPE_HIDES) &&
            keel_inspect_has_values(call->world, types->items[i]))
            map->hiding[map->hiding_count++] = types->items[i];
    free(types);
    return KEEL_OK;
}

/* NaN if the entity lacks it. */
static double read_number(keel_world *world, keel_entity entity, const keel_path *field)
{
    keel_inspect_derived room;
    keel_datum datum;
    const void *value = keel_inspect_value_of(world, entity, field->type, &room);
    return value && keel_path_read(field, value, &datum) == KEEL_OK ? keel_inspect_to_double(datum)
                                                                    : NAN;
}

static bool is_hidden(keel_world *world, const sample *map, keel_entity entity)
{
    for (size_t i = 0; i < map->hiding_count; i++)
        if (keel_component_has(world, entity, map->hiding[i]))
            return true;
    return false;
}

static void thin_out(sample *map)
{
    map->threshold = map->threshold / 4 * 3;
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++)
        if (hash_entity(map->points[i].entity) < map->threshold)
            map->points[kept++] = map->points[i];
    map->count = kept;
}

static void consider(keel_world *world, sample *map, keel_entity entity, bool coloured)
{
    double x = read_number(world, entity, &map->x);
    if (!isfinite(x) || x < map->left || x > map->right)
        return;
    double y = read_number(world, entity, &map->y);
    if (!isfinite(y) || y < map->bottom || y > map->top || is_hidden(world, map, entity))
        return;
    map->total++;
    if (hash_entity(entity) >= map->threshold)
        return;
    map->points[map->count++] =
        (point){entity, x, y, coloured ? read_number(world, entity, &map->colour) : NAN};
    while (map->count > map->limit)
        thin_out(map);
}

static void write_points(keel_inspect_call *call)
{
    const sample *map = call->work;
    json_t *reply = call->reply;
    keel_inspect_put(call, reply, "total", keel_inspect_count(map->total));
    keel_inspect_put(call, reply, "shown", keel_inspect_count(map->count));
    json_t *ids = keel_inspect_put(call, reply, "ids", json_array());
    json_t *xs = keel_inspect_put(call, reply, "x", json_array());
    json_t *ys = keel_inspect_put(call, reply, "y", json_array());
    json_t *colours =
        keel_inspect_put(call, reply, "colour", map->colour.type ? json_array() : json_null());
    for (const point *at = map->points; at < map->points + map->count; at++) {
        keel_inspect_append(call, ids, keel_inspect_id(at->entity));
        keel_inspect_append(call, xs, keel_inspect_number(at->x));
        keel_inspect_append(call, ys, keel_inspect_number(at->y));
        if (map->colour.type)
            keel_inspect_append(call, colours, keel_inspect_number(at->colour));
    }
}

static void put_labels(keel_inspect_call *call, const keel_path *field)
{
    json_t *labels = keel_inspect_put(call, call->reply, "labels", json_array());
    for (size_t i = 0; i < field->label_count && i < MOST_LABELS; i++) {
        json_t *label = keel_inspect_append(call, labels, json_object());
        keel_inspect_put(call, label, "value", json_integer(field->labels[i].value));
        keel_inspect_put(call, label, "name", keel_inspect_text(field->labels[i].name));
    }
}

keel_status keel_inspect_answer_map(keel_inspect_call *call)
{
    keel_world *world = call->world;
    if (!call->piece)
        KEEL_INSPECT_TRY(begin(call));
    sample *map = call->work;
    keel_column column = {0};
    if (keel_inspect_has_values(world, map->x.type) && keel_inspect_has_values(world, map->y.type))
        column = keel_storage_column(world, keel_inspect_stored_type(map->x.type));
    bool coloured = map->colour.type && keel_inspect_has_values(world, map->colour.type);
    for (size_t i = 0; i < ROWS_A_PIECE && map->next_row < column.count; i++)
        consider(world, map, column.entities[map->next_row++], coloured);
    call->unfinished = map->next_row < column.count;
    call->finish = write_points;
    if (!call->unfinished && map->colour.label_count)
        put_labels(call, &map->colour);
    return KEEL_OK;
}
