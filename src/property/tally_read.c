/* Reading and clearing tallies. Outside a run, a read counts the pending changes too. */
#include "base/check.h"
#include "base/sort.h"
#include "property/watch.h"

static keel_status borrow(keel_ctx *ctx, const keel_tally *tally)
{
    KEEL_TRY(keel_ctx_check(ctx));
    if (!tally || tally->state != ctx->state)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the tally is null, or of another world");
    keel_storage *storage;
    if (tally->watch)
        return keel_ctx_borrow(ctx, tally->watch->property->type, KEEL_USE_READ, &storage);
    for (size_t i = 0; i < tally->layout.storage_count; i++)
        KEEL_TRY(keel_ctx_borrow_whole(ctx, tally->layout.storages[i]->type, &storage));
    return KEEL_OK;
}

static keel_status check_whole(const keel_tally *tally)
{
    if (!tally->lost)
        return KEEL_OK;
    return KEEL_FAIL(
        KEEL_ERROR_MEMORY, "tally '%s' missed %s of %s for lack of memory: clear it to go on",
        tally->name, tally->watch ? "changes" : "entities",
        (tally->watch ? tally->watch->property : tally->layout.storages[0])->type->name);
}

keel_status keel_tally_open(keel_ctx *ctx, const keel_tally *tally)
{
    KEEL_TRY(borrow(ctx, tally));
    KEEL_TRY_IN(ctx, check_whole(tally));
    return KEEL_OK;
}

/* The keys of the stored rows, or null for a census whose index is out of date. */
static const keel_table *kept_keys(const keel_ctx *ctx, const keel_tally *tally)
{
    if (!tally->index)
        return &tally->keys;
    return keel_index_is_ready(tally->index, ctx) ? &tally->index->keys : NULL;
}

/* The count of a stored row. It is 0 for a key number that an index is not using. */
static uint64_t kept_count(const keel_tally *tally, size_t number)
{
    return tally->index ? tally->index->buckets.items[number].count : tally->counts.items[number];
}

/* Collects the keys that are in no stored row and that a filter allows. Each counts 1. */
typedef struct loose_keys {
    const keel_tally *tally;
    const keel_filter *filter; /* Null for all. */
    uint64_t *words;           /* Null to count them only. */
    size_t count;
} loose_keys;

static bool allows(const keel_filter *filter, const uint64_t *key)
{
    for (size_t i = 0; i < filter->layout.part_count; i++)
        if (!keel_filter_allows(filter, i, key[i]))
            return false;
    return true;
}

static void take_key(loose_keys *loose, const uint64_t *key)
{
    size_t width = loose->tally->keys.width;
    if (loose->filter && !allows(loose->filter, key))
        return;
    if (loose->words)
        memcpy(loose->words + loose->count * width, key, width * sizeof *key);
    loose->count++;
}

static void take_pending(void *user, keel_entity entity, const unsigned char *before)
{
    loose_keys *loose = user;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    if (keel_tally_key_of(loose->tally, entity, before, key))
        take_key(loose, key);
}

/* Collects the keys of the pending changes, or of all the members of a census whose index is out of
 * date. */
static size_t gather_loose(const keel_ctx *ctx, const keel_table *kept, loose_keys loose)
{
    const keel_layout *layout = &loose.tally->layout;
    if (loose.tally->watch && ctx == &ctx->state->root)
        keel_watch_list_pending(loose.tally->watch, take_pending, &loose);
    if (kept)
        return loose.count;
    uint64_t key[KEEL_MAX_KEY_SCALARS] = {0};
    for (uint32_t row = 0; row < layout->storages[0]->count; row++) {
        keel_entity entity = layout->storages[0]->entities[row];
        if (keel_layout_read(layout, entity, key) && !keel_layout_hides(layout, entity))
            take_key(&loose, key);
    }
    return loose.count;
}

uint64_t keel_tally_count(keel_ctx *ctx, keel_tally *tally, const keel_clause *clauses,
                          size_t clause_count)
{
    if (keel_tally_open(ctx, tally) != KEEL_OK)
        return 0;
    keel_filter filter = {.layout = tally->layout};
    size_t width = tally->keys.width;
    memset(filter.high, 0xff, width * sizeof *filter.high);
    if (keel_filter_narrow(&filter, ctx->state, clauses, clause_count) != KEEL_OK) {
        keel_ctx_record(ctx);
        return 0;
    }
    if (filter.impossible)
        return 0;
    const keel_table *kept = kept_keys(ctx, tally);
    uint64_t sum = gather_loose(ctx, kept, (loose_keys){.tally = tally, .filter = &filter});
    if (kept && memcmp(filter.low, filter.high, width * sizeof *filter.low) == 0) {
        uint32_t number = keel_table_find(kept, filter.low);
        return sum + (number == KEEL_NO_KEY ? 0 : kept_count(tally, number));
    }
    for (size_t row = 0; kept && row < kept->end; row++)
        sum += allows(&filter, keel_table_key(kept, row)) ? kept_count(tally, row) : 0;
    return sum;
}

int keel_tally_compare_keys(const keel_tally *tally, const uint64_t *a, const uint64_t *b)
{
    for (size_t i = 0; i < tally->keys.width; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static const uint64_t *key_at(const keel_tally_rows *rows, size_t row)
{
    return row < rows->kept ? keel_table_key(rows->keys, row)
                            : rows->loose + (row - rows->kept) * rows->tally->keys.width;
}

static bool key_is_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_tally_rows *rows = user;
    return keel_tally_compare_keys(rows->tally, key_at(rows, a), key_at(rows, b)) < 0;
}

keel_status keel_tally_rows_start(keel_tally_rows *rows, keel_ctx *ctx, const keel_tally *tally)
{
    KEEL_TRY(check_whole(tally));
    const keel_allocator *allocator = &ctx->state->allocator;
    const keel_table *kept = kept_keys(ctx, tally);
    *rows = (keel_tally_rows){.tally = tally, .keys = kept, .kept = kept ? kept->end : 0};
    for (size_t i = 0; i < tally->layout.storage_count; i++) {
        const keel_type *type = tally->layout.storages[i]->type;
        rows->values[i] =
            keel_arena_take_aligned(&ctx->scratch, allocator, type->size, type->align);
        if (!rows->values[i])
            return KEEL_ERROR_MEMORY;
        memset(rows->values[i], 0, type->size);
    }
    size_t loose = gather_loose(ctx, kept, (loose_keys){.tally = tally});
    size_t total = rows->kept + loose;
    rows->loose =
        keel_arena_take(&ctx->scratch, allocator, loose * tally->keys.width * sizeof(uint64_t));
    rows->order = keel_arena_take(&ctx->scratch, allocator, 2 * total * sizeof(uint32_t));
    if (!rows->loose || !rows->order)
        return KEEL_ERROR_MEMORY;
    gather_loose(ctx, kept, (loose_keys){.tally = tally, .words = rows->loose});
    for (uint32_t row = 0; row < total; row++)
        if (row >= rows->kept || kept_count(tally, row))
            rows->order[rows->count++] = row;
    keel_sort(rows->order, rows->order + total, rows->count, key_is_before, rows);
    return KEEL_OK;
}

const uint64_t *keel_tally_rows_next(keel_tally_rows *rows, uint64_t *count)
{
    if (rows->done == rows->count)
        return NULL;
    uint32_t row = rows->order[rows->done];
    /* The sort is stable, so a stored row comes before the loose keys that equal it. */
    *count = row < rows->kept ? kept_count(rows->tally, row) : 1;
    while (++rows->done < rows->count && !key_is_before(rows, row, rows->order[rows->done]))
        ++*count;
    return key_at(rows, row);
}

void keel_tally_rows_show(keel_tally_rows *rows, const uint64_t *key)
{
    const keel_layout *layout = &rows->tally->layout;
    for (size_t i = 0; i < layout->part_count; i++)
        keel_key_part_write(layout->parts[i], key[i], rows->values[layout->parts[i].slot]);
}

static keel_status list_rows(keel_tally_rows *rows, keel_tally_fn visit, void *user)
{
    const keel_tally *tally = rows->tally;
    keel_value values[KEEL_MAX_KEY_SCALARS];
    for (size_t i = 0; i < tally->key_count; i++)
        values[i] =
            (keel_value){keel_tally_type(tally, tally->slots[i]), rows->values[tally->slots[i]]};
    uint64_t count;
    for (const uint64_t *key; (key = keel_tally_rows_next(rows, &count));) {
        keel_tally_rows_show(rows, key);
        keel_error_mark before = keel_error_tell();
        KEEL_TRY(keel_callback_result(before, visit(user, values, count),
                                      "the function that lists a tally"));
    }
    return KEEL_OK;
}

keel_status keel_tally_list(keel_ctx *ctx, keel_tally *tally, keel_tally_fn visit, void *user)
{
    KEEL_TRY(keel_tally_open(ctx, tally));
    if (!visit)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the function to list a tally with is null");
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_tally_rows rows;
    keel_status status = keel_tally_rows_start(&rows, ctx, tally);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    if (status == KEEL_OK)
        status = list_rows(&rows, visit, user);
    ctx->mode = mode;
    keel_arena_rewind(&ctx->scratch, mark);
    return status == KEEL_OK ? KEEL_OK : keel_ctx_record(ctx);
}

keel_status keel_tally_restart(keel_tally *tally, const keel_ctx *ctx)
{
    keel_watch *watch = tally->watch;
    if (watch && ctx == &ctx->state->root) {
        /* Pending changes belong to the period that is ending. Their rows stay dirty, as the
         * pointers may be written again. */
        keel_value_observer_visit_dirty(&watch->observer, watch->observer.class->visit);
        /* A watch with no events can have lost only counts, and each tally has its own flag for
         * that. */
        if (watch->lost && !watch->observer.access.events)
            watch->observer.class->rebuild(&watch->observer);
        if (watch->lost && !watch->observer.access.events)
            return KEEL_ERROR_MEMORY;
    }
    keel_tally_reset(tally);
    return KEEL_OK;
}

keel_status keel_tally_clear(keel_ctx *ctx, keel_tally *tally)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "clear a tally"));
    KEEL_TRY(borrow(ctx, tally));
    KEEL_TRY_IN(ctx, keel_tally_restart(tally, ctx));
    return KEEL_OK;
}
