/* What the hierarchy needs of disabling: an entity that is attached to a disabled tree is
 * disabled. */
#ifndef KEEL_SRC_RELATION_DISABLE_H
#define KEEL_SRC_RELATION_DISABLE_H

#include "world/state.h"

#include <keel/disable.h>

/* Null until the world has used the type. */
static inline keel_storage *keel_disabled_storage(const keel_state *state)
{
    const keel_type_record *record =
        state->hiding.count ? keel_type_record_of(KEEL_TYPE(keel_disabled)) : NULL;
    return record ? keel_state_find(state, &record->type) : NULL;
}

static inline bool keel_disabled_is_any(keel_disabled value)
{
    return value.itself || value.descendants || value.inherited;
}

static inline bool keel_disabled_passes_down(keel_disabled value)
{
    return value.descendants || value.inherited;
}

/* `storage` may be null, and so may the entity. */
static inline const keel_disabled *keel_disabled_row(const keel_storage *storage,
                                                     keel_entity entity)
{
    uint32_t row = storage ? keel_storage_row_of_live(storage, entity) : KEEL_NO_ROW;
    return row == KEEL_NO_ROW ? NULL : (const keel_disabled *)storage->values + row;
}

static inline keel_disabled keel_disabled_of(const keel_storage *storage, keel_entity entity)
{
    const keel_disabled *value = keel_disabled_row(storage, entity);
    return value ? *value : (keel_disabled){0};
}

/* A prepared change: a new keel_disabled for the root of a subtree. Memory is reserved for all the
 * changes that follow from it. */
typedef struct keel_disabling {
    keel_storage *storage; /* Null if nothing changes. */
    keel_entity root;
    keel_disabled value;
    bool descends; /* The change affects what the root's children inherit. */
} keel_disabling;

/* Prepares the change for attaching a live entity to `parent`, which may be null. Any failure is
 * recorded in the context. */
keel_status keel_disabling_prepare_attach(keel_ctx *ctx, keel_entity child, keel_entity parent,
                                          keel_disabling *change);

/* Applies the change. The root's subtree must not have changed since it was prepared. */
void keel_disabling_commit(keel_ctx *ctx, const keel_disabling *change);

#endif
