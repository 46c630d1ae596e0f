/* Verifying workloads: honest ones pass, and planted globals are laid to the right system. */
#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

KEEL_VIEW(Placed, KEEL_WRITE(Place, place));

static int32_t planted;

static void clear_planted(void *user)
{
    (void)user;
    planted = 0;
}

static void plant(keel_ctx *ctx)
{
    (void)ctx;
    planted++;
}

static void store_planted(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Placed, p, i)
        p.place[i].y = (float)planted;
}

static void number_rows(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Placed, p, i)
        p.place[i].y = (float)planted++;
}

static void emit_planted(keel_ctx *ctx)
{
    KEEL_EMIT(ctx, Hit, planted, KEEL_NO_ENTITY);
}

static void count_planted(keel_ctx *ctx)
{
    KEEL_PART(ctx, Census)->heads = planted;
}

static void spawn_planted(keel_ctx *ctx)
{
    KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Sprite, 1), KEEL_VALUE(Motion, 0, (float)planted));
}

static void delay_planted(keel_ctx *ctx)
{
    KEEL_AFTER(ctx, KEEL_NO_ENTITY, planted, Hit);
}

static void post_planted(keel_ctx *ctx)
{
    KEEL_AFTER(ctx, KEEL_NO_ENTITY, 1, Hit, planted, KEEL_NO_ENTITY);
}

static void need_planted(keel_ctx *ctx)
{
    if (!planted)
        keel_entity_despawn(ctx, KEEL_NO_ENTITY);
}

static void store_in_third_run(keel_ctx *ctx)
{
    Weather *weather = KEEL_GET_UNIQUE_MUTABLE(ctx, Weather);
    if (++weather->frame == 3)
        weather->seen = (uint64_t)planted;
}

static bool is_planted(keel_ctx *ctx)
{
    (void)ctx;
    return planted;
}

/* Verifies `plant`, then `suspect`, then an innocent system that passes any difference on. */
static keel_finding verify_after_plant(keel_system_fn suspect, keel_system_desc desc,
                                       keel_verify_desc options)
{
    keel_world *world = keel_world_create(&(keel_world_desc){.threads = 3, .force_sharing = true});
    KEEL_SET_UNIQUE(world, Weather);
    for (uint64_t i = 0; i < 12; i++)
        scene_spawn(world, i);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, plant, .uses = KEEL_USES(KEEL_WRITES_RESOURCE("planted")));
    keel_system_add(frame, "suspect", suspect, &desc);
    KEEL_SYSTEM(frame, drift, .view = KEEL_VIEW_OF(Drifting),
                .uses = KEEL_USES(KEEL_EMITS(Census)));
    tape before = tape_of(world);
    keel_finding finding = {0};
    CHECK_OK(keel_workload_verify(frame, &options, &finding));
    CHECK(tape_matches(&before, world));
    if (finding.step) {
        CHECK_TEXT(finding.step, "suspect");
        finding.step = "suspect";
    }
    tape_release(&before);
    keel_world_destroy(world);
    return finding;
}

static const keel_verify_desc with_reset = {.reset = clear_planted};

static bool is_type(const keel_type *type, const char *name)
{
    return type && strcmp(type->name, name) == 0;
}

TEST(verifying_names_the_reader_of_an_undeclared_global_and_its_writer)
{
    keel_system_desc desc = {.view = KEEL_VIEW_OF(Placed)};
    keel_finding finding = verify_after_plant(store_planted, desc, with_reset);
    CHECK(finding.step && finding.shuffled && finding.run == 0 && is_type(finding.type, "Place"));
    CHECK_TEXT(finding.text, "in run 0, system 'suspect' differed in its values of Place in "
                             "another legal order, so it shares something that is not declared. "
                             "It had changed places with 'plant'");
    CHECK_EQUAL(planted, 0);

    desc.uses = KEEL_USES(KEEL_READS_RESOURCE("planted"));
    finding = verify_after_plant(store_planted, desc, with_reset);
    CHECK(!finding.step);
    CHECK_TEXT(finding.text, "every order gave the same result");
}

TEST(state_that_outlives_a_trial_is_told_apart_from_an_order)
{
    keel_finding finding = verify_after_plant(
        store_planted, (keel_system_desc){.view = KEEL_VIEW_OF(Placed)}, (keel_verify_desc){0});
    CHECK(finding.step && !finding.shuffled);
    CHECK_CONTAINS(finding.text, "outside the world");
}

TEST(verifying_finds_slices_that_share_a_global)
{
    keel_system_desc desc = {
        .split = KEEL_VIEW_OF(Placed), .grain = 2, .after = KEEL_LABELS("plant")};
    keel_finding finding = verify_after_plant(number_rows, desc, with_reset);
    CHECK(finding.step && finding.shuffled);
    CHECK_CONTAINS(finding.text, "Its slices were shuffled");
}

TEST(events_parts_and_commands_are_laid_to_the_system_that_made_them)
{
    keel_finding finding = verify_after_plant(
        emit_planted, (keel_system_desc){.uses = KEEL_USES(KEEL_EMITS(Hit))}, with_reset);
    CHECK_CONTAINS(finding.text, "what it emitted of Hit");
    finding = verify_after_plant(
        count_planted, (keel_system_desc){.uses = KEEL_USES(KEEL_EMITS(Census))}, with_reset);
    CHECK(is_type(finding.type, "Census"));
    const keel_system_fn queuers[] = {spawn_planted, delay_planted, post_planted};
    for (size_t i = 0; i < sizeof queuers / sizeof *queuers; i++) {
        finding = verify_after_plant(queuers[i], (keel_system_desc){.commands = true}, with_reset);
        CHECK_CONTAINS(finding.text, "its commands");
    }
}

TEST(a_skip_or_a_failure_in_only_some_orders_is_a_finding)
{
    keel_finding finding = verify_after_plant(need_planted, (keel_system_desc){0}, with_reset);
    CHECK_CONTAINS(finding.text, "whether it ran");
    finding =
        verify_after_plant(need_planted, (keel_system_desc){.when.test = is_planted}, with_reset);
    CHECK_CONTAINS(finding.text, "whether it ran");
}

TEST(verifying_looks_at_as_many_runs_as_it_is_told)
{
    keel_system_desc desc = {.uses = KEEL_USES(KEEL_WRITES(Weather))};
    keel_verify_desc options = {.runs = 2, .reset = clear_planted};
    CHECK(!verify_after_plant(store_in_third_run, desc, options).step);
    options.runs = 5;
    keel_finding finding = verify_after_plant(store_in_third_run, desc, options);
    CHECK(finding.run == 2 && is_type(finding.type, "Weather"));
}

TEST(an_honest_workload_passes_and_goes_on_as_if_it_had_not_been_verified)
{
    note_keeper notes = {0};
    scene run = scene_create(&(keel_world_desc){.threads = 3, .force_sharing = true}, &notes, 4);
    scene unbroken = scene_create(NULL, NULL, 9);
    keel_finding finding;
    CHECK_OK(keel_workload_verify(run.frame, &(keel_verify_desc){.runs = 12}, &finding));
    CHECK_TEXT(finding.text, "every order gave the same result");
    CHECK_OK(scene_run(run, 5));
    CHECK_EQUAL(hash_of(run.world), hash_of(unbroken.world));
    keel_world_destroy(run.world);
    keel_world_destroy(unbroken.world);
    CHECK_EQUAL(notes.alive, 0);
}

TEST(verifying_without_memory_fails_and_blames_no_system)
{
    for (long successes = 0, refused = 1; refused; successes++) {
        test_allocator counter;
        test_allocator_init(&counter);
        scene run = scene_create(&(keel_world_desc){.allocator = &counter.allocator, .threads = 1},
                                 NULL, 3);
        keel_finding finding = {0};
        test_allocator_fail(&counter, successes, successes % 2);
        keel_status status =
            keel_workload_verify(run.frame, &(keel_verify_desc){.shuffles = 1}, &finding);
        CHECK((status == KEEL_OK || status == KEEL_ERROR_MEMORY) && !finding.step);
        refused = counter.refused;
        CHECK(refused || successes > 10);
        keel_world_destroy(run.world);
        CHECK_EQUAL(counter.bytes, 0);
    }
}

TEST(verifying_refuses_bad_arguments_failing_runs_and_opaque_types)
{
    keel_world *world = keel_world_create(NULL);
    keel_workload *frame = keel_workload_create(world, "frame");
    keel_finding finding;
    CHECK_FAILS(keel_workload_verify(NULL, NULL, &finding), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_workload_verify(frame, NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_FAILS(keel_workload_verify(frame, &(keel_verify_desc){.struct_size = 1}, &finding),
                KEEL_ERROR_ARGUMENT, "struct_size");
    CHECK_OK(keel_workload_verify(frame, NULL, &finding));
    KEEL_SYSTEM(frame, need_planted);
    CHECK_FAILS(keel_workload_verify(frame, &with_reset, &finding), KEEL_ERROR_ACCESS,
                "need_planted");
    CHECK_OK(keel_system_remove(frame, "need_planted"));
    KEEL_SPAWN(world, KEEL_VALUE(Note));
    CHECK_FAILS(keel_workload_verify(frame, NULL, &finding), KEEL_ERROR_TYPE, "Note");
    keel_world_destroy(world);
}
