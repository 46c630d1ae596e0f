/* Growing the entity table. */
#include "types/entities.h"

#include "base/error.h"

keel_status keel_entities_init(keel_entities *table, const keel_allocator *allocator)
{
    *table = (keel_entities){0};
    if (!KEEL_ARRAY_RESERVE(allocator, &table->slots, 1))
        return KEEL_ERROR_MEMORY;
    table->slots.items[0].generation = 0;
    atomic_init(&table->slots.items[0].link, 0);
    table->slots.count = 1;
    return KEEL_OK;
}

keel_status keel_entities_reserve(keel_entities *table, const keel_allocator *allocator,
                                  size_t count)
{
    if (count <= table->free_count)
        return KEEL_OK;
    size_t fresh = count - table->free_count;
    if (fresh > KEEL_MAX_ENTITIES - (table->slots.count - 1))
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu more entities would pass the limit of %d", count,
                         KEEL_MAX_ENTITIES);
    return KEEL_ARRAY_RESERVE(allocator, &table->slots, table->slots.count + fresh)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}
