/* Explaining a field, and plotting one. */
#include "tests/inspect/time_fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLENTY = 8 << 20
};

typedef bool Weary;
static Weary is_weary(const Vigour *vigour)
{
    return *vigour < 100;
}
KEEL_DERIVED(Weary, is_weary, Vigour);
typedef int32_t Sparkle;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Sparkle);

static const char *text_of(const json_t *change, const char *key)
{
    const char *text = json_string_value(json_object_get(change, key));
    return text ? text : "-";
}

/* The frame and its changes in one line. `members` are those of the request after its `id`. */
static const char *explain(arena *place, keel_entity entity, const char *members)
{
    static char line[512];
    uint64_t hash = arena_hash(place);
    CHECK_OK(arena_ask(place, "explain", "{'id':'%" PRIu64 "',%s}", entity.bits, members));
    CHECK(arena_hash(place) == hash);
    snprintf(line, sizeof line, "%s:", arena_member(place, "frame"));
    const json_t *changes = json_object_get(place->reply, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        snprintf(line + strlen(line), sizeof line - strlen(line), " %s %s %s %s>%s;",
                 text_of(change, "how"), text_of(change, "system"), text_of(change, "what"),
                 text_of(change, "before"), text_of(change, "after"));
    }
    if (!json_is_true(json_object_get(place->reply, "exact")))
        snprintf(line + strlen(line), sizeof line - strlen(line), " inexact");
    return line;
}

#define VIGOUR "'type':'Vigour','path':''"

TEST(a_replay_names_each_system_with_the_values)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 12);
    KEEL_SET(place.world, place.hero, Sparkle, 3);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR), "12: system heal changed 91>92;");
    CHECK_TEXT(explain(&place, place.hero, VIGOUR ",'frame':5"),
               "5: system heal changed 104>105; system strike changed 105>95;");
    CHECK_TEXT(explain(&place, KEEL_NO_ENTITY, "'type':'Round','path':''"),
               "12: system count changed 11>12;");
    CHECK_EQUAL(*KEEL_GET(place.world, place.hero, Sparkle), 3);
    arena_seek(&place, 0);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR), "0: inexact");
    CHECK_CONTAINS(arena_member(&place, "notice"), "no frame just before it");
    arena_close(&place);
}

TEST(the_latest_change_is_found_whatever_it_was)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 300);
    CHECK_TEXT(explain(&place, place.hero, "'type':'Cursed','latest':true"),
               "7: commands curse added ->-;");
    CHECK_TEXT(explain(&place, place.victim, VIGOUR ",'latest':true"),
               "9: system heal changed 108>109; commands curse despawned 109>-;");
    CHECK_TEXT(explain(&place, place.hero, "'type':'Weary','path':'','latest':true"),
               "5: system strike changed false>true;");
    CHECK_TEXT(explain(&place, place.hero, "'type':'Cursed','latest':true,'frame':6"), "null:");
    arena_close(&place);
}

KEEL_SIGNAL(Poison);

static void sicken(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    KEEL_COMMAND_SET(world, entity, Vigour, 1);
}

static void lift_curse(keel_world *world, keel_entity entity, const void *before, const void *after,
                       void *user)
{
    (void)before, (void)user;
    if (*(const Vigour *)after == 1)
        KEEL_DELETE(world, entity, Cursed);
}

TEST(handlers_are_named_in_a_world_with_timers_and_tallies)
{
    arena place;
    arena_open(&place, PLENTY);
    keel_tally *changes = KEEL_TALLY(place.world, "changes", Vigour, KEEL_KEY(Vigour));
    keel_timer_set_handler(place.world, KEEL_TYPE(Poison), sicken, NULL);
    keel_change_set_handler(place.world, KEEL_TYPE(Vigour), lift_curse, NULL);
    KEEL_AFTER(place.world, place.hero, 10.5, Poison);
    arena_run(&place, 14);
    uint64_t counted = KEEL_TALLY_COUNT(place.world, changes);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR ",'frame':11"),
               "11: timer Poison changed 90>1; system heal changed 1>2;");
    CHECK_TEXT(explain(&place, place.hero, "'type':'Cursed','latest':true"),
               "11: change Vigour removed ->-;");
    CHECK(counted > 0);
    CHECK_EQUAL(KEEL_TALLY_COUNT(place.world, changes), counted);
    arena_close(&place);
}

TEST(edits_are_told_apart_and_the_next_frame_starts_from_them)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 2);
    arena_edit(&place, 40);
    arena_edit(&place, 50);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR ",'latest':true"),
               "2: system heal changed 101>102; edit - changed 102>50;");
    arena_run(&place, 1);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR), "3: system heal changed 50>51;");
    arena_close(&place);
}

TEST(a_frame_is_replayed_and_gone_back_to_with_the_systems_that_it_had)
{
    arena place;
    const char *name = NULL;
    arena_open(&place, PLENTY);
    arena_run(&place, 4);
    CHECK_OK(arena_ask(&place, "edit",
                       "{'op':'enable','workload':'frame','system':'heal','enabled':false}"));
    arena_run(&place, 1);
    CHECK_OK(keel_system_set_enabled(place.frame, "heal", true));
    CHECK_OK(keel_system_set_enabled(place.frame, "strike", false));
    arena_run(&place, 5);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR ",'frame':4"), "4: system heal changed 103>104;");
    CHECK_TEXT(explain(&place, place.hero, VIGOUR ",'frame':5"),
               "5: system strike changed 104>94;");
    CHECK_TEXT(explain(&place, place.hero, VIGOUR), "10: system heal changed 98>99;");
    REQUIRE(keel_workload_list_disabled(place.frame, &name, 1) == 1);
    CHECK_TEXT(name, "strike");

    uint64_t first_time = place.hashes[5];
    arena_seek(&place, 4);
    arena_run(&place, 1);
    CHECK(arena_hash(&place) == first_time);
    arena_seek(&place, 3);
    CHECK_EQUAL(keel_workload_list_disabled(place.frame, NULL, 0), 0);
    arena_close(&place);
}

TEST(a_replay_that_differs_says_so)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 2);
    KEEL_SET(place.world, place.hero, Vigour, 9);
    CHECK_TEXT(explain(&place, place.hero, VIGOUR),
               "2: system heal changed 101>102; outside - changed 102>9; inexact");
    CHECK_TEXT(explain(&place, place.victim, VIGOUR), "2: system heal changed 101>102; inexact");
    CHECK_CONTAINS(arena_member(&place, "notice"), "The host changed the world");
    arena_close(&place);
}

TEST(explaining_refuses_what_it_cannot_do)
{
    arena place;
    arena_open(&place, PLENTY);
    KEEL_SET(place.world, place.hero, Sparkle, 3);
    CHECK_FAILS(arena_ask(&place, "explain", "{" VIGOUR "}"), KEEL_ERROR_ARGUMENT, "needs an 'id'");
    CHECK_FAILS(arena_ask(&place, "explain", "{'type':'Round','frame':4}"), KEEL_ERROR_MISSING,
                "frame 4 is not in the history");
    CHECK_FAILS(arena_ask(&place, "explain", "{'id':'1','type':'Sparkle'}"), KEEL_ERROR_TYPE,
                "is local");
    CHECK_FAILS(arena_ask(&place, "explain", "{'id':'1','type':'Cursed'}"), KEEL_ERROR_MISSING,
                "Cursed");
    place.inspector->desc.replay = NULL;
    CHECK_FAILS(arena_ask(&place, "explain", "{'type':'Round'}"), KEEL_ERROR_ACCESS, "no replay");
    arena_close(&place);
}

TEST(a_search_that_fails_between_its_pieces_frees_its_copy_of_the_world)
{
    arena place;
    arena_open(&place, PLENTY);
    keel_inspect_history *history = &place.inspector->control->history;
    CHECK_OK(keel_inspect_history_open(history->newest)); /* As an earlier piece leaves it. */
    keel_command_despawn(place.world, place.victim);
    CHECK_FAILS(arena_ask(&place, "explain", "{'type':'Round','path':'','latest':true}"),
                KEEL_ERROR_MISSING, "not in the history");
    CHECK(!history->reader);
    CHECK_OK(keel_world_flush(place.world));
    arena_close(&place);
}

typedef struct Note {
    char *text;
} Note;
KEEL_COMPONENT(Note);

static int notes_alive;

static keel_status copy_note(void *user, void *copy, const void *value)
{
    (void)user, (void)value;
    ((Note *)copy)->text = malloc(1);
    notes_alive++;
    return KEEL_OK;
}

static void destroy_note(void *user, void *value)
{
    (void)user;
    free(((Note *)value)->text);
    notes_alive--;
}

TEST(values_that_own_memory_are_copied_and_freed_and_a_missing_hash_is_said)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 8);
    CHECK_OK(keel_storage_set_hooks(
        place.world, KEEL_TYPE(Note),
        KEEL_DESC(keel_hooks_desc, .copy = copy_note, .destroy = destroy_note)));
    KEEL_SET(place.world, place.hero, Note, malloc(1));
    notes_alive = 1;
    CHECK_OK(arena_ask(&place, "explain", "{'type':'Round','path':'','latest':true}"));
    CHECK_CONTAINS(arena_member(&place, "changes"), "'system':'count'");
    CHECK_CONTAINS(arena_member(&place, "notice"), "cannot be checked");
    arena_close(&place);
    CHECK_EQUAL(notes_alive, 0);
}

/* Asks until the history has been read, which a slow machine does over several requests. */
static const char *plot(arena *place, unsigned since)
{
    for (int i = 0; i < 20; i++)
        CHECK_OK(arena_ask(place, "series",
                           "{'since':%u,'plots':[{'count':'Vigour'},{'id':'%" PRIu64 "'," VIGOUR
                           "},{'id':'%" PRIu64 "'," VIGOUR "}]}",
                           since, place->hero.bits, place->victim.bits));
    return arena_member(place, "values");
}

TEST(a_plot_is_filled_from_the_history_and_follows_seeks_and_edits)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 10);
    CHECK_TEXT(plot(&place, 8), "[[200.0,199.0,199.0],[98.0,99.0,90.0],[108.0,null,null]]");
    CHECK_TEXT(arena_member(&place, "frames"), "[8,9,10]");
    arena_seek(&place, 8);
    CHECK_TEXT(plot(&place, 7), "[[200.0,200.0],[97.0,98.0],[107.0,108.0]]");
    arena_edit(&place, 1);
    arena_run(&place, 1);
    CHECK_TEXT(plot(&place, 8), "[[200.0,199.0],[1.0,2.0],[108.0,null]]");
    arena_close(&place);
}

TEST(without_history_a_plot_starts_when_asked_for_and_plots_are_bounded)
{
    arena place;
    arena_open(&place, 0);
    arena_run(&place, 3);
    CHECK_TEXT(plot(&place, 0), "[[200.0],[103.0],[103.0]]");
    arena_run(&place, 2);
    CHECK_TEXT(plot(&place, 0), "[[200.0,200.0,200.0],[103.0,104.0,95.0],[103.0,104.0,105.0]]");
    for (unsigned id = 1; id < 100; id++)
        CHECK_OK(arena_ask(&place, "series", "{'plots':[{'id':'%u'," VIGOUR "}]}", id));
    CHECK_EQUAL(place.inspector->control->series.count, KEEL_INSPECT_MOST_PLOTS);
    CHECK_FAILS(arena_ask(&place, "series", "{'plots':7}"), KEEL_ERROR_ARGUMENT, "'plots'");
    CHECK_FAILS(arena_ask(&place, "series", "{'plots':[{'count':'Round'}]}"), KEEL_ERROR_TYPE,
                "no rows");
    arena_close(&place);
}
