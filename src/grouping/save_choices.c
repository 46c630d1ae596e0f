/* Saving the statistics that choose the arranged types. */
#include "base/sort.h"
#include "grouping/choice.h"
#include "grouping/sections.h"
#include "serial/upgrade.h"

keel_status keel_parse_component(keel_state *state, keel_saved_section *saved,
                                 keel_storage **storage)
{
    keel_parser *in = &saved->in;
    keel_name name;
    keel_parse_name(in, &name);
    KEEL_TRY(in->status);
    const keel_type *type = keel_type_find(keel_upgrade_type_name(saved->upgrade, name.text));
    *storage = NULL;
    if (!type || type->role != KEEL_ROLE_COMPONENT || (type->flags & KEEL_TYPE_LOCAL))
        return KEEL_OK;
    return keel_state_storage(state, type, storage);
}

static bool name_is_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_resource *resources = user;
    return strcmp(resources[a].name, resources[b].name) < 0;
}

static bool is_worth_saving(const keel_storage *storage, const keel_type_statistics *known)
{
    return storage->type->role == KEEL_ROLE_COMPONENT &&
           !(storage->type->flags & KEEL_TYPE_LOCAL) &&
           (storage->changes || known->gain || known->balance || known->refusals || known->reason);
}

static keel_status save(keel_state *state, keel_writer *out)
{
    keel_grouping *grouping = keel_grouping_find(state);
    if (!grouping || !grouping->runs)
        return KEEL_OK;
    keel_numbers *saved = &grouping->ranked;
    KEEL_TRY(keel_grouping_collect(state));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, saved, 2 * state->storages.count + 1))
        return KEEL_ERROR_MEMORY;
    saved->count = 0;
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        if (is_worth_saving(storage, &grouping->types.items[storage->resource]))
            saved->items[saved->count++] = storage->resource;
    }
    keel_sort(saved->items, saved->items + saved->count, saved->count, name_is_before,
              state->resources.items);
    keel_write_u64(out, grouping->runs);
    keel_write_u64(out, grouping->depth_breaks);
    for (size_t i = 0; i < saved->count; i++) {
        const keel_storage *storage = state->resources.items[saved->items[i]].storage;
        const keel_type_statistics *known = &grouping->types.items[storage->resource];
        keel_write_name(out, storage->type->name);
        const uint64_t counts[] = {known->gain, known->breaks, known->changes,
                                   storage->toggles - known->toggles, known->balance};
        for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
            keel_write_u64(out, counts[k]);
        keel_write_u8(out, known->refusals);
        keel_write_u8(out, known->reason);
    }
    return KEEL_OK;
}

/* A world without `auto_group` ignores this section. */
static keel_status prepare(keel_state *state, keel_saved_section *saved)
{
    keel_parser *in = &saved->in;
    keel_grouping *grouping = keel_grouping_find(state);
    if (grouping)
        grouping->incoming_types.count = 0;
    if (!keel_parser_left(in) || !state->options.auto_group)
        return KEEL_OK;
    grouping = keel_grouping_of(state);
    if (!grouping)
        return KEEL_ERROR_MEMORY;
    keel_parse_u64(in);
    keel_parse_u64(in);
    while (in->status == KEEL_OK && keel_parser_left(in)) {
        keel_storage *storage;
        keel_type_statistics known;
        KEEL_TRY(keel_parse_component(state, saved, &storage));
        uint64_t *counts[] = {&known.gain, &known.breaks, &known.changes, &known.toggles,
                              &known.balance};
        for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
            *counts[k] = keel_parse_u64(in);
        known.refusals = keel_parse_u8(in);
        known.reason = keel_parse_u8(in);
        if (known.refusals > KEEL_MOST_REFUSALS || known.reason > KEEL_ORDER_TOO_MANY)
            return keel_parser_refuse(in, "the statistics of a type's joins are damaged");
        KEEL_TRY(keel_statistics_cover(&grouping->incoming_types, state));
        if (storage)
            grouping->incoming_types.items[storage->resource] = known;
    }
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *saved)
{
    keel_grouping *grouping = keel_grouping_find(state);
    keel_grouping_discard(state);
    if (!grouping || !state->options.auto_group)
        return;
    keel_statistics_list replaced = grouping->types;
    grouping->types = grouping->incoming_types;
    grouping->incoming_types = replaced;
    grouping->runs = keel_parser_left(&saved->in) ? keel_parse_u64(&saved->in) : 0;
    grouping->depth_breaks = keel_parser_left(&saved->in) ? keel_parse_u64(&saved->in) : 0;
    /* Only the toggles since the last review were saved, so each storage counts on from those. */
    for (size_t i = 0; i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        storage->toggles = 0;
        if (storage->resource >= grouping->types.count)
            continue;
        storage->toggles = grouping->types.items[storage->resource].toggles;
        grouping->types.items[storage->resource].toggles = 0;
    }
}

const keel_section keel_choices_section = {
    .name = "join statistics", .version = 1, .save = save, .prepare = prepare, .restore = restore};

/* ---- Release 0.1's automatic groups. Their statistics decide nothing, and are only kept. ---- */

static keel_status save_automatic(keel_state *state, keel_writer *out)
{
    const keel_grouping *grouping = keel_grouping_find(state);
    if (grouping && grouping->automatic_groups.count)
        keel_write_bytes(out, grouping->automatic_groups.items, grouping->automatic_groups.count);
    return KEEL_OK;
}

static keel_status prepare_automatic(keel_state *state, keel_saved_section *saved)
{
    size_t size = keel_parser_left(&saved->in);
    keel_grouping *grouping = size ? keel_grouping_of(state) : NULL;
    if (size &&
        (!grouping || !KEEL_ARRAY_RESERVE(&state->allocator, &grouping->automatic_groups, size)))
        return KEEL_ERROR_MEMORY;
    return KEEL_OK;
}

static void restore_automatic(keel_state *state, keel_saved_section *saved)
{
    keel_grouping *grouping = keel_grouping_find(state);
    size_t size = keel_parser_left(&saved->in);
    if (grouping)
        grouping->automatic_groups.count = size;
    if (grouping && size)
        memcpy(grouping->automatic_groups.items, saved->in.at, size);
}

const keel_section keel_automatic_groups_section = {.name = "automatic groups",
                                                    .version = 1,
                                                    .save = save_automatic,
                                                    .prepare = prepare_automatic,
                                                    .restore = restore_automatic};
