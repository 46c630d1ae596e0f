/* Some tallies of one world as a CSV table in long form. */
#ifndef KEEL_SRC_CSV_TALLIES_H
#define KEEL_SRC_CSV_TALLIES_H

#include "csv/write.h"
#include "property/tally.h"

typedef struct keel_tally_table {
    keel_csv_writer *writer; /* Whose allocator it uses. */
    KEEL_ARRAY(keel_tally *) tallies;
    KEEL_ARRAY(keel_csv_column) columns; /* Each is its own source. */
    bool zeros;
} keel_tally_table;

/* Checks the tallies, and writes or checks the header. Release the table also after a failure. */
keel_status keel_tally_table_make(keel_tally_table *table, keel_csv_writer *writer, keel_ctx *ctx,
                                  const keel_csv_tallies_desc *desc);
void keel_tally_table_release(keel_tally_table *table);

/* Writes the rows of one time, with a writer that has been entered. If that time has had rows
 * `before`, it writes only what has been counted since. */
keel_status keel_tally_table_write(const keel_tally_table *table, keel_ctx *ctx, double time,
                                   bool before);

#endif
