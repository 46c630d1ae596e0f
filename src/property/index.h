/* An index: the entities of a layout, in a bucket for each key.
 *
 * In a weighted index, the layout's last part is the weight and not in the key. Its word follows
 * each member's entry, and each bucket has a sum tree. */
#ifndef KEEL_SRC_PROPERTY_INDEX_H
#define KEEL_SRC_PROPERTY_INDEX_H

#include "base/entries.h"
#include "property/key.h"
#include "property/members.h"
#include "property/observer.h"
#include "property/sums.h"
#include "property/table.h"

typedef struct keel_index_entry {
    uint32_t bucket;
    uint32_t generation;
} keel_index_entry;

typedef struct keel_index {
    keel_value_observer observer;
    keel_index_level level;
    /* An allocation failed. Queries scan until a rebuild succeeds, so they are still right. */
    bool broken;
    keel_table keys;
    KEEL_ARRAY(keel_members) buckets; /* By key number. Only a full index lists them. */
    keel_entries entries;             /* A keel_index_entry for each member. */
    keel_member_pool pool;
    KEEL_ARRAY(keel_sum) trees; /* By key number. */
    keel_sum_pool sums;
    /* One of the layout's storages, under which the world lists it. A query has no use for an index
     * whose anchor it does not name. */
    const keel_storage *anchor;
    uint32_t place; /* In the world's list. */
    keel_layout layout;
} keel_index;

/* Goes through the indexes whose anchor is in a layout. Set the first two members. */
typedef struct keel_index_walk {
    const keel_properties *all;
    const keel_layout *layout;
    size_t slots_begun;
    keel_map_probe probe;
} keel_index_walk;

/* The next of them, or null. */
keel_index *keel_index_walk_next(keel_index_walk *walk);

/* Null for an entity index that is in no bucket. */
static inline keel_index_entry *keel_index_entry_of(const keel_index *index, uint32_t member)
{
    return (keel_index_entry *)keel_entries_find(&index->entries, member);
}

/* `weight` is a part of one of the layout's types. */
static inline bool keel_index_is_weighted_by(const keel_index *index, const keel_layout *layout,
                                             keel_key_part weight)
{
    if (index->level != KEEL_INDEX_WEIGHTED)
        return false;
    keel_key_part own = index->layout.parts[index->keys.width];
    return own.offset == weight.offset &&
           index->layout.storages[own.slot] == layout->storages[weight.slot];
}

/* An index that no query finds, or null if memory runs out. keel_value_observer_end() destroys it.
 */
keel_index *keel_index_create(keel_state *state, const keel_layout *layout, keel_index_level level);

/* Adds an index of a layout that has none. The world is idle. */
keel_status keel_index_start(keel_state *state, const keel_layout *layout, keel_index_level level);

/* Whether an index is up to date, after bringing it so if the context may. The context must be
 * allowed to read all of its types. */
bool keel_index_is_ready(keel_index *index, const keel_ctx *ctx);

#endif
