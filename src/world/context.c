/* What a context may do, and what it remembers of its failures. */
#include "world/context.h"

#include "storage/derived.h"
#include "storage/handles.h"
#include "world/mention.h"

static const char suspended_use[] = "the world is running or inside a callback: a system uses its "
                                    "own context, and a hook uses none";

keel_status keel_state_raise_suspended_use(keel_state *state)
{
    atomic_store_explicit(&state->used_suspended, false, memory_order_relaxed);
    return KEEL_FAIL(KEEL_ERROR_BUSY, "%s", suspended_use);
}

static bool has_no_failure(const keel_state *state)
{
    return state->root.status == KEEL_OK && state->noted.status == KEEL_OK;
}

void keel_state_note_suspended_use(keel_state *state)
{
    if (!keel_state_was_used_suspended(state))
        return;
    atomic_store_explicit(&state->used_suspended, false, memory_order_relaxed);
    if (has_no_failure(state)) {
        state->noted.status = KEEL_ERROR_BUSY;
        memcpy(state->noted.message, suspended_use, sizeof suspended_use);
    }
}

void keel_world_keep_latest(keel_world *world)
{
    if (!world || world->mode == KEEL_MODE_NONE || world != &world->state->root)
        return;
    keel_state *state = world->state;
    keel_state_note_suspended_use(state);
    if (state->options.strict)
        keel_ctx_record(world);
    else if (has_no_failure(state))
        keel_error_save(&state->noted);
}

keel_status keel_world_take_failure(keel_world *world)
{
    if (world->status == KEEL_OK)
        return KEEL_OK;
    world->status = KEEL_OK;
    return keel_error_raise(&world->error);
}

keel_status keel_ctx_record(keel_ctx *ctx)
{
    keel_status status = keel_error_status();
    /* Other threads may be using a suspended context, so it is not written to. */
    if (!ctx || ctx->mode == KEEL_MODE_NONE)
        return status;
    if (ctx == &ctx->state->root)
        keel_state_note_suspended_use(ctx->state);
    if (ctx->declared->name)
        keel_error_set(status, "%s '%s': %s", ctx->declared->kind, ctx->declared->name,
                       keel_error_message());
    if (ctx->status == KEEL_OK) {
        ctx->status = status;
        keel_error_save(&ctx->error);
    }
    return status;
}

void keel_ctx_explain_suspended(const keel_ctx *ctx)
{
    if (ctx == &ctx->state->root) {
        atomic_store_explicit(&ctx->state->used_suspended, true, memory_order_relaxed);
        keel_error_set(KEEL_ERROR_BUSY, "%s", suspended_use);
    } else {
        keel_error_set(KEEL_ERROR_BUSY,
                       "the context of %s '%s' was used after its end, or inside a callback",
                       ctx->declared->kind, ctx->declared->name);
    }
}

keel_status keel_world_check_idle(keel_world *world, const char *action)
{
    if (!world)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot %s: the world is null", action);
    if (world == &world->state->root && world->mode == KEEL_MODE_NONE)
        atomic_store_explicit(&world->state->used_suspended, true, memory_order_relaxed);
    if (world != &world->state->root || world->mode == KEEL_MODE_NONE)
        return KEEL_REFUSE(world, KEEL_ERROR_BUSY,
                           "cannot %s while the world is running or inside a callback", action);
    if (world->holds)
        return KEEL_REFUSE(
            world, KEEL_ERROR_BUSY,
            "cannot %s inside a loop over a view, or after leaving one without ending it", action);
    return KEEL_OK;
}

static bool is_declared(const keel_declared_access *declared, const keel_storage *storage,
                        keel_use_kind access)
{
    if (!storage)
        return false;
    if (access == KEEL_USE_EDIT)
        return keel_bitset_has_inline(&declared->edits, storage->resource);
    return keel_bitset_has_inline(access == KEEL_USE_READ ? &declared->reads : &declared->writes,
                                  storage->resource) ||
           keel_bitset_has_inline(&declared->shared, storage->resource);
}

static bool is_confined(const keel_ctx *ctx, const keel_storage *storage)
{
    return storage && keel_bitset_has_inline(&ctx->declared->confined, storage->resource);
}

static keel_status refuse_all_rows(keel_ctx *ctx, const keel_type *type)
{
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                       "cannot read all of '%s', as it is confined to its rows of view '%s'",
                       type->name, ctx->declared->confined_to->name);
}

keel_status keel_ctx_check_declared(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                                    keel_storage **storage)
{
    if (ctx->mode == KEEL_MODE_ALL) {
        KEEL_TRY_IN(ctx, keel_state_storage(ctx->state, type, storage));
        return KEEL_OK;
    }
    *storage = keel_state_find(ctx->state, type);
    if (access == KEEL_USE_READ && is_confined(ctx, *storage))
        return refuse_all_rows(ctx, type);
    if (is_declared(ctx->declared, *storage, access))
        return KEEL_OK;
    if (access == KEEL_USE_EDIT)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "cannot insert or remove '%s' at once: queue a command, or add "
                           "KEEL_EDITS(%s) to its uses",
                           type->name, type->name);
    bool reads = access == KEEL_USE_READ;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS, "cannot %s '%s': add KEEL_%s(%s) to its uses",
                       reads ? "read" : "write", type->name, reads ? "READS" : "WRITES",
                       type->name);
}

keel_status keel_type_check_stored(const keel_type *type)
{
    if (type->role != KEEL_ROLE_DERIVED)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "'%s' is derived, so it has no stored values to write or track: use its "
                     "sources",
                     type->name);
}

keel_status keel_type_check_use(const keel_type *type, keel_use_kind access)
{
    if (access != KEEL_USE_READ)
        KEEL_TRY(keel_type_check_stored(type));
    if (type->role == KEEL_ROLE_EVENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "'%s' is an event type: it is emitted, not stored",
                         type->name);
    if (access != KEEL_USE_READ && (type->flags & KEEL_TYPE_MANAGED))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "'%s' changes only through its own functions",
                         type->name);
    if (access == KEEL_USE_EDIT && type->role == KEEL_ROLE_REDUCTION)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "reduction '%s' cannot be inserted or removed",
                         type->name);
    return KEEL_OK;
}

keel_status keel_ctx_borrow(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                            keel_storage **storage)
{
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_ctx_record(ctx);
    KEEL_TRY_IN(ctx, keel_type_check_use(&record->type, access));
    return keel_ctx_check_declared(ctx, &record->type, access, storage);
}

keel_status keel_ctx_borrow_row(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                                keel_storage **storage)
{
    if (ctx && ctx->mode == KEEL_MODE_DECLARED && ctx->declared->confined_to &&
        access != KEEL_USE_EDIT) {
        const keel_type_record *record = keel_type_record_of(type);
        *storage = record ? keel_state_find(ctx->state, &record->type) : NULL;
        if (is_confined(ctx, *storage) &&
            (access == KEEL_USE_READ ||
             keel_bitset_has_inline(&ctx->declared->confined_writes, (*storage)->resource)))
            return KEEL_OK;
    }
    return keel_ctx_borrow(ctx, type, access, storage);
}

keel_status keel_ctx_borrow_whole(keel_ctx *ctx, const keel_type *type, keel_storage **storage)
{
    KEEL_TRY(keel_ctx_borrow(ctx, type, KEEL_USE_READ, storage));
    for (size_t i = 0; i < keel_storage_stored_count(*storage); i++) {
        const keel_storage *stored = keel_storage_stored(*storage, i);
        if (keel_bitset_has_inline(&ctx->declared->shared, stored->resource))
            return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                               "cannot read the whole column of '%s', as its slices write that "
                               "type",
                               stored->type->name);
    }
    return KEEL_OK;
}

static keel_status refuse_unconfined_row(keel_ctx *ctx, const keel_storage *storage,
                                         keel_entity entity, bool to_write)
{
    const keel_declared_access *declared = ctx->declared;
    const char *name = storage->type->name;
    const char *verb = to_write ? "write" : "read";
    if (declared->split && !ctx->stepping)
        return KEEL_REFUSE(
            ctx, KEEL_ERROR_ACCESS,
            "cannot %s '%s' of %s by its handle, as it is split and confined to the rows "
            "of view '%s': use its loop's column, or add KEEL_%s(%s) to its uses",
            verb, name, KEEL_MENTION(ctx, entity), declared->confined_to->name,
            keel_bitset_has_inline(&declared->shared, storage->resource) ? "WRITES" : "READS",
            name);
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                       "cannot %s '%s' of %s, as it is confined to the %s of view '%s': %s", verb,
                       name, KEEL_MENTION(ctx, entity), declared->split ? "present row" : "rows",
                       declared->confined_to->name,
                       to_write ? "send an event or queue a command" : "read it in another system");
}

keel_status keel_ctx_check_row(keel_ctx *ctx, const keel_storage *storage, keel_entity entity,
                               bool to_write)
{
    if (is_confined(ctx, storage))
        return ctx->declared->reaches(ctx, entity, to_write)
                   ? KEEL_OK
                   : refuse_unconfined_row(ctx, storage, entity, to_write);
    if (!keel_bitset_has_inline(&ctx->declared->shared, storage->resource) ||
        ctx->declared->reaches(ctx, entity, to_write))
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                       "cannot %s '%s' of %s, which is outside this slice%s, as its slices "
                       "write that type: %s",
                       to_write ? "write" : "read", storage->type->name, KEEL_MENTION(ctx, entity),
                       ctx->stepping ? " or would be with more rows" : "",
                       to_write ? "send an event or queue a command" : "read it in another system");
}

static const keel_storage *held_member(const keel_ctx *ctx, const keel_group *group)
{
    for (size_t i = 0; i < group->owned_count; i++)
        if (keel_ctx_holds(ctx, group->storages[i]))
            return group->storages[i];
    return NULL;
}

keel_status keel_ctx_check_unheld(keel_ctx *ctx, keel_storage *storage)
{
    if (!ctx->holds)
        return KEEL_OK;
    size_t group_count = storage->groups.count;
    const keel_storage *held = keel_ctx_holds(ctx, storage) ? storage : NULL;
    for (size_t i = 0; !held && i < group_count; i++)
        if (!storage->groups.items[i]->automatic)
            held = held_member(ctx, storage->groups.items[i]);
    if (held)
        return KEEL_REFUSE(ctx, KEEL_ERROR_BUSY,
                           "cannot insert, remove or move '%s' inside a loop that relies on the "
                           "rows of '%s': queue a command",
                           storage->type->name, held->type->name);
    /* An automatic group must not break a program that works without it. */
    for (size_t i = group_count; i-- > 0;) {
        keel_group *group = storage->groups.items[i];
        if (held_member(ctx, group)) {
            keel_group_retire(group);
            storage->keep_order = true;
        }
    }
    return KEEL_OK;
}

keel_status keel_ctx_refuse_pending(keel_ctx *ctx)
{
    return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                       "a pending handle works only in the commands and events of the slice that "
                       "queued the spawn, until the flush");
}

keel_status keel_ctx_check_alive(keel_ctx *ctx, keel_entity entity)
{
    if (keel_entities_has(&ctx->state->entities, entity))
        return KEEL_OK;
    if (entity.bits & KEEL_PENDING_BIT)
        return keel_ctx_refuse_pending(ctx);
    if (!entity.bits)
        return KEEL_FAIL(KEEL_ERROR_ENTITY, "the entity is null");
    return KEEL_FAIL(KEEL_ERROR_ENTITY, "entity %u (generation %u) is dead",
                     keel_entity_index(entity), keel_entity_generation(entity));
}

keel_status keel_ctx_status(keel_ctx *ctx)
{
    KEEL_TRY(keel_ctx_check(ctx));
    keel_state *state = ctx->state;
    if (ctx != &state->root)
        return ctx->status == KEEL_OK ? KEEL_OK : keel_error_raise(&ctx->error);
    keel_state_note_suspended_use(state);
    keel_status status = keel_world_take_failure(ctx);
    /* A failure is noted only while there is no other, so it came first. */
    if (state->noted.status != KEEL_OK)
        status = keel_error_raise(&state->noted);
    state->noted.status = KEEL_OK;
    return status;
}

keel_status keel_world_try(keel_world *world, keel_status (*body)(void *user, keel_world *world),
                           void *user)
{
    KEEL_TRY(keel_world_check_idle(world, "try calls on the world"));
    if (!body)
        return KEEL_REFUSE(world, KEEL_ERROR_ARGUMENT, "the function to try is null");
    keel_state *state = world->state;
    const keel_status kept = world->status;
    const keel_error error = world->error, noted = state->noted;
    const bool used_suspended = keel_state_was_used_suspended(state);
    const char *refusal = state->destroy_refusal;
    state->destroy_refusal = "inside keel_world_try()";

    keel_error_mark before = keel_error_tell();
    keel_status status = keel_callback_result(before, body(user, world), "the function to try");

    state->destroy_refusal = refusal;
    atomic_store_explicit(&state->used_suspended, used_suspended, memory_order_relaxed);
    state->noted = noted;
    world->error = error;
    world->status = kept;
    return status;
}

keel_status keel_ctx_fail(keel_ctx *ctx, const char *format, ...)
{
    KEEL_TRY(keel_ctx_check(ctx));
    va_list arguments;
    va_start(arguments, format);
    keel_error_set_list(KEEL_ERROR_SYSTEM, format, arguments);
    va_end(arguments);
    return keel_ctx_record(ctx);
}

void *keel_ctx_user(keel_ctx *ctx)
{
    return ctx ? ctx->declared->user : NULL;
}

keel_slice keel_ctx_slice(keel_ctx *ctx)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return (keel_slice){0};
    return ctx->declared->cut_by_cost ? (keel_slice){.count = 1} : ctx->slice;
}

void *keel_ctx_scratch(keel_ctx *ctx, size_t size)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return NULL;
    void *block = keel_arena_take(&ctx->scratch, &ctx->state->allocator, size);
    if (!block)
        keel_ctx_record(ctx);
    return block;
}

void *keel_ctx_take_value(keel_ctx *ctx, const keel_type *type)
{
    void *value =
        keel_arena_take_aligned(&ctx->scratch, &ctx->state->allocator, type->size, type->align);
    if (!value)
        keel_ctx_record(ctx);
    return value;
}

keel_status keel_ctx_parallel_for(keel_ctx *ctx, size_t count,
                                  void (*body)(void *user, size_t piece), void *user)
{
    KEEL_TRY(keel_ctx_check(ctx));
    if (!body)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "a parallel loop needs a body");
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_parallel_run(ctx->parallel, count, body, user);
    ctx->mode = mode;
    return KEEL_OK;
}

void keel_ctx_visit_entities(keel_ctx *ctx, const keel_type_record *record, const void *data,
                             keel_entity_visit_fn visit, void *visitor)
{
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_value_visit_entities(record, keel_state_hooks(ctx->state, record), (void *)data, visit,
                              visitor);
    ctx->mode = mode;
}

static void note_pending(void *found, keel_entity *entity)
{
    if (entity->bits & KEEL_PENDING_BIT)
        *(bool *)found = true;
}

bool keel_ctx_find_pending(keel_ctx *ctx, const keel_type_record *record, const void *data)
{
    bool found = false;
    keel_ctx_visit_entities(ctx, record, data, note_pending, &found);
    return found;
}
