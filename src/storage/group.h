/* Owning groups: the entities that match stand at the front of each owned storage, in one order.
 * Groups that share an owned storage nest, and the inner one's members stand first. */
#ifndef KEEL_SRC_STORAGE_GROUP_H
#define KEEL_SRC_STORAGE_GROUP_H

#include "storage/storage.h"

#include <keel/group.h>

struct keel_group {
    uint32_t count; /* Members. */
    uint32_t owned_count, type_count;
    /* It comes from a file of release 0.1, whose `auto_group` made it. It is retired if it gets in
     * the way. */
    bool automatic;
    bool retired; /* No storage lists it any more. Its world frees it between runs. */
    /* The owned storages, then the excluded ones; each part in the order of their names. */
    keel_storage *storages[KEEL_MAX_GROUP_TYPES];
};

bool keel_group_owns(const keel_group *group, const keel_storage *storage);
bool keel_group_excludes(const keel_group *group, const keel_storage *storage);

/* Whether `inner` has all the owned and excluded types of `outer`. */
bool keel_group_is_within(const keel_group *inner, const keel_group *outer);

/* Whether the two own a common storage and neither is within the other. */
bool keel_group_clashes(const keel_group *a, const keel_group *b);

/* Writes "(A, B, without C)". */
void keel_group_describe(const keel_group *group, char *text, size_t size);

/* Adds a group that clashes with no other to the lists of its storages. A failure changes
 * nothing. */
keel_status keel_group_link(keel_group *group);

/* Moves the members of a newly linked group to the front. Members already there stay in order. */
void keel_group_gather(keel_group *group);

/* Removes a group from the lists of its storages. It moves no row. */
void keel_group_retire(keel_group *group);

/* Checks that just its members stand at the front, in one order. */
keel_status keel_group_validate(const keel_group *group);

/* These update the groups of `storage` when an entity gains or loses its row. */
void keel_groups_after_insert(keel_storage *storage, keel_entity entity);
/* Returns the row that is then to be removed. */
uint32_t keel_groups_before_remove(keel_storage *storage, uint32_t row);
void keel_groups_after_remove(keel_storage *storage, keel_entity entity);

#endif
