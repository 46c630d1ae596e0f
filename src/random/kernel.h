/* Kernels: the first draws of many keys, written once for each instruction set. */
#ifndef KEEL_SRC_RANDOM_KERNEL_H
#define KEEL_SRC_RANDOM_KERNEL_H

#include <keel/random.h>

typedef struct keel_random_kernel {
    const char *name;
    void (*bits)(uint64_t stream, const uint64_t *keys, size_t count, uint64_t *results);
    /* Returns false if some key may need a second word. The results are then unfinished. */
    bool (*below)(uint64_t stream, const uint64_t *keys, size_t count, uint32_t bound,
                  uint32_t *results);
    /* A result is whether the top 53 bits of the word are below `limit`, which is at most 2^53. */
    void (*chance)(uint64_t stream, const uint64_t *keys, size_t count, uint64_t limit,
                   bool *results);
} keel_random_kernel;

extern const keel_random_kernel keel_random_kernel_portable;

/* The kernels that this processor can run, from the fastest at rank 0 to the portable one. Null
 * past that. */
const keel_random_kernel *keel_random_kernel_get(size_t rank);

#endif
