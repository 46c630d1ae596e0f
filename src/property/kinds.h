/* What other files need of the registry of kinds. */
#ifndef KEEL_SRC_PROPERTY_KINDS_H
#define KEEL_SRC_PROPERTY_KINDS_H

#include <keel/kind.h>

/* Whether it was declared where no constructor may register it. See KEEL_FIRST_COPY_. */
static inline bool keel_kind_wants_copy(const keel_kind *kind)
{
    return (uintptr_t)kind->copy == (uintptr_t)kind->type && kind->copy;
}

/* Keeps the new version's kinds or the old one's. It comes just before keel_succession_end(). */
void keel_kinds_end_succession(bool keep_new);

#endif
