/* Making a program's views. */
#include "tests/model/maker.h"

static bool term_is_legal(const program *made, const view_spec *view, term_spec term)
{
    const type_spec *type = &made->types[term.type];
    bool writes = term.kind == TERM_WRITE || term.kind == TERM_WRITE_SOME;
    bool must_drive = !view->count || (view->count == 1 && term.presence == OR);
    if ((writes && (type->shape == SHAPE_TAG || HAS(BITS(NODE, DERIVED), term.type))) ||
        (term_is_filter(term.kind) && term.kind != TERM_MODIFIED && !type->tracks_inserted) ||
        (term_is_filter(term.kind) && term.kind != TERM_INSERTED && !type->tracks_modified) ||
        (term.presence == OPTIONAL && term.kind > TERM_WRITE_SOME &&
         (term.kind != TERM_WITH || !HAS(HIDERS, term.type))) ||
        (is_single(term.type) && (term.presence != REQUIRED || term.kind == TERM_WITHOUT)) ||
        (must_drive &&
         (is_single(term.type) || term.presence == OPTIONAL || term.kind == TERM_WITHOUT)))
        return false;
    if (term.kind == TERM_WITHOUT && HAS(view->vias | (view->parents ? BIT(NODE) : 0), term.type))
        return false;
    /* A derived column is computed ahead of the loop, so the view may not write its sources. */
    mask sources = with_sources(made, BIT(DERIVED));
    if (term.type == DERIVED
            ? term.kind != TERM_READ || term.presence != REQUIRED || (view->types & sources)
            : HAS(view->types, DERIVED) && HAS(sources, term.type))
        return false;
    for (int i = 0; i < view->count; i++) {
        const term_spec *other = &view->terms[i];
        bool columns = term.kind <= TERM_WRITE_SOME && other->kind <= TERM_WRITE_SOME;
        if (other->type == term.type && other->kind < TERM_PARENT &&
            (columns || term.kind == TERM_WITHOUT || other->kind == TERM_WITHOUT))
            return false;
    }
    return true;
}

static void add_term(const program *made, view_spec *view, term_spec term)
{
    if (made->calm && term.kind == TERM_WRITE)
        term.kind = TERM_MODIFIED;
    if (view->count == TERMS || !term_is_legal(made, view, term))
        return;
    view->terms[view->count++] = term;
    view->types |= with_sources(made, BIT(term.type));
    view->own |= with_sources(made, BIT(term.type)) & BITS(0, FIRST_UNIQUE);
    view->writes |= term.kind == TERM_WRITE || term.kind == TERM_WRITE_SOME ? BIT(term.type) : 0;
    view->order |= term.kind == TERM_ORDERED ? BIT(term.type) : 0;
    view->filters |= term_is_filter(term.kind) ? BIT(term.type) : 0;
}

static void add_parent_term(maker *make, view_spec *view)
{
    mask written = view->writes & components(make);
    bool optional = HAS(view->own, NODE) || one_in(make, 2);
    int type = pick(make, written && one_in(make, 2) ? written : keyed_components(make));
    view->terms[view->count++] = (term_spec){TERM_PARENT, optional ? OPTIONAL : REQUIRED, type, 0};
    view->parents |= BIT(type);
    view->types |= BIT(type) | BIT(NODE);
}

static void add_target_term(maker *make, view_spec *view)
{
    int via = pick(make, LINK_TYPES);
    bool optional = HAS(view->own, via) || one_in(make, 2);
    int type = pick(make, keyed_components(make));
    view->terms[view->count++] =
        (term_spec){TERM_TARGET, optional ? OPTIONAL : REQUIRED, type, via};
    view->targets |= BIT(type);
    view->vias |= BIT(via);
    view->types |= BIT(type) | BIT(via);
}

/* The components that are one integer. */
static mask integers(const maker *make)
{
    mask types = 0;
    for (int type = 0; type < make->made->components; type++)
        if (make->made->types[type].shape == SHAPE_KEY && !make->made->types[type].echoes)
            types |= BIT(type);
    return types;
}

static void add_inbox_term(maker *make, view_spec *view)
{
    int event = pick(make, make->usable & BITS(FIRST_EVENT, FLOAT_SUM));
    mask keys = integers(make) & ~view->types;
    term_spec *term = &view->terms[view->count++];
    *term = (term_spec){TERM_INBOX, one_in(make, 2) ? OPTIONAL : REQUIRED, event, 0};
    view->inboxes |= BIT(event);
    view->types |= BIT(event);
    if (!keys || one_in(make, 3))
        return;
    int key = pick(make, keys);
    int count = view->count;
    add_term(make->made, view, (term_spec){TERM_READ, REQUIRED, key, 0});
    if (view->count > count) {
        term->kind = TERM_INBOX_KEY;
        view->keys |= BIT(key);
    }
}

/* View 0 has no inbox term, so that the world always has a view to look at. */
static void try_distant_terms(maker *make, int number)
{
    const program *made = make->made;
    view_spec *view = &make->made->views[number];
    if (view->count && view->count < TERMS && !made->flat && one_in(make, made->wooded ? 4 : 32))
        add_parent_term(make, view);
    if (view->count && view->count < TERMS && made->linked && one_in(make, 10))
        add_target_term(make, view);
    if (made->ordering && !view->order && one_in(make, 3))
        add_term(made, view, (term_spec){TERM_ORDERED, REQUIRED, pick(make, components(make)), 0});
    if (view->count && (make->usable & HIDERS) && one_in(make, 10))
        add_term(made, view,
                 (term_spec){TERM_WITH, OPTIONAL, pick(make, make->usable & HIDERS), 0});
    if (view->count && view->count < TERMS && number && !made->bare &&
        one_in(make, made->postal ? 3 : 32))
        add_inbox_term(make, view);
}

/* All such views use the program's first type. The last type divides the even from the odd. */
static void add_dividing_terms(maker *make, int number)
{
    const program *made = make->made;
    view_spec *view = &make->made->views[number];
    int last = __builtin_popcount(components(make)) - 1;
    term_spec divider = {number % 2 ? TERM_WITHOUT : TERM_WITH, REQUIRED, last, 0};
    add_term(made, view, (term_spec){(term_kind)below(make, TERM_WITH), REQUIRED, 0, 0});
    if (made->components > 2 && one_in(make, 4)) {
        add_term(made, view, (term_spec){divider.kind, number % 2 ? REQUIRED : EITHER, 1, 0});
        divider.presence = number % 2 ? REQUIRED : OR;
    }
    add_term(made, view, divider);
}

static void make_view(maker *make, int number)
{
    const program *made = make->made;
    view_spec *view = &make->made->views[number];
    bool divided = made->confining && !one_in(make, made->piped ? 12 : 4);
    if (divided) {
        add_dividing_terms(make, number);
    } else if (made->group_count && one_in(make, 3)) {
        const group_spec *group = &made->groups[below(make, (unsigned)made->group_count)];
        for (int type = 0; type < COMPONENTS; type++)
            if (HAS(group->owned, type))
                add_term(made, view, (term_spec){(term_kind)below(make, 2), REQUIRED, type, 0});
        for (int type = 0; type < COMPONENTS; type++)
            if (HAS(group->excluded, type))
                add_term(made, view, (term_spec){TERM_WITHOUT, REQUIRED, type, 0});
    }
    unsigned tries = divided ? below(make, made->piped ? 2 : 3) : 1 + below(make, 5);
    for (; tries || !view->count; tries -= tries != 0) {
        term_spec term = {(term_kind)below(make, one_in(make, 3) ? 2 : TERM_ORDERED), REQUIRED, 0,
                          0};
        term.type =
            pick(make, one_in(make, 6) ? make->usable & BITS(NODE, FIRST_EVENT) : components(make));
        if (made->linked && one_in(make, 6))
            term.type = pick(make, LINK_TYPES);
        if (HAS(make->usable, DERIVED) && one_in(make, 6))
            term = (term_spec){TERM_READ, REQUIRED, DERIVED, 0};
        if (view->count && view->terms[view->count - 1].presence == EITHER)
            term.presence = OR;
        else if (one_in(make, 4))
            term.presence = one_in(make, 2) ? OPTIONAL : EITHER;
        add_term(made, view, term);
        try_distant_terms(make, number);
    }
    view->nested_from = (int)below(make, 4 * (unsigned)view->count);
    if (view->nested_from > view->count ||
        (view->nested_from < view->count && view->terms[view->nested_from].presence == OR) ||
        (view->nested_from && view->terms[view->nested_from - 1].kind == TERM_INBOX_KEY))
        view->nested_from = view->count;
}

void make_views(maker *make)
{
    for (int view = 0; view < VIEWS; view++)
        make_view(make, view);
}
