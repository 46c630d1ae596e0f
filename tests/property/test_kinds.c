/* Declaring, listing and spawning kinds. */
#include "tests/property/people.h"

TEST(a_spawn_without_a_required_property_names_it_and_uses_no_id)
{
    keel_world *world = make_world(1, NULL);
    keel_world *fresh = make_world(1, NULL);
    CHECK_NULL_FAILS(KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Status, 1)).bits, KEEL_ERROR_MISSING,
                     "Person lacks the required property Age");
    CHECK_NULL_FAILS(KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age)).bits, KEEL_ERROR_MISSING,
                     "Age");
    CHECK_FAILS(keel_kind_spawn_many(world, KEEL_KIND_OF(Person), 9, NULL, 0, NULL),
                KEEL_ERROR_MISSING, "Age");
    CHECK_NULL_FAILS(KEEL_COMMAND_SPAWN_KIND(world, Person).bits, KEEL_ERROR_MISSING, "Age");
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_entity_count(world), 0);
    CHECK_EQUAL(spawn_aged(world, 1).bits, spawn_aged(fresh, 1).bits);
    keel_world_destroy(world);
    keel_world_destroy(fresh);
}

TEST(defaults_read_back_and_match_queries_by_every_way_of_spawning)
{
    keel_world *world = make_world(1, NULL);
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Status, 5)));
    keel_entity person = spawn_aged(world, 30);
    keel_entity many[3];
    const Age ages[] = {1, 2, 3};
    keel_value columns[] = {KEEL_VALUE_AT(Age, ages), KEEL_VALUE(Weight), KEEL_VALUE(Vaccinated)};
    CHECK_OK(keel_kind_spawn_many(world, KEEL_KIND_OF(Person), 3, columns, 3, many));
    CHECK(KEEL_COMMAND_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 9)).bits);
    CHECK_OK(keel_world_flush(world));
    KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Weight, 50), KEEL_VALUE(Age, 3));
    keel_entity dog = KEEL_SPAWN_KIND(world, Dog);
    CHECK(KEEL_HAS(world, KEEL_SPAWN_KIND(world, Place), Place));

    CHECK_NEAR(*KEEL_GET(world, person, Weight), 70, 0);
    CHECK_EQUAL(*KEEL_GET(world, many[2], Age), 3);
    CHECK_EQUAL(*KEEL_GET(world, dog, Age), 3);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Weight, 70))), 5);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Status, 5))), 6);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Age, 3))), 2);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Vaccinated))), 3);
    CHECK_OK(keel_ctx_status(world));
    keel_world_destroy(world);
}

TEST(a_bulk_spawn_is_all_or_nothing_when_memory_runs_out)
{
    static const Age ages[3000];
    for (long successes = 0;; successes++) {
        test_allocator counter;
        keel_world *world = make_world(1, &counter);
        test_allocator_fail(&counter, successes, false);
        keel_status status = keel_kind_spawn_many(world, KEEL_KIND_OF(Person), 3000,
                                                  &KEEL_VALUE_AT(Age, ages), 1, NULL);
        bool refused = counter.refused;
        test_allocator_fail(&counter, -1, false);
        CHECK_EQUAL(status, refused ? KEEL_ERROR_MEMORY : KEEL_OK);
        CHECK_EQUAL(keel_entity_count(world), refused ? 0 : 3000);
        CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Weight, KEEL_IS(Weight, 70))),
                    refused ? 0 : 3000);
        keel_world_destroy(world);
        CHECK_EQUAL(counter.bytes, 0);
        if (!refused)
            return;
    }
}

TEST(the_registry_lists_kinds_by_name_with_their_properties)
{
    const keel_kind *kinds[16];
    size_t count = keel_kind_list(kinds, 16);
    REQUIRE(count >= 3 && count <= 16);
    CHECK_EQUAL(keel_kind_list(NULL, 0), count);
    CHECK_TEXT(kinds[0]->type->name, "Dog");
    CHECK_TEXT(kinds[1]->type->name, "Person");
    CHECK(kinds[1] == keel_kind_find("Person"));
    REQUIRE(kinds[1]->property_count == 3);
    CHECK(kinds[1]->properties[0].required);
    CHECK_TEXT(kinds[1]->properties[2].type->name, "Weight");
    CHECK_NEAR(*(const Weight *)kinds[1]->properties[2].default_value, 70, 0);
    CHECK_NULL_FAILS(keel_kind_find("Cat"), KEEL_ERROR_MISSING, "Cat");
}

TEST(a_kind_made_at_run_time_keeps_copies_of_its_defaults)
{
    Weight weight = 900;
    keel_property property = {KEEL_TYPE(Weight), false, &weight};
    keel_kind horse = {
        .type = &(keel_type){.name = "Steed"}, .properties = &property, .property_count = 1};
    const keel_kind *registered = keel_kind_register(&horse);
    REQUIRE(registered);
    CHECK(keel_kind_register(&horse) == registered);
    weight = 1;
    CHECK_NULL_FAILS(keel_kind_register(&horse), KEEL_ERROR_CONFLICT, "Steed");
    keel_world *world = make_world(1, NULL);
    CHECK_NEAR(*KEEL_GET(world, keel_kind_spawn(world, registered, NULL, 0), Weight), 900, 0);
    keel_world_destroy(world);
}

TEST(malformed_kinds_and_spawns_are_refused)
{
    keel_property two[] = {{.type = KEEL_TYPE(Age)}, {.type = KEEL_TYPE(Age)}};
    keel_kind kind = {.type = KEEL_TYPE(Vaccinated), .properties = two, .property_count = 2};
    CHECK_NULL_FAILS(keel_kind_register(&kind), KEEL_ERROR_ARGUMENT, "Age twice");
    two[1].type = KEEL_TYPE(AgeGroup);
    CHECK_NULL_FAILS(keel_kind_register(&kind), KEEL_ERROR_TYPE, "AgeGroup");
    kind.property_count = SIZE_MAX;
    CHECK_NULL_FAILS(keel_kind_register(&kind), KEEL_ERROR_LIMIT, "properties");
    kind.type = KEEL_TYPE(Age);
    CHECK_NULL_FAILS(keel_kind_register(&kind), KEEL_ERROR_TYPE, "tag");

    keel_world *world = make_world(1, NULL);
    CHECK_NULL_FAILS(keel_kind_spawn(world, NULL, NULL, 0).bits, KEEL_ERROR_ARGUMENT, "kind");
    CHECK_NULL_FAILS(spawn_aged(NULL, 1).bits, KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_kind_spawn(world, KEEL_KIND_OF(Dog), NULL, 1).bits, KEEL_ERROR_ARGUMENT,
                     "null");
    CHECK_NULL_FAILS(KEEL_SPAWN_KIND(world, Dog, KEEL_VALUE(Age, 1), KEEL_VALUE(Age, 2)).bits,
                     KEEL_ERROR_ARGUMENT, "Age twice");
    CHECK_FAILS(keel_kind_spawn_many(world, KEEL_KIND_OF(Dog), SIZE_MAX, NULL, 0, NULL),
                KEEL_ERROR_LIMIT, "limit");
    CHECK_EQUAL(keel_entity_count(world), 0);
    keel_world_destroy(world);
}
