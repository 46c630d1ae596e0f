/* A survey visits the buffers of a world to measure them, to trim them, or to shrink those that a
 * burst has left too large. Each owner lists its buffers once, for all three purposes. */
#ifndef KEEL_SRC_BASE_SURVEY_H
#define KEEL_SRC_BASE_SURVEY_H

#include "base/array.h"

typedef enum keel_survey_purpose {
    KEEL_SURVEY_MEASURE, /* Changes nothing. */
    KEEL_SURVEY_DECAY,   /* Shrinks the buffers that have been mostly unused for long. */
    KEEL_SURVEY_TRIM     /* Frees all unused capacity. */
} keel_survey_purpose;

enum {
    KEEL_SURVEY_PARTS = 16,
    /* A buffer shrinks after this many runs of low use, unless its bursts recur. */
    KEEL_QUIET_RUNS = 1024,
    /* In runs. A longer pause between bursts counts only once it has occurred twice. */
    KEEL_LONGEST_PAUSE = 8192,
    KEEL_SMALL_BUFFER = 4096 /* In bytes. A buffer of at most this size never decays. */
};

typedef struct keel_survey {
    keel_survey_purpose purpose;
    const keel_allocator *allocator;
    uint32_t now;       /* The world's count of runs, which wraps. */
    keel_status status; /* A failure leaves its buffer as it was, and the survey goes on. */
    bool may_decay;     /* Some buffer is large enough that a later survey might shrink it. */
    size_t visits;
    size_t part; /* The index in `bytes` under which the next buffers are counted. */
    size_t bytes[KEEL_SURVEY_PARTS];
} keel_survey;

/* The history of a buffer's use, which decides when it shrinks. Times are in runs. It starts as
 * zeros. */
typedef struct keel_demand {
    size_t peak; /* The most items since `busy_at`. */
    /* The capacity before it last shrank, until a burst needs that again; or 0. */
    size_t shrunk_from;
    uint32_t busy_at;    /* When a survey last found over a quarter of it used. */
    uint32_t burst_at;   /* `busy_at` when it shrank. */
    uint32_t pause;      /* Between the last two bursts. */
    uint32_t extra_wait; /* Added to KEEL_QUIET_RUNS. */
} keel_demand;

/* Records that a buffer held `items`. Call it where the buffer is emptied, so that it costs nothing
 * per item. */
static inline void keel_demand_note(keel_demand *demand, size_t items)
{
    if (items > demand->peak)
        demand->peak = items;
}

static inline void keel_survey_count(keel_survey *survey, size_t bytes)
{
    survey->bytes[survey->part] += bytes;
}

static inline void keel_survey_keep_failure(keel_survey *survey, keel_status status)
{
    if (status != KEEL_OK)
        survey->status = status;
}

/* Counts a buffer of `capacity` items, of which `count` hold something, and returns whether to
 * shrink it to those. With a null `demand` it does not decay. */
bool keel_survey_buffer(keel_survey *survey, keel_demand *demand, size_t count, size_t capacity,
                        size_t size);

/* The same for a growable array, which it also shrinks. */
#define KEEL_SURVEY_ARRAY(survey, demand, array)                                         \
    ((array)->items = keel_survey_array(                                                 \
         (survey), (demand), (void *)(array)->items, (array)->count, &(array)->capacity, \
         sizeof *(array)->items)) /* NOLINT(bugprone-sizeof-expression) */

/* The same for an array whose items mean nothing between calls. */
#define KEEL_SURVEY_SPARE(survey, array)                                          \
    ((array)->count = (survey)->purpose == KEEL_SURVEY_TRIM ? 0 : (array)->count, \
     KEEL_SURVEY_ARRAY(survey, NULL, array))

/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
#define KEEL_ARRAY_BYTES(array) ((array)->capacity * sizeof *(array)->items)

void *keel_survey_array(keel_survey *survey, keel_demand *demand, void *items, size_t count,
                        size_t *capacity, size_t size);

#endif
