/* Derived properties: declaring them, and reading them wherever stored ones are read. */
#include "tests/property/people.h"

#include <stdio.h>

typedef struct Profile {
    AgeGroup group;
    double weight;
} Profile;

static Profile profile(const AgeGroup *group, const Weight *weight)
{
    return (Profile){*group, *weight};
}
KEEL_DERIVED_WITH_FIELDS(Profile, (group, weight), profile, AgeGroup, Weight);

KEEL_VIEW(Fares, KEEL_READ(Fare, fare), KEEL_READ(Profile, profile), KEEL_WITH(Person));
KEEL_VIEW(Voters, KEEL_READ(Voter, voter));
KEEL_VIEW(Birthday, KEEL_WRITE(Age, age), KEEL_READ(AgeGroup, group));
KEEL_VIEW(Nested, KEEL_READ(Status, status), KEEL_NESTED(Fares, inner));

TEST(a_derived_value_is_computed_from_what_its_sources_are_now)
{
    keel_world *world = make_world(1, NULL);
    keel_entity child = spawn_aged(world, 14);
    keel_entity adult = spawn_aged(world, 30);
    const Fare *first = KEEL_GET(world, child, Fare);
    const Fare *second = KEEL_GET(world, adult, Fare);
    CHECK(*first == 5 && *second == 10);
    *KEEL_GET_MUTABLE(world, child, Age) = 19;
    CHECK_EQUAL(*KEEL_GET(world, child, Fare), 11);
    CHECK_NEAR(KEEL_GET(world, child, Profile)->weight, 70, 0);

    CHECK(!KEEL_GET(world, adult, Voter) && !KEEL_HAS(world, adult, Voter));
    KEEL_SET_UNIQUE(world, Limits, 21);
    CHECK(*KEEL_GET(world, adult, Voter) && !*KEEL_GET(world, child, Voter));
    CHECK(KEEL_HAS(world, child, Voter));
    KEEL_DELETE(world, adult, Age);
    keel_entity_despawn(world, child);
    CHECK(!KEEL_GET(world, adult, Fare) && !KEEL_GET(world, child, Fare));
    CHECK(!KEEL_HAS(world, adult, Fare));
    CHECK_OK(keel_ctx_status(world));
    keel_world_destroy(world);
}

static void nothing(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(a_write_to_a_derived_property_is_refused)
{
    keel_world *world = make_world(1, NULL);
    keel_entity person = spawn_aged(world, 30);
    CHECK_FAILS(KEEL_SET(world, person, AgeGroup, CHILD), KEEL_ERROR_TYPE, "'AgeGroup' is derived");
    CHECK_NULL_FAILS(KEEL_GET_MUTABLE(world, person, AgeGroup), KEEL_ERROR_TYPE, "derived");
    CHECK_FAILS(KEEL_DELETE(world, person, AgeGroup), KEEL_ERROR_TYPE, "derived");
    CHECK_FAILS(KEEL_COMMAND_SET(world, person, AgeGroup, CHILD), KEEL_ERROR_TYPE, "derived");
    CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(AgeGroup, CHILD)).bits, KEEL_ERROR_TYPE,
                     "derived");
    CHECK_NULL_FAILS(keel_storage_column(world, KEEL_TYPE(AgeGroup)).count, KEEL_ERROR_TYPE,
                     "derived");
    CHECK_FAILS(keel_storage_track(world, KEEL_TYPE(AgeGroup), KEEL_TRACK_CHANGED), KEEL_ERROR_TYPE,
                "derived");
    keel_term term = {.kind = KEEL_TERM_WRITE, .type = KEEL_TYPE(AgeGroup)};
    CHECK_NULL_FAILS(keel_view_register(&(keel_view){.name = "V", .terms = &term, .term_count = 1}),
                     KEEL_ERROR_TYPE, "derived");
    keel_workload *frame = keel_workload_create(world, "frame");
    CHECK_FAILS(KEEL_SYSTEM(frame, nothing, .uses = KEEL_USES(KEEL_WRITES(AgeGroup))),
                KEEL_ERROR_TYPE, "derived");
    CHECK_EQUAL(*KEEL_GET(world, person, AgeGroup), ADULT);
    keel_world_destroy(world);
}

static void copy_byte(void *value, const void *const *sources)
{
    *(uint8_t *)value = *(const uint8_t *)sources[0];
}

static keel_type derived_byte(const char *name, const keel_formula *formula)
{
    return (keel_type){.struct_size = sizeof(keel_type),
                       .role = KEEL_ROLE_DERIVED,
                       .name = name,
                       .size = 1,
                       .scalar = KEEL_SCALAR_U8,
                       .formula = formula};
}

TEST(a_cycle_of_derived_properties_is_refused)
{
    const keel_type *of_hen[1];
    const keel_type *of_egg[2] = {KEEL_TYPE(Age)};
    keel_type hen = derived_byte("Hen", &(keel_formula){copy_byte, of_hen, 1});
    keel_type egg = derived_byte("Egg", &(keel_formula){copy_byte, of_egg, 2});
    of_hen[0] = &egg;
    of_egg[1] = &hen;
    CHECK_NULL_FAILS(keel_type_register(&hen), KEEL_ERROR_CONFLICT, "'Hen' depends on itself");
    of_hen[0] = &hen;
    CHECK_NULL_FAILS(keel_type_register(&hen), KEEL_ERROR_CONFLICT, "itself");
    CHECK(!keel_type_find("Hen") && !keel_type_find("Egg"));
}

TEST(malformed_formulas_are_refused)
{
    const keel_type *sources[] = {KEEL_TYPE(Limits)};
    keel_formula formula = {copy_byte, sources, 1};
    keel_type type = derived_byte("Odd", &formula);
    CHECK_NULL_FAILS(keel_type_register(&type), KEEL_ERROR_TYPE, "component");
    sources[0] = NULL;
    CHECK_NULL_FAILS(keel_type_register(&type), KEEL_ERROR_ARGUMENT, "null");
    sources[0] = KEEL_TYPE(Weight);
    type.size = KEEL_MAX_DERIVED_SIZE + 1;
    CHECK_NULL_FAILS(keel_type_register(&type), KEEL_ERROR_LIMIT, "bytes");
    type.size = 1;
    CHECK(keel_type_register(&type));
    sources[0] = KEEL_TYPE(Status);
    CHECK_NULL_FAILS(keel_type_register(&type), KEEL_ERROR_TYPE, "sources");
    formula.compute = NULL;
    CHECK_NULL_FAILS(keel_type_register(&type), KEEL_ERROR_ARGUMENT, "formula");
    type.formula = NULL;
    CHECK_NULL_FAILS(keel_type_register(&type), KEEL_ERROR_ARGUMENT, "formula");
}

TEST(a_chain_of_formulas_has_a_limit)
{
    const keel_type *source = keel_type_register(&(keel_type){.name = "Link", .size = 1});
    int length = 0;
    for (; source && length < 1000; length++) {
        char name[32];
        snprintf(name, sizeof name, "Link %d", length);
        keel_type type = derived_byte(name, &(keel_formula){copy_byte, &source, 1});
        source = keel_type_register(&type);
    }
    CHECK_EQUAL(length, KEEL_MAX_FORMULAS + 1);
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_LIMIT);
}

TEST(each_type_lists_all_its_dependents_once)
{
    const keel_type *types[8];
    REQUIRE(keel_type_list_dependents(KEEL_TYPE(Age), types, 8) == 6);
    const char *names[] = {"AgeGroup", "Fare", "Profile", "Risk", "Teen", "Voter"};
    for (size_t i = 0; i < 6; i++)
        CHECK_TEXT(types[i]->name, names[i]);
    REQUIRE(keel_type_list_dependents(KEEL_TYPE(AgeGroup), types, 1) == 2);
    CHECK_TEXT(types[0]->name, "Fare");
    CHECK_EQUAL(keel_type_list_dependents(KEEL_TYPE(Limits), NULL, 0), 2);
    CHECK_EQUAL(keel_type_list_dependents(KEEL_TYPE(Fare), NULL, 0), 0);
}

TEST(a_view_yields_columns_of_derived_values)
{
    keel_world *world = make_world(1, NULL);
    keel_entity people[5000];
    for (unsigned i = 0; i < 5000; i++) {
        people[i] = spawn_aged(world, i % 90);
        if (i < 900 && i % 3 == 0)
            KEEL_SPAWN_KIND(world, Dog);
    }
    KEEL_DELETE(world, people[7], Weight);
    size_t right = 0;
    KEEL_EACH_ROW(world, Nested, chunk, i)
        right += chunk.inner.fare[i] == *KEEL_GET(world, chunk.entities[i], Fare) &&
                 chunk.inner.profile[i].group == age_group(KEEL_GET(world, chunk.entities[i], Age));
    CHECK_EQUAL(right, 4999);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Fares)), 4999);
    KEEL_EACH_OF(world, Fares, people + 13, 2, chunk, i)
        right += chunk.fare[i] == 5;
    CHECK_EQUAL(right, 5001);

    Fares one;
    CHECK(!KEEL_LOOKUP(world, Fares, people[7], &one));
    REQUIRE(KEEL_LOOKUP(world, Fares, people[19], &one));
    CHECK(*one.fare == 11 && one.profile->group == ADULT);

    KEEL_SET_UNIQUE(world, Limits, 89);
    size_t voters = 0;
    KEEL_EACH_ROW(world, Voters, chunk, i)
        voters += chunk.voter[i];
    CHECK_EQUAL(voters, 55);
    CHECK_OK(keel_ctx_status(world));
    keel_world_destroy(world);
}

static void grow_up(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Birthday, chunk, i)
        if (chunk.group[i] == CHILD) {
            chunk.age[i] = 18;
            if (*KEEL_GET(ctx, chunk.entities[i], AgeGroup) != ADULT)
                keel_ctx_fail(ctx, "a get missed the write");
        }
}

typedef long Takings;
KEEL_REDUCTION(Takings);

static void collect_fares(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Fares, chunk, i)
        *KEEL_PART(ctx, Takings) += chunk.fare[i];
}

TEST(a_reader_of_a_derived_property_waits_for_the_writer_of_its_source)
{
    test_allocator counter;
    keel_world *world = make_world(4, &counter);
    for (unsigned i = 0; i < 3000; i++)
        spawn_aged(world, i % 2 ? 5 : 70);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, grow_up, .split = KEEL_VIEW_OF(Birthday), .grain = 100);
    KEEL_SYSTEM(frame, collect_fares, .split = KEEL_VIEW_OF(Fares), .grain = 100,
                .uses = KEEL_USES(KEEL_EMITS(Takings)));
    CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(*KEEL_GET_UNIQUE(world, Takings), 1500 * 11 + 1500 * 4);
    keel_world_destroy(world);
    CHECK_EQUAL(counter.bytes, 0);
}

static void peek(keel_ctx *ctx)
{
    KEEL_GET(ctx, *(keel_entity *)keel_ctx_user(ctx), Fare);
}

TEST(a_slice_cannot_derive_a_value_from_a_row_that_another_slice_writes)
{
    keel_world *world = make_world(2, NULL);
    keel_entity first = spawn_aged(world, 1);
    spawn_aged(world, 2);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, peek, .split = KEEL_VIEW_OF(Ageing), .grain = 1, .user = &first,
                .uses = KEEL_USES(KEEL_READS(Fare)));
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_ACCESS, "outside this slice");
    keel_world_destroy(world);
}

static void leave_alone(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(a_reader_of_a_derived_value_waits_for_the_writers_of_its_sources)
{
    keel_world *world = make_world(1, NULL);
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_system_add(frame, "writer", leave_alone,
                    KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_WRITES(Age))));
    keel_system_add(frame, "reader", leave_alone,
                    KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_READS(Fare))));
    keel_edge edge;
    size_t count = 0;
    CHECK_OK(keel_plan_explain(keel_workload_plan(frame), 0, 1, &edge, 1, &count));
    REQUIRE(count == 1);
    CHECK_TEXT(edge.subject, "Age");
    keel_world_destroy(world);
}
