/* The model's hidden entities, and disabling. */
#include "tests/model/model.h"

#include <stdlib.h>

bool model_is_hidden(model *world, handle entity, mask named)
{
    const cell *cells = model_find(world, entity)->cells;
    return (cells[DISABLED].present && !HAS(named, DISABLED)) ||
           (cells[PREFAB].present && !HAS(named, PREFAB));
}

void model_announce(model *world, handle entity)
{
    cell *cells = model_find(world, entity)->cells;
    for (int type = 0; type < DERIVED; type++) {
        cells[type].inserted = world->clock;
        cells[type].modified = cells[type].modified ? world->clock : 0;
    }
}

static uint32_t reasons_of(model *world, handle entity)
{
    const cell *place = model_cell(world, entity, DISABLED);
    return place ? place->value.key : 0;
}

uint32_t model_own_reasons(model *world, handle entity)
{
    return reasons_of(world, entity) & (ITSELF | DESCENDANTS);
}

void model_disable(model *world, handle entity, uint32_t own)
{
    if (!world->source->disabling)
        return;
    bool inherits =
        reasons_of(world, model_find(world, entity)->parent) & (DESCENDANTS | INHERITED);
    uint32_t before = reasons_of(world, entity);
    uint32_t after = own | (inherits ? INHERITED : 0);
    if (after && after != before)
        model_set(world, entity, DISABLED, (value){.key = after});
    else if (before && !after)
        model_remove(world, entity, DISABLED, true);
    model_reach(world, FEATURE_INHERITED, inherits);
    model_reach(world, FEATURE_ENABLED, before && !after);
    handles children = {0};
    model_list_children(world, entity, &children);
    for (size_t i = 0; i < children.count; i++)
        model_disable(world, children.items[i], model_own_reasons(world, children.items[i]));
    free(children.items);
}
