/* Which entities entered and left a view, and which died. */
#include "storage/turnover.h"
#include "system/system.h"
#include "tests/snapshot/tape.h"
#include "tests/world/fixture.h"

KEEL_VIEW(Thawed, KEEL_READ(Apple, apple), KEEL_WITHOUT(Frozen));

/* Entities as the decimal digits of their indices. */
static long digits_of(keel_log log)
{
    long digits = 0;
    for (size_t i = 0; i < log.count; i++)
        digits = 10 * digits + (long)(uint32_t)log.entities[i].bits;
    return digits;
}

#define CHECK_TURNOVER(cursor, View, entered, left)                                          \
    do {                                                                                     \
        keel_ctx *opened = keel_cursor_open(cursor);                                         \
        CHECK_EQUAL(digits_of(keel_view_read_entered(opened, KEEL_VIEW_OF(View))), entered); \
        CHECK_EQUAL(digits_of(keel_view_read_left(opened, KEEL_VIEW_OF(View))), left);       \
        CHECK_OK(keel_cursor_close(cursor));                                                 \
    } while (0)

/* `at[i]` has the index i. */
static keel_world *open_seven(keel_entity at[8])
{
    keel_world *world = fixture_open(1);
    fixture_spawn_apples(world, 7, at + 1);
    return world;
}

TEST(a_reader_sees_the_net_effect_of_every_cause_in_the_order_of_indices)
{
    keel_entity at[8];
    keel_world *world = open_seven(at);
    KEEL_SET(world, at[7], Frozen);
    keel_cursor *cursor = keel_cursor_create(world, "thaw", KEEL_USES(KEEL_REACTS_TO(Thawed)));
    CHECK_TURNOVER(cursor, Thawed, 123456, 0);
    CHECK_TURNOVER(cursor, Thawed, 0, 0);

    keel_entity_despawn(world, at[5]);
    keel_entity heir = KEEL_SPAWN(world, KEEL_VALUE(Apple));
    keel_entity_disable(world, at[4]);
    KEEL_COMMAND_SET(world, at[3], Frozen);
    KEEL_DELETE(world, at[2], Apple);
    KEEL_DELETE(world, at[7], Frozen);
    KEEL_DELETE(world, at[1], Apple);
    KEEL_SET(world, at[1], Apple, 9);
    keel_entity_despawn(world, KEEL_SPAWN(world, KEEL_VALUE(Apple)));
    keel_ctx *ctx = keel_cursor_open(cursor);
    CHECK_EQUAL(keel_view_read_entered(ctx, KEEL_VIEW_OF(Thawed)).entities[0].bits, heir.bits);
    CHECK_EQUAL(keel_view_read_left(ctx, KEEL_VIEW_OF(Thawed)).entities[3].bits, at[5].bits);
    keel_ctx_fail(ctx, "not now");
    CHECK_FAILS(keel_cursor_close(cursor), KEEL_ERROR_SYSTEM, "not now");
    CHECK_TURNOVER(cursor, Thawed, 57, 2345);

    keel_entity_enable(world, at[4]);
    CHECK_OK(keel_storage_clear(world, KEEL_TYPE(Frozen)));
    CHECK_TURNOVER(cursor, Thawed, 34, 0);
    fixture_close(world);
}

KEEL_VIEW(UnderBerries, KEEL_WITH(Apple), KEEL_PARENT(Berry, berry));
KEEL_VIEW(InWeather, KEEL_EITHER(KEEL_WITH(Berry), KEEL_WITH(Cherry)), KEEL_WITH(Weather));

TEST(parents_either_sets_and_uniques_decide_too)
{
    keel_entity at[8];
    keel_world *world = open_seven(at);
    keel_cursor *below =
        keel_cursor_create(world, "below", KEEL_USES(KEEL_REACTS_TO(UnderBerries)));
    keel_cursor *outside =
        keel_cursor_create(world, "outside", KEEL_USES(KEEL_REACTS_TO(InWeather)));
    keel_entity_attach(world, at[2], at[1]);
    keel_entity_attach(world, at[3], at[4]);
    KEEL_SET(world, at[6], Cherry, 0);
    CHECK_TURNOVER(below, UnderBerries, 0, 0);
    KEEL_SET(world, at[1], Berry, 0);
    CHECK_TURNOVER(below, UnderBerries, 2, 0);
    keel_entity_attach(world, at[2], at[4]);
    keel_entity_attach(world, at[3], at[1]);
    CHECK_TURNOVER(below, UnderBerries, 3, 2);
    CHECK_TURNOVER(outside, InWeather, 0, 0);
    KEEL_SET_UNIQUE(world, Weather, 0);
    CHECK_TURNOVER(outside, InWeather, 16, 0);
    KEEL_SET(world, at[6], Berry, 0);
    KEEL_DELETE(world, at[6], Cherry);
    KEEL_DELETE(world, at[1], Berry);
    CHECK_TURNOVER(outside, InWeather, 0, 1);
    fixture_close(world);
}

KEEL_LINK_TAG(0, Hunts);
KEEL_VIEW(Hunters, KEEL_WITH(Hunts));
KEEL_VIEW(BerryHunters, KEEL_WITH(Apple), KEEL_LINKED(Hunts, Berry, berry));

TEST(links_decide_too)
{
    keel_entity at[8];
    keel_world *world = open_seven(at);
    keel_cursor *any = keel_cursor_create(world, "any", KEEL_USES(KEEL_REACTS_TO(Hunters)));
    keel_cursor *some = keel_cursor_create(world, "some", KEEL_USES(KEEL_REACTS_TO(BerryHunters)));
    KEEL_SET(world, at[7], Berry, 0);
    CHECK_TURNOVER(any, Hunters, 0, 0);
    CHECK_OK(keel_link_set(world, at[1], at[7], KEEL_VALUE(Hunts)));
    CHECK_OK(keel_link_set(world, at[2], at[6], KEEL_VALUE(Hunts)));
    CHECK_OK(keel_link_set(world, at[2], at[7], KEEL_VALUE(Hunts)));
    CHECK_TURNOVER(any, Hunters, 12, 0);
    CHECK_TURNOVER(some, BerryHunters, 1, 0);
    keel_entity_despawn(world, at[6]);
    keel_entity_disable(world, at[1]);
    CHECK_TURNOVER(any, Hunters, 0, 1);
    CHECK_TURNOVER(some, BerryHunters, 2, 1);
    keel_entity_despawn(world, at[7]);
    CHECK_TURNOVER(any, Hunters, 0, 2);
    fixture_close(world);
}

static bool are_same_bytes(keel_world *a, keel_world *b)
{
    tape first = tape_of(a), second = tape_of(b);
    bool same = first.bytes.count && first.bytes.count == second.bytes.count &&
                memcmp(first.bytes.items, second.bytes.items, first.bytes.count) == 0;
    tape_release(&first);
    tape_release(&second);
    return same;
}

TEST(a_restore_takes_a_reader_back_and_tells_a_local_one_what_differs)
{
    keel_entity at[8];
    keel_world *world = open_seven(at);
    keel_cursor *shared = keel_cursor_create(world, "thaw", KEEL_USES(KEEL_REACTS_TO(Thawed)));
    keel_cursor *local = keel_cursor_create_local(world, "draw", KEEL_USES(KEEL_REACTS_TO(Thawed)));
    CHECK_TURNOVER(shared, Thawed, 1234567, 0);
    KEEL_SET(world, at[1], Frozen);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    tape saved = tape_of(world);
    keel_entity_despawn(world, at[2]);
    KEEL_DELETE(world, at[1], Frozen);
    CHECK_TURNOVER(shared, Thawed, 0, 2);
    CHECK_TURNOVER(local, Thawed, 134567, 0);

    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_TURNOVER(local, Thawed, 2, 1);
    keel_world *loaded = keel_world_create(NULL);
    CHECK_OK(tape_load(&saved, loaded, NULL));
    CHECK(are_same_bytes(world, loaded));
    CHECK_TURNOVER(shared, Thawed, 0, 1);
    CHECK_OK(keel_world_trim(loaded));
    KEEL_DELETE(loaded, at[3], Apple);
    keel_cursor *late = keel_cursor_create(loaded, "thaw", KEEL_USES(KEEL_REACTS_TO(Thawed)));
    CHECK_TURNOVER(late, Thawed, 0, 13);

    CHECK_OK(tape_load(&saved, world, NULL));
    CHECK_TURNOVER(local, Thawed, 234567, 234567);
    CHECK_TURNOVER(local, Thawed, 0, 0);
    CHECK_TURNOVER(shared, Thawed, 0, 1);
    keel_world_destroy(loaded);
    tape_release(&saved);
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
}

static long read_deaths(keel_cursor *cursor)
{
    long digits = digits_of(keel_entity_read_despawned(keel_cursor_open(cursor)));
    CHECK_OK(keel_cursor_close(cursor));
    return digits;
}

TEST(each_route_of_death_is_logged_in_its_order_and_a_restore_keeps_the_log_true)
{
    keel_entity at[8];
    keel_world *world = open_seven(at), *other = keel_world_create(NULL);
    keel_cursor *shared = keel_cursor_create(world, "graves", KEEL_USES(KEEL_READS_DESPAWNED));
    keel_cursor *local = keel_cursor_create_local(world, "fade", KEEL_USES(KEEL_READS_DESPAWNED));
    keel_entity_attach(world, at[2], at[1]);
    keel_entity_strip(world, at[7]);
    keel_command_despawn(world, at[7]);
    keel_entity_despawn_tree(world, at[1]);
    keel_entity_despawn_many(world, (keel_entity[]){at[4], at[3], at[4]}, 3);
    keel_entity_move(world, at[5], other);
    CHECK_EQUAL(read_deaths(shared), 214357);
    CHECK_EQUAL(read_deaths(local), 214357);
    CHECK_EQUAL(read_deaths(shared), 0);

    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_EQUAL((uint32_t)KEEL_SPAWN(world).bits, 7);
    keel_entity_despawn(world, at[6]);
    tape saved = tape_of(world);
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_EQUAL(read_deaths(shared), 0);
    CHECK_EQUAL(read_deaths(local), 7);

    CHECK_OK(tape_load(&saved, other, NULL));
    keel_entity_despawn(other, KEEL_SPAWN(other));
    CHECK_EQUAL(read_deaths(keel_cursor_create(other, "graves", KEEL_USES(KEEL_READS_DESPAWNED))),
                66);
    CHECK_NULL_FAILS(keel_entity_read_despawned(world).count, KEEL_ERROR_ACCESS,
                     "KEEL_READS_DESPAWNED");
    keel_world_destroy(other);
    tape_release(&saved);
    keel_snapshot_destroy(snapshot);
    fixture_close(world);
}

/* ---- In systems ---- */

enum {
    ORCHARD = 2000
};

/* Takes each entity's index to be below ORCHARD + 1. */
typedef struct mirror {
    keel_entity known[ORCHARD + 1];
    size_t faults;
} mirror;

static void follow(keel_ctx *ctx)
{
    mirror *copy = keel_ctx_user(ctx);
    keel_log left = keel_view_read_left(ctx, KEEL_VIEW_OF(Thawed));
    for (size_t i = 0; i < left.count; i++) {
        copy->faults += copy->known[(uint32_t)left.entities[i].bits].bits != left.entities[i].bits;
        copy->known[(uint32_t)left.entities[i].bits] = KEEL_NO_ENTITY;
    }
    keel_log entered = keel_view_read_entered(ctx, KEEL_VIEW_OF(Thawed));
    KEEL_EACH_OF(ctx, Thawed, entered.entities, entered.count, t, i) {
        copy->faults += copy->known[(uint32_t)t.entities[i].bits].bits != 0;
        copy->known[(uint32_t)t.entities[i].bits] = t.entities[i];
    }
    size_t count = 0;
    for (size_t i = 0; i <= ORCHARD; i++)
        count += copy->known[i].bits != 0;
    KEEL_EACH_ROW(ctx, Thawed, t, i)
        count -= copy->known[(uint32_t)t.entities[i].bits].bits == t.entities[i].bits;
    copy->faults += count + (keel_view_count(ctx, KEEL_VIEW_OF(Thawed)) < entered.count);
}

KEEL_VIEW(Orchard, KEEL_WRITE(Berry, dice), KEEL_INCLUDING(keel_disabled));

static void weather(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Orchard, o, i) {
        uint64_t seed = (uint64_t)o.dice[i], roll = test_random(&seed);
        o.dice[i] = (Berry)(roll >> 33);
        if (roll % 16 == 0) {
            keel_command_despawn(ctx, o.entities[i]);
            KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple), KEEL_VALUE(Berry, o.dice[i]));
        } else if (roll % 16 < 3) {
            (roll % 2 ? keel_command_disable : keel_command_enable)(ctx, o.entities[i]);
        } else if (roll % 16 == 3) {
            KEEL_COMMAND_SET(ctx, o.entities[i], Frozen);
        } else if (roll % 16 < 6) {
            KEEL_COMMAND_DELETE(ctx, o.entities[i], Frozen);
        }
    }
}

TEST(systems_that_run_often_or_seldom_mirror_a_view_on_any_threads)
{
    uint64_t hashes[2] = {0};
    for (unsigned way = 0; way < 2; way++) {
        static mirror often, seldom;
        often = seldom = (mirror){0};
        keel_world *world = fixture_open_grouping(way ? 3 : 1);
        for (int32_t i = 0; i < ORCHARD; i++)
            KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Berry, i));
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, weather, .split = KEEL_VIEW_OF(Orchard), .grain = 300, .commands = true);
        keel_system_desc desc = {sizeof desc, .user = &often,
                                 .uses = KEEL_USES(KEEL_REACTS_TO(Thawed))};
        CHECK_OK(keel_system_add(frame, "often", follow, &desc));
        for (unsigned run = 0; run < 32; run++) {
            if (run == 2)
                CHECK_OK(KEEL_SYSTEM(frame, follow, .user = &seldom, .uses = desc.uses,
                                     .when.every = 29));
            if (run == 9)
                CHECK_OK(keel_system_replace(frame, "often", follow, &desc));
            CHECK_OK(keel_workload_run(frame));
            const keel_channel *log =
                &keel_state_find(world->state, KEEL_TYPE(Apple))->turnover->log;
            CHECK(keel_channel_count(log) < 3 * ORCHARD);
        }
        CHECK_EQUAL(often.faults + seldom.faults, 0);
        CHECK_OK(keel_world_hash(world, &hashes[way]));
        CHECK_OK(keel_workload_destroy(frame));
        CHECK(!keel_state_find(world->state, KEEL_TYPE(Apple))->turnover);
        fixture_close(world);
    }
    CHECK_EQUAL(hashes[0], hashes[1]);
}

static bool has_arrivals(keel_ctx *ctx)
{
    return keel_view_read_entered(ctx, KEEL_VIEW_OF(Thawed)).count;
}

static size_t count_arrivals(keel_ctx *ctx)
{
    return keel_view_read_entered(ctx, KEEL_VIEW_OF(Thawed)).count;
}

static void greet(keel_ctx *ctx)
{
    keel_log entered = keel_view_read_entered(ctx, KEEL_VIEW_OF(Thawed));
    for (size_t i = keel_ctx_slice(ctx).begin; i < keel_ctx_slice(ctx).end; i++)
        KEEL_COMMAND_SET(ctx, entered.entities[i], Cherry, 1);
}

TEST(a_condition_can_wait_for_arrivals_and_slices_can_share_them_out)
{
    keel_world *world = fixture_open(3);
    keel_workload *frame = keel_workload_create(world, "frame");
    const keel_use *uses = KEEL_USES(KEEL_REACTS_TO(Thawed));
    KEEL_SYSTEM(frame, greet, .range_of = count_arrivals, .commands = true, .uses = uses,
                .when = {.test = has_arrivals, .uses = uses});
    for (size_t run = 0; run < 4; run++) {
        fixture_spawn_apples(world, run % 2 * 50, NULL);
        keel_finding finding;
        CHECK_OK(keel_workload_verify(frame, KEEL_DESC(keel_verify_desc, .runs = 2), &finding));
        CHECK(!finding.step);
        CHECK_OK(keel_workload_run(frame));
    }
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(frame, "greet", NULL, &counters));
    CHECK(counters.runs == 2 && counters.structural_changes == 100);
    fixture_close(world);
}

/* One change is struck from the log, so a reader that looked at every row would report it. */
TEST(a_steady_reader_looks_only_at_what_changed_and_allocates_nothing)
{
    keel_entity at[8];
    keel_world *world = open_seven(at);
    KEEL_SET(world, at[7], Frozen);
    keel_cursor *cursor = keel_cursor_create(world, "thaw", KEEL_USES(KEEL_REACTS_TO(Thawed)));
    CHECK_TURNOVER(cursor, Thawed, 123456, 0);
    keel_channel *log = &keel_state_find(world->state, KEEL_TYPE(Frozen))->turnover->log;
    KEEL_DELETE(world, at[7], Frozen);
    log->end--;
    long calls = 0;
    for (int i = 0; i < 400; i++) {
        calls = i == 2 ? fixture_memory.calls : calls;
        KEEL_SET(world, at[1], Frozen);
        CHECK_TURNOVER(cursor, Thawed, 0, 1);
        KEEL_DELETE(world, at[1], Frozen);
        CHECK_TURNOVER(cursor, Thawed, 1, 0);
    }
    CHECK_EQUAL(fixture_memory.calls, calls);
    fixture_close(world);
}

TEST(a_log_without_memory_costs_a_reader_time_and_loses_nothing)
{
    keel_entity at[8];
    keel_world *world = open_seven(at);
    keel_cursor *cursor = keel_cursor_create(world, "thaw", KEEL_USES(KEEL_REACTS_TO(Thawed)));
    CHECK_TURNOVER(cursor, Thawed, 1234567, 0);
    test_allocator_fail(&fixture_memory, 0, true);
    CHECK_OK(KEEL_DELETE(world, at[2], Apple));
    CHECK_NULL_FAILS(keel_cursor_open(cursor), KEEL_ERROR_MEMORY, "thaw");
    test_allocator_fail(&fixture_memory, -1, false);
    CHECK_TURNOVER(cursor, Thawed, 0, 2);
    fixture_close(world);
}

KEEL_VIEW(Struck, KEEL_WITH(Apple), KEEL_INBOX(Hit, hits));

TEST(reacting_needs_its_use_and_a_view_that_entities_stay_in)
{
    keel_world *world = fixture_open(1);
    CHECK_NULL_FAILS(keel_view_read_left(world, KEEL_VIEW_OF(Thawed)).count, KEEL_ERROR_ACCESS,
                     "KEEL_REACTS_TO(Thawed)");
    CHECK_FAILS(KEEL_RUN(world, greet, .view = KEEL_VIEW_OF(Thawed)), KEEL_ERROR_ACCESS,
                "KEEL_REACTS_TO(Thawed)");
    CHECK_NULL_FAILS(keel_cursor_create(world, "hits", KEEL_USES(KEEL_REACTS_TO(Struck))),
                     KEEL_ERROR_ARGUMENT, "required inbox");
    fixture_close(world);
}
