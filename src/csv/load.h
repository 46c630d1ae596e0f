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
    /* Optional. Sees each row, counted from 0, once its values are in. The world is suspended. */
    keel_status (*take_row)(struct keel_csv_loader *load, size_t number);
    /* This many first properties are 64-bit ids, which take the bits of a number of either sign. */
    size_t wide_id_count;
    /* By property. Those that the file has a column for have values. */
    struct {
        unsigned char *values;
        size_t first_column; /* From 1. */
    } properties[KEEL_MAX_PROPERTIES];
} keel_csv_loader;

/* Copies and checks a program's descriptor. */
keel_status keel_csv_read_load_desc(keel_csv_load_desc *ours, const keel_csv_load_desc *desc);

/* Fills a loader from its context, and its table's descriptor, kind and allocator. */
keel_status keel_csv_parse(keel_csv_loader *load);

void keel_csv_loader_release(keel_csv_loader *load);

#endif
