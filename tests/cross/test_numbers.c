/* Numbers in CSV, and the draws that use vector instructions, are the same on every platform.
 * tests/math/test_bits.c has each function and each distribution by itself. */
#include "tests/cross/digest.h"

#include <keel/keel.h>
#include <math.h>
#include <string.h>

enum {
    ROWS = 1500,
    KEYS = 333
};

typedef struct {
    float single;
    double real;
    int64_t whole;
    uint64_t natural;
} Reading;
KEEL_COMPONENT(Reading, single, real, whole, natural);
KEEL_KIND(Sample, KEEL_REQUIRED(Reading));

/* Every other one has arbitrary bits, and the rest are short decimals. */
static Reading next_reading(uint64_t *seed)
{
    uint64_t bits = test_random(seed);
    uint32_t half = (uint32_t)bits;
    Reading reading = {.whole = (int64_t)bits, .natural = bits >> bits % 64};
    memcpy(&reading.single, &half, sizeof half);
    memcpy(&reading.real, &bits, sizeof bits);
    if (bits >> 40 & 1 || !isfinite(reading.single) || !isfinite(reading.real)) {
        reading.single = (float)(half % 100000) / 100;
        reading.real = (double)half / 1e7;
    }
    return reading;
}

TEST(numbers_are_written_with_the_same_digits_everywhere)
{
    uint64_t seed = 1, text = 1;
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = digest_bytes, .user = &text));
    for (int row = 0; row < ROWS; row++) {
        Reading reading = next_reading(&seed);
        KEEL_CSV_ROW(writer, KEEL_VALUE_AT(Reading, &reading));
    }
    KEEL_CSV_ROW(writer, KEEL_VALUE(Reading, -0.0F, 0x1p-1074, INT64_MIN, UINT64_MAX));
    KEEL_CSV_ROW(writer, KEEL_VALUE(Reading, -INFINITY, NAN, 0, 0));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_HASH(text, NUMBERS_WRITTEN);
}

TEST(numbers_are_read_as_the_same_bits_everywhere)
{
    /* The first rows lie on, or just beside, the middle between two neighbours. */
    static char text[100 * ROWS] =
        "single,real,whole,natural\n"
        "16777217,9007199254740993,-9223372036854775808,18446744073709551615\n"
        "1.00000005960464477539062500001,9007199254740993.0000000000000000001,0,0\n"
        "7.1e-46,2.4703282292062328e-324,0,0\n"
        "1.17549428e-38,2.2250738585072011e-308,0,0\n";
    size_t size = strlen(text);
    uint64_t seed = 2;
    for (int row = 0; row < ROWS; row++) {
        uint64_t bits = test_random(&seed);
        uint64_t digits = test_random(&seed) >> bits % 64;
        size += (size_t)snprintf(text + size, sizeof text - size,
                                 "0.%" PRIu64 "e%d,-0.%" PRIu64 "e%d,%" PRId64 ",%" PRIu64 "\n",
                                 digits, (int)(bits % 75) - 37, digits, (int)(bits % 620) - 312,
                                 (int64_t)bits, digits);
    }
    keel_world *world = KEEL_WORLD(.threads = 1);
    CHECK_OK(keel_csv_load(world, KEEL_KIND_OF(Sample),
                           KEEL_DESC(keel_csv_load_desc, .bytes = text, .size = size), NULL));
    CHECK_EQUAL(keel_entity_count(world), ROWS + 4);
    CHECK_HASH(digest_world(world), NUMBERS_READ);
    keel_world_destroy(world);
}

TEST(draws_for_many_keys_are_the_same_everywhere)
{
    keel_random_stream stream = keel_random_stream_make(3, "many", (uint64_t)1 << 40);
    uint64_t seed = 3, hash = 1, keys[KEYS], bits[KEYS];
    uint32_t below[KEYS];
    bool chances[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = test_random(&seed);
    CHECK_OK(keel_random_bits_many(stream, keys, KEYS, bits));
    CHECK_OK(keel_random_below_many(stream, keys, KEYS, 3000000000, below));
    CHECK_OK(keel_random_chance_many(stream, keys, KEYS, 0.3, chances));
    for (size_t i = 0; i < KEYS; i++) {
        hash ^= bits[i] + 2 * (uint64_t)below[i] + chances[i];
        hash = test_random(&hash);
    }
    CHECK_HASH(hash, DRAWS_FOR_MANY_KEYS);
}
