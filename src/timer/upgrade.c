/* Turning the timers of a file into the form that a snapshot holds in memory. Converters can fail,
 * so they run here, once, and not when the timers are restored. */
#include "serial/convert.h"
#include "timer/save.h"
#include "world/state.h"

typedef struct saved_events {
    keel_saved_layout saved;
    keel_conversion plan;
    uint32_t number; /* In the output, from 1; 0 if these timers are dropped. */
} saved_events;

typedef struct rewriting {
    keel_state *state;
    const keel_upgrade *upgrade;
    keel_parser *in;
    keel_writer *out;
    KEEL_ARRAY(saved_events) types;
    KEEL_ARRAY(const keel_type *) kept;
} rewriting;

keel_status keel_saved_timer_parse_layout(keel_parser *in, const keel_allocator *allocator,
                                          keel_saved_layout *saved)
{
    keel_name name;
    keel_parse_name(in, &name);
    KEEL_TRY(keel_saved_layout_start(saved, allocator, name.text, KEEL_ENCODING_FIELDS));
    KEEL_TRY(keel_saved_layout_parse_fields(saved, allocator, in));
    if (saved->old.field_count)
        return KEEL_OK;
    KEEL_TRY(keel_saved_layout_parse_size(saved, in));
    saved->old.encoding = saved->old.size ? KEEL_ENCODING_PLAIN : KEEL_ENCODING_NONE;
    return KEEL_OK;
}

static keel_status add_type(rewriting *job)
{
    const keel_allocator *allocator = &job->state->allocator;
    if (!KEEL_ARRAY_PUSH(allocator, &job->types, (saved_events){.number = 0}))
        return KEEL_ERROR_MEMORY;
    saved_events *events = &job->types.items[job->types.count - 1];
    KEEL_TRY(keel_saved_timer_parse_layout(job->in, allocator, &events->saved));
    const char *name = events->saved.old.name;
    const keel_type *type = keel_type_find(keel_upgrade_type_name(job->upgrade, name));
    if (!type && job->upgrade->unknown)
        return keel_upgrade_report_unknown(job->upgrade, name, NULL);
    if (!type || type->role != KEEL_ROLE_EVENT || (type->flags & KEEL_TYPE_LOCAL))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "saved timers carry '%s': declare it as an event type that is not local",
                         name);
    for (size_t i = 0; i < job->kept.count; i++)
        if (job->kept.items[i] == type)
            return keel_parser_refuse(job->in, "timers of '%s' are described twice", type->name);
    if (!KEEL_ARRAY_PUSH(allocator, &job->kept, type))
        return KEEL_ERROR_MEMORY;
    events->number = (uint32_t)job->kept.count;
    return keel_conversion_plan(&events->plan, allocator, job->upgrade, events->saved.old, type,
                                keel_state_find(job->state, type), 0);
}

static keel_status rewrite_timer(rewriting *job, uint32_t number)
{
    bool is_first = number == job->types.count + 1;
    if (is_first)
        KEEL_TRY(add_type(job));
    if (number > job->types.count)
        return keel_parser_refuse(job->in, "a timer has no event type");
    saved_events *events = &job->types.items[number - 1];
    const unsigned char *timer =
        keel_parse_bytes(job->in, KEEL_SAVED_TIMER_SIZE + events->saved.old.size);
    if (!timer || !events->number)
        return job->in->status;
    keel_write_u32(job->out, events->number);
    if (is_first)
        keel_write_name(job->out, events->plan.type->name);
    keel_write_bytes(job->out, timer, KEEL_SAVED_TIMER_SIZE);
    unsigned char *event = keel_write_room(job->out, events->plan.type->size);
    return event ? keel_conversion_apply_detached(&events->plan, &job->state->allocator, event,
                                                  timer + KEEL_SAVED_TIMER_SIZE)
                 : job->out->status;
}

keel_status keel_timers_upgrade(keel_state *state, keel_saved_section *kept, keel_writer *out)
{
    rewriting job = {.state = state, .upgrade = kept->upgrade, .in = &kept->in, .out = out};
    size_t heading_size = keel_saved_clock_size(kept->version);
    kept->version = keel_timer_memory_section.version;
    const unsigned char *heading = keel_parse_bytes(job.in, heading_size);
    KEEL_TRY(job.in->status);
    keel_write_bytes(out, heading, heading_size);
    if (heading_size < KEEL_SAVED_CLOCK_SIZE)
        keel_write_f64(out, 0);
    keel_status status = KEEL_OK;
    for (uint32_t number; status == KEEL_OK && (number = keel_parse_u32(job.in)) != 0;)
        status = rewrite_timer(&job, number);
    keel_write_u32(out, 0);
    for (size_t i = 0; i < job.types.count; i++) {
        keel_saved_layout_release(&job.types.items[i].saved, &state->allocator);
        keel_conversion_release(&job.types.items[i].plan, &state->allocator);
    }
    KEEL_ARRAY_RELEASE(&state->allocator, &job.types);
    KEEL_ARRAY_RELEASE(&state->allocator, &job.kept);
    return status;
}
