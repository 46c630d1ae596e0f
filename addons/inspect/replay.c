/* The call `explain`: finding the frame in which a field changed, and tracing that frame. */
#include "addons/inspect/control.h"
#include "addons/inspect/fields.h"

#include <inttypes.h>
#include <keel/command.h>
#include <keel/entity.h>
#include <keel/trace.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CHANGES = 256
};

#define SECONDS_A_PIECE 0.0005

typedef struct explanation {
    keel_inspect_call *call;
    keel_entity entity;
    keel_path field; /* Only its type, if the request has no path. */
    /* The frame started from `start` and gave `result`, which the page then edited into `edit`.
     * `start` and `edit` may be null. */
    const keel_inspect_checkpoint *start, *result, *edit;
    keel_inspect_disabled disabled; /* Of the checkpoint that was restored last. */
    keel_inspect_reading seen;
    json_t *changes;
    uint64_t more;
    bool exact, replaying;
    char notice[1024];
} explanation;

/* ---- Readings ---- */

static keel_inspect_reading read_field(const explanation *job, keel_ctx *ctx)
{
    if (job->entity.bits && !keel_entity_is_alive(ctx, job->entity))
        return (keel_inspect_reading){KEEL_INSPECT_NO_ENTITY, NULL};
    if (!keel_component_has(ctx, job->entity, job->field.type))
        return (keel_inspect_reading){KEEL_INSPECT_NO_COMPONENT, NULL};
    if (job->field.kind != KEEL_PATH_DATUM)
        return (keel_inspect_reading){KEEL_INSPECT_PRESENT, NULL};
    const void *value = keel_component_get(ctx, job->entity, job->field.type);
    keel_datum datum;
    json_t *text = value && keel_path_read(&job->field, value, &datum) == KEEL_OK
                       ? keel_inspect_field_value(&job->field, datum)
                       : NULL;
    job->call->out_of_memory |= !text;
    return (keel_inspect_reading){KEEL_INSPECT_PRESENT, text};
}

static bool differ(keel_inspect_reading a, keel_inspect_reading b)
{
    return a.presence != b.presence || (a.value && !json_equal(a.value, b.value));
}

static const char *name_change(keel_inspect_presence before, keel_inspect_presence after)
{
    if (before == after)
        return "changed";
    if (before == KEEL_INSPECT_NO_ENTITY || after == KEEL_INSPECT_NO_ENTITY)
        return before == KEEL_INSPECT_NO_ENTITY ? "spawned" : "despawned";
    return after == KEEL_INSPECT_PRESENT ? "added" : "removed";
}

/* Lists a change if the field is not as it was last seen. */
static void compare(explanation *job, keel_ctx *ctx, const char *how, const char *name)
{
    keel_inspect_call *call = job->call;
    keel_inspect_reading before = job->seen, after = job->seen = read_field(job, ctx);
    if (differ(before, after) && json_array_size(job->changes) == MOST_CHANGES) {
        job->more++;
    } else if (differ(before, after)) {
        json_t *change = keel_inspect_append(call, job->changes, json_object());
        keel_inspect_put(call, change, "system", keel_inspect_text(name));
        keel_inspect_put(call, change, "how", json_string(how));
        keel_inspect_put(call, change, "what",
                         json_string(name_change(before.presence, after.presence)));
        keel_inspect_put(call, change, "before",
                         before.value ? json_incref(before.value) : json_null());
        keel_inspect_put(call, change, "after",
                         after.value ? json_incref(after.value) : json_null());
    }
    json_decref(before.value);
}

/* ---- The replay ---- */

KEEL_PRINTF_(2, 3) static void notify(explanation *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!job->notice[0])
        vsnprintf(job->notice, sizeof job->notice, format, arguments);
    va_end(arguments);
}

static void look(void *user, keel_ctx *ctx, const keel_trace_cause *cause)
{
    static const char *const hows[] = {
        [KEEL_CAUSE_PROGRAM] = "host",      [KEEL_CAUSE_SYSTEM] = "system",
        [KEEL_CAUSE_COMMANDS] = "commands", [KEEL_CAUSE_RESET] = "reset",
        [KEEL_CAUSE_REDUCE] = "reduce",     [KEEL_CAUSE_TIMER] = "timer",
        [KEEL_CAUSE_CHANGE] = "change"};
    explanation *job = user;
    if (job->replaying)
        compare(job, ctx, hows[cause->kind], cause->name[0] ? cause->name : NULL);
}

static keel_status go_to(explanation *job, const keel_inspect_checkpoint *checkpoint)
{
    KEEL_INSPECT_TRY(keel_inspect_history_restore(checkpoint));
    job->disabled = checkpoint->disabled;
    return KEEL_OK;
}

static bool hash_world(explanation *job, keel_world *world, uint64_t *hash)
{
    if (keel_world_hash(world, hash) == KEEL_OK)
        return true;
    notify(job, "The replay cannot be checked against the frame: %s.", keel_error_message());
    return false;
}

/* Replays the frame, and then restores the result that was recorded for it. */
static keel_status replay_frame(explanation *job, keel_world *world)
{
    const keel_inspector_desc *desc = &job->call->inspector->desc;
    KEEL_INSPECT_TRY(go_to(job, job->start));
    job->seen = read_field(job, world);
    job->replaying = true;
    keel_status status = keel_world_try(world, desc->replay, desc->user);
    job->replaying = false;
    if (status == KEEL_ERROR_MEMORY || status == KEEL_ERROR_BUSY)
        return status;
    if (status != KEEL_OK)
        notify(job, "The replay failed: %s.", keel_error_message());
    uint64_t replayed = 0, recorded = 0;
    KEEL_INSPECT_TRY(keel_world_flush(world));
    compare(job, world, "host", NULL);
    bool hashed = hash_world(job, world, &replayed);

    KEEL_INSPECT_TRY(go_to(job, job->result));
    compare(job, world, "outside", NULL);
    job->exact = hashed && hash_world(job, world, &recorded) && replayed == recorded;
    if (!job->exact)
        notify(job, "The replay did not give the frame that happened, so these changes may not be "
                    "the real ones. The host changed the world between frames, or a system depends "
                    "on something outside it.");
    return KEEL_OK;
}

static keel_status run_trial(void *user, keel_world *world)
{
    explanation *job = user;
    if (job->start) {
        KEEL_INSPECT_TRY(replay_frame(job, world));
    } else {
        notify(job,
               "Frame %" PRIu64 " cannot be replayed: the history has no frame just before it.",
               job->result->frame);
        KEEL_INSPECT_TRY(go_to(job, job->result));
        job->seen = read_field(job, world);
    }
    if (job->edit) {
        KEEL_INSPECT_TRY(go_to(job, job->edit));
        compare(job, world, "edit", NULL);
    }
    return KEEL_OK;
}

static keel_status trace_frame(explanation *job, uint64_t frame)
{
    keel_inspect_call *call = job->call;
    const keel_inspect_checkpoint *checkpoint =
        keel_inspect_history_find(&call->inspector->control->history, frame);
    if (!checkpoint || checkpoint->frame != frame)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "frame %" PRIu64 " is not in the history",
                                 frame);
    if (checkpoint->earlier && checkpoint->earlier->frame == frame) {
        job->edit = checkpoint;
        checkpoint = checkpoint->earlier;
    }
    job->result = checkpoint;
    job->start =
        checkpoint->earlier && checkpoint->earlier->frame + 1 == frame ? checkpoint->earlier : NULL;
    const keel_use uses[] = {{.kind = KEEL_USE_READ, .type = job->field.type},
                             {.kind = KEEL_USE_ENTITIES},
                             {.kind = KEEL_USE_END}};
    keel_inspect_disabled present, left;
    KEEL_INSPECT_TRY(keel_inspect_disabled_copy(call->inspector, &present));
    keel_status status =
        keel_world_trace(call->world, KEEL_DESC(keel_trace_desc, .run = run_trial, .look = look,
                                                .uses = uses, .user = job));
    json_decref(job->seen.value);
    /* A trace does not undo what the trial enabled or disabled. */
    keel_status listed = keel_inspect_disabled_copy(call->inspector, &left);
    keel_inspect_disabled_change(call->world, listed == KEEL_OK ? left : job->disabled, present);
    keel_inspect_release(call->inspector, left.names, left.size);
    keel_inspect_release(call->inspector, present.names, present.size);
    return status;
}

/* ---- The latest change ---- */

void keel_inspect_change_search_end(keel_inspect_change_search *search)
{
    json_decref(search->latest.value);
    *search = (keel_inspect_change_search){0};
}

/* Searches the history backwards for about SECONDS_A_PIECE. Unless the call is then unfinished,
 * `found` says whether the field changed in the frame at which the search stopped. */
static keel_status search_back(explanation *job, uint64_t from, bool *found)
{
    keel_inspect_control *control = job->call->inspector->control;
    keel_inspect_change_search *search = &control->search;
    bool is_first = job->call->piece == 0;
    const keel_inspect_checkpoint *checkpoint =
        keel_inspect_history_find(&control->history, is_first ? from : search->frame);
    if (is_first && checkpoint) {
        keel_inspect_change_search_end(search);
        KEEL_INSPECT_TRY(keel_inspect_history_open(checkpoint));
        *search = (keel_inspect_change_search){checkpoint->frame, checkpoint->edited,
                                               read_field(job, control->history.reader)};
    }
    if (checkpoint && checkpoint->edited && !search->edited)
        checkpoint = checkpoint->earlier;
    double deadline = keel_inspect_now() + SECONDS_A_PIECE;
    *found = false;
    for (checkpoint = checkpoint ? checkpoint->earlier : NULL; checkpoint;
         checkpoint = checkpoint->earlier) {
        KEEL_INSPECT_TRY(keel_inspect_history_open(checkpoint));
        keel_inspect_reading reading = read_field(job, control->history.reader);
        *found = differ(reading, search->latest);
        json_decref(reading.value);
        if (*found)
            break;
        search->frame = checkpoint->frame;
        search->edited = checkpoint->edited;
        job->call->unfinished = keel_inspect_now() > deadline;
        if (job->call->unfinished)
            break;
    }
    return KEEL_OK;
}

/* ---- Requests ---- */

static keel_status check_owner(keel_entity entity, const keel_type *type)
{
    bool single = keel_inspect_is_single(type);
    if (type->role == KEEL_ROLE_EVENT)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "%s is an event, which nothing has", type->name);
    if (single != !entity.bits)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "%s needs %s 'id'", type->name,
                                 single ? "no" : "an");
    return KEEL_OK;
}

keel_status keel_inspect_get_owned_field(keel_inspect_call *call, const json_t *object,
                                         keel_entity *entity, keel_path *field)
{
    KEEL_INSPECT_TRY(keel_inspect_get_id(object, "id", entity));
    KEEL_INSPECT_TRY(keel_inspect_get_field(call, object, field));
    if (field->type->role == KEEL_ROLE_LINK)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "%s has a value for each link, not each entity",
                                 field->type->name);
    return check_owner(*entity, field->type);
}

/* Whether the world has storages for the type. Tracing a type that has none would create one. */
static bool is_used(const keel_inspect_types *used, const keel_type *type)
{
    for (size_t i = 0; type->formula && i < type->formula->source_count; i++)
        if (!is_used(used, type->formula->sources[i]))
            return false;
    bool found = type->formula != NULL;
    for (size_t i = 0; i < used->count; i++)
        found |= strcmp(used->items[i]->name, type->name) == 0;
    return found;
}

static keel_status check_used(keel_world *world, const keel_type *type)
{
    keel_inspect_types *used = keel_inspect_list_types(world);
    if (!used)
        return KEEL_ERROR_MEMORY;
    bool found = is_used(used, type);
    free(used);
    return found ? KEEL_OK
                 : KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "the world has never had %s", type->name);
}

static keel_status get_subject(explanation *job)
{
    const json_t *request = job->call->request;
    if (json_is_string(json_object_get(request, "path"))) {
        KEEL_INSPECT_TRY(
            keel_inspect_get_owned_field(job->call, request, &job->entity, &job->field));
    } else {
        KEEL_INSPECT_TRY(keel_inspect_get_id(request, "id", &job->entity));
        KEEL_INSPECT_TRY(keel_inspect_get_type(job->call, request, "type", &job->field.type));
        KEEL_INSPECT_TRY(check_owner(job->entity, job->field.type));
    }
    if (job->field.type->flags & KEEL_TYPE_LOCAL)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "%s is local, so it has no history",
                                 job->field.type->name);
    return job->call->piece ? KEEL_OK : check_used(job->call->world, job->field.type);
}

static keel_status explain(explanation *job)
{
    keel_inspect_call *call = job->call;
    keel_inspect_control *control = call->inspector->control;
    uint64_t frame = control->frame;
    KEEL_INSPECT_TRY(get_subject(job));
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "frame", &frame));
    if (!call->inspector->desc.replay || !call->inspector->desc.history_bytes)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ACCESS,
                                 "the host allows no replay: set replay and history_bytes");
    if (call->piece == 0)
        keel_inspect_control_refresh(control);
    if (control->history.notice[0])
        return KEEL_INSPECT_FAIL(KEEL_ERROR_MISSING, "%s", control->history.notice);
    bool found = true;
    if (json_is_true(json_object_get(call->request, "latest"))) {
        KEEL_INSPECT_TRY(search_back(job, frame, &found));
        if (call->unfinished)
            return KEEL_OK;
        frame = control->search.frame;
        keel_inspect_history_close(&control->history);
    }
    keel_inspect_put(call, call->reply, "frame", found ? keel_inspect_count(frame) : json_null());
    job->changes = keel_inspect_put(call, call->reply, "changes", json_array());
    job->exact = !found;
    if (found)
        KEEL_INSPECT_TRY(trace_frame(job, frame));
    keel_inspect_put(call, call->reply, "more", keel_inspect_count(job->more));
    keel_inspect_put(call, call->reply, "exact", json_boolean(job->exact));
    keel_inspect_put(call, call->reply, "notice",
                     keel_inspect_text(job->notice[0] ? job->notice : NULL));
    return KEEL_OK;
}

keel_status keel_inspect_answer_explain(keel_inspect_call *call)
{
    explanation job = {.call = call};
    keel_status status = explain(&job);
    if (!call->unfinished) {
        keel_inspect_change_search_end(&call->inspector->control->search);
        keel_inspect_history_close(&call->inspector->control->history);
    }
    return status;
}
