/* The public calls that create and instantiate prefabs, at once or by command, and their checks. */
#include "base/check.h"
#include "command/queue.h"
#include "prefab/copy.h"
#include "relation/disable.h"
#include "relation/names.h"
#include "world/mention.h"
#include "world/spawn.h"

static keel_status read_desc(const keel_prefab_desc *given, size_t count, keel_prefab_desc *desc)
{
    if (!given)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the keel_prefab_desc is null");
    if (given->struct_size == sizeof *desc)
        *desc = *given;
    else
        KEEL_TRY(KEEL_DESC_READ(keel_prefab_desc, override_count, desc, given));
    if ((desc->value_count && !desc->values) || (desc->override_count && !desc->overrides))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the values or the overrides of a copy are null");
    if (desc->value_count > KEEL_MAX_SPAWN_VALUES ||
        desc->override_count > KEEL_MAX_SPAWN_VALUES - desc->value_count)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "the values and overrides of a copy pass the limit of %d",
                         KEEL_MAX_SPAWN_VALUES);
    if (count > KEEL_MAX_ENTITIES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu copies would pass the limit of %d entities", count,
                         KEEL_MAX_ENTITIES);
    if (count > 1 && desc->name && desc->name[0])
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "%zu copies cannot all have the name '%.64s'", count,
                         desc->name);
    return KEEL_OK;
}

/* Item `i` of the descriptor's values followed by its overrides. */
static keel_override override_at(const keel_prefab_desc *desc, size_t i)
{
    return i < desc->value_count ? (keel_override){NULL, desc->values[i]}
                                 : desc->overrides[i - desc->value_count];
}

/* ---- At once ---- */

KEEL_OUT_OF_LINE static keel_status find_storage(keel_ctx *ctx, keel_value value, size_t count,
                                                 keel_storage **storage)
{
    KEEL_TRY_IN(ctx, keel_spawn_check_values(&value, 1));
    KEEL_TRY_IN(ctx, keel_state_storage(ctx->state, value.type, storage));
    const keel_type_record *record = (*storage)->record;
    const unsigned char *data = value.data;
    for (size_t i = 0; data && record->has_entities && i < count; i++)
        KEEL_TRY(keel_ctx_check_value(ctx, record, data + i * record->type.size));
    return KEEL_OK;
}

static keel_status add_value(keel_ctx *ctx, keel_copy_request *request, keel_override override)
{
    const keel_type *type = override.value.type;
    keel_storage *storage = type ? keel_state_find(ctx->state, type) : NULL;
    keel_entity receiver = request->prefab;
    if (!storage || !storage->record->ordinary)
        KEEL_TRY(find_storage(ctx, override.value, request->count, &storage));
    if (override.path && override.path[0]) {
        if (!receiver.bits)
            return KEEL_REFUSE(
                ctx, KEEL_ERROR_MISSING,
                "cannot override the path '%.200s': .prefab is null, so there are no children",
                override.path);
        KEEL_TRY_IN(ctx, keel_path_follow(ctx, request->prefab, override.path, &receiver));
    }
    request->receivers[request->given_count] = receiver;
    request->given[request->given_count++] = (keel_new_component){storage, override.value.data};
    return KEEL_OK;
}

static keel_status add_name(keel_ctx *ctx, keel_copy_request *request, const char *name)
{
    KEEL_TRY_IN(ctx, keel_named_make(name, &request->name));
    KEEL_TRY(keel_names_check_free(ctx, request->parent, name, KEEL_NO_ENTITY));
    KEEL_TRY_IN(ctx, keel_names_reserve(ctx->state, 1));
    request->receivers[request->given_count] = request->prefab;
    request->given[request->given_count++] =
        (keel_new_component){keel_names_of(ctx->state)->storage, &request->name};
    return KEEL_OK;
}

/* Refuses a live entity under a prefab, or a prefab under a live entity: only some of that tree
 * would be hidden. */
static keel_status check_parent(keel_ctx *ctx, keel_entity parent, bool makes_prefab)
{
    keel_storage *tags;
    KEEL_TRY(keel_ctx_check_alive(ctx, parent));
    KEEL_TRY_IN(ctx, keel_state_storage(ctx->state, KEEL_TYPE(keel_prefab), &tags));
    if ((keel_storage_row_of_live(tags, parent) != KEEL_NO_ROW) == makes_prefab)
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                       makes_prefab ? "%s is not a prefab, so a prefab cannot be its child"
                                    : "%s is a prefab: give it children with keel_prefab_create()",
                       KEEL_MENTION(ctx, parent));
}

static keel_status copy(keel_ctx *ctx, const keel_prefab_desc *desc, bool makes_prefab,
                        size_t count, keel_entity *roots)
{
    keel_copy_request request;
    request.prefab = desc->prefab;
    request.parent = desc->parent;
    request.count = count;
    request.makes_prefab = makes_prefab;
    request.given_count = 0;
    if ((desc->prefab.bits || !makes_prefab) &&
        !keel_entities_has(&ctx->state->entities, desc->prefab)) {
        keel_status status = keel_ctx_check_alive(ctx, desc->prefab);
        return status == KEEL_ERROR_ENTITY
                   ? KEEL_FAIL(status, "there is no such prefab: %s", keel_error_message())
                   : status;
    }
    if (desc->parent.bits)
        KEEL_TRY(check_parent(ctx, desc->parent, makes_prefab));
    request.is_disabled =
        desc->parent.bits && keel_disabled_passes_down(
                                 keel_disabled_of(keel_disabled_storage(ctx->state), desc->parent));
    for (size_t i = 0; i < desc->value_count + desc->override_count; i++)
        KEEL_TRY(add_value(ctx, &request, override_at(desc, i)));
    if (desc->name && desc->name[0])
        KEEL_TRY(add_name(ctx, &request, desc->name));
    return keel_copy_tree(ctx, &request, roots);
}

keel_entity keel_prefab_create(keel_ctx *ctx, const keel_prefab_desc *desc)
{
    keel_prefab_desc checked;
    keel_entity root = KEEL_NO_ENTITY;
    if (keel_ctx_check_exclusive(ctx, "create a prefab") != KEEL_OK)
        return root;
    if (read_desc(desc, 1, &checked) != KEEL_OK)
        keel_ctx_record(ctx);
    else
        copy(ctx, &checked, true, 1, &root);
    return root;
}

keel_status keel_prefab_instantiate_many(keel_ctx *ctx, const keel_prefab_desc *desc, size_t count,
                                         keel_entity *roots)
{
    keel_prefab_desc checked;
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "instantiate a prefab, except by command,"));
    KEEL_TRY_IN(ctx, read_desc(desc, count, &checked));
    return copy(ctx, &checked, false, count, roots);
}

keel_entity keel_prefab_instantiate(keel_ctx *ctx, const keel_prefab_desc *desc)
{
    keel_entity root = KEEL_NO_ENTITY;
    keel_prefab_instantiate_many(ctx, desc, 1, &root);
    return root;
}

/* ---- By command ---- */

typedef struct command_head {
    keel_entity parent;
    keel_named name;
} command_head;

static keel_status apply_instantiate(keel_ctx *flusher, keel_command *command,
                                     const keel_spawn_request *order, keel_entity *spawned)
{
    const keel_state *state = flusher->state;
    const command_head *head = (const command_head *)keel_command_head(command);
    keel_override overrides[KEEL_MAX_SPAWN_VALUES];
    const keel_prefab_desc desc = {.prefab = keel_queue_resolve(state, command->entity),
                                   .parent = keel_queue_resolve(state, head->parent),
                                   .name = head->name.text,
                                   .overrides = overrides,
                                   .override_count = order->count};
    if (!keel_entities_has(&state->entities, desc.prefab) ||
        (head->parent.bits && !keel_entities_has(&state->entities, desc.parent)))
        return KEEL_ERROR_ENTITY;
    for (size_t i = 0; i < order->count; i++)
        overrides[i] = (keel_override){order->texts[i], order->values[i]};
    return copy(flusher, &desc, false, 1, spawned);
}

static keel_status make_order(keel_ctx *ctx, const keel_prefab_desc *desc, size_t count,
                              keel_spawn_request *order)
{
    KEEL_TRY_IN(ctx, keel_spawn_check_values(desc->values, desc->value_count));
    order->count = desc->value_count + desc->override_count;
    for (size_t i = 0; i < order->count; i++) {
        keel_override override = override_at(desc, i);
        if (i >= desc->value_count)
            KEEL_TRY_IN(ctx, keel_spawn_check_values(&override.value, 1));
        const keel_type_record *record = keel_type_record_of(override.value.type);
        const unsigned char *data = override.value.data;
        bool pending;
        if (!record)
            return keel_ctx_record(ctx);
        for (size_t n = 0; data && record->has_entities && n < count; n++)
            KEEL_TRY(keel_queue_check_value(ctx, record, data + n * record->type.size, &pending));
        order->values[i] = (keel_value){&record->type, data};
        order->texts[i] = override.path;
    }
    return KEEL_OK;
}

keel_status keel_command_instantiate_many(keel_ctx *ctx, const keel_prefab_desc *desc, size_t count,
                                          keel_entity *roots)
{
    static const keel_command_class class = {
        .name = "instantiate", .head_size = sizeof(command_head), .spawn = apply_instantiate};
    keel_prefab_desc checked;
    keel_spawn_request order;
    command_head head;
    KEEL_TRY(keel_queue_check_target(ctx, KEEL_NO_ENTITY));
    KEEL_TRY_IN(ctx, read_desc(desc, count, &checked));
    /* A null prefab usually comes from a failed lookup. The flush would skip the command
     * silently. */
    if (!checked.prefab.bits)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ENTITY, "there is no such prefab: the entity is null");
    KEEL_TRY(keel_queue_check_target(ctx, checked.prefab));
    KEEL_TRY(keel_queue_check_target(ctx, checked.parent));
    head.parent = checked.parent;
    KEEL_TRY_IN(ctx, keel_named_make(checked.name, &head.name));
    KEEL_TRY(make_order(ctx, &checked, count, &order));
    if (count > 1)
        KEEL_TRY(keel_queue_reserve_spawns(ctx, &class, &order, count));
    for (size_t n = 0; n < count; n++) {
        keel_entity root = keel_queue_spawn_by(ctx, &class, checked.prefab, &head, &order);
        if (!root.bits)
            return keel_error_status();
        if (roots)
            roots[n] = root;
        for (size_t i = 0; i < order.count; i++)
            if (order.values[i].data)
                order.values[i].data =
                    (const unsigned char *)order.values[i].data + order.values[i].type->size;
    }
    return KEEL_OK;
}

keel_entity keel_command_instantiate(keel_ctx *ctx, const keel_prefab_desc *desc)
{
    keel_entity root = KEEL_NO_ENTITY;
    keel_command_instantiate_many(ctx, desc, 1, &root);
    return root;
}
