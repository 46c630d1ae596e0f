/* The scalars of an old value. */
#ifndef KEEL_SRC_SERIAL_OLD_VALUE_H
#define KEEL_SRC_SERIAL_OLD_VALUE_H

#include "base/error.h"
#include "serial/old_layout.h"

#include <keel/upgrade.h>

struct keel_old_value {
    const keel_old_layout *layout;
    const unsigned char *bytes;
    size_t size;
    keel_error *failure; /* The first, if its status is not KEEL_OK. */
};

/* Whether `to` is `from`, or a number that holds each of its values. */
bool keel_scalar_widens(keel_scalar from, keel_scalar to);

/* Copies the first `count` elements of an old field, converted to `scalar`. Either `scalar` is the
 * field's own, or both are numbers. Returns false if an element does not fit. Neither side need be
 * aligned. */
bool keel_old_elements_copy(unsigned char *to, keel_scalar scalar, const keel_old_layout *layout,
                            const keel_field *field, const unsigned char *old, size_t count);

#endif
