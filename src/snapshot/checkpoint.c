/* A checkpoint is a whole image, plus the tick gaps and the disabled hooks, which no image
 * holds. */
#include "snapshot/checkpoint.h"

static keel_status mute_local_hooks(keel_checkpoint *checkpoint)
{
    keel_state *state = checkpoint->state;
    for (size_t i = 0; i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        keel_hooks_desc *hooks = &storage->hooks.bound;
        if (!keel_storage_is_local(storage) || KEEL_HAS_HOOK(&storage->hooks, copy))
            continue;
        if (storage->count && keel_hooks_need_copy(&storage->record->hooks))
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "%s has a %s hook of its own, so restoring it after each trial run "
                             "needs a copy hook",
                             storage->type->name, keel_hooks_reason(&storage->hooks));
        if (!KEEL_ARRAY_PUSH(&state->allocator, &checkpoint->muted,
                             (keel_muted_hooks){storage, *hooks}))
            return KEEL_ERROR_MEMORY;
        hooks->destroy = NULL;
        hooks->on_insert = hooks->on_remove = NULL;
        keel_storage_refresh(storage);
    }
    return KEEL_OK;
}

static void copy_gaps(keel_tick_gaps *to, const keel_tick_gaps *from)
{
    keel_copy(to->items, from->items, from->count * sizeof *from->items);
    to->count = from->count;
}

keel_status keel_checkpoint_open(keel_checkpoint *checkpoint, keel_state *state)
{
    *checkpoint =
        (keel_checkpoint){.state = state, .image = keel_snapshot_create(&state->allocator)};
    if (!checkpoint->image ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &checkpoint->gaps, state->gaps.count))
        return KEEL_ERROR_MEMORY;
    copy_gaps(&checkpoint->gaps, &state->gaps);
    KEEL_TRY(mute_local_hooks(checkpoint));
    checkpoint->image->whole = state->verifying = true;
    return keel_snapshot_take(checkpoint->image, &state->root);
}

keel_status keel_checkpoint_rewind(const keel_checkpoint *checkpoint)
{
    KEEL_TRY(keel_snapshot_restore(checkpoint->image, &checkpoint->state->root));
    copy_gaps(&checkpoint->state->gaps, &checkpoint->gaps);
    return KEEL_OK;
}

void keel_checkpoint_close(keel_checkpoint *checkpoint)
{
    checkpoint->state->verifying = false;
    keel_snapshot_destroy(checkpoint->image);
    for (size_t i = 0; i < checkpoint->muted.count; i++) {
        const keel_muted_hooks *muted = &checkpoint->muted.items[i];
        muted->storage->hooks.bound = muted->hooks;
        keel_storage_refresh(muted->storage);
    }
    KEEL_ARRAY_RELEASE(&checkpoint->state->allocator, &checkpoint->muted);
    KEEL_ARRAY_RELEASE(&checkpoint->state->allocator, &checkpoint->gaps);
}
