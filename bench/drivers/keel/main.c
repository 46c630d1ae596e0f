/* Keel's driver: its entry point, and the worlds that several rows start from. */
#include "bench/drivers/keel/shared.h"

#include <stdio.h>

keel_world *world;
keel_workload *frame;
keel_entity *entities;
uint64_t total;

/* With --report before the row, the frame is recorded, and its report follows the checksum. */
static bool reporting;

enum {
    REPORTED_RUNS = 8 /* Few, so that those which first arrange the world are not among them. */
};

void must(keel_status status)
{
    if (status != KEEL_OK)
        bench_fail(keel_error_message());
}

/* Every row's world comes from here, unless the contender is the plain one. */
static keel_world *new_world(void)
{
    return KEEL_WORLD(.threads = bench.threads);
}

/* What keel_world_create(NULL) makes, but held to the row's threads. */
static keel_world *new_plain_world(void)
{
    return keel_world_create(KEEL_DESC(keel_world_desc, .threads = bench.threads));
}

void create_world(void)
{
    world = bench.variant == BENCH_PLAIN ? new_plain_world() : new_world();
    frame = world ? keel_workload_create(world, "frame") : NULL;
    if (!frame)
        bench_fail(keel_error_message());
    if (reporting)
        must(keel_report_start(frame, KEEL_DESC(keel_report_desc, .runs = REPORTED_RUNS)));
}

void replace_world(void)
{
    must(keel_world_destroy(world));
    create_world();
}

void set_up_empty(void)
{
    create_world();
    if (bench.grouped)
        must(keel_group_create(world, KEEL_GROUP(Position, Velocity)));
    entities = bench_allocate(bench.size, sizeof *entities);
}

void set_up_pairs(void)
{
    set_up_empty();
    spawn_pairs();
}

BENCH_HOT void spawn_pairs(void)
{
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = spawn_pair(i);
}

void run_frame(void)
{
    must(keel_workload_run(frame));
}

BENCH_HOT void move(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Moving, m)
        for (size_t i = 0; i < m.count; i++)
            bench_move(&m.pos[i], &m.vel[i]);
}

const keel_type *numbered_type(size_t number, size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "Type%zu", number);
    const keel_type *type = keel_type_register(
        KEEL_DESC(keel_type, .name = name, .size = size, .flags = KEEL_TYPE_PLAIN));
    if (!type)
        bench_fail(keel_error_message());
    return type;
}

uint64_t hash_all(const keel_type *type)
{
    keel_column column = keel_storage_column(world, type);
    must(keel_ctx_status(world));
    return bench_hash_column(column.values, column.count, type->size);
}

uint64_t checksum(void)
{
    return world ? total + hash_all(KEEL_TYPE(Position)) + hash_all(KEEL_TYPE(Velocity)) : 0;
}

int main(int argc, char **argv)
{
    const bench_driver parts[] = {entity_rows,   join_rows,     frame_rows,    hierarchy_rows,
                                  prefab_rows,   link_rows,     lived_in_rows, inbox_rows,
                                  function_rows, snapshot_rows, confined_rows, change_rows};
    reporting = argc > 1 && strcmp(argv[1], "--report") == 0;
    int status = bench_main(argc - reporting, argv + reporting, parts, BENCH_COUNT(parts));
    if (reporting && frame)
        must(keel_report_write(frame, KEEL_REPORT_JSON, keel_file_write, stdout));
    return status;
}
