/* Looking inside a world: whether its invariants hold, and whether anything in it has changed. */
#include "command/queue.h"
#include "relation/hierarchy.h"
#include "relation/link_table.h"
#include "storage/ties.h"
#include "tests/faults/village.h"

#include "world/state.h"

static uint64_t fingerprint_links(const keel_storage *storage, keel_entity source)
{
    keel_links links = keel_links_from(storage, source);
    uint64_t digest = 0;
    for (size_t i = 0; i < links.count; i++) {
        keel_links back = keel_links_to(storage, links.entities[i]);
        digest = village_mix(digest + (back.count ? back.entities[back.count - 1].bits : 0),
                             links.entities[i].bits);
    }
    for (size_t at = 0; at < links.count * storage->size; at++)
        digest = digest * 31 + ((const unsigned char *)links.values)[at];
    return digest;
}

static uint64_t fingerprint_rows(const keel_storage *storage)
{
    uint64_t digest = keel_channel_count(&storage->events) +
                      keel_channel_count(&storage->removed) * 1000 +
                      keel_channel_count(&storage->deleted) * 1000000;
    bool owns = KEEL_HAS_HOOK(&storage->hooks, destroy);
    for (uint32_t row = 0; row < storage->count; row++) {
        const unsigned char *value = keel_storage_value(storage, row);
        digest = village_mix(digest, storage->entities[row].bits);
        if (storage->type->role == KEEL_ROLE_LINK)
            digest += fingerprint_links(storage, storage->entities[row]);
        for (size_t at = 0; !owns && at < storage->size; at++)
            digest = digest * 31 + value[at];
    }
    return digest;
}

uint64_t village_fingerprint(keel_world *world)
{
    if (!world)
        return 0;
    const keel_state *state = world->state;
    uint64_t digest = state->entities.alive_count + keel_entities_next(&state->entities).bits;
    /* A sum, so that an empty storage, which a failed call may leave, does not count. */
    for (size_t i = 0; i < state->storages.count; i++)
        if (state->storages.items[i]->type->role != KEEL_ROLE_REDUCTION)
            digest += fingerprint_rows(state->storages.items[i]);
    for (size_t i = 0; i < state->groups.count; i++)
        if (!state->groups.items[i]->retired)
            digest +=
                village_mix(state->groups.items[i]->type_count, state->groups.items[i]->count);
    return digest + keel_queue_size(world);
}

static bool rows_are_sound(const keel_state *state, const keel_storage *storage)
{
    if (storage->tie_data)
        return storage->ties->validate(storage, &state->entities) == KEEL_OK;
    if (storage->type->role != KEEL_ROLE_COMPONENT && storage->type->role != KEEL_ROLE_LINK)
        return storage->count <= 1;
    uint32_t found = 0;
    for (uint32_t index = 1; index < state->entities.slots.count; index++) {
        keel_entity entity = keel_entity_make(index, state->entities.slots.items[index].generation);
        uint32_t row = keel_storage_row_of_live(storage, entity);
        if (row == KEEL_NO_ROW)
            continue;
        if (row >= storage->count || storage->entities[row].bits != entity.bits ||
            !keel_entities_has(&state->entities, entity) ||
            keel_storage_row(storage, entity) != row)
            return false;
        found++;
    }
    return found == storage->count;
}

static bool group_is_sound(const keel_group *group)
{
    const keel_storage *first = group->storages[0];
    for (uint32_t row = 0; row < first->count; row++) {
        bool member = true, aligned = true;
        for (size_t i = 0; i < group->type_count; i++) {
            uint32_t other = keel_storage_row(group->storages[i], first->entities[row]);
            member &= (other != KEEL_NO_ROW) == (i < group->owned_count);
            aligned &= other == row || i >= group->owned_count;
        }
        if (member != (row < group->count) || (member && !aligned))
            return false;
    }
    return group->count <= first->count;
}

static bool leads_back(keel_world *world, keel_entity entity, const keel_node *node, bool forward)
{
    keel_entity sibling = forward ? node->next_sibling : node->previous_sibling;
    const keel_node *other = KEEL_GET(world, sibling.bits ? sibling : node->parent, keel_node);
    if (!other)
        return !sibling.bits && !node->parent.bits;
    if (!sibling.bits)
        return (forward ? other->last_child : other->first_child).bits == entity.bits;
    return (forward ? other->previous_sibling : other->next_sibling).bits == entity.bits &&
           other->parent.bits == node->parent.bits;
}

static bool hierarchy_is_sound(keel_world *world)
{
    const keel_storage *nodes = keel_hierarchy_storage(world->state);
    for (uint32_t row = 0; nodes && row < nodes->count; row++) {
        const keel_node *node = (const keel_node *)nodes->values + row;
        if (!leads_back(world, nodes->entities[row], node, true) ||
            !leads_back(world, nodes->entities[row], node, false) ||
            (node->first_child.bits && !KEEL_HAS(world, node->first_child, keel_node)))
            return false;
    }
    return true;
}

static bool names_lead_back(keel_world *world)
{
    const keel_storage *names = keel_state_find(world->state, KEEL_TYPE(keel_named));
    for (uint32_t row = 0; names && row < names->count; row++) {
        keel_entity entity = names->entities[row];
        const char *name = keel_entity_name(world, entity);
        keel_entity parent = keel_hierarchy_parent(world->state, entity);
        if (name && keel_entity_find(world, parent, name).bits != entity.bits)
            return false;
    }
    return true;
}

static bool indexes_agree_with_a_scan(keel_world *world)
{
    keel_column people = keel_storage_column(world, KEEL_TYPE(Person));
    for (Status wanted = 0; wanted < 3; wanted++) {
        size_t all = 0, adults = 0, aged = 0;
        for (size_t i = 0; i < people.count; i++) {
            if (KEEL_HAS(world, people.entities[i], keel_prefab) ||
                KEEL_HAS(world, people.entities[i], keel_disabled))
                continue;
            const Status *status = KEEL_GET(world, people.entities[i], Status);
            const Age *age = KEEL_GET(world, people.entities[i], Age);
            all += status && *status == wanted;
            adults += status && *status == wanted && age && is_adult(age);
            aged += age && *age == wanted;
        }
        if (keel_query_collect(world, KEEL_QUERY(Person, KEEL_IS(Status, wanted))).count != all ||
            keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Age, wanted))) != aged ||
            keel_query_total_weight(world, KEEL_QUERY(Person, KEEL_IS(Status, wanted)),
                                    KEEL_KEY(Status)) != (double)all * wanted ||
            keel_query_count(
                world, KEEL_QUERY(Person, KEEL_IS(Status, wanted), KEEL_IS(Adult, true))) != adults)
            return false;
    }
    return true;
}

const char *village_audit(keel_world *world)
{
    if (!world)
        return NULL;
    const keel_state *state = world->state;
    if (world->mode != KEEL_MODE_ALL || world->holds || state->destroy_refusal)
        return "the world is still busy";
    for (size_t i = 0; i < state->storages.count; i++)
        if (!rows_are_sound(state, state->storages.items[i]))
            return "a storage's pages and rows disagree";
    for (size_t i = 0; i < state->groups.count; i++)
        if (!state->groups.items[i]->retired && !group_is_sound(state->groups.items[i]))
            return "a group's members are not at the front";
    if (!hierarchy_is_sound(world))
        return "a link of the hierarchy does not lead back";
    if (!names_lead_back(world))
        return "a name does not find its entity";
    if (keel_state_validate(state) != KEEL_OK)
        return "an invariant is broken";
    return indexes_agree_with_a_scan(world) ? NULL : "an index disagrees with a scan";
}
