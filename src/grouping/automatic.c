/* Keeping the accounts of automatic groups, and acting on them. */
#include "grouping/automatic.h"

#include "system/system.h"

enum {
    REVIEW_PERIOD = 16, /* Runs; sooner at the start. */
    RATE_ROWS = 256
};

static void release_ledger(keel_state *state)
{
    keel_ledger *ledger = state->extensions[KEEL_EXTENSION_ADVICE].data;
    KEEL_ARRAY_RELEASE(&state->allocator, &ledger->accounts);
    KEEL_ARRAY_RELEASE(&state->allocator, &ledger->incoming);
    KEEL_ARRAY_RELEASE(&state->allocator, &ledger->advice);
    keel_arena_release(&ledger->advice_parts, &state->allocator);
    KEEL_FREE(&state->allocator, keel_ledger, ledger, 1);
}

keel_ledger *keel_ledger_of(keel_state *state)
{
    keel_extension *extension = &state->extensions[KEEL_EXTENSION_ADVICE];
    if (!extension->data)
        extension->data = KEEL_NEW(&state->allocator, keel_ledger, 1);
    if (extension->data)
        extension->destroy = release_ledger;
    return extension->data;
}

/* Whether it is there; `place` is where it is or belongs. */
static bool find_account(const keel_ledger *ledger, const keel_group *group, size_t *place)
{
    size_t end = ledger->accounts.count;
    for (*place = 0; *place < end;) {
        size_t middle = *place + (end - *place) / 2;
        if (keel_candidate_compare(&ledger->accounts.items[middle].group, group) < 0)
            *place = middle + 1;
        else
            end = middle;
    }
    return *place < ledger->accounts.count &&
           keel_candidate_compare(&ledger->accounts.items[*place].group, group) == 0;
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
    if (!loop->uncollected.rows || !keel_candidate_of(loop, &group) || has_local_type(&group))
        return KEEL_OK;
    keel_ledger *ledger = keel_ledger_of(state);
    size_t place;
    if (!ledger)
        return KEEL_ERROR_MEMORY;
    keel_accounts *accounts = &ledger->accounts;
    if (!find_account(ledger, &group, &place)) {
        if (!KEEL_ARRAY_RESERVE(&state->allocator, accounts, accounts->count + 1))
            return KEEL_ERROR_MEMORY;
        memmove(accounts->items + place + 1, accounts->items + place,
                (accounts->count++ - place) * sizeof *accounts->items);
        accounts->items[place] = (keel_account){.group = group};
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
    for (const keel_actor *actor = state->actors; actor; actor = actor->next)
        for (size_t i = 0; i < actor->contexts.count; i++)
            KEEL_TRY(visit_loops(actor->contexts.items[i], collect));
    return visit_loops(&state->root, collect);
}

keel_status keel_ledger_collect_from(keel_ctx *ctx)
{
    return ctx->state->options.auto_group ? visit_loops(ctx, true) : KEEL_OK;
}

keel_status keel_ledger_collect(keel_state *state)
{
    return state->options.auto_group ? visit_contexts(state, true) : KEEL_OK;
}

void keel_ledger_discard(keel_state *state)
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
    return KEEL_LEAST_GROUP_PRICE + keel_candidate_upkeep(group, rows);
}

static void drop(keel_account *account, keel_group *group)
{
    keel_group_retire(group);
    account->drops += account->drops < KEEL_MOST_DROPS;
    account->balance = account->gain = 0;
}

/* Books the time since the last review, and drops a group that no longer pays. */
static void settle(keel_account *account)
{
    keel_group *group = keel_candidate_find(&account->group);
    uint64_t churn = keel_candidate_churn(&account->group);
    uint64_t upkeep = keel_candidate_upkeep(&account->group, less(churn, account->churn));
    if (!account->reviewed || (group && !group->automatic)) {
        account->balance = account->gain = 0;
    } else if (group) {
        uint64_t saved = less(account->rows * account->rate / RATE_ROWS, account->waste);
        account->gain = less(saved, upkeep);
        account->balance = less(account->balance + upkeep, saved);
        if (account->balance >= price_of(group))
            drop(account, group);
    } else {
        account->gain = less(account->waste, upkeep);
        account->balance = less(account->balance + account->waste, 2 * upkeep);
        if (account->rows)
            account->rate = account->waste * RATE_ROWS / account->rows;
    }
    account->reviewed = true;
    account->churn = churn;
    account->waste = account->rows = 0;
}

static bool touches_users_group(const keel_group *candidate)
{
    for (size_t i = 0; i < candidate->owned_count; i++) {
        const keel_storage *storage = candidate->storages[i];
        for (size_t k = 0; k < storage->groups.count; k++)
            if (!storage->groups.items[k]->automatic &&
                keel_group_owns(storage->groups.items[k], storage))
                return true;
    }
    return false;
}

/* It must gain twice what the groups that it would displace do. */
static bool is_due(const keel_ledger *ledger, const keel_account *account)
{
    const keel_group *group = &account->group;
    if (!account->gain || account->balance < price_of(group) << account->drops ||
        keel_candidate_find(group) || keel_candidate_is_barred(group) || touches_users_group(group))
        return false;
    uint64_t displaced = 0;
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        const keel_account *other = &ledger->accounts.items[i];
        if (keel_group_clashes(&other->group, group) && keel_candidate_find(&other->group))
            displaced += other->gain;
    }
    return account->gain > 2 * displaced;
}

static keel_status create(keel_state *state, keel_ledger *ledger, keel_account *account)
{
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        keel_account *other = &ledger->accounts.items[i];
        keel_group *group = keel_candidate_find(&other->group);
        if (group && keel_group_clashes(group, &account->group))
            drop(other, group);
    }
    account->balance = 0;
    return keel_state_add_group(state, &account->group);
}

static keel_status create_due_groups(keel_state *state, keel_ledger *ledger)
{
    for (;;) {
        keel_account *best = NULL;
        for (size_t i = 0; i < ledger->accounts.count; i++) {
            keel_account *account = &ledger->accounts.items[i];
            if ((!best || account->gain > best->gain) && is_due(ledger, account))
                best = account;
        }
        if (!best)
            return KEEL_OK;
        KEEL_TRY(create(state, ledger, best));
    }
}

keel_status keel_ledger_review(keel_state *state)
{
    keel_ledger *ledger = keel_ledger_of(state);
    if (!ledger)
        return KEEL_ERROR_MEMORY;
    uint64_t runs = ledger->runs++;
    if (runs % REVIEW_PERIOD && (runs > REVIEW_PERIOD || (runs & (runs - 1))))
        return KEEL_OK;
    KEEL_TRY(keel_ledger_collect(state));
    for (size_t i = 0; i < ledger->accounts.count; i++)
        settle(&ledger->accounts.items[i]);
    keel_status status = create_due_groups(state, ledger);
    keel_state_reap_groups(state);
    return status;
}
