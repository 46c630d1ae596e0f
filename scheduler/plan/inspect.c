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

size_t keel_workload_list_disabled(keel_workload *workload, const char **names, size_t capacity)
{
    if (keel_workload_check(workload, "list the disabled systems") != KEEL_OK)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < workload->items.count; i++) {
        const keel_item *item = &workload->items.items[i];
        if (item->disabled && names && count < capacity)
            names[count] = item->name;
        count += item->disabled;
    }
    return count;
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
