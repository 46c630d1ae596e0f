/* Numbers as text, both ways. */
#include "csv/number.h"
#include "tests/support/test.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *written(double value, bool single)
{
    static char text[KEEL_NUMBER_TEXT + 1];
    text[keel_number_write_real(value, single, '.', text)] = '\0';
    return text;
}

/* NaN if it is refused. */
static double parsed(const char *text, char mark, bool single)
{
    keel_csv_number number;
    return keel_csv_number_read(text, mark, &number) ? keel_csv_number_to_real(&number, single)
                                                     : NAN;
}

TEST(reals_are_written_short_and_plain)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-0.0, "-0"},
                 {0.1, "0.1"},
                 {-1500, "-1500"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {0.00012, "0.00012"},
                 {1.5e-5, "1.5e-5"},
                 {1e15, "1000000000000000"},
                 {1e16, "1e16"},
                 {1e23, "1e23"},
                 {DBL_MAX, "1.7976931348623157e308"},
                 {DBL_TRUE_MIN, "5e-324"},
                 {-INFINITY, "-inf"},
                 {NAN, "nan"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_TEXT(written(cases[i].value, false), cases[i].text);
    CHECK_TEXT(written(0.1F, true), "0.1");
    CHECK_TEXT(written(FLT_MAX, true), "3.4028235e38");
}

TEST(random_reals_read_back_exactly_here_and_in_the_c_library)
{
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = test_random(&seed);
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        if (i % 2) {
            char text[KEEL_NUMBER_TEXT];
            (void)snprintf(text, sizeof text, "%llue%d", (unsigned long long)(bits >> (bits & 63)),
                           i % 50 - 35);
            wide = strtod(text, NULL);
            narrow = strtof(text, NULL);
            REQUIRE(parsed(text, '.', false) == wide && parsed(text, '.', true) == narrow);
        }
        const char *text = written(wide, false);
        REQUIRE(!isfinite(wide) ||
                (strtod(text, NULL) == wide && parsed(text, '.', false) == wide));
        text = written(narrow, true);
        REQUIRE(!isfinite(narrow) ||
                (strtof(text, NULL) == narrow && parsed(text, '.', true) == narrow));
    }
}

/* The C library finds the hard digits, and not every one rounds correctly. */
TEST(reals_have_the_same_text_with_every_c_library)
{
    uint64_t seed = 5;
    uint64_t hash = 0;
    for (int i = 0; i < 6000; i++) {
        uint64_t bits = test_random(&seed);
        /* Also subnormal numbers, and short fractions, whose digits can tie. */
        bits = i % 3 == 1 ? bits >> (12 + i % 52) : bits;
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &(uint32_t){(uint32_t)(bits >> i % 32)}, sizeof narrow);
        wide = i % 3 == 2 ? ldexp((double)(bits >> 11), -(i % 8)) : wide;
        for (int single = 0; single < 2; single++)
            for (const char *at = written(single ? narrow : wide, single); *at; at++)
                hash = hash * 131 + (unsigned char)*at;
    }
    CHECK_EQUAL(hash, 4778379111308136201);
}

TEST(integers_are_read_up_to_64_bits)
{
    const char *const texts[] = {"18446744073709551615", "1e19", "0e99",
                                 "18446744073709551616", "2e19", "1e20"};
    const uint64_t values[] = {UINT64_MAX, 10000000000000000000U, 0};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        keel_csv_number number;
        uint64_t value = 1;
        REQUIRE(keel_csv_number_read(texts[i], '.', &number));
        CHECK_EQUAL(keel_csv_number_to_integer(&number, &value), i < 3);
        CHECK(i >= 3 || value == values[i]);
    }
}

TEST(a_digit_far_past_a_tie_still_decides_the_rounding)
{
    char text[2000] = "9007199254740993.";
    memset(text + strlen(text), '0', 1500);
    CHECK(parsed(text, '.', false) == 0x1p53);
    text[strlen(text)] = '1';
    CHECK(parsed(text, '.', false) == 0x1p53 + 2);
}

TEST(text_means_the_nearest_value_in_any_rounding_mode)
{
    test_need_rounding_modes();
    REQUIRE(fesetround(FE_DOWNWARD) == 0);
    double value = parsed("0.1", '.', false);
    const char *text = written(0.1, false);
    CHECK_EQUAL(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
    CHECK(value == 0.1);
    CHECK_TEXT(text, "0.1");
}

TEST(thousands_are_read_only_where_they_are_grouped_properly)
{
    const char *const good[] = {"1,234,567.5",  "12,34,567.5", "1 234 567.5",
                                "1'234'567.5",  "+1234567.50", "1\u202F234\u202F567.5",
                                "1.2345675E+6", "01234567.5"};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        CHECK_NEAR(parsed(good[i], '.', false), 1234567.5, 0);
    CHECK_NEAR(parsed("\u22121.234,5", ',', false), -1234.5, 0);
    const char *const bad[] = {"",       "-",          ".",     "1,23",      "1,2345",
                               "0,123",  "1234,567",   ",123",  "1,234 567", "1,,234",
                               "1,234,", "123,45,678", "1.2.3", "1e",        "0x10",
                               "1.5f",   "12%",        "--1",   "1 2",       "1.234,5"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_TEXT(isnan(parsed(bad[i], '.', false)) ? bad[i] : "a number", bad[i]);
}
