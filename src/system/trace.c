/* The observer of a trace. It is a local system that only reads, so it can change no result. */
#include "system/trace.h"

#include "base/check.h"

static keel_status check_uses(const keel_use *uses)
{
    for (const keel_use *use = uses; use && use->kind != KEEL_USE_END; use++) {
        if (use->kind == KEEL_USE_ENTITIES)
            continue;
        if (use->kind != KEEL_USE_READ)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "a trace can use only KEEL_READS() and KEEL_READS_ENTITIES");
        const keel_type_record *record = keel_type_record_of(use->type);
        if (!record)
            return keel_error_status();
        KEEL_TRY(keel_type_check_use(&record->type, KEEL_USE_READ));
    }
    return KEEL_OK;
}

keel_status keel_trace_open(keel_trace *trace, keel_state *state, const keel_trace_desc *desc)
{
    *trace = (keel_trace){.outside = {KEEL_CAUSE_PROGRAM, ""}};
    KEEL_TRY(KEEL_DESC_READ(keel_trace_desc, user, &trace->desc, desc));
    if (!trace->desc.run || !trace->desc.look)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a trace needs both `run` and `look`");
    KEEL_TRY(check_uses(trace->desc.uses));
    keel_system_state_desc reader = {.scope = "trace",
                                     .name = "look",
                                     .system = &(keel_system_desc){.uses = trace->desc.uses},
                                     .read_only = true,
                                     .local = true};
    return keel_system_state_create(state, &reader, &trace->reader);
}

void keel_trace_close(keel_trace *trace)
{
    if (trace->reader)
        keel_system_state_destroy(trace->reader);
}

void keel_trace_look(keel_trace *trace, keel_trace_cause cause)
{
    if (trace->error.status != KEEL_OK)
        return;
    keel_ctx *ctx = &trace->reader->first;
    keel_world *world = &ctx->state->root;
    keel_error latest;
    keel_error_save(&latest);
    keel_access_mode mode = keel_ctx_suspend(world);
    if (keel_system_state_open(trace->reader, world->tick, NULL) == KEEL_OK)
        trace->desc.look(trace->desc.user, ctx, &cause);
    if (keel_system_state_close(trace->reader, false) != KEEL_OK)
        trace->error = *trace->reader->failure;
    world->mode = mode;
    if (latest.status != KEEL_OK)
        keel_error_raise(&latest);
}
