/* What the growth sweeps share. Each makes, uses and removes `count` objects of one kind. */
#ifndef KEEL_TESTS_FAULTS_GROWTH_H
#define KEEL_TESTS_FAULTS_GROWTH_H

#include "tests/support/allocator.h"

#include <keel/keel.h>

typedef int32_t Age, Alarm;
KEEL_COMPONENT(Age);
KEEL_EVENT(Alarm);
typedef int32_t Dose;
KEEL_UNIQUE(Dose);
KEEL_LINK_TAG(0, Knows);
KEEL_LINK_TAG(KEEL_LINK_TARGET_DIES, Owns);
KEEL_KIND(Person, KEEL_REQUIRED(Age));

enum {
    FEW = 60,
    MANY = 10 * FEW,
    MASK_TYPES = 10 /* Enough for MANY archetypes. */
};

#define NEED(condition) ((condition) ? (void)0 : fail(#condition))
#define TRY(call) NEED((call) == KEEL_OK)

/* Visits each number below `count` once, in no order that a list would favour. */
#define EACH(i) \
    for (size_t turn = 0, i = 0; turn < count; turn++, i = turn * 7 % count) /* NOLINT */

extern test_allocator memory;
extern keel_world *world;
extern keel_workload *frame;
extern size_t count;
extern char names[MANY][8];
extern const keel_type *types[MANY];
extern keel_entity entities[MANY];

_Noreturn void fail(const char *text);

/* Ends the phase of this name. */
void end_phase(const char *phase);

/* Runs a sweep with FEW objects and with MANY, each time in a new world. */
void measure(const char *name, void (*sweep)(void));
void measure_worlds(void);
void measure_models(void);

void populate(void);
void depopulate(void);
void give_each_a_type(void);

#endif
