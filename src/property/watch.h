/* A watch remembers each entity's value of one property, so that it can tell what a change was
 * from. It sends the change events, and feeds the property's tallies. */
#ifndef KEEL_SRC_PROPERTY_WATCH_H
#define KEEL_SRC_PROPERTY_WATCH_H

#include "property/key.h"
#include "property/observer.h"
#include "property/table.h"

#include <keel/change.h>

typedef struct keel_watch {
    keel_value_observer observer;
    keel_storage *property;
    keel_bytes known;    /* By entity index: whether it has the property, in a byte; its value. */
    unsigned char *pair; /* Room for one event. */
    bool lost;           /* A change was missed for lack of memory, and no run has said so yet. */
    KEEL_ARRAY(keel_tally *) tallies;
} keel_watch;

struct keel_tally {
    keel_watch *watch;
    const char *name;
    bool lost;
    keel_table keys;
    KEEL_ARRAY(uint64_t) counts; /* By key number. */
    size_t counted_parts;        /* The first parts, which are those of the first key. */
    size_t key_count;
    uint8_t slots[KEEL_MAX_KEY_SCALARS]; /* Of each key, in the layout's storages. */
    keel_layout layout;
};

/* Finds or creates the watch of a property, up to date. The world is idle. */
keel_status keel_watch_need(keel_world *world, const keel_type *property, keel_watch **watch);

/* Ends a watch that has neither events nor tallies. Otherwise it recomputes the access masks. */
void keel_watch_review(keel_watch *watch);

/* Makes room to remember every entity index below `bound`. */
keel_status keel_watch_reserve(keel_watch *watch, size_t bound);

/* Adds an empty tally with the name, keys and layout of `pattern`, or returns null. */
keel_tally *keel_tally_start(keel_world *world, const keel_type *counted,
                             const keel_tally *pattern);

/* Counts a change of the watched property, which the entity has already. */
void keel_tally_record(keel_tally *tally, keel_entity entity, const unsigned char *before);

/* After this, `total` rows fit. */
keel_status keel_tally_reserve(keel_tally *tally, size_t total);

/* Adds to the count of a key, and marks the tally as lost if memory runs out. */
void keel_tally_add(keel_tally *tally, const uint64_t *key, uint64_t count);
void keel_tally_reset(keel_tally *tally);
void keel_tally_free(keel_tally *tally);

/* Gives a tally that its watch has just listed the counts that were restored under its name. */
keel_status keel_tally_adopt(keel_tally *tally);

/* The tally of a name, or null. */
keel_tally *keel_tally_named(const keel_state *state, const char *name);

#endif
