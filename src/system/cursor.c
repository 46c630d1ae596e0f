/* Cursors: actors whose code the user runs, each time as a frame of its own. */
#include "base/check.h"
#include "system/frame.h"

struct keel_cursor {
    keel_actor *actor;
    uint64_t access_version;
    bool open;
    struct keel_cursor *next;
};

enum {
    CURSOR_STEPS = 2 /* The user's code, and its flush. */
};

static void release_cursor(keel_state *state, keel_cursor *cursor)
{
    keel_actor_destroy(cursor->actor);
    KEEL_FREE(&state->allocator, keel_cursor, cursor, 1);
}

static void release_cursors(keel_state *state)
{
    for (keel_cursor *cursor = state->extensions[KEEL_EXTENSION_CURSORS].data; cursor;) {
        keel_cursor *next = cursor->next;
        release_cursor(state, cursor);
        cursor = next;
    }
}

static keel_status add_cursor(keel_state *state, const char *name, const keel_use *uses)
{
    keel_extension *cursors = &state->extensions[KEEL_EXTENSION_CURSORS];
    KEEL_TRY(keel_name_check(name, "cursor"));
    for (const keel_cursor *other = cursors->data; other; other = other->next)
        if (strcmp(other->actor->rights.name, name) == 0)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "there is a cursor named '%s' already", name);
    keel_cursor *cursor = KEEL_NEW(&state->allocator, keel_cursor, 1);
    if (!cursor)
        return KEEL_ERROR_MEMORY;
    keel_system_desc system = {.uses = uses, .commands = true};
    keel_actor_desc desc = {.scope = "", .name = name, .system = &system};
    keel_status status = keel_actor_create(state, &desc, &cursor->actor);
    if (status != KEEL_OK) {
        release_cursor(state, cursor);
        return status;
    }
    cursor->access_version = state->access_version;
    cursor->next = cursors->data;
    cursors->data = cursor;
    cursors->destroy = release_cursors;
    return KEEL_OK;
}

keel_cursor *keel_cursor_create(keel_world *world, const char *name, const keel_use *uses)
{
    if (keel_world_check_idle(world, "create a cursor") != KEEL_OK)
        return NULL;
    if (add_cursor(world->state, name, uses) == KEEL_OK)
        return world->state->extensions[KEEL_EXTENSION_CURSORS].data;
    keel_ctx_record(world);
    return NULL;
}

static keel_status refuse_null(void)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the cursor is null");
}

static keel_status open_cursor(keel_cursor *cursor)
{
    if (!cursor)
        return refuse_null();
    keel_actor *actor = cursor->actor;
    keel_state *state = actor->first.state;
    uint64_t tick;
    KEEL_TRY(keel_world_check_idle(&state->root, "open a cursor"));
    if (cursor->access_version != state->access_version)
        KEEL_TRY(keel_actor_refresh(actor));
    cursor->access_version = state->access_version;
    KEEL_TRY(keel_frame_begin(state, CURSOR_STEPS, &tick));
    for (size_t i = 0; i < actor->rights.emits.count; i++)
        if (actor->rights.emits.items[i]->type->role == KEEL_ROLE_REDUCTION)
            keel_frame_reset_reduction(actor->rights.emits.items[i], tick);
    cursor->open = true;
    return keel_actor_open(actor, tick, NULL) == KEEL_OK ? KEEL_OK : keel_cursor_close(cursor);
}

keel_ctx *keel_cursor_open(keel_cursor *cursor)
{
    return open_cursor(cursor) == KEEL_OK ? &cursor->actor->first : NULL;
}

keel_status keel_cursor_close(keel_cursor *cursor)
{
    if (!cursor)
        return refuse_null();
    keel_actor *actor = cursor->actor;
    keel_state *state = actor->first.state;
    if (!cursor->open)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cursor '%s' is not open", actor->rights.name);
    if (actor->first.power == KEEL_POWER_NONE || actor->first.holds)
        return KEEL_FAIL(KEEL_ERROR_BUSY, "cursor '%s' cannot close inside a loop or a callback",
                         actor->rights.name);
    cursor->open = false;
    uint64_t tick = actor->first.tick + 1;
    keel_status status = keel_actor_close(actor, true);
    if (status == KEEL_OK) {
        status = keel_frame_flush(state, &actor, 1, tick, NULL);
    } else {
        keel_frame_abandon(state, &actor, 1, tick);
        keel_error_raise(actor->failure);
    }
    keel_frame_end(state);
    return status;
}

keel_status keel_cursor_destroy(keel_cursor *cursor)
{
    if (!cursor)
        return KEEL_OK;
    keel_state *state = cursor->actor->first.state;
    KEEL_TRY(keel_world_check_idle(&state->root, "destroy a cursor"));
    keel_extension *cursors = &state->extensions[KEEL_EXTENSION_CURSORS];
    if (cursors->data == cursor)
        cursors->data = cursor->next;
    for (keel_cursor *other = cursors->data; other; other = other->next)
        if (other->next == cursor)
            other->next = cursor->next;
    release_cursor(state, cursor);
    return KEEL_OK;
}
