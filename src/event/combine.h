/* The arithmetic of accumulations: finding each value's target, and combining the two. */
#ifndef KEEL_SRC_EVENT_COMBINE_H
#define KEEL_SRC_EVENT_COMBINE_H

#include "world/context.h"

/* Combines values into their targets, in order, and returns how many values had no target. A key is
 * an entity, or the address of an array element. Calls for different targets may run at once. */
size_t keel_combine(const keel_accumulation *accumulation, uint64_t tick, const keel_entity *keys,
                    const unsigned char *values, size_t count);

#endif
