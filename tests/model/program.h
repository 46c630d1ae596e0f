/* A generated program: types, views, groups, indexes, systems and frames, as plain data. Both the
 * reference model and Keel run it. Nothing here includes a header of the library. */
#ifndef KEEL_TESTS_MODEL_PROGRAM_H
#define KEEL_TESTS_MODEL_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whatever can be borrowed has a number, and a set of them is a mask. */
enum {
    COMPONENTS = 6,
    NODE = COMPONENTS, /* An entity's place in the hierarchy. */
    FIRST_LINK,
    NAMED = FIRST_LINK + 2, /* Its `data` is a number that stands for the name, or 0. */
    DISABLED,               /* Its `key` has a bit for each reason. */
    PREFAB,
    DERIVED, /* The sum of the keys of type 0 and of one more type. */
    FIRST_UNIQUE,
    FIRST_EVENT = FIRST_UNIQUE + 2,
    FLOAT_SUM = FIRST_EVENT + 2, /* Two reductions whose results depend on the order of parts. */
    HASH_CHAIN,
    TYPES,
    FIRST_RESOURCE = TYPES,
    ENTITY_TABLE = FIRST_RESOURCE + 2
};

typedef unsigned mask;
#define BIT(number) ((mask)1 << (number))
#define BITS(first, end) (BIT(end) - BIT(first))
#define HAS(set, number) (((set)&BIT(number)) != 0)
#define LINK_TYPES BITS(FIRST_LINK, NAMED)
#define HIDERS (BIT(DISABLED) | BIT(PREFAB))

/* Why an entity is disabled. */
enum {
    ITSELF = 1,
    DESCENDANTS = 2,
    INHERITED = 4
};

enum {
    NONE = -1,
    KEYS = 4,
    MOST_ECHOES = 40,
    TERMS = 6,
    CELLS = 5, /* Of each resource's array. */
    VIEWS = 6,
    GROUPS = 3,
    INDEXES = 2,
    OPS = 6,
    SYSTEMS = 8,
    SETS = 2,
    ITEMS = 2 * SYSTEMS,
    FRAMES = 20
};

/* Whoever runs a script. Each has a window of its own on changes and logs. */
enum {
    FIRST_SET = SYSTEMS,                /* The conditions of sets. */
    FIRST_CONDITION = FIRST_SET + SETS, /* Those of systems. */
    CURSOR = FIRST_CONDITION + SYSTEMS,
    OUTSIDE,
    RUNNERS
};

typedef uint64_t handle;
#define PENDING ((handle)1 << 63)

/* A value of any type. Its shape says which parts it keeps; the others are 0. */
typedef struct value {
    uint32_t key; /* Below KEYS. */
    uint64_t data;
    handle link;
} value;

typedef enum shape {
    SHAPE_TAG,
    SHAPE_KEY,
    SHAPE_DATA, /* With a key. */
    SHAPE_LINK, /* With all three, as is the next. */
    SHAPE_WIDE,
    SHAPES
} shape;

typedef struct type_spec {
    shape shape;
    unsigned echoes; /* With SHAPE_KEY: bytes that repeat the key, to make odd sizes. */
    bool tracks_inserted, tracks_modified;
    bool owns;  /* It has hooks that destroy, copy, save and load. */
    bool moves; /* With `owns`: it has a move hook in place of destroy, and knows its address. */
    bool tells; /* It has hooks for insertion and removal. */
    bool local;
    bool real;     /* With SHAPE_DATA: `data` is a double. */
    bool handled;  /* Its timers have a handler. */
    value initial; /* The default. */
    size_t cap;    /* Of its logs, or 0. */
    /* Of a link type. A symmetric one has each for both ends or for neither. */
    bool one_target, one_source, symmetric, target_dies, source_dies;
} type_spec;

typedef enum term_kind {
    TERM_READ,
    TERM_WRITE,
    TERM_WRITE_SOME,
    TERM_WITH,
    TERM_WITHOUT,
    TERM_INSERTED,
    TERM_MODIFIED,
    TERM_CHANGED,
    TERM_ORDERED,
    TERM_PARENT, /* From here on, the type is not that of the row's own entity. */
    TERM_TARGET,
    TERM_INBOX,
    TERM_INBOX_KEY, /* The next term is its key. */
    TERM_KINDS
} term_kind;

typedef enum presence {
    REQUIRED,
    OPTIONAL,
    EITHER,
    OR
} presence;

typedef struct term_spec {
    term_kind kind;
    presence presence;
    int type;
    int via; /* The link type of a TERM_TARGET. */
} term_spec;

typedef struct view_spec {
    term_spec terms[TERMS];
    int count;
    int nested_from;             /* The terms from here on form a nested view. */
    mask types, writes, filters; /* `types` has the sources of DERIVED too. */
    /* Parts of `types`: the components of its own rows, those of their parents, its events, and the
     * keys of those. */
    mask own, parents, inboxes, keys;
    mask targets, vias; /* Likewise: the components of its rows' targets, and the links to those. */
    mask order;         /* The component whose order it follows, if any. */
} view_spec;

typedef struct group_spec {
    mask owned, excluded;
} group_spec;

/* An index, or the types of a query: a component, and the `key` fields of some. */
typedef struct index_spec {
    int kind;
    mask keys;
} index_spec;

typedef enum op_kind {
    OP_GET,
    OP_COLUMN,
    OP_COUNT,
    OP_LOOKUP,
    OP_ALIVE,
    OP_POPULATION,
    OP_QUERY_COUNT,
    OP_QUERY_NEXT,
    OP_QUERY_COLLECT,
    OP_TARGETS,
    OP_SOURCES,
    OP_GET_LINK,
    OP_GET_NAME,
    OP_FIND,
    OP_PATH,
    OP_READ_EVENTS,
    OP_READ_INBOX,
    OP_READ_REMOVED,
    OP_READ_DELETED,
    OP_READ_DESPAWNED,
    OP_READ_ENTERED,
    OP_READ_LEFT,
    OP_READ_RESOURCE,
    OP_TALLY,
    OP_FAIL,
    OP_TRESPASS, /* Reads a type that is not declared. Conditions use no op after this one. */
    OP_STRAY,    /* A confined system reads a type of its view in any entity. */
    OP_WRITE_RESOURCE,
    OP_MUTATE,
    OP_OVERWRITE,
    OP_OVERWRITE_IF_DIFFERENT,
    OP_SET,
    OP_DELETE,
    OP_REMOVE,
    OP_SET_MANY,
    OP_DELETE_MANY,
    OP_DESPAWN_MANY,
    OP_RETAIN,
    OP_DRAIN,
    OP_SORT,
    OP_SORT_GROUP,
    OP_RESIZE,
    OP_SPAWN,
    OP_SPAWN_MANY,
    OP_ATTACH,
    OP_ATTACH_BEFORE,
    OP_DESPAWN,
    OP_DESPAWN_TREE,
    OP_STRIP,
    OP_CLONE,
    OP_OVERWRITE_LINK,
    OP_SET_LINK,
    OP_SET_LINKS,
    OP_DELETE_LINK,
    OP_SET_NAME,
    OP_DISABLE, /* Or enables: `value.key` has its own reasons. */
    OP_CREATE_PREFAB,
    OP_INSTANTIATE,
    OP_ACCUMULATE,
    OP_ACCUMULATE_IN,
    OP_ADD,
    OP_SEND, /* From here on, handles may be pending. */
    OP_SEND_KEY,
    OP_QUEUE_SPAWN,
    OP_QUEUE_SET,
    OP_QUEUE_DELETE,
    OP_QUEUE_DESPAWN,
    OP_QUEUE_DESPAWN_TREE,
    OP_QUEUE_ATTACH,
    OP_QUEUE_SET_LINK,
    OP_QUEUE_DELETE_LINK,
    OP_QUEUE_SET_NAME,
    OP_QUEUE_DISABLE,
    OP_QUEUE_INSTANTIATE,
    OP_POST,
    OP_CANCEL,
    OP_GROUP_COUNT, /* These three are only in the census. */
    OP_ALL_LINKS,
    OP_CLOCK,
    OP_KINDS
} op_kind;

/* What an op must declare. */
typedef enum need {
    NEED_NOTHING,
    NEED_READ,
    NEED_WRITE,
    NEED_EDIT,
    NEED_EMIT,
    NEED_INBOX,
    NEED_REMOVED,
    NEED_DELETED,
    NEED_ACCUMULATE,
    NEED_VIEW,
    NEED_REACT, /* Part of NEED_VIEW. */
    NEED_DESPAWNED,
    NEED_NAMES, /* Any system may read them. */
    NEED_ENTITIES,
    NEED_CREATE,
    NEED_COMMANDS,
    NEED_EXCLUSIVE,
    NEEDS
} need;

typedef enum phase {
    BEFORE_LOOP,
    IN_LOOP,
    AFTER_LOOP /* For some of the rows that the loop visited. */
} phase;

typedef struct op_rule {
    const char *name;
    need need;
    mask types;      /* Those to choose from. */
    mask phases;     /* Where it may stand. */
    unsigned weight; /* How often the generator picks it. */
    unsigned rarity; /* It acts for at most one row in this many. */
} op_rule;

extern const op_rule op_rules[OP_KINDS];

typedef enum target_kind {
    TARGET_SELF,
    TARGET_PARENT,
    TARGET_LINK,    /* The latest that the call has seen. */
    TARGET_ROSTER,  /* Any entity, perhaps dead. */
    TARGET_PENDING, /* The call's latest queued spawn. */
    TARGET_PREFAB,  /* A prefab or a part of one. */
    TARGETS
} target_kind;

typedef struct op_spec {
    op_kind kind;
    phase phase;
    target_kind target;
    int type;    /* Or a view's number. */
    mask others; /* More components of a spawn, or the keys of a query. */
    int group;   /* To sort. */
    unsigned rarity;
    bool undeclared; /* It relies on the terms of a confined system's view. */
} op_spec;

typedef enum fold {
    FOLD_SUM,
    FOLD_MIN,
    FOLD_MAX,
    FOLDS
} fold;

/* The body of a system, condition or cursor, or of the code between frames, and what it declares.
 */
typedef struct script {
    op_spec ops[OPS];
    int op_count;
    int view;       /* That it loops over, or NONE. */
    int awaited;    /* A condition's view that must have a row, or NONE. */
    size_t range;   /* If not 0, it is split over these indices. */
    bool split;     /* By its view. */
    bool by_depth;  /* Likewise. */
    bool by_roster; /* It loops over a list. */
    bool confined, never_fails;
    fold folds[COMPONENTS]; /* How it accumulates each type. */
    size_t grain;
    size_t stop_after; /* If not 0, it breaks out after this many rows. */
    mask needs[NEEDS]; /* Types, or views; any bit for a need that has no subject. */
    bool once;         /* These two are for conditions. */
    unsigned every;
} script;

/* Labels are numbered as runners are: systems, then sets. */
typedef struct system_spec {
    int set; /* The label of its set, or NONE. */
    mask before, after;
    bool main_thread;
} system_spec;

/* A workload's item is a system's number, or one of these. */
enum {
    FLUSH = RUNNERS,
    BARRIER
};

typedef struct frame_spec {
    mask disabled, groups;
    int index_levels[INDEXES]; /* 0 for none, 1 for counts, 2 for all. */
    /* Small worlds seldom earn archetype order, so these types are let go, brought in and compacted
     * without waiting for Keel to choose so. */
    mask released, admitted, compacted;
    mask absent;          /* Systems that the workload lacks in this frame. */
    bool outside, cursor; /* Whether those scripts run, before and after the workload. */
} frame_spec;

typedef struct program {
    uint64_t seed;
    bool faulty; /* It provokes failures. */
    bool flat;   /* It has no hierarchy. */
    bool bare;   /* It has no tracking, hooks, indexes or readers, so it takes the short paths. */
    bool calm;   /* It tracks everything and changes few rows, so searches skip blocks. */
    bool busy;   /* It queues commands for most rows, so flushes are large. */
    bool confining; /* Its views come in disjoint pairs, and most of its systems are confined. */
    bool piped;     /* It is confining, and little stands in the way of pipelines. */
    bool postal;    /* Many of its views have an inbox term. */
    bool wooded;    /* Many of its views have a parent term, and many systems go by depth. */
    bool linked, templated, named, disabling; /* It has links, prefabs, names, disabled entities. */
    bool reacting, ordering; /* It reads what entered and left views; it has ordered views. */
    bool auto_group, strict;
    bool local_cursor;
    double step_time; /* If not 0, each frame is a fixed step of the driver. */
    bool late_setup;  /* Tracking, groups and indexes start in a full world. */
    size_t population;
    int components; /* How many it uses. */
    int addend;     /* The second source of DERIVED: a component or a unique. */
    int array_type; /* The component that resources are arrays of, or NONE. */
    int watched;    /* The property whose changes become events, or NONE. */
    /* The changes of its key are tallied among the entities of a kind, by the key of a stratum. */
    int tally_kind, stratum; /* Either may be NONE. */
    bool books;  /* Also by their old key; and those entities' spawns, despawns and census. */
    int visitor; /* A system that is added and removed between frames, or NONE. */
    type_spec types[TYPES];
    view_spec views[VIEWS];
    group_spec groups[GROUPS];
    index_spec indexes[INDEXES];
    int group_count, index_count;
    script scripts[RUNNERS];
    system_spec systems[SYSTEMS + SETS];
    int system_count;
    int items[ITEMS];
    int item_count;
    int included_from, included_end; /* These items are in an included workload. */
    frame_spec frames[FRAMES];
    int frame_count;
} program;

void program_generate(program *made, uint64_t seed);
void program_print(const program *source);

/* Fills `needs` from the ops and views. */
void script_declare(script *body);

/* The stored types, events and resources that a script may read, or write; views included. */
mask script_reads(const program *source, const script *body);
mask script_writes(const program *source, const script *body);

/* The types that it asks for in any entity, besides the terms of its own view on their own rows. */
mask script_names(const program *source, const script *body);

static inline bool script_is_cut_by_cost(const script *body)
{
    const mask *needs = body->needs;
    return body->confined && body->split && !body->grain && !needs[NEED_COMMANDS] &&
           !needs[NEED_EMIT] && !needs[NEED_ACCUMULATE] &&
           !(needs[NEED_WRITE] & BITS(FIRST_RESOURCE, ENTITY_TABLE));
}

static inline bool term_is_filter(term_kind kind)
{
    return kind >= TERM_INSERTED && kind <= TERM_CHANGED;
}

static inline bool is_query(op_kind kind)
{
    return kind >= OP_QUERY_COUNT && kind <= OP_QUERY_COLLECT;
}

static inline bool op_reacts(op_kind kind)
{
    return kind == OP_READ_ENTERED || kind == OP_READ_LEFT;
}

static inline bool op_copies_tree(op_kind kind)
{
    return kind == OP_CREATE_PREFAB || kind == OP_INSTANTIATE || kind == OP_QUEUE_INSTANTIATE;
}

/* Keel declares it. */
static inline bool is_built_in(int type)
{
    return type == NODE || (type >= NAMED && type <= PREFAB);
}

static inline bool script_is_split(const script *body)
{
    return body->split || body->range;
}

static inline bool script_is_condition(const script *body)
{
    return body->once || body->every > 1 || body->awaited != NONE || body->op_count;
}

static inline mask with_sources(const program *source, mask types)
{
    return HAS(types, DERIVED) ? types | BIT(0) | BIT(source->addend) : types;
}

static inline mask local_types(const program *source)
{
    mask types = 0;
    for (int type = 0; type < TYPES; type++)
        types |= source->types[type].local ? BIT(type) : 0;
    return types;
}

/* Times are counted in half steps. Only sums of these two lengths' halves are exact. */
static inline bool has_half_steps(const program *source)
{
    return source->step_time == 1 || source->step_time == 0.25;
}

static inline bool is_single(int type)
{
    return type >= FIRST_UNIQUE;
}

static inline uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t bits = (a ^ (a >> 29)) * 0xbf58476d1ce4e5b9U + b + 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 32)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* The bits of a pending handle are unspecified, so all look alike. */
static inline handle plain_handle(handle entity)
{
    return entity & PENDING ? PENDING : entity;
}

static inline uint64_t mix_value(uint64_t hash, value item)
{
    return mix(mix(hash + item.key, item.data), plain_handle(item.link));
}

/* The kind and the stratum of a program that has a tally. */
static inline mask tallied_types(const program *source)
{
    return BIT(source->tally_kind) | (source->stratum == NONE ? 0 : BIT(source->stratum));
}

#endif
