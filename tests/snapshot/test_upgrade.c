/* Loading what an earlier version of the program saved. */
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>
#include <math.h>
#include <stdio.h>

/* Two versions of one program. */
typedef struct {
    float x, y;
} Flat;
typedef struct {
    uint8_t id;
} Slot;
typedef struct {
    int16_t hp;
    Flat at;
    Slot slots[2];
    keel_entity foe;
} Body1;
typedef uint8_t Mood1; /* In hundredths. */
typedef struct {
    int8_t pitch;
} Ping1;
typedef uint16_t Score1;
KEEL_STRUCT(Flat, x, y);
KEEL_STRUCT(Slot, id);
KEEL_COMPONENT(Body1, hp, (Flat)at, (Slot)slots, foe);
KEEL_COMPONENT(Mood1);
KEEL_EVENT(Ping1, pitch);
KEEL_UNIQUE(Score1);
KEEL_TAG(Unit1);
typedef int8_t Bond1;
KEEL_LINK(0, Bond1);

typedef struct {
    double x, up;
} Wide;
typedef struct {
    uint16_t item;
} Pocket;
typedef struct {
    keel_entity foe;
    Wide place;
    Pocket pockets[2];
    int32_t health;
} Body2;
typedef struct {
    float share;
    bool glad;
} Mood2;
typedef struct {
    int64_t pitch, octave;
} Ping2;
typedef float Score2;
KEEL_STRUCT(Wide, x, up);
KEEL_STRUCT(Pocket, item);
KEEL_COMPONENT(Body2, foe, (Wide)place, (Pocket)pockets, health);
KEEL_COMPONENT(Mood2, share, glad);
KEEL_EVENT(Ping2, pitch, octave);
KEEL_UNIQUE(Score2);
KEEL_TAG(Unit2);
typedef struct {
    bool is_warm;
    int32_t strength;
} Bond2;
KEEL_LINK(0, Bond2, is_warm, strength);

static keel_status convert_mood(void *user, void *value, keel_old_value *old)
{
    (void)user;
    int hundredths = 0;
    KEEL_OLD_GET(old, "value", hundredths);
    *(Mood2 *)value = (Mood2){(float)hundredths / 100, hundredths > 50};
    return KEEL_OK;
}

static keel_status convert_ping(void *calls_left, void *value, keel_old_value *old)
{
    (void)old;
    Ping2 *ping = value;
    ping->octave = ping->pitch / 12;
    return calls_left && !(*(int *)calls_left)-- ? keel_error_set(KEEL_ERROR_SYSTEM, "off key")
                                                 : KEEL_OK;
}

/* It leaves other padding each time. */
static keel_status convert_bond(void *user, void *value, keel_old_value *old)
{
    (void)user, (void)old;
    static unsigned char padding;
    Bond2 *bond = value;
    bond->is_warm = bond->strength > 0;
    ((unsigned char *)value)[1] = ++padding;
    return KEEL_OK;
}

static const keel_rename renames[] = {
    {KEEL_TYPE(Body2), NULL, "Body1"}, {KEEL_TYPE(Mood2), NULL, "Mood1"},
    {KEEL_TYPE(Ping2), NULL, "Ping1"}, {KEEL_TYPE(Score2), NULL, "Score1"},
    {KEEL_TYPE(Unit2), NULL, "Unit1"}, {KEEL_TYPE(Body2), "health", "hp"},
    {KEEL_TYPE(Body2), "place", "at"}, {KEEL_TYPE(Body2), "place.up", "at.y"},
    {KEEL_TYPE(Body2), "foe", "h"},    {KEEL_TYPE(Body2), "pockets[].item", "slots[].id"},
    {KEEL_TYPE(Bond2), NULL, "Bond1"}, {KEEL_TYPE(Bond2), "strength", "value"}};
static const keel_converter converters[] = {{KEEL_TYPE(Mood2), convert_mood, false},
                                            {KEEL_TYPE(Ping2), convert_ping, false},
                                            {KEEL_TYPE(Bond2), convert_bond, false}};
static const keel_upgrade_desc upgrade = {0,          renames, sizeof renames / sizeof *renames,
                                          converters, 3,       NULL};

typedef struct version {
    bool is_new;
    const keel_type *unit, *body, *mood, *ping;
    const char *health;
} version;
static const version first = {
    false, KEEL_TYPE(Unit1), KEEL_TYPE(Body1), KEEL_TYPE(Mood1), KEEL_TYPE(Ping1), "hp"};
static const version second = {
    true, KEEL_TYPE(Unit2), KEEL_TYPE(Body2), KEEL_TYPE(Mood2), KEEL_TYPE(Ping2), "health"};

#define EITHER(program, old, new) ((program)->is_new ? (new) : (old))
#define MOOD(program, n) \
    EITHER(program, KEEL_VALUE(Mood1, (Mood1)(n)), KEEL_VALUE(Mood2, (float)(n) / 100, (n) > 50))
#define PING(program, n) \
    EITHER(program, KEEL_VALUE(Ping1, (int8_t)(n)), KEEL_VALUE(Ping2, (n), (n) / 12))

static keel_world *set_up(const version *program, const keel_allocator *allocator)
{
    keel_world *world = KEEL_WORLD(.threads = 1, .allocator = allocator);
    CHECK_OK(keel_change_watch(world, program->mood));
    const keel_key keys[] = {{program->mood, NULL}, {program->body, program->health}};
    CHECK(keel_tally_create(world, "moods", program->unit, keys, 2));
    return world;
}

/* Leaves something of each kind: rows, a unique, events, logs, timers, counts and a change. */
static keel_world *play(const version *program)
{
    keel_world *world = set_up(program, NULL);
    CHECK(keel_cursor_create(world, "reader",
                             KEEL_USES(KEEL_USE_(READ, program->ping),
                                       KEEL_USE_(DELETED, program->body),
                                       KEEL_USE_(READ, keel_change_type(program->mood)))));
    keel_entity units[4] = {{0}};
    for (int i = 0; i < 4; i++) {
        keel_entity foe = units[i / 2];
        units[i] = KEEL_SPAWN(
            world, ((keel_value){program->unit, NULL}), MOOD(program, 10),
            EITHER(program, KEEL_VALUE(Body1, (int16_t)(i - 2), {0.1F, -2}, {{7}, {200}}, foe),
                   KEEL_VALUE(Body2, foe, {0.1F, -2}, {{7}, {200}}, i - 2)));
        CHECK_OK(keel_component_set(world, units[i], MOOD(program, 30 * i)));
        CHECK_OK(keel_link_set(
            world, units[0], units[i],
            EITHER(program, KEEL_VALUE(Bond1, (Bond1)(i - 1)), KEEL_VALUE(Bond2, i > 1, i - 1))));
        CHECK_OK(keel_event_send(world, units[i], PING(program, -30 * i)));
        CHECK(keel_timer_post(world, units[i], i + 1, PING(program, 25 * i)).bits[0]);
    }
    CHECK_OK(
        keel_component_set(world, KEEL_NO_ENTITY,
                           EITHER(program, KEEL_VALUE(Score1, 65535), KEEL_VALUE(Score2, 65535))));
    CHECK_OK(keel_component_delete(world, units[3], program->body));
    CHECK_OK(keel_world_flush(world));
    keel_value later = MOOD(program, 99);
    memcpy(keel_component_get_mutable(world, units[1], program->mood), later.data,
           later.type->size);
    return world;
}

static tape saved_by(const version *program)
{
    keel_world *world = play(program);
    tape saved = tape_of(world);
    CHECK(saved.bytes.count);
    keel_world_destroy(world);
    return saved;
}

static keel_status load(tape *saved, keel_world *world, const keel_upgrade_desc *changes)
{
    return tape_load(saved, world, KEEL_DESC(keel_load_desc, .upgrade = changes));
}

TEST(an_upgraded_file_is_the_one_that_the_new_program_would_have_saved)
{
    tape old = saved_by(&first), new = saved_by(&second);
    keel_world *ready = set_up(&second, NULL), *bare = KEEL_WORLD();
    CHECK_OK(load(&old, ready, &upgrade));
    CHECK(tape_matches(&new, ready));
    CHECK_OK(load(&old, bare, &upgrade));
    CHECK(tape_matches(&new, bare));
    /* No converter runs on a value that is up to date. */
    keel_upgrade_desc failing = upgrade;
    failing.user = &(int){0};
    CHECK_OK(load(&new, ready, &failing));
    CHECK(tape_matches(&new, ready));
    keel_world_destroy(ready);
    keel_world_destroy(bare);
    tape_release(&old);
    tape_release(&new);
}

/* Takes from the one tally of a file what it counts and, for version 1, the description of its
 * keys. */
static tape as_version_saved(const tape *sealed, unsigned char number)
{
    static const char header[] = "\12properties\3\0\0";
    tape contents = tape_open(sealed);
    unsigned char *start = contents.bytes.items;
    unsigned char *section = tape_find(&contents, header, sizeof header);
    REQUIRE(section);
    unsigned char *size = section + sizeof header;
    unsigned char *counted = size + 8 + sizeof "moods" + 1, *keys = counted + 8;
    size_t cut = 1 + (number == 1 ? 4 + (size_t)keys[1] : 0);
    size[-4] = number;
    keel_parser in = keel_parser_of(size, 8);
    keel_copy_little(size, &(uint64_t){keel_parse_u64(&in) - cut}, 1, 8);
    memmove(counted, counted + 1, 8);
    memmove(keys, keys + cut, contents.bytes.count - cut - (size_t)(keys - start));
    tape older = tape_seal(KEEL_STREAM_WORLD, start, contents.bytes.count - cut);
    tape_release(&contents);
    return older;
}

TEST(a_tally_of_an_earlier_version_is_upgraded_if_the_world_has_it)
{
    tape described = saved_by(&first), new = saved_by(&second);
    for (unsigned char number = 1; number <= 2; number++) {
        tape old = as_version_saved(&described, number);
        keel_world *world = set_up(&second, NULL);
        CHECK_OK(load(&old, world, &upgrade));
        CHECK(tape_matches(&new, world));
        keel_world_destroy(world);
        tape_release(&old);
    }
    tape_release(&described);
    tape_release(&new);
}

static tape books_of(const version *program)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    const keel_key keys[] = {{keel_change_old_type(program->mood), NULL}, {program->mood, NULL}};
    CHECK(keel_tally_create(world, "swings", program->unit, keys, 2));
    CHECK(keel_tally_create_from(
        world, &(keel_tally_desc){0, "in", KEEL_COUNTED_SPAWNS, program->unit, NULL, 0}));
    CHECK(keel_tally_create_from(
        world, &(keel_tally_desc){0, "out", KEEL_COUNTED_DESPAWNS, program->unit, keys + 1, 1}));
    keel_entity unit = KEEL_SPAWN(world, ((keel_value){program->unit, NULL}), MOOD(program, 10));
    CHECK_OK(keel_component_set(world, unit, MOOD(program, 60)));
    CHECK_OK(keel_entity_despawn(world, unit));
    tape saved = tape_of(world);
    keel_world_destroy(world);
    return saved;
}

TEST(old_keys_and_tallies_of_spawns_and_despawns_are_upgraded)
{
    tape old = books_of(&first), new = books_of(&second);
    keel_world *world = KEEL_WORLD(.threads = 1);
    CHECK_OK(load(&old, world, &upgrade));
    CHECK(tape_matches(&new, world));
    keel_world_destroy(world);
    tape_release(&old);
    tape_release(&new);
}

TEST(a_refusal_at_any_point_leaves_the_world_as_it_was)
{
    tape old = saved_by(&first);
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world = set_up(&second, &memory.allocator);
    KEEL_SPAWN(world, KEEL_VALUE(Mood2, 0.5F, false));
    tape before = tape_of(world);
    keel_upgrade_desc changes = upgrade;
    for (int calls = 0; calls < 8; calls++) {
        changes.user = &(int){calls};
        CHECK_FAILS(load(&old, world, &changes), KEEL_ERROR_SYSTEM, "'Ping2' failed: off key");
    }
    changes.converter_count = 0;
    CHECK_FAILS(load(&old, world, &changes), KEEL_ERROR_TYPE, "Mood2.value");
    CHECK(tape_matches(&before, world));
    keel_status status = KEEL_ERROR_MEMORY;
    for (long successes = 0; status == KEEL_ERROR_MEMORY; successes++) {
        test_allocator_fail(&memory, successes, true);
        status = load(&old, world, &upgrade);
        test_allocator_fail(&memory, -1, false);
        CHECK(status == KEEL_OK || tape_matches(&before, world));
    }
    CHECK_OK(status);
    keel_world_destroy(world);
    CHECK_EQUAL(memory.bytes, 0);
    tape_release(&before);
    tape_release(&old);
}

static keel_status unpack_as(keel_value value, const keel_type *type,
                             keel_status (*convert)(void *, void *, keel_old_value *), void *result)
{
    keel_world *world = keel_world_create(NULL);
    keel_entity entity = KEEL_SPAWN(world, value);
    tape pack = {0};
    CHECK_OK(keel_entity_pack(world,
                              KEEL_DESC(keel_pack_desc, .entities = &entity, .entity_count = 1),
                              tape_write, &pack));
    keel_upgrade_desc changes = {0,
                                 &(keel_rename){type, NULL, value.type->name},
                                 1,
                                 &(keel_converter){type, convert, false},
                                 convert != NULL,
                                 NULL};
    keel_unpacked made;
    keel_status status =
        keel_entity_unpack(world, pack.bytes.items, pack.bytes.count,
                           KEEL_DESC(keel_unpack_desc, .upgrade = &changes), &made);
    if (status == KEEL_OK)
        memcpy(result, keel_component_get(world, made.entities[0], type), type->size);
    CHECK_EQUAL(keel_entity_count(world), 1 + (status == KEEL_OK));
    tape_release(&pack);
    keel_world_destroy(world);
    return status;
}

TEST(a_number_widens_only_to_a_scalar_that_holds_all_its_values)
{
    const struct {
        const char *name;
        keel_scalar scalar;
        const void *extreme;
        double value;
        const char *widens_to;
    } numbers[] = {
        {"b", KEEL_SCALAR_BOOL, &(bool){true}, 1, "b i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 "},
        {"i8", KEEL_SCALAR_I8, &(int8_t){INT8_MIN}, INT8_MIN, "i8 i16 i32 i64 f32 f64 "},
        {"i16", KEEL_SCALAR_I16, &(int16_t){INT16_MIN}, INT16_MIN, "i16 i32 i64 f32 f64 "},
        {"i32", KEEL_SCALAR_I32, &(int32_t){-INT32_MAX}, -INT32_MAX, "i32 i64 f64 "},
        {"i64", KEEL_SCALAR_I64, &(int64_t){-5}, -5, "i64 "},
        {"u8", KEEL_SCALAR_U8, &(uint8_t){255}, 255, "i16 i32 i64 u8 u16 u32 u64 f32 f64 "},
        {"u16", KEEL_SCALAR_U16, &(uint16_t){65535}, 65535, "i32 i64 u16 u32 u64 f32 f64 "},
        {"u32", KEEL_SCALAR_U32, &(uint32_t){UINT32_MAX}, UINT32_MAX, "i64 u32 u64 f64 "},
        {"u64", KEEL_SCALAR_U64, &(uint64_t){5}, 5, "u64 "},
        {"f32", KEEL_SCALAR_F32, &(float){-0.1F}, -0.1F, "f32 f64 "},
        {"f64", KEEL_SCALAR_F64, &(double){0.1}, 0.1, "f64 "}};
    enum {
        COUNT = sizeof numbers / sizeof *numbers
    };
    const keel_type *types[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        types[i] = keel_type_register(&(keel_type){.name = numbers[i].name,
                                                   .size = KEEL_SCALAR_SIZE(numbers[i].scalar),
                                                   .scalar = numbers[i].scalar});
    for (size_t from = 0; from < COUNT; from++) {
        char widened[64] = "";
        for (size_t to = 0; to < COUNT; to++) {
            uint64_t result = 0;
            keel_path path;
            keel_datum got = {0};
            if (unpack_as((keel_value){types[from], numbers[from].extreme}, types[to], NULL,
                          &result))
                continue;
            CHECK(!keel_path_find(types[to], "", &path) && !keel_path_read(&path, &result, &got));
            CHECK(numbers[from].value == (got.kind == KEEL_DATUM_REAL   ? got.real
                                          : got.kind == KEEL_DATUM_BOOL ? got.boolean
                                                                        : (double)got.integer));
            size_t used = strlen(widened);
            snprintf(widened + used, sizeof widened - used, "%s ", numbers[to].name);
        }
        CHECK_TEXT(widened, numbers[from].widens_to);
    }
}

typedef struct {
    char name[8];
    double marks[3];
    int64_t debt;
} Pupil1;
typedef struct {
    char name[4];
    int8_t last;
    float marks[2];
} Pupil2;
typedef struct {
    uint8_t bytes[3];
} Blob3;
KEEL_COMPONENT(Pupil1, name, marks, debt);
KEEL_COMPONENT(Pupil2, name, last, marks);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_PLAIN, Blob3);

static keel_status convert_pupil(void *user, void *value, keel_old_value *old)
{
    (void)user;
    Pupil2 *pupil = value;
    if (keel_old_value_count(old, "") == sizeof(Blob3))
        return KEEL_OLD_GET(old, "[2]", pupil->last);
    CHECK(keel_old_value_count(old, "marks[1]") == 2 && !keel_old_value_count(old, "marks[3]"));
    KEEL_OLD_GET(old, "name", pupil->name);
    KEEL_OLD_GET(old, "marks", pupil->marks);
    KEEL_OLD_GET(old, "marks[2]", pupil->last);
    return KEEL_OK;
}

static keel_status convert_pupil_to(Pupil1 old, Pupil2 *pupil)
{
    return unpack_as(KEEL_VALUE_AT(Pupil1, &old), KEEL_TYPE(Pupil2), convert_pupil, pupil);
}

TEST(a_converter_reads_by_path_and_cannot_lose_a_value_by_ignoring_a_failure)
{
    Pupil2 pupil = {0};
    CHECK_OK(convert_pupil_to((Pupil1){"Ada", {0.1, 2, -128}, 0}, &pupil));
    CHECK(!strcmp(pupil.name, "Ada") && pupil.marks[0] == 0.1F && pupil.last == -128);
    CHECK_FAILS(convert_pupil_to((Pupil1){"Grace", {0}, 0}, &pupil), KEEL_ERROR_LIMIT,
                "Pupil1.name");
    CHECK_FAILS(convert_pupil_to((Pupil1){"", {1e39}, 0}, &pupil), KEEL_ERROR_LIMIT,
                "Pupil1.marks");
    const double unfit[] = {128, -129, 0.5, NAN, 1e30};
    for (size_t i = 0; i < sizeof unfit / sizeof *unfit; i++)
        CHECK_FAILS(convert_pupil_to((Pupil1){"", {0, 0, unfit[i]}, 0}, &pupil), KEEL_ERROR_LIMIT,
                    "marks[2]");
    CHECK_FAILS(unpack_as(KEEL_VALUE(Pupil1), KEEL_TYPE(Mood2), convert_mood, &pupil),
                KEEL_ERROR_MISSING, "Pupil1 has no 'value'");
    CHECK_OK(unpack_as(KEEL_VALUE(Blob3, {1, 2, 3}), KEEL_TYPE(Pupil2), convert_pupil, &pupil));
    CHECK_EQUAL(pupil.last, 3);
}

typedef uint8_t Gait1;
typedef uint8_t Gait2;
enum {
    OLD_TROT,
    NEW_TROT
};
KEEL_ENUM(Gait1, ("trot")OLD_TROT);
KEEL_ENUM(Gait2, ("trot")NEW_TROT);
KEEL_COMPONENT(Gait1);
KEEL_COMPONENT(Gait2);

static keel_status let_go(void *user, const char *type, const char *field)
{
    (void)user, (void)field;
    CHECK_TEXT(type, "Ping0");
    return KEEL_OK;
}

static keel_status renumber(void *user, void *gait, keel_old_value *old)
{
    (void)user, (void)old;
    ++*(Gait2 *)gait;
    return KEEL_OK;
}

TEST(a_renumbered_enum_needs_a_converter_that_always_runs_and_unknown_timers_can_go)
{
    keel_world *world = KEEL_WORLD();
    keel_entity horse = KEEL_SPAWN(world, KEEL_VALUE(Gait1, OLD_TROT));
    KEEL_AFTER(world, horse, 1, Ping1, 1);
    KEEL_AFTER(world, horse, 2, Ping2, 1, 0);
    tape saved = tape_of(world), contents = tape_open(&saved);
    CHECK(tape_patch(&contents, "Ping1", "Ping0", 5));
    tape old = tape_seal(KEEL_STREAM_WORLD, contents.bytes.items, contents.bytes.count);
    keel_converter converter = {KEEL_TYPE(Gait2), renumber, false};
    const keel_upgrade_desc changes = {
        0, &(keel_rename){KEEL_TYPE(Gait2), NULL, "Gait1"}, 1, &converter, 1, NULL};
    const keel_load_desc lenient = {sizeof lenient, let_go, NULL, &changes, false};
    CHECK_FAILS(tape_load(&old, world, &lenient), KEEL_ERROR_TYPE, "trot as 0, which is now 1");
    converter.always = true;
    CHECK_OK(tape_load(&old, world, &lenient));
    CHECK(KEEL_HAS(world, horse, Gait2) && *KEEL_GET(world, horse, Gait2) == NEW_TROT);
    CHECK_EQUAL(keel_timer_count(world), 1);
    keel_world_destroy(world);
    tape_release(&saved);
    tape_release(&contents);
    tape_release(&old);
}

KEEL_VIEW(Pupils, KEEL_READ(Pupil1, pupil), KEEL_READ(Mood1, mood));

static void walk(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Pupils, row, i)
        continue;
}

TEST(groups_and_archetypes_follow_a_rename_that_changes_the_order_of_names)
{
    keel_type renamed = *KEEL_TYPE(Pupil1);
    renamed.id = 0;
    renamed.name = "Apprentice";
    const keel_upgrade_desc there = {.renames = &(keel_rename){&renamed, NULL, "Pupil1"},
                                     .rename_count = 1};
    const keel_upgrade_desc back = {
        .renames = &(keel_rename){KEEL_TYPE(Pupil1), NULL, "Apprentice"}, .rename_count = 1};
    for (int grouped = 0; grouped < 2; grouped++) {
        keel_world *world = KEEL_WORLD(.threads = 1), *other = KEEL_WORLD();
        if (grouped)
            CHECK_OK(keel_group_create(world, KEEL_GROUP(Pupil1, Mood1)));
        for (int i = 0; i < 600; i++)
            KEEL_SPAWN(world, KEEL_VALUE(Pupil1), i % 3 ? KEEL_VALUE(Mood1) : KEEL_VALUE(Unit1));
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, walk, .split = KEEL_VIEW_OF(Pupils));
        for (int i = 0; i < 40; i++)
            CHECK_OK(keel_workload_run(frame));
        tape saved = tape_of(world);
        CHECK(grouped || tape_find(&saved, "archetypes", 10));
        CHECK_OK(load(&saved, other, &there));
        CHECK_EQUAL(keel_storage_column(other, &renamed).count, 600);
        tape again = tape_of(other);
        CHECK_OK(load(&again, other, &back));
        CHECK(tape_matches(&saved, other));
        tape_release(&saved);
        tape_release(&again);
        keel_world_destroy(world);
        keel_world_destroy(other);
    }
}

TEST(rules_that_make_no_sense_are_refused)
{
    tape old = saved_by(&first);
    keel_world *world = KEEL_WORLD();
    const struct {
        keel_rename renames[2];
        keel_status status;
        const char *message;
    } cases[] = {
        {{renames[0], {KEEL_TYPE(Body2), "hp", "health"}}, KEEL_ERROR_ARGUMENT, "no member 'hp'"},
        {{renames[0], {KEEL_TYPE(Body2), "pockets[]", "s"}}, KEEL_ERROR_ARGUMENT, "[] as often"},
        {{renames[0], {KEEL_TYPE(Mood2), NULL, "Body1"}}, KEEL_ERROR_ARGUMENT, "two ways"},
        {{renames[0], {KEEL_TYPE(Body2), NULL, NULL}}, KEEL_ERROR_ARGUMENT, "renamed type"},
        {{renames[1], {KEEL_TYPE(Body1), "at.x", "at.y"}}, KEEL_ERROR_CONFLICT, "both become"},
        {{renames[3], {KEEL_TYPE(Mood1), NULL, "Unit1"}}, KEEL_ERROR_CONFLICT, "both become"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_FAILS(load(&old, world, &(keel_upgrade_desc){0, cases[i].renames, 2, NULL, 0, NULL}),
                    cases[i].status, cases[i].message);
    const keel_converter twice[] = {converters[0], converters[0]};
    CHECK_FAILS(load(&old, world, &(keel_upgrade_desc){0, NULL, 0, twice, 2, NULL}),
                KEEL_ERROR_ARGUMENT, "repeated");
    CHECK_EQUAL(keel_entity_count(world), 0);
    keel_world_destroy(world);
    tape_release(&old);
}
