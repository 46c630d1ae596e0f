/* Views. A view is declared once, and can then be a term of other views. Here a pegasus climbs
 * unless it is frozen, faster if it has a saddle, and any horse with wings or a horn is magic. */
#include "examples/support/example.h"

#include <keel/keel.h>

typedef int32_t Height, Wings, Saddle, Wind;

KEEL_COMPONENT(Height);
KEEL_COMPONENT(Wings);
KEEL_COMPONENT(Saddle);
KEEL_TAG(Horn);
KEEL_TAG(Frozen);
KEEL_UNIQUE(Wind);

KEEL_VIEW(Pegasus, KEEL_READ(Wings, wings), KEEL_WITH(Horn));
KEEL_VIEW(Flying, KEEL_NESTED(Pegasus, pegasus), KEEL_WITHOUT(Frozen), KEEL_WRITE(Height, height),
          KEEL_OPTIONAL(KEEL_READ(Saddle, saddle)), KEEL_READ(Wind, wind));
KEEL_VIEW(Statues, KEEL_NESTED(Pegasus, pegasus), KEEL_WITH(Frozen));
KEEL_VIEW(Magic, KEEL_EITHER(KEEL_WITH(Wings), KEEL_WITH(Horn)));

static void fly(keel_ctx *ctx)
{
    /* A whole chunk has an optional column or lacks it. A unique is one value. */
    KEEL_EACH_ROW(ctx, Flying, f, i)
        f.height[i] += f.pegasus.wings[i] + (f.saddle ? f.saddle[i] : 0) + *f.wind;
}

static void breed(keel_world *world, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        keel_entity horse = KEEL_SPAWN(world, KEEL_VALUE(Height, 0));
        if (i % 2 == 0)
            KEEL_SET(world, horse, Wings, 10);
        if (i % 3 == 0)
            KEEL_SET(world, horse, Horn);
        if (i % 4 == 0)
            KEEL_SET(world, horse, Saddle, 5);
        if (i % 5 == 0)
            KEEL_SET(world, horse, Frozen);
    }
    KEEL_SET_UNIQUE(world, Wind, 1);
    example_check(keel_ctx_status(world)); /* The first failure of any call above. */
}

int main(int argc, char **argv)
{
    int64_t horses = 60000;
    const example_option options[] = {
        {"--horses", "N", "how many horses", .integer = &horses, .most = 1e8}, {0}};
    unsigned threads = example_parse(argc, argv, "Views that nest in other views.", options);

    keel_world *world = KEEL_WORLD(.threads = threads);
    if (!world)
        example_check(keel_error_status());
    breed(world, horses);
    example_check(KEEL_RUN(world, fly, .split = KEEL_VIEW_OF(Flying)));

    long long miles = 0;
    KEEL_EACH_ROW(world, Flying, f, i)
        miles += f.height[i];
    printf("magic=%zu flying=%zu statues=%zu miles=%lld\n",
           keel_view_count(world, KEEL_VIEW_OF(Magic)),
           keel_view_count(world, KEEL_VIEW_OF(Flying)),
           keel_view_count(world, KEEL_VIEW_OF(Statues)), miles);
    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
