/* A bounded Chase-Lev work-stealing deque. One thread, its owner, pushes and pops at the bottom;
 * any thread steals from the top. A thread that stalls inside an operation stops no other.
 *
 * Each ordering sits on an operation rather than on a fence, so that ThreadSanitizer can follow it.
 * tests/jobs/deque.pml is the model. A zeroed deque is empty, and the counters may wrap. */
#ifndef KEEL_SCHEDULER_JOBS_DEQUE_H
#define KEEL_SCHEDULER_JOBS_DEQUE_H

#include "base/memory.h"
#include "scheduler/jobs/task.h"

#include <stdatomic.h>

/* Marks each point between two shared accesses, where a test may stop the thread. */
#ifndef KEEL_DEQUE_STEP
#define KEEL_DEQUE_STEP() ((void)0)
#endif

enum {
    KEEL_DEQUE_CAPACITY = 256
};

typedef struct keel_deque {
    _Alignas(KEEL_CACHE_LINE) atomic_size_t top;
    _Alignas(KEEL_CACHE_LINE) atomic_size_t bottom;
    _Alignas(KEEL_CACHE_LINE) _Atomic(keel_task *) slots[KEEL_DEQUE_CAPACITY];
} keel_deque;

/* Owner. Pushes as many of the tasks as fit, the first as the oldest, and returns how many. */
static inline size_t keel_deque_push_many(keel_deque *deque, keel_task *const *tasks, size_t count)
{
    size_t bottom = atomic_load_explicit(&deque->bottom, memory_order_relaxed);
    /* Acquire: the thieves that freed these slots have read them. */
    size_t room =
        KEEL_DEQUE_CAPACITY - (bottom - atomic_load_explicit(&deque->top, memory_order_acquire));
    count = count < room ? count : room;
    if (!count)
        return 0;
    KEEL_DEQUE_STEP();
    for (size_t i = 0; i < count; i++)
        atomic_store_explicit(&deque->slots[(bottom + i) % KEEL_DEQUE_CAPACITY], tasks[i],
                              memory_order_relaxed);
    KEEL_DEQUE_STEP();
    /* Release order would be enough to publish the tasks. Sequential consistency also orders this
     * store before the pusher's check for sleeping threads. */
    atomic_store(&deque->bottom, bottom + count);
    return count;
}

/* Owner. False if the deque is full. */
static inline bool keel_deque_push(keel_deque *deque, keel_task *task)
{
    return keel_deque_push_many(deque, &task, 1) == 1;
}

/* Owner. The newest task, or null. */
static inline keel_task *keel_deque_pop(keel_deque *deque)
{
    size_t bottom = atomic_load_explicit(&deque->bottom, memory_order_relaxed);
    /* Top only grows, so even a stale one proves that the deque is empty. */
    if (bottom == atomic_load_explicit(&deque->top, memory_order_relaxed))
        return NULL;
    KEEL_DEQUE_STEP();
    /* Thieves must see this claim before top is read, or both could take one task. */
    atomic_store(&deque->bottom, --bottom);
    KEEL_DEQUE_STEP();
    size_t top = atomic_load(&deque->top);
    ptrdiff_t others = (ptrdiff_t)(bottom - top);
    keel_task *task =
        atomic_load_explicit(&deque->slots[bottom % KEEL_DEQUE_CAPACITY], memory_order_relaxed);
    if (others > 0)
        return task;
    KEEL_DEQUE_STEP();
    if (others < 0 || !atomic_compare_exchange_strong(&deque->top, &top, top + 1))
        task = NULL;
    KEEL_DEQUE_STEP();
    atomic_store_explicit(&deque->bottom, bottom + 1, memory_order_release);
    return task;
}

/* Any thread. Whether there is a task to steal, and its place for keel_deque_steal(). */
static inline bool keel_deque_peek(const keel_deque *deque, size_t *place)
{
    *place = atomic_load(&deque->top);
    KEEL_DEQUE_STEP();
    return (ptrdiff_t)(atomic_load(&deque->bottom) - *place) > 0;
}

/* Any thread. The task at `place`, or null if another thread took it. Success proves that the deque
 * has not been empty since the peek. */
static inline keel_task *keel_deque_steal(keel_deque *deque, size_t place)
{
    KEEL_DEQUE_STEP();
    keel_task *task =
        atomic_load_explicit(&deque->slots[place % KEEL_DEQUE_CAPACITY], memory_order_relaxed);
    KEEL_DEQUE_STEP();
    return atomic_compare_exchange_strong(&deque->top, &place, place + 1) ? task : NULL;
}

#endif
