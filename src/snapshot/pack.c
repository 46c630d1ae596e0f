/* Packing entities into bytes. */
#include "base/check.h"
#include "snapshot/format.h"
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/values.h"
#include "world/mention.h"

static bool can_be_packed(const keel_type *type)
{
    return (type->role == KEEL_ROLE_COMPONENT || type->role == KEEL_ROLE_LINK) &&
           !(type->flags & KEEL_TYPE_LOCAL);
}

static keel_status list_entities(keel_state *state, const keel_pack_desc *pack)
{
    keel_workspace *space = keel_workspace_of(state);
    keel_packed_clear(space);
    for (size_t i = 0; i < pack->entity_count; i++) {
        if (keel_packed_find(space, pack->entities[i]) != KEEL_NO_ROW)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s is twice in the list to pack",
                             keel_state_mention(state, NULL, pack->entities[i]).text);
        KEEL_TRY(keel_packed_add(state, pack->entities[i]));
    }
    return KEEL_OK;
}

static keel_status check_types(const keel_type *const *types)
{
    for (; types && *types; types++) {
        const keel_type_record *record = keel_type_record_of(*types);
        if (!record)
            return keel_error_status();
        if (!can_be_packed(&record->type))
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "%s cannot be packed: it is local, or is not a component or link",
                             record->type.name);
    }
    return KEEL_OK;
}

static bool is_chosen(const keel_pack_desc *pack, const keel_storage *storage)
{
    for (const keel_type *const *type = pack->types; type && *type; type++)
        if (keel_type_record_of(*type) == storage->record)
            return true;
    return !pack->types && can_be_packed(storage->type);
}

/* The value of a packed entity's row, or null. A link type has one if a target is packed too. */
static const unsigned char *value_of(const keel_storage *storage, const keel_workspace *space,
                                     keel_entity entity)
{
    uint32_t row = keel_storage_row_of_live(storage, entity);
    if (row == KEEL_NO_ROW)
        return NULL;
    return storage->type->role == KEEL_ROLE_LINK ? keel_links_first_packed(storage, space, entity)
                                                 : keel_storage_value(storage, row);
}

static uint32_t count_rows(const keel_storage *storage, const keel_workspace *space)
{
    uint32_t count = 0;
    for (size_t i = 0; storage->count && i < space->packed.count; i++)
        count += value_of(storage, space, space->packed.items[i]) != NULL;
    return count;
}

/* Leaves in the workspace the storages that have something to pack. */
static keel_status choose_storages(keel_state *state, const keel_pack_desc *pack)
{
    keel_workspace *space = keel_workspace_of(state);
    KEEL_TRY(keel_list_storages(state));
    size_t count = 0;
    for (size_t i = 0; i < space->storages.count; i++) {
        keel_storage *storage = space->storages.items[i];
        if (!is_chosen(pack, storage) || !count_rows(storage, space))
            continue;
        KEEL_TRY(keel_storage_require_writable(state, storage, "packed"));
        space->storages.items[count++] = storage;
    }
    space->storages.count = count;
    return KEEL_OK;
}

static const keel_node *node_of(const keel_storage *nodes, keel_entity entity)
{
    uint32_t row = keel_storage_row_of_live(nodes, entity);
    return row == KEEL_NO_ROW ? NULL : (const keel_node *)keel_storage_value(nodes, row);
}

/* Gives each packed entity the links that it would have if no other entity existed. */
static keel_status relink(keel_state *state, const keel_storage *nodes)
{
    keel_workspace *space = keel_workspace_of(state);
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &space->nodes, space->packed.count))
        return KEEL_ERROR_MEMORY;
    keel_node *links = space->nodes.items;
    memset(links, 0, space->packed.count * sizeof *links);
    for (size_t i = 0; i < space->packed.count; i++) {
        const keel_node *node = node_of(nodes, space->packed.items[i]);
        keel_entity *next = &links[i].first_child;
        for (keel_entity child = node ? node->first_child : KEEL_NO_ENTITY; child.bits;
             child = node_of(nodes, child)->next_sibling) {
            uint32_t place = keel_packed_find(space, child);
            if (place == KEEL_NO_ROW)
                continue;
            links[place].parent = space->packed.items[i];
            links[place].previous_sibling = links[i].last_child;
            *next = links[i].last_child = child;
            next = &links[place].next_sibling;
        }
    }
    return KEEL_OK;
}

static void write_storage(keel_stream_output *output, keel_state *state,
                          const keel_storage *storage)
{
    const keel_workspace *space = keel_workspace_of(state);
    bool is_node = keel_type_is_node(storage->type);
    if (is_node && output->out.status == KEEL_OK)
        output->out.status = relink(state, storage);
    keel_write_type(&output->out, storage, true);
    keel_write_u32(&output->out, count_rows(storage, space));
    for (size_t i = 0; i < space->packed.count && output->out.status == KEEL_OK; i++) {
        const unsigned char *value = value_of(storage, space, space->packed.items[i]);
        if (!value)
            continue;
        if (is_node)
            value = (const unsigned char *)&space->nodes.items[i];
        keel_write_rows(output, storage,
                        (keel_list_view){&space->packed.items[i], value, 1, storage->size, 0});
    }
    keel_links_write(output, storage, space);
}

static keel_status write_pack(keel_state *state, const keel_pack_desc *pack, keel_write_fn write,
                              void *user)
{
    keel_workspace *space = keel_workspace_open(state);
    if (!space)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(check_types(pack->types));
    KEEL_TRY(list_entities(state, pack));
    KEEL_TRY(choose_storages(state, pack));

    keel_stream_output output;
    keel_stream_output_open(&output, KEEL_STREAM_PACK, write, user, &state->allocator,
                            &space->buffer);
    keel_write_u32(&output.out, (uint32_t)space->packed.count);
    for (size_t i = 0; i < space->packed.count; i++) {
        keel_write_u64(&output.out, space->packed.items[i].bits);
        keel_stream_output_spill(&output);
    }
    keel_write_u32(&output.out, (uint32_t)space->storages.count);
    for (size_t i = 0; i < space->storages.count; i++)
        write_storage(&output, state, space->storages.items[i]);
    return keel_stream_output_close(&output, &space->buffer);
}

keel_status keel_entity_pack(keel_ctx *ctx, const keel_pack_desc *desc, keel_write_fn write,
                             void *user)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "pack entities"));
    keel_pack_desc pack;
    KEEL_TRY_IN(ctx, KEEL_DESC_READ(keel_pack_desc, types, &pack, desc));
    if (!desc || !write || (pack.entity_count && !pack.entities))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "the descriptor, its entities or the write callback is null");
    for (size_t i = 0; i < pack.entity_count; i++)
        KEEL_TRY(keel_ctx_check_alive(ctx, pack.entities[i]));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    return keel_ctx_resume(ctx, mode, write_pack(ctx->state, &pack, write, user));
}
