/* Nested fields, labels and visited handles in a world. */
#include "tests/faults/tape.h"
#include "tests/types/cart.h"
#include "tests/world/fixture.h"

#include <stdlib.h>

KEEL_KIND(Wagon, KEEL_DEFAULT(Cart), KEEL_DEFAULT(Gait));

static Gait gait_of(const Cart *cart)
{
    return cart->gait;
}

typedef Gait Pace;
KEEL_ENUM(Pace, ("slow")WALK, ("fast")TROT);
KEEL_DERIVED(Pace, gait_of, Cart);

static tape saved;

TEST(types_entities_and_components_are_listed_in_order)
{
    static const keel_type *all[KEEL_MAX_TYPES], *first[KEEL_MAX_TYPES];
    size_t count = keel_type_list(all, COUNT_OF(all));
    REQUIRE(count > 3 && count <= COUNT_OF(all));
    for (size_t i = 1; i < count; i++)
        CHECK(strcmp(all[i - 1]->name, all[i]->name) < 0);
    for (size_t room = count; room; room /= 3)
        CHECK(keel_type_list(first, room) == count &&
              memcmp((const void *)first, (const void *)all, room * sizeof(const keel_type *)) ==
                  0);

    keel_world *world = fixture_open(1);
    keel_entity made[3];
    fixture_spawn_apples(world, 3, made);
    keel_entity_despawn(world, made[1]);
    keel_entity_disable(world, made[0]);
    CHECK(keel_entity_next(world, KEEL_NO_ENTITY).bits == made[0].bits);
    CHECK(keel_entity_next(world, made[0]).bits == made[2].bits);
    CHECK(keel_entity_next(world, made[1]).bits == made[2].bits);
    CHECK(!keel_entity_next(world, made[2]).bits);
    CHECK(!keel_entity_next(world, (keel_entity){UINT32_MAX}).bits);
    KEEL_SET(world, made[2], Gait, TROT);
    KEEL_SET(world, made[2], Frozen);
    KEEL_SET(world, made[2], Berry, 1);
    KEEL_DELETE(world, made[2], Berry);
    KEEL_SET_UNIQUE(world, Weather, 3);
    CHECK(keel_component_list(world, made[2], all, 9) == 3 && all[0] == keel_type_find("Apple") &&
          all[1] == keel_type_find("Frozen") && all[2] == keel_type_find("Gait"));
    CHECK(keel_component_list(world, KEEL_NO_ENTITY, all, 9) == 1 &&
          all[0] == keel_type_find("Weather"));
    CHECK_NULL_FAILS(keel_component_list(world, made[1], all, 9), KEEL_ERROR_ENTITY, "");
    Gait gait = TROT;
    CHECK(keel_storage_get_default(world, KEEL_TYPE(Gait), &gait) == KEEL_OK && gait == WALK);
    keel_storage_set_default(world, KEEL_VALUE(Gait, BACK));
    CHECK(keel_storage_get_default(world, KEEL_TYPE(Gait), &gait) == KEEL_OK && gait == BACK);
    fixture_close(world);
}

static keel_status set_badly(void *user, keel_world *world)
{
    (void)user;
    CHECK_FAILS(keel_world_destroy(world), KEEL_ERROR_BUSY, "inside keel_world_try");
    CHECK(keel_world_load(world, "absent.keel", NULL) == KEEL_ERROR_IO);
    return keel_field_set(world, KEEL_NO_ENTITY, KEEL_TYPE(Cart), "dept", keel_datum_int(1));
}

TEST(the_failures_of_tried_calls_are_not_kept_and_an_earlier_one_is)
{
    keel_world *world = fixture_open(1);
    CHECK_FAILS(keel_world_try(world, set_badly, NULL), KEEL_ERROR_MISSING, "debt");
    CHECK_OK(keel_ctx_status(world));
    keel_ctx_fail(world, "the host's own");
    CHECK_FAILS(keel_world_try(world, set_badly, NULL), KEEL_ERROR_MISSING, "debt");
    CHECK_FAILS(keel_ctx_status(world), KEEL_ERROR_SYSTEM, "the host's own");
    fixture_close(world);
}

static void set_undeclared(keel_ctx *ctx)
{
    keel_entity cart = *(const keel_entity *)keel_ctx_user(ctx);
    CHECK_OK(keel_field_get(ctx, cart, KEEL_TYPE(Cart), "debt", &(keel_datum){0}));
    keel_field_set(ctx, cart, KEEL_TYPE(Cart), "debt", keel_datum_int(1));
}

TEST(a_field_is_got_and_set_like_its_component)
{
    keel_world *world = fixture_open(1);
    const keel_type *type = KEEL_TYPE(Cart);
    keel_entity cart = KEEL_SPAWN_KIND(world, Wagon), bare = KEEL_SPAWN(world);
    KEEL_SPAWN_KIND(world, Wagon);
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Wagon, KEEL_FIELD_KEY(Cart, m[1][2])));
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Wagon, KEEL_FIELD_KEY(Cart, wheels[1].hub)));
    CHECK_OK(keel_field_set(world, cart, type, "m[1][2]", keel_datum_int(7)));
    CHECK_OK(keel_field_set(world, cart, type, "wheels[1].hub.y", keel_datum_real(0.5)));
    CHECK_OK(keel_field_set(world, cart, type, "gait", keel_datum_text("trot")));
    const keel_query *queries[] = {
        KEEL_QUERY(Wagon, KEEL_FIELD_IS(Cart, m[1][2], 7)),
        KEEL_QUERY(Wagon, KEEL_FIELD_IS(Cart, wheels[1].hub, ((Vec2){0, 0.5F})))};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        CHECK_EQUAL(keel_query_index_level(world, queries[i]), KEEL_INDEX_FULL);
        CHECK_EQUAL(keel_query_count(world, queries[i]), 1);
    }
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Wagon, KEEL_FIELD_IS(Cart, m[1][1], 0))), 2);
    keel_datum datum = {0};
    CHECK_OK(keel_field_get(world, cart, KEEL_TYPE(Pace), "", &datum));
    CHECK(datum.kind == KEEL_DATUM_INT && datum.integer == TROT && datum.length == 4);
    CHECK_TEXT(datum.text, "fast");
    CHECK_FAILS(keel_field_get(world, bare, type, "debt", &datum), KEEL_ERROR_MISSING, "no 'Cart'");
    CHECK_FAILS(keel_field_get(world, bare, KEEL_TYPE(Pace), "", &datum), KEEL_ERROR_MISSING, "");
    CHECK_OK(keel_ctx_status(world));

    CHECK_FAILS(KEEL_RUN(world, set_undeclared, .user = &cart, .uses = KEEL_USES(KEEL_READS(Cart))),
                KEEL_ERROR_ACCESS, "Cart");
    CHECK_FAILS(keel_field_set(world, cart, KEEL_TYPE(Pace), "", datum), KEEL_ERROR_TYPE, "Pace");
    keel_datum pending = keel_datum_entity(KEEL_COMMAND_SPAWN(world));
    CHECK_FAILS(keel_field_set(world, cart, type, "driver", pending), KEEL_ERROR_ARGUMENT,
                "pending");
    CHECK_NULL_FAILS(KEEL_TALLY(world, "t", Wagon, KEEL_KEY(Gait), KEEL_FIELD_KEY(Cart, past[1])),
                     KEEL_ERROR_TYPE, "one element");
    fixture_close(world);
}

/* All rows set fields of one cart, so the last row's must stay. */
static void drive(keel_ctx *ctx)
{
    keel_entity cart = *(const keel_entity *)keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Apples, all, i) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", 1999 - 10 * all.apple[i]);
        keel_entity driver = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Berry, 0));
        keel_command_set_field(ctx, driver, KEEL_TYPE(Berry), "", keel_datum_int(all.apple[i]));
        KEEL_COMMAND_SET(ctx, all.entities[i], Wheel, .radius = 1);
        keel_command_set_field(ctx, all.entities[i], KEEL_TYPE(Wheel), "radius", keel_datum_int(2));
        keel_command_set_field(ctx, driver, KEEL_TYPE(Cart), "debt", keel_datum_int(1));
        keel_command_set_field(ctx, cart, KEEL_TYPE(Cart), "driver", keel_datum_entity(driver));
        keel_command_set_field(ctx, cart, KEEL_TYPE(Cart), "names[1]", keel_datum_text(name));
        keel_command_set_field(ctx, cart, KEEL_TYPE(Cart), "small[1][0]", keel_datum_int(9));
        keel_command_set_field(ctx, KEEL_NO_ENTITY, KEEL_TYPE(Weather), "", keel_datum_int(4));
    }
}

static void count_changed(keel_ctx *ctx)
{
    size_t *found = keel_ctx_user(ctx);
    *found = keel_query_count(ctx, KEEL_QUERY(Wagon, KEEL_FIELD_IS(Cart, small[1][0], 9))) +
             10 * keel_change_read(ctx, KEEL_TYPE(Cart)).count;
}

TEST(fields_set_by_command_give_the_serial_result)
{
    uint64_t hashes[9] = {0};
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_entity apples[200];
        fixture_spawn_apples(world, 200, apples);
        /* A flush batches the changes only of storages that were there before it. */
        keel_storage_reserve(world, KEEL_TYPE(Wheel), 200);
        keel_entity cart = KEEL_SPAWN_KIND(world, Wagon, KEEL_VALUE(Cart, .debt = 3));
        KEEL_SET_UNIQUE(world, Weather, 0);
        KEEL_INDEX(world, KEEL_INDEX_FULL, Wagon, KEEL_FIELD_KEY(Cart, small[1][0]));
        keel_change_watch(world, KEEL_TYPE(Cart));
        size_t found = 0;
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, drive, .split = KEEL_VIEW_OF(Apples), .grain = 16, .commands = true,
                    .user = &cart);
        keel_workload_add_flush(frame);
        KEEL_SYSTEM(frame, count_changed, .user = &found,
                    .uses =
                        KEEL_USES(KEEL_READS(Wagon), KEEL_READS(Cart), KEEL_READS_CHANGES(Cart)));
        CHECK_OK(keel_workload_run(frame));
        const Cart *now = KEEL_GET(world, cart, Cart);
        CHECK_EQUAL(found, 11);
        CHECK(KEEL_GET(world, apples[150], Wheel)->radius == 2);
        CHECK_TEXT(now->names[1], "9");
        CHECK(now->debt == 3 && VALUE_OF(world, now->driver, Berry) == 199);
        CHECK(!KEEL_HAS(world, now->driver, Cart) && *KEEL_GET_UNIQUE(world, Weather) == 4);
        keel_world_hash(world, &hashes[threads]);
        CHECK(hashes[threads] == hashes[1]);
        fixture_close(world);
    }
    keel_path path;
    CHECK(keel_path_find(keel_change_type(KEEL_TYPE(Cart)), "after.gait", &path) == KEEL_OK &&
          path.label_count == 3);
}

static bool has_bytes(const tape *all, const char *bytes, size_t size)
{
    for (size_t i = 0; i + size <= all->size; i++)
        if (memcmp(all->bytes + i, bytes, size) == 0)
            return true;
    return false;
}

/* Saves a type of that name and schema, and loads the file as a Gait or a Wheel. */
static keel_status load_as(keel_world *world, const keel_type *now, const char *name,
                           const keel_schema *schema, const keel_type *like, const void *value)
{
    keel_type old = *like;
    old.id = 0;
    old.name = name;
    old.schema = schema;
    keel_world *before = KEEL_WORLD(.threads = 1);
    keel_entity_spawn(before, &(keel_value){&old, value}, 1);
    CHECK_OK(keel_world_write(before, tape_write, tape_erase(&saved)));
    keel_world_destroy(before);
    const keel_upgrade_desc *upgrade =
        KEEL_DESC(keel_upgrade_desc, .renames = &(keel_rename){now, NULL, name}, .rename_count = 1);
    return keel_world_read(world, tape_read, tape_rewind(&saved),
                           KEEL_DESC(keel_load_desc, .upgrade = upgrade));
}

TEST(files_have_labels_and_old_ones_load)
{
    keel_world *world = fixture_open(1);
    const keel_type *gait = KEEL_TYPE(Gait), *wheel = KEEL_TYPE(Wheel);
    CHECK_OK(load_as(world, wheel, "Listed wheel", NULL, wheel, &(Wheel){{1, 2}, 3}));
    keel_entity entity = keel_entity_next(world, KEEL_NO_ENTITY);
    CHECK(keel_entity_count(world) == 1 && KEEL_GET(world, entity, Wheel)->hub.y == 2);
    CHECK_OK(load_as(world, gait, "Unlabelled", NULL, gait, &(Gait){TROT}));
    CHECK(VALUE_OF(world, entity, Gait) == TROT && !has_bytes(&saved, "labels", 6));

    keel_enum_label labels[] = {{"trot", 5}, {"gone", 0}};
    const keel_schema schema = {.labels = labels, .label_count = 2};
    CHECK_OK(load_as(world, gait, "Fewer", &schema, gait, &(Gait){WALK}));
    static const char section[] = "\6labels\1\0\0\0\53\0\0\0\0\0\0\0\5Fewer\2\0\0\0"
                                  "\4trot\5\0\0\0\0\0\0\0\4gone\0\0\0\0\0\0\0\0\5value";
    CHECK(has_bytes(&saved, section, sizeof section));
    labels[0].value = 4;
    CHECK_FAILS(load_as(world, gait, "Renumbered", &schema, gait, &(Gait){(Gait)4}),
                KEEL_ERROR_TYPE, "Gait.value has trot as 4, which is now 5");
    CHECK_EQUAL(VALUE_OF(world, entity, Gait), WALK);
    fixture_close(world);
}

typedef struct {
    Gait gait;
} Tows, Command;
KEEL_LINK(0, Tows, (Gait)gait);
KEEL_EVENT(Command, (Gait)gait);

TEST(links_and_timers_have_labels_too)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    keel_entity ends[] = {KEEL_SPAWN(world), KEEL_SPAWN(world)};
    KEEL_SET_LINK(world, ends[0], ends[1], Tows, TROT);
    KEEL_AFTER(world, ends[0], 1, Command, BACK);
    CHECK_OK(keel_world_write(world, tape_write, tape_erase(&saved)));
    CHECK(has_bytes(&saved, "\4Tows\3\0\0\0\4BACK", 14));
    CHECK(has_bytes(&saved, "\7Command\3\0\0\0\4BACK", 17));
    keel_world *other = KEEL_WORLD(.threads = 1);
    CHECK_OK(keel_world_read(other, tape_read, tape_rewind(&saved), NULL));
    KEEL_SET_LINK(other, ends[0], ends[1], Tows, WALK);
    keel_difference difference = {0};
    keel_world_diff(world, other, &difference);
    CHECK_CONTAINS(difference.text, "trot (5) in the first world and WALK (0)");
    CHECK_EQUAL(keel_component_list(world, ends[1], NULL, 0), 0);
    Tows tows;
    keel_storage_set_default(world, KEEL_VALUE(Tows, BACK));
    CHECK(keel_storage_get_default(world, KEEL_TYPE(Tows), &tows) == KEEL_OK && tows.gait == BACK);
    keel_datum first = {0};
    CHECK(keel_field_get(world, ends[0], KEEL_TYPE(Tows), "gait", &first) == KEEL_OK &&
          first.integer == TROT);
    CHECK_FAILS(keel_field_set(world, ends[0], KEEL_TYPE(Tows), "gait", first), KEEL_ERROR_TYPE,
                "its own functions");
    keel_world_destroy(world);
    keel_world_destroy(other);
}

typedef struct {
    Gait gait;
    float m[12][13];
} Sheet;
KEEL_COMPONENT(Sheet, (Gait)gait, m);
KEEL_KIND(Leaf, KEEL_DEFAULT(Sheet));

TEST(diffs_and_csv_use_labels_and_paths)
{
    keel_world *world = KEEL_WORLD(.threads = 1), *other = KEEL_WORLD(.threads = 1);
    static Sheet sheets[] = {{.gait = BACK, .m[1][12] = 1, .m[11][2] = 2}, {.gait = (Gait)-2}};
    keel_csv_writer *writer = keel_csv_writer_open(
        KEEL_DESC(keel_csv_writer_desc, .write = tape_write, .user = tape_erase(&saved)));
    keel_csv_write_rows(writer, 2, &KEEL_VALUE_AT(Sheet, sheets), 1);
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK(has_bytes(&saved, "gait,m[0][0],m[0][1],", 21) && has_bytes(&saved, "\nBACK,0", 7) &&
          has_bytes(&saved, "\n-2,0", 5));
    keel_csv_load_desc table = {sizeof table, .bytes = saved.bytes, .size = saved.size};
    CHECK_OK(keel_csv_load(world, KEEL_KIND_OF(Leaf), &table, NULL));
    keel_entity first = KEEL_SPAWN_KIND(other, Leaf, KEEL_VALUE_AT(Sheet, &sheets[0]));
    KEEL_SPAWN_KIND(other, Leaf, KEEL_VALUE_AT(Sheet, &sheets[1]));
    keel_difference difference;
    CHECK(keel_world_diff(world, other, &difference) == KEEL_OK && !difference.kind);
    KEEL_GET_MUTABLE(other, first, Sheet)->m[3][4] = 1;
    keel_world_diff(world, other, &difference);
    CHECK_CONTAINS(difference.text, "Sheet.m[3][4] of");
    KEEL_GET_MUTABLE(other, first, Sheet)->gait = (Gait)3;
    keel_world_diff(world, other, &difference);
    CHECK_CONTAINS(difference.text, "is BACK (-1) in the first world and 3 in the second");

    table = (keel_csv_load_desc){sizeof table, .bytes = "gait\nTROT\ncanter\n", .size = 17};
    CHECK_FAILS(keel_csv_load(world, KEEL_KIND_OF(Leaf), &table, NULL), KEEL_ERROR_FORMAT,
                "'canter' is none of BACK, WALK, trot");
    keel_world_destroy(world);
    keel_world_destroy(other);
}

/* It is aligned more than a queue is, and has handles in a field, in itself and on the heap. */
typedef struct {
    _Alignas(32) keel_entity leader;
    keel_entity deputy, *members;
} Squad;
typedef Squad Muster, Alarm;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_HOLDS_ENTITIES, Squad, leader);
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_HOLDS_ENTITIES, Muster);
KEEL_DECLARE(KEEL_ROLE_EVENT, KEEL_TYPE_HOLDS_ENTITIES, Alarm);

static atomic_int misaligned;

static void visit_squad(void *user, void *value, keel_entity_visit_fn visit, void *visitor)
{
    Squad *squad = value;
    misaligned += (uintptr_t)value % 32 != 0;
    visit(visitor, &squad->deputy);
    for (size_t i = 0; squad->members && i < 2; i++)
        visit(visitor, &squad->members[i]);
    (void)user;
}

static Squad make_squad(keel_entity first, keel_entity second)
{
    Squad squad = {.members = malloc(2 * sizeof first)};
    if (squad.members)
        memcpy(squad.members, (keel_entity[]){first, second}, 2 * sizeof first);
    return squad;
}

static void free_squad(KEEL_UNUSED_ void *user, void *value)
{
    free(((Squad *)value)->members);
}

static keel_status save_squad(KEEL_UNUSED_ void *user, const void *value, keel_write_fn write,
                              void *sink)
{
    return write(sink, ((const Squad *)value)->members, 2 * sizeof(keel_entity));
}

static keel_status load_squad(KEEL_UNUSED_ void *user, void *value, const void *bytes, size_t size)
{
    keel_entity members[2] = {{0}};
    memcpy(members, bytes, size < sizeof members ? size : sizeof members);
    *(Squad *)value = make_squad(members[0], members[1]);
    return KEEL_OK;
}

static void bind_squads(keel_world *world)
{
    const keel_hooks_desc *hooks =
        KEEL_DESC(keel_hooks_desc, .destroy = free_squad, .save = save_squad, .load = load_squad,
                  .visit_entities = visit_squad);
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Squad), hooks));
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Muster), hooks));
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Alarm),
                                    KEEL_DESC(keel_hooks_desc, .visit_entities = visit_squad)));
}

static void recruit(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Apples, all, i) {
        keel_entity recruit = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Berry, all.apple[i]));
        Squad squad = make_squad(all.entities[i], recruit);
        Squad muster = make_squad(all.entities[i], recruit);
        squad.leader = squad.deputy = recruit;
        keel_command_set(ctx, all.entities[i], KEEL_VALUE_AT(Squad, &squad));
        KEEL_EMIT(ctx, Muster, .members = muster.members);
        KEEL_AFTER(ctx, all.entities[i], 1, Alarm, .deputy = recruit);
    }
}

static bool is_recruit_of(keel_ctx *ctx, keel_entity recruit, keel_entity entity)
{
    return !keel_entity_is_pending(recruit) && KEEL_HAS(ctx, recruit, Berry) &&
           VALUE_OF(ctx, recruit, Berry) == VALUE_OF(ctx, entity, Apple);
}

static void count_musters(keel_ctx *ctx)
{
    keel_log log = keel_event_read(ctx, KEEL_TYPE(Muster));
    for (const Muster *next = log.values; log.count--; next++)
        *(size_t *)keel_ctx_user(ctx) += is_recruit_of(ctx, next->members[1], next->members[0]);
}

static void count_alarm(keel_ctx *ctx, keel_entity entity, const void *event, void *user)
{
    *(size_t *)user += is_recruit_of(ctx, ((const Alarm *)event)->deputy, entity);
}

TEST(the_flush_patches_the_handles_that_a_hook_visits)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_entity owners[100];
        size_t musters = 0, alarms = 0, squads = 0;
        fixture_spawn_apples(world, 100, owners);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, recruit, .split = KEEL_VIEW_OF(Apples), .grain = 40, .commands = true,
                    .uses = KEEL_USES(KEEL_EMITS(Muster)));
        keel_workload_add_flush(frame);
        KEEL_SYSTEM(frame, count_musters, .user = &musters,
                    .uses = KEEL_USES(KEEL_READS(Muster), KEEL_READS(Apple), KEEL_READS(Berry)));
        bind_squads(world);
        keel_timer_set_handler(world, KEEL_TYPE(Alarm), count_alarm, &alarms);
        CHECK_OK(keel_workload_run(frame));
        for (size_t i = 0; i < 100; i++) {
            const Squad *squad = KEEL_GET(world, owners[i], Squad);
            squads += is_recruit_of(world, squad->members[1], owners[i]) &&
                      squad->members[0].bits == owners[i].bits &&
                      squad->leader.bits == squad->members[1].bits &&
                      squad->deputy.bits == squad->leader.bits;
        }
        /* The first timer of the world's own opens a short path, which the second must not take. */
        for (int i = 0; i < 2; i++)
            KEEL_AFTER(world, owners[7], 1, Alarm,
                       .deputy = KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Berry, 7)));
        CHECK_OK(keel_world_flush(world));
        CHECK_OK(keel_driver_run_until(world, KEEL_DESC(keel_driver_desc), 2));
        CHECK(squads == 100 && musters == 100 && alarms == 102 && !misaligned);
        fixture_close(world);
    }
}

TEST(visited_handles_are_checked_unpacked_and_moved)
{
    keel_world *world = fixture_open(1), *other = KEEL_WORLD(.threads = 1);
    bind_squads(world);
    bind_squads(other);
    keel_entity stale = KEEL_COMMAND_SPAWN(world);
    keel_world_flush(world);
    keel_entity pair[] = {KEEL_SPAWN(world), KEEL_SPAWN(world)};
    Squad squad = make_squad(pair[0], stale);
    keel_value value = KEEL_VALUE_AT(Squad, &squad);
    CHECK_FAILS(keel_command_set(world, pair[0], value), KEEL_ERROR_ARGUMENT, "pending");
    CHECK_FAILS(keel_component_set(world, pair[0], value), KEEL_ERROR_ARGUMENT, "pending");
    CHECK_FAILS(keel_component_set_many(world, pair, 1, value), KEEL_ERROR_ARGUMENT, "pending");
    CHECK_NULL_FAILS(KEEL_SPAWN(world, value).bits, KEEL_ERROR_ARGUMENT, "pending");
    CHECK_FAILS(keel_storage_set_hooks(world, KEEL_TYPE(Link),
                                       KEEL_DESC(keel_hooks_desc, .visit_entities = visit_squad)),
                KEEL_ERROR_TYPE, "KEEL_TYPE_HOLDS_ENTITIES");
    squad.members[1] = pair[1];
    CHECK_OK(keel_component_set(world, pair[0], value));

    keel_unpacked copies = {0};
    keel_entity_pack(world, KEEL_DESC(keel_pack_desc, .entities = pair, .entity_count = 1),
                     tape_write, tape_erase(&saved));
    REQUIRE(keel_entity_unpack(world, saved.bytes, saved.size, NULL, &copies) == KEEL_OK);
    const keel_entity *members = KEEL_GET(world, copies.entities[0], Squad)->members;
    CHECK(members[0].bits == copies.entities[0].bits && !members[1].bits);
    keel_entity moved = keel_entity_move(world, pair[0], other);
    members = KEEL_GET(other, moved, Squad)->members;
    CHECK(moved.bits != pair[0].bits && members[0].bits == moved.bits && !members[1].bits);
    keel_world_destroy(other);
    fixture_close(world);
}
