/* Random histories. Whatever the indexes and threads, each query must agree with a look at every
 * entity, and the samples and tallies of all the worlds with one another. */
#include "tests/property/people.h"

#include <string.h>

enum {
    MOST = 700,
    QUERIES = 9
};

typedef struct history {
    keel_world *world;
    keel_workload *frame;
    keel_tally *tally;
    keel_entity by_index[MOST + 1];
    uint64_t seed, digest;
} history;

static uint64_t below(history *past, uint64_t bound)
{
    return test_random(&past->seed) % bound;
}

static void grow_older(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ageing, chunk, i)
        chunk.age[i] = (Age)((chunk.age[i] + 1) % 90);
}

static void worsen(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Statuses, chunk, i)
        if (chunk.entities[i].bits % 5 == 0)
            KEEL_SET(ctx, chunk.entities[i], Status, (chunk.status[i] + 1) % 3);
}

static void vaccinate(keel_ctx *ctx)
{
    keel_random random = make_random(keel_ctx_slice(ctx).index);
    keel_entity person = keel_query_sample(
        ctx, KEEL_QUERY(Person, KEEL_IS(AgeGroup, ADULT), KEEL_IS(Status, 1)), &random);
    if (person.bits)
        KEEL_COMMAND_SET(ctx, person, Vaccinated);
}

static void add_indexes(keel_world *world, keel_index_level level)
{
    KEEL_INDEX(world, level, Person);
    KEEL_INDEX(world, level, Person, KEEL_KEY(Age));
    KEEL_INDEX(world, level, Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
    KEEL_INDEX(world, level, Person, KEEL_KEY(Voter));
    KEEL_INDEX(world, level, Address, KEEL_FIELD_KEY(Address, city));
    if (level == KEEL_INDEX_FULL) {
        const keel_index_level weighted = KEEL_INDEX_WEIGHTED;
        KEEL_INDEX(world, weighted, Person, KEEL_KEY(Risk));
        KEEL_INDEX(world, weighted, Person, KEEL_KEY(Age), KEEL_KEY(Risk));
        KEEL_INDEX(world, weighted, Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup), KEEL_KEY(Risk));
        KEEL_INDEX(world, weighted, Person, KEEL_KEY(Voter), KEEL_KEY(Risk));
    }
    CHECK_OK(keel_ctx_status(world));
}

static int by_age(void *user, const void *a, const void *b)
{
    (void)user;
    return *(const Age *)a - *(const Age *)b;
}

static void remember(history *past, keel_entity entity)
{
    past->by_index[(uint32_t)entity.bits] = entity;
}

static void change_one(history *past, keel_entity entity, Age age)
{
    keel_world *world = past->world;
    Age *pointer;
    switch (below(past, 10)) {
    case 0:
    case 1:
        keel_entity_despawn(world, entity);
        break;
    case 2:
        KEEL_SET(world, entity, Age, age);
        break;
    case 3:
    case 4:
        if ((pointer = KEEL_GET_MUTABLE(world, entity, Age)))
            *pointer = age;
        break;
    case 5:
        KEEL_SET(world, entity, Status, age % 3);
        break;
    case 6:
        KEEL_DELETE(world, entity, Status);
        break;
    case 7:
        if (keel_entity_count(world) < MOST)
            remember(past, keel_entity_clone(world, entity));
        break;
    default:
        KEEL_SET(world, entity, Address, .city = age % 7 - 3);
    }
}

static void change(history *past)
{
    keel_world *world = past->world;
    keel_entity entity = past->by_index[1 + below(past, MOST)];
    Age age = (Age)below(past, 90);
    uint64_t choice = below(past, 400);
    if (choice == 0)
        keel_storage_sort(world, KEEL_TYPE(Age), by_age, NULL);
    else if (choice == 1)
        keel_storage_clear(world, KEEL_TYPE(Address));
    else if (choice < 4)
        KEEL_SET_UNIQUE(world, Limits, age);
    else if (choice < 9)
        CHECK_OK(keel_workload_run(past->frame));
    else if (keel_entity_is_alive(world, entity))
        change_one(past, entity, age);
    else if (keel_entity_count(world) < MOST)
        remember(past, age % 9 ? spawn_aged(world, age) : KEEL_SPAWN_KIND(world, Dog));
}

static bool truly_matches(keel_world *world, keel_entity entity, int which, int value)
{
    const Age *age = KEEL_GET(world, entity, Age);
    const Status *status = KEEL_GET(world, entity, Status);
    const Address *address = KEEL_GET(world, entity, Address);
    if (!KEEL_HAS(world, entity, Person))
        return false;
    bool in_range = *age >= value && *age <= value + 9;
    bool ill = status && *status == value % 3;
    const bool answers[QUERIES] = {true,
                                   *age == value,
                                   in_range,
                                   ill && age_group(age) == ADULT,
                                   ill && in_range,
                                   ill && *age == value,
                                   *age >= KEEL_GET_UNIQUE(world, Limits)->adult,
                                   address && address->city == value % 7 - 3,
                                   ill && KEEL_HAS(world, entity, Vaccinated)};
    return answers[which];
}

static void draw_by_risk(history *past, const keel_query *query, keel_matches matches, size_t count)
{
    double sum = 0, total = keel_query_total_weight(past->world, query, KEEL_KEY(Risk));
    size_t at_risk = 0;
    for (size_t i = 0; i < matches.count; i++) {
        Risk own = *KEEL_GET(past->world, matches.entities[i], Risk);
        sum += own;
        at_risk += own > 0;
    }
    CHECK(total >= sum * (1 - 1e-12) && total <= sum * (1 + 1e-12));
    keel_random random = make_random(past->seed);
    keel_entity drawn[80] = {0};
    CHECK_EQUAL(
        keel_query_sample_many_weighted(past->world, query, KEEL_KEY(Risk), &random, count, drawn),
        count < at_risk ? count : at_risk);
    uint64_t bits;
    memcpy(&bits, &total, sizeof bits);
    past->digest = past->digest * 31 + bits;
    for (size_t i = 0; i < count; i++)
        past->digest = past->digest * 31 + drawn[i].bits;
}

static void check_query(history *past, int which, int value)
{
    const keel_clause ill = KEEL_IS(Status, value % 3);
    const keel_query *queries[QUERIES] = {
        KEEL_QUERY(Person),
        KEEL_QUERY(Person, KEEL_IS(Age, (Age)value)),
        KEEL_QUERY(Person, KEEL_BETWEEN(Age, value, value + 9)),
        KEEL_QUERY(Person, KEEL_IS(AgeGroup, ADULT), ill),
        KEEL_QUERY(Person, ill, KEEL_BETWEEN(Age, value, value + 9)),
        KEEL_QUERY(Person, ill, KEEL_IS(Age, (Age)value)),
        KEEL_QUERY(Person, KEEL_IS(Voter, true)),
        KEEL_QUERY(Person, KEEL_FIELD_IS(Address, city, value % 7 - 3)),
        KEEL_QUERY(Person, KEEL_IS(Vaccinated), ill)};
    const keel_query *query = queries[which];
    keel_world *world = past->world;
    keel_matches matches = keel_query_collect(world, query);
    keel_entity previous = KEEL_NO_ENTITY;
    size_t count = 0;
    for (size_t index = 1; index <= MOST; index++) {
        keel_entity entity = past->by_index[index];
        bool matching = truly_matches(world, entity, which, value);
        REQUIRE(keel_query_matches(world, query, entity) == matching);
        if (!matching)
            continue;
        REQUIRE(count < matches.count && matches.entities[count++].bits == entity.bits);
        previous = keel_query_next(world, query, previous);
        REQUIRE(previous.bits == entity.bits);
    }
    CHECK_EQUAL(matches.count, count);
    CHECK_EQUAL(keel_query_count(world, query), count);
    CHECK_EQUAL(keel_query_next(world, query, previous).bits, 0);
    keel_matches kept = keel_query_filter(world, query, past->by_index, MOST + 1);
    REQUIRE(kept.count == count);
    CHECK(!count || memcmp(kept.entities, matches.entities, count * sizeof previous) == 0);
    draw_by_risk(past, query, matches, (size_t)value);

    keel_random random = make_random(past->seed);
    keel_entity drawn[82] = {keel_query_sample(world, query, &random)};
    drawn[1] = keel_query_sample_other(world, query, &random, drawn[0]);
    CHECK(count < 2 || (drawn[1].bits && drawn[1].bits != drawn[0].bits));
    keel_query_sample_many(world, query, &random, (size_t)value, drawn + 2);
    for (size_t i = 0; i < 82; i++)
        past->digest = past->digest * 31 + drawn[i].bits;
}

static uint64_t live(uint64_t seed, keel_index_level level, unsigned threads)
{
    history past = {.world = make_world(threads, NULL), .seed = seed};
    keel_world *world = past.world;
    KEEL_SET_UNIQUE(world, Limits, 18);
    past.tally = KEEL_TALLY(world, "moves", Person, KEEL_KEY(AgeGroup), KEEL_KEY(Status));
    past.frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(past.frame, grow_older, .split = KEEL_VIEW_OF(Ageing), .grain = 64);
    KEEL_SYSTEM(past.frame, worsen, .split = KEEL_VIEW_OF(Statuses), .grain = 64);
    KEEL_SYSTEM(past.frame, vaccinate, .range = 4, .grain = 1, .commands = true,
                .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(AgeGroup), KEEL_READS(Status)));
    for (int step = 0; step < 4000; step++) {
        if (step == (seed % 2 ? 0 : 900))
            add_indexes(world, level);
        change(&past);
        if (below(&past, 25) == 0) {
            int which = (int)below(&past, QUERIES);
            check_query(&past, which, (int)below(&past, 80));
        }
    }
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    for (Status status = 0; status < 3; status++)
        hash = hash * 31 + KEEL_TALLY_COUNT(world, past.tally, KEEL_IS(Status, status));
    CHECK_OK(keel_ctx_status(world));
    keel_world_destroy(world);
    return past.digest ^ hash;
}

TEST(counts_members_and_samples_are_the_same_with_any_index_and_any_threads)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t plain = live(seed, KEEL_INDEX_NONE, 1);
        CHECK_EQUAL(live(seed, KEEL_INDEX_COUNT, 2), plain);
        CHECK_EQUAL(live(seed, KEEL_INDEX_FULL, 1), plain);
        CHECK_EQUAL(live(seed, KEEL_INDEX_FULL, 4), plain);
    }
}
