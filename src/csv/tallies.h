/* Some tallies of one world as a CSV table in long form. */
#ifndef KEEL_SRC_CSV_TALLIES_H
#define KEEL_SRC_CSV_TALLIES_H

#include "csv/write.h"
#include "property/tally.h"

typedef struct keel_tally_table {
    keel_csv_writer *writer; /* The table uses this writer's allocator. */
    KEEL_ARRAY(keel_tally *) tallies;
    KEEL_ARRAY(keel_csv_column) columns; /* Column i reads value i of the writer's row. */
    bool zeros;
} keel_tally_table;

/* Checks the tallies, and writes or checks the header. Release the table also after a failure. */
keel_status keel_tally_table_make(keel_tally_table *table, keel_csv_writer *writer, keel_ctx *ctx,
                                  const keel_csv_tallies_desc *desc);
void keel_tally_table_release(keel_tally_table *table);

/* Writes the rows for one time. Call it after keel_csv_writer_enter(). `before` says that rows were
 * already written for this time, and then only the counts since are written. */
keel_status keel_tally_table_write(const keel_tally_table *table, keel_ctx *ctx, double time,
                                   bool before);

#endif
