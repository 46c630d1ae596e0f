/* The macros give C++ the same types as they give C. */
#include "tests/support/test.h"
#include "tests/types/cart.h"

namespace game
{
enum class Mood : uint8_t {
    Calm,
    Cross = 200
};
KEEL_ENUM(Mood, Mood::Calm, game::Mood::Cross);
KEEL_COMPONENT(Mood);

/* It is the same C++ type as the next, but has no labels. */
using Count = int16_t;
KEEL_COMPONENT(Count);
using Side = int16_t;
KEEL_ENUM(Side, ("left")0, ("right")1);
KEEL_COMPONENT(Side);
} // namespace game

TEST(members_flatten_as_in_c)
{
    CHECK_TEXT(fields_of(KEEL_TYPE(Cart)), CART_FIELDS);
    CHECK_TEXT(fields_of(KEEL_TYPE(Gait)), "value:34+3 ");
    CHECK_TEXT(fields_of(KEEL_TYPE(Vec2)), "x:54 y:54 ");
}

TEST(labels_lose_their_scope_and_go_by_the_declared_name)
{
    using namespace game;
    CHECK_TEXT(fields_of(keel_type_register(KEEL_TYPE(Count))), "value:32 ");
    CHECK_TEXT(fields_of(KEEL_TYPE(Side)), "value:32+2 ");
    keel_path path;
    REQUIRE(keel_path_find(KEEL_TYPE(Mood), "", &path) == KEEL_OK);
    Mood mood = Mood::Calm;
    CHECK_OK(keel_path_write(&path, &mood, keel_datum_text("Cross")));
    CHECK(mood == Mood::Cross);
}
