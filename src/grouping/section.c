/* The accounts of automatic groups in snapshots. Their bytes are in docs/snapshot-format.md. */
#include "serial/section.h"
#include "grouping/automatic.h"

static keel_status save(keel_state *state, keel_writer *out)
{
    KEEL_TRY(keel_auto_groups_collect(state));
    const keel_auto_groups *groups = state->extensions[KEEL_EXTENSION_GROUPING].data;
    if (!groups || (!groups->runs && !groups->accounts.count))
        return KEEL_OK;
    keel_write_u64(out, groups->runs);
    for (size_t i = 0; i < groups->accounts.count; i++) {
        const keel_group_statistics *statistics = &groups->accounts.items[i];
        keel_write_u8(out, (uint8_t)statistics->group.owned_count);
        keel_write_u8(out, (uint8_t)statistics->group.type_count);
        for (size_t k = 0; k < statistics->group.type_count; k++)
            keel_write_name(out, statistics->group.storages[k]->type->name);
        const uint64_t counts[] = {statistics->waste,   statistics->rows, statistics->churn,
                                   statistics->balance, statistics->rate, statistics->gain};
        for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
            keel_write_u64(out, counts[k]);
        keel_write_u8(out, statistics->drops);
        keel_write_u8(out, statistics->reviewed);
    }
    return KEEL_OK;
}

/* Sets `known` to false if this program lacks one of the components, so that no join can use it. */
static keel_status parse_group(keel_state *state, keel_parser *in, keel_group *group, bool *known)
{
    uint8_t owned_count = keel_parse_u8(in);
    uint8_t type_count = keel_parse_u8(in);
    if (!owned_count || owned_count > type_count || type_count < 2 ||
        type_count > KEEL_MAX_GROUP_TYPES)
        return keel_parser_refuse(in, "an automatic group has an impossible number of types");
    *group = (keel_group){.automatic = true};
    for (size_t i = 0; i < type_count; i++) {
        keel_name name;
        keel_storage *storage = NULL;
        keel_parse_name(in, &name);
        KEEL_TRY(in->status);
        const keel_type *type = keel_type_find(name.text);
        *known &= type && type->role == KEEL_ROLE_COMPONENT && !(type->flags & KEEL_TYPE_LOCAL);
        if (!*known)
            continue;
        KEEL_TRY(keel_state_storage(state, type, &storage));
        if (keel_group_excludes(group, storage) ||
            (i && i != owned_count && strcmp(group->storages[i - 1]->type->name, name.text) > 0))
            return keel_parser_refuse(in, "an automatic group's types are out of order");
        group->storages[group->type_count++] = storage;
    }
    group->owned_count = owned_count;
    return KEEL_OK;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    keel_parser *in = &kept->in;
    keel_auto_groups *groups = state->extensions[KEEL_EXTENSION_GROUPING].data;
    if (groups)
        groups->incoming.count = 0;
    if (!keel_parser_left(in))
        return KEEL_OK;
    groups = keel_auto_groups_of(state);
    if (!groups)
        return KEEL_ERROR_MEMORY;
    keel_group_statistics_list *incoming = &groups->incoming;
    keel_parse_u64(in);
    while (in->status == KEEL_OK && keel_parser_left(in)) {
        keel_group_statistics statistics;
        bool known = true;
        KEEL_TRY(parse_group(state, in, &statistics.group, &known));
        uint64_t *counts[] = {&statistics.waste,   &statistics.rows, &statistics.churn,
                              &statistics.balance, &statistics.rate, &statistics.gain};
        for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
            *counts[k] = keel_parse_u64(in);
        statistics.drops = keel_parse_u8(in);
        statistics.reviewed = keel_parse_u8(in) != 0;
        if (!known)
            continue;
        if (statistics.drops > KEEL_MOST_DROPS ||
            (incoming->count && keel_proposal_compare(&incoming->items[incoming->count - 1].group,
                                                      &statistics.group) >= 0))
            return keel_parser_refuse(in, "the accounts of automatic groups are damaged");
        if (!KEEL_ARRAY_PUSH(&state->allocator, incoming, statistics))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    keel_auto_groups *groups = state->extensions[KEEL_EXTENSION_GROUPING].data;
    if (state->options.auto_group)
        keel_auto_groups_discard(state);
    if (!groups)
        return;
    keel_group_statistics_list replaced = groups->accounts;
    groups->accounts = groups->incoming;
    groups->incoming = replaced;
    groups->runs = keel_parser_left(&kept->in) ? keel_parse_u64(&kept->in) : 0;
}

const keel_section keel_grouping_section = {
    .name = "automatic groups", .version = 1, .save = save, .prepare = prepare, .restore = restore};
