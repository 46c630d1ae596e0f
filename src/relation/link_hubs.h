/* The hash tables of long lists of links. A list has one exactly while it has more than
 * KEEL_LONGEST_SCANNED_LIST slots. */
#ifndef KEEL_SRC_RELATION_LINK_HUBS_H
#define KEEL_SRC_RELATION_LINK_HUBS_H

#include "relation/link_lists.h"

/* Null if the list has none. */
keel_link_hub *keel_link_hub_of(const keel_link_lists *lists, uint32_t owner);

/* Gives a list a hub with room for `total` links, which holds those that it has. */
keel_status keel_link_hub_reserve(keel_link_lists *lists, uint32_t owner, size_t total);

/* Keeps the list's hub, if it has one, for another. */
void keel_link_hub_retire(keel_link_lists *lists, uint32_t owner);

/* The slot that holds the place of `other` in `list`, or the free one where it would go. */
uint32_t *keel_link_hub_slot(const keel_link_hub *hub, const keel_entity *list, keel_entity other);

/* Forgets `other`, which is still in `list`. */
void keel_link_hub_remove(keel_link_hub *hub, const keel_entity *list, keel_entity other);

size_t keel_link_hubs_bytes(const keel_link_lists *lists);

/* Frees the retired hubs, and the room that the others do not need. */
keel_status keel_link_hubs_trim(keel_link_lists *lists);

#endif
