/* The CSV tables of an ensemble. Each run writes a whole table of its own in memory. Its rows are
 * sent as bytes to the thread or process that appends them to the ensemble's table. */
#ifndef KEEL_SRC_STUDY_TABLES_H
#define KEEL_SRC_STUDY_TABLES_H

#include "base/array.h"

#include <keel/ensemble.h>

typedef struct keel_merged_table {
    keel_csv_writer_desc form; /* Validated, with the defaults filled in. */
    keel_csv_writer *writer;   /* Null until it is opened. */
    keel_bytes header;         /* Empty until a run has written to it. */
} keel_merged_table;

/* A zeroed one has no tables. */
typedef struct keel_tables {
    keel_allocator allocator;
    KEEL_ARRAY(keel_merged_table) list;
} keel_tables;

/* Checks and copies the descriptors of the tables, and touches no file. */
keel_status keel_tables_describe(keel_tables *tables, const keel_allocator *allocator,
                                 const keel_ensemble_desc *desc);

/* A hash of all the options that affect how a value is written. */
uint64_t keel_tables_hash(const keel_tables *tables);

keel_status keel_tables_open(keel_tables *tables);

/* Takes what keel_run_tables_send() wrote. A refusal leaves every table as it was. */
keel_status keel_tables_append(keel_tables *tables, const void *rows, size_t size);

/* Returns the first failure of any writer. */
keel_status keel_tables_close(keel_tables *tables);

/* The writers of one run. A zeroed one has none. */
typedef struct keel_run_tables {
    size_t count;
    keel_csv_writer *writers[KEEL_MAX_TABLES];
} keel_run_tables;

/* `parameters` may be null. Whatever it returns, keel_run_tables_close() must follow. */
keel_status keel_run_tables_open(keel_run_tables *run, const keel_tables *tables,
                                 const keel_parameters *parameters, size_t scenario,
                                 size_t replicate);

/* Sends everything that the writers hold, unless a write to one of them has failed. */
keel_status keel_run_tables_send(const keel_run_tables *run, keel_write_fn write, void *user);

void keel_run_tables_close(keel_run_tables *run);

#endif
