/* An ensemble's tables. For each table, a run sends a `table_sizes` and then the text of its
 * rows. */
#include "study/tables.h"

#include "base/map.h"
#include "csv/periodic.h"
#include "study/parameters.h"
#include "types/path.h"

typedef struct table_sizes {
    uint64_t header_size; /* The text starts with the header. */
    uint64_t size;
} table_sizes;

/* ---- The ensemble's tables ---- */

keel_status keel_tables_describe(keel_tables *tables, const keel_allocator *allocator,
                                 const keel_ensemble_desc *desc)
{
    tables->allocator = *allocator;
    if (desc->table_count > KEEL_MAX_TABLES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "an ensemble has at most %d tables, not %zu",
                         KEEL_MAX_TABLES, desc->table_count);
    if (desc->table_count && !desc->tables)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "table_count is %zu, but tables is null",
                         desc->table_count);
    if (desc->tables && !desc->table_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "tables is set, but table_count is 0");
    for (size_t i = 0; i < desc->table_count; i++) {
        keel_merged_table table = {.writer = NULL};
        keel_status status = keel_csv_writer_read_desc(&table.form, desc->tables[i]);
        if (status != KEEL_OK)
            return keel_error_set(status, "table %zu: %s", i, keel_error_message());
        for (size_t other = 0; table.form.path && other < i; other++) {
            const char *path = tables->list.items[other].form.path;
            if (path && strcmp(path, table.form.path) == 0)
                return KEEL_FAIL(KEEL_ERROR_CONFLICT, "tables %zu and %zu are both '%.300s'", other,
                                 i, path);
        }
        if (!table.form.allocator)
            table.form.allocator = &tables->allocator;
        if (!KEEL_ARRAY_PUSH(allocator, &tables->list, table))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

uint64_t keel_tables_hash(const keel_tables *tables)
{
    uint64_t hash = tables->list.count;
    for (size_t i = 0; i < tables->list.count; i++) {
        const keel_csv_writer_desc *form = &tables->list.items[i].form;
        const char marks[] = {form->delimiter, form->decimal, (char)form->byte_order_mark,
                              (char)form->upper_case_booleans};
        hash = keel_hash_bytes(marks, sizeof marks, hash);
        for (size_t field = 0; field < form->label_count; field++)
            for (size_t word = 0; word < form->labels[field].count; word++)
                hash = keel_hash_bytes(form->labels[field].names[word],
                                       strlen(form->labels[field].names[word]), hash);
    }
    return hash;
}

keel_status keel_tables_open(keel_tables *tables)
{
    for (size_t i = 0; i < tables->list.count; i++) {
        keel_merged_table *table = &tables->list.items[i];
        if (!table->writer)
            table->writer = keel_csv_writer_open(&table->form);
        if (!table->writer)
            return keel_error_status();
    }
    return KEEL_OK;
}

static keel_status refuse_header(const keel_merged_table *table, size_t number,
                                 const unsigned char *header, size_t size)
{
    enum {
        SHOWN = 200
    };
    size_t first = table->header.count;
    return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                     "it gives table %zu the columns '%.*s', but an earlier run gave it '%.*s'",
                     number, size < SHOWN ? (int)size - 1 : SHOWN, (const char *)header,
                     first < SHOWN ? (int)first - 1 : SHOWN, (const char *)table->header.items);
}

static keel_status refuse_rows(void)
{
    return KEEL_FAIL(KEEL_ERROR_FORMAT,
                     "these are not the rows that keel_ensemble_run_one() gave for these tables");
}

/* Finds each table's sizes and text, and makes room for the first header. */
static keel_status prepare(keel_tables *tables, const unsigned char *rows, size_t size,
                           table_sizes *sizes, const unsigned char **texts)
{
    for (size_t i = 0; i < tables->list.count; i++) {
        keel_merged_table *table = &tables->list.items[i];
        if (!table->writer)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "call keel_ensemble_open_tables() first");
        if (!rows || size < sizeof *sizes)
            return refuse_rows();
        memcpy(&sizes[i], rows, sizeof *sizes);
        size -= sizeof *sizes;
        if (sizes[i].size > size || sizes[i].header_size > sizes[i].size ||
            !sizes[i].header_size != !sizes[i].size)
            return refuse_rows();
        texts[i] = rows + sizeof *sizes;
        rows = texts[i] + (size_t)sizes[i].size;
        size -= (size_t)sizes[i].size;

        size_t header = (size_t)sizes[i].header_size;
        if (header && table->header.count &&
            (header != table->header.count || memcmp(texts[i], table->header.items, header) != 0))
            return refuse_header(table, i, texts[i], header);
        if (!KEEL_ARRAY_RESERVE(&tables->allocator, &table->header, header))
            return KEEL_ERROR_MEMORY;
    }
    return size ? refuse_rows() : KEEL_OK;
}

keel_status keel_tables_append(keel_tables *tables, const void *rows, size_t size)
{
    table_sizes sizes[KEEL_MAX_TABLES] = {{0}};
    const unsigned char *texts[KEEL_MAX_TABLES] = {0};
    KEEL_TRY(prepare(tables, rows, size, sizes, texts));
    for (size_t i = 0; i < tables->list.count; i++) {
        keel_merged_table *table = &tables->list.items[i];
        if (!sizes[i].size)
            continue;
        size_t written = table->header.count;
        table->header.count = (size_t)sizes[i].header_size;
        memcpy(table->header.items, texts[i], table->header.count);
        KEEL_TRY(keel_csv_writer_write_text(table->writer, texts[i] + written,
                                            (size_t)sizes[i].size - written));
    }
    return KEEL_OK;
}

keel_status keel_tables_close(keel_tables *tables)
{
    keel_error first = {.status = KEEL_OK};
    for (size_t i = 0; i < tables->list.count; i++) {
        keel_merged_table *table = &tables->list.items[i];
        if (keel_csv_writer_close(table->writer) != KEEL_OK && first.status == KEEL_OK)
            keel_error_save(&first);
        KEEL_ARRAY_RELEASE(&tables->allocator, &table->header);
    }
    KEEL_ARRAY_RELEASE(&tables->allocator, &tables->list);
    return first.status == KEEL_OK ? KEEL_OK : keel_error_raise(&first);
}

/* ---- One run's tables ---- */

static keel_status lead_with_number(keel_csv_writer *writer, const char *name, uint64_t number)
{
    static const keel_field field = {"value", KEEL_SCALAR_U64, 0, 1};
    static const keel_type type = {.fields = &field, .field_count = 1};
    return keel_csv_writer_add_prefix(writer, name,
                                      (keel_csv_column){.type = &type, .field = &field}, &number);
}

static keel_status lead_with_values(keel_csv_writer *writer, const keel_parameters *parameters,
                                    const unsigned char *block)
{
    for (size_t i = 0; i < parameters->varied.count; i++) {
        const keel_varied *varied = &parameters->varied.items[i];
        keel_csv_column column = {.type = varied->path.type, .field = varied->path.node->fields};
        column.element =
            (varied->path.offset - column.field->offset) / KEEL_SCALAR_SIZE(varied->path.scalar);
        column.labels = keel_csv_find_labels(writer->desc.labels, writer->desc.label_count,
                                             column.type, column.field);
        KEEL_TRY(keel_csv_writer_add_prefix(writer, keel_path_describe(&varied->path).text, column,
                                            block + varied->offset));
    }
    return KEEL_OK;
}

static keel_status lead(keel_csv_writer *writer, const keel_parameters *parameters, size_t scenario,
                        size_t replicate)
{
    if (!parameters)
        return lead_with_number(writer, "run", replicate);
    KEEL_TRY(lead_with_number(writer, "scenario", scenario));
    KEEL_TRY(lead_with_number(writer, "run", replicate));
    unsigned char *block = keel_scenario_create(parameters, scenario);
    keel_status status = block ? lead_with_values(writer, parameters, block) : KEEL_ERROR_MEMORY;
    keel_scenario_destroy(parameters, block);
    return status;
}

keel_status keel_run_tables_open(keel_run_tables *run, const keel_tables *tables,
                                 const keel_parameters *parameters, size_t scenario,
                                 size_t replicate)
{
    while (run->count < tables->list.count) {
        keel_csv_writer *writer =
            keel_csv_writer_create_in_memory(&tables->list.items[run->count].form);
        if (!writer)
            return keel_error_status();
        run->writers[run->count++] = writer;
        KEEL_TRY(lead(writer, parameters, scenario, replicate));
    }
    return KEEL_OK;
}

static keel_status pass_on(const void *bytes, size_t size, keel_write_fn write, void *user)
{
    keel_error_mark before = keel_error_tell();
    return size ? keel_callback_result(before, write(user, bytes, size), "passing on the rows")
                : KEEL_OK;
}

keel_status keel_run_tables_send(const keel_run_tables *run, keel_write_fn write, void *user)
{
    for (size_t i = 0; i < run->count; i++) {
        KEEL_TRY(keel_periodic_tables_end(run->writers[i]));
        KEEL_TRY(keel_csv_writer_flush(run->writers[i]));
    }
    for (size_t i = 0; i < run->count; i++) {
        const keel_csv_writer *writer = run->writers[i];
        KEEL_TRY(pass_on(&(table_sizes){writer->header_size, writer->text.count},
                         sizeof(table_sizes), write, user));
        KEEL_TRY(pass_on(writer->text.items, writer->text.count, write, user));
    }
    return KEEL_OK;
}

/* A failed run may leave a writer attached to the periodic tallies of a world that the run
 * created. */
void keel_run_tables_close(keel_run_tables *run)
{
    keel_error reason;
    while (run->count) {
        keel_csv_writer *writer = run->writers[--run->count];
        if (writer->periodic) {
            keel_error_save(&reason);
            (void)keel_periodic_tables_end(writer);
            keel_error_raise(&reason);
        }
        keel_csv_writer_release(writer);
    }
}
