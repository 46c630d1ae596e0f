/* Making the scripts of systems and conditions. An op stays only if Keel promises its result. */
#include "tests/model/maker.h"

static bool is_query(op_kind kind)
{
    return kind >= OP_QUERY_COUNT && kind <= OP_QUERY_COLLECT;
}

/* Those that the model answers by a scan, and those that fail. */
static bool is_dear(op_kind kind)
{
    return is_query(kind) || kind == OP_READ_INBOX || op_rules[kind].need == NEED_NOTHING;
}

/* The types whose rows may move when `type` is edited. */
static mask moved_with(const program *made, int type)
{
    mask types = 0;
    for (int i = 0; i < made->group_count; i++)
        if (HAS(made->groups[i].owned | made->groups[i].excluded, type))
            types |= made->groups[i].owned;
    return types;
}

/* Slices may touch what they write only in their own rows, or read it in their parents'. */
static bool suits_slices(const program *made, const script *body, const op_spec *op)
{
    mask written = script_writes(made, body);
    need needed = op_rules[op->kind].need;
    if (needed == NEED_EDIT || needed == NEED_CREATE || needed == NEED_EXCLUSIVE ||
        (written & ~(body->split ? BITS(0, COMPONENTS) : 0)))
        return false;
    if (needed == NEED_VIEW)
        return op->type != body->view && !(made->views[op->type].types & written);
    if ((needed != NEED_READ && needed != NEED_WRITE) ||
        !(with_sources(made, BIT(op->type) | op->others) & written))
        return true;
    if (op->kind == OP_COLUMN || op->kind == OP_TALLY || is_query(op->kind) ||
        op->phase == BEFORE_LOOP)
        return false;
    return op->target == TARGET_SELF ||
           (op->kind == OP_GET && op->target == TARGET_PARENT && body->by_depth);
}

/* When a loop judges its tracking terms and flags its rows is unspecified, until it ends. */
static bool suits_loop(const program *made, const view_spec *view, const op_spec *op)
{
    need needed = op_rules[op->kind].need;
    mask written = needed == NEED_VIEW                           ? made->views[op->type].writes
                   : needed == NEED_WRITE || needed == NEED_EDIT ? BIT(op->type)
                                                                 : 0;
    if (HAS(view->types, DERIVED) && (written & with_sources(made, BIT(DERIVED))))
        return false;
    if (needed == NEED_VIEW)
        return !made->views[op->type].filters && !(made->views[op->type].writes & view->filters);
    if (needed == NEED_EDIT && !made->faulty &&
        ((BIT(op->type) | moved_with(made, op->type)) & view->types))
        return false;
    return (needed != NEED_WRITE && needed != NEED_EDIT) || !HAS(view->filters, op->type) ||
           (op->target == TARGET_SELF && !is_single(op->type));
}

/* It changes only local types, and moves the rows of no other. */
static bool suits_local_cursor(const program *made, const op_spec *op)
{
    need needed = op_rules[op->kind].need;
    mask local = local_types(made);
    if (needed == NEED_VIEW)
        return !(made->views[op->type].writes & ~local);
    if (needed == NEED_WRITE)
        return op->kind == OP_WRITE_RESOURCE || HAS(local, op->type);
    if (needed != NEED_EDIT && op->kind != OP_QUEUE_SET && op->kind != OP_QUEUE_DELETE)
        return needed < NEED_CREATE && needed != NEED_EMIT;
    return HAS(local, op->type) && !op->others && !moved_with(made, op->type);
}

static bool suits_actor(const program *made, int actor, const op_spec *op)
{
    const script *body = &made->scripts[actor];
    need needed = op_rules[op->kind].need;
    if (op->kind == OP_TRESPASS)
        return actor < SYSTEMS && !body->needs[NEED_EXCLUSIVE] &&
               !HAS(script_reads(made, body) | BIT(NODE), op->type);
    if (actor == CURSOR && made->local_cursor && !suits_local_cursor(made, op))
        return false;
    if (actor == OUTSIDE)
        return (op->kind < OP_READ_EVENTS || op->kind > OP_TRESPASS || op->kind == OP_TALLY) &&
               op->kind != OP_ADD && op->kind != OP_QUEUE_ATTACH &&
               (needed != NEED_VIEW || !made->views[op->type].filters);
    if (actor == CURSOR)
        return needed != NEED_CREATE && needed != NEED_EXCLUSIVE && op->kind != OP_ADD;
    if (actor >= FIRST_SET)
        return op->kind < OP_TRESPASS && (needed != NEED_VIEW || !made->views[op->type].writes);
    /* Whether an exclusive system's cancellation is queued depends on when dead timers go. */
    return (op->kind != OP_ADD && op->kind != OP_CANCEL) || !body->needs[NEED_EXCLUSIVE];
}

static bool script_is_legal(const program *made, int actor)
{
    const script *body = &made->scripts[actor];
    for (int i = 0; i < body->op_count; i++) {
        const op_spec *op = &body->ops[i];
        if (!suits_actor(made, actor, op) ||
            (script_is_split(body) && !suits_slices(made, body, op)) ||
            (op->phase == IN_LOOP && body->view != NONE &&
             !suits_loop(made, &made->views[body->view], op)) ||
            (op->kind == OP_SORT && HAS(moved_with(made, op->type), op->type)))
            return false;
    }
    return true;
}

static op_kind pick_op(maker *make)
{
    unsigned total = 0;
    for (int kind = 0; kind < OP_KINDS; kind++)
        total += make->weights[kind];
    int kind = 0;
    for (unsigned left = below(make, total); left >= make->weights[kind]; kind++)
        left -= make->weights[kind];
    return (op_kind)kind;
}

/* Only a group with no other inside it can be sorted. */
static bool choose_group(maker *make, op_spec *op)
{
    const program *made = make->made;
    if (!made->group_count)
        return false;
    op->group = (int)below(make, (unsigned)made->group_count);
    group_spec group = made->groups[op->group];
    op->type = pick(make, group.owned);
    op->others = group.owned | group.excluded;
    for (int i = 0; i < made->group_count; i++)
        if (i != op->group && is_within(made->groups[i], group))
            return false;
    return true;
}

static void try_op(maker *make, int actor)
{
    program *made = make->made;
    script *body = &made->scripts[actor];
    op_spec op = {.kind = pick_op(make)};
    const op_rule *rule = &op_rules[op.kind];
    bool loops = body->view != NONE || body->range;
    op.phase = loops && HAS(rule->phases, IN_LOOP) && (made->busy || one_in(make, 2))
                   ? IN_LOOP
                   : (phase)pick(make, rule->phases & ~(loops ? 0 : BIT(IN_LOOP)));
    op.target = one_in(make, 2) ? TARGET_SELF : (target)below(make, TARGETS);
    if (op.kind >= OP_SEND && one_in(make, 3))
        op.target = TARGET_PENDING;
    if (op.kind == OP_GET && body->by_depth && one_in(make, 2))
        op.target = TARGET_PARENT;
    if (op.target == TARGET_PARENT && made->flat)
        op.target = TARGET_LINK;
    if (rule->types)
        op.type = pick(make, rule->types & (rule->need == NEED_VIEW ? ~0U : make->usable));
    if (made->watched != NONE && HAS(rule->types, 0) && rule->need != NEED_VIEW && one_in(make, 3))
        op.type = made->watched == DERIVED ? 0 : made->watched;
    if (rule->need == NEED_CREATE || op.kind == OP_QUEUE_SPAWN)
        op.others = some_of(make, components(make), 4);
    if (is_query(op.kind)) {
        index_spec keys = made->index_count && !one_in(make, 4)
                              ? made->indexes[below(make, (unsigned)made->index_count)]
                              : make_keys(make);
        op.type = keys.kind;
        op.others = keys.keys | (one_in(make, 6) ? some_of(make, keyed_components(make), 1) : 0);
    }
    if (op.kind == OP_TALLY)
        op.type = made->watched;
    if ((op.kind == OP_SORT_GROUP && !choose_group(make, &op)) ||
        (op.kind == OP_POST && made->types[op.type].owns))
        return;
    op.rarity = rule->rarity * (1 + below(make, 2));
    if (op.phase == BEFORE_LOOP)
        op.rarity = rule->need == NEED_NOTHING || op.kind == OP_DRAIN ? 4 : 1 + below(make, 2);
    else if (made->busy && rule->need == NEED_COMMANDS)
        op.rarity = (op.rarity + 3) / 4;
    else if (op.phase == IN_LOOP && (made->calm || (make->large && is_dear(op.kind))))
        op.rarity *= make->large ? 128 : 16;
    body->ops[body->op_count++] = op;
    script_declare(body);
    if (!script_is_legal(made, actor) ||
        (actor < SYSTEMS && rule->need == NEED_EXCLUSIVE && !one_in(make, 2)))
        body->op_count--;
    script_declare(body);
}

static void choose_loop(maker *make, int actor)
{
    program *made = make->made;
    script *body = &made->scripts[actor];
    int view = (int)below(make, VIEWS);
    unsigned form = below(make, actor < SYSTEMS ? 12 : 6);
    if (form == 6)
        body->range = 1 + below(make, make->large ? 5000 : 24);
    else if (form && suits_actor(made, actor, &(op_spec){.kind = OP_COUNT, .type = view}))
        body->view = view;
    body->split = form > 6 && !(made->views[view].writes & ~components(make));
    body->by_depth = body->split && form == 7 && !made->flat;
    body->by_roster = form == 1 && actor != OUTSIDE;
    body->stop_after = form == 2 ? 1 + below(make, 20) : 0;
    if (script_is_split(body) && !one_in(make, make->large ? 2 : 8))
        body->grain = (1 + below(make, 8)) * (1 + made->population / 24) - below(make, 2);
}

void make_script(maker *make, int actor)
{
    script *body = &make->made->scripts[actor];
    unsigned most_tries = 10;
    /* Runs of plain systems with the same slices are what an executor likes to take short cuts on.
     */
    if (actor && actor < SYSTEMS && body[-1].split && one_in(make, 3)) {
        *body = body[-1];
        body->op_count = 0;
        most_tries = 2;
    } else if (!actor && make->made->busy) {
        /* Enough rows for a flush to be shared, whatever the views match. */
        body->range = make->made->population;
        body->ops[body->op_count++] = (op_spec){
            .kind = OP_QUEUE_SPAWN, .phase = IN_LOOP, .others = components(make), .rarity = 2};
    } else {
        choose_loop(make, actor);
    }
    script_declare(body);
    for (unsigned tries = below(make, most_tries); tries && body->op_count < OPS; tries--)
        try_op(make, actor);
}

void make_condition(maker *make, int actor)
{
    script *body = &make->made->scripts[actor];
    body->once = one_in(make, 8);
    body->every = one_in(make, 3) ? below(make, 4) : 0;
    body->awaited = one_in(make, 2) ? (int)below(make, VIEWS) : NONE;
    for (unsigned tries = below(make, 5); tries; tries--)
        try_op(make, actor);
}
