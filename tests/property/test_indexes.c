/* Indexes stay right through every route that writes, and change no answer. */
#include "tests/property/people.h"

KEEL_VIEW(SomeAges, KEEL_WRITE_SOME(Age, age));

static void check_groups(keel_world *world, size_t children, size_t adults)
{
    CHECK_EQUAL(count_group(world, CHILD), children);
    CHECK_EQUAL(count_group(world, ADULT), adults);
}

typedef enum route {
    BY_SETTER,
    BY_POINTER,
    BY_LOOKUP,
    BY_COLUMN,
    BY_FLAGGER,
    BY_COMMAND,
    ROUTES
} route;

static void make_twelve(keel_ctx *ctx, keel_entity person, route way)
{
    Ageing one;
    if (way == BY_SETTER)
        KEEL_SET(ctx, person, Age, 12);
    if (way == BY_POINTER)
        *KEEL_GET_MUTABLE(ctx, person, Age) = 12;
    if (way == BY_LOOKUP && KEEL_LOOKUP(ctx, Ageing, person, &one))
        *one.age = 12;
    if (way == BY_COLUMN)
        KEEL_EACH_ROW(ctx, Ageing, chunk, i)
            chunk.age[i] = chunk.entities[i].bits == person.bits ? 12 : chunk.age[i];
    if (way == BY_FLAGGER)
        KEEL_EACH_ROW(ctx, SomeAges, chunk, i)
            if (chunk.entities[i].bits == person.bits)
                *KEEL_MODIFY(chunk, age, i) = 12;
    if (way == BY_COMMAND)
        KEEL_COMMAND_SET(ctx, person, Age, 12);
}

typedef struct errand {
    keel_entity person;
    route way;
    size_t seen_by_writer, seen_by_reader;
} errand;

static void write_age(keel_ctx *ctx)
{
    errand *task = keel_ctx_user(ctx);
    make_twelve(ctx, task->person, task->way);
    task->seen_by_writer = count_group(ctx, CHILD);
}

static void read_children(keel_ctx *ctx)
{
    ((errand *)keel_ctx_user(ctx))->seen_by_reader = count_group(ctx, CHILD);
}

static void run_errand(keel_world *world, errand *task)
{
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, write_age, .user = task, .commands = true,
                .uses =
                    KEEL_USES(KEEL_BORROWS(Ageing), KEEL_BORROWS(SomeAges), KEEL_READS(AgeGroup)));
    KEEL_SYSTEM(frame, read_children, .user = task,
                .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(AgeGroup)));
    CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(task->seen_by_writer, task->way != BY_COMMAND);
    CHECK_EQUAL(task->seen_by_reader, task->way != BY_COMMAND);
}

TEST(an_index_of_a_derived_property_follows_every_way_of_writing_and_despawns)
{
    for (int i = 0; i < ROUTES * 3 * 2; i++) {
        keel_index_level level = (keel_index_level)(i / ROUTES % 3);
        keel_world *world = make_world(2, NULL);
        CHECK_OK(KEEL_INDEX(world, level, Person, KEEL_KEY(AgeGroup)));
        keel_entity people[6];
        for (int k = 0; k < 6; k++)
            people[k] = spawn_aged(world, 22);
        check_groups(world, 0, 6);
        errand task = {people[2], (route)(i % ROUTES), 0, 0};
        if (i < ROUTES * 3)
            run_errand(world, &task);
        else
            make_twelve(world, task.person, task.way);
        if (task.way == BY_COMMAND)
            CHECK_OK(keel_world_flush(world));
        check_groups(world, 1, 5);
        CHECK_OK(keel_entity_despawn(world, people[0]));
        check_groups(world, 1, 4);
        CHECK_OK(keel_command_despawn(world, people[2]));
        CHECK_OK(keel_world_flush(world));
        check_groups(world, 0, 4);
        CHECK_EQUAL(keel_query_index_level(world, KEEL_QUERY(Person, KEEL_IS(AgeGroup, CHILD))),
                    level);
        keel_world_destroy(world);
    }
}

TEST(a_query_sees_writes_through_pointers_that_are_still_in_use)
{
    keel_world *world = make_world(1, NULL);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(AgeGroup)));
    keel_entity last;
    for (int i = 0; i < 20; i++)
        last = spawn_aged(world, 30);
    size_t children = 0;
    KEEL_EACH_ROW(world, Ageing, chunk, i) {
        chunk.age[i] = 1;
        CHECK_EQUAL(count_group(world, CHILD), ++children);
    }
    Age *age = KEEL_GET_MUTABLE(world, last, Age);
    *age = (Age)count_group(world, CHILD);
    check_groups(world, 19, 1);
    keel_world_destroy(world);
}

TEST(an_index_follows_a_unique_that_its_property_is_derived_from)
{
    keel_world *world = make_world(1, NULL);
    const keel_query *voters = KEEL_QUERY(Person, KEEL_IS(Voter, true));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Voter)));
    for (unsigned age = 0; age < 30; age++)
        spawn_aged(world, age);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Voter))), 0);
    KEEL_SET_UNIQUE(world, Limits, 21);
    CHECK_EQUAL(keel_query_count(world, voters), 9);
    KEEL_GET_UNIQUE_MUTABLE(world, Limits)->adult = 16;
    CHECK_EQUAL(keel_query_count(world, voters), 14);
    CHECK_OK(KEEL_DELETE(world, KEEL_NO_ENTITY, Limits));
    CHECK_EQUAL(keel_query_count(world, voters), 0);
    keel_world_destroy(world);
}

TEST(keys_in_any_order_name_one_index_whose_level_can_change)
{
    keel_world *world = make_world(1, NULL);
    spawn_aged(world, 4);
    const keel_query *query = KEEL_QUERY(Person, KEEL_IS(Status, 0), KEEL_IS(Age, 4));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_COUNT, Person, KEEL_KEY(Age), KEEL_KEY(Status)));
    CHECK_EQUAL(keel_query_index_level(world, query), KEEL_INDEX_COUNT);
    CHECK_EQUAL(keel_query_index_level(world, KEEL_QUERY(Person, KEEL_IS(Age, 4))),
                KEEL_INDEX_NONE);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Status), KEEL_KEY(Age)));
    CHECK_EQUAL(keel_query_index_level(world, query), KEEL_INDEX_FULL);
    CHECK_EQUAL(keel_query_count(world, query), 1);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_NONE, Person, KEEL_KEY(Age), KEEL_KEY(Status)));
    CHECK_EQUAL(keel_query_index_level(world, query), KEEL_INDEX_NONE);
    keel_world_destroy(world);
}

typedef int Probe;
static size_t probes;

static Probe probe(const Status *status)
{
    probes++;
    return *status;
}
KEEL_DERIVED(Probe, probe, Status);

TEST(indexed_queries_look_at_no_entity_but_those_just_written)
{
    keel_world *world = make_world(1, NULL);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Probe)));
    for (unsigned i = 0; i < 1000; i++)
        spawn_aged(world, 1);
    keel_random random = make_random(1);
    const keel_query *well = KEEL_QUERY(Person, KEEL_IS(Probe, 0));
    probes = 0;
    for (int i = 0; i < 500; i++)
        KEEL_SET(world, keel_query_sample(world, well, &random), Status, 1);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_BETWEEN(Probe, 1, 2))), 500);
    CHECK_EQUAL(probes, 500);
    for (int i = 0; i < 500; i++)
        *KEEL_GET_MUTABLE(world, keel_query_sample(world, well, &random), Status) = 2;
    CHECK_EQUAL(keel_query_count(world, well), 0);
    CHECK(probes <= 1500);
    keel_world_destroy(world);
}

static void count_ages(keel_ctx *ctx)
{
    keel_query_count(ctx, KEEL_QUERY(Person, KEEL_IS(AgeGroup, CHILD)));
}

static void add_index(keel_ctx *ctx)
{
    KEEL_INDEX(ctx, KEEL_INDEX_FULL, Person);
}

TEST(a_system_queries_only_what_it_declared_and_no_slice_is_writing)
{
    keel_world *world = make_world(2, NULL);
    spawn_aged(world, 1);
    keel_workload *undeclared = keel_workload_create(world, "undeclared");
    KEEL_SYSTEM(undeclared, count_ages, .uses = KEEL_USES(KEEL_READS(Person)));
    CHECK_FAILS(keel_workload_run(undeclared), KEEL_ERROR_ACCESS, "KEEL_READS(AgeGroup)");
    keel_workload *racing = keel_workload_create(world, "racing");
    KEEL_SYSTEM(racing, count_ages, .split = KEEL_VIEW_OF(Ageing),
                .uses = KEEL_USES(KEEL_READS(AgeGroup)));
    CHECK_FAILS(keel_workload_run(racing), KEEL_ERROR_ACCESS, "slices write");
    keel_workload *late = keel_workload_create(world, "late");
    KEEL_SYSTEM(late, add_index, .exclusive = true);
    CHECK_FAILS(keel_workload_run(late), KEEL_ERROR_BUSY, "index");
    keel_world_destroy(world);
}

static void age_and_fail(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ageing, chunk, i)
        chunk.age[i] = 40;
    keel_ctx_fail(ctx, "on purpose");
}

TEST(the_writes_of_a_failed_system_reach_the_index)
{
    keel_world *world = make_world(2, NULL);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_COUNT, Person, KEEL_KEY(AgeGroup)));
    for (int i = 0; i < 9; i++)
        spawn_aged(world, 1);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, age_and_fail, .split = KEEL_VIEW_OF(Ageing), .grain = 2);
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_SYSTEM, "on purpose");
    check_groups(world, 0, 9);
    keel_world_destroy(world);
}

TEST(an_index_that_ran_out_of_memory_still_answers_rightly_and_then_mends)
{
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    const keel_query *light = KEEL_QUERY(Person, KEEL_IS(Weight, 1));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Weight)));
    keel_entity people[200];
    for (int i = 0; i < 200; i++)
        people[i] = spawn_aged(world, 1);
    test_allocator_fail(&counter, 0, true);
    for (int i = 0; i < 200; i++)
        CHECK_OK(KEEL_SET(world, people[i], Weight, i >> 1));
    CHECK_EQUAL(keel_query_index_level(world, light), KEEL_INDEX_NONE);
    CHECK_EQUAL(keel_query_count(world, light), 2);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Weight, 99))), 2);
    test_allocator_fail(&counter, -1, false);
    CHECK_EQUAL(keel_query_index_level(world, light), KEEL_INDEX_FULL);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Weight, 99))), 2);
    keel_world_destroy(world);
    CHECK_EQUAL(counter.bytes, 0);
}

TEST(a_refused_change_of_level_leaves_the_old_index)
{
    for (long successes = 0;; successes++) {
        test_allocator counter;
        keel_world *world = make_world(1, &counter);
        keel_entity person = spawn_aged(world, 1);
        for (unsigned age = 0; age < 90; age++)
            spawn_aged(world, age);
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_COUNT, Person, KEEL_KEY(AgeGroup)));
        test_allocator_fail(&counter, successes, true);
        keel_status status = KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(AgeGroup));
        bool refused = counter.refused;
        test_allocator_fail(&counter, -1, false);
        CHECK_EQUAL(status, refused ? KEEL_ERROR_MEMORY : KEEL_OK);
        CHECK_EQUAL(keel_query_index_level(world, KEEL_QUERY(Person, KEEL_IS(AgeGroup, CHILD))),
                    refused ? KEEL_INDEX_COUNT : KEEL_INDEX_FULL);
        KEEL_SET(world, person, Age, 30);
        check_groups(world, 18, 48);
        keel_world_destroy(world);
        CHECK_EQUAL(counter.bytes, 0);
        if (!refused)
            return;
    }
}

static void do_nothing(keel_ctx *ctx)
{
    (void)ctx;
}

TEST(a_split_system_may_declare_that_it_writes_an_indexed_tag)
{
    keel_world *world = make_world(2, NULL);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(AgeGroup)));
    spawn_aged(world, 5);
    CHECK_OK(KEEL_RUN(world, do_nothing, .split = KEEL_VIEW_OF(Ageing),
                      .uses = KEEL_USES(KEEL_WRITES(Person))));
    check_groups(world, 1, 0);
    keel_world_destroy(world);
}
