/* Any request, or any text of a search, gets an answer or a refusal. Only an edit that is answered
 * changes the world. An input is a call's name, a newline and its JSON; or else a search's text. */
#include "addons/inspect/control.h"
#include "addons/inspect/tree.h"
#include "tests/inspect/zoo.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s: %s\n", what, keel_error_message());
        abort();
    }
}

static char name[16];

static keel_status answer(void *user, keel_world *world)
{
    keel_inspect_call *call = user;
    call->world = world;
    /* A step is never answered, as no frame runs. */
    for (call->unfinished = true; call->unfinished && call->piece < 64; call->piece++) {
        call->unfinished = false;
        KEEL_INSPECT_TRY(keel_inspect_dispatch(call, name));
    }
    if (call->finish)
        call->finish(call);
    char *text = json_dumps(call->reply, 0);
    require(text, "the reply is UTF-8");
    free(text);
    return KEEL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *end = size ? memchr(text, '\n', size) : NULL;
    int length = end ? (int)(end - text) : 6;
    snprintf(name, sizeof name, "%.*s", length, end ? text : "search");
    json_t *request = end ? json_loadb(end, size - (size_t)length, 0, NULL)
                          : json_pack("{ss%}", "text", text, size);
    if (!json_is_object(request)) {
        json_decref(request);
        return 0;
    }

    zoo place;
    zoo_open(&place);
    keel_inspector inspector = {.world = place.world};
    require(keel_inspect_control_start(&inspector) == KEEL_OK, "starting");
    keel_inspect_control_begin(&inspector);
    uint64_t before = 0, after = 0;
    size_t types = keel_world_list_types(place.world, NULL, 0);
    keel_world_hash(place.world, &before);
    keel_inspect_call call = {.inspector = &inspector, .request = request, .reply = json_object()};
    bool edited =
        keel_world_try(place.world, answer, &call) == KEEL_OK && strcmp(name, "edit") == 0;
    keel_world_hash(place.world, &after);
    require(edited || (before == after && keel_world_list_types(place.world, NULL, 0) == types),
            "the world is as it was");
    require(keel_ctx_status(place.world) == KEEL_OK, "no failure is kept");

    free(call.work);
    json_decref(call.reply);
    json_decref(request);
    json_decref(inspector.recordings);
    keel_inspect_forget_listings(&inspector, INFINITY);
    keel_inspect_control_stop(&inspector);
    keel_world_destroy(place.world);
    return 0;
}
