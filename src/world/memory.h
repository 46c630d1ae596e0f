/* What a world does about its memory between runs. */
#ifndef KEEL_SRC_WORLD_MEMORY_H
#define KEEL_SRC_WORLD_MEMORY_H

#include "world/state.h"

/* The long path of keel_state_count_run(). */
void keel_state_adjust_memory(keel_state *state);

/* Ends a run, or a flush between runs. Nothing is running, and no scratch memory is in use. It may
 * move the entries of logs and queues, and leaves the thread's latest failure as it is. */
static inline void keel_state_count_run(keel_state *state)
{
    state->runs_ended++;
    if (++state->decay.runs == state->decay.due || state->scratch.was_used)
        keel_state_adjust_memory(state);
}

#endif
