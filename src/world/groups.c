/* Creating, dropping and sorting groups, and sorting a storage, which groups constrain. */
#include "base/check.h"
#include "storage/rows.h"
#include "world/state.h"

enum {
    DESCRIPTION_SIZE = 400
};

static keel_status add_types(keel_ctx *ctx, const keel_type *const *types, keel_group *group)
{
    for (; types && *types; types++) {
        keel_storage *storage;
        KEEL_TRY(keel_ctx_borrow(ctx, *types, KEEL_USE_READ, &storage));
        const char *name = storage->type->name;
        if (storage->type->role != KEEL_ROLE_COMPONENT)
            return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                               "'%s' is not a component, so it cannot be in a group", name);
        if (keel_group_owns(group, storage) || keel_group_excludes(group, storage))
            return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "a group lists '%s' twice", name);
        if (group->type_count == KEEL_MAX_GROUP_TYPES)
            return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "a group has more than %d types",
                               KEEL_MAX_GROUP_TYPES);
        group->storages[group->type_count++] = storage;
    }
    return KEEL_OK;
}

/* Reads a descriptor into `wanted`, and finds the group with just those types, if any. */
static keel_status look_up(keel_ctx *ctx, const keel_group_desc *desc, keel_group *wanted,
                           keel_group **found)
{
    keel_group_desc ours;
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY_IN(ctx, KEEL_DESC_READ(keel_group_desc, excluded, &ours, desc));
    *wanted = (keel_group){0};
    KEEL_TRY(add_types(ctx, ours.owned, wanted));
    wanted->owned_count = wanted->type_count;
    KEEL_TRY(add_types(ctx, ours.excluded, wanted));
    if (!wanted->owned_count || wanted->type_count < 2)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "a group needs two types or more, and must own one");
    *found = NULL;
    const keel_storage *first = wanted->storages[0];
    for (size_t i = 0; i < first->groups.count; i++) {
        keel_group *group = first->groups.items[i];
        if (group->type_count == wanted->type_count && keel_group_is_within(group, wanted))
            *found = group;
    }
    return KEEL_OK;
}

/* Programs for release 0.1, which has no `strict`, may use the groups that `auto_group` made. Those
 * of arranged types therefore count as existing. Not during a run: sorting one creates it, and that
 * changes which systems conflict. */
static bool is_implied(const keel_ctx *ctx, const keel_group *wanted)
{
    for (size_t i = 0; i < wanted->owned_count; i++)
        if (!wanted->storages[i]->placement || !keel_storage_may_be_arranged(wanted->storages[i]))
            return false;
    return !ctx->state->options.strict && ctx == &ctx->state->root && !ctx->holds;
}

static keel_status refuse_missing(const keel_group *wanted)
{
    char text[DESCRIPTION_SIZE];
    keel_group_describe(wanted, text, sizeof text);
    return KEEL_FAIL(KEEL_ERROR_MISSING, "there is no group %s", text);
}

/* Gives null for a group that is only implied. */
static keel_status find_existing(keel_ctx *ctx, const keel_group_desc *desc, keel_group *wanted,
                                 keel_group **found)
{
    KEEL_TRY(look_up(ctx, desc, wanted, found));
    return *found || is_implied(ctx, wanted) ? KEEL_OK : refuse_missing(wanted);
}

/* A count promises that the members are the first rows of each owned storage, in one order. Returns
 * false if those of an implied group are not. */
static bool count_members(const keel_group *wanted, size_t *count)
{
    const keel_storage *first = wanted->storages[0];
    *count = 0;
    for (uint32_t row = 0; row < first->count; row++) {
        bool member = true, in_line = row == *count;
        for (size_t i = 1; member && i < wanted->type_count; i++) {
            uint32_t found = keel_storage_row_of_live(wanted->storages[i], first->entities[row]);
            member = (found != KEEL_NO_ROW) == (i < wanted->owned_count);
            in_line &= i >= wanted->owned_count || found == row;
        }
        if (member && !in_line)
            return false;
        *count += member;
    }
    return true;
}

void keel_state_free_retired_groups(keel_state *state)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->groups.count; i++) {
        keel_group *group = state->groups.items[i];
        if (group->retired) {
            KEEL_FREE(&state->allocator, keel_group, group, 1);
            state->access_version++;
        } else {
            state->groups.items[kept++] = group;
        }
    }
    state->groups.count = kept;
}

keel_status keel_state_add_group(keel_state *state, const keel_group *wanted)
{
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &state->groups, state->groups.count + 1))
        return KEEL_ERROR_MEMORY;
    keel_group *group = KEEL_NEW(&state->allocator, keel_group, 1);
    if (!group)
        return KEEL_ERROR_MEMORY;
    *group = *wanted;
    keel_storages_sort(group->storages, group->owned_count);
    keel_storages_sort(group->storages + group->owned_count,
                       group->type_count - group->owned_count);
    if (keel_group_link(group) != KEEL_OK) {
        KEEL_FREE(&state->allocator, keel_group, group, 1);
        return KEEL_ERROR_MEMORY;
    }
    bool overlaps = false;
    for (size_t i = 0; i < group->type_count; i++)
        overlaps |= group->storages[i]->groups.count > 1;
    for (size_t i = 0; overlaps && i < state->groups.count; i++)
        if (!state->groups.items[i]->retired && keel_group_clashes(state->groups.items[i], group))
            keel_group_retire(state->groups.items[i]);
    state->groups.items[state->groups.count++] = group;
    keel_group_gather(group);
    state->access_version++;
    return KEEL_OK;
}

static keel_status refuse_owned(keel_ctx *ctx, const keel_storage *storage, const keel_group *owner,
                                const char *consequence)
{
    char text[DESCRIPTION_SIZE];
    keel_group_describe(owner, text, sizeof text);
    return KEEL_REFUSE(ctx, KEEL_ERROR_CONFLICT, "'%s' is owned by the group %s, %s",
                       storage->type->name, text, consequence);
}

keel_status keel_group_create(keel_world *world, const keel_group_desc *group)
{
    keel_group wanted;
    keel_group *found;
    KEEL_TRY(keel_world_check_idle(world, "create a group"));
    KEEL_TRY(look_up(world, group, &wanted, &found));
    if (found) {
        found->automatic = false;
        return KEEL_OK;
    }
    for (size_t i = 0; i < wanted.owned_count; i++) {
        const keel_storage *storage = wanted.storages[i];
        for (size_t k = 0; k < storage->groups.count; k++) {
            const keel_group *other = storage->groups.items[k];
            if (!other->automatic && keel_group_owns(other, storage) &&
                keel_group_clashes(other, &wanted))
                return refuse_owned(world, storage, other,
                                    "and the new group does not nest with it: one must have all "
                                    "the types of the other");
        }
    }
    KEEL_TRY_IN(world, keel_state_add_group(world->state, &wanted));
    keel_state_free_retired_groups(world->state);
    return KEEL_OK;
}

keel_status keel_group_drop(keel_world *world, const keel_group_desc *group)
{
    keel_group wanted;
    keel_group *found;
    KEEL_TRY(keel_world_check_idle(world, "drop a group"));
    KEEL_TRY(find_existing(world, group, &wanted, &found));
    if (found)
        keel_group_retire(found);
    keel_state_free_retired_groups(world->state);
    return KEEL_OK;
}

keel_status keel_group_count(keel_ctx *ctx, const keel_group_desc *group, size_t *count)
{
    keel_group wanted;
    keel_group *found;
    KEEL_TRY(find_existing(ctx, group, &wanted, &found));
    if (!count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the count is null");
    size_t members = found ? found->count : 0;
    if (!found && !count_members(&wanted, &members))
        return refuse_missing(&wanted);
    *count = members;
    return KEEL_OK;
}

/* Whether sorting `within`, or the whole storage if that is null, would scatter `other`. */
static bool is_in_the_way(const keel_group *other, const keel_storage *by, const keel_group *within)
{
    return keel_group_owns(other, by) && (!within || other->type_count > within->type_count);
}

static keel_status refuse_comparison(keel_ctx *ctx, const keel_storage *by)
{
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "sorting '%s' needs a comparison", by->type->name);
}

static keel_status sort(keel_ctx *ctx, keel_storage *by, const keel_group *within,
                        keel_compare_fn compare, void *user)
{
    if (!compare)
        return refuse_comparison(ctx, by);
    for (size_t i = 0; i < by->groups.count; i++)
        if (!by->groups.items[i]->automatic && is_in_the_way(by->groups.items[i], by, within))
            return refuse_owned(ctx, by, by->groups.items[i], "so sort that group instead");
    KEEL_TRY(keel_ctx_check_unheld(ctx, by));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_status status = within ? keel_rows_sort(by, within->storages, within->owned_count,
                                                 within->count, compare, user)
                                : keel_rows_sort(by, &by, 1, by->count, compare, user);
    ctx->mode = mode;
    KEEL_TRY_IN(ctx, status);
    for (size_t i = by->groups.count; i-- > 0;)
        if (is_in_the_way(by->groups.items[i], by, within))
            keel_group_retire(by->groups.items[i]);
    return KEEL_OK;
}

keel_status keel_storage_sort(keel_ctx *ctx, const keel_type *type, keel_compare_fn compare,
                              void *user)
{
    keel_storage *storage;
    KEEL_TRY(keel_ctx_borrow(ctx, type, KEEL_USE_EDIT, &storage));
    return sort(ctx, storage, NULL, compare, user);
}

keel_status keel_group_sort(keel_ctx *ctx, const keel_group_desc *group, const keel_type *type,
                            keel_compare_fn compare, void *user)
{
    keel_group wanted;
    keel_group *found;
    keel_storage *storage;
    KEEL_TRY(find_existing(ctx, group, &wanted, &found));
    KEEL_TRY(keel_ctx_borrow(ctx, type, KEEL_USE_EDIT, &storage));
    if (!keel_group_owns(&wanted, storage))
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "a group cannot be sorted by '%s', which it does not own",
                           storage->type->name);
    if (!found && compare) {
        KEEL_TRY(keel_group_create(ctx, group));
        KEEL_TRY(look_up(ctx, group, &wanted, &found));
    }
    if (!found)
        return refuse_comparison(ctx, storage);
    bool automatic = found->automatic;
    /* Once the user has sorted a group, it must not be retired automatically. */
    found->automatic = false;
    keel_status status = sort(ctx, storage, found, compare, user);
    found->automatic = automatic && status != KEEL_OK;
    return status;
}
