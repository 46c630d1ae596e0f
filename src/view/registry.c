/* The view registry: one record for each different view of the process. */
#include "view/registry.h"

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "platform/locks.h"
#include "types/type_reload.h"
#include "view/draft.h"

#include <string.h>

enum {
    PAGE_VIEWS = 1024
};

/* By id. An entry is written once, before anyone learns its id. */
static const keel_view_record **pages[KEEL_MAX_VIEWS / PAGE_VIEWS + 1];
static uint32_t view_count;
static keel_map by_content;

static const keel_view_record *record_by_id(uint32_t id)
{
    const keel_view_record **page = id && id <= KEEL_MAX_VIEWS ? pages[id / PAGE_VIEWS] : NULL;
    return page ? page[id % PAGE_VIEWS] : NULL;
}

static uint64_t hash_view(const keel_view_draft *view)
{
    return keel_hash_bytes(view->given, view->record.view.term_count * sizeof(keel_term),
                           keel_hash_text(view->name));
}

static const keel_view_record *find(const keel_view_draft *view)
{
    size_t count = view->record.view.term_count;
    keel_map_probe probe = keel_map_find(&by_content, hash_view(view));
    for (uint32_t id; keel_map_next(&probe, &id);) {
        const keel_view_record *known = record_by_id(id);
        if (known && strcmp(known->view.name, view->name) == 0 && known->view.term_count == count &&
            memcmp(known->view.terms, view->given, count * sizeof(keel_term)) == 0)
            return known;
    }
    return NULL;
}

static void *place(char **cursor, const void *bytes, size_t size)
{
    *cursor += size;
    return memcpy(*cursor - size, bytes, size);
}

static const keel_view_record *add(const keel_view_draft *view)
{
    const keel_allocator *allocator = &keel_default_allocator;
    uint32_t id = view_count + 1;
    if (id > KEEL_MAX_VIEWS) {
        keel_error_set(KEEL_ERROR_LIMIT, "view '%s' would pass the limit of %d views", view->name,
                       KEEL_MAX_VIEWS);
        return NULL;
    }
    if (!pages[id / PAGE_VIEWS])
        pages[id / PAGE_VIEWS] = KEEL_NEW(allocator, const keel_view_record *, PAGE_VIEWS);
    if (!pages[id / PAGE_VIEWS] || keel_map_reserve(&by_content, allocator, id) != KEEL_OK)
        return NULL;
    size_t given = view->record.view.term_count * sizeof(keel_term);
    size_t terms = view->record.held_count * sizeof(keel_flat_term);
    size_t derived = view->record.derived_count * sizeof(keel_derived_column);
    size_t targets = view->record.target_count * sizeof(keel_target_column);
    size_t inboxes = view->record.inbox_count * sizeof(keel_inbox_column);
    size_t headers = view->record.header_count * sizeof(uint16_t);
    size_t name = strlen(view->name) + 1;
    char *cursor = keel_allocate(allocator,
                                 sizeof(keel_view_record) + given + terms + derived + targets +
                                     inboxes + headers + name,
                                 1, _Alignof(keel_view_record));
    if (!cursor)
        return NULL;
    keel_view_record *record = place(&cursor, &view->record, sizeof *record);
    record->view.struct_size = sizeof(keel_view);
    record->view.id = view_count = id;
    record->view.terms = place(&cursor, view->given, given);
    record->terms = place(&cursor, view->terms, terms);
    record->derived = place(&cursor, view->derived, derived);
    record->targets = place(&cursor, view->targets, targets);
    record->inboxes = place(&cursor, view->inboxes, inboxes);
    record->headers = place(&cursor, view->headers, headers);
    record->view.name = place(&cursor, view->name, name);
    pages[id / PAGE_VIEWS][id % PAGE_VIEWS] = record;
    keel_map_add(&by_content, allocator, hash_view(view), id);
    return record;
}

static const keel_view_record *register_view(const keel_view *given, size_t depth)
{
    keel_view_draft view = {0};
    const keel_view_record *record = NULL;
    bool wants_id = given && given->id == KEEL_ID_WANTED_;
    if (keel_view_draft_read(&view, given, depth) == KEEL_OK) {
        keel_lock(KEEL_LOCK_VIEWS);
        record = find(&view);
        if (!record)
            record = add(&view);
        if (record && wants_id)
            keel_id_publish(&((keel_view *)given)->id, record->view.id);
        keel_unlock(KEEL_LOCK_VIEWS);
    }
    if (!record)
        keel_type_reload_note_refusal();
    return record;
}

const keel_view_record *keel_view_record_of_nested(const keel_view *view, size_t depth)
{
    const keel_view_record *record = view ? record_by_id(view->id) : NULL;
    return record ? record : register_view(view, depth);
}

/* A view with no lead term is still registered, since other views can nest it. */
static const keel_view_record *if_it_has_a_lead(const keel_view_record *record)
{
    if (!record || record->has_lead)
        return record;
    keel_error_set(
        KEEL_ERROR_ARGUMENT,
        "view '%s' has no term that can lead its join: add a component that its entities "
        "must have",
        record->view.name);
    return NULL;
}

const keel_view_record *keel_view_record_of(const keel_view *view)
{
    return if_it_has_a_lead(keel_view_record_of_nested(view, 1));
}

const keel_view *keel_view_register(const keel_view *view)
{
    const keel_view_record *record = if_it_has_a_lead(register_view(view, 1));
    return record ? &record->view : NULL;
}

size_t keel_view_chunk_size(const keel_view *view)
{
    const keel_view_record *record = keel_view_record_of(view);
    return record ? record->chunk_size : 0;
}
