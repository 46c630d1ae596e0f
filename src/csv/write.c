/* Writing values as the rows of a CSV table. */
#include "csv/write.h"

#include "csv/number.h"
#include "csv/text.h"
#include "types/fields.h"
#include "types/registry.h"

#include <errno.h>
#include <string.h>

static const keel_field handle_field = {"value", KEEL_SCALAR_ENTITY, 0, 1};
const keel_type keel_csv_entity_type = {.name = "entity",
                                        .size = sizeof(keel_entity),
                                        .scalar = KEEL_SCALAR_ENTITY,
                                        .fields = &handle_field,
                                        .field_count = 1};

keel_status keel_csv_writer_refuse_file(const keel_csv_writer *writer, const char *action)
{
    return KEEL_FAIL(KEEL_ERROR_IO, "cannot %s '%.300s': %s", action, writer->desc.path,
                     keel_cause_of(errno).text);
}

static keel_status emit(keel_csv_writer *writer, const void *text, size_t size)
{
    if (size && !writer->file) {
        keel_error_mark before = keel_error_tell();
        return keel_callback_result(before, writer->desc.write(writer->desc.user, text, size),
                                    "the CSV writer's write function");
    }
    if (size && keel_file_write(writer->file, text, size) != KEEL_OK)
        return keel_csv_writer_refuse_file(writer, "write");
    return KEEL_OK;
}

static keel_status drain(keel_csv_writer *writer)
{
    if (writer->in_memory)
        return KEEL_OK;
    size_t size = writer->text.count;
    writer->text.count = 0;
    return emit(writer, writer->text.items, size);
}

static keel_status put(keel_csv_writer *writer, const void *text, size_t size)
{
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->text, writer->text.count + size))
        return KEEL_ERROR_MEMORY;
    memcpy(writer->text.items + writer->text.count, text, size);
    writer->text.count += size;
    return KEEL_OK;
}

/* Whether a reader could mistake part of the text for CSV syntax, or trim it. */
static bool needs_quotes(const char *text, size_t size)
{
    if (text[0] == '#' || text[0] == ' ' || text[size - 1] == ' ' ||
        ((text[0] | text[size - 1]) & 0x80))
        return true;
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ' || strchr(",;|\"", text[i]))
            return true;
    return false;
}

static keel_status put_text(keel_csv_writer *writer, const char *text, size_t size)
{
    if (!size)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->text, writer->text.count + 2 * size + 3))
        return KEEL_ERROR_MEMORY;
    char *start = (char *)writer->text.items + writer->text.count;
    /* A field need not end in a zero byte, so the test looks at a copy that does. */
    memcpy(start, text, size);
    start[size] = '\0';
    bool needs_apostrophe = keel_csv_needs_apostrophe(start);
    bool quoted = needs_quotes(text, size);
    char *end = start;
    if (quoted)
        *end++ = '"';
    if (needs_apostrophe)
        *end++ = '\'';
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            *end++ = '"';
        *end++ = text[i];
    }
    if (quoted)
        *end++ = '"';
    writer->text.count += (size_t)(end - start);
    return KEEL_OK;
}

static keel_status put_real(keel_csv_writer *writer, uint64_t bits, bool single)
{
    double value;
    float narrow;
    memcpy(&value, &bits, sizeof value);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    char text[KEEL_NUMBER_TEXT + 2] = "\"";
    size_t size =
        keel_number_write_real(single ? narrow : value, single, writer->desc.decimal, text + 1);
    text[size + 1] = '"';
    return memchr(text + 1, writer->desc.delimiter, size) ? put(writer, text, size + 2)
                                                          : put(writer, text + 1, size);
}

static keel_status put_cell(keel_csv_writer *writer, const keel_csv_column *column,
                            const unsigned char *value)
{
    const keel_field *field = column->field;
    if (field->scalar == KEEL_SCALAR_CHAR)
        return put_text(writer, (const char *)value + field->offset,
                        keel_field_length(field, value));
    uint64_t bits = keel_scalar_load(field->scalar, value + keel_csv_offset(column));
    if (keel_scalar_is_real(field->scalar))
        return put_real(writer, bits, field->scalar == KEEL_SCALAR_F32);
    if (field->scalar == KEEL_SCALAR_BOOL && writer->desc.upper_case_booleans)
        return bits ? put(writer, "TRUE", 4) : put(writer, "FALSE", 5);
    if (field->scalar == KEEL_SCALAR_BOOL)
        return bits ? put(writer, "true", 4) : put(writer, "false", 5);
    if (field->scalar == KEEL_SCALAR_ENTITY && !bits)
        return KEEL_OK;
    const char *label = keel_csv_label_of(column, bits);
    if (label)
        return put_text(writer, label, strlen(label));
    bool negative = keel_scalar_is_signed(field->scalar) && bits >> 63;
    char text[KEEL_NUMBER_TEXT];
    return put(writer, text, keel_number_write_integer(negative ? 0 - bits : bits, negative, text));
}

/* The writer's text holds exactly one cell. Adds its delimiter, and moves both to the end of
 * `prefix`. */
static keel_status move_to_prefix(keel_csv_writer *writer, keel_bytes *prefix)
{
    KEEL_TRY(put(writer, &writer->desc.delimiter, 1));
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, prefix, prefix->count + writer->text.count))
        return KEEL_ERROR_MEMORY;
    memcpy(prefix->items + prefix->count, writer->text.items, writer->text.count);
    prefix->count += writer->text.count;
    writer->text.count = 0;
    return KEEL_OK;
}

keel_status keel_csv_writer_add_prefix(keel_csv_writer *writer, const char *name,
                                       keel_csv_column column, const void *value)
{
    writer->prefix_count++;
    KEEL_TRY(put_text(writer, name, strlen(name)));
    KEEL_TRY(move_to_prefix(writer, &writer->prefix_names));
    KEEL_TRY(put_cell(writer, &column, value));
    return move_to_prefix(writer, &writer->prefix_cells);
}

keel_status keel_csv_writer_put_row(keel_csv_writer *writer)
{
    size_t start = writer->text.count;
    if (writer->prefix_count)
        KEEL_TRY(put(writer, writer->prefix_cells.items, writer->prefix_cells.count));
    for (size_t i = 0; i < writer->columns.count; i++) {
        const keel_csv_column *column = &writer->columns.items[i];
        if (i)
            KEEL_TRY(put(writer, &writer->desc.delimiter, 1));
        if (writer->row.items[column->source].data)
            KEEL_TRY(put_cell(writer, column, writer->row.items[column->source].data));
    }
    /* Readers skip a blank line, so a row of one empty cell is written as "". */
    KEEL_TRY(writer->text.count == start ? put(writer, "\"\"\n", 3) : put(writer, "\n", 1));
    return writer->text.count >= KEEL_CSV_BUFFER_SIZE ? drain(writer) : KEEL_OK;
}

keel_status keel_csv_refuse_fieldless(const keel_type *type)
{
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "type '%s' cannot be written as CSV: list its fields where it is declared",
                     type->name);
}

static keel_status add_columns(keel_csv_writer *writer, const keel_type *type)
{
    if (!type->field_count && type->size)
        return keel_csv_refuse_fieldless(type);
    for (size_t f = 0; f < type->field_count; f++) {
        keel_csv_column column = {type, &type->fields[f], 0, NULL, writer->types.count};
        column.labels =
            keel_csv_find_labels(writer->desc.labels, writer->desc.label_count, type, column.field);
        if (writer->prefix_count + writer->columns.count + keel_csv_width(column.field) >
            KEEL_MAX_CSV_COLUMNS)
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "with '%s' the table has more than %d columns",
                             type->name, KEEL_MAX_CSV_COLUMNS);
        for (; column.element < keel_csv_width(column.field); column.element++)
            if (!KEEL_ARRAY_PUSH(&writer->allocator, &writer->columns, column))
                return KEEL_ERROR_MEMORY;
    }
    return KEEL_ARRAY_PUSH(&writer->allocator, &writer->types, type) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

static keel_status put_header(keel_csv_writer *writer)
{
    for (size_t i = 0; i < writer->row.count; i++)
        KEEL_TRY(add_columns(writer, writer->row.items[i].type));
    if (!writer->columns.count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a CSV table needs at least one column");
    if (writer->desc.byte_order_mark)
        KEEL_TRY(put(writer, "\xEF\xBB\xBF", 3));
    if (writer->prefix_count)
        KEEL_TRY(put(writer, writer->prefix_names.items, writer->prefix_names.count));
    for (size_t i = 0; i < writer->columns.count; i++) {
        const keel_csv_column *column = &writer->columns.items[i];
        bool field = column->type->scalar == KEEL_SCALAR_NONE;
        char name[KEEL_CSV_NAME_SIZE];
        keel_csv_column_name(column, !field || writer->types.count > 1, field, name);
        if (writer->prefix_count && (strcmp(name, "run") == 0 || strcmp(name, "scenario") == 0))
            return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                             "an ensemble's table keeps the name '%s' for its own column: leave "
                             "that field out of %s, or rename it",
                             name, column->type->name);
        KEEL_TRY(put_text(writer, name, strlen(name)));
        KEEL_TRY(put(writer, i + 1 < writer->columns.count ? &writer->desc.delimiter : "\n", 1));
    }
    writer->header_size = writer->text.count;
    return KEEL_OK;
}

keel_status keel_csv_writer_fix_columns(keel_csv_writer *writer)
{
    if (!writer->columns.count)
        return put_header(writer);
    if (writer->row.count != writer->types.count)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "a row of this CSV table has %zu values, not %zu: give rows of another "
                         "form their own table",
                         writer->types.count, writer->row.count);
    for (size_t i = 0; i < writer->row.count; i++)
        if (writer->row.items[i].type != writer->types.items[i])
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "this CSV table has '%s' where the row has '%s'",
                             writer->types.items[i]->name, writer->row.items[i].type->name);
    return KEEL_OK;
}

/* Compares names and not pointers, because a reload replaces types. */
static keel_status check_same_columns(const keel_csv_writer *writer, const keel_csv_column *columns,
                                      size_t count)
{
    if (writer->columns.count != count || writer->types.count != count)
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "this CSV table has other columns already");
    for (size_t i = 0; i < count; i++) {
        const keel_csv_column *had = &writer->columns.items[i], *now = &columns[i];
        if (strcmp(had->type->name, now->type->name) != 0 ||
            strcmp(had->field->name, now->field->name) != 0 || had->element != now->element)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                             "this CSV table has '%s.%s' where the row has '%s.%s'",
                             had->type->name, had->field->name, now->type->name, now->field->name);
    }
    return KEEL_OK;
}

keel_status keel_csv_writer_set_columns(keel_csv_writer *writer, const keel_csv_column *columns,
                                        size_t count)
{
    bool has_header = writer->columns.count;
    if (has_header)
        KEEL_TRY(check_same_columns(writer, columns, count));
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->columns, count) ||
        !KEEL_ARRAY_RESERVE(&writer->allocator, &writer->types, count) ||
        !KEEL_ARRAY_RESERVE(&writer->allocator, &writer->row, count))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        writer->columns.items[i] = columns[i];
        writer->types.items[i] = columns[i].type;
    }
    writer->columns.count = writer->types.count = count;
    writer->row.count = 0;
    return has_header ? KEEL_OK : put_header(writer);
}

keel_status keel_csv_writer_take(keel_csv_writer *writer, const keel_value *values, size_t count,
                                 size_t more, bool filled)
{
    if (count && !values)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the list of %zu values for CSV is null", count);
    if (count > KEEL_MAX_CSV_COLUMNS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a CSV table has %d columns at most",
                         KEEL_MAX_CSV_COLUMNS);
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->row, count + more))
        return KEEL_ERROR_MEMORY;
    for (writer->row.count = 0; writer->row.count < count; writer->row.count++) {
        keel_value value = values[writer->row.count];
        const keel_type_record *record = keel_type_record_of(value.type);
        if (!record)
            return keel_error_status();
        if (filled && !value.data && record->type.size)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the value of '%s' for CSV has no data",
                             record->type.name);
        writer->row.items[writer->row.count] = (keel_value){&record->type, value.data};
    }
    return KEEL_OK;
}

keel_status keel_csv_writer_enter(keel_csv_writer *writer)
{
    if (!writer)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the CSV writer is null");
    if (writer->busy)
        return KEEL_FAIL(KEEL_ERROR_BUSY, "a CSV writer cannot be used by its own write function");
    if (writer->error.status != KEEL_OK)
        return keel_error_raise(&writer->error);
    writer->busy = true;
    return KEEL_OK;
}

keel_status keel_csv_writer_leave(keel_csv_writer *writer, keel_status status)
{
    writer->busy = false;
    if (status != KEEL_OK)
        keel_error_save(&writer->error);
    return status;
}

static keel_status write_rows(keel_csv_writer *writer, size_t count, const keel_value *columns,
                              size_t column_count)
{
    KEEL_TRY(keel_csv_writer_take(writer, columns, column_count, 0, count > 0));
    KEEL_TRY(keel_csv_writer_fix_columns(writer));
    for (size_t row = 0; row < count; row++) {
        KEEL_TRY(keel_csv_writer_put_row(writer));
        for (keel_value *value = writer->row.items; value < writer->row.items + column_count;
             value++)
            if (value->data)
                value->data = (const unsigned char *)value->data + value->type->size;
    }
    return KEEL_OK;
}

keel_status keel_csv_write_rows(keel_csv_writer *writer, size_t count, const keel_value *columns,
                                size_t column_count)
{
    KEEL_TRY(keel_csv_writer_enter(writer));
    return keel_csv_writer_leave(writer, write_rows(writer, count, columns, column_count));
}

keel_status keel_csv_writer_flush(keel_csv_writer *writer)
{
    KEEL_TRY(keel_csv_writer_enter(writer));
    return keel_csv_writer_leave(writer, drain(writer));
}

keel_status keel_csv_writer_write_text(keel_csv_writer *writer, const void *text, size_t size)
{
    KEEL_TRY(keel_csv_writer_enter(writer));
    return keel_csv_writer_leave(writer, emit(writer, text, size));
}
