/* Random streams: known answers, independence, each distribution's shape, and bad arguments. */
#include "tests/random/fit.h"

#include <keel/random.h>
#include <math.h>
#include <string.h>

/* The values, each from 0 to 1, are spread evenly. */
static bool is_even(double (*value)(keel_random *, uint64_t), const char *name)
{
    keel_random random = generator(name);
    int counts[64] = {0};
    double shares[64];
    for (int i = 0; i < 64; i++)
        shares[i] = 1.0 / 64;
    for (uint64_t i = 0; i < DRAWS; i++) {
        double share = value(&random, i);
        if (!(share >= 0 && share < 1))
            return false;
        counts[(int)(share * 64)]++;
    }
    return fits(counts, shares, 64);
}

TEST(words_are_the_known_answers_of_philox)
{
    keel_random zeros = keel_random_make((keel_random_stream){0}, 0);
    CHECK(keel_random_bits(&zeros) == 0xe169c58d6627e8d5);
    CHECK(keel_random_bits(&zeros) == 0x9b00dbd8bc57ac4c);

    keel_random pi = keel_random_make((keel_random_stream){0x299f31d0a4093822}, 0x85a308d3243f6a88);
    pi.draws = 2 * 0x0370734413198a2e;
    CHECK(keel_random_bits(&pi) == 0x94fdccebd16cfe09);
    CHECK(keel_random_bits(&pi) == 0x24126ea15001e420);
}

TEST(a_draw_depends_on_seed_name_step_and_key_alone)
{
    char name[] = "wolves";
    keel_random same = keel_random_make(keel_random_stream_make(1, name, 2), 3);
    const uint64_t high = (uint64_t)1 << 63;
    keel_random all[] = {
        keel_random_make(keel_random_stream_make(1, "wolves", 2), 3),
        keel_random_make(keel_random_stream_make(2, "wolves", 1), 3),
        keel_random_make(keel_random_stream_make(1, "wolves", 3), 2),
        keel_random_make(keel_random_stream_make(1, "wolver", 2), 3),
        keel_random_make(keel_random_stream_make(1, NULL, 2), 3),
        keel_random_make(keel_random_stream_make(1 + high, "wolves", 2), 3),
        keel_random_make(keel_random_stream_make(1, "wolves", 2 + high), 3),
        keel_random_make(keel_random_stream_make(1, "wolves", 2), 3 + high),
    };
    uint64_t words[32];
    for (int i = 0; i < 32; i++) {
        words[i] = keel_random_bits(&all[i % 8]);
        for (int j = 0; j < i; j++)
            CHECK(words[i] != words[j]);
    }
    for (int i = 0; i < 32; i += 8)
        CHECK(keel_random_bits(&same) == words[i]);
    CHECK(keel_random_stream_make(1, NULL, 2).bits == keel_random_stream_make(1, "", 2).bits);
}

static double next_draw(keel_random *random, uint64_t index)
{
    (void)index;
    return keel_random_uniform(random);
}

static double first_draw_of_key(keel_random *random, uint64_t index)
{
    *random = keel_random_make((keel_random_stream){random->stream}, index);
    return keel_random_uniform(random);
}

static double first_draw_of_step(keel_random *random, uint64_t index)
{
    *random = keel_random_make(keel_random_stream_make(1, "steps", index), 0);
    return keel_random_uniform(random);
}

TEST(draws_are_uniform_along_a_generator_and_across_keys_and_steps)
{
    CHECK(is_even(next_draw, "draws"));
    CHECK(is_even(first_draw_of_key, "keys"));
    CHECK(is_even(first_draw_of_step, "steps"));
}

static double exponential_quantile(keel_random *random, uint64_t index)
{
    (void)index;
    return exp(-keel_random_exponential(random, 2.5) / 2.5);
}

static double normal_quantile(keel_random *random, uint64_t index)
{
    (void)index;
    return 0.5 * erfc((keel_random_normal(random, -3, 0.5) + 3) / (0.5 * sqrt(2)));
}

static double huge_poisson_quantile(keel_random *random, uint64_t index)
{
    (void)index;
    double count = (double)keel_random_poisson(random, KEEL_MAX_POISSON_MEAN);
    return 0.5 * erfc((count - KEEL_MAX_POISSON_MEAN) / sqrt(2 * KEEL_MAX_POISSON_MEAN));
}

TEST(exponential_and_normal_values_follow_their_distributions)
{
    CHECK(is_even(exponential_quantile, "exponential"));
    CHECK(is_even(normal_quantile, "normal"));
    keel_random random = generator("limits");
    CHECK(keel_random_exponential(&random, 0) == 0);
    CHECK(keel_random_exponential(&random, INFINITY) == INFINITY);
    CHECK(keel_random_normal(&random, 4, 0) == 4);
}

TEST(poisson_counts_follow_their_distribution_at_every_mean)
{
    const double means[] = {0, 0.3, 4, 9.99, 10, 17.5, 130};
    for (size_t m = 0; m < sizeof means / sizeof *means; m++) {
        keel_random random = generator("poisson");
        int counts[256] = {0};
        double shares[256] = {exp(-means[m])};
        for (int i = 1; i < 256; i++)
            shares[i] = shares[i - 1] * means[m] / i;
        for (int i = 0; i < DRAWS; i++) {
            int64_t count = keel_random_poisson(&random, means[m]);
            REQUIRE(count >= 0 && count < 256);
            counts[count]++;
        }
        CHECK(fits(counts, shares, 256));
    }
    CHECK(is_even(huge_poisson_quantile, "huge"));
}

/* At 3 x 2^62, a remainder would favour the first third, and a bare product the multiples of 3. */
TEST(integers_are_unbiased_for_a_bound_near_the_word_size)
{
    keel_random random = generator("below");
    int thirds[3] = {0}, remainders[3] = {0};
    for (int i = 0; i < DRAWS; i++) {
        uint64_t value = keel_random_below(&random, (uint64_t)3 << 62);
        REQUIRE(value >> 62 < 3);
        thirds[value >> 62]++;
        remainders[value % 3]++;
    }
    const double shares[] = {1.0 / 3, 1.0 / 3, 1.0 / 3};
    CHECK(fits(thirds, shares, 3));
    CHECK(fits(remainders, shares, 3));
}

TEST(a_range_includes_both_ends)
{
    keel_random random = generator("between");
    int counts[4] = {0}, signs[2] = {0};
    for (int i = 0; i < DRAWS; i++) {
        int64_t value = keel_random_between(&random, -2, 1);
        REQUIRE(value >= -2 && value <= 1);
        counts[value + 2]++;
        signs[keel_random_between(&random, INT64_MIN, INT64_MAX) < 0]++;
    }
    CHECK(fits(counts, (const double[]){0.25, 0.25, 0.25, 0.25}, 4));
    CHECK(fits(signs, (const double[]){0.5, 0.5}, 2));
    CHECK_EQUAL(keel_random_between(&random, INT64_MAX, INT64_MAX), INT64_MAX);
}

TEST(a_chance_takes_one_draw_whatever_its_probability)
{
    keel_random random = generator("chance");
    int counts[2] = {0};
    for (int i = 0; i < DRAWS; i++) {
        counts[keel_random_chance(&random, 0.2)]++;
        REQUIRE(!keel_random_chance(&random, 0) && keel_random_chance(&random, 1));
    }
    CHECK(fits(counts, (const double[]){0.8, 0.2}, 2));
    CHECK_EQUAL(random.draws, 3 * DRAWS);
}

TEST(a_choice_follows_the_weights_and_never_takes_a_zero)
{
    keel_random random = generator("choose");
    const double weights[] = {0, 1, 0, 6, 3, 0};
    int counts[6] = {0};
    for (int i = 0; i < DRAWS; i++) {
        size_t chosen = 6;
        REQUIRE(keel_random_choose(&random, weights, 6, &chosen) == KEEL_OK && chosen < 6);
        counts[chosen]++;
    }
    CHECK_EQUAL(counts[0] + counts[2] + counts[5], 0);
    CHECK(fits(counts, (const double[]){0, 0.1, 0, 0.6, 0.3, 0}, 6));
}

TEST(a_shuffle_moves_whole_items_and_makes_every_order_as_likely)
{
    keel_random random = generator("shuffle");
    int counts[27] = {0};
    for (int i = 0; i < DRAWS; i++) {
        unsigned char items[3][70];
        for (int item = 0; item < 3; item++)
            memset(items[item], item, sizeof *items);
        REQUIRE(keel_random_shuffle(&random, items, 3, sizeof *items) == KEEL_OK);
        REQUIRE(items[0][0] == items[0][69] && items[1][0] == items[1][69]);
        counts[items[0][0] * 9 + items[1][0] * 3 + items[2][0]]++;
    }
    double shares[27] = {0};
    shares[5] = shares[7] = shares[11] = shares[15] = shares[19] = shares[21] = 1.0 / 6;
    CHECK(fits(counts, shares, 27));
    CHECK_OK(keel_random_shuffle(&random, NULL, 0, 4));
}

TEST(a_bad_argument_is_reported_and_takes_no_draw)
{
    keel_random random = generator("bad");
    size_t chosen = 9;
    CHECK_REFUSED(keel_random_bits(NULL) == 0, "not null");
    CHECK_REFUSED(isnan(keel_random_uniform(NULL)), "not null");
    CHECK_REFUSED(keel_random_below(&random, 0) == 0, "bound");
    CHECK_REFUSED(keel_random_between(&random, 2, 1) == 2, "low end");
    CHECK_REFUSED(!keel_random_chance(&random, NAN), "NaN");
    CHECK_REFUSED(isnan(keel_random_exponential(&random, -1)), "mean");
    CHECK_REFUSED(isnan(keel_random_normal(&random, 0, -1)), "deviation");
    CHECK_REFUSED(isnan(keel_random_normal(&random, INFINITY, 1)), "finite mean");
    CHECK_REFUSED(keel_random_poisson(&random, NAN) == -1, "mean");
    CHECK_REFUSED(keel_random_poisson(&random, 2e15) == -1, "1e15");
    const double weights[] = {0, 1e308, 1e308, -1};
    CHECK_REFUSED(keel_random_choose(&random, weights, 0, &chosen), "above 0");
    CHECK_REFUSED(keel_random_choose(&random, weights, 1, &chosen), "above 0");
    CHECK_REFUSED(keel_random_choose(&random, weights, 3, &chosen), "finite");
    CHECK_REFUSED(keel_random_choose(&random, weights, 4, &chosen), "weight 3 is -1");
    CHECK_REFUSED(keel_random_choose(&random, NULL, 4, &chosen), "weights");
    CHECK_REFUSED(keel_random_shuffle(&random, NULL, 2, 4), "array");
    CHECK_REFUSED(keel_random_shuffle(&random, &chosen, 1, 0), "array");
    CHECK_REFUSED(keel_random_shuffle(&random, &chosen, SIZE_MAX, 8), "array");
    CHECK_EQUAL(random.draws, 0);
    CHECK_EQUAL(chosen, 9);
}
