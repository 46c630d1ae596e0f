// The components of the program whose compile time is measured. Each library's version spawns two
// entities, runs three systems, looks a value up and despawns, and exits with 0 if it is right.
#ifndef KEEL_BENCH_COMPILE_TYPES_HPP
#define KEEL_BENCH_COMPILE_TYPES_HPP

#include <string>

struct Position {
    float x = 0, y = 0;
};

struct Velocity {
    float x, y;
};

struct Health {
    int points;
};

struct Name {
    std::string text;
};

struct Frozen {
};

#endif
