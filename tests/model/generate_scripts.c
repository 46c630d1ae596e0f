/* Making the scripts of systems and conditions. */
#include "tests/model/maker.h"

/* Those that the model answers by a scan, and those that fail. */
static bool is_dear(op_kind kind)
{
    return is_query(kind) || kind == OP_READ_INBOX || kind == OP_FIND ||
           op_rules[kind].types == LINK_TYPES || op_rules[kind].need == NEED_NOTHING;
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

/* Confined systems mostly use the types of their own view, and may leave those undeclared. */
static void aim_at_view(maker *make, const script *body, op_spec *op)
{
    const view_spec *view = &make->made->views[body->view];
    bool writes = op->kind >= OP_MUTATE && op->kind <= OP_OVERWRITE_IF_DIFFERENT;
    mask types = (writes ? view->writes : view->own) & view->own & op_rules[op->kind].types;
    if (!types || (op->kind != OP_STRAY && ((!writes && op->kind != OP_GET) || one_in(make, 3))))
        return;
    op->type = pick(make, types);
    op->undeclared = op->kind != OP_STRAY && !body->split && !one_in(make, 4);
    if (op->undeclared)
        op->target = TARGET_SELF;
}

/* All the views that are divided use type 0. */
static bool may_spoil_pipeline(const program *made, const script *body)
{
    const mask *needs = body->needs;
    return HAS(script_names(made, body), 0) || needs[NEED_WRITE] || needs[NEED_INBOX] ||
           needs[NEED_REMOVED] || needs[NEED_DELETED] ||
           (needs[NEED_READ] & BITS(FIRST_EVENT, FLOAT_SUM));
}

static void try_op(maker *make, int runner)
{
    program *made = make->made;
    script *body = &made->scripts[runner];
    op_spec op = {.kind = pick_op(make)};
    const op_rule *rule = &op_rules[op.kind];
    bool loops = body->view != NONE || body->range;
    op.phase = loops && HAS(rule->phases, IN_LOOP) &&
                       (made->busy || script_is_cut_by_cost(body) || one_in(make, 2))
                   ? IN_LOOP
                   : (phase)pick(make, rule->phases & ~(loops ? 0 : BIT(IN_LOOP)));
    op.target = one_in(make, 2) ? TARGET_SELF : (target_kind)below(make, TARGETS);
    if (op.kind >= OP_SEND && one_in(make, 3))
        op.target = TARGET_PENDING;
    if (made->templated && op.kind >= OP_MUTATE && one_in(make, 8))
        op.target = TARGET_PREFAB;
    if (op.kind == OP_GET && body->by_depth && one_in(make, 2))
        op.target = TARGET_PARENT;
    if ((op.target == TARGET_PARENT && made->flat) ||
        (op.target == TARGET_PREFAB && !made->templated))
        op.target = TARGET_LINK;
    if (rule->types)
        op.type = pick(make, rule->types & (rule->need == NEED_VIEW ? ~0U : make->usable));
    if (made->watched != NONE && HAS(rule->types, 0) && rule->need != NEED_VIEW && one_in(make, 3))
        op.type = made->watched == DERIVED ? 0 : made->watched;
    if (op.kind == OP_ACCUMULATE && !HAS(numeric_components(make), op.type))
        op.type = pick(make, numeric_components(make));
    if (body->confined)
        aim_at_view(make, body, &op);
    /* A child inherits from a disabled tree. */
    if ((op.kind == OP_ATTACH || op.kind == OP_ATTACH_BEFORE) && made->disabling)
        op.others = BIT(DISABLED);
    if (rule->need == NEED_CREATE || op.kind == OP_QUEUE_SPAWN || op_copies_tree(op.kind))
        op.others = some_of(make, components(make), 4);
    if (is_query(op.kind)) {
        index_spec keys = made->index_count && !one_in(make, 4)
                              ? made->indexes[below(make, (unsigned)made->index_count)]
                              : make_keys(make);
        op.type = keys.kind;
        op.others = keys.keys | (one_in(make, 6) ? some_of(make, keyed_components(make), 1) : 0);
    }
    if (op.kind == OP_OVERWRITE_LINK && body->split)
        op.target = TARGET_SELF;
    if (op.kind == OP_TALLY)
        op.type = made->watched;
    if ((op.kind == OP_SORT_GROUP && !choose_group(make, &op)) ||
        (op.kind == OP_POST && made->types[op.type].owns))
        return;
    op.rarity = rule->rarity * (1 + below(make, 2));
    if (op.phase == BEFORE_LOOP)
        op.rarity = rule->need == NEED_NOTHING || op.kind == OP_DRAIN ? 4 : 1 + below(make, 2);
    else if (make->large && (op_copies_tree(op.kind) || op.kind == OP_QUEUE_SET_NAME))
        op.rarity *= 16;
    else if (made->busy && rule->need == NEED_COMMANDS)
        op.rarity = (op.rarity + 3) / 4;
    else if (op.phase == IN_LOOP && (made->calm || (make->large && is_dear(op.kind))))
        op.rarity *= make->large ? 128 : 16;
    bool was_cut_by_cost = script_is_cut_by_cost(body);
    body->ops[body->op_count++] = op;
    script_declare(body);
    if (!script_is_legal(made, runner) ||
        (was_cut_by_cost && !script_is_cut_by_cost(body) && !one_in(make, made->piped ? 24 : 6)) ||
        (made->piped && body->never_fails && may_spoil_pipeline(made, body) && !one_in(make, 6)) ||
        (runner < SYSTEMS && rule->need == NEED_EXCLUSIVE && !one_in(make, 2)))
        body->op_count--;
    script_declare(body);
}

static void choose_loop(maker *make, int runner)
{
    program *made = make->made;
    script *body = &made->scripts[runner];
    int view = (int)below(make, VIEWS);
    unsigned form = below(make, runner < SYSTEMS ? 12 : 6);
    if (runner < SYSTEMS && made->wooded && one_in(make, 2))
        form = 7;
    else if (runner < SYSTEMS && made->confining && below(make, 3) < (made->piped ? 2U : 1U))
        form = 8;
    if (form == 6)
        body->range = 1 + below(make, make->large ? 5000 : 24);
    else if (form && op_suits_runner(made, runner, &(op_spec){.kind = OP_COUNT, .type = view}))
        body->view = view;
    body->split =
        form > 6 && !(made->views[view].writes & (made->views[view].targets | ~components(make)));
    body->by_depth = body->split && !made->flat &&
                     (form == 7 || (made->views[view].writes & made->views[view].parents));
    body->by_roster = form == 1 && runner != OUTSIDE;
    body->confined = runner < SYSTEMS && body->view != NONE && !body->by_depth &&
                     (made->confining ? !one_in(make, 6) : one_in(make, 8));
    body->never_fails = body->confined && !one_in(make, made->piped ? 12 : 3);
    body->stop_after = form == 2 ? 1 + below(make, 20) : 0;
    if (script_is_split(body) && !one_in(make, make->large ? 2 : 8) &&
        (!body->confined || one_in(make, made->piped ? 12 : 4)))
        body->grain = (1 + below(make, 8)) * (1 + made->population / 24) - below(make, 2);
}

void make_script(maker *make, int runner)
{
    script *body = &make->made->scripts[runner];
    unsigned most_tries = 10;
    /* Runs of plain systems with the same slices are what an executor likes to take short cuts on.
     */
    if (runner && runner < SYSTEMS && body[-1].split &&
        (make->made->piped && body[-1].never_fails ? !one_in(make, 3) : one_in(make, 3))) {
        *body = body[-1];
        body->op_count = 0;
        most_tries = 2;
        int other = (int)below(make, VIEWS);
        const view_spec *view = &make->made->views[other];
        if (body->confined && !(view->writes & (view->parents | view->targets | ~components(make))))
            body->view = other;
    } else if (!runner && make->made->busy) {
        /* Enough rows for a flush to be shared, whatever the views match. */
        body->range = make->made->population;
        body->ops[body->op_count++] = (op_spec){
            .kind = OP_QUEUE_SPAWN, .phase = IN_LOOP, .others = components(make), .rarity = 2};
    } else {
        choose_loop(make, runner);
    }
    for (int type = 0; type < COMPONENTS; type++)
        body->folds[type] = (fold)below(make, FOLDS);
    script_declare(body);
    if (make->made->faulty && body->never_fails && script_is_cut_by_cost(body) && one_in(make, 4))
        body->ops[body->op_count++] = (op_spec){.kind = OP_FAIL, .phase = IN_LOOP, .rarity = 24};
    if (make->made->confining && body->confined && one_in(make, 2))
        most_tries = 3;
    for (unsigned tries = below(make, most_tries); tries && body->op_count < OPS; tries--)
        try_op(make, runner);
}

void make_condition(maker *make, int runner)
{
    script *body = &make->made->scripts[runner];
    body->once = one_in(make, 8);
    body->every = one_in(make, 3) ? below(make, 4) : 0;
    body->awaited = one_in(make, 2) ? (int)below(make, VIEWS) : NONE;
    for (unsigned tries = below(make, 5); tries; tries--)
        try_op(make, runner);
}
