/* A transform hierarchy. Each star has a planet with two moons, and each body is placed relative to
 * its parent. One split system finds where they all are: stars first, then planets, then moons. */
#include "examples/support/example.h"

#include <keel/keel.h>

typedef struct {
    double radius, degrees;
} Orbit;
typedef struct {
    double x, y, degrees;
} Pose;

KEEL_COMPONENT(Orbit, radius, degrees);
KEEL_COMPONENT(Pose, x, y, degrees);
KEEL_VIEW(Bodies, KEEL_READ(Orbit, orbit), KEEL_WRITE(Pose, pose),
          KEEL_OPTIONAL(KEEL_PARENT(Pose, parent)));

static void place(keel_ctx *ctx)
{
    const double radians_per_degree = 3.141592653589793 / 180;
    KEEL_EACH_ROW(ctx, Bodies, b, i) {
        /* The parent is at an earlier depth, so its pose is final and any slice may read it. */
        Pose pose = b.parent[i] ? *b.parent[i] : (Pose){0, 0, 0};
        pose.degrees += b.orbit[i].degrees;
        pose.x += b.orbit[i].radius * keel_math_cos(pose.degrees * radians_per_degree);
        pose.y += b.orbit[i].radius * keel_math_sin(pose.degrees * radians_per_degree);
        b.pose[i] = pose;
    }
}

static keel_entity add_body(keel_world *world, keel_entity parent, double radius, double degrees)
{
    keel_entity body = KEEL_SPAWN(world, KEEL_VALUE(Orbit, radius, degrees), KEEL_VALUE(Pose));
    example_check(body.bits ? keel_entity_attach(world, body, parent) : keel_error_status());
    return body;
}

int main(int argc, char **argv)
{
    int64_t stars = 5000;
    double degrees = 90;
    const example_option options[] = {
        {"--stars", "N", "how many stars", .integer = &stars, .least = 1, .most = 1e7},
        {"--degrees", "X", "how far each planet has gone round", .real = &degrees, .most = 360},
        {0}};
    unsigned threads = example_parse(argc, argv, "Transforms, from parents to children.", options);

    keel_world *world = KEEL_WORLD(.threads = threads);
    if (!world)
        example_check(keel_error_status());
    keel_entity planet = KEEL_NO_ENTITY;
    keel_entity moon = KEEL_NO_ENTITY;
    for (int64_t i = 1; i <= stars; i++) {
        keel_entity star = add_body(world, KEEL_NO_ENTITY, 100 * (double)i, 0);
        planet = add_body(world, star, 10, degrees);
        add_body(world, planet, 1, 0);
        moon = add_body(world, planet, 2, 90);
    }

    example_check(KEEL_RUN(world, place, .split = KEEL_VIEW_OF(Bodies), .by_depth = true));
    Pose last = *KEEL_GET(world, moon, Pose);

    /* This despawns the moons too. keel_entity_despawn() would leave them as roots. */
    example_check(keel_entity_despawn_tree(world, planet));
    printf("moon_x=%.3f moon_y=%.3f bodies=%zu\n", last.x, last.y, keel_entity_count(world));
    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
