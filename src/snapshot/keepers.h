/* The layers that keep state of their own in snapshots. */
#ifndef KEEL_SRC_SNAPSHOT_KEEPERS_H
#define KEEL_SRC_SNAPSHOT_KEEPERS_H

#include "world/keeper.h"

enum {
    KEEL_MAX_KEEPERS = 8
};

/* In the order in which they are restored, and ended by null. */
extern const keel_keeper *const keel_keepers[KEEL_MAX_KEEPERS + 1];

#endif
