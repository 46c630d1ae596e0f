/* The colony's step. Each draw is a statement of its own, as compilers order arguments freely. */
#include "tests/cross/colony.h"
#include "tests/support/test.h"

#include <math.h>
#include <string.h>

KEEL_VIEW(Walkers, KEEL_WRITE(Body, body), KEEL_WRITE(Motion, motion), KEEL_WITHOUT(Resting));
KEEL_VIEW(Placed, KEEL_READ(Body, body), KEEL_WRITE(Cell, cell));
KEEL_VIEW(Gifted, KEEL_WRITE(Traits, traits), KEEL_READ(Health, health));
KEEL_VIEW(Biters, KEEL_READ(Body, body), KEEL_READ(Motion, motion));
KEEL_VIEW(Living, KEEL_WRITE_SOME(Life, life), KEEL_WRITE(Health, health), KEEL_WRITE(Mood, mood));
KEEL_VIEW(Hurt, KEEL_READ(Life, life), KEEL_CHANGED(Life));

static double wrapped(double coordinate)
{
    return coordinate - COLONY_SIDE * floor(coordinate / COLONY_SIDE);
}

static void walk(keel_ctx *ctx)
{
    Totals *totals = KEEL_PART(ctx, Totals);
    KEEL_EACH_ROW(ctx, Walkers, ants, i) {
        keel_random random = colony_random(ctx, "walk", ants.entities[i]);
        Body *body = &ants.body[i];
        Motion *motion = &ants.motion[i];
        float inward = keel_math_atan2f((float)(16 - body->y), (float)(16 - body->x));
        motion->heading += 0.3F * keel_math_sinf(inward - motion->heading) +
                           (float)keel_random_normal(&random, 0, 0.4);
        motion->speed = 0.9F * motion->speed + 0.1F * keel_math_expf(keel_math_cosf(inward));
        body->x = wrapped(body->x + motion->speed * keel_math_cos(motion->heading));
        body->y = wrapped(body->y + motion->speed * keel_math_sin(motion->heading));
        totals->speed += motion->speed;
    }
}

static void find_cells(keel_ctx *ctx)
{
    static const keel_lattice field = {.size = {COLONY_SIDE, COLONY_SIDE},
                                       .periodic = {true, true}};
    KEEL_EACH_ROW(ctx, Placed, ants, i) {
        keel_random random = colony_random(ctx, "cell", ants.entities[i]);
        uint32_t cell =
            keel_lattice_cell(&field, (int64_t)ants.body[i].x - 3, (int64_t)ants.body[i].y, 0);
        uint32_t around[24];
        size_t count = 0;
        keel_lattice_find(&field, cell, (keel_neighbourhood)(ants.cell[i] % 4), 2, around, 24,
                          &count);
        ants.cell[i] = around[keel_random_below(&random, count)];
    }
}

static void draw_reals(keel_random *random, double size, double *reals)
{
    reals[0] += keel_random_lognormal(random, 0.1, 0.8);
    reals[1] += keel_random_gamma(random, size, 1.3);
    reals[2] += keel_random_beta(random, size, 0.6);
    reals[3] += keel_random_weibull(random, size + 0.5, 2);
    reals[4] += keel_random_exponential(random, size);
    reals[5] += keel_math_log(size) * keel_math_expm1(-reals[2]) + keel_math_exp(reals[2]);
    reals[6] += keel_math_pow(size, 0.37) * keel_math_log1p(reals[0]) + sqrt(size);
    reals[7] += keel_math_log_gamma(size) * keel_math_atan2(reals[3], -reals[4]);
}

static void draw_counts(keel_random *random, double size, int64_t *counts)
{
    size_t chosen = 0;
    keel_random_choose(random, (const double[]){0.3, 0, size, 1}, 4, &chosen);
    counts[0] += (int64_t)chosen;
    counts[1] += keel_random_poisson(random, size);
    counts[2] += keel_random_poisson(random, size * 1e10);
    counts[3] += keel_random_binomial(random, 30, size / (size + 2));
    counts[4] += keel_random_binomial(random, (int64_t)1 << 36, size / (size + 2));
    counts[5] += keel_random_geometric(random, 1 / (size + 1));
    counts[6] += keel_random_negative_binomial(random, size, 0.3);
    counts[7] += keel_random_between(random, -((int64_t)1 << 40), 5);
}

static void develop(keel_ctx *ctx)
{
    Totals *totals = KEEL_PART(ctx, Totals);
    KEEL_EACH_ROW(ctx, Gifted, ants, i) {
        keel_random random = colony_random(ctx, "traits", ants.entities[i]);
        Traits *traits = &ants.traits[i];
        double size = 0.05 + fabs(ants.health[i]) * keel_random_uniform(&random);
        draw_reals(&random, size, traits->reals);
        draw_counts(&random, size, traits->counts);
        float small = (float)size;
        traits->single += keel_math_powf(small, 1.1F) * keel_math_logf(small) +
                          keel_math_log1pf(small) * keel_math_expm1f(-small) +
                          keel_math_log_gammaf(small);
        traits->counted--;
        totals->health += ants.health[i];
    }
}

static void locate(keel_ctx *ctx)
{
    const colony *self = keel_ctx_user(ctx);
    keel_column bodies = keel_storage_column(ctx, KEEL_TYPE(Body));
    keel_grid_build(self->grid, ctx,
                    KEEL_DESC(keel_grid_points_desc, .doubles = &((const Body *)bodies.values)->x,
                              .count = bodies.count, .stride = sizeof(Body)));
}

/* Each bites the first neighbour that the grid lists, and feeds one that it trusts. */
static void meet(keel_ctx *ctx)
{
    const colony *self = keel_ctx_user(ctx);
    keel_column bodies = keel_storage_column(ctx, KEEL_TYPE(Body));
    KEEL_EACH_ROW(ctx, Biters, ants, i) {
        keel_entity ant = ants.entities[i];
        keel_random random = colony_random(ctx, "meet", ant);
        uint32_t first = 0;
        size_t count = 0;
        keel_grid_find(self->grid, (const double[]){ants.body[i].x, ants.body[i].y}, 0.8,
                       (uint32_t)(&ants.body[i] - (const Body *)bodies.values), &first, 1, &count);
        if (count) {
            keel_entity other = bodies.entities[first];
            KEEL_SEND(ctx, other, Bite, (uint8_t)count, ants.motion[i].speed * 0.31);
            if (keel_random_chance(&random, 0.1))
                KEEL_COMMAND_SET_LINK(ctx, ant, other, Trusts, ants.motion[i].speed,
                                      keel_clock_time(ctx));
        }
        keel_entity trusted = keel_link_sample(ctx, KEEL_TARGETS(ctx, ant, Trusts),
                                               KEEL_TYPE(Trusts), "weight", &random);
        if (trusted.bits)
            KEEL_ACCUMULATE(ctx, trusted, Health, ants.body[i].x / 301);
    }
}

static void live(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Living, ants, i) {
        keel_entity ant = ants.entities[i];
        keel_random random = colony_random(ctx, "live", ant);
        KEEL_EACH_INBOX(ctx, ant, Bite, bite) {
            ants.health[i] = ants.health[i] * 0.98 - bite->harm;
            KEEL_MODIFY(ants, life, i)->luck[bite->teeth % 3]--;
        }
        if (keel_random_chance(&random, 0.2))
            ants.mood[i] = (Mood)keel_random_between(&random, -2, 2);
        uint64_t fate = keel_random_below(&random, 100);
        if (ants.health[i] < 0 || fate == 0) {
            keel_command_despawn(ctx, ant);
        } else if (fate == 1) {
            Body body = {.x = wrapped(ants.health[i]), .y = 3};
            keel_entity child =
                KEEL_COMMAND_SPAWN_KIND(ctx, Ant, KEEL_VALUE_AT(Body, &body),
                                        KEEL_VALUE(Life, .rival = ant), KEEL_VALUE(Motion, 1, 1));
            KEEL_COMMAND_SET_LINK(ctx, child, ant, Knows);
            KEEL_MODIFY(ants, life, i)->next_litter =
                KEEL_AFTER(ctx, child, 0.9, Litter, 2, body.x);
        } else if (fate == 2) {
            KEEL_COMMAND_SET(ctx, ant, Resting);
        } else if (fate < 20) {
            KEEL_COMMAND_DELETE(ctx, ant, Resting);
        }
    }
}

static void record(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Hurt, ants, i) {
        colony_note(ctx, ants.entities[i].bits);
        keel_links known = KEEL_TARGETS(ctx, ants.entities[i], Knows);
        for (size_t k = 0; k < known.count; k++)
            colony_note(ctx, known.entities[k].bits);
    }
    keel_log dead = keel_entity_read_despawned(ctx);
    for (size_t i = 0; i < dead.count; i++)
        colony_note(ctx, dead.entities[i].bits);
    const Totals *totals = KEEL_GET_UNIQUE(ctx, Totals);
    double sum = totals->health + totals->speed;
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    colony_note(ctx, bits);
}

void colony_add_systems(colony *self)
{
    keel_workload *step = self->step = keel_workload_create(self->world, "step");
    CHECK_OK(KEEL_SYSTEM(step, walk, .split = KEEL_VIEW_OF(Walkers), .grain = 100,
                         .uses = KEEL_USES(KEEL_EMITS(Totals))));
    CHECK_OK(KEEL_SYSTEM(step, find_cells, .split = KEEL_VIEW_OF(Placed), .confined = true));
    CHECK_OK(KEEL_SYSTEM(step, develop, .split = KEEL_VIEW_OF(Gifted),
                         .uses = KEEL_USES(KEEL_EMITS(Totals))));
    CHECK_OK(KEEL_SYSTEM(step, locate, .user = self,
                         .uses = KEEL_USES(KEEL_READS(Body), KEEL_WRITES_RESOURCE("grid"))));
    CHECK_OK(KEEL_SYSTEM(
        step, meet, .user = self, .split = KEEL_VIEW_OF(Biters), .grain = 64, .commands = true,
        .uses = KEEL_USES(KEEL_READS(Body), KEEL_READS(Trusts), KEEL_EMITS(Bite),
                          KEEL_ACCUMULATES(Health, SUM), KEEL_READS_RESOURCE("grid"))));
    CHECK_OK(KEEL_SYSTEM(step, live, .split = KEEL_VIEW_OF(Living), .grain = 90, .commands = true,
                         .uses = KEEL_USES(KEEL_READS_INBOX(Bite))));
    /* It runs in every third step, so a saved colony has changes and deaths that it has not seen.
     */
    CHECK_OK(KEEL_SYSTEM(step, record, .view = KEEL_VIEW_OF(Hurt), .when.every = 3,
                         .uses = KEEL_USES(KEEL_WRITES(Chronicle), KEEL_READS(Totals),
                                           KEEL_READS(Knows), KEEL_READS_DESPAWNED)));
}
