/* A step's parallel loops: its slices, and whatever else it splits into pieces.
 *
 * A loop that was expensive last time is spread over the pool at once. Any other starts on the
 * calling thread, which reads the clock after 1, 2, 4... pieces, and spreads the remaining pieces
 * if they turn out to be expensive. */
#include "scheduler/jobs/ticks.h"
#include "scheduler/run/run.h"

enum {
    SPREAD_PRICE = 1200, /* In nanoseconds, with the workers awake. */
    PIECES_PER_CORE = 16,
    /* A loop that is known to be cheap reads the clock after 4, 16, 64... pieces. */
    LOOKS_APART = 4
};

typedef struct loop {
    const keel_run *run;
    const keel_plan_node *node;
    keel_piece_fn body;
    void *argument;
    size_t count, done;
    bool watched;                                    /* The hooks see its pieces. */
    keel_span *spans;                                /* One for each piece, if it is recorded. */
    _Alignas(KEEL_CACHE_LINE) _Atomic int64_t ticks; /* Of timed pieces. */
} loop;

static void run_piece(const loop *self, size_t piece)
{
    if (!self->watched) {
        self->body(self->argument, piece);
        return;
    }
    keel_span *span = self->spans ? &self->spans[piece] : NULL;
    keel_run_enter(self->run, self->node, piece, span);
    self->body(self->argument, piece);
    keel_run_leave(self->run, self->node, piece, span);
}

static void run_spread_piece(void *argument, size_t piece, unsigned worker)
{
    (void)worker;
    loop *self = argument;
    if (!self->run->sampling) {
        run_piece(self, self->done + piece);
        return;
    }
    uint64_t start = keel_ticks_now();
    run_piece(self, self->done + piece);
    atomic_fetch_add_explicit(&self->ticks, (int64_t)(keel_ticks_now() - start),
                              memory_order_relaxed);
}

static double width_of(const loop *self)
{
    size_t left = self->count - self->done;
    return (double)(left < self->run->executor->cores ? left : self->run->executor->cores);
}

/* What spreading the remaining pieces would gain. */
static double gain_of(const loop *self, double per_piece)
{
    double work = per_piece * (double)(self->count - self->done);
    return work - work / width_of(self) - SPREAD_PRICE;
}

static bool should_spread(const loop *self, double per_piece, bool novel)
{
    return keel_executor_request_threads(self->run->executor,
                                         per_piece * (double)(self->count - self->done),
                                         gain_of(self, per_piece), novel);
}

/* Runs pieces on this thread until the rest are worth spreading, and returns their time. */
static double run_while_cheap(loop *self, bool novel)
{
    uint64_t start = keel_ticks_now();
    double elapsed = 0;
    for (size_t look = novel ? 1 : LOOKS_APART; self->done < self->count;
         look *= novel ? 2 : LOOKS_APART) {
        for (; self->done < self->count && self->done < look; self->done++)
            run_piece(self, self->done);
        elapsed = keel_executor_nanoseconds(self->run->executor, start, keel_ticks_now());
        if (self->done < self->count && should_spread(self, elapsed / (double)self->done, novel))
            break;
    }
    return elapsed;
}

/* `per_piece` is what a piece took last time, or 0. `cost` is null for a nested loop. */
static void run_as_it_pays(loop *self, double *per_piece, keel_cost *cost)
{
    const keel_run *run = self->run;
    double work = 0;
    if (!run->forced && !should_spread(self, *per_piece, false)) {
        work = run_while_cheap(self, *per_piece == 0);
        *per_piece = work / (double)self->done;
    }
    double elapsed = work;
    if (self->done < self->count) {
        uint64_t start = run->sampling ? keel_ticks_now() : 0;
        keel_pool_spread(run->executor->pool, self->count - self->done, run_spread_piece, self);
        if (!run->sampling)
            return;
        elapsed += keel_executor_nanoseconds(run->executor, start, keel_ticks_now());
        work += keel_executor_nanoseconds(run->executor, 0, (uint64_t)atomic_load(&self->ticks));
        *per_piece = work / (double)self->count;
    }
    if (cost && run->sampling) {
        self->done = 0;
        double gain = gain_of(self, *per_piece);
        cost->work_shift += work - elapsed;
        cost->elapsed_shift += work - (gain > 0 ? gain : 0) - elapsed;
    }
}

static size_t common_divisor(size_t a, size_t b)
{
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A stride that has no divisor in common with the count visits every piece. */
static void run_shuffled(const loop *self)
{
    size_t count = self->count;
    size_t piece = keel_run_random(self->run, self->node, ~(uint64_t)count) % count;
    size_t stride = keel_run_random(self->run, self->node, ~(uint64_t)count - 1) % count;
    while (common_divisor(stride, count) != 1)
        stride++;
    for (size_t i = 0; i < count; i++) {
        run_piece(self, piece);
        piece = piece < count - stride ? piece + stride : piece - (count - stride);
    }
}

static void run_loop(loop *self, double *per_piece, keel_cost *cost)
{
    const keel_run *run = self->run;
    const keel_plan_node *node = self->node;
    bool pinned = node->main_thread && keel_step_is_split(node);
    if (run->shuffled)
        run_shuffled(self);
    else if (pinned || run->serial || !run->executor->pool)
        for (size_t piece = 0; piece < self->count; piece++)
            run_piece(self, piece);
    else
        run_as_it_pays(self, per_piece, cost);
}

/* A step's loops are told apart by their bodies. */
static double *remembered_cost(keel_cost *cost, keel_piece_fn body)
{
    for (size_t i = 0; i < KEEL_LOOP_COSTS; i++)
        if (cost->loops[i].body == body)
            return &cost->loops[i].per_piece;
    size_t i = cost->next_loop++ % KEEL_LOOP_COSTS;
    cost->loops[i].body = body;
    cost->loops[i].per_piece = 0;
    return &cost->loops[i].per_piece;
}

static keel_span *make_room_to_record(const keel_run *run, keel_plan_node *node, size_t count)
{
    if (count > SIZE_MAX - node->pieces.count ||
        !KEEL_ARRAY_RESERVE(&run->executor->state->allocator, &node->pieces,
                            node->pieces.count + count)) {
        node->pieces_lost = true;
        return NULL;
    }
    node->pieces.count += count;
    return &node->pieces.items[node->pieces.count - count];
}

size_t keel_step_pieces_wanted(void *owner)
{
    const keel_plan_node *node = owner;
    const keel_run *run = node->plan->run;
    if (run->hooked) /* The hooks observe, time or shuffle each slice by itself. */
        return SIZE_MAX;
    if (run->forced)
        return run->executor->cores;
    return run->executor->pool ? (size_t)run->executor->cores * PIECES_PER_CORE : 1;
}

void keel_step_loop(void *owner, size_t count, keel_piece_fn body, void *argument)
{
    keel_plan_node *node = owner;
    const keel_run *run = node->plan->run;
    loop self = {.run = run, .node = node, .body = body, .argument = argument, .count = count};
    if (count == 0)
        return;
    /* A nested loop. Other pieces may be running one too, so the node is only read. */
    if (node->in_loop) {
        double unknown = 0;
        run_loop(&self, &unknown, NULL);
        return;
    }
    self.watched = run->hooked;
    self.spans = run->executor->hooks.record ? make_room_to_record(run, node, count) : NULL;
    node->in_loop = true;
    run_loop(&self, remembered_cost(&node->cost, body), &node->cost);
    node->in_loop = false;
    node->loop_count += self.spans != NULL;
}
