/** @file
 * CSV files: views, series and tallies out, populations in. Both go by the types' fields, and
 * neither depends on the locale. */
#ifndef KEEL_CSV_H
#define KEEL_CSV_H

#include <keel/view.h>

KEEL_BEGIN_C_

#define KEEL_MAX_CSV_COLUMNS 65536  /**< Columns of one file. */
#define KEEL_MAX_CSV_STRATA 1048576 /**< Strata of a tally that is written with zeros. */

struct keel_kind;
struct keel_tally;

/** Words for the values 0, 1, 2 and so on of an integer field, such as an enum's. */
typedef struct keel_csv_labels {
    const keel_type *type;    /**< The type that has the field. */
    const char *field;        /**< The field's name; null if the type has only one. */
    const char *const *names; /**< The word for each value. */
    size_t count;             /**< How many. */
} keel_csv_labels;

/** Writes one table. One thread at a time uses it. */
typedef struct keel_csv_writer keel_csv_writer;

/** Where a table goes, and in what form. Set `path` or `write`. */
typedef struct keel_csv_writer_desc {
    size_t struct_size;              /**< As in every descriptor. */
    const char *path;                /**< A file to create or replace. */
    keel_write_fn write;             /**< A function that receives the text. */
    void *user;                      /**< Passed to `write`. */
    char delimiter;                  /**< A comma, semicolon, tab or `|`; 0 means a comma. */
    char decimal;                    /**< A point or a comma; 0 means a point. */
    bool byte_order_mark;            /**< Starts with the mark by which Excel recognises UTF-8. */
    const keel_csv_labels *labels;   /**< Words to write for numbers. They outlive the writer. */
    size_t label_count;              /**< How many fields have them. */
    const keel_allocator *allocator; /**< Null for the default. */
    bool upper_case_booleans;        /**< Writes `TRUE` and `FALSE`, as R does. */
} keel_csv_writer_desc;

/** Opens a table, or returns null. Its first write fixes its columns and writes the header. */
KEEL_API keel_csv_writer *keel_csv_writer_open(const keel_csv_writer_desc *desc);

/** Writes `count` rows, which may be 0. Each of `columns` points to `count` values of a type. */
KEEL_API keel_status keel_csv_write_rows(keel_csv_writer *writer, size_t count,
                                         const keel_value *columns, size_t column_count);

/** Writes a row for each entity in a view, in the order of entity indices: first the `leading`
 * values, such as a step number, then the entity, then the view's columns. Access: the view. */
KEEL_API keel_status keel_csv_write_view(keel_csv_writer *writer, keel_ctx *ctx,
                                         const keel_view *view, const keel_value *leading,
                                         size_t leading_count);

/** Which tallies to write, and when. Null, or zeros, writes all of the world's once. */
typedef struct keel_csv_tallies_desc {
    size_t struct_size;                /**< As in every descriptor. */
    struct keel_tally *const *tallies; /**< Null for all that the world has now, by name. */
    size_t tally_count;                /**< How many. */
    double period;                     /**< On the world's clock; 0 to write once, now. */
    /** Adds a row with a count of 0 for each empty stratum. Every key must then be a boolean or
     * have labels. A tally with no keys always has its row. */
    bool zeros;
} keel_csv_tallies_desc;

/** Writes tallies in long form, with the columns `time`, `tally`, each field that any of them has
 * as a key, and `count`. A cell is empty where a tally lacks that key. Access: as for their counts.
 *
 * With a period, between runs, it writes only the header. The driver then writes the rows at each
 * multiple of the period from now on, after all else of that time, and clears the tallies. A
 * failure stops the driver. This is no timer: it keeps no drive going, and is in no hash, snapshot
 * or clone. It ends when the writer is closed or the world is destroyed. Whichever comes first
 * writes the last part of a period, at the clock's time, and so uses both. */
KEEL_API keel_status keel_csv_write_tallies(keel_csv_writer *writer, keel_ctx *ctx,
                                            const keel_csv_tallies_desc *desc);

/** Passes on what is buffered. Like every write, it returns the writer's first failure. */
KEEL_API keel_status keel_csv_writer_flush(keel_csv_writer *writer);

/** Flushes, closes and frees a writer. It returns the writer's first failure, so checking this call
 * alone misses none. Null is allowed. */
KEEL_API keel_status keel_csv_writer_close(keel_csv_writer *writer);

/** A file's text encoding. All but UTF-8 are converted by iconv(), which takes its working memory
 * from malloc(). */
typedef enum keel_csv_encoding {
    /** UTF-8, UTF-16 or UTF-32. Other bytes are refused, but only in a cell that is used. */
    KEEL_CSV_UNICODE = 0,
    KEEL_CSV_WINDOWS_1252 = 1 /**< Western European, Latin-1 included, unless it has a BOM. */
} keel_csv_encoding;

/** What to do with a column that names no property. */
typedef enum keel_csv_extras {
    /** Skips it, unless it looks like a misspelling of a property that has no column. */
    KEEL_CSV_SKIP_UNRELATED = 0,
    KEEL_CSV_SKIP_EXTRAS = 1,  /**< Skips it. */
    KEEL_CSV_REFUSE_EXTRAS = 2 /**< Refuses the file. */
} keel_csv_extras;

/** The column that a property or a field is read from, whatever other columns are called. */
typedef struct keel_csv_source {
    const char *property; /**< As a header could name it: `Age`, `x` or `Position.x`. */
    const char *column;   /**< A name that the file's header must have. */
} keel_csv_source;

/** A table to load. Set `path` or `bytes`. */
typedef struct keel_csv_load_desc {
    size_t struct_size; /**< As in every descriptor. */
    const char *path;   /**< A file to read. */
    const void *bytes;  /**< A file's contents. */
    size_t size;        /**< How many `bytes`. */
    char delimiter;     /**< A comma, semicolon, tab or `|`; 0 to find it from the header. */
    /** A point or a comma; 0 to find it from the numbers, and refuse those that leave it open. */
    char decimal;
    keel_csv_encoding encoding;    /**< How its text is encoded. */
    keel_csv_extras extras;        /**< What to do with other columns. */
    const keel_csv_labels *labels; /**< Words to accept for numbers, in any case. */
    size_t label_count;            /**< How many fields have them. */
    /** Optional. Sees each value that a row's cells went into, and may refuse it by returning
     * keel_error_set(); the line and column are added. It may not use the world. */
    keel_status (*check)(void *user, keel_value value);
    /** Optional. Receives the new entities in the file's order. The pointer lasts for the call. */
    void (*loaded)(void *user, const keel_entity *entities, size_t count);
    void *user; /**< Passed to the callbacks. */
    /** Optional. Words that count as an empty cell, such as R's `NA`, and then null. Case counts.
     */
    const char *const *missing;
    const keel_csv_source *sources; /**< Columns that are not called after their properties. */
    size_t source_count;            /**< How many. */
    /** Optional. Told each name in the header, in order, and what that column fills; null if it is
     * skipped. Both last for the call. It may not use the world. */
    void (*matched)(void *user, const char *column, const char *property);
} keel_csv_load_desc;

/** How a load ended. */
typedef struct keel_csv_outcome {
    size_t rows;   /**< Rows of data that were loaded. */
    size_t line;   /**< The line at fault, from 1; or 0. */
    size_t column; /**< The column at fault, from 1; or 0. */
} keel_csv_outcome;

/** Spawns an entity of a kind for each row, all or nothing. Columns go to properties by name, and
 * an empty cell takes the default. Bad contents give KEEL_ERROR_FORMAT, with the line, the column
 * and the reason. `outcome` may be null. Access: as for spawning the kind. */
KEEL_API keel_status keel_csv_load(keel_ctx *ctx, const struct keel_kind *kind,
                                   const keel_csv_load_desc *desc, keel_csv_outcome *outcome);

/** Sets a link of type `link` for each row, all or nothing. The columns `from` and `to` name its
 * ends by their component `id`, which is one integer or one text, and other columns go to the
 * link's fields. For an id that no entity has, it spawns one of `kind` with that id,
 * or refuses the file if `kind` is null; keel_csv_load_desc::loaded receives those. A row may
 * repeat an earlier one, but not give it another value or displace it. Otherwise it is like
 * keel_csv_load(). Access: exclusive. */
KEEL_API keel_status keel_csv_load_links(keel_ctx *ctx, const keel_type *link, const keel_type *id,
                                         const struct keel_kind *kind,
                                         const keel_csv_load_desc *desc, keel_csv_outcome *outcome);

KEEL_END_C_

/** `KEEL_CSV_ROW(writer, KEEL_VALUE(Census, step, sheep), ...)`: one row of a series. */
#define KEEL_CSV_ROW(writer, ...)                                         \
    keel_csv_write_rows((writer), 1, KEEL_LIST_(keel_value, __VA_ARGS__), \
                        KEEL_COUNT_(~, __VA_ARGS__))

#endif
