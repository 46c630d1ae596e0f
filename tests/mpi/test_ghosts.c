/* Ghosts: their order, refreshing them, and what overlaps with that. */
#include "tests/mpi/fixture.h"

#include <pthread.h>

static Seen viewers(int number)
{
    return (Seen)(number * 5 % 8);
}

static void choose_viewers(scene *s)
{
    KEEL_EACH_ROW(s->world, Things, things, i)
        things.seen[i] = viewers(things.number[i]);
}

static void set_heat(scene *s, double warmth)
{
    KEEL_EACH_ROW(s->world, Things, things, i)
        things.heat[i] = things.number[i] + warmth;
}

/* The ghosts are those of choose_viewers(), with the values of set_heat(). */
static void check_halo(scene *s, double warmth)
{
    const Halo *halo = KEEL_GET_UNIQUE(s->world, Halo);
    const Number *numbers = halo->columns[0];
    const Heat *heats = halo->columns[1];
    size_t next = 0, own = 0;
    for (int turn = 0; turn < 2 * ALL; turn++) {
        int number = turn % ALL;
        bool is_own = number / EACH == rank;
        if (is_own != (turn < ALL) || !(viewers(number) >> rank & 1))
            continue;
        if (!CHECK(next < halo->count))
            return;
        CHECK_EQUAL(numbers[next], number);
        CHECK_NEAR(heats[next], number + warmth, 0);
        CHECK_EQUAL(halo->owners[next++], number / EACH);
        own += is_own;
    }
    CHECK_EQUAL(halo->count, next);
    CHECK_EQUAL(halo->own, own);
}

/* Builds the ghosts, and returns a workload that refreshes their Heat. */
static keel_workload *build(scene *s)
{
    choose_viewers(s);
    add_ghosts(s, s->step);
    CHECK_EQUAL(KEEL_GET_UNIQUE(s->world, Halo)->count, 0);
    CHECK_OK(keel_mpi_run(s->mpi, s->step));
    check_halo(s, 0);
    keel_workload *again = keel_workload_create(s->world, "again");
    keel_mpi_add_refresh(s->mpi, again, "warm", KEEL_TYPE(Halo), KEEL_TYPES(Heat));
    return again;
}

TEST(a_refresh_sends_only_the_values_asked_for)
{
    scene s;
    scene_open(&s, 2, 0);
    keel_workload *again = build(&s);
    size_t copies = 0;
    KEEL_EACH_ROW(s.world, Things, things, i) {
        copies += (size_t)__builtin_popcount(things.seen[i] & ~(1U << rank));
        things.seen[i] = 0;
    }
    set_heat(&s, 0.5);
    keel_mpi_traffic before = keel_mpi_get_traffic(s.mpi);
    long allocations = 0;
    for (int run = 0; run < 2; run++) {
        allocations = s.memory.calls;
        CHECK_OK(keel_mpi_run(s.mpi, again));
    }
    CHECK_EQUAL(s.memory.calls, allocations);
    keel_mpi_traffic after = keel_mpi_get_traffic(s.mpi);
    CHECK_EQUAL(after.bytes - before.bytes, 2 * copies * sizeof(Heat));
    CHECK_EQUAL(after.messages - before.messages, 2 * (RANKS - 1));
    CHECK_EQUAL(after.collectives - before.collectives, 2 * 2);
    check_halo(&s, 0.5);

    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK_EQUAL(KEEL_GET_UNIQUE(s.world, Halo)->count, 0);
    scene_close(&s);
}

TEST(ghosts_arrive_whole_in_pieces_that_cut_their_values)
{
    scene s;
    scene_open(&s, 1, 7);
    keel_workload *again = build(&s);
    set_heat(&s, 0.1);
    CHECK_OK(keel_mpi_run(s.mpi, again));
    check_halo(&s, 0.1);
    keel_mpi_traffic traffic = keel_mpi_get_traffic(s.mpi);
    CHECK(traffic.bytes && traffic.messages * 7 >= traffic.bytes);
    scene_close(&s);
}

static int hottest_first(void *user, const void *a, const void *b)
{
    (void)user;
    return (*(const Heat *)a < *(const Heat *)b) - (*(const Heat *)a > *(const Heat *)b);
}

TEST(a_refresh_follows_rows_that_a_sort_or_a_restore_moved)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_workload *again = build(&s);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, s.world));
    CHECK_OK(keel_storage_sort(s.world, KEEL_TYPE(Heat), hottest_first, NULL));
    set_heat(&s, 0.25);
    CHECK_OK(keel_mpi_run(s.mpi, again));
    check_halo(&s, 0.25);
    CHECK_OK(keel_snapshot_restore(snapshot, s.world));
    CHECK_OK(keel_mpi_run(s.mpi, again));
    check_halo(&s, 0);
    keel_snapshot_destroy(snapshot);
    scene_close(&s);
}

TEST(a_failed_rebuild_or_refresh_leaves_the_ghosts_as_they_were)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_workload *again = build(&s);
    set_heat(&s, 0.5);
    KEEL_SET(s.world, s.entities[1], Seen, rank == 2 ? 1U << 9 : 0);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_ARGUMENT, "meant for rank 9");
    check_halo(&s, 0);
    CHECK_OK(keel_mpi_run(s.mpi, again));
    check_halo(&s, 0.5);

    set_heat(&s, 0.75);
    choose_viewers(&s);
    if (rank == 1)
        KEEL_DELETE(s.world, s.entities[1], Heat);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, again), KEEL_ERROR_MISSING, "rebuild them after it dies");
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_MISSING, "add that type to the view");
    check_halo(&s, 0.5);
    scene_close(&s);
}

TEST(a_set_can_be_replaced_once_its_systems_have_gone)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_workload *again = build(&s);
    if (rank == 1) {
        CHECK_OK(keel_system_remove(s.step, "copy"));
        CHECK_FAILS(add_ghosts(&s, s.step), KEEL_ERROR_CONFLICT, "already has systems");
        keel_workload_clear_error(s.step);
        CHECK_OK(keel_system_remove(again, "warm"));
        CHECK_OK(add_ghosts(&s, s.step));
        keel_mpi_add_refresh(s.mpi, again, "warm", KEEL_TYPE(Halo), KEEL_TYPES(Heat));
    }
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, again), KEEL_ERROR_CONFLICT, "rank 1: refresh 'warm'");
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK_OK(keel_mpi_run(s.mpi, again));
    check_halo(&s, 0);
    scene_close(&s);
}

KEEL_TAG(Mark);
typedef keel_entity Target;
KEEL_COMPONENT(Target);
typedef struct Opaque {
    void *pointer;
} Opaque;
KEEL_COMPONENT(Opaque);

static keel_status add_with(scene *s, const keel_type *ghosts, const keel_type *type)
{
    keel_mpi_ghosts_desc desc = {.ghosts = ghosts,
                                 .view = KEEL_VIEW_OF(Sights),
                                 .types = (const keel_type *[]){type, NULL},
                                 .ranks_of = viewers_of};
    keel_workload_clear_error(s->step);
    return keel_mpi_add_ghosts(s->mpi, s->step, "copy", &desc);
}

TEST(types_that_cannot_be_ghosts_are_refused_by_name)
{
    scene s;
    scene_open(&s, 1, 0);
    const keel_type *halo = KEEL_TYPE(Halo);
    CHECK_FAILS(keel_mpi_add_refresh(s.mpi, s.step, "warm", halo, NULL), KEEL_ERROR_MISSING,
                "keel_mpi_add_ghosts() for 'Halo' first");
    CHECK_FAILS(add_with(&s, halo, NULL), KEEL_ERROR_ARGUMENT, "needs ghosts, a view, types");
    CHECK_FAILS(add_with(&s, halo, KEEL_TYPE(Mark)), KEEL_ERROR_TYPE, "'Mark' is a tag");
    CHECK_FAILS(add_with(&s, halo, KEEL_TYPE(Target)), KEEL_ERROR_TYPE, "'Target' holds a handle");
    CHECK_FAILS(add_with(&s, halo, KEEL_TYPE(Opaque)), KEEL_ERROR_TYPE, "'Opaque' needs fields");
    CHECK_FAILS(add_with(&s, halo, KEEL_TYPE(Total)), KEEL_ERROR_TYPE, "is not a component");
    CHECK_FAILS(add_with(&s, KEEL_TYPE(Heat), KEEL_TYPE(Heat)), KEEL_ERROR_TYPE, "KEEL_GHOSTS");
    CHECK_OK(add_with(&s, halo, KEEL_TYPE(Heat)));
    CHECK_FAILS(keel_mpi_add_refresh(s.mpi, s.step, "warm", halo, KEEL_TYPES(Home)),
                KEEL_ERROR_MISSING, "'Home' is not among the types of 'Halo'");
    scene_close(&s);
}

typedef struct handshake {
    atomic_bool exchanging, working;
    pthread_t exchanger;
} handshake;

static size_t wait_for_work(void *user, const void *chunk, size_t row, int *ranks)
{
    handshake *latches = user;
    latches->exchanger = pthread_self();
    latches->exchanging = true;
    await(&latches->working);
    return viewers_of(NULL, chunk, row, ranks);
}

static void work_meanwhile(keel_ctx *ctx)
{
    handshake *latches = keel_ctx_user(ctx);
    await(&latches->exchanging);
    latches->working = true;
}

TEST(an_unrelated_system_overlaps_with_an_exchange_on_the_calling_thread)
{
    scene s;
    scene_open(&s, 2, 0);
    handshake latches = {0};
    KEEL_SYSTEM(s.step, work_meanwhile, .user = &latches, .uses = KEEL_USES(KEEL_WRITES(Home)));
    keel_mpi_ghosts_desc desc = {.ghosts = KEEL_TYPE(Halo),
                                 .view = KEEL_VIEW_OF(Sights),
                                 .types = KEEL_TYPES(Heat),
                                 .ranks_of = wait_for_work,
                                 .user = &latches};
    keel_mpi_add_ghosts(s.mpi, s.step, "copy", &desc);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK(pthread_equal(latches.exchanger, pthread_self()));
    CHECK_EQUAL(KEEL_GET_UNIQUE(s.world, Halo)->count, ALL);
    scene_close(&s);
}
