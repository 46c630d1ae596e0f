/* The program that wrote release-0.2.keel and release-0.2.pack. It uses each part of the format
 * that is not in version-1.keel. Its types and results must stay as they are. */
#ifndef KEEL_TESTS_RELEASED_SAMPLE_H
#define KEEL_TESTS_RELEASED_SAMPLE_H

#include <keel/keel.h>

typedef uint8_t Gait;
enum {
    WALK,
    TROT,
    GALLOP = 7
};
typedef struct {
    float x, y;
} Point;
typedef struct {
    Point at, trail[2];
    Gait gait;
} Place;
typedef struct {
    float weight;
} Knows;
typedef int32_t Speed;
typedef int32_t Vigour;
typedef int32_t Alarm;
/* What the systems and the handlers have been told. Alarms are the digits of a number. */
typedef struct {
    int32_t entered, left, deaths, changes, alarms;
} Heard;

KEEL_ENUM(Gait, WALK, TROT, GALLOP);
KEEL_STRUCT(Point, x, y);
KEEL_COMPONENT(Place, (Point)at, (Point)trail, (Gait)gait);
KEEL_COMPONENT(Speed);
KEEL_COMPONENT(Vigour);
KEEL_HIDING_TAG(Stabled);
KEEL_LINK(KEEL_LINK_SYMMETRIC, Knows, weight);
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Owns);
KEEL_EVENT(Alarm);
KEEL_UNIQUE(Heard, entered, left, deaths, changes, alarms);

typedef struct sample {
    keel_world *world;
    keel_workload *step;
    keel_tally *changes, *births, *deaths;
} sample;

/* Systems, handlers and tallies, with no entities: the program as it is before it loads a file. */
sample sample_open(void);

/* The world as it was saved. */
sample sample_create(void);

void sample_run(sample *self, uint64_t steps);

/* Packs the entities named ann, ann/cart, ann/cart/wheel and bob, in that order. */
keel_status sample_pack(sample *self, keel_write_fn write, void *user);

#endif
