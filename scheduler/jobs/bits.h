/* Bit sets that fit one 64-bit word. */
#ifndef KEEL_SCHEDULER_JOBS_BITS_H
#define KEEL_SCHEDULER_JOBS_BITS_H

#include <stdint.h>

static inline uint64_t keel_bit(unsigned place)
{
    return (uint64_t)1 << place;
}

/* The first set bit at `from` or above, or else the lowest. `bits` is not 0. */
static inline unsigned keel_first_bit(uint64_t bits, unsigned from)
{
    uint64_t above = bits >> from << from;
    return (unsigned)__builtin_ctzll(above ? above : bits);
}

#endif
