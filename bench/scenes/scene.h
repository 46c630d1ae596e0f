/* What every driver shares: each row's size, the starting values, the kernels and the checksums.
 * Valid as C and as C++. */
#ifndef KEEL_BENCH_SCENE_H
#define KEEL_BENCH_SCENE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_measure {
    BENCH_PER_ITEM,  /* nanoseconds per entity or system */
    BENCH_PER_MATCH, /* nanoseconds per row of a join that half of the entities match */
    BENCH_PER_PASS,  /* microseconds per pass */
    BENCH_PER_FRAME, /* the same, and each pass's own time for the percentiles */
    BENCH_MEMORY,    /* resident bytes that the set-up added, per entity */
    BENCH_IDLE       /* percent of one core used in the pause after some passes */
} bench_measure;

/* Another way to use a library than the one that the targets are set for. */
typedef enum bench_variant {
    BENCH_USUAL,
    BENCH_PLAIN,    /* Keel, in a world that arranges no rows */
    BENCH_LAMBDAS,  /* Keel, with row lambdas in C++ for the light systems */
    BENCH_TUNED,    /* flecs, with choices made by hand for the lived-in scene */
    BENCH_DIRECT,   /* Keel, where whoever makes a change calls what reacts to it */
    BENCH_WORKLOAD, /* Keel, where a system reads the changes */
    BENCH_VARIANTS
} bench_variant;

typedef struct bench_scene {
    const char *name;
    size_t size;    /* entities, or systems */
    size_t passes;  /* timed in one sample; the same for all, so that checksums can agree */
    size_t warm_up; /* untimed passes first, since the other contenders emptied the caches */
    bench_measure measure;
    unsigned threads;  /* the caller included */
    unsigned task_us;  /* the work of one task of a graph, or of one heavy row */
    unsigned settling; /* untimed runs of the first step after the set-up, as in a running world */
    unsigned changes_per_mille; /* lived-in: entities replaced in a frame, and as many toggled */
    bool marked;                /* lived-in: entities have extra tags at random */
    bool confined;              /* lived-in: Keel's light systems are confined and never fail */
    bool grouped;               /* with an explicit group */
    bench_variant variant;
} bench_scene;

extern const bench_scene bench_scenes[];
extern const size_t bench_scene_count;

enum {
    BENCH_CHURN_DIVISOR = 1000, /* iterate-churn replaces one entity in this many */
    BENCH_WIDE_TYPES = 500,     /* destroy-wide's other types */
    BENCH_WIDE_ENTITIES = 10,   /* and the entities of each */
    BENCH_CHANGED_ROWS = 100,
    BENCH_TINY_SYSTEMS = 100,
    BENCH_SCREEN_WIDTH = 320,
    BENCH_SCREEN_HEIGHT = 240
};

typedef struct Position {
    float x, y, z;
} Position;

typedef struct Velocity {
    float x, y, z;
} Velocity;

typedef struct Data {
    double elapsed;
    uint32_t ticks, noise;
} Data;

typedef struct Health {
    int32_t points, most, state;
} Health;

typedef struct Damage {
    int32_t attack, defence;
} Damage;

typedef struct Sprite {
    uint32_t glyph;
} Sprite;

enum {
    BENCH_SPAWNED,
    BENCH_ALIVE,
    BENCH_DEAD
};

#define BENCH_DT (1.0F / 60.0F)

/* Ends the program with a message. */
__attribute__((noreturn)) void bench_fail(const char *message);

/* A zeroed block on a cache line, with huge pages asked for if it is large. Never null. */
void *bench_allocate(size_t count, size_t size);

/* The numbers below `count` in one fixed random order. */
const uint32_t *bench_shuffled(size_t count);

/* Columns of the first `count` starting values. */
Position *bench_positions(size_t count);
Velocity *bench_velocities(size_t count);

/* What mixed's draw system adds to. Sums commute, so the order of drawing does not matter. */
extern uint32_t bench_screen[BENCH_SCREEN_WIDTH * BENCH_SCREEN_HEIGHT];

/* The finaliser of SplitMix64. */
static inline uint64_t bench_mix(uint64_t x)
{
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* The hash of one value, a whole number of 32-bit words long. A checksum is a sum of these. */
static inline uint64_t bench_hash(const void *value, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)value + at, sizeof word);
        hash = bench_mix(hash ^ word);
    }
    return hash;
}

static inline uint64_t bench_hash_column(const void *values, size_t count, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bench_hash((const char *)values + i * size, size);
    return sum;
}

/* The starting values of the i-th entity. They are cheap, because create times them. */

static inline Position bench_position(size_t i)
{
    Position value = {(float)(int)(i & 1023), (float)(int)(i >> 10), 0};
    return value;
}

static inline Velocity bench_velocity(size_t i)
{
    Velocity value = {1, (float)(int)(i & 7), -2};
    return value;
}

static inline Data bench_data(size_t i)
{
    Data value = {0, (uint32_t)i, (uint32_t)i * 2 + 1};
    return value;
}

static inline Health bench_health(size_t i)
{
    Health value = {(int32_t)(i % 11) + 5, (int32_t)(i % 11) + 5, BENCH_SPAWNED};
    return value;
}

static inline Damage bench_damage(size_t i)
{
    Damage value = {(int32_t)(i % 7) + 2, (int32_t)(i % 5)};
    return value;
}

static inline Sprite bench_sprite(size_t i)
{
    Sprite value = {(uint32_t)(i & 127)};
    return value;
}

/* Whether mixed's i-th entity has Health, Damage and Sprite beside the other three. */
static inline bool bench_is_fighter(size_t i)
{
    return i % 2 == 0;
}

static inline size_t bench_tiny_entities(size_t system)
{
    return system % 10 + 1;
}

/* The kernels, each for one row. */

static inline void bench_move(Position *pos, const Velocity *vel)
{
    pos->x += vel->x * BENCH_DT;
    pos->y += vel->y * BENCH_DT;
    pos->z += vel->z * BENCH_DT;
}

static inline void bench_nudge(Position *pos)
{
    pos->x += 1;
}

/* What get and changed add up. Integer sums commute. */
static inline uint64_t bench_read(const Position *pos)
{
    return (uint64_t)(int64_t)(pos->x + pos->y);
}

static inline void bench_tick(Data *data)
{
    data->elapsed += BENCH_DT;
    data->ticks++;
    data->noise ^= data->noise << 13;
    data->noise ^= data->noise >> 17;
    data->noise ^= data->noise << 5;
}

static inline void bench_steer(const Position *pos, Velocity *vel, const Data *data)
{
    if (data->ticks % 10 == 0) {
        float turn = (float)(int)(data->noise & 15) - 7;
        vel->x = pos->x > pos->y ? turn : 2;
        vel->y = pos->x > pos->y ? -2 : turn;
    }
}

static inline void bench_heal(Health *health)
{
    if (health->state == BENCH_DEAD) {
        health->points = health->most;
        health->state = BENCH_SPAWNED;
    } else {
        health->state = health->points > 0 ? BENCH_ALIVE : BENCH_DEAD;
    }
}

static inline void bench_hurt(Health *health, const Damage *damage)
{
    int32_t loss = damage->attack - damage->defence;
    if (health->points > 0 && loss > 0)
        health->points = health->points > loss ? health->points - loss : 0;
}

static inline void bench_dress(Sprite *sprite, const Health *health)
{
    sprite->glyph = health->state == BENCH_ALIVE ? 64U : health->state == BENCH_DEAD ? 120U : 95U;
}

static inline void bench_draw(const Position *pos, const Sprite *sprite)
{
    uint32_t x = (uint32_t)(int32_t)pos->x % BENCH_SCREEN_WIDTH;
    uint32_t y = (uint32_t)(int32_t)pos->y % BENCH_SCREEN_HEIGHT;
    bench_screen[y * BENCH_SCREEN_WIDTH + x] += sprite->glyph;
}

#ifdef __cplusplus
}
#endif

#endif
