/* Lookup tables, which find an entity in a long list of links by hashing. A list has one exactly
 * while it has more than KEEL_LONGEST_SCANNED_LIST slots. */
#ifndef KEEL_SRC_RELATION_LINK_LOOKUP_H
#define KEEL_SRC_RELATION_LINK_LOOKUP_H

#include "relation/link_lists.h"

/* Null if the list has none. */
keel_link_lookup *keel_link_lookup_of(const keel_link_lists *lists, uint32_t owner);

/* Gives a list a lookup table that holds its present links and has room for `total`. */
keel_status keel_link_lookup_reserve(keel_link_lists *lists, uint32_t owner, size_t total);

/* Takes away the list's lookup table, if it has one, and keeps the memory for another list. */
void keel_link_lookup_retire(keel_link_lists *lists, uint32_t owner);

/* The slot that holds the place of `other` in `list`, or the free one where it would go. */
uint32_t *keel_link_lookup_slot(const keel_link_lookup *lookup, const keel_entity *list,
                                keel_entity other);

/* Removes `other` from the table. It must still be in `list`. */
void keel_link_lookup_remove(keel_link_lookup *lookup, const keel_entity *list, keel_entity other);

size_t keel_link_lookups_bytes(const keel_link_lists *lists);

/* Frees the retired tables, and shrinks the others to fit. */
keel_status keel_link_lookups_trim(keel_link_lists *lists);

#endif
