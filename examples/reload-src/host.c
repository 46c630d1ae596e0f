/* Runs two frames with each version of a game, keeping one world throughout.
 *
 *     cc host.c -o host $(pkg-config --cflags --libs keel) -ldl
 *     ./host ./first.so ./second.so */
#include "game.h"
#include "loader.h"

#include <stdio.h>

typedef struct version {
    const char *path;
    void *library;
    const game_api *game;
} version;

static keel_status open_version(void *user, keel_load_desc *load)
{
    version *next = user;
    next->library = library_open(next->path);
    next->game = next->library ? library_find(next->library, "game") : NULL;
    if (!next->game)
        return KEEL_ERROR_IO;
    load->upgrade = next->game->upgrade;
    return KEEL_OK;
}

/* The world or the workload keeps any failure of these calls, and the reload then reports it. */
static keel_status set_up(void *user, keel_world *world, size_t index)
{
    (void)index;
    ((version *)user)->game->set_up(keel_workload_create(world, "frame"));
    return KEEL_OK;
}

int main(int argc, char **argv)
{
    keel_world *world = KEEL_WORLD();
    version current = {0};
    keel_status status = KEEL_OK;
    for (int i = 1; i < argc && status == KEEL_OK; i++) {
        version next = {.path = argv[i]}, unused = current;
        if (KEEL_RELOAD(.library = current.game, .open = open_version, .set_up = set_up,
                        .user = &next, .worlds = &world, .world_count = 1) == KEEL_OK) {
            if (!current.game)
                next.game->populate(world);
            current = next;
        } else {
            fprintf(stderr, "%s is refused: %s\n", next.path, keel_error_message());
            unused = next;
        }
        if (unused.library)
            library_close(unused.library);
        for (int frame = 0; current.game && frame < 2 && status == KEEL_OK; frame++)
            status = keel_workload_run(keel_workload_find(world, "frame"));
    }
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    if (current.library)
        library_close(current.library);
    return status != KEEL_OK || !current.game;
}
