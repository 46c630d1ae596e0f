/* The order in which queued calls get the host's time. */
#include "addons/inspect/server.h"
#include "tests/support/test.h"

enum {
    JOB_COUNT = 4
};

/* Queues calls with these names, and checks which of them each turn goes to. */
static void check_turns(const char *const names[JOB_COUNT], const unsigned pieces[JOB_COUNT],
                        const char *expected)
{
    keel_inspect_job jobs[JOB_COUNT];
    for (size_t i = 0; i < JOB_COUNT; i++)
        jobs[i] =
            (keel_inspect_job){.name = names[i], .next = i + 1 < JOB_COUNT ? &jobs[i + 1] : NULL};
    keel_inspect_server server = {
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .jobs = jobs};
    char turns[32] = "";
    for (size_t turn = 0; server.jobs && turn < sizeof turns - 1; turn++) {
        keel_inspect_job *job = keel_inspect_server_peek(&server);
        turns[turn] = (char)('0' + (job - jobs));
        if (++job->call.piece == pieces[job - jobs])
            keel_inspect_server_finish(&server, job);
    }
    CHECK_TEXT(turns, expected);
}

TEST(a_pause_does_not_wait_for_long_calls_to_end)
{
    check_turns((const char *[]){"map", "children", "search", "control"},
                (const unsigned[]){3, 3, 2, 1}, "012301201");
}

TEST(calls_of_one_name_do_not_overlap)
{
    check_turns((const char *[]){"children", "children", "state", "map"},
                (const unsigned[]){3, 2, 1, 1}, "0230011");
}

TEST(a_call_that_reads_the_history_is_not_interrupted)
{
    check_turns((const char *[]){"explain", "series", "edit", "state"},
                (const unsigned[]){3, 2, 1, 1}, "0001123");
}
