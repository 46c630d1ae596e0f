/* The fields of C++ types: sharing types with C, paths and labels, hashes and files. */
#include "tests/cpp/support.hpp"

#include <array>
#include <string>
#include <vector>

namespace
{

struct Tree {
    std::string name;
    std::vector<Tree> branches;
};
KEEL_DESCRIBE(Tree, name, branches);

struct Id {
    int number = 7;
};
KEEL_DESCRIBE(Id, number);

} // namespace

typedef struct {
    float x, y[2];
} Spot;
KEEL_COMPONENT(Spot, x, y);
KEEL_TAG(Frozen);
struct Hound {
    keel::entity prey;
    int legs = 4;
};
KEEL_COMPONENT(Hound, prey, legs);
typedef float Mass;
KEEL_COMPONENT(Mass);
typedef double Wind;
KEEL_UNIQUE(Wind);

enum class Gait : uint8_t {
    walk,
    trot
};
KEEL_ENUM(Gait, Gait::walk, Gait::trot);

namespace game
{

struct Kilos {
    float value;
};
inline void keel_describe(keel::description<Kilos> &type)
{
    type.same_as(KEEL_TYPE(Mass));
}

struct Breeze {
    double value;
};
inline void keel_describe(keel::description<Breeze> &type)
{
    type.same_as(KEEL_TYPE(Wind));
}

enum class Mood {
    calm,
    angry
};
inline void keel_describe(keel::description<Mood> &type)
{
    type.label("calm", Mood::calm).label("angry", Mood::angry);
}

struct Cart {
    std::array<Spot, 2> wheels;
    Id id;
    Mood mood;
    keel::entity driver;
    Gait gait;
};
inline void keel_describe(keel::description<Cart> &type)
{
    type.name("Wagon").field("wheels", &Cart::wheels).field("id", &Cart::id);
    type.field("mood", &Cart::mood).field("driver", &Cart::driver).field("gait", &Cart::gait);
}

struct Squad {
    std::string motto;
    std::vector<keel::entity> members;
    keel::entity leader;
    std::vector<Spot> route;
    char code[8];
    Tree ranks;
};
KEEL_DESCRIBE(Squad, motto, members, leader, route, code, ranks);

struct Leaky {
    std::string text;
    int forgotten;
};
KEEL_DESCRIBE(Leaky, text);

struct Old {
    int16_t hp;
    float speed;
    std::vector<uint8_t> marks;
};
KEEL_DESCRIBE(Old, hp, speed, marks);

struct New {
    std::vector<float> marks;
    std::string added = "default";
    double speed = 0;
    int64_t hp = 0;
};
KEEL_DESCRIBE(New, marks, added, speed, hp);

enum class Temper {
    bored,
    calm,
    angry
};
inline void keel_describe(keel::description<Temper> &type)
{
    type.label("bored", Temper::bored).label("calm", Temper::calm).label("angry", Temper::angry);
}

template <class Enum> struct Diary {
    std::vector<Enum> days;
};
KEEL_DESCRIBE(Diary<Mood>, days);
KEEL_DESCRIBE(Diary<Temper>, days);

} // namespace game

static keel_status append(void *text, const void *bytes, size_t size)
{
    static_cast<std::string *>(text)->append(static_cast<const char *>(bytes), size);
    return KEEL_OK;
}

TEST(a_type_of_the_c_macros_is_the_same_type)
{
    keel::world world{1};
    const keel::entity rock =
        KEEL_SPAWN(world.handle(), KEEL_VALUE(Spot, 1, {2, 3}), KEEL_VALUE(Mass, 4));
    world.set<Frozen>(rock);
    world.each(
        [](Spot &spot, const game::Kilos &mass, keel::with<Frozen>) { spot.x += mass.value; });
    CHECK(KEEL_GET(world.handle(), rock, Spot)->x == 5 && KEEL_HAS(world.handle(), rock, Frozen));
    world.set<Hound>(rock);
    CHECK_EQUAL(world.get<Hound>(rock)->legs, 4);
    CHECK_EQUAL(keel::type_of<Hound>()->fields[0].scalar, KEEL_SCALAR_ENTITY);
    KEEL_SET_UNIQUE(world.handle(), Wind, 6);
    CHECK(world.get_unique<game::Breeze>()->value == 6);
    CHECK_THROWS(world.view<const game::Breeze &>().count(), KEEL_ERROR_TYPE,
                 "keel::unique<const T>");
}

TEST(listed_members_are_fields_with_paths_and_labels)
{
    keel::world world{1};
    game::Cart cart = {};
    cart.wheels[1].y[1] = 2.5F;
    cart.mood = game::Mood::angry;
    cart.gait = Gait::trot;
    const keel::entity made = world.spawn(cart);
    const auto read = [&](const char *path) {
        keel_datum datum = {};
        CHECK_OK(keel_field_get(world.handle(), made, keel_type_find("Wagon"), path, &datum));
        return datum;
    };
    CHECK(read("wheels[1].y[1]").real == 2.5);
    CHECK_TEXT(read("mood").text, "angry");
    CHECK_TEXT(read("gait").text, "trot");
    CHECK_EQUAL(read("driver").kind, KEEL_DATUM_ENTITY);
    const uint64_t hash = world.hash();
    world.get_mutable<game::Cart>(made)->id.number++;
    CHECK(world.hash() != hash);
}

TEST(strings_and_vectors_are_hashed_and_saved_and_their_handles_are_patched)
{
    keel::world world{1};
    const keel::entity pending = world.commands().spawn(Id{1});
    world.commands().spawn(game::Squad{"onward, and never back again",
                                       {pending, pending},
                                       pending,
                                       {{1, {2, 3}}},
                                       "abc",
                                       {"top", {{"low", {}}}}});
    world.flush();
    const uint64_t hash = world.hash();
    world.each([](game::Squad &squad) { squad.code[6] = 'z'; });
    CHECK_EQUAL(world.hash(), hash);
    world.save("squads.keel");
    world.each([](game::Squad &squad) { squad.ranks.branches[0].name = "Low"; });
    CHECK(world.hash() != hash);

    keel::world other{1};
    other.load("squads.keel");
    CHECK_EQUAL(std::remove("squads.keel"), 0);
    CHECK_EQUAL(other.hash(), hash);
    CHECK_EQUAL(other.view<const game::Squad &>().count(), 1);
    for (const game::Squad &squad : other.view<const game::Squad &>()) {
        CHECK(squad.motto == "onward, and never back again" && squad.route[0].y[1] == 3);
        CHECK(other.has<Id>(squad.leader) &&
              squad.members == std::vector<keel::entity>(2, squad.leader));
    }
    other.spawn(game::Leaky{});
    CHECK_THROWS(other.hash(), KEEL_ERROR_TYPE, "KEEL_TYPE_PARTIAL");
    CHECK_THROWS(other.load("squads.keel"), KEEL_ERROR_IO, "squads.keel");
}

TEST(a_saved_label_that_has_another_number_is_refused)
{
    using keel::detail::load_hook;
    using Old = game::Diary<game::Mood>;
    using New = game::Diary<game::Temper>;
    const Old old = {{game::Mood::angry, static_cast<game::Mood>(9)}};
    std::string bytes;
    CHECK_OK(keel::detail::save_hook<Old>(nullptr, &old, append, &bytes));
    alignas(Old) char place[sizeof(Old)];
    CHECK_FAILS(load_hook<New>(nullptr, place, bytes.data(), bytes.size()), KEEL_ERROR_TYPE,
                "another number");
    for (size_t size = 0; size < bytes.size(); size++)
        CHECK(load_hook<Old>(nullptr, place, bytes.data(), size) != KEEL_OK);
    REQUIRE(load_hook<Old>(nullptr, place, bytes.data(), bytes.size()) == KEEL_OK);
    Old *loaded = std::launder(reinterpret_cast<Old *>(place));
    CHECK(loaded->days == old.days);
    loaded->~Old();
}

TEST(saved_members_are_matched_by_name_and_damage_is_refused)
{
    using keel::detail::load_hook;
    const game::Old old = {-300, 1.5F, {1, 200}};
    std::string bytes;
    CHECK_OK(keel::detail::save_hook<game::Old>(nullptr, &old, append, &bytes));
    alignas(game::New) char place[sizeof(game::New)];
    REQUIRE(load_hook<game::New>(nullptr, place, bytes.data(), bytes.size()) == KEEL_OK);
    auto *loaded = std::launder(reinterpret_cast<game::New *>(place));
    CHECK(loaded->hp == -300 && loaded->speed == 1.5 && loaded->added == "default");
    CHECK((loaded->marks == std::vector<float>{1, 200}));

    std::string wide;
    CHECK_OK(keel::detail::save_hook<game::New>(nullptr, loaded, append, &wide));
    loaded->~New();
    CHECK_FAILS(load_hook<game::Old>(nullptr, place, wide.data(), wide.size()), KEEL_ERROR_TYPE,
                "'marks' has changed");
    CHECK_FAILS(load_hook<game::Leaky>(nullptr, place, bytes.data(), bytes.size()), KEEL_ERROR_TYPE,
                "'hp' is no longer");

    for (size_t at = 0; at < bytes.size(); at++) {
        const std::vector<char> cut(bytes.data(), bytes.data() + at + 1);
        CHECK(load_hook<game::New>(nullptr, place, cut.data(), at) != KEEL_OK);
        for (int byte = 0; byte < 256; byte++) {
            std::vector<char> damaged(bytes.begin(), bytes.end());
            damaged[at] = static_cast<char>(byte);
            if (load_hook<game::New>(nullptr, place, damaged.data(), damaged.size()) == KEEL_OK)
                std::launder(loaded)->~New();
        }
    }
    std::string deep;
    for (int i = 0; i < 10000; i++)
        deep.append("\2branches\0\1\1\0\0\0\0\0\0\0\0", 20);
    alignas(Tree) char tree[sizeof(Tree)];
    CHECK_FAILS(load_hook<Tree>(nullptr, tree, deep.data(), deep.size()), KEEL_ERROR_FORMAT,
                "too deep");
}
