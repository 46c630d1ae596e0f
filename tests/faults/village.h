/* A small model that uses most features, with all its memory from one allocator that can fail.
 * Each frame has as many births as deaths, and gives out ages that no frame has had before. */
#ifndef KEEL_TESTS_FAULTS_VILLAGE_H
#define KEEL_TESTS_FAULTS_VILLAGE_H

#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>
#include <string.h>

typedef int32_t Age, Status, Speed, Depth, Weather, Spare;
typedef int64_t Total;
typedef bool Adult;
typedef float Trusts;
typedef struct {
    float x, y;
} Position;
typedef struct {
    int32_t *number; /* Owned. */
} Note;
typedef struct {
    keel_entity from;
} Visit;

KEEL_COMPONENT(Age);
KEEL_COMPONENT(Status);
KEEL_COMPONENT(Speed);
KEEL_COMPONENT(Depth);
KEEL_COMPONENT(Spare);
KEEL_COMPONENT(Position, x, y);
KEEL_COMPONENT(Note);
KEEL_TAG(Mortal);
KEEL_TAG(Asleep);
KEEL_LINK_TAG(0, Admires);
KEEL_LINK(0, Trusts);
KEEL_UNIQUE(Weather);
KEEL_EVENT(Visit, from);
KEEL_SIGNAL(Alarm);
KEEL_REDUCTION(Total);

static inline Adult is_adult(const Age *age)
{
    return *age >= 18;
}
KEEL_DERIVED(Adult, is_adult, Age);
KEEL_KIND(Person, KEEL_REQUIRED(Age), KEEL_DEFAULT(Status), KEEL_DEFAULT(Position),
          KEEL_DEFAULT(Speed, 1), KEEL_DEFAULT(Depth));

KEEL_VIEW(Ages, KEEL_READ(Age, age));
KEEL_VIEW(Walkers, KEEL_WRITE(Position, position), KEEL_READ(Speed, speed), KEEL_WITHOUT(Asleep));

enum {
    VILLAGE_ELDERS = 4,
    VILLAGE_MORTALS = 60
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The status of a call that returns null, false or 0 when it fails. */
#define STATUS_OF(result) ((result) ? KEEL_OK : keel_error_status())

typedef struct village {
    test_allocator memory;
    unsigned threads;
    bool auto_group;
    /* If set, it is shown the status of each VILLAGE_TRY(), and says whether to call again. */
    bool (*again)(struct village *, keel_status status, bool atomic, const char *call);

    keel_world *world;
    keel_workload *frame, *motion;
    keel_cursor *cursor;
    keel_tally *cases;
    keel_grid *grid;
    keel_entity elders[VILLAGE_ELDERS]; /* They never die. The second is the first one's child. */
    uint64_t observed;                  /* A digest of what the systems have read. */
} village;

/* Makes a call that is all or nothing, or one that may fail half done; returns if it fails. */
#define VILLAGE_TRY(self, call) VILLAGE_CALL(self, call, true, #call)
#define VILLAGE_TRY_RUN(self, call) VILLAGE_CALL(self, call, false, #call)
#define VILLAGE_CALL(self, call, atomic, text)                                     \
    do {                                                                           \
        keel_status status_;                                                       \
        do                                                                         \
            status_ = (call);                                                      \
        while ((self)->again && (self)->again((self), status_, (atomic), (text))); \
        if (status_ != KEEL_OK)                                                    \
            return status_;                                                        \
    } while (0)

/* Builds a village whose `memory` is initialised, and whose options are set. */
keel_status village_build(village *self);

/* Initialises and builds one, or ends the test. */
void village_open(village *self, unsigned threads);

/* Destroys as much as was built, and checks that all memory came back. */
void village_close(village *self);

/* Gives another world the village's hooks. */
keel_status village_bind_hooks(village *self, keel_world *world);

/* Gives an entity a Note, at once or by a command. */
keel_status village_give_note(village *self, keel_ctx *ctx, keel_entity entity, bool queued);

/* Runs steps of the frame, with their timers. */
keel_status village_drive(village *self, uint64_t steps);

/* Reads all that the cursor has not seen. */
keel_status village_look(village *self);

/* Creates the two workloads. */
keel_status village_add_systems(village *self);

/* Passes on the status of a call that builds a workload, whose error would otherwise stick. */
keel_status village_unstuck(keel_workload *workload, keel_status status);

int village_ascending(void *user, const void *a, const void *b);
uint64_t village_mix(uint64_t digest, uint64_t number);

/* A digest of entities, rows and links in their order, groups and logs. It allocates nothing. */
uint64_t village_fingerprint(keel_world *world);

/* Null if storages, groups, the hierarchy, links, names and indexes are sound, or else what is
 * wrong. */
const char *village_audit(keel_world *world);

#endif
