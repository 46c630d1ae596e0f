/* Links. Friendship goes both ways and has a value. An item has one owner, and is despawned with
 * that owner. Keel removes a link when either of its ends is despawned. */
#include <keel/keel.h>
#include <stdio.h>

typedef struct {
    int32_t years;
} Friend;
KEEL_LINK(KEEL_LINK_SYMMETRIC, Friend, years);
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Owns);

static keel_entity spawn_named(keel_world *world, const char *name)
{
    keel_entity entity = KEEL_SPAWN(world);
    keel_entity_set_name(world, entity, name);
    return entity;
}

static void describe(keel_world *world, keel_entity person)
{
    printf("%s", keel_entity_name(world, person));
    keel_links friends = KEEL_TARGETS(world, person, Friend);
    for (size_t i = 0; i < friends.count; i++)
        printf(", friend of %s for %d years", keel_entity_name(world, friends.entities[i]),
               KEEL_LINK_VALUES(friends, Friend)[i].years);
    keel_links items = KEEL_TARGETS(world, person, Owns);
    for (size_t i = 0; i < items.count; i++)
        printf(", owner of the %s", keel_entity_name(world, items.entities[i]));
    putchar('\n');
}

static keel_status show(keel_world *world)
{
    keel_entity ann = spawn_named(world, "Ann"), bo = spawn_named(world, "Bo");
    keel_entity cy = spawn_named(world, "Cy");
    keel_entity lamp = spawn_named(world, "lamp"), rope = spawn_named(world, "rope");
    KEEL_SET_LINK(world, ann, bo, Friend, 12);
    KEEL_SET_LINK(world, cy, bo, Friend, 3);
    KEEL_SET_LINK(world, ann, lamp, Owns);
    KEEL_SET_LINK(world, ann, rope, Owns);
    describe(world, ann);

    KEEL_SET_LINK(world, bo, rope, Owns); /* This replaces the link from Ann. */
    describe(world, bo);

    keel_entity_despawn(world, ann);
    printf("Ann leaves, and the lamp %s\n",
           keel_entity_is_alive(world, lamp) ? "stays" : "goes too");
    describe(world, bo);
    return keel_ctx_status(world); /* The first failure of any call above. */
}

int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_status status = world ? show(world) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    return status != KEEL_OK;
}
