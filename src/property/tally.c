/* The rows of a tally, and counting a property's changes in them. */
#include "property/tally.h"

#include "property/spawn_counter.h"
#include "property/watch.h"

static const keel_allocator *allocator_of(const keel_tally *tally)
{
    return &tally->state->allocator;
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
    else if (tally->watch)
        tally->lost = tally->watch->lost = true;
    else
        tally->lost = tally->counter->lost = true;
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

/* Changes of entities that a tag hides, such as prefabs, are not counted. Those of disabled
 * entities are. */
static inline bool is_left_out(const keel_layout *layout, keel_entity entity)
{
    return layout->storages[0]->hiding->count && has_hiding_tag(layout, entity);
}

bool keel_tally_key_of(const keel_tally *tally, keel_entity entity, const unsigned char *before,
                       uint64_t *key)
{
    const keel_layout *layout = &tally->layout;
    if (!keel_layout_read(layout, entity, key) || is_left_out(layout, entity))
        return false;
    bool changed = false;
    for (size_t i = 0; !changed && i < tally->counted_parts && i < layout->part_count; i++)
        changed = keel_key_part_read(layout->parts[i], before) != key[i];
    for (size_t i = 0; layout->old_slot && i < layout->part_count; i++)
        if (layout->parts[i].slot == layout->old_slot)
            key[i] = keel_key_part_read(layout->parts[i], before);
    return changed;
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
    bool plain = tally->watch->is_scalar && !layout->old_slot &&
                 layout->storage_count == layout->part_count + 1;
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

/* Whether the tally has an old key, the watched value is one integer, and every other type
 * contributes a word to the key. Every change of an entity that has those types then counts. */
static bool is_plain_flow(const keel_tally *tally)
{
    const keel_layout *layout = &tally->layout;
    uint64_t covered = 1;
    for (size_t i = 0; i < layout->part_count; i++)
        covered |= (uint64_t)1 << layout->parts[i].slot;
    bool plain =
        layout->old_slot && tally->watch->is_scalar && keel_key_part_is_integer(layout->parts[0]);
    for (size_t slot = 0; plain && slot < layout->storage_count; slot++)
        plain = (covered >> slot & 1) || layout->storages[slot] == tally->watch->property;
    return plain;
}

static void take_flow(keel_tally *tally, keel_entity entity, const unsigned char *before,
                      const unsigned char *after)
{
    const keel_layout *layout = &tally->layout;
    if (keel_storage_row(layout->storages[0], entity) == KEEL_NO_ROW || is_left_out(layout, entity))
        return;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    for (size_t i = 0; i < layout->part_count; i++) {
        const keel_storage *storage = layout->storages[layout->parts[i].slot];
        keel_derived_value room;
        const unsigned char *value = layout->parts[i].slot == layout->old_slot ? before
                                     : storage == tally->watch->property
                                         ? after
                                         : keel_storage_read(storage, entity, &room);
        if (!value)
            return;
        key[i] = keel_key_part_read(layout->parts[i], value);
    }
    keel_tally_add(tally, key, 1);
}

void keel_tally_choose_take(keel_tally *tally)
{
    static const keel_tally_take_fn plain[KEEL_PLAIN_TALLY_WIDTH] = {take_1, take_2, take_3};
    size_t width = tally->keys.width;
    tally->take = is_plain_flow(tally) ? take_flow : take_any;
    if (width > KEEL_PLAIN_TALLY_WIDTH || !is_plain(tally))
        return;
    tally->take = plain[width - 1];
    for (size_t i = 0; i < width; i++)
        tally->biases[i] = keel_key_part_bias(tally->layout.parts[i]);
}

void keel_tally_release_rows(keel_tally *tally)
{
    keel_table_release(&tally->keys, allocator_of(tally));
    KEEL_ARRAY_RELEASE(allocator_of(tally), &tally->counts);
}

keel_status keel_tally_trim(keel_tally *tally)
{
    if (tally->index) {
        KEEL_ARRAY_RELEASE(allocator_of(tally), &tally->index->observer.order);
        return tally->index->observer.class->trim(&tally->index->observer);
    }
    keel_tally fitted = {.state = tally->state, .keys.width = tally->keys.width};
    if (keel_tally_reserve(&fitted, tally->keys.end) != KEEL_OK) {
        keel_tally_release_rows(&fitted);
        return KEEL_ERROR_MEMORY;
    }
    for (size_t row = 0; row < tally->keys.end; row++)
        keel_tally_add(&fitted, keel_table_key(&tally->keys, row), tally->counts.items[row]);
    keel_tally_release_rows(tally);
    tally->keys = fitted.keys;
    tally->counts = fitted.counts;
    return KEEL_OK;
}

void keel_tally_reset(keel_tally *tally)
{
    keel_table_clear(&tally->keys);
    tally->lost = false;
    if (tally->counter)
        tally->counter->lost = false;
}
