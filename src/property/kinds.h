/* What other files need of the registry of kinds. */
#ifndef KEEL_SRC_PROPERTY_KINDS_H
#define KEEL_SRC_PROPERTY_KINDS_H

#include <keel/kind.h>

/* Whether the kind was declared where no constructor can register it, so that its first use must.
 * See KEEL_FIRST_COPY_. */
static inline bool keel_kind_wants_copy(const keel_kind *kind)
{
    return (uintptr_t)kind->copy == (uintptr_t)kind->type && kind->copy;
}

/* Ends a reload, keeping the new version's kinds or the old one's. Call it just before
 * keel_type_reload_end(). */
void keel_kinds_end_reload(bool keep_new);

#endif
