/* The public functions on links: their checks, and their commands. */
#include "command/queue.h"
#include "relation/link_table.h"
#include "world/components.h"
#include "world/despawn.h"
#include "world/mention.h"

static keel_status find_link_type(keel_ctx *ctx, const keel_type *type,
                                  const keel_type_record **record)
{
    *record = keel_type_record_of(type);
    if (!*record)
        return keel_ctx_record(ctx);
    KEEL_TRY_IN(ctx, keel_link_check_type(&(*record)->type));
    return KEEL_OK;
}

/* Checks the context's access to a link type. Unless `access` is an edit, the caller must also pass
 * the source to keel_ctx_check_row(). */
static keel_status borrow(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                          keel_storage **storage)
{
    const keel_type_record *record;
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY(find_link_type(ctx, type, &record));
    return access == KEEL_USE_READ ? keel_ctx_borrow_row(ctx, &record->type, access, storage)
                                   : keel_ctx_check_declared(ctx, &record->type, access, storage);
}

static keel_status check_not_pending(keel_ctx *ctx, keel_entity first, keel_entity second)
{
    return (first.bits | second.bits) & KEEL_PENDING_BIT ? keel_ctx_refuse_pending(ctx) : KEEL_OK;
}

/* ---- Reading ---- */

/* The fast path: the table, if the context may read all of it and the handle is not pending. */
static inline keel_link_table *find_table(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    const keel_storage *storage = KEEL_FIND(ctx, type, reads);
    keel_link_table *table =
        storage && !(entity.bits & KEEL_PENDING_BIT) ? keel_link_table_of(storage) : NULL;
    if (table)
        ctx->counters.lookups++;
    return table;
}

/* Null if the context may not read the links from `source`. */
KEEL_OUT_OF_LINE static const keel_storage *borrow_source(keel_ctx *ctx, keel_entity source,
                                                          const keel_type *type)
{
    keel_storage *storage;
    if (borrow(ctx, type, KEEL_USE_READ, &storage) != KEEL_OK ||
        check_not_pending(ctx, source, source) != KEEL_OK)
        return NULL;
    ctx->counters.lookups++;
    return !keel_links_from(storage, source).count ||
                   keel_ctx_check_row(ctx, storage, source, false) == KEEL_OK
               ? storage
               : NULL;
}

KEEL_OUT_OF_LINE static keel_links targets_checked(keel_ctx *ctx, keel_entity source,
                                                   const keel_type *type)
{
    const keel_storage *storage = borrow_source(ctx, source, type);
    return storage ? keel_links_from(storage, source) : (keel_links){0};
}

keel_links keel_link_targets(keel_ctx *ctx, keel_entity source, const keel_type *type)
{
    const keel_link_table *table = find_table(ctx, source, type);
    return table ? keel_link_list(&table->targets, source) : targets_checked(ctx, source, type);
}

KEEL_OUT_OF_LINE static keel_links sources_checked(keel_ctx *ctx, keel_entity target,
                                                   const keel_type *type)
{
    keel_storage *storage;
    if (borrow(ctx, type, KEEL_USE_READ, &storage) != KEEL_OK ||
        keel_ctx_borrow_whole(ctx, type, &storage) != KEEL_OK ||
        check_not_pending(ctx, target, target) != KEEL_OK)
        return (keel_links){0};
    ctx->counters.lookups++;
    return keel_links_to(storage, target);
}

keel_links keel_link_sources(keel_ctx *ctx, keel_entity target, const keel_type *type)
{
    keel_link_table *table = find_table(ctx, target, type);
    return table ? keel_link_list(keel_link_table_sources(table, type), target)
                 : sources_checked(ctx, target, type);
}

keel_entity keel_link_target(keel_ctx *ctx, keel_entity source, const keel_type *type)
{
    keel_links links = keel_link_targets(ctx, source, type);
    return links.count ? *links.entities : KEEL_NO_ENTITY;
}

const void *keel_link_get(keel_ctx *ctx, keel_entity source, keel_entity target,
                          const keel_type *type)
{
    const keel_storage *storage = borrow_source(ctx, source, type);
    return storage && check_not_pending(ctx, target, target) == KEEL_OK
               ? keel_link_find(storage, source, target)
               : NULL;
}

size_t keel_entity_list_link_types(keel_ctx *ctx, keel_entity entity, const keel_type **types,
                                   size_t capacity)
{
    if (keel_ctx_check_exclusive(ctx, "list an entity's link types") != KEEL_OK ||
        keel_ctx_check_alive(ctx, entity) != KEEL_OK)
        return 0;
    size_t count = 0;
    for (const keel_storage *storage = keel_tied_storages(ctx->state, entity); storage;
         storage = storage->next_in_strip) {
        if (storage->type->role == KEEL_ROLE_LINK && types && count < capacity)
            types[count] = storage->type;
        count += storage->type->role == KEEL_ROLE_LINK;
    }
    return count;
}

/* ---- Changing ---- */

static keel_status overwrite(keel_ctx *ctx, keel_storage *storage, keel_entity source,
                             keel_entity target, const void *data)
{
    KEEL_TRY(keel_ctx_check_row(ctx, storage, source, true));
    keel_link_overwrite(ctx, storage, source, target, data);
    return KEEL_OK;
}

keel_status keel_link_set(keel_ctx *ctx, keel_entity source, keel_entity target, keel_value value)
{
    keel_storage *storage;
    KEEL_TRY(borrow(ctx, value.type, KEEL_USE_WRITE, &storage));
    KEEL_TRY(check_not_pending(ctx, source, target));
    KEEL_TRY(keel_ctx_check_value(ctx, storage->record, value.data));
    if (keel_link_find(storage, source, target))
        return overwrite(ctx, storage, source, target, value.data);
    KEEL_TRY(keel_ctx_check_declared(ctx, storage->type, KEEL_USE_EDIT, &storage));
    KEEL_TRY(keel_ctx_check_alive(ctx, source));
    KEEL_TRY(keel_ctx_check_alive(ctx, target));
    KEEL_TRY_IN(ctx, keel_link_table_open(storage));
    keel_link_batch batch = {storage, &source, &target, keel_link_table_of(storage)->value, 1};
    keel_storage_fill(storage, keel_link_table_of(storage)->value, value.data);
    KEEL_TRY(keel_link_batch_prepare(ctx, &batch));
    keel_link_batch_commit(ctx, &batch);
    return KEEL_OK;
}

/* Returns `items`, or a copy if setting links could move or change them. Null without memory. */
static const void *copy_if_unstable(keel_ctx *ctx, const keel_storage *storage, const void *items,
                                    size_t bytes)
{
    if (!items || !keel_link_storage_contains(storage, items))
        return items;
    void *copy = keel_ctx_scratch(ctx, bytes);
    return copy ? memcpy(copy, items, bytes) : NULL;
}

static keel_status set_many(keel_ctx *ctx, keel_link_batch given)
{
    const keel_storage *storage = given.storage;
    keel_link_batch batch = given;
    batch.sources =
        copy_if_unstable(ctx, storage, given.sources, given.count * sizeof(keel_entity));
    batch.targets =
        copy_if_unstable(ctx, storage, given.targets, given.count * sizeof(keel_entity));
    batch.values = copy_if_unstable(ctx, storage, given.values, given.count * storage->size);
    if (!batch.sources || !batch.targets || (given.values && !batch.values))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_link_batch_prepare(ctx, &batch));
    keel_link_batch_commit(ctx, &batch);
    return KEEL_OK;
}

keel_status keel_link_set_many(keel_ctx *ctx, const keel_entity *sources,
                               const keel_entity *targets, size_t count, keel_value column)
{
    keel_link_batch batch = {NULL, sources, targets, column.data, count};
    KEEL_TRY(borrow(ctx, column.type, KEEL_USE_EDIT, &batch.storage));
    if (!count)
        return KEEL_OK;
    if (!sources || !targets)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the sources or the targets are null");
    if (count > KEEL_MAX_LINKS)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "%zu links pass the limit of %d", count,
                           KEEL_MAX_LINKS);
    for (size_t i = 0; i < count; i++) {
        if (!keel_entities_has(&ctx->state->entities, sources[i]))
            return keel_ctx_check_alive(ctx, sources[i]);
        if (!keel_entities_has(&ctx->state->entities, targets[i]))
            return keel_ctx_check_alive(ctx, targets[i]);
        if (batch.values)
            KEEL_TRY(keel_ctx_check_value(ctx, batch.storage->record,
                                          batch.values + i * batch.storage->size));
    }
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_status status = set_many(ctx, batch);
    keel_arena_rewind(&ctx->scratch, mark);
    return status;
}

static keel_status delete_one(keel_ctx *ctx, keel_storage *storage, keel_entity source,
                              keel_entity target)
{
    KEEL_TRY(keel_link_check_unheld(ctx, storage,
                                    keel_links_from(storage, source).count == 1 ||
                                        (keel_link_is_symmetric(storage->type) &&
                                         keel_links_from(storage, target).count == 1)));
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, 2));
    keel_link_unlink(ctx, storage, source, target);
    return KEEL_OK;
}

/* One of the ends is null. */
static keel_status delete_all(keel_ctx *ctx, keel_storage *storage, keel_entity source,
                              keel_entity target)
{
    keel_links links =
        source.bits ? keel_links_from(storage, source) : keel_links_to(storage, target);
    if (!links.count)
        return KEEL_OK;
    KEEL_TRY(keel_link_check_unheld(ctx, storage, true));
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(storage, links.count + 1));
    /* Removing the last link leaves the others where they are. */
    for (size_t i = links.count; i-- > 0;)
        keel_link_unlink(ctx, storage, source.bits ? source : links.entities[i],
                         source.bits ? links.entities[i] : target);
    return KEEL_OK;
}

keel_status keel_link_delete(keel_ctx *ctx, keel_entity source, keel_entity target,
                             const keel_type *type)
{
    keel_storage *storage;
    KEEL_TRY(borrow(ctx, type, KEEL_USE_EDIT, &storage));
    KEEL_TRY(check_not_pending(ctx, source, target));
    KEEL_TRY(keel_ctx_check_alive(ctx, source.bits ? source : target));
    if (!source.bits || !target.bits)
        return delete_all(ctx, storage, source, target);
    KEEL_TRY(keel_ctx_check_alive(ctx, target));
    if (keel_link_find(storage, source, target))
        return delete_one(ctx, storage, source, target);
    return KEEL_FAIL(KEEL_ERROR_MISSING, "there is no link '%s' from %s to %s", storage->type->name,
                     KEEL_MENTION(ctx, source), KEEL_MENTION(ctx, target));
}

/* ---- Commands ---- */

/* Replaces pending handles. Returns false if an end that was given is not alive. */
static bool resolve_ends(const keel_state *state, keel_command *command, keel_entity ends[2])
{
    ends[0] = command->entity;
    memcpy(&ends[1], keel_command_head(command), sizeof ends[1]);
    for (size_t i = 0; i < 2; i++) {
        if (!ends[i].bits)
            continue;
        ends[i] = keel_queue_resolve(state, ends[i]);
        if (!keel_entities_has(&state->entities, ends[i]))
            return false;
    }
    return true;
}

static keel_status apply_set(keel_ctx *flusher, keel_command *command)
{
    const keel_type_record *record = keel_type_records[command->type];
    unsigned char *value = keel_command_call_value(command);
    keel_entity ends[2];
    if (!resolve_ends(flusher->state, command, ends) || !ends[0].bits || !ends[1].bits)
        return KEEL_ERROR_ENTITY;
    if (value)
        keel_queue_patch_value(flusher->state, record, value);
    return keel_link_set(flusher, ends[0], ends[1], (keel_value){&record->type, value});
}

static keel_status apply_delete(keel_ctx *flusher, keel_command *command)
{
    keel_storage *storage =
        keel_state_find(flusher->state, &keel_type_records[command->type]->type);
    keel_entity ends[2];
    if (!resolve_ends(flusher->state, command, ends) || !(ends[0].bits | ends[1].bits))
        return KEEL_ERROR_ENTITY;
    if (storage && (!ends[0].bits || !ends[1].bits))
        return delete_all(flusher, storage, ends[0], ends[1]);
    return storage && keel_link_find(storage, ends[0], ends[1])
               ? delete_one(flusher, storage, ends[0], ends[1])
               : KEEL_OK;
}

static keel_status queue(keel_ctx *ctx, const keel_command_class *class, keel_entity source,
                         keel_entity target, keel_value value)
{
    const keel_type_record *record;
    bool pending;
    KEEL_TRY(keel_queue_check_target(ctx, source));
    KEEL_TRY(keel_queue_check_handle(ctx, target, &pending));
    KEEL_TRY(find_link_type(ctx, value.type, &record));
    KEEL_TRY(keel_queue_check_value(ctx, record, value.data, &pending));
    return keel_queue_call(ctx, class, source, &target, (keel_value){&record->type, value.data});
}

keel_status keel_command_set_link(keel_ctx *ctx, keel_entity source, keel_entity target,
                                  keel_value value)
{
    static const keel_command_class class = {.name = "set a link",
                                             .head_size = sizeof target,
                                             .only_its_type = true,
                                             .apply = apply_set};
    return queue(ctx, &class, source, target, value);
}

keel_status keel_command_delete_link(keel_ctx *ctx, keel_entity source, keel_entity target,
                                     const keel_type *type)
{
    static const keel_command_class class = {.name = "delete a link",
                                             .head_size = sizeof target,
                                             .only_its_type = true,
                                             .apply = apply_delete};
    return queue(ctx, &class, source, target, (keel_value){type, NULL});
}
