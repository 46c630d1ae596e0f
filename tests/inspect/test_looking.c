/* The calls that read a world. */
#include "tests/inspect/client.h"

#include "addons/inspect/report.h"

#include <locale.h>
#include <math.h>
#include <string.h>

#define SPOTS "'x':{'type':'Spot','path':'x'},'y':{'type':'Spot','path':'y'}"

static long long number_at(const client *self, const char *path)
{
    return json_integer_value(client_at(self, path));
}

TEST(the_tree_has_roots_children_and_hidden_entities)
{
    client c;
    client_open(&c, &(keel_inspector_desc){.title = "Zoo"});
    CHECK_ANSWERED(&c, "state", "{}");
    CHECK_TEXT(client_text(&c, "title"), "'Zoo'");
    CHECK_TEXT(client_text(&c, "workloads"), "['frame']");
    CHECK_EQUAL(number_at(&c, "entities"), 4);
    CHECK_ANSWERED(&c, "children", "{'parent':null}");
    CHECK_TEXT(client_column(&c, "name"), "Pen Ghost");
    CHECK_TEXT(client_column(&c, "children"), "2 0");
    CHECK_TEXT(client_column(&c, "hidden"), "false true");
    CHECK_ANSWERED(&c, "children", "{'parent':'%llu','offset':1}", ID(c.zoo.pen));
    CHECK_TEXT(client_column(&c, "name"), "Lamb <b>");
    CHECK_TEXT(client_text(&c, "rows/0/types"),
               "['Asleep','Beast','Spot','keel_named','keel_node']");
    CHECK_ANSWERED(&c, "children", "{'offset':9223372036854775807}");
    CHECK_TEXT(client_text(&c, ""), "{'total':2,'rows':[]}");
    CHECK_REFUSED(&c, "dead", "children", "{'parent':'18446744073709551615'}");
    CHECK_REFUSED(&c, "'offset' must be", "children", "{'offset':-1}");
    CHECK_REFUSED(&c, "'parent' must be", "children", "{'parent':4}");
    client_close(&c);
}

TEST(a_long_list_is_made_in_pieces_and_follows_edits)
{
    client c;
    client_open(&c, NULL);
    zoo_crowd(&c.zoo, 20000, c.zoo.lion);
    zoo_crowd(&c.zoo, 10000, KEEL_NO_ENTITY);
    CHECK_ANSWERED(&c, "control", "{'action':'pause'}");
    CHECK_ANSWERED(&c, "children", "{'parent':'%llu'}", ID(c.zoo.pen));
    CHECK_TEXT(client_column(&c, "moreChildren"), "true missing");
    CHECK_ANSWERED(&c, "children", "{'parent':'%llu','offset':16383,'limit':2}", ID(c.zoo.lion));
    CHECK_EQUAL(number_at(&c, "total"), 20000);
    CHECK_TEXT(client_column(&c, "index"), "16388 16389");
    CHECK_ANSWERED(&c, "children", "{'parent':'%llu'}", ID(c.zoo.pen));
    CHECK_TEXT(client_column(&c, "children"), "20000 0");

    CHECK_ANSWERED(&c, "children", "{'offset':10000}");
    CHECK_TEXT(client_column(&c, "index"), "30003 30004");
    long calls = c.memory.calls;
    CHECK_ANSWERED(&c, "children", "{'offset':5000,'limit':1000}");
    CHECK_EQUAL(json_array_size(client_at(&c, "rows")), 256);
    CHECK_EQUAL(c.memory.calls, calls);
    CHECK_ANSWERED(&c, "edit", "{'op':'despawn','id':'%llu'}", ID(c.zoo.ghost));
    CHECK_ANSWERED(&c, "children", "{'offset':10000}");
    CHECK_TEXT(client_column(&c, "index"), "30004");
    client_close(&c);
}

TEST(values_are_exact_and_text_stays_text_in_any_locale)
{
    test_use_other_decimal_mark();
    client c;
    client_open(&c, NULL);
    CHECK_ANSWERED(&c, "entity", "{'id':'%llu'}", ID(c.zoo.lion));
    CHECK_TEXT(client_text(&c, "ancestors/0/name"), "'Pen'");
    CHECK_TEXT(client_text(&c, "components/0/fields/0/value"), "'-9223372036854775808'");
    CHECK_TEXT(client_text(&c, "components/0/fields/1/value"), "'18446744073709551615'");
    CHECK_TEXT(client_text(&c, "components/0/fields/2/value"), "'0.10000000149011612'");
    CHECK_TEXT(client_text(&c, "components/0/fields/3/row/name"), "'Pen'");
    CHECK_TEXT(client_text(&c, "components/0/fields/4"),
               "{'path':'mood','kind':'enum','value':'CROSS','labels':['CALM','CROSS']}");
    CHECK_TEXT(client_text(&c, "components/0/fields/6"),
               "{'path':'meals[1]','kind':'int','value':'2'}");
    CHECK_TEXT(client_text(&c, "components/0/fields/8/value"),
               "'r\xEF\xBF\xBD\xC3\xA9\xEF\xBF\xBD\xEF\xBF\xBD'");
    CHECK_TEXT(
        client_text(&c, "components/1"),
        "{'type':'Spot','role':'component','editable':true,'fields':[{'path':'x','kind':'real',"
        "'value':'0.1'},{'path':'y','kind':'real','value':'-0'}],'more':0}");
    CHECK_TEXT(client_text(&c, "components/2/editable"), "false");
    CHECK_TEXT(client_text(&c, "components/4/role"), "'derived'");
    CHECK_TEXT(client_text(&c, "components/4/fields/0/value"), "'10.1'");
    CHECK_TEXT(client_text(&c, "links/0/direction"), "'in'");
    CHECK_TEXT(client_text(&c, "links/0/items/0/row/name"), "'Lamb <b>'");
    CHECK_TEXT(client_text(&c, "links/0/items/0/fields/0/value"), "'7'");
    CHECK_ANSWERED(&c, "search", "{'text':'Spot.x = 0.1'}");
    CHECK_TEXT(client_column(&c, "name"), "Lion");
    (void)setlocale(LC_ALL, "C");

    CHECK_ANSWERED(&c, "entity", "{'id':null}");
    CHECK_TEXT(
        client_text(&c, ""),
        "{'row':null,'ancestors':[],'components':[{'type':'Day','role':'unique','editable':true,"
        "'fields':[{'path':'','kind':'int','value':'10'}],'more':0}],'links':[]}");
    CHECK_REFUSED(&c, "dead", "entity", "{'id':'77'}");
    client_close(&c);
}

TEST(a_large_type_made_at_run_time_is_shown_in_part)
{
    client c;
    client_open(&c, NULL);
    const keel_field cells = {"cells", KEEL_SCALAR_U8, 0, 100000};
    const keel_type *type = keel_type_register(KEEL_DESC(
        keel_type, .name = "Map<2> (b)", .size = 100000, .fields = &cells, .field_count = 1));
    CHECK_OK(keel_component_set(c.zoo.world, c.zoo.pen, (keel_value){type, NULL}));
    CHECK_ANSWERED(&c, "entity", "{'id':'%llu'}", ID(c.zoo.pen));
    CHECK_EQUAL(number_at(&c, "components/0/more"), 100000 - 128);
    CHECK_ANSWERED(&c, "search", "{'text':'\\'Map<2> (b)\\'.cells[99999]=0'}");
    CHECK_TEXT(client_column(&c, "name"), "Pen");
    client_close(&c);
}

TEST(a_search_goes_by_names_types_and_values)
{
    static const char *const cases[][2] = {{"", "1 2 3 4"},
                                           {"l", "2 3"},
                                           {"ION", "2"},
                                           {"asleep", "3"},
                                           {"spot  beast", "2 3"},
                                           {"Fears", "3"},
                                           {"Unused", ""},
                                           {"Day", ""},
                                           {"#3", "3"},
                                           {"#0", ""},
                                           {"#99999999999", ""},
                                           {"#3 #4", ""},
                                           {"\\'b <b>\\'", "3"},
                                           {"Spot.x>3", "4"},
                                           {"spot.x >= 3 Spot.y != 9", "3"},
                                           {"Spot.x <= 0.1", "2"},
                                           {"Spot.y = 0", "2"},
                                           {"Spot.x < NaN", ""},
                                           {"Beast.weight == NaN", "3"},
                                           {"Beast.weight != 1", "2 3"},
                                           {"Beast.debt < 0", "2"},
                                           {"Beast.debt > 4.5", "3"},
                                           {"Beast.serial = 18446744073709551614", "3"},
                                           {"Beast.serial > -1", "2 3"},
                                           {"Beast.mood = CROSS", "2"},
                                           {"Beast.tame = true", "3"},
                                           {"Beast.call = \\'ba a\\'", "3"},
                                           {"Beast.call > ba", "2 3"},
                                           {"Beast.keeper = #1", "2"},
                                           {"Beast.keeper = none", "3"},
                                           {"Beast.meals[1] = 2", "2"},
                                           {"Reach = 13", "3"},
                                           {"Fears = 7", "3"}};
    client c;
    client_open(&c, NULL);
    KEEL_GET_MUTABLE(c.zoo.world, c.zoo.lamb, Beast)->weight = NAN;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK_ANSWERED(&c, "search", "{'text':'%s'}", cases[i][0]);
        if (!CHECK_TEXT(client_column(&c, "index"), cases[i][1]))
            CHECK_TEXT(cases[i][0], "a search that works");
    }
    CHECK_REFUSED(&c, "the nearest is 'Beast'", "search", "{'text':'Baest.debt = 1'}");
    CHECK_REFUSED(&c, "debt", "search", "{'text':'Beast.dept = 1'}");
    CHECK_REFUSED(&c, "the nearest is 'CROSS'", "search", "{'text':'Beast.mood = CROS'}");
    CHECK_REFUSED(&c, "name a field", "search", "{'text':'Spot = 1'}");
    CHECK_REFUSED(&c, "needs a value", "search", "{'text':'Spot.x <'}");
    CHECK_REFUSED(&c, "not a number", "search", "{'text':'Spot.x < a'}");
    CHECK_REFUSED(&c, "belongs in a comparison", "search", "{'text':'a ! b'}");
    CHECK_REFUSED(&c, "16 terms", "search", "{'text':'a b c d e f g h i j k l m n o p q'}");
    CHECK_REFUSED(&c, "1024 bytes", "search", "{'text':'%1025s'}", "a");
    client_close(&c);
}

TEST(a_search_goes_on_from_its_cursor_and_does_bounded_work)
{
    client c;
    client_open(&c, NULL);
    zoo_crowd(&c.zoo, 70000, KEEL_NO_ENTITY);
    CHECK_ANSWERED(&c, "search", "{'text':'Beast','limit':3}");
    CHECK_TEXT(client_column(&c, "index"), "2 3 6");
    CHECK_ANSWERED(&c, "search", "{'text':'Beast','limit':2,'from':%lld}", number_at(&c, "next"));
    CHECK_TEXT(client_column(&c, "index"), "7 9");
    CHECK_ANSWERED(&c, "search", "{'text':'Spot Spot.x = 69999'}");
    CHECK(!*client_column(&c, "index") && number_at(&c, "scanned") < number_at(&c, "total"));
    CHECK_ANSWERED(&c, "search", "{'text':'Spot Spot.x = 69999','from':%lld}",
                   number_at(&c, "next"));
    CHECK_TEXT(client_column(&c, "index"), "70004");
    CHECK_TEXT(client_text(&c, "next"), "null");
    client_close(&c);
}

TEST(types_and_memory_are_listed)
{
    client c;
    client_open(&c, NULL);
    CHECK_ANSWERED(&c, "types", "{}");
    CHECK_TEXT(client_text(&c, "types/1/name"), "'Beast'");
    CHECK_TEXT(client_text(&c, "types/1/addable"), "true");
    CHECK_TEXT(client_text(&c, "types/1/fields/7"), "{'path':'tame','kind':'bool'}");
    CHECK(number_at(&c, "types/1/count") == 2 && number_at(&c, "types/1/size") == sizeof(Beast));
    CHECK(strstr(client_text(&c, "types"), "'Reach'") && !strstr(c.text, "Unused"));

    zoo_crowd(&c.zoo, 3000, KEEL_NO_ENTITY);
    for (int i = 0; i < 100; i++)
        CHECK_OK(keel_workload_run(c.zoo.frame));
    CHECK_ANSWERED(&c, "storage", "{}");
    CHECK_CONTAINS(client_text(&c, "archetypes/0/types"), "'Spot'");
    size_t all, sum = 0;
    keel_world_memory(c.zoo.world, KEEL_MEMORY_ALL, &all);
    const json_t *parts = client_at(&c, "memory");
    for (size_t i = 0; i < json_array_size(parts); i++)
        sum += (size_t)json_integer_value(json_object_get(json_array_get(parts, i), "bytes"));
    CHECK_EQUAL(sum, all);
    client_close(&c);
}

static int by_height(void *user, const void *a, const void *b)
{
    (void)user;
    float first = ((const Spot *)a)->y, second = ((const Spot *)b)->y;
    return (first > second) - (first < second);
}

static double sum_of(const json_t *numbers)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(numbers); i++)
        sum += json_number_value(json_array_get(numbers, i));
    return sum;
}

TEST(a_map_is_an_even_sample_that_does_not_follow_the_order_of_rows)
{
    client c;
    client_open(&c, NULL);
    CHECK_ANSWERED(&c, "map",
                   "{" SPOTS ",'colour':{'type':'Beast','path':'mood'},'bounds':[1,0,10,10.5]}");
    CHECK_TEXT(client_text(&c, ""),
               "{'labels':[{'value':0,'name':'CALM'},{'value':1,'name':'CROSS'}],'total':1,"
               "'shown':1,'ids':['4294967299'],'x':[3.0],'y':[4.0],'colour':[0.0]}");
    CHECK_ANSWERED(&c, "map",
                   "{'x':{'type':'Reach','path':''},'y':{'type':'Fears','path':''},'colour':{'type'"
                   ":'Unused','path':''}}");
    CHECK_CONTAINS(client_text(&c, ""), "'x':[13.0],'y':[7.0],'colour':[null]");
    CHECK_REFUSED(&c, "must be a number", "map",
                  "{" SPOTS ",'colour':{'type':'Beast','path':'call'}}");
    CHECK_REFUSED(&c, "'bounds' must be", "map", "{" SPOTS ",'bounds':[1]}");

    zoo_crowd(&c.zoo, 20000, KEEL_NO_ENTITY);
    CHECK_ANSWERED(&c, "map", "{" SPOTS ",'limit':1000}");
    long long shown = number_at(&c, "shown");
    double sum = sum_of(client_at(&c, "x"));
    CHECK(number_at(&c, "total") == 20002 && shown > 650 && shown <= 1000);
    CHECK_NEAR(sum / (double)shown, 10000, 800);
    CHECK_OK(keel_storage_sort(c.zoo.world, KEEL_TYPE(Spot), by_height, NULL));
    CHECK_ANSWERED(&c, "map", "{" SPOTS ",'limit':1000}");
    CHECK_EQUAL(number_at(&c, "shown"), shown);
    CHECK_NEAR(sum_of(client_at(&c, "x")), sum, 1e-6);
    CHECK_ANSWERED(&c, "map", "{" SPOTS ",'limit':0}");
    CHECK_EQUAL(number_at(&c, "shown"), 0);
    client_close(&c);
}

static long long runs_reported_after(client *self, int frames)
{
    while (frames--)
        CHECK_OK(keel_workload_run(self->zoo.frame));
    CHECK_ANSWERED(self, "report", "{'workload':'frame'}");
    return number_at(self, "report/runs");
}

TEST(a_workload_is_recorded_only_while_a_page_asks_and_the_host_does_not)
{
    client c;
    client_open(&c, NULL);
    CHECK_EQUAL(runs_reported_after(&c, 2), 0);
    CHECK_EQUAL(runs_reported_after(&c, 3), 3);
    CHECK_TEXT(client_text(&c, "report/steps/0/name"), "'roam'");
    CHECK(keel_inspect_stop_recordings(c.inspector, keel_inspect_now() - 60));
    CHECK(!keel_inspect_stop_recordings(c.inspector, INFINITY));
    CHECK_EQUAL(runs_reported_after(&c, 1), 0);
    CHECK_REFUSED(&c, "no workload", "report", "{'workload':'other'}");
    client_close(&c);

    client_open(&c, NULL);
    CHECK_OK(keel_report_start(c.zoo.frame, NULL));
    CHECK_EQUAL(runs_reported_after(&c, 20), 20);
    CHECK(!keel_inspect_stop_recordings(c.inspector, INFINITY));
    CHECK_EQUAL(runs_reported_after(&c, 1), 21);
    client_close(&c);
}
