/* The links of one type in one direction: a list for each entity, in two shared columns.
 *
 * A list is one stretch of the columns, and a free slot holds the null entity. A list grows into
 * the slot after it if that is free, and otherwise moves to the end. Where a list lies changes no
 * result. Growing is split in two: claiming a slot can fail, and filling it cannot. */
#ifndef KEEL_SRC_RELATION_LINK_LISTS_H
#define KEEL_SRC_RELATION_LINK_LISTS_H

#include "storage/storage.h"

#include <keel/link.h>

enum {
    KEEL_LINK_PAGE_SHIFT = 8,
    KEEL_LINK_PAGE_HEADS = 1 << KEEL_LINK_PAGE_SHIFT,
    KEEL_LONGEST_SCANNED_LIST = 256 /* Counting claimed slots. A longer list has a lookup table. */
};

typedef struct keel_link_head {
    uint32_t start, count;
    uint32_t generation; /* The owner's, unless the list has no slot. */
    uint32_t claimed;    /* Reserved slots after the links. Always 0 between calls of the API. */
} keel_link_head;

/* A hash table of the places in one long list. A keel_map would take three times the memory. */
typedef struct keel_link_lookup {
    keel_numbers slots; /* A place plus one, or 0. Their count is a power of two. */
    uint32_t owner;     /* An entity index. */
} keel_link_lookup;

typedef struct keel_link_lists {
    KEEL_ARRAY(keel_link_head *) pages; /* The heads by entity index. A page may be null. */
    keel_entity *entities;
    unsigned char *values;
    size_t size, align; /* Of a value, and of their column. */
    size_t capacity;
    size_t end;    /* All slots from here on are free. */
    size_t wanted; /* The slots that the lists would take side by side, each with its slack. */
    size_t link_count, list_count, page_count;
    /* Those past the count of `lookup_places` are retired, and kept for reuse. */
    KEEL_ARRAY(keel_link_lookup) lookups;
    /* From keel_hash_number() of an owner's index to a place in `lookups`. */
    keel_map lookup_places;
    const keel_allocator *allocator;
} keel_link_lists;

/* Null if the index's page is not allocated. */
static inline keel_link_head *keel_link_head_at(const keel_link_lists *lists, uint32_t index)
{
    size_t page = index >> KEEL_LINK_PAGE_SHIFT;
    return page < lists->pages.count && lists->pages.items[page]
               ? &lists->pages.items[page][index & (KEEL_LINK_PAGE_HEADS - 1)]
               : NULL;
}

/* An entity's list. It is empty if the handle is null or stale. */
static inline keel_links keel_link_list(const keel_link_lists *lists, keel_entity owner)
{
    const keel_link_head *head = keel_link_head_at(lists, keel_entity_index(owner));
    if (!head || head->generation != keel_entity_generation(owner) || !head->count)
        return (keel_links){0};
    return (keel_links){head->count, lists->entities + head->start,
                        lists->values + head->start * lists->size};
}

/* The value at a place in a list. */
static inline unsigned char *keel_link_value(const keel_link_lists *lists, keel_entity owner,
                                             uint32_t place)
{
    size_t slot = (size_t)keel_link_head_at(lists, keel_entity_index(owner))->start + place;
    return lists->values + slot * lists->size;
}

/* The next entity after `owner`, by index, that has a list; or the null entity. Pass the null
 * entity to get the first. */
keel_entity keel_link_lists_next(const keel_link_lists *lists, keel_entity owner);

/* The place of `other` in the list of `owner`, which need not be alive; or KEEL_NO_ROW. */
uint32_t keel_link_lists_find(const keel_link_lists *lists, keel_entity owner, keel_entity other);

/* Claims a slot for each of `count` owners, which may repeat, all or nothing. Any list may move. */
keel_status keel_link_lists_claim(keel_link_lists *lists, const keel_entity *owners, size_t count);

/* Frees one claimed slot of each owner that still has one. */
void keel_link_lists_unclaim(keel_link_lists *lists, const keel_entity *owners, size_t count);

/* Appends a link in a claimed slot. */
void keel_link_lists_fill(keel_link_lists *lists, keel_entity owner, keel_entity other,
                          const void *value);

/* Removes a link, and moves the list's last link into its place. No list moves. */
void keel_link_lists_remove(keel_link_lists *lists, keel_entity owner, uint32_t place);

/* Removes all links, and reserves room for lists with `count` links in all. */
keel_status keel_link_lists_clear(keel_link_lists *lists, size_t count);

/* Adds a whole list, for an owner that has none. The caller fills the values of `*added`, and its
 * entities, and then calls keel_link_lists_index(). */
typedef struct keel_new_links {
    keel_entity *entities;
    unsigned char *values;
} keel_new_links;
keel_status keel_link_lists_add(keel_link_lists *lists, keel_entity owner, uint32_t count,
                                keel_new_links *added);
keel_status keel_link_lists_index(keel_link_lists *lists, keel_entity owner);

void keel_link_lists_measure(const keel_link_lists *lists, keel_memory *memory);
keel_status keel_link_lists_trim(keel_link_lists *lists);
void keel_link_lists_release(keel_link_lists *lists);

#endif
