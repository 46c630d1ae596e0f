/* C++ types in a world: their names, their lifetimes, and their fields in hashes and files. */
#include "tests/cpp/support.hpp"

#include <array>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_set>
#include <variant>
#include <vector>

namespace ai
{
struct State {
    int mode;
};
} // namespace ai

namespace anim
{
struct State {
    int mode;
};
} // namespace anim

template <class T> struct Prev {
    T value;
};

namespace
{

struct Private {
    int number;
};

/* It points into itself, and counts the objects that exist and those that were moved by bytes. */
struct Anchor {
    static inline std::atomic<int> alive, misplaced;
    static inline int throwing_copy = -1;
    int number;
    const int *own = &number;

    explicit Anchor(int given) : number(given)
    {
        alive++;
    }
    Anchor(const Anchor &other) : number(other.read())
    {
        if (number == throwing_copy)
            throw Trouble{number};
        alive++;
    }
    Anchor(Anchor &&other) noexcept : Anchor(other.read())
    {
    }
    Anchor &operator=(const Anchor &) = delete;
    ~Anchor()
    {
        read();
        own = nullptr;
        alive--;
    }

    int read() const
    {
        misplaced += own != &number;
        return number;
    }
};

struct Cargo {
    std::string text; /* Short ones point into themselves. */
    std::vector<int> numbers;
    Anchor anchor;

    static Cargo make(int n)
    {
        return {std::string(static_cast<size_t>(n % 40), 'x'), {n, n + 1}, Anchor(n)};
    }

    bool is(int n) const
    {
        return anchor.read() == n && text == std::string(static_cast<size_t>(n % 40), 'x') &&
               numbers == std::vector<int>{n, n + 1};
    }
};

struct Letter {
    Cargo cargo;
    std::shared_ptr<int> stamp;
};

struct Parcel {
    std::unique_ptr<Anchor> content;
};

struct Owner {
    std::unique_ptr<int> number;
    explicit Owner(int given) : number(std::make_unique<int>(given))
    {
    }
};

/* Each says that it can be copied, and only the last can. */
struct Bag {
    int size;
    std::map<int, std::vector<std::unique_ptr<int>>> pockets;
};
struct Shelf {
    Bag bags[2];
};
struct Tree {
    std::string name;
    std::vector<Tree> branches;
};
static_assert(!keel::detail::is_copyable<Bag>() && !keel::detail::is_copyable<Shelf>() &&
              keel::detail::is_copyable<Tree>() && keel::detail::is_copyable<Cargo>());
struct Chest {
    char label[100];
    std::vector<Owner> items;
};
struct Errand {
    std::variant<int, Bag> step;
};
static_assert(!keel::detail::is_copyable<Chest>() && !keel::detail::is_copyable<Errand>() &&
              !keel::detail::is_copyable<std::tuple<int, Bag>>() &&
              keel::detail::is_copyable<std::tuple<int &, std::variant<int, Tree>>>());
KEEL_DESCRIBE(Tree, name, branches);

struct Id {
    int number = 7;
};
KEEL_DESCRIBE(Id, number);

struct Marked {
};

int count_wrong(keel::world &world)
{
    int wrong = 0;
    for (auto [id, cargo, owner] : world.view<const Id &, const Cargo &, const Owner *>())
        wrong += !cargo.is(id.number) || (owner && *owner->number != id.number);
    return wrong;
}

const keel_type *first_local()
{
    struct Local {
        int number;
    };
    return keel::type_of<Local>();
}

} // namespace

TEST(values_that_own_memory_survive_every_move_and_are_destroyed_once)
{
    constexpr int count = 3000;
    {
        keel::world world{*KEEL_WORLD_DESC(.threads = 2, .force_sharing = true)};
        std::vector<keel::entity> all;
        for (int i = 0; i < count; i++) {
            all.push_back(world.spawn(Id{i}, Cargo::make(i)));
            if (i % 3)
                world.set(all.back(), Owner(i));
        }
        keel::workload join{world, "join"};
        join.each("join", [](const Cargo &, const Owner &, const Id &) {});
        for (int i = 0; i < 40; i++)
            join.run();
        const keel_column rows = keel_storage_column(world.handle(), keel::type_of<Cargo>());
        int moved = 0; /* Only archetype order has had a reason to. */
        for (size_t i = 0; i < rows.count; i++)
            moved += all[i] != rows.entities[i];
        CHECK(moved > count / 2);
        CHECK_EQUAL(count_wrong(world), 0);

        int turn = 0;
        int letters = 0;
        keel::workload frame{world, "frame"};
        frame.each("churn", [&](keel::entity own, const Id &id, const Cargo &cargo,
                                const Owner *owner, keel::commands later,
                                keel::emitter<Letter> post, keel::emitter<Parcel> parcels) {
            const int n = id.number;
            if ((n + turn) % 16 == 0) {
                later.despawn(own);
                later.spawn(id, cargo, Owner(n));
            } else if ((n + turn) % 16 == 1) {
                owner ? later.remove<Owner>(own) : later.set(own, Owner(n));
                later.set(own, Cargo::make(n));
                post.send(own, {cargo, std::make_shared<int>(n)});
                Parcel parcel;
                parcel.content = std::make_unique<Anchor>(n);
                parcels.emit(std::move(parcel));
            }
        });
        frame.each("receive", [](Id &id, keel::inbox<Letter> mail) {
            if (mail.size() != 1 || !mail[0].cargo.is(id.number) || *mail[0].stamp != id.number)
                id.number = -1;
        });
        frame.system("count", [&](keel::events<Parcel> parcels) {
            for (const Parcel &parcel : parcels)
                letters += (parcel.content->read() + turn) % 16 == 1;
        });
        for (; turn < 16; turn++)
            frame.run();
        CHECK_EQUAL(letters, count);
        CHECK_EQUAL(count_wrong(world), 0);
        CHECK((world.view<keel::with<Id, Cargo>>().count() == count));

        world.sort<Cargo>(
            [](const Cargo &a, const Cargo &b) { return a.anchor.read() > b.anchor.read(); });
        int next = count;
        for (const Cargo &cargo : world.view<const Cargo &, keel::ordered_by<Cargo>>())
            next -= cargo.is(next - 1);
        CHECK_EQUAL(next, 0);

        CHECK_THROWS(keel::snapshot{world}, KEEL_ERROR_TYPE, "copy");
        world.each(
            [&](keel::entity own, keel::with<Owner>) { world.commands().remove<Owner>(own); });
        world.flush();
        frame.remove("receive");
        frame.remove("count");
        const keel::snapshot saved{world};
        frame.run();
        world.each([](Cargo &cargo) { cargo.text = "spoilt"; });
        saved.restore(world);
        CHECK_EQUAL(count_wrong(world), 0);
        CHECK_EQUAL(Anchor::alive, 2 * count);

        Anchor::throwing_copy = 77;
        CHECK_TROUBLE(keel::snapshot{world}, 77);
        Anchor::throwing_copy = -1;
        CHECK_OK(keel_ctx_status(world.handle()));
        world.commands().spawn(Cargo::make(1)); /* It is still queued when the world ends. */
    }
    CHECK_EQUAL(Anchor::alive, 0);
    CHECK_EQUAL(Anchor::misplaced, 0);
}

TEST(an_lvalue_is_copied_and_an_rvalue_is_moved)
{
    keel::world world{1};
    Cargo cargo = Cargo::make(39);
    const keel::entity first = world.spawn(cargo, Bag{});
    CHECK(cargo.is(39) && world.get<Cargo>(first)->is(39));
    const int *numbers = cargo.numbers.data();
    const keel::entity second = world.spawn(std::move(cargo));
    CHECK(world.get<Cargo>(second)->numbers.data() == numbers);
    world.set(second, *world.get<Cargo>(second));
    CHECK(world.get<Cargo>(world.clone(second))->is(39));
    CHECK(world.get<Cargo>(world.instantiate(world.prefab("crate", Cargo::make(5))))->is(5));
    world.set_unique(Prev<std::string>{"only"});
    CHECK(world.unique<const Prev<std::string>>()->value == "only");

    world.set<Id>(first);
    CHECK_EQUAL(world.get<Id>(first)->number, 7);
    world.set(first, Marked{});
    CHECK_EQUAL(keel::type_of<Marked>()->size, 0);
    int marked = 0;
    world.each([&](const Cargo &, const Marked *mark) { marked += mark ? 10 : 1; });
    world.each([&](Marked) { marked += 100; });
    CHECK_EQUAL(marked, 113);

    CHECK(world.despawn(first) && !world.despawn(first) && !world.remove<Id>(second));
    CHECK(!world.get<Id>(first) && !world.has<Id>(first) && !world.is_alive(first));
    CHECK_THROWS(world.set(first, Id{}), KEEL_ERROR_ENTITY, "dead");
    CHECK(first != second && (first < second) == (second > first) && !keel::entity{});
    CHECK_EQUAL((std::unordered_set<keel::entity>{first, second, first}.size()), 2);
}

TEST(a_value_can_be_set_from_a_part_of_the_one_that_it_replaces)
{
    keel::world world{1};
    const Tree twig = {std::string(40, 't'), {}};
    Tree tree = {"trunk", {{"bough", {twig}}}};
    const keel::entity oak = world.spawn();
    world.set<Tree>(oak, tree);
    world.set(oak, std::move(world.get_mutable<Tree>(oak)->branches[0]));
    CHECK(world.get<Tree>(oak)->name == "bough" && world.get<Tree>(oak)->branches.size() == 1);
    world.commands().set<Tree>(oak, twig);
    world.flush();
    CHECK(world.get<Tree>(oak)->name == twig.name && tree.branches.size() == 1);
    world.set<Tree>(oak, {"stump", {}});
    CHECK(world.get<Tree>(oak)->name == "stump");
}

TEST(a_flush_rethrows_what_a_copy_threw)
{
    keel::world world{1};
    world.commands().instantiate(world.prefab("crate", Cargo::make(8)));
    Anchor::throwing_copy = 8;
    CHECK_TROUBLE(world.flush(), 8);
    Anchor::throwing_copy = -1;
    CHECK(world.flush() && world.count() == 1);
}

TEST(hooks_and_tracking_keep_a_role_and_a_second_role_is_named)
{
    int inserted = 0;
    keel::world world{1};
    world.set_hooks<Prev<char>>([&](keel::entity, const Prev<char> &) { inserted++; });
    world.track<Prev<char>>();
    const Prev<char> only = {1};
    world.set_unique<Prev<char>>(only);
    CHECK_EQUAL(inserted, 1);
    CHECK_THROWS((world.set_unique(Prev<short>{}), world.spawn(Prev<short>{})), KEEL_ERROR_TYPE,
                 "give each role a type of its own");
}

static keel_status set_up_and_throw(void *, keel_world *successor, size_t)
{
    keel::world world = keel::world::borrow(successor);
    const keel::workload first{world, "twice"};
    const keel::workload second{world, "twice"};
    return KEEL_OK;
}

TEST(an_exception_from_a_set_up_refuses_the_reload)
{
    keel_world *handle = KEEL_WORLD(.threads = 1);
    for (int attempt = 0; attempt < 2; attempt++)
        CHECK_FAILS(KEEL_RELOAD(.set_up = set_up_and_throw, .worlds = &handle, .world_count = 1),
                    KEEL_ERROR_SYSTEM, "twice");
    CHECK(keel::world::borrow(handle).spawn(Id{}).bits != 0);
    CHECK_OK(keel_world_destroy(handle));
}

TEST(types_of_one_layout_differ_by_their_qualified_names)
{
    struct Local {
        int number;
    };
    CHECK_TEXT(keel::type_of<ai::State>()->name, "ai::State");
    CHECK_TEXT(keel::type_of<anim::State>()->name, "anim::State");
    CHECK_TEXT(keel::type_of<Prev<int>>()->name, "Prev<int>");
    CHECK_TEXT(keel::type_of<Prev<float>>()->name, "Prev<float>");
    CHECK_TEXT(keel::type_of<Private>()->name, "{test_types.cpp}::Private");
    CHECK_TEXT(private_type_of_systems()->name, "{test_systems.cpp}::Private");
    CHECK_TEXT((keel::type_of<Prev<std::pair<unsigned long, Prev<const char *>>>>()->name),
               "Prev<std::pair<unsigned long,Prev<const char*>>>");
    CHECK_TEXT((keel::type_of<Prev<std::string>, KEEL_ROLE_UNIQUE>()->name),
               "Prev<std::basic_string<char>>");
    CHECK(first_local() != keel::type_of<Local>());
    CHECK(std::string(first_local()->name) + "#2" == keel::type_of<Local>()->name ||
          std::string(keel::type_of<Local>()->name) + "#2" == first_local()->name);
    CHECK(!strcmp(keel::type_of<Prev<Local>>()->name, "Prev<Local>"));
    const char *long_name = keel::type_of<Prev<std::make_index_sequence<100>>>()->name;
    CHECK(strlen(long_name) <= KEEL_MAX_NAME && !strchr(long_name, '#'));
    CHECK(!strchr(keel::type_of<Prev<std::make_index_sequence<101>>>()->name, '#'));

    keel::world world{1};
    const keel::entity both =
        world.spawn(ai::State{1}, anim::State{2}, Prev<int>{3}, Prev<float>{4});
    CHECK(world.get<ai::State>(both)->mode == 1 && world.get<anim::State>(both)->mode == 2);
    CHECK(world.get<Prev<int>>(both)->value == 3 && world.get<Prev<float>>(both)->value == 4);
}

/* ---- Fields ---- */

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
    CHECK(world.unique<const game::Breeze>()->value == 6);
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
