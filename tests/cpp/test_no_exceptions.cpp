/* The interface as it is built with -fno-exceptions and -fno-rtti. */
#include "tests/support/test.h"

#include <keel/keel.hpp>

#if defined(__cpp_exceptions) || defined(__cpp_rtti)
#error "This file is to be built without exceptions and RTTI."
#endif

struct Health {
    int points;
};

struct Twice {
    int number;
};

inline void keel_describe(keel::description<Twice> &type)
{
    type.field("number", &Twice::number).field("number", &Twice::number);
}

TEST(failures_are_returned_and_kept_as_in_c)
{
    keel::world world{2};
    REQUIRE(static_cast<bool>(world));
    const keel::entity orc = world.spawn(Health{1});
    CHECK_TEXT(keel::type_of<Health>()->name, "Health");
    CHECK_NULL_FAILS(world.set({}, Health{}), KEEL_ERROR_ENTITY, "null");
    CHECK_NULL_FAILS(keel::type_of<Twice>(), KEEL_ERROR_ARGUMENT, "twice");
    CHECK(!world.spawn(Twice{}));
    CHECK_EQUAL(keel_ctx_status(world.handle()), KEEL_ERROR_ARGUMENT);

    keel::workload frame{world, "frame"};
    CHECK(frame.each("heal", [](Health &health, keel::context ctx) {
        if (++health.points == 3)
            ctx.fail("too well");
    }));
    CHECK(frame.run());
    CHECK_NULL_FAILS(frame.run(), KEEL_ERROR_SYSTEM, "system 'heal': too well");
    CHECK(frame.run() && world.get<Health>(orc)->points == 4);

    CHECK(!frame.each("refused", [](Twice &) {}));
    CHECK_NULL_FAILS(frame.run(), KEEL_ERROR_ARGUMENT, "twice");
    keel::workload same{world, "frame"};
    CHECK(!same.handle());
    CHECK_NULL_FAILS(same.run(), KEEL_ERROR_ARGUMENT, "could not be made");
}
