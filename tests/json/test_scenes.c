/* Reading and writing scenes, entities and values. */
#include "tests/json/game.h"
#include "tests/storage/pins.h"
#include "tests/support/test.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

KEEL_VIEW(Tanks, KEEL_READ(Position, position), KEEL_READ(Squad, squad));

static bool is(keel_world *world, keel_entity entity, const char *path)
{
    return entity.bits && entity.bits == game_find(world, path).bits;
}

static void add_up_x(void *sum, keel_entity entity, const void *position)
{
    (void)entity;
    *(float *)sum += ((const Position *)position)->x;
}

static void check_game(keel_world *world)
{
    size_t tanks = 0;
    KEEL_EACH_ROW(world, Tanks, row, i) {
        keel_entity tank = row.entities[i], turret = keel_entity_find(world, tank, "turret");
        bool is_boss = is(world, tank, "boss");
        REQUIRE(turret.bits && row.squad[i].count == 2);
        CHECK(row.position[i].x == (is_boss ? 0 : -50) && row.position[i].y == 2);
        CHECK_EQUAL(*KEEL_GET(world, tank, Health), is_boss ? 250 : 100);
        CHECK_EQUAL(row.squad[i].morale, is_boss ? 9 : 3);
        CHECK(row.squad[i].members[0].bits == turret.bits &&
              is(world, row.squad[i].members[1], "camp"));
        CHECK(KEEL_HAS(world, tank, Armoured) && KEEL_HAS_LINK(world, tank, turret, Owns));
        CHECK(is(world, KEEL_TARGET(world, tank, Targets), "camp") != is_boss);
        const Gun *gun = KEEL_GET(world, turret, Gun);
        CHECK(gun->range == (is_boss ? 60 : 30) && gun->muzzles[1].y == 1 && gun->aim[1][0] == 3);
        const Team *team = KEEL_GET(world, turret, Team);
        CHECK(gun->loaded && team->side == BLUE && team->leader.bits == tank.bits);
        tanks++;
    }
    CHECK_EQUAL(tanks, 4);
    keel_entity boss = game_find(world, "boss"), shield = game_find(world, "boss/shield");
    keel_links trusted = KEEL_TARGETS(world, shield, Trusts);
    CHECK(trusted.count == 2 && KEEL_LINK_VALUES(trusted, Trusts)[1] == 0.5F);
    CHECK(is(world, KEEL_TARGET(world, boss, Weds), "camp"));
    CHECK(memcmp(KEEL_GET(world, shield, Colour), "\xff\x00\xa0", 3) == 0);
    keel_entity cub = keel_entity_find(world, KEEL_TARGET(world, boss, Targets), "cub");
    REQUIRE(KEEL_HAS(world, cub, keel_disabled));
    CHECK(KEEL_GET(world, cub, keel_disabled)->inherited);
    CHECK(!KEEL_GET(world, game_find(world, "camp/flag"), keel_disabled)->descendants);
    CHECK(KEEL_HAS(world, game_find(world, "heavy/shield"), keel_prefab));
    CHECK(KEEL_GET_UNIQUE(world, Rules)->champion.bits == shield.bits);
}

/* Reads a world's scene into a new one, which must write the same. */
static keel_world *copy_through_json(keel_world *world)
{
    char *text = game_write(world);
    keel_world *copy = game_create(NULL);
    REQUIRE(text);
    CHECK_OK(keel_json_read_scene(copy, FROM(text)));
    char *again = game_write(copy);
    CHECK_TEXT(again, text);
    CHECK(!strchr(text, '<'));
    CHECK_EQUAL(keel_entity_count(copy), keel_entity_count(world));
    free(text);
    free(again);
    return copy;
}

TEST(a_scene_has_prefabs_copies_overrides_links_and_uniques_and_survives_writing)
{
    keel_world *world = game_create(NULL);
    float inserted = 0;
    CHECK_OK(keel_storage_set_hooks(
        world, KEEL_TYPE(Position),
        KEEL_DESC(keel_hooks_desc, .user = &inserted, .on_insert = add_up_x)));
    CHECK_OK(game_read(world, GAME_SCENE));
    CHECK(inserted == -150);
    CHECK_EQUAL(keel_entity_count(world), 6 + 6 + 5 + 2 + 2);
    check_game(world);
    keel_world *copy = copy_through_json(world);
    check_game(copy);
    CHECK_OK(keel_ctx_status(world));
    keel_world_destroy(copy);
    keel_world_destroy(world);
}

TEST(a_scene_adds_to_a_world_and_uses_what_is_there)
{
    keel_world *world = game_create(NULL);
    CHECK_OK(game_read(world, GAME_SCENE));
    CHECK_OK(keel_storage_set_default(world, KEEL_VALUE(Position, 4, 5)));
    CHECK_OK(game_read(world, "{'uniques': {'Rules': {'gravity': 1}}, 'entities': ["
                              " {'name': 'aide', 'parent': 'boss', 'prefab': 'heavy',"
                              "  'links': {'Owns': [], 'Targets': '../turret'}, 'children':"
                              "  [{'name': 'shield', 'components': {'Position': {'x': 1},"
                              "    'Team': {'leader': 'boss/aide/turret'}}}]}]}"));
    keel_entity aide = game_find(world, "boss/aide"), shield = game_find(world, "boss/aide/shield");
    REQUIRE(shield.bits);
    CHECK(!KEEL_TARGETS(world, aide, Owns).count && KEEL_HAS(world, shield, Colour));
    CHECK(is(world, KEEL_TARGET(world, aide, Targets), "boss/turret"));
    CHECK(is(world, KEEL_GET(world, shield, Team)->leader, "boss/aide/turret"));
    CHECK(KEEL_GET(world, shield, Position)->x == 1 && KEEL_GET(world, shield, Position)->y == 5);
    const Rules *rules = KEEL_GET_UNIQUE(world, Rules);
    CHECK(rules->gravity == 1 && is(world, rules->champion, "boss/shield"));
    keel_world_destroy(world);
}

static Extremes from_bits(uint64_t bits, uint64_t wide, uint32_t narrow)
{
    Extremes value = {.natural = bits};
    memcpy(&value.integer, &bits, sizeof bits);
    memcpy(&value.wide, &wide, sizeof wide);
    memcpy(&value.narrow, &narrow, sizeof narrow);
    return value;
}

TEST(values_and_names_come_back_bit_for_bit)
{
    static const char *const names[] = {
        "say \"hi\"", "a/b\\c", "</script>",  "..",
        ".",          "./x",    "\t\x01\x7f", "\xe2\x80\xa8 \xf0\x9f\x90\x89",
        "7"};
    enum {
        NAMES = sizeof names / sizeof *names,
        COUNT = 400
    };
    Extremes values[COUNT] = {{UINT64_MAX, INT64_MIN, -0.0, -0.0F, "</script><!--"},
                              {(uint64_t)INT64_MAX + 1, INT64_MAX, NAN, -NAN, "caf\xe9"},
                              {(1ULL << 53) + 1, -1, INFINITY, -INFINITY, "\"\\/\n\xc3\xa9"},
                              {0, 0, DBL_MAX, FLT_MAX, "\xed\xa0\x80"},
                              {0, 0, DBL_TRUE_MIN, FLT_TRUE_MIN, "NaN"},
                              {0, 0, 1e22, 16777216, ""},
                              from_bits(0, 0xfff0000000000001, 0x7f800001),
                              from_bits(0, 0x4340000000000000, 0x15ae43fd)};
    memset(values[5].text, 'x', sizeof values[5].text);
    uint64_t seed = 1;
    for (size_t i = 8; i < COUNT; i++) {
        uint64_t bits = test_random(&seed);
        values[i] = from_bits(bits, bits, (uint32_t)bits);
        memcpy(values[i].text, &bits, i % 4);
    }
    keel_world *world = game_create(NULL);
    keel_entity all[COUNT];
    CHECK_OK(keel_entity_spawn_many(world, COUNT, &KEEL_VALUE_AT(Extremes, values), 1, all));
    /* Each name is that of a root and of its child, and both are named from near and from afar. */
    for (size_t i = 0; i < NAMES; i++) {
        CHECK_OK(keel_entity_attach(world, all[2 * i + 1], all[2 * i]));
        for (size_t k = 2 * i; k < 2 * i + 2; k++) {
            CHECK_OK(keel_entity_set_name(world, all[k], names[i]));
            CHECK_OK(KEEL_SET(world, all[k], Team, (Side)k, all[k ^ 1]));
            CHECK_OK(KEEL_SET_LINK(world, all[100 + k], all[k], Targets));
        }
    }
    keel_world *copy = copy_through_json(world);
    keel_difference difference;
    CHECK_OK(keel_world_diff(world, copy, &difference));
    CHECK_TEXT(difference.kind ? difference.text : "", "");
    keel_world_destroy(copy);
    keel_world_destroy(world);
}

static keel_entity keep_handle(void *user, keel_entity outside)
{
    (void)user;
    return outside;
}

TEST(an_entity_is_written_with_its_descendants_and_read_as_a_root)
{
    keel_world *world = game_create(NULL);
    CHECK_OK(game_read(world,
                       "{'entities': [{'name': 'home'}, {'id': 1}, {'name': 'army', 'children': ["
                       " {'name': 'ace', 'components': {'Mesh': 1, 'Position': {'x': 0.1},"
                       "  'Team': {'leader': 1}}, 'links': {'Targets': 'home', 'Owns': 2},"
                       "  'children': [{'id': 2, 'components': {'Team': {'leader': '..'}}}]}]}]}"));
    char *text = NULL;
    CHECK_OK(keel_json_write_entity(world, game_find(world, "army/ace"), INTO(text, )));
    CHECK_TEXT(
        text,
        "{\"name\": \"ace\", \"components\": {\"Position\": {\"x\": 0.1, \"y\": 0.0}, "
        "\"Team\": {\"side\": \"RED\", \"leader\": {\"$handle\": 4294967298}}}, "
        "\"links\": {\"Owns\": [2], \"Targets\": \"home\"}, \"children\": [\n"
        "  {\"id\": 2, \"components\": {\"Team\": {\"side\": \"RED\", \"leader\": \"..\"}}}]}\n");
    CHECK_NULL_FAILS(keel_json_read_entity(world, FROM(text)).bits, KEEL_ERROR_FORMAT, "`remap`");
    keel_entity ace = keel_json_read_entity(
        world, KEEL_DESC(keel_json_read_desc, .text = text, .remap = keep_handle));
    REQUIRE(is(world, ace, "ace"));
    CHECK_EQUAL(KEEL_GET(world, ace, Team)->leader.bits, 4294967298);
    CHECK_EQUAL(KEEL_TARGET(world, ace, Owns).bits,
                KEEL_GET(world, ace, keel_node)->first_child.bits);
    free(text);

    keel_entity prefab = KEEL_PREFAB(world, NULL, KEEL_VALUE(Mesh, 2), KEEL_VALUE(Health, 3));
    CHECK_OK(keel_json_write_entity(world, prefab,
                                    INTO(text, .types = KEEL_TYPES(Mesh), .compact = true)));
    CHECK_TEXT(text, "{\"components\":{\"Mesh\":2,\"keel_prefab\":{}}}");
    CHECK(KEEL_INSTANTIATE(world, keel_json_read_entity(world, FROM(text))).bits);
    free(text);
    keel_world_destroy(world);
}

TEST(a_hierarchy_of_any_depth_is_a_scene)
{
    keel_world *world = game_create(NULL);
    keel_entity root = KEEL_SPAWN(world), parent = root;
    for (int i = 0; i < 5 * KEEL_MAX_JSON_DEPTH; i++) {
        keel_entity child = KEEL_SPAWN(world, KEEL_VALUE(Team, RED, i % 2 ? root : parent));
        CHECK(!keel_entity_attach(world, child, parent) &&
              !keel_entity_set_name(world, child, "n"));
        parent = child;
    }
    keel_world *copy = copy_through_json(world);
    keel_difference difference;
    CHECK(!keel_world_diff(world, copy, &difference) && !difference.kind);
    char *text = NULL;
    CHECK_FAILS(keel_json_write_entity(world, root, INTO(text, )), KEEL_ERROR_LIMIT,
                "write a scene");
    keel_world_destroy(copy);
    keel_world_destroy(world);
}

TEST(a_value_needs_no_world_and_ignores_the_locale)
{
    test_use_other_decimal_mark();
    Gun gun = {.range = 1, .loaded = true};
    CHECK_OK(
        keel_json_read_value(NULL, KEEL_TYPE(Gun), &gun, FROM("{\"muzzles\": [{\"x\": 2.5}]}")));
    CHECK_FAILS(
        keel_json_read_value(NULL, KEEL_TYPE(Gun), &gun, FROM("{\"range\": 2, \"aim\": 0}")),
        KEEL_ERROR_FORMAT, "aim: expected a list");
    char *text = NULL;
    CHECK_OK(keel_json_write_value(NULL, KEEL_VALUE_AT(Gun, &gun), INTO(text, .compact = true)));
    setlocale(LC_NUMERIC, "C");
    CHECK_TEXT(text, "{\"range\":1.0,\"muzzles\":[{\"x\":2.5,\"y\":0.0},{\"x\":0.0,\"y\":0.0}],"
                     "\"aim\":[[0,0],[0,0]],\"loaded\":true}");
    free(text);
}

TEST(a_file_is_replaced_only_by_a_whole_scene_and_is_named_in_messages)
{
    typedef struct {
        int listed, lost;
    } Partly;
    const keel_type partly = {.name = "Partly",
                              .size = sizeof(Partly),
                              .align = _Alignof(Partly),
                              .fields = &(keel_field){"listed", KEEL_SCALAR_I32, 0, 1},
                              .field_count = 1};
    const char *path = "json-scene.tmp";
    keel_world *world = game_create(NULL), *copy = game_create(NULL);
    CHECK_OK(game_read(world, GAME_SCENE));
    CHECK_OK(keel_json_write_scene(world, KEEL_DESC(keel_json_write_desc, .path = path)));
    KEEL_SPAWN(world, ((keel_value){&partly, NULL}));
    CHECK_FAILS(keel_json_write_scene(world, KEEL_DESC(keel_json_write_desc, .path = path)),
                KEEL_ERROR_TYPE, "'Partly'");
    keel_json_read_desc file = {.path = path};
    CHECK_OK(keel_json_read_scene(copy, &file));
    check_game(copy);
    CHECK_FAILS(keel_json_read_scene(copy, &file), KEEL_ERROR_FORMAT,
                "json-scene.tmp: prefabs[0].name: a root or prefab in the world is named 'tank'");
    file.max_size = 100;
    CHECK_FAILS(keel_json_read_scene(copy, &file), KEEL_ERROR_LIMIT, "over 100 bytes");
    CHECK(remove(path) == 0);
    CHECK_FAILS(keel_json_read_scene(copy, &file), KEEL_ERROR_IO, "json-scene.tmp: cannot open");
    keel_world_destroy(copy);
    keel_world_destroy(world);
}

TEST(a_value_with_a_move_hook_is_constructed_loaded_or_edited_in_place)
{
    static const char text[] =
        "{\"name\": \"pinned\", \"components\": {\"Pin\": {\"$bytes\": \"05050505\"},"
        " \"Wide\": {\"key\": 3}}}";
    keel_world *world = KEEL_WORLD();
    keel_entity entity = keel_json_read_entity(world, KEEL_DESC(keel_json_read_desc, .text = text));
    REQUIRE(entity.bits);
    CHECK_EQUAL(pin_number(KEEL_GET(world, entity, Pin)), 0x05050505);
    Wide *wide = KEEL_GET_MUTABLE(world, entity, Wide);
    CHECK_EQUAL(wide->key, 3);
    CHECK_OK(keel_json_read_value(world, KEEL_TYPE(Wide), wide,
                                  KEEL_DESC(keel_json_read_desc, .text = "{\"key\": 4}")));
    CHECK(wide->key == 4 && pin_number(wide) == PIN_DEFAULT);
    Pin pin;
    CHECK_OK(
        keel_json_read_value(NULL, KEEL_TYPE(Pin), memset(&pin, 0, sizeof pin),
                             KEEL_DESC(keel_json_read_desc, .text = "{\"$bytes\": \"01010101\"}")));
    CHECK_EQUAL(pin_number(&pin), 0x01010101);
    pin_destroy(&pin);
    CHECK_OK(keel_world_destroy(world));
    CHECK_EQUAL(pins_alive, 0);
    CHECK_EQUAL(pin_faults, 0);
}
