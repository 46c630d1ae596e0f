/* keel_world_trace(): running the user's trial, calling `look` after each cause of change, and then
 * undoing the trial. */
#include "command/queue.h"
#include "csv/periodic.h"
#include "snapshot/checkpoint.h"
#include "system/trace.h"
#include "view/loop.h"

/* Leaves the world ready for a restore, and any failure in `trace->error`. */
static void run_trial(keel_trace *trace, keel_state *state)
{
    keel_world *world = &state->root;
    const char *refusal = state->destroy_refusal;
    state->destroy_refusal = "while it is traced";
    state->verifying = false; /* The trial's runs and snapshots are ordinary ones. */
    state->trace = trace;
    keel_periodic_tables_mark(state);

    keel_error_mark before = keel_error_tell();
    keel_status status =
        keel_callback_result(before, trace->desc.run(trace->desc.user, world), "the trial");
    if (status != KEEL_OK && trace->error.status == KEEL_OK)
        keel_error_save(&trace->error);
    if (world->holds)
        keel_ctx_end_loops(world);
    keel_trace_show_outside(state);
    keel_queue_drop(world);

    keel_periodic_tables_rewind(state);
    state->trace = NULL;
    state->verifying = true;
    state->destroy_refusal = refusal;
}

static keel_status run_and_undo(void *user, keel_world *world)
{
    keel_trace *trace = user;
    keel_state *state = world->state;
    keel_checkpoint start;
    keel_status status = keel_checkpoint_open(&start, state);
    if (status == KEEL_OK) {
        run_trial(trace, state);
        status = keel_checkpoint_rewind(&start);
        if (status != KEEL_OK)
            keel_error_set(status, "the world could not be put back after a trace: %s",
                           keel_error_message());
    }
    if (status != KEEL_OK)
        keel_error_save(&trace->error);
    keel_checkpoint_close(&start);
    if (trace->error.status == KEEL_OK)
        return KEEL_OK;
    keel_error_raise(&trace->error);
    /* A failure inside the trial is undone with the trial, so the world does not keep it. It keeps
     * only a failure to save or restore the world. */
    return status == KEEL_OK ? trace->error.status : keel_world_keep(&state->root, status);
}

keel_status keel_world_trace(keel_world *world, const keel_trace_desc *desc)
{
    KEEL_TRY(keel_world_check_idle(world, "trace a world"));
    if (world->state->trace)
        return keel_world_keep(
            world, KEEL_FAIL(KEEL_ERROR_BUSY, "cannot trace a world that is being traced"));
    keel_trace trace;
    keel_status status = keel_trace_open(&trace, world->state, desc);
    if (status == KEEL_OK)
        status = keel_world_try(world, run_and_undo, &trace);
    keel_trace_close(&trace);
    return keel_world_keep(world, status);
}
