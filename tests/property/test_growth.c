/* Work and memory follow what is live. */
#include "property/index.h"
#include "tests/property/people.h"
#include "world/state.h"

#include <stdio.h>

typedef int Gauged;
static size_t gauged;

static Gauged gauge(const Status *status)
{
    gauged++;
    return *status;
}
KEEL_DERIVED(Gauged, gauge, Status);

typedef enum route {
    BY_POINTERS,
    BY_LIST,
    BY_LIST_THAT_ASKS,
    ROUTES
} route;

enum {
    STREET = 20,
    TOWN = 4000
};

static void infect_streets(keel_ctx *ctx, route way)
{
    const keel_query *well = KEEL_QUERY(Person, KEEL_IS(Gauged, 0));
    keel_random random = make_random(1);
    keel_entity street[STREET];
    size_t left = TOWN;
    while (keel_query_sample_many(ctx, well, &random, STREET, street)) {
        for (size_t i = 0; way == BY_POINTERS && i < STREET; i++, left--)
            *KEEL_GET_MUTABLE(ctx, street[i], Status) = 1;
        KEEL_EACH_OF(ctx, Statuses, street, way == BY_POINTERS ? 0 : STREET, chunk, i) {
            chunk.status[i] = 1;
            if (--left % STREET == 7 && way == BY_LIST_THAT_ASKS)
                REQUIRE(keel_query_count(ctx, well) == left);
        }
        REQUIRE(keel_query_count(ctx, well) == left);
    }
}

static void infect_in_system(keel_ctx *ctx)
{
    infect_streets(ctx, *(route *)keel_ctx_user(ctx));
}

TEST(queries_between_small_batches_of_writes_look_at_each_entity_a_few_times)
{
    for (int i = 0; i < 2 * ROUTES; i++) {
        route way = (route)(i / 2);
        keel_world *world = make_world(1, NULL);
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Gauged)));
        for (int k = 0; k < TOWN; k++)
            spawn_aged(world, 1);
        gauged = 0;
        if (i % 2)
            infect_streets(world, way);
        else
            CHECK_OK(KEEL_RUN(world, infect_in_system, .view = KEEL_VIEW_OF(Statuses), .user = &way,
                              .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(Gauged))));
        CHECK(gauged >= TOWN && gauged < (size_t)5 * TOWN);
        keel_world_destroy(world);
    }
}

TEST(flushes_between_small_batches_of_writes_show_a_watch_each_entity_once)
{
    static keel_entity people[TOWN];
    keel_world *world = make_world(1, NULL);
    keel_tally *cases = KEEL_TALLY(world, "cases", Person, KEEL_KEY(Gauged));
    for (int i = 0; i < TOWN; i++)
        people[i] = spawn_aged(world, 1);
    gauged = 0;
    for (int i = 0; i < TOWN; i++) {
        *KEEL_GET_MUTABLE(world, people[i], Status) = 1;
        if (i % STREET == STREET - 1)
            CHECK_OK(keel_world_flush(world));
    }
    CHECK_EQUAL(gauged, TOWN); /* The tally's key is the value that the watch computed. */
    CHECK_EQUAL(keel_tally_count(world, cases, NULL, 0), TOWN);
    keel_world_destroy(world);
}

TEST(one_entity_among_many_costs_an_index_and_a_watch_little_also_after_a_restore)
{
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_entity_spawn_many(world, 200000, NULL, 0, NULL));
    keel_entity last = KEEL_SPAWN_KIND(world, Place, KEEL_VALUE(Address, .city = 1));
    CHECK_OK(keel_snapshot_take(snapshot, world));
    long before = counter.bytes;
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Place, KEEL_KEY(Address)));
    keel_tally *moves = KEEL_TALLY(world, "moves", Place, KEEL_KEY(Address));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK(counter.bytes - before < 32000);
    KEEL_SET(world, last, Address, .city = 2);
    CHECK_EQUAL(keel_tally_count(world, moves, NULL, 0), 1);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
}

TEST(entries_agree_with_an_array_as_they_spread_pack_and_are_trimmed)
{
    enum {
        BOUND = 3000
    };
    uint32_t truth[BOUND] = {0};
    test_allocator counter;
    test_allocator_init(&counter);
    keel_entries entries = {.size = sizeof(uint32_t)};
    uint64_t seed = 1;
    int changes_of_form = 0;
    for (uint32_t step = 1; step < 120000; step++) {
        uint32_t index = 1 + (uint32_t)(test_random(&seed) % (BOUND - 1));
        bool packed = entries.packed, wanted = step / 20000 % 2 == 0 || index % 50 == 0;
        uint32_t *entry = (uint32_t *)keel_entries_find(&entries, index);
        REQUIRE((entry ? *entry : 0) == truth[index]);
        if (entry && !wanted)
            keel_entries_remove(&entries, index);
        if (wanted)
            *(entry ? entry
                    : (uint32_t *)keel_entries_insert(&entries, &counter.allocator, index)) = step;
        truth[index] = wanted ? step : 0;
        if (step % 3000 == 0)
            CHECK_OK(keel_entries_trim(&entries, &counter.allocator));
        changes_of_form += packed != entries.packed;
    }
    CHECK(changes_of_form >= 5);
    keel_entries_release(&entries, &counter.allocator);
    CHECK_EQUAL(counter.bytes, 0);
}

/* The bytes that a world holds for three people after a trim, beyond its storages and entities. */
static long bytes_after_burst(int burst, long successes)
{
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Status)));
    keel_tally *cases = KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status));
    for (int i = 0; i < 3 + burst; i++)
        *KEEL_GET_MUTABLE(world, spawn_aged(world, i >= 3), Status) = i / 9;
    CHECK_OK(keel_tally_clear(world, cases));
    KEEL_EACH_MATCH(world, KEEL_QUERY(Person, KEEL_IS(Age, 1)), person)
        keel_entity_despawn(world, person);
    keel_entity first = keel_query_next(world, KEEL_QUERY(Person), KEEL_NO_ENTITY);
    KEEL_SET(world, first, Status, 4);
    *KEEL_GET_MUTABLE(world, first, Status) = 5;
    test_allocator_fail(&counter, successes, true);
    keel_status status = keel_world_trim(world);
    CHECK_EQUAL(status, counter.refused ? KEEL_ERROR_MEMORY : KEEL_OK);
    test_allocator_fail(&counter, -1, false);
    keel_memory memory;
    CHECK_OK(keel_storage_memory(world, NULL, &memory));
    long bytes = counter.bytes - (long)memory.total.reserved;
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Status, 5))), 1);
    CHECK_EQUAL(keel_tally_count(world, cases, NULL, 0), 2);
    keel_world_destroy(world);
    CHECK_EQUAL(counter.bytes, 0);
    return bytes;
}

TEST(a_trim_returns_what_a_burst_took_and_changes_no_result_even_if_it_fails)
{
    CHECK(bytes_after_burst(20000, -1) <= bytes_after_burst(0, -1) + 1000);
    for (long successes = 0; successes < 16; successes++)
        bytes_after_burst(2000, successes);
}

TEST(among_many_indexes_a_query_meets_only_those_of_its_types)
{
    enum {
        TYPES = 200
    };
    const keel_type *types[TYPES];
    keel_world *world = make_world(1, NULL);
    keel_entity person = spawn_aged(world, 1);
    for (int i = 0; i < TYPES; i++) {
        char name[32];
        snprintf(name, sizeof name, "Trait %d", i);
        types[i] = keel_type_register(
            &(keel_type){.name = name, .size = 4, .align = 4, .flags = KEEL_TYPE_PLAIN});
        CHECK_OK(keel_component_set(world, person, (keel_value){types[i], &i}));
        CHECK_OK(keel_index_set(world, KEEL_INDEX_FULL, KEEL_TYPE(Person),
                                &(keel_key){types[i], NULL}, 1));
    }
    for (int i = 0; i < TYPES; i++) {
        keel_query query = {KEEL_TYPE(Person), &(keel_clause){.type = types[i], .value = &i}, 1};
        keel_filter filter;
        CHECK_OK(keel_filter_make(world, &query, &filter));
        keel_index_walk walk = {.all = keel_properties_of(world->state), .layout = &filter.layout};
        size_t met = 0;
        while (keel_index_walk_next(&walk))
            met++;
        CHECK_EQUAL(met, 1);
        CHECK_EQUAL(keel_query_index_level(world, &query), KEEL_INDEX_FULL);
        CHECK_OK(keel_index_set(world, KEEL_INDEX_NONE, KEEL_TYPE(Person),
                                &(keel_key){types[i], NULL}, 1));
        CHECK_EQUAL(keel_query_index_level(world, &query), KEEL_INDEX_NONE);
    }
    keel_world_destroy(world);
}
