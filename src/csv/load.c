/* Loading a CSV file's rows into a kind. One pass counts them and finds the decimal mark, a second
 * fills a column of values for each property, and one bulk spawn takes those. */
#include "csv/load.h"

#include "base/check.h"
#include "world/state.h"

static bool repeats_header(const keel_csv_table *table, const keel_csv_row *row)
{
    if (row->filled != table->header.filled)
        return false;
    for (size_t i = 0; i < row->filled; i++)
        if (strcmp(keel_csv_cell_text(row, i), keel_csv_cell_text(&table->header, i)) != 0)
            return false;
    /* In a table with one column of text, the column's name could also be a value. */
    return row->filled > 1 || table->columns.items[0]->field->scalar != KEEL_SCALAR_CHAR;
}

/* Reads on to the next row of data, and sets `found`. It skips blank rows, notes that start with
 * `#`, and the further headers of files that were joined. */
static keel_status next_row(keel_csv_loader *load, keel_csv_place *place, bool *found)
{
    const keel_csv_table *table = &load->table;
    const keel_csv_row *row = &load->row;
    bool one_column = table->columns.count == 1;
    for (*found = false; !*found && place->at < place->end;) {
        char first = *place->at;
        KEEL_TRY(keel_csv_read_row(place, table->mark.delimiter, table->allocator, &load->row));
        /* In a table with one column, "" is an empty cell, and a blank line is no row. */
        if (!row->filled)
            *found = one_column && first == '"' && row->cells.count == 1;
        else
            *found =
                !repeats_header(table, row) && (one_column || first != '#' || row->cells.count > 1);
    }
    return KEEL_OK;
}

/* The first pass. It stops silently at a malformed row, so that the second pass reports the file's
 * first error. */
static keel_status count_rows_and_find_mark(keel_csv_loader *load)
{
    keel_csv_table *table = &load->table;
    for (keel_csv_place place = table->body;; load->count++) {
        bool found;
        keel_status status = next_row(load, &place, &found);
        if (!found)
            return status == KEEL_ERROR_FORMAT ? KEEL_OK : status;
        for (size_t i = 0; i < table->columns.count && i < load->row.filled; i++)
            if (table->columns.items[i] &&
                !keel_csv_is_empty(table, keel_csv_cell_text(&load->row, i)))
                keel_csv_learn_mark(&table->mark, table->columns.items[i],
                                    keel_csv_cell_text(&load->row, i), load->row.line);
    }
}

static keel_status make_columns(keel_csv_loader *load)
{
    const keel_csv_table *table = &load->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        const keel_csv_column *column = table->columns.items[i];
        if (!column || load->properties[column->source].values)
            continue;
        const keel_type *type = column->type;
        const void *fallback = table->kind->properties[column->source].default_value;
        fallback = fallback ? fallback : keel_state_default(load->ctx->state, type);
        KEEL_TRY(keel_type_check_default(type));
        unsigned char *values =
            keel_allocate(table->allocator, load->count, type->size, type->align);
        if (!values)
            return KEEL_ERROR_MEMORY;
        load->properties[column->source].values = values;
        for (size_t row = 0; row < load->count; row++)
            keel_value_construct(type, fallback, values + row * type->size);
        load->properties[column->source].first_column = i + 1;
    }
    return KEEL_OK;
}

static keel_status refuse_width(const keel_csv_row *row, size_t width)
{
    char quote[KEEL_CSV_QUOTE_SIZE];
    if (row->filled > width)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "the row has %zu cells, but the header has %zu: put a cell that contains "
                         "the delimiter in quotes",
                         row->filled, width);
    if (row->cells.count == 1)
        return KEEL_FAIL(
            KEEL_ERROR_FORMAT,
            "the row is just '%s', but the header has %zu cells: separate its cells as "
            "the header does, or start a note with #",
            keel_csv_quote(keel_csv_cell_text(row, 0), quote), width);
    return KEEL_FAIL(
        KEEL_ERROR_FORMAT,
        "the row has %zu of the header's %zu cells: leave a cell empty, but keep its delimiter",
        row->cells.count, width);
}

/* Whether the row has the header's names in another order or case, as when files were joined. Text
 * columns would silently accept it, and misread the rows below it. */
static bool is_other_header(const keel_csv_table *table, const keel_csv_row *row)
{
    for (size_t i = 0; i < row->filled; i++) {
        const char *text = keel_csv_cell_text(row, i);
        size_t same = 0;
        while (same < table->header.filled &&
               !keel_csv_same_word(text, keel_csv_cell_text(&table->header, same)))
            same++;
        if (same == table->header.filled || (!*text && same != i))
            return false;
    }
    return row->filled > 1 && row->filled == table->header.filled;
}

static keel_status check_shape(keel_csv_loader *load, bool last)
{
    keel_csv_table *table = &load->table;
    const keel_csv_row *row = &load->row;
    size_t width = table->columns.count;
    if (row->filled > width || row->cells.count < width)
        return keel_csv_fail_at(table, refuse_width(row, width), row->line,
                                (row->filled > width ? width : row->cells.count) + 1);
    if (is_other_header(table, row))
        return keel_csv_fail_at(table,
                                KEEL_FAIL(KEEL_ERROR_FORMAT,
                                          "it looks like a header, but differs from that on line "
                                          "%zu: give all rows one header",
                                          table->header.line),
                                row->line, 0);
    const char *first = keel_csv_cell_text(row, 0);
    if (last && (keel_csv_same_word(first, "total") || keel_csv_same_word(first, "totals") ||
                 keel_csv_same_word(first, "sum") || keel_csv_same_word(first, "grand total")))
        return keel_csv_fail_at(
            table, KEEL_FAIL(KEEL_ERROR_FORMAT, "the last row looks like a total: remove it"),
            row->line, 1);
    return KEEL_OK;
}

static keel_status read_wide_id(const keel_csv_loader *load, keel_csv_column column, char *text,
                                unsigned char *value)
{
    keel_field field = *column.field;
    field.scalar = keel_csv_is_negative(text) ? KEEL_SCALAR_I64 : KEEL_SCALAR_U64;
    column.field = &field;
    return keel_csv_read_cell(&column, &load->table.mark, text, value);
}

static keel_status read_cell(keel_csv_loader *load, const keel_csv_column *column, char *text,
                             size_t number)
{
    const keel_kind *kind = load->table.kind;
    bool empty = keel_csv_is_empty(&load->table, text);
    if (empty && *text && kind->properties[column->source].required)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "'%s' stands for a missing value, but every '%s' needs one", text,
                         kind->type->name);
    if (empty && kind->properties[column->source].required)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "it is empty, but every '%s' needs it",
                         kind->type->name);
    if (empty)
        return KEEL_OK;
    unsigned char *value = load->properties[column->source].values + number * column->type->size;
    keel_status status = column->source < load->wide_id_count
                             ? read_wide_id(load, *column, text, value)
                             : keel_csv_read_cell(column, &load->table.mark, text, value);
    if (status == KEEL_OK && column->field->scalar == KEEL_SCALAR_ENTITY) {
        keel_entity entity;
        memcpy(&entity, value + keel_csv_offset(column), sizeof entity);
        if (entity.bits && !keel_entities_has(&load->ctx->state->entities, entity))
            status = KEEL_FAIL(KEEL_ERROR_FORMAT, "is not the handle of an entity of this world");
    }
    if (status == KEEL_OK)
        return status;
    if (kind->properties[column->source].required && keel_csv_means_missing(text))
        keel_error_set(status, "stands for a missing value, but every '%s' needs one",
                       kind->type->name);
    char quote[KEEL_CSV_QUOTE_SIZE];
    return keel_error_set(status, "'%s' %s", keel_csv_quote(text, quote), keel_error_message());
}

static keel_status read_row(keel_csv_loader *load, size_t number)
{
    keel_csv_table *table = &load->table;
    const keel_csv_row *row = &load->row;
    KEEL_TRY(check_shape(load, number + 1 == load->count));
    for (size_t i = 0; i < table->columns.count; i++) {
        const keel_csv_column *column = table->columns.items[i];
        if (column && read_cell(load, column, keel_csv_cell_text(row, i), number) != KEEL_OK)
            return keel_csv_fail_at(table, KEEL_ERROR_FORMAT, row->cells.items[i].line, i + 1);
    }
    for (size_t i = 0; table->desc->check && i < table->kind->property_count; i++) {
        const keel_type *type = table->kind->properties[i].type;
        size_t column = load->properties[i].first_column;
        if (!column)
            continue;
        keel_value value = {type, load->properties[i].values + number * type->size};
        keel_error_mark before = keel_error_tell();
        keel_status status = keel_callback_result(
            before, table->desc->check(table->desc->user, value), "the value's check");
        if (status != KEEL_OK)
            return keel_csv_fail_at(table, status, row->cells.items[column - 1].line, column);
    }
    return KEEL_OK;
}

static keel_status read_rows(keel_csv_loader *load)
{
    const keel_csv_row *row = &load->row;
    keel_csv_place place = load->table.body;
    for (size_t number = 0;; number++) {
        bool found;
        keel_status status = next_row(load, &place, &found);
        if (status == KEEL_ERROR_FORMAT)
            return keel_csv_fail_at(&load->table, status,
                                    row->cells.items[row->cells.count - 1].line, row->cells.count);
        if (!found)
            return status;
        KEEL_TRY(read_row(load, number));
        if (load->take_row)
            KEEL_TRY(load->take_row(load, number));
    }
}

keel_status keel_csv_parse(keel_csv_loader *load)
{
    keel_bytes buffer = {0};
    keel_csv_place start;
    keel_access_mode mode = keel_ctx_suspend(load->ctx);
    keel_status status = keel_csv_decode(load->table.desc, load->table.allocator, &buffer, &start);
    if (status == KEEL_OK)
        status = keel_csv_find_header(&load->table, start);
    if (status == KEEL_OK)
        status = count_rows_and_find_mark(load);
    if (status == KEEL_OK)
        status = make_columns(load);
    if (status == KEEL_OK)
        status = read_rows(load);
    load->ctx->mode = mode;
    KEEL_ARRAY_RELEASE(load->table.allocator, &buffer);
    if (status != KEEL_OK && load->table.desc->path)
        keel_error_set(status, "%.300s: %s", load->table.desc->path, keel_error_message());
    if (status == KEEL_ERROR_MEMORY || status == KEEL_ERROR_TYPE || status == KEEL_ERROR_LIMIT)
        keel_ctx_record(load->ctx);
    return keel_world_keep(load->ctx, status);
}

static keel_status spawn(keel_csv_loader *load)
{
    keel_csv_table *table = &load->table;
    keel_value columns[KEEL_MAX_PROPERTIES];
    size_t column_count = 0;
    for (size_t i = 0; i < table->kind->property_count; i++)
        if (load->properties[i].values)
            columns[column_count++] =
                (keel_value){table->kind->properties[i].type, load->properties[i].values};
    keel_entity *entities = NULL;
    if (table->desc->loaded) {
        entities = KEEL_NEW(table->allocator, keel_entity, load->count);
        if (!entities)
            return keel_ctx_record(load->ctx);
    }
    keel_status status =
        keel_kind_spawn_many(load->ctx, table->kind, load->count, columns, column_count, entities);
    if (status == KEEL_OK) {
        table->outcome.rows = load->count;
        if (table->desc->loaded)
            table->desc->loaded(table->desc->user, entities, load->count);
    }
    KEEL_FREE(table->allocator, keel_entity, entities, load->count);
    return status;
}

keel_status keel_csv_read_load_desc(keel_csv_load_desc *ours, const keel_csv_load_desc *desc)
{
    KEEL_TRY(KEEL_DESC_READ(keel_csv_load_desc, user, ours, desc));
    if (!ours->path == !ours->bytes)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "loading CSV needs either a path or bytes");
    if ((unsigned)ours->encoding > KEEL_CSV_WINDOWS_1252 ||
        (unsigned)ours->extras > KEEL_CSV_REFUSE_EXTRAS)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "keel_csv_load_desc has an unknown encoding or extras");
    for (size_t i = 0; i < ours->source_count; i++)
        if (!ours->sources || !ours->sources[i].property || !ours->sources[i].column)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "source %zu needs a property and a column", i);
    return keel_csv_check_form(ours->delimiter, ours->decimal, ours->labels, ours->label_count);
}

void keel_csv_loader_release(keel_csv_loader *load)
{
    const keel_kind *kind = load->table.kind;
    for (size_t i = 0; i < kind->property_count; i++) {
        const keel_type *type = kind->properties[i].type;
        unsigned char *values = load->properties[i].values;
        if (values && type->hooks->move)
            keel_values_destroy(&keel_type_record_of(type)->hooks, values, load->count, type->size);
        keel_release(load->table.allocator, values, load->count, type->size, type->align);
    }
    keel_csv_row_release(&load->row, load->table.allocator);
    keel_csv_table_release(&load->table);
}

keel_status keel_csv_load(keel_ctx *ctx, const keel_kind *kind, const keel_csv_load_desc *desc,
                          keel_csv_outcome *outcome)
{
    if (outcome)
        *outcome = (keel_csv_outcome){0};
    keel_csv_load_desc ours;
    KEEL_TRY(keel_ctx_check(ctx));
    KEEL_TRY_IN(ctx, keel_csv_read_load_desc(&ours, desc));
    kind = keel_kind_register(kind);
    if (!kind)
        return keel_ctx_record(ctx);
    /* Entity fields are checked against the entity table, which a system may read here only if it
     * declares `creates`. */
    if (ctx->mode != KEEL_MODE_ALL && !ctx->declared->creates)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS, "cannot load CSV: declare `creates`");

    /* A copy, as `loaded` may do anything with the world. */
    const keel_allocator allocator = ctx->state->allocator;
    keel_csv_loader load = {.ctx = ctx,
                            .table = {.desc = &ours, .kind = kind, .allocator = &allocator}};
    keel_status status = keel_csv_parse(&load);
    if (status == KEEL_OK)
        status = spawn(&load);
    keel_csv_loader_release(&load);
    if (outcome)
        *outcome = load.table.outcome;
    return status;
}
