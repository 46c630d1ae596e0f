/* Keel's answers to a script, through the public API. */
#include "tests/model/subject.h"

#include <stdlib.h>
#include <string.h>

#define TOKEN "token "

static void take_note(call *self, unsigned kind, uint64_t seen)
{
    PUSH(((subject_call *)self)->notes, (note){kind, (uint32_t)self->stage->frame, seen});
}

status status_of(keel_status result)
{
    switch (result) {
    case KEEL_OK:
        return OK;
    case KEEL_ERROR_ENTITY:
        return DEAD;
    case KEEL_ERROR_MISSING:
        return MISSING;
    case KEEL_ERROR_ACCESS:
        return UNDECLARED;
    case KEEL_ERROR_BUSY:
        return BUSY;
    case KEEL_ERROR_CONFLICT:
        return CONFLICT;
    case KEEL_ERROR_TYPE:
        return WRONG_TYPE;
    case KEEL_ERROR_SYSTEM:
        return FAILED;
    default:
        return UNFORESEEN;
    }
}

uint64_t result_of(keel_status result)
{
    const char *token = result == KEEL_ERROR_SYSTEM ? strstr(keel_error_message(), TOKEN) : NULL;
    return (token ? strtoull(token + strlen(TOKEN), NULL, 10) << 4 : 0) | status_of(result);
}

static answer made(keel_entity entity)
{
    return entity.bits ? (answer){.value.link = entity.bits} : just(keel_error_status());
}

/* ---- Reading ---- */

static value value_at(const subject_call *self, int type, const void *values, size_t index)
{
    size_t size = self->known->types[type]->size;
    return values && size ? value_decode(self->known, type, (const char *)values + index * size)
                          : (value){0};
}

static answer read_log(const subject_call *self, int type, keel_log log)
{
    answer given = {.number = log.missed};
    for (size_t i = 0; i < log.count; i++) {
        given.value = value_at(self, type, log.values, i);
        given.number =
            mix_value(mix(given.number, plain_handle(log.entities[i].bits)), given.value);
    }
    return given;
}

static answer read_entities(keel_log log)
{
    answer given = {.number = log.missed};
    for (size_t i = 0; i < log.count; i++) {
        given.value.link = log.entities[i].bits;
        given.number = mix(given.number, given.value.link);
    }
    return given;
}

/* After a sort, it tells the order of the keys in the first `sorted` rows. */
static answer read_column(subject_call *self, const request *asked, size_t sorted)
{
    keel_column column = keel_storage_column(self->ctx, self->known->types[asked->type]);
    answer given = {0};
    uint64_t order = 0;
    uint64_t members = 0;
    for (size_t i = 0; i < column.count; i++) {
        value item = value_at(self, asked->type, column.values, i);
        if (asked->kind == OP_COLUMN)
            given.number += mix_value(column.entities[i].bits, item);
        else if (i < sorted)
            given.number = mix(given.number, item.key);
        order = mix(order, column.entities[i].bits);
        members += member_hash(column.entities[i]);
    }
    take_note(&self->call, NOTE_ROW_ORDER, order);
    if (self->known->source->types[asked->type].tells &&
        members != atomic_load_explicit(&self->accounts[asked->type].members, memory_order_relaxed))
        given.status = UNFORESEEN;
    return given;
}

static answer stray(subject_call *self, const request *asked)
{
    if (!subject_has(self, asked))
        return (answer){.status = MISSING};
    const void *data = subject_get(self, asked);
    return data ? (answer){.value = value_at(self, asked->type, data, 0)}
                : just(keel_error_status());
}

static answer query(const subject_call *self, const request *asked)
{
    query_lists lists;
    const keel_query *wanted = query_describe(self->known, asked, &lists);
    answer given = {0};
    if (asked->kind == OP_QUERY_COUNT) {
        given.number = keel_query_count(self->ctx, wanted);
    } else if (asked->kind == OP_QUERY_NEXT) {
        given.value.link = keel_query_next(self->ctx, wanted, (keel_entity){asked->entity}).bits;
        given.number = keel_query_matches(self->ctx, wanted, (keel_entity){asked->entity});
    } else {
        keel_matches matches = keel_query_collect(self->ctx, wanted);
        for (size_t i = 0; i < matches.count; i++)
            given.number = mix(given.number, matches.entities[i].bits);
    }
    return given;
}

/* Only the world asks. */
static answer count_book(const subject_call *self, const request *asked)
{
    const program *source = self->known->source;
    int type = asked->book == BOOK_EXITS ? source->watched : source->stratum;
    keel_clause clause = {KEEL_TEST_BETWEEN,
                          type == NONE ? NULL : self->known->types[type],
                          "key",
                          NULL,
                          asked->value.key,
                          asked->value.key};
    if (asked->book == BOOK_EXITS)
        clause = keel_clause_old(clause);
    keel_tally *tally = asked->book == BOOK_EXITS
                            ? self->tally
                            : keel_tally_find(self->ctx, book_name(asked->book));
    return (answer){.number = keel_tally_count(self->ctx, tally, &clause, type != NONE)};
}

static answer count_tally(const subject_call *self, const request *asked)
{
    const program *source = self->known->source;
    const int types[] = {source->watched, source->stratum};
    const uint32_t keys[] = {asked->value.key, stratum_of(asked)};
    size_t count = asked->between && source->stratum != NONE ? 2 : 1;
    keel_clause clauses[2];
    for (size_t i = 0; i < count; i++)
        clauses[i] = (keel_clause){
            KEEL_TEST_BETWEEN, self->known->types[types[i]], "key", NULL, keys[i], keys[i]};
    return (answer){.number = keel_tally_count(self->ctx, self->tally, clauses, count)};
}

static answer count_group(const subject_call *self, int group)
{
    group_lists lists;
    size_t count = 0;
    keel_status result = keel_group_count(
        self->ctx, group_describe(self->known, self->known->source->groups[group], &lists), &count);
    return (answer){.status = status_of(result), .number = count};
}

/* ---- Changing ---- */

typedef struct sifting {
    subject_call *self;
    const request *asked;
} sifting;

static bool keep(void *user, keel_entity entity, const void *data)
{
    const sifting *job = user;
    value item = value_at(job->self, job->asked->type, data, 0);
    take_note(&job->self->call, NOTE_ROW, entity.bits);
    take_note(&job->self->call, NOTE_COLUMNS, mix_value(0, item));
    return item.key != job->asked->value.key || entity.bits % 3;
}

static void take(void *user, keel_entity entity, void *data)
{
    const sifting *job = user;
    keep(user, entity, data);
    account_transfer(&job->self->accounts[job->asked->type], -1);
}

static int compare_keys(void *user, const void *a, const void *b)
{
    const sifting *job = user;
    return (int)value_at(job->self, job->asked->type, a, 0).key -
           (int)value_at(job->self, job->asked->type, b, 0).key;
}

static answer sort(subject_call *self, const request *asked)
{
    const keel_type *type = self->known->types[asked->type];
    sifting job = {self, asked};
    group_lists lists;
    const keel_group_desc *group =
        group_describe(self->known, self->known->source->groups[asked->group], &lists);
    keel_status result = asked->kind == OP_SORT
                             ? keel_storage_sort(self->ctx, type, compare_keys, &job)
                             : keel_group_sort(self->ctx, group, type, compare_keys, &job);
    if (result != KEEL_OK)
        return just(result);
    return read_column(self, asked,
                       asked->kind == OP_SORT ? SIZE_MAX : count_group(self, asked->group).number);
}

/* A default must own nothing, so a type that owns is given its bytes. */
const void *subject_encode(const subject_call *self, const request *asked, int type, void *data)
{
    const type_spec *spec = &self->known->source->types[type];
    value_encode(self->known, type, asked->defaulted ? spec->initial : asked->value, data);
    return asked->defaulted && !spec->owns ? NULL : data;
}

static answer spawn(const subject_call *self, const request *asked)
{
    keel_value values[COMPONENTS];
    bytes columns[COMPONENTS][MOST_AT_ONCE];
    size_t count = 0;
    size_t rows = asked->kind == OP_SPAWN_MANY ? asked->count : 1;
    mask types = BIT(asked->type) | asked->others;
    for (int type = 0; type < COMPONENTS; type++) {
        const keel_type *its = self->known->types[type];
        if (!HAS(types, type))
            continue;
        values[count++] = (keel_value){its, subject_encode(self, asked, type, columns[type])};
        for (size_t i = 1; i < rows; i++)
            memcpy((char *)columns[type] + i * its->size, columns[type], its->size);
    }
    answer given;
    if (asked->kind == OP_SPAWN_MANY) {
        keel_entity entities[MOST_AT_ONCE];
        given = just(keel_entity_spawn_many(self->ctx, rows, values, count, entities));
        for (size_t i = 0; given.status == OK && i < rows; i++)
            given.number = mix(given.number, entities[i].bits);
    } else {
        given = made((asked->kind == OP_SPAWN ? keel_entity_spawn
                                              : keel_command_spawn)(self->ctx, values, count));
    }
    for (int type = 0; given.status == OK && type < COMPONENTS; type++)
        if (HAS(types, type))
            account_transfer(&self->accounts[type], (long)rows);
    return given;
}

static answer add(const subject_call *self, const request *asked)
{
    void *part = keel_reduction_part(self->ctx, self->known->types[asked->type]);
    if (!part)
        return just(keel_error_status());
    value sum = value_decode(self->known, asked->type, part);
    sum.data = add_to_part(asked->type, sum.data, asked->value.data);
    value_encode(self->known, asked->type, sum, part);
    return (answer){0};
}

/* The ops that give Keel a value, or take one. */
static answer pass_value(subject_call *self, const request *asked)
{
    keel_entity entity = {asked->entity};
    const keel_type *type = self->known->types[asked->type];
    account *book = &self->accounts[asked->type];
    bytes data;
    answer given = {0};
    if (asked->kind == OP_MUTATE) {
        void *place = subject_get_mutable(self, asked);
        if (!place)
            return (answer){.status = MISSING};
        given.value = value_decode(self->known, asked->type, place);
        value_encode(self->known, asked->type, asked->value, place);
    } else if (asked->kind == OP_OVERWRITE_IF_DIFFERENT) {
        bool changed;
        value_encode(self->known, asked->type, asked->value, &data);
        given = just(keel_component_set_if_different(self->ctx, entity, (keel_value){type, &data},
                                                     &changed));
        given.number = changed;
        account_transfer(book, changed);
    } else if (asked->kind == OP_REMOVE) {
        given = just(subject_remove(self, asked, &data));
        if (given.status == OK) {
            given.value = value_decode(self->known, asked->type, &data);
            account_transfer(book, -1);
        }
    } else {
        given = just(subject_give(self, asked));
        account_transfer(book, given.status == OK);
    }
    return given;
}

static answer perform_other(call *base, const request *asked)
{
    subject_call *self = (subject_call *)base;
    keel_ctx *ctx = self->ctx;
    keel_entity entity = {asked->entity};
    keel_entity other = {asked->other};
    const keel_type *type = asked->type < TYPES ? self->known->types[asked->type] : NULL;
    sifting job = {self, asked};
    switch (asked->kind) {
    case OP_GET: {
        const void *data = subject_get(self, asked);
        if (!data != !subject_has(self, asked))
            return (answer){.status = UNFORESEEN};
        return (answer){.status = data ? OK : MISSING,
                        .value = value_at(self, asked->type, data, 0)};
    }
    case OP_COLUMN:
        return read_column(self, asked, 0);
    case OP_COUNT:
        return (answer){.number = keel_view_count(ctx, self->known->views[asked->type])};
    case OP_LOOKUP:
        return subject_look_up(self, asked->type, entity);
    case OP_ALIVE:
        return (answer){.number = keel_entity_is_alive(ctx, entity)};
    case OP_POPULATION:
        return (answer){.number = keel_entity_count(ctx)};
    case OP_GROUP_COUNT:
        return count_group(self, asked->group);
    case OP_QUERY_COUNT:
    case OP_QUERY_NEXT:
    case OP_QUERY_COLLECT:
        return query(self, asked);
    case OP_READ_EVENTS:
        return read_log(self, asked->type, keel_event_read(ctx, type));
    case OP_READ_INBOX:
        return read_log(self, asked->type, keel_event_read_inbox_key(ctx, asked->entity, type));
    case OP_READ_REMOVED:
        return read_log(self, asked->type, keel_storage_read_removed(ctx, type));
    case OP_READ_DELETED:
        return read_log(self, asked->type, keel_storage_read_deleted(ctx, type));
    case OP_TALLY:
        return asked->book ? count_book(self, asked) : count_tally(self, asked);
    case OP_CLOCK:
        return subject_read_clock(self, asked->timer);
    case OP_POST: {
        bytes data;
        return subject_post(self, asked,
                            (keel_value){type, subject_encode(self, asked, asked->type, &data)});
    }
    case OP_CANCEL:
        return just(
            keel_timer_cancel(ctx, (keel_timer){{asked->timer.bits[0], asked->timer.bits[1]}}));
    case OP_FAIL: {
        /* Only in a pipeline may the message be that of any row that fails. */
        unsigned detail = script_of(base)->never_fails ? 0 : (unsigned)asked->place;
        uint64_t result =
            result_of(keel_ctx_fail(ctx, TOKEN "%u (%u)", (unsigned)asked->value.data, detail));
        return (answer){.status = (status)(result & 15), .number = result >> 4};
    }
    case OP_TRESPASS:
        keel_error_set(KEEL_OK, "%s", "");
        keel_component_get(ctx, entity, type);
        return just(keel_error_status());
    case OP_STRAY:
        return stray(self, asked);
    case OP_DELETE:
        return just(subject_delete(self, asked));
    case OP_SET_MANY:
    case OP_DELETE_MANY:
    case OP_DESPAWN_MANY:
        return just(subject_change_many(self, asked));
    case OP_ACCUMULATE_IN:
        return just(subject_give(self, asked));
    case OP_RETAIN:
    case OP_DRAIN: {
        answer given = just(asked->kind == OP_DRAIN ? keel_storage_drain(ctx, type, take, &job)
                                                    : keel_storage_retain(ctx, type, keep, &job));
        take_note(base, NOTE_END, 0);
        return given;
    }
    case OP_SORT:
    case OP_SORT_GROUP:
        return sort(self, asked);
    case OP_RESIZE:
        return just(asked->between ? keel_storage_shrink(ctx, type)
                                   : keel_storage_reserve(ctx, type, 10 * asked->count));
    case OP_SPAWN:
    case OP_SPAWN_MANY:
    case OP_QUEUE_SPAWN:
        return spawn(self, asked);
    case OP_ATTACH:
        return just(keel_entity_attach(ctx, entity, other));
    case OP_ATTACH_BEFORE:
        return just(keel_entity_attach_before(ctx, entity, other));
    case OP_DESPAWN:
        return just(keel_entity_despawn(ctx, entity));
    case OP_DESPAWN_TREE:
        return just(keel_entity_despawn_tree(ctx, entity));
    case OP_STRIP:
        return just(keel_entity_strip(ctx, entity));
    case OP_CLONE:
        return made(keel_entity_clone(ctx, entity));
    case OP_ADD:
        return add(self, asked);
    case OP_QUEUE_DELETE:
        return just(keel_command_delete(ctx, entity, type));
    case OP_QUEUE_DESPAWN:
        return just(keel_command_despawn(ctx, entity));
    case OP_QUEUE_DESPAWN_TREE:
        return just(keel_command_despawn_tree(ctx, entity));
    case OP_QUEUE_ATTACH:
        return just(keel_command_attach(ctx, entity, other));
    default:
        return pass_value(self, asked);
    }
}

/* Reactions, links, names, disabling and prefabs. It passes any other op on. */
static answer perform(call *base, const request *asked)
{
    subject_call *self = (subject_call *)base;
    keel_ctx *ctx = self->ctx;
    if (op_rules[asked->kind].types == LINK_TYPES)
        return subject_use_links(self, asked);
    switch (asked->kind) {
    case OP_READ_DESPAWNED:
        return read_entities(keel_entity_read_despawned(ctx));
    case OP_READ_ENTERED:
        return read_entities(keel_view_read_entered(ctx, self->known->views[asked->type]));
    case OP_READ_LEFT:
        return read_entities(keel_view_read_left(ctx, self->known->views[asked->type]));
    case OP_GET_NAME:
    case OP_FIND:
    case OP_PATH:
    case OP_SET_NAME:
    case OP_QUEUE_SET_NAME:
        return subject_use_names(self, asked);
    case OP_DISABLE:
    case OP_QUEUE_DISABLE:
        return just(subject_disable(self, asked));
    case OP_CREATE_PREFAB:
    case OP_INSTANTIATE:
    case OP_QUEUE_INSTANTIATE:
        return subject_copy_tree(self, asked);
    default:
        return perform_other(base, asked);
    }
}

const ecs subject_ecs = {take_note, perform, subject_loop, subject_store};
