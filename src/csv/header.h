/* Finding a CSV file's header and delimiter, and which field each of its columns fills. */
#ifndef KEEL_SRC_CSV_HEADER_H
#define KEEL_SRC_CSV_HEADER_H

#include "base/map.h"
#include "csv/cell.h"
#include "csv/text.h"

#include <keel/kind.h>

/* The state of one load that comes from the header. A target is a field, or an element of an array
 * field, that a column can fill. */
typedef struct keel_csv_table {
    const keel_csv_load_desc *desc;
    const keel_kind *kind; /* Registered. */
    const keel_allocator *allocator;
    keel_csv_outcome outcome;

    KEEL_ARRAY(keel_csv_column) targets; /* All the kind's targets. */
    keel_map names;                      /* See names.c. */
    /* The target of each of the descriptor's sources. */
    KEEL_ARRAY(const keel_csv_column *) sourced;
    keel_csv_row header;
    /* For each cell of the header up to its last name: its target, or null. */
    KEEL_ARRAY(const keel_csv_column *) columns;
    keel_csv_mark mark;
    keel_csv_place body;
} keel_csv_table;

/* Fills `targets`, `names` and `sourced`. */
keel_status keel_csv_list_targets(keel_csv_table *table);

/* The target that a cell of a header names, or null. If the name is ambiguous, `other_match` gets a
 * second target that it matches, and otherwise null. */
const keel_csv_column *keel_csv_find_target(const keel_csv_table *table, const char *text,
                                            const keel_csv_column **other_match);

/* The column that the descriptor gives a target, or null. */
const char *keel_csv_source_of(const keel_csv_table *table, const keel_csv_column *target);

/* Fills and returns `name`. */
const char *keel_csv_target_name(const keel_csv_column *target, char name[KEEL_CSV_NAME_SIZE]);

/* Whether a column's name is close to a target's, as `houshold` and `Household ID` are to
 * `Household`. */
bool keel_csv_resembles(const char *text, const keel_csv_column *target);

/* Whether a cell is empty, or is one of the descriptor's `missing` words. */
bool keel_csv_is_empty(const keel_csv_table *table, const char *text);

/* Finds the header and fills the table, in which `desc`, `kind` and `allocator` must be set. */
keel_status keel_csv_find_header(keel_csv_table *table, keel_csv_place start);
void keel_csv_table_release(keel_csv_table *table);

/* Prefixes the thread's error message with a line and a column, records them in the outcome, and
 * returns `status`. `column` counts from 1, and is 0 for a whole line. */
keel_status keel_csv_fail_at(keel_csv_table *table, keel_status status, size_t line, size_t column);

#endif
