// Components in C++: a bag that owns a std::vector of std::string is moved, copied into a snapshot
// and destroyed with no hooks to write.
#include <keel/keel.hpp>

#include <cstdio>
#include <string>
#include <vector>

struct Bag {
    std::vector<std::string> items;
};

struct Loot {
    std::string item;
    keel::entity finder;
};

struct Found {
    std::string item;
};

static void show(const char *when, keel::world &world)
{
    for (auto [owner, bag] : world.view<keel::entity, const Bag &>()) {
        std::printf("%s: %s has", when, world.name(owner));
        for (const std::string &item : bag.items)
            std::printf(" [%s]", item.c_str());
        std::printf("\n");
    }
}

int main()
try {
    keel::world world;
    const keel::entity hero = world.spawn(Bag{{"bread"}});
    world.set_name(hero, "hero");
    world.spawn(Loot{"a sword", hero});
    world.spawn(Loot{"a map of the northern marshes", hero});

    // The parameters say what each system reads and writes, so Keel can run it on every core.
    keel::workload frame{world, "frame"};
    frame.each("hand over",
               [](keel::entity self, Loot &loot, keel::emitter<Found> found, keel::commands later) {
                   found.send(loot.finder, {std::move(loot.item)});
                   later.despawn(self);
               });
    frame.each("pack", [](Bag &bag, keel::inbox<Found> finds) {
        for (const Found &found : finds)
            bag.items.push_back(found.item);
    });

    const keel::snapshot before{world};
    frame.run();
    show("after the frame", world);
    before.restore(world);
    show("rolled back", world);
    return 0;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
