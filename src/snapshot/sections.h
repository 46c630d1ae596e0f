/* The layers that keep state of their own in snapshots. */
#ifndef KEEL_SRC_SNAPSHOT_SECTIONS_H
#define KEEL_SRC_SNAPSHOT_SECTIONS_H

#include "serial/section.h"

enum {
    KEEL_MAX_KEEPERS = 8
};

/* In the order in which they are restored, and ended by null. */
extern const keel_keeper *const keel_keepers[KEEL_MAX_KEEPERS + 1];

/* Tracking windows, places in logs, phases and counters, by workload and system name. */
extern const keel_keeper keel_cursors_keeper;

/* Appends a keeper's bytes. Any failure is left in the writer. */
void keel_keeper_save(const keel_keeper *keeper, keel_state *state, keel_writer *out);

/* Asks each keeper whether its state can be hashed, compared or saved, which `job` says. */
keel_status keel_keepers_require_readable(const keel_state *state, const char *job);

#endif
