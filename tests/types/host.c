/* Loads the plugin named by its argument, shares a world with it, and prints what came of that. */
#include "examples/reload-src/loader.h"
#include "tests/types/plugin.h"

#include <stdio.h>
#include <string.h>

typedef char Clash;
KEEL_COMPONENT(Place);
KEEL_COMPONENT(Speed);
KEEL_COMPONENT(Clash);
KEEL_VIEW(Moving, KEEL_WRITE(Place, place), KEEL_READ(Speed, speed));

int main(int argc, char **argv)
{
    void *library = argc == 2 ? library_open(argv[1]) : NULL;
    const plugin_calls *calls = library ? library_find(library, "plugin") : NULL;
    if (!calls) {
        fprintf(stderr, "cannot load the plugin: %s\n",
                argc == 2 ? keel_error_message() : "none was named");
        return 1;
    }
    keel_world *world = keel_world_create(NULL);
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Place, 40), KEEL_VALUE(Speed, 2));
    if (calls->advance(world, entity) != KEEL_OK)
        return 1;
    bool refused = calls->clash(world, entity) == KEEL_ERROR_TYPE;
    library_close(library);
    printf("refused=%d", refused && strstr(keel_error_message(), "'Clash'"));
    KEEL_EACH_ROW(world, Moving, m, i)
        printf(" place=%d", m.place[i]);
    const keel_type *types[8];
    size_t count = keel_world_list_types(world, types, 8);
    for (size_t i = 0; i < count && i < 8; i++)
        printf(" %s.%s", types[i]->name, types[i]->fields[0].name);
    putchar('\n');
    return keel_world_destroy(world) != KEEL_OK;
}
