/* The registries in the child of a fork. */
#include "platform/locks.h"
#include "tests/support/test.h"

#include <keel/keel.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef int Heir;
KEEL_COMPONENT(Heir);
KEEL_VIEW(Heirs, KEEL_READ(Heir, heir));
KEEL_KIND(Family, KEEL_DEFAULT(Heir));

static atomic_bool held, forking, finished;

#if TEST_HAS_POSIX
static void note_fork(void)
{
    forking = true;
}
#endif

static void *hold(void *lock)
{
    keel_lock(*(const keel_global_lock *)lock);
    held = true;
    while (!forking)
        sched_yield();
    /* Only gives a fork that does not wait the time to show it. */
    test_sleep(20000);
    keel_unlock(*(const keel_global_lock *)lock);
    /* ThreadSanitizer reports a thread that had ended, unjoined, when the child was made. */
    while (!finished)
        sched_yield();
    return NULL;
}

TEST(the_child_of_a_fork_uses_a_registry_that_another_thread_had_locked)
{
    test_need_fork();
#if TEST_HAS_POSIX
    REQUIRE(pthread_atfork(note_fork, NULL, NULL) == 0);
#endif
    for (keel_global_lock lock = 0; lock < KEEL_LOCK_COUNT; lock++) {
        held = forking = finished = false;
        pthread_t holder;
        REQUIRE(pthread_create(&holder, NULL, hold, &lock) == 0);
        while (!held)
            sched_yield();
        long child = test_fork();
        if (child == 0) {
            keel_view view = *KEEL_VIEW_OF(Heirs);
            view.name = "Heirs of the child";
            view.id = 0;
            _Exit(!keel_type_find("Heir") || !keel_view_register(&view) ||
                  !keel_kind_register(KEEL_KIND_OF(Family)));
        }
        finished = true;
        CHECK_EQUAL(test_wait(child), 0);
        pthread_join(holder, NULL);
    }
}
