/* The kinds and properties that these tests share. */
#ifndef KEEL_TESTS_PROPERTY_PEOPLE_H
#define KEEL_TESTS_PROPERTY_PEOPLE_H

#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>

typedef uint8_t Age;
typedef int32_t Status;
typedef double Weight;
typedef struct Address {
    int8_t floor; /* Padding follows. */
    int64_t city;
    char street[12];
} Address;
typedef struct Limits {
    uint8_t adult;
} Limits;

KEEL_COMPONENT(Age);
KEEL_COMPONENT(Status);
KEEL_COMPONENT(Weight);
KEEL_COMPONENT(Address, floor, city, street);
KEEL_UNIQUE(Limits, adult);
KEEL_TAG(Vaccinated);

typedef enum AgeGroup {
    CHILD,
    ADULT,
    SENIOR
} AgeGroup;
typedef bool Voter;
typedef bool Teen;
typedef int Fare;
typedef double Risk;

static inline AgeGroup age_group(const Age *age)
{
    return *age < 18 ? CHILD : *age < 65 ? ADULT : SENIOR;
}

static inline Voter is_voter(const Age *age, const Limits *limits)
{
    return *age >= limits->adult;
}

static inline Teen is_teen(const Age *age)
{
    return *age >= 13 && *age <= 19;
}

static inline Fare fare(const AgeGroup *group, const Teen *teen)
{
    return (*group == ADULT ? 10 : 4) + *teen;
}

/* Sums of these depend on their order. */
static inline Risk risk(const Age *age, const Limits *limits)
{
    return *age % 7 ? 1.0 / (1 + *age * *age * *age + limits->adult) : 0;
}

KEEL_DERIVED(AgeGroup, age_group, Age);
KEEL_DERIVED(Voter, is_voter, Age, Limits);
KEEL_DERIVED(Teen, is_teen, Age);
KEEL_DERIVED(Fare, fare, AgeGroup, Teen);
KEEL_DERIVED(Risk, risk, Age, Limits);

KEEL_KIND(Person, KEEL_REQUIRED(Age), KEEL_DEFAULT(Status), KEEL_DEFAULT(Weight, 70));
KEEL_KIND(Dog, KEEL_DEFAULT(Age, 3));
KEEL_KIND(Place);

KEEL_VIEW(Ageing, KEEL_WRITE(Age, age), KEEL_WITH(Person));
KEEL_VIEW(Statuses, KEEL_WRITE(Status, status));

/* A world that shares even the smallest work among its threads. `counter` may be null. */
static inline keel_world *make_world(unsigned threads, test_allocator *counter)
{
    if (counter)
        test_allocator_init(counter);
    keel_world *world =
        keel_world_create(KEEL_DESC(keel_world_desc, .threads = threads, .force_sharing = true,
                                    .allocator = counter ? &counter->allocator : NULL));
    REQUIRE(world);
    return world;
}

static inline keel_entity spawn_aged(keel_ctx *ctx, unsigned age)
{
    return KEEL_SPAWN_KIND(ctx, Person, KEEL_VALUE(Age, (Age)age));
}

static inline size_t count_group(keel_ctx *ctx, AgeGroup group)
{
    return keel_query_count(ctx, KEEL_QUERY(Person, KEEL_IS(AgeGroup, group)));
}

static inline keel_random make_random(uint64_t seed)
{
    return keel_random_make(keel_random_stream_make(seed, "test", 0), 0);
}

#endif
