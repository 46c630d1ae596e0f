/* Reductions across ranks. */
#include "tests/mpi/fixture.h"

typedef struct Mixed {
    double wide[2];
    float narrow;
    int32_t below;
    uint16_t small;
    uint8_t tiny;
} Mixed;
KEEL_UNIQUE(Mixed, wide, narrow, below, small, tiny);

typedef bool Flag;
KEEL_UNIQUE(Flag);

TEST(fields_add_in_rank_order)
{
    scene s;
    scene_open(&s, 1, 0);
    /* Each sum depends on which two terms are added first. */
    static const double first[RANKS] = {1e17, -1e17, 1}, second[RANKS] = {1, 1e17, -1e17};
    Mixed value = {{first[rank], second[rank]}, 0.5F, -rank, 300, 2};
    CHECK_OK(keel_mpi_reduce(s.mpi, &(keel_mpi_reduction_desc){.type = KEEL_TYPE(Mixed)}, &value));
    CHECK_NEAR(value.wide[0], 1, 0);
    CHECK_NEAR(value.wide[1], 0, 0);
    CHECK_NEAR(value.narrow, 1.5, 0);
    CHECK_EQUAL(value.below, -3);
    CHECK_EQUAL(value.small, 900);
    CHECK_EQUAL(value.tiny, 6);
    scene_close(&s);
}

static void append_digit(void *base, void *total, const void *part)
{
    *(Total *)total = *(Total *)total * *(const Total *)base + *(const Total *)part;
}

TEST(a_function_folds_in_rank_order)
{
    scene s;
    scene_open(&s, 1, 0);
    Total value = (Total)rank + 1, base = 10;
    keel_mpi_reduction_desc desc = {
        .type = KEEL_TYPE(Total), .combine = append_digit, .user = &base};
    CHECK_OK(keel_mpi_reduce(s.mpi, &desc, &value));
    CHECK_EQUAL(value, 123);
    scene_close(&s);
}

static void add_numbers(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Things, things, i)
        *KEEL_PART(ctx, Total) += (Total)things.number[i];
}

static void read_total(keel_ctx *ctx)
{
    *(Total *)keel_ctx_user(ctx) = *KEEL_GET_UNIQUE(ctx, Total);
}

TEST(later_systems_read_the_total_of_all_ranks_afresh_each_run)
{
    scene s;
    scene_open(&s, 2, 0);
    Total seen = 0;
    KEEL_SYSTEM(s.step, add_numbers, .split = KEEL_VIEW_OF(Things), .grain = 5,
                .uses = KEEL_USES(KEEL_EMITS(Total)));
    keel_mpi_add_reduction(s.mpi, s.step, "sum",
                           &(keel_mpi_reduction_desc){.type = KEEL_TYPE(Total)});
    KEEL_SYSTEM(s.step, read_total, .user = &seen, .uses = KEEL_USES(KEEL_READS(Total)));
    for (int run = 0; run < 2; run++) {
        CHECK_OK(keel_mpi_run(s.mpi, s.step));
        CHECK_EQUAL(seen, ALL * (ALL - 1) / 2);
        CHECK_EQUAL(*KEEL_GET_UNIQUE(s.world, Total), seen);
    }
    scene_close(&s);
}

TEST(a_bad_reduction_on_one_rank_fails_all_and_changes_no_value)
{
    scene s;
    scene_open(&s, 1, 0);
    Total value = 7;
    keel_mpi_reduction_desc desc = {.type = KEEL_TYPE(Total)};
    CHECK_ALL_FAIL(keel_mpi_reduce(s.mpi, &desc, rank == 1 ? NULL : &value), KEEL_ERROR_ARGUMENT,
                   "the value is null");
    CHECK_ALL_FAIL(keel_mpi_reduce(s.mpi, rank == 2 ? NULL : &desc, &value), KEEL_ERROR_ARGUMENT,
                   "rank 2: keel_mpi_reduce()");
    desc.type = rank == 1 ? KEEL_TYPE(Flag) : KEEL_TYPE(Total);
    CHECK_ALL_FAIL(keel_mpi_reduce(s.mpi, &desc, &value), KEEL_ERROR_TYPE, "needs a combine");
    desc.type = rank == 1 ? KEEL_TYPE(Heat) : KEEL_TYPE(Total);
    CHECK_ALL_FAIL(keel_mpi_reduce(s.mpi, &desc, &value), KEEL_ERROR_CONFLICT,
                   "other types or options than on rank 0");
    CHECK_EQUAL(value, 7);
    desc.type = KEEL_TYPE(Heat);
    CHECK_FAILS(keel_mpi_add_reduction(s.mpi, s.step, "sum", &desc), KEEL_ERROR_TYPE,
                "neither a reduction nor a unique");
    scene_close(&s);
}
