/* The renames and converters that the program gave to one load or unpack. */
#ifndef KEEL_SRC_SERIAL_UPGRADE_H
#define KEEL_SRC_SERIAL_UPGRADE_H

#include "serial/old_layout.h"

#include <keel/snapshot.h>

/* A type of this program, and how the file that is being read described it. */
typedef struct keel_loaded_type {
    const keel_type *type;
    keel_saved_layout saved;
} keel_loaded_type;

typedef struct keel_upgrade {
    keel_upgrade_desc rules;
    keel_unknown_fn unknown;
    void *unknown_user;
    KEEL_ARRAY(keel_loaded_type) loaded; /* Only a load fills it. */
} keel_upgrade;

/* Checks `desc`, which may be null. The upgrade borrows its lists. */
keel_status keel_upgrade_open(keel_upgrade *upgrade, const keel_upgrade_desc *desc,
                              keel_unknown_fn unknown, void *user);
void keel_upgrade_close(keel_upgrade *upgrade, const keel_allocator *allocator);

/* What a saved type is called now. `upgrade` may be null. */
const char *keel_upgrade_type_name(const keel_upgrade *upgrade, const char *saved);

/* What a saved field of `type` is called now. The result may lie in `room`. */
const char *keel_upgrade_field_name(const keel_upgrade *upgrade, const keel_type *type,
                                    const char *saved, keel_name *room);

/* Null if the type has none. */
const keel_converter *keel_upgrade_converter(const keel_upgrade *upgrade, const keel_type *type);

/* Asks the `unknown` callback whether to go on without a type, or without one of its fields. */
keel_status keel_upgrade_report_unknown(const keel_upgrade *upgrade, const char *type,
                                        const char *field);

/* Takes the memory of `saved`, and leaves it empty. */
keel_status keel_upgrade_remember(keel_upgrade *upgrade, const keel_allocator *allocator,
                                  const keel_type *type, keel_saved_layout *saved);

/* What was remembered of a registered type, or null. */
const keel_old_layout *keel_upgrade_recall(const keel_upgrade *upgrade, const keel_type *type);

#endif
