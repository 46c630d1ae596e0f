/* Concurrency Kit's lock-free stack, with the orderings that the pool needs. Entries come and go
 * one at a time, so a thread that stalls in an operation hides none from the others. A zeroed stack
 * is empty.
 *
 * A pop reads the link of an entry that another thread may have just taken. So while any thread is
 * in a pop, no entry that was in the stack may be freed or pushed again. */
#ifndef KEEL_SCHEDULER_JOBS_STACK_H
#define KEEL_SCHEDULER_JOBS_STACK_H

#include "scheduler/jobs/kit.h"

#include <stdbool.h>

#if defined(__SANITIZE_THREAD__)
#define KEEL_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define KEEL_THREAD_SANITIZER 1
#endif
#endif

/* ThreadSanitizer sees neither inline assembly nor fences, so it gets the stack's two atomic
 * operations as the compiler's own. */
#ifdef KEEL_THREAD_SANITIZER
#undef ck_pr_load_ptr
/* NOLINTBEGIN(readability-identifier-naming) */
#define ck_pr_load_ptr(target) __atomic_load_n(target, __ATOMIC_SEQ_CST)
#define ck_pr_cas_ptr_value(target, expected, desired, found)                           \
    __atomic_compare_exchange_n(target, (*(found) = (expected), found), desired, false, \
                                __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
/* NOLINTEND(readability-identifier-naming) */
#endif

#include <ck_stack.h>

/* Any thread. */
static inline void keel_stack_push(ck_stack_t *stack, ck_stack_entry_t *entry)
{
    /* The fence inside the push orders only this thread's own stores, and not the stores of other
     * threads that this one has seen. */
    ck_pr_fence_release();
    ck_stack_push_upmc(stack, entry);
    /* The entry must be visible before the pusher looks for sleeping threads. */
    ck_pr_fence_atomic_load();
}

/* Any thread. It is sequentially consistent, as a sleeper's last look must be. */
static inline bool keel_stack_is_empty(const ck_stack_t *stack)
{
    return !__atomic_load_n(&stack->head, __ATOMIC_SEQ_CST);
}

#endif
