/* Properties in snapshots, files and clones. */
#ifndef KEEL_SRC_PROPERTY_SECTION_H
#define KEEL_SRC_PROPERTY_SECTION_H

#include "serial/section.h"

extern const keel_section keel_property_section;

/* This section is restored after keel_property_section, which rebuilds the watches. */
extern const keel_section keel_pending_section;

/* The keel_section::upgrade functions of the two sections. */
keel_status keel_tallies_upgrade(struct keel_state *state, keel_saved_section *kept,
                                 keel_writer *out);
keel_status keel_pending_upgrade(struct keel_state *state, keel_saved_section *kept,
                                 keel_writer *out);

/* Splits off one watch's bytes. */
keel_parser keel_pending_parse_watch(keel_parser *in, keel_name *name);

/* Takes `count` items of `size` bytes, which a damaged file may not hold. */
const unsigned char *keel_pending_parse_items(keel_parser *in, size_t count, uint64_t size);

#endif
