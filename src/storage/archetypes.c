/* The tables of archetype order: their memory, the types that take part, and the archetypes. */
#include "storage/archetypes.h"

#include "base/invariant.h"
#include "storage/group.h"

enum {
    /* Empty archetypes that are kept, so that a rare one allocates nothing. */
    SPARE_ARCHETYPES = 64
};

keel_archetypes *keel_archetypes_create(const keel_allocator *allocator)
{
    keel_archetypes *all = KEEL_NEW(allocator, keel_archetypes, 1);
    if (all)
        all->allocator = allocator;
    return all;
}

static void release_placement(keel_placement *placement, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &placement->blocks);
    KEEL_ARRAY_RELEASE(allocator, &placement->order);
    KEEL_ARRAY_RELEASE(allocator, &placement->spare);
    keel_bitset_release(&placement->breaks, allocator);
    keel_bitset_release(&placement->changed, allocator);
}

void keel_archetypes_destroy(keel_archetypes *all)
{
    if (!all)
        return;
    const keel_allocator *allocator = all->allocator;
    keel_archetypes_clear(all);
    for (size_t i = 0; i < KEEL_MAX_ARRANGED_TYPES; i++)
        release_placement(&all->placements[i], allocator);
    keel_numbers *lists[] = {&all->seats,  &all->members,  &all->touched, &all->seated,
                             &all->sealed, &all->unsealed, &all->emptied};
    for (size_t i = 0; i < sizeof lists / sizeof(keel_numbers *); i++)
        KEEL_ARRAY_RELEASE(allocator, lists[i]);
    KEEL_ARRAY_RELEASE(allocator, &all->blocks);
    KEEL_ARRAY_RELEASE(allocator, &all->list);
    KEEL_ARRAY_RELEASE(allocator, &all->moves);
    KEEL_ARRAY_RELEASE(allocator, &all->seatings);
    keel_map_release(&all->by_types, allocator);
    KEEL_FREE(allocator, keel_archetypes, all, 1);
}

static void survey_placement(keel_placement *placement, keel_survey *survey)
{
    if (survey->purpose == KEEL_SURVEY_TRIM && !placement->storage)
        release_placement(placement, survey->allocator);
    KEEL_SURVEY_SPARE(survey, &placement->spare);
    keel_survey_count(survey, KEEL_ARRAY_BYTES(&placement->blocks) +
                                  KEEL_ARRAY_BYTES(&placement->order) +
                                  (placement->breaks.word_count + placement->changed.word_count) *
                                      sizeof(uint64_t));
}

void keel_archetypes_survey(keel_archetypes *all, keel_survey *survey)
{
    if (!all || survey->purpose == KEEL_SURVEY_DECAY)
        return;
    for (size_t i = 0; i < KEEL_MAX_ARRANGED_TYPES; i++)
        survey_placement(&all->placements[i], survey);
    keel_numbers *spare[] = {&all->touched, &all->seated, &all->sealed, &all->unsealed,
                             &all->emptied};
    for (size_t i = 0; i < sizeof spare / sizeof(keel_numbers *); i++)
        KEEL_SURVEY_SPARE(survey, spare[i]);
    KEEL_SURVEY_SPARE(survey, &all->moves);
    KEEL_SURVEY_SPARE(survey, &all->seatings);
    KEEL_SURVEY_ARRAY(survey, NULL, &all->seats);
    keel_survey_count(survey, sizeof *all + KEEL_ARRAY_BYTES(&all->members) +
                                  KEEL_ARRAY_BYTES(&all->blocks) + KEEL_ARRAY_BYTES(&all->list) +
                                  keel_map_bytes(&all->by_types));
}

/* Makes a placement unused. It keeps its memory. */
static void detach(keel_placement *placement)
{
    keel_storage *storage = placement->storage;
    if (storage->placement == placement) {
        storage->placement = NULL;
        storage->features &= ~(unsigned)KEEL_FEATURE_ARRANGED;
    }
    keel_bitset_clear(&placement->changed);
    *placement =
        (keel_placement){.blocks = {placement->blocks.items, 0, placement->blocks.capacity},
                         .order = {placement->order.items, 0, placement->order.capacity},
                         .spare = placement->spare,
                         .breaks = placement->breaks,
                         .changed = placement->changed};
}

void keel_archetypes_clear(keel_archetypes *all)
{
    while (all->types)
        detach(keel_placement_take(all, &all->types));
    all->seats.count = all->members.count = all->blocks.count = all->list.count = 0;
    all->free_block = all->free_count = 0;
    all->waited = 0;
    keel_map_clear(&all->by_types);
}

bool keel_storage_may_be_arranged(const keel_storage *storage)
{
    return storage->type->role == KEEL_ROLE_COMPONENT &&
           !(storage->type->flags & KEEL_TYPE_LOCAL) && !storage->keep_order &&
           storage->groups.count == storage->excluding_groups;
}

static keel_status reserve_placement(keel_placement *placement, const keel_allocator *allocator,
                                     size_t total)
{
    if (total <= placement->blocks.count)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(allocator, &placement->blocks, total))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_bitset_reserve(&placement->changed, allocator, placement->blocks.capacity));
    memset(placement->blocks.items + placement->blocks.count, 0,
           (total - placement->blocks.count) * sizeof *placement->blocks.items);
    placement->blocks.count = total;
    return KEEL_OK;
}

keel_status keel_archetypes_reserve_blocks(keel_archetypes *all, size_t total)
{
    if (total > KEEL_MAX_BLOCKS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "arranging the rows would pass the limit of %d blocks",
                         KEEL_MAX_BLOCKS);
    if (!KEEL_ARRAY_RESERVE(all->allocator, &all->blocks, total) ||
        !KEEL_ARRAY_RESERVE(all->allocator, &all->members, total * KEEL_BLOCK_ROWS))
        return KEEL_ERROR_MEMORY;
    for (uint64_t left = all->types; left;)
        KEEL_TRY(reserve_placement(keel_placement_take(all, &left), all->allocator, total));
    if (!all->blocks.count)
        all->blocks.items[all->blocks.count++] = (keel_block){0};
    return KEEL_OK;
}

keel_status keel_placement_open(keel_placement *placement, keel_archetypes *all,
                                keel_storage *storage)
{
    KEEL_TRY(keel_storage_require_pages(storage));
    KEEL_TRY(keel_archetypes_reserve_blocks(all, all->blocks.count ? all->blocks.count : 1));
    KEEL_TRY(reserve_placement(placement, all->allocator, all->blocks.count));
    placement->all = all;
    placement->storage = storage;
    placement->bit = (uint64_t)1 << (placement - all->placements);
    all->types |= placement->bit;
    return KEEL_OK;
}

void keel_placement_attach(keel_placement *placement)
{
    placement->storage->placement = placement;
    placement->storage->features |= KEEL_FEATURE_ARRANGED;
}

keel_status keel_archetypes_add_type(keel_archetypes *all, keel_storage *storage)
{
    KEEL_ASSERT(~all->types && !storage->placement && keel_storage_may_be_arranged(storage));
    uint64_t unused = ~all->types;
    keel_placement *placement = keel_placement_take(all, &unused);
    KEEL_TRY(keel_placement_open(placement, all, storage));
    keel_placement_attach(placement);
    return KEEL_OK;
}

static uint64_t hash_types(uint64_t types)
{
    return ((types ^ types >> 32) * 0x9e3779b97f4a7c15U) >> 32;
}

bool keel_archetypes_look_up(const keel_archetypes *all, uint64_t types, uint32_t *number)
{
    keel_map_probe probe = keel_map_find(&all->by_types, hash_types(types));
    while (keel_map_next(&probe, number))
        if (all->list.items[*number].types == types)
            return true;
    return false;
}

void keel_archetypes_index(keel_archetypes *all)
{
    keel_map_clear(&all->by_types);
    for (uint32_t i = 0, twin; i < all->list.count; i++) {
        keel_archetype *archetype = &all->list.items[i];
        archetype->retired |=
            !archetype->types || keel_archetypes_look_up(all, archetype->types, &twin);
        if (!archetype->retired)
            (void)keel_map_add(&all->by_types, all->allocator, hash_types(archetype->types), i);
    }
}

void keel_archetypes_remove_type(keel_archetypes *all, keel_storage *storage)
{
    uint64_t bit = storage->placement->bit;
    detach(storage->placement);
    all->types &= ~bit;
    for (size_t i = 0; i < all->list.count; i++)
        all->list.items[i].types &= ~bit;
    if (all->types)
        keel_archetypes_index(all);
    else
        keel_archetypes_clear(all);
}

keel_status keel_archetypes_find(keel_archetypes *all, uint64_t types, uint32_t *number)
{
    if (keel_archetypes_look_up(all, types, number))
        return KEEL_OK;
    *number = (uint32_t)all->list.count;
    KEEL_TRY(keel_map_reserve(&all->by_types, all->allocator, all->list.count + 1));
    if (!KEEL_ARRAY_PUSH(all->allocator, &all->list, (keel_archetype){.types = types}))
        return KEEL_ERROR_MEMORY;
    return keel_map_add(&all->by_types, all->allocator, hash_types(types), *number);
}

size_t keel_archetypes_sweep(keel_archetypes *all)
{
    size_t used = 0;
    for (size_t i = 0; i < all->list.count; i++)
        used += all->list.items[i].last_block != 0;
    if (all->list.count <= 2 * used + SPARE_ARCHETYPES)
        return used;
    uint32_t kept = 0;
    for (size_t i = 0; i < all->list.count; i++) {
        keel_archetype archetype = all->list.items[i];
        for (uint32_t at = archetype.last_block; at; at = all->blocks.items[at].previous)
            all->blocks.items[at].archetype = kept;
        if (archetype.last_block)
            all->list.items[kept++] = archetype;
    }
    all->list.count = kept;
    keel_archetypes_index(all);
    return used;
}

size_t keel_archetype_count(const keel_archetypes *all, const keel_archetype *archetype)
{
    size_t count = 0;
    for (uint32_t at = archetype->last_block; at; at = all->blocks.items[at].previous)
        count += all->blocks.items[at].count;
    return count;
}
