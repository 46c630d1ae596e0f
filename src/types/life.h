/* The part of a type's record that changes: who declared it, who holds it, and its part in a
 * reload. The lock of the types guards all but `holders`. */
#ifndef KEEL_SRC_TYPES_LIFE_H
#define KEEL_SRC_TYPES_LIFE_H

#include "platform/library.h"

#include <keel/storage.h>
#include <stdatomic.h>

typedef void (*keel_compute_fn)(void *value, const void *const *sources);

/* Where all of a type's declarations lay. A library is one range of addresses, so a type is a
 * library's alone if either range is within it. A descriptor may be on the stack, and a name on the
 * heap. */
typedef struct keel_declarers {
    keel_addresses descriptors, names;
} keel_declarers;

typedef enum keel_type_stage {
    KEEL_STAGE_SETTLED = 0, /* No reload is under way, or it has not touched the type. */
    KEEL_STAGE_AWAITED, /* It is the old version's alone, and the new has not declared it yet. */
    KEEL_STAGE_REDECLARED,
    KEEL_STAGE_OUTGOING, /* Its name no longer finds it. */
    KEEL_STAGE_INCOMING
} keel_type_stage;

/* What a reload may change in a record, to put back if it fails. */
typedef struct keel_type_bindings {
    keel_declarers declarers;
    keel_hooks_desc hooks;
    keel_compute_fn compute, displaced;
} keel_type_bindings;

typedef struct keel_type_life {
    atomic_uint holders; /* Storages, timer channels and parts of snapshots. */
    keel_declarers declarers;
    const struct keel_type_record *origin; /* The type that Keel made this one for, or null. */
    keel_compute_fn displaced;             /* Another library's formula, which a reload replaced. */
    const struct keel_type_record *next_retired;

    /* These are of the latest reload. */
    keel_type_stage stage;
    bool was_private;        /* Only the old version had declared it. */
    unsigned listed_holders; /* Those of `holders` that the reload was given. */
    keel_type_bindings before;
} keel_type_life;

#endif
