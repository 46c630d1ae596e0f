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

/* Along one axis of the periodic field. */
static uint64_t squared_distance(uint64_t a, uint64_t b, uint32_t size)
{
    uint64_t apart = a > b ? a - b : b - a;
    apart = apart < size - apart ? apart : size - apart;
    return apart * apart;
}

static bool is_in_patch(Field field, const Position *centres, uint32_t patches, Position at)
{
    uint64_t radius = field.size / 16 + 1;
    for (uint32_t i = 0; i < patches; i++)
        if (squared_distance(at.x, centres[i].x, field.size) +
                squared_distance(at.y, centres[i].y, field.size) <=
            radius * radius)
            return true;
    return !patches;
}

static int64_t scatter(keel_world *world, Field field, const Position *centres, uint32_t patches,
                       const keel_type *species, double per_cell)
{
    keel_random_stream stream = keel_random_stream_make(field.seed, species->name, 0);
    int64_t count = 0;
    for (Cell cell = 0; cell < field.size * field.size; cell++) {
        keel_random random = keel_random_make(stream, cell);
        Position at = {(uint16_t)(cell % field.size), (uint16_t)(cell / field.size)};
        if (!keel_random_chance(&random, per_cell) || !is_in_patch(field, centres, patches, at))
            continue;
        keel_entity made = KEEL_SPAWN(
            world, (keel_value){.type = species}, KEEL_VALUE_AT(Position, &at),
            KEEL_VALUE(Energy, (Energy)keel_random_between(&random, 1, BREEDING_ENERGY)));
        if (!made.bits)
            break;
        count++;
    }
    return count;
}

keel_status pasture_populate(keel_world *world, uint32_t size, uint64_t seed, uint32_t patches)
{
    Field field = {.seed = seed, .size = size};
    Position centres[MOST_PATCHES] = {{0}};
    keel_random random = keel_random_make(keel_random_stream_make(seed, "patches", 0), 0);
    for (uint32_t i = 0; i < patches; i++) {
        centres[i].x = (uint16_t)keel_random_below(&random, size);
        centres[i].y = (uint16_t)keel_random_below(&random, size);
    }
    Census census = {.grass = sow(world, field)};
    census.sheep = scatter(world, field, centres, patches, KEEL_TYPE(Sheep), SHEEP_PER_CELL);
    census.wolves = scatter(world, field, centres, patches, KEEL_TYPE(Wolf), WOLVES_PER_CELL);
    census.initial = census.sheep + census.wolves;
    keel_component_set(world, KEEL_NO_ENTITY, KEEL_VALUE_AT(Field, &field));
    keel_component_set(world, KEEL_NO_ENTITY, KEEL_VALUE_AT(Census, &census));
    return keel_ctx_status(world); /* The first failure of any call above. */
}
