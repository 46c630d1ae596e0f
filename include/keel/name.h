/** @file
 * Entities' names, and paths such as `boss/hand`.
 *
 * A name is any UTF-8 text of 1 to KEEL_MAX_ENTITY_NAME bytes. It is unique among an entity's
 * siblings, or among the roots. Naming, attaching or instantiating that would break this is refused
 * with KEEL_ERROR_CONFLICT. An entity that a despawn or an unpack makes a root loses its name if
 * another root has it.
 *
 * A path is names joined by `/`, in which a name's own `/` and `\` are written `\/` and `\\`. */
#ifndef KEEL_NAME_H
#define KEEL_NAME_H

#include <keel/hierarchy.h>

KEEL_BEGIN_C_

/** The longest name of an entity, in bytes. */
#define KEEL_MAX_ENTITY_NAME 63

/** The component that holds a name, for views and files. Only Keel's own functions change it. */
typedef struct keel_named {
    char text[KEEL_MAX_ENTITY_NAME + 1]; /**< The name. It is empty if it was lost in a clash. */
} keel_named;

/** @cond INTERNAL */
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_MANAGED, keel_named, text);
/** @endcond */

/** Names or renames an entity. A null or empty `name` takes its name away. Access: exclusive. */
KEEL_API keel_status keel_entity_set_name(keel_ctx *ctx, keel_entity entity, const char *name);

/** Queues keel_entity_set_name(), with a copy of the name. The handle may be pending. */
KEEL_API keel_status keel_command_set_name(keel_ctx *ctx, keel_entity entity, const char *name);

/** An entity's name, or null if it is dead or has none. The text lasts as a pointer to a component
 * does. Access: any system, as names change only while no other runs. */
KEEL_API const char *keel_entity_name(keel_ctx *ctx, keel_entity entity);

/** The entity at `path` below `from`, or from the roots if `from` is null. Each part takes constant
 * time, and an empty path gives `from`. If there is none, it returns the null entity with
 * KEEL_ERROR_MISSING, which fails no system. Access: read of keel_node. */
KEEL_API keel_entity keel_entity_find(keel_ctx *ctx, keel_entity from, const char *path);

/** Writes the path by which keel_entity_find() gets from `from` to `entity`, as snprintf() does:
 * at most `size` bytes with the final zero, and returns the length of the whole. It returns 0 with
 * KEEL_ERROR_MISSING if `entity` is not below `from`, or if an entity on the way has no name.
 * Access: read of keel_node. */
KEEL_API size_t keel_entity_path(keel_ctx *ctx, keel_entity from, keel_entity entity, char *path,
                                 size_t size);

KEEL_END_C_

#endif
