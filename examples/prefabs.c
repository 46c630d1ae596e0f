/* Prefabs. A tank with a turret is described once, and a heavy tank is a variant of it. Each copy
 * gets a turret of its own, and may override any value. Views do not see the prefabs. */
#include <keel/keel.h>
#include <stdio.h>

typedef int32_t Armour, Calibre;
KEEL_COMPONENT(Armour);
KEEL_COMPONENT(Calibre);
KEEL_VIEW(Tanks, KEEL_READ(Armour, armour));

static void describe(keel_world *world, const char *title, keel_entity tank)
{
    const Armour *armour = KEEL_GET(world, tank, Armour);
    const Calibre *calibre = KEEL_GET(world, keel_entity_find(world, tank, "turret"), Calibre);
    if (armour && calibre)
        printf("%s: armour %d, calibre %d\n", title, *armour, *calibre);
}

static keel_status show(keel_world *world)
{
    keel_entity tank = KEEL_PREFAB(world, "tank", KEEL_VALUE(Armour, 100));
    KEEL_PREFAB_CHILD(world, tank, "turret", KEEL_VALUE(Calibre, 75));
    keel_entity heavy = KEEL_PREFAB_FROM(world, tank, "heavy tank", KEEL_VALUE(Armour, 300));

    describe(world, "plain", KEEL_INSTANTIATE(world, tank));
    describe(world, "damaged", KEEL_INSTANTIATE(world, tank, KEEL_VALUE(Armour, 40)));
    describe(world, "heavy", KEEL_INSTANTIATE(world, heavy));

    /* An override reaches a part by its path. */
    keel_entity refitted = keel_prefab_instantiate(
        world,
        KEEL_PREFAB_DESC(.prefab = heavy, .overrides = &KEEL_OVERRIDE("turret", Calibre, 120),
                         .override_count = 1));
    describe(world, "refitted", refitted);

    printf("%zu tanks are in play\n", keel_view_count(world, KEEL_VIEW_OF(Tanks)));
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
