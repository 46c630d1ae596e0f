/* The part of the registry of kinds in a reload. */
#ifndef KEEL_SRC_PROPERTY_KINDS_H
#define KEEL_SRC_PROPERTY_KINDS_H

#include <keel/kind.h>

/* Keeps the new version's kinds or the old one's. It comes just before keel_succession_end(). */
void keel_kinds_end_succession(bool keep_new);

#endif
