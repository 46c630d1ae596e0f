/* Creating an entity from parts, all or nothing. */
#ifndef KEEL_SRC_WORLD_SPAWN_H
#define KEEL_SRC_WORLD_SPAWN_H

#include "storage/rows.h"
#include "world/state.h"

/* Makes room for the next entity and its parts, which are of different storages. */
keel_status keel_spawn_reserve(keel_ctx *ctx, keel_new_component *parts, size_t count);

/* The same, and then takes each value to just past its storage's last row, for the commit. */
keel_status keel_spawn_prepare(keel_ctx *ctx, keel_new_component *parts, size_t count);
keel_entity keel_spawn_commit(keel_ctx *ctx, const keel_new_component *parts, size_t count);

/* Refuses a list that is null, holds a type that is no plain component, holds one twice, or asks
 * for a default that there is not. */
keel_status keel_spawn_check_values(const keel_value *values, size_t count);

#endif
