/* Which steps conflict, and which form pipelines, by the rules of docs/scheduling.md. */
#include "tests/model/schedule.h"

typedef struct access {
    mask reads, writes, emits;
    mask reads_anywhere, writes_anywhere; /* The rest is only in the rows of `view`. */
    const view_spec *view;                /* Null unless it is confined. */
    bool alone;
    bool widened; /* Keel's idea of it may be wider. */
    bool observed;
} access;

static void confine(access *uses, const program *source, const script *body)
{
    const view_spec *view = uses->view = &source->views[body->view];
    mask own = (view->own | view->vias) &
               ~(script_names(source, body) & ~(body->split ? uses->writes : 0));
    uses->writes_anywhere &= ~own;
    for (int i = 0; i < view->count; i++)
        if (view->terms[i].kind == TERM_INBOX_KEY && view->terms[i].presence == REQUIRED)
            own &= ~BIT(view->terms[i + 1].type);
    uses->reads_anywhere &= ~own;
}

static void add_observers(access *uses, const program *source, const frame_spec *frame)
{
    mask written = uses->writes | uses->writes_anywhere;
    for (int i = 0; i < source->index_count; i++) {
        mask types = with_sources(source, BIT(source->indexes[i].kind) | source->indexes[i].keys);
        if (frame->index_levels[i] && (written & types)) {
            uses->reads_anywhere |= types;
            uses->widened = uses->observed = true;
        }
    }
    if (source->books && (written & tallied_types(source))) {
        uses->reads_anywhere |= tallied_types(source);
        uses->widened = uses->observed = true;
    }
    if (source->watched != NONE && (written & with_sources(source, BIT(source->watched)))) {
        uses->reads_anywhere |= with_sources(source, BIT(source->watched));
        uses->reads_anywhere |= source->tally_kind == NONE ? 0 : BIT(source->tally_kind);
        uses->reads_anywhere |= source->stratum == NONE ? 0 : BIT(source->stratum);
        uses->observed = true;
    }
}

static access access_of(const program *source, const frame_spec *frame, int step)
{
    if (step >= FLUSH)
        return (access){.alone = true};
    const script *body = &source->scripts[step];
    access uses = {.emits = body->needs[NEED_EMIT],
                   .alone = body->needs[NEED_EXCLUSIVE] || (body->needs[NEED_EDIT] & HIDERS)};
    uses.reads = uses.reads_anywhere = script_reads(source, body);
    uses.writes = uses.writes_anywhere = script_writes(source, body);
    if (body->confined)
        confine(&uses, source, body);
    uses.writes_anywhere |= body->needs[NEED_ACCUMULATE];
    if (step < SYSTEMS)
        uses.reads_anywhere |= script_reads(source, &source->scripts[FIRST_CONDITION + step]);
    add_observers(&uses, source, frame);
    for (int i = 0; i < source->group_count; i++) {
        const group_spec *group = &source->groups[i];
        if (HAS(frame->groups, i) && (body->needs[NEED_EDIT] & (group->owned | group->excluded))) {
            uses.writes_anywhere |= group->owned;
            uses.widened |= group->excluded != 0;
        }
    }
    uses.writes |= uses.writes_anywhere;
    uses.reads_anywhere |= uses.writes_anywhere;
    uses.reads |= uses.reads_anywhere;
    return uses;
}

static bool disturbs(const access *one, const access *other)
{
    return one->alone || ((one->writes | one->emits) & other->reads);
}

/* Whether it would do so even if they had no row in common. */
static bool disturbs_from_afar(const access *one, const access *other)
{
    return ((one->writes_anywhere | one->emits) & other->reads) ||
           (one->writes & other->reads_anywhere);
}

/* The components that a term asks a row to have, or with TERM_WITHOUT to lack. */
static mask asked_by(const program *source, const term_spec *term)
{
    if (term->presence == OPTIONAL || is_single(term->type))
        return 0;
    if (term->kind == TERM_TARGET)
        return BIT(term->via);
    return term->kind == TERM_PARENT ? BIT(NODE) : with_sources(source, BIT(term->type));
}

/* Whether `other` rules out a required term of `view`, or all the members of an either-set. */
static bool rules_out(const program *source, const view_spec *other, const view_spec *view)
{
    mask required = 0, excluded = 0;
    for (const term_spec *term = other->terms; term < other->terms + other->count; term++)
        if (term->presence == REQUIRED)
            *(term->kind == TERM_WITHOUT ? &excluded : &required) |= asked_by(source, term);
    bool possible = true;
    for (const term_spec *term = view->terms; term < view->terms + view->count; term++) {
        if (term->presence != OR && !possible)
            return true;
        bool holds = !(asked_by(source, term) & (term->kind == TERM_WITHOUT ? required : excluded));
        possible = holds || (term->presence == OR && possible);
    }
    return !possible;
}

static bool keep_to_their_rows(const access *one, const access *other)
{
    return one->view && other->view && !one->alone && !other->alone &&
           !disturbs_from_afar(one, other) && !disturbs_from_afar(other, one);
}

static bool are_divided(const program *source, const access *one, const access *other)
{
    return keep_to_their_rows(one, other) &&
           (rules_out(source, one->view, other->view) || rules_out(source, other->view, one->view));
}

static bool may_join_pipeline(const program *source, int step, const access *uses)
{
    if (step >= SYSTEMS || !source->scripts[step].never_fails)
        return false;
    const script *body = &source->scripts[step];
    const system_spec *spec = &source->systems[step];
    return script_is_cut_by_cost(body) &&
           !script_is_condition(&source->scripts[FIRST_CONDITION + step]) &&
           (spec->set == NONE || !script_is_condition(&source->scripts[spec->set])) &&
           !spec->main_thread && !(uses->reads & BITS(FIRST_EVENT, FLOAT_SUM)) &&
           !body->needs[NEED_REMOVED] && !body->needs[NEED_DELETED] && !uses->view->filters &&
           !uses->view->parents && !uses->view->targets && !uses->view->order &&
           !body->needs[NEED_REACT] && !body->needs[NEED_DESPAWNED] &&
           !HAS(uses->view->types, DERIVED) && !uses->observed &&
           !(uses->writes & script_names(source, body));
}

/* Each system of a pipeline waits for all that any of them waits for outside it. */
static void join_pipeline(schedule *plan, int first, int end)
{
    mask members = BITS(first, end);
    for (int i = first; i < end; i++) {
        plan->pipeline[i] = members;
        for (int k = first; k < end; k++) {
            plan->must_follow[i] |= plan->must_follow[k] & ~members;
            plan->may_follow[i] |= plan->may_follow[k] & ~members;
        }
    }
}

static void find_pipelines(schedule *plan, const program *source, const access *uses)
{
    for (int first = 0, end; first<plan->count; first = end> first ? end : first + 1) {
        for (end = first; may_join_pipeline(source, plan->steps[end], &uses[end]); end++) {
            bool fits = true;
            for (int i = first; i < end; i++)
                fits &= keep_to_their_rows(&uses[i], &uses[end]);
            if (!fits)
                break;
        }
        if (end - first > 1)
            join_pipeline(plan, first, end);
    }
}

void schedule_link(schedule *plan, const program *source, const frame_spec *frame)
{
    access uses[STEPS] = {0};
    *plan = (schedule){0};
    schedule_order(plan, source, frame->absent);
    for (int i = 0; i < plan->count; i++) {
        uses[i] = access_of(source, frame, plan->steps[i]);
        plan->observed |= uses[i].observed ? BIT(i) : 0;
        for (int k = 0; k < i; k++) {
            int earlier = plan->steps[k];
            int later = plan->steps[i];
            if (disturbs(&uses[i], &uses[k]) || disturbs(&uses[k], &uses[i]))
                (are_divided(source, &uses[i], &uses[k]) ? plan->excused : plan->must_follow)[i] |=
                    BIT(k);
            if (later < FLUSH &&
                (source->systems[later].set == earlier ||
                 (earlier < SYSTEMS && schedule_is_ordered(source, earlier, later))))
                plan->must_follow[i] |= BIT(k);
            if (uses[i].widened || uses[k].widened)
                plan->may_follow[i] |= BIT(k);
        }
        plan->may_follow[i] |= plan->must_follow[i];
    }
    find_pipelines(plan, source, uses);
}
