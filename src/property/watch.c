/* Detecting the changes of a property, and passing them to its events and tallies. */
#include "property/watch.h"

#include "base/invariant.h"
#include "types/fields.h"

static inline bool is_same(const keel_watch *watch, const unsigned char *a, const unsigned char *b)
{
    /* Most properties are one number. Comparing that by fields would cost more than the rest of a
     * visit. */
    size_t size = watch->property->size;
    return watch->is_scalar ? keel_load_bits(a, size) == keel_load_bits(b, size)
                            : keel_fields_equal(watch->property->type, a, b);
}

static bool has_readers(const keel_watch *watch)
{
    const keel_storage *events = watch->observer.access.events;
    return events && events->events.readers.count;
}

/* `size` is the property's. The events are plain bytes, so they are written directly into the
 * log. */
KEEL_INLINE_ void send(keel_watch *watch, keel_entity entity, const unsigned char *before,
                       const unsigned char *after, size_t size)
{
    keel_storage *events = watch->observer.access.events;
    keel_channel *log = &events->events;
    if (log->end == log->capacity && keel_channel_reserve(log, events->allocator, 1) != KEEL_OK) {
        watch->lost = true;
        return;
    }
    unsigned char *pair = log->values + log->end * 2 * size;
    log->keys[log->end++] = entity;
    keel_value_copy(pair, before, size);
    keel_value_copy(pair + size, after, size);
    if (log->cap)
        keel_channel_apply_cap(log);
}

KEEL_INLINE_ void announce(keel_watch *watch, keel_entity entity, const unsigned char *before,
                           const unsigned char *after, size_t size)
{
    for (size_t i = 0; i < watch->tallies.count; i++)
        watch->tallies.items[i]->take(watch->tallies.items[i], entity, before, after);
    if (has_readers(watch))
        send(watch, entity, before, after, size);
}

/* A change was missed, or will be, so no tally of this property can be trusted. */
static void lose_track(keel_watch *watch)
{
    watch->lost = true;
    for (size_t i = 0; i < watch->tallies.count; i++)
        watch->tallies.items[i]->lost = true;
}

static void visit(keel_value_observer *observer, keel_entity entity)
{
    keel_watch *watch = (keel_watch *)observer;
    keel_derived_value room;
    const unsigned char *value = keel_storage_read(watch->property, entity, &room);
    uint32_t index = keel_entity_index(entity);
    unsigned char *known = keel_entries_find(&watch->known, index);
    if (!value) {
        if (known)
            keel_entries_remove(&watch->known, index);
        return;
    }
    if (!known)
        known = keel_entries_insert(&watch->known, &observer->state->allocator, index);
    else if (!is_same(watch, known, value))
        announce(watch, entity, known, value, watch->property->size);
    if (known)
        keel_value_copy(known, value, watch->property->size);
    else
        lose_track(watch);
}

/* visit() for a stored scalar of this size. It is fast if the watch has the entity's previous
 * value. */
KEEL_INLINE_ void visit_scalar(keel_watch *watch, keel_entity entity, size_t size)
{
    const keel_storage *storage = watch->property;
    uint32_t row = keel_storage_paged_row(storage, entity);
    unsigned char *known =
        row == KEEL_NO_ROW || watch->known.packed
            ? NULL
            : keel_entries_find_spread(&watch->known, keel_entity_index(entity), size + 1);
    if (!known) {
        keel_value_observer_notify(&watch->observer, entity);
        return;
    }
    unsigned char before[sizeof(uint64_t)];
    const unsigned char *after = storage->values + row * size;
    memcpy(before, known, size);
    memcpy(known, after, size);
    if (memcmp(before, after, size) != 0)
        announce(watch, entity, before, after, size);
}

#define DEFINE_CHANGED(size)                                                         \
    static void changed_##size(keel_storage_observer *source, keel_storage *storage, \
                               keel_entity entity, uint64_t tick)                    \
    {                                                                                \
        (void)storage, (void)tick;                                                   \
        visit_scalar((keel_watch *)keel_source_owner(source), entity, size);         \
    }

DEFINE_CHANGED(1)
DEFINE_CHANGED(2)
DEFINE_CHANGED(4)
DEFINE_CHANGED(8)

/* Makes a stored scalar's storage call the watch directly. Queries never catch a watch up, so its
 * source has no hashes to invalidate. */
static void choose_fast_path(keel_watch *watch)
{
    size_t size = watch->property->size;
    if (watch->is_scalar && !watch->property->sources)
        watch->observer.sources.items[0].observer.changed = size == 1   ? changed_1
                                                            : size == 2 ? changed_2
                                                            : size == 4 ? changed_4
                                                                        : changed_8;
}

/* A slice records a change as a note: the entity, then the pair of values if the events have a
 * reader, and then for each tally a byte that says whether the change counts, and its key. */
static size_t pair_size(const keel_watch *watch)
{
    return has_readers(watch) ? 2 * (size_t)watch->property->size : 0;
}

static size_t key_size(const keel_tally *tally)
{
    return tally->keys.width * sizeof(uint64_t);
}

static bool write_note(keel_storage_observer *source, keel_journal *journal, keel_entity entity,
                       const unsigned char *before, const unsigned char *after)
{
    const keel_watch *watch = (keel_watch *)keel_source_owner(source);
    size_t size = sizeof entity + pair_size(watch);
    for (size_t i = 0; i < watch->tallies.count; i++)
        size += 1 + key_size(watch->tallies.items[i]);
    unsigned char *note = keel_journal_add(journal, watch->property->allocator, source, size);
    if (!note)
        return false;
    memcpy(note, &entity, sizeof entity);
    note += sizeof entity;
    memcpy(note, before, pair_size(watch) / 2);
    memcpy(note + pair_size(watch) / 2, after, pair_size(watch) / 2);
    note += pair_size(watch);
    for (size_t i = 0; i < watch->tallies.count; i++) {
        const keel_tally *tally = watch->tallies.items[i];
        uint64_t key[KEEL_MAX_KEY_SCALARS];
        *note = keel_tally_key_of(tally, entity, before, key);
        if (*note)
            memcpy(note + 1, key, key_size(tally));
        note += 1 + key_size(tally);
    }
    return true;
}

/* A slice adds and removes no rows, so it may update the entries of its own entities without a
 * lock. */
static void visit_in_slice(keel_storage_observer *source, keel_entity entity, keel_journal *journal)
{
    keel_watch *watch = (keel_watch *)keel_source_owner(source);
    keel_derived_value room;
    unsigned char *known = keel_entries_find(&watch->known, keel_entity_index(entity));
    const unsigned char *value = known ? keel_storage_read(watch->property, entity, &room) : NULL;
    if (!value)
        return;
    if (!is_same(watch, known, value) && !write_note(source, journal, entity, known, value))
        watch->lost_in_slice = true;
    keel_value_copy(known, value, watch->property->size);
}

static void replay(keel_storage_observer *source, const unsigned char *note)
{
    keel_watch *watch = (keel_watch *)keel_source_owner(source);
    keel_entity entity;
    memcpy(&entity, note, sizeof entity);
    note += sizeof entity;
    if (has_readers(watch))
        send(watch, entity, note, note + watch->property->size, watch->property->size);
    note += pair_size(watch);
    for (size_t i = 0; i < watch->tallies.count; i++) {
        keel_tally *tally = watch->tallies.items[i];
        uint64_t key[KEEL_MAX_KEY_SCALARS];
        if (*note)
            keel_tally_add(tally, memcpy(key, note + 1, key_size(tally)), 1);
        note += 1 + key_size(tally);
    }
}

static void list_once(keel_value_observer *observer, keel_entity entity)
{
    keel_watch *watch = (keel_watch *)observer;
    keel_derived_value room;
    unsigned char *known = keel_entries_find(&watch->known, keel_entity_index(entity));
    if (!known || known[watch->property->size])
        return;
    const unsigned char *value = keel_storage_read(watch->property, entity, &room);
    if (!value || is_same(watch, known, value))
        return;
    known[watch->property->size] = true;
    watch->list(watch->list_user, entity, known);
}

static void unlist(keel_value_observer *observer, keel_entity entity)
{
    keel_watch *watch = (keel_watch *)observer;
    unsigned char *known = keel_entries_find(&watch->known, keel_entity_index(entity));
    if (known)
        known[watch->property->size] = false;
}

void keel_watch_list_pending(keel_watch *watch, keel_pending_fn list, void *user)
{
    watch->list = list;
    watch->list_user = user;
    keel_value_observer_visit_dirty(&watch->observer, list_once);
    keel_value_observer_visit_dirty(&watch->observer, unlist);
}

/* Compares bytes and not fields, as a visit also copies the bytes between the fields. */
static bool is_stale(const keel_value_observer *observer, keel_entity entity)
{
    const keel_watch *watch = (const keel_watch *)observer;
    keel_derived_value room;
    const unsigned char *value = keel_storage_read(watch->property, entity, &room);
    const unsigned char *known = keel_entries_find(&watch->known, keel_entity_index(entity));
    return value && known ? memcmp(known, value, watch->property->size) != 0 : value || known;
}

static void rebuild(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    keel_entries_clear(&watch->known);
    watch->lost = watch->adopted = false;
    keel_value_observer_visit_all(observer, visit);
}

static keel_status recover(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    watch->adopted = false;
    if (watch->lost_in_slice) {
        watch->lost_in_slice = false;
        lose_track(watch);
    }
    if (!keel_retired_collect(&watch->retired))
        watch->lost = true;
    if (!watch->lost)
        return KEEL_OK;
    rebuild(observer);
    return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory: some changes of %s went unrecorded",
                     watch->property->type->name);
}

static keel_status trim(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    keel_retired_trim(&watch->retired);
    return keel_entries_trim(&watch->known, &observer->state->allocator);
}

static void destroy(keel_value_observer *observer)
{
    keel_watch *watch = (keel_watch *)observer;
    const keel_allocator *allocator = &observer->state->allocator;
    keel_retired_end(&watch->retired);
    KEEL_ARRAY_RELEASE(allocator, &watch->tallies);
    keel_entries_release(&watch->known, allocator);
    KEEL_FREE(allocator, keel_watch, watch, 1);
}

static const keel_value_observer_class watch_class = {.visit = visit,
                                                      .is_stale = is_stale,
                                                      .visit_in_slice = visit_in_slice,
                                                      .replay = replay,
                                                      .rebuild = rebuild,
                                                      .recover = recover,
                                                      .trim = trim,
                                                      .destroy = destroy,
                                                      .ordered = true};

keel_watch *keel_watch_find(const keel_state *state, const keel_type *property)
{
    const keel_properties *all = keel_properties_of(state);
    const keel_storage *storage = keel_state_find(state, property);
    if (!all || !storage)
        return NULL;
    keel_map_probe probe = keel_map_find(&all->watches_by_property, keel_storage_key(storage));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (((keel_watch *)all->watches.items[place])->property == storage)
            return (keel_watch *)all->watches.items[place];
    return NULL;
}

bool keel_watches_own_values(const keel_state *state)
{
    const keel_value_observers *watches = &keel_properties_of(state)->watches;
    for (size_t i = 0; i < watches->count; i++)
        if (keel_channel_count(&((keel_watch *)watches->items[i])->retired.values))
            return true;
    return false;
}

keel_status keel_watch_check_property(const keel_type *type)
{
    if (!type->size || (type->role != KEEL_ROLE_COMPONENT && type->role != KEEL_ROLE_DERIVED))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s has no changes: it is not a property with a value",
                         type->name);
    return keel_fields_require(type, "watched");
}

static keel_status fill(keel_watch *watch, keel_properties *all)
{
    const keel_allocator *allocator = watch->property->allocator;
    if (!KEEL_ARRAY_RESERVE(allocator, &all->watches, all->watches.count + 1))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_value_observer_add_source(&watch->observer, watch->property));
    rebuild(&watch->observer);
    if (watch->lost)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_value_observer_start(&watch->observer));
    choose_fast_path(watch);
    KEEL_TRY(keel_map_add(&all->watches_by_property, allocator, keel_storage_key(watch->property),
                          (uint32_t)all->watches.count));
    all->watches.items[all->watches.count++] = &watch->observer;
    keel_watch_adopt_pending(watch);
    return KEEL_OK;
}

keel_status keel_watch_need(keel_world *world, const keel_type *property, keel_watch **watch)
{
    keel_state *state = world->state;
    keel_storage *storage;
    KEEL_TRY(keel_state_storage(state, property, &storage));
    KEEL_TRY(keel_watch_check_property(storage->type));
    *watch = keel_watch_find(state, storage->type);
    if (*watch) {
        /* Adopted changes stay pending: after a load, the program may still be creating the tallies
         * and readers that must get them. */
        if (!(*watch)->adopted)
            keel_value_observer_visit_dirty(&(*watch)->observer, visit);
        return KEEL_OK;
    }
    keel_properties *all = keel_properties_need(state);
    *watch = all ? KEEL_NEW(&state->allocator, keel_watch, 1) : NULL;
    if (!*watch)
        return KEEL_ERROR_MEMORY;
    (*watch)->observer = (keel_value_observer){.class = &watch_class, .state = state};
    (*watch)->property = storage;
    (*watch)->is_scalar = storage->type->field_count == 1 &&
                          KEEL_SCALAR_SIZE(storage->type->fields->scalar) == storage->size;
    (*watch)->known.size = (size_t)storage->size + 1;
    keel_status status = fill(*watch, all);
    if (status != KEEL_OK)
        keel_value_observer_end(&(*watch)->observer);
    return status;
}

void keel_watch_end_if_unused(keel_watch *watch)
{
    if (watch->observer.access.events || watch->tallies.count)
        return;
    keel_properties *all = keel_properties_of(watch->observer.state);
    KEEL_ASSERT(all->watches.items[all->watches.count - 1] == &watch->observer);
    keel_map_remove(&all->watches_by_property, keel_storage_key(watch->property),
                    (uint32_t)--all->watches.count);
    keel_value_observer_end(&watch->observer);
}
