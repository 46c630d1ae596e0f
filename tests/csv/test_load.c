/* Loading populations from CSV, as people and spreadsheets save it. */
#include "tests/loop/fixture.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>

typedef uint8_t Age;
KEEL_COMPONENT(Age);
typedef int32_t Household;
KEEL_COMPONENT(Household);
typedef struct Body {
    double weight;
    bool smoker;
} Body;
KEEL_COMPONENT(Body, weight, smoker);
typedef struct Name {
    char text[8];
} Name;
KEEL_COMPONENT(Name, text);
KEEL_KIND(Person, KEEL_REQUIRED(Age), KEEL_DEFAULT(Household, -1), KEEL_DEFAULT(Body, 70, false),
          KEEL_DEFAULT(Name, "?"));
KEEL_VIEW(People, KEEL_READ(Age, age), KEEL_READ(Household, household), KEEL_READ(Body, body),
          KEEL_READ(Name, name));

typedef struct Cargo {
    float weight;
    int16_t slots[2];
    keel_entity owner;
} Cargo;
KEEL_COMPONENT(Cargo, weight, slots, owner);
KEEL_KIND(Porter, KEEL_DEFAULT(Body), KEEL_DEFAULT(Cargo));

typedef struct Slogan {
    char text[12];
} Slogan;
KEEL_COMPONENT(Slogan, text);
KEEL_KIND(Poster, KEEL_DEFAULT(Slogan));

/* The people, or the message. */
static const char *load_with(keel_csv_load_desc desc)
{
    static journal log;
    log.size = 0;
    journal_add(&log, "%s", "");
    desc.struct_size = sizeof desc;
    desc.size = desc.size || !desc.bytes ? desc.size : strlen(desc.bytes);
    keel_world *world = keel_world_create(NULL);
    keel_csv_outcome outcome;
    if (keel_csv_load(world, KEEL_KIND_OF(Person), &desc, &outcome) != KEEL_OK) {
        journal_add(&log, "%s", keel_error_message());
        CHECK_EQUAL(keel_entity_count(world), 0);
    }
    CHECK_EQUAL(outcome.rows, keel_entity_count(world));
    KEEL_EACH_ROW(world, People, row, i)
        journal_add(&log, "%d/%d/%g%s/%s ", row.age[i], row.household[i], row.body[i].weight,
                    row.body[i].smoker ? "s" : "", row.name[i].text);
    keel_world_destroy(world);
    return log.text;
}

#define LOAD(...) load_with((keel_csv_load_desc){.bytes = __VA_ARGS__})

TEST(one_population_loads_from_every_usual_form)
{
    const char *const forms[] = {
        "age,household,weight\n34,1200,61.5\n7,,\n",
        "\uFEFFage,household,weight\r\n34,1200,61.5\r\n7,,",
        "age,household,weight\r34,1200,61.5\r7,,\r\x1A",
        "Age;Household;Weight\n34;1.200;61,5\n7;;\n",
        "age\thousehold\tweight\n34\t1 200\t61.5\n7\t\t\n",
        "sep=|\nage|household|weight\n34|1200|61.5\n7||\n",
        " AGE , House_hold\u00A0, Body.Weight ,\n 34 ,\t+1200, 6.15e1 ,\n007, ,,\n",
        "Census \"2020, by "
        "age\n\"Town\n\nAge,,\n,,\nage,household,weight\n\n34,1200,61.5\n,,\n\"\",\"\",\"\"\n7,,"
        "\n\n",
        "\"weight\",\"id\",\"household\",\"age\"\n\"61.5\",\"a\n\"\"b\",\"1,200\",\"34.0\"\n\"\","
        "caf\xE9,\"\",\"7\"\n",
        ",age,household,weight\n0,'34,=\"1200\",\"61,5\"\n1,7,,\n",
        "# age,household,weight\n34,1200,61.5\n# the second file\n\uFEFF# "
        "age,household,weight\n7,,\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        CHECK_TEXT(LOAD(forms[i]), "34/1200/61.5/? 7/-1/70/? ");
    CHECK_TEXT(LOAD("age\n\n3\n\n4"), "3/-1/70/? 4/-1/70/? ");
    CHECK_TEXT(LOAD("age,smoker\n1,TRUE\n2,no\n"), "1/-1/70s/? 2/-1/70/? ");
    CHECK_TEXT(LOAD("age\n"), "");
}

TEST(wide_and_western_text_becomes_utf8)
{
    static const char16_t sixteen[] = u"\uFEFFage\tname\r\n1\t\u00E9\U0001F600";
    static const char32_t thirty_two[] = U"\uFEFFage\tname\r\n1\t\u00E9\U0001F600";
    const char *wanted = "1/-1/70/\u00E9\U0001F600 ";
    char swapped[sizeof sixteen];
    for (size_t i = 0; i < sizeof sixteen; i++)
        swapped[i] = ((const char *)sixteen)[i ^ 1];
    for (size_t skip = 0; skip < 2; skip++) {
        CHECK_TEXT(LOAD(sixteen + skip, .size = sizeof sixteen - 2 - 2 * skip), wanted);
        CHECK_TEXT(LOAD(swapped + 2 * skip, .size = sizeof sixteen - 2 - 2 * skip), wanted);
        CHECK_TEXT(LOAD(thirty_two + skip, .size = sizeof thirty_two - 4 - 4 * skip), wanted);
    }
    CHECK_CONTAINS(LOAD(sixteen, .size = sizeof sixteen - 3), "middle of a character");
    CHECK_CONTAINS(LOAD(sixteen, .size = sizeof sixteen - 4), "line 2, column 2 (name)");
    CHECK_CONTAINS(LOAD("age,name\n1,Zo\xE9\x80"), "not valid Unicode");
    CHECK_TEXT(LOAD("age,name\n1,Zo\xE9\x80", .encoding = KEEL_CSV_WINDOWS_1252),
               "1/-1/70/Zo\u00E9\u20AC ");
}

/* Loads "age,name,note" and one row, whose name and note are given code units, in an encoding. */
static const char *load_units(size_t width, bool big_endian, const uint32_t name[2], uint32_t note)
{
    const uint32_t units[] = {'a', 'g', 'e', ',',  'n', 'a', 'm',     'e',     ',', 'n',
                              'o', 't', 'e', '\n', '1', ',', name[0], name[1], ',', note};
    unsigned char bytes[sizeof units];
    size_t size = width * (sizeof units / sizeof *units);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(units[i / width] >>
                                   8 * (big_endian ? width - 1 - i % width : i % width));
    return LOAD(bytes, .size = size);
}

TEST(a_broken_character_is_refused_with_its_place_unless_its_column_is_skipped)
{
    static const uint32_t broken[][2] = {
        {0xD800, 'x'}, {'x', 0xDBFF}, {0xDC00, 'x'}, {0xDC00, 0xD800}, {0x110000, 'x'}};
    for (size_t width = 2; width <= 4; width += 2)
        for (int big = 0; big < 2; big++)
            for (size_t i = 0; i < (width == 2 ? 4U : 5U); i++) {
                const char *message = load_units(width, big, broken[i], 'x');
                CHECK_CONTAINS(message, "line 2, column 2 (name): '");
                CHECK_CONTAINS(message, "is not valid Unicode");
                CHECK_TEXT(load_units(width, big, (uint32_t[]){0x20AC, 'x'}, broken[i][0]),
                           "1/-1/70/\u20ACx ");
            }
}

TEST(the_bytes_that_windows_1252_leaves_undefined_are_read_as_latin_1)
{
    CHECK_TEXT(LOAD("age,name\n1,\x81\x8D\x8F\n2,\x90\x9D\x9F", .encoding = KEEL_CSV_WINDOWS_1252),
               "1/-1/70/\xC2\x81\xC2\x8D\xC2\x8F 2/-1/70/\xC2\x90\xC2\x9D\u0178 ");
}

TEST(text_that_grows_in_conversion_loses_nothing)
{
    static char text[20000] = "note,age,name\n";
    static const char end[] = ",7,\x80\x81";
    size_t start = strlen(text);
    for (size_t size = 1; size < sizeof text - start - sizeof end; size += 1 + size / 4) {
        memset(text + start, size % 2 ? 0x80 : 0x81, size);
        memcpy(text + start + size, end, sizeof end);
        CHECK_TEXT(LOAD(text, .encoding = KEEL_CSV_WINDOWS_1252), "7/-1/70/\u20AC\xC2\x81 ");
    }
}

/* GNU libiconv renames iconv_open with a macro, which these expand. */
#define JOIN(prefix, name) prefix##name
#define LINKED_AS(prefix, name) JOIN(prefix, name)

static int iconv_error;

/* NOLINTBEGIN: the linker chooses these names, and POSIX the cast. */
iconv_t LINKED_AS(__real_, iconv_open)(const char *to, const char *from);
iconv_t LINKED_AS(__wrap_, iconv_open)(const char *to, const char *from);

iconv_t LINKED_AS(__wrap_, iconv_open)(const char *to, const char *from)
{
    errno = iconv_error;
    return iconv_error ? (iconv_t)-1 : LINKED_AS(__real_, iconv_open)(to, from);
}
/* NOLINTEND */

TEST(a_system_without_conversion_modules_says_so_and_still_loads_utf8)
{
    iconv_error = EINVAL;
    CHECK_CONTAINS(LOAD("a\0g\0e\0", .size = 6), "iconv cannot convert UTF-16LE");
    iconv_error = ENOMEM;
    CHECK_CONTAINS(LOAD("a\0g\0e\0", .size = 6), "out of memory");
    CHECK_TEXT(LOAD("age,name\n1,Zo\u00E9"), "1/-1/70/Zo\u00E9 ");
    iconv_error = 0;
}

TEST(a_decimal_mark_is_learned_or_stated_but_never_guessed)
{
    CHECK_TEXT(LOAD("age;weight\n1;1.234\n2;0,5"), "1/-1/1234/? 2/-1/0.5/? ");
    CHECK_TEXT(LOAD("age;weight\n1;1.234\n2;0.5"), "1/-1/1.234/? 2/-1/0.5/? ");
    CHECK_TEXT(LOAD("age,weight\n1,1.234"), "1/-1/1.234/? ");
    CHECK_TEXT(LOAD("age;weight\n1;1,234", .decimal = ','), "1/-1/1.234/? ");
    CHECK_CONTAINS(LOAD("age;weight\n1;1.234"),
                   "line 2, column 2 (weight): '1.234' may have decimals or");
    CHECK_CONTAINS(LOAD("age,household\n1,\"1,000\""), "'1,000' may have decimals or");
    CHECK_CONTAINS(LOAD("age\n1.000"), "may have decimals or");
    CHECK_CONTAINS(LOAD("age;weight\n1;1.5\n2;2,5"),
                   "'2,5' needs a decimal comma, but line 2 needs a point");
    CHECK_CONTAINS(LOAD("age;weight\n1;1.5", .decimal = ','), "read with a comma");
}

TEST(a_fault_is_named_with_its_place_and_nothing_is_loaded)
{
    static const char *const cases[][2] = {
        {"Title\r\n\r\nage,x\r\n1,\"a\r\nb\"\r\nold,c\r\n",
         "line 6, column 1 (age): 'old' is not a number"},
        {"age\n1\n256", "line 3, column 1 (age): '256' is outside the range from 0 to 255"},
        {"age\n-1", "outside the range"},
        {"age\n1e999999999999", "outside the range"},
        {"age,household\n1,2147483648", "from -2147483648 to 2147483647"},
        {"age,household\n1,1.23457E+9", "rounded by a spreadsheet"},
        {"age\n3.5", "not a whole number"},
        {"age,household\n,2", "line 2, column 1 (age): it is empty, but every 'Person' needs it"},
        {"age\nNA", "'NA' stands for a missing value, but every 'Person' needs one"},
        {"age,household\n1,NA", "leave a missing value empty"},
        {"age,weight\n1,1e400", "too large for a double"},
        {"age,smoker\n1,maybe", "neither true nor false"},
        {"age,name\n1,Margaret", "has 8 bytes, but there is room for 7"},
        {"age\n\x1B[2J\xFF", "'?[2J?' is not"},
        {"age,weight,\n1,61,5", "line 2, column 3: the row has 3 cells, but the header has 2"},
        {"age,weight,name\n1,2", "line 2, column 3 (name): the row has 2 of the header's 3 cells"},
        {"age,weight\n1,2\nSource: us", "line 3, column 2 (weight): the row is just 'Source: us'"},
        {"age,weight\n1,(2.5)", "any minus sign first"},
        {"age\n\uFF13\uFF14", "the digits 0 to 9"},
        {"age,name\n1,\"Al\n2,Bo\n", "line 2, column 2 (name): its opening quote is never closed"},
        {"age,name\n1,\"A\"l\"", "text follows its closing quote"},
        {"age,\"name\n1,2", "line 1, column 2: its opening quote"},
        {"id,age\na,1\nb,2\nTotal,3\n\n", "line 4, column 1 (id): the last row looks like a total"},
        {"household\n1", "line 1: the header lacks 'Age'"},
        {"age,AGE\n1,2", "line 1, column 2 (AGE): column 1 is 'Age' already"},
        {"age,houshold\n1,2", "looks like 'Household'"},
        {"age,Weight (lb)\n1,2", "looks like 'Body.weight'"},
        {"\n34,1\n", "line 2: the file starts with '34,1', and no header names any of these "
                     "columns: Age, Household"},
        {" \n", "it is empty"},
        {"PK\3\4", "save it as CSV"},
        {"\x1F\x8B\b", "gunzip"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_CONTAINS(LOAD(cases[i][0]), cases[i][1]);
    CHECK_CONTAINS(LOAD("age\n1\0\0", .size = 7), "line 2, column 1 (age): it has a zero byte");
}

TEST(other_columns_are_skipped_or_refused_on_request)
{
    CHECK_TEXT(LOAD("age,wage,agent\n1,2,3"), "1/-1/70/? ");
    CHECK_TEXT(LOAD("age,height\n1,2", .extras = KEEL_CSV_SKIP_EXTRAS), "1/-1/70/? ");
    CHECK_CONTAINS(LOAD("age,id\n1,2", .extras = KEEL_CSV_REFUSE_EXTRAS),
                   "column 2 (id): kind 'Person' has no such");
}

TEST(labels_stand_for_numbers)
{
    const char *const names[] = {"Farm", "Mill"};
    const keel_csv_labels labels = {KEEL_TYPE(Household), NULL, names, 2};
    CHECK_TEXT(LOAD("age,household\n1,MILL\n2,5", .labels = &labels, .label_count = 1),
               "1/1/70/? 2/5/70/? ");
    CHECK_CONTAINS(LOAD("age,household\n1,Inn", .labels = &labels, .label_count = 1),
                   "'Inn' is none of Farm, Mill");
}

static keel_status check_age(void *user, keel_value value)
{
    (void)user;
    if (!strcmp(value.type->name, "Age") && *(const Age *)value.data > 120)
        return keel_error_set(KEEL_ERROR_FORMAT, "nobody is that old");
    return KEEL_OK;
}

static void keep_last(void *user, const keel_entity *entities, size_t count)
{
    *(keel_entity *)user = entities[count - 1];
}

TEST(callbacks_check_values_and_receive_the_entities)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity last = {0};
    keel_csv_outcome outcome;
    const char text[] = "household,age\n1,30\n1,120\n1,121";
    keel_csv_load_desc desc = {.bytes = text,
                               .size = sizeof text - 1,
                               .check = check_age,
                               .loaded = keep_last,
                               .user = &last};
    CHECK_FAILS(keel_csv_load(world, KEEL_KIND_OF(Person), &desc, &outcome), KEEL_ERROR_FORMAT,
                "(age): nobody is that old");
    CHECK(outcome.line == 4 && outcome.column == 2 && !last.bits);
    desc.size -= 5;
    CHECK_OK(keel_csv_load(world, KEEL_KIND_OF(Person), &desc, &outcome));
    CHECK(outcome.rows == 2 && *KEEL_GET(world, last, Age) == 120 && KEEL_HAS(world, last, Person));
    keel_world_destroy(world);
}

static keel_status load_porters(keel_ctx *ctx, const char *text)
{
    return keel_csv_load(ctx, KEEL_KIND_OF(Porter),
                         &(keel_csv_load_desc){.bytes = text, .size = strlen(text)}, NULL);
}

TEST(fields_are_found_by_element_and_by_type_where_names_clash)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity owner = KEEL_SPAWN(world);
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Cargo, .slots = {4, 4})));
    CHECK_FAILS(load_porters(world, "weight\n1"), KEEL_ERROR_FORMAT,
                "'Body.weight' or 'Cargo.weight'");
    CHECK_FAILS(load_porters(world, "owner\n5"), KEEL_ERROR_FORMAT, "not the handle");
    CHECK_OK(load_porters(world, "cargo weight,slots[1],owner\n-inf,-32768,4294967297"));
    const Cargo *cargo = keel_storage_column(world, KEEL_TYPE(Cargo)).values;
    CHECK(cargo->weight < -1e38F && cargo->slots[0] == 4 && cargo->slots[1] == -32768);
    CHECK(cargo->owner.bits == owner.bits);
    keel_world_destroy(world);
}

TEST(written_text_loads_as_it_was_from_a_long_file)
{
    static const Slogan slogans[] = {{"=1+1"},       {"+1"},   {"-x"},   {"@SUM(A1)"}, {"\t=1"},
                                     {" =1"},        {"'=1"},  {"'tis"}, {"\uFF1D1"},  {""},
                                     {"a,\"b\"\nc"}, {"text"}, {"#1"},   {"\u00A0x "}};
    const size_t count = sizeof slogans / sizeof *slogans;
    const size_t repeats = 1000;
    test_path made = test_make_file();
    const char *path = made.text;
    keel_csv_writer *writer = keel_csv_writer_open(&(keel_csv_writer_desc){.path = path});
    for (size_t i = 0; i < repeats; i++)
        keel_csv_write_rows(writer, count, &KEEL_VALUE_AT(Slogan, slogans), 1);
    CHECK_OK(keel_csv_writer_close(writer));
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(keel_csv_load(world, KEEL_KIND_OF(Poster), &(keel_csv_load_desc){.path = path}, NULL));
    (void)remove(path);
    keel_column column = keel_storage_column(world, KEEL_TYPE(Slogan));
    REQUIRE(column.count == count * repeats);
    for (size_t i = 0; i < column.count; i++)
        CHECK_TEXT(((const Slogan *)column.values)[i].text, slogans[i % count].text);
    keel_world_destroy(world);
}

static void load_in_system(keel_ctx *ctx)
{
    load_porters(ctx, "smoker\nyes");
}

TEST(bad_loads_are_refused)
{
    keel_world *world = keel_world_create(NULL);
    keel_csv_load_desc desc = {.path = "/no/such.csv"};
    CHECK_FAILS(keel_csv_load(world, KEEL_KIND_OF(Person), &desc, NULL), KEEL_ERROR_IO,
                "/no/such.csv: cannot be opened");
    CHECK_FAILS(keel_csv_load(world, NULL, &desc, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_csv_load(NULL, KEEL_KIND_OF(Person), &desc, NULL), KEEL_ERROR_ARGUMENT,
                "null");
    CHECK_FAILS(keel_csv_load(world, KEEL_KIND_OF(Person), NULL, NULL), KEEL_ERROR_ARGUMENT,
                "path or bytes");
    CHECK_CONTAINS(LOAD(NULL, .path = "/"), "Is a directory");
    if (TEST_HAS_POSIX)
        CHECK_CONTAINS(LOAD(NULL, .path = "/dev/zero"), "not text");
    else
        SKIP_PART("this platform has no /dev/zero");
    CHECK_FAILS(KEEL_RUN(world, load_in_system), KEEL_ERROR_ACCESS, "creates");
    CHECK_OK(KEEL_RUN(world, load_in_system, .creates = true,
                      .uses = KEEL_USES(KEEL_EDITS(Porter), KEEL_EDITS(Body), KEEL_EDITS(Cargo))));
    CHECK_EQUAL(keel_entity_count(world), 1);
    keel_world_destroy(world);
}

static keel_status with_load(const keel_allocator *allocator)
{
    static const char16_t text[] = u"Title\nage;name;weight\n1;\"Al\";2,5\n2;;\n";
    keel_world *world = keel_world_create(&(keel_world_desc){.allocator = allocator});
    if (!world)
        return keel_error_status();
    keel_entity last;
    keel_csv_load_desc desc = {
        .bytes = text, .size = sizeof text - 2, .loaded = keep_last, .user = &last};
    keel_status status = keel_csv_load(world, KEEL_KIND_OF(Person), &desc, NULL);
    CHECK_EQUAL(keel_entity_count(world), status == KEEL_OK ? 2 : 0);
    keel_world_destroy(world);
    return status;
}

TEST(a_load_that_runs_out_of_memory_loads_nothing)
{
    fail_each_allocation(with_load);
}

TEST(no_row_above_the_header_or_below_another_is_lost)
{
    static const char *const cases[][2] = {
        {"name,age\nAnn,3\nname,age,household\nCy,5,1", "line 2: it looks like data"},
        {"id;age\n\na;3\nid,age,household\nb,5,1", "the header is on line 4"},
        {"age\n3\nage,note\n5,x", "line 2: it looks like data"},
        {"name\nAnn\nname,age\nCy,5", "line 2: it looks like data"},
        {"3,Ann\n5,Cy\nage,name", "line 1: it looks like data"},
        {"age,name,town\n3,Ann,Ely\nage,town,name\n5,Rye,Cy", "line 3: it looks like a header"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_CONTAINS(LOAD(cases[i][0]), cases[i][1]);
    CHECK_TEXT(LOAD("2020,\nName,Census\nDate,May\nage,name\n3,Ann"), "3/-1/70/Ann ");
    CHECK_TEXT(LOAD("Year,2020\nname,age\nAnn,3"), "3/-1/70/Ann ");
}

TEST(numbers_load_alike_under_any_locale)
{
    test_use_other_decimal_mark();
    keel_world *world = keel_world_create(NULL);
    CHECK_OK(load_porters(world, "Body.weight,Cargo.weight\n\"1,061.1\",2.5e-1"));
    (void)setlocale(LC_NUMERIC, "C"); /* NOLINT(concurrency-mt-unsafe): no other thread runs. */
    const Body *body = keel_storage_column(world, KEEL_TYPE(Body)).values;
    const Cargo *cargo = keel_storage_column(world, KEEL_TYPE(Cargo)).values;
    CHECK(body && body->weight == 1061.1 && cargo && cargo->weight == 0.25F);
    keel_world_destroy(world);
}

TEST(whole_numbers_load_as_r_writes_them)
{
    CHECK_TEXT(LOAD("age,household\n1,1.2e+07\n2,1e+05"), "1/12000000/70/? 2/100000/70/? ");
    CHECK_TEXT(LOAD("age;household\n1;-1,25e+09"), "1/-1250000000/70/? ");
    CHECK_CONTAINS(LOAD("age,household\n1,1.2E+07"), "may have been rounded");
    CHECK_CONTAINS(LOAD("age,household\n1,1.2346e+07"), "may have been rounded");
    CHECK_CONTAINS(LOAD("age,household\n1,1.23457e+15"), "may have been rounded");
}

TEST(the_callers_words_count_as_empty_cells)
{
    const char *const words[] = {"NA", "-9.9", NULL};
    CHECK_TEXT(LOAD("age;household;weight;name\n1;NA;-9.9;NA\n2;3;0,5;Na", .missing = words),
               "1/-1/70/? 2/3/0.5/Na ");
    CHECK_CONTAINS(LOAD("age\n-9.9", .missing = words), "'-9.9' stands for a missing value");
}

static void note_column(void *log, const char *column, const char *property)
{
    journal_add(log, "%s>%s ", column, property ? property : "");
}

TEST(the_caller_names_columns_and_hears_which_were_used)
{
    static journal log;
    const keel_csv_source sources[] = {{"Household", "homeId"}, {"age", "years"}, {"Age", "x"}};
    CHECK_TEXT(LOAD("household,Home ID,years,weight\n1,2,3,4", .sources = sources,
                    .source_count = 2, .matched = note_column, .user = &log),
               "3/2/4/? ");
    CHECK_TEXT(log.text, "household> Home ID>Household years>Age weight>Body.weight ");
    CHECK_CONTAINS(LOAD("age,household\n1,2", .sources = sources, .source_count = 1),
                   "the header lacks 'homeId', the column for 'Household'");
    CHECK_CONTAINS(LOAD("years\n1", .sources = sources, .source_count = 3), "named twice");
    CHECK_CONTAINS(LOAD("age\n1", .sources = &(keel_csv_source){"Hat", "age"}, .source_count = 1),
                   "'Hat' does not name one field of kind 'Person'");
    CHECK_CONTAINS(LOAD("age\n1", .source_count = 1), "needs a property and a column");
}
