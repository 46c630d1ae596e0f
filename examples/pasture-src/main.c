/* pasture: wolves, sheep and grass. systems.c is the model. */
#include "examples/support/example.h"
#include "model.h"

#include <inttypes.h>

typedef struct options {
    int64_t size, steps, seed, patches;
    const char *csv, *picture, *report, *save, *load;
    bool explain;
    unsigned threads;
} options;

static options parse(int argc, char **argv)
{
    options o = {.size = 512, .steps = 500, .seed = 1};
    const example_option table[] = {
        {"--size", "N", "cells along each side", .integer = &o.size, .least = 1,
         .most = LARGEST_SIZE},
        {"--steps", "N", "steps", .integer = &o.steps, .most = 1e15},
        {"--seed", "N", "seed of the random draws", .integer = &o.seed, .most = 0x1p63},
        {"--patches", "N", "start the animals in this many patches, and not everywhere",
         .integer = &o.patches, .most = MOST_PATCHES},
        {"--csv", "FILE", "write the populations at each step", .text = &o.csv},
        {"--picture", "FILE", "write the final field as a PNG image", .text = &o.picture},
        {"--report", "FILE", "write where the time went, as an HTML page", .text = &o.report},
        {"--save", "FILE", "write the final world", .text = &o.save},
        {"--load", "FILE", "continue a saved world, with its size and seed", .text = &o.load},
        {"--explain", NULL, "show which systems may overlap, and the time in each",
         .flag = &o.explain},
        {0},
    };
    o.threads = example_parse(argc, argv, "Wolves, sheep and grass on a periodic field.", table);
    if (o.load &&
        (example_is_given(argc, argv, "--size") || example_is_given(argc, argv, "--seed")))
        example_refuse("a saved world has its own size and seed: give neither with --load");
    if (o.load && o.patches)
        example_refuse("a saved world has its own animals: give no --patches with --load");
    const char *outputs[] = {o.save, o.csv, o.picture, o.report};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        if (outputs[i] != o.save) /* A world may be saved over the file that it was loaded from. */
            example_protect(o.load, outputs[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            example_protect(outputs[earlier], outputs[i]);
        example_check_writable(outputs[i]);
    }
    if (o.picture)
        pasture_need_pictures();
    return o;
}

static void load(keel_world *world, const char *path)
{
    example_check(keel_world_load(world, path, NULL));
    const Field *field = KEEL_GET_UNIQUE(world, Field);
    if (!field || !KEEL_GET_UNIQUE(world, Census) || !field->size || field->size > LARGEST_SIZE)
        example_fail("%s holds a world, but no pasture", path);
}

typedef uint64_t Step;
KEEL_UNIQUE(Step);

static void write_row(keel_csv_writer *table, keel_world *world)
{
    if (table)
        example_check(KEEL_CSV_ROW(table, KEEL_VALUE(Step, KEEL_GET_UNIQUE(world, Field)->step),
                                   KEEL_VALUE_AT(Census, KEEL_GET_UNIQUE(world, Census))));
}

static double run(keel_workload *step, const options *o)
{
    keel_world *world = keel_workload_world(step);
    keel_csv_writer *table = NULL;
    if (o->csv && !(table = keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .path = o->csv))))
        example_check(keel_error_status());
    write_row(table, world);

    example_progress progress = example_progress_start();
    for (int64_t done = 1; done <= o->steps; done++) {
        example_check(keel_workload_run(step));
        write_row(table, world);
        example_progress_show(&progress, done, o->steps);
    }
    double seconds = example_progress_end(&progress);
    example_check(keel_csv_writer_close(table));
    return seconds;
}

static void print_result(keel_world *world, double seconds)
{
    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    const Census *c = KEEL_GET_UNIQUE(world, Census);
    example_result(seconds, hash,
                   "step=%" PRIu64 " sheep=%" PRId64 " wolves=%" PRId64 " grass=%" PRId64
                   " births=%" PRId64 " deaths=%" PRId64 " initial=%" PRId64,
                   KEEL_GET_UNIQUE(world, Field)->step, c->sheep, c->wolves, c->grass, c->births,
                   c->deaths, c->initial);
}

int main(int argc, char **argv)
{
    options o = parse(argc, argv);
    keel_world *world = KEEL_WORLD(.threads = o.threads);
    keel_workload *step = pasture_workload_create(world);
    if (o.load)
        load(world, o.load);
    else
        example_check(
            pasture_populate(world, (uint32_t)o.size, (uint64_t)o.seed, (uint32_t)o.patches));
    FILE *report = o.report ? example_open(o.report, "wb") : NULL;
    if (report)
        example_check(keel_report_start(step, NULL));

    double seconds = run(step, &o);

    if (o.save)
        example_check(keel_world_save(world, o.save));
    if (o.picture)
        pasture_draw(world, o.picture);
    if (report) {
        if (keel_report_write(step, KEEL_REPORT_HTML, keel_file_write, report) != KEEL_OK)
            example_fail("%s: %s", o.report, keel_error_message());
        example_close(report, o.report);
    }
    if (o.explain)
        example_explain(step);
    print_result(world, seconds);
    example_check(keel_world_destroy(world));
    return 0;
}
