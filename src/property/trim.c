/* Measuring and trimming all that properties keep in a world. */
#include "property/trim.h"

#include "property/index.h"
#include "property/watch.h"

static keel_status trim_observers(const keel_value_observers *observers)
{
    for (size_t i = 0; i < observers->count; i++) {
        keel_value_observer *observer = observers->items[i];
        KEEL_ARRAY_RELEASE(&observer->state->allocator, &observer->order);
        KEEL_TRY(observer->class->trim(observer));
    }
    return KEEL_OK;
}

static keel_status trim_index_list(keel_properties *all, const keel_allocator *allocator)
{
    keel_value_observers *list = &all->indexes;
    if (list->count < list->capacity) {
        keel_value_observer **items =
            keel_resize(allocator, (void *)list->items, list->capacity, list->count,
                        sizeof(keel_value_observer *), KEEL_CACHE_LINE);
        if (!items)
            return KEEL_ERROR_MEMORY;
        *list = (keel_value_observers){items, list->count, list->count};
    }
    keel_map fitted = {0};
    KEEL_TRY(keel_map_reserve(&fitted, allocator, list->count));
    for (uint32_t i = 0; i < list->count; i++)
        keel_map_add(&fitted, allocator, keel_storage_key(((keel_index *)list->items[i])->anchor),
                     i);
    keel_map_release(&all->indexes_by_anchor, allocator);
    all->indexes_by_anchor = fitted;
    return KEEL_OK;
}

static void release_parked(keel_state *state, keel_properties *all)
{
    if (!all->parked_changes.count || all->parked_tick != state->root.tick)
        KEEL_ARRAY_RELEASE(&state->allocator, &all->parked_changes);
    if (all->parked_by_name.count)
        return;
    KEEL_ARRAY_RELEASE(&state->allocator, &all->parked);
    KEEL_ARRAY_RELEASE(&state->allocator, &all->parked_tallies);
    keel_map_release(&all->parked_by_name, &state->allocator);
}

static keel_status trim(keel_state *state, keel_properties *all)
{
    release_parked(state, all);
    KEEL_TRY(trim_observers(&all->indexes));
    KEEL_TRY(trim_observers(&all->watches));
    for (size_t i = 0; i < all->tallies.count; i++)
        KEEL_TRY(keel_tally_trim(all->tallies.items[i]));
    return trim_index_list(all, &state->allocator);
}

static size_t table_bytes(const keel_table *table)
{
    return KEEL_ARRAY_BYTES(&table->words) + keel_map_bytes(&table->map);
}

static size_t entries_bytes(const keel_entries *entries)
{
    return entries->capacity * keel_entries_cell_size(entries) + keel_map_bytes(&entries->places);
}

static size_t index_bytes(const keel_index *index)
{
    return sizeof *index + KEEL_ARRAY_BYTES(&index->observer.order) + table_bytes(&index->keys) +
           KEEL_ARRAY_BYTES(&index->buckets) + entries_bytes(&index->entries) +
           keel_member_pool_bytes(&index->pool) + KEEL_ARRAY_BYTES(&index->trees) +
           KEEL_ARRAY_BYTES(&index->sums.forks);
}

static size_t watch_bytes(const keel_watch *watch)
{
    return sizeof *watch + KEEL_ARRAY_BYTES(&watch->observer.order) + entries_bytes(&watch->known);
}

static size_t tally_bytes(const keel_tally *tally)
{
    return sizeof *tally + table_bytes(&tally->keys) + KEEL_ARRAY_BYTES(&tally->counts) +
           (tally->index ? index_bytes(tally->index) : 0);
}

void keel_properties_survey(keel_state *state, keel_survey *survey)
{
    keel_properties *all = keel_properties_of(state);
    survey->part = KEEL_MEMORY_PROPERTIES;
    if (survey->purpose == KEEL_SURVEY_TRIM)
        keel_survey_keep_failure(survey, trim(state, all));
    if (survey->purpose != KEEL_SURVEY_MEASURE)
        return;
    for (size_t i = 0; i < all->indexes.count; i++)
        keel_survey_count(survey, index_bytes((const keel_index *)all->indexes.items[i]));
    for (size_t i = 0; i < all->watches.count; i++)
        keel_survey_count(survey, watch_bytes((const keel_watch *)all->watches.items[i]));
    for (size_t i = 0; i < all->tallies.count; i++)
        keel_survey_count(survey, tally_bytes(all->tallies.items[i]));
}
