/* Columns that follow a link: for each row, a pointer to a component of the entity that it names.
 * The link is the hierarchy's parent, or the first target by a link type. */
#ifndef KEEL_SRC_VIEW_TARGETS_H
#define KEEL_SRC_VIEW_TARGETS_H

#include "view/match.h"

/* The entity that a live one links to, or null. `storages` has one for each held term. */
keel_entity keel_target_of(const keel_target_column *column, keel_storage *const *storages,
                           keel_entity entity);

/* Drops the kept entities whose target lacks a required component. */
void keel_match_targets(keel_match *match, const keel_bound_view *bound);

/* Points the target columns of `count` chunks into `pointers`, and fills that array. It must have
 * room for a pointer for each row of each target column. */
void keel_chunks_find_targets(const keel_bound_view *bound, unsigned char *chunks, size_t count,
                              const void **pointers);

#endif
