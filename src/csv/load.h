/* Reading a CSV file's rows into a column of values for each property of a kind. */
#ifndef KEEL_SRC_CSV_LOAD_H
#define KEEL_SRC_CSV_LOAD_H

#include "csv/header.h"

#include <keel/world.h>

typedef struct keel_csv_loader {
    keel_ctx *ctx;
    keel_csv_table table;
    keel_csv_row row;
    size_t count;
    /* Optional. Called for each row, counted from 0, once its values are stored. The world is
     * suspended. */
    keel_status (*take_row)(struct keel_csv_loader *load, size_t number);
    /* The first `wide_id_count` properties are 64-bit ids, which accept both signed and unsigned
     * 64-bit numbers. */
    size_t wide_id_count;
    /* One for each property of the kind. `values` is null if the file has no column for it. */
    struct {
        unsigned char *values;
        size_t first_column; /* From 1. */
    } properties[KEEL_MAX_PROPERTIES];
} keel_csv_loader;

/* Copies and checks a program's descriptor. */
keel_status keel_csv_read_load_desc(keel_csv_load_desc *ours, const keel_csv_load_desc *desc);

/* Reads the file into the loader. Set `ctx` first, and the table's `desc`, `kind` and `allocator`.
 */
keel_status keel_csv_parse(keel_csv_loader *load);

void keel_csv_loader_release(keel_csv_loader *load);

#endif
