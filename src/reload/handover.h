/* Passing a world's state to its successor: first all that can fail, which leaves the old world as
 * it was, and then the change, which cannot. */
#ifndef KEEL_SRC_RELOAD_HANDOVER_H
#define KEEL_SRC_RELOAD_HANDOVER_H

#include "reload/translation.h"

/* A storage whose hooks are off, as it holds stand-ins or has not announced its rows. */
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

/* Leaves the old world fit only to be destroyed, and the successor with all but its on_insert
 * calls. */
void keel_handover_commit(keel_handover *job);

/* Makes those calls, once the old world has gone. */
void keel_handover_announce(const keel_handover *job);

/* Without a commit, the successor is fit only to be destroyed. */
void keel_handover_release(keel_handover *job);

#endif
