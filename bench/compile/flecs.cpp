// The program of types.hpp with flecs's C++ API.
#include "types.hpp"

#include <flecs.h>

int main() // NOLINT(bugprone-exception-escape)
{
    flecs::world world;
    const flecs::entity ship = world.entity().set(Position{}).set(Velocity{1, 2}).set(Health{10});
    world.entity().set(Position{}).set(Velocity{3, 4}).add<Frozen>();
    ship.set(Name{"Argo"});

    world.system<Velocity>("fall").each([](Velocity &vel) { vel.y -= 1; });
    world.system<Position, const Velocity>("move").without<Frozen>().each(
        [](Position &pos, const Velocity &vel) { pos.y += vel.y; });
    world.system<Health, const Position>("hurt").each(
        [](Health &health, const Position &pos) { health.points -= pos.y > 0; });
    world.progress();

    const bool right = ship.try_get<Health>()->points == 9;
    ship.destruct();
    return !right;
}
