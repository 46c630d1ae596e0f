/* What each op needs, and so what a script declares. */
#include "tests/model/program.h"

#define COMPONENT BITS(0, COMPONENTS)
#define STORED (COMPONENT | BITS(FIRST_UNIQUE, FIRST_EVENT))
#define RELATION BITS(FIRST_LINK, DERIVED)
#define EVENT BITS(FIRST_EVENT, FLOAT_SUM)
#define REDUCTION BITS(FLOAT_SUM, TYPES)
#define RESOURCE BITS(FIRST_RESOURCE, ENTITY_TABLE)
#define VIEW BITS(0, VIEWS)

#define ONCE BIT(BEFORE_LOOP)
#define OUTSIDE_LOOP (ONCE | BIT(AFTER_LOOP))
#define ANYWHERE (OUTSIDE_LOOP | BIT(IN_LOOP))

const op_rule op_rules[OP_KINDS] = {
    [OP_GET] = {"get", NEED_READ, STORED | BITS(NODE, FIRST_UNIQUE) | REDUCTION, ANYWHERE, 10, 1},
    [OP_COLUMN] = {"column", NEED_READ, COMPONENT, ONCE, 1, 1},
    [OP_COUNT] = {"count", NEED_VIEW, VIEW, OUTSIDE_LOOP, 2, 8},
    [OP_LOOKUP] = {"lookup", NEED_VIEW, VIEW, ANYWHERE, 3, 1},
    [OP_ALIVE] = {"alive", NEED_ENTITIES, 0, ANYWHERE, 1, 1},
    [OP_POPULATION] = {"population", NEED_ENTITIES, 0, ONCE, 1, 1},
    [OP_QUERY_COUNT] = {"query count", NEED_READ, COMPONENT, ANYWHERE, 3, 8},
    [OP_QUERY_NEXT] = {"query next", NEED_READ, COMPONENT, ANYWHERE, 1, 8},
    [OP_QUERY_COLLECT] = {"query collect", NEED_READ, COMPONENT, OUTSIDE_LOOP, 2, 8},
    [OP_TARGETS] = {"targets", NEED_READ, LINK_TYPES, ANYWHERE, 8, 1},
    [OP_SOURCES] = {"sources", NEED_READ, LINK_TYPES, ANYWHERE, 6, 1},
    [OP_GET_LINK] = {"get link", NEED_READ, LINK_TYPES, ANYWHERE, 3, 1},
    [OP_GET_NAME] = {"get name", NEED_NAMES, 0, ANYWHERE, 3, 1},
    [OP_FIND] = {"find", NEED_READ, BIT(NODE), ANYWHERE, 4, 2},
    [OP_PATH] = {"path", NEED_READ, BIT(NODE), ANYWHERE, 4, 2},
    [OP_READ_EVENTS] = {"read events", NEED_READ, EVENT, ONCE, 4, 1},
    [OP_READ_INBOX] = {"read inbox", NEED_INBOX, EVENT, ANYWHERE, 4, 1},
    [OP_READ_REMOVED] = {"read removed", NEED_REMOVED, COMPONENT | RELATION, OUTSIDE_LOOP, 2, 8},
    [OP_READ_DELETED] = {"read deleted", NEED_DELETED, COMPONENT | RELATION, OUTSIDE_LOOP, 2, 8},
    [OP_READ_DESPAWNED] = {"read despawned", NEED_DESPAWNED, 0, OUTSIDE_LOOP, 12, 4},
    [OP_READ_ENTERED] = {"read entered", NEED_VIEW, VIEW, OUTSIDE_LOOP, 20, 4},
    [OP_READ_LEFT] = {"read left", NEED_VIEW, VIEW, OUTSIDE_LOOP, 20, 4},
    [OP_READ_RESOURCE] = {"read resource", NEED_READ, RESOURCE, ANYWHERE, 1, 1},
    [OP_TALLY] = {"tally", NEED_READ, 0, OUTSIDE_LOOP, 3, 1},
    [OP_FAIL] = {"fail", NEED_NOTHING, 0, ANYWHERE, 6, 12},
    [OP_TRESPASS] = {"trespass", NEED_NOTHING, COMPONENT, ANYWHERE, 1, 12},
    [OP_STRAY] = {"stray", NEED_NOTHING, COMPONENT, ANYWHERE, 6, 12},
    [OP_WRITE_RESOURCE] = {"write resource", NEED_WRITE, RESOURCE, ANYWHERE, 2, 1},
    [OP_MUTATE] = {"mutate", NEED_WRITE, STORED, ANYWHERE, 3, 2},
    [OP_OVERWRITE] = {"overwrite", NEED_WRITE, STORED, ANYWHERE, 2, 2},
    [OP_OVERWRITE_IF_DIFFERENT] = {"overwrite if different", NEED_WRITE, STORED, ANYWHERE, 1, 1},
    [OP_SET] = {"set", NEED_EDIT, COMPONENT, ANYWHERE, 4, 2},
    [OP_DELETE] = {"delete", NEED_EDIT, COMPONENT, ANYWHERE, 2, 4},
    [OP_REMOVE] = {"remove", NEED_EDIT, COMPONENT, ANYWHERE, 1, 4},
    [OP_SET_MANY] = {"set many", NEED_EDIT, COMPONENT, OUTSIDE_LOOP, 2, 4},
    [OP_DELETE_MANY] = {"delete many", NEED_EDIT, COMPONENT, OUTSIDE_LOOP, 1, 12},
    [OP_DESPAWN_MANY] = {"despawn many", NEED_EXCLUSIVE, COMPONENT, ONCE, 1, 1},
    [OP_RETAIN] = {"retain", NEED_EDIT, COMPONENT, ONCE, 1, 1},
    [OP_DRAIN] = {"drain", NEED_EDIT, COMPONENT, ONCE, 1, 1},
    [OP_SORT] = {"sort", NEED_EDIT, COMPONENT, ONCE, 2, 1},
    [OP_SORT_GROUP] = {"sort group", NEED_EDIT, COMPONENT, ONCE, 3, 1},
    [OP_RESIZE] = {"resize", NEED_EDIT, COMPONENT, ONCE, 1, 1},
    [OP_SPAWN] = {"spawn", NEED_CREATE, COMPONENT, OUTSIDE_LOOP, 3, 2},
    [OP_SPAWN_MANY] = {"spawn many", NEED_CREATE, COMPONENT, ONCE, 1, 1},
    [OP_ATTACH] = {"attach", NEED_EDIT, BIT(NODE), OUTSIDE_LOOP, 2, 2},
    [OP_ATTACH_BEFORE] = {"attach before", NEED_EDIT, BIT(NODE), OUTSIDE_LOOP, 1, 4},
    [OP_DESPAWN] = {"despawn", NEED_EXCLUSIVE, 0, OUTSIDE_LOOP, 1, 4},
    [OP_DESPAWN_TREE] = {"despawn tree", NEED_EXCLUSIVE, 0, OUTSIDE_LOOP, 1, 12},
    [OP_STRIP] = {"strip", NEED_EXCLUSIVE, 0, OUTSIDE_LOOP, 1, 8},
    [OP_CLONE] = {"clone", NEED_EXCLUSIVE, 0, OUTSIDE_LOOP, 1, 4},
    [OP_OVERWRITE_LINK] = {"overwrite link", NEED_WRITE, LINK_TYPES, ANYWHERE, 8, 1},
    [OP_SET_LINK] = {"set link", NEED_EDIT, LINK_TYPES, ANYWHERE, 10, 2},
    [OP_SET_LINKS] = {"set links", NEED_EDIT, LINK_TYPES, OUTSIDE_LOOP, 4, 4},
    [OP_DELETE_LINK] = {"delete link", NEED_EDIT, LINK_TYPES, ANYWHERE, 8, 2},
    [OP_SET_NAME] = {"set name", NEED_EXCLUSIVE, 0, OUTSIDE_LOOP, 6, 2},
    [OP_DISABLE] = {"disable", NEED_EDIT, BIT(DISABLED), OUTSIDE_LOOP, 12, 1},
    [OP_CREATE_PREFAB] = {"create prefab", NEED_EXCLUSIVE, COMPONENT, ONCE, 6, 1},
    [OP_INSTANTIATE] = {"instantiate", NEED_EXCLUSIVE, COMPONENT, OUTSIDE_LOOP, 14, 2},
    [OP_ACCUMULATE] = {"accumulate", NEED_ACCUMULATE, COMPONENT, ANYWHERE, 14, 1},
    [OP_ACCUMULATE_IN] = {"accumulate in", NEED_ACCUMULATE, RESOURCE, ANYWHERE, 5, 1},
    [OP_ADD] = {"add", NEED_EMIT, REDUCTION, ANYWHERE, 4, 1},
    [OP_SEND] = {"send", NEED_EMIT, EVENT, ANYWHERE, 7, 1},
    [OP_SEND_KEY] = {"send key", NEED_EMIT, EVENT, ANYWHERE, 2, 1},
    [OP_QUEUE_SPAWN] = {"queue spawn", NEED_COMMANDS, COMPONENT, ANYWHERE, 6, 4},
    [OP_QUEUE_SET] = {"queue set", NEED_COMMANDS, STORED | BIT(PREFAB), ANYWHERE, 6, 2},
    [OP_QUEUE_DELETE] = {"queue delete", NEED_COMMANDS, COMPONENT | BIT(PREFAB), ANYWHERE, 2, 4},
    [OP_QUEUE_DESPAWN] = {"queue despawn", NEED_COMMANDS, 0, ANYWHERE, 3, 8},
    [OP_QUEUE_DESPAWN_TREE] = {"queue despawn tree", NEED_COMMANDS, 0, ANYWHERE, 1, 24},
    [OP_QUEUE_ATTACH] = {"queue attach", NEED_COMMANDS, 0, ANYWHERE, 2, 4},
    [OP_QUEUE_SET_LINK] = {"queue set link", NEED_COMMANDS, LINK_TYPES, ANYWHERE, 12, 2},
    [OP_QUEUE_DELETE_LINK] = {"queue delete link", NEED_COMMANDS, LINK_TYPES, ANYWHERE, 6, 2},
    [OP_QUEUE_SET_NAME] = {"queue set name", NEED_COMMANDS, 0, ANYWHERE, 5, 4},
    [OP_QUEUE_DISABLE] = {"queue disable", NEED_COMMANDS, 0, ANYWHERE, 12, 4},
    [OP_QUEUE_INSTANTIATE] = {"queue instantiate", NEED_COMMANDS, COMPONENT, ANYWHERE, 18, 6},
    [OP_POST] = {"post", NEED_COMMANDS, EVENT, ANYWHERE, 10, 2},
    [OP_CANCEL] = {"cancel", NEED_COMMANDS, 0, ANYWHERE, 4, 4},
    [OP_GROUP_COUNT] = {"group count", NEED_NOTHING, 0, 0, 0, 1},
    [OP_ALL_LINKS] = {"all links", NEED_NOTHING, LINK_TYPES, 0, 0, 1},
    [OP_CLOCK] = {"clock", NEED_NOTHING, 0, 0, 0, 1}};

void script_declare(script *body)
{
    for (int i = 0; i < NEEDS; i++)
        body->needs[i] = 0;
    if (body->view != NONE)
        body->needs[NEED_VIEW] = BIT(body->view);
    for (int i = 0; i < body->op_count; i++) {
        const op_spec *op = &body->ops[i];
        need needed = op_rules[op->kind].need;
        if (!op->undeclared)
            body->needs[needed] |= BIT(op->type) | op->others;
        if (needed == NEED_CREATE)
            body->needs[NEED_EDIT] |= BIT(op->type) | op->others;
        if (op_reacts(op->kind))
            body->needs[NEED_REACT] |= BIT(op->type);
        if (op->target == TARGET_PARENT || op_copies_tree(op->kind))
            body->needs[NEED_READ] |= BIT(NODE);
    }
}

mask script_writes(const program *source, const script *body)
{
    mask types = body->needs[NEED_WRITE] | body->needs[NEED_EDIT];
    for (int i = 0; i < VIEWS; i++)
        if (HAS(body->needs[NEED_VIEW], i))
            types |= source->views[i].writes;
    return types | (body->needs[NEED_CREATE] ? BIT(ENTITY_TABLE) : 0);
}

mask script_names(const program *source, const script *body)
{
    mask types = body->needs[NEED_READ] | body->needs[NEED_WRITE] | body->needs[NEED_EDIT];
    for (int i = 0; i < VIEWS; i++)
        if (HAS(body->needs[NEED_VIEW], i))
            types |= i == body->view ? source->views[i].parents | source->views[i].targets
                                     : source->views[i].types;
    return with_sources(source, types);
}

mask script_reads(const program *source, const script *body)
{
    const mask *needs = body->needs;
    mask types = script_writes(source, body) | needs[NEED_READ] | needs[NEED_INBOX] |
                 needs[NEED_REMOVED] | needs[NEED_DELETED] | (body->by_depth ? BIT(NODE) : 0);
    for (int i = 0; i < VIEWS; i++)
        if (HAS(needs[NEED_VIEW], i) || body->awaited == i)
            types |= source->views[i].types;
    return with_sources(source, types) |
           (needs[NEED_ENTITIES] || needs[NEED_DESPAWNED] || needs[NEED_EDIT] ? BIT(ENTITY_TABLE)
                                                                              : 0);
}
