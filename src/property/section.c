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
    if (all)
        keel_write_bytes(out, all->parked.items, all->parked.count);
    return KEEL_OK;
}

typedef struct saved_tally {
    keel_tally *tally; /* Null if the world has none of that name. */
    saved_keys keys;   /* Those of `tally`. */
    bool lost;
    size_t row_count;
    keel_parser rows;
} saved_tally;

static keel_status parse_tally(const keel_state *state, keel_parser *in, saved_tally *saved)
{
    keel_name name;
    keel_parse_name(in, &name);
    saved->lost = keel_parse_u8(in);
    uint64_t hash = keel_parse_u64(in);
    size_t width = keel_parse_u32(in);
    saved->row_count = keel_parse_u32(in);
    size_t row_size = (width + 1) * sizeof(uint64_t);
    if (width > KEEL_MAX_KEY_SCALARS || saved->row_count > keel_parser_left(in) / row_size)
        keel_parser_refuse(in, "tally '%s' has more rows or keys than bytes", name.text);
    const unsigned char *rows = keel_parse_bytes(in, saved->row_count * row_size);
    KEEL_TRY(in->status);
    saved->rows = keel_parser_of(rows, saved->row_count * row_size);
    saved->tally = keel_tally_named(state, name.text);
    if (!saved->tally)
        return KEEL_OK;
    describe_keys(saved->tally, &saved->keys);
    if (width != saved->tally->keys.width || hash != saved->keys.hash)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "tally '%s' was saved with other keys: rename it",
                         name.text);
    return KEEL_OK;
}

static keel_status make_room(keel_state *state, keel_parser *in)
{
    size_t size = keel_parser_left(in);
    for (saved_tally saved; keel_parser_left(in);) {
        KEEL_TRY(parse_tally(state, in, &saved));
        if (saved.tally)
            KEEL_TRY(keel_tally_reserve(saved.tally, saved.row_count));
        else if (!keel_properties_need(state) ||
                 !KEEL_ARRAY_RESERVE(&state->allocator, &keel_properties_of(state)->parked, size))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    KEEL_TRY(make_room(state, &kept->in));
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->watches.count; i++)
        KEEL_TRY(keel_watch_reserve((keel_watch *)all->watches.items[i], kept->slot_count));
    return KEEL_OK;
}

static void restore_tally(saved_tally *saved)
{
    keel_tally_reset(saved->tally);
    saved->tally->lost = saved->lost;
    for (size_t row = 0; row < saved->row_count; row++) {
        uint64_t key[KEEL_MAX_KEY_SCALARS];
        for (size_t i = 0; i < saved->tally->keys.width; i++)
            key[saved->keys.places[i]] = keel_parse_u64(&saved->rows);
        keel_tally_add(saved->tally, key, keel_parse_u64(&saved->rows));
    }
}

/* Restores the tallies that the world has, and parks the rest. `in` may be over the parked bytes.
 */
static void hand_out(keel_state *state, keel_parser *in)
{
    keel_bytes *parked = &keel_properties_of(state)->parked;
    parked->count = 0;
    saved_tally saved;
    for (const unsigned char *start = in->at;
         keel_parser_left(in) && parse_tally(state, in, &saved) == KEEL_OK; start = in->at) {
        if (saved.tally) {
            restore_tally(&saved);
        } else {
            memmove(parked->items + parked->count, start, (size_t)(in->at - start));
            parked->count += (size_t)(in->at - start);
        }
    }
}

keel_status keel_tally_adopt(keel_tally *tally)
{
    keel_state *state = tally->watch->observer.state;
    const keel_bytes *parked = &keel_properties_of(state)->parked;
    keel_parser in = keel_parser_of(parked->items, parked->count);
    KEEL_TRY(make_room(state, &in));
    in = keel_parser_of(parked->items, parked->count);
    hand_out(state, &in);
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->indexes.count; i++)
        keel_value_observer_reset(all->indexes.items[i]);
    for (size_t i = 0; all && i < all->watches.count; i++) {
        keel_watch *watch = (keel_watch *)all->watches.items[i];
        keel_value_observer_reset(&watch->observer);
        for (size_t k = 0; k < watch->tallies.count; k++)
            keel_tally_reset(watch->tallies.items[k]);
    }
    if (all)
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
