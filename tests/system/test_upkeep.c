/* Indexes and watches after a split system, whose upkeep several threads share. */
#include "tests/world/fixture.h"

enum {
    ROWS = 9000
};

/* Apples change in every hundredth row, and in the last. */
static void nibble(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, w, i)
        if (w.apple[i] % 100 == 0 || w.apple[i] == ROWS - 1)
            w.apple[i] = -1;
}

static void list_changes(keel_ctx *ctx)
{
    Apple *next = keel_ctx_user(ctx);
    KEEL_EACH_CHANGE(ctx, Apple, entity, before, after)
        *next++ = *after == -1 && entity.bits ? *before : -1;
}

TEST(threads_find_each_row_whose_key_or_value_has_changed)
{
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        Apple changed[ROWS / 100 + 2] = {0};
        keel_world *world = fixture_open(threads);
        fixture_spawn_apples(world, ROWS, NULL);
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Apple, KEEL_KEY(Apple)));
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(Apple)));
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, nibble, .split = KEEL_VIEW_OF(WrittenApples));
        KEEL_SYSTEM(frame, list_changes, .user = changed,
                    .uses = KEEL_USES(KEEL_READS_CHANGES(Apple)));
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Apple, KEEL_IS(Apple, -1))), ROWS / 100 + 1);
        CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Apple, KEEL_IS(Apple, 4100))), 0);
        int wrong = changed[ROWS / 100] != ROWS - 1 || changed[ROWS / 100 + 1] != 0;
        for (int i = 0; i < ROWS / 100; i++)
            wrong += changed[i] != 100 * i;
        CHECK_EQUAL(wrong, 0);
        fixture_close(world);
    }
}
