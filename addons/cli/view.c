/* Platform: POSIX, as the inspector is. `keel view`: serving a world until a signal ends it. */
#include "addons/cli/commands.h"
#include "addons/cli/output.h"

#ifdef WITHOUT_INSPECT

int cli_view(const cli_request *request)
{
    (void)request;
    cli_fail("view needs libkeel-inspect, which was not built: configure Keel --with-inspect, "
             "which needs CivetWeb and POSIX");
}

#else

#include "addons/cli/saved.h"
#include "addons/cli/system.h"

#include <keel/inspect.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    SLEEP_NANOSECONDS = 2000000
};

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
    (void)number;
    is_interrupted = 1;
}

int cli_view(const cli_request *request)
{
    cli_saved saved = cli_open(request->operands[0]);
    struct sigaction action = {.sa_handler = note_interrupt};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    keel_inspector *inspector = keel_inspector_start(
        saved.world, KEEL_DESC(keel_inspector_desc, .title = saved.name, .port = request->port,
                               .read_only = true, .paused = true));
    if (!inspector)
        cli_fail("%s", keel_error_message());
    cli_print("%s", keel_inspector_address(inspector));
    cli_end_line();
    cli_flush();
    if (cli_is_terminal(stderr))
        cli_warn("open that address in a browser; Ctrl-C ends this");
    while (!is_interrupted) {
        (void)keel_inspector_update(inspector);
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    }
    cli_check(keel_inspector_stop(inspector));
    cli_close(&saved);
    return EXIT_SUCCESS;
}

#endif
