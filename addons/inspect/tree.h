/* Entities as rows of a tree. */
#ifndef KEEL_ADDONS_INSPECT_TREE_H
#define KEEL_ADDONS_INSPECT_TREE_H

#include "addons/inspect/call.h"

#include <keel/hierarchy.h>

enum {
    KEEL_INSPECT_MOST_ROWS = 256, /* In one reply. */
    KEEL_INSPECT_MOST_TYPES = 256 /* Shown of one entity. */
};

/* {id, index, name, types, children, hidden}; JSON's null for a dead entity. Counting children is
 * bounded, and `moreChildren` says that it was cut short. */
json_t *keel_inspect_row(keel_inspect_call *call, keel_entity entity);

/* A live entity's place in the hierarchy; zeros if it has none. */
keel_node keel_inspect_node(keel_world *world, keel_entity entity);

/* Frees the lists of children unless a page has asked for one since that time. Returns whether they
 * stay. */
bool keel_inspect_forget_listings(keel_inspector *inspector, double unused_since);

#endif
