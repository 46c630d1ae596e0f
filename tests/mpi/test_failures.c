/* What goes wrong on one rank of a split world reaches them all, and loses no entity. */
#include "tests/mpi/fixture.h"

#include <stdio.h>

static void fail_if_told(keel_ctx *ctx)
{
    if (*(const bool *)keel_ctx_user(ctx))
        keel_ctx_fail(ctx, "it broke");
}

static void add_exchanges(scene *s)
{
    add_migration(s, s->step);
    add_ghosts(s, s->step);
    keel_mpi_add_refresh(s->mpi, s->step, "warm", KEEL_TYPE(Halo), NULL);
    keel_mpi_add_reduction(s->mpi, s->step, "sum",
                           &(keel_mpi_reduction_desc){.type = KEEL_TYPE(Total)});
}

TEST(a_system_that_fails_on_one_rank_fails_all_wherever_it_stands)
{
    static const char *const followers[] = {"move", "copy", "warm", "sum", NULL};
    for (int place = 0; place < 5; place++) {
        scene s;
        scene_open(&s, 2, 0);
        assign_homes(&s);
        add_exchanges(&s);
        bool failing = rank == place % RANKS;
        KEEL_SYSTEM(s.step, fail_if_told, .user = &failing, .before = KEEL_LABELS(followers[place]),
                    .after = KEEL_LABELS(place ? followers[place - 1] : NULL));
        CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_SYSTEM, "it broke");
        char culprit[32];
        snprintf(culprit, sizeof culprit, "rank %d: ", place % RANKS);
        CHECK_CONTAINS(keel_error_message(), culprit);
        CHECK_CONTAINS(keel_error_message(), "fail_if_told");
        CHECK(each_exists_once(&s));
        CHECK_EQUAL(keel_entity_is_alive(s.world, s.entities[(rank + 1) % RANKS]), place == 0);
        CHECK_EQUAL(KEEL_GET_UNIQUE(s.world, Halo)->count, place < 2 ? 0 : ALL);

        failing = false;
        CHECK_OK(keel_mpi_run(s.mpi, s.step));
        CHECK(each_exists_once(&s));
        scene_close(&s);
    }
}

TEST(a_failure_that_holds_back_no_exchange_is_heard_at_the_end)
{
    scene s;
    scene_open(&s, 2, 0);
    bool failing = rank > 0;
    KEEL_SYSTEM(s.step, fail_if_told, .user = &failing);
    add_ghosts(&s, s.step);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_SYSTEM, "rank 1: ");
    CHECK_EQUAL(KEEL_GET_UNIQUE(s.world, Halo)->count, ALL);
    scene_close(&s);
}

TEST(ranks_that_take_different_exchanges_are_told_so)
{
    scene s;
    scene_open(&s, 1, 0);
    add_exchanges(&s);
    keel_system_set_enabled(s.step, "move", rank != 2);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_CONFLICT,
                   "rank 2: it is at ghosts 'copy', but rank 0 is at migration 'move'");
    keel_system_set_enabled(s.step, "move", true);
    keel_system_set_enabled(s.step, "sum", rank != 0);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_CONFLICT,
                   "but rank 0 is at the end of the run");
    CHECK_ALL_FAIL(rank ? keel_mpi_run(s.mpi, s.step) : keel_mpi_agree(s.mpi, KEEL_OK),
                   KEEL_ERROR_CONFLICT, "but rank 0 is at keel_mpi_agree()");
    scene_close(&s);
}

static const keel_type *define(const char *name, keel_scalar scalar)
{
    return keel_type_register(
        &(keel_type){.name = name, .size = KEEL_SCALAR_SIZE(scalar), .scalar = scalar});
}

static void check_types_differ(const keel_type *used, const char *message)
{
    scene s;
    scene_open(&s, 1, 0);
    assign_homes(&s);
    add_exchanges(&s);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    /* More than one meeting compares, and all before `used` by name. */
    for (int i = 0; i < 20; i++) {
        char name[32];
        snprintf(name, sizeof name, "Common%d", i);
        keel_storage_reserve(s.world, define(name, KEEL_SCALAR_U8), 1);
    }
    keel_entity traveller = keel_storage_column(s.world, KEEL_TYPE(Home)).entities[0];
    KEEL_SET(s.world, traveller, Home, (rank + 1) % RANKS);
    if (used)
        CHECK_OK(keel_component_set(s.world, traveller, (keel_value){used, NULL}));
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_TYPE, message);
    CHECK(keel_entity_is_alive(s.world, traveller));
    CHECK(each_exists_once(&s));
    scene_close(&s);
}

TEST(ranks_whose_types_differ_fail_by_name_and_move_nothing)
{
    check_types_differ(define("Wider", rank == 2 ? KEEL_SCALAR_F64 : KEEL_SCALAR_F32),
                       "rank 2: the type 'Wider' is not as on rank 0");
    check_types_differ(define("Whole", rank == 1 ? KEEL_SCALAR_I32 : KEEL_SCALAR_F32),
                       "rank 1: the type 'Whole' is not as on rank 0");
    check_types_differ(rank == 1 ? define("Private", KEEL_SCALAR_U8) : NULL,
                       "rank 0: the world of rank 1 has the type 'Private'");
}

static void read_removals(keel_ctx *ctx)
{
    keel_storage_read_removed(ctx, KEEL_TYPE(Heat));
}

/* Returns whether an allocation was refused. */
static bool run_short_of_memory(long successes)
{
    scene s;
    scene_open(&s, 1, 0);
    /* Rank 1 both loses entities and outgrows its storages, and its despawns need a log. */
    KEEL_EACH_ROW(s.world, Things, things, i)
        things.home[i] = rank == 1 ? things.number[i] % RANKS : 1;
    KEEL_SYSTEM(s.step, read_removals, .uses = KEEL_USES(KEEL_READS_REMOVED(Heat)));
    add_exchanges(&s);
    CHECK_OK(keel_workload_prepare(s.step));

    test_allocator_fail(&s.memory, rank == 1 ? successes : -1, true);
    keel_status status = keel_mpi_run(s.mpi, s.step);
    test_allocator_fail(&s.memory, -1, false);
    CHECK(status == KEEL_OK || status == KEEL_ERROR_MEMORY);
    CHECK(all_agree(status));
    CHECK(each_exists_once(&s));

    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK(each_exists_once(&s));
    CHECK_EQUAL(keel_entity_count(s.world), rank == 1 ? ALL - 8 : 4);
    CHECK_EQUAL(KEEL_GET_UNIQUE(s.world, Halo)->count, ALL);
    bool refused = !all_agree((uint64_t)s.memory.refused);
    scene_close(&s);
    return refused;
}

TEST(each_allocation_of_a_run_may_fail_on_one_rank)
{
    long successes = 0;
    while (run_short_of_memory(successes))
        successes++;
    CHECK(successes > 10);
}

TEST(each_allocation_in_adding_exchanges_may_fail)
{
    for (long successes = 0, refused = 1; refused; successes++) {
        scene s;
        scene_open(&s, 1, 0);
        test_allocator_fail(&s.memory, successes, false);
        add_exchanges(&s);
        test_allocator_fail(&s.memory, -1, false);
        refused = s.memory.refused;
        CHECK_EQUAL(keel_workload_prepare(s.step), refused ? KEEL_ERROR_MEMORY : KEEL_OK);
        scene_close(&s);
    }
}
