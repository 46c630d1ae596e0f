/* An index: the entities that match a layout, in one bucket for each key.
 *
 * In a weighted index, the layout's last part is the weight, which is not part of the key. The
 * weight's word is stored after each member's entry, and each bucket has a sum tree. */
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
    /* By key number. Only a full index fills them; other levels use just the count. */
    KEEL_ARRAY(keel_members) buckets;
    keel_entries entries; /* A keel_index_entry for each member. */
    keel_member_pool pool;
    KEEL_ARRAY(keel_sum) trees; /* By key number. */
    keel_sum_pool sums;
    /* The world lists the index under this one of the layout's storages. A query that does not name
     * the anchor cannot use the index, so it never looks at it. */
    const keel_storage *anchor;
    uint32_t place; /* In the world's list. */
    keel_layout layout;
} keel_index;

/* Iterates over the indexes whose anchor is in a layout. Set the first two members, and zero the
 * rest. */
typedef struct keel_index_walk {
    const keel_properties *all;
    const keel_layout *layout;
    size_t slots_begun;
    keel_map_probe probe;
} keel_index_walk;

/* The walk's next index, or null. */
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

/* Creates a private index, which queries do not use. Null if memory runs out.
 * keel_value_observer_end() destroys it. */
keel_index *keel_index_create(keel_state *state, const keel_layout *layout, keel_index_level level);

/* Adds an index to the world, for a layout that has none of this level. The world must be idle. */
keel_status keel_index_start(keel_state *state, const keel_layout *layout, keel_index_level level);

/* Brings an index up to date if the context may change it, and returns whether it is up to date.
 * The context must be allowed to read all of its types. */
bool keel_index_is_ready(keel_index *index, const keel_ctx *ctx);

#endif
