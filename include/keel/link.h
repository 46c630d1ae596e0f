/** @file
 * Links: typed relations from a **source** entity to a **target**, each with an optional value.
 *
 *     KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Owns);
 *     KEEL_LINK(KEEL_LINK_SYMMETRIC, Contact, weight);
 *
 * A pair has at most one link of a type. A link is deleted when either end is despawned or
 * stripped, so it never names a dead entity. An entity's links stand in a list for each direction:
 * a new link comes last, and the last takes the place of one that is deleted. That order is part of
 * the world.
 *
 * To views, tracking and access, a link type is a managed component of each entity that has a
 * target. It is inserted with the first link, modified by each later change of the entity's
 * targets or their values, and removed with the last. Its value is that of the first link. */
#ifndef KEEL_LINK_H
#define KEEL_LINK_H

#include <keel/random.h>
#include <keel/world.h>

KEEL_BEGIN_C_

/** Links of one type in one world. */
#define KEEL_MAX_LINKS 1000000000

/** One entity's links of one type in one direction. The pointers last until a link of that type is
 * next set or deleted, directly or by a despawn, or until a restore or a trim. */
typedef struct keel_links {
    size_t count;                /**< How many: the entity's degree. */
    const keel_entity *entities; /**< The other end of each. */
    const void *values;          /**< The value of each. See KEEL_LINK_VALUES(). */
} keel_links;

/** Links two live entities, or overwrites the value of their link. An end that may have only one
 * link first loses the one that it has. Access: write to overwrite, edit to insert. A split system
 * may overwrite the links from its own entities, unless they are symmetric. */
KEEL_API keel_status keel_link_set(keel_ctx *ctx, keel_entity source, keel_entity target,
                                   keel_value value);

/** Sets `count` links in turn, all or nothing. `column` points to `count` values, or is null for
 * defaults. The arrays may be those of a keel_links or of a column. Access: edit. */
KEEL_API keel_status keel_link_set_many(keel_ctx *ctx, const keel_entity *sources,
                                        const keel_entity *targets, size_t count,
                                        keel_value column);

/** Deletes a link, or gives KEEL_ERROR_MISSING. If one end is null, it deletes all the links from
 * or to the other, last first, and there need be none. It despawns no entity. Access: edit. */
KEEL_API keel_status keel_link_delete(keel_ctx *ctx, keel_entity source, keel_entity target,
                                      const keel_type *type);

/** The value of a link, or null if there is no such link. It takes constant time, and lasts as a
 * keel_links does. Access: read. */
KEEL_API const void *keel_link_get(keel_ctx *ctx, keel_entity source, keel_entity target,
                                   const keel_type *type);

/** The links from an entity. A dead one has none. Access: read. */
KEEL_API keel_links keel_link_targets(keel_ctx *ctx, keel_entity source, const keel_type *type);

/** The links to an entity, which for a symmetric type are the same. Access: read; a split system
 * must not also write the type. */
KEEL_API keel_links keel_link_sources(keel_ctx *ctx, keel_entity target, const keel_type *type);

/** An entity's first target, or the null entity. Access: read. */
KEEL_API keel_entity keel_link_target(keel_ctx *ctx, keel_entity source, const keel_type *type);

/** Draws the other end of one of `links`, which are of `type`, in proportion to their field named
 * `weight`, in time linear in their count. If `weight` is null, all are as likely and the time is
 * constant. The field is one number, and none may be negative or not finite. It gives the null
 * entity, and takes no draw, if all weights are 0. Access: none. */
KEEL_API keel_entity keel_link_sample(keel_ctx *ctx, keel_links links, const keel_type *type,
                                      const char *weight, keel_random *random);

/** Fills `types` with up to `capacity` of the link types of which an entity is a source or a
 * target, in the order of their names, and returns how many there are. Access: exclusive. */
KEEL_API size_t keel_entity_list_link_types(keel_ctx *ctx, keel_entity entity,
                                            const keel_type **types, size_t capacity);

/** Queues keel_link_set(). Either end may be pending. It is skipped if either has died. */
KEEL_API keel_status keel_command_set_link(keel_ctx *ctx, keel_entity source, keel_entity target,
                                           keel_value value);

/** Queues keel_link_delete(). It is no failure if the link has gone by then. */
KEEL_API keel_status keel_command_delete_link(keel_ctx *ctx, keel_entity source, keel_entity target,
                                              const keel_type *type);

KEEL_END_C_

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/** `KEEL_LINK(KEEL_LINK_SYMMETRIC, Contact, weight);` declares a link type whose value is a
 * `Contact`. The flags are keel_type_flag bits, or 0. See KEEL_COMPONENT() for the members. The
 * value must own nothing, as Keel keeps a copy at each end. */
#define KEEL_LINK(flags, ...) KEEL_DECLARE(KEEL_ROLE_LINK, flags, __VA_ARGS__)

/** `KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, Targets);` declares a link type with no value. It needs no
 * typedef. */
#define KEEL_LINK_TAG(flags, Type)                                                               \
    typedef struct Type Type;                                                                    \
    KEEL_DEFINE_TYPE_(Type, #Type, KEEL_ROLE_LINK, 0, 1, flags, KEEL_SCALAR_NONE, KEEL_NULL_, 0, \
                      KEEL_NULL_)

/** `KEEL_SET_LINK(ctx, a, b, Contact, 0.5f)`: keel_link_set() with a KEEL_VALUE(). */
#define KEEL_SET_LINK(ctx, source, target, ...) \
    keel_link_set((ctx), (source), (target), KEEL_VALUE(__VA_ARGS__))

/** keel_link_delete(). */
#define KEEL_DELETE_LINK(ctx, source, target, Type) \
    keel_link_delete((ctx), (source), (target), KEEL_TYPE(Type))

/** keel_link_get(), as a `const Type *`. */
#define KEEL_GET_LINK(ctx, source, target, Type) \
    KEEL_CAST_(const Type *, keel_link_get((ctx), (source), (target), KEEL_TYPE(Type)))

/** Whether keel_link_get() finds a link. */
#define KEEL_HAS_LINK(ctx, source, target, Type) \
    (keel_link_get((ctx), (source), (target), KEEL_TYPE(Type)) != KEEL_NULL_)

/** keel_link_targets(). */
#define KEEL_TARGETS(ctx, source, Type) keel_link_targets((ctx), (source), KEEL_TYPE(Type))

/** keel_link_sources(). */
#define KEEL_SOURCES(ctx, target, Type) keel_link_sources((ctx), (target), KEEL_TYPE(Type))

/** keel_link_target(). */
#define KEEL_TARGET(ctx, source, Type) keel_link_target((ctx), (source), KEEL_TYPE(Type))

/** The values of a keel_links, as a `const Type *`. */
#define KEEL_LINK_VALUES(links, Type) KEEL_CAST_(const Type *, (links).values)

/** keel_command_set_link(), written like KEEL_SET_LINK(). */
#define KEEL_COMMAND_SET_LINK(ctx, source, target, ...) \
    keel_command_set_link((ctx), (source), (target), KEEL_VALUE(__VA_ARGS__))

/** keel_command_delete_link(), written like KEEL_DELETE_LINK(). */
#define KEEL_COMMAND_DELETE_LINK(ctx, source, target, Type) \
    keel_command_delete_link((ctx), (source), (target), KEEL_TYPE(Type))

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
