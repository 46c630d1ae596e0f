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
    KEEL_LONGEST_SCANNED_LIST = 256 /* With its claimed slots. A longer one has a hub. */
};

typedef struct keel_link_head {
    uint32_t start, count;
    uint32_t generation; /* Of its owner, unless the list has no slot. */
    uint32_t claimed;    /* Slots after the links. There are none between calls of the API. */
} keel_link_head;

/* A hash table of the places in one long list. A keel_map would take three times the memory. */
typedef struct keel_link_hub {
    keel_numbers slots; /* A place plus one, or 0. Their count is a power of two. */
    uint32_t owner;     /* An entity index. */
} keel_link_hub;

typedef struct keel_link_lists {
    KEEL_ARRAY(keel_link_head *) pages; /* By entity index, with nulls. */
    keel_entity *entities;
    unsigned char *values;
    size_t size, align; /* Of a value, and of their column. */
    size_t capacity;
    size_t end;    /* All slots from here on are free. */
    size_t wanted; /* The slots that the lists would take side by side, each with its slack. */
    size_t link_count, list_count, page_count;
    KEEL_ARRAY(keel_link_hub) hubs; /* Past those that `hub_places` names, they wait for reuse. */
    keel_map hub_places;            /* From keel_hash_number() of an owner. */
    const keel_allocator *allocator;
} keel_link_lists;

/* Null if its page is not there. */
static inline keel_link_head *keel_link_head_at(const keel_link_lists *lists, uint32_t index)
{
    size_t page = index >> KEEL_LINK_PAGE_SHIFT;
    return page < lists->pages.count && lists->pages.items[page]
               ? &lists->pages.items[page][index & (KEEL_LINK_PAGE_HEADS - 1)]
               : NULL;
}

/* The list of any handle. */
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

/* The next owner of a link by index, after `owner`; or the null entity, which is also the start. */
keel_entity keel_link_lists_next(const keel_link_lists *lists, keel_entity owner);

/* The place of `other` in the list of any handle, or KEEL_NO_ROW. */
uint32_t keel_link_lists_find(const keel_link_lists *lists, keel_entity owner, keel_entity other);

/* Claims a slot for each of `count` owners, which may repeat, all or nothing. Any list may move. */
keel_status keel_link_lists_claim(keel_link_lists *lists, const keel_entity *owners, size_t count);

/* Gives up one claimed slot of each owner, where one is left. */
void keel_link_lists_unclaim(keel_link_lists *lists, const keel_entity *owners, size_t count);

/* Appends a link in a claimed slot. */
void keel_link_lists_fill(keel_link_lists *lists, keel_entity owner, keel_entity other,
                          const void *value);

/* The last link takes its place. No list moves. */
void keel_link_lists_remove(keel_link_lists *lists, keel_entity owner, uint32_t place);

/* Leaves no link, and room for lists that have `count` in all. */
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
