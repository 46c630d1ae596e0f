/* Finding a CSV file's header and delimiter, and which field each of its columns fills. */
#ifndef KEEL_SRC_CSV_HEADER_H
#define KEEL_SRC_CSV_HEADER_H

#include "base/map.h"
#include "csv/cell.h"
#include "csv/text.h"

#include <keel/kind.h>

/* One load, from its header on. */
typedef struct keel_csv_table {
    const keel_csv_load_desc *desc;
    const keel_kind *kind; /* Registered. */
    const keel_allocator *allocator;
    keel_csv_outcome outcome;

    KEEL_ARRAY(keel_csv_column) targets; /* All that the kind's columns could fill. */
    keel_map names;                      /* See csv_header.c. */
    keel_csv_row header;
    /* For each cell of the header up to its last name: its target, or null. */
    KEEL_ARRAY(const keel_csv_column *) columns;
    keel_csv_mark mark;
    keel_csv_place body;
} keel_csv_table;

/* Fills the table from its first three fields. */
keel_status keel_csv_find_header(keel_csv_table *table, keel_csv_place start);
void keel_csv_table_release(keel_csv_table *table);

/* Puts a place before the thread's message, records it in the outcome, and returns `status`.
 * `column` counts from 1, and is 0 for a whole line. */
keel_status keel_csv_blame(keel_csv_table *table, keel_status status, size_t line, size_t column);

#endif
