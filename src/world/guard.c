/* Calling callbacks through a guard, which catches C++ exceptions. A guard calls a function of one
 * pointer, so each kind of callback is wrapped in one. An exception unwinds only that wrapper,
 * which owns nothing. */
#include "world/guard.h"

#include <stdatomic.h>

typedef struct call {
    keel_ctx *ctx;
    keel_system_fn run;
    bool (*test)(keel_ctx *);
    size_t (*range_of)(keel_ctx *);
    keel_timer_fn handler;
    keel_entity entity;
    const void *event;
    void *user;
    size_t result;
} call;

static void make_call(void *argument)
{
    call *self = argument;
    if (self->run)
        self->run(self->ctx);
    else if (self->test)
        self->result = self->test(self->ctx);
    else if (self->range_of)
        self->result = self->range_of(self->ctx);
    else
        self->handler(self->ctx, self->entity, self->event, self->user);
}

static size_t call_through(keel_guard_fn guard, call *self)
{
    keel_access_mode mode = self->ctx->mode;
    keel_status status = guard(make_call, self);
    if (status != KEEL_OK)
        keel_ctx_resume(self->ctx, mode, status);
    return self->result;
}

void keel_guarded_run(keel_guard_fn guard, keel_system_fn run, keel_ctx *ctx)
{
    call_through(guard, &(call){.ctx = ctx, .run = run});
}

bool keel_guarded_test(keel_guard_fn guard, bool (*test)(keel_ctx *), keel_ctx *ctx)
{
    return call_through(guard, &(call){.ctx = ctx, .test = test});
}

size_t keel_guarded_range(keel_guard_fn guard, size_t (*range_of)(keel_ctx *), keel_ctx *ctx)
{
    return call_through(guard, &(call){.ctx = ctx, .range_of = range_of});
}

void keel_guarded_handle(keel_guard_fn guard, keel_timer_fn handler, keel_world *world,
                         keel_entity entity, const void *event, void *user)
{
    call_through(
        guard,
        &(call){.ctx = world, .handler = handler, .entity = entity, .event = event, .user = user});
}

/* ---- Parallel loops ---- */

typedef struct guarded_loop {
    keel_guard_fn guard;
    keel_piece_fn body;
    void *user;
    atomic_flag is_taken; /* A lock on the next two, for pieces that fail. */
    /* The lowest piece that has failed, so that timing does not choose the error. */
    size_t failed;
    keel_error error;
} guarded_loop;

typedef struct piece_call {
    const guarded_loop *loop;
    size_t piece;
} piece_call;

static void call_body(void *argument)
{
    const piece_call *self = argument;
    self->loop->body(self->loop->user, self->piece);
}

static void guard_piece(void *argument, size_t piece)
{
    guarded_loop *loop = argument;
    if (loop->guard(call_body, &(piece_call){loop, piece}) == KEEL_OK)
        return;
    while (atomic_flag_test_and_set(&loop->is_taken))
        continue;
    if (piece < loop->failed) {
        loop->failed = piece;
        keel_error_save(&loop->error);
    }
    atomic_flag_clear(&loop->is_taken);
}

keel_status keel_ctx_parallel_for_guarded(keel_ctx *ctx, size_t count,
                                          void (*body)(void *user, size_t piece), void *user,
                                          keel_guard_fn guard)
{
    if (!guard || !body)
        return keel_ctx_parallel_for(ctx, count, body, user);
    guarded_loop loop = {.guard = guard,
                         .body = body,
                         .user = user,
                         .is_taken = ATOMIC_FLAG_INIT,
                         .failed = SIZE_MAX};
    KEEL_TRY(keel_ctx_parallel_for(ctx, count, guard_piece, &loop));
    if (loop.failed == SIZE_MAX)
        return KEEL_OK;
    keel_error_raise(&loop.error);
    return keel_ctx_record(ctx);
}
