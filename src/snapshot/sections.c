/* The list of sections. */
#include "snapshot/sections.h"

#include "grouping/sections.h"
#include "property/section.h"
#include "relation/names.h"
#include "system/reaction.h"
#include "timer/save.h"

const keel_section *const keel_sections[KEEL_MAX_SECTIONS + 1] = {
    &keel_names_section,
    &keel_automatic_groups_section,
    &keel_choices_section,
    &keel_archetypes_section,
    &keel_cursors_section,
    &keel_reactions_section,
    &keel_timer_section,
    &keel_property_section,
    &keel_pending_section,
    &keel_labels_section,
    NULL,
};

void keel_section_save(const keel_section *section, keel_state *state, keel_writer *out)
{
    if (!section->save || out->status != KEEL_OK)
        return;
    keel_status status = section->save(state, out);
    if (out->status == KEEL_OK)
        out->status = status;
}

keel_status keel_sections_require_readable(const keel_state *state, const char *job)
{
    for (const keel_section *const *section = keel_sections; *section; section++)
        if ((*section)->require_readable)
            KEEL_TRY((*section)->require_readable(state, job));
    return KEEL_OK;
}
