/* See sample.h. */
#include "tests/released/sample.h"

#include "tests/support/test.h"

KEEL_VIEW(Moving, KEEL_WRITE(Place, place), KEEL_READ(Speed, speed));
KEEL_VIEW(Vigorous, KEEL_READ(Vigour, vigour));

enum {
    HORSES = 100
};

static void move(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, m, i) {
        m.place[i].trail[1] = m.place[i].at;
        m.place[i].at.x += (float)m.speed[i];
    }
}

static void listen_to_horses(keel_ctx *ctx)
{
    Heard *heard = KEEL_GET_UNIQUE_MUTABLE(ctx, Heard);
    heard->entered += (int32_t)keel_view_read_entered(ctx, KEEL_VIEW_OF(Vigorous)).count;
    heard->left += (int32_t)keel_view_read_left(ctx, KEEL_VIEW_OF(Vigorous)).count;
    heard->deaths += (int32_t)keel_entity_read_despawned(ctx).count;
}

static void hear_alarm(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)entity, (void)user;
    Heard *heard = KEEL_GET_UNIQUE_MUTABLE(world, Heard);
    heard->alarms = heard->alarms * 10 + *(const Alarm *)event;
}

static void hear_change(keel_world *world, keel_entity entity, const void *before,
                        const void *after, void *user)
{
    (void)entity, (void)user;
    KEEL_GET_UNIQUE_MUTABLE(world, Heard)->changes +=
        *(const Vigour *)after - *(const Vigour *)before;
}

sample sample_open(void)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    keel_workload *step = keel_workload_create(world, "step");
    CHECK_OK(KEEL_SYSTEM(step, move, .split = KEEL_VIEW_OF(Moving)));
    CHECK_OK(KEEL_SYSTEM(
        step, listen_to_horses,
        .uses = KEEL_USES(KEEL_REACTS_TO(Vigorous), KEEL_READS_DESPAWNED, KEEL_WRITES(Heard))));
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Alarm), hear_alarm, NULL));
    CHECK_OK(keel_change_set_handler(world, KEEL_TYPE(Vigour), hear_change, NULL));
    return (sample){
        world, step, KEEL_TALLY(world, "changes", Place, KEEL_KEY(Vigour), KEEL_OLD_KEY(Vigour)),
        KEEL_TALLY_SPAWNS(world, "births", Vigour), KEEL_TALLY_DESPAWNS(world, "deaths", Vigour)};
}

void sample_run(sample *self, uint64_t steps)
{
    CHECK_OK(keel_driver_run_steps(self->world, &(keel_driver_desc){.step = self->step}, steps));
}

/* A shuffled three quarters have Speed, so that arranging pays. */
static void spawn_horses(keel_world *world, keel_entity *horses)
{
    for (int32_t i = 0; i < HORSES; i++)
        horses[i] = KEEL_SPAWN(world, KEEL_VALUE(Place, .at = {0, (float)i}, .gait = GALLOP),
                               KEEL_VALUE(Vigour, 10));
    for (int32_t i = 0; i < HORSES * 3 / 4; i++)
        CHECK_OK(KEEL_SET(world, horses[i * 37 % HORSES], Speed, 2));
    CHECK_OK(keel_entity_set_name(world, horses[0], "ann"));
    CHECK_OK(keel_entity_set_name(world, horses[1], "bob"));
    CHECK_OK(keel_entity_set_name(world, horses[2], "z\303\266e/2"));
    CHECK_OK(KEEL_SET_LINK(world, horses[0], horses[2], Knows, 0.25F));
    CHECK_OK(KEEL_SET_LINK(world, horses[0], horses[1], Knows, 0.5F));
    CHECK_OK(KEEL_SET_LINK(world, horses[1], horses[3], Owns));
}

sample sample_create(void)
{
    sample self = sample_open();
    keel_world *world = self.world;
    keel_entity horses[HORSES];
    CHECK_OK(keel_clock_start(world, -1000));
    CHECK_OK(KEEL_SET_UNIQUE(world, Heard));
    spawn_horses(world, horses);

    keel_entity cart = KEEL_PREFAB(world, "cart", KEEL_VALUE(Place, .gait = TROT));
    CHECK(KEEL_PREFAB_CHILD(world, cart, "wheel", KEEL_VALUE(Speed, 5)).bits);
    keel_entity copy = keel_prefab_instantiate(
        world, KEEL_PREFAB_DESC(.prefab = cart, .parent = horses[0], .name = "cart"));
    CHECK_OK(keel_entity_disable_tree(world, copy));

    KEEL_TIMER(world, .event = KEEL_VALUE(Alarm, 3), .at = KEEL_AT(1), .phase = KEEL_PHASE_LAST);
    KEEL_TIMER(world, .event = KEEL_VALUE(Alarm, 2), .at = KEEL_AT(1));
    KEEL_TIMER(world, .event = KEEL_VALUE(Alarm, 1), .at = KEEL_AT(1), .phase = KEEL_PHASE_FIRST);
    KEEL_TIMER(world, .event = KEEL_VALUE(Alarm, 4), .at = KEEL_AT(2), .period = 9,
               .passive = true);
    sample_run(&self, 1000);

    /* No system or handler has seen these when the world is saved. */
    CHECK_OK(keel_entity_despawn(world, horses[10]));
    CHECK_OK(KEEL_SET(world, horses[11], Stabled));
    CHECK_OK(KEEL_SET(world, horses[12], Vigour, 13));
    *KEEL_GET_MUTABLE(world, horses[13], Vigour) = 50;
    return self;
}

keel_status sample_pack(sample *self, keel_write_fn write, void *user)
{
    const char *const paths[] = {"ann", "ann/cart", "ann/cart/wheel", "bob"};
    keel_entity entities[4];
    for (size_t i = 0; i < 4; i++)
        entities[i] = keel_entity_find(self->world, KEEL_NO_ENTITY, paths[i]);
    return keel_entity_pack(self->world, &(keel_pack_desc){.entities = entities, .entity_count = 4},
                            write, user);
}
