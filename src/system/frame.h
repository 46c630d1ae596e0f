/* What happens to a world around and between the systems of a run.
 *
 * A run is a list of steps: systems, deliveries and flushes. Step i has the tick `first_tick + i`,
 * whether or not it runs. Lists of systems here are in plan order. */
#ifndef KEEL_SRC_SYSTEM_FRAME_H
#define KEEL_SRC_SYSTEM_FRAME_H

#include "system/system.h"

/* Applies the commands that were queued on the idle world, suspends the world, and reserves
 * `step_count` ticks. A local run leaves the queue as it is. Unless this fails, keel_frame_end()
 * must follow. */
keel_status keel_frame_begin(keel_state *state, size_t step_count, bool local,
                             uint64_t *first_tick);

/* Returns `status`. In a strict world, a success becomes an error if a system used the world in
 * place of its context. */
keel_status keel_frame_end(keel_state *state, keel_status status);

/* Sets a reduction to its default. Do it before any step, for each one that the run emits. */
void keel_frame_reset_reduction(const keel_state *state, keel_storage *storage, uint64_t tick);

/* Moves the emitters' events of one type to its channel, or combines their parts of a reduction.
 * This step writes the storage's resource and `hook_resource`. Plan it after the emitters, and
 * before the next step that reads or writes the type or is exclusive. The list may include systems
 * that did not run, or whose events were delivered already. On failure the events are destroyed. */
keel_status keel_frame_deliver(keel_storage *storage, keel_system_state *const *emitters,
                               size_t count, uint64_t tick, const keel_parallel *parallel);

/* Delivers the events that the systems still hold, applies their commands, and trims the logs. This
 * step is exclusive. The list needs only the systems since the last flush for which
 * keel_system_state_has_output() is true. */
keel_status keel_frame_flush(keel_state *state, keel_system_state *const *systems, size_t count,
                             uint64_t tick, const keel_parallel *parallel);

/* Takes the place of the flushes that a failed run did not reach: events are still delivered, but
 * commands are destroyed and counted. It may overwrite the thread's error message. */
void keel_frame_abandon(keel_state *state, keel_system_state *const *systems, size_t count,
                        uint64_t tick);

#endif
