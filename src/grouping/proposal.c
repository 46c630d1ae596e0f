/* The cost model of groups. */
#include "grouping/proposal.h"

enum {
    SWAP_COST = 5 /* For each owned type, at each entry or exit. */
};

static bool add_terms(const keel_bound_view *bound, bool without, keel_group *proposal)
{
    size_t first = proposal->type_count;
    for (size_t i = 0; i < bound->view->term_count; i++) {
        const keel_flat_term *term = &bound->view->terms[i];
        keel_storage *storage = bound->storages[i];
        if (term->single || term->presence != KEEL_PRESENCE_REQUIRED ||
            (term->kind == KEEL_TERM_WITHOUT) != without || keel_group_owns(proposal, storage) ||
            keel_group_excludes(proposal, storage))
            continue;
        if (proposal->type_count == KEEL_MAX_GROUP_TYPES)
            return false;
        proposal->storages[proposal->type_count++] = storage;
    }
    keel_storages_sort(proposal->storages + first, proposal->type_count - first);
    return true;
}

bool keel_proposal_of(const keel_loop *loop, keel_group *proposal)
{
    const keel_bound_view *bound = &loop->join.bound;
    *proposal = (keel_group){.automatic = true};
    if (!add_terms(bound, false, proposal))
        return false;
    proposal->owned_count = proposal->type_count;
    return add_terms(bound, true, proposal) && proposal->owned_count && proposal->type_count > 1;
}

int keel_proposal_compare(const keel_group *a, const keel_group *b)
{
    if (a->type_count != b->type_count)
        return a->type_count < b->type_count ? -1 : 1;
    if (a->owned_count != b->owned_count)
        return a->owned_count < b->owned_count ? -1 : 1;
    for (size_t i = 0; i < a->type_count; i++)
        if (a->storages[i] != b->storages[i])
            return strcmp(a->storages[i]->type->name, b->storages[i]->type->name);
    return 0;
}

keel_group *keel_proposal_find(const keel_group *proposal)
{
    const keel_storage *first = proposal->storages[0];
    for (size_t i = 0; i < first->groups.count; i++)
        if (keel_proposal_compare(first->groups.items[i], proposal) == 0)
            return first->groups.items[i];
    return NULL;
}

bool keel_proposal_is_barred(const keel_group *proposal)
{
    for (size_t i = 0; i < proposal->type_count; i++) {
        const keel_storage *storage = proposal->storages[i];
        if (storage->keep_order || storage->placement)
            return true;
        for (size_t k = 0; k < storage->groups.count; k++)
            if (!storage->groups.items[k]->automatic &&
                keel_group_clashes(storage->groups.items[k], proposal))
                return true;
    }
    return false;
}

uint64_t keel_proposal_upkeep(const keel_group *proposal)
{
    uint64_t churn = 0;
    for (size_t i = 0; i < proposal->type_count; i++) {
        const keel_storage *storage = proposal->storages[i];
        churn += storage->changes > storage->count ? storage->changes - storage->count : 0;
    }
    return churn * SWAP_COST * proposal->owned_count;
}
