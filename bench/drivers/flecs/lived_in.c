/* flecs's lived-in rows: multi-threaded systems with cached queries, in the default pipeline.
 *
 * flecs cannot create an entity while its workers run. So `replace` queues the deletions and lists
 * the new keys, and the main thread creates those entities once the pipeline has merged. It does so
 * by deferred commands, which flecs batches into one move between tables for each entity.
 *
 * With --variant tuned, entities are created in their final table with no commands, and the tags
 * that no view tests do not fragment tables. */
#include "bench/drivers/flecs/shared.h"
#include "bench/scenes/lived_in_systems.h"

/* The keys that one thread has listed in this frame. */
typedef struct key_list {
    _Alignas(64) Key *keys;
    size_t count;
} key_list;

static ecs_entity_t types[LIVED_TYPES];
static uint32_t unfragmenting; /* the set of types that have no part in tables */
static ecs_table_t *tables[LIVED_COMBINATIONS];
static key_list *births;

/* The light systems. */

BENCH_HOT static void wander(ecs_iter_t *it)
{
    lived_wander((size_t)it->count, ecs_field(it, Force, 0), ecs_field(it, Key, 1));
}

BENCH_HOT static void chase(ecs_iter_t *it)
{
    lived_chase((size_t)it->count, ecs_field(it, Force, 0), ecs_field(it, Position, 1));
}

BENCH_HOT static void accelerate(ecs_iter_t *it)
{
    lived_accelerate((size_t)it->count, ecs_field(it, Velocity, 0), ecs_field(it, Force, 1),
                     ecs_field(it, Armour, 2));
}

BENCH_HOT static void travel(ecs_iter_t *it)
{
    lived_move((size_t)it->count, ecs_field(it, Position, 0), ecs_field(it, Velocity, 1));
}

BENCH_HOT static void turn(ecs_iter_t *it)
{
    lived_turn((size_t)it->count, ecs_field(it, Rotation, 0), ecs_field(it, Velocity, 1));
}

BENCH_HOT static void aim(ecs_iter_t *it)
{
    lived_aim((size_t)it->count, ecs_field(it, Rotation, 0), ecs_field(it, Position, 1),
              ecs_field(it, Cooldown, 2));
}

BENCH_HOT static void place(ecs_iter_t *it)
{
    lived_place((size_t)it->count, ecs_field(it, Transform, 0), ecs_field(it, Position, 1),
                ecs_field(it, Rotation, 2));
}

BENCH_HOT static void enclose(ecs_iter_t *it)
{
    lived_enclose((size_t)it->count, ecs_field(it, Bounds, 0), ecs_field(it, Position, 1));
}

BENCH_HOT static void reload(ecs_iter_t *it)
{
    lived_reload((size_t)it->count, ecs_field(it, Cooldown, 0), ecs_field(it, Key, 1));
}

BENCH_HOT static void repair(ecs_iter_t *it)
{
    lived_repair((size_t)it->count, ecs_field(it, Armour, 0), ecs_field(it, Cooldown, 1));
}

BENCH_HOT static void burn(ecs_iter_t *it)
{
    lived_burn((size_t)it->count, ecs_field(it, Life, 0), ecs_field(it, Burning, 1),
               ecs_field(it, Armour, 2));
}

BENCH_HOT static void heal(ecs_iter_t *it)
{
    lived_heal((size_t)it->count, ecs_field(it, Life, 0), ecs_field(it, Cooldown, 1));
}

BENCH_HOT static void shade(ecs_iter_t *it)
{
    lived_shade((size_t)it->count, ecs_field(it, Tint, 0), ecs_field(it, Life, 1));
}

BENCH_HOT static void glow(ecs_iter_t *it)
{
    lived_glow((size_t)it->count, ecs_field(it, Tint, 0), ecs_field(it, Burning, 1));
}

BENCH_HOT static void fade(ecs_iter_t *it)
{
    lived_fade((size_t)it->count, ecs_field(it, Tint, 0), ecs_field(it, Bounds, 1),
               ecs_field(it, Transform, 2));
}

static const struct light_system {
    ecs_iter_action_t callback;
    const char *terms;
    const char *marked_terms; /* those in lived-in-many, if they differ */
} light_systems[] = {
    {wander, "Force, [in] Key, !Enemy", NULL},
    {chase, "Force, [in] Position, [none] Enemy", NULL},
    {accelerate, "Velocity, [in] Force, [in] ?Armour", NULL},
    {travel, "Position, [in] Velocity, !Anchored", NULL},
    {turn, "Rotation, [in] Velocity", "Rotation, [in] Velocity, [none] Mark0"},
    {aim, "Rotation, [in] Position, [in] Cooldown, [none] Enemy", NULL},
    {place, "Transform, [in] Position, [in] ?Rotation", NULL},
    {enclose, "Bounds, [in] Position, !Anchored", NULL},
    {reload, "Cooldown, [in] Key", NULL},
    {repair, "Armour, [in] Cooldown, [none] Anchored", NULL},
    {burn, "Life, [in] Burning, [in] ?Armour", NULL},
    {heal, "Life, [in] Cooldown, !Burning", NULL},
    {shade, "Tint, [in] Life", "Tint, [in] Life, !Mark1"},
    {glow, "Tint, [in] Burning", "Tint, [in] Burning, [none] Mark2"},
    {fade, "Tint, [in] Bounds, [in] Transform", NULL},
};

static ecs_entity_t light_system_ids[BENCH_COUNT(light_systems)];

/* Structural change. */

static void spawn_by_commands(lived_entity *entity)
{
    ecs_entity_t id = ecs_new(world);
    for (uint32_t left = lived_types_of(entity->combination); left;) {
        lived_type type = lived_take_type(&left);
        if (type < LIVED_VALUE_TYPES)
            ecs_set_id(world, id, types[type], lived_types[type].size, lived_value(entity, type));
        else
            ecs_add_id(world, id, types[type]);
    }
}

static void spawn_in_table(lived_entity *entity)
{
    uint32_t all = lived_types_of(entity->combination);
    ecs_table_t **table = &tables[entity->combination];
    if (!*table)
        for (uint32_t left = all & ~unfragmenting; left;)
            *table = ecs_table_add_id(world, *table, types[lived_take_type(&left)]);
    ecs_entity_t id = ecs_new_w_table(world, *table);
    for (uint32_t left = all & LIVED_VALUE_SET; left;) {
        lived_type type = lived_take_type(&left);
        memcpy(ecs_get_mut_id(world, id, types[type]), lived_value(entity, type),
               lived_types[type].size);
    }
    for (uint32_t left = all & unfragmenting; left;)
        ecs_add_id(world, id, types[lived_take_type(&left)]);
}

BENCH_HOT static void spawn_births(void)
{
    bool deferred = bench.variant != BENCH_TUNED;
    if (deferred)
        ecs_defer_begin(world);
    for (key_list *list = births; list < births + bench.threads; list++) {
        for (size_t i = 0; i < list->count; i++) {
            lived_entity entity;
            lived_make_entity(list->keys[i], &entity);
            (deferred ? spawn_by_commands : spawn_in_table)(&entity);
        }
        list->count = 0;
    }
    if (deferred)
        ecs_defer_end(world);
}

BENCH_HOT static void replace(ecs_iter_t *it)
{
    const Key *key = ecs_field(it, Key, 0);
    lived_scan scan = {.pick = lived_replaced, .keys = key, .count = (size_t)it->count};
    while (lived_scan_next(&scan)) {
        key_list *list = &births[ecs_stage_get_id(it->world)];
        ecs_delete(it->world, it->entities[scan.row]);
        list->keys[list->count++] = lived_next_key(key[scan.row]);
    }
}

BENCH_HOT static void toggle(ecs_iter_t *it)
{
    const Key *key = ecs_field(it, Key, 0);
    lived_scan scan = {.pick = lived_toggled, .keys = key, .count = (size_t)it->count};
    while (lived_scan_next(&scan)) {
        ecs_entity_t entity = it->entities[scan.row];
        Burning burning = lived_burning(key[scan.row]);
        if (ecs_field_is_set(it, 1))
            ecs_remove_id(it->world, entity, types[LIVED_BURNING]);
        else
            ecs_set_id(it->world, entity, types[LIVED_BURNING], sizeof burning, &burning);
    }
}

static void define_scene_types(void)
{
    for (lived_type type = 0; type < LIVED_TYPES; type++) {
        ecs_size_t size = (ecs_size_t)lived_types[type].size;
        types[type] = ecs_entity(world, {.name = lived_types[type].name, .use_low_id = true});
        if (size)
            ecs_component(
                world, {.entity = types[type], .type = {.size = size, .alignment = sizeof(float)}});
        if (bench.variant == BENCH_TUNED && bench.marked &&
            type >= LIVED_FIRST_MARK + LIVED_TESTED_MARKS) {
            ecs_add_id(world, types[type], EcsDontFragment);
            unfragmenting |= 1U << type;
        }
    }
}

static void set_up_world(void)
{
    set_up_pipeline();
    define_scene_types();
    births = bench_allocate(bench.threads, sizeof *births);
    for (size_t thread = 0; thread < bench.threads; thread++)
        births[thread].keys = bench_allocate(bench.size, sizeof(Key));
    for (size_t i = 0; i < bench.size; i++) {
        lived_entity entity;
        lived_make_entity(lived_first_key(i), &entity);
        spawn_in_table(&entity);
    }
    for (size_t i = 0; i < BENCH_COUNT(light_systems); i++) {
        const struct light_system *system = &light_systems[i];
        bool marked = bench.marked && system->marked_terms;
        light_system_ids[i] = add_system_by_terms(
            system->callback, marked ? system->marked_terms : system->terms, bench.threads > 1);
    }
}

static void set_up(void)
{
    set_up_world();
    if (bench.changes_per_mille) {
        add_system_by_terms(replace, "[in] Key", bench.threads > 1);
        add_system_by_terms(toggle, "[in] Key, [none] ?Burning", bench.threads > 1);
    }
}

/* The pipeline holds only what is timed. */
static void set_up_replacement(void)
{
    set_up_world();
    for (size_t i = 0; i < BENCH_COUNT(light_systems); i++)
        ecs_remove_pair(world, light_system_ids[i], EcsDependsOn, EcsOnUpdate);
    add_system_by_terms(replace, "[in] Key", bench.threads > 1);
}

static void next_frame(void)
{
    lived_next_frame();
    progress();
    spawn_births();
}

static void next_frame_without_pipeline(void)
{
    lived_next_frame();
    for (size_t i = 0; i < BENCH_COUNT(light_systems); i++)
        ecs_run(world, light_system_ids[i], BENCH_DT, NULL);
}

static void replace_all(void)
{
    lived_next_frame_replacing_all();
    progress();
    spawn_births();
}

static uint64_t checksum_lived_in(void)
{
    uint64_t sum = 0;
    ecs_iter_t it = ecs_each_id(world, types[LIVED_KEY]);
    while (ecs_each_next(&it)) {
        const Key *key = ecs_field(&it, Key, 0);
        for (lived_type type = 0; type < LIVED_TYPES; type++)
            for (int32_t i = 0; i < it.count; i++)
                if (ecs_has_id(world, it.entities[i], types[type]))
                    sum += lived_hash(key[i], type,
                                      type < LIVED_VALUE_TYPES
                                          ? ecs_get_id(world, it.entities[i], types[type])
                                          : NULL);
    }
    return sum;
}

static const bench_case cases[] = {
    {"lived-in-still", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-hot", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-small", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-many", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-1m", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"pipeline", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"create-queued",
     set_up_replacement,
     checksum_lived_in,
     {{BENCH_UNTIMED, next_frame_without_pipeline}, {BENCH_TIMED, replace_all}}},
};

const bench_driver lived_in_rows = {cases, BENCH_COUNT(cases), NULL};
