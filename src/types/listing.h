/* Filling a caller's array with the types whose names come first, with no memory of its own. */
#ifndef KEEL_SRC_TYPES_LISTING_H
#define KEEL_SRC_TYPES_LISTING_H

#include <keel/type.h>

typedef struct keel_type_listing {
    const keel_type **types; /* It may be null. */
    size_t capacity;
    size_t count; /* Of all that were added. */
} keel_type_listing;

void keel_type_listing_add(keel_type_listing *listing, const keel_type *type);

/* Leaves the array in order, and returns `count`. */
size_t keel_type_listing_finish(keel_type_listing *listing);

#endif
