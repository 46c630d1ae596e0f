/* Any text is refused with no trace, or gives a world that is written, read and written alike.
 * It is also read as parameters, all of whose scenarios must then be in range. */
#include "tests/json/game.h"
#include "tests/loop/disease.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s: %s\n", what, keel_error_message());
        abort();
    }
}

static void read_parameters(const uint8_t *data, size_t size)
{
    keel_parameters *parameters = keel_json_read_parameters(
        DISEASE_DESC(), &(keel_json_read_desc){.bytes = data, .size = size});
    keel_status status = keel_error_status();
    require(parameters || status == KEEL_ERROR_FORMAT || status == KEEL_ERROR_LIMIT, "the status");
    for (size_t i = 0; parameters && i < keel_parameters_count(parameters); i += 1 + i / 16) {
        Disease disease;
        require(keel_parameters_get(parameters, i, KEEL_TYPE(Disease), &disease) == KEEL_OK &&
                    disease.rate >= 0 && disease.by_age[2] <= 5,
                described(parameters, i).text);
    }
    keel_parameters_destroy(parameters);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_parameters(data, size);
    keel_world *world = game_create(NULL);
    keel_entity old = KEEL_PREFAB(world, "old", KEEL_VALUE(Health, 1));
    KEEL_SET_LINK(world, old, KEEL_PREFAB_CHILD(world, old, "part"), Owns);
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
