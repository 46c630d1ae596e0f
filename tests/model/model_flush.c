/* The model's flush: applying commands, and replacing pending handles. */
#include "tests/model/model.h"

#include <stdlib.h>

static handle resolve(const handles *spawned, handle entity)
{
    if (!(entity & PENDING))
        return entity;
    return (uint32_t)entity < spawned->count ? spawned->items[(uint32_t)entity] : 0;
}

static status apply_command(model *world, const command *queued, handles *spawned)
{
    request asked = queued->asked;
    asked.entity = resolve(spawned, asked.entity);
    asked.other = resolve(spawned, asked.other);
    asked.value.link = resolve(spawned, asked.value.link);
    if (asked.kind == OP_QUEUE_SPAWN) {
        handle entity = model_spawn_with(world, &asked);
        PUSH(spawned, entity);
        return OK;
    }
    /* The handle of a copy that was never made is no null handle, but a dead one. */
    bool unborn = (queued->asked.entity && !asked.entity) || (queued->asked.other && !asked.other);
    if (asked.kind == OP_QUEUE_INSTANTIATE) {
        answer copy = unborn ? (answer){.status = DEAD} : model_copy_tree(world, &asked);
        model_reach(world, FEATURE_COPY_BY_SLICE,
                    copy.status == OK && script_is_split(&world->source->scripts[queued->runner]));
        PUSH(spawned, copy.value.link);
        return copy.status;
    }
    if (asked.kind == OP_CANCEL) {
        model_cancel(world, asked.timer);
        return OK;
    }
    if (asked.kind == OP_POST) {
        if (queued->asked.entity && !model_find(world, asked.entity))
            return DEAD;
        model_add_timer(world, &asked, queued->time);
        return OK;
    }
    if (unborn)
        return DEAD;
    if (HAS(LINK_TYPES, asked.type)) {
        status result = model_use_links(world, &asked).status;
        model_reach(world, FEATURE_LINK_TO_PENDING,
                    asked.kind == OP_QUEUE_SET_LINK && result == OK &&
                        (queued->asked.other & PENDING));
        return result == MISSING ? OK : result;
    }
    if (!is_single(asked.type) && !model_find(world, asked.entity))
        return DEAD;
    if (asked.kind == OP_QUEUE_ATTACH)
        return model_attach(world, asked.entity, asked.other, 0);
    if (asked.kind == OP_QUEUE_SET_NAME)
        return model_set_name(world, asked.entity, asked.name);
    if (asked.kind == OP_QUEUE_DISABLE)
        model_disable(world, asked.entity, asked.value.key);
    else if (asked.kind == OP_QUEUE_SET)
        model_set(world, asked.entity, asked.type, model_value_of(world, &asked, asked.type));
    else if (asked.kind == OP_QUEUE_DESPAWN)
        model_despawn(world, asked.entity);
    else if (asked.kind == OP_QUEUE_DESPAWN_TREE)
        model_despawn_tree(world, asked.entity);
    else if (model_cell(world, asked.entity, asked.type))
        model_remove(world, asked.entity, asked.type, true);
    return OK;
}

static void patch_events(model *world, size_t sender, const handles *spawned)
{
    for (int type = FIRST_EVENT; type < FLOAT_SUM; type++) {
        entries *log = &world->logs[LOG_EVENTS][type];
        for (size_t i = 0; i < log->count; i++) {
            entry *item = &log->items[i];
            if (item->sender == sender) {
                item->entity = resolve(spawned, item->entity);
                item->value.link = resolve(spawned, item->value.link);
            }
        }
    }
}

status model_flush(model *world, bool apply)
{
    status first = OK;
    handles spawned = {0};
    world->clock++;
    for (size_t i = 0; i < world->commands.count; i++) {
        const command *next = &world->commands.items[i];
        status result = apply ? apply_command(world, next, &spawned) : OK;
        world->skipped[next->runner] += result == DEAD;
        world->dropped[next->runner] += !apply || result > DEAD;
        if (result > DEAD && first == OK)
            first = result;
        if (i + 1 == world->commands.count || next[1].sender != next->sender) {
            patch_events(world, next->sender, &spawned);
            spawned.count = 0;
        }
    }
    world->commands.count = 0;
    free(spawned.items);
    model_notice_all(world);
    return first;
}
