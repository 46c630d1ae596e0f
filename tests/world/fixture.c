/* Worlds that check for leaks, and values whose destruction is counted. */
#include "tests/world/fixture.h"

#include "scheduler/jobs/task.h"
#include "world/state.h"

test_allocator fixture_memory;
static keel_pool *pool;

static keel_world *open_world(unsigned threads, bool auto_group)
{
    test_allocator_init(&fixture_memory);
    pool = keel_pool_create(KEEL_DESC(keel_pool_desc, .threads = threads));
    REQUIRE(pool);
    keel_pool_assume_cores(pool, threads);
    keel_world *world =
        keel_world_create(KEEL_DESC(keel_world_desc, .allocator = &fixture_memory.allocator,
                                    .pool = pool, .force_sharing = true, .auto_group = auto_group));
    REQUIRE(world);
    return world;
}

keel_world *fixture_open(unsigned threads)
{
    return open_world(threads, false);
}

keel_world *fixture_open_grouping(unsigned threads)
{
    return open_world(threads, true);
}

void fixture_close(keel_world *world)
{
    CHECK_OK(keel_state_validate(world->state));
    REQUIRE(keel_world_destroy(world) == KEEL_OK);
    keel_pool_destroy(pool);
    CHECK_EQUAL(fixture_memory.bytes, 0);
}

void fixture_spawn_apples(keel_world *world, size_t count, keel_entity *entities)
{
    for (size_t i = 0; i < count; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple, (Apple)i));
        if (!entity.bits)
            REQUIRE(entity.bits);
        if (entities)
            entities[i] = entity;
    }
}

int32_t fixture_value(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    const int32_t *value = keel_component_get(ctx, entity, type);
    return value ? *value : -1;
}

uint64_t fixture_mix(uint64_t digest, uint64_t number)
{
    digest ^= number;
    return test_random(&digest);
}

uint64_t fixture_digest(keel_ctx *ctx, const keel_type *type)
{
    keel_column column = keel_storage_column(ctx, type);
    const unsigned char *bytes = column.values;
    uint64_t digest = column.count;
    for (size_t row = 0; row < column.count; row++)
        digest = fixture_mix(digest, column.entities[row].bits);
    for (size_t at = 0; at < column.count * type->size; at++)
        digest = fixture_mix(digest, bytes[at]);
    return digest;
}

int fixture_ascending(void *user, const void *a, const void *b)
{
    (void)user;
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static void destroy_owned(void *user, void *value)
{
    fixture_lifetimes *lifetimes = user;
    lifetimes->destroyed[*(int32_t *)value]++;
}

static keel_status copy_owned(void *user, void *copy, const void *value)
{
    fixture_lifetimes *lifetimes = user;
    (void)value;
    *(int32_t *)copy = lifetimes->issued++;
    return KEEL_OK;
}

void fixture_own(keel_world *world, const keel_type *type, fixture_lifetimes *lifetimes)
{
    CHECK_OK(keel_storage_set_hooks(world, type,
                                    KEEL_DESC(keel_hooks_desc, .user = lifetimes,
                                              .destroy = destroy_owned, .copy = copy_owned)));
}

int fixture_unsettled(const fixture_lifetimes *lifetimes)
{
    int count = 0;
    for (int32_t i = 0; i < lifetimes->issued; i++)
        count += lifetimes->destroyed[i] != 1;
    return count;
}
