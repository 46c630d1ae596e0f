/* The bits that every platform must compute. test_accuracy.c shows that they are right. */
#include "tests/math/functions.h"

#include <inttypes.h>
#include <keel/random.h>
#include <stdio.h>

enum {
    SAMPLES = 20000
};

static uint64_t mixed(uint64_t hash, uint64_t bits)
{
    hash ^= bits;
    return test_random(&hash);
}

static void check_bits(const char *name, const char *suffix, uint64_t bits, uint64_t expected)
{
    if (!CHECK(bits == expected))
        printf("%s%s gives 0x%016" PRIx64 ", not 0x%016" PRIx64 "\n", name, suffix, bits, expected);
}

TEST(each_function_gives_the_same_bits_everywhere)
{
    /* The hashes of the double and the float form. */
    static const uint64_t expected[FUNCTIONS][2] = {
        [EXP] = {0xfb65785174587cd4, 0xc1b14a254e5ade4a},
        [EXPM1] = {0xb4eb22a160d285e8, 0xe5871966843af25c},
        [LOG] = {0x5ce2a4824aafedd7, 0x4723e224e4d5df18},
        [LOG1P] = {0xa05ebbfef7a17cfa, 0x07fd7142b0052aaa},
        [POW] = {0x2997e5dc6368d1d8, 0x32d1f863d42f35de},
        [SIN] = {0xc7cc735bc8497fc9, 0xf1dbec959cad83e5},
        [COS] = {0xb0376bb116cd34c0, 0x54ff6b8cfb7b330f},
        [ATAN2] = {0xcfc08c62aaa55615, 0xbee5fb2e1d71c65a},
        [LOG_GAMMA] = {0x7e3bba240bd676e4, 0x6788575d3857db1d},
    };
    for (function f = 0; f < FUNCTIONS; f++)
        for (int single = 0; single < 2; single++) {
            uint64_t seed = f, hash = 0;
            for (int i = 0; i < SAMPLES; i++)
                hash = mixed(hash, result_bits(f, single, next_arguments(f, single, &seed)));
            check_bits(functions[f].name, single ? "f" : "", hash, expected[f][single]);
        }
}

TEST(every_nan_result_has_one_pattern)
{
    const double odd = double_from(0xfff8123456789abc);
    const arguments invalid[FUNCTIONS] = {
        [EXP] = {odd, 0},       [EXPM1] = {odd, 0}, [LOG] = {-1, 0},
        [LOG1P] = {-2, 0},      [POW] = {-2, 0.5},  [SIN] = {INFINITY, 0},
        [COS] = {-INFINITY, 0}, [ATAN2] = {1, odd}, [LOG_GAMMA] = {-0.5, 0}};
    for (function f = 0; f < FUNCTIONS; f++)
        for (int single = 0; single < 2; single++) {
            uint64_t expected = single ? 0x7fc00000 : 0x7ff8000000000000;
            CHECK_EQUAL(result_bits(f, single, invalid[f]), expected);
            CHECK_EQUAL(result_bits(f, single, (arguments){odd, 2}), expected);
        }
}

typedef enum distribution {
    UNIFORM,
    BELOW,
    BETWEEN,
    CHANCE,
    CHOOSE,
    SHUFFLE,
    EXPONENTIAL,
    NORMAL,
    POISSON_SMALL,
    POISSON_LARGE,
    LOGNORMAL,
    GAMMA,
    BETA,
    WEIBULL,
    BINOMIAL,
    GEOMETRIC,
    NEGATIVE_BINOMIAL,
    DISTRIBUTIONS
} distribution;

static uint64_t draw(distribution kind, keel_random *random, uint64_t index)
{
    size_t chosen = 0;
    uint8_t items[] = {0, 1, 2};
    double whole = (double)((uint64_t)1 << index % 49), shape = whole / 1000;
    switch (kind) {
    case UNIFORM:
        return double_bits(keel_random_uniform(random));
    case BELOW:
        return keel_random_below(random, UINT64_MAX / (index + 1));
    case BETWEEN:
        return (uint64_t)keel_random_between(random, -1000, (int64_t)index);
    case CHANCE:
        return keel_random_chance(random, 0.3);
    case CHOOSE:
        keel_random_choose(random, (const double[]){0.1, 0, 0.7, 0.3}, 4, &chosen);
        return chosen;
    case SHUFFLE:
        keel_random_shuffle(random, items, 3, 1);
        return items[0] * 3U + items[1];
    case EXPONENTIAL:
        return double_bits(keel_random_exponential(random, 2.7));
    case NORMAL:
        return double_bits(keel_random_normal(random, 0.3, 1.7));
    case LOGNORMAL:
        return double_bits(keel_random_lognormal(random, 0.3, 1.7));
    case GAMMA:
        return double_bits(keel_random_gamma(random, shape, 1.7));
    case BETA:
        return double_bits(keel_random_beta(random, shape, 1.7));
    case WEIBULL:
        return double_bits(keel_random_weibull(random, shape, 1.7));
    case BINOMIAL:
        return (uint64_t)keel_random_binomial(random, (int64_t)whole, (double)(index % 11) / 10);
    case GEOMETRIC:
        return (uint64_t)keel_random_geometric(random, 0.7 / whole);
    case NEGATIVE_BINOMIAL:
        return (uint64_t)keel_random_negative_binomial(random, shape, 0.3);
    case POISSON_SMALL:
        return (uint64_t)keel_random_poisson(random, (double)(index % 100) / 10);
    default:
        return (uint64_t)keel_random_poisson(random, (double)((uint64_t)10 << index % 46));
    }
}

TEST(each_distribution_gives_the_same_bits_everywhere)
{
    /* The first six are also those of release 0.1. */
    static const struct {
        const char *name;
        uint64_t hash;
    } expected[DISTRIBUTIONS] = {
        {"uniform", 0x706397c5d54e7b3b},
        {"below", 0x1cb0003c74ac9dde},
        {"between", 0x2f10410e32b3b2c2},
        {"chance", 0xed368c2e5598fcb9},
        {"choose", 0xc72cd0d0ed1d496f},
        {"shuffle", 0x229633d928004572},
        {"exponential", 0xcac1aa028bdce639},
        {"normal", 0xbc76c11fceaf5118},
        {"small_poisson", 0x83149d1610bdb2c1},
        {"large_poisson", 0x8d1d9be36cd4a8a0},
        {"lognormal", 0x8089ef38b7fc1586},
        {"gamma", 0xf1bb01803e27b1d1},
        {"beta", 0x9f5776a16ec1f910},
        {"weibull", 0xc5b7fcac6336d7b4},
        {"binomial", 0xf51a6795aaf416a7},
        {"geometric", 0xfbf7c9d698075c6e},
        {"negative_binomial", 0x19b34bcb27936249},
    };
    for (distribution kind = 0; kind < DISTRIBUTIONS; kind++) {
        keel_random random = keel_random_make(keel_random_stream_make(1, "bits", 2), kind);
        uint64_t hash = 0;
        for (uint64_t i = 0; i < SAMPLES; i++)
            hash = mixed(hash, draw(kind, &random, i));
        check_bits(expected[kind].name, "", hash, expected[kind].hash);
    }
}
