/* The growth of what every world has: types, views, systems, events, relations and snapshots. */
#include "tests/faults/growth.h"

#include <stdio.h>

static void idle(keel_ctx *ctx)
{
    (void)ctx;
}

static void sweep_types(void)
{
    give_each_a_type();
    end_phase("make");
    uint64_t hash;
    TRY(keel_world_hash(world, &hash));
    TRY(keel_world_destroy(keel_world_clone(world, NULL)));
    for (size_t run = 0; run < count; run++)
        TRY(keel_workload_run(frame));
    end_phase("use");
    depopulate();
}

static void sweep_views(void)
{
    static const keel_view *views[MANY];
    give_each_a_type();
    EACH(i)
    NEED(views[i] = keel_view_register(KEEL_DESC(keel_view, .name = names[i], .term_count = 1,
                                                 .terms = &(keel_term){.type = types[i]})));
    end_phase("make");
    EACH(i) NEED(keel_view_count(world, views[i]) == 1);
    end_phase("use");
}

static void sweep_systems(void)
{
    EACH(i)
    TRY(keel_system_add(frame, names[i], idle,
                        KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_WRITES(Age)))));
    end_phase("make");
    TRY(keel_workload_prepare(frame));
    end_phase("plan");
    TRY(keel_workload_run(frame));
    end_phase("use");
    EACH(i) TRY(keel_system_remove(frame, names[i]));
}

static void sweep_workloads(void)
{
    EACH(i) TRY(KEEL_SYSTEM(keel_workload_create(world, names[i]), idle));
    end_phase("make");
    EACH(i) TRY(keel_workload_run(keel_workload_find(world, names[i])));
    end_phase("use");
    EACH(i)
    {
        keel_workload *found = keel_workload_find(world, names[i]);
        NEED(found && keel_workload_destroy(found) == KEEL_OK);
    }
}

static keel_cursor *cursors[MANY];

static void sweep_cursors(void)
{
    EACH(i) NEED(cursors[i] = keel_cursor_create(world, names[i], KEEL_USES(KEEL_READS(Alarm))));
    end_phase("make");
    TRY(KEEL_EMIT(world, Alarm, 1));
    EACH(i)
    {
        NEED(keel_event_read(keel_cursor_open(cursors[i]), KEEL_TYPE(Alarm)).count == 1);
        TRY(keel_cursor_close(cursors[i]));
    }
    end_phase("use");
    EACH(i) TRY(keel_cursor_destroy(cursors[i]));
}

static void sweep_logs(void)
{
    EACH(i)
    NEED(cursors[i] = keel_cursor_create(
             world, names[i], (keel_use[]){{.kind = KEEL_USE_REMOVED, .type = types[i]}, {0}}));
    end_phase("make");
    give_each_a_type();
    depopulate();
    TRY(keel_world_flush(world));
    end_phase("use");
    EACH(i) TRY(keel_cursor_destroy(cursors[i]));
}

KEEL_VIEW(Aged, KEEL_WITH(Age));

static void sweep_reactions(void)
{
    EACH(i) NEED(cursors[i] = keel_cursor_create(world, names[i], KEEL_USES(KEEL_REACTS_TO(Aged))));
    end_phase("make");
    KEEL_SPAWN(world, KEEL_VALUE(Age));
    EACH(i)
    {
        NEED(keel_view_read_entered(keel_cursor_open(cursors[i]), KEEL_VIEW_OF(Aged)).count == 1);
        TRY(keel_cursor_close(cursors[i]));
    }
    end_phase("use");
    EACH(i) TRY(keel_cursor_destroy(cursors[i]));
}

static void sweep_disabled(void)
{
    keel_cursor *cursor = keel_cursor_create(world, "aged", KEEL_USES(KEEL_REACTS_TO(Aged)));
    EACH(i) entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Age));
    EACH(i) TRY(i ? keel_entity_attach(world, entities[i], entities[0]) : KEEL_OK);
    EACH(i) TRY(keel_entity_disable_tree(world, entities[i]));
    end_phase("make");
    TRY(keel_entity_enable(world, entities[0]));
    NEED(keel_view_read_entered(keel_cursor_open(cursor), KEEL_VIEW_OF(Aged)).count == 1);
    TRY(keel_cursor_close(cursor));
    EACH(i)
    {
        TRY(keel_entity_enable(world, entities[i]));
        NEED(keel_view_read_entered(keel_cursor_open(cursor), KEEL_VIEW_OF(Aged)).count ==
             (i != 0));
        TRY(keel_cursor_close(cursor));
    }
    end_phase("use");
    depopulate();
}

static void sweep_groups(void)
{
#define GROUP(i) \
    KEEL_DESC(keel_group_desc, .owned = (const keel_type *[]){types[i], types[(i) + 1], NULL})
    EACH(i) TRY(i % 2 ? KEEL_OK : keel_group_create(world, GROUP(i)));
    end_phase("make");
    give_each_a_type();
    TRY(keel_workload_run(frame));
    end_phase("use");
    EACH(i) TRY(i % 2 ? KEEL_OK : keel_group_drop(world, GROUP(i)));
}

static void strike(keel_ctx *ctx)
{
    EACH(i)
    {
        KEEL_SEND_KEY(ctx, i * 1000, Alarm, 1);
        keel_command_despawn(ctx, KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Age, 1)));
    }
}

static void suffer(keel_ctx *ctx)
{
    EACH(i) NEED(keel_event_read_inbox_key(ctx, i * 1000, KEEL_TYPE(Alarm)).count == 1);
}

static size_t slice_count(keel_ctx *ctx)
{
    (void)ctx;
    return count;
}

static void sweep_output(void)
{
    KEEL_SYSTEM(frame, strike, .commands = true, .uses = KEEL_USES(KEEL_EMITS(Alarm)));
    KEEL_SYSTEM(frame, suffer, .uses = KEEL_USES(KEEL_READS_INBOX(Alarm)));
    KEEL_SYSTEM(frame, idle, .range_of = slice_count, .grain = 1, .commands = true);
    TRY(keel_workload_run(frame));
    end_phase("use");
}

KEEL_VIEW(Ages, KEEL_READ(Age, age));
KEEL_VIEW(Alarmed, KEEL_INBOX(Alarm, alarms), KEEL_WITH(Age));

static void raise_alarms(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Ages, ages, i) {
        KEEL_SEND(ctx, ages.entities[i], Alarm, 1);
        KEEL_ACCUMULATE(ctx, entities[0], Age, 1);
    }
}

static void look_for_alarm(keel_ctx *ctx)
{
    Alarmed first;
    NEED(KEEL_LOOKUP(ctx, Alarmed, entities[0], &first));
}

/* As many readers as events, so they must share one inbox. */
static void sweep_mail(void)
{
    populate();
    KEEL_SYSTEM(frame, raise_alarms, .split = KEEL_VIEW_OF(Ages),
                .uses = KEEL_USES(KEEL_EMITS(Alarm), KEEL_ACCUMULATES(Age, SUM)));
    EACH(i)
    TRY(keel_system_add(frame, names[i], look_for_alarm,
                        KEEL_DESC(keel_system_desc, .view = KEEL_VIEW_OF(Alarmed))));
    TRY(keel_workload_prepare(frame));
    end_phase("make");
    TRY(keel_workload_run(frame));
    end_phase("use");
}

/* Half are a chain, and half are the children of its root. */
static void sweep_trees(void)
{
    populate();
    for (size_t i = 1; i < count; i++)
        TRY(keel_entity_attach(world, entities[i], entities[i < count / 2 ? i - 1 : 0]));
    end_phase("make");
    TRY(keel_entity_despawn_tree(world, entities[0]));
}

/* A hub, with links to and from a chain of owners. Even the shorter lists are too long to scan. */
static void sweep_links(void)
{
    enum {
        SCALE = 5
    };
    static keel_entity chain[SCALE * MANY];
    size_t length = SCALE * count;
    keel_entity hub = KEEL_SPAWN(world);
    TRY(keel_entity_spawn_many(world, length, NULL, 0, chain));
    TRY(keel_link_set_many(world, chain, chain + 1, length - 1, KEEL_VALUE(Owns)));
    for (size_t i = 0; i < length; i++) {
        TRY(KEEL_SET_LINK(world, hub, chain[i], Knows));
        TRY(KEEL_SET_LINK(world, chain[i], hub, Knows));
    }
    end_phase("make");
    for (size_t i = 0; i < length; i++) {
        NEED(KEEL_HAS_LINK(world, hub, chain[i], Knows));
        TRY(KEEL_DELETE_LINK(world, hub, chain[i], Knows));
        TRY(KEEL_SET_LINK(world, hub, chain[i], Knows));
    }
    end_phase("use");
    TRY(keel_entity_despawn_many(world, chain + length / 2, length / 2));
    TRY(keel_entity_despawn(world, hub));
    TRY(keel_entity_despawn(world, chain[0]));
    NEED(!keel_entity_count(world));
}

/* Half are roots, and half are the children of one. */
static void sweep_names(void)
{
    populate();
    for (size_t i = count / 2; i < count; i++)
        TRY(keel_entity_attach(world, entities[i], entities[0]));
    EACH(i) TRY(keel_entity_set_name(world, entities[i], names[i]));
    end_phase("make");
    EACH(i)
    NEED(keel_entity_find(world, i < count / 2 ? KEEL_NO_ENTITY : entities[0], names[i]).bits);
    end_phase("use");
    depopulate();
}

/* Many small prefabs, which then become the parts of a large one. */
static void sweep_prefabs(void)
{
    static keel_entity copies[MANY];
    keel_entity whole = KEEL_PREFAB(world, "whole");
    EACH(i) NEED((entities[i] = KEEL_PREFAB(world, names[i], KEEL_VALUE(Age))).bits);
    end_phase("make");
    EACH(i) NEED((copies[i] = KEEL_INSTANTIATE(world, entities[i])).bits);
    EACH(i) TRY(keel_entity_attach(world, entities[i], whole));
    keel_entity copy = KEEL_INSTANTIATE(world, whole);
    end_phase("use");
    TRY(keel_entity_despawn_many(world, copies, count));
    TRY(keel_entity_despawn_tree(world, copy));
    TRY(keel_entity_despawn_tree(world, whole));
}

/* A type with many fields, and an entity with many types. */
static void sweep_reflection(void)
{
    static const keel_type *listed[MANY];
    const keel_schema state = {sizeof state, .labels = &(keel_enum_label){"on", 1},
                               .label_count = 1};
    const keel_member lamp_state = {"state", KEEL_SCALAR_I32, .schema = &state};
    const keel_schema lamp = {sizeof lamp, sizeof(int32_t), &lamp_state, .member_count = 1};
    const keel_member lamps = {"lamps", .lengths = {count}, .schema = &lamp};
    const keel_schema street = {sizeof street, .members = &lamps, .member_count = 1};
    char text[48];
    snprintf(text, sizeof text, "Street%zu", count);
    const keel_type *type = keel_type_register(
        KEEL_DESC(keel_type, .name = text, .size = count * sizeof(int32_t), .schema = &street));
    keel_entity entity = KEEL_SPAWN(world);
    TRY(keel_component_set(world, entity, (keel_value){type, NULL}));
    EACH(i) TRY(keel_component_set(world, entity, (keel_value){types[i], NULL}));
    populate();
    end_phase("make");
    EACH(i)
    {
        keel_datum datum;
        snprintf(text, sizeof text, "lamps[%zu].state", i);
        TRY(keel_command_set_field(world, entity, type, text, keel_datum_text("on")));
        TRY(keel_field_get(world, entity, type, text, &datum));
        TRY(keel_field_set(world, entity, types[i], "", datum));
    }
    TRY(keel_world_flush(world));
    end_phase("use");
    NEED(keel_component_list(world, entity, listed, count) == count + 1);
    size_t walked = 0;
    for (keel_entity each = KEEL_NO_ENTITY; (each = keel_entity_next(world, each)).bits;)
        walked++;
    NEED(walked == count + 1);
    end_phase("list");
    TRY(keel_world_save(world, "street.keel"));
    TRY(keel_world_load(world, "street.keel", NULL));
    end_phase("save");
    TRY(keel_entity_despawn(world, entity));
}

static void sweep_snapshots(void)
{
    static keel_snapshot *snapshots[MANY];
    KEEL_SPAWN(world, KEEL_VALUE(Age, 1));
    EACH(i) TRY(keel_snapshot_take(snapshots[i] = keel_snapshot_create(&memory.allocator), world));
    end_phase("make");
    EACH(i) TRY(keel_snapshot_restore(snapshots[i], world));
    end_phase("use");
    EACH(i) keel_snapshot_destroy(snapshots[i]);
}

static void join(keel_ctx *ctx)
{
    keel_view_count(ctx, keel_ctx_user(ctx));
}

static void sweep_archetypes(void)
{
    for (size_t bit = 0; bit < MASK_TYPES; bit++) {
        keel_view *view =
            KEEL_DESC(keel_view, .name = names[bit], .term_count = 2,
                      .terms = (keel_term[]){{.type = KEEL_TYPE(Age)}, {.type = types[bit]}});
        const keel_view *registered = keel_view_register(view);
        TRY(keel_system_add(
            frame, names[bit], join,
            KEEL_DESC(keel_system_desc, .view = registered, .user = (void *)registered)));
    }
    populate();
    EACH(i)
    for (size_t bit = 0; bit < MASK_TYPES; bit++)
        TRY(i * 1237 >> bit & 1
                ? keel_component_set(world, entities[i], (keel_value){types[bit], NULL})
                : KEEL_OK);
    end_phase("make");
    for (int run = 0; run < 5; run++)
        TRY(keel_workload_run(frame));
    end_phase("use");
    depopulate();
    TRY(keel_workload_run(frame));
}

void measure_worlds(void)
{
    measure("types", sweep_types);
    measure("views", sweep_views);
    measure("systems", sweep_systems);
    measure("workloads", sweep_workloads);
    measure("cursors", sweep_cursors);
    measure("logs", sweep_logs);
    measure("reactions", sweep_reactions);
    measure("disabled", sweep_disabled);
    measure("groups", sweep_groups);
    measure("events,commands,slices", sweep_output);
    measure("inboxes,accumulations", sweep_mail);
    measure("trees", sweep_trees);
    measure("links", sweep_links);
    measure("names", sweep_names);
    measure("prefabs", sweep_prefabs);
    measure("reflection", sweep_reflection);
    measure("snapshots", sweep_snapshots);
    measure("archetypes", sweep_archetypes);
}
