/* Fuzzes the loader: a refusal changes nothing, and a world that loads is sound and runs. */
#include "tests/cli/strangers.h"
#include "tests/snapshot/fuzz.h"
#include "tests/snapshot/version_1.h"

/* A damaged period could fire without end. */
static bool has_fired_enough(void *user, keel_world *world)
{
    (void)world;
    return ++*(int *)user > 20;
}

static version_1 create_target(void)
{
    return version_1_equip(
        scene_create(&(keel_world_desc){.threads = 1, .auto_group = true}, NULL, 1));
}

static void exercise(version_1 target)
{
    keel_world *world = target.run.world;
    int calls = 0;
    keel_driver_desc drive = {
        .step = target.run.frame, .step_time = 0.5, .done = has_fired_enough, .user = &calls};
    keel_driver_run_steps(world, &drive, 4);
    keel_query_count(world, KEEL_QUERY(Rank, KEEL_IS(Mood, 9)));
    keel_tally_count(world, target.moods, NULL, 0);
    fuzz_check_world(world);
}

/* Sound contents are the zoo's, whose types it has not met. */
static void open_with_no_program(const uint8_t *data, size_t size)
{
    static tape sound;
    if (!sound.bytes.count)
        sound = strangers_save_zoo(NULL);
    tape stream = fuzz_stream(KEEL_STREAM_WORLD, &sound, data, size);
    fuzz_require(strangers_try(&sound, &stream) != KEEL_ERROR_SYSTEM);
    tape_release(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tape sound;
    static tape before;
    static version_1 target;
    if (!target.run.world) {
        keel_world *source = version_1_create().run.world;
        sound = tape_of(source);
        keel_world_destroy(source);
        target = create_target();
        before = tape_of(target.run.world);
    }
    if (!size)
        return 0;
    if (data[0] & FUZZ_NO_PROGRAM) {
        open_with_no_program(data, size);
        return 0;
    }
    tape stream = fuzz_stream(KEEL_STREAM_WORLD, &sound, data, size);
    keel_load_desc options = {.unknown = data[0] & FUZZ_LENIENT ? fuzz_allow : NULL};
    if (tape_load(&stream, target.run.world, &options) == KEEL_OK) {
        exercise(target);
        /* Tracking that an input turned on is for good, so the next one gets a new world. */
        keel_world_destroy(target.run.world);
        target = create_target();
    } else {
        fuzz_require(tape_matches(&before, target.run.world));
    }
    tape_release(&stream);
    return 0;
}
