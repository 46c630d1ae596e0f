/* The field that a CSV column maps to, and reading one cell into that field. */
#ifndef KEEL_SRC_CSV_CELL_H
#define KEEL_SRC_CSV_CELL_H

#include "types/scalar.h"

#include <keel/csv.h>

enum {
    KEEL_CSV_NAME_SIZE = 2 * KEEL_MAX_NAME + 32,
    KEEL_CSV_QUOTE_SIZE = 64
};

/* One scalar of a registered type, or one whole text. */
typedef struct keel_csv_column {
    const keel_type *type;
    const keel_field *field;
    size_t element;
    const keel_csv_labels *labels; /* The descriptor's, or null. */
    size_t source;                 /* Which value of a row, or property of a kind, holds it. */
} keel_csv_column;

/* How many columns a field makes. */
static inline size_t keel_csv_width(const keel_field *field)
{
    return field->scalar == KEEL_SCALAR_CHAR ? 1 : field->count;
}

static inline size_t keel_csv_offset(const keel_csv_column *column)
{
    return column->field->offset + column->element * KEEL_SCALAR_SIZE(column->field->scalar);
}

/* Writes `Type.field[element]`, with or without the type and the field. Only an array has the
 * element. */
void keel_csv_column_name(const keel_csv_column *column, bool type, bool field,
                          char name[KEEL_CSV_NAME_SIZE]);

/* Checks the options that the descriptors for loading and for writing share. */
keel_status keel_csv_check_form(char delimiter, char decimal, const keel_csv_labels *labels,
                                size_t label_count);

/* Finds a field's entry in `labels`, which keel_csv_check_form() has accepted. Null if it has none.
 */
const keel_csv_labels *keel_csv_find_labels(const keel_csv_labels *labels, size_t label_count,
                                            const keel_type *type, const keel_field *field);

/* A column's labels come from the descriptor, or else from its type. These three return label `i`,
 * whose name is null past the last; the label of a value, or null; and whether a text is a label,
 * ignoring case. */
keel_enum_label keel_csv_label(const keel_csv_column *column, size_t i);
const char *keel_csv_label_of(const keel_csv_column *column, uint64_t value);
bool keel_csv_find_label(const keel_csv_column *column, const char *text, int64_t *value);

/* Whether the text is written with an apostrophe before it, because a spreadsheet might run it as a
 * formula. Such text gets one even if it starts with apostrophes already, so the reader can always
 * remove exactly one. */
bool keel_csv_needs_apostrophe(const char *text);

/* Copies the start of a file's text for a message, with `?` for what cannot be shown. */
const char *keel_csv_quote(const char *text, char quote[KEEL_CSV_QUOTE_SIZE]);

static inline char keel_csv_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Compares without regard to the case of ASCII letters, whatever the locale. */
bool keel_csv_same_word(const char *a, const char *b);

/* What is known of a file's decimal mark. */
typedef struct keel_csv_mark {
    char known;  /* A point, a comma, or 0 if unknown. */
    size_t line; /* Of the number that settled it, or 0 if the descriptor did. */
    char delimiter;
} keel_csv_mark;

/* If the mark is unknown, and this cell is a number under only one of the two marks, sets it. */
void keel_csv_learn_mark(keel_csv_mark *mark, const keel_csv_column *column, char *text,
                         size_t line);

/* Whether the text is one of the usual ways to write that a value is not known, such as NA. */
bool keel_csv_means_missing(const char *text);

/* Whether a cell starts with a minus sign. */
bool keel_csv_is_negative(char *text);

/* Stores a cell that is not empty in `value`, or fails. The caller adds the line, the column and
 * the cell's text to the message. */
keel_status keel_csv_read_cell(const keel_csv_column *column, const keel_csv_mark *mark, char *text,
                               unsigned char *value);

#endif
