/* C++ types in a world: their names and roles, and the lifetimes of their values. */
#include "tests/cpp/support.hpp"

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
        CHECK_THROWS(keel::snapshot().restore(world), KEEL_ERROR_ARGUMENT, "call take() first");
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
    CHECK(world.get_unique<Prev<std::string>>()->value == "only");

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

TEST(a_prefab_has_children_and_variants)
{
    keel::world world{1};
    const keel::entity ship = world.prefab("ship", Id{1}, Marked{});
    world.prefab_child(ship, "hold", Cargo::make(3));
    const keel::entity copy = world.instantiate(world.prefab_from(ship, "large", Id{2}));
    CHECK(world.get<Id>(copy)->number == 2 && world.has<Marked>(copy));
    CHECK(world.get<Cargo>(world.find(copy, "hold"))->is(3));
    CHECK(world.get<Id>(world.find("ship"))->number == 1 && !world.parent(world.find("large")));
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
    CHECK_THROWS((world.commands().set_link<Prev<bool>>(world.spawn(), world.spawn()),
                  keel::type_of<Prev<bool>>()),
                 KEEL_ERROR_TYPE, "call link() in its keel_describe");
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
