/* A join whose storages have drifted apart, and how a world from KEEL_WORLD() makes it fast.
 *
 * Bodies start to move in no particular order, so Velocity's rows are shuffled against Position's,
 * and the join finds them one at a time. The program does nothing about that: Keel sees it in the
 * system's counters, and puts the entities that have the same types side by side. */
#include "examples/support/example.h"

#include <keel/keel.h>

typedef struct {
    float x, y;
} Position, Velocity;
typedef float Mass;
KEEL_COMPONENT(Position, x, y);
KEEL_COMPONENT(Velocity, x, y);
KEEL_COMPONENT(Mass);
KEEL_VIEW(Moving, KEEL_WRITE(Position, pos), KEEL_READ(Velocity, vel));

enum {
    BODIES = 100000,
    RUNS = 50
};

static void move(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, m, i) {
        m.pos[i].x += m.vel[i].x;
        m.pos[i].y += m.vel[i].y;
    }
}

static void populate(keel_world *world)
{
    static keel_entity bodies[BODIES];
    for (size_t i = 0; i < BODIES; i++)
        bodies[i] = KEEL_SPAWN(world, KEEL_VALUE(Position, 0, 0), KEEL_VALUE(Mass, 1));
    const size_t prime = 7919;
    for (size_t i = 0; i < BODIES / 4; i++)
        KEEL_SET(world, bodies[i * prime % BODIES], Velocity, 1, 2);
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
    unsigned threads =
        example_parse(argc, argv, "Shows a shuffled join being arranged.", (example_option[]){{0}});
    keel_world *world = KEEL_WORLD(.threads = threads);
    if (!world)
        example_fail("%s", keel_error_message());
    populate(world);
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
