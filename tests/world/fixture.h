/* What the tests of types, storages, worlds and views share: some types, worlds that check for
 * leaks, and values whose destruction is counted. */
#ifndef KEEL_TESTS_WORLD_FIXTURE_H
#define KEEL_TESTS_WORLD_FIXTURE_H

#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>
#include <string.h>

typedef int32_t Apple, Berry, Cherry, Date, Weather;
typedef float Total;
typedef struct {
    keel_entity target;
} Link;
typedef struct {
    int32_t damage;
    keel_entity from;
} Hit;
KEEL_COMPONENT(Apple);
KEEL_COMPONENT(Berry);
KEEL_COMPONENT(Cherry);
KEEL_COMPONENT(Date);
KEEL_COMPONENT(Link, target);
KEEL_TAG(Frozen);
KEEL_UNIQUE(Weather);
KEEL_EVENT(Hit, damage, from);
KEEL_REDUCTION(Total);

KEEL_VIEW(Apples, KEEL_READ(Apple, apple));
KEEL_VIEW(WrittenApples, KEEL_WRITE(Apple, apple));
KEEL_VIEW(Pairs, KEEL_READ(Apple, apple), KEEL_READ(Berry, berry));

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Runs the statement that follows with `threads` set to 1, 2, 3 and 8. */
#define FOR_THREADS(threads) \
    for (unsigned(threads) = 1; (threads) <= 8; (threads) = (threads) == 3 ? 8 : (threads) + 1)

/* The call is refused, and the message has both `who` and `what` in it. */
#define CHECK_REFUSED(call, status, who, what) \
    (CHECK_FAILS(call, status, who), CHECK_CONTAINS(keel_error_message(), what))

/* The status of a call that returns null, false or 0 when it fails. */
#define STATUS_OF(result) ((result) ? KEEL_OK : keel_error_status())

/* The allocator of the one open world. */
extern test_allocator fixture_memory;

/* A world whose threads all race for its work. With one thread, systems may use CHECK(). */
keel_world *fixture_open(unsigned threads);

/* The same, with automatic groups. */
keel_world *fixture_open_grouping(unsigned threads);

/* Destroys it, and checks that it has freed everything. */
void fixture_close(keel_world *world);

/* Spawns entities whose Apple is 0, 1, 2 and so on. `entities` may be null. */
void fixture_spawn_apples(keel_world *world, size_t count, keel_entity *entities);

/* An int32_t component, or -1 if there is none. */
int32_t fixture_value(keel_ctx *ctx, keel_entity entity, const keel_type *type);
#define VALUE_OF(ctx, entity, Type) fixture_value((ctx), (entity), KEEL_TYPE(Type))

/* Folds a number into a digest that depends on order. */
uint64_t fixture_mix(uint64_t digest, uint64_t number);

/* A digest of a storage's handles and bytes, in row order. */
uint64_t fixture_digest(keel_ctx *ctx, const keel_type *type);

/* Orders int32_t values, upwards. */
int fixture_ascending(void *user, const void *a, const void *b);

/* Stands for values that own something: each is an int32_t that indexes `destroyed`. */
typedef struct fixture_lifetimes {
    int32_t issued;
    atomic_int destroyed[1024];
} fixture_lifetimes;

/* Binds destroy and copy hooks that count in `lifetimes`. */
void fixture_own(keel_world *world, const keel_type *type, fixture_lifetimes *lifetimes);

/* How many of the values issued have not been destroyed exactly once. */
int fixture_unsettled(const fixture_lifetimes *lifetimes);

#endif
