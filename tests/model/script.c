/* The interpreter of scripts. */
#include "tests/model/script.h"

#include <math.h>

enum {
    BLOCK_ROWS = 64
};

typedef union number {
    uint64_t bits;
    double real;
} number;

uint64_t combine_parts(int type, uint64_t total, uint64_t part)
{
    if (type == HASH_CHAIN)
        return mix(total, part);
    return (number){.real = (number){total}.real + (number){part}.real}.bits;
}

/* The terms of the sum are of all sizes, so that each addition rounds. */
uint64_t add_to_part(int type, uint64_t part, uint64_t amount)
{
    number term = {.real = (double)(amount >> amount % 32)};
    return combine_parts(type, part, term.bits);
}

static void observe(call *self, unsigned kind, uint64_t seen)
{
    self->word = mix(self->word, seen);
    self->ecs->note(self, kind, seen);
}

static void see_link(call *self, handle link)
{
    if (link && !(link & PENDING))
        self->link = link;
}

answer script_ask(call *self, const request *asked)
{
    answer given = self->ecs->perform(self, asked);
    observe(self, asked->kind, mix_value(given.number, given.value) << 4 | given.status);
    see_link(self, given.value.link);
    return given;
}

/* As a double, its data has either sign and lies between 2 and 2^17, so that sums round. */
value script_make_value(call *self, bool may_be_pending)
{
    uint64_t bits = (script_draw(self, UINT64_MAX) & 0x80ffffffffffffffU) | 0x4000000000000000U;
    handle link = may_be_pending && self->pending && bits % 3 ? self->pending : script_anyone(self);
    return (value){(uint32_t)(bits >> 8) % KEYS, bits, link};
}

static handle find_target(call *self, const op_spec *op, handle subject)
{
    switch (op->target) {
    case TARGET_PARENT:
        return script_ask(self, &(request){.kind = OP_GET, .type = NODE, .entity = subject})
            .value.link;
    case TARGET_LINK:
        return self->link;
    case TARGET_ROSTER:
        return script_anyone(self);
    case TARGET_PREFAB:
        return self->stage->templates[script_draw(self, TEMPLATES)];
    case TARGET_PENDING:
        return op->kind >= OP_SEND && self->pending ? self->pending : subject;
    default:
        return subject;
    }
}

/* Parents have lower indices than their children, unless cycles are wanted. */
static void choose_parent(call *self, request *asked)
{
    asked->other = script_draw(self, 8) ? asked->value.link : 0;
    if (self->stage->source->faulty && !script_draw(self, 4))
        return;
    if ((asked->entity | asked->other) & PENDING
            ? asked->entity == asked->other
            : (uint32_t)asked->other >= (uint32_t)asked->entity)
        asked->other = 0;
}

static void choose_timer(call *self, request *asked)
{
    unsigned unit = has_half_steps(self->stage->source) ? 1 : 2;
    asked->delay = unit * (unsigned)script_draw(self, 6 / unit + 1);
    asked->period = script_draw(self, 4) ? 0 : unit * (1 + (unsigned)script_draw(self, 4 / unit));
    asked->phase = asked->value.data >> 20 & 1 ? 0 : (int)((asked->value.data >> 21) % 3) - 1;
    asked->passive = (asked->value.data >> 16) % 8 == 0;
    asked->timer =
        script_draw(self, 2) ? self->timer : self->stage->timers[script_draw(self, KEPT_TIMERS)];
}

/* Keys stay below KEYS in components. A minimum or a maximum must pass over a NaN. */
static void choose_amount(call *self, request *asked)
{
    const program *source = self->stage->source;
    int type = asked->kind == OP_ACCUMULATE ? asked->type : source->array_type;
    if (script_of(self)->folds[type] != FOLD_SUM) {
        if (!script_draw(self, 16))
            asked->value.data = source->types[type].real ? (number){.real = NAN}.bits : 0;
        return;
    }
    if (asked->kind == OP_ACCUMULATE)
        asked->value.key = 0;
    asked->defaulted &= !source->types[type].initial.key;
}

static void use_resource(call *self, const request *asked)
{
    uint64_t *resource = &self->stage->resources[asked->type - FIRST_RESOURCE];
    element *cell = &self->stage->arrays[asked->type - FIRST_RESOURCE][asked->place % CELLS];
    observe(self, asked->kind, mix(*resource + cell->key, cell->data));
    if (asked->kind == OP_WRITE_RESOURCE) {
        *resource = self->word;
        *cell = (element){.data = asked->value.data, .key = (uint8_t)asked->value.key};
    }
}

static bool makes_entities(op_kind kind)
{
    return op_rules[kind].need == NEED_CREATE || kind == OP_CLONE || kind == OP_QUEUE_SPAWN ||
           op_copies_tree(kind);
}

static void perform(call *self, const op_spec *op, handle subject)
{
    if (script_draw(self, op->rarity) || (makes_entities(op->kind) && self->stage->crowded))
        return;
    if (op->kind == OP_SORT_GROUP &&
        !HAS(self->stage->source->frames[self->stage->frame].groups, op->group))
        return;
    request asked = {.kind = op->kind, .type = op->type, .others = op->others, .group = op->group};
    asked.entity = find_target(self, op, subject);
    asked.value = script_make_value(self, op->kind >= OP_SEND);
    asked.defaulted = !script_draw(self, 8);
    asked.between = asked.value.data >> 16 & 1;
    asked.count = (asked.value.data >> 20) % MOST_AT_ONCE;
    asked.route = (route)((asked.value.data >> 24) % ROUTES);
    asked.place = (asked.value.data >> 32) % (1U << 16);
    if (op->kind == OP_READ_RESOURCE || op->kind == OP_WRITE_RESOURCE) {
        use_resource(self, &asked);
        return;
    }
    if (op_rules[op->kind].need == NEED_ACCUMULATE)
        choose_amount(self, &asked);
    if (op->kind == OP_DESPAWN_MANY)
        asked.count /= 2;
    if (op->kind == OP_FAIL && script_is_cut_by_cost(script_of(self)))
        asked.value.data = (uint64_t)self->runner;
    if (op->kind == OP_SEND_KEY || (op->kind == OP_READ_INBOX && asked.defaulted))
        asked.entity = asked.value.key;
    else if (is_single(op->type) && !HAS(BITS(FIRST_EVENT, FLOAT_SUM), op->type))
        asked.entity = 0;
    if (op->kind == OP_ATTACH || op->kind == OP_ATTACH_BEFORE || op->kind == OP_QUEUE_ATTACH)
        choose_parent(self, &asked);
    if (op->kind == OP_OVERWRITE || op->kind == OP_OVERWRITE_IF_DIFFERENT) {
        answer old =
            script_ask(self, &(request){.kind = OP_GET, .type = op->type, .entity = asked.entity});
        if (old.status != OK)
            return;
        if (asked.between)
            asked.value = old.value;
    }
    if (op->kind == OP_POST || op->kind == OP_CANCEL)
        choose_timer(self, &asked);
    if (!script_choose_relation(self, &asked))
        return;
    answer given = script_ask(self, &asked);
    if (op->kind == OP_QUEUE_SPAWN || op->kind == OP_QUEUE_INSTANTIATE)
        self->pending = given.value.link;
    if (op->kind == OP_CREATE_PREFAB && self->runner == OUTSIDE && given.status == OK)
        self->stage->templates[script_draw(self, TEMPLATES)] = given.value.link;
    if (op->kind == OP_POST)
        self->timer = given.timer;
    if (op->kind == OP_POST && self->runner == OUTSIDE)
        self->stage->timers[script_draw(self, KEPT_TIMERS)] = given.timer;
}

static void perform_phase(call *self, phase now, handle subject)
{
    const script *body = script_of(self);
    for (int i = 0; i < body->op_count; i++)
        if (body->ops[i].phase == now)
            perform(self, &body->ops[i], subject);
}

bool script_use_columns(call *self, const row *at)
{
    uint64_t seen = at->present;
    for (int term = 0; term < at->view->count; term++) {
        if (HAS(at->present, term)) {
            seen = mix_value(seen, at->columns[term]);
            see_link(self, at->columns[term].link);
        }
    }
    observe(self, NOTE_COLUMNS, seen);
    uint64_t rarity = self->stage->source->calm ? self->stage->source->population : 4;
    for (int term = 0; term < at->view->count; term++) {
        term_kind kind = at->view->terms[term].kind;
        if (HAS(at->present, term) &&
            (kind == TERM_WRITE ? script_draw(self, 4)
                                : kind == TERM_WRITE_SOME && !script_draw(self, rarity)))
            self->ecs->store(self, at, term, script_make_value(self, false));
    }
    return true;
}

static void visit_subject(call *self, handle subject)
{
    size_t place = self->rows < REMEMBERED ? self->rows : script_draw(self, self->rows + 1);
    if (place < REMEMBERED)
        self->remembered[place] = subject;
    self->rows++;
    perform_phase(self, IN_LOOP, subject);
}

static void start_word(call *self, uint64_t start)
{
    self->word = mix(mix(start, self->stage->source->seed),
                     (uint64_t)self->stage->frame * RUNNERS + (uint64_t)self->runner);
}

bool script_visit(call *self, row *at)
{
    if (script_is_cut_by_cost(script_of(self))) {
        start_word(self, 0);
        self->link = self->rows = 0;
    }
    observe(self, NOTE_ROW, at->entity);
    script_use_columns(self, at);
    self->visited = at->entity;
    visit_subject(self, at->entity);
    self->visited = 0;
    if (self->runner == OUTSIDE && !script_draw(self, 4))
        self->stage->roster[script_draw(self, ROSTER)] = at->entity;
    return self->rows != script_of(self)->stop_after;
}

bool script_run(call *self)
{
    const script *body = script_of(self);
    start_word(self, self->word);
    perform_phase(self, BEFORE_LOOP, script_anyone(self));
    if (body->view != NONE)
        self->ecs->loop(self);
    for (size_t index = self->begin; body->range && index < self->end; index++)
        visit_subject(self, self->stage->roster[index % ROSTER]);
    if (body->view == NONE && !body->range)
        while (self->rows < REMEMBERED / 2)
            visit_subject(self, script_anyone(self));
    for (size_t i = 0; i < self->rows && i < REMEMBERED; i++)
        perform_phase(self, AFTER_LOOP, self->remembered[i]);
    return script_draw(self, 4) != 0;
}

void script_handle_timer(call *self, handle entity, value item, uint64_t time)
{
    static const op_kind kinds[] = {OP_MUTATE, OP_MUTATE, OP_SET, OP_QUEUE_SET, OP_QUEUE_DESPAWN};
    observe(self, NOTE_FIRING, mix_value(mix(entity, time), item));
    uint64_t choice = script_draw(self, 2 * sizeof kinds / sizeof *kinds);
    if (choice % 2 && entity)
        perform(self, &(op_spec){.kind = kinds[choice / 2], .rarity = 1}, entity);
}

void script_populate(call *self)
{
    const program *source = self->stage->source;
    handle *roster = self->stage->roster;
    self->word = source->seed;
    for (int type = FIRST_UNIQUE; type < FIRST_EVENT; type++)
        script_ask(
            self,
            &(request){.kind = OP_SET, .type = type, .value = script_make_value(self, false)});
    /* Runs of like entities make storages line up, and later insertions break the runs. */
    uint64_t run = 1 + script_draw(self, source->population);
    bool scattered = script_draw(self, 2);
    /* Joins work in blocks, and a run that ends just where a block does is a case of its own. */
    bool in_blocks = source->population > 2 * BLOCK_ROWS && !script_draw(self, 3);
    bool in_trees = source->wooded || source->named || (!source->flat && script_draw(self, 3));
    mask all = BITS(0, source->components);
    request spawn = {.kind = OP_SPAWN};
    for (size_t i = 0; i < source->population; i++) {
        if (in_blocks ? i % BLOCK_ROWS == 0 : !i || !script_draw(self, scattered ? 1 : run)) {
            spawn.others = (mask)script_draw(self, all + 1);
            spawn.others |= (mask)script_draw(self, all + 1);
            spawn.type = (int)script_draw(self, (uint64_t)source->components);
        }
        spawn.value = script_make_value(self, false);
        handle made = script_ask(self, &spawn).value.link;
        if (in_trees && i && script_draw(self, source->population) < 40)
            script_ask(self,
                       &(request){.kind = OP_ATTACH, .entity = made, .other = script_anyone(self)});
        if (i)
            script_relate_one(self, made);
        /* The last rows are those that a removal moves. */
        bool among_last = source->calm && source->population - i <= ROSTER / 4;
        size_t place = i < ROSTER ? i : script_draw(self, among_last ? ROSTER : i);
        for (; place < ROSTER; place += i < ROSTER ? i + 1 : ROSTER)
            roster[place] = made;
    }
    script_relate(self);
}

void script_census(call *self)
{
    const program *source = self->stage->source;
    for (int type = 0; type < TYPES; type++) {
        if (HAS(LINK_TYPES, type) && source->linked)
            script_ask(self, &(request){.kind = OP_ALL_LINKS, .type = type});
        else if (type < source->components || (type == NODE && !source->flat) ||
                 (type == NAMED && source->named) || (type == DISABLED && source->disabling) ||
                 (type == PREFAB && source->templated))
            script_ask(self, &(request){.kind = OP_COLUMN, .type = type});
        else if (is_single(type) && !HAS(BITS(FIRST_EVENT, FLOAT_SUM), type))
            script_ask(self, &(request){.kind = OP_GET, .type = type});
    }
    for (int group = 0; group < source->group_count; group++)
        if (HAS(source->frames[self->stage->frame].groups, group))
            script_ask(self, &(request){.kind = OP_GROUP_COUNT, .group = group});
    for (int index = 0; index < source->index_count; index++)
        script_ask(self, &(request){.kind = OP_QUERY_COLLECT,
                                    .type = source->indexes[index].kind,
                                    .others = source->indexes[index].keys,
                                    .value = script_make_value(self, false)});
    for (uint32_t key = 0; source->tally_kind != NONE && key < KEYS; key++)
        script_ask(self,
                   &(request){.kind = OP_TALLY, .between = key % 2, .value = {key, self->word, 0}});
    for (int book = BOOK_SPAWNS; source->books && book < BOOKS; book++)
        for (uint32_t key = 0; key < KEYS; key++)
            script_ask(self, &(request){.kind = OP_TALLY, .book = book, .value.key = key});
    for (int i = 0; source->step_time != 0 && i < KEPT_TIMERS; i++)
        script_ask(self, &(request){.kind = OP_CLOCK, .timer = self->stage->timers[i]});
    uint64_t arrays = 0;
    for (int type = FIRST_RESOURCE; type < ENTITY_TABLE; type++)
        for (size_t i = 0; i < CELLS; i++) {
            const element *cell = &self->stage->arrays[type - FIRST_RESOURCE][i];
            arrays = mix(arrays + cell->key, cell->data);
        }
    observe(self, OP_READ_RESOURCE, arrays);
    uint64_t population = script_ask(self, &(request){.kind = OP_POPULATION}).number;
    self->stage->crowded = population > source->population * 3 / 2 + (source->templated ? 50 : 20);
}
