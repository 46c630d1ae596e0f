// The program of types.hpp with EnTT, through the smallest header that has all it needs.
#include "types.hpp"

#include <entt/entity/registry.hpp>

int main() // NOLINT(bugprone-exception-escape)
{
    entt::registry world;
    const entt::entity ship = world.create();
    world.emplace<Position>(ship);
    world.emplace<Velocity>(ship, 1.0F, 2.0F);
    world.emplace<Health>(ship, 10);
    const entt::entity rock = world.create();
    world.emplace<Position>(rock);
    world.emplace<Velocity>(rock, 3.0F, 4.0F);
    world.emplace<Frozen>(rock);
    world.emplace<Name>(ship, "Argo");

    world.view<Velocity>().each([](Velocity &vel) { vel.y -= 1; });
    world.view<Position, const Velocity>(entt::exclude<Frozen>)
        .each([](Position &pos, const Velocity &vel) { pos.y += vel.y; });
    world.view<Health, const Position>().each(
        [](Health &health, const Position &pos) { health.points -= pos.y > 0; });

    const bool right = world.get<Health>(ship).points == 9;
    world.destroy(ship);
    return !right;
}
