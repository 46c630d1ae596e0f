/* A type's own hooks: values that point into themselves, on every path that moves a value. */
#include "tests/faults/tape.h"
#include "tests/storage/pins.h"
#include "tests/world/fixture.h"

#include <stdlib.h>

KEEL_VIEW(Pinned, KEEL_READ(Apple, apple), KEEL_READ(Pin, pin), KEEL_READ(Wide, wide));
KEEL_VIEW(Mailed, KEEL_READ(Apple, apple), KEEL_INBOX(Letter, mail));
KEEL_KIND(Post, KEEL_DEFAULT(Wide), KEEL_DEFAULT(Pin));

/* Ends a chapter of the story if a call fails. */
#define STEP(call)                  \
    do {                            \
        keel_status ended = (call); \
        if (ended != KEEL_OK)       \
            return ended;           \
    } while (0)

/* For any thread. */
#define EXPECT(condition) ((condition) ? (void)0 : (void)atomic_fetch_add(&pin_faults, 1))

enum {
    FEW = 6
};

/* An entity that has an Apple has that number in its Pin, and as the key of its Wide. */
static struct {
    int32_t size;
    bool is_loaded; /* Files keep only the fields of a Wide. */
    keel_entity first, prefab;
    atomic_long letters, deletions;
} story;

static tape saved;

static keel_status hand_in(keel_status status, void *value)
{
    pin_settle(value, status == KEEL_OK);
    return status;
}

static keel_status audit(keel_world *world)
{
    keel_column apples = keel_storage_column(world, KEEL_TYPE(Apple));
    for (size_t row = 0; row < apples.count; row++) {
        Apple number = ((const Apple *)apples.values)[row];
        const Wide *wide = KEEL_GET(world, apples.entities[row], Wide);
        EXPECT(pin_number(KEEL_GET(world, apples.entities[row], Pin)) == number);
        EXPECT(wide && wide->key == number && !keel_entity_is_pending(wide->other));
        EXPECT(pin_number(wide) == number || (story.is_loaded && pin_number(wide) == PIN_DEFAULT));
    }
    return keel_ctx_status(world);
}

static keel_entity spawn(keel_ctx *ctx, int32_t number, keel_entity other,
                         keel_entity (*how)(keel_ctx *, const keel_value *, size_t))
{
    Pin pin;
    Wide wide;
    const keel_value values[] = {KEEL_VALUE_AT(Pin, pin_make(&pin, number)),
                                 KEEL_VALUE_AT(Wide, wide_make(&wide, number, other)),
                                 KEEL_VALUE_AT(Apple, &number), KEEL_VALUE(Berry, 1)};
    keel_entity entity = how(ctx, values, number % 3 ? 3 : 4);
    pin_settle(&pin, entity.bits);
    pin_settle(&wide, entity.bits);
    return entity;
}

static int by_falling_number(void *user, const void *a, const void *b)
{
    (void)user;
    return pin_number(b) - pin_number(a);
}

static void see_pin(void *user, keel_entity entity, const void *value)
{
    (void)user, (void)entity;
    EXPECT(pin_number(value) != PIN_EMPTY);
}

static void take_lone(void *user, keel_entity entity, void *value)
{
    (void)entity;
    *(int32_t *)user += pin_number(value);
}

static keel_status populate(keel_world *world)
{
    STEP(keel_storage_set_hooks(
        world, KEEL_TYPE(Pin),
        KEEL_DESC(keel_hooks_desc, .on_insert = see_pin, .on_remove = see_pin)));
    STEP(keel_storage_track(world, KEEL_TYPE(Pin), KEEL_TRACK_CHANGED));
    story.first = spawn(world, 0, KEEL_NO_ENTITY, keel_entity_spawn);
    STEP(STATUS_OF(story.first.bits));
    for (int32_t number = 1; number < story.size; number++)
        STEP(STATUS_OF(spawn(world, number, story.first, keel_entity_spawn).bits));
    Pin pin;
    STEP(hand_in(keel_component_set(world, story.first, KEEL_VALUE_AT(Pin, pin_make(&pin, 0))),
                 &pin));
    STEP(KEEL_SET_UNIQUE(world, Hub));
    EXPECT(pin_number(KEEL_GET_UNIQUE(world, Hub)) == PIN_DEFAULT);
    STEP(hand_in(keel_component_set(world, KEEL_NO_ENTITY, KEEL_VALUE_AT(Hub, pin_make(&pin, 5))),
                 &pin));
    return KEEL_OK;
}

static keel_status use_lists(keel_world *world)
{
    Lone lones[FEW];
    keel_entity entities[FEW];
    const keel_value columns[] = {KEEL_VALUE_AT(Lone, lones), KEEL_VALUE(Pin), KEEL_VALUE(Cherry)};
    for (int round = 0; round < 2; round++) {
        for (int32_t i = 0; i < FEW; i++)
            pin_make(&lones[i], round * 10 + i);
        keel_status status = round ? keel_component_set_many(world, entities, FEW, columns[0])
                                   : keel_entity_spawn_many(world, FEW, columns, 3, entities);
        for (size_t i = 0; i < FEW; i++)
            pin_settle(&lones[i], status == KEEL_OK);
        STEP(status);
    }
    STEP(KEEL_REMOVE(world, entities[0], Lone, &lones[0]));
    EXPECT(pin_number(&lones[0]) == 10);
    pin_destroy(&lones[0]);
    STEP(KEEL_REMOVE(world, entities[0], Pin, &lones[0]));
    EXPECT(pin_number(&lones[0]) == PIN_DEFAULT);
    pin_destroy(&lones[0]);
    STEP(keel_component_delete_many(world, entities + 1, 2, KEEL_TYPE(Lone)));
    int32_t sum = 0;
    STEP(keel_storage_drain(world, KEEL_TYPE(Lone), take_lone, &sum));
    EXPECT(sum == 13 + 14 + 15);
    return keel_entity_despawn_many(world, entities, FEW);
}

static void churn(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Pinned, row, i) {
        Apple number = row.apple[i];
        Pin pin;
        Letter letter;
        EXPECT(pin_number(&row.pin[i]) == number && pin_number(&row.wide[i]) == number);
        wide_make(&letter, number, KEEL_NO_ENTITY);
        if (number % 5 == 1) {
            letter.other = spawn(ctx, number, KEEL_NO_ENTITY, keel_command_spawn);
            if (letter.other.bits)
                spawn(ctx, number + 1, letter.other, keel_command_spawn);
            keel_command_despawn(ctx, row.entities[i]);
        }
        /* It is skipped if the entity has died. */
        hand_in(keel_command_set(ctx, row.entities[i], KEEL_VALUE_AT(Pin, pin_make(&pin, number))),
                &pin);
        hand_in(keel_event_send(ctx, row.entities[i], KEEL_VALUE_AT(Letter, &letter)), &letter);
        keel_event_send(ctx, row.entities[i], KEEL_VALUE(Letter));
    }
}

static void read_mail(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Mailed, row, i) {
        EXPECT(row.mail[i].count == 2 && pin_number(row.mail[i].events) == row.apple[i] &&
               pin_number(row.mail[i].events + 1) == PIN_DEFAULT);
        story.letters += (long)row.mail[i].count;
    }
}

static void read_logs(keel_ctx *ctx)
{
    KEEL_EACH_EVENT(ctx, Letter, letter)
        EXPECT(pin_number(letter) == letter->key || pin_number(letter) == PIN_DEFAULT);
    KEEL_EACH_IN_LOG_(keel_storage_read_deleted(ctx, KEEL_TYPE(Wide)), Wide, wide)
    {
        EXPECT(pin_number(wide) == wide->key);
        story.deletions++;
    }
}

static keel_status run_frames(keel_world *world)
{
    keel_workload *frame = keel_workload_create(world, "frame");
    STEP(STATUS_OF(frame));
    KEEL_SYSTEM(frame, read_logs, .uses = KEEL_USES(KEEL_READS(Letter), KEEL_READS_DELETED(Wide)));
    KEEL_SYSTEM(frame, churn, .split = KEEL_VIEW_OF(Pinned), .grain = 40, .commands = true,
                .uses = KEEL_USES(KEEL_EMITS(Letter)));
    KEEL_SYSTEM(frame, read_mail, .split = KEEL_VIEW_OF(Mailed));
    for (int i = 0; i < (story.size > 100 ? 8 : 2); i++)
        STEP(keel_workload_run(frame));
    EXPECT(story.letters >= 4 * story.size && story.deletions >= story.size / 5);
    keel_finding finding;
    STEP(keel_workload_verify(frame, KEEL_DESC(keel_verify_desc, .shuffles = 1), &finding));
    EXPECT(!finding.step);
    return KEEL_OK;
}

static keel_status reorder(keel_world *world)
{
    STEP(keel_storage_sort(world, KEEL_TYPE(Pin), by_falling_number, NULL));
    STEP(keel_group_create(world, KEEL_GROUP(Wide, Berry)));
    STEP(KEEL_DELETE(world, story.first, Berry));
    /* A trim must leave the box of a waiting command alone. */
    STEP(STATUS_OF(spawn(world, 3, story.first, keel_command_spawn).bits));
    STEP(keel_world_trim(world));
    return keel_world_flush(world);
}

static keel_status use_prefabs(keel_world *world)
{
    Pin pins[2];
    story.prefab = KEEL_PREFAB_FROM(world, story.first, "pinned");
    STEP(STATUS_OF(story.prefab.bits));
    STEP(STATUS_OF(keel_entity_clone(world, story.first).bits));
    for (int queued = 0; queued < 2; queued++) {
        pin_make(&pins[1], 0);
        const keel_prefab_desc *desc =
            KEEL_PREFAB_DESC(.prefab = story.prefab, .value_count = 1,
                             .values = &KEEL_VALUE_AT(Pin, pin_make(pins, 0)));
        hand_in(hand_in(queued ? keel_command_instantiate_many(world, desc, 2, NULL)
                               : keel_prefab_instantiate_many(world, desc, 2, NULL),
                        &pins[0]),
                &pins[1]);
        STEP(keel_ctx_status(world));
    }
    return keel_world_flush(world);
}

static keel_status visit_clone(keel_world *world, keel_world *clone)
{
    STEP(audit(clone));
    keel_entity guest = spawn(clone, 9, KEEL_NO_ENTITY, keel_entity_spawn);
    STEP(STATUS_OF(guest.bits));
    KEEL_GET_MUTABLE(clone, guest, Wide)->other = guest;
    guest = keel_entity_move(clone, guest, world);
    STEP(STATUS_OF(guest.bits));
    EXPECT(KEEL_GET(world, guest, Wide)->other.bits == guest.bits);
    return audit(clone);
}

static keel_status roll_back(keel_world *world, keel_snapshot *snapshot)
{
    uint64_t before, after;
    STEP(keel_snapshot_take(snapshot, world));
    STEP(keel_snapshot_take(snapshot, world));
    STEP(keel_world_hash(world, &before));
    STEP(keel_entity_despawn(world, story.first));
    STEP(keel_snapshot_restore(snapshot, world));
    STEP(keel_world_hash(world, &after));
    EXPECT(before == after && pin_number(KEEL_GET_UNIQUE(world, Hub)) == 5);
    return KEEL_OK;
}

static keel_status copy_worlds(keel_world *world)
{
    keel_snapshot *snapshot = keel_snapshot_create(&fixture_memory.allocator);
    keel_status status = snapshot ? roll_back(world, snapshot) : KEEL_ERROR_MEMORY;
    keel_snapshot_destroy(snapshot);
    STEP(status);
    keel_world *clone = keel_world_clone(world, NULL);
    status = clone ? visit_clone(world, clone) : KEEL_ERROR_MEMORY;
    keel_world_destroy(clone);
    return status;
}

static keel_status use_files(keel_world *world)
{
    story.is_loaded = true;
    STEP(keel_entity_pack(world,
                          KEEL_DESC(keel_pack_desc, .entities = &story.first, .entity_count = 1),
                          tape_write, tape_erase(&saved)));
    STEP(keel_entity_unpack(world, saved.bytes, saved.size, NULL, NULL));
    static const char table[] = "Wide.key\n1\n2\n";
    STEP(keel_csv_load(world, KEEL_KIND_OF(Post),
                       KEEL_DESC(keel_csv_load_desc, .bytes = table, .size = sizeof table - 1),
                       NULL));
    if (story.size > 100) /* The tape is too short. */
        return KEEL_OK;
    STEP(keel_world_write(world, tape_write, tape_erase(&saved)));
    STEP(keel_world_read(world, tape_read, &saved, NULL));
    /* The world ends with this in its queue. */
    return STATUS_OF(spawn(world, 1, story.first, keel_command_spawn).bits);
}

/* Fails an allocation or a copy after this many, or neither if they are negative. Returns whether
 * it came to that. */
static bool tell(unsigned threads, int32_t size, long allocations, long copies)
{
    static keel_status (*const chapters[])(keel_world *) = {
        populate, use_lists, run_frames, reorder, use_prefabs, copy_worlds, use_files};
    keel_world *world = fixture_open_grouping(threads);
    memset(&story, 0, sizeof story);
    story.size = size;
    test_allocator_fail(&fixture_memory, allocations, false);
    pin_copies_left = copies;
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < COUNT_OF(chapters) && status == KEEL_OK; i++) {
        status = chapters[i](world);
        (void)keel_ctx_status(world);
        audit(world);
    }
    bool has_failed = fixture_memory.refused || (copies >= 0 && pin_copies_left < 0);
    if (!has_failed)
        CHECK_OK(status);
    fixture_close(world);
    pin_copies_left = -1;
    CHECK_EQUAL(atomic_exchange(&pin_faults, 0), 0);
    CHECK_EQUAL(atomic_exchange(&pins_alive, 0), 0);
    return has_failed;
}

TEST(a_value_that_points_into_itself_survives_every_way_of_moving_it)
{
    tell(1, 20, -1, -1);
    tell(3, 2200, -1, -1);
}

TEST(a_failed_allocation_or_copy_leaves_each_value_with_one_owner)
{
    long allocations = 0, copies = 0;
    while (tell(1, 3, allocations, -1))
        allocations++;
    while (tell(1, 3, -1, copies))
        copies += 3;
    CHECK(allocations > 200 && copies > 100);
}

static void answer(keel_ctx *ctx)
{
    const keel_type *type = keel_ctx_user(ctx);
    keel_log log = keel_event_read(ctx, type);
    for (int i = 0; i < 40 && log.count; i++) {
        Letter letter;
        hand_in(keel_event_emit(ctx, (keel_value){type, wide_make(&letter, i, KEEL_NO_ENTITY)}),
                &letter);
        CHECK_EQUAL(pin_number(log.values), 1);
    }
}

static void bury(keel_ctx *ctx)
{
    if (keel_storage_read_deleted(ctx, KEEL_TYPE(Lone)).count)
        KEEL_COMMAND_DELETE(ctx, story.first, Lone);
}

TEST(a_log_that_grows_while_it_is_read_leaves_its_reader_whole_values)
{
    keel_world *world = fixture_open(1);
    const keel_type *const types[] = {KEEL_TYPE(Letter), KEEL_TYPE(Secret)};
    for (size_t i = 0; i < 2; i++) {
        keel_workload *frame = keel_workload_create(world, types[i]->name);
        const keel_use uses[] = {{.kind = KEEL_USE_READ, .type = types[i]}, {0}};
        KEEL_SYSTEM(frame, answer, .user = (void *)types[i], .exclusive = true, .uses = uses);
        Letter letter;
        hand_in(
            keel_event_emit(world, (keel_value){types[i], wide_make(&letter, 1, KEEL_NO_ENTITY)}),
            &letter);
        if (i == 0)
            CHECK_OK(keel_workload_run(frame));
        else
            CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_BUSY, "'Secret' cannot be copied");
    }
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, bury, .exclusive = true, .uses = KEEL_USES(KEEL_READS_DELETED(Lone)));
    for (int i = 0; i < 2; i++) {
        Lone lone;
        story.first = KEEL_SPAWN(world, KEEL_VALUE_AT(Lone, pin_make(&lone, i)));
        pin_settle(&lone, true);
        if (i == 0)
            CHECK_OK(KEEL_DELETE(world, story.first, Lone));
    }
    CHECK_OK(keel_workload_run(frame));
    CHECK(!KEEL_HAS(world, story.first, Lone));
    fixture_close(world);
    CHECK_EQUAL(pin_faults, 0);
    CHECK_EQUAL(pins_alive, 0);
}

static keel_status register_as(const char *name, keel_role role, keel_hooks_desc hooks)
{
    hooks.struct_size = sizeof hooks;
    return STATUS_OF(keel_type_register(&(keel_type){.struct_size = sizeof(keel_type),
                                                     .role = role,
                                                     .name = name,
                                                     .size = sizeof(Pin),
                                                     .hooks = &hooks}));
}

TEST(what_would_move_or_copy_such_a_value_by_its_bytes_is_refused)
{
    CHECK_FAILS(register_as("Tie", KEEL_ROLE_LINK, lone_hooks), KEEL_ERROR_TYPE, "own nothing");
    CHECK_FAILS(register_as("Sum", KEEL_ROLE_REDUCTION, lone_hooks), KEEL_ERROR_TYPE, "move hook");
    CHECK_FAILS(register_as("Told", KEEL_ROLE_EVENT, (keel_hooks_desc){.on_insert = see_pin}),
                KEEL_ERROR_TYPE, "belong to one world");
    CHECK_OK(register_as("Twice", KEEL_ROLE_EVENT, lone_hooks));
    CHECK_OK(register_as("Twice", KEEL_ROLE_EVENT, (keel_hooks_desc){0}));
    CHECK_FAILS(register_as("Twice", KEEL_ROLE_EVENT, pin_hooks), KEEL_ERROR_TYPE, "in its hooks");

    keel_world *world = fixture_open(1);
    Lone lone;
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE_AT(Lone, pin_make(&lone, 1)));
    pin_settle(&lone, true);
    CHECK_FAILS(KEEL_SET(world, entity, Lone), KEEL_ERROR_TYPE, "'Lone' has no default");
    CHECK_FAILS(KEEL_COMMAND_SET(world, entity, Lone), KEEL_ERROR_TYPE, "no default");
    CHECK_FAILS(KEEL_EMIT(world, Secret), KEEL_ERROR_TYPE, "no default");
    CHECK_NULL_FAILS(KEEL_SPAWN(world, KEEL_VALUE(Lone)).bits, KEEL_ERROR_TYPE, "no default");
    CHECK_FAILS(keel_component_set_many(world, &entity, 1, KEEL_VALUE(Lone)), KEEL_ERROR_TYPE,
                "no default");
    CHECK_NULL_FAILS(keel_entity_clone(world, entity).bits, KEEL_ERROR_TYPE, "needs a copy hook");
    CHECK_FAILS(keel_storage_set_default(world, KEEL_VALUE(Pin)), KEEL_ERROR_TYPE, "move hook");
    CHECK_FAILS(keel_change_watch(world, KEEL_TYPE(Wide)), KEEL_ERROR_TYPE, "derived from it");
    CHECK_NULL_FAILS(KEEL_AFTER(world, entity, 1, Letter).bits[0], KEEL_ERROR_TYPE, "move hook");
    CHECK_FAILS(KEEL_RUN(world, bury, .uses = KEEL_USES(KEEL_READS_INBOX(Secret))), KEEL_ERROR_TYPE,
                "as one list");
    const keel_use sums[] = {{.kind = KEEL_USE_SUM, .type = KEEL_TYPE(Wide)}, {0}};
    CHECK_FAILS(KEEL_RUN(world, bury, .uses = sums), KEEL_ERROR_TYPE, "has a move hook");
    CHECK_FAILS(keel_storage_set_hooks(world, KEEL_TYPE(Apple), &lone_hooks), KEEL_ERROR_TYPE,
                "keel_type::hooks");
    CHECK_FAILS(
        keel_storage_set_hooks(world, KEEL_TYPE(Pin), &(keel_hooks_desc){.copy = pin_hooks.copy}),
        KEEL_ERROR_CONFLICT, "hooks of its own");
    fixture_close(world);
    CHECK_EQUAL(pin_faults, 0);
    CHECK_EQUAL(pins_alive, 0);
}

typedef int32_t Fuel, Alarm;
KEEL_COMPONENT(Fuel);
KEEL_EVENT(Alarm);

static void fill_up(void *user, void *value)
{
    *(int32_t *)value += *(const int32_t *)user;
}

static void ring(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)world, (void)entity;
    *(Alarm *)user = *(const Alarm *)event;
}

TEST(a_constructor_makes_the_default_also_of_a_type_that_was_declared_without_it)
{
    static int32_t full = 40;
    keel_world *world = fixture_open(1);
    CHECK_EQUAL(VALUE_OF(world, KEEL_SPAWN(world, KEEL_VALUE(Fuel)), Fuel), 0);
    keel_type types[] = {*KEEL_TYPE(Fuel), *KEEL_TYPE(Alarm)};
    const keel_hooks_desc *hooks = KEEL_DESC(keel_hooks_desc, .user = &full, .construct = fill_up);
    types[0].hooks = types[1].hooks = hooks;
    CHECK(keel_type_register(&types[0]) && keel_type_register(&types[1]));
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Fuel));
    CHECK_EQUAL(VALUE_OF(world, entity, Fuel), 40);
    Alarm rung = 0;
    keel_timer_set_handler(world, KEEL_TYPE(Alarm), ring, &rung);
    KEEL_AFTER(world, entity, 1, Alarm);
    CHECK_OK(keel_driver_run_until(world, NULL, 2));
    CHECK_EQUAL(rung, 40);
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Fuel, 7)));
    CHECK_OK(KEEL_SET(world, entity, Fuel));
    CHECK_EQUAL(VALUE_OF(world, entity, Fuel), 7);
    fixture_close(world);
}
