/* The keys of an index or a tally. */
#include "property/table.h"

#include <string.h>

keel_status keel_table_reserve(keel_table *table, const keel_allocator *allocator, size_t total)
{
    if (!KEEL_ARRAY_RESERVE(allocator, &table->words, total * (table->width + !table->width)))
        return KEEL_ERROR_MEMORY;
    return keel_map_reserve(&table->map, allocator, total);
}

uint32_t keel_table_add(keel_table *table, const uint64_t *key)
{
    uint32_t number = table->first_free ? table->first_free - 1 : (uint32_t)table->end++;
    uint64_t *held = keel_table_key(table, number);
    if (table->first_free)
        table->first_free = (uint32_t)*held;
    memcpy(held, key, table->width * sizeof *key);
    keel_map_add(&table->map, NULL, keel_table_hash(key, table->width), number);
    return number;
}

void keel_table_remove(keel_table *table, uint32_t number)
{
    uint64_t *held = keel_table_key(table, number);
    keel_map_remove(&table->map, keel_table_hash(held, table->width), number);
    *held = table->first_free;
    table->first_free = number + 1;
}

void keel_table_close_gap(keel_table *table, uint32_t number)
{
    uint64_t *held = keel_table_key(table, number);
    keel_map_remove(&table->map, keel_table_hash(held, table->width), number);
    if (number == --table->end)
        return;
    memcpy(held, keel_table_key(table, table->end), table->width * sizeof *held);
    uint64_t hash = keel_table_hash(held, table->width);
    keel_map_remove(&table->map, hash, (uint32_t)table->end);
    keel_map_add(&table->map, NULL, hash, number);
}

void keel_table_clear(keel_table *table)
{
    keel_map_clear(&table->map);
    table->end = table->first_free = 0;
}

void keel_table_release(keel_table *table, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &table->words);
    keel_map_release(&table->map, allocator);
    keel_table_clear(table);
}
