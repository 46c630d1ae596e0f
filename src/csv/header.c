/* Finding a CSV file's header: the row, near the top, that names most of a kind's fields. */
#include "csv/header.h"

#include "base/error.h"
#include "csv/number.h"

#include <stdio.h>
#include <string.h>

enum {
    LINES_SEARCHED = 1000,
    LONGEST_HEADER = 1 << 22
};

#define DELIMITERS ",;\t|"

bool keel_csv_is_empty(const keel_csv_table *table, const char *text)
{
    for (const char *const *word = table->desc->missing; word && *word; word++)
        if (!strcmp(text, *word))
            return true;
    return !*text;
}

keel_status keel_csv_fail_at(keel_csv_table *table, keel_status status, size_t line, size_t column)
{
    if (status == KEEL_ERROR_MEMORY)
        return status;
    table->outcome = (keel_csv_outcome){0, line, column};
    char name[KEEL_CSV_QUOTE_SIZE];
    if (!column)
        return keel_error_set(status, "line %zu: %s", line, keel_error_message());
    if (column > table->columns.count || !*keel_csv_cell_text(&table->header, column - 1))
        return keel_error_set(status, "line %zu, column %zu: %s", line, column,
                              keel_error_message());
    return keel_error_set(status, "line %zu, column %zu (%s): %s", line, column,
                          keel_csv_quote(keel_csv_cell_text(&table->header, column - 1), name),
                          keel_error_message());
}

#define REFUSE(table, column, ...)                                                             \
    keel_csv_fail_at((table), KEEL_FAIL(KEEL_ERROR_FORMAT, __VA_ARGS__), (table)->header.line, \
                     (column))

typedef struct candidate {
    keel_csv_place place;
    char delimiter;
    size_t named, cells;
} candidate;

/* Replaces `best` with the row at `place` if that row names more targets, or as many and has more
 * cells. */
static keel_status try_header(keel_csv_table *table, keel_csv_place place, char delimiter,
                              candidate *best)
{
    candidate next = {place, delimiter, 0, 0};
    if (place.end - place.at > LONGEST_HEADER)
        place.end = place.at + LONGEST_HEADER;
    keel_status status = keel_csv_read_row(&place, delimiter, table->allocator, &table->header);
    if (status == KEEL_ERROR_MEMORY)
        return status;
    /* A malformed row can still be the header. Its syntax error is then reported later. */
    size_t whole = table->header.cells.count - (status != KEEL_OK);
    const keel_csv_column *other_match;
    for (size_t i = 0; i < whole; i++)
        next.named += keel_csv_find_target(table, keel_csv_cell_text(&table->header, i),
                                           &other_match) != NULL;
    next.cells = table->header.cells.count;
    if (next.named > best->named || (next.named == best->named && next.cells > best->cells))
        *best = next;
    return KEEL_OK;
}

/* Excel's `sep=;` on the first line, which it also writes in quotes. */
static char read_delimiter_line(keel_csv_place *place)
{
    const char *at = place->at + (place->at < place->end && *place->at == '"');
    char word[] = "sep=";
    if (place->end - at < (ptrdiff_t)sizeof word)
        return 0;
    memcpy(word, at, sizeof word - 1);
    char delimiter = at[sizeof word - 1];
    if (!keel_csv_same_word(word, "sep=") || (delimiter & 0x80) || strchr("\"\r\n", delimiter))
        return 0;
    keel_csv_skip_line(place);
    return delimiter;
}

static keel_status refuse_headless(keel_csv_table *table, keel_csv_place start)
{
    char list[KEEL_MESSAGE_SIZE / 2] = "";
    char name[KEEL_CSV_NAME_SIZE];
    for (size_t i = 0, size = 0; i < table->targets.count && size < sizeof list; i++) {
        const keel_csv_column *target = &table->targets.items[i];
        const char *source = keel_csv_source_of(table, target);
        size += (size_t)snprintf(list + size, sizeof list - size, "%s%s", i ? ", " : "",
                                 source ? source : keel_csv_target_name(target, name));
    }
    table->header.filled = 0;
    while (!table->header.filled) {
        if (start.at == start.end)
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "it is empty, but needs a header such as: %s",
                             list);
        keel_status status = keel_csv_read_row(&start, 0, table->allocator, &table->header);
        if (status == KEEL_ERROR_MEMORY)
            return status;
        if (status != KEEL_OK)
            return REFUSE(table, 0, "no header names any of these columns: %s", list);
    }
    const char *first = keel_csv_cell_text(&table->header, 0);
    return REFUSE(
        table, 0, "the file starts with '%s', and no header names any of these columns: %s%s",
        keel_csv_quote(first, name), list,
        strchr(first, ' ') ? "; separate columns with commas, semicolons or tabs, not spaces" : "");
}

static keel_status choose_header(keel_csv_table *table, keel_csv_place start, candidate *best)
{
    char stated[] = {read_delimiter_line(&start), '\0'};
    if (table->desc->delimiter)
        stated[0] = table->desc->delimiter;
    for (keel_csv_place place = start; place.at < place.end && place.line <= LINES_SEARCHED;
         keel_csv_skip_line(&place))
        for (const char *next = stated[0] ? stated : DELIMITERS; *next; next++)
            KEEL_TRY(try_header(table, place, *next, best));
    if (!best->named)
        return refuse_headless(table, start);
    if (best->cells == 1 && !stated[0])
        best->delimiter = 0;
    return KEEL_OK;
}

/* ---- What lies above the header, which is skipped ---- */

static bool is_value_of(const keel_csv_column *target, char *text)
{
    /* The file's decimal mark is not known yet. */
    keel_csv_number number;
    if (keel_csv_find_label(target, text, &(int64_t){0}))
        return true;
    return keel_csv_number_read(text, '.', &number) || keel_csv_number_read(text, ',', &number);
}

/* Whether `row` looks like data for `header`, and not like a title. Any title would fit a text
 * column, so the evidence is numbers in the numeric columns. One number after a word, as in the
 * title `Year,2020`, is enough only if the header is just above the row. If such a header names a
 * target in every cell, a full row of text is enough too. */
static bool is_data(const keel_csv_table *table, const keel_csv_row *header,
                    const keel_csv_row *row, bool just_above)
{
    if (!row->filled || row->filled > header->filled || row->cells.count < header->filled)
        return false;
    size_t named = 0;
    size_t numbers = 0;
    bool starts_with_number = false;
    for (size_t i = 0; i < header->filled; i++) {
        const keel_csv_column *other_match;
        const keel_csv_column *target =
            keel_csv_find_target(table, keel_csv_cell_text(header, i), &other_match);
        char *text = keel_csv_cell_text(row, i);
        named += target != NULL;
        if (!target || target->field->scalar < KEEL_SCALAR_I8 || keel_csv_is_empty(table, text))
            continue;
        if (!is_value_of(target, text))
            return false;
        numbers++;
        starts_with_number |= i == 0;
    }
    if (!just_above)
        return numbers > 1 || starts_with_number;
    return numbers || (named == header->filled && row->filled == named);
}

static bool names_any(const keel_csv_table *table, const keel_csv_row *row)
{
    const keel_csv_column *other_match;
    for (size_t i = 0; i < row->filled; i++)
        if (keel_csv_find_target(table, keel_csv_cell_text(row, i), &other_match))
            return true;
    return false;
}

/* Fails if the text above the header has a row of data. That is a row that fits the header, as when
 * a file was sorted, or that fits an earlier header just above it, as when files with different
 * columns were joined. `rows` is scratch space. */
static keel_status check_above(keel_csv_table *table, keel_csv_place above, char delimiter,
                               keel_csv_row rows[2])
{
    keel_csv_row *row = &rows[0];
    const keel_csv_row *earlier = NULL;
    for (; above.at < above.end; keel_csv_skip_line(&above)) {
        keel_csv_place place = above;
        keel_status status = keel_csv_read_row(&place, delimiter, table->allocator, row);
        if (status == KEEL_ERROR_MEMORY)
            return status;
        if (status != KEEL_OK || !row->filled)
            continue;
        /* A spreadsheet pads a title such as a year with empty cells. */
        bool full = delimiter == table->mark.delimiter && row->filled > 1;
        if ((full && is_data(table, &table->header, row, false)) ||
            (earlier && is_data(table, earlier, row, true)))
            return keel_csv_fail_at(table,
                                    KEEL_FAIL(KEEL_ERROR_FORMAT,
                                              "it looks like data, but the header is on line %zu: "
                                              "give all rows one header, above them, or remove it",
                                              table->header.line),
                                    row->line, 0);
        earlier = names_any(table, row) ? row : NULL;
        row = row == rows ? &rows[1] : &rows[0];
    }
    return KEEL_OK;
}

static keel_status check_skipped(keel_csv_table *table, keel_csv_place above)
{
    keel_csv_row rows[2] = {0};
    keel_status status = KEEL_OK;
    for (const char *next = DELIMITERS; *next && status == KEEL_OK; next++)
        status = check_above(table, above, *next, rows);
    keel_csv_row_release(&rows[0], table->allocator);
    keel_csv_row_release(&rows[1], table->allocator);
    return status;
}

/* ---- The header's columns ---- */

/* `places` is zeroed, and gets each target's column, from 1. */
static keel_status bind_columns(keel_csv_table *table, size_t *places)
{
    char name[KEEL_CSV_NAME_SIZE];
    char other[KEEL_CSV_NAME_SIZE];
    for (size_t i = 0; i < table->header.filled; i++) {
        const keel_csv_column *other_match;
        const keel_csv_column *target =
            keel_csv_find_target(table, keel_csv_cell_text(&table->header, i), &other_match);
        if (!KEEL_ARRAY_PUSH(table->allocator, &table->columns, target))
            return KEEL_ERROR_MEMORY;
        if (!target && table->desc->extras == KEEL_CSV_REFUSE_EXTRAS)
            return REFUSE(table, i + 1, "kind '%s' has no such property", table->kind->type->name);
        if (!target)
            continue;
        if (other_match)
            return REFUSE(table, i + 1, "it could be '%s' or '%s': write the one that you mean",
                          keel_csv_target_name(target, name),
                          keel_csv_target_name(other_match, other));
        size_t *place = &places[target - table->targets.items];
        if (*place)
            return REFUSE(table, i + 1, "column %zu is '%s' already", *place,
                          keel_csv_target_name(target, name));
        *place = i + 1;
    }
    return KEEL_OK;
}

static void report_columns(const keel_csv_table *table)
{
    char name[KEEL_CSV_NAME_SIZE];
    for (size_t i = 0; i < table->columns.count; i++) {
        const keel_csv_column *target = table->columns.items[i];
        table->desc->matched(table->desc->user, keel_csv_cell_text(&table->header, i),
                             target ? keel_csv_target_name(target, name) : NULL);
    }
}

static keel_status check_absent(keel_csv_table *table, const keel_csv_column *target)
{
    char name[KEEL_CSV_NAME_SIZE];
    const char *source = keel_csv_source_of(table, target);
    if (source)
        return REFUSE(table, 0, "the header lacks '%s', the column for '%s'", source,
                      keel_csv_target_name(target, name));
    bool check_spelling = table->desc->extras == KEEL_CSV_SKIP_UNRELATED && target->element == 0;
    for (size_t i = 0; check_spelling && i < table->columns.count; i++)
        if (!table->columns.items[i] &&
            keel_csv_resembles(keel_csv_cell_text(&table->header, i), target))
            return REFUSE(table, i + 1, "it looks like '%s', which has no column: rename it",
                          keel_csv_target_name(target, name));
    if (table->kind->properties[target->source].required)
        return REFUSE(table, 0,
                      "the header lacks '%s', which every '%s' needs: rename its column, or name "
                      "that in `sources`",
                      keel_csv_target_name(target, name), table->kind->type->name);
    return KEEL_OK;
}

keel_status keel_csv_find_header(keel_csv_table *table, keel_csv_place start)
{
    candidate best = {0};
    KEEL_TRY(keel_csv_list_targets(table));
    KEEL_TRY(choose_header(table, start, &best));
    table->mark = (keel_csv_mark){table->desc->decimal, 0, best.delimiter};
    table->body = best.place;
    keel_status status =
        keel_csv_read_row(&table->body, best.delimiter, table->allocator, &table->header);
    if (status != KEEL_OK)
        return keel_csv_fail_at(table, status, table->header.line, table->header.cells.count);
    KEEL_TRY(check_skipped(table, (keel_csv_place){start.at, best.place.at, start.line}));
    size_t *places = KEEL_NEW(table->allocator, size_t, table->targets.count);
    if (!places)
        return KEEL_ERROR_MEMORY;
    status = bind_columns(table, places);
    if (status == KEEL_OK && table->desc->matched)
        report_columns(table);
    for (size_t i = 0; i < table->targets.count && status == KEEL_OK; i++)
        if (!places[i])
            status = check_absent(table, &table->targets.items[i]);
    KEEL_FREE(table->allocator, size_t, places, table->targets.count);
    return status;
}

void keel_csv_table_release(keel_csv_table *table)
{
    KEEL_ARRAY_RELEASE(table->allocator, &table->targets);
    KEEL_ARRAY_RELEASE(table->allocator, &table->columns);
    KEEL_ARRAY_RELEASE(table->allocator, &table->sourced);
    keel_map_release(&table->names, table->allocator);
    keel_csv_row_release(&table->header, table->allocator);
}
