/* Sampling matches by a weight: from the sum tree of an index, or from the same tree, built by a
 * scan. */
#include "property/search.h"

#include "world/mention.h"

#include <math.h>

/* A query with a weight. The filter's layout has the weight's type too. */
typedef struct weighted_query {
    keel_filter filter;
    keel_key_part weight;
    keel_urn urn;
    size_t count; /* The number of matches, including those that weigh 0. */
} weighted_query;

static double number_of(const weighted_query *draw, keel_entity entity)
{
    keel_derived_value room;
    const unsigned char *value =
        keel_storage_read(draw->filter.layout.storages[draw->weight.slot], entity, &room);
    return keel_key_part_number(draw->weight, keel_key_part_read(draw->weight, value));
}

static keel_status make_room(keel_ctx *ctx, keel_urn *urn, size_t forks)
{
    if (forks > PTRDIFF_MAX / sizeof *urn->own)
        return KEEL_FAIL(KEEL_ERROR_MEMORY, "there is no room to weigh %zu entities", forks);
    urn->own = keel_arena_take(&ctx->scratch, &ctx->state->allocator, forks * sizeof *urn->own);
    return urn->own ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status fill_by_scan(keel_ctx *ctx, weighted_query *draw)
{
    keel_found found;
    KEEL_TRY(keel_search_members(ctx, &draw->filter, false, &found));
    draw->count = found.count;
    KEEL_TRY(make_room(ctx, &draw->urn, found.count));
    keel_urn_filler filler = {.urn = &draw->urn};
    for (size_t i = 0; i < found.count; i++) {
        keel_entity entity = keel_found_select(&found, i);
        keel_urn_add(&filler, keel_entity_index(entity), keel_as_weight(number_of(draw, entity)));
    }
    keel_urn_finish(&filler);
    return KEEL_OK;
}

/* Fills the urn, with room to remove `removals` members. */
static keel_status fill(keel_ctx *ctx, weighted_query *draw, size_t removals)
{
    draw->urn = (keel_urn){0};
    keel_index_selection selection = keel_index_select_weighted(ctx, &draw->filter, draw->weight);
    if (!selection.index)
        return fill_by_scan(ctx, draw);
    const keel_index *index = selection.index;
    draw->count = selection.reached;
    if (!draw->count)
        return KEEL_OK;
    draw->urn.tree = index->trees.items[selection.bucket - index->buckets.items];
    draw->urn.shared = index->sums.forks.items;
    draw->urn.shared_count = (uint32_t)index->sums.forks.count;
    bool few = removals < draw->count / KEEL_SUM_DEPTH;
    return removals ? make_room(ctx, &draw->urn, few ? removals * KEEL_SUM_DEPTH : draw->count)
                    : KEEL_OK;
}

static keel_status check_weights(keel_ctx *ctx, const weighted_query *draw, keel_key key)
{
    if (isfinite(draw->urn.tree.total))
        return KEEL_OK;
    const keel_layout *layout = &draw->filter.layout;
    const char *name = layout->storages[draw->weight.slot]->type->name;
    const char *dot = key.field ? "." : "", *field = key.field ? key.field : "";
    if (!isnan(draw->urn.tree.total))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "cannot weigh by %s%s%s: the sum is too large for a double", name, dot,
                         field);
    keel_entity entity = keel_search_entity_at(layout->storages[0], keel_urn_find(&draw->urn, 0));
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                     "cannot weigh by %s%s%s, which is %g for %s: a weight is finite and 0 or more",
                     name, dot, field, number_of(draw, entity), KEEL_MENTION(ctx, entity));
}

static keel_status make_weighted_query(keel_ctx *ctx, const keel_query *query, keel_key weight,
                                       weighted_query *draw)
{
    KEEL_TRY(keel_filter_make(ctx, query, &draw->filter));
    KEEL_TRY(keel_layout_add_weight(ctx, &draw->filter.layout, weight, &draw->weight));
    draw->filter.hiders = keel_layout_hiders(&draw->filter.layout);
    return KEEL_OK;
}

/* False after an error, which it records. The urn is in scratch memory. */
static bool weigh(keel_ctx *ctx, weighted_query *draw, keel_key weight, size_t removals)
{
    if (fill(ctx, draw, removals) == KEEL_OK && check_weights(ctx, draw, weight) == KEEL_OK)
        return true;
    keel_ctx_record(ctx);
    return false;
}

double keel_query_total_weight(keel_ctx *ctx, const keel_query *query, keel_key weight)
{
    weighted_query draw;
    if (make_weighted_query(ctx, query, weight, &draw) != KEEL_OK)
        return 0;
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    double total = weigh(ctx, &draw, weight, 0) ? draw.urn.tree.total : 0;
    keel_arena_rewind(&ctx->scratch, mark);
    return total;
}

size_t keel_query_sample_many_weighted(keel_ctx *ctx, const keel_query *query, keel_key weight,
                                       keel_random *random, size_t count, keel_entity *entities)
{
    weighted_query draw;
    if (make_weighted_query(ctx, query, weight, &draw) != KEEL_OK)
        return 0;
    if (!random || (count && !entities)) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the %s is null",
                          random ? "place for the sample" : "generator to sample with");
        return 0;
    }
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    if (!weigh(ctx, &draw, weight, count ? count - 1 : 0))
        count = 0;
    size_t drawn = 0;
    while (drawn < count && draw.urn.tree.total > 0) {
        uint32_t member = keel_urn_find(&draw.urn, keel_random_uniform(random));
        entities[drawn++] = keel_search_entity_at(draw.filter.layout.storages[0], member);
        if (drawn < count)
            keel_urn_remove(&draw.urn, member);
    }
    keel_arena_rewind(&ctx->scratch, mark);
    return drawn;
}

keel_entity keel_query_sample_weighted(keel_ctx *ctx, const keel_query *query, keel_key weight,
                                       keel_random *random)
{
    keel_entity drawn = KEEL_NO_ENTITY;
    keel_query_sample_many_weighted(ctx, query, weight, random, 1, &drawn);
    return drawn;
}
