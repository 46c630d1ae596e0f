/* The model's names and paths. A name is a number, and is found by a scan. */
#include "tests/model/model.h"

uint32_t model_name(model *world, handle entity)
{
    const cell *place = model_cell(world, entity, NAMED);
    return place ? (uint32_t)place->value.data : 0;
}

static handle find_child(model *world, handle parent, uint32_t name, handle other_than)
{
    for (size_t i = 1; name && i < world->records.count; i++) {
        const record *child = &world->records.items[i];
        if (child->parent == parent && child->entity != other_than &&
            model_name(world, child->entity) == name)
            return child->entity;
    }
    return 0;
}

bool model_name_is_taken(model *world, handle parent, uint32_t name, handle owner)
{
    return find_child(world, parent, name, owner) != 0;
}

status model_set_name(model *world, handle entity, uint32_t name)
{
    bool taken = model_name_is_taken(world, model_find(world, entity)->parent, name, entity);
    model_reach(world, FEATURE_NAME_REFUSED, taken);
    if (taken)
        return CONFLICT;
    if (name)
        model_set(world, entity, NAMED, (value){.data = name});
    else if (model_cell(world, entity, NAMED))
        model_remove(world, entity, NAMED, true);
    return OK;
}

answer model_follow_path(model *world, handle from, const uint32_t *path)
{
    for (size_t i = 0; i < PATH_NAMES && path[i]; i++) {
        from = find_child(world, from, path[i], 0);
        if (!from)
            return (answer){.status = MISSING};
        model_reach(world, FEATURE_FOUND, true);
    }
    return (answer){.value.link = from};
}

/* The sum has a term for each name, with its distance from the end. */
answer model_spell_path(model *world, handle from, handle entity)
{
    if (entity == from)
        return (answer){.status = MISSING};
    answer given = {0};
    size_t count = 0;
    for (handle at = entity; at != from; at = model_find(world, at)->parent) {
        if (!model_name(world, at))
            return (answer){.status = MISSING};
        given.number += mix(count++, model_name(world, at));
    }
    model_reach(world, FEATURE_LONG_PATH, count > 1);
    return given;
}
