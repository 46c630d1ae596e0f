/* From a system's declarations to its declared access. */
#ifndef KEEL_SRC_SYSTEM_DECLARE_H
#define KEEL_SRC_SYSTEM_DECLARE_H

#include "system/system.h"

/* Checks a descriptor, creates the storages that it names, and fills the system's `declared`. */
keel_status keel_system_state_declare(keel_system_state *system, const keel_system_desc *desc);

/* Releases what keel_system_state_declare() made, also after that has failed. */
void keel_system_state_undeclare(keel_system_state *system);

#endif
