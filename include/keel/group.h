/** @file
 * Groups: storages kept in one order, so that joining them is as fast as walking arrays.
 *
 * A group keeps the entities that have all of its owned types, and none of its excluded ones, at
 * the front of each owned storage. A view whose terms cover a group uses it without being told. In
 * return, inserting or removing one of its types swaps rows in all the owned storages.
 *
 * A world with keel_world_desc::auto_group needs no group for fast joins. There, a type that a
 * group owns keeps the group's order, and is left out of the archetypes. */
#ifndef KEEL_GROUP_H
#define KEEL_GROUP_H

#include <keel/storage.h>

KEEL_BEGIN_C_

/** Owned and excluded types of one group, together. */
#define KEEL_MAX_GROUP_TYPES 32

/** Names a group by its types. The order in each list does not matter. */
typedef struct keel_group_desc {
    size_t struct_size;               /**< As in every descriptor. */
    const keel_type *const *owned;    /**< Components, ended by null. See KEEL_TYPES(). */
    const keel_type *const *excluded; /**< The same, or null for none. */
} keel_group_desc;

/** Creates a group, also in a full world; if it exists, nothing happens. Groups that own the same
 * type must nest: one has all the owned and excluded types of the other. */
KEEL_API keel_status keel_group_create(keel_world *world, const keel_group_desc *group);

/** Drops a group. The rows stay where they are. */
KEEL_API keel_status keel_group_drop(keel_world *world, const keel_group_desc *group);

/** Gives the number of entities in a group, or KEEL_ERROR_MISSING if there is no such group.
 * Access: read of its types. */
KEEL_API keel_status keel_group_count(keel_ctx *ctx, const keel_group_desc *group, size_t *count);

/** Sorts a group's rows stably by the values of `type`, which it owns. It is refused if another of
 * your groups nests inside this one. Access: edit of `type`, and read of the others. */
KEEL_API keel_status keel_group_sort(keel_ctx *ctx, const keel_group_desc *group,
                                     const keel_type *type, keel_compare_fn compare, void *user);

KEEL_END_C_

/** `KEEL_GROUP(Position, Velocity)`: the descriptor of a group that excludes nothing. */
#define KEEL_GROUP(...) KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES(__VA_ARGS__))

#endif
