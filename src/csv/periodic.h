/* Tables of tallies that the driver writes on a period.
 *
 * One is a tie between a world and a writer, and is in a list of each. It is no timer and no part
 * of the world's state: the driver asks it before the clock moves on. */
#ifndef KEEL_SRC_CSV_PERIODIC_H
#define KEEL_SRC_CSV_PERIODIC_H

#include "csv/tallies.h"

typedef struct keel_periodic_table {
    struct keel_periodic_table *next_of_world, *next_of_writer;
    keel_state *state;
    double period;
    double number;    /* Of the multiple of the period that is to be written next. */
    double due;       /* The latest time that is that multiple, to rounding. */
    bool has_written; /* The multiple before it. */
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

/* Starts a drive. A table starts anew if something else than a drive has moved the clock. */
keel_status keel_periodic_tables_begin(keel_state *state);

/* Writes the periods that end before `time`, to rounding; or, if it is `over`, by then. */
keel_status keel_periodic_tables_write(keel_state *state, double time, bool over);

/* The clock is about to move to `time`. */
static inline keel_status keel_periodic_tables_pass(keel_state *state, double time)
{
    for (const keel_periodic_table *each = keel_periodic_tables_of(state); each;
         each = each->next_of_world)
        if (time > each->due)
            return keel_periodic_tables_write(state, time, false);
    return KEEL_OK;
}

/* Before and after a trace, during which tables clear their tallies but write nothing. */
void keel_periodic_tables_mark(keel_state *state);
void keel_periodic_tables_rewind(keel_state *state);

/* Ends a world's tables with no last rows, as a reload goes on with the counts in one of two
 * worlds. Those of `successor`, which may be null, go on from the same period. */
void keel_periodic_tables_hand_over(keel_state *state, keel_state *successor);

/* Writes the last rows of a writer's tables and ends them. A failure to write stays in the writer.
 * It fails only if a world is in use, and then ends none. */
keel_status keel_periodic_tables_end(keel_csv_writer *writer);

#endif
