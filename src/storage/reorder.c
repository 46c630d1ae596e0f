/* Giving a storage's rows a whole new order: a sort, or that of a restore. */
#include "base/sort.h"
#include "storage/rows.h"
#include "storage/swap.h"

enum {
    COMPARED_ROWS = 16
};

/* Clears the map's entry for the entity in `row`, unless that entity has been given an earlier row
 * already. */
static void vacate(keel_storage *storage, uint32_t row)
{
    if (keel_storage_row_of_live(storage, storage->entities[row]) == row)
        keel_storage_set_row(storage, storage->entities[row], KEEL_NO_ROW);
}

static bool rows_agree(const keel_entity *a, const keel_entity *b)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < COMPARED_ROWS; i++)
        bits |= a[i].bits ^ b[i].bits;
    return !bits;
}

static void replace_keys(keel_storage *storage, const keel_entity *keys, uint32_t row, uint32_t end)
{
    for (; row < end; row++) {
        if (storage->entities[row].bits == keys[row].bits)
            continue;
        keel_storage_cut_streak(storage, row);
        vacate(storage, row);
        storage->entities[row] = keys[row];
        keel_storage_set_row(storage, keys[row], row);
    }
}

/* After a few frames most rows still have their entity, so only the others touch the pages. */
void keel_rows_replace(keel_storage *storage, const keel_entity *entities, size_t count)
{
    uint32_t common = storage->count < count ? storage->count : (uint32_t)count;
    keel_storage_cut_streak(storage, common);
    for (uint32_t row = common; row < storage->count; row++)
        vacate(storage, row);
    uint32_t first = 0;
    for (; common - first >= COMPARED_ROWS; first += COMPARED_ROWS)
        if (!rows_agree(storage->entities + first, entities + first))
            replace_keys(storage, entities, first, first + COMPARED_ROWS);
    replace_keys(storage, entities, first, common);
    for (uint32_t row = common; row < count; row++) {
        storage->entities[row] = entities[row];
        keel_storage_set_row(storage, entities[row], row);
    }
    storage->count = (uint32_t)count;
    for (uint32_t row = storage->streak; row < count && row == storage->streak; row++)
        keel_storage_extend_streak(storage, row, storage->entities[row]);
}

typedef struct row_order {
    const keel_storage *storage;
    keel_compare_fn compare;
    void *user;
} row_order;

static bool row_is_before(const void *user, uint32_t a, uint32_t b)
{
    const row_order *order = user;
    return order->compare(order->user, keel_storage_value(order->storage, a),
                          keel_storage_value(order->storage, b)) < 0;
}

keel_status keel_rows_sort(keel_storage *by, keel_storage *const *storages, size_t storage_count,
                           uint32_t count, keel_compare_fn compare, void *user)
{
    uint32_t *sources = KEEL_NEW(by->allocator, uint32_t, 2 * (size_t)count);
    if (!sources)
        return KEEL_ERROR_MEMORY;
    for (uint32_t row = 0; row < count; row++)
        sources[row] = row;
    keel_sort(sources, sources + count, count, row_is_before, &(row_order){by, compare, user});
    /* Walks each cycle of the permutation, carrying its first row along. */
    for (uint32_t start = 0; start < count; start++) {
        uint32_t row = start;
        while (sources[row] != start && sources[row] != row) {
            uint32_t source = sources[row];
            for (size_t i = 0; i < storage_count; i++)
                keel_storage_swap(storages[i], row, source);
            sources[row] = row;
            row = source;
        }
        sources[row] = row;
    }
    for (size_t i = 0; i < storage_count; i++) {
        storages[i]->keep_order = true;
        keel_storage_give_up_placement(storages[i]);
    }
    KEEL_FREE(by->allocator, uint32_t, sources, 2 * (size_t)count);
    return KEEL_OK;
}
