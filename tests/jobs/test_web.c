/* A program as a page would run it: on the main thread, which never returns to its event loop, with
 * two Web Workers loaded, little memory, and files in that memory. */
#include "tests/jobs/fixture.h"

#include <keel/keel.h>
#include <stdio.h>

enum {
    LOADED = TEST_HAS_THREADS ? 2 : 0
};

static void meet(void *arrived, size_t begin, size_t end, unsigned worker)
{
    count_items(arrived, begin, end, worker);
    await_count(arrived, LOADED + 1);
}

TEST(the_default_thread_count_is_what_can_start)
{
    test_set_variable("KEEL_THREADS", NULL);
    CHECK(keel_default_threads() <= LOADED + 1);
    keel_pool *pool = pool_of(LOADED + 1);
    CHECK_OK(keel_pool_start(pool));
    CHECK_EQUAL(keel_default_threads(), 1);
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(a_large_pool_wakes_the_workers_that_it_got)
{
    for (int round = 0; round < 3; round++) {
        keel_pool *pool = pool_of(20);
        CHECK_OK(keel_pool_start(pool));
        await_parked_workers(pool);
        atomic_int arrived = 0;
        CHECK_OK(keel_pool_for(pool, LOADED + 1, 1, meet, &arrived));
        CHECK_EQUAL(arrived, LOADED + 1);
        CHECK_OK(keel_pool_destroy(pool));
    }
}

TEST(a_pool_that_gets_no_worker_runs_on_its_caller)
{
    keel_pool *pools[] = {pool_of(4), pool_of(4)};
    atomic_int count = 0;
    for (int i = 0; i < 2; i++)
        CHECK_OK(keel_pool_for(pools[i], 1000, 1, count_items, &count));
    CHECK_EQUAL(count, 2000);
    CHECK_EQUAL(keel_pool_awake(pools[1]), 0);
    for (int i = 0; i < 2; i++)
        CHECK_OK(keel_pool_destroy(pools[i]));
}

static void use_file_later(void *closed, unsigned worker)
{
    if (!worker)
        return;
    doze(20000);
    FILE *file = fopen("/tmp/from-a-worker", "w");
    *(bool *)closed = file && fclose(file) == 0;
}

TEST(a_sleeping_main_thread_still_serves_a_workers_files)
{
    test_need_threads();
    keel_pool *pool = pool_of(2);
    bool closed = false;
    CHECK_OK(on_every_thread(pool, use_file_later, &closed));
    CHECK(closed);
    CHECK_OK(keel_pool_destroy(pool));
}

TEST(stacks_follow_the_programs_and_one_that_does_not_fit_is_an_error)
{
    test_need_threads();
    keel_pool *pool = pool_of(2);
    CHECK_EQUAL(keel_pool_stack_size(pool), (1024 + 512) << 10);
    CHECK_OK(keel_pool_destroy(pool));
    pool = pool_from((keel_pool_desc){.threads = 2, .stack_size = (size_t)100 << 20});
    CHECK_FAILS(keel_pool_start(pool), KEEL_ERROR_THREAD, "stack size");
    CHECK_OK(keel_pool_destroy(pool));
}

typedef int Score;
KEEL_COMPONENT(Score);

TEST(a_save_replaces_a_file_in_memory)
{
    keel_world *world = KEEL_WORLD(.threads = 8);
    for (int saves = 1; saves <= 2; saves++) {
        KEEL_SPAWN(world, KEEL_VALUE(Score, saves));
        CHECK_OK(keel_world_save(world, "game.keel"));
        keel_world *loaded = KEEL_WORLD();
        CHECK_OK(keel_world_load(loaded, "game.keel", NULL));
        CHECK_EQUAL(keel_entity_count(loaded), saves);
        keel_world_destroy(loaded);
    }
    keel_world_destroy(world);
}
