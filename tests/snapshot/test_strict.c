/* What strict worlds refuse to save, pack or hash. */
#include "tests/snapshot/tape.h"
#include "tests/support/test.h"

#include <keel/keel.h>

typedef struct {
    int32_t gold, secret, silver;
} Purse, Cached, Prize;
typedef struct {
    char mark;
    struct {
        char sign;
        double amount;
        bool paid;
    } debt;
    int16_t day;
} Padded;
typedef int32_t Socket;
KEEL_COMPONENT(Purse, gold, silver);
KEEL_EVENT(Prize, gold, secret);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_PARTIAL, Cached, gold);
KEEL_COMPONENT(Padded, mark, debt.sign, debt.amount, debt.paid, day);
KEEL_COMPONENT(Socket);

static keel_status discard(void *user, const void *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
    return KEEL_OK;
}

static keel_status pack(keel_world *world, keel_entity entity)
{
    return keel_entity_pack(
        world, KEEL_DESC(keel_pack_desc, .entities = &entity, .entity_count = 1), discard, NULL);
}

static keel_status save_a_number(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    return write(sink, value, sizeof(int32_t));
}

TEST(a_member_that_is_not_listed_is_refused_unless_that_is_meant)
{
    for (int strict = 0; strict < 2; strict++) {
        keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .strict = strict));
        keel_status expected = strict ? KEEL_ERROR_TYPE : KEEL_OK;
        const char *cure = strict ? "after 'gold' is not among its fields" : "";
        uint64_t hash;
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Cached), KEEL_VALUE(Padded));
        CHECK_OK(keel_world_write(world, discard, NULL));
        CHECK_OK(KEEL_SET(world, entity, Purse));
        CHECK_FAILS(keel_world_write(world, discard, NULL), expected, cure);
        CHECK_FAILS(pack(world, entity), expected, cure);
        CHECK_FAILS(keel_world_hash(world, &hash), expected, cure);
        CHECK_FAILS(keel_storage_hash(world, KEEL_TYPE(Purse), &hash), expected, cure);
        CHECK_FAILS(keel_value_hash(world, KEEL_VALUE(Purse, 1, 2, 3), &hash), expected, cure);
        CHECK_FAILS(keel_world_diff(world, world, &(keel_difference){0}), expected, cure);
        CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Purse),
                                        KEEL_DESC(keel_hooks_desc, .save = save_a_number)));
        CHECK_OK(keel_world_write(world, discard, NULL));
        KEEL_AFTER(world, entity, 1, Prize, 1, 2, 3);
        CHECK_FAILS(keel_world_write(world, discard, NULL), expected, strict ? "'Prize'" : "");
        keel_world_destroy(world);
    }
}

static void close_socket(void *user, void *value)
{
    (void)user, (void)value;
}

TEST(a_value_that_owns_something_needs_a_save_hook)
{
    for (int strict = 0; strict < 2; strict++) {
        for (int saves = 0; saves < 2; saves++) {
            keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .strict = strict));
            CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Socket),
                                            KEEL_DESC(keel_hooks_desc, .destroy = close_socket,
                                                      .save = saves ? save_a_number : NULL)));
            keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Socket, 3));
            keel_status expected = strict && !saves ? KEEL_ERROR_TYPE : KEEL_OK;
            const char *cure = expected ? "Bind save and load hooks" : "";
            CHECK_FAILS(pack(world, entity), expected, cure);
            CHECK_FAILS(keel_world_write(world, discard, NULL), expected, cure);
            CHECK_OK(keel_world_hash(world, &(uint64_t){0}));
            keel_world_destroy(world);
        }
    }
}
