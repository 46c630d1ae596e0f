/* Reading one CSV cell into a field: exactly, or not at all. */
#include "csv/cell.h"

#include "base/error.h"
#include "csv/number.h"
#include "csv/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && !keel_csv_same_word(text, *words))
        words++;
    return *words;
}

#define IS_ONE_OF(text, ...) is_one_of((text), (const char *const[]){__VA_ARGS__, NULL})

static const char *mark_name(char mark)
{
    return mark == '.' ? "point" : "comma";
}

/* Removes spaces, and the apostrophe that tells a spreadsheet to keep a number as text. */
static char *without_apostrophe(char *text)
{
    return keel_csv_trim(text + (*text == '\''));
}

void keel_csv_learn_mark(keel_csv_mark *mark, const keel_csv_column *column, char *text,
                         size_t line)
{
    if (mark->known || column->field->scalar < KEEL_SCALAR_I8 || !strpbrk(text, ".,"))
        return;
    keel_csv_number number;
    bool point = keel_csv_number_read(without_apostrophe(text), '.', &number);
    if (point != keel_csv_number_read(without_apostrophe(text), ',', &number)) {
        mark->known = point ? '.' : ',';
        mark->line = line;
    }
}

bool keel_csv_is_negative(char *text)
{
    bool negative;
    keel_csv_number_read_sign(without_apostrophe(text), &negative);
    return negative;
}

bool keel_csv_means_missing(const char *text)
{
    return IS_ONE_OF(text, "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", ".");
}

static keel_status refuse_word(const keel_csv_column *column, const char *text)
{
    bool has_labels = column->labels || keel_csv_label(column, 0).name;
    if (keel_csv_means_missing(text))
        return KEEL_FAIL(
            KEEL_ERROR_FORMAT,
            "is not a number: leave a missing value empty, or list its word in `missing`");
    if (!has_labels && (strpbrk(text, "0123456789") || (*text & 0x80)))
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "is not a number: write it in the digits 0 to 9, with "
                                            "any minus sign first, and no unit or brackets");
    if (!has_labels)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "is not a number");
    char list[KEEL_MESSAGE_SIZE / 4] = "";
    for (size_t i = 0, size = 0; keel_csv_label(column, i).name && size < sizeof list; i++)
        size += (size_t)snprintf(list + size, sizeof list - size, "%s%s", i ? ", " : "",
                                 keel_csv_label(column, i).name);
    return KEEL_FAIL(KEEL_ERROR_FORMAT, "is none of %s", list);
}

static keel_status read_number(const keel_csv_column *column, const keel_csv_mark *mark,
                               const char *text, keel_csv_number *number)
{
    char chosen = (char)(mark->known ? mark->known : '.');
    char other = chosen == '.' ? ',' : '.';
    if (!keel_csv_number_read(text, chosen, number)) {
        if (!keel_csv_number_read(text, other, number))
            return refuse_word(column, text);
        if (!mark->line)
            return KEEL_FAIL(KEEL_ERROR_FORMAT,
                             "needs a decimal %s, but the file is read with a %s", mark_name(other),
                             mark_name(chosen));
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "needs a decimal %s, but line %zu needs a %s",
                         mark_name(other), mark->line, mark_name(chosen));
    }
    /* If no number in the file settles the mark, a number that contains one is ambiguous,
     * like 1.234 or 1,234. A point counts as decimal only if the delimiter is a comma, or if the
     * file has a single column of floats. */
    bool point_is_decimal =
        mark->delimiter == ',' || (!mark->delimiter && keel_scalar_is_real(column->field->scalar));
    if (!mark->known && strpbrk(text, point_is_decimal ? "," : ".,"))
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "may have decimals or a thousands separator, and no other number shows "
                         "which: save it without separators, or state the decimal mark");
    return KEEL_OK;
}

static keel_status read_real(const keel_csv_column *column, const keel_csv_mark *mark,
                             const char *text, unsigned char *to)
{
    bool single = column->field->scalar == KEEL_SCALAR_F32;
    const char *word = text + (*text == '-' || *text == '+');
    double value = NAN;
    if (IS_ONE_OF(word, "inf", "infinity")) {
        value = *text == '-' ? -INFINITY : INFINITY;
    } else if (!keel_csv_same_word(word, "nan")) {
        keel_csv_number number;
        KEEL_TRY(read_number(column, mark, text, &number));
        value = keel_csv_number_to_real(&number, single);
        if (isinf(value))
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "is too large for a %s",
                             single ? "float" : "double");
    }
    if (single)
        memcpy(to, &(float){(float)value}, sizeof(float));
    else
        memcpy(to, &value, sizeof value);
    return KEEL_OK;
}

static keel_status store_integer(keel_scalar scalar, uint64_t magnitude, bool negative,
                                 bool overflowed, unsigned char *to)
{
    if (overflowed || !keel_scalar_holds(scalar, magnitude, negative))
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "is outside the range from %s%" PRIu64 " to %" PRIu64,
                         keel_scalar_is_signed(scalar) ? "-" : "", keel_scalar_limit(scalar, true),
                         keel_scalar_limit(scalar, false));
    keel_scalar_store(scalar, to, negative ? 0 - magnitude : magnitude);
    return KEEL_OK;
}

static keel_status read_integer(const keel_csv_column *column, const keel_csv_mark *mark,
                                const char *text, unsigned char *to)
{
    keel_scalar scalar = column->field->scalar;
    int64_t label;
    if (keel_csv_find_label(column, text, &label)) {
        bool negative = label < 0 && keel_scalar_is_signed(scalar);
        return store_integer(scalar, negative ? 0 - (uint64_t)label : (uint64_t)label, negative,
                             false, to);
    }
    keel_csv_number number;
    KEEL_TRY(read_number(column, mark, text, &number));
    if (number.exponent < 0)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "is not a whole number");
    if (number.rounded)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "may have been rounded by a spreadsheet: write all its digits");
    uint64_t magnitude = 0;
    bool fits = keel_csv_number_to_integer(&number, &magnitude);
    return store_integer(scalar, magnitude, number.negative, !fits, to);
}

static keel_status read_bool(const char *text, unsigned char *to)
{
    /* Spreadsheets save booleans in the user's language. */
    bool yes = IS_ONE_OF(text, "1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero");
    if (!yes && !IS_ONE_OF(text, "0", "false", "f", "no", "n", "falsch", "faux", "falso"))
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "is neither true nor false");
    memcpy(to, &yes, sizeof yes);
    return KEEL_OK;
}

static keel_status read_text(const keel_field *field, const char *text, unsigned char *to)
{
    text += *text == '\'' && keel_csv_needs_apostrophe(text + 1);
    if (!keel_utf8_is_valid(text))
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "is not valid Unicode: save the file as UTF-8, or state its encoding");
    size_t room = field->count - (field->count > 1);
    if (strlen(text) > room)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "has %zu bytes, but there is room for %zu",
                         strlen(text), room);
    strncpy((char *)to, text, field->count);
    return KEEL_OK;
}

keel_status keel_csv_read_cell(const keel_csv_column *column, const keel_csv_mark *mark, char *text,
                               unsigned char *value)
{
    unsigned char *to = value + keel_csv_offset(column);
    switch (column->field->scalar) {
    case KEEL_SCALAR_CHAR:
        return read_text(column->field, text, to);
    case KEEL_SCALAR_BOOL:
        return read_bool(without_apostrophe(text), to);
    case KEEL_SCALAR_F32:
    case KEEL_SCALAR_F64:
        return read_real(column, mark, without_apostrophe(text), to);
    default:
        return read_integer(column, mark, without_apostrophe(text), to);
    }
}
