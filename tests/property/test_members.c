/* Ordered sets of members, against an array of flags. */
#include "property/members.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

enum {
    UNIVERSE = 40000
};

typedef struct paired {
    keel_member_pool pool;
    keel_members set;
    bool there[UNIVERSE];
} paired;

static void flip(paired *both, uint32_t member)
{
    if (both->there[member])
        keel_members_remove(&both->pool, &both->set, member);
    else
        REQUIRE(!keel_members_add(&both->pool, &keel_default_allocator, &both->set, member));
    both->there[member] ^= true;
}

static void check_same(const paired *both)
{
    static uint32_t copied[UNIVERSE];
    keel_members_copy(&both->pool, &both->set, copied);
    size_t rank = 0;
    size_t wrong = 0;
    for (uint32_t member = 0; member < UNIVERSE && rank <= both->set.count; member++) {
        wrong += keel_members_rank(&both->pool, &both->set, member) != rank;
        if (!both->there[member])
            continue;
        wrong += keel_members_select(&both->pool, &both->set, rank) != member;
        wrong += copied[rank++] != member;
    }
    CHECK_EQUAL(both->set.count, rank);
    CHECK_EQUAL(wrong, 0);
}

TEST(a_set_ranks_and_selects_as_it_grows_churns_and_empties)
{
    static paired both;
    uint64_t seed = 1;
    for (int round = 0; round < 3; round++) {
        for (uint32_t i = 0; round < 2 && i < UNIVERSE; i++)
            flip(&both, round ? UNIVERSE - 1 - i : i);
        check_same(&both);
        for (int i = 0; i < 60000; i++) {
            flip(&both, (uint32_t)(test_random(&seed) % UNIVERSE));
            if (i < 12 || i % 20000 == 0)
                check_same(&both);
        }
        for (uint32_t i = 0; i < UNIVERSE; i++) {
            uint32_t member = round == 1 ? i : i * 7919 % UNIVERSE;
            if (!both.there[member])
                continue;
            flip(&both, member);
            if (both.set.count % 5000 == 100 || both.set.count < 10)
                check_same(&both);
        }
        CHECK_EQUAL(both.pool.free_count, both.pool.nodes.count);
    }
    keel_member_pool_release(&both.pool, &keel_default_allocator);
}

TEST(a_sliding_window_of_members_reuses_its_nodes)
{
    static paired both;
    for (uint32_t i = 0; i < UNIVERSE; i += 2) {
        flip(&both, i);
        if (i >= 4000)
            flip(&both, i - 4000);
    }
    check_same(&both);
    CHECK(both.pool.nodes.count < 50);
    keel_member_pool_release(&both.pool, &keel_default_allocator);
}

TEST(a_refused_allocation_leaves_a_set_as_it_was)
{
    test_allocator counter;
    test_allocator_init(&counter);
    static paired both;
    for (uint32_t i = 0; i < 5000; i++) {
        uint32_t member = i * 7919 % UNIVERSE;
        test_allocator_fail(&counter, 0, false);
        if (keel_members_add(&both.pool, &counter.allocator, &both.set, member) != KEEL_OK) {
            check_same(&both);
            CHECK_OK(keel_members_add(&both.pool, &counter.allocator, &both.set, member));
        }
        both.there[member] = true;
    }
    CHECK(counter.refused > 3);
    check_same(&both);
    keel_member_pool_release(&both.pool, &counter.allocator);
}
