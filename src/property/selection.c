/* Choosing the index for a filter. */
#include "property/search.h"

enum {
    /* A scan reads a column in order, so an entity reached through an index costs several rows. */
    LOOKUP_COST = 4
};

void keel_bucket_walk_start(keel_bucket_walk *walk, const keel_index *index,
                            const keel_filter *filter)
{
    walk->index = index;
    walk->filter = filter;
    walk->next = 0;
    for (size_t i = 0; i < index->layout.part_count; i++)
        walk->places[i] = (uint8_t)keel_layout_find_part(&filter->layout, &index->layout, i);
}

const keel_members *keel_bucket_walk_next(keel_bucket_walk *walk)
{
    const keel_index *index = walk->index;
    while (walk->next < index->keys.end) {
        const keel_members *bucket = &index->buckets.items[walk->next];
        const uint64_t *key = keel_table_key(&index->keys, walk->next++);
        bool allowed = bucket->count > 0;
        for (size_t i = 0; allowed && i < index->layout.part_count; i++)
            allowed = walk->places[i] == walk->filter->layout.part_count ||
                      keel_filter_allows(walk->filter, walk->places[i], key[i]);
        if (allowed)
            return bucket;
    }
    return NULL;
}

/* How an index relates to a filter, judging by their types and keys alone. */
typedef struct fit {
    bool usable; /* It holds every match, and the context may read it. */
    bool pinned; /* The filter allows one key only. */
    bool exact;
    size_t shared_parts;
} fit;

KEEL_INLINE_ fit compare(const keel_index *index, const keel_filter *filter, uint64_t *key)
{
    const keel_layout *indexed = &index->layout, *asked = &filter->layout;
    for (size_t i = 0; i < indexed->storage_count; i++)
        if (keel_layout_find_storage(asked, indexed->storages[i]) == asked->storage_count)
            return (fit){0};
    if (asked->storages[0]->hiding->count &&
        keel_layout_named_hiders(asked) != keel_layout_named_hiders(indexed))
        return (fit){0};
    fit result = {.usable = true, .pinned = true};
    for (size_t i = 0; i < index->keys.width; i++) {
        size_t place = keel_layout_find_part(asked, indexed, i);
        bool shared = place < asked->part_count;
        result.shared_parts += shared;
        result.pinned &= shared && filter->low[place] == filter->high[place];
        key[i] = shared ? filter->low[place] : 0;
    }
    result.exact =
        indexed->storage_count == asked->storage_count && result.shared_parts == asked->part_count;
    return result;
}

static keel_index_selection select_by_key(const keel_index *index, const uint64_t *key, bool exact)
{
    static const keel_members nobody;
    uint32_t number = keel_table_find(&index->keys, key);
    const keel_members *bucket = number == KEEL_NO_KEY ? &nobody : &index->buckets.items[number];
    return (keel_index_selection){index, bucket, exact, bucket->count};
}

static keel_index_selection select_by_range(const keel_index *index, const keel_filter *filter,
                                            bool exact)
{
    keel_index_selection selection = {index, NULL, exact, 0};
    keel_bucket_walk walk;
    keel_bucket_walk_start(&walk, index, filter);
    for (const keel_members *bucket; (bucket = keel_bucket_walk_next(&walk));)
        selection.reached += bucket->count;
    return selection;
}

/* Considers either the indexes that the filter pins to one key, or the others. `cost` is that of
 * the best way so far, in rows scanned. */
static void consider(const keel_ctx *ctx, const keel_filter *filter, keel_index_level level,
                     bool pinned, keel_index_selection *best, size_t *cost)
{
    keel_index_walk walk = {.all = keel_properties_of(ctx->state), .layout = &filter->layout};
    for (keel_index *index; *cost && (index = keel_index_walk_next(&walk));) {
        uint64_t key[KEEL_MAX_KEY_SCALARS];
        fit how = compare(index, filter, key);
        if (!how.usable || index->level == KEEL_INDEX_WEIGHTED || how.pinned != pinned ||
            !(how.exact || how.shared_parts) ||
            index->level < (how.exact ? level : KEEL_INDEX_FULL) ||
            !keel_index_is_ready(index, ctx) || (!pinned && index->keys.end >= *cost))
            continue;
        keel_index_selection selection = pinned ? select_by_key(index, key, how.exact)
                                                : select_by_range(index, filter, how.exact);
        size_t price =
            (pinned ? 0 : index->keys.end) + (how.exact ? 0 : 1 + selection.reached * LOOKUP_COST);
        if (price < *cost) {
            *best = selection;
            *cost = price;
        }
    }
}

keel_index_selection keel_index_select(const keel_ctx *ctx, const keel_filter *filter,
                                       keel_index_level level, bool one_bucket)
{
    keel_index_selection best = {0};
    if (!keel_properties_of(ctx->state))
        return best;
    size_t cost = (size_t)filter->layout.storages[0]->count + 1;
    consider(ctx, filter, level, true, &best, &cost);
    if (cost && !one_bucket)
        consider(ctx, filter, level, false, &best, &cost);
    return best;
}

keel_index_selection keel_index_select_weighted(const keel_ctx *ctx, const keel_filter *filter,
                                                keel_key_part weight)
{
    keel_index_walk walk = {.all = keel_properties_of(ctx->state), .layout = &filter->layout};
    for (keel_index *index;
         walk.all && !filter->impossible && (index = keel_index_walk_next(&walk));) {
        if (!keel_index_is_weighted_by(index, &filter->layout, weight))
            continue;
        uint64_t key[KEEL_MAX_KEY_SCALARS];
        fit how = compare(index, filter, key);
        if (how.usable && how.pinned && how.exact && keel_index_is_ready(index, ctx))
            return select_by_key(index, key, true);
    }
    return (keel_index_selection){0};
}
