/* Listing the disabled systems of all a world's workloads, and going back to such a list. */
#include "addons/inspect/history_disabled.h"

#include <keel/workload.h>
#include <stdlib.h>
#include <string.h>

static void add_name(keel_inspect_disabled *list, const char *name)
{
    size_t size = strlen(name) + 1;
    if (list->names)
        memcpy(list->names + list->size, name, size);
    list->size += size;
}

static keel_status add_workload(keel_inspect_disabled *list, keel_world *world, const char *name)
{
    keel_workload *workload = keel_workload_find(world, name);
    size_t count = keel_workload_list_disabled(workload, NULL, 0);
    if (!count)
        return KEEL_OK;
    const char **systems = (const char **)calloc(count, sizeof *systems);
    if (!systems)
        return KEEL_INSPECT_NO_MEMORY;
    keel_workload_list_disabled(workload, systems, count);
    for (size_t i = 0; i < count; i++) {
        add_name(list, name);
        add_name(list, systems[i]);
    }
    free((void *)systems);
    return KEEL_OK;
}

keel_status keel_inspect_disabled_list(keel_world *world, keel_inspect_disabled *list)
{
    size_t count = keel_world_list_workloads(world, NULL, 0);
    const char **workloads = (const char **)calloc(count + 1, sizeof *workloads);
    if (!workloads)
        return KEEL_INSPECT_NO_MEMORY;
    keel_world_list_workloads(world, workloads, count);
    list->size = 0;
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < count && status == KEEL_OK; i++)
        status = add_workload(list, world, workloads[i]);
    free((void *)workloads);
    return status;
}

keel_status keel_inspect_disabled_copy(keel_inspector *inspector, keel_inspect_disabled *list)
{
    keel_inspect_disabled copy = *list = (keel_inspect_disabled){0};
    KEEL_INSPECT_TRY(keel_inspect_disabled_list(inspector->world, &copy));
    size_t size = copy.size;
    if (!size)
        return KEEL_OK;
    if (!(copy.names = keel_inspect_allocate(inspector, size)))
        return KEEL_ERROR_MEMORY;
    keel_status status = keel_inspect_disabled_list(inspector->world, &copy);
    if (status == KEEL_OK)
        *list = copy;
    else
        keel_inspect_release(inspector, copy.names, size);
    return status;
}

static void set_enabled(keel_world *world, keel_inspect_disabled list, bool enabled)
{
    for (size_t at = 0; at < list.size;) {
        const char *name = list.names + at, *system = name + strlen(name) + 1;
        keel_workload *workload = keel_workload_find(world, name);
        if (workload)
            (void)keel_system_set_enabled(workload, system, enabled);
        at += strlen(name) + strlen(system) + 2;
    }
}

void keel_inspect_disabled_change(keel_world *world, keel_inspect_disabled from,
                                  keel_inspect_disabled to)
{
    if (from.size == to.size && (!to.size || memcmp(from.names, to.names, to.size) == 0))
        return;
    set_enabled(world, from, true);
    set_enabled(world, to, false);
}
