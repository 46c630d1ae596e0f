/* The call `edit`. Each edit is one call on the world, which changes all or nothing. */
#include "addons/inspect/control.h"
#include "addons/inspect/fields.h"
#include "addons/inspect/values.h"

#include <keel/entity.h>
#include <keel/workload.h>
#include <string.h>

/* A live entity, or KEEL_NO_ENTITY for the uniques. */
static keel_status get_owner(keel_inspect_call *call, keel_entity *entity)
{
    KEEL_INSPECT_TRY(keel_inspect_get_id(call->request, "id", entity));
    if (entity->bits && !keel_entity_is_alive(call->world, *entity))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ENTITY, "the entity is dead");
    return KEEL_OK;
}

/* The world would refuse most of these too, but only after making a storage for the type. */
static keel_status check_value(keel_inspect_call *call, keel_entity entity, const keel_type *type,
                               bool expected)
{
    if (type->role != KEEL_ROLE_COMPONENT && type->role != KEEL_ROLE_UNIQUE)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "'%s' cannot be edited, as its role is %s",
                                 type->name, keel_inspect_role_name(type));
    if (type->flags & KEEL_TYPE_MANAGED)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "'%s' changes only through its own functions",
                                 type->name);
    if (keel_inspect_is_single(type) == (entity.bits != 0))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "'%s' belongs to %s", type->name,
                                 entity.bits ? "the world, not to an entity"
                                             : "entities, so give an id");
    bool present =
        keel_inspect_has_values(call->world, type) && keel_component_has(call->world, entity, type);
    if (present != expected)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_CONFLICT, "the %s %s '%s'",
                                 entity.bits ? "entity" : "world",
                                 present ? "already has" : "has no", type->name);
    return KEEL_OK;
}

static keel_status set_field(keel_inspect_call *call)
{
    keel_entity entity;
    keel_path field;
    const char *path, *text;
    keel_datum datum;
    KEEL_INSPECT_TRY(get_owner(call, &entity));
    KEEL_INSPECT_TRY(keel_inspect_get_field(call, call->request, &field));
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "path", &path));
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "value", &text));
    KEEL_INSPECT_TRY(check_value(call, entity, field.type, true));
    KEEL_INSPECT_TRY(keel_inspect_parse_value(call->world, &field, text, &datum));
    return keel_field_set(call->world, entity, field.type, path, datum);
}

static keel_status add_component(keel_inspect_call *call)
{
    keel_entity entity;
    const keel_type *type;
    KEEL_INSPECT_TRY(get_owner(call, &entity));
    KEEL_INSPECT_TRY(keel_inspect_get_type(call, call->request, "type", &type));
    KEEL_INSPECT_TRY(check_value(call, entity, type, false));
    if (type->hooks->move && !type->hooks->construct)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "'%s' has no default value", type->name);
    return keel_component_set(call->world, entity, (keel_value){type, NULL});
}

static keel_status remove_component(keel_inspect_call *call)
{
    keel_entity entity;
    const keel_type *type;
    KEEL_INSPECT_TRY(get_owner(call, &entity));
    KEEL_INSPECT_TRY(keel_inspect_get_type(call, call->request, "type", &type));
    KEEL_INSPECT_TRY(check_value(call, entity, type, true));
    if (!entity.bits)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE,
                                 "unique '%s' stays, as systems may need it to run", type->name);
    return keel_component_delete(call->world, entity, type);
}

static keel_status despawn(keel_inspect_call *call)
{
    keel_entity entity;
    KEEL_INSPECT_TRY(get_owner(call, &entity));
    return keel_entity_despawn(call->world, entity);
}

static keel_status enable_system(keel_inspect_call *call)
{
    const char *workload_name, *system;
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "workload", &workload_name));
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "system", &system));
    const json_t *enabled = json_object_get(call->request, "enabled");
    if (!json_is_boolean(enabled))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'enabled' must be true or false");
    keel_workload *workload = keel_workload_find(call->world, workload_name);
    return workload ? keel_system_set_enabled(workload, system, json_is_true(enabled))
                    : keel_error_status();
}

keel_status keel_inspect_answer_edit(keel_inspect_call *call)
{
    static const struct {
        const char *name;
        keel_inspect_answer_fn *apply;
    } edits[] = {{"set", set_field},
                 {"add", add_component},
                 {"remove", remove_component},
                 {"despawn", despawn},
                 {"enable", enable_system}};
    const char *name;
    if (call->inspector->desc.read_only)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ACCESS, "this inspector is read-only");
    KEEL_INSPECT_TRY(keel_inspect_get_text(call->request, "op", &name));
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++)
        if (strcmp(edits[i].name, name) == 0) {
            KEEL_INSPECT_TRY(edits[i].apply(call));
            keel_inspect_control_edited(call->inspector);
            return KEEL_OK;
        }
    return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT,
                             "'op' must be set, add, remove, despawn or enable");
}
