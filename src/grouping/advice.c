/* Group advice: the groups that would have saved time, judging by the loops' counters. */
#include "base/sort.h"
#include "grouping/choice.h"
#include "grouping/proposal.h"
#include "system/system.h"

#include <stdio.h>

/* The time that one context's join has wasted. After merging, the total that one group would
 * save. */
typedef struct finding {
    keel_group group;
    const char *system;
    uint64_t waste;
    size_t first, count; /* After merging: the findings that it stands for. */
} finding;

typedef KEEL_ARRAY(finding) findings;

static keel_status find_in(const keel_ctx *ctx, findings *found)
{
    for (const keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        finding one = {.system = ctx->declared->name ? ctx->declared->name : "(outside systems)",
                       .waste = loop->wasted};
        if (!one.waste || !keel_proposal_of(loop, &one.group) || keel_proposal_find(&one.group) ||
            keel_proposal_is_barred(&one.group))
            continue;
        if (!KEEL_ARRAY_PUSH(&ctx->state->allocator, found, one))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

static int by_group_and_system(const void *a, const void *b)
{
    const finding *first = a;
    const finding *second = b;
    int order = keel_proposal_compare(&first->group, &second->group);
    return order ? order : strcmp(first->system, second->system);
}

static uint64_t upkeep_of(const finding *merged)
{
    return keel_proposal_upkeep(&merged->group);
}

static int by_net_gain(const void *a, const void *b)
{
    uint64_t first = ((const finding *)a)->waste - upkeep_of(a);
    uint64_t second = ((const finding *)b)->waste - upkeep_of(b);
    return first != second ? (first < second) - (first > second) : by_group_and_system(a, b);
}

/* Sums the findings by group, and keeps those that save more than they cost, best first. */
static keel_status merge(const keel_allocator *allocator, findings *found, findings *merged)
{
    keel_sort_in_place(found->items, found->count, sizeof(finding), by_group_and_system);
    for (size_t i = 0; i < found->count;) {
        finding sum = {found->items[i].group, "", 0, i, 0};
        for (; i < found->count && !keel_proposal_compare(&found->items[i].group, &sum.group);
             i++) {
            sum.waste += found->items[i].waste;
            sum.count++;
        }
        if (sum.waste > upkeep_of(&sum) + KEEL_LEAST_GROUP_PRICE &&
            !KEEL_ARRAY_PUSH(allocator, merged, sum))
            return KEEL_ERROR_MEMORY;
    }
    keel_sort_in_place(merged->items, merged->count, sizeof(finding), by_net_gain);
    return KEEL_OK;
}

static char *append(char *end, const char *text)
{
    size_t length = strlen(text);
    memcpy(end, text, length + 1);
    return end + length;
}

static char *append_names(char *end, const keel_type *const *types)
{
    for (size_t i = 0; types[i]; i++)
        end = append(append(end, i ? ", " : ""), types[i]->name);
    return end;
}

static void write_code(char *code, const keel_group_desc *group)
{
    char *end = append(code, "keel_group_create(world, ");
    if (!group->excluded[0]) {
        append(append_names(append(end, "KEEL_GROUP("), group->owned), "));");
        return;
    }
    end =
        append_names(append(end, "KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES("), group->owned);
    append(append_names(append(end, "), .excluded = KEEL_TYPES("), group->excluded), ")));");
}

static keel_status add_advice(keel_grouping *grouping, const keel_allocator *allocator,
                              const finding *merged, const finding *originals)
{
    const keel_group *group = &merged->group;
    keel_arena *arena = &grouping->advice_memory;
    const keel_type **types =
        keel_arena_take(arena, allocator, (group->type_count + 2) * sizeof(keel_type *));
    const char **systems = keel_arena_take(arena, allocator, (merged->count + 1) * sizeof(char *));
    char *code =
        keel_arena_take(arena, allocator, (group->type_count + (size_t)1) * (KEEL_MAX_NAME + 2));
    if (!types || !systems || !code)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < group->type_count; i++)
        types[i + (i >= group->owned_count)] = group->storages[i]->type;
    types[group->owned_count] = types[group->type_count + 1] = NULL;
    size_t named = 0;
    for (size_t i = 0; i < merged->count; i++) {
        if (named && strcmp(systems[named - 1], originals[i].system) == 0)
            continue;
        char *name = keel_arena_take(arena, allocator, strlen(originals[i].system) + 1);
        if (!name)
            return KEEL_ERROR_MEMORY;
        append(name, originals[i].system);
        systems[named++] = name;
    }
    systems[named] = NULL;
    keel_advice advice = {{sizeof(keel_group_desc), types, types + group->owned_count + 1},
                          systems,
                          (double)merged->waste * 1e-9,
                          (double)upkeep_of(merged) * 1e-9,
                          code};
    write_code(code, &advice.group);
    return KEEL_ARRAY_PUSH(allocator, &grouping->advice, advice) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status advise(keel_state *state, keel_grouping *grouping, findings *found,
                          findings *merged)
{
    grouping->advice.count = 0;
    keel_arena_reset(&grouping->advice_memory);
    KEEL_TRY(find_in(&state->root, found));
    for (const keel_system_state *system = keel_systems_newest(state); system;
         system = system->next)
        for (size_t i = 0; i < system->contexts.count; i++)
            KEEL_TRY(find_in(system->contexts.items[i], found));
    KEEL_TRY(merge(&state->allocator, found, merged));
    size_t kept = 0;
    for (size_t i = 0; i < merged->count; i++) {
        bool clashes = false;
        for (size_t better = 0; better < kept; better++)
            clashes |= keel_group_clashes(&merged->items[better].group, &merged->items[i].group);
        if (clashes)
            continue;
        merged->items[kept++] = merged->items[i];
        KEEL_TRY(add_advice(grouping, &state->allocator, &merged->items[i],
                            found->items + merged->items[i].first));
    }
    return KEEL_OK;
}

keel_status keel_world_advise(keel_world *world, const keel_advice **advice, size_t *count)
{
    KEEL_TRY(keel_world_check_idle(world, "give advice"));
    if (!advice || !count)
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT, "the place for the advice is null");
    keel_grouping *grouping = keel_grouping_of(world->state);
    if (!grouping)
        return keel_ctx_record(world);
    findings found = {0};
    findings merged = {0};
    keel_status status = advise(world->state, grouping, &found, &merged);
    KEEL_ARRAY_RELEASE(&world->state->allocator, &found);
    KEEL_ARRAY_RELEASE(&world->state->allocator, &merged);
    KEEL_TRY_IN(world, status);
    *advice = grouping->advice.items;
    *count = grouping->advice.count;
    return KEEL_OK;
}
