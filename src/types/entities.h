/* The entity table: which handles are alive, and which index the next entity gets.
 *
 * A handle is a pending bit, 31 bits of generation and 32 of index. Index 0 is never given out. */
#ifndef KEEL_SRC_TYPES_ENTITIES_H
#define KEEL_SRC_TYPES_ENTITIES_H

#include "base/array.h"

#include <keel/entity.h>
#include <stdatomic.h>

#define KEEL_PENDING_BIT ((uint64_t)1 << 63)
#define KEEL_LAST_GENERATION ((uint32_t)INT32_MAX)

typedef struct keel_entity_slot {
    /* Odd while the entity is alive. A slot other than the first that has 0 is never used again. */
    uint32_t generation;
    /* While the entity is alive: its "marks", the union of keel_storage::mark over every storage in
     * which it has ever had a row. A despawn looks only in those storages. It is atomic, because
     * systems that edit different types run at the same time.
     *
     * While the slot is free: the next free index, or 0. */
    _Atomic uint32_t link;
} keel_entity_slot;

typedef struct keel_entities {
    KEEL_ARRAY(keel_entity_slot) slots;
    uint32_t first_free; /* The index that was freed last is reused first. */
    uint32_t free_count;
    uint32_t alive_count;
    /* Some entity has died. Until then, every slot but the first is alive in generation 1. */
    bool recycles;
    uint64_t deaths; /* With `alive_count`, it tells a snapshot that the table is unchanged. */
} keel_entities;

static inline uint32_t keel_entity_index(keel_entity entity)
{
    return (uint32_t)entity.bits;
}

static inline uint32_t keel_entity_generation(keel_entity entity)
{
    return (uint32_t)(entity.bits >> 32);
}

static inline keel_entity keel_entity_make(uint32_t index, uint32_t generation)
{
    return (keel_entity){(uint64_t)generation << 32 | index};
}

static inline uint32_t keel_slot_link(const keel_entity_slot *slot)
{
    return atomic_load_explicit(&slot->link, memory_order_relaxed);
}

static inline void keel_slot_set_link(keel_entity_slot *slot, uint32_t link)
{
    atomic_store_explicit(&slot->link, link, memory_order_relaxed);
}

/* keel_entities_has(), for a caller that reads the slot anyway. */
static inline bool keel_entities_has_slot(const keel_entities *table, keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    uint32_t generation = keel_entity_generation(entity);
    return KEEL_LIKELY_(index < table->slots.count) &&
           KEEL_LIKELY_(table->slots.items[index].generation == generation) &&
           KEEL_LIKELY_(generation & 1);
}

static inline bool keel_entities_has(const keel_entities *table, keel_entity entity)
{
    uint32_t index = keel_entity_index(entity);
    if (!table->recycles)
        return keel_entity_generation(entity) == 1 && index && index < table->slots.count;
    return keel_entities_has_slot(table, entity);
}

keel_status keel_entities_init(keel_entities *table, const keel_allocator *allocator);

/* After this, creating `count` entities cannot fail. */
keel_status keel_entities_reserve(keel_entities *table, const keel_allocator *allocator,
                                  size_t count);

static inline bool keel_entities_has_room(const keel_entities *table)
{
    return table->first_free ||
           (table->slots.count < table->slots.capacity && table->slots.count <= KEEL_MAX_ENTITIES);
}

static inline uint32_t keel_entities_next_index(const keel_entities *table)
{
    return table->first_free ? table->first_free : (uint32_t)table->slots.count;
}

static inline keel_entity keel_entities_next(const keel_entities *table)
{
    uint32_t index = keel_entities_next_index(table);
    return keel_entity_make(index,
                            table->first_free ? table->slots.items[index].generation + 1 : 1);
}

/* Lists the handles that the next `count` entities will get. */
static inline void keel_entities_peek(const keel_entities *table, keel_entity *handles,
                                      size_t count)
{
    size_t i = 0;
    for (uint32_t index = table->first_free; index && i < count; i++) {
        handles[i] = keel_entity_make(index, table->slots.items[index].generation + 1);
        index = keel_slot_link(&table->slots.items[index]);
    }
    for (uint32_t index = (uint32_t)table->slots.count; i < count; i++)
        handles[i] = keel_entity_make(index++, 1);
}

/* The caller has reserved room for the entity. */
static inline keel_entity keel_entities_create(keel_entities *table, uint32_t marks)
{
    uint32_t index = keel_entities_next_index(table);
    keel_entity_slot *slot = &table->slots.items[index];
    uint32_t generation = 1;
    if (table->first_free) {
        table->first_free = keel_slot_link(slot);
        table->free_count--;
        generation += slot->generation;
    } else {
        table->slots.count++;
    }
    slot->generation = generation;
    keel_slot_set_link(slot, marks);
    table->alive_count++;
    return keel_entity_make(index, generation);
}

/* The entity is alive. */
static inline void keel_entities_destroy(keel_entities *table, keel_entity entity)
{
    keel_entity_slot *slot = &table->slots.items[keel_entity_index(entity)];
    table->alive_count--;
    table->deaths++;
    table->recycles = true;
    if (slot->generation == KEEL_LAST_GENERATION) {
        slot->generation = 0;
        keel_slot_set_link(slot, 0);
        return;
    }
    slot->generation++;
    keel_slot_set_link(slot, table->first_free);
    table->first_free = keel_entity_index(entity);
    table->free_count++;
}

/* The entity is alive. */
static inline uint32_t keel_entities_marks(const keel_entities *table, keel_entity entity)
{
    return keel_slot_link(&table->slots.items[keel_entity_index(entity)]);
}

static inline bool keel_entities_is_marked(const keel_entities *table, keel_entity entity,
                                           uint32_t mark)
{
    return !(mark & ~keel_entities_marks(table, entity));
}

/* `alone` says that no other thread edits, which saves the locked instruction. */
static inline void keel_entities_mark(keel_entities *table, keel_entity entity, uint32_t mark,
                                      bool alone)
{
    keel_entity_slot *slot = &table->slots.items[keel_entity_index(entity)];
    uint32_t marks = keel_slot_link(slot);
    if (alone)
        keel_slot_set_link(slot, marks | mark);
    else if ((marks & mark) != mark)
        atomic_fetch_or_explicit(&slot->link, mark, memory_order_relaxed);
}

#endif
