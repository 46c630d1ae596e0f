/* A plug-in that uses each thing that a reload must rebind or convert, in version 1 or 2. */
#include "tests/reload/game.h"

#include <keel/keel.h>
#include <stdio.h>
#include <stdlib.h>

#if EDITION == 1
typedef struct Health {
    int16_t points;
    float armour;
} Health;
KEEL_COMPONENT(Health, points, armour);
#define SHIELD armour
typedef int8_t Amount;
typedef struct Speed {
    float value;
} Speed;
KEEL_COMPONENT(Speed, value);
typedef struct Fuel {
    double litres;
} Fuel;
KEEL_COMPONENT(Fuel, litres);
KEEL_TAG(Unused);
KEEL_KIND(Goblin, KEEL_REQUIRED(Health));
#else
typedef struct Health {
    double regrowth;
    float shield;
    int32_t points;
} Health;
KEEL_COMPONENT(Health, regrowth, shield, points);
#define SHIELD shield
typedef int64_t Amount;
typedef struct Pace {
    float value;
} Pace;
KEEL_COMPONENT(Pace, value);
#define Speed Pace
typedef struct Fuel {
    int32_t millilitres;
} Fuel;
KEEL_COMPONENT(Fuel, millilitres);
typedef int Weather;
KEEL_UNIQUE(Weather);
#endif

typedef struct Hit {
    Amount amount;
} Hit;
KEEL_EVENT(Hit, amount);
typedef Hit Alarm, Echo, Rules, Likes;
KEEL_EVENT(Alarm, amount);
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_LOCAL, Echo, amount);
KEEL_UNIQUE(Rules, amount);
KEEL_LINK(0, Likes, amount);

/* It can be neither saved nor copied. */
typedef struct Sprite {
    int *pixel;
} Sprite;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Sprite);

typedef Sprite Bag;
KEEL_COMPONENT(Bag);

typedef int Strength;
static Strength strength(const Health *health)
{
    return health->points * EDITION;
}
KEEL_DERIVED(Strength, strength, Health);

KEEL_KIND(Orc, KEEL_REQUIRED(Health), KEEL_DEFAULT(Speed, 10 * EDITION));
KEEL_VIEW(Hurt, KEEL_READ(Health, health), KEEL_MODIFIED(Health));
KEEL_VIEW(Orcs, KEEL_WITH(Orc));

/* ---- A type that points into itself, with hooks of its own ---- */

typedef struct Ring {
    struct Ring *self;
    int number, moved_by;
} Ring;

static void construct_ring(void *user, void *value)
{
    (void)user;
    *(Ring *)value = (Ring){value, 40 + EDITION, 0};
    game.alive++;
}

static void move_ring(void *user, void *to, void *from)
{
    construct_ring(user, to);
    CHECK(((Ring *)from)->self == from);
    *(Ring *)to = (Ring){to, ((Ring *)from)->number, EDITION};
}

static keel_status copy_ring(void *user, void *copy, const void *value)
{
    move_ring(user, copy, (void *)value);
    return KEEL_OK;
}

static void destroy_ring(void *user, void *value)
{
    (void)user;
    CHECK(((Ring *)value)->self == value);
    ((Ring *)value)->self = NULL;
    game.alive--;
}

static const keel_type ring = {.struct_size = sizeof ring,
                               .name = "Ring",
                               .size = sizeof(Ring),
                               .hooks =
                                   &(const keel_hooks_desc){.struct_size = sizeof(keel_hooks_desc),
                                                            .construct = construct_ring,
                                                            .move = move_ring,
                                                            .copy = copy_ring,
                                                            .destroy = destroy_ring}};

/* ---- Types that depend on the twist ---- */

static keel_type opaque = {.name = "Opaque", .size = 8, .flags = KEEL_TYPE_LOCAL};
static const keel_type *last_of_many;

__attribute__((constructor)) static void declare(void)
{
    keel_type_register(&ring);
    opaque.size += game.twist == TWIST_OPAQUE_GROWS ? 8 : 0;
    if (game.twist != TWIST_OPAQUE_GOES)
        keel_type_register(&opaque);
    if (game.twist == TWIST_CHANGES_PLACE)
        keel_type_register(&(keel_type){.name = "Place", .size = 8});
    for (int i = 0; game.twist == TWIST_MANY_TYPES && i < GAME_MANY_TYPES; i++) {
        static char name[32];
        snprintf(name, sizeof name, "Type%d", i);
        last_of_many =
            keel_type_register(&(keel_type){.name = name, .size = (size_t)game.openings});
    }
}

/* ---- Code that a world keeps ---- */

static int *new_int(int value)
{
    int *block = malloc(sizeof *block);
    REQUIRE(block);
    game.alive++;
    *block = value;
    return block;
}

static void free_int(void *block)
{
    game.alive--;
    free(block);
}

static void destroy_bag(void *user, void *value)
{
    (void)user;
    free_int(((Bag *)value)->pixel);
}

static keel_status copy_bag(void *user, void *copy, const void *value)
{
    (void)user;
    ((Bag *)copy)->pixel = new_int(*((const Bag *)value)->pixel);
    return KEEL_OK;
}

static void on_insert(void *user, keel_entity entity, const void *value)
{
    (void)user, (void)entity;
    game.inserts[EDITION] += ((const Health *)value)->SHIELD == 2.5F;
    game.present++;
}

static void on_remove(void *user, keel_entity entity, const void *value)
{
    (void)user, (void)entity;
    game.removes[EDITION] += ((const Health *)value)->SHIELD == 2.5F;
    game.present--;
}

static void ring_alarm(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)world, (void)entity, (void)user;
    game.fired[EDITION] += (int)((const Alarm *)event)->amount;
}

static void observe(keel_ctx *ctx)
{
    game.runs[*(int *)keel_ctx_user(ctx)]++;
    KEEL_EACH_ROW(ctx, Hurt, chunk, i)
        game.modified_rows++;
    KEEL_EACH_EVENT(ctx, Hit, hit)
        game.hits += (long)hit->amount;
    KEEL_EACH_CHANGE(ctx, Health, entity, before, after) {
        game.changes++;
        game.change_sum += 1000L * before->points + after->points;
    }
    game.entered += (int)keel_view_read_entered(ctx, KEEL_VIEW_OF(Orcs)).count;
}

static void end_observing(void *user)
{
    game.cleanups[EDITION]++;
    free_int(user);
}

static bool always(keel_ctx *ctx)
{
    return *(int *)keel_ctx_user(ctx) == EDITION;
}

static void count_run(keel_ctx *ctx)
{
    ++*(int *)keel_ctx_user(ctx);
}

static void add_systems(keel_workload *frame)
{
    KEEL_SYSTEM(frame, observe, .view = KEEL_VIEW_OF(Hurt), .user = new_int(EDITION),
                .cleanup = end_observing, .when.test = always,
                .uses =
                    KEEL_USES(KEEL_READS(Hit), KEEL_READS_CHANGES(Health), KEEL_REACTS_TO(Orcs)));
    keel_system_add(frame, EDITION == 1 ? "dropped" : "added", count_run,
                    KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_READS(Hit)),
                              .user = EDITION == 1 ? &game.dropped_runs : &game.added_runs));
    if (game.twist == TWIST_BAD_SYSTEM)
        keel_system_add(frame, "observe", count_run, NULL);
    if (game.twist == TWIST_CYCLE)
        KEEL_SYSTEM(frame, count_run, .before = KEEL_LABELS("observe"),
                    .after = KEEL_LABELS("observe"));
}

static void handle_wound(keel_world *world, keel_entity orc, const void *before, const void *after,
                         void *user)
{
    (void)world, (void)orc, (void)user;
    game.handled[EDITION] +=
        1000L * ((const Health *)before)->points + ((const Health *)after)->points;
}

static keel_status set_up(keel_world *world, keel_workload *frame)
{
    const keel_hooks_desc owning = {.destroy = destroy_bag, .copy = copy_bag};
    keel_storage_set_hooks(world, KEEL_TYPE(Bag), &owning);
    if (game.twist != TWIST_NO_DESTROY_HOOK)
        keel_storage_set_hooks(world, KEEL_TYPE(Sprite),
                               &(keel_hooks_desc){.destroy = destroy_bag});
    keel_storage_set_hooks(world, KEEL_TYPE(Health),
                           &(keel_hooks_desc){.on_insert = on_insert, .on_remove = on_remove});
    keel_storage_track(world, KEEL_TYPE(Health), KEEL_TRACK_MODIFIED);
    keel_timer_set_handler(world, KEEL_TYPE(Alarm), ring_alarm, NULL);
    keel_timer_set_handler(world, KEEL_TYPE(Echo), ring_alarm, NULL);
    keel_change_set_handler(world, KEEL_TYPE(Health), handle_wound, NULL);
    KEEL_INDEX(world, KEEL_INDEX_FULL, Orc, KEEL_FIELD_KEY(Health, points));
    KEEL_INDEX(world, KEEL_INDEX_COUNT, Orc, KEEL_KEY(Zone));
    if (!KEEL_TALLY(world, "wounds", Orc, KEEL_FIELD_KEY(Health, points)))
        return keel_error_status();
    KEEL_SET_UNIQUE(world, Rules, 1);
#if EDITION == 2
    keel_storage_set_default(world, KEEL_VALUE(Health, .regrowth = 0.5));
    KEEL_SET_UNIQUE(world, Weather, 7);
    keel_group_create(world, KEEL_GROUP(Bag, Fuel));
#endif
    add_systems(frame);
    if (game.twist == TWIST_SET_UP_SPAWNS)
        KEEL_SPAWN(world, KEEL_VALUE(Place, 1));
    return game.twist == TWIST_SET_UP_FAILS ? keel_error_set(KEEL_ERROR_SYSTEM, "no licence")
                                            : KEEL_OK;
}

/* ---- The state ---- */

/* After it, one change, one event, one modified row and one arrival are still to be seen. */
static void populate(keel_world *world)
{
    keel_entity *orcs = game.orcs;
    for (int i = 0; i < GAME_ORCS; i++) {
        if (i == GAME_ORCS - 1)
            CHECK_OK(keel_workload_run(keel_workload_find(world, "frame")));
        orcs[i] =
            KEEL_SPAWN_KIND(world, Orc, KEEL_VALUE(Health, .points = (int16_t)i, .SHIELD = 2.5F),
                            KEEL_VALUE(Place, 3), KEEL_VALUE(Bag, new_int(i)),
                            KEEL_VALUE(Sprite, new_int(-i)), ((keel_value){&ring, NULL}));
        if (i % 2)
            KEEL_SET(world, orcs[i], Fuel, 2);
    }
    CHECK_OK(keel_component_set(world, orcs[0], (keel_value){&opaque, "opaque!"}));
    KEEL_SET(world, orcs[5], Health, .points = 500, .SHIELD = 2.5F);
    KEEL_SET_UNIQUE(world, Rules, -9);
    KEEL_SET_LINK(world, orcs[1], orcs[2], Likes, -3);
    KEEL_SET_LINK(world, orcs[1], orcs[3], Likes, 4);
    KEEL_EMIT(world, Hit, -20);
    KEEL_AFTER(world, orcs[1], 5, Alarm, 100);
    KEEL_AFTER(world, orcs[1], 6, Echo, 11);
    CHECK_OK(keel_ctx_status(world));
}

static void check_orc(keel_world *world, int i)
{
    keel_entity orc = game.orcs[i];
    const Health *health = KEEL_GET(world, orc, Health);
    const Ring *own = keel_component_get(world, orc, &ring);
    REQUIRE(health && own);
    CHECK(health->points == (i == 5 ? 500 : i) && health->SHIELD == 2.5F);
    CHECK(own->self == own && own->number == 41);
    CHECK_EQUAL(*KEEL_GET(world, orc, Strength), health->points * EDITION);
    CHECK_EQUAL(KEEL_GET(world, orc, Speed)->value, 10);
    CHECK_EQUAL(*KEEL_GET(world, orc, Bag)->pixel, i);
    CHECK_EQUAL(*KEEL_GET(world, orc, Sprite)->pixel, -i);
#if EDITION == 2
    CHECK(health->regrowth == 0.5 && own->moved_by == 2);
    CHECK(i % 2 ? KEEL_GET(world, orc, Fuel)->millilitres == 2000 : !KEEL_HAS(world, orc, Fuel));
#endif
}

static void check(keel_world *world)
{
    const keel_entity *orcs = game.orcs;
    for (int i = 0; i < GAME_ORCS; i++)
        check_orc(world, i);
    CHECK_TEXT(keel_component_get(world, orcs[0], &opaque), "opaque!");
    CHECK_EQUAL(KEEL_GET_UNIQUE(world, Rules)->amount, -9);
    CHECK_EQUAL(KEEL_GET_LINK(world, orcs[1], orcs[2], Likes)->amount, -3);
    CHECK_EQUAL(KEEL_LINK_VALUES(KEEL_SOURCES(world, orcs[3], Likes), Likes)->amount, 4);
    const keel_query *wounded = KEEL_QUERY(Orc, KEEL_FIELD_IS(Health, points, 500));
    CHECK_EQUAL(keel_query_index_level(world, wounded), KEEL_INDEX_FULL);
    CHECK_EQUAL(keel_query_next(world, wounded, KEEL_NO_ENTITY).bits, orcs[5].bits);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Orc, KEEL_IS(Zone, 3 + 100 * EDITION))),
                GAME_ORCS);
    CHECK_EQUAL(keel_tally_count(world, keel_tally_find(world, "wounds"),
                                 &KEEL_FIELD_IS(Health, points, 500), 1),
                1);
    CHECK_EQUAL(((const Speed *)keel_kind_find("Orc")->properties[1].default_value)->value,
                10 * EDITION);
    CHECK(game.twist != TWIST_MANY_TYPES || last_of_many->size == (size_t)game.openings);
    CHECK_OK(keel_ctx_status(world));
}

#if EDITION == 1
const game_plugin plugin = {1, NULL, set_up, populate, check};
#else
static keel_status convert_fuel(void *user, void *value, keel_old_value *old)
{
    (void)user;
    double litres = 0;
    KEEL_OLD_GET(old, "litres", litres);
    ((Fuel *)value)->millilitres = (int32_t)(litres * 1000);
    return game.twist == TWIST_CONVERTER_FAILS ? keel_error_set(KEEL_ERROR_LIMIT, "too much fuel")
                                               : KEEL_OK;
}

static const keel_rename renames[] = {{KEEL_TYPE(Pace), NULL, "Speed"},
                                      {KEEL_TYPE(Health), "shield", "armour"}};
static const keel_converter converter = {KEEL_TYPE(Fuel), convert_fuel, false};
static const keel_upgrade_desc upgrade = {sizeof upgrade, renames, 2, &converter, 1, NULL};
const game_plugin plugin = {2, &upgrade, set_up, populate, check};
#endif
