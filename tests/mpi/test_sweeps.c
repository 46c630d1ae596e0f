/* Sweeps over ranks, against the same sweeps on one. */
#include "tests/loop/disease.h"
#include "tests/mpi/fixture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    RUNS = 12
};

typedef struct text {
    char bytes[4096];
    size_t size;
} text;

typedef struct sweep {
    scene s;
    keel_parameters *parameters;
    text table;
    keel_csv_writer_desc form;
    const keel_csv_writer_desc *forms[1];
    keel_world_desc world;
    keel_ensemble_desc desc;
    size_t fails, strays; /* The number of a run, plus one. */
    size_t overtaker;     /* The same. Run 0 waits until that one has written its rows. */
    uint64_t results[RUNS];
} sweep;

static keel_status keep_text(void *user, const void *bytes, size_t size)
{
    text *table = user;
    if (size >= sizeof table->bytes - table->size)
        return keel_error_set(KEEL_ERROR_IO, "the table is full");
    memcpy(table->bytes + table->size, bytes, size);
    table->size += size;
    return KEEL_OK;
}

static keel_status run(void *user, const keel_ensemble_member *member)
{
    sweep *all = user;
    Heat heat =
        KEEL_GET_UNIQUE(member->world, Disease)->rate * (double)keel_entity_count(member->world);
    for (size_t row = 0; row < member->number % 4; row++)
        KEEL_CSV_ROW(member->tables[0], member->number + 1 == all->strays ? KEEL_VALUE(Seen, 1)
                                                                          : KEEL_VALUE(Heat, heat));
    *(uint64_t *)member->result = member->seed + member->scenario;
    /* A file is a latch that all ranks see. */
    if (member->number + 1 == all->overtaker)
        close(creat("overtaken", 0600));
    while (all->overtaker && !member->number && unlink("overtaken") != 0)
        test_sleep(1000);
    return member->number + 1 == all->fails ? keel_error_set(KEEL_ERROR_LIMIT, "too hot") : KEEL_OK;
}

static void sweep_open(sweep *all, double last_rate)
{
    *all = (sweep){.world = {.threads = 2}};
    scene_open_empty(&all->s, &all->world, 30);
    keel_entity_spawn_many(all->s.world, 10, NULL, 0, NULL);
    all->parameters = keel_parameters_create(
        DISEASE_DESC(SETTINGS(KEEL_SWEEP(Disease, rate, 1, 2, 3, last_rate))));
    all->form = (keel_csv_writer_desc){.write = keep_text, .user = &all->table};
    all->forms[0] = &all->form;
    all->desc = *KEEL_DESC(keel_ensemble_desc, .runs = 3, .seed = 5, .run = run,
                           .result_size = sizeof *all->results, .user = all, .world = &all->world,
                           .parameters = all->parameters, .start = all->s.world,
                           .tables = all->forms, .table_count = 1);
}

static void sweep_close(sweep *all)
{
    keel_parameters_destroy(all->parameters);
    scene_close(&all->s);
}

static void compare(sweep *all, size_t overtaker, keel_status status, const char *message)
{
    uint64_t alone[RUNS];
    all->overtaker = 0;
    all->table = (text){.size = 0};
    CHECK_FAILS(keel_ensemble_run(&all->desc, alone), status, message);
    text expected = all->table;
    CHECK_CONTAINS(expected.bytes, "scenario,run,Disease.rate,Heat\n0,1,1,10\n0,2,1,10\n");
    all->overtaker = overtaker + 1;
    all->table = (text){.size = 0};
    CHECK_FAILS(keel_mpi_ensemble_run(all->s.mpi, &all->desc, all->results), status, message);
    CHECK(status == KEEL_OK || all_have_one_error());
    CHECK_TEXT(all->table.bytes, rank ? "" : expected.bytes);
    CHECK(memcmp(all->results, alone, sizeof alone) == 0);
}

TEST(a_sweep_gives_the_table_and_the_results_of_one_rank_also_after_a_failure)
{
    sweep all;
    sweep_open(&all, 4);
    compare(&all, 11, KEEL_OK, "");
    all.fails = 8;
    compare(&all, 7, KEEL_ERROR_LIMIT, "scenario 2 (Disease.rate=3), run 1: too hot");
    all.strays = 6;
    compare(&all, 7, KEEL_ERROR_CONFLICT, "scenario 1 (Disease.rate=2), run 2: it gives table 0");
    sweep_close(&all);
}

TEST(ranks_whose_parameters_starts_or_tables_differ_write_nothing)
{
    for (int difference = 0; difference < 4; difference++) {
        sweep all;
        sweep_open(&all, difference == 0 && rank == 1 ? 5 : 4);
        if (difference == 1 && rank == 1)
            KEEL_SPAWN(all.s.world);
        if (difference == 2 && rank == 1)
            all.form.delimiter = ';';
        if (difference == 3 && rank == 1)
            all.desc.tables = NULL, all.desc.table_count = 0;
        CHECK_ALL_FAIL(keel_mpi_ensemble_run(all.s.mpi, &all.desc, all.results),
                       KEEL_ERROR_CONFLICT,
                       "rank 1: the ensemble has other types or options than on rank 0: give "
                       "every rank the same parameters");
        CHECK_EQUAL(all.table.size, 0);
        sweep_close(&all);
    }
}

TEST(a_rank_without_memory_for_rows_leaves_a_table_of_whole_runs)
{
    sweep all;
    sweep_open(&all, 4);
    all.desc.start = NULL;
    CHECK_OK(keel_ensemble_run(&all.desc, all.results));
    const text expected = all.table;
    for (long successes = 0; successes < 24; successes++) {
        all.table = (text){.size = 0};
        test_allocator_fail(&all.s.memory, rank == successes % 2 ? successes / 2 : -1, true);
        keel_status status = keel_mpi_ensemble_run(all.s.mpi, &all.desc, all.results);
        test_allocator_fail(&all.s.memory, -1, false);
        CHECK(all_agree(status) && (status == KEEL_OK || status == KEEL_ERROR_MEMORY));
        CHECK(successes || status == KEEL_ERROR_MEMORY);
        size_t rows = 0, lines = 0;
        for (size_t i = 0; i < RUNS && all.results[i]; i++)
            rows += i % 4;
        for (size_t i = 0; i < all.table.size; i++)
            lines += all.table.bytes[i] == '\n';
        CHECK_EQUAL(lines, rank || !rows ? 0 : rows + 1);
        CHECK(memcmp(all.table.bytes, expected.bytes, all.table.size) == 0);
    }
    sweep_close(&all);
}

enum {
    FLOOD_RUNS = 16,
    FLOOD_SIZE = KEEL_MAX_WAITING_ROWS / 16
};

typedef struct Line {
    char text[FLOOD_SIZE];
} Line;
KEEL_EVENT(Line, text);

typedef struct flood {
    Line line;
    size_t written;
    size_t ended_before_first;
} flood;

static keel_status write_flood(void *user, const keel_ensemble_member *member)
{
    flood *all = user;
    while (!member->number && unlink("flooded") != 0)
        test_sleep(1000);
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE_AT(Line, &all->line));
}

static keel_status count_bytes(void *user, const void *bytes, size_t size)
{
    (void)bytes;
    ((flood *)user)->written += size;
    return KEEL_OK;
}

/* A run's buffer has half as much again, so 11 of them pass the limit. At most one more is under
 * way, and no other starts until the first run has ended. */
static bool watch_flood(void *user, size_t finished, size_t total)
{
    (void)total;
    flood *all = user;
    if (!all->written)
        all->ended_before_first = finished;
    if (finished == 11)
        close(creat("flooded", 0600));
    return true;
}

TEST(no_rank_starts_a_run_while_too_many_rows_wait)
{
    scene s;
    scene_open(&s, 1, 0);
    static flood all;
    memset(all.line.text, '#', FLOOD_SIZE);
    const keel_csv_writer_desc *table =
        KEEL_DESC(keel_csv_writer_desc, .write = count_bytes, .user = &all);
    CHECK_OK(keel_mpi_ensemble_run(
        s.mpi,
        KEEL_DESC(keel_ensemble_desc, .runs = FLOOD_RUNS, .run = write_flood, .user = &all,
                  .world = KEEL_WORLD_DESC(.threads = 1), .progress = watch_flood, .tables = &table,
                  .table_count = 1),
        NULL));
    CHECK(rank || all.ended_before_first == 11 || all.ended_before_first == 12);
    CHECK_EQUAL(all.written, rank ? 0 : strlen("run,text\n") + FLOOD_RUNS * (FLOOD_SIZE + 6) - 10);
    scene_close(&s);
}
