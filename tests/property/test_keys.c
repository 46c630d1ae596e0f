/* Keys of the less usual sorts: every width of number, and the links of the hierarchy. */
#include "tests/support/test.h"

#include <keel/keel.h>

typedef struct {
    int64_t large;
    float real;
    int16_t small;
} Reading;
KEEL_COMPONENT(Reading, large, real, small);
KEEL_TAG(Gauge);
KEEL_VIEW(Relinked, KEEL_MODIFIED(keel_node));

static const Reading ascending[] = {
    {INT64_MIN, 1, 0}, {-1, -2.5F, INT16_MIN}, {-1, 0.25F, -1}, {INT64_MAX, -1e30F, INT16_MAX}};

static keel_status check_row(void *user, const keel_value *values, uint64_t count)
{
    size_t row = (*(size_t *)user)++;
    const Reading *key = values[0].data, *expected = &ascending[row % 4];
    CHECK(key->large == expected->large && key->real == expected->real &&
          key->small == expected->small && count == 1);
    return KEEL_OK;
}

TEST(a_tally_lists_numbers_of_every_width_as_they_were_and_in_order)
{
    keel_world *world = keel_world_create(NULL);
    keel_tally *tally = KEEL_TALLY(world, "readings", Gauge, KEEL_KEY(Reading));
    keel_entity gauge = KEEL_SPAWN(world, KEEL_VALUE(Gauge), KEEL_VALUE(Reading));
    for (size_t i = 0; i < 4; i++)
        keel_component_set(world, gauge, KEEL_VALUE_AT(Reading, &ascending[(3 * i + 2) % 4]));
    size_t rows = 0;
    CHECK_OK(keel_tally_list(world, tally, check_row, &rows));
    CHECK_EQUAL(rows, 4);
    keel_world_destroy(world);
}

static size_t children_of(keel_world *world, keel_entity parent)
{
    const keel_query *query = KEEL_QUERY(Gauge, KEEL_FIELD_IS(keel_node, parent, parent));
    CHECK_EQUAL(keel_query_index_level(world, query), KEEL_INDEX_FULL);
    return keel_query_count(world, query);
}

static size_t count_relinked(keel_cursor *cursor)
{
    size_t count = keel_view_count(keel_cursor_open(cursor), KEEL_VIEW_OF(Relinked));
    CHECK_OK(keel_cursor_close(cursor));
    return count;
}

TEST(an_index_and_tracking_follow_the_links_of_the_hierarchy)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity e[5];
    CHECK_OK(keel_entity_spawn_many(world, 5, &KEEL_VALUE(Gauge), 1, e));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Gauge, KEEL_FIELD_KEY(keel_node, parent)));
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(keel_node), KEEL_TRACK_MODIFIED));
    keel_cursor *cursor = keel_cursor_create(world, "links", KEEL_USES(KEEL_BORROWS(Relinked)));
    for (size_t i = 1; i < 5; i++)
        CHECK_OK(keel_entity_attach(world, e[i], e[0]));
    CHECK_EQUAL(children_of(world, e[0]), 4);
    count_relinked(cursor);

    /* The child, its old and new parents, and the sibling that it leaves. */
    CHECK_OK(keel_entity_attach(world, e[4], e[1]));
    CHECK_EQUAL(count_relinked(cursor), 4);
    CHECK(children_of(world, e[0]) == 3 && children_of(world, e[1]) == 1);

    CHECK_OK(keel_entity_despawn(world, e[0]));
    CHECK(children_of(world, e[0]) == 0 && children_of(world, KEEL_NO_ENTITY) == 3);
    keel_world_destroy(world);
}
