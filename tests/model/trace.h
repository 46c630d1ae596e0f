/* What a program's scripts saw, in order, for each runner. */
#ifndef KEEL_TESTS_MODEL_TRACE_H
#define KEEL_TESTS_MODEL_TRACE_H

#include "tests/model/program.h"

/* A note is the answer to an op_kind, or one of these. */
enum {
    NOTE_SLICE = OP_KINDS, /* Its depth and index, as the high and the low half. */
    NOTE_END,              /* Of a slice of a range, or of the rows that a callback is offered. */
    NOTE_ROW,
    NOTE_COLUMNS,
    NOTE_LISTED, /* An entity of a list that is part of a column. */
    NOTE_OUTCOME,
    NOTE_RESULT,
    NOTE_FIRING,
    NOTE_CHANGE_SUM, /* Over the changes of the watched property, in any order. */
    NOTE_COMMANDS,   /* How many were skipped and dropped. */
    /* From here on, the model has no opinion, but Keel must agree with itself. */
    NOTE_CHUNK,
    NOTE_ROW_ORDER,
    NOTE_COUNTERS,
    NOTE_MESSAGE,
    NOTE_CHANGES,
    NOTE_TIMER_COUNT,
    NOTE_HASH,
    NOTE_KINDS
};

/* Cases that the generator must go on reaching, and that no note shows. */
typedef enum feature {
    FEATURE_ARRANGED,
    FEATURE_FULL_AND_PARTIAL_BLOCKS,
    FEATURE_SEALING,
    FEATURE_UNSEALING,
    FEATURE_GRADUAL_PLACING,
    FEATURE_TYPE_CHOSEN, /* By Keel itself, as is the next. */
    FEATURE_TYPE_LET_GO,
    FEATURE_COMPACTING,
    FEATURE_UNREPAIRED_EDITS,
    FEATURE_ARRANGED_SLICES,
    FEATURE_SHARED_FLUSH,
    FEATURE_SHARED_ARRANGING, /* Or a shared flush in an arranged world. */
    FEATURE_ADDED_AFTER_RESTORE,
    FEATURE_RESTORE_BEFORE_RUN,
    FEATURE_CHANGES,
    FEATURE_VERIFIED,
    FEATURE_LOOK_IN_LOOP,
    FEATURE_CONFINED_SWAP,
    FEATURE_COST_CUT,
    FEATURE_PIPELINE,
    FEATURE_PIECES,
    FEATURE_PIPELINE_FAILURE,
    FEATURE_CONFINED_OBSERVED,
    FEATURE_OWN_HANDLE,
    FEATURE_STRAY_REFUSED,
    FEATURE_SUM,
    FEATURE_MIN,
    FEATURE_MAX,
    FEATURE_REAL_SUM,
    FEATURE_ACCUMULATION_DROPPED,
    FEATURE_ACCUMULATION_CONFINED,
    FEATURE_ACCUMULATION_BY_DEPTH,
    FEATURE_ACCUMULATION_FAILED,
    FEATURE_ACCUMULATION_EXCLUSIVE,
    FEATURE_ACCUMULATION_CURSOR,
    FEATURE_ACCUMULATION_LOCAL,
    FEATURE_MAIL,
    FEATURE_KEYED_MAIL,
    FEATURE_NO_MAIL,
    FEATURE_MAIL_IN_LIST,
    FEATURE_MAIL_IN_LOOKUP,
    FEATURE_MAIL_COUNTED,
    FEATURE_MAIL_AWAITED,
    FEATURE_MAIL_SHARED,
    FEATURE_PARENT,
    FEATURE_PARENT_WRITTEN,
    FEATURE_DEPTHS_ARRANGED,
    FEATURE_DEPTHS_SORTED,
    FEATURE_LIST_IN_COLUMN,
    FEATURE_SYMMETRIC_LINK,
    FEATURE_SELF_LINK,
    FEATURE_TARGET_REPLACED,
    FEATURE_SOURCE_REPLACED,
    FEATURE_LINKS_REORDERED,
    FEATURE_HUB,
    FEATURE_TARGET_DIED,
    FEATURE_SOURCE_DIED,
    FEATURE_LONG_CASCADE,
    FEATURE_LINK_TO_PENDING,
    FEATURE_LINK_WRITTEN_BY_SLICE,
    FEATURE_LINK_TRACKED,
    FEATURE_TARGET,
    FEATURE_COPY_BY_SLICE,
    FEATURE_MANY_COPIES,
    FEATURE_VARIANT,
    FEATURE_OVERRIDE,
    FEATURE_INNER_HANDLE,
    FEATURE_INNER_LINK,
    FEATURE_OUTER_LINK,
    FEATURE_DISABLED_COPY,
    FEATURE_COPY_REFUSED,
    FEATURE_NAME_REFUSED,
    FEATURE_NAME_LOST,
    FEATURE_FOUND,
    FEATURE_LONG_PATH,
    FEATURE_INHERITED,
    FEATURE_ENABLED,
    FEATURE_HIDDEN,
    FEATURE_HIDDEN_ROW,
    FEATURE_ENTERED,
    FEATURE_LEFT_ALIVE,
    FEATURE_LEFT_DEAD,
    FEATURE_DEATHS_READ,
    FEATURE_ORDERED,
    FEATURES
} feature;

extern const char *const feature_names[FEATURES];

typedef struct note {
    uint32_t kind, frame;
    uint64_t seen;
} note;

typedef struct notes {
    note *items;
    size_t count, capacity;
} notes;

typedef struct trace {
    notes of[RUNNERS];
    mask blocked[FRAMES]; /* Systems and sets that a failure held back; known with a monitor. */
    uint64_t features[FEATURES];
    uint64_t file_hash; /* Of what the world saves in the end. */
    bool verbose;       /* Keel's errors are printed, and the looks. */
    char fault[256];    /* The first thing that went wrong, or "". */
} trace;

/* Makes room for one more item in an array. It aborts if memory runs out. */
void *make_room(void *items, size_t count, size_t *capacity, size_t size);
#define PUSH(array, ...)                                                                        \
    ((array)->items =                                                                           \
         make_room((array)->items, (array)->count, &(array)->capacity, sizeof *(array)->items), \
     (array)->items[(array)->count] = (__VA_ARGS__), (array)->count++)

void trace_clear(trace *record);
void trace_release(trace *record);

/* Keeps the first fault. */
#if defined(__MINGW32__) && !defined(__clang__) /* Its `printf` is from before C99. */
__attribute__((format(gnu_printf, 2, 3)))
#else
__attribute__((format(printf, 2, 3)))
#endif
void trace_fault(trace *record, const char *format, ...);

/* Records in `actual` the earliest difference, if there is one. */
void trace_compare(trace *actual, const trace *expected);

/* Records a difference between two notes, either of which may be null. */
void trace_differ(trace *record, int runner, size_t at, const note *actual, const note *expected);

/* Also the names of systems and sets. */
const char *runner_name(int runner);

#endif
