/* Changing, building and searching sum trees. */
#include "math/rounding.h"

#include "property/sums.h"

/* The nodes from the root down to a member. */
typedef struct path {
    keel_sum *steps[KEEL_SUM_DEPTH + 1];
    size_t last;
} path;

static uint32_t parting_bit(uint32_t a, uint32_t b)
{
    return (uint32_t)1 << (63 - __builtin_clzll(a ^ b));
}

/* Finds the path towards a member. `forks[0]` is fork number `first`, and every fork on the path is
 * in `forks`. */
static void follow(path *way, keel_sum *tree, keel_sum_fork *forks, uint32_t first, uint32_t member)
{
    size_t last = 0;
    for (; tree->bit; tree = &forks[tree->item - first].sides[(member & tree->bit) != 0])
        way->steps[last++] = tree;
    way->steps[last] = tree;
    way->last = last;
}

static void add_up(const path *way, size_t changed, const keel_sum_fork *forks, uint32_t first)
{
    while (changed--) {
        const keel_sum *sides = forks[way->steps[changed]->item - first].sides;
        way->steps[changed]->total = sides[0].total + sides[1].total;
    }
}

/* Puts the last member's sibling in the place of their fork. */
static void cut_last(const path *way, const keel_sum_fork *forks, uint32_t first)
{
    keel_sum *above = way->steps[way->last - 1];
    const keel_sum *sides = forks[above->item - first].sides;
    *above = sides[way->steps[way->last] == &sides[0]];
    add_up(way, way->last - 1, forks, first);
}

static void remove_last(keel_sum_pool *pool, const path *way)
{
    if (!way->last) {
        *way->steps[0] = (keel_sum){0};
        return;
    }
    uint32_t freed = way->steps[way->last - 1]->item;
    cut_last(way, pool->forks.items, 0);
    pool->forks.items[freed].sides[0].item = pool->first_free;
    pool->first_free = freed + 1;
}

/* `way` ends at the member that has the most high bits in common with the new one. */
static void insert(keel_sum_pool *pool, const path *way, keel_sum leaf)
{
    uint32_t bit = parting_bit(leaf.item, way->steps[way->last]->item);
    size_t place = way->last;
    while (place && way->steps[place - 1]->bit < bit)
        place--;
    uint32_t number = pool->first_free ? pool->first_free - 1 : (uint32_t)pool->forks.count++;
    keel_sum *sides = pool->forks.items[number].sides;
    if (pool->first_free)
        pool->first_free = sides[0].item;
    bool upper = leaf.item & bit;
    sides[upper] = leaf;
    sides[!upper] = *way->steps[place];
    *way->steps[place] = (keel_sum){.bit = bit, .item = number};
    add_up(way, place + 1, pool->forks.items, 0);
}

keel_status keel_sum_set(keel_sum_pool *pool, const keel_allocator *allocator, keel_sum *tree,
                         uint32_t member, double weight)
{
    keel_sum leaf = {.total = weight, .item = member};
    if (tree->total == 0) {
        *tree = weight == 0 ? (keel_sum){0} : leaf;
        return KEEL_OK;
    }
    if (weight != 0 && !pool->first_free &&
        !KEEL_ARRAY_RESERVE(allocator, &pool->forks, pool->forks.count + 1))
        return KEEL_ERROR_MEMORY;
    path way;
    follow(&way, tree, pool->forks.items, 0, member);
    if (way.steps[way.last]->item != member) {
        if (weight != 0)
            insert(pool, &way, leaf);
    } else if (weight == 0) {
        remove_last(pool, &way);
    } else {
        *way.steps[way.last] = leaf;
        add_up(&way, way.last, pool->forks.items, 0);
    }
    return KEEL_OK;
}

/* While an urn is being filled, its `tree` is the subtree that ends with the latest member. */
static void close_fork(keel_urn_filler *filler)
{
    keel_urn *urn = filler->urn;
    keel_sum lower = filler->open[--filler->depth].lower, upper = urn->tree;
    urn->own[urn->own_count] = (keel_sum_fork){{lower, upper}};
    urn->tree =
        (keel_sum){lower.total + upper.total, filler->open[filler->depth].bit, urn->own_count++};
}

void keel_urn_add(keel_urn_filler *filler, uint32_t member, double weight)
{
    if (weight == 0)
        return;
    if (filler->urn->tree.total != 0) {
        uint32_t bit = parting_bit(member, filler->latest);
        while (filler->depth && filler->open[filler->depth - 1].bit < bit)
            close_fork(filler);
        filler->open[filler->depth].lower = filler->urn->tree;
        filler->open[filler->depth++].bit = bit;
    }
    filler->urn->tree = (keel_sum){.total = weight, .item = member};
    filler->latest = member;
}

void keel_urn_finish(keel_urn_filler *filler)
{
    while (filler->depth)
        close_fork(filler);
}

static const keel_sum *sides_of(const keel_urn *urn, uint32_t number)
{
    return number < urn->shared_count ? urn->shared[number].sides
                                      : urn->own[number - urn->shared_count].sides;
}

uint32_t keel_urn_find(const keel_urn *urn, double share)
{
    const keel_sum *part = &urn->tree;
    double goal = share * part->total;
    while (part->bit) {
        const keel_sum *sides = sides_of(urn, part->item);
        bool upper = isnan(goal) ? !isnan(sides[0].total) : goal >= sides[0].total;
        goal -= upper ? sides[0].total : 0;
        part = &sides[upper];
    }
    return part->item;
}

void keel_urn_remove(keel_urn *urn, uint32_t member)
{
    uint32_t first = urn->shared_count;
    for (keel_sum *part = &urn->tree; part->bit;
         part = &urn->own[part->item - first].sides[(member & part->bit) != 0])
        if (part->item < first) {
            urn->own[urn->own_count] = urn->shared[part->item];
            part->item = first + urn->own_count++;
        }
    path way;
    follow(&way, &urn->tree, urn->own, first, member);
    if (way.last)
        cut_last(&way, urn->own, first);
    else
        urn->tree = (keel_sum){0};
}
