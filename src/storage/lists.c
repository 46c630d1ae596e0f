/* Setting and removing the rows of a list of entities. The loops are compiled for each common size,
 * keep the storage's fields in registers, and count their changes once, at the end. */
#include "storage/lists.h"

#include "storage/sized.h"

enum {
    BLOCK = 64, /* Entities whose rows are fetched together, and then changed. */
    /* Up to this average distance between indices, the hardware prefetcher is enough. */
    NEAR = 4
};

static bool is_scattered(const keel_row_list *block)
{
    uint32_t first = keel_entity_index(keel_row_list_entity(block, 0));
    uint32_t last = keel_entity_index(keel_row_list_entity(block, block->count - 1));
    return (first < last ? last - first : first - last) > NEAR * block->count;
}

/* The first block of a list that is not empty, with its rows on their way into the cache. `table`
 * may be null. */
static keel_row_list fetch_block(const keel_storage *storage, const keel_row_list *list,
                                 const keel_entities *table)
{
    keel_row_list block = *list;
    block.count = list->count < BLOCK ? list->count : BLOCK;
    if (!is_scattered(&block))
        return block;
    for (size_t i = 0; i < block.count; i++) {
        keel_entity entity = keel_row_list_entity(&block, i);
        keel_rows_fetch_far(storage, storage->features, entity);
        if (table && keel_entity_index(entity) < table->slots.count)
            __builtin_prefetch(&table->slots.items[keel_entity_index(entity)]);
    }
    for (size_t i = 0; i < block.count; i++)
        keel_rows_fetch_near(storage, storage->features, keel_row_list_entity(&block, i));
    return block;
}

static void count_changes(keel_storage *storage, size_t count, unsigned how)
{
    storage->shape += count;
    storage->changes += count;
    storage->toggles += how & KEEL_ROWS_WHOLE_ENTITY ? 0 : count;
}

/* ---- Setting ---- */

/* What the blocks of one list share. */
typedef struct setting {
    keel_entities *table;
    bool alone;
    size_t dead;
} setting;

/* Sets the rows of one block, and leaves counters, the streak and the placement to finish_adding().
 * Unless `checked`, the entities are known to be alive and to have room. */
KEEL_INLINE_ size_t set_block(keel_storage *storage, const keel_row_list *block, setting *job,
                              bool checked, size_t size)
{
    const unsigned char *item = block->entities, *value = block->values;
    const size_t entity_stride = block->entity_stride;
    const size_t value_stride = block->value_stride;
    /* The slots whose indices also lie within the pages, so that one test serves for both. */
    keel_entities slots = {.slots = job->table->slots};
    uint32_t *const *pages = storage->pages.items;
    size_t bound = storage->pages.count * KEEL_PAGE_ROWS;
    slots.slots.count = bound < slots.slots.count ? bound : slots.slots.count;
    keel_entity *entities = storage->entities;
    unsigned char *values = storage->values;
    size_t count = storage->count, left = block->count;
    const uint32_t mark = storage->mark;
    for (; left; left--, item += entity_stride, value += value_stride) {
        keel_entity entity;
        memcpy(&entity, item, sizeof entity);
        if (checked && !KEEL_LIKELY_(keel_entities_has_slot(&slots, entity))) {
            if (keel_entities_has(job->table, entity))
                break;
            job->dead++;
            continue;
        }
        uint32_t index = keel_entity_index(entity);
        uint32_t *entry = keel_page_entry(pages, index);
        if (!KEEL_LIKELY_(!*entry)) {
            keel_value_copy_sized(values + (*entry - 1) * size, value, size);
            continue;
        }
        if (checked && (!KEEL_LIKELY_(pages[index >> KEEL_PAGE_SHIFT] != keel_empty_page) ||
                        !KEEL_LIKELY_(count < storage->capacity)))
            break;
        if (!KEEL_LIKELY_(keel_entities_is_marked(&slots, entity, mark)))
            keel_entities_mark(&slots, entity, mark, checked || job->alone);
        entities[count] = entity;
        keel_value_copy_sized(values + count * size, value, size);
        *entry = (uint32_t)++count;
    }
    storage->count = (uint32_t)count;
    return block->count - left;
}

typedef size_t set_block_fn(keel_storage *storage, const keel_row_list *block, setting *job);

#define DEFINE_SETTERS(name, size)                                                       \
    static size_t set_prepared_##name(keel_storage *storage, const keel_row_list *block, \
                                      setting *job)                                      \
    {                                                                                    \
        return set_block(storage, block, job, false, size);                              \
    }                                                                                    \
    static size_t set_checked_##name(keel_storage *storage, const keel_row_list *block,  \
                                     setting *job)                                       \
    {                                                                                    \
        return set_block(storage, block, job, true, size);                               \
    }
#define PREPARED_SETTER(name, size) set_prepared_##name,
#define CHECKED_SETTER(name, size) set_checked_##name,

KEEL_FOR_SIZE_CLASSES(DEFINE_SETTERS)

/* The rows from `first` on are new. */
static void finish_adding(keel_storage *storage, uint32_t first)
{
    const keel_entity *entities = storage->entities;
    uint32_t count = storage->count;
    count_changes(storage, count - first, 0);
    if (first < count && first == storage->streak) {
        uint64_t start = first ? storage->streak_start : entities[0].bits;
        uint64_t strays = 0;
        for (size_t row = first; row < count; row++)
            strays |= entities[row].bits - start - row;
        uint32_t row = strays ? first : count;
        while (row < count && entities[row].bits == start + row)
            row++;
        storage->streak_start = start;
        storage->streak = row;
    }
    for (uint32_t row = first; storage->placement && row < count; row++)
        keel_placement_note(storage->placement, keel_entity_index(entities[row]));
}

static size_t set_list(keel_storage *storage, const keel_row_list *list, setting *job,
                       set_block_fn *set)
{
    KEEL_ASSERT(keel_rows_suit_lists(storage));
    KEEL_ASSERT(list->values || !storage->size);
    keel_row_list rest = *list;
    /* A tag's values are never read, but arithmetic on a null pointer is undefined. */
    if (!storage->size)
        rest = (keel_row_list){list->entities, list->entities, list->entity_stride, 0, list->count};
    while (rest.count) {
        keel_row_list block = fetch_block(storage, &rest, job->table);
        uint32_t first = storage->count;
        size_t done = set(storage, &block, job);
        finish_adding(storage, first);
        keel_row_list_skip(&rest, done);
        if (done < block.count)
            break;
    }
    return list->count - rest.count;
}

void keel_rows_set_list(keel_storage *storage, const keel_row_list *list, keel_entities *table,
                        bool alone)
{
    static set_block_fn *const setters[] = {KEEL_FOR_SIZE_CLASSES(PREPARED_SETTER)};
    set_list(storage, list, &(setting){table, alone, 0}, setters[storage->size_class]);
}

size_t keel_rows_try_set_list(keel_storage *storage, const keel_row_list *list,
                              keel_entities *table, uint64_t *dead)
{
    static set_block_fn *const setters[] = {KEEL_FOR_SIZE_CLASSES(CHECKED_SETTER)};
    setting job = {table, true, 0};
    size_t done = set_list(storage, list, &job, setters[storage->size_class]);
    *dead += job.dead;
    return done;
}

/* ---- Removing ---- */

/* For a storage with no features but, perhaps, a placement. */
KEEL_INLINE_ void remove_block(keel_storage *storage, const keel_row_list *block,
                               keel_placement *placement, size_t size)
{
    const size_t stride = block->entity_stride;
    const unsigned char *item = block->entities, *end = item + block->count * stride;
    uint32_t *const *pages = storage->pages.items;
    size_t page_count = storage->pages.count;
    keel_entity *entities = storage->entities;
    unsigned char *values = storage->values;
    size_t count = storage->count, streak = storage->streak;
    for (; item != end; item += stride) {
        keel_entity entity;
        memcpy(&entity, item, sizeof entity);
        uint32_t index = keel_entity_index(entity);
        if (!KEEL_LIKELY_(index >> KEEL_PAGE_SHIFT < page_count))
            continue;
        uint32_t *entry = keel_page_entry(pages, index);
        uint32_t found = *entry;
        size_t row = found - (size_t)1;
        if (!KEEL_LIKELY_(found) || !KEEL_LIKELY_(entities[row].bits == entity.bits))
            continue;
        keel_entity moved = entities[--count];
        entities[row] = moved;
        keel_value_copy_sized(values + row * size, values + count * size, size);
        *keel_page_entry(pages, keel_entity_index(moved)) = found;
        *entry = 0;
        streak = row < streak ? row : streak;
        if (placement) {
            storage->count = (uint32_t)count;
            keel_placement_note(placement, index);
        }
    }
    storage->count = (uint32_t)count;
    storage->streak = (uint32_t)streak;
}

#define REMOVE_BLOCK(name, size)                  \
    case KEEL_SIZE_CLASS_##name:                  \
        remove_block(storage, block, NULL, size); \
        return;

KEEL_OUT_OF_LINE static void remove_plain_block(keel_storage *storage, const keel_row_list *block)
{
    switch (storage->size_class) {
    default:
        KEEL_FOR_SIZE_CLASSES(REMOVE_BLOCK)
    }
}

static void remove_featured_block(keel_storage *storage, const keel_row_list *block, unsigned how,
                                  uint64_t tick)
{
    for (size_t i = 0; i < block->count; i++) {
        keel_entity entity = keel_row_list_entity(block, i);
        uint32_t row = keel_storage_row(storage, entity);
        if (row != KEEL_NO_ROW)
            keel_rows_remove(storage, storage->features, entity, row, how, tick);
    }
}

size_t keel_rows_remove_list(keel_storage *storage, const keel_row_list *list, unsigned how,
                             uint64_t tick)
{
    uint32_t before = storage->count;
    bool quiet = !(storage->features & ~(unsigned)KEEL_FEATURES_INLINE);
    for (keel_row_list rest = *list; rest.count;) {
        keel_row_list block = fetch_block(storage, &rest, NULL);
        if (!quiet)
            remove_featured_block(storage, &block, how, tick);
        else if (storage->placement)
            remove_block(storage, &block, storage->placement, storage->size);
        else
            remove_plain_block(storage, &block);
        keel_row_list_skip(&rest, block.count);
    }
    if (quiet)
        count_changes(storage, before - storage->count, how);
    return before - storage->count;
}
