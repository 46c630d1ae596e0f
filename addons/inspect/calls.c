/* The table of calls. */
#include "addons/inspect/call.h"
#include "addons/inspect/control.h"

#include <string.h>

static const struct {
    const char *name;
    keel_inspect_answer_fn *answer;
} calls[] = {
    {"children", keel_inspect_answer_children}, {"edit", keel_inspect_answer_edit},
    {"entity", keel_inspect_answer_entity},     {"map", keel_inspect_answer_map},
    {"report", keel_inspect_answer_report},     {"search", keel_inspect_answer_search},
    {"state", keel_inspect_answer_state},       {"storage", keel_inspect_answer_storage},
    {"types", keel_inspect_answer_types},       {"control", keel_inspect_answer_control},
    {"explain", keel_inspect_answer_explain},   {"series", keel_inspect_answer_series},
};

keel_status keel_inspect_dispatch(keel_inspect_call *call, const char *name)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].name, name) == 0) {
            KEEL_INSPECT_TRY(calls[i].answer(call));
            return call->out_of_memory ? KEEL_INSPECT_NO_MEMORY : KEEL_OK;
        }
    return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "there is no call '%.64s'", name);
}
