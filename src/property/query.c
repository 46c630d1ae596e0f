/* The public queries: counting, listing and sampling matches. */
#include "property/search.h"

#include "world/components.h"

enum {
    FEW_DRAWS = 64
};

/* A query's matches, and the position of the scratch memory before they were gathered. */
typedef struct query_result {
    keel_found found;
    keel_arena_mark mark;
} query_result;

/* After a success, the caller rewinds the scratch memory to `mark`. */
static keel_status find_matches(keel_ctx *ctx, const keel_query *query, bool to_sample,
                                query_result *result)
{
    keel_filter filter;
    KEEL_TRY(keel_filter_make(ctx, query, &filter));
    result->mark = keel_arena_tell(&ctx->scratch);
    if (keel_search_members(ctx, &filter, to_sample, &result->found) == KEEL_OK)
        return KEEL_OK;
    keel_arena_rewind(&ctx->scratch, result->mark);
    keel_ctx_record(ctx);
    return KEEL_ERROR_MEMORY;
}

static keel_status find_matches_to_sample(keel_ctx *ctx, const keel_query *query,
                                          const keel_random *random, query_result *result)
{
    if (random)
        return find_matches(ctx, query, true, result);
    KEEL_TRY(keel_ctx_check(ctx));
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the generator to sample with is null");
}

size_t keel_query_count(keel_ctx *ctx, const keel_query *query)
{
    keel_filter filter;
    if (keel_filter_make(ctx, query, &filter) != KEEL_OK)
        return 0;
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    size_t count = keel_search_count(ctx, &filter);
    keel_arena_rewind(&ctx->scratch, mark);
    return count;
}

keel_entity keel_query_next(keel_ctx *ctx, const keel_query *query, keel_entity after)
{
    keel_filter filter;
    if (keel_filter_make(ctx, query, &filter) != KEEL_OK)
        return KEEL_NO_ENTITY;
    if (after.bits & KEEL_PENDING_BIT) {
        keel_ctx_refuse_pending(ctx);
        return KEEL_NO_ENTITY;
    }
    return keel_search_next(ctx, &filter, keel_entity_index(after));
}

keel_matches keel_query_collect(keel_ctx *ctx, const keel_query *query)
{
    query_result all;
    if (find_matches(ctx, query, false, &all) != KEEL_OK)
        return (keel_matches){0};
    size_t count = all.found.count;
    keel_entity *entities = count ? keel_ctx_scratch(ctx, count * sizeof *entities) : NULL;
    if (!entities) {
        keel_arena_rewind(&ctx->scratch, all.mark);
        return (keel_matches){0};
    }
    for (size_t i = 0; i < count; i++)
        entities[i] = keel_found_select(&all.found, i);
    return (keel_matches){count, entities};
}

KEEL_OUT_OF_LINE static keel_entity sample_matches(keel_ctx *ctx, const keel_query *query,
                                                   keel_random *random, keel_entity entity)
{
    query_result all;
    if (find_matches_to_sample(ctx, query, random, &all) != KEEL_OK)
        return KEEL_NO_ENTITY;
    size_t count = all.found.count;
    size_t skipped = entity.bits ? keel_found_rank(&all.found, entity) : count;
    size_t choices = count - (skipped < count);
    keel_entity chosen = KEEL_NO_ENTITY;
    if (entity.bits & KEEL_PENDING_BIT) {
        keel_ctx_refuse_pending(ctx);
    } else if (choices) {
        size_t rank = (size_t)keel_random_below(random, choices);
        chosen = keel_found_select(&all.found, rank + (rank >= skipped));
    }
    keel_arena_rewind(&ctx->scratch, all.mark);
    return chosen;
}

keel_entity keel_query_sample_other(keel_ctx *ctx, const keel_query *query, keel_random *random,
                                    keel_entity entity)
{
    /* A whole kind with consecutive handles needs no search: a rank is an offset from the first. */
    const keel_storage *kind =
        query && !query->clause_count ? KEEL_FIND(ctx, query->kind, reads) : NULL;
    if (!kind || !kind->is_paged_component || kind->streak != kind->count || kind->count < 2 ||
        !random || (entity.bits & KEEL_PENDING_BIT) || keel_hiders_in_use(kind->hiding))
        return sample_matches(ctx, query, random, entity);
    uint64_t first = kind->streak_start, skipped = entity.bits - first;
    uint64_t rank = keel_random_below(random, kind->count - (skipped < kind->count));
    return (keel_entity){first + rank + (rank >= skipped)};
}

keel_entity keel_query_sample(keel_ctx *ctx, const keel_query *query, keel_random *random)
{
    return keel_query_sample_other(ctx, query, random, KEEL_NO_ENTITY);
}

/* Floyd's algorithm: for each of the top `count` ranks in turn, draw one up to it, and take the top
 * one itself if that was drawn before. This form keeps the ranks in a sorted list. */
static void draw_few(const keel_found *found, keel_random *random, size_t count,
                     keel_entity *entities)
{
    uint32_t ranks[FEW_DRAWS];
    for (size_t drawn = 0; drawn < count; drawn++) {
        uint32_t top = (uint32_t)(found->count - count + drawn);
        uint32_t rank = (uint32_t)keel_random_below(random, (uint64_t)top + 1);
        size_t place = keel_count_below(ranks, drawn, rank);
        if (place < drawn && ranks[place] == rank) {
            rank = top;
            place = drawn;
        }
        memmove(ranks + place + 1, ranks + place, (drawn - place) * sizeof *ranks);
        ranks[place] = rank;
    }
    for (size_t i = 0; i < count; i++)
        entities[i] = keel_found_select(found, ranks[i]);
}

/* The same draws, with a bit for each rank. */
static bool draw_many(keel_ctx *ctx, const keel_found *found, keel_random *random, size_t count,
                      keel_entity *entities)
{
    size_t word_count = found->count / 64 + 1;
    uint64_t *words = keel_ctx_scratch(ctx, word_count * sizeof *words);
    if (!words)
        return false;
    memset(words, 0, word_count * sizeof *words);
    for (size_t top = found->count - count; top < found->count; top++) {
        size_t rank = (size_t)keel_random_below(random, top + 1);
        if (words[rank / 64] >> rank % 64 & 1)
            rank = top;
        words[rank / 64] |= (uint64_t)1 << rank % 64;
    }
    for (size_t i = 0; i < word_count; i++)
        for (uint64_t bits = words[i]; bits; bits &= bits - 1)
            *entities++ = keel_found_select(found, i * 64 + (size_t)__builtin_ctzll(bits));
    return true;
}

size_t keel_query_sample_many(keel_ctx *ctx, const keel_query *query, keel_random *random,
                              size_t count, keel_entity *entities)
{
    query_result all;
    if (find_matches_to_sample(ctx, query, random, &all) != KEEL_OK)
        return 0;
    if (count && !entities) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the sample is null");
        count = 0;
    } else if (count >= all.found.count) {
        count = all.found.count;
        for (size_t i = 0; i < count; i++)
            entities[i] = keel_found_select(&all.found, i);
    } else if (count <= FEW_DRAWS) {
        draw_few(&all.found, random, count, entities);
    } else if (!draw_many(ctx, &all.found, random, count, entities)) {
        count = 0;
    }
    keel_arena_rewind(&ctx->scratch, all.mark);
    return count;
}

keel_index_level keel_query_index_level(keel_ctx *ctx, const keel_query *query)
{
    keel_filter filter;
    if (keel_filter_make(ctx, query, &filter) != KEEL_OK)
        return KEEL_INDEX_NONE;
    keel_index_selection selection = keel_index_select(ctx, &filter, KEEL_INDEX_COUNT, true);
    return selection.exact ? selection.index->level : KEEL_INDEX_NONE;
}
