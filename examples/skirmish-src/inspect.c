/* skirmish --inspect: the battle in real time, for a browser to look into. */
#include "examples/support/example.h"
#include "game.h"

#ifdef HAVE_INSPECT
#include <keel/inspect.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
    interrupted = number;
}

static keel_status run_frame(void *step, keel_world *world)
{
    (void)world;
    return keel_workload_run(step);
}

void skirmish_inspect(keel_workload *step)
{
    keel_world *world = keel_workload_world(step);
    keel_inspector *inspector = keel_inspector_start(
        world, KEEL_DESC(keel_inspector_desc, .title = "skirmish", .history_bytes = 256 << 20,
                         .replay = run_frame, .user = step));
    if (!inspector)
        example_fail("%s", keel_error_message());
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    printf("Open %s\n", keel_inspector_address(inspector));
    fflush(stdout);

    while (!interrupted) {
        if (keel_inspector_update(inspector))
            example_check(run_frame(step, world));
        /* A game would draw here, and wait for the screen. */
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    }
    example_check(keel_inspector_stop(inspector));
}
#else
void skirmish_inspect(keel_workload *step)
{
    (void)step;
    example_refuse("this build has no inspector: it needs CivetWeb");
}
#endif
