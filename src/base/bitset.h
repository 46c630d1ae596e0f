/* The bitset as the library embeds it. A zeroed one is empty, and its owner passes the allocator.
 * Every public function works on an embedded set except clone, resize and destroy. */
#ifndef KEEL_SRC_BASE_BITSET_H
#define KEEL_SRC_BASE_BITSET_H

#include <keel/bitset.h>

enum {
    KEEL_WORD_BITS = 64
};

struct keel_bitset {
    uint64_t *words; /* Bits past `size` are zero. */
    size_t word_count;
    size_t size;
};

/* Grows the set to at least `size` bits. After this, adding a bit below `size` cannot fail. */
keel_status keel_bitset_reserve(keel_bitset *set, const keel_allocator *allocator, size_t size);

/* Set one bit, or all those of `other`, and grow as needed. A failure changes nothing. */
keel_status keel_bitset_add(keel_bitset *set, const keel_allocator *allocator, size_t bit);
keel_status keel_bitset_add_all(keel_bitset *set, const keel_allocator *allocator,
                                const keel_bitset *other);

/* Frees the words and leaves the set empty. */
void keel_bitset_release(keel_bitset *set, const keel_allocator *allocator);

static inline uint64_t keel_bitset_word(const keel_bitset *set, size_t word)
{
    return word < set->word_count ? set->words[word] : 0;
}

/* The public has, intersects and contains_all, for hot paths. Their sets are never null. */
static inline bool keel_bitset_has_inline(const keel_bitset *set, size_t bit)
{
    return (keel_bitset_word(set, bit / KEEL_WORD_BITS) >> (bit % KEEL_WORD_BITS)) & 1;
}

static inline bool keel_bitset_intersects_inline(const keel_bitset *set, const keel_bitset *other)
{
    for (size_t i = 0; i < set->word_count && i < other->word_count; i++)
        if (set->words[i] & other->words[i])
            return true;
    return false;
}

static inline bool keel_bitset_contains_all_inline(const keel_bitset *set, const keel_bitset *other)
{
    for (size_t i = 0; i < other->word_count; i++)
        if (other->words[i] & ~keel_bitset_word(set, i))
            return false;
    return true;
}

#endif
