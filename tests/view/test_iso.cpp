/* The macros in ISO C++, where initialisers and destructors stand in for GCC's attributes. */
#include "tests/types/iso.h"

#include "tests/support/test.h"

namespace
{
using Shells = int32_t;
KEEL_COMPONENT(Shells);
KEEL_KIND(Diver, KEEL_DEFAULT(Shells, 5));
KEEL_VIEW(Hauls, KEEL_READ(Shells, shells));

Shells first_haul(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Hauls, hauls, i)
        return hauls.shells[i];
    return 0;
}
} // namespace

TEST(declarations_are_registered_before_main_and_return_ends_a_loop)
{
    const keel_type *shells = keel_type_find("Shells");
    CHECK(shells && shells->id == KEEL_TYPE(Shells)->id);
    CHECK(KEEL_KIND_OF(Diver)->copy && KEEL_VIEW_OF(Hauls)->id);
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1));
    KEEL_SPAWN_KIND(world, Diver);
    CHECK_EQUAL(first_haul(world), 5);
    CHECK_OK(keel_world_destroy(world));
}
