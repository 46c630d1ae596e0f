/* Plan order. */
#include "tests/model/schedule.h"

static mask labels_of(const program *source, int runner)
{
    int set = source->systems[runner].set;
    return BIT(runner) | (set == NONE ? 0 : BIT(set));
}

/* Whether a constraint on `runner`, or on its set, names `other` or its set. */
static bool names(const program *source, int runner, int other, bool before)
{
    mask named = 0;
    for (int label = 0; label < SYSTEMS + SETS; label++)
        if (HAS(labels_of(source, runner), label))
            named |= before ? source->systems[label].before : source->systems[label].after;
    return named & labels_of(source, other);
}

bool schedule_is_ordered(const program *source, int first, int second)
{
    return names(source, first, second, true) || names(source, second, first, false);
}

static bool holds_back(const program *source, int item, int other)
{
    int first = source->items[item];
    int second = source->items[other];
    return first >= FLUSH || second >= FLUSH ? item < other
                                             : schedule_is_ordered(source, first, second);
}

/* An item wants its own place, or that of the earliest system that it must come `before`. */
static void find_wishes(const program *source, int *wishes)
{
    const int *items = source->items;
    for (int i = 0; i < source->item_count; i++)
        wishes[i] = i;
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = 0; i < source->item_count; i++) {
            for (int k = 0; k < source->item_count; k++) {
                if (items[i] < FLUSH && items[k] < FLUSH && wishes[k] < wishes[i] &&
                    names(source, items[i], items[k], true)) {
                    wishes[i] = wishes[k];
                    moved = true;
                }
            }
        }
    }
}

bool schedule_order(schedule *plan, const program *source, mask absent)
{
    int wishes[ITEMS];
    mask blockers[ITEMS] = {0};
    find_wishes(source, wishes);
    for (int i = 0; i < source->item_count; i++)
        for (int k = 0; k < source->item_count; k++)
            blockers[i] |= holds_back(source, k, i) ? BIT(k) : 0;
    mask asked = 0;
    plan->count = 0;
    for (mask left = BITS(0, source->item_count); left;) {
        int best = NONE;
        for (int i = 0; i < source->item_count; i++)
            if (HAS(left, i) && !(blockers[i] & left) && (best == NONE || wishes[i] < wishes[best]))
                best = i;
        if (best == NONE)
            return false;
        left &= ~BIT(best);
        int item = source->items[best];
        int set = item < FLUSH ? source->systems[item].set : NONE;
        if (set != NONE && !HAS(asked, set) && script_is_condition(&source->scripts[set])) {
            asked |= BIT(set);
            plan->steps[plan->count++] = set;
        }
        if (!HAS(absent, item))
            plan->steps[plan->count++] = item;
    }
    plan->steps[plan->count++] = FLUSH;
    return true;
}
