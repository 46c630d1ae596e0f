/* Any text is refused with no trace, or gives a world that is written, read and written alike. */
#include "tests/json/game.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s: %s\n", what, keel_error_message());
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    keel_world *world = game_create(NULL);
    keel_entity old = KEEL_PREFAB(world, "old", KEEL_VALUE(Health, 1));
    KEEL_SET_LINK(world, old, KEEL_PREFAB_PART(world, old, "part"), Owns);
    keel_json_read_desc desc = {.bytes = data, .size = size, .max_entities = 200};
    keel_status status = keel_json_read_scene(world, &desc);
    if (status == KEEL_OK) {
        char *text = game_write(world);
        keel_world *copy = game_create(NULL);
        require(text && keel_json_read_scene(copy, FROM(text)) == KEEL_OK, "reading back");
        char *again = game_write(copy);
        require(again && strcmp(text, again) == 0, "writing again");
        free(text);
        free(again);
        keel_world_destroy(copy);
    } else {
        /* The next handle shows that no entity was made and taken back. */
        require(status == KEEL_ERROR_FORMAT || status == KEEL_ERROR_LIMIT, "the status");
        require(KEEL_SPAWN(world).bits == old.bits + 2, "refusing in time");
    }
    keel_world_destroy(world);
    return 0;
}
