/* Giving a world the groups of an image. The rows arrive in group order, so none moves. Images do
 * not hold groups with a local type. Such a group stays unless it clashes with one of the image's,
 * and gathers its members again. */
#include "snapshot/restore.h"

static bool is_local(const keel_snapshot *image, const keel_group *group)
{
    return !group->retired && !keel_image_holds_group(image, group);
}

static bool is_same(const keel_group *group, const keel_group_image *saved)
{
    if (group->owned_count != saved->owned_count || group->type_count != saved->type_count ||
        group->automatic != saved->automatic)
        return false;
    for (uint32_t i = 0; i < group->type_count; i++)
        if (group->storages[i]->type != saved->types[i])
            return false;
    return true;
}

static bool has_groups(const keel_state *state, const keel_snapshot *image)
{
    size_t next = 0;
    for (size_t i = 0; i < state->groups.count; i++) {
        const keel_group *group = state->groups.items[i];
        if (keel_image_holds_group(image, group) &&
            (next == image->groups.count || !is_same(group, &image->groups.items[next++])))
            return false;
    }
    return next == image->groups.count;
}

static keel_status add_group(keel_regrouping *plan, keel_state *state,
                             const keel_group_image *saved)
{
    keel_group *group = KEEL_NEW(&state->allocator, keel_group, 1);
    if (!group)
        return KEEL_ERROR_MEMORY;
    plan->groups.items[plan->groups.count++] = group;
    group->owned_count = saved->owned_count;
    group->type_count = saved->type_count;
    group->automatic = saved->automatic;
    for (uint32_t i = 0; i < saved->type_count; i++)
        KEEL_TRY(keel_state_storage(state, saved->types[i], &group->storages[i]));
    return KEEL_OK;
}

/* Makes room in each storage for its present groups and all its new ones at once. */
static keel_status reserve_links(const keel_regrouping *plan, keel_state *state)
{
    keel_numbers *added = &keel_workspace_of(state)->numbers;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, added, state->by_type.count + 1))
        return KEEL_ERROR_MEMORY;
    memset(added->items, 0, state->by_type.count * sizeof *added->items);
    for (size_t i = 0; i < plan->groups.count; i++) {
        const keel_group *group = plan->groups.items[i];
        for (uint32_t j = 0; j < group->type_count; j++) {
            keel_storage *storage = group->storages[j];
            size_t total = storage->groups.count + ++added->items[storage->type->id];
            if (!KEEL_ARRAY_RESERVE(storage->allocator, &storage->groups, total))
                return KEEL_ERROR_MEMORY;
        }
    }
    return KEEL_OK;
}

keel_status keel_regrouping_prepare(keel_regrouping *plan, const keel_snapshot *image,
                                    keel_state *state)
{
    plan->needed = !has_groups(state, image);
    if (!plan->needed)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &plan->groups, image->groups.count) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &state->groups,
                            state->groups.count + image->groups.count))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < image->groups.count; i++)
        KEEL_TRY(add_group(plan, state, &image->groups.items[i]));
    return reserve_links(plan, state);
}

static bool is_in_the_way(const keel_group *group, const keel_regrouping *plan)
{
    for (size_t i = 0; i < plan->groups.count; i++)
        if (keel_group_clashes(group, plan->groups.items[i]))
            return true;
    return false;
}

static void replace_groups(keel_regrouping *plan, const keel_snapshot *image, keel_state *state)
{
    for (size_t i = 0; i < state->groups.count; i++) {
        keel_group *group = state->groups.items[i];
        if (!group->retired && (!is_local(image, group) || is_in_the_way(group, plan)))
            keel_group_retire(group);
    }
    keel_state_free_retired_groups(state);
    for (size_t i = 0; i < plan->groups.count; i++) {
        (void)keel_group_link(plan->groups.items[i]);
        state->groups.items[state->groups.count++] = plan->groups.items[i];
    }
    plan->groups.count = 0;
    state->access_version++;
}

/* Outer groups first. A local group is inside every kept group that it shares a storage with. */
static void gather_local_groups(const keel_snapshot *image, keel_state *state)
{
    uint32_t most_types = 0;
    for (size_t i = 0; i < state->groups.count; i++) {
        keel_group *group = state->groups.items[i];
        if (is_local(image, group)) {
            group->count = 0;
            most_types = group->type_count > most_types ? group->type_count : most_types;
        }
    }
    for (uint32_t types = 1; types <= most_types; types++)
        for (size_t i = 0; i < state->groups.count; i++)
            if (state->groups.items[i]->type_count == types &&
                is_local(image, state->groups.items[i]))
                keel_group_gather(state->groups.items[i]);
}

void keel_regrouping_apply(keel_regrouping *plan, const keel_snapshot *image, keel_state *state)
{
    if (plan->needed)
        replace_groups(plan, image, state);
    size_t next = 0;
    for (size_t i = 0; i < state->groups.count; i++)
        if (keel_image_holds_group(image, state->groups.items[i]))
            state->groups.items[i]->count = image->groups.items[next++].count;
    gather_local_groups(image, state);
}

void keel_regrouping_release(keel_regrouping *plan, const keel_allocator *allocator)
{
    for (size_t i = 0; i < plan->groups.count; i++)
        KEEL_FREE(allocator, keel_group, plan->groups.items[i], 1);
    KEEL_ARRAY_RELEASE(allocator, &plan->groups);
}
