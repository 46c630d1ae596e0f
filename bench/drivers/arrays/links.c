/* Links as compressed rows, which cannot change. */
#include "bench/scenes/links.h"

#include "bench/drivers/arrays/shared.h"

static uint32_t *starts;
static Weight *weights;
static Strength *strengths;

static void count_link(size_t source, size_t target, Weight weight)
{
    (void)target;
    (void)weight;
    starts[source + 2]++;
}

static void place_link(size_t source, size_t target, Weight weight)
{
    (void)target;
    weights[starts[source + 1]++] = weight;
}

static void set_up_network(void)
{
    starts = bench_allocate(bench.size + 2, sizeof *starts);
    weights = bench_allocate(bench.size * BENCH_MEAN_DEGREE, sizeof *weights);
    strengths = bench_allocate(bench.size, sizeof *strengths);
    bench_link_all(bench.size, count_link);
    for (size_t i = 2; i < bench.size + 2; i++)
        starts[i] += starts[i - 1];
    bench_link_all(bench.size, place_link);
}

BENCH_HOT static void weigh(void)
{
    for (size_t i = 0, count = bench.size; i < count; i++)
        strengths[i] = bench_sum_weights(weights + starts[i], starts[i + 1] - starts[i]);
}

static uint64_t hash_strengths(void)
{
    return bench_hash_column(strengths, bench.size, sizeof *strengths);
}

static const bench_case cases[] = {
    {"links-walk", set_up_network, hash_strengths, {{BENCH_TIMED, weigh}}},
};

const bench_driver link_rows = {cases, BENCH_COUNT(cases), NULL};
