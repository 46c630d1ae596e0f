/* A small host for the tests of time. Its calls are answered as an update does, with no socket. */
#ifndef KEEL_TESTS_INSPECT_TIME_FIXTURE_H
#define KEEL_TESTS_INSPECT_TIME_FIXTURE_H

#include "addons/inspect/control.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>

typedef int32_t Vigour;
KEEL_COMPONENT(Vigour);
typedef int32_t Round;
KEEL_UNIQUE(Round);
KEEL_TAG(Cursed);

enum {
    ARENA_MOST_FRAMES = 512,
    ARENA_CROWD = 200
};

/* In each frame, `count` adds one to the Round, and `heal` to every Vigour. In each fifth,
 * `strike` takes 10 from the hero. In frame 7 `curse` queues Cursed for the hero, and in frame 9
 * the despawn of the victim. Vigour starts at 100. */
typedef struct arena {
    keel_world *world;
    keel_workload *frame;
    keel_inspector *inspector;
    test_allocator memory; /* The inspector's. */
    keel_entity hero, victim;
    uint64_t hashes[ARENA_MOST_FRAMES]; /* As each frame last ran. */
    json_t *reply;
    char text[1024];
} arena;

/* It is paused at frame 0. */
void arena_open(arena *place, size_t history_bytes);
void arena_close(arena *place);

uint64_t arena_hash(arena *place);

/* Lets it run that many frames, and pauses it. */
void arena_run(arena *place, unsigned frames);

/* Makes a call, whose JSON has single quotes for double ones, and leaves its answer in `reply`. */
keel_status arena_ask(arena *place, const char *call, const char *format, ...) KEEL_PRINTF_(3, 4);

/* A member of the reply, as compact JSON with single quotes. It lasts until the next call. */
const char *arena_member(arena *place, const char *key);

/* Seeks, and returns the frame that it came to. */
uint64_t arena_seek(arena *place, unsigned frame);

/* Sets the hero's Vigour by an edit. */
void arena_edit(arena *place, Vigour vigour);

#endif
