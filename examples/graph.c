/* A dependency graph with no entities: the histogram and the mean of some samples.
 *
 *     draw --+-- bin -------+-- print
 *            +-- average ---+
 *
 * Each system names the data that it reads and writes, and Keel works out the edges. */
#include "examples/support/example.h"

#include <keel/keel.h>

enum {
    SAMPLES = 1 << 16,
    BINS = 4
};

typedef struct data {
    uint32_t samples[SAMPLES];
    unsigned bins[BINS];
    double mean;
} data;

/* Called once for each slice of its range, on any thread. */
static void draw(keel_ctx *ctx)
{
    data *shared = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    for (size_t i = slice.begin; i < slice.end; i++)
        shared->samples[i] = (uint32_t)(i * i % 1009);
}

static void bin(keel_ctx *ctx)
{
    data *shared = keel_ctx_user(ctx);
    for (size_t i = 0; i < SAMPLES; i++)
        shared->bins[shared->samples[i] / 256]++;
}

static void average(keel_ctx *ctx)
{
    data *shared = keel_ctx_user(ctx);
    for (size_t i = 0; i < SAMPLES; i++)
        shared->mean += (double)shared->samples[i] / SAMPLES;
}

static void print(keel_ctx *ctx)
{
    const data *shared = keel_ctx_user(ctx);
    const unsigned *bins = shared->bins;
    printf("bins=%u,%u,%u,%u mean=%.3f\n", bins[0], bins[1], bins[2], bins[3], shared->mean);
}

int main(int argc, char **argv)
{
    static data shared;
    bool explain = false;
    unsigned threads = example_parse(
        argc, argv, "Runs a dependency graph that has no entities.",
        (example_option[]){
            {"--explain", NULL, "also print the plan and its times", .flag = &explain}, {0}});

    keel_world *world = KEEL_WORLD(.threads = threads);
    keel_workload *graph = world ? keel_workload_create(world, "statistics") : NULL;
    if (!graph)
        example_fail("%s", keel_error_message());
    KEEL_SYSTEM(graph, draw, .user = &shared, .range = SAMPLES,
                .uses = KEEL_USES(KEEL_WRITES_RESOURCE("samples")));
    KEEL_SYSTEM(graph, bin, .user = &shared,
                .uses = KEEL_USES(KEEL_READS_RESOURCE("samples"), KEEL_WRITES_RESOURCE("bins")));
    KEEL_SYSTEM(graph, average, .user = &shared,
                .uses = KEEL_USES(KEEL_READS_RESOURCE("samples"), KEEL_WRITES_RESOURCE("mean")));
    KEEL_SYSTEM(graph, print, .user = &shared, .main_thread = true,
                .uses = KEEL_USES(KEEL_READS_RESOURCE("bins"), KEEL_READS_RESOURCE("mean")));

    if (explain)
        example_check(keel_report_start(graph, NULL));
    example_check(keel_workload_run(graph));
    if (explain)
        example_check(keel_report_write(graph, KEEL_REPORT_TEXT, keel_file_write, stdout));
    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
