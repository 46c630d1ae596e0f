/* A context's state for one view: the loop that is under way, and the cached chunks of the last
 * pass. */
#ifndef KEEL_SRC_VIEW_LOOP_H
#define KEEL_SRC_VIEW_LOOP_H

#include "view/join.h"

/* The counters of a view's loops. None depends on whether the join was cached. */
typedef struct keel_loop_counts {
    uint64_t rows, chunks;
    uint64_t lookups, rows_flagged;
} keel_loop_counts;

/* Statistics for choosing the types to arrange, since they were last collected. */
typedef struct keel_loop_usage {
    uint64_t scanned; /* Positions of the lead term. */
    uint64_t rows;    /* Yielded. */
    uint64_t breaks;  /* Chunks after the first of their pass. */
} keel_loop_usage;

/* Passes whose chunks the system has yet to count: see keel_declared_access::counts_later. */
typedef struct keel_loop_passes {
    size_t passes, rows, chunks;
} keel_loop_passes;

typedef enum keel_loop_phase {
    KEEL_LOOP_CLOSED,
    KEEL_LOOP_REPLAY, /* The cached chunks are next. */
    KEEL_LOOP_FIRST,  /* The join's first batch is next. */
    KEEL_LOOP_RUNNING /* The ready chunks have been handed to the caller. */
} keel_loop_phase;

/* A quick replay touches only the first two cache lines, which end with the join's counts. */
struct keel_loop {
    uint32_t view_id;
    keel_loop_phase phase;
    bool cached; /* The join's chunks cover [begin, join.end), and are valid for `shape`. */
    /* Meaningful while `cached`. The loop is not sliced, flags no column and follows no link, so
     * the storages' shapes alone say whether it can be replayed. */
    bool quick;
    bool brief;       /* It is `quick`, and a pass is too short to count in `usage` or `wasted`. */
    bool has_windows; /* One of its flaggers has an open flag window. */
    bool flags;       /* It writes a whole column that is tracked. */
    bool repeatable;  /* This pass has no list or tracking term, so the shapes decide its chunks. */
    bool sliced;      /* Its system is split by this view. */
    /* Its chunks are one slice's share of the lead's `whole`, valid for `shape`. */
    bool shares_chunks;
    keel_ctx *ctx;
    const unsigned char *chunks; /* The ready chunks. */
    uint64_t shape;              /* The sum of its storages' shapes, which only rise. */
    keel_hold hold;
    const keel_storage *first_storage; /* The first of `hold`. Set if `quick` is. */
    keel_loop_counts counts;
    keel_join join;

    bool fragmented; /* Its last pass had too many chunks to be worth keeping. */
    bool limited;    /* It touches what its system's slices write, so only some rows are allowed. */
    bool marks_dirty; /* It flags a column that an index or a watch observes. */
    /* The loop is sliced, and was created while another loop over the same view was open. It stays
     * behind that loop in the context's list, so it is used only when nested in that loop. */
    bool inner;
    bool stepping; /* This pass yields one row at a time: see keel_ctx::stepping. */
    size_t begin;
    size_t pass_rows, pass_chunks; /* Used so far in this pass; 0 while it is closed. */
    keel_loop_usage usage;
    keel_arena derived; /* The derived, target and inbox columns of the ready chunks. */
    /* Nominal nanoseconds lost to short chunks: see keel_loop_count_chunks(). */
    uint64_t wasted;
    keel_loop_passes uncounted;
    KEEL_ARRAY(keel_entity) order; /* Holds the list of a shuffled pass. */
    keel_loop *next;               /* Of the same context. */
};

/* Finds or creates a closed loop of the context for this view. Returns null, with the error
 * recorded, if the context may not use the view. */
keel_loop *keel_loop_find(keel_ctx *ctx, const keel_view *view);

/* Sets up the join for the rows that a loop over the whole view may see. */
keel_status keel_loop_plan(keel_loop *loop);

/* Opens a loop that has been checked, over a list. */
keel_loop *keel_loop_open_list(keel_loop *loop, const keel_entity *entities, size_t count);

/* Narrows a stepping loop's join to the next row of its slice that matches, if there is one. */
void keel_loop_step(keel_loop *loop, bool first);

/* Refuses a required unique that the world lacks. */
keel_status keel_loop_check_uniques(const keel_loop *loop);

/* Refuses an entity whose rows another slice may be writing. */
keel_status keel_loop_check_reach(const keel_loop *loop, keel_entity entity);

/* Refuses a loop that would hand out columns to write where only reading is allowed. */
keel_status keel_loop_check_writes(const keel_loop *loop);

/* Counts the chunks of one pass, which skipped `misses` positions that did not match. */
void keel_loop_count_chunks(keel_loop *loop, size_t chunks, size_t misses);

/* Refuses an action that would reveal where a slice ends, if measured time decides that. `action`
 * completes the message "cannot ... view". */
keel_status keel_loop_check_fixed_slices(const keel_loop *loop, const char *action);

/* Flags the first `rows` rows of a chunk's whole-column writes. */
void keel_loop_flag(keel_loop *loop, const unsigned char *chunk, size_t rows);

/* Refuses a view with a tracking term on a type that is not tracked that way. */
keel_status keel_view_check_tracking(const keel_view_record *view, keel_storage *const *storages);

/* Ends the loops that a system left open. */
void keel_ctx_end_loops(keel_ctx *ctx);
void keel_ctx_release_loops(keel_ctx *ctx);
void keel_ctx_survey_loops(keel_ctx *ctx, keel_survey *survey);

/* Moves the loop counters of `ctx` to `to`, another context of the same system. */
void keel_ctx_inherit_loops(keel_ctx *to, keel_ctx *ctx);

#endif
