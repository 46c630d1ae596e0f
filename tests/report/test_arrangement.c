/* What reports say about the order of rows. */
#include "scheduler/report/output.h"
#include "tests/report/fixture.h"

#include <stdio.h>
#include <string.h>

/* While this is set, it is the arrangement of every world. */
static const keel_arrangement *mock_arrangement;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
const keel_arrangement *__real_keel_world_get_arrangement(keel_world *world);
const keel_arrangement *__wrap_keel_world_get_arrangement(keel_world *world);

const keel_arrangement *__wrap_keel_world_get_arrangement(keel_world *world)
{
    return mock_arrangement ? mock_arrangement : __real_keel_world_get_arrangement(world);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

KEEL_VIEW(Pairs, KEEL_WRITE(Apples, apples), KEEL_READ(Pears, pears));

static void add_pears(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Pairs, pairs, i)
        pairs.apples[i] += pairs.pears[i];
}

/* Of 3,000 entities with Apples, every third has Pears. No system joins Plums. */
static scene orchard(bool auto_group, int runs)
{
    scene stage = scene_from(KEEL_DESC(keel_world_desc, .threads = 1, .auto_group = auto_group));
    for (int i = 0; i < 3000; i++) {
        keel_entity entity = KEEL_SPAWN(stage.world, KEEL_VALUE(Apples), KEEL_VALUE(Plums));
        if (i % 3 == 0)
            KEEL_SET(stage.world, entity, Pears, 1);
    }
    KEEL_SYSTEM(stage.frame, add_pears, .view = KEEL_VIEW_OF(Pairs));
    for (int run = 0; run < runs; run++)
        CHECK_OK(keel_workload_run(stage.frame));
    return stage;
}

TEST(a_report_lists_the_archetypes_and_the_types_left_out)
{
    scene stage = orchard(true, 40);
    const char *text = report_of(stage.frame, KEEL_REPORT_TEXT);
    CHECK_CONTAINS(text, "\nArchetypes: 2\n\n"
                         "  entities  types\n"
                         "      2000  Apples\n"
                         "      1000  Apples, Pears\n\n"
                         "Left out, as no system joins many of its rows with another type:\n"
                         "    Plums\n");
    CHECK(!strstr(text, "KEEL_WORLD") && !strstr(text, "archetype order"));
    const char *json = report_of(stage.frame, KEEL_REPORT_JSON);
    CHECK_CONTAINS(json, "\"arrangement\":{\"auto_group\":true,\"saving_ns\":0,");
    CHECK_CONTAINS(json, "{\"entities\":1000,\"types\":[\"Apples\",\"Pears\"]}");
    CHECK_CONTAINS(json, "{\"type\":\"Pears\",\"reason\":\"arranged\",");
    CHECK_CONTAINS(json, "{\"type\":\"Plums\",\"reason\":\"not_joined\",\"why\":\"no system");
    scene_end(stage);
}

TEST(the_json_names_each_reason_as_its_constant_in_lower_case)
{
    static const char *const names[] = {"not_joined", "little_gain", "churns", "fragments",
                                        "too_many",   "arranged",    "sorted", "grouped",
                                        "local",      "fixed"};
    scene stage = scene_of(1);
    for (keel_order_reason reason = KEEL_ORDER_NOT_JOINED; reason <= KEEL_ORDER_FIXED; reason++) {
        const keel_type_order order = {KEEL_TYPE(Apples), reason, ""};
        const keel_arrangement arrangement = {.types = &order, .type_count = 1};
        char wanted[64];
        snprintf(wanted, sizeof wanted, "\"Apples\",\"reason\":\"%s\"", names[reason]);
        mock_arrangement = &arrangement;
        CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), wanted);
        mock_arrangement = NULL;
    }
    scene_end(stage);
}

TEST(a_world_that_does_not_arrange_is_told_what_that_would_save)
{
    scene stage = orchard(false, 0);
    CHECK(!strstr(report_of(stage.frame, KEEL_REPORT_TEXT), "KEEL_WORLD"));
    scene_end(stage);

    stage = orchard(false, 40);
    double saving = keel_world_get_arrangement(stage.world)->saving_seconds;
    REQUIRE(saving > 0);
    char wanted[96];
    snprintf(wanted, sizeof wanted, "KEEL_WORLD() would have saved its systems %s so far.\n",
             keel_duration(saving).text);
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), wanted);
    CHECK(!strstr(report_of(stage.frame, KEEL_REPORT_TEXT), "Archetypes"));
    snprintf(wanted, sizeof wanted, "\"auto_group\":false,\"saving_ns\":%.0f,", saving * 1e9);
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_JSON), wanted);
    scene_end(stage);
}

TEST(the_text_cuts_a_long_list_of_types_short)
{
    scene stage = orchard(true, 40);
    for (size_t i = 0; i < 30; i++)
        CHECK_OK(keel_storage_reserve(stage.world, numbered_type(i), 1));
    CHECK_CONTAINS(report_of(stage.frame, KEEL_REPORT_TEXT), "\n    and 11 more\n");
    scene_end(stage);
}

static keel_status add_to_digest(void *user, const void *bytes, size_t size)
{
    uint64_t *digest = user;
    for (size_t i = 0; i < size; i++)
        *digest = *digest * 1000003 + ((const unsigned char *)bytes)[i];
    return KEEL_OK;
}

static uint64_t saved_after(bool auto_group, bool reporting)
{
    scene stage = orchard(auto_group, 0);
    for (int run = 0; run < 10; run++) {
        for (keel_report_format format = 0; reporting && format <= KEEL_REPORT_HTML; format++)
            CHECK_OK(keel_report_write(stage.frame, format, discard, NULL));
        CHECK_OK(keel_workload_run(stage.frame));
    }
    uint64_t digest = 0;
    CHECK_OK(keel_world_write(stage.world, add_to_digest, &digest));
    scene_end(stage);
    return digest;
}

TEST(reporting_changes_no_saved_byte)
{
    CHECK(saved_after(true, true) == saved_after(true, false));
    CHECK(saved_after(false, true) == saved_after(false, false));
}
