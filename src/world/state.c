/* Creating and destroying a world, and finding its storages and resources. */
#include "world/state.h"

#include "base/check.h"
#include "base/sort.h"
#include "storage/derived.h"
#include "storage/rows.h"
#include "world/deaths.h"
#include "world/despawn.h"
#include "world/hiding.h"

keel_world *keel_world_create(const keel_world_desc *desc)
{
    keel_world_desc options;
    keel_allocator allocator;
    if (KEEL_DESC_READ(keel_world_desc, auto_group, &options, desc) != KEEL_OK ||
        keel_allocator_choose(&allocator, options.allocator) != KEEL_OK)
        return NULL;
    if (!options.pool && options.threads > KEEL_MAX_THREADS) {
        keel_error_set(KEEL_ERROR_LIMIT, "a world has at most %d threads, not %u", KEEL_MAX_THREADS,
                       options.threads);
        return NULL;
    }
    keel_state *state = KEEL_NEW(&allocator, keel_state, 1);
    if (!state)
        return NULL;
    if (keel_arena_pool_init(&state->scratch) != KEEL_OK) {
        KEEL_FREE(&allocator, keel_state, state, 1);
        return NULL;
    }
    state->meter.source = allocator;
    atomic_init(&state->meter.given, sizeof *state);
    state->allocator = keel_meter_allocator(&state->meter);
    state->decay.due = 1;
    state->options = options;
    state->options.allocator = &state->meter.source;
    state->root.state = state;
    state->root.declared = &state->nothing_declared;
    state->root.mode = KEEL_MODE_ALL;
    state->root.scratch.pool = &state->scratch;
    state->root.tick = 1;
    state->root.slice.count = 1;
    if (keel_entities_init(&state->entities, &state->allocator) == KEEL_OK &&
        KEEL_ARRAY_PUSH(&state->allocator, &state->resources, (keel_resource){.name = "entities"}))
        return &state->root;
    keel_world_destroy(&state->root);
    return NULL;
}

keel_status keel_world_destroy(keel_world *world)
{
    if (!world)
        return KEEL_OK;
    KEEL_TRY(keel_world_check_idle(world, "destroy the world"));
    if (world->state->destroy_refusal)
        return KEEL_REFUSE(world, KEEL_ERROR_BUSY, "cannot destroy the world %s",
                           world->state->destroy_refusal);
    keel_state *state = world->state;
    keel_allocator allocator = state->allocator;
    keel_ctx_suspend(world);
    for (size_t slot = 0; slot < KEEL_EXTENSION_COUNT; slot++)
        if (state->extensions[slot].destroy)
            state->extensions[slot].destroy(state);
    keel_archetypes_destroy(state->archetypes);
    for (size_t i = 0; i < state->resources.count; i++) {
        keel_resource *resource = &state->resources.items[i];
        if (resource->storage && resource->storage->sources)
            keel_storage_destroy(resource->storage);
        else if (!resource->storage && i != KEEL_RESOURCE_ENTITIES)
            keel_string_release(&allocator, resource->name);
    }
    const keel_storages *ordered = keel_state_ordered(state);
    for (size_t i = 0; i < ordered->count; i++)
        keel_storage_destroy(ordered->items[i]);
    for (size_t i = 0; i < state->groups.count; i++)
        KEEL_FREE(&allocator, keel_group, state->groups.items[i], 1);
    keel_cascade_release(&state->cascade, &allocator);
    keel_arena_release(&world->scratch, &allocator);
    keel_arena_pool_release(&state->scratch, &allocator);
    keel_map_release(&state->resources_by_name, &allocator);
    KEEL_ARRAY_RELEASE(&allocator, &state->by_type);
    KEEL_ARRAY_RELEASE(&allocator, &state->storages);
    KEEL_ARRAY_RELEASE(&allocator, &state->ordered);
    KEEL_ARRAY_RELEASE(&allocator, &state->observed);
    KEEL_ARRAY_RELEASE(&allocator, &state->groups);
    KEEL_ARRAY_RELEASE(&allocator, &state->gaps);
    KEEL_ARRAY_RELEASE(&allocator, &state->resources);
    KEEL_ARRAY_RELEASE(&allocator, &state->entities.slots);
    const size_t own_size = sizeof *state;
    KEEL_ASSERT(keel_meter_held(&state->meter) == own_size);
    allocator = state->meter.source;
    KEEL_FREE(&allocator, keel_state, state, 1);
    return KEEL_OK;
}

/* The sources have storages already. */
static keel_status link_sources(const keel_state *state, keel_storage *storage)
{
    const keel_derivation *derivation = storage->record->derivation;
    keel_sources *sources = storage->sources = KEEL_NEW(storage->allocator, keel_sources, 1);
    if (!sources)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < derivation->formula.source_count; i++)
        sources->direct[i] = keel_state_find(state, derivation->sources[i]);
    for (size_t i = 0; i < derivation->stored_count; i++)
        sources->stored[i] = keel_state_find(state, derivation->stored[i]);
    return KEEL_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as KEEL_MAX_FORMULAS at most. */
keel_status keel_state_storage(keel_state *state, const keel_type *type, keel_storage **storage)
{
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_error_status();
    *storage = keel_state_find(state, &record->type);
    if (*storage)
        return KEEL_OK;
    const keel_formula *formula = record->type.formula;
    for (size_t i = 0; formula && i < formula->source_count; i++) {
        keel_storage *source;
        KEEL_TRY(keel_state_storage(state, formula->sources[i], &source));
    }
    const keel_allocator *allocator = &state->allocator;
    size_t id = record->type.id;
    if (!KEEL_ARRAY_RESERVE(allocator, &state->by_type, id + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &state->storages, state->storages.count + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &state->ordered, state->storages.count + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &state->resources, state->resources.count + 1))
        return KEEL_ERROR_MEMORY;
    keel_storage *created = keel_storage_create(record, allocator);
    if (!created)
        return KEEL_ERROR_MEMORY;
    created->hiding = &state->hiding;
    keel_status status = formula                                ? link_sources(state, created)
                         : record->type.flags & KEEL_TYPE_HIDES ? keel_hiding_add(state, created)
                                                                : KEEL_OK;
    if (status != KEEL_OK) {
        keel_storage_destroy(created);
        return status;
    }
    size_t place = state->storages.count;
    created->mark = 1U << (place % KEEL_MARK_SIDE) |
                    1U << (KEEL_MARK_SIDE + place / KEEL_MARK_SIDE % KEEL_MARK_SIDE);
    if (record->type.flags & KEEL_TYPE_MANAGED)
        state->managed_marks |= created->mark;
    created->resource = (uint32_t)state->resources.count;
    state->resources.items[state->resources.count++] =
        (keel_resource){.name = record->type.name, .storage = created};
    if (!formula)
        state->storages.items[state->storages.count++] = created;
    while (state->by_type.count <= id)
        state->by_type.items[state->by_type.count++] = NULL;
    if (strcmp(record->type.name, keel_deaths_type()->name) == 0)
        state->deaths = created;
    *storage = state->by_type.items[id] = created;
    return KEEL_OK;
}

keel_status keel_state_resource(keel_state *state, const char *name, uint32_t *resource)
{
    KEEL_TRY(keel_name_check(name, "resource"));
    uint64_t hash = keel_hash_text(name);
    keel_map_probe probe = keel_map_find(&state->resources_by_name, hash);
    while (keel_map_next(&probe, resource))
        if (strcmp(state->resources.items[*resource].name, name) == 0)
            return KEEL_OK;
    const keel_allocator *allocator = &state->allocator;
    KEEL_TRY(
        keel_map_reserve(&state->resources_by_name, allocator, state->resources_by_name.count + 1));
    if (!KEEL_ARRAY_RESERVE(allocator, &state->resources, state->resources.count + 1))
        return KEEL_ERROR_MEMORY;
    const char *copy = keel_string_copy(allocator, name);
    if (!copy)
        return KEEL_ERROR_MEMORY;
    *resource = (uint32_t)state->resources.count;
    state->resources.items[state->resources.count++] = (keel_resource){.name = copy};
    return keel_map_add(&state->resources_by_name, allocator, hash, *resource);
}

/* Where a storage is or belongs in `observed`. That is sorted by name, so that a flush visits it in
 * an order that does not depend on the order of first use. */
static size_t place_among(const keel_storages *observed, const keel_storage *storage)
{
    size_t at = 0;
    for (size_t end = observed->count; at < end;) {
        size_t middle = (at + end) / 2;
        if (strcmp(observed->items[middle]->type->name, storage->type->name) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

keel_status keel_state_observe(keel_state *state, keel_storage *storage)
{
    keel_storages *observed = &state->observed;
    size_t at = place_among(observed, storage);
    if (at < observed->count && observed->items[at] == storage)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, observed, observed->count + 1))
        return KEEL_ERROR_MEMORY;
    memmove((void *)(observed->items + at + 1), (void *)(observed->items + at),
            (observed->count++ - at) * sizeof(keel_storage *));
    observed->items[at] = storage;
    return KEEL_OK;
}

static bool is_in_use(const keel_channel *log)
{
    return log->readers.count || keel_channel_count(log) || log->outgrown;
}

static bool needs_observing(const keel_storage *storage)
{
    return storage->observers.count || is_in_use(&storage->events) ||
           is_in_use(&storage->removed) || is_in_use(&storage->deleted);
}

void keel_state_unobserve(keel_state *state, const keel_storage *storage)
{
    keel_storages *observed = &state->observed;
    size_t at = needs_observing(storage) ? observed->count : place_among(observed, storage);
    if (at < observed->count && observed->items[at] == storage)
        memmove((void *)(observed->items + at), (void *)(observed->items + at + 1),
                (--observed->count - at) * sizeof(keel_storage *));
}

void keel_state_review_observed(keel_state *state)
{
    keel_storages *observed = &state->observed;
    size_t kept = 0;
    for (size_t i = 0; i < observed->count; i++)
        if (needs_observing(observed->items[i]))
            observed->items[kept++] = observed->items[i];
    observed->count = kept;
}

keel_status keel_state_sync_observers(keel_state *state, uint64_t tick)
{
    for (size_t i = 0; i < state->observed.count; i++) {
        keel_storage *storage = state->observed.items[i];
        if (!state->in_local_run || keel_storage_is_local(storage))
            KEEL_TRY(keel_rows_sync_observers(storage, tick, NULL));
    }
    state->root.has_dirty_rows &= state->in_local_run;
    return KEEL_OK;
}

keel_status keel_world_sync_observers(keel_world *world)
{
    keel_access_mode mode = keel_ctx_suspend(world);
    keel_status status = keel_state_sync_observers(world->state, world->tick);
    world->mode = mode;
    return status;
}

static void tidy_log(const keel_state *state, keel_storage *storage, keel_channel *log)
{
    if (log->awaited.channel && !state->in_local_run && keel_channel_stop_awaiting_if_late(log))
        keel_storage_refresh(storage);
    keel_channel_trim(log, storage->allocator);
}

keel_status keel_state_end_flush(keel_state *state, uint64_t tick)
{
    bool all_needed = true;
    for (size_t i = 0; i < state->observed.count; i++) {
        keel_storage *storage = state->observed.items[i];
        tidy_log(state, storage, &storage->events);
        tidy_log(state, storage, &storage->removed);
        tidy_log(state, storage, &storage->deleted);
        all_needed &= needs_observing(storage);
    }
    if (!all_needed)
        keel_state_review_observed(state);
    return keel_state_sync_observers(state, tick);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(keel_storage *const *)a)->type->name, (*(keel_storage *const *)b)->type->name);
}

void keel_storages_sort(keel_storage **storages, size_t count)
{
    keel_sort_in_place((void *)storages, count, sizeof(keel_storage *), by_name);
}

static int hook_rank(const keel_type *type)
{
    return keel_type_is_single(type) ? 2 : type->role == KEEL_ROLE_EVENT;
}

int keel_types_compare_for_hooks(const keel_type *a, const keel_type *b)
{
    int ranks = hook_rank(a) - hook_rank(b);
    return ranks ? ranks : strcmp(a->name, b->name);
}

static int by_hook_order(const void *a, const void *b)
{
    return keel_types_compare_for_hooks((*(keel_storage *const *)a)->type,
                                        (*(keel_storage *const *)b)->type);
}

const keel_storages *keel_state_ordered(keel_state *state)
{
    keel_storages *ordered = &state->ordered;
    if (ordered->count == state->storages.count)
        return ordered;
    for (; ordered->count < state->storages.count; ordered->count++)
        ordered->items[ordered->count] = state->storages.items[ordered->count];
    keel_sort_in_place(ordered->items, ordered->count, sizeof(keel_storage *), by_hook_order);
    return ordered;
}

keel_status keel_state_sort_storages(const keel_state *state, keel_storages *sorted)
{
    *sorted = (keel_storages){0};
    if (!KEEL_ARRAY_RESERVE(&state->allocator, sorted, state->storages.count))
        return KEEL_ERROR_MEMORY;
    for (; sorted->count < state->storages.count; sorted->count++)
        sorted->items[sorted->count] = state->storages.items[sorted->count];
    keel_storages_sort(sorted->items, sorted->count);
    return KEEL_OK;
}

size_t keel_world_list_types(keel_ctx *ctx, const keel_type **types, size_t capacity)
{
    keel_storages sorted;
    if (keel_ctx_check_exclusive(ctx, "list the types") != KEEL_OK)
        return 0;
    if (!types || !capacity)
        return ctx->state->storages.count;
    if (keel_state_sort_storages(ctx->state, &sorted) != KEEL_OK) {
        keel_ctx_record(ctx);
        return 0;
    }
    for (size_t i = 0; i < sorted.count && i < capacity; i++)
        types[i] = sorted.items[i]->type;
    KEEL_ARRAY_RELEASE(&ctx->state->allocator, &sorted);
    return ctx->state->storages.count;
}
