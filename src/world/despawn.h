/* Finding all of an entity's components, and taking them away. */
#ifndef KEEL_SRC_WORLD_DESPAWN_H
#define KEEL_SRC_WORLD_DESPAWN_H

#include "world/state.h"

/* The action, for keel_ctx_check_exclusive(). */
#define KEEL_DESPAWNING "despawn at once, only queue a command,"

/* Walks the storages that an entity's marks point to. Their order depends on the world's history,
 * so it must change no result. */
typedef struct keel_holders {
    const keel_storages *storages;
    keel_entity entity;
    uint32_t columns;         /* The low half of its marks. */
    uint32_t rows_left, left; /* Of the high half, and of `columns` in the present row. */
    size_t place;
    uint32_t row; /* In the storage just found. */
} keel_holders;

/* For the candidates of several entities at once, whose marks these are. */
static inline keel_holders keel_holders_of_marks(const keel_state *state, uint32_t marks)
{
    uint32_t columns = marks & ((1U << KEEL_MARK_SIDE) - 1);
    return (keel_holders){.storages = &state->storages,
                          .columns = columns,
                          .rows_left = marks >> KEEL_MARK_SIDE,
                          .left = columns,
                          .place = state->storages.count};
}

/* The entity is alive. */
static inline keel_holders keel_holders_of(const keel_state *state, keel_entity entity)
{
    keel_holders walk = keel_holders_of_marks(state, keel_entities_marks(&state->entities, entity));
    walk.entity = entity;
    return walk;
}

/* The next storage in which it may have a row, or null. */
static inline keel_storage *keel_holders_next_candidate(keel_holders *walk)
{
    while (walk->place >= walk->storages->count) {
        if (!walk->left) {
            walk->rows_left &= walk->rows_left - 1;
            walk->left = walk->columns;
        }
        if (!walk->rows_left)
            return NULL;
        walk->place = (size_t)__builtin_ctz(walk->rows_left) * KEEL_MARK_SIDE +
                      (size_t)__builtin_ctz(walk->left);
        walk->left &= walk->left - 1;
    }
    keel_storage *storage = walk->storages->items[walk->place];
    walk->place += KEEL_MARK_CELLS;
    return storage;
}

/* The next storage in which it has a row, or null. */
static inline keel_storage *keel_holders_next(keel_holders *walk)
{
    for (keel_storage *storage; (storage = keel_holders_next_candidate(walk));) {
        walk->row = keel_storage_row_of_live(storage, walk->entity);
        if (walk->row != KEEL_NO_ROW)
            return storage;
    }
    return NULL;
}

/* Checks that a live entity can lose its components, and makes room in their logs for `count`
 * removals, or for all their rows if those are fewer. */
keel_status keel_strip_prepare(keel_ctx *ctx, keel_entity entity, size_t count);

/* Tells the world's strip observers. Then takes it out of the storages in which other code can see
 * that happen, in the order of their names. */
void keel_strip_announce(keel_ctx *ctx, keel_entity entity, unsigned how);

/* The same, and then takes it out of all others. `how` is 0 or KEEL_ROWS_TAKEN. */
void keel_strip_commit(keel_ctx *ctx, keel_entity entity, unsigned how);

#endif
