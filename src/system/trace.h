/* Calling a trace's `look` function after each step that may have changed the world. */
#ifndef KEEL_SRC_SYSTEM_TRACE_H
#define KEEL_SRC_SYSTEM_TRACE_H

#include "system/system.h"

#include <keel/trace.h>

typedef struct keel_trace {
    keel_trace_desc desc;
    keel_system_state *reader; /* The context of `look`. */
    keel_trace_cause outside;  /* The cause of changes between runs: the program or a handler. */
    keel_error error;          /* The first misuse in `look`. */
} keel_trace;

/* Checks `desc` and makes the reader. Whatever this returns, keel_trace_close() must follow. */
keel_status keel_trace_open(keel_trace *trace, keel_state *state, const keel_trace_desc *desc);
void keel_trace_close(keel_trace *trace);

/* Calls `look`. No system may be running. The calling thread's latest error is preserved. */
void keel_trace_look(keel_trace *trace, keel_trace_cause cause);

static inline void keel_trace_show(const keel_state *state, keel_trace_cause_kind kind,
                                   const char *name)
{
    if (state->trace)
        keel_trace_look(state->trace, (keel_trace_cause){kind, name});
}

/* Calls `look` for the changes that were made between runs. */
static inline void keel_trace_show_outside(const keel_state *state)
{
    if (state->trace)
        keel_trace_look(state->trace, state->trace->outside);
}

/* Call these before a handler, and after the commands that it queues have been applied. */
static inline void keel_trace_enter_handler(const keel_state *state, keel_trace_cause_kind kind,
                                            const keel_type *type)
{
    if (!state->trace)
        return;
    keel_trace_show_outside(state);
    state->trace->outside = (keel_trace_cause){kind, type->name};
}

static inline void keel_trace_leave_handler(const keel_state *state)
{
    if (!state->trace)
        return;
    keel_trace_show_outside(state);
    state->trace->outside = (keel_trace_cause){KEEL_CAUSE_PROGRAM, ""};
}

#endif
