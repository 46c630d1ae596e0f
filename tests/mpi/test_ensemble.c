/* Ensembles over ranks. */
#include "tests/mpi/fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum {
    RUNS = 14
};

typedef struct outcome {
    uint64_t seed, number, rank;
} outcome;

typedef struct study {
    size_t failing_from, stop_after;
    bool first_waits;
    atomic_int runs_here;
    size_t reports;
    pthread_t caller;
} study;

static keel_status run(void *user, const keel_ensemble_member *member)
{
    study *all = user;
    all->runs_here++;
    *(outcome *)member->result = (outcome){member->seed, member->number, (uint64_t)rank};
    /* A file is a latch that all ranks see. */
    if (all->first_waits && member->number == RUNS - 1)
        close(creat("last-run-began", 0600));
    while (all->first_waits && member->number == 0 && unlink("last-run-began") != 0)
        usleep(1000);
    if (all->failing_from && member->number >= all->failing_from)
        return keel_error_set(KEEL_ERROR_LIMIT, "too hot");
    return KEEL_OK;
}

static bool progress(void *user, size_t finished, size_t total)
{
    study *all = user;
    CHECK(pthread_equal(all->caller, pthread_self()));
    CHECK_EQUAL(finished, ++all->reports);
    CHECK_EQUAL(total, RUNS);
    return finished != all->stop_after;
}

static keel_status run_study(scene *s, study *all, unsigned threads, outcome *results)
{
    all->caller = pthread_self();
    keel_world_desc world = {.threads = threads, .allocator = &s->memory.allocator};
    keel_ensemble_desc desc = {.runs = RUNS,
                               .seed = 5,
                               .run = run,
                               .result_size = sizeof *results,
                               .user = all,
                               .world = &world,
                               .progress = progress};
    for (size_t i = 0; i < RUNS; i++)
        results[i] = (outcome){77, 77, 77};
    return keel_mpi_ensemble_run(s->mpi, &desc, results);
}

/* Returns how many results are whole, and checks that the rest are zeros. */
static size_t count_whole(const outcome *results)
{
    size_t whole = 0;
    while (whole < RUNS && results[whole].seed == keel_ensemble_seed(5, whole) &&
           results[whole].number == whole)
        whole++;
    for (size_t i = whole; i < RUNS; i++)
        CHECK(!results[i].seed && !results[i].number && !results[i].rank);
    return whole;
}

TEST(each_run_is_done_once_and_all_ranks_get_the_results_in_order)
{
    for (size_t limit = 0; limit <= 50; limit += 50) {
        scene s;
        scene_open(&s, 1, limit);
        study all = {0};
        outcome results[RUNS];
        CHECK_OK(run_study(&s, &all, (unsigned)rank + 1, results));
        CHECK_EQUAL(count_whole(results), RUNS);
        int mine = 0;
        for (size_t i = 0; i < RUNS; i++)
            mine += results[i].rank == (uint64_t)rank;
        CHECK_EQUAL(all.runs_here, mine);
        CHECK_EQUAL(all.reports, rank ? 0 : RUNS);
        scene_close(&s);
    }
}

TEST(a_long_run_leaves_all_the_others_to_the_free_ranks)
{
    scene s;
    scene_open(&s, 1, 0);
    study all = {.first_waits = true};
    outcome results[RUNS];
    CHECK_OK(run_study(&s, &all, 1, results));
    for (size_t i = 1; i < RUNS - 1; i++)
        CHECK(results[i].rank != results[0].rank);
    scene_close(&s);
}

TEST(the_lowest_failed_run_is_reported_on_every_rank)
{
    scene s;
    scene_open(&s, 1, 0);
    study all = {.failing_from = 6};
    outcome results[RUNS];
    CHECK_ALL_FAIL(run_study(&s, &all, 2, results), KEEL_ERROR_LIMIT, "run 6: too hot");
    CHECK_EQUAL(count_whole(results), 6);
    scene_close(&s);
}

TEST(progress_can_stop_the_ensemble)
{
    scene s;
    scene_open(&s, 1, 0);
    study all = {.stop_after = 2};
    outcome results[RUNS];
    CHECK_ALL_FAIL(run_study(&s, &all, 1, results), KEEL_ERROR_SYSTEM, "was stopped after");
    size_t whole = count_whole(results);
    CHECK(whole >= 2 && whole <= 1 + RANKS);
    scene_close(&s);
}

TEST(ranks_that_describe_other_ensembles_start_no_run)
{
    scene s;
    scene_open(&s, 1, 0);
    study all = {0};
    outcome results[RUNS];
    keel_ensemble_desc desc = {
        .runs = RUNS, .seed = rank == 2, .run = run, .result_size = sizeof *results, .user = &all};
    CHECK_ALL_FAIL(keel_mpi_ensemble_run(s.mpi, &desc, results), KEEL_ERROR_CONFLICT,
                   "rank 2: keel_mpi_ensemble_run() has other");
    desc.seed = 0;
    CHECK_ALL_FAIL(keel_mpi_ensemble_run(s.mpi, &desc, rank == 1 ? NULL : results),
                   KEEL_ERROR_ARGUMENT, "rank 1: the ensemble needs room");
    CHECK_ALL_FAIL(keel_mpi_ensemble_run(s.mpi, rank ? &desc : NULL, results), KEEL_ERROR_ARGUMENT,
                   "rank 0: ");
    desc.runs = 0;
    CHECK_OK(keel_mpi_ensemble_run(s.mpi, &desc, NULL));
    CHECK_EQUAL(all.runs_here, 0);
    scene_close(&s);
}

TEST(a_rank_may_use_the_callers_pool)
{
    scene s;
    scene_open(&s, 1, 0);
    study all = {0};
    outcome results[RUNS];
    keel_world_desc world = {.pool = keel_pool_create(&(keel_pool_desc){.threads = 2})};
    keel_ensemble_desc desc = {.runs = RUNS,
                               .seed = 5,
                               .run = run,
                               .result_size = sizeof *results,
                               .user = &all,
                               .world = &world};
    CHECK_OK(keel_mpi_ensemble_run(s.mpi, &desc, results));
    CHECK_EQUAL(count_whole(results), RUNS);
    CHECK_OK(keel_pool_destroy(world.pool));
    scene_close(&s);
}

TEST(a_descriptor_may_end_with_the_last_field_of_the_first_release)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_world_desc world = {.struct_size = offsetof(keel_world_desc, auto_group) + sizeof(bool),
                             .threads = 1};
    study all = {0};
    outcome results[RUNS];
    keel_ensemble_desc desc = {.runs = RUNS,
                               .seed = 5,
                               .run = run,
                               .result_size = sizeof *results,
                               .user = &all,
                               .world = &world};
    CHECK_OK(keel_mpi_ensemble_run(s.mpi, &desc, results));
    CHECK_EQUAL(count_whole(results), RUNS);
    scene_close(&s);
}

static keel_status check_thread(void *pool, const keel_ensemble_member *member)
{
    (void)member;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (!sigismember(&mask, SIGINT) || sigismember(&mask, SIGSEGV))
        return keel_error_set(KEEL_ERROR_THREAD, "it has the wrong signal mask");
    size_t size = keel_pool_stack_size(pool);
#ifdef __linux__
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
#endif
    return size < keel_pool_stack_size(pool) ? keel_error_set(KEEL_ERROR_THREAD, "a small stack")
                                             : KEEL_OK;
}

TEST(every_run_has_the_stack_and_the_signal_mask_of_a_worker)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_pool *pool =
        keel_pool_create(&(keel_pool_desc){.threads = 1, .stack_size = (size_t)40 << 20});
    keel_ensemble_desc desc = {
        .runs = RUNS, .run = check_thread, .user = pool, .world = &(keel_world_desc){.pool = pool}};
    CHECK_OK(keel_mpi_ensemble_run(s.mpi, &desc, NULL));
    CHECK_OK(keel_pool_destroy(pool));
    scene_close(&s);
}
