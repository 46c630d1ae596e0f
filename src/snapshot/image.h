/* What a snapshot holds. Taking fills one from a world, reading fills one from bytes, and restoring
 * is the one way back into a world. */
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

/* One storage. */
typedef struct keel_image_storage {
    const keel_type_record *record;
    bool present; /* Otherwise it is only memory, kept for reuse. */
    bool keep_order;
    unsigned tracking; /* keel_tracking bits. */
    uint32_t mark;     /* What stands for it in the image's slots; 0 if nothing does. */
    uint64_t changes;
    uint64_t identity; /* Of its entities and their order: see keel_workspace. 0 for none. */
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
    /* It holds what is local too, and ticks and logs as they are. It is for one world, whose
     * systems stay as they are meanwhile: see checkpoint.h. */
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

/* What its lists take, and freeing that, which leaves it as it was created. */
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

/* Makes an empty list hold a span, whose values it relocates. Needs room. */
void keel_list_fill(keel_channel *list, keel_list_view span);

/* Copies all but the count of deaths. Needs room. */
void keel_table_copy(keel_entities *to, const keel_entities *from);

/* Null for the rows. */
keel_channel *keel_storage_log(keel_storage *storage, keel_list_kind kind);

keel_list_view keel_list_span(const keel_channel *list);

/* The rows, or a log as it would be with no local reader. */
keel_list_view keel_storage_span(keel_storage *storage, keel_list_kind kind);
unsigned keel_storage_tracking(const keel_storage *storage);

/* Whether a snapshot holds this group: it is in use, and has no local type. */
bool keel_group_is_kept(const keel_group *group);

bool keel_image_holds_group(const keel_snapshot *image, const keel_group *group);
keel_group_image keel_group_image_of(const keel_group *group);

/* memcpy that allows null with a size of 0. */
static inline void keel_copy(void *to, const void *from, size_t size)
{
    if (size)
        memcpy(to, from, size);
}

#endif
