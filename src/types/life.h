/* The mutable part of a type's record: which code declared the type, how many objects hold its
 * values, and its state in a reload. KEEL_LOCK_TYPES guards all but `holders`. */
#ifndef KEEL_SRC_TYPES_LIFE_H
#define KEEL_SRC_TYPES_LIFE_H

#include "platform/library.h"

#include <keel/storage.h>
#include <stdatomic.h>

typedef void (*keel_compute_fn)(void *value, const void *const *sources);

/* The address ranges that cover the descriptors, and the names, of all declarations of a type. A
 * library is one range of addresses, so only that library has declared the type if either range
 * lies within it. Both are kept because a descriptor may be on the stack, and a name on the
 * heap. */
typedef struct keel_declarers {
    keel_addresses descriptors, names;
} keel_declarers;

typedef enum keel_type_stage {
    KEEL_STAGE_UNTOUCHED = 0, /* No reload is under way, or it has not touched the type. */
    KEEL_STAGE_AWAITED,       /* Only the old version declared it, and the new one has not yet. */
    KEEL_STAGE_REDECLARED,
    KEEL_STAGE_OUTGOING, /* It is being replaced or dropped: a lookup by name no longer finds it. */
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

    /* The fields below describe the latest reload. */
    keel_type_stage stage;
    bool was_private;        /* Only the old version had declared it. */
    unsigned listed_holders; /* Those of `holders` that the reload was given. */
    keel_type_bindings before;
} keel_type_life;

#endif
