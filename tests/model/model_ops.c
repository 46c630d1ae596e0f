/* The model's answers to a script: logs, queries and direct changes. */
#include "tests/model/model.h"

#include <string.h>

static const note *next_note(model *world, int runner)
{
    const notes *list = &world->keel->of[runner];
    size_t *at = &world->positions[runner];
    while (*at < list->count && list->items[*at].kind >= NOTE_CHUNK)
        ++*at;
    return *at < list->count ? &list->items[*at] : NULL;
}

void model_note(model *world, int runner, int frame, unsigned kind, uint64_t seen)
{
    const note *actual = next_note(world, runner);
    note expected = {kind, (uint32_t)frame, seen};
    if (!actual || memcmp(actual, &expected, sizeof expected))
        trace_differ(world->keel, runner, world->positions[runner], actual, &expected);
    world->positions[runner]++;
}

bool model_peek(model *world, int runner, int frame, unsigned kind, uint64_t *seen)
{
    const note *next = next_note(world, runner);
    *seen = next ? next->seen : 0;
    return next && next->kind == kind && next->frame == (uint32_t)frame && !world->keel->fault[0];
}

static void take_note(call *self, unsigned kind, uint64_t seen)
{
    model_note(world_of(self), self->runner, self->stage->frame, kind, seen);
}

static void store(call *self, const row *at, int term, value item)
{
    model_write(world_of(self), at->entity, at->view->terms[term].type, item);
}

/* ---- Reading ---- */

static answer read_log(model *world, int runner, log_kind kind, const request *asked)
{
    const entries *log = &world->logs[kind][asked->type];
    size_t cap = world->source->types[asked->type].cap;
    size_t from = world->windows[runner].read[kind][asked->type];
    size_t end = kind == LOG_EVENTS ? world->starts[runner].read[kind][asked->type] : log->count;
    size_t newest = asked->kind == OP_READ_INBOX ? end : log->count;
    size_t missed = cap && newest - from > cap ? newest - from - cap : 0;
    answer given = {.number = missed};
    for (size_t i = from + missed; i < end; i++) {
        const entry *item = &log->items[i];
        if (asked->kind == OP_READ_INBOX && item->entity != asked->entity)
            continue;
        given.number = mix_value(mix(given.number, plain_handle(item->entity)), item->value);
        given.value = item->value;
    }
    return given;
}

static bool meets_query(model *world, const request *asked, handle entity)
{
    bool meets = model_cell(world, entity, asked->type);
    for (int type = 0; meets && type <= DERIVED; type++) {
        const cell *place = model_cell(world, entity, type);
        if (HAS(asked->others, type))
            meets = place && (asked->between ? place->value.key >= asked->value.key
                                             : place->value.key == asked->value.key);
    }
    return meets;
}

static bool is_in_group(model *world, const group_spec *group, handle entity)
{
    mask held = 0;
    for (int type = 0; type < COMPONENTS; type++)
        held |= model_cell(world, entity, type) ? BIT(type) : 0;
    return (held & (group->owned | group->excluded)) == group->owned;
}

static bool is_sought(model *world, const request *asked, handle entity)
{
    if (asked->kind == OP_GROUP_COUNT)
        return is_in_group(world, &world->source->groups[asked->group], entity);
    if (is_query(asked->kind) && model_is_hidden(world, entity, 0))
        return false;
    return asked->kind == OP_POPULATION || meets_query(world, asked, entity);
}

/* The ops that look at every entity. */
static answer survey(model *world, const request *asked)
{
    answer given = {.number = asked->kind == OP_QUERY_NEXT && model_find(world, asked->entity) &&
                              is_sought(world, asked, asked->entity)};
    for (size_t i = 1; i < world->records.count; i++) {
        handle entity = world->records.items[i].entity;
        if (!model_find(world, entity) || !is_sought(world, asked, entity))
            continue;
        if (asked->kind == OP_POPULATION || asked->kind == OP_GROUP_COUNT ||
            asked->kind == OP_QUERY_COUNT)
            given.number++;
        else if (asked->kind == OP_COLUMN)
            given.number += mix_value(entity, model_read(world, entity, asked->type));
        else if (asked->kind == OP_QUERY_COLLECT)
            given.number = mix(given.number, entity);
        else if (i > (uint32_t)asked->entity)
            return (answer){.value.link = entity, .number = given.number};
    }
    return given;
}

/* ---- Changing ---- */

value model_value_of(const model *world, const request *asked, int type)
{
    return model_fit(world, type,
                     asked->defaulted ? world->source->types[type].initial : asked->value);
}

handle model_spawn_with(model *world, const request *asked)
{
    handle entity = model_spawn(world);
    for (int type = 0; type < COMPONENTS; type++)
        if (HAS(BIT(asked->type) | asked->others, type))
            model_set(world, entity, type, model_value_of(world, asked, type));
    model_end_spawn(world, entity);
    return entity;
}

static handle clone(model *world, handle original)
{
    handle entity = model_spawn(world);
    for (int type = 0; type < DERIVED; type++)
        if (HAS(BITS(0, COMPONENTS) | HIDERS, type) && model_cell(world, original, type))
            model_set(world, entity, type, model_read(world, original, type));
    model_end_spawn(world, entity);
    return entity;
}

/* Whether inserting or removing a type would move rows under the loop. */
static bool is_held(const model_call *self, int type)
{
    const model *world = self->world;
    mask moved = BIT(type);
    for (int i = 0; i < world->source->group_count; i++) {
        const group_spec *group = &world->source->groups[i];
        if (HAS(world->groups, i) && HAS(group->owned | group->excluded, type))
            moved |= group->owned;
    }
    return moved & self->held;
}

/* Drains every row, or deletes some with one key, in the order in which Keel offers them. */
static void sift(call *self, const request *asked)
{
    model *world = world_of(self);
    view_spec all = {.terms = {{TERM_WITH, REQUIRED, asked->type, 0}}, .count = 1, .own = HIDERS};
    model_expect_rows(world, &all, self->runner);
    for (const record *found; (found = model_next_row(self));) {
        take_note(self, NOTE_ROW, found->entity);
        value item = found->cells[asked->type].value;
        take_note(self, NOTE_COLUMNS, mix_value(0, item));
        if (asked->kind == OP_DRAIN || (item.key == asked->value.key && found->entity % 3 == 0))
            model_remove(world, found->entity, asked->type, asked->kind == OP_RETAIN);
    }
    model_check_rows(world, self->runner, self->stage->frame);
    take_note(self, NOTE_END, 0);
}

static uint64_t sorted_keys(model *world, const request *asked)
{
    const group_spec *group = &world->source->groups[asked->group];
    uint64_t keys = 0;
    for (uint32_t key = 0; key < KEYS; key++) {
        for (size_t i = 1; i < world->records.count; i++) {
            handle entity = world->records.items[i].entity;
            const cell *place = model_cell(world, entity, asked->type);
            if (place && place->value.key == key &&
                (asked->kind == OP_SORT || is_in_group(world, group, entity)))
                keys = mix(keys, key);
        }
    }
    return keys;
}

static status attach_before(model *world, handle child, handle sibling)
{
    if (!model_find(world, child) || !model_find(world, sibling))
        return DEAD;
    handle parent = model_find(world, sibling)->parent;
    if (!parent)
        return MISSING;
    return child == sibling ? OK : model_attach(world, child, parent, sibling);
}

/* The ops on one entity, which is alive unless the type is a unique. */
static answer change(model_call *self, const request *asked)
{
    model *world = self->world;
    handle entity = asked->entity;
    const cell *place = model_cell(world, entity, asked->type);
    answer given = {0};
    switch (asked->kind) {
    case OP_OVERWRITE:
    case OP_SET:
        if (!place && is_held(self, asked->type))
            return (answer){.status = BUSY};
        model_set(world, entity, asked->type, model_value_of(world, asked, asked->type));
        break;
    case OP_OVERWRITE_IF_DIFFERENT:
        given.number = !place || mix_value(0, place->value) !=
                                     mix_value(0, model_fit(world, asked->type, asked->value));
        if (given.number)
            model_set(world, entity, asked->type, asked->value);
        break;
    case OP_DELETE:
    case OP_REMOVE:
        if (!place || is_held(self, asked->type))
            return (answer){.status = place ? BUSY : MISSING};
        if (asked->kind == OP_REMOVE)
            given.value = place->value;
        model_remove(world, entity, asked->type, asked->kind == OP_DELETE);
        break;
    case OP_DESPAWN:
        model_despawn(world, entity);
        break;
    case OP_DESPAWN_TREE:
        model_despawn_tree(world, entity);
        break;
    case OP_STRIP:
        model_strip(world, entity);
        break;
    case OP_CLONE:
        given.value.link = clone(world, entity);
        break;
    case OP_SET_NAME:
        given.status = model_set_name(world, entity, asked->name);
        break;
    case OP_DISABLE:
        model_disable(world, entity, asked->value.key);
        break;
    case OP_ATTACH:
        given.status = model_attach(world, entity, asked->other, 0);
        break;
    default:
        given.status = attach_before(world, entity, asked->other);
    }
    return given;
}

static void send(model_call *self, const request *asked)
{
    model *world = self->world;
    entry item = {asked->type, asked->entity, model_value_of(world, asked, asked->type),
                  self->number};
    if (asked->kind == OP_ADD)
        item.value = asked->value;
    if (self->call.runner == OUTSIDE || script_of(&self->call)->needs[NEED_EXCLUSIVE])
        PUSH(&world->logs[LOG_EVENTS][asked->type], item);
    else
        PUSH(&world->outbox, item);
}

/* By handle, a confined system reaches the rows that its loop yields, and none if it is split.
 * But a split one that names a component or link that it writes reaches its loop's row. */
static answer stray(model_call *self, const request *asked)
{
    model *world = self->world;
    const script *body = script_of(&self->call);
    if (!model_cell(world, asked->entity, asked->type))
        return (answer){.status = MISSING};
    const program *source = world->source;
    bool row_by_row = script_names(source, body) & script_writes(source, body) &
                      (BITS(0, COMPONENTS) | LINK_TYPES);
    if (body->split
            ? row_by_row && asked->entity == self->call.visited
            : model_matches(world, &source->views[body->view], asked->entity, self->call.runner))
        return (answer){.value = model_read(world, asked->entity, asked->type)};
    model_reach(world, FEATURE_STRAY_REFUSED, true);
    return (answer){.status = UNDECLARED};
}

/* Each copy is a command of its own. */
static answer queue_copies(model_call *self, const request *asked)
{
    model *world = self->world;
    for (size_t i = 0; i < asked->count; i++) {
        request one = request_for(asked, i);
        one.count = 1;
        PUSH(&world->commands, (command){one, self->call.runner, self->number, world->time});
    }
    self->spawns += asked->count;
    return (answer){.value.link = PENDING | (self->spawns - 1)};
}

static answer answer_for(model_call *self, const request *asked)
{
    model *world = self->world;
    int runner = self->call.runner;
    const view_spec *view = &world->source->views[asked->type % VIEWS];
    answer given = {0};
    switch (asked->kind) {
    case OP_GET:
    case OP_MUTATE:
        if (!model_cell(world, asked->entity, asked->type))
            return (answer){.status = MISSING};
        given.value = model_read(world, asked->entity, asked->type);
        model_reach(world, FEATURE_OWN_HANDLE,
                    script_of(&self->call)->confined &&
                        !HAS(script_of(&self->call)->needs[NEED_READ] |
                                 script_of(&self->call)->needs[NEED_WRITE],
                             asked->type));
        if (asked->kind == OP_MUTATE)
            model_write(world, asked->entity, asked->type, asked->value);
        return given;
    case OP_COUNT:
        return (answer){.number = model_count(world, view, runner)};
    case OP_LOOKUP:
        return (answer){.number = model_look_up(&self->call, view, asked->entity)};
    case OP_STRAY:
        return stray(self, asked);
    case OP_SET_MANY:
    case OP_DELETE_MANY:
    case OP_DESPAWN_MANY:
        return model_change_many(&self->call, asked);
    case OP_ACCUMULATE:
    case OP_ACCUMULATE_IN:
        PUSH(&world->amounts, *asked);
        return given;
    case OP_ALIVE:
        return (answer){.number = model_find(world, asked->entity) != NULL};
    case OP_COLUMN:
    case OP_POPULATION:
    case OP_GROUP_COUNT:
    case OP_QUERY_COUNT:
    case OP_QUERY_NEXT:
    case OP_QUERY_COLLECT:
        return survey(world, asked);
    case OP_READ_EVENTS:
    case OP_READ_INBOX:
        return read_log(world, runner, LOG_EVENTS, asked);
    case OP_READ_REMOVED:
        return read_log(world, runner, LOG_REMOVED, asked);
    case OP_READ_DELETED:
        return read_log(world, runner, LOG_DELETED, asked);
    case OP_TALLY:
        return (answer){.number = model_count_tally(world, asked, runner == OUTSIDE)};
    case OP_CLOCK:
        return model_read_clock(world, asked->timer);
    case OP_POST:
        return model_post(self, asked);
    case OP_CANCEL:
        if (runner == OUTSIDE)
            model_cancel(world, asked->timer);
        if (asked->timer.bits[0])
            break;
        return given;
    case OP_FAIL:
        return (answer){.status = FAILED, .number = (uint32_t)asked->value.data};
    case OP_TRESPASS:
        return (answer){.status = UNDECLARED};
    case OP_RETAIN:
    case OP_DRAIN:
        sift(&self->call, asked);
        return given;
    case OP_SORT:
    case OP_SORT_GROUP:
        return (answer){.number = sorted_keys(world, asked)};
    case OP_RESIZE:
        return given;
    case OP_SPAWN:
        return (answer){.value.link = model_spawn_with(world, asked)};
    case OP_SPAWN_MANY:
        for (size_t i = 0; i < asked->count; i++)
            given.number = mix(given.number, model_spawn_with(world, asked));
        return given;
    case OP_ADD:
    case OP_SEND:
    case OP_SEND_KEY:
        send(self, asked);
        return given;
    default:
        break;
    }
    if (op_rules[asked->kind].need == NEED_COMMANDS) {
        PUSH(&world->commands, (command){*asked, runner, self->number, world->time});
        given.value.link = asked->kind == OP_QUEUE_SPAWN ? PENDING | self->spawns++ : 0;
        return given;
    }
    bool unique = is_single(asked->type);
    return unique || model_find(world, asked->entity) ? change(self, asked)
                                                      : (answer){.status = DEAD};
}

/* Reactions, links, paths and prefabs. It passes any other op on. */
static answer answer_on_relations(model_call *self, const request *asked)
{
    model *world = self->world;
    int runner = self->call.runner;
    switch (asked->kind) {
    case OP_READ_DESPAWNED:
        return model_read_deaths(world, runner);
    case OP_READ_ENTERED:
        return world->reactions[runner][asked->type].entered;
    case OP_READ_LEFT:
        return world->reactions[runner][asked->type].left;
    case OP_TARGETS:
    case OP_SOURCES:
    case OP_GET_LINK:
    case OP_ALL_LINKS:
    case OP_OVERWRITE_LINK:
    case OP_SET_LINK:
    case OP_DELETE_LINK:
        model_reach(world, FEATURE_LINK_WRITTEN_BY_SLICE,
                    asked->kind == OP_OVERWRITE_LINK && script_of(&self->call)->split);
        return model_use_links(world, asked);
    case OP_SET_LINKS:
        return model_set_links(&self->call, asked);
    case OP_GET_NAME:
        return (answer){.number = model_name(world, asked->entity)};
    case OP_FIND:
        return model_follow_path(world, asked->entity, asked->path);
    case OP_PATH:
        return model_spell_path(world, asked->other, asked->entity);
    case OP_CREATE_PREFAB:
    case OP_INSTANTIATE:
        return model_copy_tree(world, asked);
    case OP_QUEUE_INSTANTIATE:
        return queue_copies(self, asked);
    default:
        return answer_for(self, asked);
    }
}

/* A dead entity or a missing component is an answer. Any other error fails the caller, as does an
 * override for a part that is not there. */
static answer perform(call *self, const request *asked)
{
    model_call *own = (model_call *)self;
    answer given = answer_on_relations(own, asked);
    if (given.status > (op_copies_tree(asked->kind) ? DEAD : MISSING) && own->failure.status == OK)
        own->failure = given;
    return given;
}

const ecs model_ecs = {take_note, perform, model_loop, store};
