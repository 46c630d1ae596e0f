/* Restoring an image: first all that can fail, which changes nothing that a user can see, and then
 * the change, which cannot fail. */
#include "snapshot/restore.h"

#include "relation/hierarchy.h"
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/logs.h"
#include "storage/rows.h"
#include "system/system.h"
#include "world/hiding.h"

typedef struct restoration {
    const keel_snapshot *image;
    keel_state *state;
    bool move, drop_local;
    keel_regrouping regrouping;
} restoration;

/* What stands for a storage that the image lacks. */
static const keel_image_storage no_part;

static const keel_image_storage *part_for(const restoration *job, const keel_storage *storage)
{
    const keel_image_storage *part = keel_image_find(job->image, storage->type);
    return part ? part : &no_part;
}

static keel_list_view span_for(const restoration *job, const keel_storage *storage,
                               keel_list_kind kind)
{
    keel_list_view span = keel_list_span(&part_for(job, storage)->lists[kind]);
    return job->move ? span : keel_staged(job->state, storage, kind, span);
}

static bool survives(const restoration *job, keel_entity entity)
{
    return !entity.bits || (!job->drop_local && keel_entities_has(&job->image->entities, entity));
}

static size_t row_count(const keel_snapshot *image, const keel_type *type)
{
    const keel_image_storage *part = keel_image_find(image, type);
    return part ? keel_list_span(&part->lists[KEEL_LIST_ROWS]).count : 0;
}

static keel_saved_section kept_for(const keel_snapshot *image, size_t section)
{
    keel_section_span span = image->sections[section];
    keel_saved_section kept = {.version = keel_sections[section]->version,
                               .slot_count = image->entities.slots.count,
                               .tick = image->tick,
                               .trusted = image->filled,
                               .row_count = row_count,
                               .image = image,
                               .upgrade = image->upgrade};
    if (span.size) {
        kept.in = keel_parser_of(image->kept.items + span.start, span.size);
        kept.version = span.version;
    }
    return kept;
}

static keel_status prepare_pages(keel_storage *storage, keel_list_view rows, size_t slot_count)
{
    size_t index = 0;
    while (index < slot_count && keel_storage_has_page(storage, (uint32_t)index))
        index += KEEL_PAGE_ROWS;
    for (size_t row = 0; index < slot_count && row < rows.count; row++)
        if (!keel_storage_has_page(storage, keel_entity_index(rows.keys[row])))
            KEEL_TRY(keel_storage_add_page(storage, keel_entity_index(rows.keys[row])));
    return KEEL_OK;
}

static keel_status prepare_storage(const restoration *job, keel_storage *storage)
{
    keel_state *state = job->state;
    const keel_image_storage *part = part_for(job, storage);
    for (int kind = 0; kind < KEEL_LIST_COUNT; kind++) {
        keel_list_view span = keel_list_span(&part->lists[kind]);
        if (span.count && span.size && part->hooks.bound.destroy && !storage->hooks.bound.destroy)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "the snapshot's values of %s own something, but this world has no "
                             "destroy hook for them: bind the hooks first",
                             storage->type->name);
        if (!job->move)
            KEEL_TRY(keel_stage(state, storage, kind, span));
    }
    KEEL_TRY(keel_logs_prepare(state, storage, part));
    keel_list_view rows = keel_list_span(&part->lists[KEEL_LIST_ROWS]);
    if (rows.count > storage->capacity)
        KEEL_TRY(keel_storage_grow(storage, rows.count));
    if (part->identity == keel_order_identity(state, storage))
        return KEEL_OK;
    return prepare_pages(storage, rows, job->image->entities.slots.count);
}

static keel_status prepare_local(const restoration *job, keel_storage *storage)
{
    size_t doomed = 0;
    for (size_t row = 0; row < storage->count; row++)
        doomed += !survives(job, storage->entities[row]);
    return doomed ? keel_rows_prepare_remove(storage, doomed) : KEEL_OK;
}

static keel_stamps *stamps_of(keel_storage *storage, unsigned tracking)
{
    return tracking == KEEL_TRACK_INSERTED ? &storage->inserted : &storage->modified;
}

/* Turns on the tracking that the image has and the world lacks, all or nothing. Users can see the
 * effect, so it is the last step that can fail. */
static keel_status start_tracking(const restoration *job)
{
    keel_state *state = job->state;
    KEEL_ARRAY(keel_stamps *) started = {0};
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < state->storages.count && status == KEEL_OK; i++) {
        keel_storage *storage = state->storages.items[i];
        unsigned wanted = part_for(job, storage)->tracking & ~keel_storage_tracking(storage);
        for (unsigned bit = KEEL_TRACK_INSERTED; bit <= wanted && status == KEEL_OK; bit <<= 1) {
            keel_stamps *stamps = stamps_of(storage, bit);
            if (!(wanted & bit) || stamps->rows)
                continue;
            status = KEEL_ARRAY_PUSH(&state->allocator, &started, stamps)
                         ? keel_stamps_resize(stamps, &state->allocator, 0, storage->capacity)
                         : KEEL_ERROR_MEMORY;
        }
    }
    for (size_t i = 0; i < started.count && status != KEEL_OK; i++)
        keel_stamps_release(started.items[i], &state->allocator);
    KEEL_ARRAY_RELEASE(&state->allocator, &started);
    return status;
}

static keel_status prepare(restoration *job)
{
    const keel_snapshot *image = job->image;
    keel_state *state = job->state;
    for (size_t i = 0; keel_sections[i]; i++) {
        keel_saved_section kept = kept_for(image, i);
        if (keel_sections[i]->prepare)
            KEEL_TRY(keel_sections[i]->prepare(state, &kept));
        KEEL_TRY(kept.in.status);
    }
    for (size_t i = 0; i < image->parts.count; i++) {
        keel_storage *storage;
        if (image->parts.items[i]->present)
            KEEL_TRY(keel_state_storage(state, &image->parts.items[i]->record->type, &storage));
    }
    KEEL_TRY(keel_regrouping_prepare(&job->regrouping, image, state));
    KEEL_TRY(keel_identities_reserve(state));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &state->entities.slots, image->entities.slots.count))
        return KEEL_ERROR_MEMORY;
    const keel_storages *storages = keel_state_ordered(state);
    for (size_t i = storages->count; i-- > 0;) {
        keel_storage *storage = storages->items[i];
        KEEL_TRY(keel_image_holds(image, storage) ? prepare_storage(job, storage)
                                                  : prepare_local(job, storage));
        KEEL_TRY(keel_links_prepare_restore(image, storage, job->drop_local));
    }
    return start_tracking(job);
}

/* A stamp from the future would be seen again in every run until the clock passed it. */
static void rewind_stamps(keel_stamps *stamps, size_t count, uint64_t tick)
{
    if (!stamps->rows)
        return;
    for (size_t row = 0; row < count; row++)
        if (stamps->rows[row] > tick)
            stamps->rows[row] = tick;
    keel_stamps_summarise(stamps, count);
}

static void prune_local(const restoration *job, keel_storage *storage)
{
    keel_tick_share_stamps(&job->state->gaps, storage, UINT64_MAX);
    /* Go backwards: a removal moves only rows at or after its own, which have been handled. */
    for (size_t row = storage->count; row-- > 0;)
        if (!survives(job, storage->entities[row]))
            keel_rows_remove(storage, storage->features, storage->entities[row], (uint32_t)row,
                             KEEL_ROWS_WHOLE_ENTITY, job->image->tick);
    rewind_stamps(&storage->inserted, storage->count, job->image->tick);
    rewind_stamps(&storage->modified, storage->count, job->image->tick);
}

/* Where the image has no stamps, the rows get `otherwise`. */
static void restore_stamps(keel_stamps *stamps, const keel_stamp_list *ticks, size_t count,
                           uint64_t otherwise)
{
    if (!stamps->rows)
        return;
    keel_copy(stamps->rows, ticks->items, ticks->count * sizeof *ticks->items);
    for (size_t row = ticks->count; row < count; row++)
        stamps->rows[row] = otherwise;
    keel_stamps_summarise(stamps, count);
}

/* Returns whether the storage had these entities already. */
static bool restore_storage(const restoration *job, keel_storage *storage)
{
    const keel_image_storage *part = part_for(job, storage);
    keel_list_view rows = span_for(job, storage, KEEL_LIST_ROWS);
    bool same = part->identity == keel_order_identity(job->state, storage) ||
                (!rows.count && !storage->count);
    if (!same)
        keel_rows_replace(storage, rows.keys, rows.count);
    keel_values_relocate(&storage->hooks, storage->values, rows.values, rows.count, rows.size);
    restore_stamps(&storage->inserted, &part->inserted, rows.count, job->image->tick);
    restore_stamps(&storage->modified, &part->modified, rows.count, 0);
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++)
        keel_logs_restore(job->state, storage, part, kind, span_for(job, storage, kind));
    storage->stamps_hidden &= !(part->tracking & KEEL_TRACK_MODIFIED);
    storage->keep_order = part->keep_order;
    storage->changes = part->changes;
    keel_storage_refresh(storage);
    keel_order_set_identity(job->state, storage, part->identity);
    return same;
}

static bool has_other_mark(const restoration *job, const keel_storage *storage)
{
    return storage->count && !keel_type_is_single(storage->type) &&
           part_for(job, storage)->mark != storage->mark;
}

/* Marks depend on the order in which a world created its storages, so the image's may be wrong
 * here. An extra mark is harmless: it only costs a despawn one lookup. */
static void restore_table(const restoration *job)
{
    keel_state *state = job->state;
    keel_entity_table_copy(&state->entities, &job->image->entities);
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        if (has_other_mark(job, storage))
            for (size_t row = 0; row < storage->count; row++)
                keel_entities_mark(&state->entities, storage->entities[row], storage->mark, true);
    }
}

static void announce(const keel_storage *storage)
{
    const keel_hooks_desc *hooks = &storage->hooks.bound;
    for (size_t row = 0; hooks->on_insert && row < storage->count; row++)
        hooks->on_insert(hooks->user, storage->entities[row], keel_storage_value(storage, row));
}

/* A reduction gets its row when a system first declares it, and the image may be older than that.
 * Adding the system reserved room for the row, and a reduction's storage never shrinks. */
static void start_missing_reduction(const keel_state *state, keel_storage *storage)
{
    if (storage->type->role != KEEL_ROLE_REDUCTION || storage->count)
        return;
    for (const keel_system_state *system = keel_systems_newest(state); system && !storage->count;
         system = system->next)
        if (!system->declared.local && keel_system_state_declares(system, storage)) {
            keel_storage_fill(storage, keel_rows_next_value(storage), NULL);
            keel_rows_add(storage, storage->features, KEEL_NO_ENTITY, 0, state->root.tick);
        }
}

static void commit(restoration *job)
{
    const keel_snapshot *image = job->image;
    keel_state *state = job->state;
    keel_storage *const *storages = keel_state_ordered(state)->items;
    size_t count = state->storages.count;

    /* Removing local rows updates groups, so it needs all the old rows still in place. */
    for (size_t i = 0; i < count; i++)
        if (!keel_image_holds(image, storages[i]))
            prune_local(job, storages[i]);
    keel_logs_end_entities(state, &image->entities);
    bool same = image->identity == keel_entity_table_identity(state);
    for (size_t i = 0; i < count; i++) {
        if (keel_image_holds(image, storages[i])) {
            keel_logs_end_values(state, storages[i], part_for(job, storages[i]));
            same &= restore_storage(job, storages[i]);
        }
    }
    if (!same)
        restore_table(job);
    for (size_t i = 0; i < count; i++)
        keel_links_restore(image, state, storages[i]);
    keel_entity_table_set_identity(state, image->identity);
    keel_regrouping_apply(&job->regrouping, image, state);
    state->root.tick = image->tick;
    state->gaps.count = 0;
    keel_hierarchy_start(state);
    keel_hiding_restart(state);

    for (size_t i = 0; keel_sections[i]; i++) {
        keel_saved_section kept = kept_for(image, i);
        if (keel_sections[i]->restore)
            keel_sections[i]->restore(state, &kept);
    }
    /* Storages get their on_insert calls in the reverse of the order in which their values were
     * destroyed. */
    const keel_storages *ordered = keel_state_ordered(state);
    for (size_t i = ordered->count; i-- > 0;) {
        if (keel_image_holds(image, ordered->items[i]))
            announce(ordered->items[i]);
        start_missing_reduction(state, ordered->items[i]);
    }
    keel_state_review_observed(state);
}

keel_status keel_restore(const keel_snapshot *image, keel_state *state, unsigned how)
{
    restoration job = {.image = image,
                       .state = state,
                       .move = how & KEEL_RESTORE_MOVE,
                       .drop_local = how & KEEL_RESTORE_DROP_LOCAL};
    keel_workspace_of(state)->whole = image->whole;
    keel_status status = prepare(&job);
    if (status == KEEL_OK)
        commit(&job);
    keel_workspace_of(state)->whole = false;
    keel_regrouping_release(&job.regrouping, &state->allocator);
    keel_image_empty(keel_workspace_of(state)->staging, status == KEEL_OK);
    return status;
}

static keel_status restore_checked(const keel_snapshot *snapshot, keel_world *world)
{
    KEEL_TRY(keel_workspace_enter(world, "restore a snapshot"));
    if (!snapshot)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the snapshot is null");
    if (!snapshot->filled)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the snapshot is empty: call keel_snapshot_take() first");
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_status status = keel_restore(snapshot, world->state, 0);
    world->mode = mode;
    return status;
}

keel_status keel_snapshot_restore(const keel_snapshot *snapshot, keel_world *world)
{
    return keel_world_keep(world, restore_checked(snapshot, world));
}
