/* Each callback that can fail does so at each of its calls in turn. Its status comes back, with its
 * own message if it gave one, and never with the message of an earlier failure. */
#include "tests/faults/misuse.h"

#include <stdio.h>

static misuse_stage stage;
static long successes;
static bool explains;

static keel_status outcome(void)
{
    if (successes-- != 0)
        return KEEL_OK;
    return explains ? keel_error_set(KEEL_ERROR_IO, "the disk is on fire") : KEEL_ERROR_IO;
}

static keel_status write_some(void *user, const void *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
    return outcome();
}

static keel_status read_some(void *user, void *bytes, size_t size, size_t *count)
{
    tape_read(user, bytes, size < 2000 ? size : 2000, count);
    return outcome();
}

static keel_status copy_some(void *user, void *copy, const void *value)
{
    return write_some(user, value, copy != NULL);
}

static keel_status save_some(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    keel_status status = outcome();
    return status == KEEL_OK ? write(sink, value, sizeof(Spare)) : status;
}

static keel_status load_some(void *user, void *value, const void *bytes, size_t size)
{
    return write_some(user, memcpy(value, bytes, size), size);
}

static keel_status list_some(void *user, const keel_value *values, uint64_t count)
{
    return write_some(user, values, count);
}

static keel_status check_some(void *user, keel_value value)
{
    return write_some(user, value.data, 1);
}

static keel_status run_some(void *user, const keel_ensemble_member *member)
{
    return write_some(user, member, 1);
}

static keel_status write_table(void)
{
    static const Age ages[100000];
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = write_some));
    keel_csv_write_rows(writer, COUNT_OF(ages), &KEEL_VALUE_AT(Age, ages), 1);
    return keel_csv_writer_close(writer);
}

static void begin(void)
{
    misuse_open(&stage);
    successes = -1;
    keel_storage_set_hooks(
        stage.ctx, KEEL_TYPE(Spare),
        KEEL_DESC(keel_hooks_desc, .copy = copy_some, .save = save_some, .load = load_some));
    for (size_t i = 0; i < VILLAGE_ELDERS; i++)
        KEEL_SET(stage.ctx, stage.village.elders[i], Spare, 1);
    REQUIRE(keel_world_write(stage.ctx, tape_write, tape_erase(&stage.saved)) == KEEL_OK);
}

static void check_failure(const char *call, keel_status status, uint64_t before)
{
    const char *message = keel_error_message();
    char text[1500];
    snprintf(text, sizeof text, "%.200s gave %d: %s", call, status, message);
    bool told = explains ? strstr(message, "on fire") != NULL
                         : strstr(message, "failed") || strstr(message, "no reason");
    test_check(status == KEEL_ERROR_IO && keel_error_status() == status && told &&
                   !strstr(message, "long ago") && village_fingerprint(stage.ctx) == before,
               text, __FILE__, __LINE__);
}

/* Each turn fails one callback, first in silence and then with a reason, until none is left. */
#define FAIL_IN_TURN(call)                                        \
    for (long turn = 0;; turn++) {                                \
        uint64_t before = village_fingerprint(stage.ctx);         \
        successes = turn / 2;                                     \
        explains = turn % 2;                                      \
        keel_error_set(KEEL_ERROR_IO, "something from long ago"); \
        keel_status status = (call);                              \
        if (successes >= 0) {                                     \
            CHECK(turn > 0 && status == KEEL_OK);                 \
            break;                                                \
        }                                                         \
        check_failure(#call, status, before);                     \
    }

TEST(a_failed_write_or_read_is_returned_with_its_own_reason)
{
    begin();
    keel_world *world = stage.ctx;
    const keel_pack_desc pack = {.entities = stage.village.elders, .entity_count = 2};
    FAIL_IN_TURN(keel_world_write(world, write_some, NULL));
    FAIL_IN_TURN(keel_entity_pack(world, &pack, write_some, NULL));
    FAIL_IN_TURN(write_table());
    for (int format = KEEL_REPORT_TEXT; format <= KEEL_REPORT_HTML; format++)
        FAIL_IN_TURN(
            keel_report_write(stage.village.frame, (keel_report_format)format, write_some, NULL));
    const keel_plan *plan = keel_workload_plan(stage.village.frame);
    CHECK_OK(keel_plan_get_edge(plan, 0, &stage.edge));
    FAIL_IN_TURN(keel_plan_describe_edge(plan, &stage.edge, write_some, NULL));
    FAIL_IN_TURN(keel_world_read(world, read_some, tape_rewind(&stage.saved), NULL));
    misuse_close(&stage);
}

TEST(a_failed_hook_or_visitor_is_returned_with_its_own_reason)
{
    begin();
    keel_world *world = stage.ctx;
    const keel_csv_load_desc table = {.bytes = "Age\n1\n2\n", .size = 8, .check = check_some};
    const keel_ensemble_desc ensemble = {
        .runs = 2, .run = run_some, .world = &(keel_world_desc){.threads = 1}};
    FAIL_IN_TURN(STATUS_OF(keel_entity_clone(world, stage.village.elders[0]).bits));
    FAIL_IN_TURN(keel_world_hash(world, &(uint64_t){0}));
    FAIL_IN_TURN(keel_snapshot_take(stage.snapshot, world));
    FAIL_IN_TURN(keel_snapshot_restore(stage.snapshot, world));
    FAIL_IN_TURN(keel_tally_list(world, stage.village.cases, list_some, NULL));
    FAIL_IN_TURN(keel_csv_load(world, KEEL_KIND_OF(Person), &table, NULL));
    FAIL_IN_TURN(keel_ensemble_run(&ensemble, NULL));
    misuse_close(&stage);
}
