/* Cutting CSV text into rows and cells, by RFC 4180 and what spreadsheets add to it. */
#include "base/error.h"
#include "csv/text.h"

#include <string.h>

/* The length of the space that the text starts with, or 0. Pasted text brings the no-break and
 * zero-width spaces, and files that were joined bring byte order marks. */
static size_t space_length(const char *text, size_t size)
{
    if (size && (*text == ' ' || *text == '\t'))
        return 1;
    if (size < 2 || !(*text & 0x80))
        return 0;
    if (!memcmp(text, "\xC2\xA0", 2))
        return 2;
    return size > 2 && (!memcmp(text, "\xE2\x80\x8B", 3) || !memcmp(text, "\xEF\xBB\xBF", 3)) ? 3
                                                                                              : 0;
}

static size_t size_without_spaces(const char *text, size_t size)
{
    for (size_t length = 1; length <= size && length <= 3; length++) {
        if (length == 1 && text[size - 1] > ' ' && !(text[size - 1] & 0x80))
            break;
        if (space_length(text + size - length, length) == length) {
            size -= length;
            length = 0;
        }
    }
    return size;
}

char *keel_csv_trim(char *text)
{
    size_t size = size_without_spaces(text, strlen(text));
    text[size] = '\0';
    for (size_t length; (length = space_length(text, size)) != 0; size -= length)
        text += length;
    return text;
}

static void skip_spaces(keel_csv_place *place, char delimiter)
{
    for (size_t length; (length = space_length(place->at, (size_t)(place->end - place->at))) != 0 &&
                        *place->at != delimiter;)
        place->at += length;
}

/* The length of the line end at `at`, or 0. Text-mode output on Windows makes CR CR LF. */
static size_t line_end_length(const char *at, const char *end)
{
    if (at == end || *at != '\r')
        return at < end && *at == '\n';
    if (end - at > 2 && at[1] == '\r' && at[2] == '\n')
        return 3;
    return end - at > 1 && at[1] == '\n' ? 2 : 1;
}

/* Finds the first delimiter, line end or zero byte. */
static const char *find_stop(const char *at, const char *end, char delimiter)
{
    while (at < end && *at != delimiter && *at != '\n' && *at != '\r' && *at)
        at++;
    return at;
}

void keel_csv_skip_line(keel_csv_place *place)
{
    while (place->at < place->end && !line_end_length(place->at, place->end))
        place->at++;
    place->at += line_end_length(place->at, place->end);
    place->line++;
}

/* Leaves room for a terminator. */
static bool append(keel_csv_row *row, const keel_allocator *allocator, const char *text,
                   size_t size)
{
    if (!KEEL_ARRAY_RESERVE(allocator, &row->text, row->text.count + size + 1))
        return false;
    memcpy(row->text.items + row->text.count, text, size);
    row->text.count += size;
    return true;
}

static keel_status refuse_zero_byte(void)
{
    return KEEL_FAIL(KEEL_ERROR_FORMAT, "it has a zero byte, so the file is damaged or not text");
}

/* Starts after the opening quote, and ends after the closing one. */
static keel_status read_quoted(keel_csv_place *place, const keel_allocator *allocator,
                               keel_csv_row *row)
{
    for (;;) {
        const char *stop = find_stop(place->at, place->end, '"');
        if (stop == place->end)
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "its opening quote is never closed");
        if (!*stop)
            return refuse_zero_byte();
        size_t line_end = line_end_length(stop, place->end);
        bool doubled = !line_end && stop + 1 < place->end && stop[1] == '"';
        if (!append(row, allocator, place->at, (size_t)(stop - place->at) + line_end + doubled))
            return KEEL_ERROR_MEMORY;
        place->at = stop + (line_end ? line_end : 1U + doubled);
        place->line += line_end != 0;
        if (!line_end && !doubled)
            return KEEL_OK;
    }
}

/* Leaves `place` at the delimiter or line end that follows the cell. */
static keel_status read_cell(keel_csv_place *place, char delimiter, const keel_allocator *allocator,
                             keel_csv_row *row)
{
    skip_spaces(place, delimiter);
    /* ="007" is how exports keep a spreadsheet from taking text for a number. */
    if (place->end - place->at > 2 && place->at[0] == '=' && place->at[1] == '"')
        place->at++;
    bool quoted = place->at < place->end && *place->at == '"';
    if (quoted) {
        place->at++;
        KEEL_TRY(read_quoted(place, allocator, row));
        skip_spaces(place, delimiter);
    }
    const char *start = place->at;
    place->at = find_stop(start, place->end, delimiter);
    if (place->at < place->end && !*place->at)
        return refuse_zero_byte();
    if (quoted && place->at != start)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "text follows its closing quote on line %zu: write a "
                         "quote inside quotes twice",
                         place->line);
    size_t size = size_without_spaces(start, (size_t)(place->at - start));
    return append(row, allocator, start, size) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

keel_status keel_csv_read_row(keel_csv_place *place, char delimiter,
                              const keel_allocator *allocator, keel_csv_row *row)
{
    row->text.count = row->cells.count = row->filled = 0;
    row->line = place->line;
    for (;; place->at++) {
        keel_csv_cell cell = {row->text.count, place->line};
        if (!KEEL_ARRAY_PUSH(allocator, &row->cells, cell))
            return KEEL_ERROR_MEMORY;
        if (row->cells.count > KEEL_MAX_CSV_COLUMNS)
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "a row may have %d cells at most",
                             KEEL_MAX_CSV_COLUMNS);
        KEEL_TRY(read_cell(place, delimiter, allocator, row));
        if (row->text.count > cell.offset)
            row->filled = row->cells.count;
        row->text.items[row->text.count++] = '\0';
        if (place->at == place->end || *place->at != delimiter)
            break;
    }
    keel_csv_skip_line(place);
    return KEEL_OK;
}

void keel_csv_row_release(keel_csv_row *row, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &row->text);
    KEEL_ARRAY_RELEASE(allocator, &row->cells);
}
