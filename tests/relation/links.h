/* The link types that the tests of links share. */
#ifndef KEEL_TESTS_RELATION_LINKS_H
#define KEEL_TESTS_RELATION_LINKS_H

#include "tests/world/fixture.h"
#include "world/state.h"

typedef float Road, Contact, Spouse;
typedef struct {
    int32_t since;
    keel_entity witness;
} Debt;
KEEL_LINK(0, Road);
KEEL_LINK(KEEL_LINK_SYMMETRIC, Contact);
KEEL_LINK(KEEL_LINK_SYMMETRIC | KEEL_LINK_ONE_TARGET, Spouse);
KEEL_LINK(0, Debt, since, witness);
KEEL_LINK_TAG(KEEL_LINK_ONE_TARGET, Targets);
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Owns);
KEEL_LINK_TAG(KEEL_LINK_SOURCE_DIES, Needs);

#define CHECK_SOUND(world) CHECK_OK(keel_state_validate((world)->state))

/* The Apples of a list's entities, as the digits of a number, each plus one. */
static inline long digits_of(keel_ctx *ctx, keel_links links)
{
    long digits = 0;
    for (size_t i = 0; i < links.count; i++)
        digits = digits * 10 + VALUE_OF(ctx, links.entities[i], Apple) + 1;
    return digits;
}

#endif
