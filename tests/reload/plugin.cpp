// A plug-in in C++, in version 1 or 2.
#include "tests/reload/game.h"

#include <keel/keel.hpp>
#include <string>

// Its layout stays, it cannot be saved, and its virtual table is in the library.
struct Voice {
    std::string word;

    explicit Voice(std::string first) : word(std::move(first))
    {
        game.alive++;
    }
    Voice(const Voice &other) : Voice(other.word)
    {
    }
    Voice(Voice &&other) noexcept : Voice(std::move(other.word))
    {
    }
    Voice &operator=(const Voice &) = delete;
    virtual ~Voice()
    {
        game.alive--;
    }
    virtual int version() const
    {
        return EDITION;
    }
};

#if EDITION == 1
struct Hero {
    std::string name;
    short level = 1;
};
KEEL_DESCRIBE(Hero, name, level);
#else
struct Hero {
    long long level = 1;
    int luck = 7;
    std::string name;
};
KEEL_DESCRIBE(Hero, level, luck, name);
#endif

static keel_status set_up(keel_world *handle, keel_workload *frame)
{
    keel::world world = keel::world::borrow(handle);
    keel::workload::borrow(world, frame).each("speak", [](const Voice &voice, const Hero &) {
        game.runs[voice.version()]++;
    });
    return KEEL_OK;
}

// Some are short enough to lie in the string itself.
static std::string name_of(int i)
{
    return std::string(static_cast<size_t>(i), 'o');
}

static void populate(keel_world *handle)
{
    keel::world world = keel::world::borrow(handle);
    for (int i = 0; i < GAME_ORCS; i++) {
        Hero hero;
        hero.name = name_of(i);
        hero.level = static_cast<short>(-i);
        game.orcs[i] = world.spawn(std::move(hero), Voice(name_of(i)));
    }
}

static void check(keel_world *handle)
{
    keel::world world = keel::world::borrow(handle);
    for (int i = 0; i < GAME_ORCS; i++) {
        const Hero *hero = world.get<Hero>(keel::entity(game.orcs[i]));
        const Voice *voice = world.get<Voice>(keel::entity(game.orcs[i]));
        REQUIRE(hero && voice);
        CHECK(hero->name == name_of(i) && hero->level == -i);
        CHECK(voice->word == name_of(i) && voice->version() == EDITION);
#if EDITION == 2
        CHECK_EQUAL(hero->luck, 7);
#endif
    }
}

const game_plugin plugin = {EDITION, nullptr, set_up, populate, check};
