#include "tests/inspect/time_fixture.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

KEEL_VIEW(Fighters, KEEL_WRITE(Vigour, vigour));
KEEL_VIEW(Rounds, KEEL_WRITE(Round, round));

static void count(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Rounds, r)
        ++*r.round;
}

static void heal(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Fighters, f, i)
        f.vigour[i]++;
}

static void strike(keel_ctx *ctx)
{
    const arena *place = keel_ctx_user(ctx);
    if (*KEEL_GET_UNIQUE(ctx, Round) % 5 == 0)
        KEEL_ACCUMULATE(ctx, place->hero, Vigour, -10);
}

static void curse(keel_ctx *ctx)
{
    const arena *place = keel_ctx_user(ctx);
    if (*KEEL_GET_UNIQUE(ctx, Round) == 7)
        keel_command_set(ctx, place->hero, (keel_value){KEEL_TYPE(Cursed), NULL});
    if (*KEEL_GET_UNIQUE(ctx, Round) == 9)
        keel_command_despawn(ctx, place->victim);
}

static keel_status replay(void *frame, keel_world *world)
{
    return keel_driver_run_steps(world, KEEL_DESC(keel_driver_desc, .step = frame), 1);
}

uint64_t arena_hash(arena *place)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(place->world, &hash));
    return hash;
}

void arena_open(arena *place, size_t history_bytes)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    *place = (arena){.world = world, .frame = keel_workload_create(world, "frame")};
    KEEL_SET_UNIQUE(world, Round, 0);
    place->hero = KEEL_SPAWN(world, KEEL_VALUE(Vigour, 100));
    place->victim = KEEL_SPAWN(world, KEEL_VALUE(Vigour, 100));
    for (int i = 2; i < ARENA_CROWD; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Vigour, 100));
    KEEL_SYSTEM(place->frame, count, .view = KEEL_VIEW_OF(Rounds));
    KEEL_SYSTEM(place->frame, heal, .split = KEEL_VIEW_OF(Fighters));
    KEEL_SYSTEM(place->frame, strike, .user = place,
                .uses = KEEL_USES(KEEL_READS(Round), KEEL_ACCUMULATES(Vigour, SUM)));
    KEEL_SYSTEM(place->frame, curse, .user = place, .commands = true,
                .uses = KEEL_USES(KEEL_READS(Round)));
    place->hashes[0] = arena_hash(place);
    test_allocator_init(&place->memory);
    place->inspector = keel_inspector_start(
        world, KEEL_DESC(keel_inspector_desc, .allocator = &place->memory.allocator,
                         .history_bytes = history_bytes, .replay = replay, .user = place->frame));
    REQUIRE(place->inspector);
    CHECK_OK(arena_ask(place, "control", "{'action':'pause'}"));
}

void arena_close(arena *place)
{
    json_decref(place->reply);
    CHECK_OK(keel_ctx_status(place->world));
    CHECK_OK(keel_inspector_stop(place->inspector));
    CHECK_EQUAL(place->memory.bytes, 0);
    CHECK_OK(keel_world_destroy(place->world));
}

static void run_frame(arena *place)
{
    CHECK_OK(replay(place->frame, place->world));
    REQUIRE(place->inspector->control->frame + 1 < ARENA_MOST_FRAMES);
    place->hashes[place->inspector->control->frame + 1] = arena_hash(place);
}

void arena_run(arena *place, unsigned frames)
{
    CHECK_OK(arena_ask(place, "control", "{'action':'resume'}"));
    while (--frames) {
        CHECK(keel_inspector_update(place->inspector));
        run_frame(place);
    }
    CHECK_OK(arena_ask(place, "control", "{'action':'pause'}"));
}

static void swap_quotes(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

typedef struct question {
    keel_inspect_call *job;
    const char *call;
} question;

static keel_status dispatch(void *user, keel_world *world)
{
    (void)world;
    const question *asked = user;
    return keel_inspect_dispatch(asked->job, asked->call);
}

keel_status arena_ask(arena *place, const char *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place->text, sizeof place->text, format, arguments);
    va_end(arguments);
    swap_quotes(place->text, '\'', '"');
    json_t *request = json_loads(place->text, 0, NULL);
    REQUIRE(request);
    json_decref(place->reply);
    place->reply = json_object();
    keel_inspect_call job = {.inspector = place->inspector,
                             .world = place->world,
                             .request = request,
                             .reply = place->reply};
    keel_status status;
    do {
        keel_inspect_control_begin(place->inspector);
        job.unfinished = false;
        status = keel_world_try(place->world, dispatch, &(question){&job, call});
        job.piece++;
        if (keel_inspect_control_end(place->inspector))
            run_frame(place);
    } while (status == KEEL_OK && job.unfinished);
    json_decref(request);
    return status;
}

const char *arena_member(arena *place, const char *key)
{
    size_t size = json_dumpb(json_object_get(place->reply, key), place->text,
                             sizeof place->text - 1, JSON_COMPACT | JSON_ENCODE_ANY);
    REQUIRE(size < sizeof place->text);
    place->text[size] = 0;
    swap_quotes(place->text, '"', '\'');
    return place->text;
}

uint64_t arena_seek(arena *place, unsigned frame)
{
    CHECK_OK(arena_ask(place, "control", "{'action':'seek','frame':%u}", frame));
    return (uint64_t)json_integer_value(json_object_get(place->reply, "frame"));
}

void arena_edit(arena *place, Vigour vigour)
{
    CHECK_OK(arena_ask(place, "edit",
                       "{'op':'set','id':'%" PRIu64 "','type':'Vigour','path':'','value':'%d'}",
                       place->hero.bits, (int)vigour));
}
