/* A storage's list of observers, and the notes that slices leave for them. */
#include "storage/storage.h"

typedef struct note_header {
    keel_storage_observer *observer;
    size_t size;
} note_header;

keel_status keel_storage_add_observer(keel_storage *storage, keel_storage_observer *observer)
{
    observer->place = storage->observers.count;
    return KEEL_ARRAY_PUSH(storage->allocator, &storage->observers, observer) ? KEEL_OK
                                                                              : KEEL_ERROR_MEMORY;
}

void keel_storage_remove_observer(keel_storage *storage, keel_storage_observer *observer)
{
    keel_storage_observer **all = storage->observers.items;
    if (observer->place >= storage->observers.count || all[observer->place] != observer)
        return;
    all[observer->place] = all[--storage->observers.count];
    all[observer->place]->place = observer->place;
}

void keel_storage_notify_from_slice(keel_storage *storage, keel_entity entity,
                                    keel_journal *journal)
{
    for (size_t i = 0; i < storage->observers.count; i++) {
        keel_storage_observer *observer = storage->observers.items[i];
        if (observer->changed_in_slice)
            observer->changed_in_slice(observer, entity, journal);
    }
}

unsigned char *keel_journal_add(keel_journal *journal, const keel_allocator *allocator,
                                keel_storage_observer *observer, size_t size)
{
    keel_bytes *notes = &journal->notes;
    note_header header = {observer, size};
    if (!KEEL_ARRAY_RESERVE(allocator, notes, notes->count + sizeof header + size))
        return NULL;
    memcpy(notes->items + notes->count, &header, sizeof header);
    notes->count += sizeof header + size;
    return notes->items + notes->count - size;
}

void keel_journal_replay(keel_journal *journal)
{
    note_header header;
    for (size_t at = 0; at < journal->notes.count; at += sizeof header + header.size) {
        memcpy(&header, journal->notes.items + at, sizeof header);
        header.observer->replay(header.observer, journal->notes.items + at + sizeof header);
    }
    keel_demand_note(&journal->demand, journal->notes.count);
    journal->notes.count = 0;
}
