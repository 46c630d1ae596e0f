/* The registries in the child of a fork. */
#include "platform/locks.h"
#include "tests/support/test.h"

#include <keel/keel.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int Heir;
KEEL_COMPONENT(Heir);
KEEL_VIEW(Heirs, KEEL_READ(Heir, heir));
KEEL_KIND(Family, KEEL_DEFAULT(Heir));

static atomic_bool held, forking, finished;

static void note_fork(void)
{
    forking = true;
}

static void *hold(void *lock)
{
    keel_lock(*(const keel_global_lock *)lock);
    held = true;
    while (!forking)
        sched_yield();
    /* Only gives a fork that does not wait the time to show it. */
    usleep(20000);
    keel_unlock(*(const keel_global_lock *)lock);
    /* ThreadSanitizer reports a thread that had ended, unjoined, when the child was made. */
    while (!finished)
        sched_yield();
    return NULL;
}

TEST(the_child_of_a_fork_uses_a_registry_that_another_thread_had_locked)
{
    REQUIRE(pthread_atfork(note_fork, NULL, NULL) == 0);
    for (keel_global_lock lock = 0; lock < KEEL_LOCK_COUNT; lock++) {
        held = forking = finished = false;
        pthread_t holder;
        REQUIRE(pthread_create(&holder, NULL, hold, &lock) == 0);
        while (!held)
            sched_yield();
        pid_t child = fork();
        if (child == 0) {
            alarm(10);
            keel_view view = *KEEL_VIEW_OF(Heirs);
            view.name = "Heirs of the child";
            view.id = 0;
            _exit(!keel_type_find("Heir") || !keel_view_register(&view) ||
                  !keel_kind_register(KEEL_KIND_OF(Family)));
        }
        finished = true;
        int result = -1;
        CHECK(child > 0 && waitpid(child, &result, 0) == child);
        CHECK_EQUAL(result, 0);
        pthread_join(holder, NULL);
    }
}
