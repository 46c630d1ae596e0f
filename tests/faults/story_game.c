/* The story of a small game: squads made from a prefab, which fight, sleep and die. */
#include "tests/faults/story.h"
#include "tests/faults/tape.h"

typedef float Trust;
KEEL_LINK(KEEL_LINK_SYMMETRIC, Trust);
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE | KEEL_LINK_TARGET_DIES, Leads);

KEEL_VIEW(Leaders, KEEL_ORDERED_BY(Age), KEEL_LINKED(Leads, Speed, pace));

enum {
    SQUADS = 20,
    GREETINGS = 300 /* A list with room for this many links has a table. */
};

typedef struct game {
    keel_entity squad, boss;
    keel_entity roots[SQUADS];
} game;

static void recruit(keel_ctx *ctx)
{
    const game *cast = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Leaders, leaders, i) {
        if (leaders.entities[i].bits % 8)
            continue;
        keel_entity copy = keel_command_instantiate(
            ctx, KEEL_PREFAB_DESC(.prefab = cast->squad, .parent = leaders.entities[i],
                                  .overrides = &KEEL_OVERRIDE("scout", Speed, *leaders.pace[i] + 1),
                                  .override_count = 1));
        keel_command_set_name(ctx, copy, "recruit");
        KEEL_COMMAND_SET_LINK(ctx, copy, cast->boss, Trust, 1);
        keel_command_disable_tree(ctx, copy);
    }
}

static void watch(keel_ctx *ctx)
{
    village *place = keel_ctx_user(ctx);
    const keel_log logs[] = {keel_view_read_entered(ctx, KEEL_VIEW_OF(Leaders)),
                             keel_view_read_left(ctx, KEEL_VIEW_OF(Leaders)),
                             keel_entity_read_despawned(ctx),
                             keel_storage_read_removed(ctx, KEEL_TYPE(Trust))};
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        for (size_t k = 0; k < logs[i].count; k++)
            place->observed = village_mix(place->observed + i, logs[i].entities[k].bits);
}

static keel_status create_world(story *self, keel_world **world)
{
    village *place = &self->village;
    TRY(STATUS_OF(*world = keel_world_create(
                      KEEL_DESC(keel_world_desc, .allocator = &place->memory.allocator,
                                .threads = place->threads, .force_sharing = true,
                                .auto_group = place->auto_group))));
    TRY(village_bind_hooks(place, *world));
    return KEEL_OK;
}

static keel_status add_systems(story *self, game *cast)
{
    village *place = &self->village;
    TRY(STATUS_OF(place->frame = keel_workload_create(place->world, "frame")));
    keel_workload *frame = place->frame;
    TRY(village_unstuck(frame, KEEL_SYSTEM(frame, recruit, .user = cast, .commands = true,
                                           .split = KEEL_VIEW_OF(Leaders), .grain = SQUADS / 2)));
    TRY(village_unstuck(frame,
                        KEEL_SYSTEM(frame, watch, .user = place,
                                    .uses = KEEL_USES(KEEL_REACTS_TO(Leaders), KEEL_READS_DESPAWNED,
                                                      KEEL_READS_REMOVED(Trust)))));
    return KEEL_OK;
}

static keel_status muster(story *self, game *cast)
{
    keel_world *world = self->village.world;
    keel_entity scout, elite;
    TRY(keel_storage_track(world, KEEL_TYPE(Trust), KEEL_TRACK_CHANGED));
    TRY(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Age)));
    TRY(STATUS_OF(
        (cast->squad = KEEL_PREFAB(world, "squad", KEEL_VALUE(Age, 2), KEEL_VALUE(Person))).bits));
    TRY(STATUS_OF(
        (scout = KEEL_PREFAB_CHILD(world, cast->squad, "scout", KEEL_VALUE(Speed, 2))).bits));
    TRY(KEEL_SET_LINK(world, cast->squad, scout, Leads));
    TRY(STATUS_OF(
        (elite = KEEL_PREFAB_FROM(world, cast->squad, "elite", KEEL_VALUE(Age, 1))).bits));
    TRY(village_give_note(&self->village, world, elite, false));
    TRY(STATUS_OF((cast->boss = KEEL_INSTANTIATE(world, elite)).bits));
    TRY(keel_entity_set_name(world, cast->boss, "boss"));
    TRY(KEEL_SET_LINK(world, scout, cast->boss, Trust, 2));
    TRY(keel_prefab_instantiate_many(world, KEEL_PREFAB_DESC(.prefab = cast->squad), SQUADS,
                                     cast->roots));
    keel_entity greeters[GREETINGS], bosses[GREETINGS];
    for (size_t i = 0; i < GREETINGS; i++) {
        greeters[i] = cast->roots[i % SQUADS];
        bosses[i] = cast->boss;
    }
    TRY(keel_link_set_many(world, greeters, bosses, GREETINGS, KEEL_VALUE_AT(Trust, NULL)));
    return KEEL_OK;
}

static keel_status fight(story *self, const game *cast)
{
    keel_world *world = self->village.world;
    const keel_entity *roots = cast->roots;
    TRY(keel_entity_disable_tree(world, roots[0]));
    TRY(keel_entity_attach(world, roots[1], roots[0]));
    TRY(KEEL_SET_LINK(world, roots[2], roots[3], Leads));
    TRY(KEEL_SET_LINK(world, roots[3], roots[4], Leads));
    TRY_RUN(keel_workload_run(self->village.frame));
    TRY(keel_entity_despawn(world, roots[2]));
    TRY(keel_entity_enable(world, roots[0]));
    TRY(keel_entity_despawn_tree(world, roots[0]));
    TRY(KEEL_DELETE_LINK(world, roots[5], cast->boss, Trust));
    return KEEL_OK;
}

static keel_status save_and_load(story *self, const game *cast)
{
    static tape saved;
    village *place = &self->village;
    keel_world *world = place->world;
    const keel_entity party[] = {cast->boss, KEEL_TARGET(world, cast->boss, Leads)};
    TRY(STATUS_OF(self->snapshot = keel_snapshot_create(&place->memory.allocator)));
    TRY(keel_snapshot_take(self->snapshot, world));
    TRY(KEEL_DELETE_LINK(world, cast->boss, KEEL_NO_ENTITY, Trust));
    TRY(keel_snapshot_restore(self->snapshot, world));
    KEEL_TRY(create_world(self, &self->other));
    TRY(keel_world_write(world, tape_write, tape_erase(&saved)));
    TRY(keel_world_read(self->other, tape_read, tape_rewind(&saved), NULL));
    TRY(keel_entity_pack(world, KEEL_DESC(keel_pack_desc, .entities = party, .entity_count = 2),
                         tape_write, tape_erase(&saved)));
    TRY(keel_entity_unpack(self->other, saved.bytes, saved.size, NULL, NULL));
    return KEEL_OK;
}

keel_status tell_of_game(story *self)
{
    village *place = &self->village;
    game cast;
    uint64_t hash, other_hash;
    KEEL_TRY(create_world(self, &place->world));
    KEEL_TRY(add_systems(self, &cast));
    KEEL_TRY(muster(self, &cast));
    KEEL_TRY(fight(self, &cast));
    KEEL_TRY(save_and_load(self, &cast));
    TRY(village_unstuck(place->frame, keel_system_set_enabled(place->frame, "recruit", false)));
    TRY_RUN(keel_workload_run(place->frame));
    TRY(keel_world_hash(place->world, &hash));
    TRY(keel_world_hash(self->other, &other_hash));
    self->ending = village_mix(village_mix(hash, other_hash), place->observed);
    return KEEL_OK;
}
