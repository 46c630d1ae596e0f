/* One step of the pasture. Each system is serial code; Keel finds out which may overlap.
 *
 * No animal writes to another. It sends an event to the cell or the animal that it wants, and the
 * owner of that inbox settles the claims, so all of this runs in slices on every core. */
#include "model.h"

typedef keel_entity Claim; /* To a cell: this sheep stands here. */
typedef keel_entity Bite;  /* To a sheep: this wolf has caught it. */
typedef Energy Meal;       /* To an animal. */
KEEL_EVENT(Claim);
KEEL_EVENT(Bite);
KEEL_EVENT(Meal);

typedef int64_t Births;
typedef int64_t Growth; /* Of the number of cells with tall grass. */
KEEL_REDUCTION(Births);
KEEL_REDUCTION(Growth);

static keel_random_stream stream_of(const Field *field, const char *name)
{
    return keel_random_stream_make(field->seed, name, field->step);
}

static Cell cell_at(const Field *field, Position position)
{
    return position.y * field->size + position.x;
}

/* A seeded draw among the claimants in an inbox, which is not empty. */
static keel_entity draw_one(keel_log inbox, keel_random random)
{
    const keel_entity *claimants = inbox.values;
    return claimants[inbox.count > 1 ? keel_random_below(&random, inbox.count) : 0];
}

/* ---- Grass ---- */

KEEL_VIEW(Turf, KEEL_WRITE(Bare, bare), KEEL_WRITE_SOME(Grass, grass));

static void regrow(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Turf, t, i)
        if (t.bare[i] && --t.bare[i] == 0)
            *KEEL_MODIFY(t, grass, i) = true;
}

KEEL_VIEW(Meadow, KEEL_READ(Cell, cell), KEEL_NESTED(Turf, turf), KEEL_READ(Field, field));

static void graze(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(KEEL_GET_UNIQUE(ctx, Field), "grazing");
    KEEL_EACH_ROW(ctx, Meadow, m, i) {
        if (!m.turf.grass[i])
            continue;
        keel_log claims = keel_event_read_inbox_key(ctx, m.cell[i], KEEL_TYPE(Claim));
        if (!claims.count)
            continue;
        KEEL_SEND(ctx, draw_one(claims, keel_random_make(stream, m.cell[i])), Meal, GRASS_ENERGY);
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

static uint16_t step_from(uint16_t coordinate, uint64_t way, uint32_t size)
{
    uint32_t moved = coordinate + (uint32_t)way;
    return (uint16_t)(moved == 0 ? size - 1 : moved > size ? 0 : moved - 1);
}

static void wander(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(KEEL_GET_UNIQUE(ctx, Field), "wandering");
    KEEL_EACH_ROW(ctx, Wandering, w, i) {
        keel_random random = keel_random_make(stream, w.entities[i].bits);
        uint64_t way = keel_random_below(&random, 9);
        w.at[i].x = step_from(w.at[i].x, way % 3, w.field->size);
        w.at[i].y = step_from(w.at[i].y, way / 3, w.field->size);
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
    keel_random_stream stream = stream_of(KEEL_GET_UNIQUE(ctx, Field), "hunting");
    KEEL_EACH_ROW(ctx, Pack, p, i) {
        keel_random random = keel_random_make(stream, p.entities[i].bits);
        if (!keel_random_chance(&random, CATCH_CHANCE))
            continue;
        keel_log sheep =
            keel_event_read_inbox_key(ctx, cell_at(p.field, p.at[i]), KEEL_TYPE(Claim));
        if (sheep.count)
            KEEL_SEND(ctx, draw_one(sheep, random), Bite, p.entities[i].bits);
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

static void fall_prey(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(KEEL_GET_UNIQUE(ctx, Field), "sharing");
    KEEL_EACH_ROW(ctx, Living, l, i) {
        keel_entity self = l.entities[i];
        keel_log bites = keel_event_read_inbox(ctx, self, KEEL_TYPE(Bite));
        if (!bites.count)
            continue;
        KEEL_SEND(ctx, draw_one(bites, keel_random_make(stream, self.bits)), Meal, SHEEP_ENERGY);
        l.energy[i] = -GRASS_ENERGY; /* Past saving by its last meal. */
    }
}

static void digest(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Living, l, i)
        KEEL_EACH_INBOX(ctx, l.entities[i], Meal, meal)
            l.energy[i] += *meal;
}

KEEL_VIEW(Breeding, KEEL_WRITE(Energy, energy), KEEL_READ(Position, at), KEEL_READ(Field, field));

static void breed(keel_ctx *ctx)
{
    keel_random_stream stream = stream_of(KEEL_GET_UNIQUE(ctx, Field), "breeding");
    Births births = 0;
    KEEL_EACH_ROW(ctx, Breeding, b, i) {
        keel_random random = keel_random_make(stream, b.entities[i].bits);
        if (b.energy[i] < BREEDING_ENERGY || !keel_random_chance(&random, BREEDING_CHANCE))
            continue;
        b.energy[i] /= 2;
        KEEL_COMMAND_SPAWN(
            ctx, KEEL_VALUE_AT(Position, &b.at[i]), KEEL_VALUE_AT(Energy, &b.energy[i]),
            KEEL_HAS(ctx, b.entities[i], Wolf) ? KEEL_VALUE(Wolf) : KEEL_VALUE(Sheep));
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

/* Each figure has a source of its own, so that they check one another. */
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
    keel_workload *step = keel_workload_create(world, "step");
    KEEL_SYSTEM(step, regrow, .split = KEEL_VIEW_OF(Turf));
    KEEL_SYSTEM(step, wander, .split = KEEL_VIEW_OF(Wandering));
    KEEL_SYSTEM(step, tire, .split = KEEL_VIEW_OF(Living));
    KEEL_SYSTEM(step, claim_grass, .split = KEEL_VIEW_OF(Flock),
                .uses = KEEL_USES(KEEL_EMITS(Claim)));
    KEEL_SYSTEM(step, graze, .split = KEEL_VIEW_OF(Meadow),
                .uses = KEEL_USES(KEEL_READS_INBOX(Claim), KEEL_EMITS(Meal)));
    KEEL_SYSTEM(step, survey, .split = KEEL_VIEW_OF(Altered),
                .uses = KEEL_USES(KEEL_EMITS(Growth)));
    KEEL_SYSTEM(step, hunt, .split = KEEL_VIEW_OF(Pack),
                .uses = KEEL_USES(KEEL_READS_INBOX(Claim), KEEL_EMITS(Bite)));
    KEEL_SYSTEM(step, fall_prey, .split = KEEL_VIEW_OF(Living),
                .uses = KEEL_USES(KEEL_READS(Field), KEEL_READS_INBOX(Bite), KEEL_EMITS(Meal)));
    KEEL_SYSTEM(step, digest, .split = KEEL_VIEW_OF(Living),
                .uses = KEEL_USES(KEEL_READS_INBOX(Meal)));
    KEEL_SYSTEM(step, breed, .split = KEEL_VIEW_OF(Breeding), .commands = true,
                .uses = KEEL_USES(KEEL_READS(Wolf), KEEL_EMITS(Births)));
    KEEL_SYSTEM(step, die, .split = KEEL_VIEW_OF(Mortal), .commands = true);
    keel_workload_add_flush(step);
    KEEL_SYSTEM(step, take_census, .view = KEEL_VIEW_OF(Books),
                .uses = KEEL_USES(KEEL_READS(Sheep), KEEL_READS(Wolf), KEEL_READS_REMOVED(Energy)));
    return step;
}
