/* Keel's row that instantiates a prefab: a tank, its turret and the turret's gun. */
#include "bench/drivers/keel/shared.h"

KEEL_VIEW(Placed, KEEL_READ(Position, pos));
KEEL_VIEW(Living, KEEL_READ(Health, health));
KEEL_VIEW(Armed, KEEL_READ(Damage, damage));

static keel_entity tank;

BENCH_HOT static void instantiate(void)
{
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = KEEL_INSTANTIATE(world, tank, VALUE(Position, bench_position(i)));
}

static void despawn_tanks(void)
{
    for (size_t i = 0; i < bench.size; i++)
        must(keel_entity_despawn_tree(world, entities[i]));
}

static void set_up_tanks(void)
{
    set_up_empty();
    tank = KEEL_PREFAB(world, "tank", VALUE(Position, bench_position(0)),
                       VALUE(Velocity, bench_velocity(0)), VALUE(Health, bench_health(0)));
    keel_entity turret = KEEL_PREFAB_CHILD(
        world, tank, "turret", VALUE(Position, bench_position(1)), VALUE(Health, bench_health(1)));
    KEEL_PREFAB_CHILD(world, turret, "gun", VALUE(Position, bench_position(2)),
                      VALUE(Damage, bench_damage(2)));
    instantiate();
}

/* Through views, which leave the prefab out. */
static uint64_t checksum_tanks(void)
{
    uint64_t sum = 0;
    KEEL_EACH(world, Placed, p)
        sum += bench_hash_column(p.pos, p.count, sizeof *p.pos);
    KEEL_EACH(world, Living, l)
        sum += bench_hash_column(l.health, l.count, sizeof *l.health);
    KEEL_EACH(world, Armed, a)
        sum += bench_hash_column(a.damage, a.count, sizeof *a.damage);
    return sum;
}

static const bench_case cases[] = {
    {"prefab",
     set_up_tanks,
     checksum_tanks,
     {{BENCH_UNTIMED, despawn_tanks}, {BENCH_TIMED, instantiate}}},
};

const bench_driver prefab_rows = {cases, BENCH_COUNT(cases), NULL};
