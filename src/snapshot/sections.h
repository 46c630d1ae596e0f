/* The layers that keep state of their own in snapshots. */
#ifndef KEEL_SRC_SNAPSHOT_SECTIONS_H
#define KEEL_SRC_SNAPSHOT_SECTIONS_H

#include "serial/section.h"
#include "world/state.h"

enum {
    KEEL_MAX_SECTIONS = 12
};

/* In the order in which they are restored, and ended by null. */
extern const keel_section *const keel_sections[KEEL_MAX_SECTIONS + 1];

/* Tracking windows, places in logs, phases and counters, by workload and system name. */
extern const keel_section keel_cursors_section;

/* The labels of the enums that a file has. */
extern const keel_section keel_labels_section;

/* Appends a section's bytes. Any failure is left in the writer. */
void keel_section_save(const keel_section *section, keel_state *state, keel_writer *out);

/* Asks each section whether its state can be hashed, compared or saved, which `job` says. */
keel_status keel_sections_require_readable(const keel_state *state, const char *job);

#endif
