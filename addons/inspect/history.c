/* Keeping moments. All their memory comes through one allocator, which keeps the budget. */
#include "addons/inspect/history.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A snapshot never shrinks, so one in this many is made anew, to learn what a frame needs. */
    FRAMES_PER_FRESH_MOMENT = 64
};

static void unlink_moment(keel_inspect_moment *moment)
{
    keel_inspect_history *history = moment->history;
    *(moment->earlier ? &moment->earlier->later : &history->oldest) = moment->later;
    *(moment->later ? &moment->later->earlier : &history->newest) = moment->earlier;
    moment->earlier = moment->later = NULL;
}

static void append(keel_inspect_moment *moment)
{
    keel_inspect_history *history = moment->history;
    moment->earlier = history->newest;
    *(history->newest ? &history->newest->later : &history->oldest) = moment;
    history->newest = moment;
}

/* ---- The budget ---- */

static void forget_disabled(keel_inspect_moment *moment);
static void release_counted(keel_inspect_history *history, void *block, size_t size, size_t align);

/* The moment is in no list. Null is allowed. */
static void destroy(keel_inspect_moment *moment)
{
    if (!moment)
        return;
    keel_snapshot_destroy(moment->snapshot);
    forget_disabled(moment);
    release_counted(moment->history, moment, sizeof *moment, _Alignof(keel_inspect_moment));
}

static void drop(keel_inspect_moment *moment)
{
    unlink_moment(moment);
    destroy(moment);
}

/* malloc() cannot align, so without an allocator a block has room to shift, and for its address. */
static size_t cost_of(const keel_inspect_history *history, size_t size, size_t align)
{
    size_t padding = history->inspector->desc.allocator ? 0 : align + sizeof(void *);
    return size > SIZE_MAX - padding ? SIZE_MAX : size + padding;
}

static void *allocate_aligned(size_t cost, size_t align)
{
    unsigned char *start = malloc(cost);
    if (!start)
        return NULL;
    unsigned char *block = start + sizeof start;
    block += -(uintptr_t)block & (align - 1);
    memcpy(block - sizeof start, (const void *)&start, sizeof start);
    return block;
}

static void *allocate_counted(keel_inspect_history *history, size_t size, size_t align)
{
    const keel_inspector_desc *desc = &history->inspector->desc;
    size_t cost = cost_of(history, size, align);
    while (cost > desc->history_bytes - history->bytes && history->oldest)
        drop(history->oldest);
    if (cost > desc->history_bytes - history->bytes) {
        history->over_budget = true;
        return NULL;
    }
    void *block = desc->allocator ? desc->allocator->allocate(desc->allocator->user, size, align)
                                  : allocate_aligned(cost, align);
    history->bytes += block ? cost : 0;
    return block;
}

static void release_counted(keel_inspect_history *history, void *block, size_t size, size_t align)
{
    const keel_allocator *allocator = history->inspector->desc.allocator;
    history->bytes -= cost_of(history, size, align);
    if (allocator) {
        allocator->release(allocator->user, block, size, align);
        return;
    }
    unsigned char *start;
    memcpy((void *)&start, (unsigned char *)block - sizeof start, sizeof start);
    free(start);
}

static void *allocate_for_moment(void *user, size_t size, size_t align)
{
    keel_inspect_moment *moment = user;
    void *block = allocate_counted(moment->history, size, align);
    moment->bytes += block ? cost_of(moment->history, size, align) : 0;
    return block;
}

static void release_for_moment(void *user, void *block, size_t size, size_t align)
{
    keel_inspect_moment *moment = user;
    moment->bytes -= cost_of(moment->history, size, align);
    release_counted(moment->history, block, size, align);
}

/* ---- Taking ---- */

static void forget_disabled(keel_inspect_moment *moment)
{
    if (moment->disabled.names)
        release_for_moment(moment, moment->disabled.names, moment->disabled.size, 1);
    moment->disabled = (keel_inspect_disabled){0};
}

static keel_status fill(keel_inspect_moment *moment)
{
    keel_world *world = moment->history->inspector->world;
    KEEL_INSPECT_TRY(keel_snapshot_take(moment->snapshot, world));
    keel_inspect_disabled list = {0};
    KEEL_INSPECT_TRY(keel_inspect_disabled_list(world, &list));
    forget_disabled(moment);
    if (!list.size)
        return KEEL_OK;
    if (!(list.names = allocate_for_moment(moment, list.size, 1)))
        return KEEL_INSPECT_NO_MEMORY;
    moment->disabled = list;
    return keel_inspect_disabled_list(world, &list);
}

static keel_status fill_fresh(keel_inspect_history *history, keel_inspect_moment **made)
{
    size_t align = _Alignof(keel_inspect_moment);
    keel_inspect_moment *moment = *made = allocate_counted(history, sizeof *moment, align);
    if (!moment)
        return KEEL_INSPECT_NO_MEMORY;
    *moment =
        (keel_inspect_moment){.history = history, .bytes = cost_of(history, sizeof *moment, align)};
    moment->snapshot = keel_snapshot_create(&(keel_allocator){
        .allocate = allocate_for_moment, .release = release_for_moment, .user = moment});
    if (!moment->snapshot)
        return KEEL_INSPECT_NO_MEMORY;
    KEEL_INSPECT_TRY(fill(moment));
    history->fresh_bytes = moment->bytes;
    return KEEL_OK;
}

/* Takes a moment out of the list for its memory, or returns null. */
static keel_inspect_moment *find_spare(keel_inspect_history *history, uint64_t frame, bool edited)
{
    keel_inspect_moment *spare = history->newest;
    if (!spare || spare->frame != frame || spare->edited != edited) {
        spare = history->oldest;
        bool has_room =
            history->fresh_bytes <= history->inspector->desc.history_bytes - history->bytes;
        if (!spare || has_room || frame % FRAMES_PER_FRESH_MOMENT == 0 ||
            spare->bytes / 2 > history->fresh_bytes)
            return NULL;
    }
    unlink_moment(spare);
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
    keel_inspect_moment *moment = find_spare(history, job->frame, job->edited);
    keel_status status = moment ? fill(moment) : KEEL_OK;
    /* Growing needs the old room and the new at once, so a fresh snapshot may still fit. */
    if (!moment || history->over_budget) {
        destroy(moment);
        history->over_budget = false;
        status = fill_fresh(history, &moment);
    }
    if (status != KEEL_OK) {
        destroy(moment);
        return status;
    }
    moment->frame = job->frame;
    moment->edited = job->edited;
    append(moment);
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
        drop(history->newest);
}

void keel_inspect_history_clear(keel_inspect_history *history)
{
    keel_inspect_history_close(history);
    while (history->newest)
        drop(history->newest);
}

/* ---- Going back ---- */

keel_inspect_moment *keel_inspect_history_find(const keel_inspect_history *history, uint64_t frame)
{
    keel_inspect_moment *moment = history->newest;
    while (moment && moment->frame > frame)
        moment = moment->earlier;
    return moment;
}

keel_status keel_inspect_history_restore(const keel_inspect_moment *moment)
{
    keel_inspector *inspector = moment->history->inspector;
    keel_inspect_disabled present;
    KEEL_INSPECT_TRY(keel_inspect_disabled_copy(inspector, &present));
    keel_status status = keel_snapshot_restore(moment->snapshot, inspector->world);
    if (status == KEEL_OK)
        keel_inspect_disabled_change(inspector->world, present, moment->disabled);
    keel_inspect_release(inspector, present.names, present.size);
    return status;
}
