/* The model's frames: one step after another in plan order, and one slice after another. */
#include "tests/model/model.h"
#include "tests/model/schedule.h"

#include <string.h>

typedef struct player {
    model world;
    stage stage;
    schedule plan;
    unsigned turns[RUNNERS]; /* That each condition has had. */
    bool done[RUNNERS];      /* For `once`. */
    outcome outcomes[SYSTEMS + SETS];
    answer failure; /* The run's first. */
} player;

static window present(const model *world)
{
    window now = {.since = world->clock, .deaths = world->deaths.count};
    for (int kind = 0; kind < LOG_KINDS; kind++)
        for (int type = 0; type < TYPES; type++)
            now.read[kind][type] = world->logs[kind][type].count;
    return now;
}

/* A runner never sees again what it did itself, except for its events. */
static void advance(model *world, int runner)
{
    model_remember_views(world, runner);
    world->windows[runner] = present(world);
    memcpy(world->windows[runner].read[LOG_EVENTS], world->starts[runner].read[LOG_EVENTS],
           sizeof world->starts[runner].read[LOG_EVENTS]);
}

static model_call begin_call(player *play, int runner)
{
    return (model_call){.call = {.ecs = &model_ecs, .stage = &play->stage, .runner = runner},
                        .world = &play->world,
                        .number = ++play->world.calls};
}

static void take_note(player *play, int runner, unsigned kind, uint64_t seen)
{
    model_note(&play->world, runner, play->stage.frame, kind, seen);
}

static bool succeeded(player *play, answer result)
{
    if (play->failure.status == OK)
        play->failure = result;
    return result.status == OK;
}

/* Each call's additions make one part, and the parts are then combined in order. */
static void deliver(model *world)
{
    entries *outbox = &world->outbox;
    uint64_t parts[TYPES] = {0};
    mask opened = 0;
    for (size_t i = 0; i < outbox->count; i++) {
        const entry *item = &outbox->items[i];
        if (item->type < FLOAT_SUM) {
            PUSH(&world->logs[LOG_EVENTS][item->type], *item);
        } else {
            parts[item->type] = add_to_part(item->type, parts[item->type], item->value.data);
            opened |= BIT(item->type);
        }
        if (i + 1 < outbox->count && item[1].sender == item->sender)
            continue;
        for (int type = FLOAT_SUM; type < TYPES; type++) {
            if (HAS(opened, type)) {
                uint64_t *total = &model_cell(world, 0, type)->value.data;
                *total = combine_parts(type, *total, parts[type]);
            }
            parts[type] = 0;
        }
        opened = 0;
    }
    outbox->count = 0;
}

/* The slices of a range must tile it, and those of a view must visit each row once. */
static bool run_slices(player *play, int runner)
{
    model *world = &play->world;
    const script *body = &world->source->scripts[runner];
    int frame = play->stage.frame;
    bool fine = true;
    uint64_t end = 0;
    if (body->split)
        model_expect_rows(world, &world->source->views[body->view], runner);
    for (uint64_t slice; model_peek(world, runner, frame, NOTE_SLICE, &slice);) {
        model_call self = begin_call(play, runner);
        take_note(play, runner, NOTE_SLICE, slice);
        self.call.word = slice;
        self.depth = slice >> 32;
        self.call.begin = end;
        if (body->range) {
            model_peek(world, runner, frame, NOTE_END, &end);
            if (body->grain)
                end = self.call.begin + body->grain;
            end = end < body->range ? end : body->range;
            take_note(play, runner, NOTE_END, end);
        }
        self.call.end = end;
        script_run(&self.call);
        fine &= succeeded(play, self.failure);
    }
    if (body->split)
        model_check_rows(world, runner, frame);
    else if (end != body->range)
        trace_fault(world->keel, "frame %d, %s: the slices stop short", frame, runner_name(runner));
    return fine;
}

static bool run_script(player *play, int runner)
{
    model *world = &play->world;
    bool fine;
    world->starts[runner] = present(world);
    model_sort_mail(world, runner);
    model_compare_views(world, runner);
    if (script_is_split(&world->source->scripts[runner])) {
        fine = run_slices(play, runner);
    } else {
        model_call self = begin_call(play, runner);
        script_run(&self.call);
        fine = succeeded(play, self.failure);
    }
    model_accumulate(world, &play->stage, runner, !fine);
    model_notice_all(world);
    deliver(world);
    if (fine)
        advance(world, runner);
    return fine;
}

static outcome ask_condition(player *play, int runner)
{
    model *world = &play->world;
    const script *body = &world->source->scripts[runner];
    if ((body->once && play->done[runner]) || (body->every && play->turns[runner]++ % body->every))
        return OUTCOME_SKIPPED;
    world->starts[runner] = present(world);
    model_sort_mail(world, runner);
    model_compare_views(world, runner);
    if (body->awaited != NONE && !model_count(world, &world->source->views[body->awaited], runner))
        return OUTCOME_SKIPPED;
    model_call self = begin_call(play, runner);
    bool holds = !body->op_count || script_run(&self.call);
    if (!succeeded(play, self.failure))
        return OUTCOME_FAILED;
    return holds ? OUTCOME_RAN : OUTCOME_SKIPPED;
}

static outcome run_system(player *play, int system)
{
    const program *source = play->world.source;
    int set = source->systems[system].set;
    if (HAS(source->frames[play->stage.frame].disabled, system) ||
        (set != NONE && play->outcomes[set] != OUTCOME_RAN))
        return OUTCOME_SKIPPED;
    outcome verdict = ask_condition(play, FIRST_CONDITION + system);
    if (verdict != OUTCOME_RAN)
        return verdict;
    if (!run_script(play, system))
        return OUTCOME_FAILED;
    advance(&play->world, FIRST_CONDITION + system);
    play->done[FIRST_CONDITION + system] = true;
    return OUTCOME_RAN;
}

/* Whether a step is held back. Where groups and indexes leave it open, Keel decides. */
static bool is_blocked(const player *play, int at, mask stopped)
{
    int step = play->plan.steps[at];
    stopped &= ~play->plan.pipeline[at];
    if (stopped & play->plan.must_follow[at])
        return true;
    return (stopped & play->plan.may_follow[at]) &&
           HAS(play->world.keel->blocked[play->stage.frame], step);
}

/* A set has run if one of its systems has, and none has failed or been blocked. */
static void conclude_set(player *play, int set)
{
    const program *source = play->world.source;
    mask outcomes = 0;
    for (int system = 0; system < source->system_count; system++)
        if (source->systems[system].set == set)
            outcomes |= BIT(play->outcomes[system]);
    if ((outcomes & ~BIT(OUTCOME_SKIPPED)) == BIT(OUTCOME_RAN)) {
        play->world.windows[set] = play->world.starts[set];
        model_remember_views(&play->world, set);
        play->done[set] = true;
    }
}

static void run_steps(player *play)
{
    model *world = &play->world;
    mask stopped = 0;
    for (int at = 0; at < play->plan.count; at++) {
        int step = play->plan.steps[at];
        outcome result = OUTCOME_RAN;
        world->clock++;
        if (is_blocked(play, at, stopped))
            result = OUTCOME_BLOCKED;
        else if (step < SYSTEMS)
            result = run_system(play, step);
        else if (step < FLUSH)
            result = ask_condition(play, step);
        else if (step == FLUSH && !succeeded(play, (answer){.status = model_flush(world, true)}))
            result = OUTCOME_FAILED;
        if (step < FLUSH)
            play->outcomes[step] = result;
        /* A pipeline goes on after a failure, and passes it on to what waits outside. */
        bool follows_failure = stopped & play->plan.must_follow[at];
        stopped |= result >= OUTCOME_FAILED || follows_failure ? BIT(at) : 0;
        model_reach(world, FEATURE_PIPELINE, play->plan.pipeline[at]);
        model_reach(world, FEATURE_PIPELINE_FAILURE, follows_failure && result == OUTCOME_RAN);
        model_reach(world, FEATURE_CONFINED_OBSERVED,
                    step < SYSTEMS && world->source->scripts[step].confined &&
                        HAS(play->plan.observed, at));
    }
    model_flush(world, false);
}

static void run_workload(player *play)
{
    model *world = &play->world;
    const program *source = world->source;
    const frame_spec *frame = &source->frames[play->stage.frame];
    for (int system = 0; system < source->system_count; system++) {
        if (HAS(frame->absent, system))
            continue;
        world->skipped[system] = world->dropped[system] = 0;
        for (int type = FLOAT_SUM; type < TYPES; type++)
            if (HAS(source->scripts[system].needs[NEED_EMIT], type))
                model_set(world, 0, type, (value){0});
    }
    play->failure = (answer){0};
    for (int set = FIRST_SET; set < FIRST_CONDITION; set++)
        play->outcomes[set] = OUTCOME_RAN;
    schedule_link(&play->plan, source, frame);
    run_steps(play);
    for (int set = FIRST_SET; set < FIRST_CONDITION; set++)
        conclude_set(play, set);
}

/* A step that fails is not counted, and uses up no turn. */
static void run_fixed_step(player *play)
{
    model *world = &play->world;
    unsigned turns[RUNNERS];
    memcpy(turns, play->turns, sizeof turns);
    model_fire_until(world, &play->stage, 2 * (world->steps + 1), true);
    run_workload(play);
    if (play->failure.status != OK) {
        memcpy(play->turns, turns, sizeof turns);
        return;
    }
    world->steps++;
    model_fire_until(world, &play->stage, world->time, false);
}

static void run_frame(player *play)
{
    model *world = &play->world;
    const program *source = world->source;
    model_flush(world, true);
    if (source->step_time != 0)
        run_fixed_step(play);
    else
        run_workload(play);
    take_note(play, OUTSIDE, NOTE_RESULT, play->failure.number << 4 | play->failure.status);
    for (int system = 0; system < source->system_count; system++) {
        if (HAS(source->frames[play->stage.frame].absent, system))
            continue;
        take_note(play, system, NOTE_OUTCOME, play->outcomes[system]);
        take_note(play, system, NOTE_COMMANDS,
                  world->skipped[system] << 32 | world->dropped[system]);
    }
}

static void run_cursor(player *play)
{
    play->failure = (answer){0};
    play->world.clock++;
    bool fine = run_script(play, CURSOR);
    succeeded(play, (answer){.status = model_flush(&play->world, fine)});
    take_note(play, CURSOR, NOTE_RESULT, play->failure.number << 4 | play->failure.status);
}

/* A reduction has a value from when something that is not local declares it. */
static void start_reductions(model *world, int runner)
{
    const script *body = &world->source->scripts[runner];
    for (int type = FLOAT_SUM; type < TYPES; type++)
        if (HAS(body->needs[NEED_READ] | body->needs[NEED_EMIT], type) &&
            !model_cell(world, 0, type))
            model_set(world, 0, type, (value){0});
}

/* It has no past, even if it was there before. */
static void add_visitor(player *play)
{
    model *world = &play->world;
    for (int runner = world->source->visitor; runner < CURSOR; runner += FIRST_CONDITION) {
        world->windows[runner] = present(world);
        world->windows[runner].since = 0;
        for (int view = 0; view < VIEWS; view++)
            world->reactions[runner][view].members.count = 0;
        play->turns[runner] = 0;
        play->done[runner] = false;
        start_reductions(world, runner);
    }
}

static void set_up(player *play)
{
    model *world = &play->world;
    const program *source = world->source;
    model_call self = begin_call(play, OUTSIDE);
    script_populate(&self.call);
    /* Links that replace others leave removals, which come before any reader. */
    for (int runner = 0; runner < RUNNERS; runner++) {
        world->windows[runner] = present(world);
        world->windows[runner].since = 0;
    }
    for (uint32_t key = 0; source->late_setup && key < KEYS; key++)
        world->books[BOOK_SPAWNS][key] = world->books[BOOK_DESPAWNS][key] = 0;
    for (size_t i = 0; source->late_setup && i < world->records.count; i++)
        for (int type = 0; type < TYPES; type++)
            world->records.items[i].cells[type].modified = 0;
    mask absent = source->frames[0].absent;
    absent |= absent << FIRST_CONDITION | (source->local_cursor ? BIT(CURSOR) : 0);
    for (int runner = 0; runner < OUTSIDE; runner++)
        if (!HAS(absent, runner))
            start_reductions(world, runner);
}

void model_check(const program *source, trace *keel)
{
    player play = {.stage.source = source};
    model *world = &play.world;
    model_open(world, source, keel);
    set_up(&play);
    for (int frame = 0; frame < source->frame_count && !keel->fault[0]; frame++) {
        play.stage.frame = frame;
        world->groups = source->frames[frame].groups;
        world->clock++;
        if (source->visitor != NONE && frame &&
            (source->frames[frame - 1].absent & ~source->frames[frame].absent))
            add_visitor(&play);
        model_call outside = begin_call(&play, OUTSIDE);
        if (source->frames[frame].outside)
            script_run(&outside.call);
        run_frame(&play);
        if (source->frames[frame].cursor)
            run_cursor(&play);
        if (source->watched != NONE) {
            take_note(&play, OUTSIDE, NOTE_CHANGE_SUM, world->change_sum);
            take_note(&play, OUTSIDE, NOTE_CHANGE_SUM, world->handled_sum);
        }
        world->change_sum = world->handled_sum = 0;
        model_call census = begin_call(&play, OUTSIDE);
        script_census(&census.call);
    }
    for (int runner = 0; runner < RUNNERS; runner++) {
        const notes *list = &keel->of[runner];
        for (size_t at = world->positions[runner]; at < list->count; at++)
            if (list->items[at].kind < NOTE_CHUNK)
                trace_differ(keel, runner, at, &list->items[at], NULL);
    }
    model_close(world);
}
