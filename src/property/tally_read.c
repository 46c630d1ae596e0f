/* Reading and clearing tallies. Outside a run, a read counts the pending changes too. */
#include "base/check.h"
#include "base/sort.h"
#include "property/watch.h"

static keel_status open_tally(keel_ctx *ctx, keel_tally *tally)
{
    KEEL_TRY(keel_ctx_check(ctx));
    if (!tally || tally->watch->observer.state != ctx->state)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the tally is null, or of another world");
    keel_storage *storage;
    return keel_ctx_borrow(ctx, tally->watch->property->type, KEEL_USE_READ, &storage);
}

static keel_status open_to_read(keel_ctx *ctx, keel_tally *tally)
{
    KEEL_TRY(open_tally(ctx, tally));
    if (tally->lost)
        return KEEL_REFUSE(ctx, KEEL_ERROR_MEMORY,
                           "tally '%s' missed changes of %s for lack of memory: clear it to go on",
                           tally->name, tally->watch->property->type->name);
    return KEEL_OK;
}

/* The keys of the pending changes that a tally counts, and a filter allows. */
typedef struct pending_keys {
    const keel_tally *tally;
    const keel_filter *filter; /* Null for all. */
    uint64_t *words;           /* Null to count them only. */
    size_t count;
} pending_keys;

static bool allows(const keel_filter *filter, const uint64_t *key)
{
    for (size_t i = 0; i < filter->layout.part_count; i++)
        if (!keel_filter_allows(filter, i, key[i]))
            return false;
    return true;
}

static void take_pending(void *user, keel_entity entity, const unsigned char *before)
{
    pending_keys *pending = user;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    size_t width = pending->tally->keys.width;
    if (!keel_tally_key_of(pending->tally, entity, before, key) ||
        (pending->filter && !allows(pending->filter, key)))
        return;
    if (pending->words)
        memcpy(pending->words + pending->count * width, key, width * sizeof *key);
    pending->count++;
}

static size_t gather_pending(const keel_ctx *ctx, pending_keys pending)
{
    if (ctx == &ctx->state->root)
        keel_watch_list_pending(pending.tally->watch, take_pending, &pending);
    return pending.count;
}

uint64_t keel_tally_count(keel_ctx *ctx, keel_tally *tally, const keel_clause *clauses,
                          size_t clause_count)
{
    if (open_to_read(ctx, tally) != KEEL_OK)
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
    uint64_t sum = gather_pending(ctx, (pending_keys){.tally = tally, .filter = &filter});
    if (memcmp(filter.low, filter.high, width * sizeof *filter.low) == 0) {
        uint32_t number = keel_table_find(&tally->keys, filter.low);
        return sum + (number == KEEL_NO_KEY ? 0 : tally->counts.items[number]);
    }
    for (size_t row = 0; row < tally->keys.end; row++)
        sum += allows(&filter, keel_table_key(&tally->keys, row)) ? tally->counts.items[row] : 0;
    return sum;
}

/* A tally's own rows, and after them a row that counts 1 for each pending change. */
typedef struct listing {
    const keel_tally *tally;
    uint64_t *pending;
    uint32_t *order;
    size_t count;
} listing;

static const uint64_t *key_at(const listing *rows, size_t row)
{
    const keel_table *keys = &rows->tally->keys;
    return row < keys->end ? keel_table_key(keys, row)
                           : rows->pending + (row - keys->end) * keys->width;
}

static bool key_is_before(const void *user, uint32_t a, uint32_t b)
{
    const listing *rows = user;
    const uint64_t *first = key_at(rows, a);
    const uint64_t *second = key_at(rows, b);
    for (size_t i = 0; i < rows->tally->keys.width; i++)
        if (first[i] != second[i])
            return first[i] < second[i];
    return false;
}

static keel_status sort_rows(keel_ctx *ctx, const keel_tally *tally, listing *rows)
{
    const keel_allocator *allocator = &ctx->state->allocator;
    size_t pending = gather_pending(ctx, (pending_keys){.tally = tally});
    *rows = (listing){.tally = tally, .count = tally->keys.end + pending};
    rows->pending =
        keel_arena_take(&ctx->scratch, allocator, pending * tally->keys.width * sizeof(uint64_t));
    rows->order = keel_arena_take(&ctx->scratch, allocator, 2 * rows->count * sizeof(uint32_t));
    if (!rows->pending || !rows->order)
        return KEEL_ERROR_MEMORY;
    gather_pending(ctx, (pending_keys){.tally = tally, .words = rows->pending});
    for (uint32_t row = 0; row < rows->count; row++)
        rows->order[row] = row;
    keel_sort(rows->order, rows->order + rows->count, rows->count, key_is_before, rows);
    return KEEL_OK;
}

static keel_status list_rows(keel_ctx *ctx, const keel_tally *tally, keel_tally_fn visit,
                             void *user)
{
    const keel_layout *layout = &tally->layout;
    unsigned char *wholes[KEEL_MAX_KEY_TYPES];
    for (size_t i = 0; i < layout->storage_count; i++) {
        const keel_type *type = layout->storages[i]->type;
        wholes[i] =
            keel_arena_take_aligned(&ctx->scratch, &ctx->state->allocator, type->size, type->align);
        if (!wholes[i])
            return KEEL_ERROR_MEMORY;
        memset(wholes[i], 0, type->size);
    }
    keel_value values[KEEL_MAX_KEY_SCALARS];
    for (size_t i = 0; i < tally->key_count; i++)
        values[i] = (keel_value){layout->storages[tally->slots[i]]->type, wholes[tally->slots[i]]};
    listing rows;
    KEEL_TRY(sort_rows(ctx, tally, &rows));
    for (size_t at = 0; at < rows.count;) {
        uint32_t row = rows.order[at];
        const uint64_t *key = key_at(&rows, row);
        /* The sort is stable, so the tally's own row precedes the pending ones of its key. */
        uint64_t count = row < tally->keys.end ? tally->counts.items[row] : 1;
        while (++at < rows.count && !key_is_before(&rows, row, rows.order[at]))
            count++;
        for (size_t i = 0; i < layout->part_count; i++)
            keel_key_part_write(layout->parts[i], key[i], wholes[layout->parts[i].slot]);
        keel_error_mark before = keel_error_tell();
        KEEL_TRY(keel_callback_result(before, visit(user, values, count),
                                      "the function that lists a tally"));
    }
    return KEEL_OK;
}

keel_status keel_tally_list(keel_ctx *ctx, keel_tally *tally, keel_tally_fn visit, void *user)
{
    KEEL_TRY(open_to_read(ctx, tally));
    if (!visit)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the function to list a tally with is null");
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_status status = list_rows(ctx, tally, visit, user);
    ctx->mode = mode;
    keel_arena_rewind(&ctx->scratch, mark);
    return status == KEEL_OK ? KEEL_OK : keel_ctx_record(ctx);
}

keel_status keel_tally_clear(keel_ctx *ctx, keel_tally *tally)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "clear a tally"));
    KEEL_TRY(open_tally(ctx, tally));
    keel_watch *watch = tally->watch;
    if (ctx == &ctx->state->root) {
        /* Pending changes belong to the period that ends. Their pointers may still be written. */
        keel_value_observer_visit_dirty(&watch->observer, watch->observer.class->visit);
        /* A watch with no events lost nothing but counts, and each tally knows of its own. */
        if (watch->lost && !watch->observer.access.events)
            watch->observer.class->rebuild(&watch->observer);
        if (watch->lost && !watch->observer.access.events)
            return keel_ctx_record(ctx);
    }
    keel_tally_reset(tally);
    return KEEL_OK;
}
