/* Pausing, stepping and seeking, and the history's budget. */
#include "tests/inspect/time_fixture.h"

#include <string.h>

enum {
    PLENTY = 8 << 20
};

static uint64_t history_count(arena *place, const char *key)
{
    CHECK_OK(arena_ask(place, "state", "{}"));
    return (uint64_t)json_integer_value(
        json_object_get(json_object_get(place->reply, "history"), key));
}

TEST(a_paused_world_runs_only_the_steps_that_are_asked_for)
{
    arena place;
    arena_open(&place, 0);
    CHECK(!keel_inspector_update(place.inspector));
    CHECK_OK(arena_ask(&place, "control", "{'action':'step'}"));
    CHECK_TEXT(arena_member(&place, "frame"), "1");
    CHECK_TEXT(arena_member(&place, "paused"), "true");
    CHECK_TEXT(arena_member(&place, "history"), "null");
    CHECK(!keel_inspector_update(place.inspector));
    CHECK_EQUAL(*KEEL_GET_UNIQUE(place.world, Round), 1);
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'seek','frame':0}"), KEEL_ERROR_MISSING,
                "set history_bytes");
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'seek'}"), KEEL_ERROR_ARGUMENT, "'frame'");
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'fly'}"), KEEL_ERROR_ARGUMENT, "'action'");
    arena_close(&place);
}

TEST(seeking_gives_each_frame_and_going_on_gives_the_same_again)
{
    arena plain, place;
    arena_open(&plain, 0);
    arena_run(&plain, 20);
    arena_open(&place, PLENTY);
    arena_run(&place, 20);
    CHECK(memcmp(plain.hashes, place.hashes, sizeof place.hashes) == 0);
    const unsigned frames[] = {19, 0, 12, 20, 8, 3};
    for (size_t i = 0; i < sizeof frames / sizeof *frames; i++) {
        CHECK_EQUAL(arena_seek(&place, frames[i]), frames[i]);
        CHECK(arena_hash(&place) == plain.hashes[frames[i]]);
    }
    CHECK_EQUAL(history_count(&place, "last"), 20);
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'seek','frame':21}"), KEEL_ERROR_ARGUMENT,
                "has not run yet");
    arena_run(&place, 2);
    CHECK_EQUAL(history_count(&place, "last"), 5);
    arena_run(&place, 15);
    CHECK(memcmp(plain.hashes, place.hashes, sizeof place.hashes) == 0);
    place.inspector->desc.read_only = true;
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'seek','frame':1}"), KEEL_ERROR_ACCESS,
                "read-only");
    arena_close(&plain);
    arena_close(&place);
}

TEST(an_edit_drops_later_frames_and_stays_with_its_own)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 10);
    arena_seek(&place, 3);
    arena_edit(&place, 7);
    CHECK_EQUAL(history_count(&place, "last"), 3);
    arena_seek(&place, 2);
    CHECK_EQUAL(*KEEL_GET(place.world, place.hero, Vigour), 102);
    arena_seek(&place, 3);
    CHECK_EQUAL(*KEEL_GET(place.world, place.hero, Vigour), 7);
    arena_close(&place);
}

TEST(what_the_host_changes_during_a_pause_survives_a_seek)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 2);
    KEEL_SET(place.world, place.hero, Vigour, 55);
    arena_seek(&place, 0);
    arena_seek(&place, 2);
    CHECK_EQUAL(*KEEL_GET(place.world, place.hero, Vigour), 55);
    arena_close(&place);
}

TEST(the_history_keeps_its_budget_and_reuses_its_memory)
{
    enum {
        BUDGET = 200000
    };
    arena empty, place;
    arena_open(&empty, 0);
    arena_open(&place, BUDGET);
    arena_run(&place, 100);
    long calls = place.memory.calls;
    arena_run(&place, 20);
    CHECK_EQUAL(place.memory.calls, calls);
    uint64_t kept = 120 - history_count(&place, "first");
    CHECK(kept > 8 && kept < 60);

    /* Larger frames take the place of several, and smaller ones win that back. */
    keel_entity crowd[2000];
    for (size_t i = 0; i < 2000; i++)
        crowd[i] = KEEL_SPAWN(place.world, KEEL_VALUE(Vigour, 1));
    for (int i = 0; i < 10; i++) {
        arena_run(&place, 1);
        CHECK(place.memory.bytes - empty.memory.bytes <= BUDGET);
        CHECK_EQUAL(history_count(&place, "bytes"), place.memory.bytes - empty.memory.bytes);
    }
    uint64_t first = history_count(&place, "first");
    CHECK(first > 124);
    CHECK_EQUAL(arena_seek(&place, 0), first);
    CHECK(arena_hash(&place) == place.hashes[first]);
    for (size_t i = 0; i < 2000; i++)
        keel_entity_despawn(place.world, crowd[i]);
    arena_run(&place, 100);
    CHECK(first + 100 - history_count(&place, "first") > 130 - first);
    arena_close(&empty);
    arena_close(&place);
}

TEST(a_frame_that_does_not_fit_is_said_so_and_costs_no_result)
{
    arena place;
    arena_open(&place, 2000);
    arena_run(&place, 3);
    CHECK_CONTAINS(arena_member(&place, "notice"), "does not fit in the history's 2000 bytes");
    CHECK_TEXT(arena_member(&place, "history"), "null");
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'seek','frame':1}"), KEEL_ERROR_MISSING,
                "does not fit");
    arena_close(&place);
}

typedef int32_t Handle;
KEEL_COMPONENT(Handle);

static void close_handle(void *user, void *value)
{
    (void)user, (void)value;
}

TEST(frames_that_cannot_be_kept_are_named_and_skipped)
{
    arena place;
    arena_open(&place, PLENTY);
    arena_run(&place, 2);
    CHECK_OK(keel_storage_set_hooks(place.world, KEEL_TYPE(Handle),
                                    KEEL_DESC(keel_hooks_desc, .destroy = close_handle)));
    KEEL_SET(place.world, place.hero, Handle, 1);
    CHECK_FAILS(keel_storage_clear(place.world, NULL), KEEL_ERROR_ARGUMENT, "null");
    arena_run(&place, 3);
    CHECK_EQUAL(keel_error_status(), KEEL_ERROR_ARGUMENT);
    CHECK_CONTAINS(arena_member(&place, "notice"), "Frame 5 is not in the history: Handle");
    CHECK_FAILS(keel_ctx_status(place.world), KEEL_ERROR_ARGUMENT, "null");
    CHECK_OK(KEEL_DELETE(place.world, place.hero, Handle));

    keel_command_despawn(place.world, place.victim);
    CHECK_FAILS(arena_ask(&place, "control", "{'action':'seek','frame':1}"), KEEL_ERROR_MISSING,
                "keel_world_flush()");
    arena_run(&place, 2);
    CHECK_TEXT(arena_member(&place, "notice"), "null");
    CHECK_EQUAL(arena_seek(&place, 4), 1);
    CHECK_EQUAL(arena_seek(&place, 2), 6);
    arena_close(&place);
}

TEST(time_survives_each_failed_allocation_of_the_inspector)
{
    arena place;
    arena_open(&place, PLENTY);
    CHECK_OK(keel_system_set_enabled(place.frame, "curse", false));
    keel_snapshot *start = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(start, place.world));
    arena_run(&place, 2);
    uint64_t expected = arena_hash(&place);
    long successes = 0;
    for (; successes == place.memory.refused; successes++) {
        keel_inspect_control_stop(place.inspector);
        CHECK_OK(keel_inspect_control_start(place.inspector));
        CHECK_OK(keel_snapshot_restore(start, place.world));
        test_allocator_fail(&place.memory, successes, false);
        arena_run(&place, 2);
        keel_status status = arena_ask(&place, "series", "{'plots':[{'count':'Vigour'}]}");
        CHECK(status == KEEL_OK || status == KEEL_ERROR_MEMORY);
        status = arena_ask(&place, "explain", "{'type':'Round','path':'','latest':true}");
        CHECK(status == KEEL_OK || strstr(keel_error_message(), "out of memory"));
        CHECK(arena_hash(&place) == expected);
        CHECK_OK(keel_ctx_status(place.world));
        CHECK_EQUAL(keel_workload_list_disabled(place.frame, NULL, 0), 1);
        test_allocator_fail(&place.memory, -1, false);
    }
    CHECK(successes > 30);
    keel_snapshot_destroy(start);
    arena_close(&place);
}
