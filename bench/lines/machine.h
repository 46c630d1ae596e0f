/* A simulated machine of up to 64 cores, on which the job system's own sources run.
 *
 * Those sources are compiled with this header first, so that each atomic operation tells the
 * machine of its cache line. The cores are coroutines on one thread. Each has a clock, and the one
 * that is furthest behind runs, so every count is the same in every run. */
#ifndef KEEL_BENCH_LINES_MACHINE_H
#define KEEL_BENCH_LINES_MACHINE_H

/* These declare what is the library's, so they must come before the macros below. */
#include "base/error.h"
#include "scheduler/jobs/thread.h"

#include <ck_pr.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define MACHINE_SANITIZED 1
#endif
#endif

/* It needs swapcontext(), which sanitizers cannot follow. */
#if defined(__GLIBC__) && !defined(MACHINE_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define MACHINE_WORKS 1
#endif

typedef struct machine_counts {
    uint64_t moves;   /* Of a line to a core that lacked it, or that must take it from others. */
    uint64_t busiest; /* The writes that moved the line with the most such writes. */
    uint64_t spins, spin_lines; /* A spin's lines are the distinct ones that it touches. */
    uint64_t widest_spin;
} machine_counts;

/* Gives the counts since the call before. */
machine_counts machine_take_counts(void);

/* The calling core's clock, in nanoseconds. */
uint64_t machine_now(void);
void machine_spend(uint64_t nanoseconds);

/* A keel_lend_fn. `latency` points to the uint64_t nanoseconds that a core takes to arrive. */
bool machine_lend(void *latency, void (*work)(void *argument), void *argument);

/* Returns when every lent core has come back. */
void machine_drain(void);

/* Returns the address. Other cores may run first. */
void *machine_touch(const volatile void *address, bool write);
void machine_spin(void);

#ifdef MACHINE_WORKS
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

/* The machine swaps this section as it changes cores. */
#define _Thread_local __attribute__((section("per_core")))

#define MACHINE_READ(object) ((__typeof__(&*(object)))machine_touch(object, false))
#define MACHINE_WRITE(object) ((__typeof__(&*(object)))machine_touch(object, true))
#define MACHINE_CHANGE(how, object, value) \
    atomic_##how##_explicit(MACHINE_WRITE(object), value, memory_order_seq_cst)
#define MACHINE_SWAP_IF(object, expected, desired)                                    \
    atomic_compare_exchange_strong_explicit(MACHINE_WRITE(object), expected, desired, \
                                            memory_order_seq_cst, memory_order_seq_cst)

#undef atomic_load
#undef atomic_load_explicit
#undef atomic_store
#undef atomic_store_explicit
#undef atomic_exchange
#undef atomic_fetch_add
#undef atomic_fetch_sub
#undef atomic_fetch_or
#undef atomic_fetch_and
#undef atomic_fetch_xor
#undef atomic_compare_exchange_strong
#undef atomic_compare_exchange_weak
#undef ck_pr_load_ptr

#define atomic_load(object) (*MACHINE_READ(object))
#define atomic_load_explicit(object, order) atomic_load(object)
#define atomic_store(object, value) ((void)(*MACHINE_WRITE(object) = (value)))
#define atomic_store_explicit(object, value, order) atomic_store(object, value)
#define atomic_exchange(object, value) MACHINE_CHANGE(exchange, object, value)
#define atomic_fetch_add(object, value) MACHINE_CHANGE(fetch_add, object, value)
#define atomic_fetch_sub(object, value) MACHINE_CHANGE(fetch_sub, object, value)
#define atomic_fetch_or(object, value) MACHINE_CHANGE(fetch_or, object, value)
#define atomic_fetch_and(object, value) MACHINE_CHANGE(fetch_and, object, value)
#define atomic_fetch_xor(object, value) MACHINE_CHANGE(fetch_xor, object, value)
#define atomic_compare_exchange_strong MACHINE_SWAP_IF
#define atomic_compare_exchange_weak MACHINE_SWAP_IF
#define __atomic_load_n(object, order) atomic_load(object)
#define ck_pr_load_ptr(object) atomic_load(object)
#define ck_pr_cas_ptr_value(object, ...) ck_pr_cas_ptr_value(MACHINE_WRITE(object), __VA_ARGS__)
#define ck_pr_stall() machine_spin()
#define keel_thread_yield() ((void)0)

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
#endif

#endif
