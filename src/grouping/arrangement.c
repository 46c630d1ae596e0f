/* Telling the user how a world's rows are arranged, and why. */
#include "base/sort.h"
#include "grouping/choice.h"
#include "system/system.h"

static const char *const explanations[] = {
    [KEEL_ORDER_NOT_JOINED] = "no system joins many of its rows with another type",
    [KEEL_ORDER_LITTLE_GAIN] = "its joins are short, or line up as they are",
    [KEEL_ORDER_CHURNS] = "it is inserted and removed more than it is joined",
    [KEEL_ORDER_FRAGMENTS] = "it would make the archetypes too small",
    [KEEL_ORDER_TOO_MANY] = "as many types are arranged as can be",
    [KEEL_ORDER_ARRANGED] = "it is in archetype order",
    [KEEL_ORDER_SORTED] = "it was sorted",
    [KEEL_ORDER_GROUPED] = "a group owns it",
    [KEEL_ORDER_LOCAL] = "it is local",
    [KEEL_ORDER_FIXED] = "the world was not made with KEEL_WORLD() or auto_group"};

static keel_order_reason reason_for(const keel_state *state, const keel_storage *storage)
{
    const keel_statistics_list *types = &keel_grouping_find(state)->types;
    if (storage->type->flags & KEEL_TYPE_LOCAL)
        return KEEL_ORDER_LOCAL;
    if (storage->groups.count > storage->excluding_groups)
        return KEEL_ORDER_GROUPED;
    if (storage->keep_order)
        return KEEL_ORDER_SORTED;
    if (!state->options.auto_group)
        return KEEL_ORDER_FIXED;
    if (storage->placement)
        return KEEL_ORDER_ARRANGED;
    return storage->resource < types->count ? types->items[storage->resource].reason
                                            : KEEL_ORDER_NOT_JOINED;
}

/* Room for `count` items, and never null for none. */
#define TAKE(state, Type, count)                                                           \
    ((Type *)keel_arena_take(&keel_grouping_find(state)->arrangement, &(state)->allocator, \
                             ((count) + (size_t)1) * sizeof(Type)))

static keel_status list_types(keel_state *state, const keel_storages *sorted,
                              keel_arrangement *result)
{
    keel_type_order *types = TAKE(state, keel_type_order, sorted->count);
    if (!types)
        return KEEL_ERROR_MEMORY;
    result->types = types;
    for (size_t i = 0; i < sorted->count; i++) {
        const keel_storage *storage = sorted->items[i];
        keel_order_reason reason = reason_for(state, storage);
        if (storage->type->role == KEEL_ROLE_COMPONENT)
            types[result->type_count++] =
                (keel_type_order){storage->type, reason, explanations[reason]};
    }
    return KEEL_OK;
}

static bool has_more_members(const void *user, uint32_t a, uint32_t b)
{
    const uint32_t *counts = user;
    return counts[a] > counts[b];
}

static keel_status describe(keel_state *state, const keel_storages *sorted, uint64_t set,
                            keel_archetype_info *info)
{
    const keel_type **types = TAKE(state, const keel_type *, (size_t)__builtin_popcountll(set));
    if (!types)
        return KEEL_ERROR_MEMORY;
    info->types = types;
    for (size_t i = 0; i < sorted->count; i++)
        if (sorted->items[i]->placement && (sorted->items[i]->placement->bit & set))
            *types++ = sorted->items[i]->type;
    *types = NULL;
    return KEEL_OK;
}

/* Archetypes that are being merged count as the one that they become. */
static keel_status list_archetypes(keel_state *state, const keel_storages *sorted,
                                   keel_arrangement *result)
{
    const keel_archetypes *all = state->archetypes;
    size_t total = all ? all->list.count : 0;
    uint32_t *counts = TAKE(state, uint32_t, 3 * total);
    keel_archetype_info *infos = TAKE(state, keel_archetype_info, total);
    if (!counts || !infos)
        return KEEL_ERROR_MEMORY;
    memset(counts, 0, total * sizeof *counts);
    for (uint32_t i = 0, number; i < total; i++)
        if (keel_archetypes_look_up(all, all->list.items[i].types, &number))
            counts[number] += (uint32_t)keel_archetype_count(all, &all->list.items[i]);
    uint32_t *order = counts + total;
    size_t used = 0;
    for (uint32_t i = 0; i < total; i++)
        if (counts[i])
            order[used++] = i;
    keel_sort(order, order + used, used, has_more_members, counts);
    for (size_t i = 0; i < used; i++) {
        infos[i].count = counts[order[i]];
        KEEL_TRY(describe(state, sorted, all->list.items[order[i]].types, &infos[i]));
    }
    result->archetypes = infos;
    result->archetype_count = used;
    return KEEL_OK;
}

static bool could_be_arranged(const keel_loop *loop)
{
    const keel_bound_view *bound = &loop->join.bound;
    for (size_t i = 0; i < bound->view->term_count; i++)
        if (!bound->view->terms[i].single && !keel_storage_may_be_arranged(bound->storages[i]))
            return false;
    return true;
}

/* Estimates the time that the systems' joins have wasted, less the cost of keeping their types
 * arranged. The insertions that first filled a storage do not count as a cost. */
static keel_status estimate_saving(keel_state *state, keel_arrangement *result)
{
    bool *charged = TAKE(state, bool, state->resources.count);
    if (!charged)
        return KEEL_ERROR_MEMORY;
    memset(charged, 0, state->resources.count * sizeof *charged);
    uint64_t waste = 0, upkeep = 0;
    for (const keel_system_state *system = keel_systems_newest(state); system;
         system = system->next) {
        for (size_t i = 0; i < system->contexts.count; i++) {
            for (const keel_loop *loop = system->contexts.items[i]->loops; loop;
                 loop = loop->next) {
                if (!loop->wasted || !could_be_arranged(loop))
                    continue;
                waste += loop->wasted;
                for (size_t k = 0; k < loop->hold.count; k++)
                    charged[loop->hold.storages[k]->resource] = true;
            }
        }
    }
    for (size_t i = 0; i < state->storages.count; i++) {
        const keel_storage *storage = state->storages.items[i];
        uint64_t changes =
            storage->changes > storage->count ? storage->changes - storage->count : 0;
        if (charged[storage->resource])
            upkeep += keel_grouping_upkeep(changes,
                                           storage->toggles < changes ? storage->toggles : changes);
    }
    result->saving_seconds = waste > upkeep ? (double)(waste - upkeep) * 1e-9 : 0;
    return KEEL_OK;
}

static keel_status fill(keel_state *state, keel_storages *sorted, const keel_arrangement **filled)
{
    keel_grouping *grouping = keel_grouping_of(state);
    if (!grouping)
        return KEEL_ERROR_MEMORY;
    keel_arena_reset(&grouping->arrangement);
    keel_arrangement *result = TAKE(state, keel_arrangement, 0);
    if (!result)
        return KEEL_ERROR_MEMORY;
    *result = (keel_arrangement){0};
    KEEL_TRY(keel_state_sort_storages(state, sorted));
    KEEL_TRY(list_types(state, sorted, result));
    KEEL_TRY(list_archetypes(state, sorted, result));
    if (!state->options.auto_group)
        KEEL_TRY(estimate_saving(state, result));
    *filled = result;
    return KEEL_OK;
}

const keel_arrangement *keel_world_get_arrangement(keel_world *world)
{
    if (keel_world_check_idle(world, "describe the arrangement of rows") != KEEL_OK)
        return NULL;
    const keel_arrangement *result = NULL;
    keel_storages sorted = {0};
    if (fill(world->state, &sorted, &result) != KEEL_OK)
        keel_ctx_record(world);
    KEEL_ARRAY_RELEASE(&world->state->allocator, &sorted);
    return result;
}
