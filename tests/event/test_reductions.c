/* Reductions: sums of fields, other ways to combine, and starting afresh. */
#include "tests/world/fixture.h"

typedef struct {
    int8_t tiny;
    uint16_t small;
    int32_t pair[2];
    uint64_t large;
    float single;
    double real;
} Sums;
typedef struct {
    double value;
} Least;
KEEL_REDUCTION(Sums, tiny, small, pair, large, single, real);
KEEL_REDUCTION(Least);
KEEL_VIEW(NewSums, KEEL_MODIFIED(Sums), KEEL_READ(Sums, sums));

static void add_up(keel_ctx *ctx)
{
    *KEEL_PART(ctx, Sums) = (Sums){-1, 300, {-70000, 1}, (uint64_t)1 << 40, 0.5F, 0.25};
    KEEL_PART(ctx, Sums)->pair[1]++;
}

static void copy_sums(keel_ctx *ctx)
{
    KEEL_EACH(ctx, NewSums, total)
        *(Sums *)keel_ctx_user(ctx) = *total.sums;
}

TEST(every_numeric_field_is_summed_afresh_in_each_run)
{
    keel_world *world = fixture_open(3);
    keel_workload *frame = keel_workload_create(world, "frame");
    Sums sums;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Sums), KEEL_TRACK_MODIFIED));
    KEEL_SYSTEM(frame, add_up, .range = 9, .uses = KEEL_USES(KEEL_EMITS(Sums)));
    keel_system_add(
        frame, "again", add_up,
        KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_EMITS(Sums), KEEL_EMITS(Sums))));
    KEEL_SYSTEM(frame, copy_sums, .user = &sums, .view = KEEL_VIEW_OF(NewSums));
    for (int run = 0; run < 2; run++) {
        sums = (Sums){0};
        CHECK_OK(keel_workload_run(frame));
        CHECK(sums.tiny == -10 && sums.small == 3000 && sums.pair[0] == -700000 &&
              sums.pair[1] == 20);
        CHECK(sums.large == (uint64_t)10 << 40 && sums.single == 5 && sums.real == 2.5);
    }
    fixture_close(world);
}

TEST(a_cursor_that_adds_to_a_reduction_starts_it_afresh_too)
{
    keel_world *world = fixture_open(1);
    keel_cursor *cursor = keel_cursor_create(world, "adder", KEEL_USES(KEEL_EMITS(Sums)));
    for (int run = 0; run < 2; run++) {
        add_up(keel_cursor_open(cursor));
        CHECK_OK(keel_cursor_close(cursor));
        CHECK_EQUAL(KEEL_GET_UNIQUE(world, Sums)->small, 300);
    }
    fixture_close(world);
}

static void keep_least(void *user, void *total, const void *part)
{
    (void)user;
    if (((const Least *)part)->value < ((Least *)total)->value)
        *(Least *)total = *(const Least *)part;
}

static void offer(keel_ctx *ctx)
{
    Least *part = KEEL_PART(ctx, Least);
    KEEL_EACH_ROW(ctx, Apples, apples, i)
        if (part)
            keep_least(NULL, part, &(Least){5000.0 - apples.apple[i]});
}

TEST(a_combine_hook_starts_from_the_default_and_is_needed_without_fields)
{
    keel_world *world = fixture_open(3);
    const keel_system_desc *desc = KEEL_DESC(keel_system_desc, .split = KEEL_VIEW_OF(Apples),
                                             .uses = KEEL_USES(KEEL_EMITS(Least)));
    fixture_spawn_apples(world, 4000, NULL);
    CHECK_REFUSED(keel_system_run(world, "offer", offer, desc), KEEL_ERROR_TYPE, "'offer'",
                  "'Least'");
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Least),
                                    KEEL_DESC(keel_hooks_desc, .combine = keep_least)));
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Least, 1e9)));
    CHECK_OK(keel_system_run(world, "offer", offer, desc));
    CHECK_NEAR(KEEL_GET_UNIQUE(world, Least)->value, 1001, 0);
    CHECK_OK(keel_storage_clear(world, KEEL_TYPE(Apple)));
    CHECK_OK(keel_system_run(world, "offer", offer, desc));
    CHECK_NEAR(KEEL_GET_UNIQUE(world, Least)->value, 1e9, 0);
    fixture_close(world);
}

static void count_slice(keel_ctx *ctx)
{
    *KEEL_PART(ctx, Total) = 1;
}

TEST(the_slices_of_each_depth_have_parts_of_their_own)
{
    keel_world *world = fixture_open(3);
    keel_entity chain[5];
    fixture_spawn_apples(world, COUNT_OF(chain), chain);
    for (size_t i = 1; i < COUNT_OF(chain); i++)
        CHECK_OK(keel_entity_attach(world, chain[i], chain[i - 1]));
    CHECK_OK(KEEL_RUN(world, count_slice, .split = KEEL_VIEW_OF(Apples), .by_depth = true,
                      .uses = KEEL_USES(KEEL_EMITS(Total))));
    CHECK_EQUAL(*KEEL_GET_UNIQUE(world, Total), COUNT_OF(chain));
    fixture_close(world);
}
