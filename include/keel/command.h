/** @file
 * Commands: structural changes queued now and applied at the next flush.
 *
 * Any system that declares keel_system_desc::commands may queue them, for any type. They apply in
 * the order system, slice, call, each all or nothing. One whose entity has died by then is skipped
 * and counted. Commands queued on a world apply at keel_world_flush(), or before the next run. */
#ifndef KEEL_COMMAND_H
#define KEEL_COMMAND_H

#include <keel/entity.h>

KEEL_BEGIN_C_

/** Queues a spawn, and returns a **pending handle**, or the null entity.
 *
 * The handle works in this slice's later commands, as an address of its events, and in the entity
 * fields of both, where the flush replaces it with the real one. Anywhere else it is an error. A
 * system that reads such an event before that flush gets it with the pending handle. */
KEEL_API keel_entity keel_command_spawn(keel_ctx *ctx, const keel_value *values,
                                        size_t value_count);

/** Queues keel_entity_despawn(). */
KEEL_API keel_status keel_command_despawn(keel_ctx *ctx, keel_entity entity);

/** Queues keel_component_set(). The queue owns the value from now on. */
KEEL_API keel_status keel_command_set(keel_ctx *ctx, keel_entity entity, keel_value value);

/** Queues keel_component_delete(). It is no error if the entity lacks the component by then. */
KEEL_API keel_status keel_command_delete(keel_ctx *ctx, keel_entity entity, const keel_type *type);

/** Whether a handle came from keel_command_spawn(). Any thread. */
KEEL_API bool keel_entity_is_pending(keel_entity entity);

/** Applies the commands queued on the world. If memory runs out, those applied stay and the rest
 * are destroyed. Another command that fails is left out, and the first such failure is returned. */
KEEL_API keel_status keel_world_flush(keel_world *world);

KEEL_END_C_

#include <keel/detail/command.h>

/** keel_command_spawn(), written like KEEL_SPAWN(). */
#define KEEL_COMMAND_SPAWN(...) keel_command_spawn(KEEL_WITH_VALUES_(__VA_ARGS__))

/** keel_command_set(), written like KEEL_SET(). Many alike in a row are queued inline. */
#define KEEL_COMMAND_SET(ctx, entity, ...) \
    keel_command_set_((ctx), (entity), KEEL_SIZED_VALUE_(__VA_ARGS__))

/** keel_command_delete(), written like KEEL_DELETE(). Many alike in a row are queued inline. */
#define KEEL_COMMAND_DELETE(ctx, entity, Type) \
    keel_command_delete_((ctx), (entity), KEEL_TYPE(Type))

#endif
