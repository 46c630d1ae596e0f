/* Saving each reaction's members, under the names of its workload, system and view.
 *
 * An entry that matches no reaction at a restore is parked for a system that is added later, as a
 * tracking window is. A local system has no entry and keeps its members, so its next run is told
 * just how the view differs. A file may come from another world that uses the same handles, so
 * after a load all of a local system's members count as having left. */
#include "system/system.h"

enum {
    MOST_EQUAL_HASHES = 8
};

typedef struct entry {
    keel_name scope, system, view;
    uint32_t count;
    size_t bound; /* Above the index of each member. */
    keel_parser members;
} entry;

static keel_parked_reactions *parked_of(const keel_state *state)
{
    return &((keel_systems *)state->extensions[KEEL_EXTENSION_SYSTEMS].data)->parked_reactions;
}

static bool is_kept(const keel_system_state *system)
{
    return !system->declared.local || system->first.state->verifying;
}

static uint64_t hash_names(const char *scope, const char *system, const char *view)
{
    return keel_hash_bytes(view, strlen(view),
                           keel_hash_bytes(system, strlen(system), keel_hash_text(scope)));
}

static keel_status write_reaction(keel_writer *out, const keel_system_state *system,
                                  keel_reaction *reaction)
{
    const keel_allocator *allocator = &system->first.state->allocator;
    keel_numbers *indices = &reaction->arrivals;
    if (!KEEL_ARRAY_RESERVE(allocator, indices, reaction->members.count))
        return KEEL_ERROR_MEMORY;
    keel_demand_note(&reaction->demand, reaction->members.count);
    indices->count = 0;
    size_t place = 0;
    for (uint32_t index; (index = keel_entries_next(&reaction->members, &place));)
        indices->items[indices->count++] = index;
    if (reaction->members.packed)
        KEEL_TRY(keel_indices_sort(indices, &reaction->spare, allocator));
    keel_write_name(out, system->scope);
    keel_write_name(out, system->declared.name);
    keel_write_name(out, reaction->view->view.name);
    keel_write_u32(out, (uint32_t)indices->count);
    unsigned char *room = keel_write_room(out, indices->count * sizeof(uint64_t));
    for (size_t i = 0; room && i < indices->count; i++) {
        uint64_t bits = keel_reaction_member(reaction, indices->items[i]).bits;
        keel_copy_little(room + i * sizeof bits, &bits, 1, sizeof bits);
    }
    return KEEL_OK;
}

static keel_status save(keel_state *state, keel_writer *out)
{
    if (!state->extensions[KEEL_EXTENSION_SYSTEMS].data)
        return KEEL_OK;
    for (const keel_system_state *system = keel_systems_newest(state); system;
         system = system->next)
        for (keel_reaction *at = is_kept(system) ? system->reactions : NULL; at; at = at->next)
            if (at->members.count)
                KEEL_TRY(write_reaction(out, system, at));
    const keel_parked_reactions *parked = parked_of(state);
    for (size_t i = 0; i < parked->entries.count; i++)
        keel_write_bytes(out, parked->bytes.items + parked->entries.items[i].start,
                         parked->entries.items[i].size);
    return KEEL_OK;
}

static void parse_entry(keel_parser *in, entry *saved)
{
    keel_parse_name(in, &saved->scope);
    keel_parse_name(in, &saved->system);
    keel_parse_name(in, &saved->view);
    saved->count = keel_parse_u32(in);
    saved->bound = 0;
    saved->members = keel_parser_of(NULL, 0);
    if (!saved->count || saved->count > keel_parser_left(in) / sizeof(uint64_t)) {
        keel_parser_refuse(in, "view '%s' cannot have had %u members", saved->view.text,
                           saved->count);
        return;
    }
    size_t size = saved->count * sizeof(uint64_t);
    const unsigned char *bytes = keel_parse_bytes(in, size);
    if (!bytes)
        return;
    keel_entity last;
    keel_copy_little(&last.bits, bytes + size - sizeof last.bits, 1, sizeof last.bits);
    saved->bound = (size_t)keel_entity_index(last) + 1;
    saved->members = keel_parser_of(bytes, size);
}

static keel_status check_members(keel_parser *in, entry *saved, size_t slot_count)
{
    for (uint32_t i = 0, previous = 0; i < saved->count && in->status == KEEL_OK; i++) {
        keel_entity entity = {keel_parse_u64(&saved->members)};
        uint32_t index = keel_entity_index(entity);
        if (index <= previous || index >= slot_count || (entity.bits & KEEL_PENDING_BIT) ||
            !(keel_entity_generation(entity) & 1))
            keel_parser_refuse(in, "view '%s' had a member that is no entity, or is out of order",
                               saved->view.text);
        previous = index;
    }
    return in->status;
}

static bool is_for(const entry *saved, const keel_system_state *system,
                   const keel_reaction *reaction)
{
    return strcmp(saved->scope.text, system->scope) == 0 &&
           strcmp(saved->system.text, system->declared.name) == 0 &&
           strcmp(saved->view.text, reaction->view->view.name) == 0;
}

/* Finds a reaction's entry in a list of them. Returns its place there, or null. */
static keel_parked_reaction *find_entry(const keel_parked_reactions *list,
                                        const keel_system_state *system,
                                        const keel_reaction *reaction, entry *saved)
{
    keel_map_probe probe =
        keel_map_find(&list->by_name,
                      hash_names(system->scope, system->declared.name, reaction->view->view.name));
    for (uint32_t place; keel_map_next(&probe, &place);) {
        keel_parked_reaction *found = &list->entries.items[place];
        if (!found->size)
            continue;
        keel_parser in = keel_parser_of(list->bytes.items + found->start, found->size);
        parse_entry(&in, saved);
        if (is_for(saved, system, reaction))
            return found;
    }
    return NULL;
}

static keel_status make_room(const keel_parked_reactions *list, const keel_system_state *system)
{
    entry saved;
    for (keel_reaction *at = is_kept(system) ? system->reactions : NULL; at; at = at->next)
        if (find_entry(list, system, at, &saved))
            KEEL_TRY(keel_entries_reserve(&at->members, &system->first.state->allocator,
                                          saved.count, saved.bound));
    return KEEL_OK;
}

static void take_entries(keel_parked_reactions *list, const keel_system_state *system)
{
    entry saved;
    for (keel_reaction *at = system->reactions; at; at = at->next) {
        at->stale = true;
        at->entered.count = at->left.count = 0;
        if (!is_kept(system))
            continue;
        keel_entries_clear(&at->members);
        keel_parked_reaction *found = find_entry(list, system, at, &saved);
        for (uint32_t i = 0; found && i < saved.count; i++)
            keel_reaction_add_member(at, (keel_entity){keel_parse_u64(&saved.members)});
        if (found)
            found->size = 0;
    }
}

keel_status keel_reactions_adopt(keel_system_state *system)
{
    keel_parked_reactions *parked = parked_of(system->first.state);
    KEEL_TRY(make_room(parked, system));
    take_entries(parked, system);
    return KEEL_OK;
}

static keel_status list_entry(keel_parked_reactions *list, const keel_allocator *allocator,
                              const entry *saved, keel_parked_reaction place)
{
    uint64_t hash = hash_names(saved->scope.text, saved->system.text, saved->view.text);
    keel_map_probe probe = keel_map_find(&list->by_name, hash);
    size_t alike = 0;
    for (uint32_t other; keel_map_next(&probe, &other);)
        alike++;
    /* Only a damaged file has so many equal hashes, and each would slow the search for the
     * others. */
    if (alike > MOST_EQUAL_HASHES)
        return KEEL_OK;
    KEEL_TRY(keel_map_add(&list->by_name, allocator, hash, (uint32_t)list->entries.count));
    return KEEL_ARRAY_PUSH(allocator, &list->entries, place) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    keel_systems *systems = keel_systems_of(state);
    if (!systems)
        return KEEL_ERROR_MEMORY;
    keel_parked_reactions *incoming = &systems->incoming_reactions;
    keel_parser *in = &kept->in;
    size_t size = keel_parser_left(in);
    incoming->entries.count = 0;
    keel_map_clear(&incoming->by_name);
    if (!size)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &incoming->bytes, size))
        return KEEL_ERROR_MEMORY;
    memcpy(incoming->bytes.items, in->at, size);
    for (entry saved; keel_parser_left(in);) {
        size_t start = size - keel_parser_left(in);
        parse_entry(in, &saved);
        KEEL_TRY(kept->trusted ? in->status : check_members(in, &saved, kept->slot_count));
        KEEL_TRY(list_entry(incoming, &state->allocator, &saved,
                            (keel_parked_reaction){start, size - keel_parser_left(in) - start}));
    }
    for (const keel_system_state *system = systems->newest; system; system = system->next)
        KEEL_TRY(make_room(incoming, system));
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    keel_systems *systems = keel_systems_of(state);
    keel_parked_reactions former = systems->parked_reactions;
    systems->parked_reactions = systems->incoming_reactions;
    systems->incoming_reactions = former;
    for (const keel_system_state *system = systems->newest; system; system = system->next) {
        take_entries(&systems->parked_reactions, system);
        for (keel_reaction *at = system->reactions; at && !kept->trusted && !is_kept(system);
             at = at->next)
            keel_reaction_invalidate_members(at);
    }
}

void keel_reactions_trim(keel_state *state)
{
    keel_systems *systems = keel_systems_of(state);
    keel_parked_reactions_release(&systems->incoming_reactions, &state->allocator);
    for (size_t i = 0; i < systems->parked_reactions.entries.count; i++)
        if (systems->parked_reactions.entries.items[i].size)
            return;
    keel_parked_reactions_release(&systems->parked_reactions, &state->allocator);
}

void keel_parked_reactions_release(keel_parked_reactions *parked, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &parked->bytes);
    KEEL_ARRAY_RELEASE(allocator, &parked->entries);
    keel_map_release(&parked->by_name, allocator);
}

const keel_section keel_reactions_section = {
    .name = "reactions", .version = 1, .save = save, .prepare = prepare, .restore = restore};
