/* Parameters: their scenarios, and what they refuse. */
#include "tests/loop/disease.h"
#include "tests/loop/fixture.h"

#include <float.h>
#include <string.h>

#define CREATE(...) keel_parameters_create(DISEASE_DESC(SETTINGS(__VA_ARGS__)))
#define CHECK_REFUSED(status, message, ...) CHECK_NULL_FAILS(CREATE(__VA_ARGS__), status, message)

TEST(scenarios_are_all_combinations_with_the_last_list_fastest)
{
    const keel_datum layers[] = {keel_datum_text("SCHOOL"), keel_datum_int(WORK),
                                 keel_datum_int(7)};
    keel_parameters *parameters =
        CREATE(KEEL_SWEEP(Disease, rate, 0.1, 0.25), KEEL_SWEEP(Disease, days, 20),
               {KEEL_TYPE(Headcount), .count = 2, .values = (Headcount[]){5, 6}},
               {KEEL_TYPE(Disease), "closed", 3, .datums = layers});
    REQUIRE(keel_parameters_count(parameters) == 12);
    for (size_t scenario = 0; scenario < 12; scenario++) {
        Disease disease;
        Headcount people;
        CHECK_OK(keel_parameters_get(parameters, scenario, KEEL_TYPE(Disease), &disease));
        CHECK_OK(keel_parameters_get(parameters, scenario, KEEL_TYPE(Headcount), &people));
        CHECK(disease.rate == (scenario < 6 ? 0.1 : 0.25) && people == 5 + scenario / 3 % 2);
        CHECK_EQUAL(disease.closed, ((int[]){SCHOOL, WORK, 7})[scenario % 3]);
        CHECK(disease.days == 20 && disease.latency.shape == 2);
    }
    const char *name = "Disease.rate=0.25 Headcount=5 Disease.closed=WORK";
    CHECK_TEXT(described(parameters, 7).text, name);
    char start[8];
    CHECK_EQUAL(keel_parameters_describe(parameters, 7, start, sizeof start), strlen(name));
    CHECK_TEXT(start, "Disease");
    CHECK_EQUAL(keel_parameters_describe(parameters, 7, NULL, 0), strlen(name));

    keel_world *world = KEEL_WORLD();
    CHECK_OK(keel_parameters_apply(parameters, 11, world));
    CHECK(KEEL_GET_UNIQUE(world, Disease)->rate == 0.25 && *KEEL_GET_UNIQUE(world, Headcount) == 6);
    CHECK_FAILS(keel_parameters_apply(parameters, 12, world), KEEL_ERROR_ARGUMENT, "last is 11");
    CHECK_FAILS(keel_parameters_get(parameters, 0, KEEL_TYPE(Note), start), KEEL_ERROR_MISSING,
                "Note is no parameter");
    keel_world_destroy(world);
    keel_parameters_destroy(parameters);
}

TEST(the_fields_of_a_part_vary_together_and_only_those_that_differ_name_a_scenario)
{
    Disease values[] = {{.rate = 8, .latency = {1, 4}, .by_age = {1, 2, 3}, .strain = "a\0x"},
                        {.rate = 9, .latency = {4, 1}, .by_age = {1, 4, 3}, .strain = "a\0y"}};
    keel_parameters *parameters = CREATE({KEEL_TYPE(Disease), "latency", 2, .values = values},
                                         {KEEL_TYPE(Disease), "by_age", 2, .values = values},
                                         {KEEL_TYPE(Disease), "strain", 2, .values = values});
    CHECK_EQUAL(keel_parameters_count(parameters), 8);
    CHECK_TEXT(described(parameters, 4).text,
               "Disease.latency.shape=4 Disease.latency.scale=1 Disease.by_age[1]=2");
    Disease disease;
    CHECK_OK(keel_parameters_get(parameters, 2, KEEL_TYPE(Disease), &disease));
    CHECK(disease.rate == 0.5 && disease.by_age[1] == 4 && disease.by_age[2] == 3);
    CHECK_TEXT(disease.strain, "a");
    keel_parameters_destroy(parameters);
}

TEST(a_value_out_of_range_is_refused_with_its_place)
{
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT, "Disease.rate[2]: must be at least 0, not -0.5",
                  KEEL_SWEEP(Disease, rate, 0, INFINITY, -0.5));
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT, "Disease.rate: must be", KEEL_SWEEP(Disease, rate, NAN));
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT, "Disease.share[1]: must be from 0 to 0.1, not 0.11",
                  KEEL_SWEEP(Disease, share, 0.1, 0.11));
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT, "Disease.days[1]: Disease.days takes a whole number",
                  KEEL_SWEEP(Disease, days, 20, 20.5));
    Disease values[] = {{.by_age = {0}}, {.by_age = {0, 0, 6}}};
    CHECK_REFUSED(KEEL_ERROR_FORMAT, "a.ini: Disease.by_age[1][2]: must be at most 5, not 6",
                  {KEEL_TYPE(Disease), "by_age", 2, .values = values, .source = "a.ini"});
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT,
                  "scenario 3 (Disease.latency.shape=9 Disease.days=8): the latency outlasts",
                  KEEL_SWEEP(Disease, latency.shape, 2, 9), KEEL_SWEEP(Disease, days, 9, 8));
}

TEST(a_default_is_checked_unless_a_setting_replaces_it)
{
    keel_parameters_desc *desc =
        KEEL_DESC(keel_parameters_desc, .defaults = &KEEL_VALUE(Disease), .default_count = 1,
                  .checks = &KEEL_FIELD_BETWEEN(Disease, share, DBL_MIN, 1), .check_count = 1,
                  .settings = &KEEL_SWEEP(Disease, share, 0.5));
    CHECK_NULL_FAILS(keel_parameters_create(desc), KEEL_ERROR_ARGUMENT, "Disease.share: must be");
    desc->setting_count = 1;
    keel_parameters *parameters = keel_parameters_create(desc);
    CHECK_EQUAL(keel_parameters_count(parameters), 1);
    CHECK_TEXT(described(parameters, 0).text, "");
    keel_parameters_destroy(parameters);
}

TEST(bad_parameters_are_refused)
{
    const Disease one = {.latency = {1, 1}};
    const keel_datum number = keel_datum_int(1);
    CHECK_REFUSED(KEEL_ERROR_MISSING, "the nearest is 'rate'", KEEL_SWEEP(Disease, rat, 1));
    CHECK_REFUSED(KEEL_ERROR_MISSING, "Note is no parameter", KEEL_SWEEP(Note, number, 1));
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT, "empty", {KEEL_TYPE(Disease), "rate", 0, .values = &one});
    CHECK_REFUSED(KEEL_ERROR_ARGUMENT, "either", {KEEL_TYPE(Disease), "rate", .count = 1});
    CHECK_REFUSED(KEEL_ERROR_TYPE, "not one scalar",
                  {KEEL_TYPE(Disease), "latency", 1, .datums = &number});
    CHECK_REFUSED(KEEL_ERROR_CONFLICT, "Disease.latency.scale is set twice",
                  KEEL_SWEEP(Disease, latency.scale, 1),
                  {KEEL_TYPE(Disease), "latency", 1, .values = &one});
    /* No value is read before the lists are counted. */
    CHECK_REFUSED(KEEL_ERROR_LIMIT, "Disease.days: with these 1001 values there are over 1000000",
                  {KEEL_TYPE(Disease), "rate", 1000, .values = &one},
                  {KEEL_TYPE(Disease), "days", 1001, .values = &one});

    keel_parameters_desc *desc = DISEASE_DESC();
    desc->check_count = 1;
    desc->checks = &KEEL_IS(Headcount, 3);
    CHECK_NULL_FAILS(keel_parameters_create(desc), KEEL_ERROR_ARGUMENT, "must be a range");
    desc->checks = &KEEL_FIELD_BETWEEN(Disease, strain, 0, 1);
    CHECK_NULL_FAILS(keel_parameters_create(desc), KEEL_ERROR_TYPE, "Disease.strain is no number");
    desc->defaults = (keel_value[]){KEEL_VALUE(Headcount), KEEL_VALUE(Headcount)};
    CHECK_NULL_FAILS(keel_parameters_create(desc), KEEL_ERROR_CONFLICT, "two defaults");
    desc->defaults = (keel_value[]){KEEL_VALUE(Headcount), KEEL_VALUE(Note)};
    CHECK_NULL_FAILS(keel_parameters_create(desc), KEEL_ERROR_TYPE, "KEEL_UNIQUE");
    CHECK_NULL_FAILS(keel_parameters_create(NULL), KEEL_ERROR_ARGUMENT, "defaults");
}
