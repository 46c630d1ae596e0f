/* Properties in snapshots. Only tallies are saved: indexes and watches follow from the rows.
 *
 * For each tally: its name, a u8 that says whether it lost changes, a u64 that identifies its keys,
 * a u32 of words in a key, a u32 of rows, and then each row as its words and its count, all u64. */
#include "property/section.h"

#include "base/sort.h"
#include "property/clone.h"
#include "property/watch.h"

static const char *type_name(const keel_layout *layout, size_t place)
{
    return layout->storages[layout->parts[place].slot]->type->name;
}

static const char *field_name(const keel_layout *layout, size_t place)
{
    keel_key_part part = layout->parts[place];
    const keel_type *type = layout->storages[part.slot]->type;
    size_t field = 0;
    while (field + 1 < type->field_count && type->fields[field + 1].offset <= part.offset)
        field++;
    return type->field_count ? type->fields[field].name : "";
}

static bool is_named_before(const void *layout, uint32_t a, uint32_t b)
{
    int order = strcmp(type_name(layout, a), type_name(layout, b));
    return (order ? order : strcmp(field_name(layout, a), field_name(layout, b))) < 0;
}

/* How a tally's keys are saved. It goes by names and scalars, so a program may move fields. */
typedef struct saved_keys {
    uint32_t places[KEEL_MAX_KEY_SCALARS]; /* In the tally's own key, of each saved word. */
    uint64_t hash;
} saved_keys;

static void describe_keys(const keel_tally *tally, saved_keys *keys)
{
    const keel_layout *layout = &tally->layout;
    size_t counted = tally->counted_parts;
    uint32_t spare[KEEL_MAX_KEY_SCALARS];
    for (uint32_t i = 0; i < KEEL_MAX_KEY_SCALARS; i++)
        keys->places[i] = i;
    keel_sort(keys->places, spare, counted, is_named_before, layout);
    keel_sort(keys->places + counted, spare, layout->part_count - counted, is_named_before, layout);
    keys->hash = keel_hash_text(layout->storages[0]->type->name);
    for (size_t i = 0; i < layout->part_count; i++) {
        uint32_t place = keys->places[i];
        const char *type = type_name(layout, place), *field = field_name(layout, place);
        uint64_t seed = keel_hash_bytes(type, strlen(type), keys->hash);
        keys->hash = keel_hash_bytes(field, strlen(field), seed + layout->parts[place].scalar);
    }
}

static void save_tally(const keel_tally *tally, keel_writer *out)
{
    saved_keys keys;
    describe_keys(tally, &keys);
    keel_write_name(out, tally->name);
    keel_write_u8(out, tally->lost);
    keel_write_u64(out, keys.hash);
    keel_write_u32(out, (uint32_t)tally->keys.width);
    keel_write_u32(out, (uint32_t)tally->keys.end);
    for (size_t row = 0; row < tally->keys.end; row++) {
        for (size_t i = 0; i < tally->keys.width; i++)
            keel_write_u64(out, keel_table_key(&tally->keys, row)[keys.places[i]]);
        keel_write_u64(out, tally->counts.items[row]);
    }
}

static keel_status save(keel_state *state, keel_writer *out)
{
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->watches.count; i++) {
        const keel_watch *watch = (const keel_watch *)all->watches.items[i];
        for (size_t k = 0; k < watch->tallies.count; k++)
            save_tally(watch->tallies.items[k], out);
    }
    for (size_t i = 0; all && i < all->parked_tallies.count; i++) {
        keel_parked_tally parked = all->parked_tallies.items[i];
        keel_write_bytes(out, all->parked.items + parked.start, parked.size);
    }
    return KEEL_OK;
}

typedef struct saved_tally {
    keel_name name;
    bool lost;
    uint64_t hash;
    size_t width, row_count;
    keel_parser rows;
} saved_tally;

static keel_status parse_tally(keel_parser *in, saved_tally *saved)
{
    keel_parse_name(in, &saved->name);
    saved->lost = keel_parse_u8(in);
    saved->hash = keel_parse_u64(in);
    saved->width = keel_parse_u32(in);
    saved->row_count = keel_parse_u32(in);
    size_t row_size = (saved->width + 1) * sizeof(uint64_t);
    if (saved->width > KEEL_MAX_KEY_SCALARS || saved->row_count > keel_parser_left(in) / row_size)
        keel_parser_refuse(in, "tally '%s' has more rows or keys than bytes", saved->name.text);
    const unsigned char *rows = keel_parse_bytes(in, saved->row_count * row_size);
    KEEL_TRY(in->status);
    saved->rows = keel_parser_of(rows, saved->row_count * row_size);
    return KEEL_OK;
}

static keel_status prepare_tally(keel_tally *tally, const saved_tally *saved)
{
    saved_keys keys;
    describe_keys(tally, &keys);
    if (saved->width != tally->keys.width || saved->hash != keys.hash)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "tally '%s' was saved with other keys: rename it",
                         tally->name);
    return keel_tally_reserve(tally, saved->row_count);
}

static keel_status prepare_tallies(keel_state *state, keel_parser *in)
{
    size_t size = keel_parser_left(in);
    size_t homeless = 0;
    for (saved_tally saved; keel_parser_left(in);) {
        KEEL_TRY(parse_tally(in, &saved));
        keel_tally *tally = keel_tally_named(state, saved.name.text);
        if (tally)
            KEEL_TRY(prepare_tally(tally, &saved));
        homeless += !tally;
    }
    if (!homeless)
        return KEEL_OK;
    keel_properties *all = keel_properties_need(state);
    if (!all || !KEEL_ARRAY_RESERVE(&state->allocator, &all->parked, size) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &all->parked_tallies, homeless))
        return KEEL_ERROR_MEMORY;
    return keel_map_reserve(&all->parked_by_name, &state->allocator, homeless);
}

/* No more entities than this will have a watch's property. */
static size_t most_holders(const keel_watch *watch, const keel_saved_section *kept)
{
    size_t most = kept->slot_count;
    for (size_t i = 0; i < watch->observer.sources.count; i++) {
        const keel_storage *source = watch->observer.sources.items[i].storage;
        size_t rows = source->type->flags & KEEL_TYPE_LOCAL
                          ? source->count
                          : kept->row_count(kept->image, source->type);
        if (!keel_type_is_single(source->type) && rows < most)
            most = rows;
    }
    return most;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    KEEL_TRY(prepare_tallies(state, &kept->in));
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->watches.count; i++) {
        keel_watch *watch = (keel_watch *)all->watches.items[i];
        KEEL_TRY(keel_entries_reserve(&watch->known, &state->allocator, most_holders(watch, kept),
                                      kept->slot_count));
    }
    return KEEL_OK;
}

static void restore_tally(keel_tally *tally, saved_tally *saved)
{
    saved_keys keys;
    describe_keys(tally, &keys);
    keel_tally_reset(tally);
    tally->lost = saved->lost;
    for (size_t row = 0; row < saved->row_count; row++) {
        uint64_t key[KEEL_MAX_KEY_SCALARS];
        for (size_t i = 0; i < tally->keys.width; i++)
            key[keys.places[i]] = keel_parse_u64(&saved->rows);
        keel_tally_add(tally, key, keel_parse_u64(&saved->rows));
    }
}

static bool find_parked(const keel_properties *all, const char *name, uint32_t *place,
                        saved_tally *saved)
{
    keel_map_probe probe = keel_map_find(&all->parked_by_name, keel_hash_text(name));
    while (keel_map_next(&probe, place)) {
        keel_parked_tally parked = all->parked_tallies.items[*place];
        keel_parser in = keel_parser_of(all->parked.items + parked.start, parked.size);
        if (parse_tally(&in, saved) == KEEL_OK && strcmp(saved->name.text, name) == 0)
            return true;
    }
    return false;
}

/* Only damage repeats a name. */
static void park(keel_properties *all, const char *name, const unsigned char *bytes, size_t size)
{
    uint32_t place;
    saved_tally earlier;
    if (find_parked(all, name, &place, &earlier))
        return;
    keel_map_add(&all->parked_by_name, NULL, keel_hash_text(name),
                 (uint32_t)all->parked_tallies.count);
    all->parked_tallies.items[all->parked_tallies.count++] =
        (keel_parked_tally){all->parked.count, size};
    memcpy(all->parked.items + all->parked.count, bytes, size);
    all->parked.count += size;
}

/* Restores the tallies that the world has, and parks the rest. */
static void hand_out(keel_state *state, keel_parser *in)
{
    keel_properties *all = keel_properties_of(state);
    all->parked.count = all->parked_tallies.count = 0;
    keel_map_clear(&all->parked_by_name);
    saved_tally saved;
    for (const unsigned char *start = in->at;
         keel_parser_left(in) && parse_tally(in, &saved) == KEEL_OK; start = in->at) {
        keel_tally *tally = keel_tally_named(state, saved.name.text);
        if (tally)
            restore_tally(tally, &saved);
        else
            park(all, saved.name.text, start, (size_t)(in->at - start));
    }
}

keel_status keel_tally_adopt(keel_tally *tally)
{
    keel_properties *all = keel_properties_of(tally->watch->observer.state);
    uint32_t place;
    saved_tally saved;
    if (!find_parked(all, tally->name, &place, &saved))
        return KEEL_OK;
    KEEL_TRY(prepare_tally(tally, &saved));
    restore_tally(tally, &saved);
    keel_map_remove(&all->parked_by_name, keel_hash_text(tally->name), place);
    all->parked_tallies.items[place].size = 0;
    return KEEL_OK;
}

/* A restore leaves local values as they are, so their pending changes are still to be made. */
static bool keeps_its_values(const keel_watch *watch)
{
    const keel_value_observer *observer = &watch->observer;
    for (size_t i = 0; i < observer->sources.count; i++)
        if (!keel_storage_is_local(observer->sources.items[i].storage))
            return false;
    return !observer->state->verifying;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    for (size_t i = 0; i < state->storages.count; i++)
        keel_storage_void_ranks(state->storages.items[i]);
    const keel_properties *all = keel_properties_of(state);
    if (!all)
        return;
    for (size_t i = 0; i < all->indexes.count; i++)
        keel_value_observer_reset(all->indexes.items[i]);
    for (size_t i = 0; i < all->watches.count; i++) {
        keel_watch *watch = (keel_watch *)all->watches.items[i];
        if (keeps_its_values(watch))
            watch->observer.since = 0; /* The stamps of its dirty rows have been wound back. */
        else
            keel_value_observer_reset(&watch->observer);
        keel_retired_restore(&watch->retired);
    }
    for (size_t i = 0; i < all->tallies.count; i++)
        keel_tally_reset(all->tallies.items[i]);
    hand_out(state, &kept->in);
}

const keel_section keel_property_section = {
    .name = "properties",
    .version = 1,
    .save = save,
    .prepare = prepare,
    .restore = restore,
    .clone = keel_properties_clone,
};
