/* Unpacking entities: into the staging image, which is checked whole, and then into the world.
 *
 * In the staging image, the entity at position p of the pack has a stand-in handle with index p +
 * 1. */
#include "base/check.h"
#include "relation/hierarchy.h"
#include "relation/names.h"
#include "snapshot/format.h"
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/values.h"
#include "storage/handles.h"
#include "storage/rows.h"

typedef struct unpacking {
    keel_ctx *ctx;
    keel_workspace *space;
    keel_unpack_desc options;
    keel_upgrade upgrade;
    const unsigned char *bytes;
    size_t size; /* Not read yet. */
} unpacking;

static keel_status read_bytes(void *user, void *bytes, size_t size, size_t *count)
{
    unpacking *job = user;
    *count = size < job->size ? size : job->size;
    if (*count) {
        memcpy(bytes, job->bytes, *count);
        job->bytes += *count;
        job->size -= *count;
    }
    return KEEL_OK;
}

static keel_entity stand_in(uint32_t place)
{
    return keel_entity_make(place + 1, 1);
}

static keel_entity new_handle(const keel_workspace *space, keel_entity stand_in)
{
    return space->unpacked.items[keel_entity_index(stand_in) - 1];
}

static keel_status read_entities(keel_parser *in, keel_state *state)
{
    keel_workspace *space = keel_workspace_of(state);
    keel_packed_clear(space);
    for (uint32_t count = keel_parse_u32(in); count; count--) {
        keel_entity entity = {keel_parse_u64(in)};
        if (!entity.bits || keel_packed_find(space, entity) != KEEL_NO_ROW)
            return keel_parser_refuse(in, "a packed entity is null or repeated");
        KEEL_TRY(keel_packed_add(state, entity));
    }
    return in->status;
}

static keel_status replace_keys(keel_parser *in, const keel_handles *packed,
                                keel_image_storage *part)
{
    keel_channel *rows = &part->lists[KEEL_LIST_ROWS];
    uint32_t place = 0;
    for (size_t row = 0; row < rows->end; row++, place++) {
        while (place < packed->count && packed->items[place].bits != rows->keys[row].bits)
            place++;
        if (place == packed->count)
            return keel_parser_refuse(in, "the rows of %s do not follow the packed entities",
                                      part->record->type.name);
        rows->keys[row] = stand_in(place);
    }
    return KEEL_OK;
}

/* Checks the hierarchy on a copy that has stand-in handles. The part's own handles are replaced
 * later, with all other entity fields. */
static keel_status check_links(keel_parser *in, keel_state *state, const keel_image_storage *part)
{
    keel_workspace *space = keel_workspace_of(state);
    keel_list_view nodes = keel_list_span(&part->lists[KEEL_LIST_ROWS]);
    size_t index_count = space->packed.count + 1;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &space->nodes, nodes.count) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &space->numbers, index_count))
        return KEEL_ERROR_MEMORY;
    unsigned char *copy = (unsigned char *)space->nodes.items;
    for (size_t at = 0; at < nodes.count * sizeof(keel_node); at += sizeof(keel_entity)) {
        keel_entity link;
        memcpy(&link, nodes.values + at, sizeof link);
        uint32_t place = keel_packed_find(space, link);
        if (link.bits && place == KEEL_NO_ROW)
            return keel_parser_refuse(in, "a link of the hierarchy leaves the pack");
        link = link.bits ? stand_in(place) : link;
        memcpy(copy + at, &link, sizeof link);
    }
    nodes.values = copy;
    memset(space->numbers.items, 0, index_count * sizeof *space->numbers.items);
    return keel_check_forest(nodes, space->numbers.items, index_count, in);
}

static keel_status read_storage(keel_decoder *decoder)
{
    keel_parser *in = decoder->in;
    const keel_handles *packed = &keel_workspace_of(decoder->state)->packed;
    KEEL_TRY(keel_read_type(decoder));
    keel_image_storage *part = decoder->part;
    uint32_t count = keel_parse_u32(in);
    if (!count || count > packed->count ||
        (part && part->record->type.role != KEEL_ROLE_COMPONENT && !decoder->is_link))
        return keel_parser_refuse(in, "%s cannot have %u rows", decoder->name.text, count);
    KEEL_TRY(keel_read_rows(decoder, KEEL_LIST_ROWS, count));
    if (decoder->is_link)
        KEEL_TRY(keel_read_rows(decoder, KEEL_LIST_ENDS, keel_parse_u64(in)));
    if (!part)
        return KEEL_OK;
    KEEL_TRY(replace_keys(in, packed, part));
    KEEL_TRY(keel_named_check_loaded(&part->record->type, part->lists[KEEL_LIST_ROWS].values, count,
                                     in));
    return keel_type_is_node(&part->record->type) ? check_links(in, decoder->state, part) : KEEL_OK;
}

static keel_status read_pack(unpacking *job)
{
    keel_state *state = job->ctx->state;
    keel_stream_input input;
    keel_stream_input_open(&input, KEEL_STREAM_PACK, read_bytes, job, &state->allocator,
                           &job->space->buffer);
    keel_decoder decoder = {
        .in = &input.in, .state = state, .image = job->space->staging, .upgrade = &job->upgrade};
    keel_status status = read_entities(&input.in, state);
    uint32_t count = status == KEEL_OK ? keel_parse_u32(&input.in) : 0;
    for (; count && status == KEEL_OK; count--)
        status = read_storage(&decoder);
    keel_keep_first(&input.in.status, status);
    KEEL_TRY(keel_stream_input_close(&input, &job->space->buffer));
    return job->size ? keel_parser_refuse(&input.in, "%zu bytes follow the pack", job->size)
                     : KEEL_OK;
}

/* Lists the handles that the next entities will get. */
static keel_status predict_handles(keel_state *state, keel_handles *handles, size_t count)
{
    const keel_entities *table = &state->entities;
    KEEL_TRY(keel_entities_reserve(&state->entities, &state->allocator, count));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, handles, count))
        return KEEL_ERROR_MEMORY;
    uint32_t next_free = table->first_free;
    uint32_t next_fresh = (uint32_t)table->slots.count;
    for (handles->count = 0; handles->count < count; handles->count++) {
        const keel_entity_slot *slot = &table->slots.items[next_free];
        handles->items[handles->count] = next_free
                                             ? keel_entity_make(next_free, slot->generation + 1)
                                             : keel_entity_make(next_fresh++, 1);
        next_free = keel_slot_link(slot);
    }
    return KEEL_OK;
}

typedef struct remapping {
    const unpacking *job;
    bool gave_pending;
} remapping;

static void remap_handle(void *visitor, keel_entity *entity)
{
    remapping *progress = visitor;
    const unpacking *job = progress->job;
    if (!entity->bits || progress->gave_pending)
        return;
    uint32_t place = keel_packed_find(job->space, *entity);
    if (place != KEEL_NO_ROW)
        *entity = job->space->unpacked.items[place];
    else if (job->options.remap)
        *entity = job->options.remap(job->options.user, *entity);
    else
        *entity = KEEL_NO_ENTITY;
    progress->gave_pending = entity->bits & KEEL_PENDING_BIT;
}

static keel_status remap_fields(const unpacking *job, const keel_image_storage *part,
                                unsigned char *value)
{
    remapping progress = {job, false};
    if (part->record->has_entities)
        keel_value_visit_entities(part->record, &part->hooks, value, remap_handle, &progress);
    if (progress.gave_pending)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the remap callback gave a pending handle for %s",
                         part->record->type.name);
    return KEEL_OK;
}

static keel_status prepare_part(const unpacking *job, keel_image_storage *part,
                                keel_storage **storage)
{
    keel_channel *rows = &part->lists[KEEL_LIST_ROWS];
    KEEL_TRY(keel_state_storage(job->ctx->state, &part->record->type, storage));
    KEEL_TRY(keel_ctx_check_unheld(job->ctx, *storage));
    KEEL_TRY(keel_links_check_packed(*storage, part, job->space->packed.count));
    KEEL_TRY(keel_storage_grow(*storage, (*storage)->count + rows->end));
    if (keel_type_is_named(&part->record->type))
        KEEL_TRY(keel_names_reserve(job->ctx->state, rows->end));
    for (size_t row = 0; row < rows->end; row++) {
        keel_entity entity = new_handle(job->space, rows->keys[row]);
        if (!keel_storage_has_page(*storage, keel_entity_index(entity)))
            KEEL_TRY(keel_storage_add_page(*storage, keel_entity_index(entity)));
        KEEL_TRY(remap_fields(job, part, rows->values + row * rows->size));
        rows->keys[row] = entity;
    }
    keel_channel *ends = &part->lists[KEEL_LIST_ENDS];
    for (size_t i = 0; part->record->has_entities && i < ends->end; i++)
        KEEL_TRY(remap_fields(job, part, ends->values + i * ends->size));
    return KEEL_OK;
}

/* Leaves in the workspace the storages that gain rows, in the order of their names. */
static keel_status prepare(const unpacking *job)
{
    keel_state *state = job->ctx->state;
    keel_workspace *space = job->space;
    keel_snapshot *staging = space->staging;
    keel_image_sort(staging);
    KEEL_TRY(predict_handles(state, &space->unpacked, space->packed.count));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &space->storages, staging->parts.count))
        return KEEL_ERROR_MEMORY;
    space->storages.count = 0;
    for (size_t i = 0; i < staging->parts.count; i++)
        if (staging->parts.items[i]->present)
            KEEL_TRY(prepare_part(job, staging->parts.items[i],
                                  &space->storages.items[space->storages.count++]));
    return keel_links_prepare_unpack(space);
}

static void commit(const unpacking *job)
{
    keel_ctx *ctx = job->ctx;
    keel_state *state = ctx->state;
    for (size_t i = 0; i < job->space->unpacked.count; i++)
        keel_entities_create(&state->entities, 0);
    for (size_t i = 0; i < job->space->storages.count; i++) {
        keel_storage *storage = job->space->storages.items[i];
        keel_list_view rows = keel_list_span(
            &keel_image_find(job->space->staging, storage->type)->lists[KEEL_LIST_ROWS]);
        for (size_t row = 0; row < rows.count; row++)
            keel_entities_mark(&state->entities, rows.keys[row], storage->mark, true);
        keel_links_unpack(state, storage);
        keel_values_relocate(&storage->hooks, keel_rows_next_value(storage), rows.values,
                             rows.count, rows.size);
        keel_rows_add_many(storage, rows.keys, rows.count, ctx->tick);
        ctx->counters.structural_changes += rows.count;
    }
    keel_hierarchy_start(state);
    for (size_t i = 0; keel_names_of(state) && i < job->space->unpacked.count; i++)
        keel_names_enter(ctx, job->space->unpacked.items[i]);
}

static keel_status unpack(unpacking *job)
{
    job->space = keel_workspace_open(job->ctx->state);
    if (!job->space)
        return KEEL_ERROR_MEMORY;
    keel_status status = read_pack(job);
    if (status == KEEL_OK)
        status = prepare(job);
    if (status == KEEL_OK)
        commit(job);
    keel_image_empty(job->space->staging, status == KEEL_OK);
    return status;
}

keel_status keel_entity_unpack(keel_ctx *ctx, const void *bytes, size_t size,
                               const keel_unpack_desc *desc, keel_unpacked *unpacked)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "unpack entities"));
    unpacking job = {.ctx = ctx, .bytes = bytes, .size = size};
    KEEL_TRY_IN(ctx, KEEL_DESC_READ(keel_unpack_desc, user, &job.options, desc));
    KEEL_TRY_IN(ctx, keel_upgrade_open(&job.upgrade, job.options.upgrade, job.options.unknown,
                                       job.options.user));
    if (!bytes && size)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the bytes to unpack are null");
    keel_access_mode mode = keel_ctx_suspend(ctx);
    KEEL_TRY(keel_ctx_resume(ctx, mode, unpack(&job)));
    if (unpacked)
        *unpacked = (keel_unpacked){job.space->unpacked.count, job.space->unpacked.items};
    return KEEL_OK;
}
