/* Creating indexes, and moving entities between their buckets. */
#include "property/index.h"

static const keel_allocator *allocator_of(const keel_index *index)
{
    return &index->observer.state->allocator;
}

static void leave_bucket(keel_index *index, uint32_t member, uint32_t number)
{
    keel_members *bucket = &index->buckets.items[number];
    if (index->level == KEEL_INDEX_FULL)
        keel_members_remove(&index->pool, bucket, member);
    else
        bucket->count--;
    if (index->level == KEEL_INDEX_WEIGHTED)
        keel_sum_set(&index->sums, NULL, &index->trees.items[number], member, 0);
    if (!bucket->count)
        keel_table_remove(&index->keys, number);
}

static keel_status add_bucket(keel_index *index, const uint64_t *key, uint32_t *number)
{
    size_t end = keel_table_next_end(&index->keys);
    KEEL_TRY(keel_table_reserve(&index->keys, allocator_of(index), end));
    if (!KEEL_ARRAY_RESERVE(allocator_of(index), &index->buckets, end))
        return KEEL_ERROR_MEMORY;
    bool weighted = index->level == KEEL_INDEX_WEIGHTED;
    if (weighted && !KEEL_ARRAY_RESERVE(allocator_of(index), &index->trees, end))
        return KEEL_ERROR_MEMORY;
    *number = keel_table_add(&index->keys, key);
    if (weighted)
        index->trees.items[*number] = (keel_sum){0};
    index->buckets.items[*number].count = 0;
    return KEEL_OK;
}

static bool is_weight_stale(const keel_index *index, const keel_index_entry *entry,
                            const uint64_t *key)
{
    return index->level == KEEL_INDEX_WEIGHTED &&
           memcmp(entry + 1, &key[index->keys.width], sizeof *key) != 0;
}

static keel_status set_weight(keel_index *index, uint32_t member, keel_index_entry *entry,
                              const uint64_t *key)
{
    size_t last = index->keys.width;
    memcpy(entry + 1, &key[last], sizeof *key);
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the layout has this part too. */
    double number = keel_key_part_number(index->layout.parts[last], key[last]);
    return keel_sum_set(&index->sums, allocator_of(index), &index->trees.items[entry->bucket],
                        member, keel_as_weight(number));
}

static keel_status join_bucket(keel_index *index, keel_entity entity, keel_index_entry *entry,
                               const uint64_t *key)
{
    uint32_t member = keel_entity_index(entity);
    if (!entry)
        entry =
            (keel_index_entry *)keel_entries_insert(&index->entries, allocator_of(index), member);
    if (!entry)
        return KEEL_ERROR_MEMORY;
    uint32_t number = keel_table_find(&index->keys, key);
    if (number == KEEL_NO_KEY)
        KEEL_TRY(add_bucket(index, key, &number));
    keel_members *bucket = &index->buckets.items[number];
    if (index->level == KEEL_INDEX_FULL)
        KEEL_TRY(keel_members_add(&index->pool, allocator_of(index), bucket, member));
    else
        bucket->count++;
    *entry = (keel_index_entry){number, keel_entity_generation(entity)};
    return index->level == KEEL_INDEX_WEIGHTED ? set_weight(index, member, entry, key) : KEEL_OK;
}

/* False if the entity belongs in no bucket. */
KEEL_INLINE_ bool read_key(const keel_index *index, keel_entity entity, uint64_t *key)
{
    return keel_layout_read(&index->layout, entity, key) &&
           !keel_layout_hides(&index->layout, entity);
}

static void visit(keel_value_observer *observer, keel_entity entity)
{
    keel_index *index = (keel_index *)observer;
    if (index->broken)
        return;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    bool belongs = read_key(index, entity, key);
    uint32_t member = keel_entity_index(entity);
    keel_index_entry *entry = keel_index_entry_of(index, member);
    if (entry && belongs && keel_table_holds(&index->keys, entry->bucket, key)) {
        if (is_weight_stale(index, entry, key))
            index->broken = set_weight(index, member, entry, key) != KEEL_OK;
        return;
    }
    if (entry)
        leave_bucket(index, member, entry->bucket);
    if (belongs)
        index->broken = join_bucket(index, entity, entry, key) != KEEL_OK;
    else if (entry)
        keel_entries_remove(&index->entries, member);
}

static bool is_stale(const keel_value_observer *observer, keel_entity entity)
{
    const keel_index *index = (const keel_index *)observer;
    if (index->broken)
        return false;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    const keel_index_entry *entry = keel_index_entry_of(index, keel_entity_index(entity));
    if (!read_key(index, entity, key))
        return entry != NULL;
    return !entry || !keel_table_holds(&index->keys, entry->bucket, key) ||
           is_weight_stale(index, entry, key);
}

static void rebuild(keel_value_observer *observer)
{
    keel_index *index = (keel_index *)observer;
    index->broken = false;
    keel_entries_clear(&index->entries);
    keel_table_clear(&index->keys);
    keel_member_pool_clear(&index->pool);
    index->sums.forks.count = index->sums.first_free = 0;
    keel_value_observer_forget_hashes(observer);
    keel_value_observer_visit_all(observer, visit);
}

static keel_status recover(keel_value_observer *observer)
{
    if (((keel_index *)observer)->broken)
        rebuild(observer);
    return KEEL_OK;
}

static void release_contents(keel_index *index)
{
    const keel_allocator *allocator = allocator_of(index);
    keel_table_release(&index->keys, allocator);
    KEEL_ARRAY_RELEASE(allocator, &index->buckets);
    keel_entries_release(&index->entries, allocator);
    keel_member_pool_release(&index->pool, allocator);
    KEEL_ARRAY_RELEASE(allocator, &index->trees);
    KEEL_ARRAY_RELEASE(allocator, &index->sums.forks);
}

/* Free keys and nodes are scattered among those in use, so only a rebuild reclaims them. */
static keel_status trim(keel_value_observer *observer)
{
    keel_index *index = (keel_index *)observer;
    release_contents(index);
    rebuild(observer);
    return index->broken ? KEEL_ERROR_MEMORY
                         : keel_entries_trim(&index->entries, allocator_of(index));
}

static void destroy(keel_value_observer *observer)
{
    keel_index *index = (keel_index *)observer;
    release_contents(index);
    KEEL_FREE(allocator_of(index), keel_index, index, 1);
}

static const keel_value_observer_class index_class = {.visit = visit,
                                                      .is_stale = is_stale,
                                                      .rebuild = rebuild,
                                                      .recover = recover,
                                                      .trim = trim,
                                                      .destroy = destroy,
                                                      .skips_hidden = true};

keel_index *keel_index_walk_next(keel_index_walk *walk)
{
    for (;;) {
        for (uint32_t place; walk->slots_begun && keel_map_next(&walk->probe, &place);) {
            keel_index *index = (keel_index *)walk->all->indexes.items[place];
            if (index->anchor == walk->layout->storages[walk->slots_begun - 1])
                return index;
        }
        if (walk->slots_begun == walk->layout->storage_count)
            return NULL;
        walk->probe = keel_map_find(&walk->all->indexes_by_anchor,
                                    keel_storage_key(walk->layout->storages[walk->slots_begun++]));
    }
}

bool keel_index_is_ready(keel_index *index, const keel_ctx *ctx)
{
    if (index->broken && keel_value_observer_is_owned_by(&index->observer, ctx))
        rebuild(&index->observer);
    return keel_value_observer_catch_up(&index->observer, ctx) && !index->broken;
}

/* Whether `a` has every type and part of `b`. */
static bool covers(const keel_layout *a, const keel_layout *b)
{
    bool has = true;
    for (size_t i = 0; has && i < b->storage_count; i++)
        has = keel_layout_find_storage(a, b->storages[i]) < a->storage_count;
    for (size_t i = 0; has && i < b->part_count; i++)
        has = keel_layout_find_part(a, b, i) < a->part_count;
    return has;
}

static keel_status fill(keel_index *index)
{
    /* Choosing the storage with the fewest observers keeps each anchor's list short, even if all
     * indexes have one kind. */
    index->anchor = index->layout.storages[0];
    for (size_t i = 0; i < index->layout.storage_count; i++) {
        keel_storage *storage = index->layout.storages[i];
        if (storage->dirty.value_observers <= index->anchor->dirty.value_observers)
            index->anchor = storage;
        KEEL_TRY(keel_value_observer_add_source(&index->observer, storage));
    }
    rebuild(&index->observer);
    return index->broken ? KEEL_ERROR_MEMORY : keel_value_observer_start(&index->observer);
}

keel_index *keel_index_create(keel_state *state, const keel_layout *layout, keel_index_level level)
{
    keel_index *index = KEEL_NEW(&state->allocator, keel_index, 1);
    if (!index)
        return NULL;
    index->observer = (keel_value_observer){.class = &index_class, .state = state};
    index->level = level;
    index->layout = *layout;
    bool weighted = level == KEEL_INDEX_WEIGHTED;
    index->keys.width = layout->part_count - weighted;
    index->entries.size = sizeof(keel_index_entry) + (weighted ? sizeof(uint64_t) : 0);
    if (fill(index) == KEEL_OK)
        return index;
    keel_value_observer_end(&index->observer);
    return NULL;
}

static void drop(keel_index *index, keel_properties *all)
{
    keel_map *map = &all->indexes_by_anchor;
    keel_index *last = (keel_index *)all->indexes.items[--all->indexes.count];
    keel_map_remove(map, keel_storage_key(index->anchor), index->place);
    if (last != index) {
        keel_map_remove(map, keel_storage_key(last->anchor), last->place);
        last->place = index->place;
        keel_map_add(map, allocator_of(index), keel_storage_key(last->anchor), last->place);
        all->indexes.items[last->place] = &last->observer;
    }
    keel_value_observer_end(&index->observer);
}

keel_status keel_index_start(keel_state *state, const keel_layout *layout, keel_index_level level)
{
    keel_properties *all = keel_properties_need(state);
    if (!all || !KEEL_ARRAY_RESERVE(&state->allocator, &all->indexes, all->indexes.count + 1))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_map_reserve(&all->indexes_by_anchor, &state->allocator, all->indexes.count + 1));
    keel_index *index = keel_index_create(state, layout, level);
    if (!index)
        return KEEL_ERROR_MEMORY;
    index->place = (uint32_t)all->indexes.count;
    keel_map_add(&all->indexes_by_anchor, &state->allocator, keel_storage_key(index->anchor),
                 index->place);
    all->indexes.items[all->indexes.count++] = &index->observer;
    return KEEL_OK;
}

/* The index that one of this level would replace. KEEL_INDEX_NONE replaces any on the same keys. */
static keel_index *find_old(const keel_properties *all, const keel_layout *layout,
                            keel_index_level level)
{
    keel_index_walk walk = {.all = all, .layout = layout};
    for (keel_index *old; (old = keel_index_walk_next(&walk));) {
        if (!covers(&old->layout, layout) || !covers(layout, &old->layout))
            continue;
        if (level == KEEL_INDEX_WEIGHTED
                ? old->layout.part_count == layout->part_count &&
                      keel_index_is_weighted_by(old, layout, layout->parts[layout->part_count - 1])
                : level == KEEL_INDEX_NONE || old->level != KEEL_INDEX_WEIGHTED)
            return old;
    }
    return NULL;
}

static keel_status make_layout(keel_world *world, keel_index_level level, const keel_type *kind,
                               const keel_key *keys, size_t key_count, keel_layout *layout)
{
    if (level != KEEL_INDEX_WEIGHTED)
        return keel_layout_make(world, kind, keys, key_count, layout);
    if (!keys || !key_count)
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT,
                           "a weighted index needs the weight as its last key");
    KEEL_TRY(keel_layout_make(world, kind, keys, key_count - 1, layout));
    if (layout->part_count == KEEL_MAX_KEY_SCALARS)
        return KEEL_REFUSE(world, KEEL_ERROR_LIMIT,
                           "with its weight, an index has more than %d scalars",
                           KEEL_MAX_KEY_SCALARS);
    return keel_layout_add_weight(world, layout, keys[key_count - 1],
                                  &layout->parts[layout->part_count++]);
}

keel_status keel_index_set(keel_world *world, keel_index_level level, const keel_type *kind,
                           const keel_key *keys, size_t key_count)
{
    KEEL_TRY(keel_world_check_idle(world, "set an index"));
    if ((unsigned)level > KEEL_INDEX_WEIGHTED)
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT, "%d is not an index level", level);
    keel_layout layout;
    KEEL_TRY(make_layout(world, level, kind, keys, key_count, &layout));
    keel_properties *all = keel_properties_need(world->state);
    if (!all)
        return keel_ctx_record(world);
    keel_index *old = find_old(all, &layout, level);
    if (old && old->level == level)
        return KEEL_OK;
    if (level != KEEL_INDEX_NONE)
        KEEL_TRY_IN(world, keel_index_start(world->state, &layout, level));
    for (; old; old = level == KEEL_INDEX_NONE ? find_old(all, &layout, level) : NULL)
        drop(old, all);
    return KEEL_OK;
}
