/* Making the types of a saved world from its own descriptions: keel_load_desc::make_types. */
#ifndef KEEL_SRC_SNAPSHOT_MADE_TYPES_H
#define KEEL_SRC_SNAPSHOT_MADE_TYPES_H

#include "snapshot/contents.h"
#include "world/state.h"

#include <keel/upgrade.h>

typedef struct keel_made_types {
    keel_contents contents;
    KEEL_ARRAY(const keel_type *) stored; /* The type of each storage, in the order of the file. */
    /* For the sections: the types that got another name, as theirs was taken. */
    KEEL_ARRAY(keel_rename) renames;
} keel_made_types;

/* `in` holds all of a world's content. `made` starts as zeros, and needs releasing whatever the
 * result. */
keel_status keel_made_types_make(keel_made_types *made, keel_state *state, keel_parser in);
void keel_made_types_release(keel_made_types *made);

#endif
