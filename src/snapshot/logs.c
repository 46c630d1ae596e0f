/* A restore's work on logs. */
#include "snapshot/logs.h"

/* Whether the log must tell local readers what the restore removes. */
static bool tells_of_restore(const keel_state *state, keel_storage *storage, keel_list_kind kind)
{
    const keel_channel *log = keel_storage_log(storage, kind);
    return kind != KEEL_LIST_EVENTS && log->readers.count > log->shared_readers &&
           !keel_workspace_of(state)->whole;
}

keel_status keel_logs_prepare(keel_state *state, keel_storage *storage,
                              const keel_image_storage *part)
{
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        keel_channel *log = keel_storage_log(storage, kind);
        size_t count = keel_channel_count(&part->lists[kind]);
        if (!tells_of_restore(state, storage, kind)) {
            KEEL_TRY(keel_list_reserve(log, &state->allocator, count));
            continue;
        }
        KEEL_TRY(keel_channel_reserve(
            log, &state->allocator,
            (storage == state->deaths ? state->entities.alive_count : storage->count) + count));
        if (!KEEL_ARRAY_RESERVE(&state->allocator, &keel_workspace_of(state)->numbers,
                                (size_t)storage->count + 1))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

/* By row: whether its entity has a row in the part too. */
static const uint32_t *find_staying(const keel_state *state, const keel_storage *storage,
                                    const keel_image_storage *part)
{
    uint32_t *stays = keel_workspace_of(state)->numbers.items;
    memset(stays, 0, storage->count * sizeof *stays);
    keel_list_view rows = keel_list_span(&part->lists[KEEL_LIST_ROWS]);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = keel_storage_row(storage, rows.keys[i]);
        if (row != KEEL_NO_ROW)
            stays[row] = true;
    }
    return stays;
}

static void end_rows(const keel_state *state, keel_storage *storage, const keel_image_storage *part)
{
    const keel_hooks_desc *hooks = &storage->hooks.bound;
    bool removals = tells_of_restore(state, storage, KEEL_LIST_REMOVED);
    bool deletions = tells_of_restore(state, storage, KEEL_LIST_DELETED);
    const uint32_t *stays = removals || deletions ? find_staying(state, storage, part) : NULL;
    for (size_t row = 0;
         (stays || (storage->features & KEEL_FEATURE_HOOKS)) && row < storage->count; row++) {
        unsigned char *value = keel_storage_value(storage, row);
        bool goes = stays && !stays[row];
        if (hooks->on_remove)
            hooks->on_remove(hooks->user, storage->entities[row], value);
        if (goes && removals)
            keel_channel_append(&storage->removed, &storage->entities[row], value, 1);
        if (goes && deletions)
            keel_channel_append(&storage->deleted, &storage->entities[row], value, 1);
        else
            keel_values_destroy(&storage->hooks, value, 1, storage->size);
    }
}

void keel_logs_end_entities(keel_state *state, const keel_entities *staying)
{
    if (!state->deaths || !tells_of_restore(state, state->deaths, KEEL_LIST_REMOVED))
        return;
    for (uint32_t index = 1; index < state->entities.slots.count; index++) {
        keel_entity entity = keel_entity_make(index, state->entities.slots.items[index].generation);
        if (keel_entities_has(&state->entities, entity) && !keel_entities_has(staying, entity))
            keel_channel_append(&state->deaths->removed, &entity, &entity, 1);
    }
}

void keel_logs_end_values(keel_state *state, keel_storage *storage, const keel_image_storage *part)
{
    end_rows(state, storage, part);
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        keel_channel *log = keel_storage_log(storage, kind);
        keel_reader_leave(&log->awaited);
        uint64_t kept = tells_of_restore(state, storage, kind)
                            ? keel_channel_first_unseen(log, true)
                            : keel_channel_next(log);
        keel_channel_drop(log, (size_t)(kept - log->first));
    }
}

void keel_logs_restore(const keel_state *state, keel_storage *storage,
                       const keel_image_storage *part, keel_list_kind kind, keel_list_view span)
{
    keel_channel *log = keel_storage_log(storage, kind);
    if (keel_workspace_of(state)->whole) {
        keel_list_fill(log, span);
        log->shared = part->shared[kind];
        return;
    }
    /* No sequence number is below its shared one, so that a saved position cannot wrap. */
    uint64_t shift = span.first > log->first ? span.first - log->first : 0;
    log->first += shift;
    uint64_t from = keel_channel_next(log);
    if (span.count) {
        memcpy(log->keys + log->end, span.keys, span.count * sizeof *span.keys);
        keel_values_relocate(log->hooks, log->values + log->end * log->size, span.values,
                             span.count, span.size);
        log->end += span.count;
    }
    log->shared = (keel_shared_log){from, from - span.first, span.first + span.count};
    for (size_t i = 0; i < log->readers.count; i++) {
        keel_reader *reader = log->readers.items[i];
        reader->position += shift;
        if (kind == KEEL_LIST_EVENTS || reader->position == from)
            reader->position = keel_channel_next(log);
    }
}
