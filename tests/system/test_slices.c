/* Split systems: how they are cut, and how far a slice reaches. */
#include "tests/world/fixture.h"

enum {
    ROWS = 5000
};

typedef struct coverage {
    unsigned char visits[KEEL_MAX_SLICES + 1];
    size_t range;
    atomic_size_t calls, slices;
} coverage;

static void visit_range(keel_ctx *ctx)
{
    coverage *seen = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    seen->calls++;
    seen->slices = slice.count;
    for (size_t i = slice.begin; i < slice.end; i++)
        seen->visits[i]++;
}

static size_t ask_range(keel_ctx *ctx)
{
    return ((coverage *)keel_ctx_user(ctx))->range;
}

TEST(a_range_is_cut_by_its_grain_and_covered_once)
{
    static const size_t cases[][3] = {
        {0, 0, 0}, {1, 0, 1}, {1000, 0, 125}, {1000, 300, 4}, {10, SIZE_MAX, 1}};
    static coverage seen;
    keel_world *world = fixture_open(3);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        seen = (coverage){.range = cases[i][0]};
        CHECK_OK(KEEL_RUN(world, visit_range, .user = &seen, .range_of = ask_range,
                          .grain = cases[i][1], .uses = KEEL_USES(KEEL_WRITES_RESOURCE("visits"))));
        CHECK(seen.calls == cases[i][2] && seen.slices == cases[i][2]);
        CHECK_EQUAL(strspn((const char *)seen.visits, "\1"), seen.range);
        CHECK_EQUAL(seen.visits[seen.range], 0);
    }
    fixture_close(world);
}

KEEL_VIEW(Growing, KEEL_WRITE(Apple, apple), KEEL_READ(Berry, berry));
KEEL_VIEW(Berries, KEEL_READ(Berry, berry));

/* Adds its neighbour's Berry by row, its own by entity, and the number of all berries. */
static void read_everywhere(keel_ctx *ctx)
{
    keel_column berries = keel_storage_column(ctx, KEEL_TYPE(Berry));
    Apple total = 0;
    KEEL_EACH(ctx, Berries, all)
        total += (Apple)all.count;
    KEEL_EACH_ROW(ctx, Growing, own, i) {
        Apple *sum = keel_ctx_scratch(ctx, sizeof *sum);
        *sum = total + (Apple)((uintptr_t)sum % 64) + VALUE_OF(ctx, own.entities[i], Berry);
        *sum += ((const Berry *)berries.values)[(own.first_row + i + 1) % berries.count];
        KEEL_SET(ctx, own.entities[i], Apple, *sum);
    }
}

static keel_world *open_pairs(unsigned threads, keel_entity *entities)
{
    keel_world *world = fixture_open(threads);
    fixture_spawn_apples(world, ROWS, entities);
    for (int32_t i = 0; i < ROWS; i++)
        KEEL_SET(world, entities[i], Berry, i);
    return world;
}

TEST(a_slice_reads_anywhere_what_its_system_only_reads)
{
    static keel_entity entities[ROWS];
    FOR_THREADS(threads) {
        keel_world *world = open_pairs(threads, entities);
        CHECK_OK(KEEL_RUN(world, read_everywhere, .split = KEEL_VIEW_OF(Growing),
                          .view = KEEL_VIEW_OF(Berries)));
        int wrong = 0;
        for (int32_t i = 0; i < ROWS; i++)
            wrong += VALUE_OF(world, entities[i], Apple) != ROWS + i + (i + 1) % ROWS;
        CHECK_EQUAL(wrong, 0);
        fixture_close(world);
    }
}

#define OUT_OF_REACH(call, part) \
    CHECK_REFUSED(STATUS_OF(call), KEEL_ERROR_ACCESS, "system 'overreach'", part)

static void overreach(keel_ctx *ctx)
{
    const keel_entity *entities = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    keel_entity own = entities[slice.begin];
    keel_entity other = entities[slice.end % ROWS];
    Growing row;
    CHECK(KEEL_GET_MUTABLE(ctx, own, Apple) && KEEL_LOOKUP(ctx, Growing, own, &row));
    CHECK(KEEL_HAS(ctx, other, Apple));
    CHECK_EQUAL(keel_view_count(ctx, KEEL_VIEW_OF(Growing)), slice.end - slice.begin);
    CHECK_OK(keel_ctx_status(ctx));
    OUT_OF_REACH(KEEL_GET(ctx, other, Apple), "read 'Apple'");
    OUT_OF_REACH(KEEL_GET_MUTABLE(ctx, other, Apple), "write 'Apple'");
    OUT_OF_REACH(KEEL_SET(ctx, other, Apple, -1) == KEEL_OK, "write 'Apple'");
    OUT_OF_REACH(KEEL_LOOKUP(ctx, Growing, other, &row), "'Apple'");
    OUT_OF_REACH(keel_loop_begin_list(ctx, KEEL_VIEW_OF(Growing), &other, 1), "'Apple'");
    OUT_OF_REACH(keel_loop_begin(ctx, KEEL_VIEW_OF(Apples)), "'Apples'");
    OUT_OF_REACH(keel_storage_column(ctx, KEEL_TYPE(Apple)).count, "'Apple'");
}

TEST(a_slice_cannot_touch_the_rows_that_other_slices_write)
{
    static keel_entity entities[ROWS];
    keel_world *world = open_pairs(1, entities);
    uint64_t digest = fixture_digest(world, KEEL_TYPE(Apple));
    CHECK_FAILS(KEEL_RUN(world, overreach, .user = entities, .split = KEEL_VIEW_OF(Growing),
                         .view = KEEL_VIEW_OF(Apples)),
                KEEL_ERROR_ACCESS, "outside this slice");
    CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Apple)), digest);
    fixture_close(world);
}

static void visit_piece(void *user, size_t piece)
{
    ((coverage *)user)->visits[piece]++;
}

static void loop_in_parallel(keel_ctx *ctx)
{
    keel_ctx_parallel_for(ctx, 100, visit_piece, keel_ctx_user(ctx));
}

TEST(a_parallel_loop_visits_each_piece_in_a_system_or_on_a_world)
{
    static coverage seen;
    keel_world *world = fixture_open(3);
    CHECK_OK(KEEL_RUN(world, loop_in_parallel, .user = &seen));
    CHECK_OK(keel_ctx_parallel_for(world, 100, visit_piece, &seen));
    CHECK_EQUAL(strspn((const char *)seen.visits, "\2"), 100);
    CHECK_FAILS(keel_ctx_parallel_for(world, 1, NULL, NULL), KEEL_ERROR_ARGUMENT, "body");
    CHECK_NULL_FAILS(keel_ctx_scratch(world, SIZE_MAX), KEEL_ERROR_MEMORY, "");
    fixture_close(world);
}

static void note_slice_count(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) = keel_ctx_slice(ctx).count;
}

TEST(an_arranging_world_cuts_a_view_evenly_and_any_other_as_it_always_has)
{
    static const size_t cases[][3] = {
        {1025, 2, 2}, {9000, 9, 8}, {66560, 65, 64}, {131073, 65, 125}};
    for (size_t arranging = 0; arranging < 2; arranging++) {
        keel_world *world = arranging ? fixture_open_grouping(1) : fixture_open(1);
        for (size_t i = 0, count = 0; i < COUNT_OF(cases); i++) {
            fixture_spawn_apples(world, cases[i][0] - (i ? cases[i - 1][0] : 0), NULL);
            CHECK_OK(
                KEEL_RUN(world, note_slice_count, .split = KEEL_VIEW_OF(Apples), .user = &count));
            CHECK_EQUAL(count, cases[i][1 + arranging]);
        }
        fixture_close(world);
    }
}
