/* Writing a world, straight from its storages. docs/snapshot-format.md gives the layout. */
#include "snapshot/format.h"
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/values.h"

/* Whether a storage differs from one that does not exist, and is not local. */
static bool is_worth_saving(keel_storage *storage)
{
    bool used = storage->changes || storage->keep_order || keel_storage_tracking(storage);
    for (int kind = 0; kind < KEEL_LIST_COUNT; kind++) {
        keel_list_view span = keel_storage_span(storage, kind);
        used = used || span.count || span.first;
    }
    return used && !keel_storage_is_local(storage);
}

static void write_table(keel_stream_output *output, const keel_entities *table)
{
    keel_writer *out = &output->out;
    keel_write_u32(out, (uint32_t)table->slots.count - 1);
    for (size_t i = 1; i < table->slots.count && out->status == KEEL_OK; i++) {
        keel_write_u32(out, table->slots.items[i].generation);
        keel_stream_output_spill(output);
    }
    for (uint32_t i = table->first_free; i; i = keel_slot_link(&table->slots.items[i])) {
        keel_write_u32(out, i);
        keel_stream_output_spill(output);
    }
}

static void write_stamps(keel_stream_output *output, const keel_state *state,
                         const keel_stamps *stamps, size_t count)
{
    for (size_t row = 0; stamps->rows && row < count && output->out.status == KEEL_OK; row++) {
        keel_write_u64(&output->out, keel_tick_shared(&state->gaps, stamps->rows[row]));
        keel_stream_output_spill(output);
    }
}

static void write_storage(keel_stream_output *output, const keel_state *state,
                          keel_storage *storage)
{
    keel_writer *out = &output->out;
    keel_write_type(out, storage, keel_storage_has_values(storage));
    keel_write_u8(out, (uint8_t)(keel_storage_tracking(storage) |
                                 (storage->keep_order ? KEEL_SAVED_KEEP_ORDER : 0)));
    keel_write_u64(out, storage->changes);
    keel_write_u32(out, storage->count);
    keel_write_rows(output, storage, keel_storage_span(storage, KEEL_LIST_ROWS));
    write_stamps(output, state, &storage->inserted, storage->count);
    write_stamps(output, state, &storage->modified, storage->stamps_hidden ? 0 : storage->count);
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        keel_list_view log = keel_storage_span(storage, kind);
        keel_write_u64(out, log.first);
        keel_write_u64(out, log.count);
        keel_write_rows(output, storage, log);
    }
    keel_links_write(output, storage, NULL);
}

static void write_groups(keel_writer *out, const keel_state *state)
{
    uint32_t count = 0;
    for (size_t i = 0; i < state->groups.count; i++)
        count += keel_group_is_kept(state->groups.items[i]);
    keel_write_u32(out, count);
    for (size_t i = 0; i < state->groups.count; i++) {
        const keel_group *group = state->groups.items[i];
        if (!keel_group_is_kept(group))
            continue;
        keel_write_u8(out, group->automatic);
        keel_write_u8(out, (uint8_t)group->owned_count);
        keel_write_u8(out, (uint8_t)(group->type_count - group->owned_count));
        keel_write_u32(out, group->count);
        for (uint32_t j = 0; j < group->type_count; j++)
            keel_write_name(out, group->storages[j]->type->name);
    }
}

static void write_sections(keel_writer *out, keel_state *state)
{
    for (const keel_section *const *section = keel_sections; *section; section++) {
        size_t header = out->bytes.count;
        keel_write_name(out, (*section)->name);
        keel_write_u32(out, (*section)->version);
        keel_write_u64(out, 0);
        size_t start = out->bytes.count;
        keel_section_save(*section, state, out);
        if (out->status != KEEL_OK)
            return;
        uint64_t size = out->bytes.count - start;
        keel_copy_little(out->bytes.items + start - sizeof size, &size, 1, sizeof size);
        if (!size)
            out->bytes.count = header;
    }
    keel_write_name(out, "");
}

static keel_status write_world(keel_state *state, keel_write_fn write, void *user)
{
    keel_workspace *space = keel_workspace_of(state);
    KEEL_TRY(keel_list_storages(state));
    keel_storage **storages = space->storages.items;
    uint32_t count = 0;
    for (size_t i = 0; i < space->storages.count; i++) {
        if (!is_worth_saving(storages[i]))
            continue;
        if (keel_storage_has_values(storages[i]))
            KEEL_TRY(keel_storage_require_writable(state, storages[i], "saved"));
        storages[count++] = storages[i];
    }
    KEEL_TRY(keel_sections_require_readable(state, "saved"));

    keel_stream_output output;
    keel_stream_output_open(&output, KEEL_STREAM_WORLD, write, user, &state->allocator,
                            &space->buffer);
    keel_write_u64(&output.out, keel_tick_shared(&state->gaps, state->root.tick));
    write_table(&output, &state->entities);
    keel_write_u32(&output.out, count);
    for (uint32_t i = 0; i < count; i++)
        write_storage(&output, state, storages[i]);
    write_groups(&output.out, state);
    write_sections(&output.out, state);
    return keel_stream_output_close(&output, &space->buffer);
}

static keel_status write_checked(keel_world *world, keel_write_fn write, void *user)
{
    KEEL_TRY(keel_workspace_enter(world, "save a world"));
    if (!write)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the write callback is null");
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_status status = write_world(world->state, write, user);
    world->mode = mode;
    return status;
}

keel_status keel_world_write(keel_world *world, keel_write_fn write, void *user)
{
    return keel_world_keep(world, write_checked(world, write, user));
}
