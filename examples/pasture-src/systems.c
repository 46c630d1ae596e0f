/* One step of the pasture. Each system is serial code; Keel finds out which may overlap.
 *
 * No animal writes to another. It sends an event to the cell or the animal that it wants, and a
 * later system picks a winner from that inbox. So every system but the census can be split. */
#include "model.h"

typedef keel_entity Claim; /* To a cell: this sheep stands here. */
typedef keel_entity Bite;  /* To a sheep: this wolf has caught it. */
KEEL_EVENT(Claim);
KEEL_EVENT(Bite);

typedef int64_t Births;
typedef int64_t Growth; /* The change in the number of cells with tall grass. */
KEEL_REDUCTION(Births);
KEEL_REDUCTION(Growth);

static keel_random_stream stream_of(keel_ctx *ctx, const char *name)
{
    const Field *field = KEEL_GET_UNIQUE(ctx, Field);
    return keel_random_stream_make(field->seed, name, field->step);
}

static Cell cell_at(const Field *field, Position position)
{
    return position.y * field->size + position.x;
}

/* Picks one of the claimants at random. There must be at least one. */
static keel_entity draw_one(const keel_entity *claimants, size_t count, keel_random random)
{
    return claimants[count > 1 ? keel_random_below(&random, count) : 0];
}

/* ---- Grass ---- */

KEEL_VIEW(Turf, KEEL_WRITE(Bare, bare), KEEL_WRITE_SOME(Grass, grass));

static void regrow(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Turf, t, i) {
        if (t.bare[i] == 1)
            *KEEL_MODIFY(t, grass, i) = true;
        t.bare[i] -= t.bare[i] != 0;
    }
}

KEEL_VIEW(Meadow, KEEL_OPTIONAL(KEEL_INBOX_KEY(Claim, claims, Cell, cell)),
          KEEL_NESTED(Turf, turf));

static void graze(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(ctx, "grazing");
    KEEL_EACH_ROW(ctx, Meadow, m, i) {
        size_t contenders = m.turf.grass[i] * m.claims[i].count;
        if (!contenders)
            continue;
        keel_entity sheep =
            draw_one(m.claims[i].events, contenders, keel_random_make(stream, m.cell[i]));
        KEEL_ACCUMULATE(ctx, sheep, Energy, GRASS_ENERGY);
        *KEEL_MODIFY(m.turf, grass, i) = false;
        m.turf.bare[i] = REGROWTH_STEPS;
    }
}

/* Only the cells that grew or were eaten. */
KEEL_VIEW(Altered, KEEL_MODIFIED(Grass), KEEL_READ(Grass, grass), KEEL_WRITE(Surveyed, surveyed));

static void survey(keel_ctx *ctx)
{
    Growth growth = 0;
    KEEL_EACH_ROW(ctx, Altered, a, i) {
        growth += a.grass[i] - a.surveyed[i];
        a.surveyed[i] = a.grass[i];
    }
    Growth *part = KEEL_PART(ctx, Growth);
    if (part)
        *part = growth;
}

/* ---- Moving and hunting ---- */

KEEL_VIEW(Wandering, KEEL_WRITE(Position, at), KEEL_READ(Field, field));

/* A `way` of 0, 1 or 2 moves by -1, 0 or 1, and wraps round at the edges. */
static uint16_t step_from(uint16_t coordinate, uint32_t way, uint32_t size)
{
    uint32_t moved = coordinate + way;
    return (uint16_t)(moved == 0 ? size - 1 : moved > size ? 0 : moved - 1);
}

static void wander(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(ctx, "wandering");
    KEEL_EACH(ctx, Wandering, w) {
        uint32_t *ways = keel_ctx_scratch(ctx, w.count * sizeof *ways);
        if (keel_random_below_many(stream, &w.entities->bits, w.count, 9, ways) != KEEL_OK)
            return;
        for (size_t i = 0; i < w.count; i++) {
            w.at[i].x = step_from(w.at[i].x, ways[i] % 3, w.field->size);
            w.at[i].y = step_from(w.at[i].y, ways[i] / 3, w.field->size);
        }
    }
}

KEEL_VIEW(Flock, KEEL_WITH(Sheep), KEEL_READ(Position, at), KEEL_READ(Field, field));

static void claim_grass(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Flock, f, i)
        KEEL_SEND_KEY(ctx, cell_at(f.field, f.at[i]), Claim, f.entities[i].bits);
}

KEEL_VIEW(Pack, KEEL_WITH(Wolf), KEEL_READ(Position, at), KEEL_READ(Field, field));

static void hunt(keel_ctx *ctx)
{
    keel_random_stream catching = stream_of(ctx, "catching"), choosing = stream_of(ctx, "choosing");
    KEEL_EACH(ctx, Pack, p) {
        bool *catches = keel_ctx_scratch(ctx, p.count * sizeof *catches);
        if (keel_random_chance_many(catching, &p.entities->bits, p.count, CATCH_CHANCE, catches) !=
            KEEL_OK)
            return;
        for (size_t i = 0; i < p.count; i++) {
            if (!catches[i])
                continue;
            keel_log sheep =
                keel_event_read_inbox_key(ctx, cell_at(p.field, p.at[i]), KEEL_TYPE(Claim));
            keel_random random = keel_random_make(choosing, p.entities[i].bits);
            if (sheep.count)
                KEEL_SEND(ctx, draw_one(sheep.values, sheep.count, random), Bite,
                          p.entities[i].bits);
        }
    }
}

/* ---- Energy, births and deaths ---- */

KEEL_VIEW(Living, KEEL_WRITE(Energy, energy));

static void tire(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Living, l)
        for (size_t i = 0; i < l.count; i++)
            l.energy[i]--;
}

/* Only the sheep that were caught. */
KEEL_VIEW(Bitten, KEEL_INBOX(Bite, bites), KEEL_WRITE(Energy, energy));

static void fall_prey(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(ctx, "sharing");
    KEEL_EACH_ROW(ctx, Bitten, b, i) {
        keel_random random = keel_random_make(stream, b.entities[i].bits);
        KEEL_ACCUMULATE(ctx, draw_one(b.bites[i].events, b.bites[i].count, random), Energy,
                        SHEEP_ENERGY);
        b.energy[i] = 0;
    }
}

KEEL_VIEW(Breeding, KEEL_WRITE(Energy, energy), KEEL_READ(Position, at),
          KEEL_OPTIONAL(KEEL_READ(Wolf, wolf)));

static void breed(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(ctx, "breeding");
    Births births = 0;
    KEEL_EACH_ROW(ctx, Breeding, b, i) {
        if (b.energy[i] < BREEDING_ENERGY)
            continue;
        keel_random random = keel_random_make(stream, b.entities[i].bits);
        if (!keel_random_chance(&random, BREEDING_CHANCE))
            continue;
        b.energy[i] /= 2;
        KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE_AT(Position, &b.at[i]),
                           KEEL_VALUE_AT(Energy, &b.energy[i]),
                           b.wolf ? KEEL_VALUE(Wolf) : KEEL_VALUE(Sheep));
        births++;
    }
    Births *part = KEEL_PART(ctx, Births);
    if (part)
        *part = births;
}

KEEL_VIEW(Mortal, KEEL_READ(Energy, energy));

static void die(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Mortal, m, i)
        if (m.energy[i] <= 0)
            keel_command_despawn(ctx, m.entities[i]);
}

/* ---- The step ---- */

KEEL_VIEW(Books, KEEL_WRITE(Census, census), KEEL_WRITE(Field, field), KEEL_READ(Births, births),
          KEEL_READ(Growth, growth));

/* Populations, births and deaths are counted independently, so a test can check that they add up.
 */
static void take_census(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Books, b) {
        b.census->sheep = (int64_t)keel_storage_column(ctx, KEEL_TYPE(Sheep)).count;
        b.census->wolves = (int64_t)keel_storage_column(ctx, KEEL_TYPE(Wolf)).count;
        b.census->grass += *b.growth;
        b.census->births += *b.births;
        b.census->deaths += (int64_t)keel_storage_read_removed(ctx, KEEL_TYPE(Energy)).count;
        b.field->step++;
    }
}

keel_workload *pasture_workload_create(keel_world *world)
{
    keel_storage_track(world, KEEL_TYPE(Grass), KEEL_TRACK_MODIFIED);
    const keel_use *feeds = KEEL_USES(KEEL_READS(Field), KEEL_ACCUMULATES(Energy, SUM));
    keel_workload *step = keel_workload_create(world, "step");
    KEEL_SYSTEM(step, regrow, .split = KEEL_VIEW_OF(Turf));
    KEEL_SYSTEM(step, wander, .split = KEEL_VIEW_OF(Wandering));
    KEEL_SYSTEM(step, tire, .split = KEEL_VIEW_OF(Living));
    KEEL_SYSTEM(step, claim_grass, .split = KEEL_VIEW_OF(Flock),
                .uses = KEEL_USES(KEEL_EMITS(Claim)));
    KEEL_SYSTEM(step, graze, .split = KEEL_VIEW_OF(Meadow), .uses = feeds);
    KEEL_SYSTEM(step, survey, .split = KEEL_VIEW_OF(Altered),
                .uses = KEEL_USES(KEEL_EMITS(Growth)));
    KEEL_SYSTEM(step, hunt, .split = KEEL_VIEW_OF(Pack),
                .uses = KEEL_USES(KEEL_READS_INBOX(Claim), KEEL_EMITS(Bite)));
    KEEL_SYSTEM(step, fall_prey, .split = KEEL_VIEW_OF(Bitten), .uses = feeds);
    KEEL_SYSTEM(step, breed, .split = KEEL_VIEW_OF(Breeding), .commands = true,
                .uses = KEEL_USES(KEEL_READS(Field), KEEL_EMITS(Births)));
    KEEL_SYSTEM(step, die, .split = KEEL_VIEW_OF(Mortal), .commands = true);
    keel_workload_add_flush(step);
    KEEL_SYSTEM(step, take_census, .view = KEEL_VIEW_OF(Books),
                .uses = KEEL_USES(KEEL_READS(Sheep), KEEL_READS(Wolf), KEEL_READS_REMOVED(Energy)));
    return step;
}
