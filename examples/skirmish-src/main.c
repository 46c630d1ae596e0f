/* skirmish: two armies from a JSON scene. systems.c is the game. */
#include "examples/support/example.h"
#include "game.h"

#include <inttypes.h>
#include <keel/json.h>

static const char default_scene[] = {
#include "examples/skirmish-src/scene.inc"
    0};

static void start(keel_world *world, const char *scene, uint64_t seed)
{
    example_check(keel_json_read_scene(world, KEEL_DESC(keel_json_read_desc, .path = scene,
                                                        .text = scene ? NULL : default_scene)));
    example_check(KEEL_SET_UNIQUE(world, Clock, .seed = seed));
}

int main(int argc, char **argv)
{
    int64_t steps = 600, seed = 1;
    const char *scene = NULL, *save = NULL, *load = NULL;
    bool inspect = false;
    const example_option options[] = {
        {"--steps", "N", "steps", .integer = &steps, .most = 1e15},
        {"--seed", "N", "seed of the random draws", .integer = &seed, .most = 0x1p63},
        {"--scene", "FILE", "take the armies from this JSON scene", .text = &scene},
        {"--save", "FILE", "write the final world", .text = &save},
        {"--load", "FILE", "continue a saved world", .text = &load},
        {"--inspect", NULL, "run in real time with the inspector, until Ctrl-C", .flag = &inspect},
        {0}};
    unsigned threads = example_parse(argc, argv, "A battle between two armies.", options);
    if (load && (scene || example_is_given(argc, argv, "--seed")))
        example_refuse("a saved world has its own scene and seed: give neither with --load");
    example_protect(scene, save);
    example_check_writable(save);

    keel_world *world = KEEL_WORLD(.threads = threads);
    keel_workload *step = skirmish_workload_create(world);
    if (load)
        example_check(keel_world_load(world, load, NULL));
    else
        start(world, scene, (uint64_t)seed);
    if (!KEEL_GET_UNIQUE(world, Battle) || !KEEL_GET_UNIQUE(world, Clock))
        example_fail("%s has no Battle among its uniques", load ? load : scene);

    example_progress progress = example_progress_start();
    if (inspect)
        skirmish_inspect(step);
    for (int64_t done = 1; !inspect && done <= steps; done++) {
        example_check(keel_workload_run(step));
        example_progress_show(&progress, done, steps);
    }
    double seconds = example_progress_end(&progress);

    if (save)
        example_check(keel_world_save(world, save));
    uint64_t hash;
    example_check(keel_world_hash(world, &hash));
    example_result(seconds, hash, "step=%" PRIu64 " red=%zu blue=%zu",
                   KEEL_GET_UNIQUE(world, Clock)->step, skirmish_count(world, RED),
                   skirmish_count(world, BLUE));
    example_check(keel_world_destroy(world));
    return 0;
}
