/* Saving each system's state: its tracking window, its positions in logs, its phase and counters.
 *
 * Systems are matched by scope and name. An entry that matches no system at a restore is *parked*,
 * and goes to the first system that is created under that name. Until then it is saved again
 * unchanged, and the logs keep what it has not read. Local systems have an entry only in a whole
 * image. */
#include "property/handler.h"
#include "snapshot/hash.h"
#include "snapshot/values.h"
#include "system/system.h"
#include "view/loop.h"

enum {
    COUNTER_COUNT = 9,
    /* The bytes of an entry between its names and its positions. */
    NUMBERS_SIZE = (2 + COUNTER_COUNT) * 8 + 4,
    /* The most entries that are kept for one name. Only a damaged file has more. */
    MOST_PER_NAME = 8
};

typedef struct entry {
    keel_name scope, name;
    uint64_t since, phase;
    keel_counters counters;
    uint32_t position_count;
} entry;

typedef struct position {
    keel_name type;
    unsigned log; /* A keel_list_kind. */
    uint64_t next;
} position;

static uint64_t *counter_at(keel_counters *all, size_t i)
{
    uint64_t *each[COUNTER_COUNT] = {&all->runs,
                                     &all->skips,
                                     &all->rows,
                                     &all->chunks,
                                     &all->lookups,
                                     &all->rows_flagged,
                                     &all->structural_changes,
                                     &all->commands_skipped,
                                     &all->commands_dropped};
    return each[i];
}

static keel_list_kind log_of(const keel_subscription *subscription)
{
    if (subscription->kind == KEEL_USE_REMOVED)
        return KEEL_LIST_REMOVED;
    return subscription->kind == KEEL_USE_DELETED ? KEEL_LIST_DELETED : KEEL_LIST_EVENTS;
}

static bool is_whole(const keel_system_state *system)
{
    return keel_workspace_of(system->first.state)->whole;
}

static bool is_kept(const keel_system_state *system, const keel_subscription *subscription)
{
    return is_whole(system) || !keel_storage_is_local(subscription->storage);
}

/* What to subtract from a reader's position to get the one that is saved. */
static uint64_t offset_of(const keel_reader *reader)
{
    return reader->local ? 0 : reader->channel->shared.offset;
}

static void write_system(keel_writer *out, const keel_system_state *system)
{
    uint64_t since = system->declared.since;
    keel_write_name(out, system->scope);
    keel_write_name(out, system->declared.name);
    keel_write_u64(out,
                   is_whole(system) ? since : keel_tick_shared(&system->first.state->gaps, since));
    keel_write_u64(out, system->phase);
    keel_counters counters = keel_system_state_counters(system);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        keel_write_u64(out, *counter_at(&counters, i));

    keel_subscription *const *subscriptions = system->declared.subscriptions.items;
    uint32_t count = 0;
    for (size_t i = 0; i < system->declared.subscriptions.count; i++)
        count += is_kept(system, subscriptions[i]);
    keel_write_u32(out, count);
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        if (!is_kept(system, subscriptions[i]))
            continue;
        keel_write_name(out, subscriptions[i]->storage->type->name);
        keel_write_u8(out, (uint8_t)log_of(subscriptions[i]));
        keel_write_u64(out,
                       subscriptions[i]->reader.position - offset_of(&subscriptions[i]->reader));
    }
}

static keel_status save(keel_state *state, keel_writer *out)
{
    for (const keel_system_state *system = keel_systems_newest(state); system;
         system = system->next)
        if (!system->declared.local || is_whole(system))
            write_system(out, system);
    const keel_parking *parking = &keel_workspace_of(state)->parking;
    for (size_t i = 0; i < parking->entries.count; i++) {
        keel_cursor_entry parked = parking->entries.items[i];
        if (!parked.taken)
            keel_write_bytes(out, parking->bytes.items + parked.start, parked.size);
    }
    return KEEL_OK;
}

/* Parses an entry up to its positions. */
static void parse_entry(keel_parser *in, entry *saved)
{
    keel_parse_name(in, &saved->scope);
    keel_parse_name(in, &saved->name);
    saved->since = keel_parse_u64(in);
    saved->phase = keel_parse_u64(in);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        *counter_at(&saved->counters, i) = keel_parse_u64(in);
    saved->position_count = keel_parse_u32(in);
}

static void parse_position(keel_parser *in, position *saved)
{
    keel_parse_name(in, &saved->type);
    saved->log = keel_parse_u8(in);
    saved->next = keel_parse_u64(in);
}

static void parse_whole_entry(keel_parser *in, entry *saved)
{
    parse_entry(in, saved);
    position unused;
    for (uint32_t i = 0; i < saved->position_count && in->status == KEEL_OK; i++)
        parse_position(in, &unused);
}

static void write_type_name(keel_writer *out, const keel_upgrade *upgrade, const char *saved)
{
    const keel_type *type = keel_find_saved_type(upgrade, saved);
    keel_write_name(out, type ? type->name : saved);
}

/* Gives the positions their types' present names, since parked entries outlive the load and its
 * renames. The entry of a change handler is renamed too, as it has its property's name. */
static keel_status upgrade(keel_state *state, keel_saved_section *kept, keel_writer *out)
{
    (void)state;
    keel_parser *in = &kept->in;
    for (entry saved; in->status == KEEL_OK && keel_parser_left(in);) {
        parse_entry(in, &saved);
        KEEL_TRY(in->status);
        keel_write_name(out, saved.scope.text);
        if (strcmp(saved.scope.text, KEEL_CHANGE_HANDLER_SCOPE) == 0)
            write_type_name(out, kept->upgrade, saved.name.text);
        else
            keel_write_name(out, saved.name.text);
        keel_write_bytes(out, in->at - NUMBERS_SIZE, NUMBERS_SIZE);
        for (position next; saved.position_count && in->status == KEEL_OK; saved.position_count--) {
            parse_position(in, &next);
            write_type_name(out, kept->upgrade, next.type.text);
            keel_write_u8(out, (uint8_t)next.log);
            keel_write_u64(out, next.next);
        }
    }
    return in->status;
}

/* The type of a saved position, or null if the program has no such log. */
static const keel_type *type_of(const position *saved)
{
    const keel_type *type = keel_find_saved_type(NULL, saved->type.text);
    if (!type || type->role == KEEL_ROLE_DERIVED)
        return NULL;
    bool has_log = type->role == KEEL_ROLE_EVENT
                       ? saved->log == KEEL_LIST_EVENTS
                       : saved->log == KEEL_LIST_REMOVED || saved->log == KEEL_LIST_DELETED;
    return has_log ? type : NULL;
}

/* Reserves a reader in the log, in case the position's system does not exist yet. */
static keel_status prepare_position(keel_state *state, const position *saved)
{
    const keel_type *type = type_of(saved);
    if (!type)
        return KEEL_OK;
    keel_storage *storage;
    KEEL_TRY(keel_state_storage(state, type, &storage));
    keel_channel *log = keel_storage_log(storage, saved->log);
    return KEEL_ARRAY_RESERVE(&state->allocator, &log->readers, log->readers.count + 1) &&
                   KEEL_ARRAY_RESERVE(&state->allocator, &state->observed, state->storages.count)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    keel_parser *in = &kept->in;
    keel_workspace *space = keel_workspace_of(state);
    size_t size = keel_parser_left(in);
    size_t count = 0;
    size_t position_count = 0;
    for (entry saved; keel_parser_left(in); count++) {
        parse_entry(in, &saved);
        for (uint32_t i = 0; i < saved.position_count && in->status == KEEL_OK; i++) {
            position next;
            parse_position(in, &next);
            KEEL_TRY(in->status == KEEL_OK ? prepare_position(state, &next) : KEEL_OK);
            position_count++;
        }
        if (in->status != KEEL_OK || (saved.since > kept->tick && !space->whole))
            return keel_parser_refuse(in, "'%s' last ran in the future", saved.name.text);
    }
    keel_parking *parking = &space->parking;
    if (!keel_systems_of(state) || !KEEL_ARRAY_RESERVE(&state->allocator, &parking->bytes, size) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &parking->entries, count) ||
        !KEEL_ARRAY_RESERVE(&state->allocator, &parking->positions, position_count))
        return KEEL_ERROR_MEMORY;
    return keel_map_reserve(&parking->by_name, &state->allocator, count);
}

static uint64_t hash_names(const char *scope, const char *name)
{
    return keel_hash_bytes(name, strlen(name), keel_hash_text(scope));
}

/* Ignores a saved position past the end of its log, which can only come from damage or a dropped
 * type. */
static void set_position(keel_system_state *system, const position *saved)
{
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        keel_subscription *subscription = system->declared.subscriptions.items[i];
        keel_reader *reader = &subscription->reader;
        if (log_of(subscription) == saved->log && is_kept(system, subscription) &&
            saved->next < reader->position - offset_of(reader) &&
            strcmp(subscription->storage->type->name, saved->type.text) == 0)
            reader->position = saved->next + offset_of(reader);
    }
}

/* Gives a new or reset system its saved state. Returns the entry's position, or KEEL_NO_ROW. */
static uint32_t take_entry(keel_state *state, keel_system_state *system)
{
    keel_parking *parking = &keel_workspace_of(state)->parking;
    keel_map_probe probe =
        keel_map_find(&parking->by_name, hash_names(system->scope, system->declared.name));
    for (uint32_t place; keel_map_next(&probe, &place);) {
        keel_cursor_entry *parked = &parking->entries.items[place];
        keel_parser in = keel_parser_of(parking->bytes.items + parked->start, parked->size);
        entry saved;
        parse_entry(&in, &saved);
        if (parked->taken || strcmp(saved.scope.text, system->scope) != 0 ||
            strcmp(saved.name.text, system->declared.name) != 0)
            continue;
        parked->taken = true;
        system->declared.since = saved.since;
        system->phase = saved.phase;
        system->first.counters = saved.counters;
        for (position next; saved.position_count; saved.position_count--) {
            parse_position(&in, &next);
            set_position(system, &next);
        }
        return place;
    }
    return KEEL_NO_ROW;
}

/* Makes a log keep its entries for the parked system that has read least, if any is left. */
static void review_awaited(const keel_parking *parking, const keel_parked_position *taken)
{
    keel_channel *log = keel_storage_log(taken->storage, taken->log);
    if (!log->awaited.channel)
        return;
    const keel_parked_position *slowest = NULL;
    for (size_t i = 0; i < parking->positions.count; i++) {
        const keel_parked_position *other = &parking->positions.items[i];
        if (other->storage == taken->storage && other->log == taken->log &&
            !parking->entries.items[other->entry].taken &&
            (!slowest || other->next < slowest->next))
            slowest = other;
    }
    if (slowest)
        keel_channel_await(log, slowest->next);
    else
        keel_reader_leave(&log->awaited);
    keel_storage_refresh(taken->storage);
}

static void adopt(keel_state *state, keel_system_state *system)
{
    const keel_parking *parking = &keel_workspace_of(state)->parking;
    uint32_t place = system->declared.local ? KEEL_NO_ROW : take_entry(state, system);
    for (size_t i = 0; place != KEEL_NO_ROW && i < parking->positions.count; i++)
        if (parking->positions.items[i].entry == place)
            review_awaited(parking, &parking->positions.items[i]);
}

/* Makes the logs keep what a parked entry has not read. */
static void await_entry(keel_state *state, uint32_t place)
{
    keel_parking *parking = &keel_workspace_of(state)->parking;
    const keel_cursor_entry *parked = &parking->entries.items[place];
    keel_parser in = keel_parser_of(parking->bytes.items + parked->start, parked->size);
    entry saved;
    parse_entry(&in, &saved);
    for (position next; saved.position_count; saved.position_count--) {
        parse_position(&in, &next);
        const keel_type *type = type_of(&next);
        keel_storage *storage = type ? keel_state_find(state, type) : NULL;
        if (!storage)
            continue;
        parking->positions.items[parking->positions.count++] =
            (keel_parked_position){storage, next.log, place, next.next};
        keel_channel *log = keel_storage_log(storage, next.log);
        if (!log->awaited.channel || next.next < log->awaited.position - log->shared.offset)
            keel_channel_await(log, next.next);
        (void)keel_state_observe(state, storage);
        keel_storage_refresh(storage);
    }
}

/* Resets a system to the state of a new one, except for its positions in the logs of local
 * types. */
static void reset(keel_system_state *system)
{
    system->declared.since = 0;
    system->phase = 0;
    for (size_t i = 0; i < system->contexts.count; i++) {
        keel_ctx *ctx = system->contexts.items[i];
        ctx->counters = (keel_counters){0};
        for (keel_loop *loop = ctx->loops; loop; loop = loop->next)
            loop->counts = (keel_loop_counts){0};
    }
    for (size_t i = 0; i < system->declared.subscriptions.count; i++) {
        keel_subscription *subscription = system->declared.subscriptions.items[i];
        if (is_kept(system, subscription))
            subscription->reader.position = keel_channel_next(subscription->reader.channel);
    }
}

static size_t count_matches(const keel_map *map, uint64_t hash)
{
    size_t count = 0;
    keel_map_probe probe = keel_map_find(map, hash);
    for (uint32_t place; keel_map_next(&probe, &place);)
        count++;
    return count;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    keel_parser *in = &kept->in;
    keel_parking *parking = &keel_workspace_of(state)->parking;
    size_t size = parking->bytes.count = keel_parser_left(in);
    keel_copy(parking->bytes.items, in->at, size);
    parking->entries.count = parking->positions.count = 0;
    keel_map_clear(&parking->by_name);
    for (entry saved; keel_parser_left(in);) {
        size_t start = size - keel_parser_left(in);
        parse_whole_entry(in, &saved);
        uint64_t hash = hash_names(saved.scope.text, saved.name.text);
        if (count_matches(&parking->by_name, hash) == MOST_PER_NAME)
            continue;
        (void)keel_map_add(&parking->by_name, &state->allocator, hash,
                           (uint32_t)parking->entries.count);
        parking->entries.items[parking->entries.count++] =
            (keel_cursor_entry){start, size - keel_parser_left(in) - start, false};
    }
    for (keel_system_state *system = keel_systems_newest(state); system; system = system->next) {
        if (system->declared.local && !is_whole(system)) {
            system->declared.since = KEEL_SINCE_EVER;
        } else {
            reset(system);
            take_entry(state, system);
        }
    }
    for (uint32_t place = 0; place < parking->entries.count; place++)
        if (!parking->entries.items[place].taken)
            await_entry(state, place);
    keel_systems_of(state)->adopt = adopt;
}

const keel_section keel_cursors_section = {.name = "cursors",
                                           .version = 1,
                                           .save = save,
                                           .upgrade = upgrade,
                                           .prepare = prepare,
                                           .restore = restore};
