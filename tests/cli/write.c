/* write NAME...: saves each of these worlds in a file of its name, and prints its hash. */
#include "tests/cli/zoo.h"

#include <inttypes.h>
#include <stdio.h>

static void change(zoo *made)
{
    keel_world *world = made->world;
    KEEL_SET(world, made->lion, Animal, true, -0.0, GRASS, {{1, 2}, {3, 4.5F}}, {-7, -9}, "eat",
             made->cub);
    KEEL_SET(world, made->lion, Chip, {1, 3, 255});
    KEEL_SET(world, made->lion, Diary, "slept well");
    KEEL_SET(world, made->zebra, Fever, 39);
    KEEL_DELETE(world, made->lion, Caged);
    KEEL_SET_UNIQUE(world, Gate, 15);
    KEEL_SET_LINK(world, made->lion, made->zebra, Likes, 0.25F);
    KEEL_SET_LINK(world, made->zebra, made->lion, Neighbour);
    keel_entity_despawn(world, made->stray);
    KEEL_SPAWN(world, KEEL_VALUE(Years, 0));
}

static int by_place(void *user, const void *a, const void *b)
{
    (void)user;
    return (int)(((const Spot *)a)->x - ((const Spot *)b)->x);
}

/* A process can have only one of the layouts of Crate. */
static void add_crate(zoo *made, const keel_member *members, size_t count, const int32_t value[3])
{
    const keel_schema schema = {.members = members, .member_count = count};
    const keel_type *crate =
        KEEL_DESC(keel_type, .name = "Crate", .size = count * sizeof *value, .schema = &schema);
    keel_component_set(made->world, made->zebra, (keel_value){crate, value});
}

static void add_odd_names(zoo *made)
{
    const keel_type *odd =
        KEEL_DESC(keel_type, .name = "odd\033[2J", .size = 1, .scalar = KEEL_SCALAR_U8);
    const keel_type *name =
        KEEL_DESC(keel_type, .name = "name", .size = 1, .scalar = KEEL_SCALAR_U8);
    keel_component_set(made->world, made->lion, (keel_value){odd, NULL});
    keel_component_set(made->world, made->lion, (keel_value){name, NULL});
    keel_entity_set_name(made->world, made->lion, "=l\303\266we\033]0;\302\233\n");
}

static bool arrange(zoo *made, const char *name)
{
    const keel_member wood = {"wood", KEEL_SCALAR_I32, 0, {0}, NULL};
    const keel_member nails = {"nails", KEEL_SCALAR_I32, 4, {0}, NULL};
    const keel_member swapped[] = {{"nails", KEEL_SCALAR_I32, 0, {0}, NULL},
                                   {"wood", KEEL_SCALAR_I32, 4, {0}, KEEL_SCHEMA(Diet)}};
    const keel_member later[] = {
        wood, {"nails", KEEL_SCALAR_U32, 4, {0}, NULL}, {"paint", KEEL_SCALAR_I32, 8, {0}, NULL}};
    if (strcmp(name, "changed") == 0) {
        change(made);
    } else if (strcmp(name, "sorted") == 0) {
        keel_storage_sort(made->world, KEEL_TYPE(Spot), by_place, NULL);
    } else if (strcmp(name, "late") == 0) {
        keel_timer_cancel(made->world, made->lunch);
        KEEL_AFTER(made->world, made->lion, 3, Feeding, MEAT);
    } else if (strcmp(name, "crowd") == 0) {
        keel_entity_spawn_many(made->world, 50000, &(keel_value){KEEL_TYPE(Spot), NULL}, 1, NULL);
    } else if (strcmp(name, "odd") == 0) {
        add_odd_names(made);
    } else if (strcmp(name, "crate") == 0) {
        add_crate(made, (keel_member[]){wood, nails}, 2, (int32_t[]){5, 40, 0});
    } else if (strcmp(name, "crate-swapped") == 0) {
        add_crate(made, swapped, 2, (int32_t[]){40, 5, 0});
    } else if (strcmp(name, "crate-later") == 0) {
        add_crate(made, later, 3, (int32_t[]){6, 40, 1});
    } else {
        return strcmp(name, "zoo") == 0;
    }
    return true;
}

int main(int count, char **names)
{
    for (int i = 1; i < count; i++) {
        zoo made = zoo_create();
        uint64_t hash;
        if (!arrange(&made, names[i]) || keel_ctx_status(made.world) != KEEL_OK ||
            keel_world_save(made.world, names[i]) != KEEL_OK ||
            keel_world_hash(made.world, &hash) != KEEL_OK) {
            fprintf(stderr, "%s: %s\n", names[i], keel_error_message());
            return 1;
        }
        printf("%s %016" PRIx64 "\n", names[i], hash);
        keel_world_destroy(made.world);
    }
    return 0;
}
