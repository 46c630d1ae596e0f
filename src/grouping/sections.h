/* The arrangement of rows in snapshots and files. The bytes are in docs/snapshot-format.md. */
#ifndef KEEL_SRC_GROUPING_SECTIONS_H
#define KEEL_SRC_GROUPING_SECTIONS_H

#include "serial/section.h"
#include "world/state.h"

/* The join statistics, the archetypes, and the automatic groups that release 0.1 saved. */
extern const keel_section keel_choices_section;
extern const keel_section keel_archetypes_section;
extern const keel_section keel_automatic_groups_section;

/* Reads a type's name, and finds or creates its storage. If this program has no component of that
 * name, or only a local one, `*storage` is null and the call still succeeds. */
keel_status keel_parse_component(keel_state *state, keel_saved_section *saved,
                                 keel_storage **storage);

#endif
