/** @file
 * Disabling: taking an entity or a subtree out of play, with all its values, until it is enabled.
 *
 * A disabled entity has the component keel_disabled, which hides it: see KEEL_TYPE_HIDES. It stays
 * alive, and whatever goes by its handle still works. */
#ifndef KEEL_DISABLE_H
#define KEEL_DISABLE_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** Why an entity is disabled. Any system can read it. Only the functions below, and attaching,
 * change it. */
typedef struct keel_disabled {
    bool itself;      /**< It was disabled by its own handle. */
    bool descendants; /**< That call included its descendants. */
    bool inherited;   /**< The tree of one of its ancestors was disabled. */
} keel_disabled;

/** @cond INTERNAL */
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_MANAGED | KEEL_TYPE_HIDES, keel_disabled, itself,
             descendants, inherited);
/** @endcond */

/** Disables an entity, but not its descendants. Of this and the next two functions, the latest call
 * on an entity holds. Each is all or nothing, and refused inside a loop if it would hide or show
 * an entity. Access: edit of keel_disabled. */
KEEL_API keel_status keel_entity_disable(keel_ctx *ctx, keel_entity entity);

/** Disables an entity and its descendants, also those that are attached later. */
KEEL_API keel_status keel_entity_disable_tree(keel_ctx *ctx, keel_entity root);

/** Undoes either. The entity stays disabled while an ancestor's tree is, and so does a descendant
 * that was disabled by its own handle. */
KEEL_API keel_status keel_entity_enable(keel_ctx *ctx, keel_entity entity);

/** Queues keel_entity_disable(). The handle may be pending, as for the next two. */
KEEL_API keel_status keel_command_disable(keel_ctx *ctx, keel_entity entity);

/** Queues keel_entity_disable_tree(). */
KEEL_API keel_status keel_command_disable_tree(keel_ctx *ctx, keel_entity root);

/** Queues keel_entity_enable(). */
KEEL_API keel_status keel_command_enable(keel_ctx *ctx, keel_entity entity);

KEEL_END_C_

#endif
