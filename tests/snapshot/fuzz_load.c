/* Fuzzes the loader: a refusal changes nothing, and a world that loads is sound and runs. */
#include "tests/snapshot/fuzz.h"
#include "tests/snapshot/version_1.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tape sound;
    static tape before;
    static scene run;
    if (!run.world) {
        keel_world *source = version_1_create().world;
        sound = tape_of(source);
        keel_world_destroy(source);
        run = scene_create(NULL, NULL, 1);
        before = tape_of(run.world);
    }
    if (!size)
        return 0;
    tape stream = fuzz_stream(KEEL_STREAM_WORLD, &sound, data, size);
    keel_load_desc options = {.unknown = data[0] & FUZZ_LENIENT ? fuzz_allow : NULL};
    if (tape_load(&stream, run.world, &options) == KEEL_OK) {
        scene_run(run, 3);
        fuzz_check_world(run.world);
        /* Tracking that an input turned on is for good, so the next one gets a new world. */
        keel_world_destroy(run.world);
        run = scene_create(NULL, NULL, 1);
    } else {
        fuzz_require(tape_matches(&before, run.world));
    }
    tape_release(&stream);
    return 0;
}
