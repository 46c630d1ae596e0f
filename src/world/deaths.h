/* The log of despawns. It is the log of removals of a tag that no entity has, so it is kept, saved
 * and read as those are. */
#ifndef KEEL_SRC_WORLD_DEATHS_H
#define KEEL_SRC_WORLD_DEATHS_H

#include "world/state.h"

/* That tag. It is registered when the library is loaded, so that any file with the log opens. */
const keel_type *keel_deaths_type(void);

/* The log of despawns, or null unless it has readers. With readers, its storage is in
 * keel_state::observed. */
static inline keel_channel *keel_deaths_log(const keel_state *state)
{
    return state->deaths && state->deaths->removed.readers.count ? &state->deaths->removed : NULL;
}

/* Ends a live entity that has lost its components. The log has room. */
static inline void keel_entity_end(keel_state *state, keel_entity entity)
{
    keel_channel *log = keel_deaths_log(state);
    if (!KEEL_LIKELY_(!log))
        keel_channel_append(log, &entity, &entity, 1);
    keel_entities_destroy(&state->entities, entity);
}

#endif
