/* Exchanging two rows of a storage. It is inline because a group's upkeep is little else. */
#ifndef KEEL_SRC_STORAGE_SWAP_H
#define KEEL_SRC_STORAGE_SWAP_H

#include "storage/storage.h"

/* The two do not overlap. */
KEEL_INLINE_ void keel_value_swap(unsigned char *left, unsigned char *right, size_t size)
{
    if (__builtin_constant_p(size) && size <= KEEL_SMALL_VALUE) {
        unsigned char saved[KEEL_SMALL_VALUE];
        memcpy(saved, left, size);
        memcpy(left, right, size);
        memcpy(right, saved, size);
        return;
    }
    if (KEEL_LIKELY_(keel_words_suit(size))) {
        keel_words words = keel_words_load(left, size);
        keel_words_store(left, keel_words_load(right, size), size);
        keel_words_store(right, words, size);
        return;
    }
    size_t at = 0;
    for (uint64_t word; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, left + at, sizeof word);
        memcpy(left + at, right + at, sizeof word);
        memcpy(right + at, &word, sizeof word);
    }
    for (; at < size; at++) {
        unsigned char byte = left[at];
        left[at] = right[at];
        right[at] = byte;
    }
}

static inline void keel_stamps_swap(keel_stamps *stamps, uint32_t a, uint32_t b)
{
    uint64_t tick = stamps->rows[a];
    keel_stamps_set(stamps, a, stamps->rows[b]);
    keel_stamps_set(stamps, b, tick);
}

static inline void keel_storage_swap_stamps(keel_storage *storage, uint32_t a, uint32_t b)
{
    if (storage->inserted.rows)
        keel_stamps_swap(&storage->inserted, a, b);
    if (storage->modified.rows)
        keel_stamps_swap(&storage->modified, a, b);
}

/* Stamps move with their rows. `size` is the storage's, and `features` has all of the storage's
 * that concern its stamps, its map and its move hook. */
KEEL_INLINE_ void keel_storage_swap_as(keel_storage *storage, unsigned features, size_t size,
                                       uint32_t a, uint32_t b)
{
    /* Even if no row moves: a group has changed its size, which a join must see. */
    storage->shape++;
    if (a == b)
        return;
    unsigned char *values = storage->values;
    keel_entity *entities = storage->entities;
    keel_entity first = entities[a];
    keel_entity second = entities[b];
    entities[a] = second;
    entities[b] = first;
    if (features & (KEEL_FEATURE_STAMPS | KEEL_FEATURE_HASHED)) {
        keel_storage_set_row(storage, first, b);
        keel_storage_set_row(storage, second, a);
        keel_storage_swap_stamps(storage, a, b);
    } else {
        keel_storage_set_paged_row(storage, first, b);
        keel_storage_set_paged_row(storage, second, a);
    }
    keel_storage_cut_streak(storage, a < b ? a : b);
    if (features & KEEL_FEATURE_MOVES)
        keel_storage_swap_by_hook(storage, a, b);
    else
        keel_value_swap(values + a * size, values + b * size, size);
}

KEEL_INLINE_ void keel_storage_swap(keel_storage *storage, uint32_t a, uint32_t b)
{
    keel_storage_swap_as(storage, storage->features, storage->size, a, b);
}

#endif
