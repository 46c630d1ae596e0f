/* Edits, and that nothing else changes a world. */
#include "tests/inspect/client.h"

#include "addons/inspect/call.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SET "{'op':'set','id':'%llu','type':'%s','path':'%s','value':'%s'}"
#define SET_LION(self, type, path, value) \
    CHECK_ANSWERED(self, "edit", SET, ID((self)->zoo.lion), type, path, value)

static uint64_t hash_of(keel_world *world)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    return hash;
}

TEST(each_kind_of_field_is_set_from_its_text)
{
    client c;
    client_open(&c, NULL);
    SET_LION(&c, "Beast", "debt", "9223372036854775807");
    SET_LION(&c, "Beast", "serial", " 18446744073709551613 ");
    SET_LION(&c, "Beast", "weight", "-0");
    SET_LION(&c, "Beast", "keeper", "#3");
    SET_LION(&c, "Beast", "mood", "CALM");
    SET_LION(&c, "Beast", "meals[1]", "2e2");
    SET_LION(&c, "Beast", "tame", "true");
    SET_LION(&c, "Beast", "call", " <\\u00e9>");
    SET_LION(&c, "Spot", "x", "NaN");
    SET_LION(&c, "Spot", "y", "3.4028235e+38");
    const Beast *beast = KEEL_GET(c.zoo.world, c.zoo.lion, Beast);
    const Spot *spot = KEEL_GET(c.zoo.world, c.zoo.lion, Spot);
    CHECK(beast->debt == INT64_MAX && beast->serial == UINT64_MAX - 2);
    CHECK(beast->weight == 0 && signbit(beast->weight) && isnan(spot->x) &&
          spot->y == 0x1.FFFFFEp127f);
    CHECK(beast->keeper.bits == c.zoo.lamb.bits && beast->mood == CALM && beast->tame);
    CHECK(beast->meals[0] == 1 && beast->meals[1] == 200);
    CHECK_TEXT(beast->call, " <\xC3\xA9>");
    SET_LION(&c, "Beast", "keeper", "none");
    CHECK(!beast->keeper.bits);
    CHECK_ANSWERED(&c, "edit", "{'op':'set','id':null,'type':'Day','path':'','value':'-3'}");
    CHECK_EQUAL(*KEEL_GET_UNIQUE(c.zoo.world, Day), -3);
    client_close(&c);
}

TEST(components_entities_and_systems_come_and_go)
{
    client c;
    client_open(&c, NULL);
    keel_world *world = c.zoo.world;
    keel_storage_set_default(world, KEEL_VALUE(Spot, 5, 6));
    CHECK_ANSWERED(&c, "edit", "{'op':'add','id':'%llu','type':'Spot'}", ID(c.zoo.pen));
    CHECK(KEEL_HAS(world, c.zoo.pen, Spot) && KEEL_GET(world, c.zoo.pen, Spot)->y == 6);
    CHECK_ANSWERED(&c, "edit", "{'op':'remove','id':'%llu','type':'Asleep'}", ID(c.zoo.lamb));
    CHECK(!KEEL_HAS(world, c.zoo.lamb, Asleep));
    CHECK_ANSWERED(&c, "edit", "{'op':'despawn','id':'%llu'}", ID(c.zoo.pen));
    CHECK(!keel_entity_is_alive(world, c.zoo.pen) && keel_entity_is_alive(world, c.zoo.lamb));
    CHECK_ANSWERED(&c, "edit",
                   "{'op':'enable','workload':'frame','system':'roam','enabled':false}");
    CHECK_OK(keel_workload_run(c.zoo.frame));
    CHECK(KEEL_GET(world, c.zoo.lamb, Spot)->x == 3);
    CHECK_ANSWERED(&c, "report", "{'workload':'frame'}");
    CHECK_TEXT(client_text(&c, "disabled"), "['roam']");
    client_close(&c);
}

static void try_bad_edits(client *c)
{
    static const char *const sets[][4] = {
        {"Beast", "meals[0]", "-1", "from 0 to 255"},
        {"Beast", "debt", "9223372036854775808", "whole number"},
        {"Beast", "debt", "-9223372036854775809", "64 bits"},
        {"Beast", "debt", "1.5", "whole number"},
        {"Beast", "weight", "1,5", "not a number"},
        {"Beast", "weight", "", "not a number"},
        {"Spot", "x", "1e39", "too large"},
        {"Beast", "mood", "GLAD", "no label"},
        {"Beast", "tame", "yes", "neither true nor false"},
        {"Beast", "call", "123456789", "call"},
        {"Beast", "keeper", "#99999", "no live entity"},
        {"Beast", "keeper", "9223372036854775809", "no live entity"},
        {"Beast", "meals", "1", "not one value"},
        {"Beast", "meals[2]", "1", "meals"},
        {"Baest", "debt", "1", "the nearest is 'Beast'"},
        {"Unused", "", "1", "has no 'Unused'"},
        {"Reach", "", "1", "derived"},
        {"Day", "", "1", "belongs to the world"},
        {"keel_node", "parent", "none", "its own functions"}};
    unsigned long long lion = ID(c->zoo.lion);
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
        CHECK_REFUSED(c, sets[i][3], "edit", SET, lion, sets[i][0], sets[i][1], sets[i][2]);
    CHECK_REFUSED(c, "already has", "edit", "{'op':'add','id':'%llu','type':'Spot'}", lion);
    CHECK_REFUSED(c, "has no", "edit", "{'op':'remove','id':'%llu','type':'Unused'}", lion);
    CHECK_REFUSED(c, "give an id", "edit", "{'op':'add','type':'Unused'}");
    CHECK_REFUSED(c, "stays", "edit", "{'op':'remove','type':'Day'}");
    CHECK_REFUSED(c, "null", "edit", "{'op':'despawn'}");
    CHECK_REFUSED(c, "dead", "edit", "{'op':'despawn','id':'9223372036854775809'}");
    CHECK_REFUSED(c, "rome", "edit",
                  "{'op':'enable','workload':'frame','system':'rome','enabled':false}");
    CHECK_REFUSED(c, "workload", "edit",
                  "{'op':'enable','workload':'','system':'roam','enabled':false}");
    CHECK_REFUSED(c, "'op' must be", "edit", "{'op':'fly'}");
}

TEST(a_read_only_inspector_refuses_every_edit)
{
    client c;
    client_open(&c, &(keel_inspector_desc){.read_only = true});
    uint64_t before = hash_of(c.zoo.world);
    CHECK_REFUSED(&c, "read-only", "edit", SET, ID(c.zoo.lion), "Spot", "x", "1");
    CHECK_REFUSED(&c, "read-only", "edit", "{'op':'despawn','id':'%llu'}", ID(c.zoo.lion));
    CHECK_REFUSED(&c, "read-only", "edit",
                  "{'op':'enable','workload':'frame','system':'roam','enabled':false}");
    CHECK_ANSWERED(&c, "entity", "{'id':'%llu'}", ID(c.zoo.lion));
    CHECK_TEXT(client_text(&c, "components/0/editable"), "false");
    CHECK(hash_of(c.zoo.world) == before);
    client_close(&c);
}

static const char *const looks[][2] = {
    {"state", "{}"},
    {"children", "{}"},
    {"children", "{'parent':'4294967297'}"},
    {"search", "{'text':'Unused Reach > 1','limit':1}"},
    {"search", "{'text':'Reach > 1 l'}"},
    {"entity", "{'id':'4294967298'}"},
    {"entity", "{}"},
    {"types", "{}"},
    {"storage", "{}"},
    {"map", "{'x':{'type':'Reach','path':''},'y':{'type':'Spot','path':'y'},"
            "'colour':{'type':'Unused','path':''}}"},
    {"map", "{'x':{'type':'Unused','path':''},'y':{'type':'Unused','path':''}}"},
    {"series", "{'plots':[{'count':'Unused'},{'id':'4294967298','type':'Unused','path':''},"
               "{'id':'4294967298','type':'Reach','path':''}]}"},
    {"report", "{'workload':'frame'}"}};

static zoo twin;

static void run_both(client *self)
{
    CHECK_OK(keel_workload_run(self->zoo.frame));
    CHECK_OK(keel_workload_run(twin.frame));
}

static void check_alike(keel_world *world, keel_world *other)
{
    CHECK(hash_of(world) == hash_of(other));
    const keel_type *types[32];
    size_t count = keel_world_list_types(other, types, 32);
    REQUIRE(count <= 32);
    CHECK_EQUAL(keel_world_list_types(world, NULL, 0), count);
    for (size_t i = 0; i < count; i++) {
        if (types[i]->role != KEEL_ROLE_COMPONENT)
            continue;
        keel_column ours = keel_storage_column(world, types[i]),
                    theirs = keel_storage_column(other, types[i]);
        CHECK(ours.count == theirs.count &&
              (!ours.count ||
               memcmp(ours.entities, theirs.entities, ours.count * sizeof(keel_entity)) == 0));
    }
}

TEST(looking_and_bad_edits_leave_a_world_like_its_unobserved_twin)
{
    client c;
    client_open(&c, &(keel_inspector_desc){.history_bytes = 4 << 20});
    zoo_open(&twin);
    zoo_crowd(&c.zoo, 1000, KEEL_NO_ENTITY);
    zoo_crowd(&twin, 1000, KEEL_NO_ENTITY);
    c.run_frame = run_both;
    for (int round = 0; round < 4; round++) {
        CHECK_ANSWERED(&c, "control", "{'action':'%s'}", round % 2 ? "pause" : "resume");
        for (size_t i = 0; i < sizeof looks / sizeof *looks; i++)
            CHECK_ANSWERED(&c, looks[i][0], "%s", looks[i][1]);
        if (round < 2)
            try_bad_edits(&c);
        check_alike(c.zoo.world, twin.world);
    }
    for (int i = 0; i < 100; i++)
        run_both(&c);
    check_alike(c.zoo.world, twin.world);
    CHECK(keel_world_get_arrangement(twin.world)->archetype_count > 0);
    CHECK_OK(keel_world_destroy(twin.world));
    client_close(&c);
}

static long json_successes;

static void *allocate_json(size_t size)
{
    return json_successes-- == 0 ? NULL : malloc(size);
}

/* With no socket, so that the client's own JSON is not hit. Returns the reply, or null. */
static json_t *answer_directly(client *self, const char *name, const json_t *request,
                               long successes)
{
    keel_inspect_call call = {.inspector = self->inspector,
                              .world = self->zoo.world,
                              .request = request,
                              .reply = json_object()};
    json_successes = successes;
    json_set_alloc_funcs(allocate_json, free);
    keel_status status;
    do {
        call.unfinished = false;
        status = keel_inspect_dispatch(&call, name);
        call.piece++;
    } while (status == KEEL_OK && call.unfinished);
    if (status == KEEL_OK && call.finish)
        call.finish(&call);
    json_set_alloc_funcs(malloc, free);
    free(call.work);
    if (status == KEEL_OK && !call.out_of_memory)
        return call.reply;
    CHECK(status == KEEL_OK || status == KEEL_ERROR_MEMORY);
    json_decref(call.reply);
    return NULL;
}

TEST(a_reply_that_runs_out_of_memory_is_refused_or_whole)
{
    client c;
    client_open(&c, NULL);
    /* The last two depend on when they are asked. */
    for (size_t i = 0; i < sizeof looks / sizeof *looks - 2; i++) {
        char text[256];
        snprintf(text, sizeof text, "%s", looks[i][1]);
        for (char *quote; (quote = strchr(text, '\''));)
            *quote = '"';
        json_t *request = json_loads(text, 0, NULL);
        json_t *whole = answer_directly(&c, looks[i][0], request, LONG_MAX);
        REQUIRE(whole);
        for (long successes = LONG_MAX - json_successes; successes-- > 0;) {
            json_t *reply = answer_directly(&c, looks[i][0], request, successes);
            CHECK(!reply || json_equal(reply, whole));
            json_decref(reply);
        }
        json_decref(whole);
        json_decref(request);
    }
    client_close(&c);
}
