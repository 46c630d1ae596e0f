/* A driver's command line and its clock.
 *
 * A driver prints "ready UNIT", then one number per sample, then "checksum HEX". With --serve it
 * takes a sample for each line of standard input, which is how the harness interleaves drivers.
 * In a row that measures frames, a served sample's line has the time of each frame before it. */
#include "bench/scenes/driver.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    USAGE = 2,
    LARGEST_OPTION = 100000000,
    IDLE_NS = 250000000
};

bench_scene bench;

static const bench_driver *driver;
static const bench_case *chosen;
static size_t step_count;
static double resident_growth;
static double elapsed_ns;
static double *frame_ns; /* each pass of the latest sample, with BENCH_PER_FRAME */
static uint64_t checksum;

static double now_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double resident_bytes(void)
{
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (!second)
        bench_fail("cannot read the resident size from /proc/self/statm");
    (void)fclose(file);
    return strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static double time_passes(size_t passes)
{
    /* A lone step may be shorter than reading the clock, so its passes are timed together. */
    size_t together = step_count == 1 ? passes : 1;
    double total = 0;
    for (size_t pass = 0; pass < passes; pass += together)
        for (const bench_step *step = chosen->steps; step < chosen->steps + step_count; step++) {
            double start = now_ns(CLOCK_MONOTONIC);
            for (size_t i = 0; i < together; i++)
                step->run();
            if (step->timing == BENCH_TIMED)
                total += now_ns(CLOCK_MONOTONIC) - start;
        }
    return total;
}

static void timed_passes(void)
{
    time_passes(bench.warm_up);
    if (bench.measure != BENCH_PER_FRAME) {
        elapsed_ns = time_passes(bench.passes);
        return;
    }
    elapsed_ns = 0;
    for (size_t pass = 0; pass < bench.passes; pass++) {
        frame_ns[pass] = time_passes(1);
        elapsed_ns += frame_ns[pass];
    }
}

static void settling_passes(void)
{
    for (unsigned pass = 0; pass < bench.settling; pass++)
        chosen->steps[0].run();
}

static void checked_pass(void)
{
    bench_graph_check_order(true);
    for (size_t i = 0; i < step_count; i++) {
        chosen->steps[i].run();
        checksum = bench_mix(checksum) + chosen->checksum();
    }
    bench_graph_check_order(false);
}

static void run_hosted(void (*passes)(void))
{
    if (driver->host)
        driver->host(passes);
    else
        passes();
}

/* Linux adds a running thread's time to its process's only at a tick, or when asked for that
 * thread's own clock. Otherwise a few milliseconds of the frames would be counted as idling. */
static void settle_thread_times(void)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        unsigned id = (unsigned)strtoul(entry->d_name, NULL, 10);
        struct timespec time;
        clock_gettime((clockid_t)(~id << 3 | 6), &time); /* As pthread_getcpuclockid() makes it. */
    }
    closedir(threads);
}

static double idle_percent(void)
{
    settle_thread_times();
    double wall = now_ns(CLOCK_MONOTONIC);
    double used = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    nanosleep(&(struct timespec){.tv_nsec = IDLE_NS}, NULL);
    return 100 * (now_ns(CLOCK_PROCESS_CPUTIME_ID) - used) / (now_ns(CLOCK_MONOTONIC) - wall);
}

static double take_sample(void)
{
    if (bench.measure == BENCH_MEMORY)
        return resident_growth / (double)bench.size;
    run_hosted(timed_passes);
    if (bench.measure == BENCH_IDLE)
        return idle_percent();
    double pass_ns = elapsed_ns / (double)bench.passes;
    if (bench.measure == BENCH_PER_PASS || bench.measure == BENCH_PER_FRAME)
        return pass_ns / 1e3;
    return pass_ns / (double)bench.size * (bench.measure == BENCH_PER_MATCH ? 2 : 1);
}

static bool choose(const char *row, const bench_driver *drivers, size_t driver_count)
{
    for (size_t i = 0; i < bench_scene_count; i++)
        if (strcmp(bench_scenes[i].name, row) == 0)
            bench = bench_scenes[i];
    for (driver = drivers; bench.name && driver < drivers + driver_count; driver++)
        for (chosen = driver->cases; chosen < driver->cases + driver->case_count; chosen++)
            if (strcmp(chosen->scene, row) == 0)
                return true;
    return false;
}

static void resize(size_t size)
{
    /* A sample keeps about the same length. */
    bench.passes = (bench.passes * bench.size + size - 1) / size;
    bench.warm_up = (bench.warm_up * bench.size + size - 1) / size;
    bench.size = size;
}

static bool apply_option(const char *name, const char *text, size_t *samples)
{
    if (strcmp(name, "--groups") == 0) {
        bench.grouped = strcmp(text, "on") == 0;
        return bench.grouped || strcmp(text, "off") == 0;
    }
    if (strcmp(name, "--variant") == 0) {
        static const char *const names[BENCH_VARIANTS] = {"usual", "plain",  "lambdas",
                                                          "tuned", "direct", "workload"};
        int variant = 0;
        while (variant < BENCH_VARIANTS && strcmp(text, names[variant]) != 0)
            variant++;
        bench.variant = (bench_variant)variant;
        return variant < BENCH_VARIANTS;
    }
    char *end;
    size_t value = strtoul(text, &end, 10);
    if (*end || value == 0 || value > LARGEST_OPTION)
        return false;
    if (strcmp(name, "--samples") == 0)
        *samples = value;
    else if (strcmp(name, "--threads") == 0)
        bench.threads = (unsigned)value;
    else if (strcmp(name, "--size") == 0)
        resize(value);
    else if (strcmp(name, "--scale") == 0 && value * bench.size <= LARGEST_OPTION)
        resize(value * bench.size);
    else
        return false;
    return true;
}

static int usage(const char *program, const bench_driver *drivers, size_t driver_count)
{
    (void)fprintf(stderr,
                  "usage: %s ROW [--samples N | --serve] [--size N | --scale N] [--threads N]"
                  " [--groups on|off] [--variant plain|lambdas|tuned|direct|workload]\n"
                  "       %s --rows\nrows:",
                  program, program);
    for (size_t i = 0; i < driver_count; i++)
        for (size_t k = 0; k < drivers[i].case_count; k++)
            (void)fprintf(stderr, " %s", drivers[i].cases[k].scene);
    (void)fputc('\n', stderr);
    return USAGE;
}

static void run_row(bool serve, size_t samples)
{
    static const char *const units[] = {
        [BENCH_PER_ITEM] = "ns",  [BENCH_PER_MATCH] = "ns", [BENCH_PER_PASS] = "us",
        [BENCH_PER_FRAME] = "us", [BENCH_MEMORY] = "bytes", [BENCH_IDLE] = "%"};
    while (step_count < BENCH_MOST_STEPS && chosen->steps[step_count].run)
        step_count++;
    double before = bench.measure == BENCH_MEMORY ? resident_bytes() : 0;
    chosen->set_up();
    resident_growth = bench.measure == BENCH_MEMORY ? resident_bytes() - before : 0;
    if (bench.measure == BENCH_PER_FRAME)
        frame_ns = bench_allocate(bench.passes, sizeof *frame_ns);
    run_hosted(settling_passes);
    run_hosted(checked_pass);

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    printf("ready %s\n", units[bench.measure]);
    char line[16];
    for (size_t i = 0; serve ? fgets(line, sizeof line, stdin) != NULL : i < samples; i++) {
        double sample = take_sample();
        for (size_t pass = 0; serve && frame_ns && pass < bench.passes; pass++)
            printf("%.6g ", frame_ns[pass] / 1e3);
        printf("%.6g\n", sample);
    }
    printf("checksum %016" PRIx64 "\n", bench_mix(checksum) + chosen->checksum());
}

int bench_main(int argc, char **argv, const bench_driver *drivers, size_t driver_count)
{
    if (argc == 2 && strcmp(argv[1], "--rows") == 0) {
        for (size_t i = 0; i < driver_count; i++)
            for (size_t k = 0; k < drivers[i].case_count; k++)
                puts(drivers[i].cases[k].scene);
        return EXIT_SUCCESS;
    }
    bool serve = false;
    size_t samples = 10;
    bool valid = argc > 1 && choose(argv[1], drivers, driver_count);
    for (int i = 2; valid && i < argc; i++) {
        if (strcmp(argv[i], "--serve") == 0) {
            serve = true;
        } else {
            valid = i + 1 < argc && apply_option(argv[i], argv[i + 1], &samples);
            i++;
        }
    }
    if (!valid)
        return usage(argv[0], drivers, driver_count);
    run_row(serve, samples);
    return EXIT_SUCCESS;
}
