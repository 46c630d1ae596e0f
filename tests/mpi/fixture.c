/* Starts and ends MPI around the tests, and builds their scene. Rank N writes to rank-N.log. */
#include "tests/mpi/fixture.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WATCHDOG_SECONDS = 60
};

int rank;

static void end_mpi(void)
{
    MPI_Finalize();
}

__attribute__((constructor)) static void start_mpi(void)
{
    if (keel_mpi_create(MPI_COMM_WORLD, NULL) || keel_error_status() != KEEL_ERROR_ARGUMENT) {
        fputs("a connection was not refused before MPI_Init_thread()\n", stderr);
        _exit(EXIT_FAILURE);
    }
    int level, ranks;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char path[32];
    snprintf(path, sizeof path, "rank-%d.log", rank);
    if (ranks != RANKS || !freopen(path, "w", stdout) || atexit(end_mpi) != 0) {
        fputs("run this through tests/mpi/ranks.sh\n", stderr);
        _exit(EXIT_FAILURE);
    }
}

void scene_open_empty(scene *s, const keel_world_desc *options, size_t message_limit)
{
    alarm(WATCHDOG_SECONDS);
    test_allocator_init(&s->memory);
    const keel_allocator *allocator = &s->memory.allocator;
    keel_world_desc desc = *options;
    desc.allocator = allocator;
    desc.force_sharing = true;
    s->world = keel_world_create(&desc);
    s->mpi = keel_mpi_create(MPI_COMM_WORLD, &(keel_mpi_desc){.world = s->world,
                                                              .allocator = allocator,
                                                              .message_limit = message_limit});
    s->step = keel_workload_create(s->world, "step");
    REQUIRE(s->mpi && s->step);
}

void scene_open(scene *s, unsigned threads, size_t message_limit)
{
    scene_open_empty(s, &(keel_world_desc){.threads = threads}, message_limit);
    for (int i = 0; i < EACH; i++) {
        int number = rank * EACH + i;
        s->entities[i] = KEEL_SPAWN(s->world, KEEL_VALUE(Number, number), KEEL_VALUE(Home, rank),
                                    KEEL_VALUE(Seen, (1U << RANKS) - 1), KEEL_VALUE(Heat, number));
    }
}

void scene_close(scene *s)
{
    CHECK_OK(keel_mpi_destroy(s->mpi));
    CHECK_OK(keel_world_destroy(s->world));
    CHECK_EQUAL(s->memory.bytes, 0);
}

int home_of(void *user, const void *chunk, size_t row)
{
    (void)user;
    return ((const Homes *)chunk)->home[row];
}

size_t viewers_of(void *user, const void *chunk, size_t row, int *ranks)
{
    (void)user;
    size_t count = 0;
    for (int viewer = 31; viewer >= 0; viewer--)
        if (((const Sights *)chunk)->seen[row] >> viewer & 1)
            ranks[count++] = viewer;
    return count;
}

keel_status add_migration(scene *s, keel_workload *workload)
{
    return keel_mpi_add_migration(
        s->mpi, workload, "move",
        &(keel_mpi_migration_desc){.view = KEEL_VIEW_OF(Homes), .rank_of = home_of});
}

keel_status add_ghosts(scene *s, keel_workload *workload)
{
    return keel_mpi_add_ghosts(s->mpi, workload, "copy",
                               &(keel_mpi_ghosts_desc){.ghosts = KEEL_TYPE(Halo),
                                                       .view = KEEL_VIEW_OF(Sights),
                                                       .types = KEEL_TYPES(Number, Heat),
                                                       .ranks_of = viewers_of});
}

void assign_homes(scene *s)
{
    KEEL_EACH_ROW(s->world, Things, things, i)
        things.home[i] = things.number[i] % RANKS;
}

bool each_exists_once(scene *s)
{
    int copies[ALL] = {0};
    keel_column numbers = keel_storage_column(s->world, KEEL_TYPE(Number));
    for (size_t i = 0; i < numbers.count; i++)
        copies[((const Number *)numbers.values)[i]]++;
    MPI_Allreduce(MPI_IN_PLACE, copies, ALL, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < ALL; i++)
        if (copies[i] != 1)
            return false;
    return keel_entity_count(s->world) == numbers.count;
}

bool all_agree(uint64_t value)
{
    uint64_t values[RANKS];
    MPI_Allgather(&value, 1, MPI_UINT64_T, values, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    return values[0] == values[1] && values[1] == values[2];
}

bool all_have_one_error(void)
{
    uint64_t hash = keel_error_status();
    for (const char *letter = keel_error_message(); *letter; letter++)
        hash = hash * 1000003 + (unsigned char)*letter;
    return all_agree(hash);
}

void await(const atomic_bool *latch)
{
    while (!atomic_load(latch))
        sched_yield();
}
