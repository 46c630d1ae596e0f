/* Parameter files: what sweeps, what is refused, and how they may be saved. */
#include "tests/loop/disease.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/json.h>
#include <stdio.h>
#include <string.h>

/* Apostrophes stand for quotation marks. */
static keel_parameters *read_with(const keel_parameters_desc *desc, const char *text)
{
    char json[512];
    (void)snprintf(json, sizeof json, "%s", text);
    for (char *letter = json; (letter = strchr(letter, '\'')) != NULL;)
        *letter = '"';
    return keel_json_read_parameters(desc, KEEL_DESC(keel_json_read_desc, .text = json));
}

TEST(a_list_one_level_deeper_than_a_value_is_swept)
{
    static const struct {
        const char *json;
        size_t count;
        const char *second;
    } cases[] = {
        {"{}", 1, ""},
        {"{'Disease': {'rate': [1], 'by_age': [1, 2, 3]}}", 1, ""},
        {"{'Headcount': [1, 2, 3], 'Disease': {'rate': [0.5, 'Infinity']}}", 6,
         "Disease.rate=0.5 Headcount=2"},
        {"{'Disease': {'masks': [true, false], 'closed': ['HOME', 'WORK']}}", 4,
         "Disease.closed=HOME Disease.masks=false"},
        {"{'Disease': {'strain': ['a', 'b']}}", 2, "Disease.strain=\"b\""},
        {"{'Disease': {'by_age': [[1, 2, 3], [1, 4, 3]]}}", 2, "Disease.by_age[1]=4"},
        {"{'Disease': {'by_age': [1, [2, 3], [4, 5]]}}", 4,
         "Disease.by_age[1]=2 Disease.by_age[2]=5"},
        {"{'Disease': {'latency': {'shape': [1, 3], 'scale': [2, 3]}}}", 4,
         "Disease.latency.shape=1 Disease.latency.scale=3"},
        {"{'Disease': {'latency': [{'shape': 1, 'scale': 4}, {'shape': 4}]}}", 2,
         "Disease.latency.shape=4 Disease.latency.scale=1"},
        {"{'Disease': [{'rate': 1}, {}, {'days': 20}]}", 3, "Disease.rate=0.5 Disease.days=10"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        keel_parameters *parameters = read_with(DISEASE_DESC(), cases[i].json);
        if (!CHECK(parameters != NULL))
            CHECK_TEXT(keel_error_message(), cases[i].json);
        CHECK_EQUAL(keel_parameters_count(parameters), cases[i].count);
        CHECK_TEXT(described(parameters, cases[i].count > 1).text, cases[i].second);
        keel_parameters_destroy(parameters);
    }
}

TEST(a_bad_parameter_file_is_refused_with_the_place)
{
    static const char *const cases[][2] = {
        {"[]", "expected an object, not a list"},
        {"{'Disease': {'rate': 1,\n 'rate': 2}}", "line 2, column 7: duplicate object key"},
        {"{'Desease': {}}", "unknown parameter 'Desease': the nearest is 'Disease'"},
        {"{'rate': 1}", "'rate' is a field of Disease"},
        {"{'Disease.rate': 1}", "write {\"Disease\": {\"rate\": ...}}"},
        {"{'Disease': 1}", "Disease: expected an object"},
        {"{'Disease': [{}, {'rat': 1}]}", "Disease[1]: Disease has no member 'rat': the nearest"},
        {"{'Disease': {'closed': ['HOME', 'SCOOL']}}",
         "Disease.closed[1]: Disease.closed has no label 'SCOOL': the nearest is 'SCHOOL'"},
        {"{'Disease': {'rate': []}}", "Disease.rate: the list is empty"},
        {"{'Disease': {'by_age': []}}", "Disease.by_age: the list is empty"},
        {"{'Disease': {'rate': [1, null]}}", "Disease.rate[1]: expected a number, not null"},
        {"{'Disease': {'rate': [1, [2]]}}", "Disease.rate[1]: a value in a list cannot be swept"},
        {"{'Disease': [{'rate': [1, 2]}]}", "Disease[0].rate: a value in a list cannot be swept"},
        {"{'Disease': {'by_age': [1, 2]}}", "Disease.by_age: the array has 3 elements, not 2"},
        {"{'Disease': {'by_age': [[1, 2], [1, 2], [1, 2]]}}", "Disease.by_age[0]: the array has 3"},
        {"{'Disease': {'days': 2.5}}", "Disease.days: Disease.days takes a whole number"},
        {"{'Disease': {'rate': [0, -1]}}", "JSON: Disease.rate[1]: must be at least 0, not -1"},
        {"{'Disease': {'by_age': [1, [2, 6], 3]}}", "Disease.by_age[1][1]: must be at most 5"},
        {"{'Disease': [{}, {'latency': {'shape': 0}}]}", "Disease[1].latency.shape: must be from"},
        {"{'Headcount': 0}", "JSON: Headcount: must be from 1 to 1000, not 0"},
        {"{'Disease': {'days': [5, 1]}}", "scenario 1 (Disease.days=1): the latency outlasts"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_NULL_FAILS(read_with(DISEASE_DESC(), cases[i][0]), KEEL_ERROR_FORMAT, cases[i][1]);
#define TEN "[1, 1, 1, 1, 1, 1, 1, 1, 1, 1]"
    CHECK_NULL_FAILS(read_with(DISEASE_DESC(), "{'Headcount': " TEN ", 'Disease': {'rate': " TEN
                                               ", 'share': " TEN ", 'days': " TEN ", 'closed': " TEN
                                               ", 'by_age': [1, " TEN ", " TEN "]}}"),
                     KEEL_ERROR_LIMIT, "Headcount: with these 10 values there are over");
}

TEST(a_file_goes_on_top_of_the_programs_defaults_and_settings)
{
    keel_parameters_desc *desc = DISEASE_DESC(SETTINGS(KEEL_SWEEP(Disease, days, 20, 30)));
    desc->defaults = (keel_value[]){desc->defaults[0], KEEL_VALUE(Headcount, 0)};
    CHECK_NULL_FAILS(read_with(desc, "{}"), KEEL_ERROR_ARGUMENT, "Headcount: must be from 1");
    CHECK_NULL_FAILS(read_with(desc, "{'Disease': {'days': 5}}"), KEEL_ERROR_FORMAT, "set twice");

    static const char saved[] = "\xEF\xBB\xBF{\r\n\"Headcount\": 7,\r\n"
                                "\"Disease\": {\"by_age\": [3, [4, 5], 2]}}\r\n";
    test_path path = test_make_file();
    const keel_json_read_desc *file = KEEL_DESC(keel_json_read_desc, .path = path.text);
    CHECK_OK(keel_file_replace(path.text, saved, sizeof saved - 1));
    keel_parameters *parameters = keel_json_read_parameters(desc, file);
    Disease disease = {.rate = 0};
    Headcount people = 0;
    CHECK_OK(keel_parameters_get(parameters, 2, KEEL_TYPE(Disease), &disease));
    CHECK_OK(keel_parameters_get(parameters, 2, KEEL_TYPE(Headcount), &people));
    CHECK(people == 7 && disease.rate == 0.5 && disease.days == 30);
    CHECK(disease.by_age[0] == 3 && disease.by_age[1] == 4 && disease.by_age[2] == 2);
    keel_parameters_destroy(parameters);

    CHECK_OK(keel_file_replace(path.text, "\xFF\xFE{\0}\0", 6));
    CHECK_NULL_FAILS(keel_json_read_parameters(desc, file), KEEL_ERROR_FORMAT, "UTF-16");
    CHECK_OK(keel_file_replace(path.text, "{\"Headcount\": 0}", 16));
    char message[512];
    (void)snprintf(message, sizeof message, "%s: Headcount: must be from 1 to 1000, not 0",
                   path.text);
    CHECK(!keel_json_read_parameters(desc, file));
    CHECK_TEXT(keel_error_message(), message);
    remove(path.text);
}

TEST(a_parameter_file_reports_each_failed_allocation)
{
    const char *text = "{'Disease': {'rate': [1, 2], 'latency': [{'shape': 1}, {'shape': 3}]}}";
    keel_parameters *parameters = NULL;
    for (long successes = 0; !parameters; successes++) {
        test_allocator memory;
        test_allocator_init(&memory);
        test_allocator_fail(&memory, successes, false);
        parameters = read_with(DISEASE_DESC(.allocator = &memory.allocator), text);
        REQUIRE(parameters ? successes && !memory.refused
                           : keel_error_status() == KEEL_ERROR_MEMORY);
        CHECK(!parameters || keel_parameters_count(parameters) == 4);
        keel_parameters_destroy(parameters);
        CHECK_EQUAL(memory.bytes, 0);
    }
}

TEST(a_parameter_file_needs_both_descriptors)
{
    CHECK_NULL_FAILS(read_with(NULL, "{}"), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_json_read_parameters(DISEASE_DESC(.user = NULL), NULL),
                     KEEL_ERROR_ARGUMENT, "null");
}
