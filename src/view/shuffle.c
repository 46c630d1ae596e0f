/* Loops in a random order. The view's entities are listed, sorted by index and shuffled, and the
 * loop then goes over that list. */
#include "view/loop.h"

enum {
    BATCH_CHUNKS = 128,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

/* Lists the join's entities without handing out a chunk, so nothing is flagged or counted. Reserves
 * as much room again after the list, for the sort. */
static keel_status gather(keel_loop *loop)
{
    const keel_allocator *allocator = &loop->ctx->state->allocator;
    keel_join *join = &loop->join;
    loop->order.count = 0;
    do {
        KEEL_TRY(keel_join_fill(join, allocator, BATCH_CHUNKS));
        if (!KEEL_ARRAY_RESERVE(allocator, &loop->order,
                                2 * (loop->order.count + join->ready_rows)))
            return KEEL_ERROR_MEMORY;
        for (size_t i = 0; i < join->ready; i++) {
            keel_chunk chunk =
                keel_chunk_header(join->chunks.items + i * join->bound.view->chunk_size);
            for (size_t row = 0; row < chunk.count; row++)
                loop->order.items[loop->order.count++] = chunk.entities[row];
        }
    } while (!keel_join_is_done(join));
    return KEEL_OK;
}

static size_t digit_of(keel_entity entity, unsigned shift)
{
    return keel_entity_index(entity) >> shift & (DIGITS - 1);
}

/* A radix sort, since every shuffled pass sorts all its entities and must take linear time, which
 * keel_sort() does not. Returns `entities`, or the room after them, whichever has the result. */
static keel_entity *sort_by_index(keel_entity *entities, size_t count)
{
    bool sorted = true;
    uint32_t differing = 0;
    for (size_t i = 1; i < count; i++) {
        sorted &= keel_entity_index(entities[i - 1]) < keel_entity_index(entities[i]);
        differing |= keel_entity_index(entities[i - 1]) ^ keel_entity_index(entities[i]);
    }
    if (sorted)
        return entities;
    keel_entity *from = entities, *to = entities + count;
    for (unsigned shift = 0; differing; shift += DIGIT_BITS, differing >>= DIGIT_BITS) {
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[digit_of(from[i], shift) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[digit_of(from[i], shift)]++] = from[i];
        keel_entity *filled = to;
        to = from;
        from = filled;
    }
    return from;
}

static keel_status list_rows(keel_loop *loop, const keel_random *random)
{
    keel_ctx *ctx = loop->ctx;
    if (!random)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the generator to shuffle with is null");
    if (loop->sliced)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "cannot go over view '%s' in a random order, as it is split by that "
                           "view and its slices run at once: declare it with .view, not .split",
                           loop->join.bound.view->view.name);
    KEEL_TRY(keel_loop_check_writes(loop));
    KEEL_TRY(keel_loop_plan(loop));
    KEEL_TRY_IN(ctx, gather(loop));
    return KEEL_OK;
}

keel_loop *keel_loop_begin_shuffled(keel_ctx *ctx, const keel_view *view, keel_random *random)
{
    keel_loop *loop = keel_loop_find(ctx, view);
    if (!loop || list_rows(loop, random) != KEEL_OK)
        return NULL;
    keel_entity *entities = sort_by_index(loop->order.items, loop->order.count);
    keel_random_shuffle(random, entities, loop->order.count, sizeof *entities);
    return keel_loop_open_list(loop, entities, loop->order.count);
}
