/* Loops in a random order. */
#include "tests/support/test.h"

#include <keel/keel.h>
#include <string.h>

typedef int32_t Wealth;
KEEL_COMPONENT(Wealth);
KEEL_TAG(Trader);
KEEL_VIEW(Traders, KEEL_WRITE(Wealth, wealth), KEEL_WITH(Trader));
KEEL_VIEW(Onlookers, KEEL_READ(Wealth, wealth), KEEL_WITH(Trader));
KEEL_VIEW(Enriched, KEEL_MODIFIED(Wealth));

enum {
    MOST = 3000
};

static keel_random generator(uint64_t key)
{
    return keel_random_make(keel_random_stream_make(1, "order", 0), key);
}

/* Every third entity is no trader. Each one's wealth is its index. */
static keel_world *market(keel_world *world, int count)
{
    for (int i = 1; i <= count; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Wealth, i));
        if (i % 3)
            KEEL_SET(world, entity, Trader);
    }
    return world;
}

static size_t list_order(keel_ctx *ctx, keel_random random, keel_entity *order)
{
    size_t count = 0;
    KEEL_EACH_SHUFFLED(ctx, Onlookers, &random, traders, i) {
        REQUIRE(traders.wealth[i] == (Wealth)(uint32_t)traders.entities[i].bits);
        order[count++] = traders.entities[i];
    }
    return count;
}

static int by_last_digits(void *user, const void *a, const void *b)
{
    (void)user;
    return *(const Wealth *)b % 100 - *(const Wealth *)a % 100;
}

/* It is the shuffle of the entities in the order of their indices. */
static void check_order(keel_world *world, uint64_t key)
{
    static keel_entity expected[MOST], order[MOST];
    keel_matches all = keel_query_collect(world, KEEL_QUERY(Trader));
    memcpy(expected, all.entities, all.count * sizeof *expected);
    keel_random random = generator(key);
    CHECK_OK(keel_random_shuffle(&random, expected, all.count, sizeof *expected));
    CHECK_EQUAL(list_order(world, generator(key), order), all.count);
    CHECK(memcmp(order, expected, all.count * sizeof *order) == 0);
}

TEST(the_order_follows_from_the_generator_and_the_entities_and_not_from_the_rows)
{
    for (int i = 0; i < 4; i++) {
        keel_world *world =
            market(i % 2 ? KEEL_WORLD() : keel_world_create(NULL), i < 2 ? 90 : MOST);
        check_order(world, 1);
        keel_random random = generator(0);
        for (int k = 0; k < 10; k++) {
            keel_entity_despawn(world, keel_query_sample(world, KEEL_QUERY(Trader), &random));
            keel_entity_disable(world, keel_query_sample(world, KEEL_QUERY(Trader), &random));
        }
        CHECK_OK(keel_world_flush(world));
        check_order(world, 2);
        CHECK_OK(keel_storage_sort(world, KEEL_TYPE(Wealth), by_last_digits, NULL));
        CHECK_OK(keel_world_trim(world));
        check_order(world, 2);
        keel_world_destroy(world);
    }
}

TEST(loops_in_random_orders_nest_and_keep_no_more_memory_as_they_repeat)
{
    keel_world *world = market(KEEL_WORLD(), 30);
    keel_entity outer[20] = {0}, inner[20];
    list_order(world, generator(1), outer);
    size_t bytes[2] = {0};
    for (int pass = 0; pass < 50; pass++) {
        keel_random random = generator(1);
        size_t count = 0;
        KEEL_EACH_SHUFFLED(world, Onlookers, &random, traders, i) {
            REQUIRE(traders.entities[i].bits == outer[count++].bits);
            REQUIRE(list_order(world, generator(count), inner) == 20);
        }
        CHECK_OK(keel_world_memory(world, KEEL_MEMORY_ALL, &bytes[pass > 1]));
    }
    CHECK_EQUAL(bytes[1], bytes[0]);
    keel_world_destroy(world);
}

static void pay_five(keel_ctx *ctx)
{
    keel_random random = generator(1);
    int paid = 0;
    KEEL_EACH_SHUFFLED(ctx, Traders, &random, traders, i) {
        traders.wealth[i] = -1;
        if (++paid == 5)
            break;
    }
}

static void count_enriched(keel_ctx *ctx)
{
    keel_random random = generator(2);
    size_t *count = keel_ctx_user(ctx);
    *count = 0;
    KEEL_EACH_SHUFFLED(ctx, Enriched, &random, enriched, i)
        ++*count;
}

TEST(only_the_rows_that_were_reached_are_flagged_and_indexed_anew)
{
    keel_world *world = market(KEEL_WORLD(), 600);
    keel_storage_track(world, KEEL_TYPE(Wealth), KEEL_TRACK_MODIFIED);
    KEEL_INDEX(world, KEEL_INDEX_COUNT, Trader, KEEL_KEY(Wealth));
    size_t enriched = 0;
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, count_enriched, .view = KEEL_VIEW_OF(Enriched), .user = &enriched);
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(KEEL_RUN(world, pay_five, .view = KEEL_VIEW_OF(Traders)));
    CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(enriched, 5);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Trader, KEEL_IS(Wealth, -1))), 5);
    keel_world_destroy(world);
}

static void look_on(keel_ctx *ctx)
{
    keel_entity order[20];
    if (list_order(ctx, generator(1), order) != 20)
        keel_ctx_fail(ctx, "a slice missed some");
}

TEST(slices_may_shuffle_any_view_but_their_own_and_rows_stay_put_meanwhile)
{
    keel_world *world = market(KEEL_WORLD(), 30);
    CHECK_OK(KEEL_RUN(world, look_on, .range = 3, .grain = 1,
                      .uses = KEEL_USES(KEEL_BORROWS(Onlookers))));
    CHECK_FAILS(KEEL_RUN(world, pay_five, .split = KEEL_VIEW_OF(Traders)), KEEL_ERROR_ACCESS,
                "in a random order, as it is split by that view");
    CHECK_FAILS(KEEL_RUN(world, pay_five), KEEL_ERROR_ACCESS, "KEEL_BORROWS(Traders)");
    keel_random random = generator(1);
    size_t visited = 0;
    KEEL_EACH_SHUFFLED(world, Traders, &random, traders, i) {
        CHECK_EQUAL(keel_entity_despawn(world, traders.entities[i]), KEEL_ERROR_BUSY);
        visited += keel_command_despawn(world, traders.entities[i]) == KEEL_OK;
    }
    CHECK_EQUAL(visited, 20);
    keel_world_flush(world);
    random = generator(1);
    KEEL_EACH_SHUFFLED(world, Traders, &random, traders, i)
        visited++;
    CHECK(visited == 20 && random.draws == 0);
    keel_world_destroy(world);
}
