/* Finding a CSV file's header: the row, near the top, that names most of a kind's fields.
 *
 * Names are compared by their letters and digits alone, without case. A target has up to three,
 * and the map of names holds its position times three plus the form. */
#include "csv/header.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum {
    LINES_SEARCHED = 1000,
    LONGEST_HEADER = 1 << 22
};

/* `Position.x`, `Age` and `x`. The last yields to the others. */
typedef enum name_form {
    FORM_FULL,
    FORM_TYPE,
    FORM_FIELD,
    FORM_COUNT
} name_form;

typedef struct key {
    char text[KEEL_CSV_NAME_SIZE];
} key;

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c & 0x80);
}

/* The key of the first `words` words. */
static void make_key(const char *name, size_t words, key *made)
{
    size_t size = 0;
    for (bool in_word = false; *name && size < sizeof made->text - 1; name++) {
        char c = keel_csv_lower(*name);
        if (!strncmp(name, "\xC2\xA0", 2)) {
            c = ' ';
            name++;
        }
        if (is_letter(c))
            made->text[size++] = c;
        else if (in_word && --words == 0)
            break;
        in_word = is_letter(c);
    }
    made->text[size] = '\0';
}

/* False if the target has no name of this form. */
static bool key_of(const keel_csv_column *target, name_form form, key *made)
{
    if (form == FORM_TYPE ? target->type->field_count > 1
                          : form == FORM_FIELD && target->type->scalar != KEEL_SCALAR_NONE)
        return false;
    char name[KEEL_CSV_NAME_SIZE];
    keel_csv_column_name(target, form != FORM_FIELD, form != FORM_TYPE, name);
    make_key(name, SIZE_MAX, made);
    return made->text[0];
}

static const char *name_of(const keel_csv_column *target, char name[KEEL_CSV_NAME_SIZE])
{
    keel_csv_column_name(target, true, target->type->field_count > 1, name);
    return name;
}

static keel_status add_target(keel_csv_table *table, keel_csv_column target)
{
    if (table->targets.count == KEEL_MAX_CSV_COLUMNS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "kind '%s' has more than %d columns",
                         table->kind->type->name, KEEL_MAX_CSV_COLUMNS);
    key name;
    for (name_form form = 0; form < FORM_COUNT; form++)
        if (key_of(&target, form, &name))
            KEEL_TRY(keel_map_add(&table->names, table->allocator, keel_hash_text(name.text),
                                  (uint32_t)(table->targets.count * FORM_COUNT + form)));
    return KEEL_ARRAY_PUSH(table->allocator, &table->targets, target) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status list_targets(keel_csv_table *table)
{
    for (size_t i = 0; i < table->kind->property_count; i++) {
        const keel_type *type = table->kind->properties[i].type;
        if (table->kind->properties[i].required && !type->field_count)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "type '%s' cannot be read from CSV: list its fields "
                             "where it is declared",
                             type->name);
        for (size_t f = 0; f < type->field_count; f++) {
            keel_csv_column target = {type, &type->fields[f], 0, NULL, i};
            target.labels = keel_csv_find_labels(table->desc->labels, table->desc->label_count,
                                                 type, target.field);
            for (; target.element < keel_csv_width(target.field); target.element++)
                KEEL_TRY(add_target(table, target));
        }
    }
    return KEEL_OK;
}

/* The target that a cell names, or null. `rival` gets another that it names as well, or null. */
static const keel_csv_column *find_target(const keel_csv_table *table, const char *text,
                                          const keel_csv_column **rival)
{
    const keel_csv_column *found[2][2] = {{NULL}};
    key wanted;
    key name;
    make_key(text, SIZE_MAX, &wanted);
    keel_map_probe probe = keel_map_find(&table->names, keel_hash_text(wanted.text));
    for (uint32_t position; keel_map_next(&probe, &position);) {
        const keel_csv_column *target = &table->targets.items[position / FORM_COUNT];
        const keel_csv_column **pair = found[position % FORM_COUNT == FORM_FIELD];
        if (key_of(target, position % FORM_COUNT, &name) && !strcmp(name.text, wanted.text))
            pair[pair[0] && pair[0] != target] = target;
    }
    *rival = found[!found[0][0]][1];
    return found[!found[0][0]][0];
}

/* Whether at most `edits` letters dropped, added, changed or swapped make one text the other. */
static bool is_near(const char *a, const char *b, int edits)
{
    while (*a && *a == *b)
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits > 0 && (is_near(a + 1, b, edits - 1) || is_near(a, b + 1, edits - 1) ||
                         is_near(a + 1, b + 1, edits - 1) ||
                         (a[0] == b[1] && a[1] == b[0] && is_near(a + 2, b + 2, edits - 1)));
}

/* As `houshold` and `Household ID` resemble `Household`. */
static bool resembles(const char *text, const keel_csv_column *target)
{
    key name;
    key part;
    for (name_form form = 0; form < FORM_COUNT; form++) {
        if (!key_of(target, form, &name))
            continue;
        size_t length = strlen(name.text);
        make_key(text, SIZE_MAX, &part);
        if (is_near(part.text, name.text, (length >= 5) + (length >= 9)))
            return true;
        for (size_t words = 1; words <= 3; words++) {
            make_key(text, words, &part);
            if (!strcmp(part.text, name.text))
                return true;
        }
    }
    return false;
}

keel_status keel_csv_blame(keel_csv_table *table, keel_status status, size_t line, size_t column)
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

#define REFUSE(table, column, ...)                                                           \
    keel_csv_blame((table), KEEL_FAIL(KEEL_ERROR_FORMAT, __VA_ARGS__), (table)->header.line, \
                   (column))

typedef struct candidate {
    keel_csv_place place;
    char delimiter;
    size_t named, cells;
} candidate;

/* Makes the row at this place the best, if it names more than that, or as much with more cells. */
static keel_status try_header(keel_csv_table *table, keel_csv_place place, char delimiter,
                              candidate *best)
{
    candidate next = {place, delimiter, 0, 0};
    if (place.end - place.at > LONGEST_HEADER)
        place.end = place.at + LONGEST_HEADER;
    keel_status status = keel_csv_read_row(&place, delimiter, table->allocator, &table->header);
    if (status == KEEL_ERROR_MEMORY)
        return status;
    /* A broken header is still the header, and its fault is the one to report. */
    size_t whole = table->header.cells.count - (status != KEEL_OK);
    const keel_csv_column *rival;
    for (size_t i = 0; i < whole; i++)
        next.named += find_target(table, keel_csv_cell_text(&table->header, i), &rival) != NULL;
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
    for (size_t i = 0, size = 0; i < table->targets.count && size < sizeof list; i++)
        size += (size_t)snprintf(list + size, sizeof list - size, "%s%s", i ? ", " : "",
                                 name_of(&table->targets.items[i], name));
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
    return REFUSE(table, 0,
                  "the file starts with '%s', and no header names any of these columns: %s",
                  keel_csv_quote(keel_csv_cell_text(&table->header, 0), name), list);
}

static keel_status choose_header(keel_csv_table *table, keel_csv_place start, candidate *best)
{
    char stated[] = {read_delimiter_line(&start), '\0'};
    if (table->desc->delimiter)
        stated[0] = table->desc->delimiter;
    for (keel_csv_place place = start; place.at < place.end && place.line <= LINES_SEARCHED;
         keel_csv_skip_line(&place))
        for (const char *next = stated[0] ? stated : ",;\t|"; *next; next++)
            KEEL_TRY(try_header(table, place, *next, best));
    if (!best->named)
        return refuse_headless(table, start);
    if (best->cells == 1 && !stated[0])
        best->delimiter = 0;
    return KEEL_OK;
}

/* `places` is zeroed, and gets each target's column, from 1. */
static keel_status bind_columns(keel_csv_table *table, size_t *places)
{
    char name[KEEL_CSV_NAME_SIZE];
    char other[KEEL_CSV_NAME_SIZE];
    for (size_t i = 0; i < table->header.filled; i++) {
        const keel_csv_column *rival;
        const keel_csv_column *target =
            find_target(table, keel_csv_cell_text(&table->header, i), &rival);
        if (!KEEL_ARRAY_PUSH(table->allocator, &table->columns, target))
            return KEEL_ERROR_MEMORY;
        if (!target && table->desc->extras == KEEL_CSV_REFUSE_EXTRAS)
            return REFUSE(table, i + 1, "kind '%s' has no such property", table->kind->type->name);
        if (!target)
            continue;
        if (rival)
            return REFUSE(table, i + 1, "it could be '%s' or '%s': write the one that you mean",
                          name_of(target, name), name_of(rival, other));
        size_t *place = &places[target - table->targets.items];
        if (*place)
            return REFUSE(table, i + 1, "column %zu is '%s' already", *place,
                          name_of(target, name));
        *place = i + 1;
    }
    return KEEL_OK;
}

static keel_status check_absent(keel_csv_table *table, const keel_csv_column *target)
{
    char name[KEEL_CSV_NAME_SIZE];
    bool wary = table->desc->extras == KEEL_CSV_SKIP_UNRELATED && target->element == 0;
    for (size_t i = 0; wary && i < table->columns.count; i++)
        if (!table->columns.items[i] && resembles(keel_csv_cell_text(&table->header, i), target))
            return REFUSE(table, i + 1, "it looks like '%s', which has no column: rename it",
                          name_of(target, name));
    if (table->kind->properties[target->source].required)
        return REFUSE(table, 0, "the header lacks '%s', which every '%s' needs",
                      name_of(target, name), table->kind->type->name);
    return KEEL_OK;
}

keel_status keel_csv_find_header(keel_csv_table *table, keel_csv_place start)
{
    candidate best = {0};
    KEEL_TRY(list_targets(table));
    KEEL_TRY(choose_header(table, start, &best));
    table->mark = (keel_csv_mark){table->desc->decimal, 0, best.delimiter};
    table->body = best.place;
    keel_status status =
        keel_csv_read_row(&table->body, best.delimiter, table->allocator, &table->header);
    if (status != KEEL_OK)
        return keel_csv_blame(table, status, table->header.line, table->header.cells.count);
    size_t *places = KEEL_NEW(table->allocator, size_t, table->targets.count);
    if (!places)
        return KEEL_ERROR_MEMORY;
    status = bind_columns(table, places);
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
    keel_map_release(&table->names, table->allocator);
    keel_csv_row_release(&table->header, table->allocator);
}
