/* Keeping the accounts of automatic groups, and acting on them. */
#include "grouping/automatic.h"

#include "system/system.h"

enum {
    REVIEW_PERIOD = 16, /* Runs; sooner at the start. */
    RATE_ROWS = 256
};

static void release_ledger(keel_state *state)
{
    keel_auto_groups *groups = state->extensions[KEEL_EXTENSION_GROUPING].data;
    KEEL_ARRAY_RELEASE(&state->allocator, &groups->accounts);
    KEEL_ARRAY_RELEASE(&state->allocator, &groups->incoming);
    KEEL_ARRAY_RELEASE(&state->allocator, &groups->advice);
    keel_arena_release(&groups->advice_parts, &state->allocator);
    KEEL_FREE(&state->allocator, keel_auto_groups, groups, 1);
}

keel_auto_groups *keel_auto_groups_of(keel_state *state)
{
    keel_extension *extension = &state->extensions[KEEL_EXTENSION_GROUPING];
    if (!extension->data)
        extension->data = KEEL_NEW(&state->allocator, keel_auto_groups, 1);
    if (extension->data)
        extension->destroy = release_ledger;
    return extension->data;
}

/* Whether it is there; `place` is where it is or belongs. */
static bool find_account(const keel_auto_groups *groups, const keel_group *group, size_t *place)
{
    size_t end = groups->accounts.count;
    for (*place = 0; *place < end;) {
        size_t middle = *place + (end - *place) / 2;
        if (keel_proposal_compare(&groups->accounts.items[middle].group, group) < 0)
            *place = middle + 1;
        else
            end = middle;
    }
    return *place < groups->accounts.count &&
           keel_proposal_compare(&groups->accounts.items[*place].group, group) == 0;
}

/* Snapshots hold no local type, so a group of one could not be restored. */
static bool has_local_type(const keel_group *group)
{
    for (size_t i = 0; i < group->type_count; i++)
        if (group->storages[i]->type->flags & KEEL_TYPE_LOCAL)
            return true;
    return false;
}

static keel_status collect_loop(keel_state *state, keel_loop *loop)
{
    keel_group group;
    if (!loop->uncollected.rows || !keel_proposal_of(loop, &group) || has_local_type(&group))
        return KEEL_OK;
    keel_auto_groups *groups = keel_auto_groups_of(state);
    size_t place;
    if (!groups)
        return KEEL_ERROR_MEMORY;
    keel_group_statistics_list *accounts = &groups->accounts;
    if (!find_account(groups, &group, &place)) {
        if (!KEEL_ARRAY_RESERVE(&state->allocator, accounts, accounts->count + 1))
            return KEEL_ERROR_MEMORY;
        memmove(accounts->items + place + 1, accounts->items + place,
                (accounts->count++ - place) * sizeof *accounts->items);
        accounts->items[place] = (keel_group_statistics){.group = group};
    }
    accounts->items[place].waste += loop->uncollected.waste;
    accounts->items[place].rows += loop->uncollected.rows;
    return KEEL_OK;
}

static keel_status visit_loops(keel_ctx *ctx, bool collect)
{
    for (keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        if (collect)
            KEEL_TRY(collect_loop(ctx->state, loop));
        loop->uncollected = (keel_loop_waste){0};
    }
    return KEEL_OK;
}

static keel_status visit_contexts(keel_state *state, bool collect)
{
    for (const keel_system_state *system = keel_systems_newest(state); system;
         system = system->next)
        for (size_t i = 0; i < system->contexts.count; i++)
            KEEL_TRY(visit_loops(system->contexts.items[i], collect));
    return visit_loops(&state->root, collect);
}

keel_status keel_auto_groups_collect_from(keel_ctx *ctx)
{
    return ctx->state->options.auto_group ? visit_loops(ctx, true) : KEEL_OK;
}

keel_status keel_auto_groups_collect(keel_state *state)
{
    return state->options.auto_group ? visit_contexts(state, true) : KEEL_OK;
}

void keel_auto_groups_discard(keel_state *state)
{
    visit_contexts(state, false);
}

static uint64_t less(uint64_t amount, uint64_t cost)
{
    return amount > cost ? amount - cost : 0;
}

static uint64_t price_of(const keel_group *group)
{
    uint64_t rows = UINT32_MAX;
    for (size_t i = 0; i < group->owned_count; i++)
        rows = group->storages[i]->count < rows ? group->storages[i]->count : rows;
    return KEEL_LEAST_GROUP_PRICE + keel_proposal_upkeep(group, rows);
}

static void drop(keel_group_statistics *statistics, keel_group *group)
{
    keel_group_retire(group);
    statistics->drops += statistics->drops < KEEL_MOST_DROPS;
    statistics->balance = statistics->gain = 0;
}

/* Books the time since the last review, and drops a group that no longer pays. */
static void settle(keel_group_statistics *statistics)
{
    keel_group *group = keel_proposal_find(&statistics->group);
    uint64_t churn = keel_proposal_churn(&statistics->group);
    uint64_t upkeep = keel_proposal_upkeep(&statistics->group, less(churn, statistics->churn));
    if (!statistics->reviewed || (group && !group->automatic)) {
        statistics->balance = statistics->gain = 0;
    } else if (group) {
        uint64_t saved = less(statistics->rows * statistics->rate / RATE_ROWS, statistics->waste);
        statistics->gain = less(saved, upkeep);
        statistics->balance = less(statistics->balance + upkeep, saved);
        if (statistics->balance >= price_of(group))
            drop(statistics, group);
    } else {
        statistics->gain = less(statistics->waste, upkeep);
        statistics->balance = less(statistics->balance + statistics->waste, 2 * upkeep);
        if (statistics->rows)
            statistics->rate = statistics->waste * RATE_ROWS / statistics->rows;
    }
    statistics->reviewed = true;
    statistics->churn = churn;
    statistics->waste = statistics->rows = 0;
}

static bool touches_users_group(const keel_group *proposal)
{
    for (size_t i = 0; i < proposal->owned_count; i++) {
        const keel_storage *storage = proposal->storages[i];
        for (size_t k = 0; k < storage->groups.count; k++)
            if (!storage->groups.items[k]->automatic &&
                keel_group_owns(storage->groups.items[k], storage))
                return true;
    }
    return false;
}

/* It must gain twice what the groups that it would displace do. */
static bool is_due(const keel_auto_groups *groups, const keel_group_statistics *statistics)
{
    const keel_group *group = &statistics->group;
    if (!statistics->gain || statistics->balance < price_of(group) << statistics->drops ||
        keel_proposal_find(group) || keel_proposal_is_barred(group) || touches_users_group(group))
        return false;
    uint64_t displaced = 0;
    for (size_t i = 0; i < groups->accounts.count; i++) {
        const keel_group_statistics *other = &groups->accounts.items[i];
        if (keel_group_clashes(&other->group, group) && keel_proposal_find(&other->group))
            displaced += other->gain;
    }
    return statistics->gain > 2 * displaced;
}

static keel_status create(keel_state *state, keel_auto_groups *groups,
                          keel_group_statistics *statistics)
{
    for (size_t i = 0; i < groups->accounts.count; i++) {
        keel_group_statistics *other = &groups->accounts.items[i];
        keel_group *group = keel_proposal_find(&other->group);
        if (group && keel_group_clashes(group, &statistics->group))
            drop(other, group);
    }
    statistics->balance = 0;
    return keel_state_add_group(state, &statistics->group);
}

static keel_status create_due_groups(keel_state *state, keel_auto_groups *groups)
{
    for (;;) {
        keel_group_statistics *best = NULL;
        for (size_t i = 0; i < groups->accounts.count; i++) {
            keel_group_statistics *statistics = &groups->accounts.items[i];
            if ((!best || statistics->gain > best->gain) && is_due(groups, statistics))
                best = statistics;
        }
        if (!best)
            return KEEL_OK;
        KEEL_TRY(create(state, groups, best));
    }
}

keel_status keel_auto_groups_review(keel_state *state)
{
    keel_auto_groups *groups = keel_auto_groups_of(state);
    keel_systems *systems = keel_systems_of(state);
    if (!groups || !systems)
        return KEEL_ERROR_MEMORY;
    systems->retire = keel_auto_groups_collect_from;
    uint64_t runs = groups->runs++;
    if (runs % REVIEW_PERIOD && (runs > REVIEW_PERIOD || (runs & (runs - 1))))
        return KEEL_OK;
    KEEL_TRY(keel_auto_groups_collect(state));
    for (size_t i = 0; i < groups->accounts.count; i++)
        settle(&groups->accounts.items[i]);
    keel_status status = create_due_groups(state, groups);
    keel_state_reap_groups(state);
    return status;
}
