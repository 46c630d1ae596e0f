/* The pasture's rules as a modeller would write them in plain serial C: one array of animals, a
 * list of sheep per cell, and one stream of draws. */
#include "bench/scenes/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SIZE = 512,
    CELLS = SIZE * SIZE,
    MOST_ANIMALS = 4 * CELLS,
    STEPS = 500,
    REGROWTH_STEPS = 12,
    GRASS_ENERGY = 9,
    SHEEP_ENERGY = 45,
    BREEDING_ENERGY = 120
};

typedef struct animal {
    uint16_t x, y;
    int32_t energy;
    int32_t next; /* The next sheep in its cell. */
    uint8_t wolf, bites;
} animal;

typedef struct flock {
    int32_t first;
    uint32_t count;
} flock;

typedef struct field {
    uint8_t *bare;
    flock *sheep;
    animal *all;
    int32_t *eater;
    uint32_t count;
} field;

static uint64_t state = 1;

static inline uint32_t draw(void)
{
    uint64_t z = state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    return (uint32_t)(((z ^ z >> 27) * 0x94d049bb133111ebU) >> 32);
}

static inline uint32_t below(uint32_t bound)
{
    return (uint32_t)((uint64_t)draw() * bound >> 32);
}

static inline bool chance(double probability)
{
    return draw() < probability * 4294967296.0;
}

static inline uint16_t walk(uint32_t at)
{
    return (uint16_t)(at == 0 ? SIZE - 1 : at > SIZE ? 0 : at - 1);
}

static inline uint32_t cell_of(const animal *it)
{
    return (uint32_t)it->y * SIZE + it->x;
}

static field populate(void)
{
    field f = {bench_allocate(CELLS, sizeof *f.bare), bench_allocate(CELLS, sizeof *f.sheep),
               bench_allocate(MOST_ANIMALS, sizeof *f.all),
               bench_allocate(MOST_ANIMALS, sizeof *f.eater), 0};
    for (uint32_t cell = 0; cell < CELLS; cell++) {
        f.bare[cell] = chance(0.15) ? 0 : (uint8_t)(1 + below(REGROWTH_STEPS));
        for (uint8_t wolf = 0; wolf < 2; wolf++)
            if (chance(wolf ? 0.08 : 0.4))
                f.all[f.count++] = (animal){.x = (uint16_t)(cell % SIZE),
                                            .y = (uint16_t)(cell / SIZE),
                                            .energy = 1 + (int32_t)below(BREEDING_ENERGY),
                                            .wolf = wolf};
    }
    return f;
}

static void wander(field f)
{
    for (uint32_t i = 0; i < f.count; i++) {
        animal *it = &f.all[i];
        uint32_t way = below(9);
        it->x = walk(it->x + way % 3);
        it->y = walk(it->y + way / 3);
        it->energy--;
        if (it->wolf)
            continue;
        flock *here = &f.sheep[cell_of(it)];
        it->next = here->first;
        here->first = (int32_t)i;
        here->count++;
    }
}

static void eat(field f)
{
    for (uint32_t i = 0; i < f.count; i++) {
        uint32_t cell = cell_of(&f.all[i]);
        if (!(f.all[i].wolf ? chance(0.07) : !f.bare[cell]) || !f.sheep[cell].count)
            continue;
        int32_t chosen = f.sheep[cell].first;
        uint32_t count = f.sheep[cell].count;
        for (uint32_t skip = count > 1 ? below(count) : 0; skip; skip--)
            chosen = f.all[chosen].next;
        if (!f.all[i].wolf) {
            f.all[chosen].energy += GRASS_ENERGY;
            f.bare[cell] = REGROWTH_STEPS;
        } else if (below(++f.all[chosen].bites) == 0) {
            f.eater[chosen] = (int32_t)i;
        }
    }
    for (uint32_t i = 0; i < f.count; i++) {
        f.sheep[cell_of(&f.all[i])].count = 0;
        if (f.all[i].bites) {
            f.all[f.eater[i]].energy += SHEEP_ENERGY;
            f.all[i].energy = 0;
        }
    }
}

/* Returns the new count. */
static uint32_t die_and_breed(field f)
{
    for (uint32_t i = f.count; i--;) {
        if (f.all[i].energy <= 0) {
            f.all[i] = f.all[--f.count];
        } else if (f.all[i].energy >= BREEDING_ENERGY && chance(0.1)) {
            f.all[i].energy /= 2;
            f.all[f.count++] = f.all[i];
        }
    }
    return f.count;
}

static double now_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    field f = populate();
    double start = now_seconds();
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t cell = 0; cell < CELLS; cell++)
            f.bare[cell] = (uint8_t)(f.bare[cell] - (f.bare[cell] != 0));
        wander(f);
        eat(f);
        f.count = die_and_breed(f);
    }
    double seconds = now_seconds() - start;
    uint32_t wolves = 0;
    for (uint32_t i = 0; i < f.count; i++)
        wolves += f.all[i].wolf;
    printf("sheep=%u wolves=%u seconds=%.6f\n", f.count - wolves, wolves, seconds);
    return EXIT_SUCCESS;
}
