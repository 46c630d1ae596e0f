/* Keys: the values that queries, indexes and tallies compare, as lists of 64-bit words.
 *
 * Each scalar becomes one word, whose order as an unsigned number is the scalar's own order. Values
 * that count as equal (the two zeros, all NaNs, texts up to their end) become the same word. So an
 * equality is a range of one word, and padding never matters. */
#ifndef KEEL_SRC_PROPERTY_KEY_H
#define KEEL_SRC_PROPERTY_KEY_H

#include "storage/derived.h"
#include "storage/hiding.h"
#include "world/state.h"

#include <keel/query.h>

/* Describes the bytes of a value that one word of a key is made from. */
typedef struct keel_key_part {
    uint32_t offset;
    uint16_t lead; /* For text: how many bytes of the field come before this part. */
    uint8_t size;
    uint8_t scalar; /* A keel_scalar. */
    uint32_t slot;  /* The position of its type in the layout's `storages`. */
} keel_key_part;

/* The types that an entity must have, and the words to take from them. Neither list repeats. */
typedef struct keel_layout {
    size_t storage_count, part_count;
    /* In a tally with an old key, the counted storage is listed a second time, at this slot.
     * Otherwise 0. */
    size_t old_slot;
    keel_storage *storages[KEEL_MAX_KEY_TYPES]; /* The first is the kind's. */
    keel_key_part parts[KEEL_MAX_KEY_SCALARS];
} keel_layout;

/* A layout with a range for each word, ends included. */
typedef struct keel_filter {
    keel_layout layout;
    bool impossible; /* Some range is empty. */
    /* The layout's hiding types. Set only if the filter was made from a query. */
    keel_hiders hiders;
    uint64_t low[KEEL_MAX_KEY_SCALARS], high[KEEL_MAX_KEY_SCALARS];
} keel_filter;

/* Refuses a list of keys or clauses that is null or too long. */
keel_status keel_key_check_list(const void *items, size_t count, const char *what);

/* Starts a layout with a kind and some keys, which the context must be allowed to read. */
keel_status keel_layout_make(keel_ctx *ctx, const keel_type *kind, const keel_key *keys,
                             size_t key_count, keel_layout *layout);

/* Adds one more key. If `old` is set, the key is the value before a change, of a type that the
 * layout has. */
keel_status keel_layout_add_key(keel_ctx *ctx, keel_layout *layout, keel_key key, bool old,
                                uint32_t *slot);

/* The property whose old value a registered type stands for, or null. */
static inline const keel_type *keel_type_made_old(const keel_type_record *record)
{
    const keel_type_record *origin = record->life.origin;
    return origin && origin->type.size == record->type.size ? &origin->type : NULL;
}

/* The position of a storage in the layout, or `storage_count`. */
size_t keel_layout_find_storage(const keel_layout *layout, const keel_storage *storage);

/* The position in `layout` of the part that `other` has at `place`, or `part_count`. */
size_t keel_layout_find_part(const keel_layout *layout, const keel_layout *other, size_t place);

/* The hiding types that the layout names, directly or as sources of derived properties. */
keel_hiders keel_layout_named_hiders(const keel_layout *layout);

/* The hiding types that exclude entities from the layout: those that have rows and that it does not
 * name. */
static inline keel_hiders keel_layout_hiders(const keel_layout *layout)
{
    keel_hiders hiders = keel_hiders_in_use(layout->storages[0]->hiding);
    return hiders ? hiders & ~keel_layout_named_hiders(layout) : 0;
}

static inline bool keel_layout_hides(const keel_layout *layout, keel_entity entity)
{
    return keel_hiders_hide(layout->storages[0]->hiding, keel_layout_hiders(layout), entity);
}

/* The word of up to `size` characters, which are at most eight. */
uint64_t keel_key_word_of_text(const char *text, size_t size);

/* `value` is a whole value of the part's type. */
uint64_t keel_key_part_read_text_or_real(keel_key_part part, const unsigned char *value);
void keel_key_part_write(keel_key_part part, uint64_t word, unsigned char *value);

/* The number whose word this is. */
double keel_key_part_number(keel_key_part part, uint64_t word);

/* Converts a range of numbers to a range of words. False if the part can hold no number in it. */
bool keel_key_part_bound(keel_key_part part, double low, double high, uint64_t *first,
                         uint64_t *last);

/* Adds a weight's type to the layout. The weight's part is returned in `part`, and is not added. */
keel_status keel_layout_add_weight(keel_ctx *ctx, keel_layout *layout, keel_key weight,
                                   keel_key_part *part);

/* Checks a query and the context's access, and records any failure on the context. */
keel_status keel_filter_make(keel_ctx *ctx, const keel_query *query, keel_filter *filter);

/* Narrows a filter by clauses on types that are in its layout already. */
keel_status keel_filter_narrow(keel_filter *filter, const keel_state *state,
                               const keel_clause *clauses, size_t count);

bool keel_filter_accepts(const keel_filter *filter, keel_entity entity);

static inline bool keel_filter_allows(const keel_filter *filter, size_t place, uint64_t word)
{
    return word >= filter->low[place] && word <= filter->high[place];
}

static inline bool keel_key_part_is_signed(keel_key_part part)
{
    return part.scalar >= KEEL_SCALAR_I8 && part.scalar <= KEEL_SCALAR_I64;
}

static inline bool keel_key_part_is_real(keel_key_part part)
{
    return part.scalar == KEEL_SCALAR_F32 || part.scalar == KEEL_SCALAR_F64;
}

/* Whether its word is its bits, flipped by keel_key_part_bias(). */
static inline bool keel_key_part_is_integer(keel_key_part part)
{
    return part.scalar != KEEL_SCALAR_CHAR && !keel_key_part_is_real(part);
}

/* An integer's word is its bits with these flipped. */
static inline uint64_t keel_key_part_bias(keel_key_part part)
{
    return keel_key_part_is_signed(part) ? (uint64_t)1 << (8 * part.size - 1) : 0;
}

/* An unsigned integer of 1, 2, 4 or 8 bytes, at any address. */
static inline uint64_t keel_load_bits(const unsigned char *at, size_t size)
{
    union {
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } bits;
    if (size == 1)
        return *at;
    if (size == 2)
        return memcpy(&bits, at, 2), bits.two;
    if (size == 4)
        return memcpy(&bits, at, 4), bits.four;
    return memcpy(&bits, at, 8), bits.eight;
}

static inline uint64_t keel_key_part_read(keel_key_part part, const unsigned char *value)
{
    if (!keel_key_part_is_integer(part))
        return keel_key_part_read_text_or_real(part, value);
    return keel_load_bits(value + part.offset, part.size) ^ keel_key_part_bias(part);
}

/* Reads an entity's words. False if it lacks one of the types. */
KEEL_INLINE_ bool keel_layout_read(const keel_layout *layout, keel_entity entity, uint64_t *words)
{
    const unsigned char *values[KEEL_MAX_KEY_TYPES];
    keel_derived_value rooms[KEEL_MAX_KEY_TYPES];
    for (size_t slot = 0; slot < layout->storage_count; slot++) {
        values[slot] = keel_storage_read(layout->storages[slot], entity, &rooms[slot]);
        if (!values[slot])
            return false;
    }
    for (size_t i = 0, count = layout->part_count; i < count; i++)
        words[i] = keel_key_part_read(layout->parts[i], values[layout->parts[i].slot]);
    return true;
}

#endif
