/* Passing a world's state to its successor: first all that can fail, which leaves the old world as
 * it was, and then the change, which cannot. */
#ifndef KEEL_SRC_RELOAD_HANDOVER_H
#define KEEL_SRC_RELOAD_HANDOVER_H

#include "reload/translation.h"

/* A storage whose hooks are off, because it holds stand-ins or on_insert has not been called for
 * its rows. */
typedef struct keel_muted_storage {
    keel_storage *storage;
    keel_hooks hooks;
} keel_muted_storage;

typedef KEEL_ARRAY(keel_muted_storage) keel_muted_storages;

/* Set `source`, `successor` and `upgrade` in the translation, and leave the rest as zeros. */
typedef struct keel_handover {
    keel_translation translation;
    keel_muted_storages muted; /* Of the successor. */
} keel_handover;

/* Fills the successor, which has been set up. Both worlds are suspended, before and after. Whatever
 * it returns, keel_handover_release() must follow. */
keel_status keel_handover_prepare(keel_handover *job);

/* Completes the successor, except for its on_insert calls. The old world may then only be
 * destroyed. */
void keel_handover_commit(keel_handover *job);

/* Makes the on_insert calls. Call it once the old world is destroyed. */
void keel_handover_announce(const keel_handover *job);

/* If there was no commit, the successor may only be destroyed. */
void keel_handover_release(keel_handover *job);

#endif
