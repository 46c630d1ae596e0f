/* Running a script against an ECS, which is either Keel or the model.
 *
 * A call mixes all that it sees into one word, and takes each decision and value from that word.
 * So one wrong answer, or one swapped pair, changes everything after it. */
#ifndef KEEL_TESTS_MODEL_SCRIPT_H
#define KEEL_TESTS_MODEL_SCRIPT_H

#include "tests/model/trace.h"

enum {
    ROSTER = 32,
    REMEMBERED = 8,
    MOST_AT_ONCE = 16,
    KEPT_TIMERS = 4,
    TEMPLATES = 6,
    MOST_COPIES = 3,
    PATH_NAMES = 2
};

typedef enum status {
    OK,
    DEAD,
    MISSING,
    UNDECLARED,
    BUSY,
    CONFLICT,
    WRONG_TYPE,
    FAILED,
    UNFORESEEN
} status;

typedef enum outcome {
    OUTCOME_RAN = 1,
    OUTCOME_SKIPPED,
    OUTCOME_FAILED,
    OUTCOME_BLOCKED
} outcome;

/* Each ECS names timers in its own way, so no script looks inside. Zeros are none. */
typedef struct timer_name {
    uint64_t bits[2];
} timer_name;

/* Keel has several ways to do some things, and none may change the result. */
typedef enum route {
    ROUTE_CALL,
    ROUTE_INLINE,   /* What the macros expand to, also those of accessors. */
    ROUTE_ACCESSOR, /* The functions of accessors. */
    ROUTES
} route;

typedef struct request {
    op_kind kind;
    int type;
    mask others;
    handle entity, other;
    value value;
    bool defaulted; /* Use the type's default and not `value`. */
    bool between;   /* A query is for keys from `value.key` up, and not for that key alone. */
    int book;
    size_t count; /* Of a bulk spawn, or of a list. */
    size_t place; /* An element of an array, or where a list starts. */
    route route;
    int group;
    unsigned delay, period; /* In half steps. */
    int phase;              /* From -1 to 1. */
    bool passive;           /* Frames are counted steps, so it must change no firing. */
    timer_name timer;
    uint32_t name; /* To give, or 0 for none. */
    uint32_t
        path[PATH_NAMES]; /* To follow, up to the first 0. A copy overrides that part's `type`. */
} request;

/* OP_TALLY asks for changes to `value.key`; with `between`, only in this stratum. Or its `book` is
 * one of these, which go by the stratum that is `value.key`. */
enum {
    BOOK_SPAWNS = 1,
    BOOK_DESPAWNS,
    BOOK_CENSUS,
    BOOK_EXITS, /* This one is of changes from that key. */
    BOOKS
};

static inline uint32_t stratum_of(const request *asked)
{
    return (uint32_t)(asked->value.data >> 40) % KEYS;
}

/* The value for one entity of a list. */
static inline request request_for(const request *asked, size_t index)
{
    request one = *asked;
    one.value.key = (uint32_t)((asked->value.key + index) % KEYS);
    one.value.data += index;
    return one;
}

typedef struct answer {
    status status;
    uint64_t number;
    value value; /* Its link is the entity that an op made or found. */
    timer_name timer;
} answer;

/* One row of a view. */
typedef struct row {
    const view_spec *view;
    handle entity;
    mask present; /* The terms that have a column here. */
    value columns[TERMS];
    void *chunk; /* These two are the ECS's. */
    size_t index;
} row;

/* An element of an array, laid out as SHAPE_DATA is. */
typedef struct element {
    uint64_t data;
    uint8_t padding[7], key;
} element;

/* What the program keeps outside the world. */
typedef struct stage {
    const program *source;
    int frame;
    handle roster[ROSTER];
    handle templates[TEMPLATES]; /* Prefabs and their parts, perhaps dead. */
    uint64_t resources[ENTITY_TABLE - FIRST_RESOURCE];
    element arrays[ENTITY_TABLE - FIRST_RESOURCE][CELLS];
    timer_name timers[KEPT_TIMERS]; /* Posted outside systems. */
    bool crowded;                   /* Nothing more is spawned. */
} stage;

typedef struct call call;

typedef struct ecs {
    void (*note)(call *self, unsigned kind, uint64_t seen);
    answer (*perform)(call *self, const request *asked);
    /* Calls script_visit() for each row of the script's view, until it returns false. */
    void (*loop)(call *self);
    void (*store)(call *self, const row *at, int term, value item);
} ecs;

/* One call of a script. Each ECS makes it the first member of a struct of its own. */
struct call {
    const ecs *ecs;
    stage *stage;
    int runner;
    size_t begin, end; /* Of a slice of a range. */
    uint64_t word;
    handle link, pending;
    handle visited;   /* The row that its loop is at, or null. */
    timer_name timer; /* Its latest. */
    handle remembered[REMEMBERED];
    size_t rows;
};

static inline const script *script_of(const call *self)
{
    return &self->stage->source->scripts[self->runner];
}

/* The arithmetic of the two reductions, on the bits of `data`. */
uint64_t add_to_part(int type, uint64_t part, uint64_t amount);
uint64_t combine_parts(int type, uint64_t total, uint64_t part);

/* Those of a list that is not part of a column. They may repeat, and may be dead. */
static inline handle listed_entity(const call *self, const request *asked, size_t index)
{
    return self->stage->roster[(asked->place + index) % ROSTER];
}

/* OP_SET_LINKS links listed entities to these. With `between`, it instead gives `other` the first
 * links of `entity`. */
static inline handle listed_target(const call *self, const request *asked, size_t index)
{
    return listed_entity(self, asked, asked->count + index * (1 + asked->place % 3) / 2);
}

/* Mixes one more event into what stands for a row's inbox, which starts as zeros. */
static inline value add_to_mail(value mail, value event)
{
    return (value){mail.key + 1, mix_value(mail.data, event), event.link};
}

/* Returns a condition's verdict. */
bool script_run(call *self);

bool script_visit(call *self, row *at);

/* Notes a row of a lookup, writes its columns, and returns true. */
bool script_use_columns(call *self, const row *at);

/* The handler of timers. `time` is in half steps. */
void script_handle_timer(call *self, handle entity, value item, uint64_t time);

static inline uint64_t hash_change(handle entity, value before, value after)
{
    return mix_value(mix_value(entity, before), after);
}

/* The code outside systems: filling the world, and looking at all of it. */
void script_populate(call *self);
void script_census(call *self);

/* ---- What the interpreter's files share ---- */

static inline uint64_t script_draw(call *self, uint64_t bound)
{
    self->word = mix(self->word, 1);
    return self->word % bound;
}

static inline handle script_anyone(call *self)
{
    return self->stage->roster[script_draw(self, ROSTER)];
}

answer script_ask(call *self, const request *asked);
value script_make_value(call *self, bool may_be_pending);

/* Fills in what an op on links, names, disabling or prefabs needs. False if it is to be left out.
 */
bool script_choose_relation(call *self, request *asked);

/* Gives a populated world its links, names, prefabs and disabled entities. */
void script_relate(call *self);

/* Gives a new entity of the population some of the same. */
void script_relate_one(call *self, handle made);

#endif
