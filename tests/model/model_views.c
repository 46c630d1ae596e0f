/* The model's views: which entities match, and loops over them. */
#include "tests/model/model.h"

#include <string.h>

void model_sort_mail(model *world, int runner)
{
    const program *source = world->source;
    mask reads = script_reads(source, &source->scripts[runner]);
    for (int type = FIRST_EVENT; type < FLOAT_SUM; type++) {
        if (!HAS(reads, type))
            continue;
        value *keyed = world->keyed_mail[type - FIRST_EVENT];
        memset(keyed, 0, KEYS * sizeof *keyed);
        for (size_t i = 0; i < world->records.count; i++)
            world->records.items[i].mail[type - FIRST_EVENT] = (value){0};
        const entries *log = &world->logs[LOG_EVENTS][type];
        size_t from = world->windows[runner].read[LOG_EVENTS][type];
        size_t cap = source->types[type].cap;
        for (size_t i = cap && log->count - from > cap ? log->count - cap : from; i < log->count;
             i++) {
            const entry *event = &log->items[i];
            record *owner = model_find(world, event->entity);
            value *mail = owner                  ? &owner->mail[type - FIRST_EVENT]
                          : event->entity < KEYS ? &keyed[event->entity]
                                                 : NULL;
            if (mail)
                *mail = add_to_mail(*mail, event->value);
        }
    }
}

/* Its key is the number of events. */
static value mail_of(model *world, const term_spec *term, handle entity)
{
    if (term->kind == TERM_INBOX)
        return model_find(world, entity)->mail[term->type - FIRST_EVENT];
    const cell *key = model_cell(world, entity, term[1].type);
    return key ? world->keyed_mail[term->type - FIRST_EVENT][key->value.key] : (value){0};
}

static cell *cell_of(model *world, const term_spec *term, handle entity)
{
    if (term->kind == TERM_TARGET) {
        const link_list *links = model_targets(world, entity, term->via);
        return links->count ? model_cell(world, links->items[0].other, term->type) : NULL;
    }
    return model_cell(world, term->kind == TERM_PARENT ? model_find(world, entity)->parent : entity,
                      term->type);
}

static bool term_holds(model *world, const term_spec *term, handle entity, uint64_t since)
{
    if (term->kind >= TERM_INBOX)
        return term->presence == OPTIONAL || mail_of(world, term, entity).key;
    const cell *place = cell_of(world, term, entity);
    if (!place)
        return term->kind == TERM_WITHOUT || term->presence == OPTIONAL;
    switch (term->kind) {
    case TERM_WITHOUT:
        return false;
    case TERM_INSERTED:
        return place->inserted > since;
    case TERM_MODIFIED:
        return place->modified > since;
    case TERM_CHANGED:
        return place->inserted > since || place->modified > since;
    default:
        return true;
    }
}

bool model_matches(model *world, const view_spec *view, handle entity, int runner)
{
    uint64_t since = world->windows[runner].since;
    bool holds = model_find(world, entity);
    for (int i = 0; i < view->count; i++) {
        if (view->terms[i].presence == OR)
            holds = holds || term_holds(world, &view->terms[i], entity, since);
        else if (holds)
            holds = term_holds(world, &view->terms[i], entity, since);
        else
            return false;
    }
    bool hidden = holds && model_is_hidden(world, entity, view->own);
    model_reach(world, FEATURE_HIDDEN, hidden);
    return holds && !hidden;
}

size_t model_count(model *world, const view_spec *view, int runner)
{
    size_t count = 0;
    for (size_t i = 1; i < world->records.count; i++)
        count += model_matches(world, view, world->records.items[i].entity, runner);
    for (int i = 0; count && i < view->count; i++)
        model_reach(world,
                    runner >= FIRST_SET && runner < CURSOR ? FEATURE_MAIL_AWAITED
                                                           : FEATURE_MAIL_COUNTED,
                    view->terms[i].kind >= TERM_INBOX && view->terms[i].presence == REQUIRED);
    return count;
}

void model_expect_rows(model *world, const view_spec *view, int runner)
{
    for (record *at = world->records.items; at < world->records.items + world->records.count; at++)
        at->due = model_matches(world, view, at->entity, runner);
    world->last_parent = 0;
}

void model_check_rows(model *world, int runner, int frame)
{
    for (size_t i = 1; i < world->records.count; i++)
        if (world->records.items[i].due)
            trace_fault(world->keel, "frame %d, %s: entity %zu was not visited", frame,
                        runner_name(runner), i);
}

static value open_mail(call *self, const term_spec *term, handle entity)
{
    model *world = world_of(self);
    value mail = mail_of(world, term, entity);
    mask *readers = &world->mail_readers[term->type - FIRST_EVENT];
    *readers |= mail.key && self->runner < SYSTEMS ? BIT(self->runner) : 0;
    model_reach(world, FEATURE_MAIL_SHARED, *readers & (*readers - 1));
    model_reach(world, term->kind == TERM_INBOX ? FEATURE_MAIL : FEATURE_KEYED_MAIL, mail.key);
    model_reach(world, FEATURE_NO_MAIL, !mail.key);
    return mail;
}

/* Yielding a row flags the columns that are written whole. */
static row yield_row(call *self, const view_spec *view, handle entity)
{
    model *world = world_of(self);
    row at = {.view = view, .entity = entity};
    model_reach(world, FEATURE_HIDDEN_ROW, model_is_hidden(world, entity, 0));
    model_reach(world, FEATURE_LINK_TRACKED,
                (view->filters & LINK_TYPES) && world->windows[self->runner].since);
    for (int i = 0; i < view->count; i++) {
        const term_spec *term = &view->terms[i];
        cell *place = cell_of(world, term, entity);
        if (term->kind >= TERM_INBOX) {
            at.columns[i] = open_mail(self, term, entity);
        } else if (place && term->kind == TERM_PARENT) {
            at.columns[i] = place->value;
            model_reach(world, FEATURE_PARENT, true);
            model_reach(world, FEATURE_PARENT_WRITTEN,
                        script_of(self)->by_depth && place->modified == world->clock);
        } else if (place && term->kind == TERM_TARGET) {
            at.columns[i] = place->value;
            model_reach(world, FEATURE_TARGET, true);
        } else if (place && term->kind <= TERM_WRITE_SOME) {
            at.columns[i] = model_read(world, entity, term->type);
            if (term->kind == TERM_WRITE)
                place->modified = world->clock;
        } else {
            continue;
        }
        at.present |= BIT(i);
    }
    return at;
}

static bool has_mail(const row *at)
{
    for (int i = 0; i < at->view->count; i++)
        if (at->view->terms[i].kind >= TERM_INBOX && at->columns[i].key)
            return true;
    return false;
}

/* Unless the world arranges its rows or the view orders them, siblings come together and in their
 * order. */
static bool suits_depth(model_call *self, const record *found)
{
    model *world = self->world;
    handle previous = world->last_parent;
    world->last_parent = found->parent;
    if (model_depth(world, found->entity) != self->depth)
        return false;
    model_reach(world, FEATURE_DEPTHS_ARRANGED, world->source->auto_group && self->depth);
    return world->source->auto_group || world->source->views[script_of(&self->call)->view].order ||
           !found->parent ||
           (model_first_due_child(world, found->parent) == found->entity &&
            (previous == found->parent || !model_first_due_child(world, previous)));
}

record *model_next_row(call *self)
{
    model *world = world_of(self);
    handle entity;
    if (!model_peek(world, self->runner, self->stage->frame, NOTE_ROW, &entity))
        return NULL;
    record *found = model_find(world, entity);
    if (found && found->due &&
        (!script_of(self)->by_depth || suits_depth((model_call *)self, found))) {
        found->due = false;
        return found;
    }
    trace_fault(world->keel, "frame %d, %s: entity %u is not due", self->stage->frame,
                runner_name(self->runner), (uint32_t)entity);
    return NULL;
}

void model_loop(call *self)
{
    model *world = world_of(self);
    const script *body = script_of(self);
    const view_spec *view = &world->source->views[body->view];
    if (!body->split)
        model_expect_rows(world, view, self->runner);
    ((model_call *)self)->held = view->types;
    model_reach(world, FEATURE_ORDERED,
                view->order && view->own != view->order && !body->by_roster);
    bool going = true;
    for (size_t i = 0; body->by_roster && i < ROSTER; i++) {
        const record *found = model_find(world, self->stage->roster[i]);
        if (found && found->due) {
            row at = yield_row(self, view, found->entity);
            model_reach(world, FEATURE_MAIL_IN_LIST, has_mail(&at));
            script_visit(self, &at);
        }
    }
    for (const record *found; !body->by_roster && going && (found = model_next_row(self));) {
        row at = yield_row(self, view, found->entity);
        going = script_visit(self, &at);
    }
    if (going && !body->split && !body->by_roster)
        model_check_rows(world, self->runner, self->stage->frame);
    ((model_call *)self)->held = 0;
}

bool model_look_up(call *self, const view_spec *view, handle entity)
{
    if (!model_matches(world_of(self), view, entity, self->runner))
        return false;
    row at = yield_row(self, view, entity);
    model_reach(world_of(self), FEATURE_MAIL_IN_LOOKUP, has_mail(&at));
    return script_use_columns(self, &at);
}
