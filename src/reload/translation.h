/* Making an image for the new version's types out of one for the old version's. */
#ifndef KEEL_SRC_RELOAD_TRANSLATION_H
#define KEEL_SRC_RELOAD_TRANSLATION_H

#include "reload/migration.h"
#include "snapshot/image.h"

/* One part of the old image, and what has become of it. */
typedef struct keel_translated_part {
    keel_migration migration;
    keel_image_storage *from;
    keel_image_storage *to; /* Null if it is dropped. It has no hooks while it holds stand-ins. */
} keel_translated_part;

typedef struct keel_translation {
    keel_snapshot *from;
    /* The world that `from` was just taken of, with only stand-ins for its values; or null. */
    keel_state *source;
    keel_state *successor; /* Has the new hooks and defaults. It is suspended. */
    const keel_upgrade *upgrade;

    keel_snapshot *image;
    KEEL_ARRAY(keel_translated_part) parts;
} keel_translation;

/* Fills the last two members, which start as zeros. It changes no old value. Whatever it returns,
 * keel_translation_release() must follow. */
keel_status keel_translation_make(keel_translation *job);

/* Replaces the contents of `from` with the new image. It is for a snapshot, with a null
 * `source`. */
void keel_translation_replace_snapshot(keel_translation *job);

/* Frees the job's memory, and destroys `image`. */
void keel_translation_release(keel_translation *job);

/* Writes a snapshot's timers again, with their events in the new layouts. */
keel_status keel_timers_translate(const keel_translation *job, keel_parser *in, keel_writer *out);

#endif
