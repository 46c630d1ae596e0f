/* Choosing the cheapest lead term of a join. Ties go to a group, and then by term order. */
#include "view/lead.h"

enum {
    /* Stamp summaries let a tracking term skip most rows, so it leads unless it has this many times
     * as many rows. */
    FILTER_ADVANTAGE = 32
};

void keel_view_find_storages(const keel_view_record *view, const keel_state *state,
                             keel_storage **storages)
{
    for (size_t i = 0; i < view->held_count; i++)
        storages[i] = keel_state_find(state, view->terms[i].type);
}

/* The mask of the terms on a storage. With `required`, only the required terms: those that exclude
 * the type if `without` is set, and otherwise those that need it. */
static uint64_t terms_on(const keel_view_record *view, keel_storage *const *storages,
                         const keel_storage *storage, bool required, bool without)
{
    uint64_t terms = 0;
    for (size_t i = 0; i < view->term_count; i++)
        if (storages[i] == storage &&
            (!required || (view->terms[i].presence == KEEL_PRESENCE_REQUIRED &&
                           (view->terms[i].kind == KEEL_TERM_WITHOUT) == without)))
            terms |= (uint64_t)1 << i;
    return terms;
}

static bool covers(const keel_view_record *view, keel_storage *const *storages,
                   const keel_group *group, keel_lead *lead)
{
    for (size_t i = 0; i < group->type_count; i++) {
        bool excluded = i >= group->owned_count;
        if (!terms_on(view, storages, group->storages[i], true, excluded))
            return false;
        *(excluded ? &lead->absent : &lead->aligned) |=
            terms_on(view, storages, group->storages[i], false, false);
    }
    return true;
}

static uint64_t cost_of(const keel_lead *lead)
{
    return (uint64_t)lead->count * (lead->filters ? 1 : FILTER_ADVANTAGE);
}

static int terms_known(const keel_lead *lead)
{
    return __builtin_popcountll(lead->aligned | lead->absent);
}

static void consider(const keel_view_record *view, keel_lead lead, bool is_group, keel_lead *best)
{
    for (size_t i = 0; view->filtered && i < view->term_count; i++)
        if (keel_term_is_filter(view->terms[i].kind) &&
            view->terms[i].presence == KEEL_PRESENCE_REQUIRED)
            lead.filters |= lead.aligned & (uint64_t)1 << i;
    if (!best->size || cost_of(&lead) < cost_of(best) ||
        (is_group && cost_of(&lead) == cost_of(best) && terms_known(&lead) > terms_known(best)))
        *best = lead;
}

keel_lead keel_lead_choose(const keel_view_record *view, keel_storage *const *storages)
{
    static const keel_entity holder_of_uniques;
    if (view->single)
        return (keel_lead){.count = 1, .list = &holder_of_uniques};
    keel_lead best = {0};
    for (size_t first = 0; first < view->term_count; first += keel_view_set_size(view, first)) {
        if (!keel_view_set_can_lead(view, first) ||
            (view->ordered_by && view->terms[first].type != view->ordered_by))
            continue;
        const keel_storage *storage = storages[first];
        keel_lead own = {.first = first, .size = keel_view_set_size(view, first)};
        if (view->ordered_by && own.size != 1)
            continue;
        for (size_t i = 0; i < own.size; i++)
            own.count += storages[first + i]->count;
        if (own.size == 1)
            own.aligned = terms_on(view, storages, storage, false, false);
        consider(view, own, false, &best);
        for (size_t i = 0; own.size == 1 && i < storage->groups.count; i++) {
            const keel_group *group = storage->groups.items[i];
            keel_lead grouped = {.count = group->count, .first = first, .size = 1};
            if (keel_group_owns(group, storage) && covers(view, storages, group, &grouped))
                consider(view, grouped, true, &best);
        }
    }
    return best;
}

size_t keel_lead_position(const keel_lead *lead, keel_storage *const *storages, keel_entity entity)
{
    size_t skipped = 0;
    for (size_t i = lead->first; i < lead->first + lead->size; i++) {
        uint32_t row = keel_storage_row(storages[i], entity);
        if (row != KEEL_NO_ROW)
            return skipped + row < lead->count ? skipped + row : SIZE_MAX;
        skipped += storages[i]->count;
    }
    return SIZE_MAX;
}
