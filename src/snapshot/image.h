/* An *image* is what a snapshot holds. It is filled from a world or from a file's bytes, and
 * restoring it is the only way that either gets back into a world. */
#ifndef KEEL_SRC_SNAPSHOT_IMAGE_H
#define KEEL_SRC_SNAPSHOT_IMAGE_H

#include "snapshot/sections.h"
#include "world/state.h"

#include <keel/snapshot.h>

/* A storage is four lists of keyed values. An image has a fifth, for a link type: see links.h. */
typedef enum keel_list_kind {
    KEEL_LIST_ROWS,
    KEEL_LIST_EVENTS,
    KEEL_LIST_REMOVED,
    KEEL_LIST_DELETED,
    KEEL_LIST_COUNT,
    KEEL_LIST_ENDS = KEEL_LIST_COUNT,
    KEEL_IMAGE_LISTS
} keel_list_kind;

/* One such list, borrowed. */
typedef struct keel_list_view {
    const keel_entity *keys;
    const unsigned char *values;
    size_t count;
    size_t size;    /* Of a value. */
    uint64_t first; /* In a log, the sequence number of the first entry. */
} keel_list_view;

typedef KEEL_ARRAY(uint64_t) keel_stamp_list;

/* The image of one storage, called a part. */
typedef struct keel_image_storage {
    const keel_type_record *record;
    bool present; /* If false, the part is only memory that is kept for reuse. */
    bool keep_order;
    unsigned tracking; /* keel_tracking bits. */
    uint32_t mark;     /* The storage's bit in the image's entity slots; 0 if it has none. */
    uint64_t changes;
    uint64_t identity; /* Of its entities and their order: see keel_identity. 0 for none. */
    keel_hooks hooks;
    keel_channel lists[KEEL_IMAGE_LISTS];    /* Each starts at 0, and has no readers. */
    keel_shared_log shared[KEEL_LIST_COUNT]; /* Of the logs, in a whole image. */
    keel_stamp_list inserted, modified;
} keel_image_storage;

typedef struct keel_group_image {
    uint32_t count, owned_count, type_count;
    bool automatic;
    const keel_type *types[KEEL_MAX_GROUP_TYPES]; /* In the order of keel_group::storages. */
} keel_group_image;

/* Where one section's bytes are. */
typedef struct keel_section_span {
    size_t start, size;
    uint32_t version;
} keel_section_span;

struct keel_snapshot {
    keel_allocator allocator;
    bool filled;
    /* A *whole* image also holds local state, and ticks and logs exactly as they are. It is only
     * for the world that it was taken from, whose systems must not change meanwhile (see
     * checkpoint.h), or for a reload. */
    bool whole;
    uint64_t tick;
    keel_entities entities;
    uint64_t identity; /* Of the entity table. */
    KEEL_ARRAY(keel_image_storage *) parts;
    keel_numbers places; /* By type id: its place in `parts`, plus one. */
    bool unsorted;       /* A part was added since keel_image_sort(). */
    KEEL_ARRAY(keel_group_image) groups;
    keel_bytes kept;
    const struct keel_upgrade *upgrade; /* While a file is loaded through it. */
    keel_section_span sections[KEEL_MAX_SECTIONS];
};

static inline bool keel_image_holds(const keel_snapshot *image, const keel_storage *storage)
{
    return image->whole || !keel_storage_is_local(storage);
}

/* The bytes that an image has allocated, and freeing them, which leaves it as when it was
 * created. */
size_t keel_image_bytes(const keel_snapshot *image);
void keel_image_release(keel_snapshot *snapshot);

/* Null unless the type is present. */
keel_image_storage *keel_image_find(const keel_snapshot *image, const keel_type *type);

/* Finds or makes a type's part, without making it present. Null if memory runs out. */
keel_image_storage *keel_image_add(keel_snapshot *image, const keel_type_record *record);

/* Puts the parts in the order of keel_types_compare_for_hooks(). */
void keel_image_sort(keel_snapshot *image);

/* Destroys the values that the part owns, and leaves its lists empty. */
void keel_image_storage_empty(keel_image_storage *part);

/* Leaves no part present. Values are destroyed unless they were `moved` elsewhere. */
void keel_image_empty(keel_snapshot *image, bool moved);

/* Makes room for `total` entries in all. */
keel_status keel_list_reserve(keel_channel *list, const keel_allocator *allocator, size_t total);

/* Fills an empty list from a span, whose values it relocates. Reserve room first. */
void keel_list_fill(keel_channel *list, keel_list_view span);

/* Copies an entity table, except its count of deaths. Reserve room first. */
void keel_entity_table_copy(keel_entities *to, const keel_entities *from);

/* A storage's log of this kind, or null for KEEL_LIST_ROWS. */
keel_channel *keel_storage_log(keel_storage *storage, keel_list_kind kind);

keel_list_view keel_list_span(const keel_channel *list);

/* The rows, or a log as it would be with no local reader. */
keel_list_view keel_storage_span(keel_storage *storage, keel_list_kind kind);
unsigned keel_storage_tracking(const keel_storage *storage);

/* Whether a snapshot holds this group: it is in use, and has no local type. */
bool keel_group_is_kept(const keel_group *group);

bool keel_image_holds_group(const keel_snapshot *image, const keel_group *group);
keel_group_image keel_group_image_of(const keel_group *group);

/* Sorts the owned types by name, and the excluded ones too, as renames can change their order. */
void keel_group_image_sort(keel_group_image *group);

/* Sorts types by name. */
void keel_type_list_sort(const keel_type **types, size_t count);

/* memcpy that allows null with a size of 0. */
static inline void keel_copy(void *to, const void *from, size_t size)
{
    if (size)
        memcpy(to, from, size);
}

#endif
