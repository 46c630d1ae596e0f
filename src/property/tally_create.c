/* Creating, finding and freeing tallies. */
#include "base/check.h"
#include "property/spawn_counter.h"
#include "property/watch.h"
#include "types/path.h"

void keel_tally_free(keel_tally *tally)
{
    const keel_allocator *allocator = &tally->state->allocator;
    if (tally->counter)
        keel_spawn_counter_end(tally->counter);
    if (tally->index)
        keel_value_observer_end(&tally->index->observer);
    keel_tally_release_rows(tally);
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

/* Whether a key is one element of an array. A saved tally names whole fields, so it could not
 * describe that. */
static bool is_element(keel_key key)
{
    keel_path path;
    return key.field && keel_path_find(key.type, key.field, &path) == KEEL_OK &&
           path.kind == KEEL_PATH_DATUM && path.count != path.node->fields->count;
}

static const keel_type *counted_property(const keel_tally *tally)
{
    return tally->layout.storages[tally->slots[0]]->type;
}

static keel_status add_key(keel_world *world, keel_tally *tally, keel_key key)
{
    const keel_type_record *record = keel_type_record_of(key.type);
    if (!record)
        return keel_error_status();
    const keel_type *property = keel_type_made_old(record);
    bool old = property && tally->counted == KEEL_COUNTED_CHANGES &&
               (!tally->key_count || property == counted_property(tally));
    if (old)
        tally->old_type = &record->type;
    key.type = old ? property : &record->type;
    uint32_t slot;
    KEEL_TRY(keel_layout_add_key(world, &tally->layout, key, old, &slot));
    if (is_element(key))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "a tally's key cannot be %s.%s, which is one element of a field: name "
                         "the whole array, or derive a property from the element",
                         key.type->name, key.field);
    if (!tally->key_count && tally->counted == KEEL_COUNTED_CHANGES)
        tally->counted_parts = tally->layout.part_count;
    tally->slots[tally->key_count++] = (uint8_t)slot;
    return KEEL_OK;
}

static keel_status describe(keel_world *world, const keel_tally_desc *desc, keel_tally *tally)
{
    KEEL_TRY(keel_name_check(desc->name, "tally"));
    if ((unsigned)desc->counted > KEEL_COUNTED_MEMBERS)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "tally '%s' has `counted` %d, which is not a keel_counted", desc->name,
                         (int)desc->counted);
    if (desc->counted == KEEL_COUNTED_CHANGES && (!desc->keys || !desc->key_count))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "tally '%s' needs a key to count changes of",
                         desc->name);
    if (keel_tally_named(world->state, desc->name))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "there is a tally named '%s' already", desc->name);
    KEEL_TRY(keel_key_check_list(desc->keys, desc->key_count, "keys"));
    *tally = (keel_tally){.name = desc->name, .counted = desc->counted};
    KEEL_TRY(keel_layout_make(world, desc->kind, NULL, 0, &tally->layout));
    for (size_t i = 0; i < desc->key_count; i++)
        KEEL_TRY(add_key(world, tally, desc->keys[i]));
    return KEEL_OK;
}

/* Connects the tally to what updates it. On failure the caller removes the reads that this added to
 * the watch. */
static keel_status start_counting(keel_tally *tally)
{
    keel_watch *watch = tally->watch;
    if (tally->counted == KEEL_COUNTED_MEMBERS) {
        tally->index = keel_index_create(tally->state, &tally->layout, KEEL_INDEX_COUNT);
        return tally->index ? KEEL_OK : KEEL_ERROR_MEMORY;
    }
    if (!watch)
        return keel_spawn_counter_start(tally);
    keel_tally_choose_take(tally);
    for (size_t i = 0; i < tally->layout.storage_count; i++)
        KEEL_TRY(keel_value_observer_add_read(&watch->observer, tally->layout.storages[i]));
    return KEEL_ARRAY_RESERVE(&tally->state->allocator, &watch->tallies, watch->tallies.count + 1)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status add_to_world(keel_tally *tally)
{
    keel_properties *all = keel_properties_need(tally->state);
    const keel_allocator *allocator = &tally->state->allocator;
    if (!all || !KEEL_ARRAY_RESERVE(allocator, &all->tallies, all->tallies.count + 1))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_map_reserve(&all->tallies_by_name, allocator, all->tallies.count + 1));
    KEEL_TRY(start_counting(tally));
    KEEL_TRY(keel_tally_adopt(tally));
    keel_map_add(&all->tallies_by_name, allocator, keel_hash_text(tally->name),
                 (uint32_t)all->tallies.count);
    all->tallies.items[all->tallies.count++] = tally;
    if (tally->watch)
        tally->watch->tallies.items[tally->watch->tallies.count++] = tally;
    return KEEL_OK;
}

static keel_tally *create(keel_state *state, keel_watch *watch, const keel_tally *pattern)
{
    keel_tally *tally = KEEL_NEW(&state->allocator, keel_tally, 1);
    if (!tally)
        return NULL;
    *tally = (keel_tally){.state = state,
                          .counted = pattern->counted,
                          .watch = watch,
                          .name = keel_string_copy(&state->allocator, pattern->name),
                          .keys.width = pattern->layout.part_count,
                          .counted_parts = pattern->counted_parts,
                          .old_type = pattern->old_type,
                          .key_count = pattern->key_count,
                          .layout = pattern->layout};
    memcpy(tally->slots, pattern->slots, sizeof tally->slots);
    if (tally->name && add_to_world(tally) == KEEL_OK)
        return tally;
    keel_tally_free(tally);
    return NULL;
}

keel_tally *keel_tally_start(keel_world *world, const keel_tally *pattern)
{
    if (pattern->counted != KEEL_COUNTED_CHANGES)
        return create(world->state, NULL, pattern);
    keel_watch *watch;
    if (keel_watch_need(world, counted_property(pattern), &watch) != KEEL_OK)
        return NULL;
    size_t read_count = watch->observer.access.reads.count;
    keel_tally *tally = create(world->state, watch, pattern);
    if (!tally) {
        watch->observer.access.reads.count = read_count;
        keel_watch_end_if_unused(watch);
    }
    return tally;
}

keel_tally *keel_tally_create_from(keel_world *world, const keel_tally_desc *desc)
{
    if (keel_world_check_idle(world, "create a tally") != KEEL_OK)
        return NULL;
    keel_tally_desc ours;
    keel_tally pattern;
    keel_tally *tally = NULL;
    if (KEEL_DESC_READ(keel_tally_desc, key_count, &ours, desc) == KEEL_OK &&
        describe(world, &ours, &pattern) == KEEL_OK)
        tally = keel_tally_start(world, &pattern);
    if (!tally)
        keel_ctx_record(world);
    return tally;
}

keel_tally *keel_tally_create(keel_world *world, const char *name, const keel_type *kind,
                              const keel_key *keys, size_t key_count)
{
    keel_tally_desc desc = {sizeof desc, name, KEEL_COUNTED_CHANGES, kind, keys, key_count};
    return keel_tally_create_from(world, &desc);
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
