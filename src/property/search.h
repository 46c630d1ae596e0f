/* Finding the matches of a filter: from an index that fits it exactly, or by a scan that another
 * index may narrow. Every method gives the same matches in the same order. */
#ifndef KEEL_SRC_PROPERTY_SEARCH_H
#define KEEL_SRC_PROPERTY_SEARCH_H

#include "property/index.h"

/* The index that was chosen for a filter, and the buckets to use. */
typedef struct keel_index_selection {
    const keel_index *index; /* Null for none. */
    /* The one bucket that holds every match; or null if several may. */
    const keel_members *bucket;
    bool exact;     /* The buckets that the filter allows hold nothing but matches. */
    size_t reached; /* How many entities they hold. */
} keel_index_selection;

/* Entity indices in ascending order, in one of four forms. */
typedef struct keel_found {
    size_t count;
    const keel_index *index;
    const keel_members *bucket; /* Of `index`; or else */
    const keel_ranks *ranks;    /* those of `kind`; or else */
    const uint32_t *listed;     /* in the context's scratch memory; or else */
    uint32_t first;             /* all from this one on. */
    const keel_storage *kind;
} keel_found;

/* The best index of at least `level`. With `one_bucket`, only an index that has all the matches in
 * one bucket qualifies. */
keel_index_selection keel_index_select(const keel_ctx *ctx, const keel_filter *filter,
                                       keel_index_level level, bool one_bucket);

/* The weighted index with a bucket of exactly the filter's matches, whose layout has the weight's
 * type. */
keel_index_selection keel_index_select_weighted(const keel_ctx *ctx, const keel_filter *filter,
                                                keel_key_part weight);

/* The handle for an entity index that has a row in the storage. */
keel_entity keel_search_entity_at(const keel_storage *storage, uint32_t index);

size_t keel_search_count(keel_ctx *ctx, const keel_filter *filter);

/* `to_sample` says that only a few matches will be selected, which makes a kind's ranks worth
 * keeping. */
keel_status keel_search_members(keel_ctx *ctx, const keel_filter *filter, bool to_sample,
                                keel_found *found);

/* The first match whose index is above `after`, or the null entity. */
keel_entity keel_search_next(const keel_ctx *ctx, const keel_filter *filter, uint32_t after);

keel_entity keel_found_select(const keel_found *found, size_t rank);

/* The rank of an entity, or `count` if it is not a match. */
size_t keel_found_rank(const keel_found *found, keel_entity entity);

/* Goes through the buckets of an index. */
typedef struct keel_bucket_walk {
    const keel_index *index;
    const keel_filter *filter;
    size_t next;
    /* For each part of the index, its position in the filter. */
    uint8_t places[KEEL_MAX_KEY_SCALARS];
} keel_bucket_walk;

void keel_bucket_walk_start(keel_bucket_walk *walk, const keel_index *index,
                            const keel_filter *filter);

/* The next bucket whose key the filter allows, or null. */
const keel_members *keel_bucket_walk_next(keel_bucket_walk *walk);

#endif
