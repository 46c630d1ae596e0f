/* The pasture at step 0. */
#include "model.h"

static int64_t sow(keel_world *world, Field field)
{
    keel_random_stream stream = keel_random_stream_make(field.seed, "sowing", 0);
    int64_t tall = 0;
    for (Cell cell = 0; cell < field.size * field.size; cell++) {
        keel_random random = keel_random_make(stream, cell);
        Bare bare = (Bare)keel_random_below(&random, REGROWTH_STEPS);
        keel_entity made = KEEL_SPAWN(world, KEEL_VALUE(Cell, cell), KEEL_VALUE(Bare, bare),
                                      KEEL_VALUE(Grass, !bare), KEEL_VALUE(Surveyed, !bare));
        if (!made.bits)
            break;
        tall += !bare;
    }
    return tall;
}

static int64_t scatter(keel_world *world, Field field, const keel_type *species, double per_cell)
{
    keel_random_stream stream = keel_random_stream_make(field.seed, species->name, 0);
    int64_t count = 0;
    for (Cell cell = 0; cell < field.size * field.size; cell++) {
        keel_random random = keel_random_make(stream, cell);
        if (!keel_random_chance(&random, per_cell))
            continue;
        keel_entity made = KEEL_SPAWN(
            world, (keel_value){.type = species},
            KEEL_VALUE(Position, (uint16_t)(cell % field.size), (uint16_t)(cell / field.size)),
            KEEL_VALUE(Energy, (Energy)keel_random_between(&random, 1, BREEDING_ENERGY)));
        if (!made.bits)
            break;
        count++;
    }
    return count;
}

keel_status pasture_populate(keel_world *world, uint32_t size, uint64_t seed)
{
    Field field = {.seed = seed, .size = size};
    Census census = {.grass = sow(world, field)};
    census.sheep = scatter(world, field, KEEL_TYPE(Sheep), SHEEP_PER_CELL);
    census.wolves = scatter(world, field, KEEL_TYPE(Wolf), WOLVES_PER_CELL);
    census.initial = census.sheep + census.wolves;
    keel_component_set(world, KEEL_NO_ENTITY, KEEL_VALUE_AT(Field, &field));
    keel_component_set(world, KEEL_NO_ENTITY, KEEL_VALUE_AT(Census, &census));
    return keel_ctx_status(world); /* The first failure of any call above. */
}
