/* A tally: counts by key. A tally of changes is updated by a watch, and one of spawns or despawns
 * by a spawn counter. A census reads a private index. */
#ifndef KEEL_SRC_PROPERTY_TALLY_H
#define KEEL_SRC_PROPERTY_TALLY_H

#include "property/index.h"

enum {
    KEEL_PLAIN_TALLY_WIDTH = 3 /* The most words in a key that the fast path handles. */
};

/* Counts a change that the entity has made, if the tally counts it. */
typedef void (*keel_tally_take_fn)(keel_tally *tally, keel_entity entity,
                                   const unsigned char *before, const unsigned char *after);

struct keel_tally {
    keel_tally_take_fn take;
    /* keel_key_part_bias() of each part, for the fast path. */
    uint64_t biases[KEEL_PLAIN_TALLY_WIDTH];
    keel_state *state;
    keel_counted counted;
    struct keel_watch *watch; /* Exactly one of these three is set. */
    struct keel_spawn_counter *counter;
    keel_index *index;
    const char *name;
    bool lost;
    bool on_period; /* A periodic table clears it. */
    keel_table keys;
    KEEL_ARRAY(uint64_t) counts; /* By key number. */
    /* In a tally of changes: how many leading parts belong to the first key. */
    size_t counted_parts;
    const keel_type *old_type; /* The type that stands for the layout's old slot. */
    size_t key_count;
    /* For each key, the position of its type in the layout's storages. */
    uint8_t slots[KEEL_MAX_KEY_SCALARS];
    keel_layout layout;
};

/* The type that users see in a slot of the layout. */
static inline const keel_type *keel_tally_type(const keel_tally *tally, size_t slot)
{
    return slot && slot == tally->layout.old_slot ? tally->old_type
                                                  : tally->layout.storages[slot]->type;
}

/* ---- Creating ---- */

/* Adds an empty tally with the name, keys and layout of `pattern`, or returns null. */
keel_tally *keel_tally_start(keel_world *world, const keel_tally *pattern);

/* Gives a new tally the counts that were restored under its name. */
keel_status keel_tally_adopt(keel_tally *tally);

void keel_tally_free(keel_tally *tally);

/* The tally of a name, or null. */
keel_tally *keel_tally_named(const keel_state *state, const char *name);

/* ---- Counting ---- */

void keel_tally_choose_take(keel_tally *tally);

/* The key under which a tally counts a change that the entity has made already. False if it does
 * not count it. */
bool keel_tally_key_of(const keel_tally *tally, keel_entity entity, const unsigned char *before,
                       uint64_t *key);

/* Makes room for `total` rows. */
keel_status keel_tally_reserve(keel_tally *tally, size_t total);

/* Adds to the count of a key, and marks the tally as lost if memory runs out. */
void keel_tally_add(keel_tally *tally, const uint64_t *key, uint64_t count);
void keel_tally_reset(keel_tally *tally);
keel_status keel_tally_trim(keel_tally *tally);
void keel_tally_release_rows(keel_tally *tally);

/* ---- Reading ---- */

/* Checks that a context may read a tally, and records any failure on it. */
keel_status keel_tally_open(keel_ctx *ctx, const keel_tally *tally);

/* keel_tally_clear() without its checks. It records no failure. */
keel_status keel_tally_restart(keel_tally *tally, const keel_ctx *ctx);

/* The rows of a tally, in ascending order of the keys. */
typedef struct keel_tally_rows {
    const keel_tally *tally;
    const keel_table *keys; /* The keys of the stored rows. */
    size_t kept;            /* Above the number of every stored row. */
    /* Keys that are in no stored row, and count 1 each. They are numbered from `kept` on. */
    uint64_t *loose;
    uint32_t *order;
    size_t count, done;
    unsigned char *values[KEEL_MAX_KEY_TYPES]; /* A whole value for each slot of the layout. */
} keel_tally_rows;

/* Sorts the rows into the context's scratch memory. They are valid until the world changes. */
keel_status keel_tally_rows_start(keel_tally_rows *rows, keel_ctx *ctx, const keel_tally *tally);

/* The next key and its count, or null. */
const uint64_t *keel_tally_rows_next(keel_tally_rows *rows, uint64_t *count);

/* Decodes a key into `values`. */
void keel_tally_rows_show(keel_tally_rows *rows, const uint64_t *key);

/* Less than, equal to or more than 0, as the first key comes before, with or after the second. */
int keel_tally_compare_keys(const keel_tally *tally, const uint64_t *a, const uint64_t *b);

#endif
