/* From a file's bytes to rows of cells. Nothing here knows what a cell means. */
#ifndef KEEL_SRC_CSV_TEXT_H
#define KEEL_SRC_CSV_TEXT_H

#include "base/array.h"
#include "base/utf8.h"

#include <keel/csv.h>

/* A place in UTF-8 text. */
typedef struct keel_csv_place {
    const char *at, *end;
    size_t line;
} keel_csv_place;

/* Reads the descriptor's file or bytes, and sets `start` to the text in UTF-8, which may be stored
 * in `buffer`. UTF-8 is not validated here, and invalid UTF-16 or UTF-32 becomes invalid UTF-8. */
keel_status keel_csv_decode(const keel_csv_load_desc *desc, const keel_allocator *allocator,
                            keel_bytes *buffer, keel_csv_place *start);

typedef struct keel_csv_cell {
    size_t offset; /* Of the cell's C string in the row's `text`. */
    size_t line;
} keel_csv_cell;

/* A zeroed row is empty. */
typedef struct keel_csv_row {
    KEEL_ARRAY(char) text;
    KEEL_ARRAY(keel_csv_cell) cells;
    size_t filled; /* The number of cells, not counting empty ones at the end. */
    size_t line;
} keel_csv_row;

/* Reads one row, without quotes and without the spaces around its cells. A `delimiter` of 0 makes
 * one cell. After KEEL_ERROR_FORMAT, the row's last cell is the one at fault. */
keel_status keel_csv_read_row(keel_csv_place *place, char delimiter,
                              const keel_allocator *allocator, keel_csv_row *row);
void keel_csv_skip_line(keel_csv_place *place);
void keel_csv_row_release(keel_csv_row *row, const keel_allocator *allocator);

static inline char *keel_csv_cell_text(const keel_csv_row *row, size_t column)
{
    return row->text.items + row->cells.items[column].offset;
}

/* Cuts the spaces from both ends of a C string, in place. */
char *keel_csv_trim(char *text);

#endif
