/* Creating indexes, and moving entities between their buckets. */
#include "property/index.h"

static const keel_allocator *allocator_of(const keel_index *index)
{
    return &index->observer.state->allocator;
}

static void leave_bucket(keel_index *index, uint32_t member)
{
    keel_index_entry *entry = &index->entries.items[member];
    keel_members *bucket = &index->buckets.items[entry->bucket - 1];
    if (index->level == KEEL_INDEX_FULL)
        keel_members_remove(&index->pool, bucket, member);
    else
        bucket->count--;
    if (!bucket->count)
        keel_table_remove(&index->keys, entry->bucket - 1);
    entry->bucket = 0;
}

static keel_status add_bucket(keel_index *index, const uint64_t *key, uint32_t *number)
{
    size_t end = keel_table_next_end(&index->keys);
    KEEL_TRY(keel_table_reserve(&index->keys, allocator_of(index), end));
    if (!KEEL_ARRAY_RESERVE(allocator_of(index), &index->buckets, end))
        return KEEL_ERROR_MEMORY;
    *number = keel_table_add(&index->keys, key);
    index->buckets.items[*number].count = 0;
    return KEEL_OK;
}

static keel_status join_bucket(keel_index *index, keel_entity entity, const uint64_t *key)
{
    uint32_t member = keel_entity_index(entity);
    if (!KEEL_ARRAY_RESERVE(allocator_of(index), &index->entries, (size_t)member + 1))
        return KEEL_ERROR_MEMORY;
    while (index->entries.count <= member)
        index->entries.items[index->entries.count++] = (keel_index_entry){0};
    uint32_t number = keel_table_find(&index->keys, key);
    if (number == KEEL_NO_KEY)
        KEEL_TRY(add_bucket(index, key, &number));
    keel_members *bucket = &index->buckets.items[number];
    if (index->level == KEEL_INDEX_FULL)
        KEEL_TRY(keel_members_add(&index->pool, allocator_of(index), bucket, member));
    else
        bucket->count++;
    index->entries.items[member] = (keel_index_entry){number + 1, keel_entity_generation(entity)};
    return KEEL_OK;
}

static void visit(keel_value_observer *observer, keel_entity entity)
{
    keel_index *index = (keel_index *)observer;
    if (index->broken)
        return;
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    bool belongs = keel_layout_read(&index->layout, entity, key);
    uint32_t member = keel_entity_index(entity);
    uint32_t bucket = member < index->entries.count ? index->entries.items[member].bucket : 0;
    if (bucket && belongs && keel_table_holds(&index->keys, bucket - 1, key))
        return;
    if (bucket)
        leave_bucket(index, member);
    if (belongs && join_bucket(index, entity, key) != KEEL_OK)
        index->broken = true;
}

static void rebuild(keel_value_observer *observer)
{
    keel_index *index = (keel_index *)observer;
    index->broken = false;
    index->entries.count = 0;
    keel_table_clear(&index->keys);
    keel_member_pool_clear(&index->pool);
    keel_value_observer_visit_all(observer);
}

static keel_status recover(keel_value_observer *observer)
{
    if (((keel_index *)observer)->broken)
        rebuild(observer);
    return KEEL_OK;
}

static void destroy(keel_value_observer *observer)
{
    keel_index *index = (keel_index *)observer;
    const keel_allocator *allocator = allocator_of(index);
    keel_table_release(&index->keys, allocator);
    KEEL_ARRAY_RELEASE(allocator, &index->buckets);
    KEEL_ARRAY_RELEASE(allocator, &index->entries);
    keel_member_pool_release(&index->pool, allocator);
    KEEL_FREE(allocator, keel_index, index, 1);
}

static const keel_value_observer_class index_class = {visit, rebuild, recover, destroy};

bool keel_index_is_ready(keel_index *index, const keel_ctx *ctx)
{
    if (index->broken && keel_value_observer_is_owned_by(&index->observer, ctx))
        rebuild(&index->observer);
    return keel_value_observer_catch_up(&index->observer, ctx) && !index->broken;
}

static bool is_same_layout(const keel_layout *a, const keel_layout *b)
{
    bool same = a->storage_count == b->storage_count && a->part_count == b->part_count;
    for (size_t i = 0; same && i < a->storage_count; i++)
        same = keel_layout_find_storage(b, a->storages[i]) < b->storage_count;
    for (size_t i = 0; same && i < a->part_count; i++)
        same = keel_layout_find_part(b, a, i) < b->part_count;
    return same;
}

static keel_status fill(keel_index *index, keel_value_observers *list)
{
    for (size_t i = 0; i < index->layout.storage_count; i++)
        KEEL_TRY(keel_value_observer_add_source(&index->observer, index->layout.storages[i]));
    rebuild(&index->observer);
    return index->broken ? KEEL_ERROR_MEMORY : keel_value_observer_start(&index->observer, list);
}

keel_status keel_index_start(keel_state *state, const keel_layout *layout, keel_index_level level)
{
    keel_properties *all = keel_properties_need(state);
    keel_index *index = all ? KEEL_NEW(&state->allocator, keel_index, 1) : NULL;
    if (!index)
        return KEEL_ERROR_MEMORY;
    keel_value_observers *list = &all->indexes;
    index->observer = (keel_value_observer){.class = &index_class, .state = state};
    index->level = level;
    index->layout = *layout;
    index->keys.width = layout->part_count;
    keel_status status = fill(index, list);
    if (status != KEEL_OK)
        keel_value_observer_end(&index->observer, list);
    return status;
}

keel_status keel_index_set(keel_world *world, keel_index_level level, const keel_type *kind,
                           const keel_key *keys, size_t key_count)
{
    KEEL_TRY(keel_world_check_idle(world, "set an index"));
    if ((unsigned)level > KEEL_INDEX_FULL)
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT, "%d is not an index level", level);
    keel_layout layout;
    KEEL_TRY(keel_layout_make(world, kind, keys, key_count, &layout));
    keel_properties *all = keel_properties_need(world->state);
    if (!all)
        return keel_ctx_record(world);
    keel_index *old = NULL;
    for (size_t i = 0; i < all->indexes.count; i++)
        if (is_same_layout(&((keel_index *)all->indexes.items[i])->layout, &layout))
            old = (keel_index *)all->indexes.items[i];
    if (old && old->level == level)
        return KEEL_OK;
    if (level != KEEL_INDEX_NONE)
        KEEL_TRY_IN(world, keel_index_start(world->state, &layout, level));
    if (old)
        keel_value_observer_end(&old->observer, &all->indexes);
    return KEEL_OK;
}
