/* Keel's lived-in rows. Each system is split by its view, with no group, grain or other hint. */
#include "bench/drivers/keel/lambdas.h"
#include "bench/drivers/keel/shared.h"
#include "bench/scenes/lived_in_systems.h"

#include <keel/inspect.h>

KEEL_TAG(Mark0);
KEEL_TAG(Mark1);
KEEL_TAG(Mark2);
KEEL_TAG(Mark3);
KEEL_TAG(Mark4);
KEEL_TAG(Mark5);
KEEL_TAG(Mark6);

/* In the order of lived_type. */
static const keel_type *const types[LIVED_TYPES] = {
    KEEL_TYPE(Key),      KEEL_TYPE(Position), KEEL_TYPE(Velocity),  KEEL_TYPE(Force),
    KEEL_TYPE(Rotation), KEEL_TYPE(Bounds),   KEEL_TYPE(Transform), KEEL_TYPE(Life),
    KEEL_TYPE(Armour),   KEEL_TYPE(Tint),     KEEL_TYPE(Cooldown),  KEEL_TYPE(Burning),
    KEEL_TYPE(Enemy),    KEEL_TYPE(Anchored), KEEL_TYPE(Mark0),     KEEL_TYPE(Mark1),
    KEEL_TYPE(Mark2),    KEEL_TYPE(Mark3),    KEEL_TYPE(Mark4),     KEEL_TYPE(Mark5),
    KEEL_TYPE(Mark6)};

static keel_workload *replacement;

/* The light systems. */

KEEL_VIEW(Wandering, KEEL_WRITE(Force, force), KEEL_READ(Key, key), KEEL_WITHOUT(Enemy));
KEEL_VIEW(Chasing, KEEL_WRITE(Force, force), KEEL_READ(Position, pos), KEEL_WITH(Enemy));
KEEL_VIEW(Accelerating, KEEL_WRITE(Velocity, vel), KEEL_READ(Force, force),
          KEEL_OPTIONAL(KEEL_READ(Armour, armour)));
KEEL_VIEW(Travelling, KEEL_WRITE(Position, pos), KEEL_READ(Velocity, vel), KEEL_WITHOUT(Anchored));
KEEL_VIEW(Turning, KEEL_WRITE(Rotation, rot), KEEL_READ(Velocity, vel));
KEEL_VIEW(MarkedTurning, KEEL_WRITE(Rotation, rot), KEEL_READ(Velocity, vel), KEEL_WITH(Mark0));
KEEL_VIEW(Aiming, KEEL_WRITE(Rotation, rot), KEEL_READ(Position, pos),
          KEEL_READ(Cooldown, cooldown), KEEL_WITH(Enemy));
KEEL_VIEW(Placing, KEEL_WRITE(Transform, transform), KEEL_READ(Position, pos),
          KEEL_OPTIONAL(KEEL_READ(Rotation, rot)));
KEEL_VIEW(Enclosing, KEEL_WRITE(Bounds, bounds), KEEL_READ(Position, pos), KEEL_WITHOUT(Anchored));
KEEL_VIEW(Reloading, KEEL_WRITE(Cooldown, cooldown), KEEL_READ(Key, key));
KEEL_VIEW(Repairing, KEEL_WRITE(Armour, armour), KEEL_READ(Cooldown, cooldown),
          KEEL_WITH(Anchored));
KEEL_VIEW(Scorching, KEEL_WRITE(Life, life), KEEL_READ(Burning, burning),
          KEEL_OPTIONAL(KEEL_READ(Armour, armour)));
KEEL_VIEW(Recovering, KEEL_WRITE(Life, life), KEEL_READ(Cooldown, cooldown), KEEL_WITHOUT(Burning));
KEEL_VIEW(Shading, KEEL_WRITE(Tint, tint), KEEL_READ(Life, life));
KEEL_VIEW(MarkedShading, KEEL_WRITE(Tint, tint), KEEL_READ(Life, life), KEEL_WITHOUT(Mark1));
KEEL_VIEW(Glowing, KEEL_WRITE(Tint, tint), KEEL_READ(Burning, burning));
KEEL_VIEW(MarkedGlowing, KEEL_WRITE(Tint, tint), KEEL_READ(Burning, burning), KEEL_WITH(Mark2));
KEEL_VIEW(Fading, KEEL_WRITE(Tint, tint), KEEL_READ(Bounds, bounds),
          KEEL_READ(Transform, transform));

BENCH_HOT static void wander(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Wandering, m)
        lived_wander(m.count, m.force, m.key);
}

BENCH_HOT static void chase(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Chasing, m)
        lived_chase(m.count, m.force, m.pos);
}

BENCH_HOT static void accelerate(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Accelerating, m)
        lived_accelerate(m.count, m.vel, m.force, m.armour);
}

BENCH_HOT static void travel(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Travelling, m)
        lived_move(m.count, m.pos, m.vel);
}

BENCH_HOT static void turn(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Turning, m)
        lived_turn(m.count, m.rot, m.vel);
}

BENCH_HOT static void turn_marked(keel_ctx *ctx)
{
    KEEL_EACH(ctx, MarkedTurning, m)
        lived_turn(m.count, m.rot, m.vel);
}

BENCH_HOT static void aim(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Aiming, m)
        lived_aim(m.count, m.rot, m.pos, m.cooldown);
}

BENCH_HOT static void place(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Placing, m)
        lived_place(m.count, m.transform, m.pos, m.rot);
}

BENCH_HOT static void enclose(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Enclosing, m)
        lived_enclose(m.count, m.bounds, m.pos);
}

BENCH_HOT static void reload(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Reloading, m)
        lived_reload(m.count, m.cooldown, m.key);
}

BENCH_HOT static void repair(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Repairing, m)
        lived_repair(m.count, m.armour, m.cooldown);
}

BENCH_HOT static void burn(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Scorching, m)
        lived_burn(m.count, m.life, m.burning, m.armour);
}

BENCH_HOT static void heal(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Recovering, m)
        lived_heal(m.count, m.life, m.cooldown);
}

BENCH_HOT static void shade(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Shading, m)
        lived_shade(m.count, m.tint, m.life);
}

BENCH_HOT static void shade_marked(keel_ctx *ctx)
{
    KEEL_EACH(ctx, MarkedShading, m)
        lived_shade(m.count, m.tint, m.life);
}

BENCH_HOT static void glow(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Glowing, m)
        lived_glow(m.count, m.tint, m.burning);
}

BENCH_HOT static void glow_marked(keel_ctx *ctx)
{
    KEEL_EACH(ctx, MarkedGlowing, m)
        lived_glow(m.count, m.tint, m.burning);
}

BENCH_HOT static void fade(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Fading, m)
        lived_fade(m.count, m.tint, m.bounds, m.transform);
}

#define ADD_LIGHT(run, View)                                                         \
    KEEL_SYSTEM(frame, run, .split = KEEL_VIEW_OF(View), .confined = bench.confined, \
                .never_fails = bench.confined)

static void add_light_systems(void)
{
    ADD_LIGHT(wander, Wandering);
    ADD_LIGHT(chase, Chasing);
    ADD_LIGHT(accelerate, Accelerating);
    ADD_LIGHT(travel, Travelling);
    if (bench.marked)
        ADD_LIGHT(turn_marked, MarkedTurning);
    else
        ADD_LIGHT(turn, Turning);
    ADD_LIGHT(aim, Aiming);
    ADD_LIGHT(place, Placing);
    ADD_LIGHT(enclose, Enclosing);
    ADD_LIGHT(reload, Reloading);
    ADD_LIGHT(repair, Repairing);
    ADD_LIGHT(burn, Scorching);
    ADD_LIGHT(heal, Recovering);
    if (bench.marked)
        ADD_LIGHT(shade_marked, MarkedShading);
    else
        ADD_LIGHT(shade, Shading);
    if (bench.marked)
        ADD_LIGHT(glow_marked, MarkedGlowing);
    else
        ADD_LIGHT(glow, Glowing);
    ADD_LIGHT(fade, Fading);
}

/* Structural change. */

KEEL_VIEW(Keyed, KEEL_READ(Key, key));
KEEL_VIEW(Flammable, KEEL_READ(Key, key), KEEL_OPTIONAL(KEEL_READ(Burning, burning)));

typedef keel_entity (*spawn_fn)(keel_ctx *ctx, const keel_value *values, size_t value_count);

static inline void spawn(keel_ctx *ctx, Key key, spawn_fn spawn_values)
{
    lived_entity entity;
    lived_make_entity(key, &entity);
    keel_value values[LIVED_TYPES];
    size_t count = 0;
    for (uint32_t left = lived_types_of(entity.combination); left;) {
        lived_type type = lived_take_type(&left);
        values[count++] =
            (keel_value){types[type], type < LIVED_VALUE_TYPES ? lived_value(&entity, type) : NULL};
    }
    spawn_values(ctx, values, count);
}

BENCH_HOT static void replace(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Keyed, m) {
        lived_scan scan = {.pick = lived_replaced, .keys = m.key, .count = m.count};
        while (lived_scan_next(&scan)) {
            keel_command_despawn(ctx, m.entities[scan.row]);
            spawn(ctx, lived_next_key(m.key[scan.row]), keel_command_spawn);
        }
    }
}

BENCH_HOT static void toggle(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Flammable, m) {
        lived_scan scan = {.pick = lived_toggled, .keys = m.key, .count = m.count};
        while (lived_scan_next(&scan)) {
            keel_entity entity = m.entities[scan.row];
            if (m.burning)
                KEEL_COMMAND_DELETE(ctx, entity, Burning);
            else
                keel_command_set(ctx, entity, VALUE(Burning, lived_burning(m.key[scan.row])));
        }
    }
}

static void set_up(void)
{
    create_world();
    for (size_t i = 0; i < bench.size; i++)
        spawn(world, lived_first_key(i), keel_entity_spawn);
    must(keel_ctx_status(world));
    if (bench.variant == BENCH_LAMBDAS)
        add_light_lambdas(frame);
    else
        add_light_systems();
    if (bench.changes_per_mille) {
        KEEL_SYSTEM(frame, replace, .split = KEEL_VIEW_OF(Keyed), .commands = true);
        KEEL_SYSTEM(frame, toggle, .split = KEEL_VIEW_OF(Flammable), .commands = true);
    }
}

static void set_up_replacement(void)
{
    set_up();
    replacement = keel_workload_create(world, "replacement");
    KEEL_SYSTEM(replacement, replace, .split = KEEL_VIEW_OF(Keyed), .commands = true);
}

static void next_frame(void)
{
    lived_next_frame();
    run_frame();
}

#ifdef HAVE_INSPECT
static keel_inspector *inspector;

static void set_up_inspected(void)
{
    set_up();
    inspector = keel_inspector_start(world, NULL);
    if (!inspector)
        bench_fail(keel_error_message());
}

static void next_inspected_frame(void)
{
    if (keel_inspector_update(inspector))
        next_frame();
}
#endif

static void replace_all(void)
{
    lived_next_frame_replacing_all();
    must(keel_workload_run(replacement));
}

static uint64_t checksum_lived_in(void)
{
    uint64_t sum = 0;
    for (lived_type type = 0; type < LIVED_TYPES; type++) {
        keel_column column = keel_storage_column(world, types[type]);
        size_t size = lived_types[type].size;
        for (size_t i = 0; i < column.count; i++)
            sum += lived_hash(*KEEL_GET(world, column.entities[i], Key), type,
                              size ? (const char *)column.values + i * size : NULL);
    }
    must(keel_ctx_status(world));
    return sum;
}

static const bench_case cases[] = {
    {"lived-in-still", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-hot", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-small", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
#ifdef HAVE_INSPECT
    {"inspector-idle", set_up_inspected, checksum_lived_in, {{BENCH_TIMED, next_inspected_frame}}},
#endif
    {"lived-in-many", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-1m", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"pipeline", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"create-queued",
     set_up_replacement,
     checksum_lived_in,
     {{BENCH_UNTIMED, next_frame}, {BENCH_TIMED, replace_all}}},
};

const bench_driver lived_in_rows = {cases, BENCH_COUNT(cases), NULL};
