/* What a reload checks in a world's successor, and carries over to its workloads. */
#ifndef KEEL_SCHEDULER_LOOP_SUCCESSOR_H
#define KEEL_SCHEDULER_LOOP_SUCCESSOR_H

#include "platform/library.h"
#include "world/state.h"

/* Checks an idle successor after its set-up. It is refused if it has kept a failure, has state that
 * the old world's would replace, or points into the old library. */
keel_status keel_successor_check_set_up(keel_state *state, keel_addresses old_library);

/* Disables the systems that were disabled, and refuses a workload that could run before and no
 * longer can. Both worlds are idle, and the successor has its state. */
keel_status keel_successor_prepare_workloads(keel_state *state, keel_state *old);

#endif
