/* A small split world for the tests of libkeel-mpi. Every rank runs every test, in step. */
#ifndef KEEL_TESTS_MPI_FIXTURE_H
#define KEEL_TESTS_MPI_FIXTURE_H

#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>
#include <keel/mpi.h>

enum {
    RANKS = 3,
    EACH = 12, /* Entities that a rank starts with. */
    ALL = RANKS * EACH
};

extern int rank;

typedef int32_t Number; /* Of an entity, from 0 to ALL. */
typedef int32_t Home;   /* The rank where it belongs. */
typedef uint32_t Seen;  /* A bit for each rank that wants a ghost of it. */
typedef double Heat;
typedef uint64_t Total;
KEEL_COMPONENT(Number);
KEEL_COMPONENT(Home);
KEEL_COMPONENT(Seen);
KEEL_COMPONENT(Heat);
KEEL_REDUCTION(Total);
KEEL_GHOSTS(Halo); /* Of Number and Heat. */

KEEL_VIEW(Things, KEEL_READ(Number, number), KEEL_WRITE(Home, home), KEEL_WRITE(Seen, seen),
          KEEL_WRITE(Heat, heat));
KEEL_VIEW(Homes, KEEL_READ(Home, home));
KEEL_VIEW(Sights, KEEL_READ(Seen, seen));

typedef struct scene {
    test_allocator memory; /* Of the world and the connection. */
    keel_world *world;
    keel_mpi *mpi;
    keel_workload *step;
    keel_entity entities[EACH];
} scene;

/* Gives this rank the numbers from rank * EACH, at home, seen by all, with their number as heat.
 * It also restarts the watchdog, which ends a rank that hangs. */
void scene_open(scene *s, unsigned threads, size_t message_limit);

/* The same with no entities, in a world that has these options too. */
void scene_open_empty(scene *s, const keel_world_desc *options, size_t message_limit);

/* Checks that no memory is left. */
void scene_close(scene *s);

int home_of(void *user, const void *chunk, size_t row);
size_t viewers_of(void *user, const void *chunk, size_t row, int *ranks);
keel_status add_migration(scene *s, keel_workload *workload);
keel_status add_ghosts(scene *s, keel_workload *workload);

/* Makes each entity belong to the rank that is its number modulo RANKS. */
void assign_homes(scene *s);

/* Collective: whether each number is on exactly one rank. */
bool each_exists_once(scene *s);

/* Collective: whether all ranks give the same value, or have the same latest error. */
bool all_agree(uint64_t value);
bool all_have_one_error(void);

/* Waits until another thread sets it. */
void await(const atomic_bool *latch);

#define CHECK_ALL_FAIL(call, status, part) \
    (CHECK_FAILS(call, status, part), (void)CHECK(all_have_one_error()))

#endif
