/* Ensembles with parameters, a start and tables. */
#include "tests/loop/disease.h"
#include "tests/loop/fixture.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

typedef struct Cases {
    uint32_t day, cases;
} Cases;
KEEL_EVENT(Cases, day, cases);

typedef struct study {
    keel_parameters *parameters;
    journal logs[2];
    keel_csv_writer_desc forms[2];
    const keel_csv_writer_desc *tables[2];
    keel_world_desc world;
    keel_ensemble_desc desc;
    size_t fails, strays; /* The number of a run, plus one. */
    size_t overtaker;     /* The same. Run 0 waits until that one has written its rows. */
    atomic_bool overtaken;
} study;

/* Run n writes n % 3 rows to the first table. Only run 4 writes to the second. */
static keel_status write_cases(void *user, const keel_ensemble_member *member)
{
    study *all = user;
    uint32_t people = *KEEL_GET_UNIQUE(member->world, Headcount);
    if (member->number + 1 == all->strays)
        KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Headcount, people));
    else
        for (uint32_t day = 0; day < member->number % 3; day++)
            KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Cases, day, people));
    if (member->number == 4)
        KEEL_CSV_ROW(member->tables[1], KEEL_VALUE(Headcount, people));
    *(uint64_t *)member->result = member->seed;
    if (member->number + 1 == all->overtaker)
        all->overtaken = true;
    while (!member->number && !all->overtaken)
        sched_yield();
    return member->number + 1 == all->fails ? keel_error_set(KEEL_ERROR_IO, "lost") : KEEL_OK;
}

static void study_open(study *all, const keel_allocator *allocator)
{
    const keel_datum strains[] = {keel_datum_text("=a"), keel_datum_text("b,\nc")};
    memset(all, 0, sizeof *all);
    all->parameters = keel_parameters_create(
        DISEASE_DESC(SETTINGS({KEEL_TYPE(Disease), "strain", 2, .datums = strains},
                              {KEEL_TYPE(Headcount), .count = 2, .values = (Headcount[]){5, 6}}),
                     .allocator = allocator));
    for (size_t i = 0; i < 2; i++) {
        all->forms[i] = (keel_csv_writer_desc){.write = journal_write, .user = &all->logs[i]};
        all->tables[i] = &all->forms[i];
    }
    all->world = *KEEL_WORLD_DESC(.threads = 1, .allocator = allocator);
    all->desc = *KEEL_DESC(keel_ensemble_desc, .runs = 2, .seed = 7, .run = write_cases,
                           .result_size = sizeof(uint64_t), .user = all, .world = &all->world,
                           .parameters = all->parameters, .tables = all->tables, .table_count = 2);
}

#define HEADER "scenario,run,Disease.strain,Headcount,day,cases\n"
#define ROWS_BEFORE_4 "0,1,'=a,5,0,5\n1,0,'=a,6,0,6\n1,0,'=a,6,1,6\n"
#define ROWS_OF_4 "2,0,\"b,\nc\",5,0,5\n"
#define ROWS_AFTER_4 "2,1,\"b,\nc\",5,0,5\n2,1,\"b,\nc\",5,1,5\n3,1,\"b,\nc\",6,0,6\n"

/* On several threads, the first run ends after the run of this number has written its rows. */
static keel_status study_run(study *all, unsigned threads, size_t overtaker, uint64_t *seeds)
{
    memset(all->logs, 0, sizeof all->logs);
    all->world.threads = threads;
    all->overtaker = overtaker + 1;
    all->overtaken = threads == 1;
    return keel_ensemble_run(&all->desc, seeds);
}

TEST(seeds_are_paired_and_rows_are_in_run_order_on_any_threads)
{
    static study all;
    study_open(&all, NULL);
    uint64_t seeds[8];
    REQUIRE(keel_ensemble_count(&all.desc) == 8);
    for (unsigned threads = 1; threads <= (TEST_HAS_THREADS ? 5 : 1); threads += 2) {
        CHECK_OK(study_run(&all, threads, 7, seeds));
        CHECK_TEXT(all.logs[0].text, HEADER ROWS_BEFORE_4 ROWS_OF_4 ROWS_AFTER_4);
        CHECK_TEXT(all.logs[1].text,
                   "scenario,run,Disease.strain,Headcount,Headcount\n2,0,\"b,\nc\",5,5\n");
        for (size_t i = 0; i < 8; i++)
            CHECK(seeds[i] == keel_ensemble_seed(7, i % 2));
    }
    memset(all.logs, 0, sizeof all.logs);
    CHECK_OK(keel_ensemble_run_part(&all.desc, 5, 3, seeds, NULL));
    CHECK_TEXT(all.logs[0].text, HEADER ROWS_AFTER_4);
    CHECK(seeds[0] == keel_ensemble_seed(7, 1) && !all.logs[1].size);
    keel_parameters_destroy(all.parameters);
}

TEST(a_failed_run_is_named_by_its_parameters_and_only_earlier_rows_are_kept)
{
    static study all;
    study_open(&all, NULL);
    uint64_t seeds[8];
    for (unsigned threads = 1; threads <= (TEST_HAS_THREADS ? 5 : 1); threads += 2) {
        all.fails = 6, all.strays = 0;
        CHECK_FAILS(study_run(&all, threads, 5, seeds), KEEL_ERROR_IO,
                    "scenario 2 (Disease.strain=\"b,\nc\" Headcount=5), run 1: lost");
        CHECK_TEXT(all.logs[0].text, HEADER ROWS_BEFORE_4 ROWS_OF_4);
        CHECK(seeds[4] && !seeds[5] && !seeds[7]);

        /* That its columns differ shows only in its turn, after the later failure. */
        all.fails = 7, all.strays = 5;
        CHECK_FAILS(study_run(&all, threads, 6, seeds), KEEL_ERROR_CONFLICT,
                    "run 0: it gives table 0 the columns 'scenario,");
        CHECK_TEXT(all.logs[0].text, HEADER ROWS_BEFORE_4);
        CHECK(seeds[3] && !seeds[4] && !all.logs[1].size);
    }
    keel_parameters_destroy(all.parameters);
}

static keel_status write_closure(void *user, const keel_ensemble_member *member)
{
    (void)user;
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Cases, 1, 2));
}

TEST(the_leading_columns_have_the_form_of_their_table)
{
    Disease values[] = {{.rate = 0.25, .days = 9, .latency = {1, 1}, .closed = WORK, .masks = true},
                        {.rate = 0.5, .days = 9, .latency = {1, 1}, .by_age[2] = 4}};
    keel_parameters *parameters = keel_parameters_create(
        DISEASE_DESC(SETTINGS({KEEL_TYPE(Disease), .count = 2, .values = values})));
    journal log = {.size = 0};
    const keel_csv_writer_desc *table =
        KEEL_DESC(keel_csv_writer_desc, .write = journal_write, .user = &log, .delimiter = ';',
                  .decimal = ',', .byte_order_mark = true);
    keel_ensemble_desc *desc =
        KEEL_DESC(keel_ensemble_desc, .runs = 1, .run = write_closure, .parameters = parameters,
                  .tables = &table, .table_count = 1);
    CHECK_OK(keel_ensemble_run(desc, NULL));
    CHECK_TEXT(log.text, "\xEF\xBB\xBFscenario;run;Disease.rate;Disease.by_age[2];Disease.closed;"
                         "Disease.masks;day;cases\n0;0;0,25;0;WORK;true;1;2\n"
                         "1;0;0,5;4;HOME;false;1;2\n");
    log = (journal){.size = 0};
    desc->parameters = NULL;
    desc->runs = 2;
    CHECK_OK(keel_ensemble_run(desc, NULL));
    CHECK_TEXT(log.text, "\xEF\xBB\xBFrun;day;cases\n0;1;2\n1;1;2\n");
    keel_parameters_destroy(parameters);
}

typedef struct Numbered {
    int run;
} Numbered;
KEEL_EVENT(Numbered, run);

static keel_status misuse_table(void *user, const keel_ensemble_member *member)
{
    if (!*(int *)user)
        return keel_csv_writer_close(member->tables[0]);
    KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Numbered, 1));
    return KEEL_OK;
}

static keel_status refuse_text(void *user, const void *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
    return keel_error_set(KEEL_ERROR_IO, "the disk is full");
}

TEST(misuse_of_tables_is_refused_before_a_file_is_touched)
{
    test_path path = test_make_file();
    CHECK_OK(keel_file_replace(path.text, "old", 3));
    keel_csv_writer_desc form = {.path = path.text};
    const keel_csv_writer_desc *tables[] = {&form, &form, NULL};
    int misuse = 0;
    keel_ensemble_desc *desc = KEEL_DESC(keel_ensemble_desc, .runs = 3, .run = misuse_table,
                                         .user = &misuse, .tables = tables, .table_count = 2);
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_CONFLICT, "tables 0 and 1 are both");
    desc->tables = tables + 1;
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_ARGUMENT, "table 1: a CSV writer needs");
    desc->table_count = KEEL_MAX_TABLES + 1;
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_LIMIT, "at most 64 tables");
    desc->table_count = 0;
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_ARGUMENT, "table_count is 0");
    desc->table_count = 1;
    CHECK_FAILS(keel_ensemble_run_part(desc, 3, 1, NULL, NULL), KEEL_ERROR_ARGUMENT, "not among");
    FILE *file = fopen(path.text, "rb");
    REQUIRE(file);
    CHECK(fgetc(file) == 'o');
    fclose(file);

    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_BUSY, "run 0: cannot close the table");
    misuse = 1;
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_CONFLICT, "keeps the name 'run'");
    remove(path.text);
    form.path = "no such folder/cases.csv";
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_IO, "cannot create 'no such folder");
    form = (keel_csv_writer_desc){.write = refuse_text};
    desc->run = write_closure;
    CHECK_FAILS(keel_ensemble_run(desc, NULL), KEEL_ERROR_IO, "run 0: the disk is full");
}

/* ---- Waiting rows ---- */

enum {
    FLOOD_RUNS = 20,
    FLOOD_SIZE = KEEL_MAX_WAITING_ROWS / 16
};

typedef struct Line {
    char text[FLOOD_SIZE];
} Line;
KEEL_EVENT(Line, text);

typedef struct flood {
    keel_pool *pool;
    Line line;
    atomic_size_t ended, arrived;
    size_t ended_before_first, written;
} flood;

static void meet(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    flood *all = user;
    for (all->arrived++; all->arrived < 2;)
        sched_yield();
}

/* The first run ends only with the help of the other thread, which must stop starting runs. */
static keel_status write_flood(void *user, const keel_ensemble_member *member)
{
    flood *all = user;
    if (!member->number) {
        while (!all->ended)
            sched_yield();
        keel_pool_for(all->pool, 2, 1, meet, all);
        all->ended_before_first = all->ended;
    }
    all->ended++;
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE_AT(Line, &all->line));
}

static keel_status count_bytes(void *user, const void *bytes, size_t size)
{
    (void)bytes;
    ((flood *)user)->written += size;
    return KEEL_OK;
}

TEST(no_run_starts_while_too_many_rows_wait)
{
    test_need_threads();
    static flood all;
    memset(all.line.text, '#', FLOOD_SIZE);
    all.pool = keel_pool_create(&(keel_pool_desc){.threads = 2});
    const keel_csv_writer_desc *table =
        KEEL_DESC(keel_csv_writer_desc, .write = count_bytes, .user = &all);
    CHECK_OK(keel_ensemble_run(KEEL_DESC(keel_ensemble_desc, .runs = FLOOD_RUNS, .run = write_flood,
                                         .user = &all, .world = KEEL_WORLD_DESC(.pool = all.pool),
                                         .tables = &table, .table_count = 1),
                               NULL));
    CHECK(all.ended_before_first > 2 && all.ended_before_first <= 16);
    CHECK_EQUAL(all.written,
                strlen("run,text\n") + FLOOD_RUNS * (FLOOD_SIZE + 5) + FLOOD_RUNS - 10);
    keel_pool_destroy(all.pool);
}

/* ---- A start ---- */

typedef uint8_t Stage;
typedef int Token; /* Each copy is counted. */
KEEL_COMPONENT(Stage);
KEEL_COMPONENT(Token);
typedef float Meets;
KEEL_LINK(0, Meets);

static keel_status copy_token(void *tokens, void *to, const void *from)
{
    (void)to, (void)from;
    ++*(atomic_int *)tokens;
    return KEEL_OK;
}

static void destroy_token(void *tokens, void *value)
{
    (void)value;
    --*(atomic_int *)tokens;
}

static keel_world *start_create(atomic_int *tokens)
{
    keel_world *world = KEEL_WORLD(.threads = 3);
    keel_storage_set_hooks(
        world, KEEL_TYPE(Token),
        KEEL_DESC(keel_hooks_desc, .copy = copy_token, .destroy = destroy_token, .user = tokens));
    keel_storage_set_default(world, KEEL_VALUE(Stage, 9));
    KEEL_TALLY(world, "stages", Token, KEEL_KEY(Stage));
    keel_entity first = KEEL_SPAWN(world, KEEL_VALUE(Token), KEEL_VALUE(Stage, 0));
    keel_entity second = KEEL_SPAWN(world, KEEL_VALUE(Token), KEEL_VALUE(Stage, 0));
    *tokens = 2;
    KEEL_SET(world, second, Stage, 1);
    KEEL_SET_LINK(world, first, second, Meets);
    KEEL_AFTER(world, first, 2, Note);
    KEEL_SET_UNIQUE(world, Headcount, 1000);
    return world;
}

static void pass_stage(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    KEEL_SET(world, entity, Stage, 1);
}

static keel_status go_on(void *user, const keel_ensemble_member *member)
{
    (void)user;
    keel_world *world = member->world;
    keel_timer_set_handler(world, KEEL_TYPE(Note), pass_stage, NULL);
    keel_driver_run_until(world, NULL, 3);
    const keel_query *passed = KEEL_QUERY(Token, KEEL_IS(Stage, 1));
    if (keel_query_index_level(world, passed) != KEEL_INDEX_FULL ||
        keel_tally_count(world, keel_tally_find(world, "stages"), NULL, 0) != 2)
        return keel_error_set(keel_ctx_status(world) ? keel_error_status() : KEEL_ERROR_SYSTEM,
                              "it lacks the index or the tally");
    KEEL_SPAWN(world, KEEL_VALUE(Stage));
    return keel_world_hash(world, member->result);
}

TEST(each_run_starts_as_a_clone_of_the_start_with_its_own_parameters)
{
    atomic_int tokens;
    keel_world *start = start_create(&tokens);
    KEEL_INDEX(start, KEEL_INDEX_FULL, Token, KEEL_KEY(Stage));
    keel_parameters *parameters = keel_parameters_create(
        DISEASE_DESC(SETTINGS({KEEL_TYPE(Headcount), .count = 2, .values = (Headcount[]){5, 6}})));
    uint64_t before = 0, after = 1, hashes[8];
    CHECK_OK(keel_world_hash(start, &before));
    keel_ensemble_desc *desc =
        KEEL_DESC(keel_ensemble_desc, .runs = 4, .run = go_on, .result_size = sizeof *hashes,
                  .parameters = parameters, .start = start);
    CHECK_OK(keel_ensemble_run(desc, hashes));
    CHECK_OK(keel_world_hash(start, &after));
    CHECK(after == before && tokens == 2 && hashes[0] != hashes[4]);
    for (size_t run = 0; run < 8; run++) {
        keel_ensemble_member alone = {.world = keel_world_clone(start, NULL), .result = &after};
        KEEL_SET_UNIQUE(alone.world, Disease, .rate = 0.5, .days = 10, .latency = {2, 1},
                        .by_age = {1, 1, 1});
        KEEL_SET_UNIQUE(alone.world, Headcount, run < 4 ? 5 : 6);
        CHECK_OK(go_on(NULL, &alone));
        CHECK(after == hashes[run]);
        keel_world_destroy(alone.world);
    }
    keel_command_spawn(start, NULL, 0);
    CHECK_FAILS(keel_ensemble_run(desc, hashes), KEEL_ERROR_BUSY, "the ensemble's start: cannot");
    keel_parameters_destroy(parameters);
    keel_world_destroy(start);
}

/* Odd runs report on a world that outlives them, and the last fails. */
static keel_status report_stages(void *user, const keel_ensemble_member *member)
{
    keel_world **others = user;
    keel_world *world = member->number % 2 ? others[member->number / 2] : member->world;
    keel_timer_set_handler(world, KEEL_TYPE(Note), pass_stage, NULL);
    keel_csv_write_tallies(member->tables[0], world,
                           KEEL_DESC(keel_csv_tallies_desc, .period = 1.5));
    keel_driver_run_until(world, NULL, 2.5);
    return member->number == 3 ? keel_error_set(KEEL_ERROR_IO, "lost") : KEEL_OK;
}

TEST(tallies_on_a_period_go_to_a_runs_table_to_its_end)
{
    atomic_int tokens;
    keel_world *start = start_create(&tokens);
    keel_world *others[] = {keel_world_clone(start, NULL), keel_world_clone(start, NULL)};
    journal log = {.size = 0}, own = {.size = 0};
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = journal_write, .user = &own));
    CHECK_OK(keel_csv_write_tallies(writer, start, KEEL_DESC(keel_csv_tallies_desc, .period = 1)));
    const keel_csv_writer_desc *table =
        KEEL_DESC(keel_csv_writer_desc, .write = journal_write, .user = &log);
    CHECK_FAILS(keel_ensemble_run(KEEL_DESC(keel_ensemble_desc, .runs = 4, .run = report_stages,
                                            .user = others, .start = start, .tables = &table,
                                            .table_count = 1),
                                  NULL),
                KEEL_ERROR_IO, "run 3: lost");
    CHECK_TEXT(log.text, "run,time,tally,Stage,count\n"
                         "0,0,stages,1,1\n0,2.5,stages,1,1\n1,0,stages,1,1\n1,2.5,stages,1,1\n"
                         "2,0,stages,1,1\n2,2.5,stages,1,1\n");
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_OK(keel_world_destroy(others[0]));
    CHECK_OK(keel_world_destroy(others[1]));
    CHECK_OK(keel_world_destroy(start));
}

static keel_status with_sweep(const keel_allocator *allocator)
{
    static study all;
    study_open(&all, allocator);
    if (!all.parameters)
        return keel_error_status();
    atomic_int tokens;
    uint64_t seeds[2];
    all.desc.start = start_create(&tokens);
    keel_status status = keel_ensemble_run_part(&all.desc, 4, 1, seeds, NULL);
    CHECK_TEXT(all.logs[0].text, status == KEEL_OK ? HEADER ROWS_OF_4 : "");
    CHECK_EQUAL(tokens, 2);
    keel_world_destroy(all.desc.start);
    keel_parameters_destroy(all.parameters);
    return status;
}

TEST(a_sweep_reports_each_failed_allocation)
{
    fail_each_allocation(with_sweep);
}
