/* The mutation path for one row, for callers that are compiled once for each common size of value.
 * With the size a constant, a copy is a move or two. */
#ifndef KEEL_SRC_STORAGE_SIZED_H
#define KEEL_SRC_STORAGE_SIZED_H

#include "storage/rows.h"

/* f(name, size) for each keel_size_class, where a variable `storage` is of that class. */
#define KEEL_FOR_SIZE_CLASSES(f) f(0, 0) f(4, 4) f(8, 8) f(12, 12) f(16, 16) f(ANY, storage->size)

/* keel_value_copy() between rows, or from memory that was not written just before. */
KEEL_INLINE_ void keel_value_copy_sized(unsigned char *to, const unsigned char *from, size_t size)
{
    if (!__builtin_constant_p(size) || size > KEEL_SMALL_VALUE || size % sizeof(uint32_t)) {
        keel_value_copy(to, from, size);
        return;
    }
    if (size == sizeof(uint64_t) + sizeof(uint32_t)) { /* No one load covers it. */
        uint64_t low;
        uint32_t last;
        memcpy(&low, from, sizeof low);
        memcpy(&last, from + sizeof low, sizeof last);
        memcpy(to, &low, sizeof low);
        memcpy(to + sizeof low, &last, sizeof last);
    } else if (size) {
        memmove(to, from, size);
    }
}

/* The same from a value whose fields may only just have been stored. The empty asm keeps the
 * compiler from joining the loads: see keel_words. */
KEEL_INLINE_ void keel_value_copy_fresh(unsigned char *to, const unsigned char *from, size_t size)
{
    if (!__builtin_constant_p(size) || size > KEEL_SMALL_VALUE || size % sizeof(uint32_t)) {
        keel_value_copy(to, from, size);
        return;
    }
    uint32_t words[KEEL_SMALL_VALUE / sizeof(uint32_t)];
#pragma GCC unroll 4
    for (size_t i = 0; i < size / sizeof *words; i++) {
        memcpy(&words[i], from + i * sizeof *words, sizeof *words);
        __asm__("" : "+r"(words[i]));
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < size / sizeof *words; i++)
        memcpy(to + i * sizeof *words, &words[i], sizeof *words);
}

/* keel_storage_swap(), out of line and for the storage's own size. */
void keel_storage_swap_sized(keel_storage *storage, uint32_t a, uint32_t b);

/* Whether the two functions below may be used on a storage with these `features`, which are none,
 * KEEL_FEATURE_ARRANGED or KEEL_FEATURE_GROUPS. */
KEEL_INLINE_ bool keel_rows_suit_sized(const keel_storage *storage, unsigned features)
{
    return storage->features == features && (features != KEEL_FEATURE_GROUPS || storage->partner);
}

/* Inserts the row of a live entity that has none. The storage has room. */
KEEL_INLINE_ void keel_rows_add_sized(keel_storage *storage, unsigned features, size_t size,
                                      keel_entity entity, const void *data, unsigned how)
{
    KEEL_ASSERT(keel_rows_suit_sized(storage, features) && size == storage->size);
    uint32_t row = storage->count;
    unsigned char *value = storage->values + row * size;
    keel_rows_append(storage, features & KEEL_FEATURES_INLINE, true, entity, how);
    keel_value_copy_fresh(value, data, size);
    if (features != KEEL_FEATURE_GROUPS)
        return;
    keel_storage *partner = storage->partner;
    uint32_t partner_row = keel_storage_row_of_live(partner, entity);
    if (partner_row == KEEL_NO_ROW)
        return;
    uint32_t end = storage->groups.items[0]->count++;
    if (row != end)
        keel_storage_swap_sized(storage, row, end);
    keel_storage_swap_sized(partner, partner_row, end);
}

KEEL_INLINE_ void keel_rows_remove_sized(keel_storage *storage, unsigned features, size_t size,
                                         keel_entity entity, uint32_t row, unsigned how)
{
    KEEL_ASSERT(keel_rows_suit_sized(storage, features) && size == storage->size);
    KEEL_ASSERT(row < storage->count && storage->entities[row].bits == entity.bits);
    bool is_member = features == KEEL_FEATURE_GROUPS && row < storage->groups.items[0]->count;
    uint32_t end = is_member ? --storage->groups.items[0]->count : 0;
    uint32_t gap = row, last = storage->count - 1;
    /* If the last member is the last row, filling the gap makes the same move. */
    if (is_member && end != last) {
        keel_storage_swap_sized(storage, row, end);
        gap = end;
    }
    unsigned char *values = storage->values;
    keel_rows_close_gap(storage, features & KEEL_FEATURES_INLINE, false, entity, gap, how);
    keel_value_copy_sized(values + gap * size, values + last * size, size);
    if (is_member)
        keel_storage_swap_sized(storage->partner, row, end);
}

/* The parts of a spawn and a despawn, for a storage with no features. */
typedef struct keel_plain_rows {
    /* The storage has room, and `data` is null only for a tag. */
    void (*spawn)(keel_storage *storage, keel_entity entity, const void *data);
    bool (*despawn)(keel_storage *storage, keel_entity entity); /* Returns whether it had a row. */
} keel_plain_rows;

extern const keel_plain_rows keel_plain_rows_by_size[KEEL_SIZE_CLASSES];

#endif
