/* Reading past frames in a separate world, so that the host's insert and remove hooks do not
 * run. */
#include "addons/inspect/history.h"

#include <keel/reflect.h>

/* Values that own memory need the host's hooks to be copied and freed. The insert and remove hooks
 * are left out. */
static keel_status copy_hooks(keel_world *host, keel_world *reader, const keel_type *type)
{
    keel_hooks_desc hooks = {.struct_size = sizeof hooks};
    KEEL_INSPECT_TRY(keel_storage_get_hooks(host, type, &hooks));
    if (!hooks.destroy && !hooks.copy)
        return KEEL_OK;
    hooks.on_insert = hooks.on_remove = NULL;
    return keel_storage_set_hooks(reader, type, &hooks);
}

static keel_status copy_all_hooks(keel_inspector *inspector, keel_world *reader)
{
    size_t count = keel_world_list_types(inspector->world, NULL, 0);
    size_t size = count * sizeof(const keel_type *);
    const keel_type **types = (const keel_type **)keel_inspect_allocate(inspector, size);
    if (!types)
        return KEEL_ERROR_MEMORY;
    keel_world_list_types(inspector->world, types, count);
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < count && status == KEEL_OK; i++)
        status = copy_hooks(inspector->world, reader, types[i]);
    keel_inspect_release(inspector, (void *)types, size);
    return status;
}

keel_status keel_inspect_history_open(const keel_inspect_checkpoint *checkpoint)
{
    keel_inspect_history *history = checkpoint->history;
    keel_inspector *inspector = history->inspector;
    keel_status status = KEEL_OK;
    if (!history->reader) {
        history->reader = keel_world_create(
            KEEL_DESC(keel_world_desc, .allocator = inspector->desc.allocator, .threads = 1));
        status = history->reader ? copy_all_hooks(inspector, history->reader) : keel_error_status();
    }
    if (status == KEEL_OK)
        status = keel_snapshot_restore(checkpoint->snapshot, history->reader);
    if (status != KEEL_OK)
        keel_inspect_history_close(history);
    return status;
}

void keel_inspect_history_close(keel_inspect_history *history)
{
    keel_world_destroy(history->reader);
    history->reader = NULL;
}
