/* Fuzzes the unpacker: a refusal changes nothing, and a world that accepts a pack is sound. */
#include "tests/snapshot/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tape sound;
    static tape before;
    static keel_world *world;
    if (!world) {
        world = scene_create(NULL, NULL, 6).world;
        keel_column lives = keel_storage_column(world, KEEL_TYPE(Life));
        fuzz_require(keel_entity_pack(world,
                                      &(keel_pack_desc){0, lives.entities, lives.count, NULL},
                                      tape_write, &sound) == KEEL_OK);
        before = tape_of(world);
    }
    if (!size)
        return 0;
    tape stream = fuzz_stream(KEEL_STREAM_PACK, &sound, data, size);
    keel_unpack_desc options = {.unknown = data[0] & FUZZ_LENIENT ? fuzz_allow : NULL};
    keel_unpacked made;
    if (keel_entity_unpack(world, stream.bytes.items, stream.bytes.count, &options, &made) ==
        KEEL_OK) {
        for (size_t i = 0; i < made.count; i++)
            fuzz_require(keel_entity_is_alive(world, made.entities[i]));
        fuzz_check_world(world);
        fuzz_require(tape_load(&before, world, NULL) == KEEL_OK);
    } else {
        fuzz_require(tape_matches(&before, world));
    }
    tape_release(&stream);
    return 0;
}
