/* The bitset, both embedded and as users own it. */
#include "base/bitset.h"

#include "base/error.h"
#include "base/memory.h"
#include "platform/popcount.h"

#include <stdio.h>
#include <string.h>

/* A user's set. `set` comes first, so that one pointer is both. */
typedef struct owned_bitset {
    keel_bitset set;
    keel_allocator allocator;
} owned_bitset;

static const keel_bitset *or_empty(const keel_bitset *set)
{
    static const keel_bitset empty;
    return set ? set : &empty;
}

static keel_status check_set(const keel_bitset *set)
{
    return set ? KEEL_OK : KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the bitset is null");
}

static keel_status check_bit(const keel_bitset *set, size_t bit)
{
    KEEL_TRY(check_set(set));
    if (bit >= set->size)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "bit %zu is outside a bitset of %zu bits", bit,
                         set->size);
    return KEEL_OK;
}

static uint64_t mask_of(size_t bit)
{
    return (uint64_t)1 << (bit % KEEL_WORD_BITS);
}

static keel_status set_size(keel_bitset *set, const keel_allocator *allocator, size_t size)
{
    if (size == 0)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a bitset needs a size of at least 1");
    if (size > KEEL_MAX_BITSET_SIZE)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a bitset cannot have more than %zu bits",
                         KEEL_MAX_BITSET_SIZE);
    size_t word_count = (size + KEEL_WORD_BITS - 1) / KEEL_WORD_BITS;
    uint64_t *words = keel_resize(allocator, set->words, set->word_count, word_count, sizeof *words,
                                  _Alignof(uint64_t));
    if (!words)
        return KEEL_ERROR_MEMORY;
    if (word_count > set->word_count)
        memset(words + set->word_count, 0, (word_count - set->word_count) * sizeof *words);
    if (size % KEEL_WORD_BITS)
        words[word_count - 1] &= mask_of(size) - 1;
    *set = (keel_bitset){words, word_count, size};
    return KEEL_OK;
}

keel_status keel_bitset_reserve(keel_bitset *set, const keel_allocator *allocator, size_t size)
{
    return size <= set->size ? KEEL_OK : set_size(set, allocator, size);
}

keel_status keel_bitset_add(keel_bitset *set, const keel_allocator *allocator, size_t bit)
{
    KEEL_TRY(keel_bitset_reserve(set, allocator, bit < SIZE_MAX ? bit + 1 : bit));
    return keel_bitset_set(set, bit);
}

keel_status keel_bitset_add_all(keel_bitset *set, const keel_allocator *allocator,
                                const keel_bitset *other)
{
    KEEL_TRY(keel_bitset_reserve(set, allocator, other->size));
    return keel_bitset_unite(set, other);
}

void keel_bitset_release(keel_bitset *set, const keel_allocator *allocator)
{
    KEEL_FREE(allocator, uint64_t, set->words, set->word_count);
    *set = (keel_bitset){0};
}

keel_bitset *keel_bitset_create(size_t size, const keel_allocator *allocator)
{
    owned_bitset made = {0};
    if (keel_allocator_choose(&made.allocator, allocator) != KEEL_OK ||
        set_size(&made.set, &made.allocator, size) != KEEL_OK)
        return NULL;
    owned_bitset *owned = KEEL_NEW(&made.allocator, owned_bitset, 1);
    if (!owned) {
        keel_bitset_release(&made.set, &made.allocator);
        return NULL;
    }
    *owned = made;
    return &owned->set;
}

keel_bitset *keel_bitset_clone(const keel_bitset *set)
{
    if (check_set(set) != KEEL_OK)
        return NULL;
    keel_bitset *clone = keel_bitset_create(set->size, &((const owned_bitset *)set)->allocator);
    if (clone)
        memcpy(clone->words, set->words, set->word_count * sizeof *set->words);
    return clone;
}

void keel_bitset_destroy(keel_bitset *set)
{
    if (!set)
        return;
    keel_allocator allocator = ((owned_bitset *)set)->allocator;
    keel_bitset_release(set, &allocator);
    KEEL_FREE(&allocator, owned_bitset, set, 1);
}

size_t keel_bitset_size(const keel_bitset *set)
{
    return or_empty(set)->size;
}

keel_status keel_bitset_resize(keel_bitset *set, size_t size)
{
    KEEL_TRY(check_set(set));
    return set_size(set, &((owned_bitset *)set)->allocator, size);
}

keel_status keel_bitset_set(keel_bitset *set, size_t bit)
{
    KEEL_TRY(check_bit(set, bit));
    set->words[bit / KEEL_WORD_BITS] |= mask_of(bit);
    return KEEL_OK;
}

keel_status keel_bitset_unset(keel_bitset *set, size_t bit)
{
    KEEL_TRY(check_bit(set, bit));
    set->words[bit / KEEL_WORD_BITS] &= ~mask_of(bit);
    return KEEL_OK;
}

void keel_bitset_clear(keel_bitset *set)
{
    if (set && set->word_count)
        memset(set->words, 0, set->word_count * sizeof *set->words);
}

bool keel_bitset_has(const keel_bitset *set, size_t bit)
{
    return keel_bitset_has_inline(or_empty(set), bit);
}

size_t keel_bitset_count(const keel_bitset *set)
{
    return set ? keel_popcount(set->words, set->word_count) : 0;
}

bool keel_bitset_contains_all(const keel_bitset *set, const keel_bitset *other)
{
    return keel_bitset_contains_all_inline(or_empty(set), or_empty(other));
}

bool keel_bitset_intersects(const keel_bitset *set, const keel_bitset *other)
{
    return keel_bitset_intersects_inline(or_empty(set), or_empty(other));
}

bool keel_bitset_equals(const keel_bitset *set, const keel_bitset *other)
{
    size_t word_count = or_empty(set)->word_count;
    for (size_t i = 0; i < word_count; i++)
        if (set->words[i] != keel_bitset_word(or_empty(other), i))
            return false;
    return keel_bitset_next(other, word_count * KEEL_WORD_BITS) == KEEL_BITSET_END;
}

keel_status keel_bitset_unite(keel_bitset *set, const keel_bitset *other)
{
    KEEL_TRY(check_set(set));
    size_t outside = keel_bitset_next(other, set->size);
    if (outside != KEEL_BITSET_END)
        return check_bit(set, outside);
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] |= keel_bitset_word(or_empty(other), i);
    return KEEL_OK;
}

keel_status keel_bitset_subtract(keel_bitset *set, const keel_bitset *other)
{
    KEEL_TRY(check_set(set));
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] &= ~keel_bitset_word(or_empty(other), i);
    return KEEL_OK;
}

keel_status keel_bitset_retain(keel_bitset *set, const keel_bitset *other)
{
    KEEL_TRY(check_set(set));
    for (size_t i = 0; i < set->word_count; i++)
        set->words[i] &= keel_bitset_word(or_empty(other), i);
    return KEEL_OK;
}

size_t keel_bitset_next(const keel_bitset *set, size_t from)
{
    if (!set || from >= set->size)
        return KEEL_BITSET_END;
    size_t i = from / KEEL_WORD_BITS;
    uint64_t word = set->words[i] & ~(mask_of(from) - 1);
    while (!word) {
        if (++i == set->word_count)
            return KEEL_BITSET_END;
        word = set->words[i];
    }
    return i * KEEL_WORD_BITS + (size_t)__builtin_ctzll(word);
}

size_t keel_bitset_key(const keel_bitset *set, char *text, size_t capacity)
{
    if (text && capacity)
        text[0] = '\0';
    size_t length = 0;
    for (size_t bit = 0; (bit = keel_bitset_next(set, bit)) != KEEL_BITSET_END; bit++) {
        size_t room = text && length < capacity ? capacity - length : 0;
        length +=
            (size_t)snprintf(room ? text + length : NULL, room, "%s%zu", length ? "," : "", bit);
    }
    return length;
}
