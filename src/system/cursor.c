/* Cursors: systems whose code the program runs itself, between an open and a close. Each such use
 * counts as a run of the world. */
#include "base/check.h"
#include "system/frame.h"
#include "system/trace.h"

struct keel_cursor {
    keel_system_state *system;
    uint64_t access_version;
    bool open;
    uint32_t place; /* In the world's list, whose order changes no result. */
};

typedef struct keel_cursors {
    KEEL_ARRAY(keel_cursor *) list;
    keel_map by_name;
} keel_cursors;

enum {
    CURSOR_STEPS = 2 /* The user's code, and its flush. */
};

static void release_cursor(keel_state *state, keel_cursor *cursor)
{
    keel_system_state_destroy(cursor->system);
    KEEL_FREE(&state->allocator, keel_cursor, cursor, 1);
}

static keel_cursors *cursors_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_CURSORS].data;
}

static uint64_t hash_name(const keel_cursor *cursor)
{
    return keel_hash_text(cursor->system->declared.name);
}

static void release_cursors(keel_state *state)
{
    keel_cursors *all = cursors_of(state);
    while (all->list.count)
        release_cursor(state, all->list.items[--all->list.count]);
    KEEL_ARRAY_RELEASE(&state->allocator, &all->list);
    keel_map_release(&all->by_name, &state->allocator);
    KEEL_FREE(&state->allocator, keel_cursors, all, 1);
}

/* Makes room for a cursor of a name that no other has. */
static keel_status prepare_name(keel_state *state, const char *name)
{
    KEEL_TRY(keel_name_check(name, "cursor"));
    keel_cursors *all = cursors_of(state);
    if (!all && !(all = KEEL_NEW(&state->allocator, keel_cursors, 1)))
        return KEEL_ERROR_MEMORY;
    state->extensions[KEEL_EXTENSION_CURSORS] =
        (keel_extension){.data = all, .destroy = release_cursors};
    keel_map_probe probe = keel_map_find(&all->by_name, keel_hash_text(name));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (strcmp(all->list.items[place]->system->declared.name, name) == 0)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "there is a cursor named '%s' already", name);
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &all->list, all->list.count + 1))
        return KEEL_ERROR_MEMORY;
    return keel_map_reserve(&all->by_name, &state->allocator, all->list.count + 1);
}

/* The list and the map have room. */
static void put(keel_state *state, keel_cursor *cursor, size_t place)
{
    cursor->place = (uint32_t)place;
    cursors_of(state)->list.items[place] = cursor;
    (void)keel_map_add(&cursors_of(state)->by_name, &state->allocator, hash_name(cursor),
                       cursor->place);
}

static keel_status add_cursor(keel_state *state, const char *name, const keel_use *uses, bool local)
{
    KEEL_TRY(prepare_name(state, name));
    keel_cursor *cursor = KEEL_NEW(&state->allocator, keel_cursor, 1);
    if (!cursor)
        return KEEL_ERROR_MEMORY;
    keel_system_desc declared = {.uses = uses, .commands = true};
    keel_system_state_desc desc = {.scope = "", .name = name, .system = &declared, .local = local};
    keel_status status = keel_system_state_create(state, &desc, &cursor->system);
    if (status != KEEL_OK) {
        release_cursor(state, cursor);
        return status;
    }
    cursor->access_version = state->access_version;
    put(state, cursor, cursors_of(state)->list.count++);
    return KEEL_OK;
}

static keel_cursor *create(keel_world *world, const char *name, const keel_use *uses, bool local)
{
    if (keel_world_check_idle(world, "create a cursor") != KEEL_OK)
        return NULL;
    if (add_cursor(world->state, name, uses, local) == KEEL_OK)
        return cursors_of(world->state)->list.items[cursors_of(world->state)->list.count - 1];
    keel_ctx_record(world);
    return NULL;
}

keel_cursor *keel_cursor_create(keel_world *world, const char *name, const keel_use *uses)
{
    return create(world, name, uses, false);
}

keel_cursor *keel_cursor_create_local(keel_world *world, const char *name, const keel_use *uses)
{
    return create(world, name, uses, true);
}

static keel_status refuse_null(void)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the cursor is null");
}

static keel_status open_cursor(keel_cursor *cursor)
{
    if (!cursor)
        return refuse_null();
    keel_system_state *system = cursor->system;
    keel_state *state = system->first.state;
    uint64_t tick;
    KEEL_TRY(keel_world_check_idle(&state->root, "open a cursor"));
    if (cursor->access_version != state->access_version)
        KEEL_TRY(keel_system_state_refresh(system));
    cursor->access_version = state->access_version;
    KEEL_TRY(keel_frame_begin(state, CURSOR_STEPS, system->declared.local, &tick));
    for (size_t i = 0; i < system->declared.emits.count; i++)
        if (system->declared.emits.items[i]->type->role == KEEL_ROLE_REDUCTION)
            keel_frame_reset_reduction(state, system->declared.emits.items[i], tick);
    cursor->open = true;
    return keel_system_state_open(system, tick, NULL) == KEEL_OK ? KEEL_OK
                                                                 : keel_cursor_close(cursor);
}

keel_ctx *keel_cursor_open(keel_cursor *cursor)
{
    return open_cursor(cursor) == KEEL_OK ? &cursor->system->first : NULL;
}

keel_status keel_cursor_close(keel_cursor *cursor)
{
    if (!cursor)
        return refuse_null();
    keel_system_state *system = cursor->system;
    keel_state *state = system->first.state;
    if (!cursor->open)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cursor '%s' is not open", system->declared.name);
    if (system->first.mode == KEEL_MODE_NONE || system->first.holds)
        return KEEL_FAIL(KEEL_ERROR_BUSY, "cursor '%s' cannot close inside a loop or a callback",
                         system->declared.name);
    cursor->open = false;
    if (state->options.strict && keel_state_was_used_suspended(state)) {
        keel_state_raise_suspended_use(state);
        keel_ctx_record(&system->first);
    }
    uint64_t tick = system->first.tick + 1;
    keel_status status = keel_system_state_close(system, true);
    keel_trace_show(state, KEEL_CAUSE_SYSTEM, system->declared.name);
    if (status == KEEL_OK) {
        status = keel_frame_flush(state, &system, 1, tick, NULL);
    } else {
        keel_frame_abandon(state, &system, 1, tick);
        keel_error_raise(system->failure);
    }
    return keel_frame_end(state, status);
}

keel_status keel_cursor_destroy(keel_cursor *cursor)
{
    if (!cursor)
        return KEEL_OK;
    keel_state *state = cursor->system->first.state;
    KEEL_TRY(keel_world_check_idle(&state->root, "destroy a cursor"));
    keel_cursors *all = cursors_of(state);
    keel_cursor *last = all->list.items[--all->list.count];
    keel_map_remove(&all->by_name, hash_name(cursor), cursor->place);
    if (last != cursor) {
        keel_map_remove(&all->by_name, hash_name(last), last->place);
        put(state, last, cursor->place);
    }
    release_cursor(state, cursor);
    return KEEL_OK;
}
