/* A small world that uses every part of Keel that computes or orders something. It is run, hashed
 * and saved on each platform, and the results must be the same.
 *
 * Its structs are laid out differently on 32-bit x86, where a double or a 64-bit integer needs only
 * four bytes of alignment. Systems stir what they meet into `Chronicle`, so that the order of rows,
 * events and timers reaches the world's hash. */
#ifndef KEEL_TESTS_CROSS_COLONY_H
#define KEEL_TESTS_CROSS_COLONY_H

#include <keel/keel.h>

typedef struct {
    bool flying;
    double x, y;
} Body;
typedef struct {
    float heading, speed;
} Motion;
typedef struct {
    uint8_t litters;
    int64_t born;
    char name[5];
    keel_entity rival;
    int16_t luck[3];
    keel_timer next_litter;
} Life;
typedef struct {
    int8_t counted;
    double reals[8];
    float single;
    int64_t counts[8];
} Traits;
typedef struct {
    float weight;
    double since;
} Trusts;
typedef struct {
    uint8_t teeth;
    double harm;
} Bite;
typedef struct {
    uint16_t size;
    double vigour;
} Litter;
typedef struct {
    float speed;
    double health;
} Totals;
typedef double Health;
typedef uint32_t Cell;
typedef int8_t Mood;
typedef uint64_t Chronicle;

KEEL_COMPONENT(Body, flying, x, y);
KEEL_COMPONENT(Motion, heading, speed);
KEEL_COMPONENT(Life, litters, born, name, rival, luck, next_litter.bits);
KEEL_COMPONENT(Traits, counted, reals, single, counts);
KEEL_COMPONENT(Health);
KEEL_COMPONENT(Cell);
KEEL_COMPONENT(Mood);
KEEL_TAG(Resting);
KEEL_LINK(0, Trusts, weight, since);
KEEL_LINK_TAG(KEEL_LINK_SYMMETRIC, Knows);
KEEL_EVENT(Bite, teeth, harm);
KEEL_EVENT(Litter, size, vigour);
KEEL_SIGNAL(Season);
KEEL_REDUCTION(Totals, speed, health);
KEEL_UNIQUE(Chronicle);
KEEL_KIND(Ant, KEEL_REQUIRED(Body), KEEL_DEFAULT(Life), KEEL_DEFAULT(Health, 10),
          KEEL_DEFAULT(Cell), KEEL_DEFAULT(Mood, -1));

enum {
    COLONY_SIDE = 32
};

typedef struct colony {
    keel_world *world;
    keel_workload *step;
    keel_grid *grid;
    keel_tally *moods;
} colony;

/* Makes one with systems and no entities, as a program does before it loads a file. */
void colony_open(colony *self, unsigned threads);
void colony_populate(colony *self);
void colony_run(colony *self, uint64_t steps);
void colony_close(colony *self);

void colony_add_systems(colony *self);

/* The generator of one entity, for one purpose, in the present step. */
keel_random colony_random(keel_ctx *ctx, const char *purpose, keel_entity entity);

/* Makes the chronicle depend on each number, and on their order. */
void colony_note(keel_ctx *ctx, uint64_t number);

#endif
