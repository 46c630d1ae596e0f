/* Finding all of an entity's components, and taking them away. */
#ifndef KEEL_SRC_WORLD_DESPAWN_H
#define KEEL_SRC_WORLD_DESPAWN_H

#include "storage/ties.h"
#include "world/state.h"

/* The action, for keel_ctx_check_exclusive(). */
#define KEEL_DESPAWNING "despawn, except by command,"

/* An iterator over the storages in which an entity may have a row, by its marks. A mark is a column
 * and a row of a 16 x 16 grid, and storage p of the world lies in cell p % 256. The order depends
 * on the world's history, so no result may depend on it. */
typedef struct keel_holders {
    const keel_storages *storages;
    keel_entity entity;
    uint32_t columns;         /* The low half of its marks. */
    uint32_t rows_left, left; /* Of the high half, and of `columns` in the present row. */
    size_t place;
    uint32_t row; /* In the storage just found. */
} keel_holders;

/* Iterates over the storages of several entities at once. `marks` is the union of their marks. */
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

/* Puts a storage in a list that is linked by `next_in_strip`, in the order of names. */
static inline void keel_strip_list_add(keel_storage **link, keel_storage *storage)
{
    while (*link && strcmp((*link)->type->name, storage->type->name) < 0)
        link = &(*link)->next_in_strip;
    storage->next_in_strip = *link;
    *link = storage;
}

/* False if no entity with these marks is tied. */
static inline bool keel_marks_may_be_tied(const keel_state *state, uint32_t marks)
{
    marks &= state->managed_marks;
    return (marks & ((1U << KEEL_MARK_SIDE) - 1)) && marks >> KEEL_MARK_SIDE;
}

/* Such a list of the storages to which a live entity is tied. Nothing else may be running. */
keel_storage *keel_tied_storages(const keel_state *state, keel_entity entity);

static inline bool keel_entity_is_tied(const keel_state *state, keel_entity entity)
{
    return keel_marks_may_be_tied(state, keel_entities_marks(&state->entities, entity)) &&
           keel_tied_storages(state, entity);
}

/* Stripping or despawning some entities as one change takes keel_strip_begin(), then
 * keel_strip_prepare() for each, which may fail, and then keel_strip_finish() for each that is
 * still alive, which cannot. */

void keel_cascade_forget(keel_cascade *cascade);

static inline void keel_strip_begin(keel_state *state)
{
    if (state->cascade.reached.count)
        keel_cascade_forget(&state->cascade);
    state->cascade.dependents = state->cascade.rows = 0;
}

/* Checks that a live entity, and all that die with it, can lose their components, and makes room in
 * the logs. `count` is at least the number of calls since keel_strip_begin(), with this one. */
keel_status keel_strip_prepare(keel_ctx *ctx, keel_entity entity, size_t count);

/* Those that die with a prepared entity, other than itself: the nearest first, and then by the name
 * of the link type, the direction and the place in its list. They last until the next call. */
keel_entity_span keel_cascade_find(keel_state *state, keel_entity root);

static inline keel_entity_span keel_strip_dependents(keel_state *state, keel_entity root)
{
    return state->cascade.dependents ? keel_cascade_find(state, root) : (keel_entity_span){0};
}

/* Calls keel_ties::cut for each storage to which an entity is tied. Then removes its rows from the
 * storages that have hooks, logs or observers, in the order of their names. */
void keel_strip_visible_rows(keel_ctx *ctx, keel_entity entity, unsigned how);

/* The same, and then takes it out of all others, ends it unless it `stays`, and despawns its
 * dependents. `how` is 0 or KEEL_ROWS_TAKEN. */
void keel_strip_finish(keel_ctx *ctx, keel_entity entity, unsigned how, bool stays);

/* Makes room for any `count` despawns, and for all entities that may die with them. */
keel_status keel_cascade_reserve(keel_state *state, size_t count);

void keel_cascade_release(keel_cascade *cascade, const keel_allocator *allocator);

#endif
