/* Draws for many keys: every kernel that this processor runs, against single draws. */
#include "tests/support/test.h"

#include "random/block.h"
#include "random/kernel.h"

#include <keel/keel.h>
#include <math.h>
#include <string.h>

enum {
    MOST = 100, /* Over three groups of the widest kernel. */
    UNTOUCHED = 0xa5
};

static void make_keys(uint64_t *keys)
{
    keel_random random = keel_random_make((keel_random_stream){1}, 0);
    for (size_t i = 0; i < MOST; i++)
        keys[i] = i % 3 ? keel_random_bits(&random) : i % 2 ? UINT64_MAX - i : i;
}

static bool is_untouched(const void *from, const void *to)
{
    for (const unsigned char *byte = from; byte != to; byte++)
        if (*byte != UNTOUCHED)
            return false;
    return true;
}

static void check_kernel(const keel_random_kernel *kernel, keel_random_stream stream,
                         const uint64_t *keys, size_t count)
{
    const uint32_t bounds[] = {1, 4, 9, 1000003, UINT32_MAX};
    uint32_t bound = bounds[count % 5], below[MOST + 1];
    uint64_t bits[MOST + 1];
    bool chance[MOST + 1];
    memset(bits, UNTOUCHED, sizeof bits);
    memset(below, UNTOUCHED, sizeof below);
    memset(chance, UNTOUCHED, sizeof chance);
    kernel->bits(stream.bits, keys, count, bits + 1);
    CHECK(kernel->below(stream.bits, keys, count, bound, below + 1));
    kernel->chance(stream.bits, keys, count, (uint64_t)3 << 50, chance + 1);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        keel_random a = keel_random_make(stream, keys[i]), b = a, c = a;
        wrong += bits[i + 1] != keel_random_bits(&a);
        wrong += below[i + 1] != keel_random_below(&b, bound);
        wrong += chance[i + 1] != keel_random_chance(&c, 0.375);
    }
    CHECK_TEXT(wrong ? kernel->name : "", "");
    CHECK(is_untouched(bits, bits + 1) && is_untouched(bits + 1 + count, bits + 1 + MOST));
    CHECK(is_untouched(below, below + 1) && is_untouched(below + 1 + count, below + 1 + MOST));
    CHECK(is_untouched(chance, chance + 1) && is_untouched(chance + 1 + count, chance + 1 + MOST));
}

TEST(a_single_block_is_that_of_random123)
{
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        uint64_t key = test_random(&seed), low = test_random(&seed), high = test_random(&seed);
        uint64_t second, wanted;
        CHECK(philox_block(key, low, high, &second) ==
              philox_block_portable(key, low, high, &wanted));
        CHECK(second == wanted);
    }
}

TEST(every_kernel_gives_the_single_draws_for_every_count_and_alignment)
{
    uint64_t keys[MOST];
    make_keys(keys);
    size_t rank = 0;
    for (; keel_random_kernel_get(rank); rank++)
        for (size_t count = 0; count <= MOST; count++)
            check_kernel(keel_random_kernel_get(rank), keel_random_stream_make(1, "many", count),
                         keys + MOST - count, count);
    CHECK(keel_random_kernel_get(rank - 1) == &keel_random_kernel_portable);
    /* The SSE2 kernel is there exactly if the build has the wider ones too. */
    if (rank > 1 && strcmp(keel_random_kernel_get(0)->name, "avx512f") != 0)
        SKIP_PART("this processor lacks AVX-512 or AVX2, so not every kernel was tested");
}

TEST(a_rejected_word_is_drawn_again_in_any_lane)
{
    /* A continued fraction of this key's first word gave a bound that rejects it. */
    const keel_random_stream stream = {7};
    const uint32_t bound = 3776475847;
    keel_random random = keel_random_make(stream, 19);
    uint64_t wanted = keel_random_below(&random, bound);
    CHECK_EQUAL(random.draws, 2);
    for (size_t at = 0; at < 40; at++) {
        uint64_t keys[40] = {0};
        uint32_t results[40];
        keys[at] = 19;
        const keel_random_kernel *kernel;
        for (size_t rank = 0; (kernel = keel_random_kernel_get(rank)); rank++)
            CHECK(!kernel->below(stream.bits, keys, 40, bound, results) || results[at] == wanted);
        CHECK_OK(keel_random_below_many(stream, keys, 40, bound, results));
        CHECK_EQUAL(results[at], wanted);
    }
}

TEST(many_chances_agree_with_single_ones_at_the_edges)
{
    keel_random_stream stream = keel_random_stream_make(1, "edges", 0);
    uint64_t keys[MOST], bits[MOST];
    make_keys(keys);
    CHECK_OK(keel_random_bits_many(stream, keys, MOST, bits));
    for (size_t at = 0; at < MOST; at += 7) {
        double drawn = (double)(bits[at] >> 11) * 0x1p-53;
        const double probabilities[] = {
            drawn,    nextafter(drawn, 1), nextafter(drawn, 0), 0, 1e-300, 1, 2, -1, INFINITY,
            -INFINITY};
        for (size_t p = 0; p < sizeof probabilities / sizeof *probabilities; p++) {
            bool results[MOST];
            CHECK_OK(keel_random_chance_many(stream, keys, MOST, probabilities[p], results));
            size_t wrong = 0;
            for (size_t i = 0; i < MOST; i++) {
                keel_random random = keel_random_make(stream, keys[i]);
                wrong += results[i] != keel_random_chance(&random, probabilities[p]);
            }
            CHECK_EQUAL(wrong, 0);
            CHECK_EQUAL(results[at], drawn < probabilities[p]);
        }
    }
}

TEST(many_draws_refuse_bad_arguments_and_write_nothing)
{
    keel_random_stream stream = {1};
    uint64_t keys[4] = {1, 2, 3, 4};
    uint32_t below = 77;
    bool chance = true;
    CHECK_OK(keel_random_bits_many(stream, NULL, 0, NULL));
    CHECK_FAILS(keel_random_bits_many(stream, keys, 2, keys), KEEL_ERROR_ARGUMENT, "separate");
    CHECK_FAILS(keel_random_bits_many(stream, keys, 2, keys + 1), KEEL_ERROR_ARGUMENT, "separate");
    CHECK_FAILS(keel_random_bits_many(stream, keys + 1, 2, keys), KEEL_ERROR_ARGUMENT, "separate");
    CHECK_FAILS(keel_random_below_many(stream, keys, 1, 0, &below), KEEL_ERROR_ARGUMENT, "bound");
    CHECK_FAILS(keel_random_chance_many(stream, keys, 1, NAN, &chance), KEEL_ERROR_ARGUMENT, "NaN");
    CHECK(keys[0] == 1 && keys[1] == 2 && keys[2] == 3 && below == 77 && chance);
    CHECK_OK(keel_random_bits_many(stream, keys, 2, keys + 2));
    CHECK_OK(keel_random_bits_many(stream, keys + 2, 2, keys));
}

static void toss_many(keel_ctx *ctx)
{
    bool result;
    keel_random_chance_many((keel_random_stream){1}, &(uint64_t){0}, 1,
                            *(const double *)keel_ctx_user(ctx), &result);
}

TEST(a_bad_probability_for_many_fails_the_system_in_a_strict_world)
{
    double probabilities[] = {NAN, -0.5, 0.5};
    for (int i = 0; i < 6; i++) {
        keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .strict = i % 2));
        CHECK_EQUAL(KEEL_RUN(world, toss_many, .user = &probabilities[i / 2]),
                    i % 2 && i < 4 ? KEEL_ERROR_ARGUMENT : KEEL_OK);
        keel_world_destroy(world);
    }
}
