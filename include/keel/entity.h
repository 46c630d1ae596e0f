/** @file
 * Entities, their components, and uniques, one at a time or by a list.
 *
 * A world takes a value by copying its bytes, and from then on owns what it points to; a call that
 * fails takes nothing. A pointer to a value lasts until its storage, or one grouped with it, next
 * gains, loses or reorders a row. In a world with keel_world_desc::auto_group, any run or flush may
 * also move the value. A unique is a component of KEEL_NO_ENTITY. */
#ifndef KEEL_ENTITY_H
#define KEEL_ENTITY_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** Entities alive in one world. */
#define KEEL_MAX_ENTITIES 2000000000

/** Values given to one spawn. */
#define KEEL_MAX_SPAWN_VALUES 256

/** Creates an entity with these components, all or nothing. Returns it, or the null entity.
 * Access: create, and edit of each type. */
KEEL_API keel_entity keel_entity_spawn(keel_ctx *ctx, const keel_value *values, size_t value_count);

/** Creates `count` entities, all or nothing. Each of `columns` points to `count` values, or is
 * null for defaults. `entities` receives the handles, and may be null. Access: as for a spawn. */
KEEL_API keel_status keel_entity_spawn_many(keel_ctx *ctx, size_t count, const keel_value *columns,
                                            size_t column_count, keel_entity *entities);

/** Deletes an entity's components and links, and ends it and those that die with it by their links.
 * Its children become roots. A dead entity gives KEEL_ERROR_ENTITY and no harm. Access: exclusive;
 * other systems queue it. */
KEEL_API keel_status keel_entity_despawn(keel_ctx *ctx, keel_entity entity);

/** Despawns `count` entities in turn, all or nothing, and passes over those that are dead. The list
 * may be part of a column. Access: exclusive. */
KEEL_API keel_status keel_entity_despawn_many(keel_ctx *ctx, const keel_entity *entities,
                                              size_t count);

/** Makes room in the logs of removals and deletions, so that the next `count` despawns need no
 * memory. It holds until something else is removed, or a reader is added. Access: exclusive. */
KEEL_API keel_status keel_entity_reserve_despawns(keel_ctx *ctx, size_t count);

/** Does all that keel_entity_despawn() does, but leaves the entity alive. Access: exclusive. */
KEEL_API keel_status keel_entity_strip(keel_ctx *ctx, keel_entity entity);

/** Spawns a copy of an entity, outside the hierarchy and with no links, or returns the null entity.
 * A type with a destroy hook needs a copy hook. Access: exclusive. */
KEEL_API keel_entity keel_entity_clone(keel_ctx *ctx, keel_entity entity);

/** Moves an entity's components to a new entity of another world, despawns it, and returns the new
 * one, or the null entity. Entity fields that named it name the new one, and the others become
 * null. A type with a destroy hook needs one in both worlds. Access: exclusive, to both. */
KEEL_API keel_entity keel_entity_move(keel_ctx *ctx, keel_entity entity, keel_ctx *destination);

/** Whether an entity is alive. Access: KEEL_READS_ENTITIES, create, or any edit. */
KEEL_API bool keel_entity_is_alive(keel_ctx *ctx, keel_entity entity);

/** How many entities are alive. Access: as for keel_entity_is_alive(). */
KEEL_API size_t keel_entity_count(keel_ctx *ctx);

/** Inserts a component or overwrites it. Access: write to overwrite, edit to insert. */
KEEL_API keel_status keel_component_set(keel_ctx *ctx, keel_entity entity, keel_value value);

/** Sets a component of `count` entities in turn, all or nothing. `column` points to `count` values,
 * or is null for defaults. Either array may be part of a column, but values that have a destroy
 * hook not of their own. Access: as for keel_component_set(). */
KEEL_API keel_status keel_component_set_many(keel_ctx *ctx, const keel_entity *entities,
                                             size_t count, keel_value column);

/** Sets a component unless it is there with equal fields, so that tracking sees no change. The
 * world takes the value only if it sets `changed`, which may be null. */
KEEL_API keel_status keel_component_set_if_different(keel_ctx *ctx, keel_entity entity,
                                                     keel_value value, bool *changed);

/** A component to read, or null if the entity is dead or lacks it. Access: read. */
KEEL_API const void *keel_component_get(keel_ctx *ctx, keel_entity entity, const keel_type *type);

/** A component to change, now flagged as modified, or null. Access: write. */
KEEL_API void *keel_component_get_mutable(keel_ctx *ctx, keel_entity entity, const keel_type *type);

/** Whether an entity is alive and has a component. Access: read. */
KEEL_API bool keel_component_has(keel_ctx *ctx, keel_entity entity, const keel_type *type);

/** Takes a component off an entity and moves it to `value`, which the caller then owns.
 * Access: edit. */
KEEL_API keel_status keel_component_remove(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                           void *value);

/** Takes a component off an entity and destroys it, once any readers of deletions have seen it.
 * Access: edit. */
KEEL_API keel_status keel_component_delete(keel_ctx *ctx, keel_entity entity,
                                           const keel_type *type);

/** Deletes a component of `count` entities in turn, all or nothing, and passes over those that are
 * dead or lack it. The list may be part of a column. Access: edit. */
KEEL_API keel_status keel_component_delete_many(keel_ctx *ctx, const keel_entity *entities,
                                                size_t count, const keel_type *type);

KEEL_END_C_

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/** `KEEL_SPAWN(ctx, KEEL_VALUE(Position, 0, 0), ...)`: keel_entity_spawn() with 0 to 64 values. */
#define KEEL_SPAWN(...) keel_entity_spawn(KEEL_WITH_VALUES_(__VA_ARGS__))

/** `KEEL_SET(ctx, entity, Position, 1, 2)`: keel_component_set() with a KEEL_VALUE(). */
#define KEEL_SET(ctx, entity, ...) keel_component_set((ctx), (entity), KEEL_VALUE(__VA_ARGS__))

/** keel_component_get(), as a `const Type *`. */
#define KEEL_GET(ctx, entity, Type) \
    KEEL_CAST_(const Type *, keel_component_get((ctx), (entity), KEEL_TYPE(Type)))

/** keel_component_get_mutable(), as a `Type *`. */
#define KEEL_GET_MUTABLE(ctx, entity, Type) \
    KEEL_CAST_(Type *, keel_component_get_mutable((ctx), (entity), KEEL_TYPE(Type)))

/** keel_component_has(). */
#define KEEL_HAS(ctx, entity, Type) keel_component_has((ctx), (entity), KEEL_TYPE(Type))

/** keel_component_remove(), into a `Type *`. */
#define KEEL_REMOVE(ctx, entity, Type, value)               \
    keel_component_remove((ctx), (entity), KEEL_TYPE(Type), \
                          1 ? (value) : KEEL_CAST_(Type *, KEEL_NULL_))

/** keel_component_delete(). */
#define KEEL_DELETE(ctx, entity, Type) keel_component_delete((ctx), (entity), KEEL_TYPE(Type))

/** `KEEL_SET_UNIQUE(ctx, Clock, 0.1)`: KEEL_SET() for a unique. */
#define KEEL_SET_UNIQUE(ctx, ...) KEEL_SET(ctx, KEEL_NO_ENTITY, __VA_ARGS__)

/** KEEL_GET() for a unique or a reduction. */
#define KEEL_GET_UNIQUE(ctx, Type) KEEL_GET(ctx, KEEL_NO_ENTITY, Type)

/** KEEL_GET_MUTABLE() for a unique. */
#define KEEL_GET_UNIQUE_MUTABLE(ctx, Type) KEEL_GET_MUTABLE(ctx, KEEL_NO_ENTITY, Type)

/* NOLINTEND(bugprone-macro-parentheses) */

#include <keel/detail/entity.h>

#endif
