/* Filling the type registry, which takes a process of its own. */
#include "tests/support/test.h"

#include <keel/entity.h>
#include <stdio.h>

TEST(the_last_type_works_and_the_next_is_refused)
{
    const keel_type *last = NULL;
    for (unsigned i = 0; i <= KEEL_MAX_TYPES; i++) {
        char name[16];
        snprintf(name, sizeof name, "Type%u", i);
        const keel_type *type = keel_type_register(&(keel_type){.name = name, .size = 4});
        if (!type)
            break;
        last = type;
    }
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_LIMIT);
    REQUIRE(last && last->id == KEEL_MAX_TYPES);
    CHECK(keel_type_register(&(keel_type){.name = "Type0", .size = 4}));
    keel_world *world = keel_world_create(NULL);
    keel_entity entity = keel_entity_spawn(world, &(keel_value){last, &(int32_t){5}}, 1);
    const int32_t *value = keel_component_get(world, entity, last);
    CHECK(value && *value == 5);
    CHECK_EQUAL(keel_world_list_types(world, NULL, 0), 1);
    CHECK_OK(keel_world_destroy(world));
}
