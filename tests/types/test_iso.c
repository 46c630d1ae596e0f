/* The macros in ISO C, which has no constructors and no clean-up at the end of a scope. */
#include "tests/types/iso.h"

#include "tests/support/test.h"

typedef struct Spot {
    float x, y;
} Spot;
typedef struct Shop {
    char name[8];
    Spot doors[2];
    int16_t floor;
} Shop;
typedef int32_t Coins, Visits, Unused;
KEEL_STRUCT(Spot, x, y);
KEEL_COMPONENT(Shop, name, (Spot)doors, floor);
KEEL_COMPONENT(Coins);
KEEL_COMPONENT(Visits);
KEEL_COMPONENT(Unused);
KEEL_KIND(Trader, KEEL_DEFAULT(Coins, 5));
KEEL_VIEW(Purses, KEEL_WRITE_SOME(Coins, coins));
KEEL_VIEW(Spent, KEEL_MODIFIED(Coins));
KEEL_VIEW(Visited, KEEL_WRITE(Visits, visits));

static keel_world *open_market(size_t traders)
{
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1));
    REQUIRE(world);
    CHECK_OK(keel_kind_spawn_many(world, KEEL_KIND_OF(Trader), traders, NULL, 0, NULL));
    return world;
}

TEST(first_use_gives_a_descriptor_its_shortcut)
{
    keel_world *world = open_market(1);
    CHECK(KEEL_KIND_OF(Trader)->copy == keel_kind_find("Trader"));
    CHECK_NULL_FAILS(keel_type_find("Visits"), KEEL_ERROR_MISSING, "Visits");
    keel_entity trader = KEEL_SPAWN_KIND(world, Trader, KEEL_VALUE(Visits, 3));
    CHECK_EQUAL(*KEEL_GET(world, trader, Coins), 5);
    CHECK_EQUAL(KEEL_TYPE(Visits)->id, keel_type_find("Visits")->id);
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Visited)), 1);
    uint32_t id = KEEL_VIEW_OF(Visited)->id;
    CHECK_EQUAL(id, keel_view_register(KEEL_VIEW_OF(Visited))->id);
    CHECK_OK(keel_world_destroy(world));
}

TEST(registering_makes_a_type_known_by_name_and_flattens_its_fields)
{
    CHECK_NULL_FAILS(keel_type_find("Unused"), KEEL_ERROR_MISSING, "Unused");
    const keel_type *registered = keel_type_register(KEEL_TYPE(Unused));
    CHECK(registered && registered == keel_type_find("Unused"));
    REQUIRE(keel_type_register(KEEL_TYPE(Shop)));
    CHECK_EQUAL(KEEL_TYPE(Shop)->field_count, 6);
    CHECK_TEXT(KEEL_TYPE(Shop)->fields[4].name, "doors[1].y");
}

TEST(a_descriptor_that_does_not_ask_is_not_written)
{
    static const keel_type constant = {.name = "Constant", .size = 4};
    CHECK(keel_type_register(&constant));
    CHECK_EQUAL(*(const volatile uint32_t *)&constant.id, 0);
}

TEST(a_clause_takes_a_number_a_struct_or_text)
{
    keel_world *world = open_market(0);
    const char *names[] = {"bakery", "dairy"};
    size_t next = 0;
    KEEL_SPAWN_KIND(world, Trader, KEEL_VALUE(Shop, "bakery", {{0, 0}, {1, 2}}, -1));
    KEEL_SPAWN_KIND(world, Trader, KEEL_VALUE(Shop, "forge", {{0, 0}, {3, 2}}, 4));
#define SHOPS(field, value) \
    keel_query_count(world, KEEL_QUERY(Trader, KEEL_FIELD_IS(Shop, field, value)))
    CHECK_EQUAL(SHOPS(floor, -1), 1);
    CHECK_EQUAL(SHOPS(doors[1].y, 2), 2);
    CHECK_EQUAL(SHOPS(doors[1], ((Spot){3, 2})), 1);
    CHECK_EQUAL(SHOPS(name, names[next++]), 1);
    CHECK_EQUAL(SHOPS(name, names[next++]), 0);
    CHECK_EQUAL(next, 2);
    CHECK_OK(keel_world_destroy(world));
}

TEST(modify_flags_only_its_rows)
{
    keel_world *world = open_market(300);
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Coins), KEEL_TRACK_CHANGED));
    keel_cursor *cursor = keel_cursor_create(world, "bank", KEEL_USES(KEEL_BORROWS(Spent)));
    CHECK(keel_cursor_open(cursor));
    CHECK_OK(keel_cursor_close(cursor));
    KEEL_EACH_ROW(world, Purses, purses, i)
        if (i % 3 == 0)
            *KEEL_MODIFY(purses, coins, i) = 0;
    CHECK_EQUAL(keel_view_count(keel_cursor_open(cursor), KEEL_VIEW_OF(Spent)), 100);
    CHECK_OK(keel_cursor_close(cursor));
    CHECK_OK(keel_world_destroy(world));
}

static void return_from_a_loop(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Purses, purses, i)
        return;
}

TEST(a_loop_ends_by_break_or_with_its_system_and_otherwise_is_reported)
{
    keel_world *world = open_market(3);
    keel_loop *left = NULL;
    KEEL_EACH_ROW(world, Purses, purses, i)
        break;
    CHECK_OK(KEEL_RUN(world, return_from_a_loop, .uses = KEEL_USES(KEEL_BORROWS(Purses))));
    CHECK(KEEL_SPAWN_KIND(world, Trader).bits);
    KEEL_EACH(world, Purses, purses) {
        left = keel_each_purses.loop;
        goto after;
    }
after:
    CHECK_FAILS(keel_world_destroy(world), KEEL_ERROR_BUSY, "leaving one without ending it");
    keel_loop_end(left, 0, 0);
    CHECK_OK(keel_world_destroy(world));
}
