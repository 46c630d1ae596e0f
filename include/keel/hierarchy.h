/** @file
 * The hierarchy: each entity may have a parent and ordered children. */
#ifndef KEEL_HIERARCHY_H
#define KEEL_HIERARCHY_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** An entity's relatives, each null if there is none. It is a component that any system can read,
 * and that an entity has once it has had a parent or a child. Only the functions below, and
 * despawning, change it. */
typedef struct keel_node {
    keel_entity parent;           /**< Its parent. */
    keel_entity first_child;      /**< Its first child. */
    keel_entity last_child;       /**< Its last child. */
    keel_entity previous_sibling; /**< The child of its parent before it. */
    keel_entity next_sibling;     /**< The child of its parent after it. */
} keel_node;

/** @cond INTERNAL */
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_MANAGED, keel_node, parent, first_child, last_child,
             previous_sibling, next_sibling);
/** @endcond */

/** Makes `child` the last child of `parent`, or a root if `parent` is null. A cycle is refused.
 * Access: edit of keel_node. */
KEEL_API keel_status keel_entity_attach(keel_ctx *ctx, keel_entity child, keel_entity parent);

/** Puts `child` just before `sibling`, under the same parent. Access: edit of keel_node. */
KEEL_API keel_status keel_entity_attach_before(keel_ctx *ctx, keel_entity child,
                                               keel_entity sibling);

/** Despawns an entity and all its descendants, children first, all or nothing. Access: exclusive.
 */
KEEL_API keel_status keel_entity_despawn_tree(keel_ctx *ctx, keel_entity root);

/** Queues keel_entity_attach(). Either handle may be pending. */
KEEL_API keel_status keel_command_attach(keel_ctx *ctx, keel_entity child, keel_entity parent);

/** Queues keel_entity_despawn_tree(). */
KEEL_API keel_status keel_command_despawn_tree(keel_ctx *ctx, keel_entity root);

KEEL_END_C_

#endif
