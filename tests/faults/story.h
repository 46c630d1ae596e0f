/* One telling of a story, in which an allocation fails. See test_no_memory.c. */
#ifndef KEEL_TESTS_FAULTS_STORY_H
#define KEEL_TESTS_FAULTS_STORY_H

#include "base/error.h"
#include "tests/faults/village.h"

typedef enum shortage {
    ONCE,         /* One allocation fails. */
    FOR_THE_CALL, /* All fail until a call has reported it. */
    FOR_GOOD      /* All fail, and the program gives up and destroys what it has. */
} shortage;

typedef struct story {
    village village;
    shortage shortage;
    long failing; /* Which allocation; -1 for the telling that the others are compared with. */
    size_t calls, failures;
    uint64_t before; /* The fingerprint after the latest of them. */
    bool diverged;   /* A run failed half done. */
    keel_world *other, *clone;
    keel_snapshot *snapshot;
    uint64_t ending;
} story;

#define TRY(call) VILLAGE_TRY(&self->village, call)
#define TRY_RUN(call) VILLAGE_TRY_RUN(&self->village, call)

/* Links, prefabs, names, disabling and reactions. They have a short story of their own, as the cost
 * of one grows with the square of its length. */
keel_status tell_of_game(story *self);

#endif
