/* A program's timers in Keel, with times turned from half steps into lengths and back. */
#include "tests/model/playback.h"

#include <math.h>

static double length_of(const program *source, unsigned half_steps)
{
    return half_steps / 2.0 * source->step_time;
}

double subject_start_time(const program *source)
{
    return source->seed % 2 ? 0 : -length_of(source, (unsigned)(source->seed % 14));
}

static uint64_t half_steps_in(const program *source, double time)
{
    return (uint64_t)llround(2 * (time - subject_start_time(source)) / source->step_time);
}

answer subject_post(const subject_call *self, const request *asked, keel_value event)
{
    const program *source = self->known->source;
    keel_entity entity = {asked->entity};
    double delay = length_of(source, asked->delay);
    keel_timer made;
    if (asked->phase || asked->passive)
        made = KEEL_TIMER(self->ctx, .event = event, .entity = entity, .delay = delay,
                          .period = length_of(source, asked->period),
                          .phase = (keel_phase)asked->phase, .passive = asked->passive);
    else if (asked->period)
        made = keel_timer_post_periodic(self->ctx, entity, delay, length_of(source, asked->period),
                                        event);
    else if (asked->between)
        made = keel_timer_post_at(self->ctx, entity, keel_clock_time(self->ctx) + delay, event);
    else
        made = keel_timer_post(self->ctx, entity, delay, event);
    return (answer){.status = made.bits[0] ? OK : status_of(keel_error_status()),
                    .timer = {{made.bits[0], made.bits[1]}}};
}

answer subject_read_clock(subject_call *self, timer_name name)
{
    const program *source = self->known->source;
    keel_clock clock = keel_clock_read(self->ctx);
    double due = subject_start_time(source);
    keel_status result =
        keel_timer_due(self->ctx, (keel_timer){{name.bits[0], name.bits[1]}}, &due);
    subject_ecs.note(&self->call, NOTE_TIMER_COUNT, keel_timer_count(self->ctx));
    return (answer){.status = status_of(result),
                    .number =
                        mix(mix(half_steps_in(source, clock.time), clock.steps), clock.firings),
                    .value.data = half_steps_in(source, due)};
}

static void handle_timer(subject *self, int type, keel_entity entity, const void *event)
{
    subject_call handler = subject_begin_call(self, OUTSIDE, self->world);
    script_handle_timer(&handler.call, entity.bits, value_decode(&self->known, type, event),
                        half_steps_in(self->stage.source, keel_clock_time(self->world)));
}

static void handle_first(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)world;
    handle_timer(user, FIRST_EVENT, entity, event);
}

static void handle_second(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)world;
    handle_timer(user, FIRST_EVENT + 1, entity, event);
}

keel_status subject_set_handler(subject *self, int type)
{
    return keel_timer_set_handler(self->world, self->known.types[type],
                                  type == FIRST_EVENT ? handle_first : handle_second, self);
}

static void handle_change(keel_world *world, keel_entity entity, const void *before,
                          const void *after, void *user)
{
    (void)world;
    subject *self = user;
    int type = self->stage.source->watched;
    self->handled_sum += hash_change(entity.bits, value_decode(&self->known, type, before),
                                     value_decode(&self->known, type, after));
}

keel_status subject_set_change_handler(subject *self)
{
    return keel_change_set_handler(self->world, self->known.types[self->stage.source->watched],
                                   handle_change, self);
}
