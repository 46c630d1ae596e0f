/* A program's systems, sets and cursors, in Keel. */
#include "tests/model/playback.h"

#include <stdlib.h>

static void run_whole(keel_ctx *ctx)
{
    const performer *who = keel_ctx_user(ctx);
    subject_call self = subject_begin_call(who->owner, who->runner, ctx);
    script_run(&self.call);
}

static void run_slice(keel_ctx *ctx)
{
    performer *who = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    subject_call self = subject_begin_call(who->owner, who->runner, ctx);
    slice_notes *own = calloc(1, sizeof *own);
    if (!own)
        abort();
    own->next = atomic_exchange_explicit(&who->slices, own, memory_order_relaxed);
    self.notes = &own->notes;
    self.call.word = (uint64_t)slice.depth << 32 | slice.index;
    self.call.begin = slice.begin;
    self.call.end = slice.end;
    if (!script_is_cut_by_cost(script_of(&self.call)))
        subject_ecs.note(&self.call, NOTE_SLICE, self.call.word);
    else if (slice.index || slice.count != 1 || slice.begin || slice.end)
        subject_ecs.note(&self.call, NOTE_END, slice.end); /* The model expects no such note. */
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

/* Stretches of notes, which others own. */
typedef struct stretches {
    notes *items;
    size_t count, capacity;
} stretches;

static void add_stretches(stretches *all, const notes *slice, bool one_for_each_row)
{
    for (size_t i = 0; i < slice->count; i++) {
        if (!i || (one_for_each_row && slice->items[i].kind == NOTE_ROW))
            PUSH(all, (notes){.items = slice->items + i});
        all->items[all->count - 1].count++;
    }
}

void subject_gather_slices(subject *self, int system)
{
    const script *body = &self->stage.source->scripts[system];
    slice_notes *first = atomic_exchange(&self->performers[system].slices, NULL);
    stretches all = {0};
    size_t slices = 0;
    for (const slice_notes *at = first; at; at = at->next) {
        add_stretches(&all, &at->notes, script_is_cut_by_cost(body));
        slices += at->notes.count != 0;
    }
    if (slices > 1)
        subject_survey_slices(self, body);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_slices);
    if (script_is_cut_by_cost(body) && all.count)
        PUSH(&self->record->of[system], (note){NOTE_SLICE, (uint32_t)self->stage.frame, 0});
    for (size_t i = 0; i < all.count; i++)
        for (size_t k = 0; k < all.items[i].count; k++)
            PUSH(&self->record->of[system], all.items[i].items[k]);
    free(all.items);
    for (slice_notes *next; first; first = next) {
        next = first->next;
        free(first->notes.items);
        free(first);
    }
}

static bool test_condition(keel_ctx *ctx)
{
    const performer *who = keel_ctx_user(ctx);
    int runner = who->runner < SYSTEMS ? FIRST_CONDITION + who->runner : who->runner;
    subject_call self = subject_begin_call(who->owner, runner, ctx);
    return script_run(&self.call);
}

static size_t range_of(keel_ctx *ctx)
{
    const performer *who = keel_ctx_user(ctx);
    return who->owner->stage.source->scripts[who->runner].range;
}

static keel_condition describe_condition(const subject *self, int runner, keel_use *uses)
{
    const script *body = &self->stage.source->scripts[runner];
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
            list[count++] = runner_name(label);
    list[count] = NULL;
    return list;
}

typedef keel_status (*placer)(keel_workload *workload, const char *name, keel_system_fn run,
                              const keel_system_desc *desc);

static void place_system(subject *self, keel_workload *workload, int system, placer place)
{
    const script *body = &self->stage.source->scripts[system];
    const system_spec *spec = &self->stage.source->systems[system];
    keel_use uses[2][MOST_USES];
    const char *labels[3][SYSTEMS + SETS + 1];
    keel_system_desc desc = {
        .struct_size = sizeof desc,
        .user = &self->performers[system],
        .uses = uses_describe(&self->known, body, uses[0]),
        .commands = body->needs[NEED_COMMANDS],
        .creates = body->needs[NEED_CREATE],
        .exclusive = body->needs[NEED_EXCLUSIVE],
        .split = body->split ? self->known.views[body->view] : NULL,
        .view = body->confined && !body->split ? self->known.views[body->view] : NULL,
        .by_depth = body->by_depth,
        .range = body->range % 2 ? 0 : body->range,
        .range_of = body->range % 2 ? range_of : NULL,
        .grain = body->grain,
        .labels = list_labels(spec->set == NONE ? 0 : BIT(spec->set), labels[0]),
        .before = list_labels(spec->before, labels[1]),
        .after = list_labels(spec->after, labels[2]),
        .when = describe_condition(self, FIRST_CONDITION + system, uses[1]),
        .main_thread = spec->main_thread,
        .confined = body->confined,
        .never_fails = body->never_fails};
    EXPECT(self, place(workload, runner_name(system), script_is_split(body) ? run_slice : run_whole,
                       &desc));
}

void subject_replace_system(subject *self, int system)
{
    place_system(self, self->workload, system, keel_system_replace);
}

void subject_set_visitor(subject *self, bool wanted)
{
    int visitor = self->stage.source->visitor;
    if (visitor == NONE || wanted == self->has_visitor)
        return;
    if (wanted)
        place_system(self, self->workload, visitor, keel_system_add);
    else
        EXPECT(self, keel_system_remove(self->workload, runner_name(visitor)));
    self->has_visitor = wanted;
    self->record->features[FEATURE_ADDED_AFTER_RESTORE] += wanted && self->restored;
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
    EXPECT(self, keel_workload_add_set(self->workload, runner_name(set), &desc));
}

void subject_build_workload(subject *self)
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
        else if (item != source->visitor || self->has_visitor)
            place_system(self, workload, item, keel_system_add);
        if (item < SYSTEMS && source->systems[item].set != NONE)
            sets |= BIT(source->systems[item].set);
    }
    for (int set = FIRST_SET; set < FIRST_CONDITION; set++)
        if (HAS(sets, set))
            add_set(self, set);
    keel_use uses[MOST_USES];
    for (int type = FIRST_EVENT; source->step_time != 0 && type < FLOAT_SUM; type++)
        if (source->types[type].handled && !source->types[type].owns)
            EXPECT(self, subject_set_handler(self, type));
    self->cursor = (source->local_cursor ? keel_cursor_create_local : keel_cursor_create)(
        self->world, "cursor", uses_describe(&self->known, &source->scripts[CURSOR], uses));
    if (source->watched != NONE) {
        uses[0] = (keel_use){.kind = KEEL_USE_READ,
                             .type = keel_change_type(self->known.types[source->watched])};
        uses[1] = (keel_use){.kind = KEEL_USE_END};
        self->witness = keel_cursor_create(self->world, "witness", uses);
        if (source->step_time != 0)
            EXPECT(self, subject_set_change_handler(self));
    }
}
