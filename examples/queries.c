/* Queries. They count, list and sample entities by their values, which may be stored or derived.
 * An index makes a query faster, and never changes its answer. */
#include <keel/keel.h>
#include <stdio.h>

typedef uint8_t Age;
typedef bool Vaccinated, Senior;
KEEL_COMPONENT(Age);
KEEL_COMPONENT(Vaccinated);
KEEL_KIND(Person, KEEL_REQUIRED(Age), KEEL_DEFAULT(Vaccinated, false));

static Senior is_senior(const Age *age)
{
    return *age >= 65;
}
KEEL_DERIVED(Senior, is_senior, Age);

static keel_status show(keel_world *world)
{
    KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Senior), KEEL_KEY(Vaccinated));
    for (int i = 0; i < 900; i++)
        KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, (Age)(i % 90)));
    printf("%zu teenagers\n",
           keel_query_count(world, KEEL_QUERY(Person, KEEL_BETWEEN(Age, 13, 19))));

    const keel_query *waiting =
        KEEL_QUERY(Person, KEEL_IS(Senior, true), KEEL_IS(Vaccinated, false));
    printf("%zu seniors are waiting\n", keel_query_count(world, waiting));

    KEEL_EACH_MATCH(world, KEEL_QUERY(Person, KEEL_BETWEEN(Age, 80, 89)), person)
        KEEL_SET(world, person, Vaccinated, true);
    printf("%zu after the oldest had their turn\n", keel_query_count(world, waiting));

    /* Each setter updates the index at once, so nobody is drawn twice. */
    keel_random random = keel_random_make(keel_random_stream_make(1, "lottery", 0), 0);
    for (int dose = 0; dose < 100; dose++)
        KEEL_SET(world, keel_query_sample(world, waiting, &random), Vaccinated, true);
    printf("%zu after a lottery for 100 doses\n", keel_query_count(world, waiting));
    return keel_ctx_status(world); /* The first failure of any call above. */
}

int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_status status = world ? show(world) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    return status != KEEL_OK;
}
