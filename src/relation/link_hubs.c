/* The hash tables of long lists of links: linear probing, with no tombstones. */
#include "relation/link_hubs.h"

#include "base/error.h"
#include "base/survey.h"

keel_link_hub *keel_link_hub_of(const keel_link_lists *lists, uint32_t owner)
{
    keel_map_probe probe = keel_map_find(&lists->hub_places, keel_hash_number(owner));
    uint32_t place;
    return keel_map_next(&probe, &place) ? &lists->hubs.items[place] : NULL;
}

static size_t home_of(const keel_link_hub *hub, keel_entity other)
{
    return keel_hash_number(keel_entity_index(other)) & (hub->slots.count - 1);
}

uint32_t *keel_link_hub_slot(const keel_link_hub *hub, const keel_entity *list, keel_entity other)
{
    size_t at = home_of(hub, other);
    while (hub->slots.items[at] && list[hub->slots.items[at] - 1].bits != other.bits)
        at = (at + 1) & (hub->slots.count - 1);
    return &hub->slots.items[at];
}

void keel_link_hub_remove(keel_link_hub *hub, const keel_entity *list, keel_entity other)
{
    uint32_t *slots = hub->slots.items;
    size_t mask = hub->slots.count - 1;
    size_t hole = (size_t)(keel_link_hub_slot(hub, list, other) - slots);
    /* Later entries of the cluster move back, unless that would put them before their home. */
    for (size_t at = (hole + 1) & mask; slots[at]; at = (at + 1) & mask) {
        if (((at - home_of(hub, list[slots[at] - 1])) & mask) >= ((at - hole) & mask)) {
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

/* The hub has room for `count` slots. */
static void rebuild(const keel_link_lists *lists, keel_link_hub *hub, size_t count)
{
    const keel_link_head *head = keel_link_head_at(lists, hub->owner);
    hub->slots.count = count;
    memset(hub->slots.items, 0, count * sizeof *hub->slots.items);
    for (uint32_t place = 0; place < head->count; place++) {
        const keel_entity *list = lists->entities + head->start;
        *keel_link_hub_slot(hub, list, list[place]) = place + 1;
    }
}

keel_status keel_link_hub_reserve(keel_link_lists *lists, uint32_t owner, size_t total)
{
    const keel_allocator *allocator = lists->allocator;
    keel_link_hub *hub = keel_link_hub_of(lists, owner);
    if (hub && hub->slots.count / 4 * 3 >= total)
        return KEEL_OK;
    size_t place = hub ? (size_t)(hub - lists->hubs.items) : lists->hub_places.count;
    KEEL_TRY(keel_map_reserve(&lists->hub_places, allocator, place + 1));
    if (place == lists->hubs.count && !KEEL_ARRAY_PUSH(allocator, &lists->hubs, (keel_link_hub){0}))
        return KEEL_ERROR_MEMORY;
    hub = &lists->hubs.items[place];
    size_t count = slots_for(total);
    if (!KEEL_ARRAY_RESERVE(allocator, &hub->slots, count))
        return KEEL_ERROR_MEMORY;
    hub->owner = owner;
    keel_map_put(&lists->hub_places, keel_hash_number(owner), (uint32_t)place);
    rebuild(lists, hub, count);
    return KEEL_OK;
}

void keel_link_hub_retire(keel_link_lists *lists, uint32_t owner)
{
    keel_link_hub *hub = keel_link_hub_of(lists, owner);
    if (!hub)
        return;
    keel_link_hub *last = &lists->hubs.items[lists->hub_places.count - 1];
    keel_link_hub retired = *hub;
    *hub = *last;
    keel_map_put(&lists->hub_places, keel_hash_number(hub->owner),
                 (uint32_t)(hub - lists->hubs.items));
    *last = retired;
    keel_map_put(&lists->hub_places, keel_hash_number(owner), UINT32_MAX);
}

size_t keel_link_hubs_bytes(const keel_link_lists *lists)
{
    size_t bytes = KEEL_ARRAY_BYTES(&lists->hubs) + keel_map_bytes(&lists->hub_places);
    for (size_t i = 0; i < lists->hubs.count; i++)
        bytes += KEEL_ARRAY_BYTES(&lists->hubs.items[i].slots);
    return bytes;
}

keel_status keel_link_hubs_trim(keel_link_lists *lists)
{
    keel_survey survey = {.purpose = KEEL_SURVEY_TRIM, .allocator = lists->allocator};
    for (; lists->hubs.count > lists->hub_places.count; lists->hubs.count--)
        KEEL_ARRAY_RELEASE(lists->allocator, &lists->hubs.items[lists->hubs.count - 1].slots);
    for (size_t i = 0; i < lists->hubs.count; i++) {
        keel_link_hub *hub = &lists->hubs.items[i];
        rebuild(lists, hub, slots_for(keel_link_head_at(lists, hub->owner)->count));
        KEEL_SURVEY_ARRAY(&survey, NULL, &hub->slots);
    }
    KEEL_SURVEY_ARRAY(&survey, NULL, &lists->hubs);
    if (!lists->hubs.count)
        keel_map_release(&lists->hub_places, lists->allocator);
    return survey.status;
}
