/* From an actor's declarations to its rights. */
#ifndef KEEL_SRC_SYSTEM_DECLARE_H
#define KEEL_SRC_SYSTEM_DECLARE_H

#include "system/system.h"

/* Checks a descriptor, creates the storages that it names, and fills `uses` and `rights`. */
keel_status keel_rights_grant(keel_actor *actor, const keel_system_desc *desc);

/* Also after a failed grant. */
void keel_rights_release(keel_actor *actor);

#endif
