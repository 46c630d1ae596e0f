/* Reading a system's latest result and its counters. */
#include "scheduler/plan/workload.h"

static keel_status inspect(keel_workload *workload, const char *name, const void *output,
                           keel_item **item)
{
    KEEL_TRY(keel_workload_check(workload, "inspect a system"));
    if (!output)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot inspect a system: the output is null");
    return keel_workload_find_system(workload, name, item, NULL);
}

keel_status keel_system_get_result(keel_workload *workload, const char *name,
                                   keel_system_result *result)
{
    keel_item *item;
    KEEL_TRY(inspect(workload, name, result, &item));
    bool failed = item->outcome == KEEL_OUTCOME_FAILED;
    *result = (keel_system_result){item->outcome, failed ? item->failure->status : KEEL_OK,
                                   failed ? item->failure->message : ""};
    return KEEL_OK;
}

keel_status keel_system_get_counters(keel_workload *workload, const char *name,
                                     const keel_view *view, keel_counters *counters)
{
    keel_item *item;
    KEEL_TRY(inspect(workload, name, counters, &item));
    const keel_view_record *record = view ? keel_view_record_of(view) : NULL;
    if (view && !record)
        return keel_error_status();
    *counters = record ? keel_system_state_view_counters(item->system, record)
                       : keel_system_state_counters(item->system);
    return KEEL_OK;
}
