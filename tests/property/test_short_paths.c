/* The short paths of watches, tallies and samples, against counts that the tests keep. */
#include "tests/property/people.h"

typedef int8_t Mood;
typedef int16_t Temper;
typedef uint16_t Ward;
typedef int64_t Debt;
KEEL_COMPONENT(Mood);
KEEL_COMPONENT(Temper);
KEEL_COMPONENT(Ward);
KEEL_COMPONENT(Debt);

enum {
    CROWD = 60,
    VALUES = 3
};

typedef union number {
    int8_t one;
    int16_t two;
    int32_t four;
    int64_t eight;
} number;

/* Value `which` of an integer type. Only their top bits differ, and one has the sign bit. */
static number number_of(const keel_type *type, unsigned which)
{
    int top = (int)which - 1;
    return type->size == 1   ? (number){.one = (int8_t)(top * 64)}
           : type->size == 2 ? (number){.two = (int16_t)(top * 0x4000)}
           : type->size == 4 ? (number){.four = top * 0x40000000}
                             : (number){.eight = top * INT64_C(0x4000000000000000)};
}

static void check_tallies(const keel_type *counted)
{
    keel_world *world = make_world(1, NULL);
    keel_entity crowd[CROWD];
    unsigned values[CROWD];
    for (unsigned i = 0; i < CROWD; i++) {
        crowd[i] = i % 10 == 9 ? KEEL_SPAWN_KIND(world, Dog) : spawn_aged(world, i % 2 ? 9 : 30);
        if (i % 7)
            KEEL_SET(world, crowd[i], Temper, -5);
        number first = number_of(counted, values[i] = 1);
        CHECK_OK(keel_component_set(world, crowd[i], (keel_value){counted, &first}));
    }
    const keel_key keys[] = {{counted, NULL}, KEEL_KEY(AgeGroup), KEEL_KEY(Temper), KEEL_KEY(Teen)};
    const char *const names[] = {"one", "two", "three", "four"};
    keel_tally *tallies[4];
    for (size_t i = 0; i < 4; i++)
        tallies[i] = keel_tally_create(world, names[i], KEEL_TYPE(Person), keys, i + 1);

    uint64_t seed = 3, all[VALUES] = {0}, children[VALUES] = {0}, moody_children[VALUES] = {0};
    for (int turn = 0; turn < 600; turn++) {
        unsigned who = test_random(&seed) % CROWD, which = test_random(&seed) % VALUES;
        number value = number_of(counted, which);
        CHECK_OK(keel_component_set(world, crowd[who], (keel_value){counted, &value}));
        bool counts = values[who] != which && who % 10 != 9;
        values[who] = which;
        all[which] += counts;
        children[which] += counts && who % 2;
        moody_children[which] += counts && who % 2 && who % 7;
    }
    for (unsigned which = 0; which < VALUES; which++) {
        number value = number_of(counted, which);
        keel_clause is = {.type = counted, .value = &value}, child = KEEL_IS(AgeGroup, CHILD);
        CHECK(moody_children[which] > 0);
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, tallies[0], is), all[which]);
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, tallies[1], is, child), children[which]);
        for (size_t i = 2; i < 4; i++)
            CHECK_EQUAL(KEEL_TALLY_COUNT(world, tallies[i], is, child, KEEL_IS(Temper, -5)),
                        moody_children[which]);
    }
    keel_world_destroy(world);
}

TEST(tallies_of_every_width_count_integers_of_every_size_and_sign)
{
    check_tallies(KEEL_TYPE(Mood));
    check_tallies(KEEL_TYPE(Ward));
    check_tallies(KEEL_TYPE(Status));
    check_tallies(KEEL_TYPE(Debt));
}

TEST(a_kind_with_consecutive_handles_is_sampled_as_a_scan_would)
{
    keel_world *world = make_world(1, NULL);
    KEEL_SPAWN_KIND(world, Dog);
    for (uint64_t count = 1; count <= 5; count++) {
        keel_entity last = spawn_aged(world, 1);
        for (uint64_t turn = 0; turn < 200; turn++) {
            /* Members, those on either side of them, a later generation, and none. */
            keel_entity other = {last.bits + 1 - turn % 7};
            other.bits = turn % 11 == 0 ? 0 : other.bits + (turn % 13 == 0 ? (uint64_t)2 << 32 : 0);
            keel_random first = make_random(turn), second = first;
            CHECK_EQUAL(
                keel_query_sample_other(world, KEEL_QUERY(Person), &first, other).bits,
                keel_query_sample_other(world, KEEL_QUERY(Person, KEEL_IS(Age)), &second, other)
                    .bits);
            CHECK_EQUAL(first.draws, second.draws);
        }
    }
    keel_random random = make_random(1);
    CHECK_NULL_FAILS(keel_query_sample(world, KEEL_QUERY(Person), NULL).bits, KEEL_ERROR_ARGUMENT,
                     "generator");
    keel_entity pending = KEEL_COMMAND_SPAWN_KIND(world, Dog);
    CHECK_NULL_FAILS(keel_query_sample_other(world, KEEL_QUERY(Person), &random, pending).bits,
                     KEEL_ERROR_ARGUMENT, "pending");
    keel_world_destroy(world);
}
