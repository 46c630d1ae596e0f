/* Writing series and views as CSV. */
#include "tests/loop/fixture.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Census {
    int8_t change;
    uint64_t total;
    float share[2];
    bool open;
    char place[8];
    keel_entity warden;
} Census;
KEEL_COMPONENT(Census, change, total, share, open, place, warden);
typedef struct Spot {
    double x, y;
} Spot;
KEEL_COMPONENT(Spot, x, y);
typedef int Day;
KEEL_COMPONENT(Day);
typedef struct Remark {
    char text[12];
} Remark;
KEEL_COMPONENT(Remark, text);
typedef struct Blob {
    int hidden;
} Blob;
KEEL_COMPONENT(Blob);
typedef double Tide;
KEEL_UNIQUE(Tide);
KEEL_VIEW(Placed, KEEL_WRITE(Spot, spot), KEEL_OPTIONAL(KEEL_READ(Remark, remark)),
          KEEL_READ(Tide, tide), KEEL_WITHOUT(Blob));
KEEL_VIEW(Moved, KEEL_MODIFIED(Spot));

static keel_csv_writer *open_on(journal *log, keel_csv_writer_desc desc)
{
    desc.write = journal_write;
    desc.user = log;
    return keel_csv_writer_open(&desc);
}

TEST(a_series_has_a_column_for_each_field_and_element)
{
    journal log = {0};
    keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){0});
    const Census rows[] = {
        {-128, UINT64_MAX, {0.1F, -2}, true, {'e', 'i', 'g', 'h', 't', 'e', 'e', 'n'}, {7}}, {0}};
    CHECK_OK(keel_csv_write_rows(writer, 0, &KEEL_VALUE(Census), 1));
    CHECK_OK(keel_csv_write_rows(writer, 2, &KEEL_VALUE_AT(Census, rows), 1));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_TEXT(log.text, "change,total,share[0],share[1],open,place,warden\n"
                         "-128,18446744073709551615,0.1,-2,true,eighteen,7\n"
                         "0,0,0,0,false,,\n");
}

TEST(the_form_follows_the_descriptor_and_never_the_locale)
{
    const char *const names[] = {"Mon", "Tue"};
    const keel_csv_labels labels = {KEEL_TYPE(Day), NULL, names, 2};
    const keel_csv_writer_desc forms[] = {
        {.labels = &labels, .label_count = 1},
        {.delimiter = ';', .decimal = ',', .byte_order_mark = true},
        {.decimal = ','}};
    const char *const wanted[] = {"Day,Spot.x,Spot.y\nTue,0.3333333333333333,2\n",
                                  "\uFEFFDay;Spot.x;Spot.y\n1;0,3333333333333333;2\n",
                                  "Day,Spot.x,Spot.y\n1,\"0,3333333333333333\",2\n"};
    test_use_other_decimal_mark();
    for (int i = 0; i < 3; i++) {
        journal log = {0};
        keel_csv_writer *writer = open_on(&log, forms[i]);
        KEEL_CSV_ROW(writer, KEEL_VALUE(Day, 1), KEEL_VALUE(Spot, 1.0 / 3, 2));
        CHECK_OK(keel_csv_writer_close(writer));
        CHECK_TEXT(log.text, wanted[i]);
    }
    (void)setlocale(LC_NUMERIC, "C");
}

TEST(text_never_becomes_a_formula)
{
    static const Remark remarks[] = {{"=1+1"}, {"+1"},   {"-x"},   {"@SUM(A1)"}, {"\t=1"},
                                     {" =1"},  {"'=1"},  {"'tis"}, {"\uFF1D1"},  {"a,\"b\"\nc"},
                                     {""},     {"text"}, {"#1"},   {"\u00A0x "}};
    size_t count = sizeof remarks / sizeof *remarks;
    journal log = {0};
    keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){0});
    keel_csv_write_rows(writer, count, &KEEL_VALUE_AT(Remark, remarks), 1);
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_TEXT(log.text,
               "text\n'=1+1\n'+1\n'-x\n'@SUM(A1)\n\"'\t=1\"\n\"' =1\"\n''=1\n'tis\n\"'\uFF1D1\"\n"
               "\"a,\"\"b\"\"\nc\"\n\"\"\ntext\n\"#1\"\n\"\u00A0x \"\n");
}

static keel_status scatter(keel_world *world)
{
    keel_entity entities[3];
    for (int i = 0; i < 3; i++)
        entities[i] = KEEL_SPAWN(world);
    for (int i = 3; i-- > 0;)
        KEEL_SET(world, entities[i], Spot, i, 0.5);
    KEEL_SET(world, entities[1], Remark, "here");
    KEEL_SPAWN(world, KEEL_VALUE(Spot), KEEL_VALUE(Blob));
    KEEL_SET_UNIQUE(world, Tide, 9);
    return keel_ctx_status(world);
}

static void write_placed(keel_ctx *ctx)
{
    keel_csv_write_view(keel_ctx_user(ctx), ctx, KEEL_VIEW_OF(Placed), &KEEL_VALUE(Day, 2), 1);
}

static int library_sorts;

/* The program is linked with --wrap, so the library's calls of qsort() would come here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
void __real_qsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *));
void __wrap_qsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *));

void __wrap_qsort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    library_sorts++;
    __real_qsort(items, count, size, order);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

TEST(a_disordered_view_is_sorted_without_qsort_which_may_allocate)
{
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(scatter(world));
    keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){0});
    CHECK_OK(keel_csv_write_view(writer, world, KEEL_VIEW_OF(Placed), NULL, 0));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_EQUAL(library_sorts, 0);
    keel_world_destroy(world);
}

TEST(a_view_is_written_in_the_order_of_entities_and_flags_nothing)
{
    journal log = {0};
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(scatter(world));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Spot), KEEL_TRACK_MODIFIED));
    keel_cursor *cursor = keel_cursor_create(world, "moves", KEEL_USES(KEEL_BORROWS(Moved)));
    keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){0});
    CHECK_OK(keel_csv_write_view(writer, world, KEEL_VIEW_OF(Placed), &KEEL_VALUE(Day, 1), 1));
    CHECK_EQUAL(keel_view_count(keel_cursor_open(cursor), KEEL_VIEW_OF(Moved)), 0);
    CHECK_OK(keel_cursor_close(cursor));
    CHECK_OK(KEEL_RUN(world, write_placed, .user = writer, .view = KEEL_VIEW_OF(Placed)));
    CHECK_OK(keel_csv_writer_flush(writer));
    CHECK_TEXT(log.text,
               "Day,entity,Spot.x,Spot.y,Remark.text,Tide\n"
               "1,4294967297,0,0.5,,9\n1,4294967298,1,0.5,here,9\n1,4294967299,2,0.5,,9\n"
               "2,4294967297,0,0.5,,9\n2,4294967298,1,0.5,here,9\n2,4294967299,2,0.5,,9\n");
    CHECK_FAILS(KEEL_RUN(world, write_placed, .user = writer), KEEL_ERROR_ACCESS, "Placed");
    CHECK_FAILS(keel_csv_writer_close(writer), KEEL_ERROR_ACCESS, "Placed");
    keel_world_destroy(world);
}

typedef double Reach;
static Reach reach(const Spot *spot, const Tide *tide)
{
    return spot->x + *tide;
}
KEEL_DERIVED(Reach, reach, Spot, Tide);
KEEL_VIEW(Reaching, KEEL_READ(Reach, reach), KEEL_WRITE(Day, day));
KEEL_VIEW(Nesting, KEEL_READ(Tide, tide), KEEL_NESTED(Reaching, inner), KEEL_READ(Spot, spot));

static void write_nesting(keel_ctx *ctx)
{
    keel_csv_write_view(keel_ctx_user(ctx), ctx, KEEL_VIEW_OF(Nesting), NULL, 0);
}

TEST(derived_and_nested_columns_are_written_in_declared_order_from_many_batches)
{
    static journal wanted, logs[2];
    keel_world *world = keel_world_create(NULL);
    keel_entity entities[400];
    KEEL_SET_UNIQUE(world, Tide, 9);
    journal_add(&wanted, "entity,Tide,Reach,Day,Spot.x,Spot.y\n");
    for (int i = 0; i < 400; i++) {
        entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Spot, i, 0));
        journal_add(&wanted, "%llu,9,%d,%d,%d,0\n", (unsigned long long)entities[i].bits, i + 9, -i,
                    i);
    }
    for (int i = 400; i-- > 0;)
        KEEL_SET(world, entities[i], Day, -i);
    keel_csv_writer *writer = open_on(&logs[0], (keel_csv_writer_desc){0});
    keel_csv_write_view(writer, world, KEEL_VIEW_OF(Nesting), NULL, 0);
    CHECK_OK(keel_csv_writer_close(writer));
    writer = open_on(&logs[1], (keel_csv_writer_desc){0});
    CHECK_OK(KEEL_RUN(world, write_nesting, .user = writer, .view = KEEL_VIEW_OF(Nesting)));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_TEXT(logs[0].text, wanted.text);
    CHECK_TEXT(logs[1].text, wanted.text);
    keel_world_destroy(world);
}

TEST(a_file_is_written_whole_and_a_failure_names_it)
{
    test_path made = test_make_file();
    const char *path = made.text;
    keel_csv_writer *writer = keel_csv_writer_open(&(keel_csv_writer_desc){.path = path});
    for (int i = 0; i < 20000; i++)
        KEEL_CSV_ROW(writer, KEEL_VALUE(Remark, "ten letter"));
    CHECK_OK(keel_csv_writer_close(writer));
    struct stat file;
    REQUIRE(stat(path, &file) == 0);
    CHECK_EQUAL(file.st_size, strlen("text\n") + 20000 * strlen("ten letter\n"));
    (void)remove(path);

    CHECK_NULL_FAILS(keel_csv_writer_open(&(keel_csv_writer_desc){.path = "/"}), KEEL_ERROR_IO,
                     "cannot create '/'");
    if (!TEST_HAS_POSIX) {
        SKIP_PART("this platform has no /dev/full");
        return;
    }
    writer = keel_csv_writer_open(&(keel_csv_writer_desc){.path = "/dev/full"});
    KEEL_CSV_ROW(writer, KEEL_VALUE(Day, 1));
    CHECK_FAILS(keel_csv_writer_close(writer), KEEL_ERROR_IO, "cannot write '/dev/full'");
}

static keel_status meddle(void *user, const void *bytes, size_t size)
{
    (void)bytes, (void)size;
    CHECK_FAILS(keel_csv_writer_close(*(keel_csv_writer **)user), KEEL_ERROR_BUSY, "its own");
    return KEEL_ERROR_IO;
}

TEST(the_first_failure_sticks_until_the_writer_is_closed)
{
    const keel_value bad[] = {KEEL_VALUE(Spot, 1, 2), KEEL_VALUE(Day), {0}};
    const keel_status statuses[] = {KEEL_ERROR_CONFLICT, KEEL_ERROR_ARGUMENT, KEEL_ERROR_ARGUMENT};
    const char *const reasons[] = {"'Day' where the row has 'Spot'", "no data", "null"};
    journal log = {0};
    for (int i = 0; i < 3; i++) {
        keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){0});
        CHECK_OK(KEEL_CSV_ROW(writer, KEEL_VALUE(Day, 1)));
        CHECK_FAILS(KEEL_CSV_ROW(writer, bad[i]), statuses[i], reasons[i]);
        CHECK_FAILS(KEEL_CSV_ROW(writer, KEEL_VALUE(Day, 2)), statuses[i], reasons[i]);
        CHECK_FAILS(keel_csv_writer_close(writer), statuses[i], reasons[i]);
    }
    keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){0});
    KEEL_CSV_ROW(writer, KEEL_VALUE(Blob, 1));
    CHECK_FAILS(keel_csv_writer_close(writer), KEEL_ERROR_TYPE, "'Blob'");
    writer = keel_csv_writer_open(&(keel_csv_writer_desc){.write = meddle, .user = &writer});
    KEEL_CSV_ROW(writer, KEEL_VALUE(Day, 1));
    CHECK_FAILS(keel_csv_writer_close(writer), KEEL_ERROR_IO, "write function failed");
}

TEST(bad_writers_are_refused)
{
    const keel_csv_labels labels = {KEEL_TYPE(Spot), "x", NULL, 0};
    CHECK_NULL_FAILS(keel_csv_writer_open(NULL), KEEL_ERROR_ARGUMENT, "path");
    CHECK_NULL_FAILS(open_on(NULL, (keel_csv_writer_desc){.delimiter = '"'}), KEEL_ERROR_ARGUMENT,
                     "delimiter");
    CHECK_NULL_FAILS(open_on(NULL, (keel_csv_writer_desc){.decimal = ';'}), KEEL_ERROR_ARGUMENT,
                     "decimal");
    CHECK_NULL_FAILS(open_on(NULL, (keel_csv_writer_desc){.labels = &labels, .label_count = 1}),
                     KEEL_ERROR_ARGUMENT, "integer");
    CHECK_FAILS(KEEL_CSV_ROW(NULL, KEEL_VALUE(Day, 1)), KEEL_ERROR_ARGUMENT, "null");
    CHECK_OK(keel_csv_writer_close(NULL));
}

static keel_status with_writer(const keel_allocator *allocator)
{
    journal log = {0};
    keel_csv_writer *writer = open_on(&log, (keel_csv_writer_desc){.allocator = allocator});
    if (!writer)
        return keel_error_status();
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(scatter(world));
    keel_csv_write_view(writer, world, KEEL_VIEW_OF(Placed), NULL, 0);
    CHECK_OK(keel_world_destroy(world));
    return keel_csv_writer_close(writer);
}

TEST(a_writer_reports_each_failed_allocation)
{
    fail_each_allocation(with_writer);
}
