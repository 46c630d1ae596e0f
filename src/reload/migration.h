/* How the values of one type are migrated in a reload. The old values stay intact until nothing can
 * fail. */
#ifndef KEEL_SRC_RELOAD_MIGRATION_H
#define KEEL_SRC_RELOAD_MIGRATION_H

#include "serial/convert.h"
#include "world/state.h"

typedef struct keel_migration {
    const keel_type_record *from;
    keel_hooks from_hooks; /* The hooks of the old version. */
    const keel_type *type; /* What it becomes, or null if it is dropped. */
    keel_hooks hooks;      /* The hooks of the new version. */
    /* The values are kept, not converted. keel_migration_make() then makes only stand-ins: copies
     * of their bytes, which own nothing until keel_migration_hand_over(). */
    bool kept;
    /* It is the changes of a property. The conversion is for each half of a value. */
    bool is_pair;
    keel_conversion conversion;
    keel_writer saved; /* One value, from the old version's save hook. */
} keel_migration;

/* Plans the migration into the successor `state`. `sample` is one of the values. It is null if
 * there are none, and then any change of the type is allowed. Whatever this returns,
 * keel_migration_close() must follow. */
keel_status keel_migration_open(keel_migration *migration, keel_state *state,
                                const keel_upgrade *upgrade, const keel_type_record *from,
                                keel_hooks hooks, const void *sample);
void keel_migration_close(keel_migration *migration);

/* Makes one value in aligned memory. If that fails, there is nothing to destroy. */
keel_status keel_migration_make(keel_migration *migration, unsigned char *value,
                                const unsigned char *old);

/* Turns a stand-in into the real value, and leaves nothing at `old` to destroy. */
void keel_migration_hand_over(const keel_migration *migration, void *stand_in, void *old);

#endif
