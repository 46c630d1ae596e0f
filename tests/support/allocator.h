/* An allocator that counts, checks what it is handed back, and fails on request. */
#ifndef KEEL_TESTS_SUPPORT_ALLOCATOR_H
#define KEEL_TESTS_SUPPORT_ALLOCATOR_H

#include <keel/base.h>
#include <stdatomic.h>

typedef struct test_allocator {
    keel_allocator allocator;
    atomic_long calls;   /* Allocations asked for so far. */
    atomic_long refused; /* Those that failed. */
    atomic_long bytes;   /* Bytes in use. */
    atomic_long fail_at; /* The value of `calls` at which one fails; -1 for never. */
    atomic_bool stay_failed;
} test_allocator;

void test_allocator_init(test_allocator *counter);

/* Lets `successes` more allocations through, then fails one, or all. -1 stops the failures. */
void test_allocator_fail(test_allocator *counter, long successes, bool for_good);

#endif
