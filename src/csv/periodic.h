/* Tables of tallies that the driver writes on a period.
 *
 * A periodic table connects a world to a writer, and each of the two keeps a list of its tables. A
 * table is not a timer, and is not part of the world's state: the driver checks for rows that are
 * due before it advances the clock. */
#ifndef KEEL_SRC_CSV_PERIODIC_H
#define KEEL_SRC_CSV_PERIODIC_H

#include "csv/tallies.h"

typedef struct keel_periodic_table {
    struct keel_periodic_table *next_of_world, *next_of_writer;
    keel_state *state;
    double period;
    double number;    /* The next rows are for the time `number * period`. */
    double due;       /* That time, plus the tolerance for rounding. */
    bool has_written; /* Whether the rows for `number - 1` were written. */
    struct {
        double number;
        bool has_written;
    } marked; /* By keel_periodic_tables_mark(). */
    keel_tally_table table;
} keel_periodic_table;

static inline keel_periodic_table *keel_periodic_tables_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_TABLES].data;
}

/* Called when the driver starts. A table whose clock was moved by something else, such as a
 * restore, continues from the new time. */
keel_status keel_periodic_tables_begin(keel_state *state);

/* Writes the periods that end before `time`, allowing for rounding. If `over`, all work at `time`
 * is done, so it also writes a period that ends then. */
keel_status keel_periodic_tables_write(keel_state *state, double time, bool over);

/* Writes the rows that are due before the clock moves to `time`. */
static inline keel_status keel_periodic_tables_pass(keel_state *state, double time)
{
    for (const keel_periodic_table *each = keel_periodic_tables_of(state); each;
         each = each->next_of_world)
        if (time > each->due)
            return keel_periodic_tables_write(state, time, false);
    return KEEL_OK;
}

/* Save the tables' positions before a trace, and restore them after it. During a trace, tables
 * clear their tallies but write nothing. */
void keel_periodic_tables_mark(keel_state *state);
void keel_periodic_tables_rewind(keel_state *state);

/* For a reload: ends a world's tables without writing their last rows, because the counts continue
 * in the world that survives. The tables of `successor`, which may be null, continue from the same
 * period. */
void keel_periodic_tables_hand_over(keel_state *state, keel_state *successor);

/* Writes the last rows of a writer's tables and ends them. A failure to write stays in the writer.
 * It fails only if a world is in use, and then ends none. */
keel_status keel_periodic_tables_end(keel_csv_writer *writer);

#endif
