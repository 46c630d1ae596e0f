// EnTT, through views, or through owning groups with --groups on. Loops use each() with a
// callback, and single operations go straight to a storage, which saves the registry's lookup.
#include "bench/scenes/driver.h"

#include <entt/entity/registry.hpp>

#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace
{

struct Filler {
    uint32_t value;
};

std::unique_ptr<entt::registry> world;
std::vector<entt::entity> entities;
const Position *positions;
const Velocity *velocities;
std::vector<std::pair<entt::entity, Velocity>> queued_inserts;
std::vector<entt::entity> queued_removals;
std::vector<void (*)()> systems;
const uint32_t *order;
size_t next;
uint64_t total, id_sum;

template <typename... Types> uint64_t hash_all()
{
    uint64_t sum = 0;
    auto add = [&sum](const auto &value) { sum += bench_hash(&value, sizeof value); };
    (world->view<const Types>().each(add), ...);
    return sum;
}

uint64_t checksum()
{
    return world ? total + hash_all<Position, Velocity>() : 0;
}

uint64_t checksum_mixed()
{
    return hash_all<Position, Velocity, Data, Health, Damage, Sprite>() +
           bench_hash(bench_screen, sizeof bench_screen);
}

void set_up_empty()
{
    world = std::make_unique<entt::registry>();
    entities.resize(bench.size);
    if (bench.grouped)
        world->group<Position, Velocity>();
}

BENCH_HOT void create()
{
    auto &pos = world->storage<Position>();
    auto &vel = world->storage<Velocity>();
    for (size_t i = 0; i < bench.size; i++) {
        entt::entity entity = entities[i] = world->create();
        pos.emplace(entity, bench_position(i));
        vel.emplace(entity, bench_velocity(i));
    }
}

BENCH_HOT void destroy()
{
    for (entt::entity entity : entities)
        world->destroy(entity);
}

void set_up_pairs()
{
    set_up_empty();
    create();
}

void set_up_ids()
{
    set_up_pairs();
    for (entt::entity entity : entities)
        id_sum += entt::to_integral(entity);
}

void set_up_order()
{
    set_up_pairs();
    order = bench_shuffled(bench.size);
}

void set_up_shuffled()
{
    set_up_empty();
    order = bench_shuffled(bench.size);
    for (size_t i = 0; i < bench.size; i++)
        world->emplace<Position>(entities[i] = world->create(), bench_position(i));
    for (size_t i = 0; i < bench.size / 2; i++)
        world->emplace<Velocity>(entities[order[i]], bench_velocity(order[i]));
}

void set_up_wide()
{
    set_up_empty();
    for (entt::id_type type = 0; type < BENCH_WIDE_TYPES; type++)
        for (uint32_t i = 0; i < BENCH_WIDE_ENTITIES; i++)
            world->storage<Filler>(type).emplace(world->create(), i);
}

// It keeps no handles, which would count as the registry's memory.
void set_up_memory()
{
    world = std::make_unique<entt::registry>();
    for (size_t i = 0; i < bench.size; i++) {
        entt::entity entity = world->create();
        world->emplace<Position>(entity, bench_position(i));
        world->emplace<Velocity>(entity, bench_velocity(i));
    }
}

BENCH_HOT void move_view()
{
    world->view<Position, const Velocity>().each(
        [](Position &pos, const Velocity &vel) { bench_move(&pos, &vel); });
}

BENCH_HOT void move_group()
{
    world->group<Position, Velocity>().each(
        [](Position &pos, const Velocity &vel) { bench_move(&pos, &vel); });
}

void move()
{
    bench.grouped ? move_group() : move_view();
}

template <typename Rows> BENCH_HOT void fold_rows(Rows rows)
{
    uint64_t sum = 0;
    rows.each([&sum](entt::entity entity, Position &pos, const Velocity &vel) {
        bench_move(&pos, &vel);
        sum += entt::to_integral(entity);
    });
    total += sum - id_sum;
}

void move_and_fold()
{
    if (bench.grouped)
        fold_rows(world->group<Position, Velocity>());
    else
        fold_rows(world->view<Position, const Velocity>());
}

BENCH_HOT void churn()
{
    auto &pos = world->storage<Position>();
    auto &vel = world->storage<Velocity>();
    size_t end = next + bench.size / BENCH_CHURN_DIVISOR;
    for (size_t k = next; k < end; k++)
        world->destroy(entities[order[k % bench.size]]);
    for (; next < end; next++) {
        size_t i = order[next % bench.size];
        entt::entity entity = entities[i] = world->create();
        pos.emplace(entity, bench_position(i));
        vel.emplace(entity, bench_velocity(i));
    }
}

void set_up_values()
{
    entities.resize(bench.size);
    positions = bench_positions(bench.size);
    velocities = bench_velocities(bench.size);
}

void drop_world()
{
    world.reset();
}

BENCH_HOT void create_bulk()
{
    world = std::make_unique<entt::registry>();
    world->storage<entt::entity>().reserve(bench.size);
    world->storage<Position>().reserve(bench.size);
    world->storage<Velocity>().reserve(bench.size);
    world->create(entities.begin(), entities.end());
    world->insert<Position>(entities.begin(), entities.end(), positions);
    world->insert<Velocity>(entities.begin(), entities.end(), velocities);
}

void set_up_four()
{
    set_up_empty();
    for (size_t i = 0; i < bench.size; i++) {
        entt::entity entity = entities[i] = world->create();
        world->emplace<Position>(entity, bench_position(i));
        world->emplace<Data>(entity, bench_data(i));
        world->emplace<Health>(entity, bench_health(i));
        world->emplace<Damage>(entity, bench_damage(i));
    }
}

BENCH_HOT void add()
{
    auto &vel = world->storage<Velocity>();
    for (size_t i = 0; i < bench.size; i++)
        vel.emplace(entities[i], bench_velocity(i));
}

BENCH_HOT void take_off()
{
    auto &vel = world->storage<Velocity>();
    for (entt::entity entity : entities)
        vel.erase(entity);
}

BENCH_HOT void add_by_type()
{
    for (size_t i = 0; i < bench.size; i++)
        world->emplace<Velocity>(entities[i], bench_velocity(i));
}

BENCH_HOT void take_off_by_type()
{
    for (entt::entity entity : entities)
        world->erase<Velocity>(entity);
}

void set_up_bulk()
{
    set_up_four();
    velocities = bench_velocities(bench.size);
}

BENCH_HOT void add_bulk()
{
    world->storage<Velocity>().insert(entities.begin(), entities.end(), velocities);
}

BENCH_HOT void take_off_bulk()
{
    world->storage<Velocity>().erase(entities.begin(), entities.end());
}

BENCH_HOT void add_queued()
{
    for (size_t i = 0; i < bench.size; i++)
        queued_inserts.emplace_back(entities[i], bench_velocity(i));
    auto &vel = world->storage<Velocity>();
    for (const auto &[entity, value] : queued_inserts)
        vel.emplace(entity, value);
    queued_inserts.clear();
}

BENCH_HOT void take_off_queued()
{
    for (entt::entity entity : entities)
        queued_removals.push_back(entity);
    auto &vel = world->storage<Velocity>();
    for (entt::entity entity : queued_removals)
        vel.erase(entity);
    queued_removals.clear();
}

// The handles are put in the order of use, so that only the lookups miss the cache.
void set_up_get()
{
    set_up_order();
    std::vector<entt::entity> created = entities;
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = created[order[i]];
}

BENCH_HOT void get()
{
    const auto &pos = world->storage<Position>();
    uint64_t sum = 0;
    for (entt::entity entity : entities)
        sum += bench_read(&pos.get(entity));
    total += sum;
}

// Each system has a named storage, which the registry finds as it would a type's.
BENCH_HOT void tiny_system(entt::id_type system)
{
    entt::basic_view{world->storage<Position>(system)}.each(
        [](Position &pos) { bench_nudge(&pos); });
}

void set_up_tiny()
{
    set_up_empty();
    for (entt::id_type system = 0; system < BENCH_TINY_SYSTEMS; system++)
        for (size_t i = 0; i < bench_tiny_entities(system); i++)
            world->storage<Position>(system).emplace(world->create(), bench_position(system + i));
}

void run_tiny()
{
    for (entt::id_type system = 0; system < BENCH_TINY_SYSTEMS; system++)
        tiny_system(system);
}

uint64_t checksum_tiny()
{
    uint64_t sum = 0;
    for (entt::id_type system = 0; system < BENCH_TINY_SYSTEMS; system++)
        for (const Position &pos : world->storage<Position>(system))
            sum += bench_hash(&pos, sizeof pos);
    return sum;
}

void run_systems()
{
    for (auto system : systems)
        system();
}

// Runs a kernel over its arguments' types. A storage has one owning group, so `Group` may hold
// more types than the kernel takes.
template <auto Kernel, typename... Types> BENCH_HOT void view_system()
{
    world->view<Types...>().each([](Types &...values) { Kernel(&values...); });
}

template <auto Kernel, auto Group, typename... Types> BENCH_HOT void group_system()
{
    Group().each([](auto &...values) {
        auto row = std::tie(values...);
        Kernel(&std::get<Types &>(row)...);
    });
}

auto movers()
{
    return world->group<Position, Velocity, Data>();
}

auto fighters()
{
    return world->group<Health, Damage, Sprite>();
}

void set_up_mixed()
{
    world = std::make_unique<entt::registry>();
    for (size_t i = 0; i < bench.size; i++) {
        entt::entity entity = world->create();
        world->emplace<Position>(entity, bench_position(i));
        world->emplace<Velocity>(entity, bench_velocity(i));
        world->emplace<Data>(entity, bench_data(i));
        if (bench_is_fighter(i)) {
            world->emplace<Health>(entity, bench_health(i));
            world->emplace<Damage>(entity, bench_damage(i));
            world->emplace<Sprite>(entity, bench_sprite(i));
        }
    }
    if (bench.grouped)
        systems = {group_system<bench_move, movers, Position, Velocity>,
                   view_system<bench_tick, Data>,
                   group_system<bench_steer, movers, Position, Velocity, Data>,
                   view_system<bench_heal, Health>,
                   group_system<bench_hurt, fighters, Health, Damage>,
                   group_system<bench_dress, fighters, Sprite, Health>};
    else
        systems = {view_system<bench_move, Position, const Velocity>,
                   view_system<bench_tick, Data>,
                   view_system<bench_steer, const Position, Velocity, const Data>,
                   view_system<bench_heal, Health>,
                   view_system<bench_hurt, Health, const Damage>,
                   view_system<bench_dress, Sprite, const Health>};
    systems.push_back(view_system<bench_draw, const Position, const Sprite>);
}

const bench_case cases[] = {
    {"iterate-10k", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-1m", set_up_pairs, checksum, {{BENCH_TIMED, move}}},
    {"iterate-ids", set_up_ids, checksum, {{BENCH_TIMED, move_and_fold}}},
    {"iterate-churn", set_up_order, checksum, {{BENCH_TIMED, churn}, {BENCH_TIMED, move}}},
    {"shuffled", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
    {"shuffled-grouped", set_up_shuffled, checksum, {{BENCH_TIMED, move}}},
    {"create", set_up_pairs, checksum, {{BENCH_UNTIMED, destroy}, {BENCH_TIMED, create}}},
    {"create-bulk",
     set_up_values,
     checksum,
     {{BENCH_UNTIMED, drop_world}, {BENCH_TIMED, create_bulk}}},
    {"destroy", set_up_empty, checksum, {{BENCH_UNTIMED, create}, {BENCH_TIMED, destroy}}},
    {"destroy-wide", set_up_wide, checksum, {{BENCH_UNTIMED, create}, {BENCH_TIMED, destroy}}},
    {"add-remove", set_up_four, checksum, {{BENCH_TIMED, add}, {BENCH_TIMED, take_off}}},
    {"add-remove-typed",
     set_up_four,
     checksum,
     {{BENCH_TIMED, add_by_type}, {BENCH_TIMED, take_off_by_type}}},
    {"add-remove-bulk",
     set_up_bulk,
     checksum,
     {{BENCH_TIMED, add_bulk}, {BENCH_TIMED, take_off_bulk}}},
    {"add-remove-grouped", set_up_four, checksum, {{BENCH_TIMED, add}, {BENCH_TIMED, take_off}}},
    {"add-remove-queued",
     set_up_four,
     checksum,
     {{BENCH_TIMED, add_queued}, {BENCH_TIMED, take_off_queued}}},
    {"get", set_up_get, checksum, {{BENCH_TIMED, get}}},
    {"memory", set_up_memory, checksum, {}},
    {"tiny-systems", set_up_tiny, checksum_tiny, {{BENCH_TIMED, run_tiny}}},
    {"mixed", set_up_mixed, checksum_mixed, {{BENCH_TIMED, run_systems}}},
};

} // namespace

int main(int argc, char **argv)
{
    const bench_driver driver = {cases, BENCH_COUNT(cases), nullptr};
    return bench_main(argc, argv, &driver, 1);
}
