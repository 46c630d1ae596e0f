/* Filling a caller's array with types in the order of their names, without allocating. If there are
 * too many, it keeps those whose names sort first. */
#ifndef KEEL_SRC_TYPES_LISTING_H
#define KEEL_SRC_TYPES_LISTING_H

#include <keel/type.h>

typedef struct keel_type_listing {
    const keel_type **types; /* It may be null. */
    size_t capacity;
    size_t count; /* All types that were added, also those that did not fit. */
} keel_type_listing;

void keel_type_listing_add(keel_type_listing *listing, const keel_type *type);

/* Leaves the array in order, and returns `count`. */
size_t keel_type_listing_finish(keel_type_listing *listing);

#endif
