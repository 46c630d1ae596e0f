/* The battle's types. scene.json builds the armies from them. */
#ifndef KEEL_EXAMPLES_SKIRMISH_GAME_H
#define KEEL_EXAMPLES_SKIRMISH_GAME_H

#include <keel/keel.h>

typedef struct {
    float x, y;
} Vec2;
KEEL_STRUCT(Vec2, x, y);

typedef struct {
    Vec2 at;
    float turn[2][2];
} Pose;
KEEL_COMPONENT(Pose, (Vec2)at, turn);

typedef struct {
    Vec2 by;
} Velocity;
KEEL_COMPONENT(Velocity, (Vec2)by);

/* Where a turret sits on its hull. */
typedef struct {
    Vec2 offset;
} Mount;
KEEL_COMPONENT(Mount, (Vec2)offset);

/* A unit starts somewhere in this rectangle. */
typedef struct {
    Vec2 centre, size;
} Deployment;
KEEL_COMPONENT(Deployment, (Vec2)centre, (Vec2)size);

typedef struct {
    float range;
    uint16_t damage;
    uint16_t reload, wait; /* In steps. */
} Gun;
KEEL_COMPONENT(Gun, range, damage, reload, wait);

typedef enum {
    RED,
    BLUE
} Side;
KEEL_ENUM(Side, RED, BLUE);
KEEL_COMPONENT(Side);

typedef float Speed;
typedef int64_t Health;
typedef uint16_t Medkit; /* The health that it gives back, once. */
typedef uint16_t Shell;  /* Its damage. */
typedef uint16_t Hit;
KEEL_COMPONENT(Speed);
KEEL_COMPONENT(Health);
KEEL_COMPONENT(Medkit);
KEEL_COMPONENT(Shell);
KEEL_EVENT(Hit);

KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, Serves);                        /* From a unit to its army. */
KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, Targets);                       /* From a unit to an enemy. */
KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET | KEEL_LINK_SOURCE_DIES, Seeks); /* From a shell to a unit. */
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Owns);  /* From a unit to an item. */

typedef struct {
    keel_entity armies[2]; /* By side. */
    keel_entity shell;     /* The prefab that guns fire. */
} Battle;
KEEL_UNIQUE(Battle, armies, shell);

typedef struct {
    uint64_t seed, step;
} Clock;
KEEL_UNIQUE(Clock, seed, step);

keel_workload *skirmish_workload_create(keel_world *world);

/* How many units a side has left. */
size_t skirmish_count(keel_world *world, Side side);

/* Runs the battle in real time with the inspector on, until the program is interrupted. */
void skirmish_inspect(keel_workload *step);

#endif
