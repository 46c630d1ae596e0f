/* A host that really opens and closes its plug-ins, which reload.sh has put in its folder. */
#define EDITION 0
#include "examples/reload-src/loader.h"
#include "tests/reload/game.h"
#include "tests/support/allocator.h"

#include <keel/keel.h>
#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <sys/mman.h>
#include <unistd.h>
#endif

game_log game;

typedef struct version {
    void *library;
    const game_plugin *plugin;
} version;

typedef struct host {
    test_allocator memory;
    version current, next;
    const char *next_path; /* Null to have no plug-in. */
    bool sets_up_with_current;
    keel_upgrade_desc upgrade;
    keel_world *worlds[2];
    size_t world_count;
    keel_snapshot *snapshot;
    const keel_type *late; /* The host first declares it in a reload that fails. */
    int ticks, places;
    keel_csv_writer *table; /* If it is set, each version keeps books in it. */
} host;

static void tick(keel_ctx *ctx)
{
    ++*(int *)keel_ctx_user(ctx);
}

static void count_place(void *user, keel_entity entity, const void *value)
{
    (void)entity, (void)value;
    ++*(int *)user;
}

static keel_status forget(void *user, const char *type, const char *field)
{
    (void)user, (void)type, (void)field;
    return KEEL_OK;
}

/* musl never unloads a library, and gives the used one again for the same file. So there each
 * opening gets a copy, as the manual tells hosts to do. */
static const char *unused_file(const char *path)
{
#if defined(__linux__) && !defined(__GLIBC__)
    static char name[32], bytes[1 << 20];
    static unsigned copies;
    FILE *file = fopen(path, "rb");
    if (!file)
        return path;
    size_t size = fread(bytes, 1, sizeof bytes, file);
    REQUIRE(size < sizeof bytes && fclose(file) == 0);
    if (copies)
        CHECK_EQUAL(remove(name), 0);
    snprintf(name, sizeof name, "./copy-%u.so", copies++);
    file = fopen(name, "wb");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return name;
#else
    return path;
#endif
}

static keel_status open_next(void *user, keel_load_desc *load)
{
    host *h = user;
    game.openings++;
    if (!h->next_path) {
        load->unknown = forget;
        return KEEL_OK;
    }
    h->next.library = library_open(unused_file(h->next_path));
    if (!h->next.library)
        return KEEL_ERROR_IO;
    h->next.plugin = library_find(h->next.library, "plugin");
    if (h->next.plugin->upgrade) {
        h->upgrade = *h->next.plugin->upgrade;
        h->upgrade.rename_count -= game.twist == TWIST_NO_RENAME;
        load->upgrade = &h->upgrade;
    }
    return KEEL_OK;
}

static void keep_books(keel_csv_writer *table, keel_world *world)
{
    const keel_type *orc = keel_type_find("Orc");
    keel_key old = keel_key_old((keel_key){keel_type_find("Health"), "points"});
    keel_tally *tallies[] = {
        keel_tally_create(world, "hurt", orc, &old, 1),
        keel_tally_create_from(world,
                               &(keel_tally_desc){0, "dead", KEEL_COUNTED_DESPAWNS, orc, NULL, 0}),
        keel_tally_create_from(world,
                               &(keel_tally_desc){0, "left", KEEL_COUNTED_MEMBERS, orc, NULL, 0})};
    CHECK_OK(keel_csv_write_tallies(
        table, world,
        KEEL_DESC(keel_csv_tallies_desc, .tallies = tallies, .tally_count = 3, .period = 0.25)));
}

static keel_status set_up(void *user, keel_world *world, size_t index)
{
    host *h = user;
    if (h->sets_up_with_current)
        CHECK_FAILS(keel_world_flush(h->worlds[index]), KEEL_ERROR_BUSY, "");
    if (game.twist == TWIST_SET_UP_FAILS)
        h->late = keel_type_register(&(keel_type){.name = "Late"});
    keel_workload *frame = keel_workload_create(world, "frame");
    if (!frame)
        return keel_error_status();
    KEEL_SYSTEM(frame, tick, .user = &h->ticks, .when.every = 2);
    keel_storage_set_hooks(world, KEEL_TYPE(Place),
                           &(keel_hooks_desc){.user = &h->places, .on_insert = count_place});
    if (h->sets_up_with_current)
        keel_timer_set_handler(world, keel_type_find("Alarm"), NULL, (void *)h->current.plugin);
    if (h->table)
        keep_books(h->table, world);
    return h->next.plugin && !h->sets_up_with_current ? h->next.plugin->set_up(world, frame)
                                                      : KEEL_OK;
}

static void close_version(version *closed)
{
    if (!closed->library)
        return;
    CHECK(library_close(closed->library));
#ifdef __GLIBC__
    char *inside = (char *)closed->plugin;
    CHECK_EQUAL(msync(inside - (uintptr_t)inside % (uintptr_t)getpagesize(), 1, MS_ASYNC), -1);
#elif defined(_WIN32)
    MEMORY_BASIC_INFORMATION pages;
    CHECK(VirtualQuery(closed->plugin, &pages, sizeof pages) && pages.State == MEM_FREE);
#else
    SKIP_PART("this C library may keep a closed library mapped");
#endif
    *closed = (version){0};
}

static keel_status reload(host *h, const char *path, game_twist twist)
{
    h->next_path = path;
    game.twist = twist;
    keel_status status =
        KEEL_RELOAD(.library = h->current.plugin, .open = open_next, .set_up = set_up, .user = h,
                    .worlds = h->worlds, .world_count = h->world_count, .snapshots = &h->snapshot,
                    .snapshot_count = h->snapshot != NULL);
    close_version(status == KEEL_OK ? &h->current : &h->next);
    if (status == KEEL_OK)
        h->current = h->next;
    h->next = (version){0};
    if (status != KEEL_OK)
        game.twist = TWIST_NONE;
    return status;
}

static void start(host *h, const char *path, size_t world_count)
{
    *h = (host){.world_count = world_count};
    game = (game_log){.twist = TWIST_NONE};
    test_allocator_init(&h->memory);
    for (size_t i = 0; i < world_count; i++)
        h->worlds[i] = KEEL_WORLD(.allocator = &h->memory.allocator, .threads = 1);
    REQUIRE(CHECK_OK(reload(h, path, TWIST_NONE)));
    for (size_t i = 0; i < world_count; i++)
        h->current.plugin->populate(h->worlds[i]);
}

static void take_snapshot(host *h)
{
    h->snapshot = keel_snapshot_create(&h->memory.allocator);
    CHECK_OK(keel_snapshot_take(h->snapshot, h->worlds[0]));
}

static void run(host *h)
{
    CHECK_OK(keel_workload_run(keel_workload_find(h->worlds[0], "frame")));
}

/* Reloads to no plug-in at all, which takes its types out for the next test. */
static void stop(host *h)
{
    CHECK_OK(reload(h, NULL, TWIST_NONE));
    CHECK(!keel_type_find("Health") && !keel_kind_find("Orc"));
    CHECK_EQUAL(*KEEL_GET(h->worlds[0], KEEL_SPAWN(h->worlds[0], KEEL_VALUE(Place, 3)), Zone), 3);
    run(h);
    keel_snapshot_destroy(h->snapshot);
    for (size_t i = 0; i < h->world_count; i++)
        CHECK_OK(keel_world_destroy(h->worlds[i]));
    CHECK_EQUAL(h->memory.bytes, 0);
    CHECK_EQUAL(game.alive, 0);
    CHECK_EQUAL(game.present, 0);
}

/* The next run and drive see just what was unseen when the world was populated. */
static void check_goes_on(host *h)
{
    int now = h->current.plugin->version;
    h->current.plugin->check(h->worlds[0]);
    game.modified_rows = game.changes = game.entered = game.fired[now] = game.runs[now] = 0;
    game.hits = game.change_sum = game.handled[now] = h->ticks = 0;
    run(h);
    CHECK_EQUAL(game.runs[now], 1);
    CHECK_EQUAL(game.modified_rows, 1);
    CHECK_EQUAL(game.changes, 1);
    CHECK_EQUAL(game.change_sum, 5 * 1000 + 500);
    CHECK_EQUAL(game.entered, 1);
    CHECK_EQUAL(game.hits, -20);
    CHECK_EQUAL(h->ticks, 0); /* It ran in the first run, and runs in every second. */
    CHECK_OK(keel_driver_run_until(h->worlds[0], NULL, 5.5));
    CHECK_EQUAL(game.fired[now], 100);
    CHECK_EQUAL(game.handled[now], 5 * 1000 + 500);
}

static keel_status add_text(void *text, const void *bytes, size_t size)
{
    strncat(text, bytes, size);
    return KEEL_OK;
}

TEST(a_table_of_tallies_goes_on_with_no_row_lost_or_repeated)
{
    host h;
    start(&h, "./one.so", 1);
    char text[1000] = "";
    h.table =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = add_text, .user = text));
    CHECK_OK(keel_world_flush(h.worlds[0]));
    keep_books(h.table, h.worlds[0]);
    CHECK_OK(keel_driver_run_until(h.worlds[0], NULL, 0));
    CHECK_OK(keel_component_set(h.worlds[0], game.orcs[7],
                                (keel_value){keel_type_find("Health"), NULL}));
    CHECK_OK(keel_entity_despawn(h.worlds[0], game.orcs[8]));
    CHECK(reload(&h, "./two.so", TWIST_CONVERTER_FAILS) != KEEL_OK);
    REQUIRE(CHECK_OK(reload(&h, "./two.so", TWIST_NONE)));
    CHECK_OK(keel_driver_run_until(h.worlds[0], NULL, 0.25));
    CHECK_OK(keel_csv_writer_close(h.table));
    h.table = NULL;
    CHECK_TEXT(text, "time,tally,old.Health.points,count\n0,dead,,0\n0,left,,70\n"
                     "0.25,hurt,7,1\n0.25,dead,,1\n0.25,left,,69\n");
    stop(&h);
}

TEST(the_next_version_takes_over_all_code_and_values)
{
    host h;
    start(&h, "./one.so", 2);
    const keel_type *old_health = keel_type_find("Health"), *bag = keel_type_find("Bag");
    const keel_kind *orc = keel_kind_find("Orc");
    int alive = game.alive;
    REQUIRE(CHECK_OK(reload(&h, "./two.so", TWIST_NONE)));
    CHECK_EQUAL(game.alive, alive);
    CHECK(game.cleanups[1] == 2 && game.cleanups[2] == 0);
    CHECK(game.removes[1] == 2 * GAME_ORCS && game.inserts[2] == 2 * GAME_ORCS);
    CHECK_EQUAL(h.places, 2 * GAME_ORCS);
    h.current.plugin->check(h.worlds[1]);
    check_goes_on(&h);
    CHECK(game.dropped_runs == 2 && game.added_runs == 1 && game.fired[1] == 0);
    keel_world *world = h.worlds[0];
    CHECK_OK(keel_driver_run_until(world, NULL, 7));
    CHECK_EQUAL(game.fired[2], 111);

    CHECK_EQUAL(*(const int *)keel_component_get(world, KEEL_NO_ENTITY, keel_type_find("Weather")),
                7);
    size_t members = 0;
    const keel_type *grouped[] = {bag, keel_type_find("Fuel"), NULL};
    CHECK_OK(keel_group_count(world, &(keel_group_desc){.owned = grouped}, &members));
    CHECK_EQUAL(members, GAME_ORCS / 2);
    keel_entity young =
        keel_kind_spawn(world, orc, &(keel_value){keel_type_find("Health"), (double[2]){0}}, 1);
    CHECK_EQUAL(*(const float *)keel_component_get(world, young, keel_type_find("Pace")), 20);
    CHECK_EQUAL(*KEEL_GET(world, KEEL_SPAWN_KIND(world, Marker), Zone), 202);
    CHECK(!keel_type_find("Speed") && !keel_type_find("Unused") && !keel_kind_find("Goblin"));
    CHECK_NULL_FAILS(keel_component_get(world, young, old_health), KEEL_ERROR_TYPE, "a reload has");
    keel_ctx_status(world);

    keel_memory memory; /* The system that went no longer holds the events back. */
    CHECK_OK(keel_storage_memory(world, keel_type_find("Hit"), &memory));
    CHECK_EQUAL(memory.logs.used, 0);
    stop(&h);
}

TEST(a_snapshot_follows_and_restores_in_the_next_version)
{
    host h;
    start(&h, "./one.so", 1);
    take_snapshot(&h);
    run(&h);
    CHECK_OK(keel_driver_run_until(h.worlds[0], NULL, 7));
    REQUIRE(CHECK_OK(reload(&h, "./two.so", TWIST_NONE)));
    REQUIRE(CHECK_OK(reload(&h, "./three.so", TWIST_NONE)));
    CHECK_OK(keel_entity_despawn(h.worlds[0], KEEL_SPAWN(h.worlds[0], KEEL_VALUE(Place, 1))));
    CHECK_OK(keel_snapshot_restore(h.snapshot, h.worlds[0]));
    check_goes_on(&h);
    stop(&h);
}

TEST(a_version_that_is_refused_changes_nothing)
{
    static const struct {
        game_twist twist;
        keel_status status;
        const char *message;
    } cases[] = {{TWIST_NO_RENAME, KEEL_ERROR_TYPE, "Health.armour"},
                 {TWIST_CONVERTER_FAILS, KEEL_ERROR_LIMIT, "too much fuel"},
                 {TWIST_SET_UP_FAILS, KEEL_ERROR_SYSTEM, "no licence"},
                 {TWIST_SET_UP_SPAWNS, KEEL_ERROR_CONFLICT, "no entity"},
                 {TWIST_BAD_SYSTEM, KEEL_ERROR_CONFLICT, "already has a system"},
                 {TWIST_CYCLE, KEEL_ERROR_CONFLICT, "observe"},
                 {TWIST_NO_DESTROY_HOOK, KEEL_ERROR_TYPE, "Sprite own something"},
                 {TWIST_CHANGES_PLACE, KEEL_ERROR_TYPE, "'Place', which the host"},
                 {TWIST_OPAQUE_GROWS, KEEL_ERROR_TYPE, "'Opaque' cannot be converted"},
                 {TWIST_OPAQUE_GOES, KEEL_ERROR_TYPE, "Opaque, which this program has no place"}};
    host h;
    start(&h, "./one.so", 2);
    take_snapshot(&h);
    const keel_world *world = h.worlds[0];
    const keel_type *health = keel_type_find("Health");
    int alive = game.alive;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK_FAILS(reload(&h, "./two.so", cases[i].twist), cases[i].status, cases[i].message);
        h.current.plugin->check(h.worlds[1]);
    }
    CHECK_FAILS(reload(&h, "./none.so", TWIST_NONE), KEEL_ERROR_IO, "none.so");
    h.sets_up_with_current = true;
    CHECK_FAILS(reload(&h, "./two.so", TWIST_NONE), KEEL_ERROR_CONFLICT, "the old version");
    h.sets_up_with_current = false;
    CHECK_FAILS(keel_ctx_status(h.worlds[0]), KEEL_ERROR_BUSY, "");
    CHECK(h.worlds[0] == world && keel_type_find("Health") == health && !keel_type_find("Pace"));
    CHECK(game.alive == alive && !game.cleanups[1] && !game.removes[1] && !game.inserts[2]);
    CHECK(keel_kind_find("Goblin") && keel_type_register(h.late));
    CHECK_EQUAL(((const Place *)keel_kind_find("Marker")->properties->default_value)->x, 1);
    check_goes_on(&h);
    CHECK_OK(keel_snapshot_restore(h.snapshot, h.worlds[0]));
    check_goes_on(&h);

    REQUIRE(CHECK_OK(reload(&h, "./two.so", TWIST_NONE)));
    CHECK_FAILS(reload(&h, "./one.so", TWIST_NONE), KEEL_ERROR_TYPE, "");
    h.current.plugin->check(h.worlds[1]);
    stop(&h);
}

static keel_status reload_inside(void *user, keel_world *world, size_t index)
{
    (void)world, (void)index;
    keel_world *other = user;
    return KEEL_RELOAD(.set_up = reload_inside, .worlds = &other, .world_count = 1);
}

TEST(only_worlds_and_snapshots_with_the_plug_in_must_be_listed)
{
    host h;
    start(&h, "./one.so", 2);
    keel_world *bystander = KEEL_WORLD(.threads = 1);
    keel_entity entity = KEEL_SPAWN(bystander, KEEL_VALUE(Place, 8));
    take_snapshot(&h);
    keel_snapshot *forgotten = h.snapshot;
    h.snapshot = NULL;
    CHECK_FAILS(reload(&h, "./two.so", TWIST_NONE), KEEL_ERROR_BUSY, "was not given");
    keel_snapshot_destroy(forgotten);
    h.world_count = 1;
    CHECK_FAILS(reload(&h, "./two.so", TWIST_NONE), KEEL_ERROR_BUSY, "was not given");
    h.world_count = 2;
    CHECK_FAILS(KEEL_RELOAD(.library = keel_version_text(), .set_up = set_up, .worlds = h.worlds,
                            .world_count = 2),
                KEEL_ERROR_ARGUMENT, "no copy of Keel");
    CHECK_FAILS(KEEL_RELOAD(.set_up = reload_inside, .user = bystander, .worlds = h.worlds,
                            .world_count = 2),
                KEEL_ERROR_BUSY, "another reload");
    keel_workload *frame = keel_workload_find(h.worlds[0], "frame");
    CHECK_OK(keel_system_set_enabled(frame, "observe", false));
    CHECK_OK(reload(&h, "./two.so", TWIST_NONE));
    run(&h);
    CHECK(game.runs[2] == 0 && game.added_runs == 1);
    CHECK_EQUAL(KEEL_GET(bystander, entity, Place)->x, 8);
    keel_world_destroy(bystander);
    stop(&h);
}

TEST(each_failed_allocation_leaves_the_old_version)
{
    host h;
    start(&h, "./one.so", 1);
    take_snapshot(&h);
    int alive = game.alive;
    long failures = 0;
    for (;; failures++) {
        test_allocator_fail(&h.memory, failures, true);
        keel_status status = reload(&h, "./two.so", TWIST_NONE);
        test_allocator_fail(&h.memory, -1, false);
        if (status == KEEL_OK)
            break;
        REQUIRE(CHECK_EQUAL(status, KEEL_ERROR_MEMORY) && CHECK_EQUAL(game.alive, alive));
        if (failures % 16 == 0)
            h.current.plugin->check(h.worlds[0]);
    }
    CHECK(failures > 100);
    check_goes_on(&h);
    CHECK_OK(keel_snapshot_restore(h.snapshot, h.worlds[0]));
    check_goes_on(&h);
    stop(&h);
}

TEST(many_reloads_use_up_neither_ids_nor_memory)
{
    host h;
    start(&h, "./one.so", 1);
    const char *paths[] = {"./two.so", "./three.so"};
    long bytes = 0;
    const keel_type *health = NULL;
    for (int i = 0; i < 20; i++) {
        REQUIRE(CHECK_OK(reload(&h, paths[i % 2], TWIST_NONE)));
        CHECK(i < 2 || (h.memory.bytes == bytes && keel_type_find("Health") == health));
        bytes = h.memory.bytes;
        health = keel_type_find("Health");
    }
    for (int i = 0; i * GAME_MANY_TYPES < KEEL_MAX_TYPES + GAME_MANY_TYPES; i++)
        REQUIRE(CHECK_OK(reload(&h, paths[i % 2], TWIST_MANY_TYPES)));
    check_goes_on(&h);
    stop(&h);
    CHECK(keel_type_list(NULL, 0) < 20);
}

/* ---- A world of the host's alone, which churns, and has a local system ---- */

typedef Place Drift;
KEEL_COMPONENT(Drift, x);
KEEL_VIEW(Drifting, KEEL_WRITE(Place, place), KEEL_READ(Drift, drift));
KEEL_VIEW(Moved, KEEL_MODIFIED(Place), KEEL_READ(Place, place));

static void churn(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Drifting, chunk, i) {
        chunk.place[i].x += chunk.drift[i].x;
        if (chunk.place[i].x > 40) {
            keel_command_despawn(ctx, chunk.entities[i]);
            KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Place, 0), KEEL_VALUE(Drift, (float)(1 + i % 7)));
        }
    }
}

static void draw(keel_ctx *ctx)
{
    long *seen = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Moved, chunk, i)
        *seen += 1 + (long)chunk.place[i].x;
    *seen += 1000 * (long)keel_storage_read_removed(ctx, KEEL_TYPE(Drift)).count;
}

static keel_status set_up_churn(void *seen, keel_world *world, size_t index)
{
    (void)index;
    keel_storage_track(world, KEEL_TYPE(Place), KEEL_TRACK_CHANGED);
    KEEL_SYSTEM(keel_workload_create(world, "frame"), churn, .view = KEEL_VIEW_OF(Drifting),
                .commands = true);
    return KEEL_SYSTEM(keel_workload_create_local(world, "screen"), draw, .user = seen,
                       .view = KEEL_VIEW_OF(Moved), .uses = KEEL_USES(KEEL_READS_REMOVED(Drift)));
}

static keel_status sum_bytes(void *sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *(uint64_t *)sum = *(uint64_t *)sum * 31 + ((const unsigned char *)bytes)[i];
    return KEEL_OK;
}

static uint64_t churn_and_save(bool reloads, long *seen)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    CHECK_OK(set_up_churn(seen, world, 0));
    keel_entity root = KEEL_SPAWN(world, KEEL_VALUE(Place, 0));
    CHECK_OK(keel_entity_set_name(world, root, "root"));
    for (int i = 0; i < 600; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Place, (float)(i % 40)));
        if (i % 3)
            KEEL_SET(world, entity, Drift, (float)(1 + i % 5));
        if (i % 50 == 0)
            CHECK_OK(keel_entity_attach(world, entity, root));
    }
    for (int frame = 0; frame < 60; frame++) {
        CHECK_OK(keel_workload_run(keel_workload_find(world, "frame")));
        if (reloads && frame % 7 == 3)
            CHECK_OK(KEEL_RELOAD(.set_up = set_up_churn, .user = seen, .worlds = &world,
                                 .world_count = 1));
        if (frame % 2)
            CHECK_OK(keel_workload_run(keel_workload_find(world, "screen")));
    }
    uint64_t sum = 0;
    CHECK_OK(keel_world_write(world, sum_bytes, &sum));
    CHECK_OK(keel_world_destroy(world));
    return sum;
}

TEST(a_reload_of_the_same_code_changes_no_later_result)
{
    long seen = 0, seen_with_reloads = 0;
    CHECK_EQUAL(churn_and_save(true, &seen_with_reloads), churn_and_save(false, &seen));
    CHECK(seen > 0 && seen_with_reloads == seen);
}

#ifdef WITH_CXX
TEST(a_cxx_plug_in_keeps_its_objects)
{
    host h;
    start(&h, "./one++.so", 1);
    take_snapshot(&h);
    REQUIRE(CHECK_OK(reload(&h, "./two++.so", TWIST_NONE)));
    h.current.plugin->check(h.worlds[0]);
    CHECK_OK(keel_snapshot_restore(h.snapshot, h.worlds[0]));
    h.current.plugin->check(h.worlds[0]);
    run(&h);
    CHECK_EQUAL(game.runs[2], GAME_ORCS);
    stop(&h);
}
#endif
