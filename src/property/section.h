/* Properties in snapshots, files and clones. */
#ifndef KEEL_SRC_PROPERTY_SECTION_H
#define KEEL_SRC_PROPERTY_SECTION_H

#include "serial/section.h"

extern const keel_section keel_property_section;

/* It is restored after the one above, which rebuilds the watches. */
extern const keel_section keel_pending_section;

#endif
