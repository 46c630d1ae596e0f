/* The hash tables of long lists of links: linear probing, with no tombstones. */
#include "relation/link_lookup.h"

#include "base/error.h"
#include "base/survey.h"

keel_link_lookup *keel_link_lookup_of(const keel_link_lists *lists, uint32_t owner)
{
    keel_map_probe probe = keel_map_find(&lists->lookup_places, keel_hash_number(owner));
    uint32_t place;
    return keel_map_next(&probe, &place) ? &lists->lookups.items[place] : NULL;
}

static size_t home_of(const keel_link_lookup *lookup, keel_entity other)
{
    return keel_hash_number(keel_entity_index(other)) & (lookup->slots.count - 1);
}

uint32_t *keel_link_lookup_slot(const keel_link_lookup *lookup, const keel_entity *list,
                                keel_entity other)
{
    size_t at = home_of(lookup, other);
    while (lookup->slots.items[at] && list[lookup->slots.items[at] - 1].bits != other.bits)
        at = (at + 1) & (lookup->slots.count - 1);
    return &lookup->slots.items[at];
}

void keel_link_lookup_remove(keel_link_lookup *lookup, const keel_entity *list, keel_entity other)
{
    uint32_t *slots = lookup->slots.items;
    size_t mask = lookup->slots.count - 1;
    size_t hole = (size_t)(keel_link_lookup_slot(lookup, list, other) - slots);
    /* Later entries of the cluster move back, unless that would put them before their home slot. */
    for (size_t at = (hole + 1) & mask; slots[at]; at = (at + 1) & mask) {
        if (((at - home_of(lookup, list[slots[at] - 1])) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole] = 0;
}

static size_t slots_for(size_t total)
{
    size_t count = KEEL_LONGEST_SCANNED_LIST;
    while (count / 4 * 3 < total)
        count *= 2;
    return count;
}

/* `lookup` has room for `count` slots. */
static void rebuild(const keel_link_lists *lists, keel_link_lookup *lookup, size_t count)
{
    const keel_link_head *head = keel_link_head_at(lists, lookup->owner);
    lookup->slots.count = count;
    memset(lookup->slots.items, 0, count * sizeof *lookup->slots.items);
    for (uint32_t place = 0; place < head->count; place++) {
        const keel_entity *list = lists->entities + head->start;
        *keel_link_lookup_slot(lookup, list, list[place]) = place + 1;
    }
}

keel_status keel_link_lookup_reserve(keel_link_lists *lists, uint32_t owner, size_t total)
{
    const keel_allocator *allocator = lists->allocator;
    keel_link_lookup *lookup = keel_link_lookup_of(lists, owner);
    if (lookup && lookup->slots.count / 4 * 3 >= total)
        return KEEL_OK;
    size_t place = lookup ? (size_t)(lookup - lists->lookups.items) : lists->lookup_places.count;
    KEEL_TRY(keel_map_reserve(&lists->lookup_places, allocator, place + 1));
    if (place == lists->lookups.count &&
        !KEEL_ARRAY_PUSH(allocator, &lists->lookups, (keel_link_lookup){0}))
        return KEEL_ERROR_MEMORY;
    lookup = &lists->lookups.items[place];
    size_t count = slots_for(total);
    if (!KEEL_ARRAY_RESERVE(allocator, &lookup->slots, count))
        return KEEL_ERROR_MEMORY;
    lookup->owner = owner;
    keel_map_put(&lists->lookup_places, keel_hash_number(owner), (uint32_t)place);
    rebuild(lists, lookup, count);
    return KEEL_OK;
}

void keel_link_lookup_retire(keel_link_lists *lists, uint32_t owner)
{
    keel_link_lookup *lookup = keel_link_lookup_of(lists, owner);
    if (!lookup)
        return;
    keel_link_lookup *last = &lists->lookups.items[lists->lookup_places.count - 1];
    keel_link_lookup retired = *lookup;
    *lookup = *last;
    keel_map_put(&lists->lookup_places, keel_hash_number(lookup->owner),
                 (uint32_t)(lookup - lists->lookups.items));
    *last = retired;
    keel_map_put(&lists->lookup_places, keel_hash_number(owner), UINT32_MAX);
}

size_t keel_link_lookups_bytes(const keel_link_lists *lists)
{
    size_t bytes = KEEL_ARRAY_BYTES(&lists->lookups) + keel_map_bytes(&lists->lookup_places);
    for (size_t i = 0; i < lists->lookups.count; i++)
        bytes += KEEL_ARRAY_BYTES(&lists->lookups.items[i].slots);
    return bytes;
}

keel_status keel_link_lookups_trim(keel_link_lists *lists)
{
    keel_survey survey = {.purpose = KEEL_SURVEY_TRIM, .allocator = lists->allocator};
    for (; lists->lookups.count > lists->lookup_places.count; lists->lookups.count--)
        KEEL_ARRAY_RELEASE(lists->allocator, &lists->lookups.items[lists->lookups.count - 1].slots);
    for (size_t i = 0; i < lists->lookups.count; i++) {
        keel_link_lookup *lookup = &lists->lookups.items[i];
        rebuild(lists, lookup, slots_for(keel_link_head_at(lists, lookup->owner)->count));
        KEEL_SURVEY_ARRAY(&survey, NULL, &lookup->slots);
    }
    KEEL_SURVEY_ARRAY(&survey, NULL, &lists->lookups);
    if (!lists->lookups.count)
        keel_map_release(&lists->lookup_places, lists->allocator);
    return survey.status;
}
