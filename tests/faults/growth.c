/* Makes, uses and removes N and 10 N of each kind of object, for growth.sh to count the work.
 * Each phase prints its kind, its name and the bytes that are held at its end. */
#include "tests/support/allocator.h"

#include <keel/keel.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef int32_t Age, Alarm;
KEEL_COMPONENT(Age);
KEEL_EVENT(Alarm);
typedef int32_t Dose;
KEEL_UNIQUE(Dose);
KEEL_LINK_TAG(0, Knows);
KEEL_LINK_TAG(KEEL_LINK_TARGET_DIES, Owns);
KEEL_KIND(Person, KEEL_REQUIRED(Age));

enum {
    FEW = 60,
    MANY = 10 * FEW,
    MASK_TYPES = 10 /* Enough for MANY archetypes. */
};

#define NEED(condition) ((condition) ? (void)0 : fail(#condition))
#define TRY(call) NEED((call) == KEEL_OK)

static void fail(const char *text)
{
    fprintf(stderr, "%s: %s\n", text, keel_error_message());
    _Exit(EXIT_FAILURE);
}

static test_allocator memory;
static keel_world *world;
static keel_workload *frame;
static const char *kind_name;
static size_t count;
static char names[MANY][8];
static const keel_type *types[MANY];
static keel_entity entities[MANY];

/* Callgrind ends a count where this begins. */
void growth_mark(const char *kind, const char *phase);
__attribute__((noinline)) void growth_mark(const char *kind, const char *phase)
{
    printf("%s %s %ld\n", kind, phase, (long)memory.bytes);
}

static void end(const char *phase)
{
    static void (*const volatile mark)(const char *, const char *) = growth_mark;
    mark(phase ? kind_name : "-", phase ? phase : "-");
}

/* Visits each number below `count` once, in no order that a list would favour. */
#define EACH(i) \
    for (size_t turn = 0, i = 0; turn < count; turn++, i = turn * 7 % count) /* NOLINT */

static void idle(keel_ctx *ctx)
{
    (void)ctx;
}

static void populate(void)
{
    EACH(i) NEED((entities[i] = KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, (Age)i))).bits);
}

static void depopulate(void)
{
    EACH(i) TRY(keel_entity_despawn(world, entities[i]));
}

static void give_each_a_type(void)
{
    EACH(i) NEED((entities[i] = keel_entity_spawn(world, &(keel_value){types[i], NULL}, 1)).bits);
}

static void sweep_entities(void)
{
    TRY(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Age)));
    NEED(KEEL_TALLY(world, "ages", Person, KEEL_KEY(Age)));
    NEED(KEEL_TALLY_SPAWNS(world, "births", Person, KEEL_KEY(Age)));
    NEED(KEEL_TALLY_DESPAWNS(world, "deaths", Person, KEEL_KEY(Age)));
    NEED(KEEL_CENSUS(world, "census", Person, KEEL_KEY(Age)));
    populate();
    end("make");
    EACH(i) TRY(KEEL_SET(world, entities[i], Age, (Age)(count + i)));
    EACH(i) NEED(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Age, (Age)(count + i)))) == 1);
    end("use");
    depopulate();
}

/* With no index, and with strangers between the members. */
static void sweep_samples(void)
{
    for (size_t i = 0; i < count; i++) {
        NEED(KEEL_SPAWN(world).bits);
        NEED(KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 1)).bits);
    }
    end("make");
    keel_random random = keel_random_make(keel_random_stream_make(1, "deaths", 0), 0);
    for (size_t i = 0; i < count; i++)
        TRY(keel_entity_despawn(world, keel_query_sample(world, KEEL_QUERY(Person), &random)));
}

/* Each draw changes a weight. */
static void sweep_weights(void)
{
    TRY(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Person, KEEL_KEY(Age)));
    populate();
    end("make");
    keel_random random = keel_random_make(keel_random_stream_make(1, "events", 0), 0);
    EACH(i)
    {
        keel_entity drawn =
            keel_query_sample_weighted(world, KEEL_QUERY(Person), KEEL_KEY(Age), &random);
        TRY(KEEL_SET(world, drawn, Age, (Age)(i + 1)));
    }
    end("use");
    depopulate();
}

static void sweep_types(void)
{
    give_each_a_type();
    end("make");
    uint64_t hash;
    TRY(keel_world_hash(world, &hash));
    TRY(keel_world_destroy(keel_world_clone(world, NULL)));
    for (size_t run = 0; run < count; run++)
        TRY(keel_workload_run(frame));
    end("use");
    depopulate();
}

static void sweep_views(void)
{
    static const keel_view *views[MANY];
    give_each_a_type();
    EACH(i)
    NEED(views[i] = keel_view_register(KEEL_DESC(keel_view, .name = names[i], .term_count = 1,
                                                 .terms = &(keel_term){.type = types[i]})));
    end("make");
    EACH(i) NEED(keel_view_count(world, views[i]) == 1);
    end("use");
}

static void sweep_systems(void)
{
    EACH(i)
    TRY(keel_system_add(frame, names[i], idle,
                        KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_WRITES(Age)))));
    end("make");
    TRY(keel_workload_prepare(frame));
    end("plan");
    TRY(keel_workload_run(frame));
    end("use");
    EACH(i) TRY(keel_system_remove(frame, names[i]));
}

static void sweep_workloads(void)
{
    EACH(i) TRY(KEEL_SYSTEM(keel_workload_create(world, names[i]), idle));
    end("make");
    EACH(i) TRY(keel_workload_run(keel_workload_find(world, names[i])));
    end("use");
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
    end("make");
    TRY(KEEL_EMIT(world, Alarm, 1));
    EACH(i)
    {
        NEED(keel_event_read(keel_cursor_open(cursors[i]), KEEL_TYPE(Alarm)).count == 1);
        TRY(keel_cursor_close(cursors[i]));
    }
    end("use");
    EACH(i) TRY(keel_cursor_destroy(cursors[i]));
}

static void sweep_logs(void)
{
    EACH(i)
    NEED(cursors[i] = keel_cursor_create(
             world, names[i], (keel_use[]){{.kind = KEEL_USE_REMOVED, .type = types[i]}, {0}}));
    end("make");
    give_each_a_type();
    depopulate();
    TRY(keel_world_flush(world));
    end("use");
    EACH(i) TRY(keel_cursor_destroy(cursors[i]));
}

KEEL_VIEW(Aged, KEEL_WITH(Age));

static void sweep_reactions(void)
{
    EACH(i) NEED(cursors[i] = keel_cursor_create(world, names[i], KEEL_USES(KEEL_REACTS_TO(Aged))));
    end("make");
    KEEL_SPAWN(world, KEEL_VALUE(Age));
    EACH(i)
    {
        NEED(keel_view_read_entered(keel_cursor_open(cursors[i]), KEEL_VIEW_OF(Aged)).count == 1);
        TRY(keel_cursor_close(cursors[i]));
    }
    end("use");
    EACH(i) TRY(keel_cursor_destroy(cursors[i]));
}

static void sweep_disabled(void)
{
    keel_cursor *cursor = keel_cursor_create(world, "aged", KEEL_USES(KEEL_REACTS_TO(Aged)));
    EACH(i) entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Age));
    EACH(i) TRY(i ? keel_entity_attach(world, entities[i], entities[0]) : KEEL_OK);
    EACH(i) TRY(keel_entity_disable_tree(world, entities[i]));
    end("make");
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
    end("use");
    depopulate();
}

static void sweep_groups(void)
{
#define GROUP(i) \
    KEEL_DESC(keel_group_desc, .owned = (const keel_type *[]){types[i], types[(i) + 1], NULL})
    EACH(i) TRY(i % 2 ? KEEL_OK : keel_group_create(world, GROUP(i)));
    end("make");
    give_each_a_type();
    TRY(keel_workload_run(frame));
    end("use");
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
    end("use");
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
    end("make");
    TRY(keel_workload_run(frame));
    end("use");
}

static void wake(keel_world *woken, keel_entity entity, const void *event, void *user)
{
    (void)woken, (void)entity, (void)event, (void)user;
}

static void sweep_timers(void)
{
    static keel_timer timers[MANY];
    TRY(keel_timer_set_handler(world, KEEL_TYPE(Alarm), wake, NULL));
    EACH(i) timers[i] = KEEL_EVERY(world, KEEL_NO_ENTITY, 1 + (double)i / (double)count, Alarm, 1);
    end("make");
    TRY(keel_driver_run_steps(world, KEEL_DESC(keel_driver_desc, .step = frame, .step_time = 1),
                              2));
    end("use");
    EACH(i) TRY(keel_timer_cancel(world, timers[i]));
}

/* The end of each passive timer takes an active one with it, which lay beyond all the others. */
static void despawn_woken(keel_world *woken, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    keel_entity_despawn(woken, entity);
}

static void sweep_passive_timers(void)
{
    TRY(keel_timer_set_handler(world, KEEL_TYPE(Alarm), despawn_woken, NULL));
    EACH(i)
    {
        keel_entity entity = KEEL_SPAWN(world);
        KEEL_TIMER(world, .event = KEEL_VALUE(Alarm, 1), .entity = entity, .delay = (double)i,
                   .phase = (keel_phase)((int)(i % 3) - 1), .passive = true);
        KEEL_AFTER(world, entity, 1e6 + (double)i, Alarm, 1);
    }
    end("make");
    TRY(keel_driver_run_until(world, NULL, INFINITY));
    NEED(keel_clock_read(world).firings == count);
    end("use");
}

static void sweep_properties(void)
{
    give_each_a_type();
    EACH(i)
    {
        const keel_key key = {types[i], NULL};
        TRY(keel_index_set(world, KEEL_INDEX_FULL, types[i], &key, 1));
        TRY(keel_change_watch(world, types[i]));
        NEED(keel_tally_create(world, names[i], types[i], &key, 1));
    }
    end("make");
    EACH(i) TRY(keel_component_set(world, entities[i], (keel_value){types[i], &(int32_t){1}}));
    TRY(keel_world_flush(world));
    EACH(i) NEED(keel_tally_count(world, keel_tally_find(world, names[i]), NULL, 0) == 1);
    end("use");
    EACH(i) TRY(keel_index_set(world, KEEL_INDEX_NONE, types[i], &(keel_key){types[i], NULL}, 1));
}

static void sweep_books(void)
{
    give_each_a_type();
    EACH(i)
    NEED(keel_tally_create_from(
        world, &(keel_tally_desc){0, names[i], i % 2 ? KEEL_COUNTED_DESPAWNS : KEEL_COUNTED_MEMBERS,
                                  types[i], NULL, 0}));
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .path = "rows.csv"));
    TRY(keel_csv_write_tallies(writer, world, KEEL_DESC(keel_csv_tallies_desc, .period = 1)));
    end("make");
    EACH(i) TRY(keel_component_delete(world, entities[i], types[i]));
    TRY(keel_driver_run_until(world, NULL, 2));
    end("use");
    TRY(keel_csv_writer_close(writer));
}

static void sweep_kinds(void)
{
    static const keel_kind *kinds[MANY];
    EACH(i)
    {
        char name[48];
        snprintf(name, sizeof name, "Kind%zu_%zu", count, i);
        const keel_type *tag = keel_type_register(KEEL_DESC(keel_type, .name = name));
        NEED(kinds[i] = keel_kind_register(
                 KEEL_DESC(keel_kind, .type = tag, .property_count = 1,
                           .properties = &(keel_property){.type = KEEL_TYPE(Age)})));
    }
    end("make");
    EACH(i) NEED((entities[i] = keel_kind_spawn(world, kinds[i], NULL, 0)).bits);
    end("use");
    depopulate();
}

/* Half are a chain, and half are the children of its root. */
static void sweep_trees(void)
{
    populate();
    for (size_t i = 1; i < count; i++)
        TRY(keel_entity_attach(world, entities[i], entities[i < count / 2 ? i - 1 : 0]));
    end("make");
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
    end("make");
    for (size_t i = 0; i < length; i++) {
        NEED(KEEL_HAS_LINK(world, hub, chain[i], Knows));
        TRY(KEEL_DELETE_LINK(world, hub, chain[i], Knows));
        TRY(KEEL_SET_LINK(world, hub, chain[i], Knows));
    }
    end("use");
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
    end("make");
    EACH(i)
    NEED(keel_entity_find(world, i < count / 2 ? KEEL_NO_ENTITY : entities[0], names[i]).bits);
    end("use");
    depopulate();
}

/* Many small prefabs, which then become the parts of a large one. */
static void sweep_prefabs(void)
{
    static keel_entity copies[MANY];
    keel_entity whole = KEEL_PREFAB(world, "whole");
    EACH(i) NEED((entities[i] = KEEL_PREFAB(world, names[i], KEEL_VALUE(Age))).bits);
    end("make");
    EACH(i) NEED((copies[i] = KEEL_INSTANTIATE(world, entities[i])).bits);
    EACH(i) TRY(keel_entity_attach(world, entities[i], whole));
    keel_entity copy = KEEL_INSTANTIATE(world, whole);
    end("use");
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
    end("make");
    EACH(i)
    {
        keel_datum datum;
        snprintf(text, sizeof text, "lamps[%zu].state", i);
        TRY(keel_command_set_field(world, entity, type, text, keel_datum_text("on")));
        TRY(keel_field_get(world, entity, type, text, &datum));
        TRY(keel_field_set(world, entity, types[i], "", datum));
    }
    TRY(keel_world_flush(world));
    end("use");
    NEED(keel_component_list(world, entity, listed, count) == count + 1);
    size_t walked = 0;
    for (keel_entity each = KEEL_NO_ENTITY; (each = keel_entity_next(world, each)).bits;)
        walked++;
    NEED(walked == count + 1);
    end("list");
    TRY(keel_world_save(world, "street.keel"));
    TRY(keel_world_load(world, "street.keel", NULL));
    end("save");
    TRY(keel_entity_despawn(world, entity));
}

static void sweep_snapshots(void)
{
    static keel_snapshot *snapshots[MANY];
    KEEL_SPAWN(world, KEEL_VALUE(Age, 1));
    EACH(i) TRY(keel_snapshot_take(snapshots[i] = keel_snapshot_create(&memory.allocator), world));
    end("make");
    EACH(i) TRY(keel_snapshot_restore(snapshots[i], world));
    end("use");
    EACH(i) keel_snapshot_destroy(snapshots[i]);
}

static void sweep_grid_points(void)
{
    static double points[MANY][2];
    keel_grid *grid = keel_grid_create(
        KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1, .allocator = &memory.allocator));
    EACH(i) points[i][0] = points[i][1] = 1000.0 * (double)i;
    TRY(keel_grid_build(grid, world,
                        KEEL_DESC(keel_grid_points_desc, .doubles = points[0], .count = count)));
    end("make");
    EACH(i)
    {
        uint32_t found;
        size_t total;
        TRY(keel_grid_find(grid, points[i], 1, KEEL_GRID_NONE, &found, 1, &total));
        NEED(total == 1);
    }
    end("use");
    keel_grid_destroy(grid);
}

/* The points start in one crowd, and then spread out. */
static void sweep_moving_points(void)
{
    keel_grid *grid = keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1,
                                                 .movable = true, .allocator = &memory.allocator));
    EACH(i) TRY(keel_grid_move(grid, (uint32_t)i, (double[]){0, 0}));
    end("make");
    EACH(i)
    {
        double to[2] = {10.0 * (double)(i + 1), 10.0 * (double)i};
        size_t total;
        TRY(keel_grid_move(grid, (uint32_t)i, to));
        TRY(keel_grid_find(grid, to, 1, KEEL_GRID_NONE, NULL, 0, &total));
        NEED(total == 1);
    }
    end("use");
    EACH(i) TRY(keel_grid_move(grid, (uint32_t)i, NULL));
    keel_grid_destroy(grid);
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
    end("make");
    for (int run = 0; run < 5; run++)
        TRY(keel_workload_run(frame));
    end("use");
    depopulate();
    TRY(keel_workload_run(frame));
}

static void sweep_csv_rows(void)
{
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .path = "rows.csv"));
    EACH(i) TRY(KEEL_CSV_ROW(writer, KEEL_VALUE(Age, (Age)i)));
    TRY(keel_csv_writer_close(writer));
    end("make");
    TRY(keel_csv_load(world, KEEL_KIND_OF(Person),
                      KEEL_DESC(keel_csv_load_desc, .path = "rows.csv"), NULL));
    NEED(keel_entity_count(world) == count);
    end("use");
}

static keel_status write_dose(void *user, const keel_ensemble_member *member)
{
    (void)user;
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Age, *KEEL_GET_UNIQUE(member->world, Dose)));
}

static void sweep_scenarios(void)
{
    static Dose doses[MANY];
    EACH(i) doses[i] = (Dose)i;
    keel_parameters *parameters = keel_parameters_create(
        KEEL_DESC(keel_parameters_desc, .defaults = &KEEL_VALUE(Dose), .default_count = 1,
                  .settings = &(keel_setting){KEEL_TYPE(Dose), .count = count, .values = doses},
                  .setting_count = 1, .checks = &KEEL_BETWEEN(Dose, 0, MANY), .check_count = 1,
                  .allocator = &memory.allocator));
    NEED(parameters);
    end("make");
    const keel_csv_writer_desc *table = KEEL_DESC(keel_csv_writer_desc, .path = "rows.csv");
    TRY(keel_ensemble_run(KEEL_DESC(keel_ensemble_desc, .runs = 1, .run = write_dose,
                                    .start = world, .parameters = parameters, .tables = &table,
                                    .table_count = 1),
                          NULL));
    end("use");
    keel_parameters_destroy(parameters);
}

static void measure(const char *name, void (*sweep)(void))
{
    kind_name = name;
    for (count = FEW; count <= MANY; count *= 10) {
        NEED(world = KEEL_WORLD(.threads = 1, .allocator = &memory.allocator));
        TRY(keel_workload_run(frame = keel_workload_create(world, "frame")));
        end(NULL);
        sweep();
        end("remove");
        TRY(keel_world_trim(world));
        end("trim");
        TRY(keel_ctx_status(world));
        TRY(keel_world_destroy(world));
        NEED(memory.bytes == 0);
    }
}

int main(void)
{
    test_allocator_init(&memory);
    for (size_t i = 0; i < MANY; i++) {
        snprintf(names[i], sizeof names[i], "n%04zu", i);
        NEED(types[i] = keel_type_register(KEEL_DESC(
                 keel_type, .name = names[i], .size = sizeof(int32_t), .scalar = KEEL_SCALAR_I32)));
    }
    measure("entities", sweep_entities);
    measure("samples", sweep_samples);
    measure("weights", sweep_weights);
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
    measure("timers", sweep_timers);
    measure("passive-timers", sweep_passive_timers);
    measure("indexes,watches,tallies", sweep_properties);
    measure("censuses,tallied-despawns", sweep_books);
    measure("kinds", sweep_kinds);
    measure("trees", sweep_trees);
    measure("links", sweep_links);
    measure("names", sweep_names);
    measure("prefabs", sweep_prefabs);
    measure("reflection", sweep_reflection);
    measure("snapshots", sweep_snapshots);
    measure("grid-points", sweep_grid_points);
    measure("moving-points", sweep_moving_points);
    measure("archetypes", sweep_archetypes);
    measure("csv-rows", sweep_csv_rows);
    measure("scenarios", sweep_scenarios);
    return EXIT_SUCCESS;
}
