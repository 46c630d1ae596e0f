/** @file
 * Prefabs: trees of hidden entities that are copied to make live ones.
 *
 * A prefab and its descendants are entities with the tag keel_prefab, which hides them. So the
 * usual calls name, find, edit, link, save and despawn them. An edit reaches only later copies.
 *
 * A copy has the components, children, names and links of the tree. A handle or a link to a member
 * of the tree names the copy's own member, and any other stays. Copy hooks are used, and a type
 * with a destroy hook needs one. */
#ifndef KEEL_PREFAB_H
#define KEEL_PREFAB_H

#include <keel/command.h>
#include <keel/name.h>

KEEL_BEGIN_C_

/** The tag of a prefab and of each of its descendants. */
typedef struct keel_prefab keel_prefab;

/** @cond INTERNAL */
KEEL_DEFINE_TYPE_(keel_prefab, "keel_prefab", KEEL_ROLE_COMPONENT, 0, 1, KEEL_TYPE_HIDES,
                  KEEL_SCALAR_NONE, KEEL_NULL_, 0, KEEL_NULL_);
/** @endcond */

/** A value for one entity of a copy. */
typedef struct keel_override {
    const char *path; /**< From the prefab to the entity. Null or empty means the root. */
    keel_value value; /**< What it gets, in addition to its components or in place of one. */
} keel_override;

/** What to copy, and how the copy differs. The world takes the values as a spawn does, and leaves
 * the handles in them as they are. Together they number at most KEEL_MAX_SPAWN_VALUES. */
typedef struct keel_prefab_desc {
    size_t struct_size;             /**< As in every descriptor. */
    keel_entity prefab;             /**< The root of the tree to copy. */
    keel_entity parent;             /**< The copy becomes its last child; null for a root. */
    const char *name;               /**< Of the copy's root; null for none. */
    const keel_value *values;       /**< Components of the copy's root, over the prefab's. */
    size_t value_count;             /**< How many. */
    const keel_override *overrides; /**< The same for any entity of the tree. */
    size_t override_count;          /**< How many. */
} keel_prefab_desc;

/** Creates a prefab, or with a `parent` a child of one, all or nothing. Returns it, or the null
 * entity. It starts empty if `prefab` is null, and otherwise as a copy of that tree, which may be a
 * live one. Access: exclusive. */
KEEL_API keel_entity keel_prefab_create(keel_ctx *ctx, const keel_prefab_desc *desc);

/** Makes a live copy of a prefab, all or nothing. Returns its root, or the null entity.
 * Access: exclusive; other systems queue it. */
KEEL_API keel_entity keel_prefab_instantiate(keel_ctx *ctx, const keel_prefab_desc *desc);

/** Makes `count` copies, all or nothing. Each value and override points to `count` values, or is
 * null for defaults. Only one copy can have a name. `roots` receives the handles, and may be null.
 * Access: exclusive. */
KEEL_API keel_status keel_prefab_instantiate_many(keel_ctx *ctx, const keel_prefab_desc *desc,
                                                  size_t count, keel_entity *roots);

/** Queues keel_prefab_instantiate(), and returns a pending handle for the root as
 * keel_command_spawn() does, or the null entity. The parent and the values may hold pending
 * handles. The prefab is read at the flush, which skips the command if it or the parent is dead. */
KEEL_API keel_entity keel_command_instantiate(keel_ctx *ctx, const keel_prefab_desc *desc);

/** Queues keel_prefab_instantiate_many(). `roots` receives pending handles, and may be null. */
KEEL_API keel_status keel_command_instantiate_many(keel_ctx *ctx, const keel_prefab_desc *desc,
                                                   size_t count, keel_entity *roots);

KEEL_END_C_

/** `KEEL_PREFAB(ctx, "tank", KEEL_VALUE(Health, 100), ...)`: a prefab with 0 to 63 values. */
#define KEEL_PREFAB(ctx, ...) KEEL_PREFAB_CHILD(ctx, KEEL_NO_ENTITY, __VA_ARGS__)

/** `KEEL_PREFAB_CHILD(ctx, tank, "turret", KEEL_VALUE(Gun, 5), ...)`: a child of a prefab. */
#define KEEL_PREFAB_CHILD(ctx, parent, ...) \
    keel_prefab_create_((ctx), KEEL_NO_ENTITY, (parent), KEEL_WITH_VALUES_(__VA_ARGS__))

/** `KEEL_PREFAB_FROM(ctx, tank, "heavy", KEEL_VALUE(Health, 300), ...)`: a prefab that starts as a
 * copy of another. */
#define KEEL_PREFAB_FROM(ctx, base, ...) \
    keel_prefab_create_((ctx), (base), KEEL_NO_ENTITY, KEEL_WITH_VALUES_(__VA_ARGS__))

/** `KEEL_INSTANTIATE(ctx, tank, KEEL_VALUE(Position, 1, 2), ...)`: keel_prefab_instantiate(). */
#define KEEL_INSTANTIATE(ctx, ...) \
    keel_prefab_copy_(keel_prefab_instantiate, (ctx), KEEL_WITH_VALUES_(__VA_ARGS__))

/** keel_command_instantiate(), written like KEEL_INSTANTIATE(). */
#define KEEL_COMMAND_INSTANTIATE(ctx, ...) \
    keel_prefab_copy_(keel_command_instantiate, (ctx), KEEL_WITH_VALUES_(__VA_ARGS__))

/** `KEEL_PREFAB_DESC(.prefab = tank, .name = "boss")`: a pointer to a keel_prefab_desc. */
#define KEEL_PREFAB_DESC(...) KEEL_DESC_OR_NONE_(keel_prefab_desc, __VA_ARGS__)

/** `KEEL_OVERRIDE("turret", Gun, 9)`: a keel_override with a KEEL_VALUE(). */
#define KEEL_OVERRIDE(path, ...) KEEL_MAKE_(keel_override, (path), KEEL_VALUE(__VA_ARGS__))

#include <keel/detail/prefab.h>

#endif
