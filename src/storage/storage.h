/* One type's sparse set in one world: dense columns of entities and values, and pages that map an
 * entity's index to its row. A storage stays at its address for as long as its world lives. */
#ifndef KEEL_SRC_STORAGE_STORAGE_H
#define KEEL_SRC_STORAGE_STORAGE_H

#include "base/bitset.h"
#include "base/map.h"
#include "storage/channel.h"
#include "storage/dirty.h"
#include "storage/ranks.h"
#include "storage/stamps.h"
#include "types/entities.h"
#include "types/registry.h"

#include <string.h>

#define KEEL_NO_ROW UINT32_MAX

enum {
    KEEL_PAGE_SHIFT = 10,
    KEEL_PAGE_ROWS = 1 << KEEL_PAGE_SHIFT,
    KEEL_SMALL_VALUE = 16
};

typedef struct keel_page {
    uint32_t rows[KEEL_PAGE_ROWS];
} keel_page;

/* The hash map that replaces the pages of a storage whose rows are thinly spread. */
typedef struct keel_hashed_rows {
    keel_map rows;     /* From keel_hash_number() of an index. It has room for the capacity. */
    keel_bitset pages; /* Those that the storage would have otherwise. */
    size_t page_count;
} keel_hashed_rows;

typedef struct keel_group keel_group;

/* A storage's features: what else must be updated when a row is added or removed. */
enum {
    KEEL_FEATURE_STAMPS = 1,
    KEEL_FEATURE_ARRANGED = 2,
    KEEL_FEATURE_GROUPS = 4,
    KEEL_FEATURE_LOGS = 8, /* Of removals or deletions, with readers. */
    KEEL_FEATURE_HOOKS = 16,
    KEEL_FEATURE_OBSERVERS = 32,
    KEEL_FEATURE_UNUSUAL = 64, /* Not keel_type_record::ordinary, so each value needs checks. */
    KEEL_FEATURE_RANKS = 128,
    KEEL_FEATURE_HASHED = 256,
    KEEL_FEATURE_TURNOVER = 512,
    KEEL_FEATURE_MOVES = 1024, /* Its type has a move hook. UNUSUAL and HOOKS are then set too. */
    /* With any of these, other code can tell when a row came or went. */
    KEEL_FEATURES_VISIBLE = KEEL_FEATURE_LOGS | KEEL_FEATURE_HOOKS | KEEL_FEATURE_OBSERVERS
};

/* The sizes of value that have short paths of their own. */
typedef enum keel_size_class {
    KEEL_SIZE_CLASS_0,
    KEEL_SIZE_CLASS_4,
    KEEL_SIZE_CLASS_8,
    KEEL_SIZE_CLASS_12,
    KEEL_SIZE_CLASS_16,
    KEEL_SIZE_CLASS_ANY,
    KEEL_SIZE_CLASSES
} keel_size_class;

/* Programs read its start, up to the count of pages, as a keel_row_map_: see world/accessor.c. */
struct keel_storage {
    /* The first `streak` rows hold consecutive handles from `streak_start`, as entities that were
     * spawned together do until one of them moves or leaves. Finding such a row is a subtraction,
     * which avoids two cache misses: one on the page, and one on the entity column. Whatever
     * changes a row's entity calls keel_storage_cut_streak(). */
    _Alignas(KEEL_CACHE_LINE) uint64_t streak_start;
    uint32_t streak;
    uint32_t features; /* With none, adding or removing a row calls nothing. */
    keel_entity *entities;
    unsigned char *values; /* Not null once there is a row, even for a tag. */
    /* Each entry is a row plus one. Pages that no entity has needed are keel_empty_page. A hashed
     * storage has none, so each lookup in it falls past the end. */
    KEEL_ARRAY(uint32_t *) pages;
    uint32_t count, size;

    uint64_t shape; /* Rises whenever rows come, go or move, or a join must be planned anew. */
    uint32_t capacity;
    uint32_t resource;                /* Its bit in access masks. */
    uint64_t changes;                 /* Insertions and removals so far. */
    uint64_t toggles;                 /* Those of them that were no part of a spawn or a despawn. */
    struct keel_placement *placement; /* Null unless it takes part in archetype order. */
    /* Two bits of 32 that each of its entities gets in keel_entity_slot::link. Few other storages
     * have the same two. */
    uint32_t mark;
    keel_size_class size_class;
    /* If it is in one group only, which owns two types and excludes none: the other of them. */
    keel_storage *partner;
    uint64_t revision; /* Of a managed type: rises whenever its own functions change a value. */
    keel_storage *next_in_strip; /* Links the temporary lists of keel_strip_list_add(). */
    bool keep_order;             /* The user has sorted it, so Keel must not reorder it. */
    /* `modified` exists only for the observers. Users do not see it, and setters skip it. */
    bool stamps_hidden;
    /* It is a component that is not hashed, so a miss in its pages is final. */
    bool is_paged_component;
    bool needs_pages;                 /* It is arranged, or is about to be. */
    uint32_t hider;                   /* If its type hides: its bit in a keel_hiders. */
    const struct keel_hiding *hiding; /* Its world's. */
    const keel_type *type;
    const keel_type_record *record;
    const keel_allocator *allocator;
    size_t entity_capacity, value_capacity; /* As allocated; at least `capacity`. */
    /* The pages that are not empty, in one block, so that a large set gets huge pages. */
    KEEL_ARRAY(keel_page) page_block;
    keel_stamps inserted, modified;
    KEEL_ARRAY(keel_group *) groups; /* Those that own or exclude it, outermost first. */
    size_t excluding_groups;         /* How many of them exclude it. */
    KEEL_ARRAY(keel_storage_observer *) observers;
    keel_channel events, removed, deleted;
    keel_hooks hooks;             /* With `resource` null; see `hook_resource`. */
    uint32_t hook_resource;       /* The bit of what the hooks change; 0 for nothing. */
    unsigned char *defaults;      /* One value, or null for the type's own default. */
    struct keel_sources *sources; /* Null unless the type is derived. */
    keel_dirty_rows dirty;
    keel_lazy_ranks ranks;
    struct keel_turnover *turnover; /* Null unless some system reacts to a view of the type. */
    /* Its `destroy` takes each value that leaves a row for good. It points to `hooks`, unless
     * change events may still show the value. The `deleted` log uses the same hooks. */
    const keel_hooks *disposal;
    /* With a move hook: room for a value during an exchange, and for one that has been taken. */
    unsigned char *spare;
    keel_hashed_rows hashed;
    const struct keel_ties *ties; /* Of a managed type, or null. See ties.h. */
    void *tie_data;               /* Owned by the layer that set `ties`. */
};

extern const uint32_t keel_empty_page[KEEL_PAGE_ROWS];

keel_storage *keel_storage_create(const keel_type_record *record, const keel_allocator *allocator);

/* Destroys its values too, with their hooks. */
void keel_storage_destroy(keel_storage *storage);

/* Recomputes `features` after a change of options, and invalidates cached joins. */
void keel_storage_refresh(keel_storage *storage);
unsigned keel_storage_features(const keel_storage *storage);

/* Checks its columns, pages, stamps and logs against each other. */
keel_status keel_storage_validate(const keel_storage *storage);

/* Sets the capacity to at least `rows`, doubling it; or to exactly `rows`, at least its count. */
keel_status keel_storage_grow(keel_storage *storage, size_t rows);
keel_status keel_storage_set_capacity(keel_storage *storage, size_t rows);

/* Makes the row of an entity index writable, until unused pages are released. */
keel_status keel_storage_add_page(keel_storage *storage, uint32_t index);
keel_status keel_storage_release_unused_pages(keel_storage *storage);

/* Makes a storage use pages, whatever they cost. */
keel_status keel_storage_require_pages(keel_storage *storage);

/* The parts of setting the capacity and of destroying it that concern its map from index to row. */
keel_status keel_storage_reserve_sparse(keel_storage *storage, size_t rows);
void keel_storage_release_sparse(keel_storage *storage);

/* The lowest entity index, from `from` on, that has a row; or 0. */
uint32_t keel_storage_next_index(const keel_storage *storage, size_t from);

static inline bool keel_storage_is_hashed(const keel_storage *storage)
{
    return storage->hashed.rows.slots != NULL;
}

/* Above the index of each of its entities. */
static inline size_t keel_storage_index_bound(const keel_storage *storage)
{
    return (storage->pages.count + storage->hashed.pages.size) * KEEL_PAGE_ROWS;
}

/* Whether the user has turned the tracking of modifications on. */
static inline bool keel_storage_tracks_modified(const keel_storage *storage)
{
    return storage->modified.rows && !storage->stamps_hidden;
}

static inline size_t keel_storage_align(const keel_storage *storage)
{
    return storage->type->align > KEEL_CACHE_LINE ? storage->type->align : KEEL_CACHE_LINE;
}

/* Always false in a hashed storage, which therefore never takes a short path. */
static inline bool keel_storage_has_page(const keel_storage *storage, uint32_t index)
{
    size_t page = index >> KEEL_PAGE_SHIFT;
    return page < storage->pages.count && storage->pages.items[page] != keel_empty_page;
}

/* Where the row of an entity index is kept, plus one. Its page is in the table. */
static inline uint32_t *keel_page_entry(uint32_t *const *pages, uint32_t index)
{
    return &pages[index >> KEEL_PAGE_SHIFT][index & (KEEL_PAGE_ROWS - 1)];
}

/* The same, or null if its page is not there yet. */
static inline uint32_t *keel_storage_entry(const keel_storage *storage, uint32_t index)
{
    return keel_storage_has_page(storage, index) ? keel_page_entry(storage->pages.items, index)
                                                 : NULL;
}

/* For an index that keel_storage_add_page() has been given, in a storage of one form or of either.
 * KEEL_NO_ROW clears the entry. */
static inline void keel_storage_set_paged_row(keel_storage *storage, keel_entity entity,
                                              uint32_t row)
{
    *keel_page_entry(storage->pages.items, keel_entity_index(entity)) = row + 1;
}

void keel_storage_set_hashed_row(keel_storage *storage, keel_entity entity, uint32_t row);

static inline void keel_storage_set_row(keel_storage *storage, keel_entity entity, uint32_t row)
{
    if (KEEL_LIKELY_(!keel_storage_is_hashed(storage)))
        keel_storage_set_paged_row(storage, entity, row);
    else
        keel_storage_set_hashed_row(storage, entity, row);
}

/* The row of an index that lies past the pages. It is inline, as a call would make the short paths
 * save registers. */
static inline uint32_t keel_storage_hashed_row(const keel_storage *storage, uint32_t index)
{
    const keel_map *map = &storage->hashed.rows;
    if (KEEL_LIKELY_(!map->slots))
        return KEEL_NO_ROW;
    uint32_t hash = keel_hash_number(index);
    for (size_t at = hash;; at++) {
        const keel_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->position || slot->hash == hash)
            return slot->position - 1;
    }
}

/* The row of an entity that is known to be alive, or KEEL_NO_ROW. */
static inline uint32_t keel_storage_row_of_live(const keel_storage *storage, keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    size_t page = index >> KEEL_PAGE_SHIFT;
    if (KEEL_LIKELY_(page < storage->pages.count))
        return storage->pages.items[page][index & (KEEL_PAGE_ROWS - 1)] - 1;
    return keel_storage_hashed_row(storage, index);
}

/* The same in a storage that is not hashed. */
static inline uint32_t keel_storage_paged_row_of_live(const keel_storage *storage,
                                                      keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    return KEEL_LIKELY_(index >> KEEL_PAGE_SHIFT < storage->pages.count)
               ? *keel_page_entry(storage->pages.items, index) - 1
               : KEEL_NO_ROW;
}

/* `entity` has come to stand in `row`. */
static inline void keel_storage_extend_streak(keel_storage *storage, uint32_t row,
                                              keel_entity entity)
{
    if (row != storage->streak)
        return;
    if (KEEL_LIKELY_(entity.bits - row == storage->streak_start)) {
        storage->streak = row + 1;
    } else if (!row) {
        storage->streak_start = entity.bits;
        storage->streak = 1;
    }
}

static inline void keel_storage_cut_streak(keel_storage *storage, uint32_t row)
{
    if (!KEEL_LIKELY_(row >= storage->streak))
        storage->streak = row;
}

/* The row of any handle, or KEEL_NO_ROW. */
static inline uint32_t keel_storage_row(const keel_storage *storage, keel_entity entity)
{
    if (entity.bits - storage->streak_start < storage->streak)
        return (uint32_t)(entity.bits - storage->streak_start);
    uint32_t row = keel_storage_row_of_live(storage, entity);
    return row != KEEL_NO_ROW && storage->entities[row].bits == entity.bits ? row : KEEL_NO_ROW;
}

/* Two forms of keel_storage_row() for the shortest paths, which have no register to spare. They
 * look only in the pages, so in a hashed storage they may give KEEL_NO_ROW for a row that exists.
 * The first skips the streak, which suits a caller that needs the page anyway. */
static inline uint32_t keel_storage_row_in_pages(const keel_storage *storage, keel_entity entity)
{
    uint32_t row = keel_storage_paged_row_of_live(storage, entity);
    return KEEL_LIKELY_(row != KEEL_NO_ROW) &&
                   KEEL_LIKELY_(storage->entities[row].bits == entity.bits)
               ? row
               : KEEL_NO_ROW;
}

static inline uint32_t keel_storage_paged_row(const keel_storage *storage, keel_entity entity)
{
    if (entity.bits - storage->streak_start < storage->streak)
        return (uint32_t)(entity.bits - storage->streak_start);
    return keel_storage_row_in_pages(storage, entity);
}

static inline unsigned char *keel_storage_value(const keel_storage *storage, size_t row)
{
    return storage->values + row * storage->size;
}

/* Four words that cover any size from 4 to 16 bytes, with no branch. Wider loads would stall on
 * a value whose fields have only just been stored. */
typedef struct keel_words {
    uint32_t first, second, third, last;
} keel_words;

static inline bool keel_words_suit(size_t size)
{
    return size - 4 <= 12;
}

static inline keel_words keel_words_load(const unsigned char *from, size_t size)
{
    keel_words words;
    size_t inset = size >> 3 << 2;
    memcpy(&words.first, from, 4);
    memcpy(&words.second, from + inset, 4);
    memcpy(&words.third, from + size - 4 - inset, 4);
    memcpy(&words.last, from + size - 4, 4);
    return words;
}

static inline void keel_words_store(unsigned char *to, keel_words words, size_t size)
{
    size_t inset = size >> 3 << 2;
    memcpy(to, &words.first, 4);
    memcpy(to + inset, &words.second, 4);
    memcpy(to + size - 4 - inset, &words.third, 4);
    memcpy(to + size - 4, &words.last, 4);
}

/* memmove for one value: most are so small that the call would cost more than the copy. A caller
 * that admits only sizes up to KEEL_SMALL_VALUE calls nothing here, and so saves no registers. */
KEEL_INLINE_ void keel_value_copy(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size > KEEL_SMALL_VALUE) {
        memmove(to, from, size);
    } else if (KEEL_LIKELY_(keel_words_suit(size))) {
        keel_words_store(to, keel_words_load(from, size), size);
    } else if (size) {
        unsigned char first = from[0], middle = from[size / 2], last = from[size - 1];
        to[0] = first;
        to[size / 2] = middle;
        to[size - 1] = last;
    }
}

/* The long path of keel_storage_fill(). */
void keel_storage_make_value(const keel_storage *storage, unsigned char *to, const void *data);

/* Makes a value at `to`, as keel_value says: from `data`, or the default if that is null. */
static inline void keel_storage_fill(const keel_storage *storage, unsigned char *to,
                                     const void *data)
{
    if (KEEL_LIKELY_(data) && KEEL_LIKELY_(!(storage->features & KEEL_FEATURE_MOVES)))
        keel_value_copy(to, data, storage->size);
    else if (storage->size)
        keel_storage_make_value(storage, to, data);
}

/* The same for `count` values just past the last row, where there is room. */
void keel_storage_fill_many(const keel_storage *storage, const void *data, size_t count);

/* Exchanges the values of two different rows of a type with a move hook. */
void keel_storage_swap_by_hook(const keel_storage *storage, uint32_t a, uint32_t b);

static inline bool keel_storage_has_room(const keel_storage *storage, uint32_t index)
{
    return storage->count < storage->capacity && keel_storage_has_page(storage, index);
}

#endif
