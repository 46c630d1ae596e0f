/* Calling a program's callbacks through the guard that it gave. */
#ifndef KEEL_SRC_WORLD_GUARD_H
#define KEEL_SRC_WORLD_GUARD_H

#include "world/context.h"

#include <keel/guard.h>
#include <keel/system.h>
#include <keel/timer.h>

/* Each fails the context with what the guard caught, and then returns zero if it has a result. The
 * guard is not null: callers test that themselves, and keep their direct call. */
void keel_guarded_run(keel_guard_fn guard, keel_system_fn run, keel_ctx *ctx);
bool keel_guarded_test(keel_guard_fn guard, bool (*test)(keel_ctx *), keel_ctx *ctx);
size_t keel_guarded_range(keel_guard_fn guard, size_t (*range_of)(keel_ctx *), keel_ctx *ctx);
void keel_guarded_handle(keel_guard_fn guard, keel_timer_fn handler, keel_world *world,
                         keel_entity entity, const void *event, void *user);

#endif
