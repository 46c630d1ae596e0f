/* Turning one value of an old layout into one of a type as it is now.
 *
 * Plan once for a layout and a type, and then apply for each value. The layout, the upgrade and the
 * storage must outlast the last use of the plan. */
#ifndef KEEL_SRC_SERIAL_CONVERT_H
#define KEEL_SRC_SERIAL_CONVERT_H

#include "serial/upgrade.h"

struct keel_storage;

typedef enum keel_conversion_flag {
    /* An old field with no place is left out, without a call of the `unknown` callback. */
    KEEL_CONVERT_LENIENT = 1,
    /* The layout has only some of the old fields, so the type's converter cannot run. */
    KEEL_CONVERT_PART = 2
} keel_conversion_flag;

/* A zeroed one is empty, and planning again reuses its memory. */
typedef struct keel_conversion {
    const keel_type *type;
    keel_old_layout old;
    const keel_upgrade *upgrade;
    const void *defaults; /* The world's, or null. */
    const struct keel_hooks *hooks;
    const keel_converter *converter; /* Null unless it is to run. */
    /* For each field of the type, the old one that it is copied or widened from, or null. */
    KEEL_ARRAY(const keel_field *) sources;
    bool whole;    /* No old data is lost, unless the converter loses it. */
    bool verbatim; /* An old value is a new one, byte for byte. */
    keel_bytes room;
} keel_conversion;

/* Refuses a change that no rule covers. `type` is a registered one, and `flags` are
 * keel_conversion_flag bits. */
keel_status keel_conversion_plan(keel_conversion *plan, const keel_allocator *allocator,
                                 const keel_upgrade *upgrade, keel_old_layout old,
                                 const keel_type *type, const struct keel_storage *storage,
                                 unsigned flags);

/* Makes a value, which is aligned for its type. Only a hook or the lack of a default can fail,
 * and `value` then owns nothing. `size` is that of the old bytes. */
keel_status keel_conversion_apply(const keel_conversion *plan, void *value,
                                  const unsigned char *old, size_t size);

/* The same for a value that is kept only as bytes: it need not be aligned, and what the converter
 * made it own is destroyed at once. */
keel_status keel_conversion_apply_detached(keel_conversion *plan, const keel_allocator *allocator,
                                           unsigned char *value, const unsigned char *old);

size_t keel_conversion_bytes(const keel_conversion *plan);
void keel_conversion_release(keel_conversion *plan, const keel_allocator *allocator);

#endif
