/* Listing the strata of a tally, for the rows whose count is 0. */
#include "csv/strata.h"

#include "base/sort.h"

keel_csv_column keel_csv_column_of_part(const keel_csv_writer *writer, const keel_tally *tally,
                                        keel_key_part part)
{
    keel_csv_column column = {.type = keel_tally_type(tally, part.slot)};
    if (!column.type->field_count)
        return column;
    size_t place = 0;
    while (place + 1 < column.type->field_count &&
           column.type->fields[place + 1].offset <= part.offset)
        place++;
    column.field = &column.type->fields[place];
    /* A key on a property's old value uses the writer's labels for that property. */
    const keel_type *property = tally->layout.storages[part.slot]->type;
    column.labels = keel_csv_find_labels(writer->desc.labels, writer->desc.label_count, property,
                                         &property->fields[place]);
    return column;
}

static size_t count_values(const keel_csv_column *column, keel_key_part part)
{
    if (part.scalar == KEEL_SCALAR_BOOL)
        return 2;
    size_t count = 0;
    while (keel_csv_label(column, count).name)
        count++;
    return count;
}

keel_status keel_strata_check(const keel_csv_writer *writer, const keel_tally *tally)
{
    size_t total = 1;
    for (size_t i = 0; i < tally->layout.part_count; i++) {
        keel_csv_column column = keel_csv_column_of_part(writer, tally, tally->layout.parts[i]);
        size_t count = count_values(&column, tally->layout.parts[i]);
        if (!count) {
            char name[KEEL_CSV_NAME_SIZE];
            keel_csv_column_name(&column, true, !column.type->scalar, name);
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "the empty strata of tally '%s' cannot be listed, as %s is no boolean "
                             "and has no labels: declare them with KEEL_ENUM()",
                             tally->name, name);
        }
        if (count > KEEL_MAX_CSV_STRATA / total)
            return KEEL_FAIL(KEEL_ERROR_LIMIT,
                             "tally '%s' has more than %d strata: write it without zeros",
                             tally->name, KEEL_MAX_CSV_STRATA);
        total *= count;
    }
    return KEEL_OK;
}

static int compare_words(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Two labels may share a value, and a writer may have labels for more values than a field holds. */
static keel_status list_words(keel_part_words *words, keel_ctx *ctx, const keel_csv_column *column,
                              keel_key_part part)
{
    size_t total = count_values(column, part);
    uint64_t *items = keel_arena_take(&ctx->scratch, &ctx->state->allocator, total * sizeof *items);
    if (!items)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < total; i++) {
        int64_t value =
            part.scalar == KEEL_SCALAR_BOOL ? (int64_t)i : keel_csv_label(column, i).value;
        items[i] =
            ((uint64_t)value & UINT64_MAX >> (64 - 8 * part.size)) ^ keel_key_part_bias(part);
        if (column->labels && !keel_scalar_holds((keel_scalar)part.scalar, i, false))
            total = i;
    }
    keel_sort_in_place(items, total, sizeof *items, compare_words);
    *words = (keel_part_words){.items = items};
    for (size_t i = 0; i < total; i++)
        if (!i || items[i] != items[i - 1])
            items[words->count++] = items[i];
    return KEEL_OK;
}

/* Whether the key has the same old and new value. A tally of changes never counts such a key. */
static bool is_no_change(const keel_strata *strata)
{
    const keel_layout *layout = &strata->tally->layout;
    size_t alike = 0;
    for (size_t i = 0; layout->old_slot && i < strata->tally->counted_parts; i++)
        for (size_t k = i + 1; k < layout->part_count; k++)
            alike +=
                layout->storages[layout->parts[k].slot] == layout->storages[layout->old_slot] &&
                layout->parts[k].offset == layout->parts[i].offset &&
                strata->key[k] == strata->key[i];
    return alike && alike == strata->tally->counted_parts;
}

static bool step(keel_strata *strata)
{
    for (size_t i = strata->tally->layout.part_count; i-- > 0;) {
        keel_part_words *words = &strata->parts[i];
        words->place = (words->place + 1) % words->count;
        strata->key[i] = words->items[words->place];
        if (words->place)
            return true;
    }
    return false;
}

void keel_strata_advance(keel_strata *strata)
{
    do
        strata->left = step(strata);
    while (strata->left && is_no_change(strata));
}

keel_status keel_strata_start(keel_strata *strata, const keel_csv_writer *writer, keel_ctx *ctx,
                              const keel_tally *tally)
{
    strata->tally = tally;
    strata->left = true;
    for (size_t i = 0; i < tally->layout.part_count; i++) {
        keel_csv_column column = keel_csv_column_of_part(writer, tally, tally->layout.parts[i]);
        KEEL_TRY(list_words(&strata->parts[i], ctx, &column, tally->layout.parts[i]));
        strata->key[i] = strata->parts[i].items[0];
    }
    if (is_no_change(strata))
        keel_strata_advance(strata);
    return KEEL_OK;
}
