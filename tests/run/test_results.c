/* The serial result on any number of threads, and changing systems between runs. */
#include "scheduler/run/hooks.h"
#include "tests/plan/fixture.h"

#include <math.h>

static void add_one(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WriteApples, chunk, i)
        chunk.apples[i] += 1;
}

static void double_up(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WriteApples, chunk, i)
        chunk.apples[i] *= 2;
}

static void check_add_then_double(scene stage)
{
    keel_entity tree = KEEL_SPAWN(stage.world, KEEL_VALUE(Apples, 1));
    for (size_t i = 0; i < 50; i++) {
        if (i == 10)
            KEEL_SYSTEM(stage.frame, add_one, .view = KEEL_VIEW_OF(WriteApples));
        if (i == 40)
            KEEL_SYSTEM(stage.frame, double_up, .split = KEEL_VIEW_OF(WriteApples));
        add_numbered(stage.frame, i, idle, NULL);
    }
    for (int frame = 0; frame < 50; frame++) {
        KEEL_SET(stage.world, tree, Apples, 1);
        CHECK_OK(keel_workload_run(stage.frame));
        CHECK_EQUAL(*KEEL_GET(stage.world, tree, Apples), 4);
    }
}

TEST(conflicting_systems_run_in_plan_order_among_unrelated_ones)
{
    on_each_scene(check_add_then_double);
}

enum {
    MANY_SYSTEMS = 6000,
    MANY_TYPES = 2000
};

typedef struct mixer {
    keel_entity entity;
    const keel_type *from, *to;
} mixer;

static uint64_t mix(uint64_t to, uint64_t from)
{
    return to * 31 + from + 1;
}

static void mix_values(keel_ctx *ctx)
{
    const mixer *self = keel_ctx_user(ctx);
    const uint64_t *from = keel_component_get(ctx, self->entity, self->from);
    uint64_t *to = keel_component_get_mutable(ctx, self->entity, self->to);
    *to = mix(*to, *from);
}

TEST(six_thousand_systems_over_two_thousand_types_give_the_serial_result)
{
    static mixer mixers[MANY_SYSTEMS];
    static uint64_t expected[MANY_TYPES];
    scene stage = scene_of(3);
    keel_entity entity = KEEL_SPAWN(stage.world);
    for (size_t i = 0; i < MANY_TYPES; i++)
        keel_component_set(stage.world, entity, (keel_value){numbered_type(i), NULL});
    for (size_t frame = 0; frame < 2; frame++) {
        uint64_t seed = 9;
        for (size_t i = 0; i < MANY_SYSTEMS; i++) {
            size_t from = test_random(&seed) % MANY_TYPES;
            size_t to = test_random(&seed) % MANY_TYPES;
            expected[to] = mix(expected[to], expected[from]);
            if (frame)
                continue;
            mixers[i] = (mixer){entity, numbered_type(from), numbered_type(to)};
            const keel_use uses[3] = {{.kind = KEEL_USE_READ, .type = mixers[i].from},
                                      {.kind = KEEL_USE_WRITE, .type = mixers[i].to}};
            add_numbered(stage.frame, i, mix_values,
                         &(keel_system_desc){.user = &mixers[i], .uses = uses});
        }
        CHECK_OK(keel_workload_run(stage.frame));
    }
    size_t wrong = 0;
    for (size_t i = 0; i < MANY_TYPES; i++)
        wrong += *(const uint64_t *)keel_component_get(stage.world, entity, numbered_type(i)) !=
                 expected[i];
    CHECK_EQUAL(wrong, 0);
    scene_end(stage);
}

typedef float Total;
KEEL_REDUCTION(Total);

enum {
    TERMS = 100000,
    TERMS_PER_SLICE = 1000
};

static float terms[TERMS];

static void add_terms(keel_ctx *ctx)
{
    keel_slice slice = keel_ctx_slice(ctx);
    Total *part = KEEL_PART(ctx, Total);
    for (size_t i = slice.begin; i < slice.end; i++)
        *part += terms[i];
}

static void copy_total(keel_ctx *ctx)
{
    *(Total *)keel_ctx_user(ctx) = *KEEL_GET_UNIQUE(ctx, Total);
}

TEST(a_sum_of_floats_has_the_serial_bits_on_one_to_sixteen_threads)
{
    uint64_t seed = 3;
    for (size_t i = 0; i < TERMS; i++)
        terms[i] = ldexpf((float)(test_random(&seed) % 2001) - 1000, (int)(i % 40) - 20);
    Total expected = 0;
    for (size_t i = 0; i < 2 * (size_t)TERMS; i += TERMS_PER_SLICE) {
        float part = 0;
        for (size_t k = 0; k < TERMS_PER_SLICE; k++)
            part += terms[(i + k) % TERMS];
        expected += part;
    }
    for (unsigned threads = 1; threads <= 16; threads++) {
        scene stage = scene_of(threads);
        Total total = 0;
        for (size_t i = 0; i < 2; i++)
            add_numbered(stage.frame, i, add_terms,
                         &(keel_system_desc){.uses = KEEL_USES(KEEL_EMITS(Total)),
                                             .range = TERMS,
                                             .grain = TERMS_PER_SLICE});
        KEEL_SYSTEM(stage.frame, copy_total, .user = &total, .uses = KEEL_USES(KEEL_READS(Total)));
        for (int frame = 0; frame < 2; frame++) {
            CHECK_OK(keel_workload_run(stage.frame));
            CHECK(total == expected);
        }
        scene_end(stage);
    }
}

static void ping_index(keel_ctx *ctx)
{
    KEEL_EMIT(ctx, Ping, *(const Ping *)keel_ctx_user(ctx) + (Ping)keel_ctx_slice(ctx).begin);
}

static void expect_pings_in_order(keel_ctx *ctx)
{
    Ping next = 0;
    KEEL_EACH_EVENT(ctx, Ping, ping)
        next += *ping == next;
    if (next != 40)
        keel_ctx_fail(ctx, "only %d pings came in order", (int)next);
}

static void check_event_order(scene stage)
{
    static Ping firsts[] = {0, 20};
    for (size_t i = 0; i < 2; i++)
        add_numbered(
            stage.frame, i, ping_index,
            &(keel_system_desc){
                .user = &firsts[i], .uses = KEEL_USES(KEEL_EMITS(Ping)), .range = 20, .grain = 1});
    KEEL_SYSTEM(stage.frame, expect_pings_in_order, .uses = KEEL_USES(KEEL_READS(Ping)));
    for (int frame = 0; frame < 20; frame++) {
        keel_world_run_hooks(stage.world)->mode = frame % 2 ? KEEL_RUN_PAUSED : KEEL_RUN_SHUFFLED;
        CHECK_OK(keel_workload_run(stage.frame));
    }
}

TEST(events_arrive_in_serial_order_whatever_the_timing)
{
    on_each_scene(check_event_order);
}

static void plant(keel_ctx *ctx)
{
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apples, 1));
}

static void count_new(keel_ctx *ctx)
{
    *(size_t *)keel_ctx_user(ctx) += keel_view_count(ctx, KEEL_VIEW_OF(NewApples));
}

static void check_flush_points(scene stage)
{
    size_t seen[2] = {0};
    keel_storage_track(stage.world, KEEL_TYPE(Apples), KEEL_TRACK_INSERTED);
    KEEL_SYSTEM(stage.frame, plant, .commands = true);
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(i ? keel_workload_add_flush(stage.frame) : keel_workload_add_barrier(stage.frame));
        add_numbered(stage.frame, i, count_new,
                     &(keel_system_desc){.user = &seen[i], .view = KEEL_VIEW_OF(NewApples)});
    }
    for (size_t frame = 0; frame < 3; frame++) {
        CHECK_OK(keel_workload_run(stage.frame));
        CHECK_EQUAL(seen[0], frame);
        CHECK_EQUAL(seen[1], frame + 1);
    }
}

TEST(commands_apply_at_a_flush_and_not_at_a_barrier)
{
    on_each_scene(check_flush_points);
}

TEST(windows_outlast_disabling_replacing_removing_and_including)
{
    scene stage = scene_of(2);
    keel_workload *outer = keel_workload_create(stage.world, "outer");
    size_t seen[3] = {0};
    keel_storage_track(stage.world, KEEL_TYPE(Apples), KEEL_TRACK_INSERTED);
    keel_system_desc desc = {.view = KEEL_VIEW_OF(NewApples)};
    for (size_t i = 0; i < 3; i++) {
        desc.user = &seen[i];
        add_numbered(stage.frame, i, count_new, &desc);
    }
    keel_workload_include(outer, stage.frame);
    spawn_apples(stage.world, 1, 0);
    CHECK_OK(keel_workload_run(stage.frame));
    spawn_apples(stage.world, 10, 0);
    CHECK_OK(keel_system_remove(stage.frame, "s0"));
    CHECK_OK(keel_system_set_enabled(outer, "s2", false));
    CHECK_OK(keel_system_replace(outer, "s2", count_new, &desc));
    CHECK_OK(keel_workload_run(outer));
    CHECK(seen[0] == 1 && seen[1] == 11 && seen[2] == 1);
    CHECK_EQUAL(outcome_of(stage.frame, "s2"), KEEL_OUTCOME_SKIPPED);
    CHECK_OK(keel_system_set_enabled(stage.frame, "s2", true));
    CHECK_OK(keel_workload_run(stage.frame));
    CHECK(seen[1] == 11 && seen[2] == 11);
    scene_end(stage);
}

static void check_running_once(scene stage)
{
    spawn_apples(stage.world, 100, 1);
    CHECK_OK(KEEL_RUN(stage.world, double_up, .split = KEEL_VIEW_OF(WriteApples), .grain = 7));
    CHECK_OK(KEEL_RUN(stage.world, plant, .commands = true));
    CHECK_FAILS(KEEL_RUN(stage.world, add_one), KEEL_ERROR_ACCESS, "add_one");
    Apples sum = 0;
    KEEL_EACH_ROW(stage.world, ReadApples, chunk, i)
        sum += chunk.apples[i];
    CHECK_EQUAL(sum, 201);
}

TEST(one_function_runs_once_with_its_slices_and_commands)
{
    on_each_scene(check_running_once);
}

static void check_counters(scene stage)
{
    spawn_apples(stage.world, 100, 1);
    KEEL_SYSTEM(stage.frame, add_one, .split = KEEL_VIEW_OF(WriteApples), .grain = 10,
                .when.every = 2);
    for (int frame = 0; frame < 5; frame++)
        CHECK_OK(keel_workload_run(stage.frame));
    keel_counters all = counters_of(stage.frame, "add_one");
    CHECK(all.runs == 3 && all.skips == 2 && all.rows == 300 && all.chunks == 30);
    keel_counters part;
    CHECK_OK(keel_system_get_counters(stage.frame, "add_one", KEEL_VIEW_OF(WriteApples), &part));
    CHECK_EQUAL(part.rows, 300);
    CHECK_OK(keel_system_get_counters(stage.frame, "add_one", KEEL_VIEW_OF(ReadApples), &part));
    CHECK_EQUAL(part.rows, 0);
}

TEST(counters_are_kept_per_system_and_per_view)
{
    on_each_scene(check_counters);
}
