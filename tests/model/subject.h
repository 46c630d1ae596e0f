/* Keel as the subject of a test: running a generated program on it, in one of several modes. */
#ifndef KEEL_TESTS_MODEL_SUBJECT_H
#define KEEL_TESTS_MODEL_SUBJECT_H

#include "tests/model/script.h"

#include <keel/keel.h>
#include <stdatomic.h>

/* None of these may change anything that a program can see. */
typedef enum mode {
    MODE_SERIAL, /* The one that the model checks, and that the others must equal. */
    MODE_SHUFFLED,
    MODE_TWO_THREADS,
    MODE_THREE_THREADS,
    MODE_EIGHT_THREADS,
    MODE_PAUSED,
    MODE_RESTORED,  /* See subject_restore.c. */
    MODE_LOOKED_AT, /* See subject_look.c. */
    MODES
} mode;

extern const char *const mode_names[MODES];

/* Pools that all the programs of a process share, by their number of threads. */
typedef struct pools {
    keel_pool *of[9];
} pools;

void pools_release(pools *shared);

void subject_run(const program *source, mode how, pools *shared, trace *record);

/* ---- subject_types.c ---- */

/* A program's types and views, as Keel knows them. */
typedef struct names {
    const program *source;
    const keel_type *types[TYPES];
    const keel_view *views[VIEWS];
    const keel_view *read_only[VIEWS]; /* The same with no term that writes. */
    size_t chunk_sizes[VIEWS];
    size_t words[VIEWS][TERMS]; /* Where each column is in a chunk, in pointers. */
} names;

enum {
    WIDEST = 96,
    CHUNK_WORDS = 2 * sizeof(keel_chunk) / sizeof(void *) + 2 * TERMS
};

typedef struct bytes {
    _Alignas(32) unsigned char of[WIDEST];
} bytes;

/* Returns false, with Keel's error set, if one is refused. */
bool names_register(names *known, const program *source);

value value_decode(const names *known, int type, const void *data);
void value_encode(const names *known, int type, value item, void *data);

/* The text that a name's number stands for, which is empty for 0; and the way back. */
keel_named name_text(uint32_t name);
uint32_t name_number(const char *text);

/* The lists that a keel_group_desc points to. */
typedef struct group_lists {
    const keel_type *owned[COMPONENTS + 1], *excluded[COMPONENTS + 1];
    keel_group_desc desc;
} group_lists;

const keel_group_desc *group_describe(const names *known, group_spec group, group_lists *lists);

/* The lists that a keel_query points to. */
typedef struct query_lists {
    bytes values[DERIVED + 1];
    keel_clause clauses[DERIVED + 1];
    keel_query query;
} query_lists;

const keel_query *query_describe(const names *known, const request *asked, query_lists *lists);

enum {
    MOST_USES = 8 * TYPES
};

/* Fills a list of what a script declares. */
const keel_use *uses_describe(const names *known, const script *body, keel_use *uses);

/* ---- subject_hooks.c ---- */

/* What one type's hooks have seen. */
typedef struct account {
    const names *known;
    int type;
    atomic_long owned;        /* Values that Keel has taken or made, and must yet destroy. */
    _Atomic uint64_t members; /* The sum of member_hash() over the entities that have the type. */
} account;

static inline uint64_t member_hash(keel_entity entity)
{
    return mix(entity.bits, 0);
}

/* Keel has taken values, or with a negative count has given them back. */
/* A value of a type that `moves` holds the address at which a hook made it, or 0 if none has. */
enum {
    ANCHOR_OFFSET = 16
};
extern const keel_hooks_desc anchor_hooks;
bool is_anchored(const void *data);

void account_transfer(account *book, long count);

keel_status account_bind(account *book, keel_world *world);

/* ---- subject_ops.c ---- */

typedef struct subject_call {
    call call;
    struct subject *owner;
    trace *record;
    keel_tally *tally;
    const names *known;
    account *accounts; /* One for each type. */
    keel_ctx *ctx;
    notes *notes;
    keel_accessor accessors[TYPES]; /* Each is made at its first use. */
    mask ascending;                 /* See subject_check_depth_order(), as for the next. */
    keel_entity previous;
    uint32_t next_row; /* See subject_check_row_order(). */
} subject_call;

extern const ecs subject_ecs;

status status_of(keel_status result);

/* A result as the model has it: a status, below the number in the message of OP_FAIL. */
uint64_t result_of(keel_status result);

static inline answer just(keel_status result)
{
    return (answer){.status = status_of(result)};
}

/* Encodes the value to give, and returns null where Keel's default is to stand in. */
const void *subject_encode(const subject_call *self, const request *asked, int type, void *data);

/* ---- subject_views.c ---- */

void subject_loop(call *base);
void subject_store(call *base, const row *at, int term, value item);
answer subject_look_up(subject_call *self, int view, keel_entity entity);

/* ---- subject_routes.c: each takes the route that the request names ---- */

const void *subject_get(subject_call *self, const request *asked);
bool subject_has(subject_call *self, const request *asked);
void *subject_get_mutable(subject_call *self, const request *asked);
keel_status subject_remove(subject_call *self, const request *asked, void *data);
keel_status subject_delete(subject_call *self, const request *asked);

/* Sets, sends, queues or accumulates the request's value. */
keel_status subject_give(subject_call *self, const request *asked);

/* The ops that take a list of entities. */
keel_status subject_change_many(subject_call *self, const request *asked);

/* ---- subject_relations.c ---- */

/* Any op on a link type. */
answer subject_use_links(subject_call *self, const request *asked);

answer subject_use_names(const subject_call *self, const request *asked);
keel_status subject_disable(const subject_call *self, const request *asked);
answer subject_copy_tree(const subject_call *self, const request *asked);

/* ---- subject_timers.c ---- */

answer subject_post(const subject_call *self, const request *asked, keel_value event);
answer subject_read_clock(subject_call *self, timer_name name);

/* Gives a world its handler for the timers of one event type. */
keel_status subject_set_handler(struct subject *self, int type);
keel_status subject_set_change_handler(struct subject *self);

/* Where the clock starts: at zero, or up to a few steps before it. */
double subject_start_time(const program *source);

/* ---- subject_chunks.c ---- */

/* Where the chunk before would have gone on. It starts as zeros. */
typedef struct chunk_end {
    const keel_entity *entities;
    const unsigned char *columns[TERMS];
} chunk_end;

/* Records a fault unless a chunk's columns and `first_row` are those of its entities, and it could
 * not have been part of the chunk before. */
void subject_check_chunk(const subject_call *self, int view, void *const *chunk, chunk_end *before);

/* Records a fault unless a slice's rows so far come in the order of some term that could lead. */
void subject_check_depth_order(subject_call *self, keel_entity entity);

/* The same for the order that a view asks for. */
void subject_check_row_order(subject_call *self, keel_entity entity);

static inline const char *book_name(int book)
{
    return book == BOOK_SPAWNS ? "spawns" : book == BOOK_DESPAWNS ? "despawns" : "census";
}

#endif
