/* Keeping a storage's log of turnover short. */
#include "storage/turnover.h"

#include "base/error.h"

enum {
    LEAST_LIMIT = 256
};

keel_status keel_turnover_join(keel_storage *storage, keel_reader *reader,
                               const keel_entities *entities)
{
    if (!storage->turnover) {
        storage->turnover = KEEL_NEW(storage->allocator, keel_turnover, 1);
        if (!storage->turnover)
            return KEEL_ERROR_MEMORY;
        *storage->turnover = (keel_turnover){.log.align = KEEL_CACHE_LINE, .entities = entities};
        keel_storage_refresh(storage);
    }
    keel_status status =
        keel_reader_join(reader, &storage->turnover->log, true, storage->allocator);
    if (status != KEEL_OK)
        keel_turnover_leave(storage, reader);
    return status;
}

void keel_turnover_leave(keel_storage *storage, keel_reader *reader)
{
    keel_reader_leave(reader);
    if (!storage->turnover || storage->turnover->log.readers.count)
        return;
    keel_channel_release(&storage->turnover->log, storage->allocator);
    KEEL_FREE(storage->allocator, keel_turnover, storage->turnover, 1);
    storage->turnover = NULL;
    keel_storage_refresh(storage);
}

KEEL_OUT_OF_LINE static bool make_room(keel_turnover *turnover, const keel_allocator *allocator)
{
    keel_channel *log = &turnover->log;
    keel_channel_trim(log, allocator);
    if (keel_channel_count(log) > LEAST_LIMIT + (size_t)turnover->entities->alive_count)
        keel_channel_drop(log, keel_channel_count(log));
    if (keel_channel_reserve(log, allocator, LEAST_LIMIT) == KEEL_OK)
        return true;
    keel_channel_drop(log, keel_channel_count(log));
    log->first++;
    return false;
}

void keel_turnover_note(keel_storage *storage, keel_entity entity)
{
    keel_channel *log = &storage->turnover->log;
    if (log->end < log->capacity || make_room(storage->turnover, storage->allocator))
        log->keys[log->end++] = entity;
}

void keel_turnover_survey(keel_storage *storage, keel_survey *survey)
{
    if (!storage->turnover)
        return;
    keel_survey_count(survey, sizeof *storage->turnover);
    if (survey->purpose != KEEL_SURVEY_MEASURE)
        keel_channel_trim(&storage->turnover->log, storage->allocator);
    keel_channel_survey(&storage->turnover->log, survey);
}
