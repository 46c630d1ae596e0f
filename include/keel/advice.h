/** @file
 * Advice on which groups would pay, from what the systems' counters have seen.
 *
 * keel_world_desc::auto_group follows the same estimates by itself. */
#ifndef KEEL_ADVICE_H
#define KEEL_ADVICE_H

#include <keel/group.h>

KEEL_BEGIN_C_

/** One group that would pay. The times are estimates from counts, for all the runs so far. */
typedef struct keel_advice {
    keel_group_desc group;      /**< Ready for keel_group_create(). */
    const char *const *systems; /**< Those that would gain, by name, ended by null. */
    double gain_seconds;        /**< What their joins would have saved. */
    double upkeep_seconds;      /**< What keeping the group would have cost. */
    const char *code;           /**< The line of C that creates it. */
} keel_advice;

/** Lists the groups whose gain passes their upkeep, best first. All of them can be created
 * together. The list lasts until this is next called on the world. */
KEEL_API keel_status keel_world_advise(keel_world *world, const keel_advice **advice,
                                       size_t *count);

KEEL_END_C_

#endif
