/* Every public macro, from C++17, where most have an expansion of their own. */
#include "tests/support/test.h"

#include <keel/keel.h>
#include <stdexcept>
#include <string>

static_assert(KEEL_VERSION > KEEL_VERSION_OF(0, 0, 999));

enum class Mood : uint8_t {
    calm,
    cross
};
struct Point {
    float x, y;
};
struct Body {
    Point corner;
    int16_t size[2];
    Mood mood;
    bool solid;
    keel_entity owner;
};
struct Camera {
    const void *lens;
};
using Speed = int32_t;
using Mass = double;
using Wind = int32_t;
using Bump = int32_t;
using Sum = int64_t;

KEEL_COMPONENT(Point, x, y);
KEEL_COMPONENT(Body, corner.x, corner.y, size, mood, solid, owner);
KEEL_COMPONENT(Speed);
KEEL_COMPONENT(Mass);
KEEL_COMPONENT(Mood);
KEEL_TAG(Asleep);
KEEL_UNIQUE(Wind);
KEEL_EVENT(Bump);
KEEL_SIGNAL(Alarm);
KEEL_REDUCTION(Sum);
KEEL_DECLARE(KEEL_ROLE_UNIQUE, KEEL_TYPE_LOCAL, Camera);
KEEL_KIND(Walker, KEEL_REQUIRED(Speed), KEEL_DEFAULT(Point, 1, 2), KEEL_DEFAULT(Mood));

using Momentum = double;
struct Stride {
    int32_t length, width;
};

static Momentum momentum(const Speed *speed, const Mass *mass)
{
    return *speed * *mass;
}

static Stride stride(const Speed *speed)
{
    return {2 * *speed, 1};
}

KEEL_DERIVED(Momentum, momentum, Speed, Mass);
KEEL_DERIVED_WITH_FIELDS(Stride, (length, width), stride, Speed);

KEEL_VIEW(Moving, KEEL_WRITE(Point, point), KEEL_READ(Speed, speed), KEEL_WITHOUT(Asleep));
KEEL_VIEW(Rich, KEEL_NESTED(Moving, moving), KEEL_OPTIONAL(KEEL_WRITE_SOME(Mass, mass)),
          KEEL_EITHER(KEEL_WITH(Mass), KEEL_READ(Body, body)));
KEEL_VIEW(News, KEEL_CHANGED(Mass), KEEL_EITHER(KEEL_INSERTED(Mass), KEEL_MODIFIED(Mass)));

TEST(a_world_is_made_with_or_without_more_fields)
{
    CHECK(KEEL_WORLD_DESC()->auto_group && KEEL_WORLD_DESC()->strict);
    CHECK_EQUAL(KEEL_WORLD_DESC(.threads = 3, .force_sharing = true)->threads, 3);
    CHECK_OK(keel_world_destroy(KEEL_WORLD()));
    CHECK_OK(keel_world_destroy(KEEL_WORLD(.threads = 1)));
}

TEST(fields_are_described_as_in_c)
{
    const keel_type *body = keel_type_find("Body");
    REQUIRE(body && body->field_count == 6);
    CHECK(body->fields[1].scalar == KEEL_SCALAR_F32 && body->fields[1].offset == sizeof(float));
    CHECK(body->fields[2].scalar == KEEL_SCALAR_I16 && body->fields[2].count == 2);
    CHECK(body->fields[3].scalar == KEEL_SCALAR_U8 && body->fields[4].scalar == KEEL_SCALAR_BOOL);
    CHECK_EQUAL(KEEL_SCALAR_SIZE(body->fields[5].scalar), sizeof(keel_entity));
    CHECK(KEEL_TYPE(Mass)->scalar == KEEL_SCALAR_F64 && KEEL_TYPE(Camera)->flags);
    CHECK_EQUAL(keel_view_chunk_size(KEEL_VIEW_OF(Rich)), sizeof(Rich));
}

TEST(values_components_and_views_work_on_a_world)
{
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc));
    const Point origin{3, 4};
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Point, Speed)));
    CHECK_OK(keel_group_create(world, KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES(Point, Speed),
                                                .excluded = KEEL_TYPES(Asleep))));
    const keel_entity both[] = {
        KEEL_SPAWN(world, KEEL_VALUE_AT(Point, &origin), KEEL_VALUE(Speed, 2), KEEL_VALUE(Asleep)),
        KEEL_SPAWN(world)};
    CHECK_OK(KEEL_SET(world, both[0], Mass, 1.5));
    CHECK_OK(KEEL_DELETE(world, both[0], Asleep));
    CHECK_OK(KEEL_SET_UNIQUE(world, Wind, 7));
    *KEEL_GET_UNIQUE_MUTABLE(world, Wind) += 1;
    *KEEL_GET_MUTABLE(world, both[0], Speed) += *KEEL_GET_UNIQUE(world, Wind);
    KEEL_EACH_OF(world, Rich, both, 2, rich, i) {
        *KEEL_MODIFY(rich, mass, i) *= rich.moving.speed[i];
        CHECK(!rich.body);
    }
    Moving moving;
    Mass mass = 0;
    CHECK(KEEL_LOOKUP(world, Moving, both[0], &moving) && moving.point->y == 4);
    CHECK(*KEEL_GET(world, both[0], Momentum) == 150 &&
          KEEL_GET(world, both[0], Stride)->length == 20);
    CHECK_OK(KEEL_REMOVE(world, both[0], Mass, &mass));
    CHECK(mass == 15 && !KEEL_HAS(world, both[0], Mass) && !KEEL_GET(world, KEEL_NO_ENTITY, Point));
    CHECK_OK(keel_world_destroy(world));
}

static void walk(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, moving, i) {
        *KEEL_PART(ctx, Sum) += moving.speed[i];
        KEEL_EMIT(ctx, Bump, 1);
        KEEL_SEND(ctx, moving.entities[i], Bump, 2);
        KEEL_SEND_KEY(ctx, 99, Bump, 3);
        KEEL_COMMAND_SET(ctx, KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Asleep)), Mass, 1);
        KEEL_COMMAND_DELETE(ctx, moving.entities[i], Speed);
    }
}

static void overhear(keel_ctx *ctx)
{
    std::string &heard = *static_cast<std::string *>(keel_ctx_user(ctx));
    KEEL_EACH_EVENT(ctx, Bump, bump)
        heard += std::to_string(*bump);
    KEEL_EACH_INBOX_KEY(ctx, 99, Bump, bump)
    heard += std::to_string(*bump);
    KEEL_EACH(ctx, News, news)
        heard += " news=" + std::to_string(news.count);
    heard += " sum=" + std::to_string(*KEEL_GET_UNIQUE(ctx, Sum)) + ";";
}

static void rest(keel_ctx * /*ctx*/)
{
}

TEST(descriptors_make_systems_and_sets)
{
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 2));
    keel_workload *frame = keel_workload_create(world, "frame");
    std::string heard;
    CHECK_OK(keel_storage_track(world, KEEL_TYPE(Mass), KEEL_TRACK_CHANGED));
    KEEL_SPAWN(world, KEEL_VALUE(Point), KEEL_VALUE(Speed, 5));
    KEEL_SYSTEM(frame, overhear, .user = &heard, .after = KEEL_LABELS("early", "rest"),
                .uses = KEEL_USES(KEEL_READS_INBOX(Bump), KEEL_READS(Sum), KEEL_BORROWS(News),
                                  KEEL_WRITES_RESOURCE("ear")));
    KEEL_SYSTEM(frame, walk, .split = KEEL_VIEW_OF(Moving), .commands = true,
                .labels = KEEL_LABELS("early"),
                .uses = KEEL_USES(KEEL_EMITS(Bump), KEEL_EMITS(Sum)));
    KEEL_SYSTEM(frame, rest);
    KEEL_SYSTEM_SET(frame, "early", .when.once = true);
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_workload_run(frame));
    CHECK_TEXT(heard.c_str(), "1233 sum=5; news=1 sum=0;");
    CHECK_OK(KEEL_RUN(world, rest));
    CHECK_OK(KEEL_RUN(world, rest,
                      .uses = KEEL_USES(KEEL_WRITES(Point), KEEL_EDITS(Mass),
                                        KEEL_READS_REMOVED(Speed), KEEL_READS_DELETED(Speed),
                                        KEEL_READS_ENTITIES, KEEL_READS_RESOURCE("ear"))));
    CHECK_OK(keel_world_destroy(world));
}

TEST(kinds_queries_changes_and_timers_work)
{
    keel_world *world = keel_world_create(nullptr);
    CHECK_TEXT(KEEL_KIND_OF(Walker)->type->name, "Walker");
    CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Walker, KEEL_KEY(Speed), KEEL_FIELD_KEY(Point, x)));
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Speed)));
    keel_tally *tally = KEEL_TALLY(world, "speeds", Walker, KEEL_KEY(Speed));
    keel_cursor *cursor = keel_cursor_create(world, "reader", KEEL_USES(KEEL_READS_CHANGES(Speed)));
    keel_entity walker = KEEL_SPAWN_KIND(world, Walker, KEEL_VALUE(Speed, 3));
    KEEL_COMMAND_SPAWN_KIND(world, Walker, KEEL_VALUE(Speed, 9));
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_query_count(world, KEEL_QUERY(Walker)), 2);
    KEEL_EACH_MATCH(world,
                    KEEL_QUERY(Walker, KEEL_BETWEEN(Speed, 1, 5), KEEL_IS(Mood),
                               KEEL_FIELD_IS(Point, x, 1), KEEL_FIELD_BETWEEN(Point, y, 2, 3)),
                    match)
        CHECK_OK(KEEL_SET(world, match, Speed, 4));
    CHECK_EQUAL(KEEL_TALLY_COUNT(world, tally, KEEL_IS(Speed, 4)), 1);
    int change = 0;
    KEEL_EACH_CHANGE(keel_cursor_open(cursor), Speed, entity, before, after)
        change += entity.bits == walker.bits ? 10 * *before + *after : -1;
    CHECK_OK(keel_cursor_close(cursor));
    CHECK_EQUAL(change, 34);
    KEEL_AFTER(world, walker, 2.5, Bump, 1);
    KEEL_EVERY(world, walker, 7, Alarm);
    const int day = 3;
    KEEL_TIMER(world, .phase = KEEL_PHASE_LAST, .event = KEEL_VALUE(Bump, 1), .at = KEEL_AT(day));
    CHECK_EQUAL(keel_timer_count(world), 3);
    CHECK_FAILS(KEEL_CSV_ROW(nullptr, KEEL_VALUE(Point, 1, 2)), KEEL_ERROR_ARGUMENT, "null");
    CHECK_OK(keel_world_destroy(world));
}

static bool is_broken;

static void stumble(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Moving, chunk)
        if (is_broken)
            throw std::runtime_error("stumbled");
}

static void stumble_in_pieces(keel_ctx *ctx)
{
    const auto body = [](void *, size_t piece) {
        if (piece >= 5)
            throw std::runtime_error("piece " + std::to_string(piece));
    };
    keel_ctx_parallel_for(ctx, 64, body, nullptr);
}

TEST(an_exception_fails_the_run_with_its_text_and_leaves_the_world_usable)
{
    keel_world *world = KEEL_WORLD(.threads = 3, .force_sharing = true);
    for (int i = 0; i < 64; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Point), KEEL_VALUE(Speed), KEEL_VALUE(Mass));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, is_broken ? nullptr : stumble, .split = KEEL_VIEW_OF(Moving), .grain = 4);
    is_broken = true;
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_SYSTEM, "stumbled");
    CHECK_FAILS(KEEL_RUN(world, stumble, .exclusive = true), KEEL_ERROR_SYSTEM, "stumbled");
    CHECK_FAILS(KEEL_RUN(world, stumble_in_pieces), KEEL_ERROR_SYSTEM, "piece 5");
    stumble_in_pieces(world);
    CHECK_FAILS(keel_ctx_status(world), KEEL_ERROR_SYSTEM, "");
    const auto test = [](keel_ctx *) -> bool { throw 1; };
    const auto range = [](keel_ctx *) -> size_t { throw std::length_error("no range"); };
    CHECK_FAILS(KEEL_RUN(world, rest, .when.test = test), KEEL_ERROR_SYSTEM, "an exception was");
    CHECK_FAILS(KEEL_RUN(world, rest, .range_of = range), KEEL_ERROR_SYSTEM, "no range");
    keel_workload *asked = keel_workload_create(world, "asked");
    KEEL_SYSTEM(asked, rest);
    KEEL_SYSTEM_SET(asked, "rest", .when.test = test);
    CHECK_FAILS(keel_workload_run(asked), KEEL_ERROR_SYSTEM, "an exception was");
    const auto handler = [](keel_world *, keel_entity, const void *, void *) {
        throw std::runtime_error("rang");
    };
    CHECK_OK(keel_timer_set_handler(world, KEEL_TYPE(Bump), handler, nullptr));
    KEEL_AFTER(world, KEEL_NO_ENTITY, 1, Bump, 1);
    CHECK_FAILS(keel_driver_run_until(world, nullptr, 2), KEEL_ERROR_SYSTEM, "rang");
    const auto watcher = [](keel_world *, keel_entity, const void *, const void *, void *) {
        throw std::runtime_error("sped");
    };
    CHECK_OK(keel_change_set_handler(world, KEEL_TYPE(Speed), watcher, nullptr));
    KEEL_SET(world, KEEL_SPAWN(world, KEEL_VALUE(Speed, 1)), Speed, 2);
    CHECK_FAILS(keel_driver_run_until(world, nullptr, 2), KEEL_ERROR_SYSTEM, "sped");
    is_broken = false;
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_world_destroy(world));
}
