/* Properties in snapshots. Only tallies are saved: censuses, indexes and watches follow from the
 * rows. */
#include "property/section.h"

#include "property/clone.h"
#include "property/saved_tally.h"

enum {
    SECTION_VERSION = 3
};

/* How a tally's keys are saved. */
typedef struct saved_keys {
    keel_key_list list;
    /* For each saved word, its position in the tally's own key. */
    uint32_t places[KEEL_MAX_KEY_SCALARS];
} saved_keys;

static void describe_keys(const keel_tally *tally, saved_keys *keys)
{
    keel_key_list_of(tally, &keys->list);
    memset(keys->places, 0, sizeof keys->places);
    uint32_t *next = keys->places;
    for (size_t i = 0; i < keys->list.count; i++) {
        uint32_t place = keys->list.items[i].place;
        for (keel_key_parts parts = {&keys->list.items[i].field, 0}; keel_key_parts_left(&parts);
             keel_key_parts_next(&parts))
            *next++ = place++;
    }
}

static void save_tally(const keel_tally *tally, keel_writer *out)
{
    saved_keys keys;
    describe_keys(tally, &keys);
    keel_saved_tally_begin(out, tally->name, tally->lost, &keys.list, tally->keys.end);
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
    for (size_t i = 0; all && i < all->tallies.count; i++)
        if (all->tallies.items[i]->counter)
            save_tally(all->tallies.items[i], out);
    for (size_t i = 0; all && i < all->parked_tallies.count; i++) {
        keel_parked_tally parked = all->parked_tallies.items[i];
        keel_write_bytes(out, all->parked.items + parked.start, parked.size);
    }
    return KEEL_OK;
}

static keel_status prepare_tally(keel_tally *tally, const keel_saved_tally *saved)
{
    saved_keys keys;
    describe_keys(tally, &keys);
    if (saved->counted != tally->counted)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "tally '%s' counted something else when it was saved: rename it",
                         tally->name);
    if (saved->width != tally->keys.width || saved->hash != keel_key_list_hash(&keys.list))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "tally '%s' was saved with other keys: rename it",
                         tally->name);
    return keel_tally_reserve(tally, saved->row_count);
}

static keel_status prepare_tallies(keel_state *state, keel_parser *in)
{
    size_t size = keel_parser_left(in);
    size_t unclaimed = 0;
    for (keel_saved_tally saved; keel_parser_left(in);) {
        KEEL_TRY(keel_saved_tally_parse(in, SECTION_VERSION, &saved));
        keel_tally *tally = keel_tally_named(state, saved.name.text);
        if (tally)
            KEEL_TRY(prepare_tally(tally, &saved));
        unclaimed += !tally;
    }
    if (!unclaimed)
        return KEEL_OK;
    keel_properties *all = keel_properties_need(state);
    if (!all || !KEEL_ARRAY_RESERVE(&state->allocator, &all->parked, size) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &all->parked_tallies, unclaimed))
        return KEEL_ERROR_MEMORY;
    return keel_map_reserve(&all->parked_by_name, &state->allocator, unclaimed);
}

/* An upper bound on the number of entities that will have a watch's property. */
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

static void restore_tally(keel_tally *tally, keel_saved_tally *saved)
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
                        keel_saved_tally *saved)
{
    keel_map_probe probe = keel_map_find(&all->parked_by_name, keel_hash_text(name));
    while (keel_map_next(&probe, place)) {
        keel_parked_tally parked = all->parked_tallies.items[*place];
        keel_parser in = keel_parser_of(all->parked.items + parked.start, parked.size);
        if (keel_saved_tally_parse(&in, SECTION_VERSION, saved) == KEEL_OK &&
            strcmp(saved->name.text, name) == 0)
            return true;
    }
    return false;
}

/* Keeps a saved tally until one of its name is created. Only a damaged file repeats a name, and the
 * first wins. */
static void park(keel_properties *all, const char *name, const unsigned char *bytes, size_t size)
{
    uint32_t place;
    keel_saved_tally earlier;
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
    keel_saved_tally saved;
    for (const unsigned char *start = in->at;
         keel_parser_left(in) && keel_saved_tally_parse(in, SECTION_VERSION, &saved) == KEEL_OK;
         start = in->at) {
        keel_tally *tally = keel_tally_named(state, saved.name.text);
        if (tally)
            restore_tally(tally, &saved);
        else
            park(all, saved.name.text, start, (size_t)(in->at - start));
    }
}

keel_status keel_tally_adopt(keel_tally *tally)
{
    keel_properties *all = keel_properties_of(tally->state);
    uint32_t place;
    keel_saved_tally saved;
    if (!find_parked(all, tally->name, &place, &saved))
        return KEEL_OK;
    KEEL_TRY(prepare_tally(tally, &saved));
    restore_tally(tally, &saved);
    keel_map_remove(&all->parked_by_name, keel_hash_text(tally->name), place);
    all->parked_tallies.items[place].size = 0;
    return KEEL_OK;
}

/* A restore leaves local values as they are, so their pending changes stay pending. */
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
        keel_storage_invalidate_ranks(state->storages.items[i]);
    const keel_properties *all = keel_properties_of(state);
    if (!all)
        return;
    for (size_t i = 0; i < all->indexes.count; i++)
        keel_value_observer_reset(all->indexes.items[i]);
    for (size_t i = 0; i < all->watches.count; i++) {
        keel_watch *watch = (keel_watch *)all->watches.items[i];
        if (keeps_its_values(watch))
            watch->observer.since = 0; /* The restore has lowered the stamps of its dirty rows. */
        else
            keel_value_observer_reset(&watch->observer);
        keel_retired_restore(&watch->retired);
    }
    for (size_t i = 0; i < all->tallies.count; i++) {
        keel_tally_reset(all->tallies.items[i]);
        if (all->tallies.items[i]->index)
            keel_value_observer_reset(&all->tallies.items[i]->index->observer);
    }
    hand_out(state, &kept->in);
}

const keel_section keel_property_section = {
    .name = "properties",
    .version = SECTION_VERSION,
    .save = save,
    .upgrade = keel_tallies_upgrade,
    .prepare = prepare,
    .restore = restore,
    .clone = keel_properties_clone,
};
