/* Making copies of a tree by a recipe. */
#ifndef KEEL_SRC_PREFAB_COPY_H
#define KEEL_SRC_PREFAB_COPY_H

#include "prefab/recipe.h"

/* Makes the copies, all or nothing, and records any failure in the context. `roots` may be null. If
 * a given value lies in a storage that grows, its pointer in the request is updated. */
keel_status keel_copy_tree(keel_ctx *ctx, keel_copy_request *request, keel_entity *roots);

/* One copy, whose members are `copy`. */
typedef struct keel_translation {
    const keel_recipe *recipe;
    const keel_entity *copy;
} keel_translation;

/* A keel_entity_visit_fn for a keel_translation: replaces a member by its copy. */
static inline void keel_translate(void *translation, keel_entity *entity)
{
    const keel_translation *into = translation;
    uint32_t place = keel_recipe_place(into->recipe, *entity);
    if (place != KEEL_NO_ROW)
        *entity = into->copy[place];
}

/* These copy the links of `count` copies, whose members are `copies`. The first checks the links
 * and reserves room, and records any failure. After it succeeds, either commit, once the entities
 * are alive, or cancel. */
keel_status keel_copy_prepare_links(keel_ctx *ctx, const keel_recipe *recipe,
                                    const keel_entity *copies, size_t count);
void keel_copy_commit_links(keel_ctx *ctx);
void keel_copy_cancel_links(const keel_state *state);

#endif
