/* Functions as systems: what their parameters give, what they throw, and early destruction. */
#include "tests/cpp/support.hpp"

#include <array>
#include <limits>
#include <optional>

namespace
{

struct Private {
    int number;
};
struct Position {
    float x = 0;
};
struct Velocity {
    float x;
};
struct Drag {
    float share;
};
struct Frozen {
};
struct Step {
    float dt;
};
struct Health {
    int points;
};
KEEL_DESCRIBE(Health, points);
struct Fallen {
    int count;
};
KEEL_DESCRIBE(Fallen, count);
struct Aim {
    keel::entity at;
};
struct Hit {
    int damage;
};
struct Ping {
};
struct Cell {
    uint32_t number;
};
KEEL_DESCRIBE(Cell, number);

struct Follows {
    int gap = 3;
};
void keel_describe(keel::description<Follows> &type)
{
    type.link(KEEL_LINK_ONE_TARGET);
}

struct Moving : keel::bundle {
    Position &pos;
    const Velocity &vel;
    keel::without<Frozen> awake;
};

struct Slowed : keel::bundle {
    Moving moving;
    const Drag *drag;
};

struct Scenery : keel::bundle {
    keel::view<Slowed> slowed;
    keel::unique<Step> step;
};

struct Everything : keel::bundle {
    Scenery scenery;
    keel::commands later;
};

void push(Position &pos, const Velocity &vel) noexcept
{
    pos.x += vel.x;
}

keel::world shared_world(unsigned threads)
{
    return keel::world{*KEEL_WORLD_DESC(.threads = threads, .force_sharing = threads > 1)};
}

/* Counts its copies that are alive. */
struct Token {
    int *alive;
    explicit Token(int &count) : alive(&count)
    {
        ++*alive;
    }
    Token(const Token &other) : Token(*other.alive)
    {
    }
    Token &operator=(const Token &) = delete;
    ~Token()
    {
        --*alive;
    }
};

} // namespace

const keel_type *private_type_of_systems()
{
    return keel::type_of<Private>();
}

TEST(parameters_are_the_view_of_a_row_a_chunk_or_a_range)
{
    keel::world world{1};
    const keel::entity free = world.spawn(Position{}, Velocity{8});
    const keel::entity slow = world.spawn(Position{}, Velocity{8}, Drag{0.5F});
    const keel::entity stuck = world.spawn(Position{}, Velocity{8}, Frozen{});
    keel::workload frame{world, "frame"};
    frame.each("rows", [](Slowed row, keel::unique<const Step> step) {
        row.moving.pos.x += row.moving.vel.x * step->dt * (row.drag ? row.drag->share : 1);
    });
    frame.each("chunks",
               [](keel::column<Position> pos, keel::optional<keel::column<const Drag>> drag,
                  keel::column<const keel::entity> ids, keel::either<Drag, Frozen>) {
                   for (size_t i = 0; i < ids.size(); i++)
                       pos[i].x += drag.empty() ? 100.0F : 200.0F;
               });
    frame.system("whole", [runs = 0](const Everything &all) mutable {
        for (Slowed row : all.scenery.slowed)
            row.moving.pos.x += 1000;
        all.scenery.step->dt = static_cast<float>(++runs);
        all.later.spawn(Private{runs});
    });
    CHECK_THROWS(frame.run(), KEEL_ERROR_MISSING, "Step");
    world.set_unique(Step{2});
    frame.run();
    CHECK_EQUAL(world.get<Position>(free)->x, 1016);
    CHECK_EQUAL(world.get<Position>(slow)->x, 1208);
    CHECK_EQUAL(world.get<Position>(stuck)->x, 100);
    CHECK(world.get_unique<Step>()->dt == 1 && world.count() == 4);

    for (auto [own, pos] :
         world.view<keel::with<Velocity>, keel::entity, keel::without<Drag>, Position &>())
        pos.x = own == free ? 1 : 2;
    float order = 0;
    const std::array<keel::entity, 3> list = {stuck, slow, free};
    for (const Position &pos : world.view<const Position &, keel::without<Drag>>().of(list))
        order = order * 10 + pos.x;
    CHECK_EQUAL(order, 21);
    for (auto &[pos, vel] : world.view<Position &, const Velocity &>()) {
        CHECK_THROWS(world.despawn(free), KEEL_ERROR_BUSY, "loop");
        pos.x = vel.x;
        break;
    }
    CHECK_TROUBLE(world.each([](Position &) { throw Trouble{1}; }), 1);
    CHECK(world.disable(free) && world.view<Position &>().count() == 2);
    CHECK((world.view<Position &, keel::including<keel_disabled>>().count() == 3));
    CHECK(world.despawn(free));
}

TEST(each_is_split_and_confined_and_takes_options)
{
    keel::world world{1};
    const keel::entity ship = world.spawn(Position{}, Velocity{1});
    world.set_unique(Step{0});
    keel::workload frame{world, "frame"};
    frame.each(
        "double", [](Position &pos, keel::without<Frozen>) { pos.x *= 2; }, keel::after("push"));
    frame.each(
        "thaw", [](Position &pos, Frozen) { pos.x = 0; }, keel::after("push"), keel::grain(9));
    frame.each("push", push, keel::label("physics"), keel::every(2), keel::writes("air"));
    frame.add_set("physics",
                  keel::when([](keel::unique<const Step> step) { return step->dt > 0; }));
    size_t reasons = 1;
    const keel_plan *plan = keel_workload_plan(frame.handle());
    CHECK_OK(keel_plan_explain(plan, 2, 3, nullptr, 0, &reasons));
    keel_step step = {};
    CHECK_OK(keel_plan_get_step(plan, 2, &step));
    CHECK(reasons == 0 && step.split && !strcmp(step.name, "double"));
    frame.run();
    CHECK_EQUAL(world.get<Position>(ship)->x, 0);
    world.get_unique_mutable<Step>()->dt = 1;
    frame.run_steps(3, 0.5);
    CHECK(world.get<Position>(ship)->x == 10 && world.clock().time == 1.5);

    CHECK_THROWS(frame.each("push", push), KEEL_ERROR_CONFLICT, "push");
    CHECK_THROWS(frame.add_set("late", keel::grain(1)), KEEL_ERROR_ARGUMENT, "set");
    CHECK(frame.run());
    keel::workload piped{world, "piped"};
    piped.each("first", push);
    piped.each("second", push);
    CHECK_OK(keel_plan_get_step(keel_workload_plan(piped.handle()), 0, &step));
    CHECK_EQUAL(step.kind, KEEL_STEP_PIPELINE);
}

TEST(rows_reach_others_by_lookups_events_sums_parents_and_links)
{
    keel::world world = shared_world(2);
    const keel::entity orc = world.spawn(Health{100}, Position{1}, Velocity{1}, Cell{4});
    const keel::entity hand = world.spawn(Position{}, Velocity{10});
    const keel::entity ring = world.spawn(Position{}, Velocity{100});
    world.attach(ring, hand);
    world.attach(hand, orc);
    world.set_name(orc, "orc");
    world.set_name(hand, "hand");
    CHECK(world.find("orc/hand") == hand && !world.find("elf") && world.parent(ring) == hand);
    for (int i = 0; i < 2000; i++)
        world.spawn(Aim{orc}, Health{1});

    keel::workload frame{world, "frame"};
    frame.each("shoot",
               [](keel::entity own, const Aim &aim, const Health &, keel::lookup<const Health> all,
                  keel::emitter<Hit> hits, keel::emitter<Ping> pings, keel::commands later) {
                   hits.send(aim.at, {all.get(aim.at)->points / 100});
                   pings.send_key(4, {});
                   later.set_link<Follows>(own, aim.at);
               });
    frame.each("heal", [](const Aim &aim, keel::sum<Health> health) { health.add(aim.at, {3}); });
    frame.each("suffer",
               [](Health &health, keel::inbox<Hit> hits,
                  keel::optional<keel::inbox<Ping, Cell>> pings, keel::part<Fallen> fallen) {
                   for (const Hit &hit : hits)
                       health.points -= hit.damage;
                   for ([[maybe_unused]] const Ping &ping : pings)
                       fallen->count++;
               });
    frame.each("place", [](Position &pos, const Velocity &own,
                           keel::optional<keel::parent<Position>> above) {
        pos.x = own.x + (above ? above->x : 0);
    });
    frame.add_flush();
    frame.each("follow", [](keel::entity own, Health &health,
                            keel::linked<Follows, Position> leader,
                            keel::links<const Follows> follows, keel::total<Fallen> fallen) {
        health.points =
            static_cast<int>(leader->x) + follows.targets(own).values()[0].gap + fallen->count;
    });
    frame.run();
    CHECK_EQUAL(world.get<Health>(orc)->points, 100 + 2000 * (3 - 1));
    CHECK_EQUAL(world.total<Fallen>()->count, 2000);
    CHECK_EQUAL(world.get<Position>(ring)->x, 111);
    const auto links = world.links<Follows>();
    REQUIRE(links.sources(orc).size() == 2000);
    const keel::entity archer = links.sources(orc)[5];
    CHECK_EQUAL(world.get<Health>(archer)->points, 2004);
    CHECK(links.set(archer, ring, {9}) && links.target(archer) == ring &&
          links.get(archer, ring)->gap == 9);
    CHECK(!links.remove(archer, orc) && links.remove(archer, ring));
    const keel::entity other = links.sources(orc)[0];
    world.commands().remove_link<Follows>(other, orc);
    CHECK(world.flush() && !links.target(other));
    CHECK_THROWS(world.each([](Health &, keel::events<Hit>) {}), KEEL_ERROR_ACCESS, "");
}

TEST(a_reference_flags_every_row_and_write_some_only_those_it_modifies)
{
    keel::world world{1};
    const keel::entity hurt = world.spawn(Health{1});
    const keel::entity well = world.spawn(Health{100});
    keel::cursor<keel::view<keel::modified<Health>>, keel::reaction<const Health &>,
                 keel::removed<Health>, keel::deleted<Health>>
        watch{world, "watch"};
    const auto look = [&] {
        size_t seen = 0;
        watch.read([&](auto &modified, auto &members, auto &removed, auto &deleted) {
            seen = modified.count() + 10 * members.entered().size() + 100 * members.left().size() +
                   1000 * removed.size() +
                   (deleted.empty() ? 0 : 10000 * static_cast<size_t>(deleted[0].points));
        });
        return seen;
    };
    CHECK_EQUAL(look(), 20);
    keel::workload frame{world, "frame"};
    frame.each("heal", [](keel::write_some<Health> health) {
        if (health->points < 100)
            health.modify().points++;
    });
    frame.run();
    CHECK_TROUBLE(watch.read([](auto &...) { throw Trouble{4}; }), 4);
    CHECK_EQUAL(look(), 1);
    world.each([](Health &) {});
    CHECK_EQUAL(look(), 2);
    frame.remove("heal");
    frame.system("edit", [=](keel::edit<Health> health) {
        health.remove(hurt);
        health.set(well, {5});
    });
    frame.run();
    CHECK_EQUAL(look(), 21101);
}

TEST(counting_a_view_that_is_refused_throws)
{
    keel::world world{1};
    const auto changed = world.view<keel::modified<Health>>();
    CHECK_THROWS(changed.count(), KEEL_ERROR_ACCESS, "not tracked");
    world.track<Health>();
    CHECK_EQUAL(changed.count(), 0);
    CHECK_CONTAINS(keel_error_message(), "not tracked");
    CHECK_OK(keel_ctx_status(world.handle()));
}

TEST(a_local_workload_may_not_write_the_simulation)
{
    keel::world world{1};
    keel::workload draw{world, "draw", keel::local()};
    CHECK_THROWS((draw.each("push", push), draw.run()), KEEL_ERROR_ACCESS, "it is local");
}

/* ---- Exceptions ---- */

TEST(the_first_exception_in_plan_order_is_rethrown_on_any_number_of_threads)
{
    for (const unsigned threads : {1U, 2U, 8U}) {
        keel::world world = shared_world(threads);
        for (int i = 0; i < 5000; i++)
            world.spawn(Health{i}, Position{}, Velocity{});
        int culprit = 0;
        keel::workload frame{world, "frame"};
        frame.system(
            "guarded", [] {}, keel::when([&] { return culprit == 1 ? throw Trouble{1} : true; }));
        frame.each("rows", [&](Position &pos, const Health &health) {
            if (culprit && culprit <= 2 && health.points % 700 == 699)
                throw Trouble{health.points};
            pos.x++;
        });
        frame.system("refused", [&](keel::context ctx) {
            if (culprit && culprit <= 3)
                ctx.spawn();
        });
        frame.system("pieces", [&](keel::context ctx, keel::commands later) {
            later.spawn(Private{});
            ctx.parallel_for(64, [&](size_t piece) {
                if (culprit && piece >= 40)
                    throw Trouble{static_cast<int>(piece)};
            });
        });
        frame.run();
        for (int round = 0; round < 3; round++) {
            culprit = 1;
            CHECK_TROUBLE(frame.run(), 1);
            culprit = 2;
            CHECK_TROUBLE(frame.run(), 699);
            CHECK_CONTAINS(keel_error_message(), "system 'rows': entity ");
            culprit = 3;
            CHECK_THROWS(frame.run(), KEEL_ERROR_ACCESS, "system 'refused'");
            culprit = 4;
            CHECK_TROUBLE(frame.run(), 40);
        }
        culprit = 0;
        CHECK(frame.run());
        CHECK_EQUAL(world.count(), 5002);
        int wrong = 0;
        for (auto [pos, health] : world.view<const Position &, const Health &>())
            wrong += pos.x != (health.points % 700 == 699 ? 8.0F : 14.0F);
        CHECK_EQUAL(wrong, 0);
    }
}

TEST(exceptions_of_hooks_handlers_and_tasks_are_rethrown)
{
    for (const unsigned threads : {1U, 4U}) {
        int removed = 0;
        keel::world world = shared_world(threads);
        world.set_hooks<Health>(
            [](keel::entity, const Health &health) {
                if (health.points)
                    throw Trouble{health.points};
            },
            [&](keel::entity, const Health &) { removed++; });
        const keel::entity orc = world.spawn();
        CHECK_TROUBLE(world.set(orc, Health{1}), 1);
        CHECK(world.remove<Health>(orc) && removed == 1);

        keel::workload frame{world, "frame"};
        frame.system("queue", [](keel::commands later) {
            later.spawn(Health{2});
            later.spawn(Health{3});
        });
        frame.add_flush();
        frame.system("direct", [](keel::exclusive all) { all.spawn(Health{4}); });
        CHECK_TROUBLE(frame.run(), 2);
        frame.set_enabled("direct", false);
        CHECK_TROUBLE(frame.run_steps(5), 2);
        CHECK_EQUAL(world.clock().steps, 1);
        frame.set_enabled("direct", true);
        frame.set_enabled("queue", false);
        CHECK_TROUBLE(frame.run(), 4);

        world.set_timer_handler<Hit>([](keel::context &all, keel::entity to, const Hit &hit) {
            if (hit.damage > 6)
                throw Trouble{hit.damage};
            all.post(to, 1, Hit{hit.damage + 1});
        });
        world.post(orc, 1, Hit{5});
        world.cancel(world.post(orc, 1, Hit{9}, 1));
        CHECK_TROUBLE(world.run_until(20), 7);
        CHECK(world.clock().time == 4 && world.run_until(20));

        world.set_change_handler<Cell>(
            [](keel::context &all, keel::entity of, const Cell &before, const Cell &after) {
                all.post(of, 0, Hit{static_cast<int>(before.number + after.number)}, 0,
                         KEEL_PHASE_LAST);
                all.post(of, 0, Hit{8});
                all.post(of, 1, Hit{9}, 1, KEEL_PHASE_NORMAL, true);
            });
        world.set(world.spawn(Cell{1}), Cell{10});
        const double never = std::numeric_limits<double>::infinity();
        CHECK_TROUBLE(world.run_until(never), 8);
        CHECK_TROUBLE(world.run_until(never), 11);
        CHECK(world.run_until(never) && world.clock().time == 20);

        const keel::pool pool{threads};
        const auto task = [](size_t i) {
            if (i % 100 == 33)
                throw Trouble{static_cast<int>(i)};
        };
        CHECK_TROUBLE(pool.for_each(1000, task, 10), 33);
        keel::batch jobs{pool};
        int value = 0;
        const keel_job first = jobs.submit([&] { value = 1; });
        jobs.submit([&] { throw Trouble{value}; }, {first});
        jobs.submit([] { throw Trouble{2}; });
        CHECK_TROUBLE(jobs.wait(), 1);
        CHECK(jobs.wait());
    }
}

/* ---- Owners ---- */

TEST(owners_end_in_any_order)
{
    for (unsigned order = 0; order < 720; order += 7) {
        int alive = 0;
        std::optional<keel::pool> pool{2};
        std::optional<keel::world> world{*pool};
        std::optional<keel::workload> inner{std::in_place, *world, "inner"};
        std::optional<keel::workload> outer{std::in_place, *world, "outer"};
        std::optional<keel::cursor<keel::events<Hit>>> cursor{std::in_place, *world, "cursor"};
        inner->system("hold", [token = Token(alive)] {});
        outer->include(*inner);
        world->spawn(Token(alive));
        std::optional<keel::snapshot> saved{*world};
        unsigned owners[] = {0, 1, 2, 3, 4, 5};
        for (unsigned left = 6, choice = order; left; choice /= left--) {
            const unsigned owner = std::exchange(owners[choice % left], owners[left - 1]);
            owner == 0   ? pool.reset()
            : owner == 1 ? world.reset()
            : owner == 2 ? inner.reset()
                         : void();
            owner == 3   ? outer.reset()
            : owner == 4 ? cursor.reset()
            : owner == 5 ? saved.reset()
                         : void();
            CHECK_EQUAL(alive, !!saved + !!world + (world && (inner || outer)));
            if (outer && world)
                CHECK(outer->run());
            else if (outer)
                CHECK_THROWS(outer->run(), KEEL_ERROR_ARGUMENT, "has been destroyed");
            if (cursor && !world)
                CHECK_THROWS(cursor->read([](auto &) {}), KEEL_ERROR_ARGUMENT,
                             "has been destroyed");
        }
    }
}

TEST(an_owner_that_ends_inside_its_run_goes_after_it)
{
    int alive = 0;
    std::optional<keel::world> world{1U};
    std::optional<keel::workload> frame{std::in_place, *world, "frame"};
    world->spawn(Token(alive));
    frame->system("misuse", [&] { (void)world->get<Position>({}); });
    CHECK_THROWS(frame->run(), KEEL_ERROR_BUSY, "its own context");
    frame->remove("misuse");
    frame->system("leave", [&, token = Token(alive)] { frame.reset(); });
    CHECK(frame->run() && alive == 1);
    frame.emplace(*world, "frame");
    frame->system("end", [&] { world.reset(); });
    CHECK(frame->run() && alive == 0);

    keel::world first{1};
    const keel::world second = std::move(first);
    CHECK_THROWS(first.spawn(), KEEL_ERROR_ARGUMENT, "null"); // NOLINT(bugprone-use-after-move)
}

TEST(a_borrowed_world_keeps_its_systems_and_turns_exceptions_into_failures)
{
    keel_world *host = KEEL_WORLD(.threads = 1);
    int inserted = 0;
    {
        keel::world world = keel::world::borrow(host);
        world.set_hooks<Drag>([&](keel::entity, const Drag &) { inserted++; });
        keel::workload frame{world, "frame"};
        frame.system("fail", [](keel::exclusive all) {
            all.set(all.spawn(Drag{}), Drag{});
            all.set({}, Drag{});
        });
        frame.release();
    }
    CHECK_FAILS(keel_workload_run(keel_workload_find(host, "frame")), KEEL_ERROR_SYSTEM,
                "system 'fail': the entity is null");
    CHECK_EQUAL(inserted, 1);
    CHECK_OK(keel_world_destroy(host));
}
