/* A world's state goes to its successor as a whole image. Values that are kept are in it as
 * stand-ins: copies of their bytes that own nothing. */
#include "reload/handover.h"

#include "base/invariant.h"
#include "snapshot/restore.h"
#include "system/system.h"

#include <keel/group.h>

static const keel_hooks no_hooks = {.own = &keel_no_hooks};

static void set_hooks(keel_storage *storage, keel_hooks hooks)
{
    storage->hooks = hooks;
    keel_storage_refresh(storage);
}

/* With no hooks, taking a snapshot copies bytes and calls nothing. */
static keel_status take_stand_ins(keel_snapshot *image, keel_state *state)
{
    size_t count = state->storages.count;
    for (size_t i = 0; i < count; i++) {
        keel_image_storage *part = keel_image_add(image, state->storages.items[i]->record);
        if (!part)
            return KEEL_ERROR_MEMORY;
        part->hooks = no_hooks;
    }
    keel_hooks *hooks = KEEL_NEW(&image->allocator, keel_hooks, count);
    if (!hooks)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        hooks[i] = state->storages.items[i]->hooks;
        state->storages.items[i]->hooks = no_hooks;
    }
    image->whole = state->verifying = true;
    keel_status status = keel_take(image, state);
    state->verifying = false;
    for (size_t i = 0; i < count; i++)
        state->storages.items[i]->hooks = hooks[i];
    KEEL_FREE(&image->allocator, keel_hooks, hooks, count);
    return status;
}

/* The successor may be the first to read a log that only local readers have read. */
static void number_shared_logs(const keel_translation *job)
{
    for (size_t i = 0; i < job->parts.count; i++) {
        const keel_translated_part *part = &job->parts.items[i];
        keel_storage *old = keel_state_find(job->source, &part->from->record->type);
        for (int kind = KEEL_LIST_EVENTS; part->to && kind < KEEL_LIST_COUNT; kind++) {
            const keel_channel *log = keel_storage_log(old, kind);
            keel_shared_log *shared = &part->to->shared[kind];
            if (log->shared_readers)
                continue;
            shared->from = keel_channel_next(log);
            shared->offset = shared->from - shared->next;
        }
    }
}

static bool is_same_group(const keel_group_image *a, const keel_group_image *b)
{
    return a->owned_count == b->owned_count && a->type_count == b->type_count &&
           memcmp(a->types, b->types, a->type_count * sizeof(const keel_type *)) == 0;
}

typedef KEEL_ARRAY(keel_group_image) group_list;

/* Lists the groups that the set-up made, and removes the program's other groups from the image. */
static keel_status choose_groups(const keel_state *state, keel_snapshot *image, group_list *wanted)
{
    for (size_t i = 0; i < state->groups.count; i++)
        if (!state->groups.items[i]->retired &&
            !KEEL_ARRAY_PUSH(&state->allocator, wanted,
                             keel_group_image_of(state->groups.items[i])))
            return KEEL_ERROR_MEMORY;
    size_t kept = 0;
    for (size_t i = 0; i < image->groups.count; i++) {
        bool stays = image->groups.items[i].automatic;
        for (size_t k = 0; k < wanted->count; k++)
            stays |= is_same_group(&image->groups.items[i], &wanted->items[k]);
        if (stays)
            image->groups.items[kept++] = image->groups.items[i];
    }
    image->groups.count = kept;
    return KEEL_OK;
}

static keel_status add_group(keel_world *world, const keel_group_image *group)
{
    const keel_type *types[KEEL_MAX_GROUP_TYPES + 2] = {NULL};
    for (uint32_t i = 0; i < group->type_count; i++)
        types[i + (i >= group->owned_count)] = group->types[i];
    world->mode = KEEL_MODE_ALL;
    keel_status status = keel_group_create(world, &(keel_group_desc){
                                                      .struct_size = sizeof(keel_group_desc),
                                                      .owned = types,
                                                      .excluded = types + group->owned_count + 1,
                                                  });
    keel_ctx_suspend(world);
    return status;
}

static bool has_new_unique(const keel_snapshot *image, const keel_storage *storage)
{
    const keel_image_storage *part = keel_image_find(image, storage->type);
    return storage->count && !(part && part->lists[KEEL_LIST_ROWS].end);
}

/* Keeps a unique that only the set-up has set: the image gets a stand-in for it, which the restore
 * copies back over the same value. */
static keel_status keep_new_unique(keel_snapshot *image, keel_storage *storage)
{
    keel_image_storage *part = keel_image_add(image, storage->record);
    if (!part)
        return KEEL_ERROR_MEMORY;
    keel_channel *rows = &part->lists[KEEL_LIST_ROWS];
    KEEL_TRY(keel_list_reserve(rows, &image->allocator, 1));
    if (!part->lists[KEEL_LIST_DELETED].end)
        part->hooks = no_hooks;
    else if (keel_hooks_need_copy(&storage->hooks))
        return KEEL_FAIL(KEEL_ERROR_BUSY,
                         "the set-up sets %s, whose deletion a system has yet to read: run first",
                         storage->type->name);
    part->present = true;
    keel_list_fill(rows, keel_storage_span(storage, KEEL_LIST_ROWS));
    return KEEL_OK;
}

static bool holds_stand_ins(const keel_snapshot *image, const keel_storage *storage)
{
    const keel_image_storage *part = keel_image_find(image, storage->type);
    return part && part->hooks.own == &keel_no_hooks;
}

/* Destroys what the set-up left in a storage, and turns off the hooks that must wait for the
 * commit. */
static void mute(keel_storage *storage, bool stand_ins, bool keeps_row)
{
    keel_hooks hooks = storage->hooks;
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        keel_channel *log = keel_storage_log(storage, kind);
        keel_channel_drop(log, keel_channel_count(log));
    }
    if (storage->count && hooks.bound.on_remove)
        hooks.bound.on_remove(hooks.bound.user, KEEL_NO_ENTITY, storage->values);
    if (stand_ins && !keeps_row)
        keel_values_destroy(&hooks, storage->values, storage->count, storage->size);
    hooks.bound.on_insert = hooks.bound.on_remove = NULL;
    set_hooks(storage, stand_ins ? no_hooks : hooks);
}

static keel_status restore_muted(keel_handover *job)
{
    keel_state *state = job->translation.successor;
    keel_snapshot *image = job->translation.image;
    keel_storage *storage;
    for (size_t i = 0; i < image->parts.count; i++)
        if (image->parts.items[i]->present)
            KEEL_TRY(keel_state_storage(state, &image->parts.items[i]->record->type, &storage));
    const keel_storages *ordered = keel_state_ordered(state);
    size_t count = ordered->count;
    bool *is_new = KEEL_NEW(&state->allocator, bool, count);
    keel_status status = is_new && KEEL_ARRAY_RESERVE(&state->allocator, &job->muted, count)
                             ? KEEL_OK
                             : KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count && status == KEEL_OK; i++)
        if ((is_new[i] = has_new_unique(image, ordered->items[i])))
            status = keep_new_unique(image, ordered->items[i]);
    for (size_t i = 0; i < count && status == KEEL_OK; i++) {
        storage = ordered->items[i];
        job->muted.items[job->muted.count++] = (keel_muted_storage){storage, storage->hooks};
        mute(storage, holds_stand_ins(image, storage), is_new[i]);
    }
    if (status == KEEL_OK) {
        image->upgrade = job->translation.upgrade;
        state->verifying = true;
        status = keel_restore(image, state, KEEL_RESTORE_MOVE);
        state->verifying = false;
        keel_image_empty(image, status == KEEL_OK);
    }
    for (size_t i = 0; i < job->muted.count; i++) {
        keel_hooks hooks = job->muted.items[i].hooks;
        hooks.bound.on_insert = hooks.bound.on_remove = NULL;
        if (is_new[i])
            set_hooks(job->muted.items[i].storage, hooks);
    }
    KEEL_FREE(&state->allocator, bool, is_new, count);
    return status;
}

static keel_status fill_successor(keel_handover *job, group_list *groups)
{
    keel_translation *translation = &job->translation;
    keel_state *old = translation->source, *state = translation->successor;
    translation->from = keel_snapshot_create(old->options.allocator);
    if (!translation->from || !keel_workspace_open(state) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &state->gaps, old->gaps.capacity))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(take_stand_ins(translation->from, old));
    KEEL_TRY(keel_translation_make(translation));
    number_shared_logs(translation);
    KEEL_TRY(choose_groups(state, translation->image, groups));
    KEEL_TRY(restore_muted(job));
    keel_copy(state->gaps.items, old->gaps.items, old->gaps.count * sizeof *old->gaps.items);
    state->gaps.count = old->gaps.count;
    for (size_t i = 0; i < groups->count; i++)
        KEEL_TRY(add_group(&state->root, &groups->items[i]));
    return KEEL_OK;
}

keel_status keel_handover_prepare(keel_handover *job)
{
    group_list groups = {0};
    keel_status status = fill_successor(job, &groups);
    KEEL_ARRAY_RELEASE(&job->translation.successor->allocator, &groups);
    return status;
}

/* Whether a type's on_insert and on_remove must not be called. Hooks that are the same in both
 * worlds are the host's, and for them a kept value is neither removed nor inserted. */
static bool is_unseen(const keel_migration *migration)
{
    const keel_hooks_desc *old = &migration->from_hooks.bound, *now = &migration->hooks.bound;
    return migration->kept && old->on_insert == now->on_insert &&
           old->on_remove == now->on_remove && old->user == now->user;
}

static void hand_over(const keel_migration *migration, keel_storage *old, keel_storage *storage)
{
    bool moves = keel_hooks_move(&migration->hooks);
    for (uint32_t row = 0; moves && row < old->count; row++) {
        uint32_t place =
            keel_type_is_single(old->type) ? 0 : keel_storage_row(storage, old->entities[row]);
        keel_migration_hand_over(migration, keel_storage_value(storage, place),
                                 keel_storage_value(old, row));
    }
    old->count = 0;
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        keel_channel *from = keel_storage_log(old, kind), *to = keel_storage_log(storage, kind);
        KEEL_ASSERT(keel_channel_count(from) == keel_channel_count(to));
        for (size_t i = 0; moves && from->size && i < keel_channel_count(from); i++)
            keel_migration_hand_over(migration, to->values + (to->head + i) * to->size,
                                     from->values + (from->head + i) * from->size);
        from->first = keel_channel_next(from);
        from->head = from->end;
    }
}

/* Stops the logs from keeping entries for systems that the new version has dropped. */
static void forget_dropped_systems(keel_state *state)
{
    keel_parking *parking = &keel_workspace_of(state)->parking;
    for (size_t i = 0; i < parking->entries.count; i++)
        parking->entries.items[i].taken = true;
    for (size_t i = 0; i < parking->positions.count; i++) {
        const keel_parked_position *position = &parking->positions.items[i];
        keel_reader_leave(&keel_storage_log(position->storage, position->log)->awaited);
    }
    keel_parked_reactions_release(&keel_systems_of(state)->parked_reactions, &state->allocator);
}

void keel_handover_commit(keel_handover *job)
{
    const keel_translation *translation = &job->translation;
    keel_state *state = translation->successor;
    for (size_t i = 0; i < translation->parts.count; i++) {
        const keel_translated_part *part = &translation->parts.items[i];
        keel_storage *old = keel_state_find(translation->source, &part->from->record->type);
        const keel_hooks_desc *bound = &part->migration.from_hooks.bound;
        for (size_t row = 0; bound->on_remove && !is_unseen(&part->migration) && row < old->count;
             row++)
            bound->on_remove(bound->user, old->entities[row], keel_storage_value(old, row));
        old->hooks = part->migration.from_hooks;
        old->hooks.bound.on_remove = NULL;
    }
    for (size_t i = 0; i < translation->parts.count; i++) {
        const keel_translated_part *part = &translation->parts.items[i];
        if (part->to && part->migration.kept)
            hand_over(&part->migration,
                      keel_state_find(translation->source, &part->from->record->type),
                      keel_state_find(state, part->migration.type));
    }
    forget_dropped_systems(state);
    for (size_t i = 0; i < job->muted.count; i++) {
        keel_storage *storage = job->muted.items[i].storage;
        set_hooks(storage, job->muted.items[i].hooks);
        for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++)
            keel_channel_trim(keel_storage_log(storage, kind), &state->allocator);
    }
    keel_state_review_observed(state);
}

static bool needs_announcing(const keel_translation *job, const keel_storage *storage)
{
    if (!storage->hooks.bound.on_insert)
        return false;
    for (size_t i = 0; i < job->parts.count; i++)
        if (job->parts.items[i].to && job->parts.items[i].migration.type == storage->type)
            return !is_unseen(&job->parts.items[i].migration);
    return true;
}

void keel_handover_announce(const keel_handover *job)
{
    for (size_t i = job->muted.count; i-- > 0;) {
        const keel_storage *storage = job->muted.items[i].storage;
        const keel_hooks_desc *bound = &storage->hooks.bound;
        size_t count = needs_announcing(&job->translation, storage) ? storage->count : 0;
        for (size_t row = 0; row < count; row++)
            bound->on_insert(bound->user, storage->entities[row], keel_storage_value(storage, row));
    }
}

void keel_handover_release(keel_handover *job)
{
    keel_translation_release(&job->translation);
    keel_snapshot_destroy(job->translation.from);
    if (job->translation.successor)
        KEEL_ARRAY_RELEASE(&job->translation.successor->allocator, &job->muted);
}
