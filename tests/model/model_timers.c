/* The model's timers. It counts time in whole half steps, so it has no rounding to allow for. */
#include "tests/model/model.h"

void model_add_timer(model *world, const request *asked, uint64_t now)
{
    entry event = {asked->type, asked->entity, model_value_of(world, asked, asked->type), 0};
    PUSH(&world->timers,
         (timer){asked->timer.bits[0], now + asked->delay, asked->period, asked->phase, event});
}

answer model_post(model_call *self, const request *asked)
{
    model *world = self->world;
    request named = *asked;
    named.timer = (timer_name){{++world->posts}};
    bool at_once = self->call.runner == OUTSIDE || script_of(&self->call)->needs[NEED_EXCLUSIVE];
    if (!at_once || ((asked->entity | model_value_of(world, asked, asked->type).link) & PENDING))
        PUSH(&world->commands, (command){named, self->call.runner, self->number, world->time});
    else if (asked->entity && !model_find(world, asked->entity))
        return (answer){.status = DEAD};
    else
        model_add_timer(world, &named, world->time);
    return (answer){.timer = named.timer};
}

static bool is_live(model *world, const timer *item)
{
    return item->name && (!item->event.entity || model_find(world, item->event.entity));
}

static timer *find_timer(model *world, timer_name name)
{
    for (size_t i = 0; name.bits[0] && i < world->timers.count; i++)
        if (world->timers.items[i].name == name.bits[0])
            return &world->timers.items[i];
    return NULL;
}

void model_cancel(model *world, timer_name name)
{
    timer *found = find_timer(world, name);
    if (found)
        found->name = 0;
}

answer model_read_clock(model *world, timer_name name)
{
    const timer *found = find_timer(world, name);
    bool live = found && is_live(world, found);
    return (answer){.status = live ? OK : MISSING,
                    .number = mix(mix(world->time, world->steps), world->firings),
                    .value.data = live ? found->time : 0};
}

static void fire(model *world, stage *scene, timer due)
{
    world->time = due.time;
    world->firings++;
    PUSH(&world->logs[LOG_EVENTS][due.event.type], due.event);
    due.time += due.period;
    if (due.period)
        PUSH(&world->timers, due);
    if (!world->source->types[due.event.type].handled)
        return;
    model_call self = {.call = {.ecs = &model_ecs, .stage = scene, .runner = OUTSIDE},
                       .world = world,
                       .number = ++world->calls};
    world->clock++;
    script_handle_timer(&self.call, due.event.entity, due.event.value, world->time);
    model_flush(world, true);
    model_handle_changes(world);
}

static void fire_phase(model *world, stage *scene, uint64_t time, int wanted)
{
    for (size_t i = 0; i < world->timers.count; i++) {
        timer due = world->timers.items[i];
        if (due.time != time || due.phase != wanted || !is_live(world, &due))
            continue;
        world->timers.items[i].name = 0;
        fire(world, scene, due);
    }
}

void model_fire_until(model *world, stage *scene, uint64_t time, bool before_step)
{
    model_handle_changes(world);
    for (uint64_t now = world->time; now <= time; now++)
        for (int turn = -1; turn <= (before_step && now == time ? 0 : 1); turn++)
            fire_phase(world, scene, now, turn);
    world->time = time;
}
