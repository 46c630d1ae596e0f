/* Parallel loops: plain, begun now and finished later, and with an ordered reduction. */
#include "base/check.h"
#include "base/error.h"
#include "scheduler/jobs/find.h"
#include "scheduler/jobs/sleep.h"
#include "scheduler/jobs/work.h"

#include <string.h>

enum {
    DEFAULT_PIECES = 256,
    UNITS_PER_SHARE = 512,
    LARGEST_PARTIAL = 1 << 30,
    /* A reduction holds about this many bytes of partial results at once. A larger one runs in
     * several rounds. */
    ROUND_BYTES = 4 << 20
};

/* `count` is not 0. */
static size_t divide_up(size_t count, size_t divisor)
{
    return (count - 1) / divisor + 1;
}

static size_t choose_grain(size_t count, size_t grain)
{
    return grain ? grain : divide_up(count, DEFAULT_PIECES);
}

/* Publishes a loop in a scope that has no work. `own_units` is how many units the caller is about
 * to run itself; no thread is woken for those. */
static void begin_loop(keel_scope *scope, keel_pool_loop loop, size_t own_units)
{
    if (loop.count == 0)
        return;
    loop.grain = choose_grain(loop.count, loop.grain);
    size_t pieces = divide_up(loop.count, loop.grain);
    size_t unit_pieces = divide_up(pieces, (size_t)UNITS_PER_SHARE * scope->pool->shares);
    size_t units = divide_up(pieces, unit_pieces);
    loop.unit_items = unit_pieces * loop.grain;
    scope->loop = loop;
    keel_scope_hold(scope, (int64_t)units);
    keel_units_distribute(scope, units);
    if (units > own_units)
        keel_work_announce(scope, &scope->lane, (int)(units - own_units));
}

static keel_status wait_and_close(keel_scope *scope)
{
    keel_status status = keel_scope_wait(scope, NULL);
    keel_scope_close(scope);
    return status;
}

static keel_status check_loop(const keel_pool *pool, keel_range_fn body)
{
    if (!pool)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the pool is null");
    return body ? KEEL_OK : KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a loop needs a body");
}

keel_status keel_pool_for(keel_pool *pool, size_t count, size_t grain, keel_range_fn body,
                          void *user)
{
    KEEL_TRY(check_loop(pool, body));
    if (count == 0)
        return KEEL_OK;
    keel_scope *scope;
    KEEL_TRY(keel_scope_open(pool, &scope));
    begin_loop(scope, (keel_pool_loop){body, user, count, grain, 0}, 1);
    return wait_and_close(scope);
}

/* ---- Loops over pieces, for the rest of Keel ---- */

typedef struct piece_loop {
    keel_worker_piece_fn body;
    void *argument;
} piece_loop;

static void run_pieces(void *user, size_t begin, size_t end, unsigned worker)
{
    const piece_loop *loop = user;
    for (size_t piece = begin; piece < end; piece++)
        loop->body(loop->argument, piece, worker);
}

keel_status keel_pool_spread(keel_pool *pool, size_t count, keel_worker_piece_fn body,
                             void *argument)
{
    piece_loop loop = {body, argument};
    keel_scope *scope;
    if (count <= 1 || pool->threads == 1 || keel_scope_open(pool, &scope) != KEEL_OK) {
        run_pieces(&loop, 0, count, keel_pool_worker(pool));
        return KEEL_OK;
    }
    begin_loop(scope, (keel_pool_loop){run_pieces, &loop, count, 1, 0}, 1);
    return wait_and_close(scope);
}

/* ---- Tickets: a ticket is its loop's scope ---- */

static keel_status open_ticket(keel_pool *pool, keel_range_fn body, const void *data, size_t size,
                               keel_scope **scope)
{
    KEEL_TRY(check_loop(pool, body));
    if (size > KEEL_MAX_TICKET_DATA)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "a ticket copies at most %d bytes, not %zu: pass a pointer to the rest",
                         KEEL_MAX_TICKET_DATA, size);
    if (size && !data)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the ticket's data is null, but its size is %zu",
                         size);
    KEEL_TRY(keel_scope_open(pool, scope));
    if (size)
        memcpy((*scope)->ticket_data, data, size);
    atomic_store(&(*scope)->ticket_owner, keel_thread_identity());
    return KEEL_OK;
}

keel_ticket *keel_pool_enqueue(keel_pool *pool, size_t count, size_t grain, keel_range_fn body,
                               const void *data, size_t size)
{
    keel_scope *scope;
    if (open_ticket(pool, body, data, size, &scope) != KEEL_OK)
        return NULL;
    begin_loop(scope, (keel_pool_loop){body, scope->ticket_data, count, grain, 0}, 0);
    return (keel_ticket *)scope;
}

keel_status keel_ticket_finish(keel_ticket *ticket)
{
    keel_scope *scope = (keel_scope *)ticket;
    if (!scope)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the ticket is null");
    if (keel_scope_awaits_caller(scope))
        return KEEL_FAIL(KEEL_ERROR_BUSY, "a ticket cannot be finished from inside its own loop");
    if (atomic_load(&scope->ticket_owner) != keel_thread_identity())
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a ticket is finished once, by the thread that enqueued it");
    atomic_store(&scope->ticket_owner, NULL);
    return wait_and_close(scope);
}

/* ---- Reductions ---- */

typedef struct reduction {
    keel_reduce_desc desc;
    unsigned char *partials;
    size_t stride;
    size_t first_piece; /* Of this round. */
} reduction;

static void map_piece(void *user, size_t slot, size_t end, unsigned worker)
{
    (void)end;
    (void)worker;
    const reduction *round = user;
    const keel_reduce_desc *desc = &round->desc;
    size_t begin = (round->first_piece + slot) * desc->grain;
    size_t items = desc->count - begin < desc->grain ? desc->count - begin : desc->grain;
    unsigned char *partial = round->partials + slot * round->stride;
    memset(partial, 0, desc->size);
    desc->map(desc->user, begin, begin + items, partial);
}

static keel_status reduce_in(keel_scope *scope, reduction *round, void *result)
{
    const keel_reduce_desc *desc = &round->desc;
    size_t pieces = divide_up(desc->count, desc->grain);
    size_t slots = ROUND_BYTES / round->stride;
    slots = slots < scope->pool->cores ? scope->pool->cores : slots;
    slots = slots < pieces ? slots : pieces;
    size_t bytes = slots > SIZE_MAX / round->stride ? SIZE_MAX : slots * round->stride;
    if (!KEEL_ARRAY_RESERVE(&scope->pool->allocator, &scope->partials, bytes))
        return keel_error_status();
    round->partials = scope->partials.items;

    for (size_t left = pieces; left > 0;) {
        size_t count = left < slots ? left : slots;
        round->first_piece = pieces - left;
        begin_loop(scope, (keel_pool_loop){map_piece, round, count, 1, 0}, 1);
        KEEL_TRY(keel_scope_wait(scope, NULL));
        for (size_t slot = 0; slot < count; slot++)
            desc->combine(desc->user, result, round->partials + slot * round->stride);
        left -= count;
    }
    return KEEL_OK;
}

keel_status keel_pool_reduce(keel_pool *pool, const keel_reduce_desc *desc, void *result)
{
    KEEL_TRY(check_loop(pool, map_piece));
    reduction round;
    KEEL_TRY(KEEL_DESC_READ(keel_reduce_desc, user, &round.desc, desc));
    if (!round.desc.map || !round.desc.combine || !round.desc.size || !result)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a reduction needs map, combine, the size of a partial, and a result");
    if (round.desc.size > LARGEST_PARTIAL)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a partial result has at most %d bytes, not %zu",
                         LARGEST_PARTIAL, round.desc.size);
    if (round.desc.count == 0)
        return KEEL_OK;
    round.desc.grain = choose_grain(round.desc.count, round.desc.grain);
    round.stride = keel_align_up(round.desc.size, KEEL_CACHE_LINE);
    keel_scope *scope;
    KEEL_TRY(keel_scope_open(pool, &scope));
    keel_status status = reduce_in(scope, &round, result);
    keel_scope_close(scope);
    return status;
}
