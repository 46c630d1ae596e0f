/* An index: the entities of a layout, in a bucket for each key. */
#ifndef KEEL_SRC_PROPERTY_INDEX_H
#define KEEL_SRC_PROPERTY_INDEX_H

#include "property/key.h"
#include "property/members.h"
#include "property/observer.h"
#include "property/table.h"

typedef struct keel_index_entry {
    uint32_t bucket; /* Plus one; 0 for an entity that is in none. */
    uint32_t generation;
} keel_index_entry;

typedef struct keel_index {
    keel_value_observer observer;
    keel_index_level level;
    /* An allocation failed. Queries scan until a rebuild succeeds, so they are still right. */
    bool broken;
    keel_table keys;
    KEEL_ARRAY(keel_members) buckets;     /* By key number. A count index uses their counts. */
    KEEL_ARRAY(keel_index_entry) entries; /* By entity index. */
    keel_member_pool pool;
    keel_layout layout;
} keel_index;

/* Adds an index of a layout that has none. The world is idle. */
keel_status keel_index_start(keel_state *state, const keel_layout *layout, keel_index_level level);

/* Whether an index is up to date, after bringing it so if the context may. The context must be
 * allowed to read all of its types. */
bool keel_index_is_ready(keel_index *index, const keel_ctx *ctx);

#endif
