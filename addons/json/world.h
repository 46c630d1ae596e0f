/* Questions that reading and writing both ask of a world. */
#ifndef KEEL_ADDONS_JSON_WORLD_H
#define KEEL_ADDONS_JSON_WORLD_H

#include <keel/entity.h>
#include <keel/hierarchy.h>
#include <keel/reflect.h>

/* Zeros for an entity outside the hierarchy. */
static inline keel_node keel_json_node_of(keel_ctx *ctx, keel_entity entity)
{
    const keel_node *node = KEEL_GET(ctx, entity, keel_node);
    return node ? *node : (keel_node){.parent = KEEL_NO_ENTITY};
}

/* The member of a tree after `member`, parents first; null after the last. */
static inline keel_entity keel_json_next_in_tree(keel_ctx *ctx, keel_entity root,
                                                 keel_entity member)
{
    keel_entity next = keel_json_node_of(ctx, member).first_child;
    while (!next.bits && member.bits != root.bits) {
        keel_node node = keel_json_node_of(ctx, member);
        next = node.next_sibling;
        member = node.parent;
    }
    return next;
}

/* Zeros if there is no world. `type` is a registered one, and `ctx` has exclusive access. */
static inline keel_hooks_desc keel_json_hooks_of(keel_ctx *ctx, const keel_type *type)
{
    keel_hooks_desc hooks = {.struct_size = sizeof hooks};
    if (ctx)
        (void)keel_storage_get_hooks(ctx, type, &hooks);
    return hooks;
}

/* The type's own hooks if they include `hook`, and otherwise the world's. The whole set is
 * returned, as each set has its own `user`. */
#define KEEL_JSON_HOOKS_WITH(ctx, type, hook) \
    ((type)->hooks->hook ? *(type)->hooks : keel_json_hooks_of((ctx), (type)))

/* Whether values of the type can hold entity handles. */
static inline bool keel_json_holds_entities(const keel_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].scalar == KEEL_SCALAR_ENTITY)
            return true;
    return type->flags & KEEL_TYPE_HOLDS_ENTITIES;
}

#endif
