/* Keel's rows that copy a whole world. Saving and loading use a buffer, so no disk is timed. */
#include "bench/drivers/keel/shared.h"

enum {
    MOST_BYTES_PER_ENTITY = 80,
    MOST_OTHER_BYTES = 1 << 16
};

static keel_snapshot *snapshot;
static char *file;
static size_t file_capacity, file_size, file_position;

static void set_up_rollback(void)
{
    set_up_pairs();
    KEEL_SYSTEM(frame, move, .view = KEEL_VIEW_OF(Moving));
    snapshot = keel_snapshot_create(NULL);
}

static void take(void)
{
    must(keel_snapshot_take(snapshot, world));
}

static void restore(void)
{
    must(keel_snapshot_restore(snapshot, world));
}

static keel_status write_bytes(void *user, const void *bytes, size_t size)
{
    (void)user;
    if (size > file_capacity - file_size)
        return keel_error_set(KEEL_ERROR_IO, "the saved world is larger than the driver's buffer");
    memcpy(file + file_size, bytes, size);
    file_size += size;
    return KEEL_OK;
}

static keel_status read_bytes(void *user, void *bytes, size_t size, size_t *count)
{
    (void)user;
    *count = size < file_size - file_position ? size : file_size - file_position;
    memcpy(bytes, file + file_position, *count);
    file_position += *count;
    return KEEL_OK;
}

static void save(void)
{
    file_size = 0;
    must(keel_world_write(world, write_bytes, NULL));
}

static void load(void)
{
    file_position = 0;
    must(keel_world_read(world, read_bytes, NULL, NULL));
}

static void set_up_save(void)
{
    set_up_pairs();
    file_capacity = bench.size * MOST_BYTES_PER_ENTITY + MOST_OTHER_BYTES;
    file = bench_allocate(file_capacity, 1);
}

/* No other contender has this row, so it checks its own answer. */
static void set_up_load(void)
{
    set_up_save();
    uint64_t saved = checksum();
    save();
    replace_world();
    load();
    if (checksum() != saved)
        bench_fail("the loaded world differs from the saved one");
}

static const bench_case cases[] = {
    {"rollback",
     set_up_rollback,
     checksum,
     {{BENCH_UNTIMED, run_frame},
      {BENCH_TIMED, take},
      {BENCH_UNTIMED, run_frame},
      {BENCH_TIMED, restore}}},
    {"save", set_up_save, checksum, {{BENCH_TIMED, save}}},
    {"load", set_up_load, checksum, {{BENCH_UNTIMED, replace_world}, {BENCH_TIMED, load}}},
};

const bench_driver snapshot_rows = {cases, BENCH_COUNT(cases), NULL};
