/** @file
 * A set of small integers, kept as 64-bit words. Keel's access masks are made of it.
 *
 * Sets of different sizes can be compared and combined: bits past a set's size count as zero. A
 * function that only reads takes a null set as an empty one.
 *
 * **Threads.** Any number of threads may read a set at once. One that changes it must be alone. */
#ifndef KEEL_BITSET_H
#define KEEL_BITSET_H

#include <keel/base.h>

KEEL_BEGIN_C_

/** The largest size of a bitset, in bits. */
#define KEEL_MAX_BITSET_SIZE ((size_t)1 << 31)

/** What keel_bitset_next() returns when no bit is left. */
#define KEEL_BITSET_END SIZE_MAX

/** A set of the integers below its size. */
typedef struct keel_bitset keel_bitset;

/** Makes an empty set for the bits 0 to `size` - 1, or returns null. A size of 0 is an error.
 * `allocator` may be null for the default. The set lives until keel_bitset_destroy(). */
KEEL_API keel_bitset *keel_bitset_create(size_t size, const keel_allocator *allocator);

/** Makes an independent copy with the same size and allocator, or returns null. */
KEEL_API keel_bitset *keel_bitset_clone(const keel_bitset *set);

/** Frees a set, which may be null. */
KEEL_API void keel_bitset_destroy(keel_bitset *set);

/** How many bits the set has room for. */
KEEL_API size_t keel_bitset_size(const keel_bitset *set);

/** Changes the size. New bits are zero, and bits past the new size are dropped. */
KEEL_API keel_status keel_bitset_resize(keel_bitset *set, size_t size);

/** Sets a bit. One that is not below the size is an error. */
KEEL_API keel_status keel_bitset_set(keel_bitset *set, size_t bit);

/** Unsets a bit. One that is not below the size is an error. */
KEEL_API keel_status keel_bitset_unset(keel_bitset *set, size_t bit);

/** Unsets every bit, and keeps the size. `set` may be null. */
KEEL_API void keel_bitset_clear(keel_bitset *set);

/** Whether a bit is set. False for one that is not below the size. */
KEEL_API bool keel_bitset_has(const keel_bitset *set, size_t bit);

/** How many bits are set. */
KEEL_API size_t keel_bitset_count(const keel_bitset *set);

/** Whether every bit of `other` is in `set`. */
KEEL_API bool keel_bitset_contains_all(const keel_bitset *set, const keel_bitset *other);

/** Whether some bit is in both sets. */
KEEL_API bool keel_bitset_intersects(const keel_bitset *set, const keel_bitset *other);

/** Whether the same bits are set in both, whatever their sizes. */
KEEL_API bool keel_bitset_equals(const keel_bitset *set, const keel_bitset *other);

/** Adds the bits of `other` to `set`. It is an error if one of them is not below `set`'s size. */
KEEL_API keel_status keel_bitset_unite(keel_bitset *set, const keel_bitset *other);

/** Takes the bits of `other` out of `set`. */
KEEL_API keel_status keel_bitset_subtract(keel_bitset *set, const keel_bitset *other);

/** Takes the bits that `other` lacks out of `set`. */
KEEL_API keel_status keel_bitset_retain(keel_bitset *set, const keel_bitset *other);

/** The lowest set bit that is at least `from`, or KEEL_BITSET_END. To visit all, ascending:
 *
 *     for (size_t bit = 0; (bit = keel_bitset_next(set, bit)) != KEEL_BITSET_END; bit++)
 */
KEEL_API size_t keel_bitset_next(const keel_bitset *set, size_t from);

/** Writes the set bits in ascending order, as in "0,5,32". Equal sets have equal keys, in every
 * release. As `snprintf` does, it writes at most `capacity` bytes, the last of them 0, and returns
 * the length of the whole key. `text` may be null, to ask for that length. */
KEEL_API size_t keel_bitset_key(const keel_bitset *set, char *text, size_t capacity);

KEEL_END_C_

#endif
