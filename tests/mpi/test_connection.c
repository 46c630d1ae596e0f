/* Creating, misusing and destroying a connection. */
#include "tests/mpi/fixture.h"

#include <pthread.h>

TEST(bad_options_on_one_rank_refuse_the_connection_on_all)
{
    keel_mpi_desc desc = {.message_limit = rank == 1 ? (size_t)KEEL_MAX_MESSAGE + 1 : 0};
    CHECK_NULL_FAILS(keel_mpi_create(MPI_COMM_WORLD, &desc), KEEL_ERROR_LIMIT,
                     "rank 1: keel_mpi_desc.message_limit");
    desc = (keel_mpi_desc){.struct_size = rank == 2 ? 3 : 0};
    CHECK_NULL_FAILS(keel_mpi_create(MPI_COMM_WORLD, &desc), KEEL_ERROR_ARGUMENT,
                     "rank 2: keel_mpi_desc has struct_size 3");
    test_allocator memory;
    test_allocator_init(&memory);
    test_allocator_fail(&memory, rank == 1 ? 0 : -1, true);
    desc = (keel_mpi_desc){.allocator = &memory.allocator};
    CHECK_NULL_FAILS(keel_mpi_create(MPI_COMM_WORLD, &desc), KEEL_ERROR_MEMORY, "rank 1: out of");
    CHECK_EQUAL(memory.bytes, 0);
    CHECK_NULL_FAILS(keel_mpi_create(MPI_COMM_NULL, NULL), KEEL_ERROR_ARGUMENT, "MPI_COMM_NULL");
}

TEST(a_null_connection_is_refused)
{
    CHECK_FAILS(keel_mpi_run(NULL, NULL), KEEL_ERROR_ARGUMENT, "the connection is null");
    CHECK_FAILS(keel_mpi_agree(NULL, KEEL_OK), KEEL_ERROR_ARGUMENT, "the connection is null");
    CHECK_FAILS(keel_mpi_reduce(NULL, NULL, NULL), KEEL_ERROR_ARGUMENT, "the connection is null");
    CHECK_FAILS(keel_mpi_ensemble_run(NULL, NULL, NULL), KEEL_ERROR_ARGUMENT,
                "the connection is null");
    CHECK_FAILS(keel_mpi_add_migration(NULL, NULL, "a", NULL), KEEL_ERROR_ARGUMENT, "is null");
    CHECK_EQUAL(keel_mpi_get_traffic(NULL).collectives, 0);
    CHECK_OK(keel_mpi_destroy(NULL));
}

TEST(a_connection_spans_only_its_communicator)
{
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1, 0, &part);
    keel_mpi *mpi = keel_mpi_create(part, NULL);
    MPI_Comm_free(&part);
    Total total = 1U << rank;
    CHECK_OK(keel_mpi_reduce(mpi, &(keel_mpi_reduction_desc){.type = KEEL_TYPE(Total)}, &total));
    CHECK_EQUAL(total, rank == 1 ? 2 : 5);
    CHECK_OK(keel_mpi_destroy(mpi));
}

TEST(the_callers_own_messages_are_left_alone)
{
    scene s;
    scene_open(&s, 1, 0);
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    add_ghosts(&s, s.step);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % RANKS, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, (rank + RANKS - 1) % RANKS);
    scene_close(&s);
}

TEST(agreeing_spreads_the_lowest_ranks_failure)
{
    scene s;
    scene_open(&s, 1, 0);
    CHECK_ALL_FAIL(
        keel_mpi_agree(s.mpi, rank ? keel_error_set(KEEL_ERROR_IO, "no file %d", rank) : KEEL_OK),
        KEEL_ERROR_IO, "rank 1: no file 1");
    CHECK_OK(keel_mpi_agree(s.mpi, KEEL_OK));
    scene_close(&s);
}

static keel_status stray_status;

static void *agree_from_here(void *mpi)
{
    stray_status = keel_mpi_agree(mpi, KEEL_OK);
    return NULL;
}

static void agree_inside(keel_ctx *ctx)
{
    agree_from_here(keel_ctx_user(ctx));
}

TEST(another_thread_and_a_system_may_not_use_the_connection)
{
    scene s;
    scene_open(&s, 1, 0);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, agree_from_here, s.mpi) == 0);
    pthread_join(thread, NULL);
    CHECK_EQUAL(stray_status, KEEL_ERROR_THREAD);
    KEEL_SYSTEM(s.step, agree_inside, .user = s.mpi, .main_thread = true);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK_EQUAL(stray_status, KEEL_ERROR_BUSY);
    scene_close(&s);
}

TEST(exchanges_run_only_through_a_live_connection)
{
    scene s;
    scene_open(&s, 1, 0);
    add_ghosts(&s, s.step);
    CHECK_FAILS(keel_workload_run(s.step), KEEL_ERROR_SYSTEM, "runs through keel_mpi_run()");
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK_OK(keel_mpi_destroy(s.mpi));
    s.mpi = NULL;
    CHECK_FAILS(keel_workload_run(s.step), KEEL_ERROR_SYSTEM, "its connection has been destroyed");
    CHECK_EQUAL(KEEL_GET_UNIQUE(s.world, Halo)->owners[0], rank);
    scene_close(&s);
}

TEST(the_world_may_go_before_its_connection)
{
    scene s;
    scene_open(&s, 1, 0);
    add_ghosts(&s, s.step);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK_OK(keel_world_destroy(s.world));
    s.world = NULL;
    CHECK_OK(keel_mpi_agree(s.mpi, KEEL_OK));
    scene_close(&s);
}

TEST(a_workload_of_another_world_is_refused)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_world *other = keel_world_create(NULL);
    keel_workload *foreign = keel_workload_create(other, "foreign");
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, rank == 2 ? foreign : s.step), KEEL_ERROR_ARGUMENT,
                   "rank 2: the workload is not of the world");
    CHECK_FAILS(add_migration(&s, foreign), KEEL_ERROR_ARGUMENT, "not of the world");
    CHECK_OK(keel_world_destroy(other));
    scene_close(&s);
}

TEST(a_rank_that_leaves_early_fails_the_others_calls)
{
    scene s;
    scene_open(&s, 1, 0);
    add_migration(&s, s.step);
    if (rank != 1) {
        CHECK_FAILS(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_CONFLICT,
                    "rank 1: it has destroyed its connection");
        CHECK_FAILS(keel_mpi_agree(s.mpi, KEEL_OK), KEEL_ERROR_CONFLICT,
                    "destroyed its connection");
    }
    scene_close(&s);
}

static bool claims_single;

/* MPI's profiling interface lets a program stand between a library and any MPI function. */
int MPI_Query_thread(int *provided) /* NOLINT(readability-identifier-naming) */
{
    int code = PMPI_Query_thread(provided);
    if (claims_single)
        *provided = MPI_THREAD_SINGLE;
    return code;
}

TEST(no_rank_gets_a_connection_if_one_may_have_no_threads)
{
    claims_single = rank == 1;
    CHECK_NULL_FAILS(keel_mpi_create(MPI_COMM_WORLD, NULL), KEEL_ERROR_THREAD,
                     "MPI_THREAD_FUNNELED");
    claims_single = false;
}
