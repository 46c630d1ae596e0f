/* The list of keepers. */
#include "snapshot/sections.h"

const keel_keeper *const keel_keepers[KEEL_MAX_KEEPERS + 1] = {
    &keel_ledger_keeper, &keel_cursors_keeper, &keel_timer_keeper, &keel_property_keeper, NULL,
};

void keel_keeper_save(const keel_keeper *keeper, keel_state *state, keel_writer *out)
{
    if (!keeper->save || out->status != KEEL_OK)
        return;
    keel_status status = keeper->save(state, out);
    if (out->status == KEEL_OK)
        out->status = status;
}

keel_status keel_keepers_require_readable(const keel_state *state, const char *job)
{
    for (const keel_keeper *const *keeper = keel_keepers; *keeper; keeper++)
        if ((*keeper)->require_readable)
            KEEL_TRY((*keeper)->require_readable(state, job));
    return KEEL_OK;
}
