/* Reading a world: into an image, which is checked whole before the world is touched. */
#include "base/check.h"
#include "snapshot/format.h"
#include "snapshot/made_types.h"
#include "snapshot/restore.h"
#include "snapshot/values.h"

#include <inttypes.h>
#include <keel/entity.h>

/* The link of a free slot that has not been seen in the free list yet. */
#define UNLISTED UINT32_MAX

static uint64_t parse_count(keel_parser *in, const char *what)
{
    uint64_t count = keel_parse_u64(in);
    if (count >= KEEL_SAVED_COUNT_LIMIT)
        keel_parser_refuse(in, "%s of %" PRIu64 " is too large", what, count);
    return in->status == KEEL_OK ? count : 0;
}

static keel_status read_free_list(keel_parser *in, keel_entities *table)
{
    keel_entity_slot *last = NULL;
    for (uint32_t i = 0; i < table->free_count; i++) {
        uint32_t index = keel_parse_u32(in);
        if (index >= table->slots.count || keel_slot_link(&table->slots.items[index]) != UNLISTED)
            return keel_parser_refuse(in, "the free list has index %u, which is not free", index);
        if (last)
            keel_slot_set_link(last, index);
        else
            table->first_free = index;
        last = &table->slots.items[index];
        keel_slot_set_link(last, 0);
    }
    return in->status;
}

static keel_status read_table(keel_parser *in, keel_snapshot *image)
{
    keel_entities *table = &image->entities;
    uint32_t count = keel_parse_u32(in);
    if (count > KEEL_MAX_ENTITIES)
        return keel_parser_refuse(in, "it claims %u entities", count);
    for (size_t index = 0; index <= count; index++) {
        uint32_t generation = index ? keel_parse_u32(in) : 0;
        if (in->status != KEEL_OK || generation > KEEL_LAST_GENERATION)
            return keel_parser_refuse(in, "entity %zu has generation %u", index, generation);
        if (!KEEL_ARRAY_RESERVE(&image->allocator, &table->slots, index + 1))
            return KEEL_ERROR_MEMORY;
        bool is_free = generation && !(generation & 1);
        keel_entity_slot *slot = &table->slots.items[table->slots.count++];
        slot->generation = generation;
        keel_slot_set_link(slot, is_free ? UNLISTED : 0);
        table->free_count += is_free;
        table->alive_count += generation & 1;
        table->recycles |= index && generation != 1;
    }
    return read_free_list(in, table);
}

/* With a null `ticks`, the stamps are checked and skipped. */
static keel_status read_stamps(const keel_decoder *decoder, keel_stamp_list *ticks, uint32_t count)
{
    keel_parser *in = decoder->in;
    if (ticks && !KEEL_ARRAY_RESERVE(&decoder->image->allocator, ticks, count))
        return KEEL_ERROR_MEMORY;
    for (uint32_t row = 0; row < count; row++) {
        uint64_t tick = keel_parse_u64(in);
        if (in->status != KEEL_OK || tick > decoder->image->tick)
            return keel_parser_refuse(in, "a row of %s changed in the future", decoder->name.text);
        if (ticks)
            ticks->items[ticks->count++] = tick;
    }
    return KEEL_OK;
}

static keel_status read_storage(keel_decoder *decoder)
{
    keel_parser *in = decoder->in;
    KEEL_TRY(keel_read_type(decoder));
    keel_image_storage *part = decoder->part;
    unsigned flags = keel_parse_u8(in);
    uint64_t changes = parse_count(in, "a count of changes");
    uint32_t count = keel_parse_u32(in);
    if (flags > (KEEL_TRACK_CHANGED | KEEL_SAVED_KEEP_ORDER))
        return keel_parser_refuse(in, "%s has unknown flags", decoder->name.text);
    if (count > 1 && count > decoder->image->entities.alive_count)
        return keel_parser_refuse(in, "%s claims %u rows", decoder->name.text, count);
    if (part) {
        part->tracking = flags & KEEL_TRACK_CHANGED;
        part->keep_order = flags & KEEL_SAVED_KEEP_ORDER;
        part->changes = changes;
    }
    KEEL_TRY(keel_read_rows(decoder, KEEL_LIST_ROWS, count));
    if (flags & KEEL_TRACK_INSERTED)
        KEEL_TRY(read_stamps(decoder, part ? &part->inserted : NULL, count));
    if (flags & KEEL_TRACK_MODIFIED)
        KEEL_TRY(read_stamps(decoder, part ? &part->modified : NULL, count));
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        uint64_t first = parse_count(in, "a sequence number");
        KEEL_TRY(keel_read_rows(decoder, kind, parse_count(in, "a log")));
        if (part)
            part->lists[kind].first = first;
    }
    if (decoder->is_link)
        KEEL_TRY(keel_read_rows(decoder, KEEL_LIST_ENDS, parse_count(in, "a list of links")));
    return part ? keel_upgrade_remember(decoder->upgrade, &decoder->state->allocator,
                                        &part->record->type,
                                        &keel_workspace_of(decoder->state)->saved)
                : KEEL_OK;
}

/* A group is dropped if the program lacks any of its types. */
static keel_status read_group(keel_parser *in, keel_snapshot *image)
{
    keel_group_image group = {.automatic = keel_parse_u8(in)};
    group.owned_count = keel_parse_u8(in);
    group.type_count = group.owned_count + keel_parse_u8(in);
    group.count = keel_parse_u32(in);
    if (!group.owned_count || group.type_count < 2 || group.type_count > KEEL_MAX_GROUP_TYPES)
        return keel_parser_refuse(in, "a group owns %u of %u types", group.owned_count,
                                  group.type_count);
    bool known = true;
    for (uint32_t i = 0; i < group.type_count; i++) {
        keel_name name;
        keel_parse_name(in, &name);
        KEEL_TRY(in->status);
        group.types[i] = keel_find_saved_type(image->upgrade, name.text);
        known = known && group.types[i];
    }
    if (!known)
        return KEEL_OK;
    keel_group_image_sort(&group);
    KEEL_TRY(keel_check_group_types(image, &group, in));
    return KEEL_ARRAY_PUSH(&image->allocator, &image->groups, group) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status read_section(const keel_decoder *decoder, const char *name)
{
    keel_parser *in = decoder->in;
    keel_snapshot *image = decoder->image;
    uint32_t version = keel_parse_u32(in);
    uint64_t size = parse_count(in, "a section");
    KEEL_TRY(in->status);
    size_t i = 0;
    while (keel_sections[i] && strcmp(keel_sections[i]->name, name) != 0)
        i++;
    const keel_section *section = keel_sections[i];
    if (!section)
        KEEL_TRY(keel_upgrade_report_unknown(decoder->upgrade, name, NULL));
    else if (!version || image->sections[i].version)
        return keel_parser_refuse(in, "the section '%s' is repeated or has no version", name);
    else if (version > section->version)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "the section '%s' is in version %u, newer than the %u that this Keel "
                         "reads: upgrade the library",
                         name, version, section->version);

    keel_writer out = {image->kept, &image->allocator, KEEL_OK};
    size_t start = out.bytes.count;
    while (size && in->status == KEEL_OK && out.status == KEEL_OK) {
        size_t piece = size < KEEL_BLOCK_SIZE ? (size_t)size : KEEL_BLOCK_SIZE;
        const unsigned char *bytes = keel_parse_bytes(in, piece);
        if (bytes && section)
            keel_write_bytes(&out, bytes, piece);
        size -= piece;
    }
    image->kept = out.bytes;
    if (section)
        image->sections[i] = (keel_section_span){start, out.bytes.count - start, version};
    return in->status != KEEL_OK ? in->status : out.status;
}

static keel_status read_image(keel_decoder *decoder)
{
    keel_parser *in = decoder->in;
    keel_snapshot *image = decoder->image;
    image->tick = parse_count(in, "a clock");
    if (!image->tick)
        return keel_parser_refuse(in, "its clock has not started");
    KEEL_TRY(read_table(in, image));
    for (uint32_t count = keel_parse_u32(in); count; count--)
        KEEL_TRY(read_storage(decoder));
    for (uint32_t count = keel_parse_u32(in); count; count--)
        KEEL_TRY(read_group(in, image));
    for (;;) {
        keel_name name;
        keel_parse_name(in, &name);
        if (!name.text[0] || in->status != KEEL_OK)
            return in->status;
        KEEL_TRY(read_section(decoder, name.text));
    }
}

/* Each section's upgraded bytes are appended after all the others. */
static keel_status upgrade_sections(keel_state *state, keel_snapshot *image)
{
    keel_bytes *buffer = &keel_workspace_of(state)->buffer;
    for (size_t i = 0; keel_sections[i]; i++) {
        keel_section_span *span = &image->sections[i];
        if (!span->size || !keel_sections[i]->upgrade)
            continue;
        keel_saved_section kept = {.in =
                                       keel_parser_of(image->kept.items + span->start, span->size),
                                   .version = span->version,
                                   .upgrade = image->upgrade};
        buffer->count = 0;
        keel_writer out = {*buffer, &state->allocator, KEEL_OK};
        keel_status status = keel_sections[i]->upgrade(state, &kept, &out);
        *buffer = out.bytes;
        keel_keep_first(&status, kept.in.status);
        KEEL_TRY(status != KEEL_OK ? status : out.status);
        *span = (keel_section_span){image->kept.count, buffer->count, kept.version};
        if (!KEEL_ARRAY_RESERVE(&image->allocator, &image->kept, span->start + span->size))
            return KEEL_ERROR_MEMORY;
        keel_copy(image->kept.items + span->start, buffer->items, span->size);
        image->kept.count += span->size;
    }
    return KEEL_OK;
}

/* Labels and timers describe types only after all the rows, so this needs the whole file. */
static keel_status make_types(keel_decoder *decoder, keel_stream_input *input,
                              keel_made_types *made)
{
    keel_stream_input_gather(input);
    KEEL_TRY(input->in.status);
    KEEL_TRY(keel_made_types_make(made, decoder->state, input->in));
    decoder->chosen = made->stored.items;
    decoder->upgrade->rules.renames = made->renames.items;
    decoder->upgrade->rules.rename_count = made->renames.count;
    return KEEL_OK;
}

/* `made` is null unless types are to be made. */
static keel_status read_world(keel_state *state, keel_snapshot *image, keel_read_fn read,
                              void *user, keel_upgrade *upgrade, keel_made_types *made)
{
    keel_bytes *buffer = &keel_workspace_of(state)->buffer;
    keel_stream_input input;
    keel_stream_input_open(&input, KEEL_STREAM_WORLD, read, user, &state->allocator, buffer);
    keel_decoder decoder = {.in = &input.in, .state = state, .image = image, .upgrade = upgrade};
    image->upgrade = upgrade;
    keel_status status = made ? make_types(&decoder, &input, made) : KEEL_OK;
    if (status == KEEL_OK)
        status = read_image(&decoder);
    keel_keep_first(&input.in.status, status);
    KEEL_TRY(keel_stream_input_close(&input, buffer));
    KEEL_TRY(keel_check_image(image, &input.in));
    KEEL_TRY(upgrade_sections(state, image));
    /* A handle in the file may by chance equal that of an unrelated entity in the world, so a
     * strict world drops its local components. */
    return keel_restore(image, state,
                        KEEL_RESTORE_MOVE | (state->options.strict ? KEEL_RESTORE_DROP_LOCAL : 0));
}

static keel_status read_checked(keel_world *world, keel_read_fn read, void *user,
                                const keel_load_desc *desc)
{
    KEEL_TRY(keel_workspace_enter(world, "load a world"));
    if (!read)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the read callback is null");
    keel_load_desc options;
    KEEL_TRY(KEEL_DESC_READ(keel_load_desc, user, &options, desc));
    if (options.make_types && options.upgrade)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "`make_types` keeps values as they were saved, so it takes no `upgrade`");
    keel_upgrade upgrade;
    KEEL_TRY(keel_upgrade_open(&upgrade, options.upgrade, options.unknown, options.user));
    keel_snapshot *image = keel_snapshot_create(&world->state->allocator);
    if (!image)
        return KEEL_ERROR_MEMORY;
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_made_types made = {0};
    keel_status status =
        read_world(world->state, image, read, user, &upgrade, options.make_types ? &made : NULL);
    keel_made_types_release(&made);
    keel_upgrade_close(&upgrade, &world->state->allocator);
    keel_image_empty(image, status == KEEL_OK);
    keel_snapshot_destroy(image);
    world->mode = mode;
    return status;
}

keel_status keel_world_read(keel_world *world, keel_read_fn read, void *user,
                            const keel_load_desc *desc)
{
    return keel_world_keep(world, read_checked(world, read, user, desc));
}
