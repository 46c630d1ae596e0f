/* What queries match, and how samples are drawn. Each test runs at every level of index. */
#include "tests/property/people.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef float Height;
typedef uint64_t Serial;
typedef struct Opaque {
    int first, second;
} Opaque;
typedef struct Bytes {
    char all[11];
} Bytes;
typedef struct Essay {
    char text[2000];
} Essay;
KEEL_COMPONENT(Height);
KEEL_COMPONENT(Serial);
KEEL_COMPONENT(Opaque);
KEEL_COMPONENT(Essay, text);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_PLAIN, Bytes);

#define COUNT(...) keel_query_count(world, KEEL_QUERY(Person, __VA_ARGS__))
#define FOR_EACH_LEVEL(level) \
    for (keel_index_level level = KEEL_INDEX_NONE; (level) <= KEEL_INDEX_FULL; (level)++)

TEST(equality_ignores_padding_and_what_follows_the_end_of_a_text)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(Address)));
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(Bytes)));
        for (int i = 0; i < 4; i++) {
            Address address;
            memset(&address, 'a' + i, sizeof address);
            address.floor = -1;
            address.city = 7;
            snprintf(address.street, sizeof address.street, "%s", i < 3 ? "Elm" : "Elm Street");
            keel_entity person = spawn_aged(world, 1);
            keel_component_set(world, person, KEEL_VALUE_AT(Address, &address));
            KEEL_SET(world, person, Bytes, {[10] = (char)(i / 2)});
        }
        CHECK_EQUAL(COUNT(KEEL_IS(Address, -1, 7, "Elm")), 3);
        CHECK_EQUAL(COUNT(KEEL_FIELD_IS(Address, street, "Elm Street")), 1);
        CHECK_EQUAL(COUNT(KEEL_FIELD_IS(Address, street, "Elm Stree")), 0);
        CHECK_EQUAL(COUNT(KEEL_FIELD_IS(Address, city, 7), KEEL_FIELD_IS(Address, floor, -1)), 4);
        CHECK_EQUAL(COUNT(KEEL_IS(Bytes, {[10] = 1})), 2);
        CHECK_OK(keel_ctx_status(world));
        keel_world_destroy(world);
    }
}

TEST(reals_compare_by_value_and_nan_is_in_no_range)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(Weight)));
        const double weights[] = {0.0, -0.0, NAN, -NAN, -INFINITY, -2.5, 0.2, INFINITY};
        for (size_t i = 0; i < 8; i++)
            KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 0), KEEL_VALUE(Weight, weights[i]),
                            KEEL_VALUE(Height, (float)weights[i]));
        CHECK_EQUAL(COUNT(KEEL_IS(Weight, 0)), 2);
        CHECK_EQUAL(COUNT(KEEL_IS(Weight, NAN)), 2);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Weight, -INFINITY, INFINITY)), 6);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Weight, -2.5, -0.0)), 3);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Height, 0.1, 0.2)), 1);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Height, -1e300, 1e300)), 4);
        keel_world_destroy(world);
    }
}

TEST(ranges_on_integers_are_exact_to_the_ends_of_their_types)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(Status)));
        for (int i = 0; i < 256; i++)
            KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, (Age)i), KEEL_VALUE(Status, i / 8 - 16),
                            KEEL_VALUE(Serial, UINT64_MAX - (uint64_t)i),
                            KEEL_VALUE(Address, .city = i ? INT64_MAX : INT64_MIN));
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, -5, 1e30)), 256);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, 254.5, 255)), 1);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, 256, INFINITY)), 0);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, -9, -0.5)), 0);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, 1.2, 1.8)), 0);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, 9, 3)), 0);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Age, 3, 9), KEEL_BETWEEN(Age, 8, 20)), 2);
        CHECK_EQUAL(COUNT(KEEL_IS(Age, 3), KEEL_IS(Age, 4)), 0);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Status, -1.5, 1)), 24);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Status, -INFINITY, -16)), 8);
        CHECK_EQUAL(COUNT(KEEL_IS(Serial, UINT64_MAX - 200)), 1);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Serial, 0x1p63, 0x1p64)), 256);
        CHECK_EQUAL(COUNT(KEEL_BETWEEN(Serial, 0x1p64, INFINITY)), 0);
        CHECK_EQUAL(COUNT(KEEL_FIELD_BETWEEN(Address, city, -0x1p63, -0x1p63)), 1);
        CHECK_EQUAL(COUNT(KEEL_FIELD_BETWEEN(Address, city, 0, 0x1p63)), 255);
        CHECK_OK(keel_ctx_status(world));
        keel_world_destroy(world);
    }
}

TEST(samples_are_uniform_and_never_the_one_left_out)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(Age)));
        keel_entity people[10];
        for (unsigned i = 0; i < 10; i++)
            people[i] = spawn_aged(world, i % 2);
        const keel_query *even = KEEL_QUERY(Person, KEEL_IS(Age, 0));
        keel_random random = make_random(1);
        double one[11] = {0};
        double other[11] = {0};
        double pairs[11] = {0};
        for (int i = 0; i < 4000; i++) {
            keel_entity two[2];
            one[(uint32_t)keel_query_sample(world, even, &random).bits]++;
            other[(uint32_t)keel_query_sample_other(world, even, &random, people[4]).bits]++;
            REQUIRE(keel_query_sample_many(world, even, &random, 2, two) == 2);
            REQUIRE(two[0].bits < two[1].bits);
            pairs[(uint32_t)two[0].bits]++;
            pairs[(uint32_t)two[1].bits]++;
        }
        for (int i = 0; i < 10; i++) {
            uint32_t index = (uint32_t)people[i].bits;
            CHECK_NEAR(one[index], i % 2 ? 0 : 800, i % 2 ? 0 : 110);
            CHECK_NEAR(other[index], i % 2 || i == 4 ? 0 : 1000, i % 2 || i == 4 ? 0 : 120);
            CHECK_NEAR(pairs[index], i % 2 ? 0 : 1600, i % 2 ? 0 : 130);
        }
        keel_world_destroy(world);
    }
}

TEST(a_large_sample_has_no_repeats_and_favours_no_part)
{
    keel_world *world = make_world(1, NULL);
    CHECK_OK(keel_kind_spawn_many(world, KEEL_KIND_OF(Dog), 2000, NULL, 0, NULL));
    keel_random random = make_random(2);
    keel_entity drawn[1000];
    REQUIRE(keel_query_sample_many(world, KEEL_QUERY(Dog), &random, 1000, drawn) == 1000);
    for (size_t i = 1; i < 1000; i++)
        REQUIRE(drawn[i - 1].bits < drawn[i].bits);
    CHECK_NEAR((uint32_t)drawn[500].bits, 1000, 100);
    keel_world_destroy(world);
}

TEST(asking_for_more_than_exist_gives_them_all_and_for_none_takes_no_draw)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person));
        keel_random random = make_random(3);
        CHECK_EQUAL(keel_query_sample(world, KEEL_QUERY(Person), &random).bits, 0);
        keel_entity first = spawn_aged(world, 1);
        CHECK_EQUAL(keel_query_sample_other(world, KEEL_QUERY(Person), &random, first).bits, 0);
        KEEL_SPAWN_KIND(world, Dog);
        keel_entity second = spawn_aged(world, 2);
        keel_entity all[2];
        CHECK_EQUAL(keel_query_sample_many(world, KEEL_QUERY(Person), &random, SIZE_MAX, all), 2);
        CHECK(all[0].bits == first.bits && all[1].bits == second.bits);
        CHECK_EQUAL(random.draws, 0);

        keel_entity_despawn(world, first);
        keel_entity_despawn(world, second);
        keel_entity heir = spawn_aged(world, 3);
        CHECK_EQUAL(keel_query_sample_other(world, KEEL_QUERY(Person), &random, second).bits,
                    heir.bits);
        CHECK_OK(keel_ctx_status(world));
        keel_world_destroy(world);
    }
}

TEST(a_loop_over_matches_may_change_them_and_a_view_can_run_over_them)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(Age)));
        for (unsigned i = 0; i < 90; i++)
            spawn_aged(world, i % 3);
        int visits = 0;
        KEEL_EACH_MATCH(world, KEEL_QUERY(Person, KEEL_IS(Age, 1)), person)
            CHECK_OK(visits++ % 2 ? keel_entity_despawn(world, person)
                                  : KEEL_SET(world, person, Age, 2));
        CHECK_EQUAL(visits, 30);
        keel_matches twos = keel_query_collect(world, KEEL_QUERY(Person, KEEL_IS(Age, 2)));
        KEEL_EACH_OF(world, Ageing, twos.entities, twos.count, chunk, i)
            chunk.age[i] = 9;
        CHECK_EQUAL(COUNT(KEEL_IS(Age, 9)), 45);
        CHECK_EQUAL(COUNT(KEEL_IS(Age, 2)), 0);
        keel_world_destroy(world);
    }
}

TEST(malformed_queries_and_indexes_are_refused)
{
    keel_world *world = make_world(1, NULL);
    keel_random random = make_random(1);
    spawn_aged(world, 1);
    CHECK_NULL_FAILS(keel_query_count(NULL, KEEL_QUERY(Person)), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_query_count(world, NULL), KEEL_ERROR_ARGUMENT, "query");
    CHECK_NULL_FAILS(keel_query_count(world, &(keel_query){KEEL_TYPE(Person), NULL, 1}),
                     KEEL_ERROR_ARGUMENT, "clauses");
    CHECK_NULL_FAILS(keel_query_count(world, KEEL_QUERY(AgeGroup)), KEEL_ERROR_TYPE, "derived");
    CHECK_NULL_FAILS(COUNT(KEEL_IS(Limits, 1)), KEEL_ERROR_TYPE, "Limits");
    CHECK_NULL_FAILS(COUNT(KEEL_IS(Opaque, 1, 2)), KEEL_ERROR_TYPE, "fields");
    CHECK_NULL_FAILS(COUNT(KEEL_IS(Essay, "long")), KEEL_ERROR_LIMIT, "Essay");
    CHECK_NULL_FAILS(COUNT(KEEL_BETWEEN(Address, 1, 2)), KEEL_ERROR_TYPE, "one number");
    CHECK_NULL_FAILS(COUNT(KEEL_BETWEEN(Vaccinated, 1, 2)), KEEL_ERROR_TYPE, "one number");
    CHECK_NULL_FAILS(COUNT(KEEL_BETWEEN(Age, NAN, 2)), KEEL_ERROR_ARGUMENT, "NaN");
    CHECK_NULL_FAILS(COUNT(KEEL_FIELD_BETWEEN(Address, town, 1, 2)), KEEL_ERROR_MISSING, "town");
    CHECK_NULL_FAILS(keel_query_sample(world, KEEL_QUERY(Person), NULL).bits, KEEL_ERROR_ARGUMENT,
                     "generator");
    CHECK_NULL_FAILS(keel_query_sample_many(world, KEEL_QUERY(Person), &random, 1, NULL),
                     KEEL_ERROR_ARGUMENT, "place");
    CHECK_FAILS(KEEL_INDEX(world, 4, Person), KEEL_ERROR_ARGUMENT, "level");
    CHECK_FAILS(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Opaque)), KEEL_ERROR_TYPE,
                "Opaque");
    CHECK_FAILS(keel_index_set(world, KEEL_INDEX_FULL, KEEL_TYPE(Person), NULL, 1),
                KEEL_ERROR_ARGUMENT, "keys");
    keel_world_destroy(world);
}

TEST(a_field_of_text_is_compared_with_text_that_is_known_only_at_run_time)
{
    FOR_EACH_LEVEL(level)
    {
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_FIELD_KEY(Address, street)));
        const char *streets[] = {"", "Elm", "Elm Road", "Elm Road Sou"};
        for (size_t i = 0; i < 4; i++) {
            Address address = {0};
            memcpy(address.street, streets[i], strlen(streets[i]));
            keel_component_set(world, spawn_aged(world, 1), KEEL_VALUE_AT(Address, &address));
        }
        for (size_t i = 0; i < 4;)
            CHECK_EQUAL(COUNT(KEEL_FIELD_IS(Address, street, streets[i++])), 1);
        CHECK_EQUAL(COUNT(KEEL_FIELD_IS(Address, street, "Elm Road South")), 0);
        CHECK_NULL_FAILS(COUNT(KEEL_FIELD_IS(Address, street, NULL)), KEEL_ERROR_ARGUMENT, "null");
        keel_clause number = {KEEL_TEST_TEXT, KEEL_TYPE(Address), "city", "7", 0, 0};
        CHECK_NULL_FAILS(COUNT(number), KEEL_ERROR_TYPE, "text");
        keel_world_destroy(world);
    }
}

static void test_oneself(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Statuses, chunk, i)
        keel_query_matches(ctx, KEEL_QUERY(Status, KEEL_IS(Status, 0)), chunk.entities[i]);
}

static void filter_children(keel_ctx *ctx)
{
    keel_query_filter(ctx, KEEL_QUERY(Person, KEEL_IS(AgeGroup, CHILD)), NULL, 0);
}

TEST(a_list_is_filtered_in_its_own_order_by_the_rules_of_any_query)
{
    keel_world *world = make_world(1, NULL);
    keel_entity dead = spawn_aged(world, 3);
    keel_entity_despawn(world, dead);
    keel_entity first = spawn_aged(world, 3), adult = spawn_aged(world, 30);
    keel_entity second = spawn_aged(world, 9), hidden = spawn_aged(world, 9);
    keel_entity_disable(world, hidden);
    keel_entity list[] = {dead,  second, adult, KEEL_NO_ENTITY, hidden, KEEL_SPAWN_KIND(world, Dog),
                          first, second};
    const keel_query *children = KEEL_QUERY(Person, KEEL_IS(AgeGroup, CHILD));
    keel_matches kept = keel_query_filter(world, children, list, 8);
    REQUIRE(kept.count == 3);
    CHECK(kept.entities[0].bits == second.bits && kept.entities[1].bits == first.bits &&
          kept.entities[2].bits == second.bits);
    for (size_t i = 0; i < 8; i++)
        CHECK_EQUAL(keel_query_matches(world, children, list[i]), i == 1 || i > 5);
    CHECK(keel_query_matches(world, KEEL_QUERY(Person, KEEL_IS(keel_disabled)), hidden));
    const keel_query *nobody = KEEL_QUERY(Person, KEEL_BETWEEN(Age, 300, 400));
    CHECK(!keel_query_matches(world, nobody, spawn_aged(world, 0)));
    KEEL_SET(world, first, Status, -2);
    CHECK(keel_query_matches(world, KEEL_QUERY(Person, KEEL_BETWEEN(Status, -2.5, 0)), first));
    CHECK(!keel_query_matches(world, KEEL_QUERY(Person, KEEL_BETWEEN(Status, -1.5, 0)), first));
    CHECK(!keel_query_matches(world, KEEL_QUERY(Person, KEEL_IS(Age, 9)), hidden));
    CHECK_OK(keel_ctx_status(world));
    CHECK_NULL_FAILS(
        keel_query_matches(world, KEEL_QUERY(Person, KEEL_IS(Age, 1), KEEL_BETWEEN(Age, NAN, 1)),
                           first),
        KEEL_ERROR_ARGUMENT, "NaN");
    CHECK_FAILS(KEEL_RUN(world, test_oneself, .split = KEEL_VIEW_OF(Statuses)), KEEL_ERROR_ACCESS,
                "Status");
    CHECK_FAILS(KEEL_RUN(world, filter_children, .uses = KEEL_USES(KEEL_READS(Person))),
                KEEL_ERROR_ACCESS, "AgeGroup");
    keel_world_destroy(world);
}
