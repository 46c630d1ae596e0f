/* Plan order and conflicts. */
#include "tests/model/schedule.h"

static mask labels_of(const program *source, int actor)
{
    int set = source->systems[actor].set;
    return BIT(actor) | (set == NONE ? 0 : BIT(set));
}

/* Whether a constraint on `actor`, or on its set, names `other` or its set. */
static bool names(const program *source, int actor, int other, bool before)
{
    mask named = 0;
    for (int label = 0; label < SYSTEMS + SETS; label++)
        if (HAS(labels_of(source, actor), label))
            named |= before ? source->systems[label].before : source->systems[label].after;
    return named & labels_of(source, other);
}

static bool is_ordered(const program *source, int first, int second)
{
    return names(source, first, second, true) || names(source, second, first, false);
}

static bool holds_back(const program *source, int item, int other)
{
    int first = source->items[item];
    int second = source->items[other];
    return first >= FLUSH || second >= FLUSH ? item < other : is_ordered(source, first, second);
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

typedef struct access {
    mask reads, writes, emits;
    bool alone;
    bool widened; /* Keel's idea of it may be wider. */
} access;

static access access_of(const program *source, const frame_spec *frame, int step)
{
    if (step >= FLUSH)
        return (access){.alone = true};
    const script *body = &source->scripts[step];
    mask edits = body->needs[NEED_EDIT];
    access uses = {script_reads(source, body), script_writes(source, body), body->needs[NEED_EMIT],
                   body->needs[NEED_EXCLUSIVE] != 0, false};
    if (step < SYSTEMS)
        uses.reads |= script_reads(source, &source->scripts[FIRST_CONDITION + step]);
    for (int i = 0; i < source->index_count; i++) {
        mask types = with_sources(source, BIT(source->indexes[i].kind) | source->indexes[i].keys);
        if (frame->index_levels[i] && (uses.writes & types)) {
            uses.reads |= types;
            uses.widened = true;
        }
    }
    if (source->watched != NONE && (uses.writes & with_sources(source, BIT(source->watched)))) {
        uses.reads |= with_sources(source, BIT(source->watched));
        uses.reads |= source->tally_kind == NONE ? 0 : BIT(source->tally_kind);
        uses.reads |= source->stratum == NONE ? 0 : BIT(source->stratum);
    }
    for (int i = 0; i < source->group_count; i++) {
        const group_spec *group = &source->groups[i];
        if (HAS(frame->groups, i) && (edits & (group->owned | group->excluded))) {
            uses.writes |= group->owned;
            uses.widened |= group->excluded != 0;
        }
    }
    return uses;
}

static bool disturbs(const access *one, const access *other)
{
    return one->alone || ((one->writes | one->emits) & other->reads) ||
           (one->writes & other->writes);
}

void schedule_link(schedule *plan, const program *source, const frame_spec *frame)
{
    access uses[STEPS];
    schedule_order(plan, source, frame->absent);
    for (int i = 0; i < plan->count; i++) {
        uses[i] = access_of(source, frame, plan->steps[i]);
        plan->must_follow[i] = plan->may_follow[i] = 0;
        for (int k = 0; k < i; k++) {
            int earlier = plan->steps[k];
            int later = plan->steps[i];
            if (disturbs(&uses[i], &uses[k]) || disturbs(&uses[k], &uses[i]) ||
                source->systems[later].set == earlier ||
                (earlier < SYSTEMS && is_ordered(source, earlier, later)))
                plan->must_follow[i] |= BIT(k);
            if (uses[i].widened || uses[k].widened)
                plan->may_follow[i] |= BIT(k);
        }
        plan->may_follow[i] |= plan->must_follow[i];
    }
}
