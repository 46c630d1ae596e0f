/* Tallies: counts of a property's changes, by new value and stratum. */
#include "property/watch.h"

#include "base/check.h"
#include "types/path.h"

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

KEEL_OUT_OF_LINE static void add_row(keel_tally *tally, const uint64_t *key, uint64_t count)
{
    if (keel_tally_reserve(tally, tally->keys.end + 1) == KEEL_OK)
        tally->counts.items[keel_table_add(&tally->keys, key)] = count;
    else
        tally->lost = tally->watch->lost = true;
}

KEEL_INLINE_ void add(keel_tally *tally, const uint64_t *key, size_t width, uint64_t count)
{
    uint32_t number = keel_table_find_sized(&tally->keys, key, width);
    if (KEEL_LIKELY_(number != KEEL_NO_KEY))
        tally->counts.items[number] += count;
    else
        add_row(tally, key, count);
}

void keel_tally_add(keel_tally *tally, const uint64_t *key, uint64_t count)
{
    add(tally, key, tally->keys.width, count);
}

KEEL_OUT_OF_LINE static bool has_hiding_tag(const keel_layout *layout, keel_entity entity)
{
    const keel_hiding *hiding = layout->storages[0]->hiding;
    for (keel_hiders left = keel_layout_hiders(layout); left;) {
        const keel_storage *hider = keel_hiders_take(hiding, &left);
        if (!(hider->type->flags & KEEL_TYPE_MANAGED) &&
            keel_storage_row(hider, entity) != KEEL_NO_ROW)
            return true;
    }
    return false;
}

/* An edit of a prefab is no change in a population, but that of a disabled member is. */
static inline bool is_left_out(const keel_layout *layout, keel_entity entity)
{
    return layout->storages[0]->hiding->count && has_hiding_tag(layout, entity);
}

bool keel_tally_key_of(const keel_tally *tally, keel_entity entity, const unsigned char *before,
                       uint64_t *key)
{
    if (!keel_layout_read(&tally->layout, entity, key) || is_left_out(&tally->layout, entity))
        return false;
    for (size_t i = 0; i < tally->counted_parts && i < tally->layout.part_count; i++)
        if (keel_key_part_read(tally->layout.parts[i], before) != key[i])
            return true;
    return false;
}

static void take_any(keel_tally *tally, keel_entity entity, const unsigned char *before,
                     const unsigned char *after)
{
    (void)after;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    if (keel_tally_key_of(tally, entity, before, key))
        keel_tally_add(tally, key, 1);
}

/* Whether each key is one integer of a type of its own, and the first is the whole of the
 * watched value. Every change then counts. */
static bool is_plain(const keel_tally *tally)
{
    const keel_layout *layout = &tally->layout;
    bool plain = tally->watch->is_scalar && layout->storage_count == layout->part_count + 1;
    for (size_t i = 0; plain && i < layout->part_count; i++)
        plain = layout->parts[i].slot == i + 1 && keel_key_part_is_integer(layout->parts[i]);
    return plain && layout->part_count && layout->storages[1] == tally->watch->property;
}

KEEL_INLINE_ void take_plain(keel_tally *tally, keel_entity entity, const unsigned char *after,
                             size_t width)
{
    const keel_layout *layout = &tally->layout;
    uint64_t key[KEEL_PLAIN_TALLY_WIDTH];
    if (keel_storage_row(layout->storages[0], entity) == KEEL_NO_ROW || is_left_out(layout, entity))
        return;
    key[0] = keel_load_bits(after, layout->parts[0].size) ^ tally->biases[0];
    for (size_t i = 1; i < width; i++) {
        keel_derived_value room;
        const unsigned char *value = keel_storage_read(layout->storages[i + 1], entity, &room);
        if (!value)
            return;
        key[i] = keel_load_bits(value + layout->parts[i].offset, layout->parts[i].size) ^
                 tally->biases[i];
    }
    add(tally, key, width, 1);
}

#define DEFINE_TAKE(width)                                                                       \
    static void take_##width(keel_tally *tally, keel_entity entity, const unsigned char *before, \
                             const unsigned char *after)                                         \
    {                                                                                            \
        (void)before;                                                                            \
        take_plain(tally, entity, after, width);                                                 \
    }

DEFINE_TAKE(1)
DEFINE_TAKE(2)
DEFINE_TAKE(3)

static void choose_take(keel_tally *tally)
{
    static const keel_tally_take_fn plain[KEEL_PLAIN_TALLY_WIDTH] = {take_1, take_2, take_3};
    size_t width = tally->keys.width;
    tally->take = take_any;
    if (width > KEEL_PLAIN_TALLY_WIDTH || !is_plain(tally))
        return;
    tally->take = plain[width - 1];
    for (size_t i = 0; i < width; i++)
        tally->biases[i] = keel_key_part_bias(tally->layout.parts[i]);
}

static void release_rows(keel_tally *tally)
{
    keel_table_release(&tally->keys, allocator_of(tally));
    KEEL_ARRAY_RELEASE(allocator_of(tally), &tally->counts);
}

keel_status keel_tally_trim(keel_tally *tally)
{
    keel_tally fitted = {.watch = tally->watch, .keys.width = tally->keys.width};
    if (keel_tally_reserve(&fitted, tally->keys.end) != KEEL_OK) {
        release_rows(&fitted);
        return KEEL_ERROR_MEMORY;
    }
    for (size_t row = 0; row < tally->keys.end; row++)
        keel_tally_add(&fitted, keel_table_key(&tally->keys, row), tally->counts.items[row]);
    release_rows(tally);
    tally->keys = fitted.keys;
    tally->counts = fitted.counts;
    return KEEL_OK;
}

void keel_tally_reset(keel_tally *tally)
{
    keel_table_clear(&tally->keys);
    tally->lost = false;
}

void keel_tally_free(keel_tally *tally)
{
    const keel_allocator *allocator = allocator_of(tally);
    release_rows(tally);
    keel_string_release(allocator, tally->name);
    KEEL_FREE(allocator, keel_tally, tally, 1);
}

keel_tally *keel_tally_named(const keel_state *state, const char *name)
{
    const keel_properties *all = keel_properties_of(state);
    if (!all)
        return NULL;
    keel_map_probe probe = keel_map_find(&all->tallies_by_name, keel_hash_text(name));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (strcmp(all->tallies.items[place]->name, name) == 0)
            return all->tallies.items[place];
    return NULL;
}

/* A saved tally names whole fields. */
static bool is_element(keel_key key)
{
    keel_path path;
    return key.field && keel_path_find(key.type, key.field, &path) == KEEL_OK &&
           path.kind == KEEL_PATH_DATUM && path.count != path.node->fields->count;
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
        if (is_element(keys[i]))
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "a tally cannot go by %s.%s, which is one element of a field: name "
                             "the whole array, or derive a property from the element",
                             storage->type->name, keys[i].field);
        tally->slots[i] = (uint8_t)keel_layout_find_storage(layout, storage);
    }
    return KEEL_OK;
}

/* On failure the caller takes back the watch's reads. */
static keel_status enrol(keel_tally *tally)
{
    keel_watch *watch = tally->watch;
    keel_properties *all = keel_properties_of(watch->observer.state);
    const keel_allocator *allocator = allocator_of(tally);
    for (size_t i = 0; i < tally->layout.storage_count; i++)
        KEEL_TRY(keel_value_observer_add_read(&watch->observer, tally->layout.storages[i]));
    if (!KEEL_ARRAY_RESERVE(allocator, &watch->tallies, watch->tallies.count + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &all->tallies, all->tallies.count + 1))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_map_reserve(&all->tallies_by_name, allocator, all->tallies.count + 1));
    KEEL_TRY(keel_tally_adopt(tally));
    keel_map_add(&all->tallies_by_name, allocator, keel_hash_text(tally->name),
                 (uint32_t)all->tallies.count);
    all->tallies.items[all->tallies.count++] = watch->tallies.items[watch->tallies.count++] = tally;
    return KEEL_OK;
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
    size_t read_count = watch->observer.access.reads.count;
    keel_tally *tally = KEEL_NEW(allocator, keel_tally, 1);
    if (tally) {
        *tally = (keel_tally){.watch = watch,
                              .name = keel_string_copy(allocator, pattern->name),
                              .keys.width = pattern->layout.part_count,
                              .counted_parts = pattern->counted_parts,
                              .key_count = pattern->key_count,
                              .layout = pattern->layout};
        memcpy(tally->slots, pattern->slots, sizeof tally->slots);
        choose_take(tally);
        if (tally->name && enrol(tally) == KEEL_OK)
            return tally;
        keel_tally_free(tally);
    }
    watch->observer.access.reads.count = read_count;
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
