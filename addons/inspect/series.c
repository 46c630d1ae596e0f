/* The call `series`: sampling plots, and filling in their past from the history. */
#include "addons/inspect/control.h"
#include "addons/inspect/fields.h"

#include <math.h>

enum {
    MOST_FRAMES = 2048,
    MOST_PLOTS_A_REQUEST = 16,
    /* The largest checkpoints that are read for a plot, while the host runs and while it is paused.
     */
    CHEAP_BYTES = 4 << 20,
    CHEAP_BYTES_PAUSED = 64 << 20
};

#define IDLE_SECONDS 10.0
#define FILL_SECONDS 0.03 /* For one request. */
#define FILL_SECONDS_PAUSED 0.25
#define SECONDS_A_PIECE 0.0005

typedef struct subject {
    keel_entity entity;
    keel_path field; /* For a count, only its type. */
    bool counts;
} subject;

typedef struct keel_inspect_plot {
    subject of;
    double asked;                 /* When a page last asked for this plot. */
    uint64_t stamps[MOST_FRAMES]; /* By frame, in a ring: the frame of each value, plus one. */
    double values[MOST_FRAMES];
} plot;

static bool has_sample(const plot *line, uint64_t frame)
{
    return line->stamps[frame % MOST_FRAMES] == frame + 1;
}

static void sample(plot *line, keel_world *world, uint64_t frame)
{
    const subject *of = &line->of;
    keel_datum datum;
    double value = NAN;
    if (of->counts)
        value = keel_inspect_has_values(world, of->field.type)
                    ? (double)keel_storage_column(world, of->field.type).count
                    : 0;
    else if (keel_inspect_read(world, of->entity, &of->field, &datum))
        value = keel_inspect_to_double(datum);
    line->stamps[frame % MOST_FRAMES] = frame + 1;
    line->values[frame % MOST_FRAMES] = value;
}

static void end_plot(keel_inspector *inspector, size_t index)
{
    keel_inspect_series *series = &inspector->control->series;
    keel_inspect_release(inspector, series->plots[index], sizeof(plot));
    series->plots[index] = series->plots[--series->count];
}

void keel_inspect_series_sample(keel_inspector *inspector)
{
    keel_inspect_series *series = &inspector->control->series;
    double now = keel_inspect_now();
    for (size_t i = series->count; i-- > 0;) {
        if (now - series->plots[i]->asked > IDLE_SECONDS)
            end_plot(inspector, i);
        else
            sample(series->plots[i], inspector->world, inspector->control->frame);
    }
}

void keel_inspect_series_drop_after(keel_inspect_series *series, uint64_t frame)
{
    for (size_t i = 0; i < series->count; i++)
        for (size_t k = 0; k < MOST_FRAMES; k++)
            if (series->plots[i]->stamps[k] > frame + 1)
                series->plots[i]->stamps[k] = 0;
}

void keel_inspect_series_clear(keel_inspector *inspector)
{
    while (inspector->control->series.count)
        end_plot(inspector, 0);
}

/* ---- Requests ---- */

static keel_status get_subject(keel_inspect_call *call, const json_t *object, subject *of)
{
    *of = (subject){.counts = json_object_get(object, "count") != NULL};
    if (of->counts) {
        KEEL_INSPECT_TRY(keel_inspect_get_type(call, object, "count", &of->field.type));
        keel_role role = of->field.type->role;
        if (role != KEEL_ROLE_COMPONENT && role != KEEL_ROLE_LINK)
            return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "%s has no rows to count",
                                     of->field.type->name);
        return KEEL_OK;
    }
    KEEL_INSPECT_TRY(keel_inspect_get_owned_field(call, object, &of->entity, &of->field));
    if (of->field.scalar == KEEL_SCALAR_CHAR || of->field.scalar == KEEL_SCALAR_ENTITY)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_TYPE, "only numbers can be plotted");
    return KEEL_OK;
}

static bool is_same(const subject *a, const subject *b)
{
    return a->counts == b->counts && a->entity.bits == b->entity.bits &&
           a->field.type == b->field.type && a->field.offset == b->field.offset &&
           a->field.scalar == b->field.scalar;
}

/* Finds or creates a plot. If there are too many, the least recently requested one is dropped. That
 * is never one of this request's: they are marked with `now`, and are at most half of all plots. */
static plot *find_plot(keel_inspector *inspector, const subject *of, double now)
{
    keel_inspect_series *series = &inspector->control->series;
    size_t stalest = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (is_same(&series->plots[i]->of, of)) {
            series->plots[i]->asked = now;
            return series->plots[i];
        }
        stalest = series->plots[i]->asked < series->plots[stalest]->asked ? i : stalest;
    }
    if (series->count == KEEL_INSPECT_MOST_PLOTS)
        end_plot(inspector, stalest);
    plot *line = keel_inspect_allocate(inspector, sizeof *line);
    if (line) {
        line->of = *of;
        line->asked = now;
        series->plots[series->count++] = line;
    }
    return line;
}

typedef struct chart {
    plot *lines[MOST_PLOTS_A_REQUEST];
    size_t count;
    uint64_t first; /* The earliest frame that is wanted. */
} chart;

static keel_status get_chart(keel_inspect_call *call, chart *wanted)
{
    const json_t *plots = json_object_get(call->request, "plots");
    uint64_t frame = call->inspector->control->frame, since = 0;
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "since", &since));
    *wanted = (chart){.count = json_array_size(plots),
                      .first = frame < MOST_FRAMES ? 0 : frame - MOST_FRAMES + 1};
    wanted->first = since > wanted->first ? since : wanted->first;
    if (!json_is_array(plots) || wanted->count > MOST_PLOTS_A_REQUEST)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ARGUMENT, "'plots' must be a list of at most %d",
                                 MOST_PLOTS_A_REQUEST);
    /* `now` must be later than the `asked` of every plot, even if the clock is coarse. */
    double now = keel_inspect_now();
    const keel_inspect_series *series = &call->inspector->control->series;
    for (size_t i = 0; i < series->count; i++)
        now = fmax(now, nextafter(series->plots[i]->asked, INFINITY));
    for (size_t i = 0; i < wanted->count; i++) {
        subject of;
        KEEL_INSPECT_TRY(get_subject(call, json_array_get(plots, i), &of));
        if (!(wanted->lines[i] = find_plot(call->inspector, &of, now)))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

/* No checkpoint holds a local type. */
static bool lacks_sample(const plot *line, uint64_t frame)
{
    return !has_sample(line, frame) && !(line->of.field.type->flags & KEEL_TYPE_LOCAL);
}

static keel_status fill_from(const chart *wanted, const keel_inspect_checkpoint *checkpoint)
{
    keel_inspect_control *control = checkpoint->history->inspector->control;
    bool is_open = false;
    for (size_t i = 0; i < wanted->count; i++) {
        if (!lacks_sample(wanted->lines[i], checkpoint->frame))
            continue;
        if (!is_open)
            KEEL_INSPECT_TRY(keel_inspect_history_open(checkpoint));
        is_open = true;
        sample(wanted->lines[i], control->history.reader, checkpoint->frame);
    }
    return KEEL_OK;
}

/* Reads checkpoints from the newest back, for one piece of time. Returns whether to go on. A
 * checkpoint that cannot be read only leaves the plot shorter. */
static bool fill(keel_inspect_control *control, const chart *wanted)
{
    keel_inspect_series *series = &control->series;
    size_t cheap = control->paused ? CHEAP_BYTES_PAUSED : CHEAP_BYTES;
    double start = keel_inspect_now();
    for (const keel_inspect_checkpoint *checkpoint =
             keel_inspect_history_find(&control->history, series->fill_before);
         checkpoint && checkpoint->frame >= wanted->first && checkpoint->bytes <= cheap;
         checkpoint = checkpoint->earlier) {
        if (checkpoint->frame == series->fill_before)
            continue;
        if (fill_from(wanted, checkpoint) != KEEL_OK)
            break;
        series->fill_before = checkpoint->frame;
        double seconds = keel_inspect_now() - start;
        if (seconds > SECONDS_A_PIECE)
            return (series->fill_seconds += seconds) <
                   (control->paused ? FILL_SECONDS_PAUSED : FILL_SECONDS);
    }
    return false;
}

static void write_chart(keel_inspect_call *call, const chart *wanted)
{
    const keel_inspect_control *control = call->inspector->control;
    json_t *frames = keel_inspect_put(call, call->reply, "frames", json_array());
    json_t *values = keel_inspect_put(call, call->reply, "values", json_array());
    for (size_t i = 0; i < wanted->count; i++)
        keel_inspect_append(call, values, json_array());
    for (uint64_t frame = wanted->first; frame <= control->frame; frame++) {
        bool known = false;
        for (size_t i = 0; i < wanted->count; i++)
            known |= has_sample(wanted->lines[i], frame);
        if (!known)
            continue;
        keel_inspect_append(call, frames, keel_inspect_count(frame));
        for (size_t i = 0; i < wanted->count; i++) {
            const plot *line = wanted->lines[i];
            double value = has_sample(line, frame) ? line->values[frame % MOST_FRAMES] : NAN;
            keel_inspect_append(call, json_array_get(values, i), keel_inspect_number(value));
        }
    }
}

keel_status keel_inspect_answer_series(keel_inspect_call *call)
{
    keel_inspect_control *control = call->inspector->control;
    chart wanted;
    KEEL_INSPECT_TRY(get_chart(call, &wanted));
    if (call->piece == 0) {
        control->series.fill_before = control->frame;
        control->series.fill_seconds = 0;
        for (size_t i = 0; i < wanted.count; i++)
            sample(wanted.lines[i], call->world, control->frame);
    }
    call->unfinished = fill(control, &wanted);
    if (call->unfinished)
        return KEEL_OK;
    keel_inspect_history_close(&control->history);
    write_chart(call, &wanted);
    return KEEL_OK;
}
