/* Loading links by id. */
#include "tests/support/allocator.h"
#include "tests/support/test.h"
#include "world/state.h"

#include <keel/keel.h>

typedef uint64_t Serial;
typedef struct {
    char text[8];
} Code;
typedef struct {
    float weight;
} Edge;
KEEL_COMPONENT(Serial);
KEEL_COMPONENT(Code, text);
KEEL_KIND(Vertex, KEEL_REQUIRED(Serial));
KEEL_LINK(KEEL_LINK_SYMMETRIC, Edge, weight);
KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, ReportsTo);

static keel_csv_outcome outcome;

static keel_status load_edges(keel_world *world, const keel_kind *kind, const char *text)
{
    return keel_csv_load_links(world, KEEL_TYPE(Edge), KEEL_TYPE(Serial), kind,
                               KEEL_DESC(keel_csv_load_desc, .bytes = text, .size = strlen(text)),
                               &outcome);
}

TEST(an_edge_file_spawns_its_people_all_or_nothing)
{
    const char *text = "Weight;From;To\n"
                       "0,5;18446744073709551615;7\n"
                       ";9007199254740993;18446744073709551615\n"
                       "0,5;7;18446744073709551615\n"
                       "2;9007199254740992;9007199254740992\n";
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world = KEEL_WORLD(.allocator = &memory.allocator);
    keel_entity_despawn(world, KEEL_SPAWN(world));
    keel_entity seven = KEEL_SPAWN(world, KEEL_VALUE(Serial, 7));
    keel_entity_despawn(world, KEEL_SPAWN(world));
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Edge, 1)));
    keel_status status = KEEL_ERROR_MEMORY;
    for (long allowed = 0; status == KEEL_ERROR_MEMORY; allowed++) {
        CHECK(keel_entity_count(world) == 1 && !KEEL_HAS(world, seven, Edge));
        test_allocator_fail(&memory, allowed, true);
        status = load_edges(world, KEEL_KIND_OF(Vertex), text);
        test_allocator_fail(&memory, -1, false);
        CHECK_OK(keel_state_validate(world->state));
    }
    CHECK(status == KEEL_OK && outcome.rows == 4 && keel_entity_count(world) == 4);
    keel_column people = keel_storage_column(world, KEEL_TYPE(Serial));
    const Serial expected[] = {7, UINT64_MAX, 9007199254740993, 9007199254740992};
    REQUIRE(people.count == 4 && memcmp(people.values, expected, sizeof expected) == 0);
    keel_links links = KEEL_TARGETS(world, people.entities[1], Edge);
    REQUIRE(links.count == 2);
    CHECK(links.entities[0].bits == seven.bits &&
          links.entities[1].bits == people.entities[2].bits);
    CHECK_NEAR(KEEL_LINK_VALUES(links, Edge)[0].weight, 0.5, 0);
    CHECK_NEAR(KEEL_LINK_VALUES(links, Edge)[1].weight, 1, 0);
    CHECK_NEAR(KEEL_GET_LINK(world, people.entities[3], people.entities[3], Edge)->weight, 2, 0);

    CHECK_FAILS(load_edges(world, NULL, "from,to\n7,7\n7,8\n"), KEEL_ERROR_FORMAT,
                "line 3, column 2 (to): '8' is the Serial of no entity");
    CHECK(outcome.line == 3 && outcome.column == 2 && !KEEL_HAS_LINK(world, seven, seven, Edge));
    CHECK_FAILS(load_edges(world, KEEL_KIND_OF(Vertex), "from,to,weight\n1,2,3\n2,1,4\n"),
                KEEL_ERROR_FORMAT, "line 3: line 2 has the same link with another value");
    CHECK_FAILS(load_edges(world, NULL, "from,weight\n7,1\n"), KEEL_ERROR_FORMAT, "lacks 'to'");
    CHECK_FAILS(load_edges(world, NULL, "from,to\n7,\n"), KEEL_ERROR_FORMAT, "is empty");
    KEEL_SPAWN(world, KEEL_VALUE(Serial, 7));
    CHECK_FAILS(load_edges(world, NULL, "from,to\n7,7\n"), KEEL_ERROR_FORMAT, "more than one");
    CHECK_OK(load_edges(world, NULL, "from,to\n"));
    CHECK_EQUAL(keel_entity_count(world), 5);
    keel_world_destroy(world);
    CHECK_EQUAL(memory.bytes, 0);
}

TEST(ids_of_64_bits_may_be_signed_or_unsigned_but_not_both)
{
    keel_world *world = KEEL_WORLD();
    CHECK_FAILS(load_edges(world, KEEL_KIND_OF(Vertex), "from,to\n1,-1\n2,18446744073709551615\n"),
                KEEL_ERROR_FORMAT, "line 2 has a negative id, and line 3 one from 2^63 up");
    CHECK_FAILS(load_edges(world, KEEL_KIND_OF(Vertex), "from,to\n1,-9223372036854775809\n"),
                KEEL_ERROR_FORMAT, "outside the range");
    CHECK_OK(load_edges(world, KEEL_KIND_OF(Vertex),
                        "from,to\n-9223372036854775808,-1\n1,-1.0\n9223372036854775807,1\n"));
    CHECK_EQUAL(keel_entity_count(world), 4);
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Vertex, KEEL_IS(Serial, UINT64_MAX))), 1);
    keel_world_destroy(world);
}

TEST(a_prefab_has_no_id_and_a_disabled_entity_has)
{
    keel_world *world = KEEL_WORLD();
    keel_entity prefab = KEEL_PREFAB(world, "vertex", KEEL_VALUE(Serial));
    CHECK_FAILS(load_edges(world, NULL, "from,to\n0,0\n"), KEEL_ERROR_FORMAT, "of no entity");
    keel_entity copy = KEEL_INSTANTIATE(world, prefab);
    CHECK_OK(keel_entity_disable(world, copy));
    CHECK_OK(load_edges(world, NULL, "from,to\n0,0\n"));
    CHECK(KEEL_HAS_LINK(world, copy, copy, Edge));
    keel_world_destroy(world);
}

TEST(ids_can_be_text_in_columns_of_other_names)
{
    keel_world *world = KEEL_WORLD();
    keel_entity ann = KEEL_SPAWN(world, KEEL_VALUE(Code, "ann"));
    keel_entity bo = KEEL_SPAWN(world, KEEL_VALUE(Code, "bo"));
    const char text[] = "boss,worker\nbo,ann\nbo,bo\nann,bo\n";
    const keel_csv_source sources[] = {{"from", "worker"}, {"to", "boss"}};
    keel_csv_load_desc desc = {.struct_size = sizeof desc,
                               .bytes = text,
                               .size = sizeof text - 1,
                               .sources = sources,
                               .source_count = 2};
    CHECK_FAILS(
        keel_csv_load_links(world, KEEL_TYPE(ReportsTo), KEEL_TYPE(Code), NULL, &desc, NULL),
        KEEL_ERROR_FORMAT, "line 4: line 3 has a link from the same id");
    desc.size -= strlen("ann,bo\n");
    CHECK_OK(keel_csv_load_links(world, KEEL_TYPE(ReportsTo), KEEL_TYPE(Code), NULL, &desc, NULL));
    CHECK_EQUAL(KEEL_TARGET(world, ann, ReportsTo).bits, bo.bits);
    CHECK_EQUAL(KEEL_SOURCES(world, bo, ReportsTo).count, 2);
    keel_world_destroy(world);
}
