/* The short paths of setting and deleting one component, compiled for each common size. */
#ifndef KEEL_SRC_WORLD_EDITS_H
#define KEEL_SRC_WORLD_EDITS_H

#include "world/state.h"

/* keel_component_set() and keel_component_delete(), for a context that is not suspended and may
 * edit all of the storage's rows. */
typedef struct keel_editor {
    keel_status (*set)(keel_ctx *ctx, keel_entity entity, keel_storage *storage, const void *data);
    keel_status (*erase)(keel_ctx *ctx, keel_entity entity, keel_storage *storage);
} keel_editor;

extern const keel_editor keel_editors[KEEL_SIZE_CLASSES];

static inline const keel_editor *keel_editor_of(const keel_storage *storage)
{
    return &keel_editors[storage->size_class];
}

/* keel_component_set(), for such a context that may write all of the rows. */
keel_status keel_component_overwrite(keel_ctx *ctx, keel_entity entity, keel_storage *storage,
                                     const void *data);

#endif
