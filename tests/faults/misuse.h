/* A list of sound calls, one or more for each public function, whose arguments can go bad.
 *
 * Each argument that can be wrong is wrapped in one of the macros below. They all ask misuse_now(),
 * so the tests can spoil each argument in each way in turn, as an allocator fails each block. */
#ifndef KEEL_TESTS_FAULTS_MISUSE_H
#define KEEL_TESTS_FAULTS_MISUSE_H

#include "tests/faults/tape.h"
#include "tests/faults/village.h"

/* The least that a call needs. */
typedef enum misuse_need {
    NO_WORLD,
    ANY_CONTEXT,
    DECLARED,  /* Access that a system must declare. */
    EXCLUSIVE, /* A world, or an exclusive system. */
    IDLE_WORLD /* A world outside any run, loop or callback. */
} misuse_need;

/* A village that has run, and something of every kind to pass. */
typedef struct misuse_stage {
    village village;
    keel_ctx *ctx;   /* What the calls use: the world, unless a test says otherwise. */
    bool ctx_passed; /* A call has been given it. */
    keel_entity dead, pending;
    keel_entity prefab; /* A root named "hut", with a part "door". */
    const keel_plan *plan;
    keel_edge edge;
    keel_workload *spare;
    keel_timer timer;
    keel_snapshot *snapshot, *blank;
    tape saved, packed;
    const char *path; /* Of a saved world. */

    keel_world *other;
    keel_workload *foreign_workload;
    keel_tally *foreign_tally;
    keel_pool *pool;
    keel_batch *batch, *other_batch;
    keel_job foreign_job;
    keel_bitset *bits, *far_bits;
    keel_csv_writer *writer;
    keel_random random;
} misuse_stage;

void misuse_open(misuse_stage *stage);
void misuse_close(misuse_stage *stage);

static inline keel_ctx *misuse_context(misuse_stage *stage)
{
    stage->ctx_passed = true;
    return stage->ctx;
}

typedef struct misuse_call {
    const char *function;
    misuse_need need;
    /* Returns whether the function's result is a success, or a value other than zeros. */
    bool (*make)(misuse_stage *s);
    const struct misuse_call *next;
} misuse_call;

extern const misuse_call *misuse_calls;

/* Makes a call and returns its status, after checking that result and error agree. */
keel_status misuse_make(const misuse_call *call, misuse_stage *stage);

/* Fails the test, with the call's name, unless the call ended as expected. */
bool misuse_expect(const misuse_call *call, const char *what, keel_status actual,
                   keel_status expected);

/* A call that returns a status, and one whose result is told by `test`, such as `.count > 0`. */
#define CALL(need, function, ...) CALL_FOR(== KEEL_OK, need, function, __VA_ARGS__)
#define CALL_FOR(test, need, function, ...) CALL_AS(need, function, function(__VA_ARGS__) test)

/* Any expression that calls `function`, with the stage as `s`. */
#define CALL_AS(need, function, ...) \
    MISUSE_DEFINE(KEEL_PASTE_(function##_, __LINE__), need, #function, __VA_ARGS__)
#define MISUSE_DEFINE(name, need, function, ...)                                \
    static bool name(KEEL_UNUSED_ misuse_stage *s)                              \
    {                                                                           \
        return __VA_ARGS__;                                                     \
    }                                                                           \
    __attribute__((constructor)) static void KEEL_PASTE_(register_, name)(void) \
    {                                                                           \
        static misuse_call call = {function, need, name, NULL};                 \
        call.next = misuse_calls;                                               \
        misuse_calls = &call;                                                   \
    }                                                                           \
    KEEL_SEMICOLON_

/* The fault that is to be made, by its number among those that a call asks about. */
typedef struct misuse_choice {
    long skip;
    const char *what; /* Null until it has been made. */
    keel_status expected;
} misuse_choice;

extern misuse_choice misuse_chosen;

/* Whether to make this fault, which must give this status; KEEL_OK for one that is no error. */
bool misuse_now(const char *what, keel_status expected);

/* `good`, or else `bad`, which gives `KEEL_##status`. */
#define OR(good, bad, status) (misuse_now(#bad " for " #good, KEEL_##status) ? (bad) : (good))
#define NEEDED(pointer) OR(pointer, NULL, ERROR_ARGUMENT)
#define OPTIONAL(pointer) OR(pointer, NULL, OK)
#define OUT(Type) NEEDED(&(Type){0})
#define CHOICE(Type, good) OR(OR(good, (Type)99, ERROR_ARGUMENT), (Type)(-1), ERROR_ARGUMENT)
#define CTX NEEDED(misuse_context(s))
#define FRAME NEEDED(s->village.frame)
#define ELDER(number) (s->village.elders[number])

/* An entity that must be alive, and one that is only asked about or may have died. */
#define LIVE(good) misuse_entity(s, good, KEEL_ERROR_ENTITY, KEEL_ERROR_ENTITY)
#define ASKED(good) misuse_entity(s, good, KEEL_OK, KEEL_OK)
#define LIVE_OR_NULL(good) misuse_entity(s, good, KEEL_OK, KEEL_ERROR_ENTITY)
keel_entity misuse_entity(const misuse_stage *stage, keel_entity good, keel_status if_null,
                          keel_status if_dead);

/* Any type, and one that has to have its role. */
#define ANY_TYPE(Type) misuse_type(KEEL_TYPE(Type))
#define COMPONENT(Type) OR(ANY_TYPE(Type), KEEL_TYPE(Visit), ERROR_TYPE)
#define STORED(Type) OR(COMPONENT(Type), KEEL_TYPE(Adult), ERROR_TYPE)
#define EDITED(Type) OR(STORED(Type), KEEL_TYPE(keel_node), ERROR_TYPE)
#define EVENT(Type) OR(ANY_TYPE(Type), KEEL_TYPE(Age), ERROR_TYPE)
#define VALUE(type) ((keel_value){(type), misuse_zeros})
const keel_type *misuse_type(const keel_type *good);
extern const uint64_t misuse_zeros[8];

#define VIEW(View) misuse_view(KEEL_VIEW_OF(View))
const keel_view *misuse_view(const keel_view *good);

#define NAME(good) misuse_name(good)
const char *misuse_name(const char *good);

/* A descriptor, which may claim a size that no release has. */
#define DESC(Type, ...) (&(Type){.struct_size = OR(sizeof(Type), 1, ERROR_ARGUMENT), __VA_ARGS__})
#define ALLOCATOR OR(&s->village.memory.allocator, &(keel_allocator){0}, ERROR_ARGUMENT)

void misuse_idle(keel_ctx *ctx);

#endif
