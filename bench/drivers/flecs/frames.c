/* flecs's rows with many systems, which run in its pipeline. */
#include "bench/drivers/flecs/shared.h"

static ecs_entity_t tiny_types[BENCH_TINY_SYSTEMS];

BENCH_HOT static void nudge_table(ecs_iter_t *it)
{
    Position *pos = ecs_field(it, Position, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_nudge(&pos[i]);
}

static void set_up_tiny(void)
{
    set_up_pipeline();
    for (size_t k = 0; k < BENCH_TINY_SYSTEMS; k++) {
        tiny_types[k] = define_type(sizeof(Position));
        for (size_t i = 0; i < bench_tiny_entities(k); i++) {
            Position value = bench_position(k + i);
            ecs_set_id(world, ecs_new(world), tiny_types[k], sizeof value, &value);
        }
        add_system((ecs_system_desc_t){.query.terms = {{.id = tiny_types[k]}},
                                       .callback = nudge_table,
                                       .multi_threaded = true});
    }
}

static uint64_t checksum_tiny(void)
{
    uint64_t sum = 0;
    for (size_t k = 0; k < BENCH_TINY_SYSTEMS; k++)
        sum += hash_all(tiny_types[k], sizeof(Position));
    return sum;
}

BENCH_HOT static void tick_table(ecs_iter_t *it)
{
    Data *data = ecs_field(it, Data, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_tick(&data[i]);
}

BENCH_HOT static void steer_table(ecs_iter_t *it)
{
    const Position *restrict pos = ecs_field(it, Position, 0);
    Velocity *restrict vel = ecs_field(it, Velocity, 1);
    const Data *restrict data = ecs_field(it, Data, 2);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_steer(&pos[i], &vel[i], &data[i]);
}

BENCH_HOT static void heal_table(ecs_iter_t *it)
{
    Health *health = ecs_field(it, Health, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_heal(&health[i]);
}

BENCH_HOT static void hurt_table(ecs_iter_t *it)
{
    Health *restrict health = ecs_field(it, Health, 0);
    const Damage *restrict damage = ecs_field(it, Damage, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_hurt(&health[i], &damage[i]);
}

BENCH_HOT static void dress_table(ecs_iter_t *it)
{
    Sprite *restrict sprite = ecs_field(it, Sprite, 0);
    const Health *restrict health = ecs_field(it, Health, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_dress(&sprite[i], &health[i]);
}

BENCH_HOT static void draw_table(ecs_iter_t *it)
{
    const Position *pos = ecs_field(it, Position, 0);
    const Sprite *sprite = ecs_field(it, Sprite, 1);
    for (int32_t i = 0, count = it->count; i < count; i++)
        bench_draw(&pos[i], &sprite[i]);
}

static void set_up_mixed(void)
{
    set_up_pipeline();
    for (size_t i = 0; i < bench.size; i++) {
        ecs_entity_t entity = spawn(i);
        SET(entity, Data, bench_data(i));
        if (bench_is_fighter(i)) {
            SET(entity, Health, bench_health(i));
            SET(entity, Damage, bench_damage(i));
            SET(entity, Sprite, bench_sprite(i));
        }
    }
    add_system_by_terms(move_table, "Position, [in] Velocity", true);
    add_system_by_terms(tick_table, "Data", true);
    add_system_by_terms(steer_table, "[in] Position, Velocity, [in] Data", true);
    add_system_by_terms(heal_table, "Health", true);
    add_system_by_terms(hurt_table, "Health, [in] Damage", true);
    add_system_by_terms(dress_table, "Sprite, [in] Health", true);
    add_system_by_terms(draw_table, "[in] Position, [in] Sprite", false);
}

static uint64_t checksum_mixed(void)
{
    return checksum() + HASH_ALL(Data) + HASH_ALL(Health) + HASH_ALL(Damage) + HASH_ALL(Sprite) +
           bench_hash(bench_screen, sizeof bench_screen);
}

static const bench_case cases[] = {
    {"tiny-systems", set_up_tiny, checksum_tiny, {{BENCH_TIMED, progress}}},
    {"mixed", set_up_mixed, checksum_mixed, {{BENCH_TIMED, progress}}},
};

const bench_driver frame_rows = {cases, BENCH_COUNT(cases), NULL};
