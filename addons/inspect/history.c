/* Keeping checkpoints. All their memory comes through one allocator, which enforces the budget. */
#include "addons/inspect/history.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* A reused snapshot never shrinks. So once in this many frames a new one is made, to learn how
     * much memory a frame needs now. */
    FRAMES_PER_FRESH_CHECKPOINT = 64
};

static void unlink_checkpoint(keel_inspect_history *history, keel_inspect_checkpoint *checkpoint)
{
    *(checkpoint == history->oldest ? &history->oldest : &checkpoint->earlier->later) =
        checkpoint->later;
    *(checkpoint == history->newest ? &history->newest : &checkpoint->later->earlier) =
        checkpoint->earlier;
    checkpoint->earlier = checkpoint->later = NULL;
}

static void append(keel_inspect_checkpoint *checkpoint)
{
    keel_inspect_history *history = checkpoint->history;
    checkpoint->earlier = history->newest;
    *(history->newest ? &history->newest->later : &history->oldest) = checkpoint;
    history->newest = checkpoint;
}

/* ---- The budget ---- */

static void forget_disabled(keel_inspect_checkpoint *checkpoint);
static void release_counted(keel_inspect_history *history, void *block, size_t size, size_t align);

/* The checkpoint is in no list. Null is allowed. */
static void destroy(keel_inspect_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    keel_snapshot_destroy(checkpoint->snapshot);
    forget_disabled(checkpoint);
    release_counted(checkpoint->history, checkpoint, sizeof *checkpoint,
                    _Alignof(keel_inspect_checkpoint));
}

static void drop(keel_inspect_history *history, keel_inspect_checkpoint *checkpoint)
{
    unlink_checkpoint(history, checkpoint);
    destroy(checkpoint);
}

static void *allocate_aligned(size_t size, size_t align)
{
    void *block;
    return posix_memalign(&block, align < sizeof block ? sizeof block : align, size) ? NULL : block;
}

static void *allocate_counted(keel_inspect_history *history, size_t size, size_t align)
{
    const keel_inspector_desc *desc = &history->inspector->desc;
    while (size > desc->history_bytes - history->bytes && history->oldest)
        drop(history, history->oldest);
    if (size > desc->history_bytes - history->bytes) {
        history->over_budget = true;
        return NULL;
    }
    void *block = desc->allocator ? desc->allocator->allocate(desc->allocator->user, size, align)
                                  : allocate_aligned(size, align);
    history->bytes += block ? size : 0;
    return block;
}

static void release_counted(keel_inspect_history *history, void *block, size_t size, size_t align)
{
    const keel_allocator *allocator = history->inspector->desc.allocator;
    history->bytes -= size;
    if (allocator)
        allocator->release(allocator->user, block, size, align);
    else
        free(block);
}

static void *allocate_for_checkpoint(void *user, size_t size, size_t align)
{
    keel_inspect_checkpoint *checkpoint = user;
    void *block = allocate_counted(checkpoint->history, size, align);
    checkpoint->bytes += block ? size : 0;
    return block;
}

static void release_for_checkpoint(void *user, void *block, size_t size, size_t align)
{
    keel_inspect_checkpoint *checkpoint = user;
    checkpoint->bytes -= size;
    release_counted(checkpoint->history, block, size, align);
}

/* ---- Taking ---- */

static void forget_disabled(keel_inspect_checkpoint *checkpoint)
{
    if (checkpoint->disabled.names)
        release_for_checkpoint(checkpoint, checkpoint->disabled.names, checkpoint->disabled.size,
                               1);
    checkpoint->disabled = (keel_inspect_disabled){0};
}

static keel_status fill(keel_inspect_checkpoint *checkpoint)
{
    keel_world *world = checkpoint->history->inspector->world;
    KEEL_INSPECT_TRY(keel_snapshot_take(checkpoint->snapshot, world));
    keel_inspect_disabled list = {0};
    KEEL_INSPECT_TRY(keel_inspect_disabled_list(world, &list));
    forget_disabled(checkpoint);
    if (!list.size)
        return KEEL_OK;
    if (!(list.names = allocate_for_checkpoint(checkpoint, list.size, 1)))
        return KEEL_INSPECT_NO_MEMORY;
    checkpoint->disabled = list;
    return keel_inspect_disabled_list(world, &list);
}

static keel_status fill_fresh(keel_inspect_history *history, keel_inspect_checkpoint **made)
{
    size_t align = _Alignof(keel_inspect_checkpoint);
    keel_inspect_checkpoint *checkpoint = *made =
        allocate_counted(history, sizeof *checkpoint, align);
    if (!checkpoint)
        return KEEL_INSPECT_NO_MEMORY;
    *checkpoint = (keel_inspect_checkpoint){.history = history, .bytes = sizeof *checkpoint};
    checkpoint->snapshot =
        keel_snapshot_create(&(keel_allocator){.allocate = allocate_for_checkpoint,
                                               .release = release_for_checkpoint,
                                               .user = checkpoint});
    if (!checkpoint->snapshot)
        return KEEL_INSPECT_NO_MEMORY;
    KEEL_INSPECT_TRY(fill(checkpoint));
    history->fresh_bytes = checkpoint->bytes;
    return KEEL_OK;
}

/* Takes a checkpoint out of the list so that its memory can be reused, or returns null. */
static keel_inspect_checkpoint *find_spare(keel_inspect_history *history, uint64_t frame,
                                           bool edited)
{
    keel_inspect_checkpoint *spare = history->newest;
    if (!spare || spare->frame != frame || spare->edited != edited) {
        spare = history->oldest;
        bool has_room =
            history->fresh_bytes <= history->inspector->desc.history_bytes - history->bytes;
        if (!spare || has_room || frame % FRAMES_PER_FRESH_CHECKPOINT == 0 ||
            spare->bytes / 2 > history->fresh_bytes)
            return NULL;
    }
    unlink_checkpoint(history, spare);
    return spare;
}

static void explain_failure(keel_inspect_history *history, keel_status status, uint64_t frame)
{
    if (status == KEEL_ERROR_MEMORY && history->over_budget)
        snprintf(history->notice, sizeof history->notice,
                 "One frame does not fit in the history's %zu bytes: raise history_bytes.",
                 history->inspector->desc.history_bytes);
    else
        snprintf(history->notice, sizeof history->notice,
                 "Frame %" PRIu64 " is not in the history: %s.", frame, keel_error_message());
}

typedef struct taking {
    keel_inspect_history *history;
    uint64_t frame;
    bool edited;
} taking;

static keel_status take(void *user, keel_world *world)
{
    (void)world;
    const taking *job = user;
    keel_inspect_history *history = job->history;
    keel_inspect_checkpoint *checkpoint = find_spare(history, job->frame, job->edited);
    keel_status status = checkpoint ? fill(checkpoint) : KEEL_OK;
    /* Growing a snapshot needs its old and new memory at once, so a fresh snapshot may still
     * fit. */
    if (!checkpoint || history->over_budget) {
        destroy(checkpoint);
        history->over_budget = false;
        status = fill_fresh(history, &checkpoint);
    }
    if (status != KEEL_OK) {
        destroy(checkpoint);
        return status;
    }
    checkpoint->frame = job->frame;
    checkpoint->edited = job->edited;
    append(checkpoint);
    return KEEL_OK;
}

void keel_inspect_history_take(keel_inspect_history *history, uint64_t frame, bool edited)
{
    if (!history->inspector->desc.history_bytes)
        return;
    /* The host may not have read the failure of its frame yet. */
    keel_status latest = keel_error_status();
    char message[sizeof history->notice];
    snprintf(message, sizeof message, "%s", keel_error_message());
    history->over_budget = false;
    history->notice[0] = 0;
    keel_status status =
        keel_world_try(history->inspector->world, take, &(taking){history, frame, edited});
    if (status != KEEL_OK)
        explain_failure(history, status, frame);
    keel_error_set(latest, "%s", message);
}

void keel_inspect_history_drop_after(keel_inspect_history *history, uint64_t frame)
{
    while (history->newest && history->newest->frame > frame)
        drop(history, history->newest);
}

void keel_inspect_history_clear(keel_inspect_history *history)
{
    keel_inspect_history_close(history);
    while (history->newest)
        drop(history, history->newest);
}

/* ---- Going back ---- */

keel_inspect_checkpoint *keel_inspect_history_find(const keel_inspect_history *history,
                                                   uint64_t frame)
{
    keel_inspect_checkpoint *checkpoint = history->newest;
    while (checkpoint && checkpoint->frame > frame)
        checkpoint = checkpoint->earlier;
    return checkpoint;
}

keel_status keel_inspect_history_restore(const keel_inspect_checkpoint *checkpoint)
{
    keel_inspector *inspector = checkpoint->history->inspector;
    keel_inspect_disabled present;
    KEEL_INSPECT_TRY(keel_inspect_disabled_copy(inspector, &present));
    keel_status status = keel_snapshot_restore(checkpoint->snapshot, inspector->world);
    if (status == KEEL_OK)
        keel_inspect_disabled_change(inspector->world, present, checkpoint->disabled);
    keel_inspect_release(inspector, present.names, present.size);
    return status;
}
