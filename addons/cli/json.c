/* `keel json`: a world as a scene. */
#include "addons/cli/commands.h"
#include "addons/cli/output.h"

#ifdef WITHOUT_JSON

int cli_json(const cli_request *request)
{
    (void)request;
    cli_fail("json needs libkeel-json, which was not built: configure Keel --with-json, which "
             "needs Jansson");
}

#else

#include "addons/cli/saved.h"

#include <keel/json.h>
#include <keel/timer.h>
#include <stdlib.h>

int cli_json(const cli_request *request)
{
    cli_saved saved = cli_open(request->operands[0]);
    cli_check(
        keel_json_write_scene(saved.world, KEEL_DESC(keel_json_write_desc, .write = cli_write_data,
                                                     .compact = request->compact)));
    size_t timers = keel_timer_count(saved.world);
    if (timers)
        cli_warn("%s: a scene has no timers, so this leaves out %zu", saved.name, timers);
    cli_close(&saved);
    return EXIT_SUCCESS;
}

#endif
