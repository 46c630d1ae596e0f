/* Tallies: counts of a property's changes, by new value and stratum. */
#include "property/watch.h"

#include "base/check.h"
#include "base/sort.h"

static const keel_allocator *allocator_of(const keel_tally *tally)
{
    return &tally->watch->observer.state->allocator;
}

keel_status keel_tally_reserve(keel_tally *tally, size_t total)
{
    KEEL_TRY(keel_table_reserve(&tally->keys, allocator_of(tally), total));
    return KEEL_ARRAY_RESERVE(allocator_of(tally), &tally->counts, total) ? KEEL_OK
                                                                          : KEEL_ERROR_MEMORY;
}

void keel_tally_add(keel_tally *tally, const uint64_t *key, uint64_t count)
{
    uint32_t number = keel_table_find(&tally->keys, key);
    if (number != KEEL_NO_KEY)
        tally->counts.items[number] += count;
    else if (keel_tally_reserve(tally, tally->keys.end + 1) == KEEL_OK)
        tally->counts.items[keel_table_add(&tally->keys, key)] = count;
    else
        tally->lost = tally->watch->lost = true;
}

void keel_tally_record(keel_tally *tally, keel_entity entity, const unsigned char *before)
{
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    if (!keel_layout_read(&tally->layout, entity, key))
        return;
    for (size_t i = 0; i < tally->counted_parts; i++)
        if (keel_key_part_read(tally->layout.parts[i], before) != key[i]) {
            keel_tally_add(tally, key, 1);
            return;
        }
}

void keel_tally_reset(keel_tally *tally)
{
    keel_table_clear(&tally->keys);
    tally->lost = false;
}

void keel_tally_free(keel_tally *tally)
{
    const keel_allocator *allocator = allocator_of(tally);
    keel_table_release(&tally->keys, allocator);
    KEEL_ARRAY_RELEASE(allocator, &tally->counts);
    keel_string_release(allocator, tally->name);
    KEEL_FREE(allocator, keel_tally, tally, 1);
}

keel_tally *keel_tally_named(const keel_state *state, const char *name)
{
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->watches.count; i++) {
        const keel_watch *watch = (const keel_watch *)all->watches.items[i];
        for (size_t k = 0; k < watch->tallies.count; k++)
            if (strcmp(watch->tallies.items[k]->name, name) == 0)
                return watch->tallies.items[k];
    }
    return NULL;
}

static keel_status describe(keel_world *world, keel_tally *tally, const keel_type *kind,
                            const keel_key *keys, size_t key_count)
{
    keel_layout *layout = &tally->layout;
    KEEL_TRY(keel_layout_make(world, kind, keys, 1, layout));
    tally->counted_parts = layout->part_count;
    KEEL_TRY(keel_layout_make(world, kind, keys, key_count, layout));
    tally->key_count = key_count;
    for (size_t i = 0; i < key_count; i++) {
        keel_storage *storage;
        KEEL_TRY(keel_state_storage(world->state, keys[i].type, &storage));
        tally->slots[i] = (uint8_t)keel_layout_find_storage(layout, storage);
    }
    return KEEL_OK;
}

static keel_status add_reads(const keel_tally *tally)
{
    for (size_t i = 0; i < tally->layout.storage_count; i++)
        KEEL_TRY(keel_value_observer_add_read(&tally->watch->observer, tally->layout.storages[i]));
    return keel_properties_widen(tally->watch->observer.state);
}

static keel_status check_new(keel_world *world, const char *name, const keel_key *keys,
                             size_t key_count)
{
    KEEL_TRY(keel_name_check(name, "tally"));
    if (!keys || !key_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "tally '%s' needs a key to count changes of", name);
    if (keel_tally_named(world->state, name))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "there is a tally named '%s' already", name);
    return KEEL_OK;
}

keel_tally *keel_tally_start(keel_world *world, const keel_type *counted, const keel_tally *pattern)
{
    keel_watch *watch;
    if (keel_watch_need(world, counted, &watch) != KEEL_OK)
        return NULL;
    const keel_allocator *allocator = &world->state->allocator;
    size_t read_count = watch->observer.reads.count;
    keel_tally *tally = KEEL_NEW(allocator, keel_tally, 1);
    if (tally) {
        *tally = (keel_tally){.watch = watch,
                              .name = keel_string_copy(allocator, pattern->name),
                              .keys.width = pattern->layout.part_count,
                              .counted_parts = pattern->counted_parts,
                              .key_count = pattern->key_count,
                              .layout = pattern->layout};
        memcpy(tally->slots, pattern->slots, sizeof tally->slots);
        if (tally->name && add_reads(tally) == KEEL_OK &&
            KEEL_ARRAY_PUSH(allocator, &watch->tallies, tally)) {
            if (keel_tally_adopt(tally) == KEEL_OK)
                return tally;
            watch->tallies.count--;
        }
        keel_tally_free(tally);
    }
    watch->observer.reads.count = read_count;
    keel_watch_review(watch);
    return NULL;
}

keel_tally *keel_tally_create(keel_world *world, const char *name, const keel_type *kind,
                              const keel_key *keys, size_t key_count)
{
    if (keel_world_check_idle(world, "create a tally") != KEEL_OK)
        return NULL;
    keel_tally pattern = {.name = name};
    keel_tally *tally = NULL;
    if (check_new(world, name, keys, key_count) == KEEL_OK &&
        describe(world, &pattern, kind, keys, key_count) == KEEL_OK)
        tally = keel_tally_start(world, keys[0].type, &pattern);
    if (!tally)
        keel_ctx_record(world);
    return tally;
}

keel_tally *keel_tally_find(keel_world *world, const char *name)
{
    if (keel_world_check_idle(world, "find a tally") != KEEL_OK ||
        keel_world_keep(world, keel_name_check(name, "tally")) != KEEL_OK)
        return NULL;
    keel_tally *tally = keel_tally_named(world->state, name);
    if (!tally)
        keel_error_set(KEEL_ERROR_MISSING, "the world has no tally named '%s'", name);
    return tally;
}

/* On a world, it also takes in what was written through pointers. */
static keel_status open_tally(keel_ctx *ctx, keel_tally *tally)
{
    KEEL_TRY(keel_ctx_check(ctx));
    if (!tally || tally->watch->observer.state != ctx->state)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the tally is null, or of another world");
    keel_storage *storage;
    KEEL_TRY(keel_ctx_borrow(ctx, tally->watch->property->type, KEEL_USE_READ, &storage));
    if (ctx == &ctx->state->root)
        KEEL_TRY_IN(ctx, keel_value_observer_sync(&tally->watch->observer, ctx->tick));
    return KEEL_OK;
}

static keel_status open_to_read(keel_ctx *ctx, keel_tally *tally)
{
    KEEL_TRY(open_tally(ctx, tally));
    if (tally->lost)
        return KEEL_REFUSE(ctx, KEEL_ERROR_MEMORY,
                           "tally '%s' missed changes for lack of memory: clear it to go on",
                           tally->name);
    return KEEL_OK;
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
    if (memcmp(filter.low, filter.high, width * sizeof *filter.low) == 0) {
        uint32_t number = keel_table_find(&tally->keys, filter.low);
        return number == KEEL_NO_KEY ? 0 : tally->counts.items[number];
    }
    uint64_t sum = 0;
    for (size_t row = 0; row < tally->keys.end; row++) {
        const uint64_t *key = keel_table_key(&tally->keys, row);
        size_t allowed = 0;
        while (allowed < width && keel_filter_allows(&filter, allowed, key[allowed]))
            allowed++;
        sum += allowed == width ? tally->counts.items[row] : 0;
    }
    return sum;
}

static bool key_is_before(const void *table, uint32_t a, uint32_t b)
{
    const uint64_t *first = keel_table_key(table, a);
    const uint64_t *second = keel_table_key(table, b);
    for (size_t i = 0; i < ((const keel_table *)table)->width; i++)
        if (first[i] != second[i])
            return first[i] < second[i];
    return false;
}

static keel_status list_rows(keel_ctx *ctx, const keel_tally *tally, keel_tally_fn visit,
                             void *user)
{
    const keel_layout *layout = &tally->layout;
    unsigned char *wholes[KEEL_MAX_KEY_TYPES];
    for (size_t i = 0; i < layout->storage_count; i++) {
        const keel_type *type = layout->storages[i]->type;
        wholes[i] =
            keel_arena_take_aligned(&ctx->scratch, allocator_of(tally), type->size, type->align);
        if (!wholes[i])
            return KEEL_ERROR_MEMORY;
        memset(wholes[i], 0, type->size);
    }
    keel_value values[KEEL_MAX_KEY_SCALARS];
    for (size_t i = 0; i < tally->key_count; i++)
        values[i] = (keel_value){layout->storages[tally->slots[i]]->type, wholes[tally->slots[i]]};
    size_t count = tally->keys.end;
    uint32_t *order =
        keel_arena_take(&ctx->scratch, allocator_of(tally), 2 * count * sizeof *order);
    if (!order)
        return KEEL_ERROR_MEMORY;
    for (uint32_t row = 0; row < count; row++)
        order[row] = row;
    keel_sort(order, order + count, count, key_is_before, &tally->keys);
    for (size_t row = 0; row < count; row++) {
        const uint64_t *key = keel_table_key(&tally->keys, order[row]);
        for (size_t i = 0; i < layout->part_count; i++)
            keel_key_part_write(layout->parts[i], key[i], wholes[layout->parts[i].slot]);
        keel_error_mark before = keel_error_tell();
        KEEL_TRY(keel_callback_result(before, visit(user, values, tally->counts.items[order[row]]),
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
    keel_tally_reset(tally);
    return KEEL_OK;
}
