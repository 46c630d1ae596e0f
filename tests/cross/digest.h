/* Hashing what a scene gives, and comparing that with hashes.h. */
#ifndef KEEL_TESTS_CROSS_DIGEST_H
#define KEEL_TESTS_CROSS_DIGEST_H

#include "tests/cross/hashes.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <keel/snapshot.h>
#include <stdio.h>

#define CHECK_HASH(actual, NAME) check_hash((actual), (NAME), #NAME, __FILE__, __LINE__)

static inline void check_hash(uint64_t actual, uint64_t expected, const char *name,
                              const char *file, int line)
{
    char text[96];
    snprintf(text, sizeof text, "this build gives #define %s 0x%016" PRIx64, name, actual);
    test_check(actual == expected, text, file, line);
}

/* A keel_write_fn for FNV-1a, which does not depend on how the bytes are cut into calls. */
static inline keel_status digest_bytes(void *digest, const void *bytes, size_t size)
{
    uint64_t *hash = digest;
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return KEEL_OK;
}

static inline uint64_t digest_world(keel_world *world)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    return hash;
}

#endif
