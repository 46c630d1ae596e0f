/* The CSV writer, for the code that feeds it views. */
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
    keel_csv_writer_desc desc; /* With its own path, and no zero left to mean a default. */
    keel_allocator allocator;
    FILE *file;
    keel_bytes text;
    KEEL_ARRAY(const keel_type *) types; /* Of the values in a row. */
    KEEL_ARRAY(keel_csv_column) columns; /* Empty until the header is written. */
    KEEL_ARRAY(keel_value) row;
    keel_bytes chunks;
    KEEL_ARRAY(keel_csv_visit) visits;
    keel_numbers order; /* The visits' places, sorted, and then room for the sort. */
    struct keel_periodic_table *periodic; /* A list of those that write to it. */
    bool busy;
    /* It is a run's own, and keeps all its text. The lead, in which each cell has its delimiter,
     * starts the header and each row. */
    bool held;
    keel_bytes lead_names, lead_cells;
    size_t lead_count, header_size;
    keel_error error;
};

/* Stands for the entity in a view's rows. */
extern const keel_type keel_csv_entity_type;

/* Each public write lies between these. The second makes a failure stick, and returns it. */
keel_status keel_csv_writer_enter(keel_csv_writer *writer);
keel_status keel_csv_writer_leave(keel_csv_writer *writer, keel_status status);

/* Makes `row` the given values, with room for `more`. They need data if `filled`. */
keel_status keel_csv_writer_take(keel_csv_writer *writer, const keel_value *values, size_t count,
                                 size_t more, bool filled);

/* Writes the header for the types of `row`, or checks that they are those of the header. */
keel_status keel_csv_writer_fix_columns(keel_csv_writer *writer);

/* The same for columns that are chosen one by one, each its own source. It gives `row` a value for
 * each, to be filled. */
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

/* Makes a held writer from such a copy, or returns null. Only the second call frees it. */
keel_csv_writer *keel_csv_writer_hold(const keel_csv_writer_desc *form);
void keel_csv_writer_release(keel_csv_writer *writer);

/* Adds a column to the lead of a held writer that is still empty. `value` is a whole value. */
keel_status keel_csv_writer_lead(keel_csv_writer *writer, const char *name, keel_csv_column column,
                                 const void *value);

/* Writes finished text at once, to a writer that is used for nothing else. */
keel_status keel_csv_writer_pass(keel_csv_writer *writer, const void *text, size_t size);

#endif
