/** @file
 * What the systems' counters say about the order of rows: how Keel has arranged them, and which
 * groups would pay. */
#ifndef KEEL_ADVICE_H
#define KEEL_ADVICE_H

#include <keel/group.h>

KEEL_BEGIN_C_

/** Why a type's rows are in archetype order, or are not. */
typedef enum keel_order_reason {
    KEEL_ORDER_NOT_JOINED = 0,  /**< No system has joined 32 of its rows with another type. */
    KEEL_ORDER_LITTLE_GAIN = 1, /**< Its joins are few, or line up as they are. */
    KEEL_ORDER_CHURNS = 2,      /**< It is added and removed more than it is joined. */
    KEEL_ORDER_FRAGMENTS = 3,   /**< It would make the archetypes too small. */
    KEEL_ORDER_TOO_MANY = 4,    /**< 64 other types are arranged. */
    KEEL_ORDER_ARRANGED = 5,    /**< It is in archetype order. */
    KEEL_ORDER_SORTED = 6,      /**< You have sorted it. */
    KEEL_ORDER_GROUPED = 7,     /**< A group owns it. */
    KEEL_ORDER_LOCAL = 8,       /**< It is KEEL_TYPE_LOCAL. */
    KEEL_ORDER_FIXED = 9        /**< The world lacks keel_world_desc::auto_group. */
} keel_order_reason;

/** How one component's rows are ordered. */
typedef struct keel_type_order {
    const keel_type *type;    /**< The component. */
    keel_order_reason reason; /**< Whether it is arranged, and if not, why. */
    const char *text;         /**< The same in words. */
} keel_type_order;

/** The entities that have the same arranged types. */
typedef struct keel_archetype_info {
    const keel_type *const *types; /**< By name, ended by null. */
    size_t count;                  /**< Its entities, when the rows were last arranged. */
} keel_archetype_info;

/** How a world's rows are arranged. Only Keel makes one, so later releases may add fields. */
typedef struct keel_arrangement {
    const keel_archetype_info *archetypes; /**< Those that have entities, the largest first. */
    size_t archetype_count;                /**< How many. */
    const keel_type_order *types;          /**< Every component of the world, by name. */
    size_t type_count;                     /**< How many. */
    /** In a world without `auto_group`: what KEEL_WORLD() would have saved its present systems, in
     * all their runs so far, as estimated from counts. Otherwise 0. */
    double saving_seconds;
} keel_arrangement;

/** Describes the arrangement, or returns null. It lasts until this is next called on the world. */
KEEL_API const keel_arrangement *keel_world_get_arrangement(keel_world *world);

/** One group that would pay. The times are estimates from counts, for all the runs so far. */
typedef struct keel_advice {
    keel_group_desc group;      /**< Ready for keel_group_create(). */
    const char *const *systems; /**< Those that would gain, by name, ended by null. */
    double gain_seconds;        /**< What their joins would have saved. */
    double upkeep_seconds;      /**< What keeping the group would have cost. */
    const char *code;           /**< The line of C that creates it. */
} keel_advice;

/** Lists the groups whose gain passes their upkeep, best first. All of them can be created
 * together, and none has an arranged type. The list lasts until this is next called on the world.
 */
KEEL_API keel_status keel_world_advise(keel_world *world, const keel_advice **advice,
                                       size_t *count);

KEEL_END_C_

#endif
