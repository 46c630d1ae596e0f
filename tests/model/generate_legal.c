/* Which ops a script may have: those whose result Keel promises. */
#include "tests/model/maker.h"

/* The types whose rows may move when `type` is edited. */
static mask moved_with(const program *made, int type)
{
    mask types = 0;
    for (int i = 0; i < made->group_count; i++)
        if (HAS(made->groups[i].owned | made->groups[i].excluded, type))
            types |= made->groups[i].owned;
    return types;
}

static mask writable_by_slices(const program *made)
{
    mask types = BITS(0, COMPONENTS);
    for (int type = FIRST_LINK; type < NAMED; type++)
        types |= made->types[type].symmetric ? 0 : BIT(type);
    return types;
}

/* Slices may touch what they write only in their own rows, or read it in their parents'. */
static bool suits_slices(const program *made, const script *body, const op_spec *op)
{
    mask written = script_writes(made, body);
    need needed = op_rules[op->kind].need;
    if (needed == NEED_EDIT || needed == NEED_CREATE || needed == NEED_EXCLUSIVE ||
        (written & ~(body->split ? writable_by_slices(made) : 0)))
        return false;
    if (needed == NEED_VIEW)
        return op->type != body->view && !(made->views[op->type].types & written);
    if ((needed != NEED_READ && needed != NEED_WRITE) ||
        !(with_sources(made, BIT(op->type) | op->others) & written))
        return true;
    if (op->kind == OP_COLUMN || op->kind == OP_SOURCES || op->kind == OP_TALLY ||
        is_query(op->kind) || op->phase == BEFORE_LOOP)
        return false;
    return op->target == TARGET_SELF ||
           (op->kind == OP_GET && op->target == TARGET_PARENT && body->by_depth);
}

/* When a loop judges its tracking terms, reads its keys and flags its rows is unspecified, until it
 * ends. */
static bool suits_loop(const program *made, const script *body, const op_spec *op)
{
    const view_spec *view = &made->views[body->view];
    need needed = op_rules[op->kind].need;
    mask written = needed == NEED_VIEW                           ? made->views[op->type].writes
                   : needed == NEED_WRITE || needed == NEED_EDIT ? BIT(op->type)
                                                                 : 0;
    if (HAS(view->types, DERIVED) && (written & with_sources(made, BIT(DERIVED))))
        return false;
    if ((written & view->keys) && (op->target != TARGET_SELF || body->by_roster))
        return false;
    if (needed == NEED_VIEW)
        return !made->views[op->type].filters && !(made->views[op->type].writes & view->filters);
    if (written & LINK_TYPES & (needed == NEED_EDIT ? view->types : view->filters))
        return false;
    if (needed == NEED_EDIT && !made->faulty &&
        ((BIT(op->type) | moved_with(made, op->type)) & view->types))
        return false;
    return (needed != NEED_WRITE && needed != NEED_EDIT) || !HAS(view->filters, op->type) ||
           (op->target == TARGET_SELF && !is_single(op->type));
}

static bool suits_confinement(const program *made, const script *body, const op_spec *op)
{
    const view_spec *view = &made->views[body->view];
    need needed = op_rules[op->kind].need;
    bool of_own_row = op->target == TARGET_SELF && op->phase != BEFORE_LOOP;
    if (op->kind == OP_STRAY)
        return HAS(view->own & ~script_names(made, body), op->type);
    /* The row must still be one that the loop would yield. */
    if (op->undeclared)
        return of_own_row && !body->split && !view->keys && !body->needs[NEED_EDIT];
    if (needed == NEED_EXCLUSIVE || (op_reacts(op->kind) && op->type == body->view))
        return false;
    bool by_handle = needed == NEED_READ || needed == NEED_WRITE;
    return !body->split || !by_handle || op->phase == IN_LOOP ||
           !(with_sources(made, BIT(op->type)) & script_writes(made, body));
}

/* No state goes from one row to the next. The model does not know which row fails first, so all
 * fail in one way. */
static bool suits_any_cut(const script *body, const op_spec *op)
{
    for (const op_spec *other = body->ops; other < op; other++)
        if (op_rules[op->kind].need == NEED_NOTHING && op_rules[other->kind].need == NEED_NOTHING)
            return false;
    /* In a pipeline, the message of a refusal may name any of the rows that had one. */
    return op->phase == IN_LOOP && (op->kind != OP_STRAY || !body->never_fails);
}

/* Slices may write a type that they read of parents only by depth. */
static bool loop_is_legal(const program *made, const script *body)
{
    if (!body->split)
        return true;
    const view_spec *view = &made->views[body->view];
    mask written = script_writes(made, body);
    return !(written & (view->targets | (body->by_depth ? 0 : view->parents)));
}

/* It changes only local types, and moves the rows of no other. */
static bool suits_local_cursor(const program *made, const op_spec *op)
{
    need needed = op_rules[op->kind].need;
    mask local = local_types(made);
    if (needed == NEED_VIEW)
        return !(made->views[op->type].writes & ~local);
    if (needed == NEED_WRITE || needed == NEED_ACCUMULATE)
        return op->type >= FIRST_RESOURCE || HAS(local, op->type);
    if (needed != NEED_EDIT && op->kind != OP_QUEUE_SET && op->kind != OP_QUEUE_DELETE)
        return needed < NEED_CREATE && needed != NEED_EMIT;
    return HAS(local, op->type) && !op->others && !moved_with(made, op->type);
}

static bool may_fail_flush(op_kind kind)
{
    return kind == OP_QUEUE_ATTACH || kind == OP_QUEUE_SET_NAME || kind == OP_QUEUE_INSTANTIATE;
}

bool op_suits_runner(const program *made, int runner, const op_spec *op)
{
    const script *body = &made->scripts[runner];
    need needed = op_rules[op->kind].need;
    if (op->kind == OP_TRESPASS)
        return runner < SYSTEMS && !body->needs[NEED_EXCLUSIVE] &&

               !HAS(script_reads(made, body) | body->needs[NEED_ACCUMULATE] | BIT(NODE), op->type);
    if (op->kind == OP_STRAY)
        return body->confined;
    if (op_reacts(op->kind) && (made->views[op->type].filters | made->views[op->type].inboxes))
        return false;
    if (runner == CURSOR && made->local_cursor && !suits_local_cursor(made, op))
        return false;
    if (runner == OUTSIDE)
        return (op->kind < OP_READ_EVENTS || op->kind > OP_TRESPASS || op->kind == OP_TALLY) &&
               op->kind != OP_ADD && !may_fail_flush(op->kind) && needed != NEED_ACCUMULATE &&
               (needed != NEED_VIEW ||
                !(made->views[op->type].filters | made->views[op->type].inboxes));
    if (runner == CURSOR)
        return needed != NEED_CREATE && needed != NEED_EXCLUSIVE && op->kind != OP_ADD;
    if (runner >= FIRST_SET)
        return op->kind < OP_TRESPASS && (needed != NEED_VIEW || !made->views[op->type].writes);
    /* Whether an exclusive system's cancellation is queued depends on when dead timers go. */
    return (op->kind != OP_ADD && op->kind != OP_CANCEL) || !body->needs[NEED_EXCLUSIVE];
}

bool script_is_legal(const program *made, int runner)
{
    const script *body = &made->scripts[runner];
    for (int i = 0; i < body->op_count; i++) {
        const op_spec *op = &body->ops[i];
        if (!op_suits_runner(made, runner, op) ||
            (script_is_split(body) && !suits_slices(made, body, op)) ||
            (op->phase == IN_LOOP && body->view != NONE && !suits_loop(made, body, op)) ||
            (body->confined && !suits_confinement(made, body, op)) ||
            (script_is_cut_by_cost(body) && !suits_any_cut(body, op)) ||
            (op->kind == OP_SORT && HAS(moved_with(made, op->type), op->type)))
            return false;
    }
    return loop_is_legal(made, body);
}
