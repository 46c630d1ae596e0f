/* A set of keys of one width, each with a number that lasts while the key is there. */
#ifndef KEEL_SRC_PROPERTY_TABLE_H
#define KEEL_SRC_PROPERTY_TABLE_H

#include "base/array.h"
#include "base/map.h"

#define KEEL_NO_KEY UINT32_MAX

typedef struct keel_table {
    size_t width; /* Words in a key. */
    size_t end;   /* Above every number given out. */
    KEEL_ARRAY(uint64_t) words;
    keel_map map;
    uint32_t first_free; /* Plus one. A free number's first word is the next. */
} keel_table;

/* After this, adding keys cannot fail while `end` is at most `total`. */
keel_status keel_table_reserve(keel_table *table, const keel_allocator *allocator, size_t total);

/* Adds a key that is not there, and returns its number. Reserve room first. */
uint32_t keel_table_add(keel_table *table, const uint64_t *key);
void keel_table_remove(keel_table *table, uint32_t number);

/* Removes a key and gives its number to the last, in a table that has no free number. */
void keel_table_close_gap(keel_table *table, uint32_t number);
void keel_table_clear(keel_table *table);
void keel_table_release(keel_table *table, const keel_allocator *allocator);

static inline uint64_t *keel_table_key(const keel_table *table, size_t number)
{
    return table->words.items + number * (table->width + !table->width);
}

/* The analyser cannot tell that a caller has filled as many words as the table is wide. */
/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult) */

static inline bool keel_table_holds(const keel_table *table, size_t number, const uint64_t *key)
{
    const uint64_t *held = keel_table_key(table, number);
    for (size_t i = 0; i < table->width; i++)
        if (held[i] != key[i])
            return false;
    return true;
}

/* No order or file depends on this hash. Each step folds a product's high half, where the bits are
 * best mixed, onto the low half that the map uses. */
static inline uint64_t keel_table_hash(const uint64_t *key, size_t width)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) {
        hash = (hash ^ key[i]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash * 0xd6e8feb86659fd93U >> 32;
}

/* keel_table_find() for a caller that knows the table's width at compile time. */
KEEL_INLINE_ uint32_t keel_table_find_sized(const keel_table *table, const uint64_t *key,
                                            size_t width)
{
    keel_map_probe probe = keel_map_find(&table->map, keel_table_hash(key, width));
    for (uint32_t number; keel_map_next(&probe, &number);) {
        size_t same = 0;
        while (same < width && table->words.items[number * width + same] == key[same])
            same++;
        if (same == width)
            return number;
    }
    return KEEL_NO_KEY;
}

/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

/* The number of a key, or KEEL_NO_KEY. */
static inline uint32_t keel_table_find(const keel_table *table, const uint64_t *key)
{
    return keel_table_find_sized(table, key, table->width);
}

/* What `end` will be after one more key. */
static inline size_t keel_table_next_end(const keel_table *table)
{
    return table->end + !table->first_free;
}

#endif
