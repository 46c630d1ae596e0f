/* Each public function at each wrong time: in a run, a loop or any callback, and with a context
 * that lacks the access or has ended. */
#include "tests/faults/misuse.h"

static misuse_stage stage;
static const char *moment;
static int visits;

/* Makes every call that needs at least this, each of which must give `expected`. */
static void try_all(keel_ctx *ctx, misuse_need least, misuse_need most, keel_status expected)
{
    keel_world *world = stage.village.world;
    uint64_t before = village_fingerprint(world);
    stage.ctx = ctx;
    for (const misuse_call *call = misuse_calls; call; call = call->next)
        if (call->need >= least && call->need <= most)
            misuse_expect(call, moment, misuse_make(call, &stage), expected);
    stage.ctx = world;
    test_check(village_fingerprint(world) == before, moment, __FILE__, __LINE__);
}

/* What every callback does, the first time that it is called. */
static void meddle(void)
{
    if (visits++)
        return;
    if (stage.village.world) {
        try_all(stage.ctx, ANY_CONTEXT, IDLE_WORLD, KEEL_ERROR_BUSY);
        return;
    }
    /* The world is being destroyed, and its workloads, which many calls take, may have gone. */
    CHECK_NULL_FAILS(KEEL_SPAWN(stage.ctx).bits, KEEL_ERROR_BUSY, "inside a callback");
    CHECK_FAILS(keel_world_destroy(stage.ctx), KEEL_ERROR_BUSY, "inside a callback");
}

static void begin(const char *what)
{
    visits = 1;
    misuse_open(&stage);
    moment = what;
    visits = 0;
}

static void end(void)
{
    test_check(visits > 0, moment, __FILE__, __LINE__);
    test_check(!village_audit(stage.village.world), moment, __FILE__, __LINE__);
    if (stage.village.world)
        CHECK_OK(village_drive(&stage.village, 1));
    misuse_close(&stage);
}

/* On a new stage, `call` leads to meddle() and still works. */
#define DURING(call) (begin(#call), CHECK_OK(call), end())
#define WORLD (stage.village.world)
#define FIRST (stage.village.elders[0])

static void in_system(keel_ctx *ctx)
{
    (void)ctx;
    meddle();
}

static bool in_condition(keel_ctx *ctx)
{
    in_system(ctx);
    return true;
}

static size_t in_range(keel_ctx *ctx)
{
    return in_condition(ctx);
}

static void in_plain(void *user)
{
    (void)user;
    meddle();
}

static void in_piece(void *user, size_t piece)
{
    (void)piece;
    in_plain(user);
}

static void through_own_context(keel_ctx *ctx)
{
    stage.ctx = ctx;
    keel_ctx_parallel_for(ctx, 1, in_piece, NULL);
}

static keel_status while_cursor_is_open(void)
{
    keel_cursor_open(stage.village.cursor);
    meddle();
    return keel_cursor_close(stage.village.cursor);
}

TEST(a_running_world_refuses_every_call)
{
    DURING(KEEL_RUN(WORLD, in_system));
    DURING(KEEL_RUN(WORLD, in_system, .exclusive = true));
    DURING(KEEL_RUN(WORLD, in_system, .split = KEEL_VIEW_OF(Ages)));
    DURING(KEEL_RUN(WORLD, misuse_idle, .when.test = in_condition));
    DURING(KEEL_RUN(WORLD, misuse_idle, .range_of = in_range));
    DURING(KEEL_RUN(WORLD, through_own_context, .exclusive = true));
    DURING(while_cursor_is_open());
}

static void undeclared(keel_ctx *ctx)
{
    visits++;
    try_all(ctx, DECLARED, EXCLUSIVE, KEEL_ERROR_ACCESS);
    try_all(ctx, IDLE_WORLD, IDLE_WORLD, KEEL_ERROR_BUSY);
}

static void as_a_world(keel_ctx *ctx)
{
    visits++;
    try_all(ctx, IDLE_WORLD, IDLE_WORLD, KEEL_ERROR_BUSY);
}

TEST(a_system_is_refused_what_it_did_not_declare_and_fails)
{
    begin("undeclared");
    CHECK_FAILS(KEEL_RUN(WORLD, undeclared), KEEL_ERROR_ACCESS, "undeclared");
    CHECK_FAILS(KEEL_RUN(WORLD, undeclared, .range = 1), KEEL_ERROR_ACCESS, "undeclared");
    moment = "with an exclusive system's context for a world";
    CHECK_FAILS(KEEL_RUN(WORLD, as_a_world, .exclusive = true), KEEL_ERROR_BUSY, "as_a_world");
    end();
}

static void keep_context(keel_ctx *ctx)
{
    *(keel_ctx **)keel_ctx_user(ctx) = ctx;
}

TEST(a_context_is_refused_after_its_end)
{
    keel_ctx *kept = NULL;
    begin("with a context that has ended");
    KEEL_SYSTEM(stage.spare, keep_context, .user = (void *)&kept, .exclusive = true);
    CHECK_OK(keel_workload_run(stage.spare));
    keel_ctx *closed = keel_cursor_open(stage.village.cursor);
    CHECK_OK(keel_cursor_close(stage.village.cursor));
    try_all(kept, ANY_CONTEXT, EXCLUSIVE, KEEL_ERROR_BUSY);
    try_all(closed, ANY_CONTEXT, EXCLUSIVE, KEEL_ERROR_BUSY);
    CHECK_FAILS(keel_world_destroy(kept), KEEL_ERROR_BUSY, "cannot destroy");
    visits++;
    end();
}

TEST(a_loop_keeps_out_all_that_needs_an_idle_world)
{
    begin("in a loop");
    KEEL_EACH(WORLD, Ages, ages)
        as_a_world(WORLD);
    end();
}

static void in_destroy(void *user, void *value)
{
    (void)value;
    in_plain(user);
}

static keel_status in_copy(void *user, void *copy, const void *value)
{
    (void)copy, (void)value;
    in_plain(user);
    return KEEL_OK;
}

static keel_status in_save(void *user, const void *value, keel_write_fn write, void *sink)
{
    in_plain(user);
    return write(sink, value, sizeof(Spare));
}

static keel_status save_quietly(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    return write(sink, value, sizeof(Spare));
}

static keel_status in_load(void *user, void *value, const void *bytes, size_t size)
{
    in_plain(user);
    memcpy(value, bytes, size);
    return KEEL_OK;
}

static void in_notice(void *user, keel_entity entity, const void *value)
{
    (void)entity, (void)value;
    in_plain(user);
}

static void in_combine(void *user, void *total, const void *part)
{
    (void)total, (void)part;
    in_plain(user);
}

static keel_status copy_quietly(void *user, void *copy, const void *value)
{
    (void)user, (void)copy, (void)value;
    return KEEL_OK;
}

static keel_status bind_spare(const keel_hooks_desc *hooks)
{
    CHECK_OK(KEEL_SET(WORLD, FIRST, Spare, 1));
    return keel_storage_set_hooks(WORLD, KEEL_TYPE(Spare), hooks);
}

static keel_status destroy_world(void)
{
    WORLD = NULL;
    return keel_world_destroy(stage.ctx);
}

static tape scrap;

static keel_status pack_first(keel_write_fn write)
{
    return keel_entity_pack(WORLD, KEEL_DESC(keel_pack_desc, .entities = &FIRST, .entity_count = 1),
                            write, tape_erase(&scrap));
}

#define WITH_HOOKS(call, ...) DURING((bind_spare(KEEL_DESC(keel_hooks_desc, __VA_ARGS__)), call))

TEST(a_hook_is_refused_every_call_whatever_sets_it_off)
{
    const keel_type *spare = KEEL_TYPE(Spare);
    for (int notice = 0; notice < 2; notice++) {
#define ON_LOSS(call)                                                             \
    WITH_HOOKS(call, .copy = copy_quietly, .destroy = notice ? NULL : in_destroy, \
               .on_remove = notice ? in_notice : NULL)
        ON_LOSS(KEEL_DELETE(WORLD, FIRST, Spare));
        ON_LOSS(keel_entity_despawn_tree(WORLD, FIRST));
        ON_LOSS(keel_entity_strip(WORLD, FIRST));
        ON_LOSS(keel_storage_clear(WORLD, spare));
        ON_LOSS((keel_command_despawn(WORLD, FIRST), keel_world_flush(WORLD)));
        ON_LOSS(keel_snapshot_restore(stage.snapshot, WORLD));
        ON_LOSS(destroy_world());
#undef ON_LOSS
    }
    WITH_HOOKS(KEEL_SET(WORLD, FIRST, Spare, 2), .destroy = in_destroy);
    WITH_HOOKS(KEEL_SET(WORLD, stage.village.elders[1], Spare), .on_insert = in_notice);
    WITH_HOOKS(keel_entity_spawn_many(WORLD, 2, &KEEL_VALUE(Spare), 1, NULL),
               .on_insert = in_notice);
    WITH_HOOKS(STATUS_OF(keel_entity_clone(WORLD, FIRST).bits), .copy = in_copy);
    WITH_HOOKS(keel_snapshot_take(stage.blank, WORLD), .copy = in_copy);
    WITH_HOOKS(keel_world_hash(WORLD, &(uint64_t){0}), .save = in_save);
    WITH_HOOKS(keel_value_hash(WORLD, KEEL_VALUE(Spare, 1), &(uint64_t){0}), .save = in_save);
    WITH_HOOKS(keel_world_write(WORLD, tape_write, NULL), .save = in_save, .load = in_load);
    WITH_HOOKS(
        (pack_first(tape_write), keel_entity_unpack(WORLD, scrap.bytes, scrap.size, NULL, NULL)),
        .save = save_quietly, .load = in_load);
    DURING((keel_storage_set_hooks(WORLD, KEEL_TYPE(Total),
                                   KEEL_DESC(keel_hooks_desc, .combine = in_combine)),
            village_drive(&stage.village, 1)));
}

static int in_compare(void *user, const void *a, const void *b)
{
    in_plain(user);
    return village_ascending(user, a, b);
}

static bool in_keep(void *user, keel_entity entity, const void *value)
{
    in_notice(user, entity, value);
    return true;
}

static void in_take(void *user, keel_entity entity, void *value)
{
    in_notice(user, entity, value);
}

static keel_status in_write(void *user, const void *bytes, size_t size)
{
    meddle();
    return tape_write(user, bytes, size);
}

static keel_status in_read(void *user, void *bytes, size_t size, size_t *count)
{
    meddle();
    return tape_read(user, bytes, size, count);
}

static keel_status in_row(void *user, const keel_value *values, uint64_t count)
{
    (void)values, (void)count;
    in_plain(user);
    return KEEL_OK;
}

static keel_status in_check(void *user, keel_value value)
{
    return in_row(user, &value, 1);
}

TEST(a_callback_is_refused_every_call)
{
    const keel_type *age = KEEL_TYPE(Age);
    DURING(keel_storage_sort(WORLD, age, in_compare, NULL));
    DURING(keel_storage_retain(WORLD, age, in_keep, NULL));
    DURING(keel_storage_drain(WORLD, age, in_take, NULL));
    DURING(keel_ctx_parallel_for(WORLD, 1, in_piece, NULL));
    DURING(keel_tally_list(WORLD, stage.village.cases, in_row, NULL));
    DURING(keel_world_write(WORLD, in_write, NULL));
    DURING(keel_world_read(WORLD, in_read, tape_rewind(&stage.saved), NULL));
    DURING(pack_first(in_write));
    DURING(keel_report_write(stage.village.frame, KEEL_REPORT_TEXT, in_write, NULL));
    DURING(keel_csv_load(
        WORLD, KEEL_KIND_OF(Person),
        KEEL_DESC(keel_csv_load_desc, .bytes = "Age\n1\n", .size = 6, .check = in_check), NULL));
    DURING(keel_workload_verify(
        stage.village.motion, KEEL_DESC(keel_verify_desc, .reset = in_plain), &(keel_finding){0}));
}

static bool destroy_what_is_driven(void *user, keel_world *world)
{
    (void)user;
    visits++;
    CHECK_FAILS(keel_workload_destroy(stage.village.frame), KEEL_ERROR_BUSY,
                "'frame' is being driven");
    CHECK_FAILS(keel_workload_destroy(stage.spare), KEEL_ERROR_BUSY, "'spare' is being driven");
    CHECK_OK(keel_workload_destroy(keel_workload_create(world, "another")));
    CHECK_FAILS(village_drive(&stage.village, 1), KEEL_ERROR_BUSY, "driven");
    CHECK_FAILS(keel_snapshot_restore(stage.snapshot, world), KEEL_ERROR_BUSY, "driven");
    CHECK_FAILS(keel_world_load(world, stage.path, NULL), KEEL_ERROR_BUSY, "driven");
    CHECK_FAILS(keel_world_destroy(world), KEEL_ERROR_BUSY, "driven");
    keel_ctx_status(world);
    return false;
}

TEST(a_drivers_callback_cannot_destroy_what_the_driver_uses)
{
    begin("in a drive");
    CHECK_OK(
        keel_driver_run_steps(WORLD,
                              KEEL_DESC(keel_driver_desc, .step = stage.village.frame,
                                        .instant = stage.spare, .done = destroy_what_is_driven),
                              2));
    CHECK_OK(keel_workload_destroy(stage.spare));
    end();
}

static keel_status tidy_up(void *user, const keel_ensemble_member *member)
{
    (void)user;
    keel_world_destroy(member->world);
    return KEEL_OK;
}

TEST(a_run_of_an_ensemble_cannot_destroy_its_world)
{
    CHECK_FAILS(keel_ensemble_run(KEEL_DESC(keel_ensemble_desc, .runs = 1, .run = tidy_up,
                                            .world = KEEL_DESC(keel_world_desc, .threads = 1)),
                                  NULL),
                KEEL_ERROR_BUSY, "its ensemble destroys it");
}

TEST(a_clean_up_is_refused_every_call)
{
#define WITH_CLEAN_UP(call) \
    DURING((KEEL_SYSTEM(stage.spare, misuse_idle, .cleanup = in_plain), call))
    WITH_CLEAN_UP(keel_system_remove(stage.spare, "misuse_idle"));
    WITH_CLEAN_UP(keel_system_replace(stage.spare, "misuse_idle", misuse_idle, NULL));
    WITH_CLEAN_UP(destroy_world());
    DURING(KEEL_RUN(WORLD, misuse_idle, .cleanup = in_plain));
#undef WITH_CLEAN_UP
}
