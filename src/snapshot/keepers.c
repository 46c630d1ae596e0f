/* The list of keepers. */
#include "snapshot/keepers.h"

const keel_keeper *const keel_keepers[KEEL_MAX_KEEPERS + 1] = {
    &keel_ledger_keeper,
    NULL,
};
