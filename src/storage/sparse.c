/* The map from an entity's index to its row, in its two forms.
 *
 * Pages are fastest, but cost 4 KiB however few rows each has. So a storage whose rows are thinly
 * spread keeps a hash map instead. Callers make room for an index before they use it, and the form
 * may change in between, so the map remembers which pages were asked for. */
#include "base/invariant.h"
#include "storage/storage.h"

enum {
    FREE_PAGES = 2, /* Any storage may have this many. */
    /* A storage changes to a hash map below THIN_ROWS rows of capacity per page, and back to pages
     * at DENSE_ROWS. */
    THIN_ROWS = 8,
    DENSE_ROWS = 16
};

const uint32_t keel_empty_page[KEEL_PAGE_ROWS] = {0};

/* Whether `rows` are too few for `pages` pages in a table of `bound` places. */
static bool is_thin(size_t rows, size_t pages, size_t bound, size_t rows_per_page)
{
    pages += bound * sizeof(uint32_t *) / sizeof(keel_page);
    return pages > FREE_PAGES && rows / rows_per_page < pages;
}

static void release_pages(keel_storage *storage)
{
    KEEL_ARRAY_RELEASE(storage->allocator, &storage->page_block);
    KEEL_ARRAY_RELEASE(storage->allocator, &storage->pages);
}

static void release_hashed(keel_hashed_rows *hashed, const keel_allocator *allocator)
{
    keel_map_release(&hashed->rows, allocator);
    keel_bitset_release(&hashed->pages, allocator);
    hashed->page_count = 0;
}

void keel_storage_release_sparse(keel_storage *storage)
{
    release_pages(storage);
    release_hashed(&storage->hashed, storage->allocator);
    storage->features &= ~(unsigned)KEEL_FEATURE_HASHED;
    storage->is_paged_component = storage->type->role == KEEL_ROLE_COMPONENT;
}

/* ---- The hash map ---- */

static keel_status want_page(keel_hashed_rows *hashed, const keel_allocator *allocator, size_t page)
{
    if (keel_bitset_has_inline(&hashed->pages, page))
        return KEEL_OK;
    KEEL_TRY(keel_bitset_add(&hashed->pages, allocator, page));
    hashed->page_count++;
    return KEEL_OK;
}

void keel_storage_set_hashed_row(keel_storage *storage, keel_entity entity, uint32_t row)
{
    uint32_t index = keel_entity_index(entity);
    KEEL_ASSERT(keel_bitset_has_inline(&storage->hashed.pages, index >> KEEL_PAGE_SHIFT));
    keel_map_put(&storage->hashed.rows, keel_hash_number(index), row);
}

/* Takes `hashed`, which has its pages and no rows yet, in place of the storage's present map. */
static keel_status use_hash_map(keel_storage *storage, keel_hashed_rows *hashed)
{
    KEEL_TRY(keel_map_reserve(&hashed->rows, storage->allocator, (size_t)storage->capacity + 1));
    keel_storage_release_sparse(storage);
    storage->hashed = *hashed;
    *hashed = (keel_hashed_rows){0};
    storage->features |= KEEL_FEATURE_HASHED;
    storage->is_paged_component = false;
    for (uint32_t row = 0; row < storage->count; row++)
        keel_storage_set_hashed_row(storage, storage->entities[row], row);
    return KEEL_OK;
}

static keel_status give_up_pages(keel_storage *storage, size_t new_page)
{
    keel_hashed_rows hashed = {0};
    keel_status status = want_page(&hashed, storage->allocator, new_page);
    for (size_t page = storage->pages.count; status == KEEL_OK && page-- > 0;)
        if (storage->pages.items[page] != keel_empty_page)
            status = want_page(&hashed, storage->allocator, page);
    if (status == KEEL_OK)
        status = use_hash_map(storage, &hashed);
    release_hashed(&hashed, storage->allocator);
    return status;
}

/* ---- Pages ---- */

/* Gives the storage the pages that `wanted` lists, in place of its present map. */
static keel_status use_pages(keel_storage *storage, const keel_hashed_rows *wanted)
{
    const keel_allocator *allocator = storage->allocator;
    size_t bound = wanted->pages.size, count = wanted->page_count;
    uint32_t **pages = keel_allocate(allocator, bound, sizeof *pages, KEEL_CACHE_LINE);
    keel_page *block =
        pages ? keel_allocate_zeroed(allocator, count, sizeof *block, KEEL_CACHE_LINE) : NULL;
    if (!block) {
        keel_release(allocator, (void *)pages, bound, sizeof *pages, KEEL_CACHE_LINE);
        return KEEL_ERROR_MEMORY;
    }
    for (size_t page = 0, next = 0; page < bound; page++)
        pages[page] = keel_bitset_has_inline(&wanted->pages, page) ? block[next++].rows
                                                                   : (uint32_t *)keel_empty_page;
    keel_storage_release_sparse(storage);
    storage->pages.items = pages;
    storage->pages.count = storage->pages.capacity = bound;
    storage->page_block.items = block;
    storage->page_block.count = storage->page_block.capacity = count;
    for (uint32_t row = 0; row < storage->count; row++)
        keel_storage_set_paged_row(storage, storage->entities[row], row);
    return KEEL_OK;
}

static keel_status grow_page_block(keel_storage *storage)
{
    uintptr_t old = (uintptr_t)storage->page_block.items;
    if (!KEEL_ARRAY_RESERVE(storage->allocator, &storage->page_block,
                            storage->page_block.count + 1))
        return KEEL_ERROR_MEMORY;
    keel_page *block = storage->page_block.items;
    uint32_t **pages = storage->pages.items;
    for (size_t page = 0; page < storage->pages.count; page++)
        if (pages[page] != keel_empty_page)
            pages[page] = block[((uintptr_t)pages[page] - old) / sizeof *block].rows;
    return KEEL_OK;
}

/* ---- Choosing the form ---- */

keel_status keel_storage_add_page(keel_storage *storage, uint32_t index)
{
    size_t page = index >> KEEL_PAGE_SHIFT;
    if (keel_storage_has_page(storage, index))
        return KEEL_OK;
    if (keel_storage_is_hashed(storage))
        return want_page(&storage->hashed, storage->allocator, page);
    size_t bound = page < storage->pages.count ? storage->pages.count : page + 1;
    if (!storage->needs_pages &&
        is_thin(storage->capacity, storage->page_block.count + 1, bound, THIN_ROWS))
        return give_up_pages(storage, page);
    if (!KEEL_ARRAY_RESERVE(storage->allocator, &storage->pages, bound))
        return KEEL_ERROR_MEMORY;
    while (storage->pages.count < bound)
        storage->pages.items[storage->pages.count++] = (uint32_t *)keel_empty_page;
    if (storage->page_block.count == storage->page_block.capacity)
        KEEL_TRY(grow_page_block(storage));
    storage->pages.items[page] =
        memset(&storage->page_block.items[storage->page_block.count++], 0, sizeof(keel_page));
    return KEEL_OK;
}

keel_status keel_storage_reserve_sparse(keel_storage *storage, size_t rows)
{
    keel_hashed_rows *hashed = &storage->hashed;
    if (!keel_storage_is_hashed(storage) || rows <= storage->capacity)
        return KEEL_OK;
    return is_thin(rows, hashed->page_count, hashed->pages.size, DENSE_ROWS)
               ? keel_map_reserve(&hashed->rows, storage->allocator, rows)
               : use_pages(storage, hashed);
}

keel_status keel_storage_require_pages(keel_storage *storage)
{
    if (keel_storage_is_hashed(storage))
        KEEL_TRY(use_pages(storage, &storage->hashed));
    storage->needs_pages = true;
    return KEEL_OK;
}

static keel_status fit(keel_storage *storage, keel_hashed_rows *used)
{
    for (uint32_t row = 0; row < storage->count; row++)
        KEEL_TRY(want_page(used, storage->allocator,
                           keel_entity_index(storage->entities[row]) >> KEEL_PAGE_SHIFT));
    if (!storage->needs_pages &&
        is_thin(storage->capacity, used->page_count, used->pages.size, THIN_ROWS))
        return use_hash_map(storage, used);
    bool tight = used->page_count == storage->page_block.capacity &&
                 used->pages.size == storage->pages.capacity;
    return tight ? KEEL_OK : use_pages(storage, used);
}

keel_status keel_storage_release_unused_pages(keel_storage *storage)
{
    storage->needs_pages = storage->placement != NULL;
    if (!storage->count) {
        keel_storage_release_sparse(storage);
        return KEEL_OK;
    }
    keel_hashed_rows used = {0};
    keel_status status = fit(storage, &used);
    release_hashed(&used, storage->allocator);
    return status;
}

/* ---- Reading it in order ---- */

/* Probes one index after another, but only for as long as a scan of all rows would take. Then it
 * scans. */
static uint32_t next_hashed(const keel_storage *storage, size_t from)
{
    size_t bound = keel_storage_index_bound(storage);
    for (size_t tries = storage->count; tries && from < bound; tries--, from++)
        if (keel_storage_hashed_row(storage, (uint32_t)from) != KEEL_NO_ROW)
            return (uint32_t)from;
    size_t lowest = bound;
    for (uint32_t row = 0; from < bound && row < storage->count; row++) {
        size_t index = keel_entity_index(storage->entities[row]);
        lowest = index >= from && index < lowest ? index : lowest;
    }
    return lowest < bound ? (uint32_t)lowest : 0;
}

uint32_t keel_storage_next_index(const keel_storage *storage, size_t from)
{
    if (keel_storage_is_hashed(storage))
        return next_hashed(storage, from);
    for (size_t page = from >> KEEL_PAGE_SHIFT; page < storage->pages.count; page++) {
        const uint32_t *rows = storage->pages.items[page];
        size_t at = page == from >> KEEL_PAGE_SHIFT ? from % KEEL_PAGE_ROWS : 0;
        if (rows == keel_empty_page || (!rows[at] && !memcmp(rows + at, keel_empty_page,
                                                             (KEEL_PAGE_ROWS - at) * sizeof *rows)))
            continue;
        while (!rows[at])
            at++;
        return (uint32_t)(page * KEEL_PAGE_ROWS + at);
    }
    return 0;
}
