/* Deciding whether a pipeline runs in pieces, cutting them, and calling its systems on each. */
#include "system/pipeline.h"

enum {
    /* The average size of a piece. It fits a level-2 cache. With much smaller pieces, the cost of
     * the calls and of the cutting becomes noticeable. */
    PIECE_BYTES = 384 << 10,
    LEAST_PIECE_SHIFT = 6,
    /* Pieces are cut for a single run only if the columns outgrow a level-3 cache too, and if at
     * most one row in ROWS_PER_SLOW_ROW must be handled by itself. Otherwise cutting waits until
     * the storages' shapes have been the same for STEADY_RUNS runs. */
    LEAST_BYTES_TO_RECUT = 16 << 20,
    ROWS_PER_SLOW_ROW = 16,
    STEADY_RUNS = 8,
    ROWS_PER_CHUNK = 16, /* Shorter chunks cost more than the cache saves. */
    FREE_CHUNKS = 256
};

typedef struct pipeline_run {
    keel_pipeline *pipeline;
    keel_state *state;
    const keel_parallel *parallel;
    bool always;
    keel_system_state *systems[KEEL_MAX_PIPELINE]; /* Those that have something to do. */
    uint64_t ticks[KEEL_MAX_PIPELINE];
    size_t count, bundles;
    uint64_t shape, taking_part;
    size_t bytes;     /* Of the columns, each counted once. */
    size_t most_rows; /* The most that any system's lead has. */
    size_t rows, slow_rows, index_bound;
    bool chunks_kept; /* Each system's `whole` still holds this pipeline's pieces. */
    atomic_bool failed;
} pipeline_run;

static bool has_uniques(const keel_system_state *system)
{
    for (size_t i = 0; i < system->uniques.count; i++)
        if (!system->uniques.items[i]->count)
            return false;
    return true;
}

static bool is_counted(const pipeline_run *run, const keel_type *type)
{
    for (size_t i = 0; i < run->count; i++) {
        const keel_view_record *view = run->systems[i]->split;
        for (uint64_t left = view->masks.rows; left; left &= left - 1)
            if (view->terms[__builtin_ctzll(left)].type == type)
                return true;
    }
    return false;
}

/* Adds a system to this run of the pipeline. One that has no rows, or lacks a unique, is left to
 * its own step, where it changes nothing. */
static void add_system(pipeline_run *run, size_t number, uint64_t tick)
{
    keel_system_state *system = run->pipeline->systems[number];
    const keel_view_record *view = system->split;
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(view, run->state, storages);
    system->lead = keel_lead_choose(view, storages);
    if (!system->lead.count || !has_uniques(system))
        return;
    uint64_t shape = keel_view_shape(view, storages);
    for (size_t i = 0; i < view->term_count; i++) {
        if (keel_storage_index_bound(storages[i]) > run->index_bound)
            run->index_bound = keel_storage_index_bound(storages[i]);
        if (!(view->masks.rows >> i & 1) || view->terms[i].single ||
            is_counted(run, view->terms[i].type))
            continue;
        run->bytes += (size_t)storages[i]->count * storages[i]->size;
    }
    run->shape += shape;
    run->chunks_kept &=
        system->whole.shape == shape && !system->whole.grain && system->cut_for == run->pipeline;
    run->rows += system->lead.count;
    run->most_rows = system->lead.count > run->most_rows ? system->lead.count : run->most_rows;
    run->slow_rows += keel_pieces_slow_rows(view, storages, &system->lead);
    run->taking_part |= (uint64_t)1 << number;
    run->ticks[run->count] = tick;
    run->systems[run->count++] = system;
}

/* A quick upper bound on `bytes`, so that small worlds skip the rest of the work. */
static bool may_be_large(const keel_pipeline *pipeline, const keel_state *state)
{
    size_t bytes = 0;
    for (size_t i = 0; i < pipeline->count; i++) {
        const keel_view_record *view = pipeline->systems[i]->split;
        for (uint64_t left = view->masks.rows; left; left &= left - 1) {
            const keel_storage *storage =
                keel_state_find(state, view->terms[__builtin_ctzll(left)].type);
            bytes += (size_t)storage->count * storage->size;
        }
    }
    return bytes >= KEEL_LEAST_PIPELINE_BYTES;
}

static void cut_system(void *argument, size_t number)
{
    pipeline_run *run = argument;
    keel_system_state *system = run->systems[number];
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(system->split, run->state, storages);
    const keel_pieces *pieces = &run->pipeline->pieces;
    size_t most =
        run->always ? SIZE_MAX : system->lead.count / ROWS_PER_CHUNK + pieces->count + FREE_CHUNKS;
    system->cut_for = run->pipeline;
    if (!keel_whole_join_cut_in_pieces(&system->whole, system->split, storages, &system->lead,
                                       pieces, most))
        atomic_store_explicit(&run->failed, true, memory_order_relaxed);
}

static bool cut_all(pipeline_run *run)
{
    unsigned shift = run->always ? KEEL_BLOCK_SHIFT : LEAST_PIECE_SHIFT;
    size_t row_bytes = run->bytes / run->most_rows + 1;
    while (!run->always && row_bytes << (shift + 1) <= PIECE_BYTES)
        shift++;
    if (keel_pieces_lay_out(&run->pipeline->pieces, run->state, shift, run->index_bound) != KEEL_OK)
        return false;
    keel_parallel_run(run->parallel, run->count, cut_system, run);
    return !run->failed;
}

static keel_pipeline_way choose_way(pipeline_run *run)
{
    keel_pipeline *pipeline = run->pipeline;
    if (run->shape != pipeline->shape || run->taking_part != pipeline->taking_part) {
        pipeline->shape = run->shape;
        pipeline->taking_part = run->taking_part;
        pipeline->steady_runs = 0;
        pipeline->cut = pipeline->refused = false;
    }
    pipeline->steady_runs += pipeline->steady_runs < STEADY_RUNS;
    if (run->count < 2 || (run->bytes < KEEL_LEAST_PIPELINE_BYTES && !run->always))
        return KEEL_PIPELINE_TOO_SMALL;
    if (pipeline->cut && run->chunks_kept)
        return KEEL_PIPELINE_IN_PIECES;
    bool may_last = pipeline->steady_runs == STEADY_RUNS || run->always;
    if (pipeline->refused || (!may_last && run->slow_rows > run->rows / ROWS_PER_SLOW_ROW))
        return KEEL_PIPELINE_SCATTERED;
    if (!may_last && run->bytes < LEAST_BYTES_TO_RECUT)
        return KEEL_PIPELINE_TOO_SMALL;
    pipeline->cut = cut_all(run);
    pipeline->refused = !pipeline->cut;
    /* So that cutting is not repeated if every run overwrites the chunks. */
    pipeline->steady_runs = 0;
    return pipeline->cut ? KEEL_PIPELINE_IN_PIECES : KEEL_PIPELINE_SCATTERED;
}

/* Piece 0 runs even if it is empty, and the counters attribute all the lead's positions to it. */
static void run_bundle(void *argument, size_t bundle)
{
    const pipeline_run *run = argument;
    size_t count = run->pipeline->pieces.count;
    const uint32_t *ends = run->pipeline->bundle_ends.items;
    for (size_t piece = bundle ? ends[bundle - 1] : 0; piece < ends[bundle]; piece++) {
        for (size_t i = 0; i < run->count; i++) {
            keel_system_state *system = run->systems[i];
            if (piece && !system->whole.slices.items[piece].count)
                continue;
            keel_ctx *ctx = system->contexts.items[bundle];
            ctx->slice =
                (keel_slice){piece, count, piece ? system->lead.count : 0, system->lead.count, 0};
            keel_system_state_call_slice(system, ctx, run->ticks[i], run->parallel);
        }
    }
}

/* Gives all bundles about the same number of rows. The first bundle has piece 0. */
static bool make_bundles(pipeline_run *run)
{
    keel_pipeline *pipeline = run->pipeline;
    size_t wanted = run->parallel->pieces_wanted(run->parallel->owner);
    wanted = wanted < pipeline->pieces.count ? wanted : pipeline->pieces.count;
    if (!KEEL_ARRAY_RESERVE(&run->state->allocator, &pipeline->bundle_ends, wanted))
        return false;
    uint64_t total = 0;
    for (size_t i = 0; i < run->count; i++)
        total += run->systems[i]->whole.join.ready_rows;
    uint64_t done = 0;
    for (size_t piece = 0; run->bundles + 1 < wanted && done < total; piece++) {
        for (size_t i = 0; i < run->count; i++)
            done += run->systems[i]->whole.slices.items[piece].rows;
        if (done * wanted >= total * (run->bundles + 1))
            pipeline->bundle_ends.items[run->bundles++] = (uint32_t)piece + 1;
    }
    pipeline->bundle_ends.items[run->bundles++] = (uint32_t)pipeline->pieces.count;
    for (size_t i = 0; i < run->count; i++)
        if (keel_system_state_add_contexts(run->systems[i], wanted) != KEEL_OK)
            return false;
    return true;
}

void keel_pipeline_run(keel_pipeline *pipeline, uint64_t enabled, uint64_t first_tick, bool always,
                       const keel_parallel *parallel)
{
    keel_state *state = pipeline->systems[0]->first.state;
    if (!always && !may_be_large(pipeline, state)) {
        pipeline->way = KEEL_PIPELINE_TOO_SMALL;
        return;
    }
    pipeline_run run = {.pipeline = pipeline,
                        .state = state,
                        .parallel = parallel,
                        .always = always,
                        .chunks_kept = true};
    for (size_t i = 0; i < pipeline->count; i++)
        if (enabled >> i & 1)
            add_system(&run, i, first_tick + i);
    pipeline->way = choose_way(&run);
    /* Without memory the systems run one by one, with the same result. */
    if (pipeline->way != KEEL_PIPELINE_IN_PIECES || !make_bundles(&run))
        return;
    for (size_t i = 0; i < run.count; i++) {
        keel_system_state *system = run.systems[i];
        keel_system_state_open(system, run.ticks[i], parallel);
        keel_ctx_suspend(&system->first);
        system->lead.whole = &system->whole;
        system->declared.counts_later = true;
        system->contexts_used = run.bundles;
        system->called_at = run.ticks[i];
    }
    keel_parallel_run(parallel, run.bundles, run_bundle, &run);
}

void keel_pipeline_destroy(keel_pipeline *pipeline, const keel_allocator *allocator)
{
    if (!pipeline)
        return;
    KEEL_ARRAY_RELEASE(allocator, &pipeline->pieces.ordinals);
    KEEL_ARRAY_RELEASE(allocator, &pipeline->bundle_ends);
    KEEL_FREE(allocator, keel_pipeline, pipeline, 1);
}
