// The program of types.hpp with Keel.
#include "types.hpp"

#include <keel/keel.hpp>

int main() // NOLINT(bugprone-exception-escape)
{
    keel::world world;
    const keel::entity ship = world.spawn(Position{}, Velocity{1, 2}, Health{10});
    world.spawn(Position{}, Velocity{3, 4}, Frozen{});
    world.set(ship, Name{"Argo"});

    keel::workload frame{world, "frame"};
    frame.each("fall", [](Velocity &vel) { vel.y -= 1; });
    frame.each("move",
               [](Position &pos, const Velocity &vel, keel::without<Frozen>) { pos.y += vel.y; });
    frame.each("hurt", [](Health &health, const Position &pos) { health.points -= pos.y > 0; });
    frame.run();

    const bool right = world.get<Health>(ship)->points == 9;
    world.despawn(ship);
    return !right;
}
