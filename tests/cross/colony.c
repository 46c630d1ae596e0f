/* Building the colony, and what its timers do. */
#include "tests/cross/colony.h"

#include "tests/support/test.h"

#include <stdio.h>

enum {
    FOUNDERS = 700
};

keel_random colony_random(keel_ctx *ctx, const char *purpose, keel_entity entity)
{
    return keel_random_make(keel_random_stream_make(7, purpose, keel_clock_read(ctx).steps),
                            entity.bits);
}

void colony_note(keel_ctx *ctx, uint64_t number)
{
    Chronicle *chronicle = KEEL_GET_UNIQUE_MUTABLE(ctx, Chronicle);
    number ^= *chronicle;
    *chronicle = test_random(&number);
}

static keel_entity hatch(keel_world *world, keel_random *random)
{
    Body body = {.flying = keel_random_chance(random, 0.2)};
    body.x = keel_random_uniform(random) * COLONY_SIDE;
    body.y = keel_random_uniform(random) * COLONY_SIDE;
    Life life = {.born = -(int64_t)keel_random_below(random, (uint64_t)1 << 40),
                 .luck = {-3, 0, 3}};
    /* The last two bytes are negative where a char has a sign. */
    snprintf(life.name, sizeof life.name, "%02u\xc3\xa9",
             (unsigned)keel_random_below(random, 99) % 99);
    keel_entity ant =
        KEEL_SPAWN_KIND(world, Ant, KEEL_VALUE_AT(Body, &body), KEEL_VALUE_AT(Life, &life));
    if (keel_random_chance(random, 0.8))
        CHECK_OK(KEEL_SET(world, ant, Motion, (float)keel_random_normal(random, 0, 2), 0.7F));
    if (keel_random_chance(random, 0.3))
        CHECK_OK(KEEL_SET(world, ant, Traits));
    double delay = keel_random_exponential(random, 20);
    life.next_litter = KEEL_AFTER(world, ant, delay, Litter, 1, delay);
    CHECK_OK(keel_component_set(world, ant, KEEL_VALUE_AT(Life, &life)));
    return ant;
}

static void give_birth(keel_world *world, keel_entity mother, const void *event, void *user)
{
    (void)user;
    const Litter *litter = event;
    keel_random random = colony_random(world, "birth", mother);
    colony_note(world, mother.bits);
    KEEL_GET_MUTABLE(world, mother, Life)->litters++;
    for (unsigned i = 0; i < litter->size; i++) {
        keel_entity child = hatch(world, &random);
        CHECK_OK(keel_entity_attach(world, child, mother));
        CHECK_OK(KEEL_SET_LINK(world, child, mother, Trusts, (float)litter->vigour,
                               keel_clock_time(world)));
    }
}

/* Three of these fall on each fourth step, and their phases order them. */
static void change_season(keel_world *world, keel_entity ant, const void *event, void *user)
{
    (void)event;
    const colony *self = user;
    keel_random random = colony_random(world, "season", ant);
    colony_note(world, ant.bits);
    colony_note(world, KEEL_TALLY_COUNT(world, self->moods, KEEL_IS(Mood, -2)));
    keel_entity chosen =
        keel_query_sample(world, KEEL_QUERY(Ant, KEEL_BETWEEN(Mood, -2, 0)), &random);
    colony_note(world, chosen.bits);
    CHECK_OK(keel_timer_cancel(world, KEEL_GET(world, chosen, Life)->next_litter));
    CHECK_OK(keel_entity_disable(world, chosen));
}

void colony_open(colony *self, unsigned threads)
{
    keel_world *world = self->world = KEEL_WORLD(.threads = threads, .force_sharing = true);
    self->grid = keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 0.8,
                                            .period = {COLONY_SIDE, COLONY_SIDE}));
    REQUIRE(world && self->grid);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Ant, KEEL_KEY(Mood)));
    self->moods = KEEL_TALLY(world, "moods", Ant, KEEL_KEY(Mood));
    REQUIRE(self->moods);
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Litter), give_birth, NULL));
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Season), change_season, self));
    colony_add_systems(self);
}

void colony_populate(colony *self)
{
    keel_world *world = self->world;
    keel_random random = colony_random(world, "founders", KEEL_NO_ENTITY);
    CHECK_OK(KEEL_SET_UNIQUE(world, Chronicle, 1));
    keel_entity ants[FOUNDERS];
    for (size_t i = 0; i < FOUNDERS; i++)
        ants[i] = hatch(world, &random);
    CHECK_OK(keel_random_shuffle(&random, ants, FOUNDERS, sizeof *ants));
    /* The queen's list of links is long enough to get a table. */
    CHECK_OK(keel_entity_set_name(world, ants[0], "queen"));
    for (size_t i = 1; i < FOUNDERS; i++) {
        CHECK_OK(KEEL_SET_LINK(world, ants[i], ants[i % 2 ? 0 : i / 2], Trusts, (float)i / 7, -1));
        CHECK_OK(KEEL_SET_LINK(world, ants[i], ants[i / 3], Knows));
    }
    for (keel_phase phase = KEEL_PHASE_LAST; phase >= KEEL_PHASE_FIRST; phase--) {
        keel_entity herald = KEEL_SPAWN(world);
        CHECK(KEEL_TIMER(world, .event = KEEL_VALUE(Season), .entity = herald, .delay = 1.2,
                         .period = 1.2, .phase = phase)
                  .bits[0]);
    }
}

void colony_run(colony *self, uint64_t steps)
{
    CHECK_OK(keel_driver_run_steps(
        self->world, KEEL_DESC(keel_driver_desc, .step = self->step, .step_time = 0.3), steps));
}

void colony_close(colony *self)
{
    CHECK_OK(keel_world_destroy(self->world));
    keel_grid_destroy(self->grid);
}
