/* The CSV writer's state, and the calls through which views, tallies and ensembles write to it. */
#ifndef KEEL_SRC_CSV_WRITE_H
#define KEEL_SRC_CSV_WRITE_H

#include "base/array.h"
#include "base/error.h"
#include "csv/cell.h"

#include <stdio.h>

enum {
    KEEL_CSV_BUFFER_SIZE = 1 << 16
};

/* A row of a view, as it waits to be sorted. */
typedef struct keel_csv_visit {
    uint32_t index; /* Of its entity. */
    uint32_t row;
    size_t chunk; /* Its offset in `chunks`. */
} keel_csv_visit;

struct keel_csv_writer {
    keel_csv_writer_desc desc; /* With a copy of the path, and its defaults filled in. */
    keel_allocator allocator;
    FILE *file;
    keel_bytes text;
    KEEL_ARRAY(const keel_type *) types; /* Of the values in a row. */
    KEEL_ARRAY(keel_csv_column) columns; /* Empty until the header is written. */
    KEEL_ARRAY(keel_value) row;
    keel_bytes chunks;
    KEEL_ARRAY(keel_csv_visit) visits;
    keel_numbers order; /* Indices of `visits`, sorted, then scratch for the sort. */
    struct keel_periodic_table *periodic; /* The periodic tables that write here. */
    bool busy;
    /* The writer of one run of an ensemble keeps all its text in memory. It starts the header with
     * `prefix_names` and each row with `prefix_cells`, in which every cell ends with a delimiter.
     */
    bool in_memory;
    keel_bytes prefix_names, prefix_cells;
    size_t prefix_count, header_size;
    keel_error error;
};

/* Stands for the entity in a view's rows. */
extern const keel_type keel_csv_entity_type;

/* Each public write starts with the first and ends with the second, which returns `status` and
 * saves a failure for all later calls to return. */
keel_status keel_csv_writer_enter(keel_csv_writer *writer);
keel_status keel_csv_writer_leave(keel_csv_writer *writer, keel_status status);

/* Copies `values` to `row`, and reserves room for `more`. If `filled`, each value must have data.
 */
keel_status keel_csv_writer_take(keel_csv_writer *writer, const keel_value *values, size_t count,
                                 size_t more, bool filled);

/* Writes the header for the types of `row`, or checks that they are those of the header. */
keel_status keel_csv_writer_fix_columns(keel_csv_writer *writer);

/* Writes or checks the header for an explicit list of columns. It reserves a value in `row` for
 * each column, which the caller fills. */
keel_status keel_csv_writer_set_columns(keel_csv_writer *writer, const keel_csv_column *columns,
                                        size_t count);

/* Refuses a type that lists no field. */
keel_status keel_csv_refuse_fieldless(const keel_type *type);

/* Writes `row`. A value with no data gives empty cells. */
keel_status keel_csv_writer_put_row(keel_csv_writer *writer);

/* Fails with errno's reason. `action` completes "cannot ... 'path'". */
keel_status keel_csv_writer_refuse_file(const keel_csv_writer *writer, const char *action);

/* Checks and copies a descriptor, and fills in its defaults. */
keel_status keel_csv_writer_read_desc(keel_csv_writer_desc *ours, const keel_csv_writer_desc *desc);

/* Makes an in-memory writer from such a copy, or returns null. Free it with
 * keel_csv_writer_release(), as keel_csv_writer_close() refuses it. */
keel_csv_writer *keel_csv_writer_create_in_memory(const keel_csv_writer_desc *form);
void keel_csv_writer_release(keel_csv_writer *writer);

/* Adds a column to the prefix of an in-memory writer that is still empty. `value` points to a whole
 * value of the column's type. */
keel_status keel_csv_writer_add_prefix(keel_csv_writer *writer, const char *name,
                                       keel_csv_column column, const void *value);

/* Writes finished text at once, to a writer that is used for nothing else. */
keel_status keel_csv_writer_write_text(keel_csv_writer *writer, const void *text, size_t size);

#endif
