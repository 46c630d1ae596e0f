/* Tracing: who is named for each change, and that the world is put back. */
#include "tests/support/test.h"

#include <keel/keel.h>
#include <stdio.h>
#include <string.h>

typedef int32_t Coins;
KEEL_COMPONENT(Coins);
typedef int32_t Mood;
KEEL_COMPONENT(Mood);
typedef int32_t Wealth;
KEEL_REDUCTION(Wealth);
typedef int32_t Glow;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Glow);
KEEL_SIGNAL(Payday);
KEEL_VIEW(Purses, KEEL_WRITE(Coins, coins));

typedef struct bank {
    keel_world *world;
    keel_workload *frame;
    keel_entity saver;
    const keel_type *watched;
    int32_t seen;
    char text[512];
} bank;

static bank bank_open(void)
{
    bank place = {.world = KEEL_WORLD(.threads = 2, .force_sharing = true),
                  .watched = KEEL_TYPE(Coins),
                  .seen = 1};
    place.frame = keel_workload_create(place.world, "frame");
    place.saver = KEEL_SPAWN(place.world, KEEL_VALUE(Coins, 1), KEEL_VALUE(Mood, 0));
    return place;
}

static void note_change(void *user, keel_ctx *ctx, const keel_trace_cause *cause)
{
    static const char *const kinds[] = {"program", "system", "commands", "reset",
                                        "reduce",  "timer",  "change"};
    bank *place = user;
    keel_entity owner = place->watched->role == KEEL_ROLE_COMPONENT ? place->saver : KEEL_NO_ENTITY;
    keel_datum datum = keel_datum_int(-1);
    (void)keel_field_get(ctx, owner, place->watched, "", &datum);
    size_t used = strlen(place->text);
    if (datum.integer != place->seen)
        snprintf(place->text + used, sizeof place->text - used, "%s %s %d; ", kinds[cause->kind],
                 cause->name, (int)datum.integer);
    place->seen = (int32_t)datum.integer;
}

static keel_status trace(bank *place, keel_status (*run)(void *, keel_world *))
{
    const keel_use uses[] = {{.kind = KEEL_USE_READ, .type = place->watched}, {0}};
    uint64_t before, after;
    CHECK_OK(keel_world_hash(place->world, &before));
    keel_status status =
        keel_world_trace(place->world, KEEL_DESC(keel_trace_desc, .run = run, .look = note_change,
                                                 .uses = uses, .user = place));
    CHECK_OK(keel_world_hash(place->world, &after));
    CHECK(before == after);
    return status;
}

static keel_status run_frame(void *user, keel_world *world)
{
    (void)world;
    return keel_workload_run(((bank *)user)->frame);
}

static void earn(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Purses, p, i)
        p.coins[i] += 2;
}

static void invest(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Purses, p, i)
        p.coins[i] *= 10;
}

static keel_entity saver_of(keel_ctx *ctx)
{
    return ((const bank *)keel_ctx_user(ctx))->saver;
}

static void tip(keel_ctx *ctx)
{
    KEEL_ACCUMULATE(ctx, saver_of(ctx), Coins, 5);
}

static void tax(keel_ctx *ctx)
{
    KEEL_COMMAND_SET(ctx, saver_of(ctx), Coins, 7);
}

static void evict(keel_ctx *ctx)
{
    keel_command_despawn(ctx, saver_of(ctx));
}

TEST(a_trace_takes_pipelines_and_flushes_apart)
{
    bank place = bank_open();
    KEEL_SYSTEM(place.frame, tax, .commands = true, .user = &place);
    KEEL_SYSTEM(place.frame, earn, .split = KEEL_VIEW_OF(Purses), .confined = true,
                .never_fails = true);
    KEEL_SYSTEM(place.frame, invest, .split = KEEL_VIEW_OF(Purses), .confined = true,
                .never_fails = true);
    KEEL_SYSTEM(place.frame, tip, .uses = KEEL_USES(KEEL_ACCUMULATES(Coins, SUM)), .user = &place);
    KEEL_SYSTEM(place.frame, evict, .commands = true, .user = &place);
    keel_step step;
    CHECK_OK(keel_plan_get_step(keel_workload_plan(place.frame), 1, &step));
    CHECK_EQUAL(step.kind, KEEL_STEP_PIPELINE);
    CHECK_OK(keel_report_start(place.frame, NULL));
    CHECK_OK(trace(&place, run_frame));
    CHECK_TEXT(place.text, "system earn 3; system invest 30; system tip 35; commands tax 7; "
                           "commands evict -1; ");
    CHECK_FAILS(keel_report_get_serial_share(place.frame, &(double){0}), KEEL_ERROR_MISSING, "");
    CHECK_OK(keel_world_destroy(place.world));
}

static void count_wealth(keel_ctx *ctx)
{
    *KEEL_PART(ctx, Wealth) += 4;
}

TEST(a_trace_names_each_part_of_a_reduction)
{
    bank place = bank_open();
    const keel_system_desc *emits =
        KEEL_DESC(keel_system_desc, .uses = KEEL_USES(KEEL_EMITS(Wealth)));
    keel_system_add(place.frame, "north", count_wealth, emits);
    keel_system_add(place.frame, "south", count_wealth, emits);
    CHECK_OK(keel_workload_run(place.frame));
    place.watched = KEEL_TYPE(Wealth);
    place.seen = 8;
    CHECK_OK(trace(&place, run_frame));
    CHECK_TEXT(place.text, "reset Wealth 0; reduce north 4; reduce south 8; ");
    CHECK_OK(keel_world_destroy(place.world));
}

static void pay(keel_world *world, keel_entity saver, const void *event, void *user)
{
    (void)event, (void)user;
    KEEL_COMMAND_SET(world, saver, Coins, 50);
    KEEL_SET(world, saver, Mood, 1);
}

static void celebrate(keel_world *world, keel_entity saver, const void *before, const void *after,
                      void *user)
{
    (void)before, (void)after, (void)user;
    KEEL_SET(world, saver, Coins, 40);
}

static keel_status drive(void *user, keel_world *world)
{
    bank *place = user;
    KEEL_SET(world, place->saver, Coins, 9);
    return keel_driver_run_steps(world, KEEL_DESC(keel_driver_desc, .step = place->frame), 1);
}

static keel_status count_bytes(void *total, const void *bytes, size_t size)
{
    (void)bytes;
    *(size_t *)total += size;
    return KEEL_OK;
}

/* Returns the size of a periodic table after two steps, with a traced one between them or not. */
static size_t write_table(bool traced)
{
    bank place = bank_open();
    size_t size = 0;
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = count_bytes, .user = &size));
    keel_tally *tally = KEEL_CENSUS(place.world, "savers", Coins, KEEL_KEY(Coins));
    CHECK_OK(keel_csv_write_tallies(
        writer, place.world,
        KEEL_DESC(keel_csv_tallies_desc, .tallies = &tally, .tally_count = 1, .period = 1)));
    KEEL_SYSTEM(place.frame, earn, .view = KEEL_VIEW_OF(Purses));
    keel_timer_set_handler(place.world, KEEL_TYPE(Payday), pay, NULL);
    keel_change_set_handler(place.world, KEEL_TYPE(Mood), celebrate, NULL);
    KEEL_AFTER(place.world, place.saver, 1.5, Payday);
    CHECK_OK(drive(&place, place.world));
    if (traced) {
        CHECK_OK(trace(&place, drive));
        CHECK_TEXT(place.text, "program  9; timer Payday 50; change Mood 40; system earn 42; ");
    }
    CHECK_OK(drive(&place, place.world));
    CHECK_OK(keel_csv_writer_close(writer));
    CHECK_OK(keel_world_destroy(place.world));
    return size;
}

TEST(a_trace_names_handlers_and_leaves_periodic_tables_alone)
{
    CHECK_EQUAL(write_table(true), write_table(false));
}

typedef struct rollback {
    bank place;
    keel_snapshot *earlier;
    keel_cursor *cursor;
} rollback;

static keel_status go_back_and_spend(void *user, keel_world *world)
{
    rollback *job = user;
    CHECK_OK(keel_snapshot_restore(job->earlier, world));
    keel_ctx *ctx = keel_cursor_open(job->cursor);
    *KEEL_GET_MUTABLE(ctx, job->place.saver, Coins) = 0;
    CHECK_OK(keel_cursor_close(job->cursor));
    return keel_command_despawn(world, job->place.saver);
}

TEST(a_trace_may_restore_a_snapshot_and_still_keeps_local_rows)
{
    rollback job = {bank_open(), keel_snapshot_create(NULL), NULL};
    keel_world *world = job.place.world;
    job.cursor = keel_cursor_create(world, "shop", KEEL_USES(KEEL_WRITES(Coins)));
    CHECK_OK(keel_snapshot_take(job.earlier, world));
    keel_entity later = KEEL_SPAWN(world, KEEL_VALUE(Glow, 6));
    CHECK_OK(trace(&job.place, go_back_and_spend));
    CHECK_TEXT(job.place.text, "system shop 0; ");
    const Glow *glow = KEEL_GET(world, later, Glow);
    CHECK(glow && *glow == 6);
    CHECK_OK(keel_world_flush(world));
    CHECK(keel_entity_is_alive(world, job.place.saver));
    keel_snapshot_destroy(job.earlier);
    CHECK_OK(keel_world_destroy(world));
}

static keel_status overreach(void *user, keel_world *world)
{
    bank *place = user;
    KEEL_SET(world, place->saver, Coins, 3);
    CHECK_FAILS(keel_world_destroy(world), KEEL_ERROR_BUSY, "while it is traced");
    return trace(place, run_frame);
}

static void look_and_write(void *user, keel_ctx *ctx, const keel_trace_cause *cause)
{
    (void)cause;
    KEEL_SET(ctx, ((bank *)user)->saver, Coins, 0);
}

TEST(a_trace_that_fails_is_undone_and_keeps_the_worlds_own_failure)
{
    bank place = bank_open();
    keel_ctx_fail(place.world, "an earlier mistake");
    CHECK_FAILS(trace(&place, overreach), KEEL_ERROR_BUSY, "being traced");
    keel_trace_desc desc = {sizeof desc, run_frame, look_and_write, KEEL_USES(KEEL_READS(Coins)),
                            &place};
    CHECK_FAILS(keel_world_trace(place.world, &desc), KEEL_ERROR_ACCESS, "Coins");
    CHECK_FAILS(keel_ctx_status(place.world), KEEL_ERROR_SYSTEM, "an earlier mistake");
    desc.uses = KEEL_USES(KEEL_WRITES(Coins));
    CHECK_FAILS(keel_world_trace(place.world, &desc), KEEL_ERROR_ARGUMENT, "only KEEL_READS()");
    desc.uses = KEEL_USES(KEEL_READS(Payday));
    CHECK_FAILS(keel_world_trace(place.world, &desc), KEEL_ERROR_TYPE, "event type");
    CHECK_OK(keel_world_destroy(place.world));
}
