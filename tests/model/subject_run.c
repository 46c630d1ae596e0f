/* Running a program's frames on Keel, in one mode. */
#include "command/queue.h"

#include "tests/model/playback.h"

#include <stdio.h>

const char *const mode_names[MODES] = {"1 thread",  "shuffled", "2 threads", "3 threads",
                                       "8 threads", "paused",   "restored",  "looked at"};

static void take_note(subject *self, int runner, unsigned kind, uint64_t seen)
{
    PUSH(&self->record->of[runner], (note){kind, (uint32_t)self->stage.frame, seen});
}

static void set_up(subject *self)
{
    const program *source = self->stage.source;
    subject_create_world(self);
    if (!source->late_setup) {
        subject_track(self);
        subject_set_groups(self, source->frames[0].groups);
        subject_set_indexes(self, &source->frames[0]);
    }
    subject_call outside = subject_begin_call(self, OUTSIDE, self->world);
    script_populate(&outside.call);
    subject_track(self);
    /* No type is arranged before a world's first run, and snapshots rely on that. */
    if (source->frames[0].admitted)
        EXPECT(self, keel_workload_run(keel_workload_create(self->world, "empty")));
    subject_build_workload(self);
}

/* ---- Frames ---- */

static uint64_t hash_text(const char *text)
{
    uint64_t hash = 0;
    while (*text)
        hash = hash * 31 + (unsigned char)*text++;
    return hash;
}

static void note_result(subject *self, int runner, keel_status result)
{
    if (result != KEEL_OK && self->record->verbose)
        printf("frame %d: %s\n", self->stage.frame, keel_error_message());
    take_note(self, runner, NOTE_RESULT, result_of(result));
    take_note(self, runner, NOTE_MESSAGE, result == KEEL_OK ? 0 : hash_text(keel_error_message()));
}

static void note_system(subject *self, int system, const keel_counters *before)
{
    static const outcome outcomes[] = {[KEEL_OUTCOME_RAN] = OUTCOME_RAN,
                                       [KEEL_OUTCOME_SKIPPED] = OUTCOME_SKIPPED,
                                       [KEEL_OUTCOME_FAILED] = OUTCOME_FAILED,
                                       [KEEL_OUTCOME_BLOCKED] = OUTCOME_BLOCKED};
    keel_system_result result = {.message = ""};
    keel_counters now = {0};
    EXPECT(self, keel_system_get_result(self->workload, runner_name(system), &result));
    EXPECT(self, keel_system_get_counters(self->workload, runner_name(system), NULL, &now));
    subject_gather_slices(self, system);
    take_note(self, system, NOTE_OUTCOME, outcomes[result.outcome]);
    take_note(self, system, NOTE_MESSAGE, hash_text(result.message));
    take_note(self, system, NOTE_COMMANDS,
              (now.commands_skipped - before->commands_skipped) << 32 |
                  (now.commands_dropped - before->commands_dropped));
    uint64_t counts = mix(now.runs - before->runs, now.skips - before->skips);
    counts = mix(mix(counts, now.rows - before->rows), now.chunks - before->chunks);
    counts =
        mix(mix(counts, now.lookups - before->lookups), now.rows_flagged - before->rows_flagged);
    take_note(self, system, NOTE_COUNTERS,
              mix(counts, now.structural_changes - before->structural_changes));
}

static void run_workload(subject *self, const frame_spec *frame)
{
    int count = self->stage.source->system_count;
    keel_counters before[SYSTEMS] = {0};
    for (int system = 0; system < count; system++) {
        const char *name = runner_name(system);
        if (HAS(frame->absent, system))
            continue;
        EXPECT(self, keel_system_set_enabled(self->workload, name, !HAS(frame->disabled, system)));
        EXPECT(self, keel_system_get_counters(self->workload, name, NULL, &before[system]));
    }
    if (self->watch.source)
        monitor_begin(&self->watch, self->stage.frame);
    self->handled_sum = 0;
    keel_driver_desc driver = {.step = self->workload, .step_time = self->stage.source->step_time};
    note_result(self, OUTSIDE,
                driver.step_time != 0 ? keel_driver_run_steps(self->world, &driver, 1)
                                      : keel_workload_run(self->workload));
    if (self->watch.source)
        monitor_end(&self->watch, self->stage.frame, keel_workload_plan(self->workload),
                    self->record);
    for (int system = 0; system < count; system++)
        if (!HAS(frame->absent, system))
            note_system(self, system, &before[system]);
}

static void note_changes(subject *self, int type)
{
    size_t size = self->known.types[type]->size;
    keel_log log = keel_change_read(keel_cursor_open(self->witness), self->known.types[type]);
    uint64_t seen = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < log.count; i++) {
        const char *pair = (const char *)log.values + 2 * i * size;
        uint64_t change = hash_change(log.entities[i].bits, value_decode(&self->known, type, pair),
                                      value_decode(&self->known, type, pair + size));
        seen = mix(seen, change);
        sum += change;
    }
    self->record->features[FEATURE_CHANGES] += log.count;
    take_note(self, OUTSIDE, NOTE_CHANGE_SUM, sum);
    take_note(self, OUTSIDE, NOTE_CHANGE_SUM, self->handled_sum);
    take_note(self, OUTSIDE, NOTE_CHANGES, seen);
    EXPECT(self, keel_cursor_close(self->witness));
}

static subject_call begin_outside(subject *self)
{
    subject_call outside = subject_begin_call(self, OUTSIDE, self->world);
    if (self->look_draws)
        outside.call.ecs = &looking_ecs;
    subject_look(self);
    return outside;
}

void subject_run_frame(subject *self, int number)
{
    const frame_spec *frame = &self->stage.source->frames[number];
    self->stage.frame = number;
    subject_set_groups(self, frame->groups);
    subject_set_indexes(self, frame);
    subject_set_visitor(self, !frame->absent);
    subject_steer_order(self, frame);
    subject_call outside = begin_outside(self);
    if (frame->outside)
        script_run(&outside.call);
    if (frame->outside && !keel_queue_size(self->world)) {
        self->record->features[FEATURE_RESTORE_BEFORE_RUN] += self->disturbances != 0;
        subject_disturb(self);
    }
    subject_survey_order(self);
    run_workload(self, frame);
    subject_look(self);
    if (frame->cursor) {
        subject_call reader = subject_begin_call(self, CURSOR, keel_cursor_open(self->cursor));
        script_run(&reader.call);
        note_result(self, CURSOR, keel_cursor_close(self->cursor));
    }
    if (self->witness)
        note_changes(self, self->stage.source->watched);
    subject_call census = begin_outside(self);
    script_census(&census.call);
    subject_survey_order(self);
    EXPECT(self, keel_state_validate(self->world->state));
}

bookmark subject_bookmark(const subject *self)
{
    bookmark place = {.stage = self->stage};
    for (int runner = 0; runner < RUNNERS; runner++)
        place.note_counts[runner] = self->record->of[runner].count;
    return place;
}

void subject_go_back(subject *self, const bookmark *place)
{
    for (int system = 0; system < SYSTEMS; system++)
        subject_gather_slices(self, system);
    for (int runner = 0; runner < RUNNERS; runner++)
        self->record->of[runner].count = place->note_counts[runner];
    self->stage = place->stage;
}

/* ---- Modes ---- */

static keel_pool *pool_of(pools *shared, unsigned threads)
{
    if (!shared->of[threads]) {
        shared->of[threads] =
            keel_pool_create(&(keel_pool_desc){.threads = threads, .spin_microseconds = 10});
        keel_pool_assume_cores(shared->of[threads], threads);
    }
    return shared->of[threads];
}

void pools_release(pools *shared)
{
    for (size_t i = 0; i < sizeof shared->of / sizeof(keel_pool *); i++)
        keel_pool_destroy(shared->of[i]);
    *shared = (pools){0};
}

/* Hooks take a run off its fast paths, so some modes go without them. */
static void set_hooks(subject *self, mode how, uint64_t choice)
{
    if (how >= MODE_RESTORED || how == MODE_TWO_THREADS ||
        (how == MODE_EIGHT_THREADS && choice % 2))
        return;
    keel_run_hooks *hooks = keel_world_run_hooks(self->world);
    hooks->mode = how == MODE_SHUFFLED ? KEEL_RUN_SHUFFLED
                  : how == MODE_PAUSED ? KEEL_RUN_PAUSED
                                       : KEEL_RUN_NORMAL;
    hooks->seed = choice;
    hooks->record = how == MODE_THREE_THREADS && choice % 2;
    monitor_attach(&self->watch, self->stage.source, hooks);
}

void subject_run(const program *source, mode how, pools *shared, trace *record)
{
    static const unsigned threads[MODES] = {1, 1, 2, 3, 8, 3, 1, 1};
    uint64_t choice = mix(source->seed, how);
    subject self = {.stage.source = source, .record = record};
    trace_clear(record);
    if (!names_register(&self.known, source)) {
        trace_fault(record, "%s", keel_error_message());
        return;
    }
    for (int runner = 0; runner < RUNNERS; runner++)
        self.performers[runner] = (performer){.owner = &self, .runner = runner};
    for (int type = 0; type < TYPES; type++)
        self.accounts[type] = (account){.known = &self.known, .type = type};
    test_allocator_init(&self.memory);
    self.options =
        (keel_world_desc){.allocator = &self.memory.allocator,
                          .threads = threads[how] > 1 ? 0 : 1,
                          .pool = threads[how] > 1 ? pool_of(shared, threads[how]) : NULL,
                          .force_sharing = how != MODE_TWO_THREADS || choice % 2,
                          .auto_group = source->auto_group,
                          .strict = source->strict};
    set_up(&self);
    set_hooks(&self, how, choice);
    self.disturbances = how == MODE_RESTORED ? choice | 1 : 0;
    self.look_draws = how == MODE_LOOKED_AT ? choice | 1 : 0;
    for (int frame = 0; frame < source->frame_count && !record->fault[0]; frame++) {
        subject_run_frame(&self, frame);
        subject_disturb(&self);
    }
    uint64_t hash = 0;
    EXPECT(&self, keel_world_hash(self.world, &hash));
    take_note(&self, OUTSIDE, NOTE_HASH, hash);
    record->file_hash = subject_hash_file(&self);
    EXPECT(&self, keel_world_destroy(self.world));
    if (self.memory.bytes)
        trace_fault(record, "%ld bytes leaked", (long)self.memory.bytes);
    for (int type = 0; type < TYPES; type++)
        if (self.accounts[type].owned || self.accounts[type].members)
            trace_fault(record, "the hooks of type %d do not balance: %ld values are left", type,
                        (long)self.accounts[type].owned);
}
