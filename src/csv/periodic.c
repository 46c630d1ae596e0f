/* Writing tallies once or on a period. */
#include "csv/periodic.h"

#include "base/check.h"
#include "timer/timer.h"

#define MOST_PERIODS 0x1p48 /* Well below 2^53, so rounding never merges two periods. */

static double now_of(const keel_state *state)
{
    const keel_timers *timers = keel_timers_find(state);
    return timers ? timers->clock.time : 0;
}

static double with_rounding(const keel_state *state, double time)
{
    const keel_timers *timers = keel_timers_find(state);
    return keel_time_with_rounding(time, timers ? timers->start : 0);
}

/* Three periods of 0.1 should print as 0.3. The division 3 / 10 gives that, and 3 * 0.1 does not.
 */
static double time_of(const keel_periodic_table *periodic, double number)
{
    double per_unit = round(1 / periodic->period);
    return per_unit > 1 && 1 / per_unit == periodic->period ? number / per_unit
                                                            : number * periodic->period;
}

static keel_status schedule(keel_periodic_table *periodic, double number, bool has_written)
{
    if (!(fabs(number) < MOST_PERIODS))
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a period of %g is too short for a clock at %g",
                         periodic->period, now_of(periodic->state));
    periodic->number = number + 0.0; /* The sum turns -0 into 0. */
    periodic->due = with_rounding(periodic->state, time_of(periodic, number));
    periodic->has_written = has_written;
    return KEEL_OK;
}

/* Whether the clock is at or before the end of period `number - 1`, allowing for rounding. */
static bool is_before_period(const keel_periodic_table *periodic, double number)
{
    return now_of(periodic->state) <= with_rounding(periodic->state, time_of(periodic, number - 1));
}

static bool has_rows_of_now(const keel_periodic_table *periodic)
{
    return periodic->has_written && is_before_period(periodic, periodic->number) &&
           with_rounding(periodic->state, now_of(periodic->state)) >=
               time_of(periodic, periodic->number - 1);
}

static keel_status schedule_from_now(keel_periodic_table *periodic)
{
    if (has_rows_of_now(periodic))
        return schedule(periodic, periodic->number, true);
    double number = ceil(now_of(periodic->state) / periodic->period);
    return schedule(periodic, is_before_period(periodic, number) ? number - 1 : number, false);
}

keel_status keel_periodic_tables_begin(keel_state *state)
{
    for (keel_periodic_table *each = keel_periodic_tables_of(state); each;
         each = each->next_of_world)
        KEEL_TRY(schedule_from_now(each));
    return KEEL_OK;
}

void keel_periodic_tables_mark(keel_state *state)
{
    for (keel_periodic_table *each = keel_periodic_tables_of(state); each;
         each = each->next_of_world) {
        each->marked.number = each->number;
        each->marked.has_written = each->has_written;
    }
}

/* Cannot fail, as the marked number was accepted before. */
void keel_periodic_tables_rewind(keel_state *state)
{
    for (keel_periodic_table *each = keel_periodic_tables_of(state); each;
         each = each->next_of_world)
        (void)schedule(each, each->marked.number, each->marked.has_written);
}

static keel_status write_period(const keel_periodic_table *periodic, double time, bool before)
{
    const keel_tally_table *table = &periodic->table;
    keel_world *world = &periodic->state->root;
    KEEL_TRY(keel_csv_writer_enter(table->writer));
    keel_status status =
        periodic->state->trace ? KEEL_OK : keel_tally_table_write(table, world, time, before);
    /* A world that is being destroyed is suspended, and need not be cleared. */
    for (size_t i = 0;
         status == KEEL_OK && world->mode == KEEL_MODE_ALL && i < table->tallies.count; i++)
        status = keel_tally_restart(table->tallies.items[i], world);
    return keel_csv_writer_leave(table->writer, status);
}

keel_status keel_periodic_tables_write(keel_state *state, double time, bool over)
{
    for (;;) {
        keel_periodic_table *first = keel_periodic_tables_of(state);
        for (keel_periodic_table *each = first; each; each = each->next_of_world)
            first = each->due < first->due ? each : first;
        double end = first ? time_of(first, first->number) : INFINITY;
        if (!first || (over ? end > with_rounding(state, time) : time <= first->due))
            return KEEL_OK;
        keel_status status = write_period(first, end, false);
        if (status != KEEL_OK)
            return keel_error_set(status, "the tallies of time %g: %s", end, keel_error_message());
        KEEL_TRY(schedule(first, first->number + 1, true));
    }
}

static void destroy(keel_periodic_table *periodic)
{
    keel_csv_writer *writer = periodic->table.writer;
    keel_tally_table_release(&periodic->table);
    KEEL_FREE(&writer->allocator, keel_periodic_table, periodic, 1);
}

static void drop(keel_periodic_table *periodic)
{
    keel_periodic_table *first = keel_periodic_tables_of(periodic->state);
    keel_periodic_table **link = &first;
    while (*link != periodic)
        link = &(*link)->next_of_world;
    *link = periodic->next_of_world;
    periodic->state->extensions[KEEL_EXTENSION_TABLES].data = first;
    for (link = &periodic->table.writer->periodic; *link != periodic;)
        link = &(*link)->next_of_writer;
    *link = periodic->next_of_writer;
    for (size_t i = 0; i < periodic->table.tallies.count; i++)
        periodic->table.tallies.items[i]->on_period = false;
    destroy(periodic);
}

/* Writes the last rows and removes the table. keel_csv_writer_close() returns any failure. */
static void finish(keel_periodic_table *periodic)
{
    (void)write_period(periodic, now_of(periodic->state), has_rows_of_now(periodic));
    drop(periodic);
}

static void finish_all(keel_state *state)
{
    while (keel_periodic_tables_of(state))
        finish(keel_periodic_tables_of(state));
}

keel_status keel_periodic_tables_end(keel_csv_writer *writer)
{
    for (const keel_periodic_table *each = writer->periodic; each; each = each->next_of_writer)
        KEEL_TRY(keel_world_check_idle(&each->state->root, "close a writer of its tallies"));
    while (writer->periodic)
        finish(writer->periodic);
    return KEEL_OK;
}

void keel_periodic_tables_hand_over(keel_state *state, keel_state *successor)
{
    for (keel_periodic_table *old; (old = keel_periodic_tables_of(state)); drop(old)) {
        for (keel_periodic_table *each = successor ? keel_periodic_tables_of(successor) : NULL;
             each; each = each->next_of_world) {
            if (each->table.writer == old->table.writer && each->period == old->period) {
                each->number = old->number;
                each->has_written = old->has_written;
            }
        }
    }
}

static keel_status check_unshared(const keel_tally_table *table)
{
    for (size_t i = 0; i < table->tallies.count; i++)
        if (table->tallies.items[i]->on_period)
            return KEEL_FAIL(
                KEEL_ERROR_CONFLICT,
                "tally '%s' is written on a period already, which clears it: create a second tally",
                table->tallies.items[i]->name);
    return KEEL_OK;
}

static void attach(keel_periodic_table *periodic)
{
    keel_periodic_table *first = keel_periodic_tables_of(periodic->state);
    keel_periodic_table **link = &first;
    while (*link)
        link = &(*link)->next_of_world;
    *link = periodic;
    periodic->state->extensions[KEEL_EXTENSION_TABLES] =
        (keel_extension){.data = first, .destroy = finish_all};
    for (link = &periodic->table.writer->periodic; *link;)
        link = &(*link)->next_of_writer;
    *link = periodic;
    for (size_t i = 0; i < periodic->table.tallies.count; i++)
        periodic->table.tallies.items[i]->on_period =
            periodic->table.tallies.items[i]->counted != KEEL_COUNTED_MEMBERS;
}

static keel_status start(keel_csv_writer *writer, keel_world *world,
                         const keel_csv_tallies_desc *desc)
{
    KEEL_TRY(keel_world_check_idle(world, "write tallies on a period"));
    keel_periodic_table *periodic = KEEL_NEW(&writer->allocator, keel_periodic_table, 1);
    if (!periodic)
        return KEEL_ERROR_MEMORY;
    *periodic = (keel_periodic_table){.state = world->state, .period = desc->period};
    keel_status status = keel_tally_table_make(&periodic->table, writer, world, desc);
    if (status == KEEL_OK)
        status = check_unshared(&periodic->table);
    if (status == KEEL_OK)
        status = schedule_from_now(periodic);
    if (status == KEEL_OK)
        attach(periodic);
    else
        destroy(periodic);
    return status;
}

static keel_status write_tallies(keel_csv_writer *writer, keel_ctx *ctx,
                                 const keel_csv_tallies_desc *given)
{
    KEEL_TRY(keel_ctx_check(ctx));
    keel_csv_tallies_desc desc;
    KEEL_TRY(KEEL_DESC_READ(keel_csv_tallies_desc, zeros, &desc, given));
    if (!(desc.period >= 0) || isinf(desc.period))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the period is %g, but must be finite and at least 0",
                         desc.period);
    if (desc.period > 0)
        return start(writer, ctx, &desc);
    keel_tally_table table;
    keel_status status = keel_tally_table_make(&table, writer, ctx, &desc);
    if (status == KEEL_OK)
        status = keel_tally_table_write(&table, ctx, now_of(ctx->state), false);
    keel_tally_table_release(&table);
    return status;
}

keel_status keel_csv_write_tallies(keel_csv_writer *writer, keel_ctx *ctx,
                                   const keel_csv_tallies_desc *desc)
{
    KEEL_TRY(keel_csv_writer_enter(writer));
    return keel_csv_writer_leave(writer, write_tallies(writer, ctx, desc));
}
