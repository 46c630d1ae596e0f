/* The interface through which code in src/ runs a parallel loop. The scheduler supplies it, as src/
 * starts no thread. */
#ifndef KEEL_SRC_BASE_PARALLEL_H
#define KEEL_SRC_BASE_PARALLEL_H

#include <stddef.h>

typedef void (*keel_piece_fn)(void *argument, size_t piece);

typedef struct keel_parallel {
    /* Calls `body` once for each piece below `count`, on any threads, and returns when all have
     * ended. It cannot fail. Null means a plain loop. */
    void (*run)(void *owner, size_t count, keel_piece_fn body, void *argument);
    /* How many pieces of equal work keep the threads busy. No result may depend on it. */
    size_t (*pieces_wanted)(void *owner);
    void *owner;
} keel_parallel;

/* `parallel` may be null. */
static inline void keel_parallel_run(const keel_parallel *parallel, size_t count,
                                     keel_piece_fn body, void *argument)
{
    if (count > 1 && parallel && parallel->run)
        parallel->run(parallel->owner, count, body, argument);
    else
        for (size_t piece = 0; piece < count; piece++)
            body(argument, piece);
}

#endif
