/* Declaring and registering types. */
#include "tests/world/fixture.h"

#include <pthread.h>
#include <stdio.h>

typedef enum {
    CALM,
    ANGRY
} Mood;
typedef struct {
    bool awake;
    char label[5];
    Mood mood;
    struct {
        double x, y;
    } corner;
    keel_entity friends[3];
    int16_t unlisted;
} Creature;
KEEL_COMPONENT(Creature, friends, awake, label, mood, corner.y);

static const keel_type *add(keel_type type)
{
    return keel_type_register(&type);
}

TEST(a_declaration_describes_its_fields_in_order_of_offset)
{
    const keel_type *type = keel_type_find("Creature");
    REQUIRE(type && type->field_count == 5);
    CHECK(type == keel_type_register(KEEL_TYPE(Creature)));
    CHECK_EQUAL(type->size, sizeof(Creature));
    CHECK_EQUAL(type->align, _Alignof(Creature));
    const keel_field expected[] = {{"awake", KEEL_SCALAR_BOOL, offsetof(Creature, awake), 1},
                                   {"label", KEEL_SCALAR_CHAR, offsetof(Creature, label), 5},
                                   {"mood", KEEL_SCALAR_U32, offsetof(Creature, mood), 1},
                                   {"corner.y", KEEL_SCALAR_F64, offsetof(Creature, corner.y), 1},
                                   {"friends", KEEL_SCALAR_ENTITY, offsetof(Creature, friends), 3}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        CHECK_TEXT(type->fields[i].name, expected[i].name);
        CHECK_EQUAL(type->fields[i].scalar, expected[i].scalar);
        CHECK_EQUAL(type->fields[i].offset, expected[i].offset);
        CHECK_EQUAL(type->fields[i].count, expected[i].count);
    }
}

TEST(a_scalar_gets_one_field_and_a_tag_has_no_size)
{
    const keel_type *apple = keel_type_find("Apple");
    REQUIRE(apple && apple->field_count == 1);
    CHECK_TEXT(apple->fields[0].name, "value");
    CHECK_EQUAL(apple->fields[0].scalar, KEEL_SCALAR_I32);
    CHECK_EQUAL(keel_type_find("Frozen")->size, 0);
    CHECK_EQUAL(keel_type_find("Weather")->role, KEEL_ROLE_UNIQUE);
    CHECK_NULL_FAILS(keel_type_find("Nobody"), KEEL_ERROR_MISSING, "Nobody");
    CHECK_NULL_FAILS(keel_type_find(NULL), KEEL_ERROR_ARGUMENT, "name");
}

TEST(the_default_alignment_is_the_largest_that_divides_the_size)
{
    CHECK_EQUAL(add((keel_type){.name = "Twelve", .size = 12})->align, 4);
    CHECK_EQUAL(add((keel_type){.name = "Seven", .size = 7})->align, 1);
    CHECK_EQUAL(add((keel_type){.name = "Wide", .size = 128})->align, 16);
}

TEST(the_same_name_with_another_layout_is_refused)
{
    const keel_field x = {"x", KEEL_SCALAR_F32, 0, 0};
    const keel_field y = {"y", KEEL_SCALAR_F32, 0, 0};
    const keel_type first = {.name = "Twin", .size = 8, .fields = &x, .field_count = 1};
    const keel_type *registered = add(first);
    CHECK(registered && add(first) == registered);
    keel_type others[] = {first, first, first, first, first, first};
    others[0].size = 16;
    others[1].align = 4;
    others[2].role = KEEL_ROLE_UNIQUE;
    others[3].flags = KEEL_TYPE_LOCAL;
    others[4].fields = &y;
    others[5].field_count = 0;
    keel_world *world = fixture_open(1);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        CHECK_NULL_FAILS(add(others[i]), KEEL_ERROR_TYPE, "'Twin'");
        CHECK_FAILS(keel_component_set(world, KEEL_SPAWN(world), (keel_value){&others[i], NULL}),
                    KEEL_ERROR_TYPE, "'Twin'");
    }
    fixture_close(world);
}

TEST(an_unregistered_type_is_found_by_its_name)
{
    keel_world *world = fixture_open(1);
    const keel_type apple = {.name = "Apple", .size = 4, .scalar = KEEL_SCALAR_I32};
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, 7));
    CHECK_EQUAL(fixture_value(world, entity, &apple), 7);
    CHECK_OK(keel_command_delete(world, entity, &apple));
    CHECK_OK(keel_world_flush(world));
    CHECK(!KEEL_HAS(world, entity, Apple));
    fixture_close(world);
}

TEST(malformed_types_are_refused_and_leave_no_name_behind)
{
    const keel_type shapes[] = {{.name = "Bad", .size = 12, .align = 3},
                                {.name = "Bad", .size = 12, .align = 8},
                                {.name = "Bad", .role = (keel_role)4},
                                {.name = "Bad", .flags = 8},
                                {.name = "Bad", .size = 4, .field_count = 1},
                                {.name = "Bad", .size = 4, .scalar = KEEL_SCALAR_F64}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        CHECK_NULL_FAILS(add(shapes[i]), KEEL_ERROR_ARGUMENT, "'Bad'");
    const keel_field seconds[] = {
        {"b", KEEL_SCALAR_I32, 2, 1},        {"a", KEEL_SCALAR_I32, 4, 1},
        {"b", KEEL_SCALAR_I32, 4, 2},        {"b", KEEL_SCALAR_NONE, 4, 1},
        {"b", KEEL_SCALAR_I32, SIZE_MAX, 1}, {"b", KEEL_SCALAR_I32, 4, SIZE_MAX / 4 + 2}};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        const keel_field fields[] = {{"a", KEEL_SCALAR_I32, 0, 1}, seconds[i]};
        CHECK_NULL_FAILS(
            add((keel_type){.name = "Bad", .size = 8, .fields = fields, .field_count = 2}),
            KEEL_ERROR_ARGUMENT, "'Bad'");
    }
    CHECK_NULL_FAILS(keel_type_register(NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(add((keel_type){.name = ""}), KEEL_ERROR_ARGUMENT, "name");
    CHECK(!keel_type_find("Bad"));
}

TEST(each_limit_of_a_type_can_be_reached_but_not_passed)
{
    CHECK(add((keel_type){.name = "Largest", .size = KEEL_MAX_TYPE_SIZE}));
    CHECK_NULL_FAILS(add((keel_type){.name = "Past", .size = KEEL_MAX_TYPE_SIZE + 1}),
                     KEEL_ERROR_LIMIT, "'Past'");
    CHECK(add((keel_type){.name = "Page", .size = 8192, .align = KEEL_MAX_TYPE_ALIGN}));
    CHECK_NULL_FAILS(add((keel_type){.name = "Past", .size = 8192, .align = 8192}),
                     KEEL_ERROR_LIMIT, "'Past'");
    char name[KEEL_MAX_NAME + 2] = "";
    memset(name, 'n', KEEL_MAX_NAME);
    CHECK(add((keel_type){.name = name}));
    name[KEEL_MAX_NAME] = 'n';
    CHECK(!add((keel_type){.name = name}));
    static char names[KEEL_MAX_FIELDS + 1][8];
    static keel_field fields[KEEL_MAX_FIELDS + 1];
    for (unsigned i = 0; i <= KEEL_MAX_FIELDS; i++) {
        snprintf(names[i], sizeof names[i], "f%u", i);
        fields[i] = (keel_field){names[i], KEEL_SCALAR_U8, i, 1};
    }
    keel_type many = {
        .name = "Many", .size = 2048, .fields = fields, .field_count = COUNT_OF(fields)};
    CHECK_NULL_FAILS(add(many), KEEL_ERROR_LIMIT, "'Many'");
    many.field_count--;
    CHECK(add(many));
}

static pthread_barrier_t start;

static void *race_for_type(void *result)
{
    pthread_barrier_wait(&start);
    *(const keel_type **)result = add((keel_type){.name = "Contested", .size = 4});
    return NULL;
}

TEST(a_hundred_threads_that_race_for_a_type_use_up_one_id)
{
    test_need_threads();
    pthread_t threads[100];
    const keel_type *results[COUNT_OF(threads)];
    uint32_t before = add((keel_type){.name = "BeforeRace"})->id;
    pthread_barrier_init(&start, NULL, COUNT_OF(threads));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, race_for_type, &results[i]) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        CHECK(results[i] && results[i] == results[0] && results[i]->id == before + 1);
    }
    pthread_barrier_destroy(&start);
    CHECK_EQUAL(add((keel_type){.name = "AfterRace"})->id, before + 2);
}

typedef struct builder {
    bool backwards;
    int faults;
} builder;

static void *build_worlds(void *argument)
{
    enum {
        TYPES = 20
    };
    builder *self = argument;
    char names[TYPES][24];
    keel_type types[TYPES];
    for (int i = 0; i < TYPES; i++) {
        snprintf(names[i], sizeof names[i], "Shared%d", i);
        types[i] = (keel_type){.name = names[i], .size = 4};
    }
    pthread_barrier_wait(&start);
    for (int round = 0; round < 30; round++) {
        keel_world *world = keel_world_create(NULL);
        keel_entity entity = KEEL_SPAWN(world);
        for (int32_t i = 0; i < TYPES; i++) {
            int32_t k = self->backwards ? TYPES - 1 - i : i;
            keel_component_set(world, entity, (keel_value){&types[k], &k});
        }
        for (int32_t k = 0; k < TYPES; k++)
            self->faults += fixture_value(world, entity, &types[k]) != k;
        self->faults += keel_world_destroy(world) != KEEL_OK;
    }
    return NULL;
}

TEST(two_threads_use_types_in_opposite_orders_in_their_own_worlds)
{
    test_need_threads();
    builder forwards = {false, 0};
    builder backwards = {true, 0};
    pthread_t thread;
    pthread_barrier_init(&start, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, build_worlds, &backwards) == 0);
    build_worlds(&forwards);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&start);
    CHECK_EQUAL(forwards.faults + backwards.faults, 0);
}
