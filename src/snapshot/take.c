/* Copying a world into a snapshot. All that can fail comes first, so a failure leaves the snapshot
 * as it was. */
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/workspace.h"
#include "timer/save.h"
#include "timer/timer.h"

static keel_list_view span_to_take(const keel_snapshot *image, keel_storage *storage,
                                   keel_list_kind kind)
{
    return image->whole && kind != KEEL_LIST_ROWS ? keel_list_span(keel_storage_log(storage, kind))
                                                  : keel_storage_span(storage, kind);
}

static keel_status prepare_storage(keel_snapshot *image, keel_state *state, keel_storage *storage)
{
    const keel_allocator *allocator = &image->allocator;
    keel_image_storage *part = keel_image_add(image, storage->record);
    if (!part)
        return KEEL_ERROR_MEMORY;
    for (int kind = 0; kind < KEEL_LIST_COUNT; kind++) {
        keel_list_view span = span_to_take(image, storage, kind);
        KEEL_TRY(keel_list_reserve(&part->lists[kind], allocator, span.count));
        KEEL_TRY(keel_stage(state, storage, kind, span));
    }
    KEEL_TRY(keel_links_prepare_take(storage, part, allocator));
    if (storage->inserted.rows && !KEEL_ARRAY_RESERVE(allocator, &part->inserted, storage->count))
        return KEEL_ERROR_MEMORY;
    if (keel_storage_tracks_modified(storage) &&
        !KEEL_ARRAY_RESERVE(allocator, &part->modified, storage->count))
        return KEEL_ERROR_MEMORY;
    return KEEL_OK;
}

/* Leaves the sections' bytes in the workspace's buffer. */
static keel_status save_sections(keel_state *state, keel_section_span *sections)
{
    keel_workspace *space = keel_workspace_of(state);
    keel_writer out = {space->buffer, &state->allocator, KEEL_OK};
    out.bytes.count = 0;
    for (size_t i = 0; keel_sections[i] && out.status == KEEL_OK; i++) {
        size_t start = out.bytes.count;
        const keel_section *section =
            keel_sections[i] == &keel_timer_section ? &keel_timer_memory_section : keel_sections[i];
        if (!section->only_in_files)
            keel_section_save(section, state, &out);
        sections[i] = (keel_section_span){start, out.bytes.count - start, section->version};
    }
    space->buffer = out.bytes;
    return out.status;
}

/* A timer's event type may have no storage. An empty part keeps a reference to the type for as long
 * as the snapshot has its timers. */
static keel_status hold_timer_types(keel_snapshot *image, const keel_state *state)
{
    const keel_timers *timers = keel_timers_find(state);
    for (size_t i = 0; timers && i < timers->channels.count; i++) {
        const keel_type *type = timers->channels.items[i]->type;
        if (!(type->flags & KEEL_TYPE_LOCAL) && !keel_image_add(image, keel_type_record_of(type)))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

static keel_status prepare(keel_snapshot *image, keel_state *state, keel_section_span *sections)
{
    const keel_allocator *allocator = &image->allocator;
    keel_workspace_of(state)->whole = image->whole;
    keel_status saved = save_sections(state, sections);
    keel_workspace_of(state)->whole = false;
    KEEL_TRY(saved);
    KEEL_TRY(hold_timer_types(image, state));
    KEEL_TRY(keel_identities_reserve(state));
    if (!KEEL_ARRAY_RESERVE(allocator, &image->kept, keel_workspace_of(state)->buffer.count) ||
        !KEEL_ARRAY_RESERVE(allocator, &image->entities.slots, state->entities.slots.count) ||
        !KEEL_ARRAY_RESERVE(allocator, &image->groups, state->groups.count))
        return KEEL_ERROR_MEMORY;
    const keel_storages *storages = keel_state_ordered(state);
    for (size_t i = storages->count; i-- > 0;)
        if (keel_image_holds(image, storages->items[i]))
            KEEL_TRY(prepare_storage(image, state, storages->items[i]));
    return KEEL_OK;
}

static void copy_stamps(keel_stamp_list *ticks, const keel_stamps *stamps, size_t count,
                        const keel_tick_gaps *gaps)
{
    ticks->count = stamps->rows ? count : 0;
    keel_copy(ticks->items, stamps->rows, ticks->count * sizeof *ticks->items);
    for (size_t row = 0; gaps->count && row < ticks->count; row++)
        ticks->items[row] = keel_tick_shared(gaps, ticks->items[row]);
}

/* What to leave out of the image's ticks. */
static const keel_tick_gaps *gaps_for(const keel_snapshot *image, const keel_state *state)
{
    static const keel_tick_gaps none;
    return image->whole ? &none : &state->gaps;
}

static keel_shared_log shared_log_of(const keel_channel *log)
{
    return (keel_shared_log){log->shared.from, log->shared.offset, keel_channel_shared_next(log)};
}

/* Returns whether the part had these entities already, under the same mark. */
static bool copy_storage(const keel_snapshot *image, keel_image_storage *part, keel_state *state,
                         keel_storage *storage)
{
    uint64_t identity = keel_order_identity(state, storage);
    bool same = part->identity == identity && part->mark == storage->mark;
    keel_image_storage_empty(part);
    for (int kind = 0; kind < KEEL_LIST_COUNT; kind++) {
        keel_channel *list = &part->lists[kind];
        keel_list_view span = keel_staged(state, storage, kind, span_to_take(image, storage, kind));
        if (kind != KEEL_LIST_ROWS)
            part->shared[kind] = shared_log_of(keel_storage_log(storage, kind));
        if (same && kind == KEEL_LIST_ROWS) {
            keel_values_relocate(list->hooks, list->values, span.values, span.count, span.size);
            list->end = span.count;
        } else {
            keel_list_fill(list, span);
        }
    }
    keel_links_take(storage, part);
    copy_stamps(&part->inserted, &storage->inserted, storage->count, gaps_for(image, state));
    copy_stamps(&part->modified, &storage->modified, storage->stamps_hidden ? 0 : storage->count,
                gaps_for(image, state));
    part->present = true;
    part->keep_order = storage->keep_order;
    part->tracking = keel_storage_tracking(storage);
    part->mark = storage->mark;
    part->changes = storage->changes;
    part->identity = identity;
    part->hooks = storage->hooks;
    return same;
}

static void commit(keel_snapshot *image, keel_state *state)
{
    /* The slots hold marks, which change with the rows. */
    uint64_t identity = keel_entity_table_identity(state);
    bool same = image->identity == identity;
    keel_image_sort(image);
    for (size_t i = 0; i < image->parts.count; i++) {
        keel_image_storage *part = image->parts.items[i];
        keel_storage *storage = keel_state_find(state, &part->record->type);
        if (storage) {
            same &= copy_storage(image, part, state, storage);
        } else {
            keel_image_storage_empty(part);
            part->present = false;
            part->identity = 0;
        }
    }
    if (!same)
        keel_entity_table_copy(&image->entities, &state->entities);
    image->identity = identity;

    image->groups.count = 0;
    for (size_t i = 0; i < state->groups.count; i++)
        if (keel_image_holds_group(image, state->groups.items[i]))
            image->groups.items[image->groups.count++] =
                keel_group_image_of(state->groups.items[i]);

    const keel_bytes *kept = &keel_workspace_of(state)->buffer;
    keel_copy(image->kept.items, kept->items, kept->count);
    image->kept.count = kept->count;
    image->tick = keel_tick_shared(gaps_for(image, state), state->root.tick);
    image->filled = true;
}

keel_status keel_take(keel_snapshot *image, keel_state *state)
{
    keel_section_span sections[KEEL_MAX_SECTIONS] = {{0}};
    keel_status status = prepare(image, state, sections);
    if (status == KEEL_OK) {
        commit(image, state);
        memcpy(image->sections, sections, sizeof sections);
    }
    keel_image_empty(keel_workspace_of(state)->staging, status == KEEL_OK);
    return status;
}

static keel_status take(keel_snapshot *snapshot, keel_world *world)
{
    KEEL_TRY(keel_workspace_enter(world, "take a snapshot"));
    if (!snapshot)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the snapshot is null");
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_status status = keel_take(snapshot, world->state);
    world->mode = mode;
    return status;
}

keel_status keel_snapshot_take(keel_snapshot *snapshot, keel_world *world)
{
    return keel_world_keep(world, take(snapshot, world));
}
