/* The links of the rows links-walk, links-memory and links-reverse. */
#ifndef KEEL_BENCH_LINKS_H
#define KEEL_BENCH_LINKS_H

#include "bench/scenes/scene.h"

enum {
    BENCH_MEAN_DEGREE = 8,
    BENCH_MOST_DEGREE = 64,
    BENCH_SOURCES_PER_TARGET = 4
};

typedef float Weight, Strength;

/* Calls `link` for each link among `count` entities. Sources come in random order, so degrees are
 * Poisson. Each of a source's targets is from another stretch of entities, so no pair repeats. */
static inline void bench_link_all(size_t count, void (*link)(size_t, size_t, Weight))
{
    uint8_t *degrees = bench_allocate(count, sizeof *degrees);
    size_t stretch = count / BENCH_MOST_DEGREE;
    if (!stretch)
        bench_fail("the links need more entities than the largest degree");
    for (size_t i = 0; i < count * BENCH_MEAN_DEGREE; i++) {
        uint64_t bits = bench_mix(i);
        size_t source = (size_t)((bits >> 32) * count >> 32);
        size_t offset = degrees[source]++ * stretch + (uint32_t)bits % stretch;
        link(source, (source + offset) % count, 0.1F * (float)(i % 97));
    }
}

/* Not exact, so equal checksums need the order in which the links were made. */
static inline Strength bench_sum_weights(const Weight *weights, size_t count)
{
    Strength sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    return sum;
}

#endif
