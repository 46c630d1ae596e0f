/* Building a program's world and workload in Keel, and running its frames in one mode. */
#include "tests/model/monitor.h"
#include "tests/model/subject.h"
#include "tests/support/allocator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const mode_names[MODES] = {"1 thread",  "shuffled", "2 threads", "3 threads",
                                       "8 threads", "paused",   "restored"};

enum {
    BROWSED_ROWS = 30000
};

typedef struct subject subject;

/* The notes of one slice. */
typedef struct slice_notes {
    notes notes;
    struct slice_notes *next;
} slice_notes;

typedef struct performer {
    subject *owner;
    int actor;
    _Atomic(slice_notes *) slices;
} performer;

struct subject {
    names known;
    stage stage;
    trace *record;
    test_allocator memory;
    keel_world_desc options;
    keel_world *world;
    keel_workload *workload;
    keel_cursor *cursor;
    performer performers[ACTORS];
    frame_spec applied; /* The groups and indexes that the world has. */
    monitor watch;
    bool grouped_itself;
};

static void expect(subject *self, keel_status result, const char *call_text)
{
    if (result != KEEL_OK)
        trace_fault(self->record, "%.40s: %s", call_text, keel_error_message());
}

#define EXPECT(self, call) expect(self, call, #call)

static void take_note(subject *self, int actor, unsigned kind, uint64_t seen)
{
    PUSH(&self->record->of[actor], (note){kind, (uint32_t)self->stage.frame, seen});
}

static subject_call begin_call(subject *self, int actor, keel_ctx *ctx)
{
    return (subject_call){{.ecs = &subject_ecs, .stage = &self->stage, .actor = actor},
                          &self->known,
                          ctx,
                          &self->record->of[actor]};
}

/* ---- Systems ---- */

static void run_whole(keel_ctx *ctx)
{
    const performer *who = keel_ctx_user(ctx);
    subject_call self = begin_call(who->owner, who->actor, ctx);
    script_run(&self.call);
}

static void run_slice(keel_ctx *ctx)
{
    performer *who = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    subject_call self = begin_call(who->owner, who->actor, ctx);
    slice_notes *own = calloc(1, sizeof *own);
    if (!own)
        abort();
    own->next = atomic_exchange_explicit(&who->slices, own, memory_order_relaxed);
    self.notes = &own->notes;
    self.call.word = (uint64_t)slice.depth << 32 | slice.index;
    self.call.begin = slice.begin;
    self.call.end = slice.end;
    subject_ecs.note(&self.call, NOTE_SLICE, self.call.word);
    if (script_of(&self.call)->range)
        subject_ecs.note(&self.call, NOTE_END, slice.end);
    script_run(&self.call);
}

static int compare_slices(const void *a, const void *b)
{
    uint64_t first = ((const notes *)a)->items[0].seen;
    uint64_t second = ((const notes *)b)->items[0].seen;
    return (first > second) - (first < second);
}

static void gather_slices(subject *self, int system)
{
    struct {
        notes *items;
        size_t count, capacity;
    } all = {0};
    for (slice_notes *at = atomic_exchange(&self->performers[system].slices, NULL), *next; at;
         at = next) {
        next = at->next;
        PUSH(&all, at->notes);
        free(at);
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_slices);
    for (size_t i = 0; i < all.count; i++) {
        for (size_t k = 0; k < all.items[i].count; k++)
            PUSH(&self->record->of[system], all.items[i].items[k]);
        free(all.items[i].items);
    }
    free(all.items);
}

static bool test_condition(keel_ctx *ctx)
{
    const performer *who = keel_ctx_user(ctx);
    int actor = who->actor < SYSTEMS ? FIRST_CONDITION + who->actor : who->actor;
    subject_call self = begin_call(who->owner, actor, ctx);
    return script_run(&self.call);
}

static size_t range_of(keel_ctx *ctx)
{
    const performer *who = keel_ctx_user(ctx);
    return who->owner->stage.source->scripts[who->actor].range;
}

static keel_condition describe_condition(const subject *self, int actor, keel_use *uses)
{
    const script *body = &self->stage.source->scripts[actor];
    return (keel_condition){body->once, body->every,
                            body->awaited == NONE ? NULL : self->known.views[body->awaited],
                            body->op_count ? test_condition : NULL,
                            body->op_count ? uses_describe(&self->known, body, uses) : NULL};
}

static const char *const *list_labels(mask labels, const char **list)
{
    size_t count = 0;
    for (int label = 0; label < SYSTEMS + SETS; label++)
        if (HAS(labels, label))
            list[count++] = actor_name(label);
    list[count] = NULL;
    return list;
}

static void add_system(subject *self, keel_workload *workload, int system)
{
    const script *body = &self->stage.source->scripts[system];
    const system_spec *spec = &self->stage.source->systems[system];
    keel_use uses[2][MOST_USES];
    const char *labels[3][SYSTEMS + SETS + 1];
    keel_system_desc desc = {.user = &self->performers[system],
                             .uses = uses_describe(&self->known, body, uses[0]),
                             .commands = body->needs[NEED_COMMANDS],
                             .creates = body->needs[NEED_CREATE],
                             .exclusive = body->needs[NEED_EXCLUSIVE],
                             .split = body->split ? self->known.views[body->view] : NULL,
                             .by_depth = body->by_depth,
                             .range = body->range % 2 ? 0 : body->range,
                             .range_of = body->range % 2 ? range_of : NULL,
                             .grain = body->grain,
                             .labels =
                                 list_labels(spec->set == NONE ? 0 : BIT(spec->set), labels[0]),
                             .before = list_labels(spec->before, labels[1]),
                             .after = list_labels(spec->after, labels[2]),
                             .when = describe_condition(self, FIRST_CONDITION + system, uses[1]),
                             .main_thread = spec->main_thread};
    EXPECT(self, keel_system_add(workload, actor_name(system),
                                 script_is_split(body) ? run_slice : run_whole, &desc));
}

static void add_set(subject *self, int set)
{
    const system_spec *spec = &self->stage.source->systems[set];
    keel_use uses[MOST_USES];
    const char *labels[2][SYSTEMS + SETS + 1];
    keel_set_desc desc = {.user = &self->performers[set],
                          .before = list_labels(spec->before, labels[0]),
                          .after = list_labels(spec->after, labels[1]),
                          .when = describe_condition(self, set, uses)};
    EXPECT(self, keel_set_add(self->workload, actor_name(set), &desc));
}

static void build_workload(subject *self)
{
    const program *source = self->stage.source;
    self->workload = keel_workload_create(self->world, "frame");
    keel_workload *part = keel_workload_create(self->world, "part");
    mask sets = 0;
    for (int i = 0; i < source->item_count; i++) {
        int item = source->items[i];
        bool included = i >= source->included_from && i < source->included_end;
        keel_workload *workload = included ? part : self->workload;
        if (included && i == source->included_from)
            EXPECT(self, keel_workload_include(self->workload, part));
        if (item == FLUSH)
            EXPECT(self, keel_workload_add_flush(workload));
        else if (item == BARRIER)
            EXPECT(self, keel_workload_add_barrier(workload));
        else
            add_system(self, workload, item);
        if (item < SYSTEMS && source->systems[item].set != NONE)
            sets |= BIT(source->systems[item].set);
    }
    for (int set = FIRST_SET; set < FIRST_CONDITION; set++)
        if (HAS(sets, set))
            add_set(self, set);
    keel_use uses[MOST_USES];
    self->cursor = keel_cursor_create(self->world, "cursor",
                                      uses_describe(&self->known, &source->scripts[CURSOR], uses));
}

/* ---- The world ---- */

static void chain_parts(void *user, void *total, const void *part)
{
    value sum = value_decode(user, HASH_CHAIN, total);
    sum.data = combine_parts(HASH_CHAIN, sum.data, value_decode(user, HASH_CHAIN, part).data);
    value_encode(user, HASH_CHAIN, sum, total);
}

static void create_world(subject *self)
{
    const program *source = self->stage.source;
    self->world = keel_world_create(&self->options);
    self->applied = (frame_spec){0};
    for (int type = 0; type < FLOAT_SUM; type++) {
        const type_spec *spec = &source->types[type];
        bytes initial;
        value_encode(&self->known, type, spec->initial, &initial);
        if (spec->initial.data || spec->initial.key)
            EXPECT(self, keel_storage_set_default(self->world,
                                                  (keel_value){self->known.types[type], &initial}));
        if (spec->cap)
            EXPECT(self, keel_storage_set_log_cap(self->world, self->known.types[type], spec->cap));
    }
    keel_hooks_desc hooks = {.user = &self->known, .combine = chain_parts};
    EXPECT(self, keel_storage_set_hooks(self->world, self->known.types[HASH_CHAIN], &hooks));
}

static void track(subject *self)
{
    for (int type = 0; type < TYPES; type++) {
        const type_spec *spec = &self->stage.source->types[type];
        unsigned tracking = (spec->tracks_inserted ? KEEL_TRACK_INSERTED : 0U) |
                            (spec->tracks_modified ? KEEL_TRACK_MODIFIED : 0U);
        if (tracking)
            EXPECT(self, keel_storage_track(self->world, self->known.types[type],
                                            (keel_tracking)tracking));
    }
}

static void set_indexes(subject *self, const frame_spec *frame)
{
    static const keel_index_level levels[] = {KEEL_INDEX_NONE, KEEL_INDEX_COUNT, KEEL_INDEX_FULL};
    for (int i = 0; i < self->stage.source->index_count; i++) {
        const index_spec *index = &self->stage.source->indexes[i];
        keel_key keys[COMPONENTS];
        size_t count = 0;
        for (int type = 0; type < COMPONENTS; type++)
            if (HAS(index->keys, type))
                keys[count++] = (keel_key){self->known.types[type], "key"};
        if (frame->index_levels[i] != self->applied.index_levels[i])
            EXPECT(self, keel_index_set(self->world, levels[frame->index_levels[i]],
                                        self->known.types[index->kind], keys, count));
        self->applied.index_levels[i] = frame->index_levels[i];
    }
}

static void set_groups(subject *self, mask groups)
{
    for (int i = 0; i < self->stage.source->group_count; i++) {
        group_lists lists;
        const keel_group_desc *desc =
            group_describe(&self->known, self->stage.source->groups[i], &lists);
        if (HAS(groups & ~self->applied.groups, i))
            EXPECT(self, keel_group_create(self->world, desc));
        if (HAS(self->applied.groups & ~groups, i))
            EXPECT(self, keel_group_drop(self->world, desc));
    }
    self->applied.groups = groups;
}

static void set_up(subject *self)
{
    const program *source = self->stage.source;
    create_world(self);
    if (!source->late_setup) {
        track(self);
        set_groups(self, source->frames[0].groups);
        set_indexes(self, &source->frames[0]);
    }
    subject_call outside = begin_call(self, OUTSIDE, self->world);
    script_populate(&outside.call);
    track(self);
    build_workload(self);
}

/* ---- Frames ---- */

static uint64_t hash_text(const char *text)
{
    uint64_t hash = 0;
    while (*text)
        hash = hash * 31 + (unsigned char)*text++;
    return hash;
}

static void note_result(subject *self, int actor, keel_status result)
{
    if (result != KEEL_OK && self->record->verbose)
        printf("frame %d: %s\n", self->stage.frame, keel_error_message());
    take_note(self, actor, NOTE_RESULT, result_of(result));
    take_note(self, actor, NOTE_MESSAGE, result == KEEL_OK ? 0 : hash_text(keel_error_message()));
}

static void note_system(subject *self, int system, const keel_counters *before)
{
    static const outcome outcomes[] = {[KEEL_OUTCOME_RAN] = OUTCOME_RAN,
                                       [KEEL_OUTCOME_SKIPPED] = OUTCOME_SKIPPED,
                                       [KEEL_OUTCOME_FAILED] = OUTCOME_FAILED,
                                       [KEEL_OUTCOME_BLOCKED] = OUTCOME_BLOCKED};
    keel_system_result result = {.message = ""};
    keel_counters now = {0};
    EXPECT(self, keel_system_get_result(self->workload, actor_name(system), &result));
    EXPECT(self, keel_system_get_counters(self->workload, actor_name(system), NULL, &now));
    gather_slices(self, system);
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
        const char *name = actor_name(system);
        EXPECT(self, keel_system_set_enabled(self->workload, name, !HAS(frame->disabled, system)));
        EXPECT(self, keel_system_get_counters(self->workload, name, NULL, &before[system]));
    }
    if (self->watch.source)
        monitor_begin(&self->watch, self->stage.frame);
    note_result(self, OUTSIDE, keel_workload_run(self->workload));
    if (self->watch.source)
        monitor_end(&self->watch, self->stage.frame, self->record);
    for (int system = 0; system < count; system++)
        note_system(self, system, &before[system]);
}

/* A small world earns an automatic group only by many passes. These change nothing else. */
static void browse(subject *self, const view_spec *view)
{
    keel_term terms[TERMS];
    keel_view twin = {.name = "browsed", .terms = terms};
    mask seen = 0;
    for (const term_spec *term = view->terms; term < view->terms + view->count; term++) {
        if (term->presence != REQUIRED || is_single(term->type) || HAS(seen, term->type))
            continue;
        seen |= BIT(term->type);
        terms[twin.term_count++] =
            (keel_term){.kind = term->kind == TERM_WITHOUT ? KEEL_TERM_WITHOUT : KEEL_TERM_READ,
                        .type = self->known.types[term->type]};
    }
    if (twin.term_count < 2 || view->terms[0].presence != REQUIRED)
        return;
    const keel_view *registered = keel_view_register(&twin);
    for (size_t rows = 0; rows < BROWSED_ROWS; rows += self->stage.source->population) {
        keel_loop *walk = keel_loop_begin(self->world, registered);
        while (keel_loop_next(walk).count)
            continue;
    }
}

static void run_frame(subject *self, int number)
{
    const frame_spec *frame = &self->stage.source->frames[number];
    self->stage.frame = number;
    set_groups(self, frame->groups);
    set_indexes(self, frame);
    if (frame->browsed != NONE)
        browse(self, &self->stage.source->views[frame->browsed]);
    subject_call outside = begin_call(self, OUTSIDE, self->world);
    if (frame->outside)
        script_run(&outside.call);
    run_workload(self, frame);
    if (frame->cursor) {
        subject_call reader = begin_call(self, CURSOR, keel_cursor_open(self->cursor));
        script_run(&reader.call);
        note_result(self, CURSOR, keel_cursor_close(self->cursor));
    }
    subject_call census = begin_call(self, OUTSIDE, self->world);
    script_census(&census.call);
}

/* ---- Restoring ---- */

/* Runs frames that must leave no mark. */
static void take_detour(subject *self)
{
    keel_snapshot *snapshot = keel_snapshot_create(&self->memory.allocator);
    EXPECT(self, keel_snapshot_take(snapshot, self->world));
    stage saved = self->stage;
    mask groups = self->applied.groups;
    size_t counts[ACTORS];
    for (int actor = 0; actor < ACTORS; actor++)
        counts[actor] = self->record->of[actor].count;
    run_frame(self, saved.source->frame_count - 1);
    run_frame(self, 0);
    for (int actor = 0; actor < ACTORS; actor++)
        self->record->of[actor].count = counts[actor];
    EXPECT(self, keel_snapshot_restore(snapshot, self->world));
    keel_snapshot_destroy(snapshot);
    self->stage = saved;
    self->applied.groups = groups;
}

typedef struct file {
    unsigned char *bytes;
    size_t size, capacity, read;
} file;

static keel_status write_bytes(void *user, const void *data, size_t size)
{
    file *to = user;
    to->bytes = make_room(to->bytes, to->size + size, &to->capacity, 1);
    memcpy(to->bytes + to->size, data, size);
    to->size += size;
    return KEEL_OK;
}

static keel_status read_bytes(void *user, void *data, size_t size, size_t *count)
{
    file *from = user;
    *count = size < from->size - from->read ? size : from->size - from->read;
    memcpy(data, from->bytes + from->read, *count);
    from->read += *count;
    return KEEL_OK;
}

/* The new world's systems are added either before or after the file is read. */
static void move_by_file(subject *self, bool systems_first)
{
    file saved = {0};
    mask groups = self->applied.groups;
    EXPECT(self, keel_world_write(self->world, write_bytes, &saved));
    EXPECT(self, keel_world_destroy(self->world));
    create_world(self);
    if (systems_first) {
        track(self);
        set_indexes(self, &self->stage.source->frames[self->stage.frame]);
        build_workload(self);
    }
    EXPECT(self, keel_world_read(self->world, read_bytes, &saved, NULL));
    if (!systems_first)
        build_workload(self);
    self->applied.groups = groups;
    free(saved.bytes);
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
    if (how == MODE_RESTORED || how == MODE_TWO_THREADS ||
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

/* Whether it has a group that the program did not ask for. */
static bool has_grouped_itself(subject *self)
{
    const keel_state *state = self->world->state;
    return state->groups.count > (size_t)__builtin_popcount(self->applied.groups);
}

bool subject_run(const program *source, mode how, pools *shared, trace *record)
{
    static const unsigned threads[MODES] = {1, 1, 2, 3, 8, 3, 1};
    uint64_t choice = mix(source->seed, how);
    subject self = {.stage.source = source, .record = record};
    trace_clear(record);
    if (!names_register(&self.known, source)) {
        trace_fault(record, "%s", keel_error_message());
        return false;
    }
    for (int actor = 0; actor < ACTORS; actor++)
        self.performers[actor] = (performer){.owner = &self, .actor = actor};
    test_allocator_init(&self.memory);
    self.options =
        (keel_world_desc){.allocator = &self.memory.allocator,
                          .threads = threads[how] > 1 ? 0 : 1,
                          .pool = threads[how] > 1 ? pool_of(shared, threads[how]) : NULL,
                          .force_sharing = how != MODE_TWO_THREADS || choice % 2,
                          .auto_group = source->auto_group};
    set_up(&self);
    set_hooks(&self, how, choice);
    for (int frame = 0; frame < source->frame_count && !record->fault[0]; frame++) {
        run_frame(&self, frame);
        self.grouped_itself |= has_grouped_itself(&self);
        uint64_t turn = how == MODE_RESTORED ? mix(choice, (uint64_t)frame) % 8 : 8;
        if (turn < 2)
            take_detour(&self);
        else if (turn < 4)
            move_by_file(&self, turn % 2);
    }
    uint64_t hash = 0;
    EXPECT(&self, keel_world_hash(self.world, &hash));
    take_note(&self, OUTSIDE, NOTE_HASH, hash);
    EXPECT(&self, keel_world_destroy(self.world));
    if (self.memory.bytes)
        trace_fault(record, "%ld bytes leaked", (long)self.memory.bytes);
    return self.grouped_itself;
}
