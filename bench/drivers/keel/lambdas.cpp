// Keel's systems as row lambdas. Each hands one row to the loop that the C system hands a chunk.
#include "bench/drivers/keel/lambdas.h"
#include "bench/scenes/driver.h"

#include <keel/keel.hpp>

// The loops' promise that columns do not overlap would be of one row here, and help nothing.
#define restrict
#include "bench/scenes/lived_in_systems.h"

KEEL_COMPONENT(Position, x, y, z);
KEEL_COMPONENT(Velocity, x, y, z);

using keel::with;
using keel::without;

static keel::workload borrow(keel_workload *workload)
{
    keel::world owner = keel::world::borrow(keel_workload_world(workload));
    return keel::workload::borrow(owner, workload);
}

void add_move_lambda(keel_workload *workload)
{
    borrow(workload).each("move",
                          [](Position &pos, const Velocity &vel) { bench_move(&pos, &vel); });
}

// None is noexcept, so they form no pipeline, as the C systems do not.
void add_light_lambdas(keel_workload *workload)
{
    if (bench.marked)
        bench_fail("the lambdas test no marks");
    keel::workload all = borrow(workload);
    all.each("wander",
             [](Force &force, const Key &key, without<Enemy>) { lived_wander(1, &force, &key); });
    all.each("chase",
             [](Force &force, const Position &pos, with<Enemy>) { lived_chase(1, &force, &pos); });
    all.each("accelerate", [](Velocity &vel, const Force &force, const Armour *armour) {
        lived_accelerate(1, &vel, &force, armour);
    });
    all.each("travel", [](Position &pos, const Velocity &vel, without<Anchored>) {
        lived_move(1, &pos, &vel);
    });
    all.each("turn", [](Rotation &rot, const Velocity &vel) { lived_turn(1, &rot, &vel); });
    all.each("aim", [](Rotation &rot, const Position &pos, const Cooldown &cooldown, with<Enemy>) {
        lived_aim(1, &rot, &pos, &cooldown);
    });
    all.each("place", [](Transform &transform, const Position &pos, const Rotation *rot) {
        lived_place(1, &transform, &pos, rot);
    });
    all.each("enclose", [](Bounds &bounds, const Position &pos, without<Anchored>) {
        lived_enclose(1, &bounds, &pos);
    });
    all.each("reload",
             [](Cooldown &cooldown, const Key &key) { lived_reload(1, &cooldown, &key); });
    all.each("repair", [](Armour &armour, const Cooldown &cooldown, with<Anchored>) {
        lived_repair(1, &armour, &cooldown);
    });
    all.each("burn", [](Life &life, const Burning &burning, const Armour *armour) {
        lived_burn(1, &life, &burning, armour);
    });
    all.each("heal", [](Life &life, const Cooldown &cooldown, without<Burning>) {
        lived_heal(1, &life, &cooldown);
    });
    all.each("shade", [](Tint &tint, const Life &life) { lived_shade(1, &tint, &life); });
    all.each("glow", [](Tint &tint, const Burning &burning) { lived_glow(1, &tint, &burning); });
    all.each("fade", [](Tint &tint, const Bounds &bounds, const Transform &transform) {
        lived_fade(1, &tint, &bounds, &transform);
    });
}
