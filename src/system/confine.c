/* Working out what a confined system may reach, and what it can therefore overlap. */
#include "system/confine.h"

#include "event/accumulate.h"
#include "storage/derived.h"

static keel_storage *storage_of(const keel_system_state *system, size_t term)
{
    return keel_state_find(system->first.state, system->own_view->terms[term].type);
}

/* ---- The declaration ---- */

static bool is_or_derives_from(keel_storage *storage, const keel_storage *other)
{
    for (size_t i = 0; storage->sources && i < keel_storage_stored_count(storage); i++)
        if (keel_storage_stored(storage, i) == other)
            return true;
    return storage == other;
}

static bool view_has(const keel_view_record *view, const keel_type *type)
{
    for (size_t i = 0; i < view->held_count; i++)
        if (view->terms[i].type == type)
            return true;
    for (size_t i = 0; i < view->derived_count; i++)
        if (view->derived[i].type == type)
            return true;
    return false;
}

/* Whether the storage is also used outside the system's own view: by another of its uses, or by a
 * KEEL_PARENT or KEEL_LINKED term. */
static bool is_used_elsewhere(const keel_system_state *system, const keel_storage *storage)
{
    for (size_t i = 0; i < system->own_view->target_count; i++)
        if (system->own_view->targets[i].type == storage->type)
            return true;
    for (size_t i = 0; i < system->declared.uses.count; i++) {
        const keel_use *use = &system->declared.uses.items[i];
        const keel_view_record *view = (const keel_view_record *)use->view;
        if (view && view != system->own_view && view_has(view, storage->type))
            return true;
        if (use->type && use->kind != KEEL_USE_REMOVED && use->kind != KEEL_USE_DELETED &&
            !keel_use_accumulates(use->kind) &&
            is_or_derives_from(keel_state_find(system->first.state, use->type), storage))
            return true;
    }
    return false;
}

/* Whether the system touches the storage only in its own view's rows. A slice never reaches another
 * slice's rows of a written type, so declaring that type again does not widen the access. */
static bool stays_in_view(const keel_system_state *system, const keel_storage *storage)
{
    return !keel_type_is_single(storage->type) &&
           (keel_bitset_has_inline(&system->declared.shared, storage->resource) ||
            !is_used_elsewhere(system, storage));
}

static keel_status confine_type(keel_system_state *system, const keel_storage *storage)
{
    keel_declared_access *declared = &system->declared;
    if (!stays_in_view(system, storage))
        return KEEL_OK;
    system->steps |= is_used_elsewhere(system, storage);
    if (keel_bitset_has_inline(&declared->writes, storage->resource) ||
        keel_bitset_has_inline(&declared->shared, storage->resource))
        KEEL_TRY(
            keel_bitset_add(&declared->confined_writes, storage->allocator, storage->resource));
    return keel_bitset_add(&declared->confined, storage->allocator, storage->resource);
}

static bool writes_outside_view(const keel_view_record *own, const keel_use *use)
{
    const keel_view_record *view = (const keel_view_record *)use->view;
    return view ? view != own && view->writes : use->kind == KEEL_USE_WRITE;
}

keel_status keel_system_state_confine(keel_system_state *system, const keel_system_desc *desc)
{
    keel_declared_access *declared = &system->declared;
    bool has_view = desc->split || (desc->view && !keel_system_state_is_split(system));
    if (has_view && !desc->by_depth && !desc->exclusive && !declared->read_only)
        system->own_view = (const keel_view_record *)declared->uses.items[0].view;
    if (desc->never_fails && !desc->confined)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "never_fails is only for a confined system");
    if (!desc->confined)
        return KEEL_OK;
    const keel_view_record *view = system->own_view;
    if (!view)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a confined system needs a view in .view or .split, and cannot be "
                         "exclusive, by_depth or split over a range");
    for (size_t i = 0; i < view->term_count; i++)
        KEEL_TRY(confine_type(system, storage_of(system, i)));
    for (size_t i = 0; i < view->derived_count; i++)
        KEEL_TRY(confine_type(system, keel_state_find(system->first.state, view->derived[i].type)));
    /* What slices write outside their view can only be reached by handle. */
    for (size_t i = 0; system->split && i < declared->uses.count; i++)
        system->steps |= writes_outside_view(view, &declared->uses.items[i]);
    keel_bitset_subtract(&declared->reads, &declared->confined);
    keel_bitset_subtract(&declared->writes, &declared->confined);
    for (size_t i = 0; i < view->term_count; i++)
        if (keel_bitset_has_inline(&declared->confined_writes, storage_of(system, i)->resource))
            storage_of(system, i)->modified.contended = true;
    system->confined = true;
    system->never_fails = desc->never_fails;
    declared->confined_to = &view->view;
    declared->cut_by_cost = system->split && !keel_system_state_why_cut_is_fixed(system);
    return KEEL_OK;
}

/* ---- Access ---- */

uint64_t keel_system_state_terms_on(const keel_system_state *system, size_t resource)
{
    const keel_storage *storage = system->first.state->resources.items[resource].storage;
    uint64_t terms = 0;
    for (size_t i = 0; storage && system->own_view && i < system->own_view->term_count; i++)
        terms |= (uint64_t)(system->own_view->terms[i].type == storage->type) << i;
    return terms;
}

void keel_system_state_find_own_terms(keel_system_state *system)
{
    const keel_view_record *view = system->own_view;
    uint64_t own = 0;
    for (size_t i = 0; view && i < view->term_count; i++)
        own |= (uint64_t)stays_in_view(system, storage_of(system, i)) << i;
    /* A join reads an inbox term's keys also in rows that are not in the view. */
    uint64_t keys = 0;
    for (size_t i = 0; view && i < view->inbox_count; i++)
        if (view->inboxes[i].required && view->inboxes[i].key)
            keys |= keel_system_state_terms_on(
                system, storage_of(system, view->inboxes[i].key_term)->resource);
    system->access.own_reads = own & ~keys;
    system->access.own_writes = own;
}

static keel_touch touch_of(const keel_access *access, size_t resource, uint64_t terms)
{
    keel_touch touch = {KEEL_REACH_NONE, KEEL_REACH_NONE};
    if (keel_bitset_has_inline(&access->writes, resource))
        touch.write = access->own_writes & terms ? KEEL_REACH_OWN : KEEL_REACH_ANY;
    if (touch.write || keel_bitset_has_inline(&access->reads, resource))
        touch.read = access->own_reads & terms ? KEEL_REACH_OWN : KEEL_REACH_ANY;
    return touch;
}

keel_touch keel_system_state_touch_if_confined(const keel_system_state *system, size_t resource)
{
    return touch_of(&system->access, resource, keel_system_state_terms_on(system, resource));
}

keel_touch keel_system_state_touch(const keel_system_state *system, size_t resource)
{
    return touch_of(&system->access, resource,
                    system->confined ? keel_system_state_terms_on(system, resource) : 0);
}

/* ---- Views ---- */

static bool contradicts(const keel_view_record *view, const keel_flat_term *term)
{
    uint64_t opposed =
        view->masks.required &
        (term->kind == KEEL_TERM_WITHOUT ? ~view->masks.without : view->masks.without);
    for (; opposed; opposed &= opposed - 1)
        if (view->terms[__builtin_ctzll(opposed)].type == term->type)
            return true;
    return false;
}

/* Finds a term or either-set of `a` that no entity in `b` can match. Returns its first type, or
 * null. */
static const keel_type *find_ruled_out(const keel_view_record *a, const keel_view_record *b)
{
    for (size_t first = 0, end; first < a->term_count; first = end) {
        end = first + keel_view_set_size(a, first);
        bool ruled_out = a->terms[first].presence != KEEL_PRESENCE_OPTIONAL;
        for (size_t i = first; ruled_out && i < end; i++)
            ruled_out = contradicts(b, &a->terms[i]);
        if (ruled_out)
            return a->terms[first].type;
    }
    return NULL;
}

const keel_type *keel_views_divider(const keel_view_record *a, const keel_view_record *b)
{
    if (!a->masks.without && !b->masks.without)
        return NULL;
    const keel_type *divider = find_ruled_out(a, b);
    return divider || !b->masks.either ? divider : find_ruled_out(b, a);
}

static bool term_admits(const keel_flat_term *term, const keel_state *state, keel_entity entity)
{
    const keel_storage *storage = keel_state_find(state, term->type);
    bool has = keel_storage_row(storage, term->single ? KEEL_NO_ENTITY : entity) != KEEL_NO_ROW;
    return has != (term->kind == KEEL_TERM_WITHOUT) || term->presence == KEEL_PRESENCE_OPTIONAL;
}

bool keel_view_admits(const keel_view_record *view, const keel_state *state, keel_entity entity)
{
    for (size_t first = 0, end; first < view->term_count; first = end) {
        end = first + keel_view_set_size(view, first);
        bool holds = false;
        for (size_t i = first; !holds && i < end; i++)
            holds = term_admits(&view->terms[i], state, entity);
        if (!holds)
            return false;
    }
    return true;
}

bool keel_system_state_yields(const keel_system_state *system, keel_entity entity)
{
    const keel_view_record *view = system->own_view;
    if (!keel_view_admits(view, system->first.state, entity))
        return false;
    if (!view->picks_rows && !keel_hiders_in_use(&system->first.state->hiding))
        return true;
    keel_storage *storages[KEEL_MAX_TERMS];
    keel_view_find_storages(view, system->first.state, storages);
    const keel_bound_view bound = {.view = view,
                                   .storages = storages,
                                   .since = system->declared.since,
                                   .declared = &system->declared};
    keel_match match;
    keel_match_entities(&match, &bound, &entity, 1);
    return match.kept;
}

/* ---- Slices and pieces ---- */

static const char *why_use_shows_slices(const keel_use *use)
{
    switch (use->kind) {
    case KEEL_USE_VIEW:
    case KEEL_USE_READ:
    case KEEL_USE_WRITE:
    case KEEL_USE_INBOX:
    case KEEL_USE_REMOVED:
    case KEEL_USE_DELETED:
    case KEEL_USE_ENTITIES:
    case KEEL_USE_READ_RESOURCE:
        return NULL;
    case KEEL_USE_WRITE_RESOURCE:
        return "it writes a resource";
    default:
        return "it emits or accumulates";
    }
}

const char *keel_system_state_why_cut_is_fixed(const keel_system_state *system)
{
    if (system->grain)
        return "it has a grain";
    if (system->declared.commands)
        return "it queues commands";
    const char *why = NULL;
    for (size_t i = 0; !why && i < system->declared.uses.count; i++)
        why = why_use_shows_slices(&system->declared.uses.items[i]);
    return why;
}

const char *keel_system_state_why_not_in_pieces(const keel_system_state *system)
{
    if (!system->split)
        return "it is not split";
    const char *why = keel_system_state_why_cut_is_fixed(system);
    if (why)
        return why;
    if (system->steps)
        return "it reaches its rows by entity";
    if (system->declared.subscriptions.count || system->reactions)
        return "it reads events or logs";
    if (system->split->filtered || system->split->derived_count || system->split->target_count)
        return "its view has a tracking term, a derived property or a parent's value";
    if (system->split->ordered_by)
        return "its view has an order";
    return system->watched.count ? "an index or a watch follows what it writes" : NULL;
}

static bool is_read_only_in_own_rows(const keel_system_state *writer,
                                     const keel_system_state *reader)
{
    const keel_bitset *writes = &writer->access.writes;
    for (size_t at = keel_bitset_next(writes, 0); at < writes->size;
         at = keel_bitset_next(writes, at + 1))
        if (keel_touches_conflict(keel_system_state_touch_if_confined(writer, at),
                                  keel_system_state_touch_if_confined(reader, at), true))
            return false;
    return true;
}

bool keel_systems_can_share_pieces(const keel_system_state *a, const keel_system_state *b)
{
    return is_read_only_in_own_rows(a, b) && is_read_only_in_own_rows(b, a);
}
