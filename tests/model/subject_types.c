/* A program's types, views, groups and declarations, in Keel's terms. */
#include "tests/model/subject.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEY(offset)                      \
    {                                    \
        "key", KEEL_SCALAR_U8, offset, 1 \
    }
#define DATA(offset)                       \
    {                                      \
        "data", KEEL_SCALAR_U64, offset, 1 \
    }
#define LINK(offset)                          \
    {                                         \
        "link", KEEL_SCALAR_ENTITY, offset, 1 \
    }

typedef struct layout {
    size_t size, align;
    keel_field fields[3]; /* The key, the data and the link. */
    size_t field_count;
} layout;

static const layout layouts[SHAPES] = {
    [SHAPE_TAG] = {.align = 1},
    [SHAPE_KEY] = {1, 1, {KEY(0)}, 1},
    [SHAPE_DATA] = {16, 8, {KEY(15), DATA(0)}, 2},
    [SHAPE_LINK] = {24, 8, {KEY(0), DATA(8), LINK(16)}, 3},
    [SHAPE_WIDE] = {WIDEST, 32, {KEY(WIDEST - 1), DATA(0), LINK(40)}, 3}};

static const layout *layout_of(const names *known, int type)
{
    return &layouts[known->source->types[type].shape];
}

static unsigned char echo_of(uint32_t key, unsigned place)
{
    return (unsigned char)(key * (2 * place + 1));
}

keel_named name_text(uint32_t name)
{
    static const char *const endings[] = {"", "/x", "\\", " \xc3\xa9"};
    keel_named named = {""};
    /* Some are as long as a name can be. */
    if (name)
        snprintf(named.text, sizeof named.text, "%0*u%s",
                 name % 8 == 1 ? KEEL_MAX_ENTITY_NAME - 2 : 1, (unsigned)name, endings[name % 4]);
    return named;
}

uint32_t name_number(const char *text)
{
    uint32_t name = (uint32_t)strtoul(text, NULL, 10);
    return strcmp(text, name_text(name).text) == 0 ? name : UINT32_MAX;
}

value value_decode(const names *known, int type, const void *data)
{
    if (type == NAMED)
        return (value){.data = name_number(((const keel_named *)data)->text)};
    if (type == DISABLED) {
        const keel_disabled *why = data;
        return (value){.key = (why->itself ? ITSELF : 0U) | (why->descendants ? DESCENDANTS : 0U) |
                              (why->inherited ? INHERITED : 0U)};
    }
    if (type == NODE) {
        const keel_node *node = data;
        return (value){0,
                       mix(mix(node->first_child.bits, node->last_child.bits),
                           mix(node->previous_sibling.bits, node->next_sibling.bits)),
                       node->parent.bits};
    }
    const layout *form = layout_of(known, type);
    const unsigned char *from = data;
    value item = {0};
    if (form->field_count > 0)
        item.key = from[form->fields[0].offset];
    for (unsigned place = 1; place <= known->source->types[type].echoes; place++)
        item.data += from[place] != echo_of(item.key, place);
    if (form->field_count > 1)
        memcpy(&item.data, from + form->fields[1].offset, sizeof item.data);
    if (form->field_count > 2)
        memcpy(&item.link, from + form->fields[2].offset, sizeof item.link);
    item.data += known->source->types[type].moves && !is_anchored(data);
    return item;
}

void value_encode(const names *known, int type, value item, void *data)
{
    const layout *form = layout_of(known, type);
    unsigned char *to = data;
    if (form->field_count == 0)
        return;
    memset(to, (unsigned char)item.data, form->size); /* Padding must never count. */
    if (known->source->types[type].moves)
        memset(to + ANCHOR_OFFSET, 0, sizeof(uintptr_t));
    to[form->fields[0].offset] = (unsigned char)item.key;
    for (unsigned place = 1; place <= known->source->types[type].echoes; place++)
        to[place] = echo_of(item.key, place);
    if (form->field_count > 1)
        memcpy(to + form->fields[1].offset, &item.data, sizeof item.data);
    if (form->field_count > 2)
        memcpy(to + form->fields[2].offset, &item.link, sizeof item.link);
}

/* A formula has no user pointer, so each place of a key needs a function. */
#define READ_KEY(name, shape)                                                       \
    static void name(void *key, const void *const *sources)                         \
    {                                                                               \
        memcpy(key, (const char *)sources[0] + layouts[shape].fields[0].offset, 1); \
    }
READ_KEY(read_first_key, SHAPE_KEY)
READ_KEY(read_data_key, SHAPE_DATA)
READ_KEY(read_wide_key, SHAPE_WIDE)

static void add_keys(void *key, const void *const *sources)
{
    *(uint8_t *)key = (*(const uint8_t *)sources[0] + *(const uint8_t *)sources[1]) % KEYS;
}

static const keel_type *register_formula(const char *name, keel_formula formula)
{
    return keel_type_register(&(keel_type){.role = KEEL_ROLE_DERIVED,
                                           .name = name,
                                           .size = 1,
                                           .align = 1,
                                           .fields = layouts[SHAPE_KEY].fields,
                                           .field_count = 1,
                                           .formula = &formula});
}

/* It is derived in two steps, by way of each source's key. */
static const keel_type *register_derived(const names *known)
{
    const int sources[] = {0, known->source->addend};
    const keel_type *keys[2];
    char name[160];
    for (int i = 0; i < 2; i++) {
        shape form = known->source->types[sources[i]].shape;
        /* A unique alone is no source: an entity must have something too. */
        const keel_type *inputs[] = {known->types[sources[i]], known->types[0]};
        keel_formula formula = {read_first_key, inputs, is_single(sources[i]) ? 2 : 1};
        if (form == SHAPE_DATA || form == SHAPE_WIDE)
            formula.compute = form == SHAPE_DATA ? read_data_key : read_wide_key;
        snprintf(name, sizeof name, "key_of_%s_with_%s", inputs[0]->name, inputs[1]->name);
        keys[i] = register_formula(name, formula);
        if (!keys[i])
            return NULL;
    }
    snprintf(name, sizeof name, "%s_plus_%s", keys[0]->name, keys[1]->name);
    return register_formula(name, (keel_formula){add_keys, keys, 2});
}

/* A symmetric type is given a flag for one end or for the other, which must come to the same. */
static unsigned link_flags_of(const type_spec *spec, int type)
{
    unsigned of_sources = (spec->one_source ? KEEL_LINK_ONE_SOURCE : 0U) |
                          (spec->source_dies ? KEEL_LINK_SOURCE_DIES : 0U);
    unsigned of_targets = (spec->one_target ? KEEL_LINK_ONE_TARGET : 0U) |
                          (spec->target_dies ? KEEL_LINK_TARGET_DIES : 0U);
    if (spec->symmetric)
        return KEEL_LINK_SYMMETRIC | (type % 2 ? of_sources : of_targets);
    return of_sources | of_targets;
}

static const keel_type *register_type(const names *known, int type)
{
    if (type == NODE || type == NAMED)
        return type == NODE ? KEEL_TYPE(keel_node) : KEEL_TYPE(keel_named);
    if (HAS(HIDERS, type))
        return type == PREFAB ? KEEL_TYPE(keel_prefab) : KEEL_TYPE(keel_disabled);
    layout form = *layout_of(known, type);
    if (type == FLOAT_SUM || known->source->types[type].real)
        form.fields[1].scalar = KEEL_SCALAR_F64;
    const type_spec *spec = &known->source->types[type];
    if (spec->echoes) {
        form.fields[form.field_count++] = (keel_field){"echoes", KEEL_SCALAR_U8, 1, spec->echoes};
        form.size += spec->echoes;
    }
    char name[48];
    snprintf(name, sizeof name, "type%d_shape%d_%u_%x%s%s%s", type, (int)spec->shape, spec->echoes,
             link_flags_of(spec, type), spec->local ? "_local" : "", spec->real ? "_real" : "",
             spec->moves ? "_moves" : "");
    return keel_type_register(&(keel_type){.struct_size = sizeof(keel_type),
                                           .role = HAS(LINK_TYPES, type) ? KEEL_ROLE_LINK
                                                   : type < FIRST_UNIQUE ? KEEL_ROLE_COMPONENT
                                                   : type < FIRST_EVENT  ? KEEL_ROLE_UNIQUE
                                                   : type < FLOAT_SUM    ? KEEL_ROLE_EVENT
                                                                         : KEEL_ROLE_REDUCTION,
                                           .flags = KEEL_TYPE_PARTIAL | link_flags_of(spec, type) |
                                                    (spec->local ? KEEL_TYPE_LOCAL : 0),
                                           .name = name,
                                           .size = form.size,
                                           .align = form.align,
                                           .fields = form.fields,
                                           .field_count = form.field_count,
                                           .hooks = spec->moves ? &anchor_hooks : NULL});
}

static const keel_view *register_view(names *known, int number, bool read_only)
{
    static const keel_term_kind kinds[] = {
        KEEL_TERM_READ,       KEEL_TERM_WRITE,    KEEL_TERM_WRITE_SOME, KEEL_TERM_WITH,
        KEEL_TERM_WITHOUT,    KEEL_TERM_INSERTED, KEEL_TERM_MODIFIED,   KEEL_TERM_CHANGED,
        KEEL_TERM_ORDERED_BY, KEEL_TERM_PARENT,   KEEL_TERM_TARGET,     KEEL_TERM_INBOX,
        KEEL_TERM_INBOX_KEY};
    static const keel_presence presences[] = {KEEL_PRESENCE_REQUIRED, KEEL_PRESENCE_OPTIONAL,
                                              KEEL_PRESENCE_EITHER, KEEL_PRESENCE_OR};
    const size_t header = sizeof(keel_chunk) / sizeof(void *);
    const view_spec *view = &known->source->views[number];
    keel_term terms[2 * TERMS];
    keel_term outer[2 * TERMS];
    size_t total = 0, count = 0; /* Keel's terms, and those of them that are not nested. */
    size_t word = header;
    for (int i = 0; i < view->count; i++) {
        term_spec term = view->terms[i];
        if (read_only && term.kind <= TERM_WRITE_SOME)
            term.kind = TERM_READ;
        terms[total++] =
            (keel_term){kinds[term.kind], presences[term.presence], known->types[term.type], NULL};
        if (term.kind == TERM_TARGET)
            terms[total++] = (keel_term){.kind = KEEL_TERM_VIA, .type = known->types[term.via]};
        count = i < view->nested_from ? total : count;
        word += i == view->nested_from ? header : 0;
        known->words[number][i] = word;
        word += term.kind == TERM_WRITE_SOME
                    ? 2
                    : term.kind < TERM_WRITE_SOME || term.kind >= TERM_PARENT;
    }
    known->chunk_sizes[number] = word * sizeof(void *);
    memcpy(outer, terms, count * sizeof *terms);
    keel_view inner = {.name = "inner", .terms = terms + count, .term_count = total - count};
    if (inner.term_count)
        outer[count++] = (keel_term){.kind = KEEL_TERM_VIEW, .view = &inner};
    char name[16];
    snprintf(name, sizeof name, "view%d", number);
    return keel_view_register(&(keel_view){.name = name, .terms = outer, .term_count = count});
}

bool names_register(names *known, const program *source)
{
    known->source = source;
    for (int type = 0; type < TYPES; type++) {
        if (type == DERIVED)
            continue;
        known->types[type] = register_type(known, type);
        if (!known->types[type])
            return false;
    }
    known->types[DERIVED] = register_derived(known);
    if (!known->types[DERIVED])
        return false;
    for (int view = 0; view < VIEWS; view++) {
        /* The second call leaves its layout in `known`. */
        known->read_only[view] = register_view(known, view, true);
        known->views[view] = register_view(known, view, false);
        if (!known->read_only[view] || !known->views[view])
            return false;
    }
    return true;
}

static void list_types(const names *known, mask types, const keel_type **list)
{
    for (int type = 0; type < COMPONENTS; type++)
        if (HAS(types, type))
            *list++ = known->types[type];
    *list = NULL;
}

const keel_group_desc *group_describe(const names *known, group_spec group, group_lists *lists)
{
    list_types(known, group.owned, lists->owned);
    list_types(known, group.excluded, lists->excluded);
    lists->desc = (keel_group_desc){.owned = lists->owned, .excluded = lists->excluded};
    return &lists->desc;
}

const keel_query *query_describe(const names *known, const request *asked, query_lists *lists)
{
    lists->query = (keel_query){known->types[asked->type], lists->clauses, 0};
    for (int type = 0; type <= DERIVED; type++) {
        if (!HAS(asked->others, type))
            continue;
        value_encode(known, type, asked->value, &lists->values[type]);
        lists->clauses[lists->query.clause_count++] = (keel_clause){
            asked->between ? KEEL_TEST_BETWEEN : KEEL_TEST_EQUAL, known->types[type], "key",
            asked->between ? NULL : &lists->values[type],         asked->value.key,   KEYS};
    }
    return &lists->query;
}

const keel_use *uses_describe(const names *known, const script *body, keel_use *uses)
{
    static const keel_use_kind kinds[] = {
        [NEED_READ] = KEEL_USE_READ,      [NEED_WRITE] = KEEL_USE_WRITE,
        [NEED_EDIT] = KEEL_USE_EDIT,      [NEED_EMIT] = KEEL_USE_EMIT,
        [NEED_INBOX] = KEEL_USE_INBOX,    [NEED_REMOVED] = KEEL_USE_REMOVED,
        [NEED_DELETED] = KEEL_USE_DELETED};
    static const char *const resources[] = {"first resource", "second resource"};
    keel_use *next = uses;
    for (int needed = NEED_READ; needed <= NEED_DELETED; needed++) {
        for (int type = 0; type < ENTITY_TABLE; type++) {
            if (!HAS(body->needs[needed], type))
                continue;
            if (type < TYPES)
                *next++ = (keel_use){.kind = kinds[needed], .type = known->types[type]};
            else if (needed == NEED_READ)
                *next++ = KEEL_READS_RESOURCE(resources[type - FIRST_RESOURCE]);
            else
                *next++ = KEEL_WRITES_RESOURCE(resources[type - FIRST_RESOURCE]);
        }
    }
    for (int used = 0; used < ENTITY_TABLE; used++) {
        static const keel_use_kind folds[] = {KEEL_USE_SUM, KEEL_USE_MIN, KEEL_USE_MAX};
        int type = used < TYPES ? used : known->source->array_type;
        if (HAS(body->needs[NEED_ACCUMULATE], used))
            *next++ = (keel_use){folds[body->folds[type]], known->types[type], NULL,
                                 used < TYPES ? NULL : resources[used - FIRST_RESOURCE]};
    }
    for (int view = 0; view < VIEWS; view++)
        if (HAS(body->needs[NEED_VIEW], view) && (view != body->view || !body->confined))
            *next++ = (keel_use){.kind = HAS(body->needs[NEED_REACT], view) ? KEEL_USE_REACT
                                                                            : KEEL_USE_VIEW,
                                 .view = known->views[view]};
    if (body->needs[NEED_DESPAWNED])
        *next++ = KEEL_READS_DESPAWNED;
    if (body->needs[NEED_ENTITIES])
        *next++ = KEEL_READS_ENTITIES;
    *next = (keel_use){.kind = KEEL_USE_END};
    return uses;
}
