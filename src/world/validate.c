/* The validator of a world. */
#include "base/invariant.h"
#include "storage/ties.h"
#include "world/state.h"

static keel_status validate_entities(const keel_entities *table)
{
    size_t alive = 0, listed = 0;
    for (size_t i = 0; i < table->slots.count; i++)
        alive += table->slots.items[i].generation & 1;
    for (uint32_t at = table->first_free; at; at = keel_slot_link(&table->slots.items[at]))
        KEEL_VALIDATE(++listed <= table->free_count && !(table->slots.items[at].generation & 1));
    KEEL_VALIDATE(alive == table->alive_count && listed == table->free_count);
    return KEEL_OK;
}

/* A despawn finds an entity's rows by its marks. */
static keel_status validate_marks(const keel_entities *table, const keel_storage *storage)
{
    if (storage->tie_data)
        return storage->ties->validate(storage, table);
    for (uint32_t row = 0; storage->type->role == KEEL_ROLE_COMPONENT && row < storage->count;
         row++) {
        keel_entity entity = storage->entities[row];
        KEEL_VALIDATE(keel_entities_has(table, entity));
        KEEL_VALIDATE(
            !(storage->mark & ~keel_slot_link(&table->slots.items[keel_entity_index(entity)])));
    }
    return KEEL_OK;
}

keel_status keel_state_validate(const keel_state *state)
{
    KEEL_TRY(validate_entities(&state->entities));
    for (size_t i = 0; i < state->storages.count; i++) {
        KEEL_TRY(keel_storage_validate(state->storages.items[i]));
        KEEL_TRY(validate_marks(&state->entities, state->storages.items[i]));
    }
    for (size_t i = 0; i < state->groups.count; i++)
        KEEL_TRY(keel_group_validate(state->groups.items[i]));
    return state->archetypes ? keel_archetypes_validate(state->archetypes) : KEEL_OK;
}
