/* The columns and rows of a table of tallies. */
#include "csv/tallies.h"

#include "base/sort.h"
#include "csv/strata.h"

enum {
    TIME_COLUMN,
    NAME_COLUMN,
    FIRST_KEY_COLUMN
};

static const keel_field time_field = {"value", KEEL_SCALAR_F64, 0, 1};
static const keel_field name_field = {"value", KEEL_SCALAR_CHAR, 0, KEEL_MAX_NAME};
static const keel_field count_field = {"value", KEEL_SCALAR_U64, 0, 1};
static const keel_type time_type = {.name = "time", .scalar = KEEL_SCALAR_F64};
static const keel_type name_type = {.name = "tally", .scalar = KEEL_SCALAR_CHAR};
static const keel_type count_type = {.name = "count", .scalar = KEEL_SCALAR_U64};

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(keel_tally *const *)a)->name, (*(keel_tally *const *)b)->name);
}

static keel_status choose_tallies(keel_tally_table *table, keel_ctx *ctx,
                                  const keel_csv_tallies_desc *desc)
{
    if (desc->tally_count && !desc->tallies)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "tally_count is %zu, but tallies is null",
                         desc->tally_count);
    const keel_properties *all = keel_properties_of(ctx->state);
    size_t most = all ? all->tallies.count : 0;
    size_t count = desc->tallies ? desc->tally_count : most;
    if (!most)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the world has no tallies to write: create them before this call");
    if (!count || count > most)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "cannot write %zu tallies of a world that has %zu",
                         count, most);
    if (!KEEL_ARRAY_RESERVE(&table->writer->allocator, &table->tallies, count))
        return KEEL_ERROR_MEMORY;
    keel_tally **chosen = table->tallies.items;
    for (size_t i = 0; i < count; i++) {
        chosen[i] = desc->tallies ? desc->tallies[i] : all->tallies.items[i];
        KEEL_TRY(keel_tally_open(ctx, chosen[i]));
    }
    keel_sort_in_place((void *)chosen, count, sizeof(keel_tally *), compare_names);
    for (size_t i = 1; i < count; i++)
        if (chosen[i] == chosen[i - 1])
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "tally '%s' is listed twice", chosen[i]->name);
    if (desc->tallies)
        memcpy((void *)chosen, (const void *)desc->tallies, count * sizeof(keel_tally *));
    table->tallies.count = count;
    return KEEL_OK;
}

static keel_status add_column(keel_tally_table *table, keel_csv_column column)
{
    column.source = table->columns.count;
    if (table->writer->prefix_count + column.source >= KEEL_MAX_CSV_COLUMNS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "with '%s' the table has more than %d columns",
                         column.type->name, KEEL_MAX_CSV_COLUMNS);
    return KEEL_ARRAY_PUSH(&table->writer->allocator, &table->columns, column) ? KEEL_OK
                                                                               : KEEL_ERROR_MEMORY;
}

static bool shows(const keel_csv_column *column, const keel_tally *tally, keel_key_part part)
{
    return column->type == keel_tally_type(tally, part.slot) &&
           column->field->offset == part.offset;
}

/* A tally's keys are whole fields, so a field's first part stands for it. */
static keel_status add_key_columns(keel_tally_table *table, const keel_tally *tally,
                                   keel_key_part part)
{
    keel_csv_column column = keel_csv_column_of_part(table->writer, tally, part);
    if (!column.field)
        return keel_csv_refuse_fieldless(column.type);
    bool known = column.field->offset != part.offset;
    for (size_t i = FIRST_KEY_COLUMN; !known && i < table->columns.count; i++)
        known = shows(&table->columns.items[i], tally, part);
    for (; !known && column.element < keel_csv_width(column.field); column.element++)
        KEEL_TRY(add_column(table, column));
    return KEEL_OK;
}

keel_status keel_tally_table_make(keel_tally_table *table, keel_csv_writer *writer, keel_ctx *ctx,
                                  const keel_csv_tallies_desc *desc)
{
    *table = (keel_tally_table){.writer = writer, .zeros = desc->zeros};
    KEEL_TRY(choose_tallies(table, ctx, desc));
    KEEL_TRY(add_column(table, (keel_csv_column){.type = &time_type, .field = &time_field}));
    KEEL_TRY(add_column(table, (keel_csv_column){.type = &name_type, .field = &name_field}));
    for (size_t i = 0; i < table->tallies.count; i++) {
        const keel_tally *tally = table->tallies.items[i];
        for (size_t k = 0; k < tally->layout.part_count; k++)
            KEEL_TRY(add_key_columns(table, tally, tally->layout.parts[k]));
        if (table->zeros)
            KEEL_TRY(keel_strata_check(writer, tally));
    }
    KEEL_TRY(add_column(table, (keel_csv_column){.type = &count_type, .field = &count_field}));
    return keel_csv_writer_set_columns(writer, table->columns.items, table->columns.count);
}

void keel_tally_table_release(keel_tally_table *table)
{
    KEEL_ARRAY_RELEASE(&table->writer->allocator, &table->tallies);
    KEEL_ARRAY_RELEASE(&table->writer->allocator, &table->columns);
}

/* The state of writing one tally's rows. */
typedef struct tally_output {
    keel_csv_writer *writer;
    keel_tally_rows rows;
    keel_strata strata; /* The keys that get a row even if their count is 0. */
    char name[KEEL_MAX_NAME + 1];
    uint64_t count;
} tally_output;

static void point_cells(const keel_tally_table *table, tally_output *out, const double *time)
{
    const keel_tally *tally = out->rows.tally;
    keel_value *cells = table->writer->row.items;
    size_t last = table->columns.count - 1;
    memcpy(out->name, tally->name, strlen(tally->name) + 1);
    cells[TIME_COLUMN].data = time;
    cells[NAME_COLUMN].data = out->name;
    cells[last].data = &out->count;
    for (size_t i = FIRST_KEY_COLUMN; i < last; i++) {
        cells[i].data = NULL;
        for (size_t k = 0; k < tally->layout.part_count; k++)
            if (shows(&table->columns.items[i], tally, tally->layout.parts[k]))
                cells[i].data = out->rows.values[tally->layout.parts[k].slot];
    }
}

static keel_status put_rows(tally_output *out)
{
    uint64_t count = 0;
    const uint64_t *counted = keel_tally_rows_next(&out->rows, &count);
    while (counted || out->strata.left) {
        int order = !counted ? 1
                    : !out->strata.left
                        ? -1
                        : keel_tally_compare_keys(out->rows.tally, counted, out->strata.key);
        keel_tally_rows_show(&out->rows, order <= 0 ? counted : out->strata.key);
        out->count = order <= 0 ? count : 0;
        KEEL_TRY(keel_csv_writer_put_row(out->writer));
        if (order <= 0)
            counted = keel_tally_rows_next(&out->rows, &count);
        if (order >= 0)
            keel_strata_advance(&out->strata);
    }
    return KEEL_OK;
}

static keel_status write_tally(const keel_tally_table *table, keel_ctx *ctx,
                               const keel_tally *tally, double time, bool zeros)
{
    tally_output out;
    out.writer = table->writer;
    out.strata.left = false;
    KEEL_TRY(keel_tally_rows_start(&out.rows, ctx, tally));
    if (zeros)
        KEEL_TRY(keel_strata_start(&out.strata, table->writer, ctx, tally));
    point_cells(table, &out, &time);
    /* The rows point into the world, which the write function must leave as it is. */
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_status status = put_rows(&out);
    ctx->mode = mode;
    return status;
}

keel_status keel_tally_table_write(const keel_tally_table *table, keel_ctx *ctx, double time,
                                   bool before)
{
    KEEL_TRY(
        keel_csv_writer_set_columns(table->writer, table->columns.items, table->columns.count));
    keel_status status = KEEL_OK;
    for (size_t i = 0; status == KEEL_OK && i < table->tallies.count; i++) {
        const keel_tally *tally = table->tallies.items[i];
        keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
        if (!before || tally->counted != KEEL_COUNTED_MEMBERS)
            status = write_tally(table, ctx, tally, time,
                                 !before && (table->zeros || !tally->keys.width));
        keel_arena_rewind(&ctx->scratch, mark);
    }
    return status;
}
