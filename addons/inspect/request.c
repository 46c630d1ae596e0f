/* The members of a request. */
#include "addons/inspect/fields.h"

#include <errno.h>
#include <keel/entity.h>
#include <stdlib.h>

keel_status keel_inspect_get_text(const json_t *object, const char *key, const char **text)
{
    *text = json_string_value(json_object_get(object, key));
    return *text ? KEEL_OK : KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'%s' must be a string", key);
}

keel_status keel_inspect_get_count(const json_t *object, const char *key, uint64_t *count)
{
    const json_t *member = json_object_get(object, key);
    if (!member || json_is_null(member))
        return KEEL_OK;
    if (!json_is_integer(member) || json_integer_value(member) < 0)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'%s' must be a whole number from 0 up", key);
    *count = (uint64_t)json_integer_value(member);
    return KEEL_OK;
}

keel_status keel_inspect_get_id(const json_t *object, const char *key, keel_entity *entity)
{
    const json_t *member = json_object_get(object, key);
    *entity = KEEL_NO_ENTITY;
    if (!member || json_is_null(member))
        return KEEL_OK;
    const char *text = json_string_value(member);
    if (text && *text >= '0' && *text <= '9') {
        char *end;
        errno = 0;
        entity->bits = strtoull(text, &end, 10);
        if (!*end && !errno)
            return KEEL_OK;
    }
    return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'%s' must be an entity's id, as a string", key);
}

keel_status keel_inspect_get_type(keel_inspect_call *call, const json_t *object, const char *key,
                                  const keel_type **type)
{
    const char *name;
    KEEL_INSPECT_TRY(keel_inspect_get_text(object, key, &name));
    *type = keel_type_find(name);
    return *type ? KEEL_OK : keel_inspect_refuse_type(call, name);
}

keel_status keel_inspect_get_field(keel_inspect_call *call, const json_t *object, keel_path *field)
{
    const keel_type *type;
    const char *path;
    KEEL_INSPECT_TRY(keel_inspect_get_type(call, object, "type", &type));
    KEEL_INSPECT_TRY(keel_inspect_get_text(object, "path", &path));
    KEEL_INSPECT_TRY(keel_path_find(type, path, field));
    if (field->kind != KEEL_PATH_DATUM)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'%.64s' of %s is not one value", path,
                                 type->name);
    return KEEL_OK;
}
