/* Archetype order: how a world from KEEL_WORLD() makes a slow join fast.
 *
 * Bodies get a Velocity in scrambled order, so its rows do not line up with those of Position, and
 * the join finds them one at a time. The program does nothing about that. Keel notices it from the
 * system's counters, and moves the entities that have the same types next to each other. */
#include "examples/support/example.h"

#include <keel/keel.h>
#include <stdlib.h>

typedef struct {
    float x, y;
} Position, Velocity;
typedef float Mass;
KEEL_COMPONENT(Position, x, y);
KEEL_COMPONENT(Velocity, x, y);
KEEL_COMPONENT(Mass);
KEEL_VIEW(Moving, KEEL_WRITE(Position, pos), KEEL_READ(Velocity, vel));

enum {
    RUNS = 50
};

static void move(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, m, i) {
        m.pos[i].x += m.vel[i].x;
        m.pos[i].y += m.vel[i].y;
    }
}

static void populate(keel_world *world, size_t count)
{
    keel_entity *bodies = calloc(count, sizeof *bodies);
    if (!bodies)
        example_fail("out of memory for %zu bodies", count);
    for (size_t i = 0; i < count; i++)
        bodies[i] = KEEL_SPAWN(world, KEEL_VALUE(Position, 0, 0), KEEL_VALUE(Mass, 1));
    const uint64_t large_prime = 2654435761;
    for (uint64_t i = 0; i < count / 2; i++)
        KEEL_SET(world, bodies[i * large_prime % count], Velocity, 1, 2);
    free(bodies);
    example_check(keel_ctx_status(world));
}

/* A loop runs at the speed of arrays when its chunks are long. */
static void print_chunks(keel_world *world, const char *title)
{
    size_t rows = 0, chunks = 0;
    KEEL_EACH(world, Moving, m) {
        rows += m.count;
        chunks++;
    }
    printf("%s %zu rows in %zu chunk%s\n", title, rows, chunks, chunks == 1 ? "" : "s");
}

static void print_arrangement(keel_world *world)
{
    const keel_arrangement *arrangement = keel_world_get_arrangement(world);
    if (!arrangement)
        example_fail("%s", keel_error_message());
    for (size_t i = 0; i < arrangement->archetype_count; i++) {
        printf("%zu entities have", arrangement->archetypes[i].count);
        for (const keel_type *const *type = arrangement->archetypes[i].types; *type; type++)
            printf(" %s", (*type)->name);
        puts(".");
    }
    for (size_t i = 0; i < arrangement->type_count; i++)
        printf("%s: %s.\n", arrangement->types[i].type->name, arrangement->types[i].text);
}

int main(int argc, char **argv)
{
    int64_t bodies = 100000;
    const example_option options[] = {{"--bodies", "N", "entities, of which half move",
                                       .integer = &bodies, .least = 2, .most = 1e8},
                                      {0}};
    unsigned threads = example_parse(argc, argv, "Shows a shuffled join being arranged.", options);
    keel_world *world = KEEL_WORLD(.threads = threads);
    if (!world)
        example_fail("%s", keel_error_message());
    populate(world, (size_t)bodies);
    print_chunks(world, "Before:");

    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, move, .split = KEEL_VIEW_OF(Moving));
    for (int run = 0; run < RUNS; run++)
        example_check(keel_workload_run(frame));
    print_chunks(world, "After: ");
    print_arrangement(world);

    example_check(keel_world_destroy(world));
    example_close(stdout, "standard output");
    return 0;
}
