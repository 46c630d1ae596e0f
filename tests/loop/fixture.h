/* What the tests of timers, the driver and CSV share: text to write into, and a noted event. */
#ifndef KEEL_TESTS_LOOP_FIXTURE_H
#define KEEL_TESTS_LOOP_FIXTURE_H

#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>

typedef struct Note {
    int number;
    keel_entity about;
} Note;
KEEL_EVENT(Note, number, about);

typedef struct journal {
    char text[1 << 14];
    size_t size;
} journal;

void journal_add(journal *log, const char *format, ...) KEEL_PRINTF_(2, 3);

/* A keel_write_fn into a journal. It fails when that is full. */
keel_status journal_write(void *log, const void *bytes, size_t size);

/* A world whose Note timers add "number@time " to the journal. */
keel_world *noting_world(journal *log, const keel_world_desc *desc);

/* Runs a scenario with each allocation failing in turn, until it meets no failure. The scenario
 * returns its first failure, having freed all that it made. */
void fail_each_allocation(keel_status (*scenario)(const keel_allocator *allocator));

#endif
