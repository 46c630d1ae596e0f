/* What a read refuses, what it says, and that the world stays as it was. */
#include "tests/json/game.h"
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <jansson.h>
#include <stdio.h>

#define ENTITIES(list) "{'entities': [" list "]}"
#define PREFABS(list) "{'prefabs': [" list "]}"
#define COMPONENTS(list) ENTITIES("{}, {'components': {" list "}}")
#define LINKS(list) ENTITIES("{'id': 1}, {'id': 2}, {'links': {" list "}}")

TEST(a_fault_is_refused_with_its_place_and_changes_no_byte_of_the_world)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"[]", "expected an object, not a list"},
        {"{'entities': [\n{},\n]}", "line 3, column 1"},
        {"{'uniques': {'Seed': 1,\n 'Seed': 2}}", "line 2, column 7: duplicate object key"},
        {"{'entities': [{'name': 'caf\xe9'}]}", "save it as UTF-8"},
        {"```json\n{}\n```", "Markdown fence"},
        {"// a level\n{}", "no comments"},
        {"{'entitys': []}", "unknown key 'entitys': the nearest is 'entities'"},
        {"{'entities': {}}", "entities: expected a list"},
        {"{'uniques': {'Seed': 1, 'Rule': {}}}",
         "uniques: unknown type 'Rule': the nearest is 'Rules'"},
        {"{'uniques': {'Rules': {'champion': '.'}}}", "uniques.Rules.champion: '.' has no entity"},
        {ENTITIES("{'children': [{}, {'nmae': 'x'}]}"),
         "entities[0].children[1]: unknown key 'nmae': the nearest is 'name'"},
        {ENTITIES("{'children': {}}"), "children: expected a list"},
        {ENTITIES("{'name': ''}"), "1 to 63 bytes"},
        {ENTITIES("{'name': 'a'}, {'name': 'a'}"),
         "entities[1].name: a root or prefab in the document"},
        {ENTITIES("{'name': 'turret', 'parent': 'boss'}"), "a sibling in the world"},
        {ENTITIES("{'name': 'a', 'count': 2}"), "cannot share a name"},
        {ENTITIES("{'id': 1}, {'id': 1}"), "another entity has the id 1"},
        {ENTITIES("{'count': 2, 'children': [{'id': 1}]}"), "cannot share an id"},
        {ENTITIES("{'count': -1}"), "negative"},
        {ENTITIES("{'count': 1.5}"), "expected an integer"},
        {ENTITIES("{'disabled': 1}"), "disabled: expected true, false"},
        {ENTITIES("{'prefab': 'tnak'}"),
         "prefab: no entity is at 'tnak': the nearest name to 'tnak' is 'tank'"},
        {ENTITIES("{'prefab': 'boss'}"), "no prefab"},
        {ENTITIES("{'parent': 'tank'}"), "only a prefab of this document"},
        {ENTITIES("{'name': 'a', 'prefab': 'tank'}, {'parent': 'a/turret'}"),
         "that copy's `children`"},
        {ENTITIES("{'prefab': 'tank', 'children': [{'name': 'turret', 'prefab': 'tent'}]}"),
         "child of a copy"},
        {PREFABS("{'name': 'a', 'prefab': 'b'}, {'name': 'b'}"), "earlier in the document"},
        {PREFABS("{'name': 'a', 'children': [{'prefab': 'a'}]}"), "cannot copy itself"},
        {PREFABS("{'name': 'a'}, {'prefab': 'a'}, {'parent': 'a'}"), "after it has been copied"},
        {PREFABS("{'name': 'a', 'links': {'Targets': 'b'}}, {'name': 'b', 'prefab': 'a'}"),
         "made from it"},
        {COMPONENTS("'position': {}"),
         "entities[1].components: unknown type 'position': the nearest is 'Position'"},
        {COMPONENTS("'Rules': {}"), "Rules belongs under `uniques`"},
        {COMPONENTS("'Owns': {}"), "Owns belongs under `links`"},
        {COMPONENTS("'keel_node': {}"), "managed"},
        {COMPONENTS("'Armoured': true"), "Armoured: expected {}, not true"},
        {COMPONENTS("'Armoured': {'x': 1}"), "components.Armoured: "},
        {COMPONENTS("'Gun': {'rnage': 1}"), "the nearest is 'range'"},
        {COMPONENTS("'Gun': {'muzzles': [{}, {'x': true}]}"),
         "Gun.muzzles[1].x: expected a number, not true"},
        {COMPONENTS("'Gun': {'aim': [[1, 128]]}"),
         "Gun.aim[0][1]: Gun.aim[0][1] takes a whole number from -128 to 127"},
        {COMPONENTS("'Gun': {'aim': [[1, 2, 3]]}"), "3 elements do not fit in 2"},
        {COMPONENTS("'Gun': {'loaded': 1}"), "expected true or false"},
        {COMPONENTS("'Gun': {'range': 'nan'}"), "the nearest is 'NaN'"},
        {COMPONENTS("'Gun': {'range': 'NaN(0x0000000000000001)'}"), "expected a number"},
        {COMPONENTS("'Gun': {'range': 1e999}"), "line 1"},
        {COMPONENTS("'Position': {'x': 1e39}"), "too large"},
        {COMPONENTS("'Health': 1.5"), "whole number"},
        {COMPONENTS("'Health': null"), "not null"},
        {COMPONENTS("'Team': {'side': 'BLEU'}"), "the nearest is 'BLUE'"},
        {COMPONENTS("'Team': {'leader': 'boss/turet'}"),
         "Team.leader: no entity is at 'boss/turet': the nearest name to 'turet' is 'turret'"},
        {COMPONENTS("'Team': {'leader': 'boss/'}"), "no entity is at"},
        {COMPONENTS("'Team': {'leader': 'boss\\\\turret'}"), "leader: 'boss\\turret' has a stray"},
        {COMPONENTS("'Team': {'leader': 'boss\\\\'}"), "has a stray"},
        {COMPONENTS("'Position': {'x': '-1.5'}"), "drop the quotes"},
        {COMPONENTS("'Team': {'leader': ''}"), "write null"},
        {COMPONENTS("'Team': {'leader': '../..'}"), "above the roots"},
        {COMPONENTS("'Team': {'leader': 5}"), "no entity has the id 5"},
        {COMPONENTS("'Extremes': {'natural': 18446744073709551615}"), "written as a string"},
        {COMPONENTS("'Extremes': {'natural': '18446744073709551616'}"), "64 bits"},
        {COMPONENTS("'Extremes': {'natural': '-1'}"), "from 0 to"},
        {COMPONENTS("'Extremes': {'integer': 9007199254740993.0}"), "as digits"},
        {COMPONENTS("'Extremes': {'text': '0123456789abcdef'}"), "room for 15 bytes"},
        {COMPONENTS("'Extremes': {'text': {'$bytes': '0g'}}"), "hexadecimal"},
        {COMPONENTS("'Colour': {'$bytes': '00'}"), "3 bytes, not 1"},
        {COMPONENTS("'Position': {'$bytes': '00'}"), "load hook"},
        {COMPONENTS("'Squad': {'$bytes': '0000'}"), "Squad failed: a squad is one byte"},
        {COMPONENTS("'Squad': {'$bytes': '02', '$handles': [null]}"), "2 handles, not 1"},
        {LINKS("'Own': 1"), "the nearest is 'Owns'"},
        {LINKS("'Trusts': [1, {'value': 2}]"), "links.Trusts[1]: a link needs the key 'to'"},
        {LINKS("'Trusts': [1, 1]"), "twice"},
        {LINKS("'Targets': [1, 2]"), "only one target"},
        {LINKS("'Owns': 'boss/turret'"), "has its one Owns already"},
        {ENTITIES("{'id': 1}, {'links': {'Owns': 1}}, {'links': {'Owns': 1}}"), "only one source"},
        {ENTITIES("{'id': 1}, {'count': 2, 'links': {'Owns': 1}}"), "several copies"},
        {ENTITIES("{'id': 1, 'links': {'Weds': 2}}, {'id': 2, 'links': {'Weds': 3}}, {'id': 3}"),
         "one partner"}};
    keel_world *world = game_create(NULL);
    CHECK_OK(game_read(world, GAME_SCENE));
    tape before = tape_of(world);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK_FAILS(game_read(world, cases[i][0]), KEEL_ERROR_FORMAT, cases[i][1]);
    CHECK_OK(keel_ctx_status(world));
    CHECK(tape_matches(&before, world));
    tape_release(&before);
    keel_world_destroy(world);
}

#define ROBBERY(overrides, type)                                           \
    "{'prefabs': [{'name': 'p', 'links': {'Owns': './t', 'Weds': './t'}, " \
    "'children': [{'name': 't'}]}], "                                      \
    "'entities': [{'links': {'" type "': 'q/t'}}, {'name': 'q', 'prefab': 'p'" overrides "}]}"

TEST(a_link_does_not_displace_one_that_was_copied_from_a_prefab)
{
    keel_world *world = game_create(NULL);
    CHECK_FAILS(game_read(world, ROBBERY("", "Owns")), KEEL_ERROR_FORMAT,
                "entities[0].links.Owns: this entity has its one Owns already");
    CHECK_FAILS(game_read(world, ROBBERY("", "Weds")), KEEL_ERROR_FORMAT, "its one Weds");
    CHECK_EQUAL(keel_entity_count(world), 0);
    CHECK_OK(game_read(world, ROBBERY(", 'links': {'Owns': []}", "Owns")));
    CHECK_EQUAL(KEEL_SOURCES(world, game_find(world, "q/t"), Owns).count, 1);
    keel_world_destroy(world);
}

/* `count` entities that each trust 200 others, by their own entry or through a prefab. */
static keel_status read_crowd(keel_world *world, bool by_prefab, int count)
{
    char ids[4096] = "", trusted[1024] = "", text[8192];
    for (int i = 0; i < 200; i++) {
        snprintf(ids + strlen(ids), 16, "{\"id\": %d},", i);
        snprintf(trusted + strlen(trusted), 8, "%s%d", i ? "," : "", i);
    }
    snprintf(text, sizeof text,
             "{\"prefabs\": [{\"name\": \"p\", \"links\": {\"Trusts\": [%s]}}], \"entities\": "
             "[%s {\"count\": %d, \"prefab\": %s, \"links\": {\"Trusts\": [%s]}}]}",
             by_prefab ? trusted : "", ids, count, by_prefab ? "\"p\"" : "null",
             by_prefab ? "" : trusted);
    return keel_json_read_scene(world,
                                KEEL_DESC(keel_json_read_desc, .text = text, .max_entities = 400));
}

TEST(links_that_a_count_multiplies_are_limited)
{
    keel_world *world = game_create(NULL);
    CHECK_FAILS(read_crowd(world, false, 129), KEEL_ERROR_LIMIT, "over 25600 links");
    CHECK_FAILS(read_crowd(world, true, 128), KEEL_ERROR_LIMIT,
                "entities[200]: the JSON makes over");
    CHECK_EQUAL(keel_entity_count(world), 0);
    CHECK_OK(read_crowd(world, false, 128));
    keel_world_destroy(world);
}

static keel_status read_bytes(keel_world *world, const char *bytes, size_t size)
{
    return keel_json_read_scene(world,
                                KEEL_DESC(keel_json_read_desc, .bytes = bytes, .size = size));
}

TEST(a_byte_order_mark_and_crlf_read_the_same_and_utf_16_is_named)
{
    keel_world *world = game_create(NULL);
    CHECK_OK(game_read(world, "\xEF\xBB\xBF{\r\n'uniques': {'Seed': 5}\r\n}\r\n"));
    CHECK_EQUAL(*KEEL_GET_UNIQUE(world, Seed), 5);
    CHECK_FAILS(read_bytes(world, "\xFF\xFE{\0}\0", 6), KEEL_ERROR_FORMAT, "UTF-16");
    CHECK_FAILS(read_bytes(world, "\0{\0}", 4), KEEL_ERROR_FORMAT, "UTF-16");
    keel_world_destroy(world);
}

/* `item` is a format that is given its number and the one before. */
static keel_status read_repeated(keel_world *world, const char *start, const char *item, int count,
                                 const char *closing, const char *end)
{
    static char text[16384];
    size_t used = (size_t)snprintf(text, sizeof text, "%s", start);
    for (int i = 1; i <= count; i++)
        for (const char *at = item; *at; at++)
            used += (size_t)(*at == '#' || *at == '@'
                                 ? snprintf(text + used, sizeof text - used, "%d", i - (*at == '@'))
                                 : snprintf(text + used, sizeof text - used, "%c", *at));
    for (int i = 0; i <= count; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s", i < count ? closing : end);
    return game_read(world, text);
}

TEST(limits_are_refused_before_the_world_allocates_anything)
{
    test_allocator memory;
    test_allocator_init(&memory);
    keel_world *world = game_create(&memory.allocator);
    long calls = memory.calls;
    CHECK_FAILS(game_read(world, ENTITIES("{'count': 5000, 'children': [{'count': 5000}]}")),
                KEEL_ERROR_LIMIT, "entities[0].children[0]: the JSON makes over 16777216");
    CHECK_FAILS(game_read(world, ENTITIES("{'count': 9223372036854775807}")), KEEL_ERROR_LIMIT,
                "over");
    const char *prefabs = "{'prefabs': [{'id': 0}";
    CHECK_FAILS(read_repeated(world, prefabs,
                              ", {'id': #, 'children': [{'prefab': @, 'count': 2}]}", 40, "", "]}"),
                KEEL_ERROR_LIMIT, "prefabs[23].children[0]: the JSON makes over");
    const char *derived = ", {'id': #, 'prefab': @}", *nested = "{'children': [";
    CHECK_FAILS(read_repeated(world, prefabs, derived, 65, "", "]}"), KEEL_ERROR_LIMIT,
                "over 64 deep");
    CHECK_FAILS(read_repeated(world, "{'entities': [", nested, 66, "]}", "]}"), KEEL_ERROR_LIMIT,
                "use `parent`");
    CHECK_FAILS(read_repeated(world, "", "[", 3000, "]", ""), KEEL_ERROR_LIMIT, "depth");
    CHECK_EQUAL(memory.calls, calls);
    CHECK_OK(read_repeated(world, prefabs, derived, 64, "", "]}"));
    CHECK_OK(read_repeated(world, "{'entities': [", nested, 65, "]}", "]}"));
    CHECK_OK(game_read(world, GAME_SCENE));
    keel_json_read_desc few = {.text = "{\"prefab\": \"heavy\"}", .max_entities = 2};
    CHECK_NULL_FAILS(keel_json_read_entity(world, &few).bits, KEEL_ERROR_LIMIT, "over 2 entities");
    few.max_entities = 3;
    CHECK(keel_json_read_entity(world, &few).bits);
    keel_world_destroy(world);
}

static long jansson_successes = -1;

static void *allocate_for_jansson(size_t size)
{
    if (jansson_successes == 0)
        return NULL;
    jansson_successes--;
    return malloc(size);
}

static keel_world *create_with_old_things(const keel_allocator *allocator)
{
    keel_world *world = game_create(allocator);
    CHECK_OK(
        game_read(world, "{'uniques': {'Rules': {'gravity': 1}}, 'entities': [{'name': 'old'}]}"));
    return world;
}

TEST(a_read_that_runs_out_of_memory_takes_back_all_that_it_added)
{
    char scene[sizeof GAME_SCENE + 64];
    snprintf(scene, sizeof scene, "{'entities': [{'links': {'Owns': 'old'}},%s",
             strchr(GAME_SCENE, '[') + 1);
    json_set_alloc_funcs(allocate_for_jansson, free);
    for (int in_jansson = 0; in_jansson < 2; in_jansson++) {
        keel_status status = KEEL_ERROR_MEMORY;
        for (long successes = 0; status != KEEL_OK; successes++) {
            test_allocator memory;
            test_allocator_init(&memory);
            keel_world *world = create_with_old_things(&memory.allocator);
            uint64_t before = 0, after = 1;
            CHECK_OK(keel_world_hash(world, &before));
            test_allocator_fail(&memory, in_jansson ? -1 : successes, true);
            jansson_successes = in_jansson ? 3 * successes : -1;
            status = game_read(world, scene);
            test_allocator_fail(&memory, -1, false);
            jansson_successes = -1;
            /* Jansson reports some of its own failures as bad syntax. */
            REQUIRE(status == KEEL_OK || status == KEEL_ERROR_MEMORY ||
                    (in_jansson && strstr(keel_error_message(), "line 1")));
            CHECK(!keel_world_hash(world, &after) && (after == before) == (status != KEEL_OK));
            keel_world_destroy(world);
            CHECK_EQUAL(memory.bytes, 0);
        }
    }
    json_set_alloc_funcs(malloc, free);
}

static void use_json(keel_ctx *ctx)
{
    keel_json_read_scene(ctx, FROM("{}"));
}

static keel_status refuse_text(void *user, const void *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
    return KEEL_ERROR_IO;
}

TEST(misuse_is_refused)
{
    keel_world *world = game_create(NULL);
    char *text = NULL;
    const keel_status bad = KEEL_ERROR_ARGUMENT;
    CHECK_FAILS(keel_json_read_scene(NULL, FROM("{}")), bad, "null");
    CHECK_FAILS(keel_json_read_scene(world, NULL), bad, "null");
    CHECK_FAILS(keel_json_read_scene(world, &(keel_json_read_desc){.struct_size = 1}), bad,
                "struct_size");
    CHECK_FAILS(keel_json_read_scene(world, &(keel_json_read_desc){.path = "a", .text = "{}"}), bad,
                "one of");
    CHECK_FAILS(keel_json_read_value(world, NULL, &text, FROM("1")), bad, "null");
    CHECK_FAILS(keel_json_read_value(world, KEEL_TYPE(Seed), NULL, FROM("1")), bad, "null");
    CHECK_NULL_FAILS(keel_json_read_entity(world, FROM("{\"count\": 0}")).bits, KEEL_ERROR_FORMAT,
                     "`count`");
    CHECK_FAILS(keel_json_write_scene(world, &(keel_json_write_desc){0}), bad, "one of");
    CHECK_FAILS(keel_json_write_scene(world, &(keel_json_write_desc){.write = refuse_text}),
                KEEL_ERROR_IO, "write callback");
    CHECK_FAILS(keel_json_write_entity(world, KEEL_NO_ENTITY, INTO(text, )), KEEL_ERROR_ENTITY,
                "dead");
    CHECK_FAILS(keel_json_write_value(world, KEEL_VALUE(Seed), INTO(text, )), bad, "null");
    CHECK_FAILS(keel_json_write_value(NULL,
                                      ((keel_value){&(keel_type){.name = "Dark", .size = 1}, ""}),
                                      INTO(text, )),
                KEEL_ERROR_TYPE, "list its fields");
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, use_json, .uses = KEEL_USES(KEEL_READS(Health)));
    CHECK_EQUAL(keel_workload_run(frame), KEEL_ERROR_ACCESS);
    keel_world_destroy(world);
}
