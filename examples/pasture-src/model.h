/* The pasture's types and rates, and how to make one. */
#ifndef KEEL_EXAMPLES_PASTURE_MODEL_H
#define KEEL_EXAMPLES_PASTURE_MODEL_H

#include <keel/keel.h>

/* Rates at which both species persist. An animal uses one unit of energy in each step. */
enum {
    REGROWTH_STEPS = 12,
    GRASS_ENERGY = 9,
    SHEEP_ENERGY = 45,
    BREEDING_ENERGY = 120
};
#define LARGEST_SIZE 16384
#define MOST_PATCHES 100
#define SHEEP_PER_CELL 0.4
#define WOLVES_PER_CELL 0.08
#define CATCH_CHANCE 0.07
#define BREEDING_CHANCE 0.1

/* Each cell of the field is an entity. */
typedef uint32_t Cell; /* y * size + x */
typedef bool Grass;    /* Tall enough to eat. */
typedef uint8_t Bare;  /* Steps until the grass is tall again. */
typedef bool Surveyed; /* The Grass that the last survey found. */
KEEL_COMPONENT(Cell);
KEEL_COMPONENT(Grass);
KEEL_COMPONENT(Bare);
KEEL_COMPONENT(Surveyed);

/* Each animal is an entity too. */
typedef struct {
    uint16_t x, y;
} Position;
typedef int32_t Energy;
KEEL_COMPONENT(Position, x, y);
KEEL_COMPONENT(Energy);
KEEL_TAG(Sheep);
KEEL_TAG(Wolf);

typedef struct {
    uint64_t seed, step;
    uint32_t size;
} Field;
typedef struct {
    int64_t sheep, wolves, grass, births, deaths, initial;
} Census;
KEEL_UNIQUE(Field, seed, step, size);
KEEL_UNIQUE(Census, sheep, wolves, grass, births, deaths, initial);

/* Sows the field, and scatters the animals over `patches` round patches. With 0 patches, they start
 * all over the field. */
keel_status pasture_populate(keel_world *world, uint32_t size, uint64_t seed, uint32_t patches);

/* The systems of one step. */
keel_workload *pasture_workload_create(keel_world *world);

/* Exits with a message if this build cannot write pictures. */
void pasture_need_pictures(void);

/* Writes the field as a PNG image, a pixel per cell. */
void pasture_draw(keel_world *world, const char *path);

#endif
