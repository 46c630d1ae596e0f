/* Each allocation of two stories, the village's and a game's, fails in turn.
 *
 * The call must say so and leave a sound world. One that is all or nothing must have changed
 * nothing, so that the story ends as it does with no failure. So must one that hides the failure.
 */
#include "tests/faults/story.h"
#include "tests/faults/tape.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_CALLS = 256
};

static uint64_t fingerprints[MOST_CALLS];
static tape saved;

static void expect(const story *self, bool holds, const char *call, const char *fault)
{
    char text[1500];
    if (holds)
        return;
    snprintf(text, sizeof text, "allocation %ld, %.150s: %s (%s)", self->failing, call, fault,
             keel_error_message());
    test_abandon(text, __FILE__, __LINE__);
}

typedef keel_status (*plot)(story *self);

static uint64_t fingerprint(story *self)
{
    return village_mix(village_fingerprint(self->village.world), village_fingerprint(self->other));
}

static void audit(story *self, const char *call)
{
    keel_world *worlds[] = {self->village.world, self->other, self->clone};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        const char *fault = village_audit(worlds[i]);
        expect(self, !fault, call, fault);
    }
}

static bool again(village *place, keel_status status, bool atomic, const char *call)
{
    story *self = (story *)place;
    if (status == KEEL_OK) {
        REQUIRE(++self->calls < MOST_CALLS);
        if (self->failing < 0)
            fingerprints[self->calls] = fingerprint(self);
        /* A setter that loses a change leaves it to the next run to say so. Once a failure has
         * been reported, no call that is all or nothing may fail, so none needs a fingerprint. */
        if (!self->failures)
            self->before = place->memory.refused ? fingerprint(self) : fingerprints[self->calls];
        return false;
    }
    bool belated = !atomic && strstr(keel_error_message(), "went unrecorded");
    expect(self, place->memory.refused && (place->memory.fail_at >= 0 || belated), call,
           "failed with memory");
    expect(self, ++self->failures <= 2, call, "keeps failing");
    /* A system can pass on a failure of its own only as KEEL_ERROR_SYSTEM. */
    expect(self, status == KEEL_ERROR_MEMORY || (!atomic && status == KEEL_ERROR_SYSTEM), call,
           "gave another status");
    expect(self, status == keel_error_status() && strstr(keel_error_message(), "out of memory"),
           call, "did not say why");
    if (self->shortage == FOR_GOOD)
        return false;
    test_allocator_fail(&place->memory, -1, false);
    keel_error_set(KEEL_OK, "%s", "");
    self->diverged |= !atomic;
    if (atomic && self->calls)
        expect(self, fingerprint(self) == self->before, call, "changed a world");
    audit(self, call);
    return true;
}

static bool is_even(void *user, keel_entity entity, const void *value)
{
    (void)user;
    (void)value;
    return entity.bits % 2 == 0;
}

static void ignore(void *user, keel_entity entity, void *value)
{
    (void)user;
    (void)entity;
    (void)value;
}

static void idle(keel_ctx *ctx)
{
    (void)ctx;
}

static keel_status edit_by_hand(story *self)
{
    keel_world *world = self->village.world;
    const keel_entity *elders = self->village.elders;
    keel_entity twin, stranger;
    TRY(STATUS_OF((twin = keel_entity_clone(world, elders[0])).bits));
    TRY(STATUS_OF((stranger = KEEL_SPAWN(world, KEEL_VALUE(Age, 5), KEEL_VALUE(Spare))).bits));
    TRY(keel_entity_spawn_many(world, 40, &KEEL_VALUE(Spare), 1, NULL));
    TRY(keel_entity_attach_before(world, twin, elders[1]));
    TRY(keel_entity_attach(world, stranger, twin));
    TRY(KEEL_SET(world, twin, Status, 2));
    TRY(keel_component_set_if_different(world, twin, KEEL_VALUE(Age, 2), NULL));
    TRY(STATUS_OF(KEEL_GET(world, twin, Adult)));
    TRY(KEEL_REMOVE(world, stranger, Age, &(Age){0}));
    TRY(KEEL_DELETE(world, twin, Note));
    TRY(keel_entity_despawn_tree(world, twin));
    TRY(keel_storage_reserve(world, KEEL_TYPE(Status), 300));
    TRY(keel_storage_shrink(world, KEEL_TYPE(Status)));
    TRY(keel_storage_sort(world, KEEL_TYPE(Age), village_ascending, NULL));
    TRY(keel_storage_retain(world, KEEL_TYPE(Spare), is_even, NULL));
    TRY(keel_storage_drain(world, KEEL_TYPE(Spare), ignore, NULL));
    TRY(KEEL_EMIT(world, Visit, elders[0]));
    TRY(STATUS_OF(KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Spare, 1)).bits));
    TRY(village_give_note(&self->village, world, elders[2], true));
    TRY_RUN(keel_world_flush(world));
    return KEEL_OK;
}

static keel_status run_traced(void *workload, keel_world *world)
{
    (void)world;
    return keel_workload_run(workload);
}

static void look_at_ages(void *workload, keel_ctx *ctx, const keel_trace_cause *cause)
{
    (void)workload, (void)cause;
    (void)keel_storage_column(ctx, KEEL_TYPE(Age));
}

static keel_status run_and_explain(story *self)
{
    village *place = &self->village;
    const keel_plan *plan;
    const keel_advice *advice;
    size_t count;
    keel_finding finding;
    TRY(keel_workload_prepare(place->frame));
    TRY(keel_report_start(place->frame, KEEL_DESC(keel_report_desc, .runs = 2)));
    TRY_RUN(village_drive(place, 3));
    TRY_RUN(village_look(place));
    TRY(STATUS_OF(plan = keel_workload_plan(place->frame)));
    TRY(keel_plan_explain(plan, 0, keel_plan_step_count(plan) - 2, NULL, 0, &count));
    TRY(keel_world_advise(place->world, &advice, &count));
    for (int format = KEEL_REPORT_TEXT; format <= KEEL_REPORT_HTML; format++)
        TRY(keel_report_write(place->frame, (keel_report_format)format, tape_write, NULL));
    TRY(keel_report_stop(place->frame));
    TRY(keel_system_replace(place->frame, "descend", idle,
                            KEEL_DESC(keel_system_desc, .range = 100, .grain = 40)));
    TRY(keel_system_remove(place->frame, "tire"));
    TRY_RUN(KEEL_RUN(place->world, idle, .split = KEEL_VIEW_OF(Ages)));
    TRY_RUN(
        keel_workload_verify(place->motion, KEEL_DESC(keel_verify_desc, .shuffles = 1), &finding));
    expect(self, !finding.step, "keel_workload_verify", finding.text);
    TRY_RUN(keel_world_trace(place->world,
                             KEEL_DESC(keel_trace_desc, .run = run_traced, .look = look_at_ages,
                                       .uses = KEEL_USES(KEEL_READS(Age)), .user = place->motion)));
    return KEEL_OK;
}

static keel_status write_table(story *self)
{
    keel_csv_writer *writer = keel_csv_writer_open(
        KEEL_DESC(keel_csv_writer_desc, .write = tape_write, .user = tape_erase(&saved),
                  .allocator = &self->village.memory.allocator));
    if (!writer)
        return keel_error_status();
    keel_csv_write_view(writer, self->village.world, KEEL_VIEW_OF(Ages), NULL, 0);
    return keel_csv_writer_close(writer);
}

static keel_status copy_around(story *self)
{
    village *place = &self->village;
    keel_world *world = place->world;
    keel_difference difference;
    keel_unpacked unpacked;
    TRY(STATUS_OF(self->snapshot = keel_snapshot_create(&place->memory.allocator)));
    TRY(keel_snapshot_take(self->snapshot, world));
    TRY(STATUS_OF(self->clone = keel_world_clone(world, NULL)));
    TRY_RUN(village_drive(place, 2));
    TRY(keel_world_diff(world, self->clone, &difference));
    TRY(keel_snapshot_restore(self->snapshot, world));
    TRY(keel_world_diff(world, self->clone, &difference));
    expect(self, !difference.kind, "keel_snapshot_restore", difference.text);

    TRY(STATUS_OF(self->other = keel_world_create(
                      KEEL_DESC(keel_world_desc, .allocator = &place->memory.allocator))));
    TRY(village_bind_hooks(place, self->other));
    TRY(KEEL_INDEX(self->other, KEEL_INDEX_FULL, Person, KEEL_KEY(Status)));
    TRY(keel_world_write(world, tape_write, tape_erase(&saved)));
    TRY(keel_world_read(self->other, tape_read, tape_rewind(&saved), NULL));
    TRY(keel_entity_pack(world,
                         KEEL_DESC(keel_pack_desc, .entities = place->elders, .entity_count = 2),
                         tape_write, tape_erase(&saved)));
    TRY(keel_entity_unpack(self->other, saved.bytes, saved.size, NULL, &unpacked));
    TRY(STATUS_OF(keel_entity_move(self->other, unpacked.entities[0], world).bits));
    TRY(keel_entity_strip(self->other, unpacked.entities[1]));
    TRY(keel_storage_clear(self->other, KEEL_TYPE(Note)));
    TRY(write_table(self));
    TRY(keel_csv_load(self->other, KEEL_KIND_OF(Person),
                      KEEL_DESC(keel_csv_load_desc, .bytes = saved.bytes, .size = saved.size),
                      NULL));
    return KEEL_OK;
}

static keel_status add_row(void *user, const keel_value *values, uint64_t count)
{
    *(uint64_t *)user += village_mix((uint64_t) * (const Status *)values[0].data, count);
    return KEEL_OK;
}

static keel_status conclude(story *self)
{
    village *place = &self->village;
    uint64_t hash, other_hash, rows = 0;
    TRY_RUN(village_drive(place, 1));
    TRY_RUN(village_look(place));
    TRY(keel_world_hash(place->world, &hash));
    TRY(keel_world_hash(self->other, &other_hash));
    /* A tally that lost a change says so until it is cleared. */
    if (keel_tally_list(place->world, place->cases, add_row, &rows) != KEEL_OK) {
        expect(self, keel_error_status() == KEEL_ERROR_MEMORY, "keel_tally_list", "failed");
        TRY(keel_tally_clear(place->world, place->cases));
        self->diverged = true;
    }
    self->ending = village_mix(village_mix(hash, other_hash), village_mix(rows, place->observed));
    return KEEL_OK;
}

static keel_status tell_of_village(story *self)
{
    KEEL_TRY(village_build(&self->village));
    KEEL_TRY(edit_by_hand(self));
    KEEL_TRY(run_and_explain(self));
    KEEL_TRY(copy_around(self));
    return conclude(self);
}

static void tell(story *self, plot events)
{
    test_allocator *memory = &self->village.memory;
    self->village.again = again;
    test_allocator_init(memory);
    test_allocator_fail(memory, self->failing, self->shortage != ONCE);
    keel_error_set(KEEL_OK, "%s", "");
    keel_status status = events(self);
    if (status == KEEL_OK && memory->refused) {
        test_allocator_fail(memory, -1, false);
        audit(self, "the end");
    }
    self->diverged |= status != KEEL_OK;
    keel_snapshot_destroy(self->snapshot);
    keel_world_destroy(self->clone);
    keel_world_destroy(self->other);
    village_close(&self->village);
    expect(self, !memory->bytes, "the end", "leaked");
}

static void fail_in_turn(plot events, shortage kind, unsigned threads, long stride)
{
    const char *sanitizer = getenv("KEEL_SANITIZER"), *share = getenv("KEEL_FAULT_STRIDE");
    if (share)
        stride *= strtol(share, NULL, 10);
    REQUIRE(stride > 0);
    if (threads == 1 && sanitizer && !strcmp(sanitizer, "thread"))
        stride = 50; /* It is slow, and has nothing to find on one thread. */
    const village options = {.threads = threads, .auto_group = kind == FOR_THE_CALL};
    story clean = {.village = options, .failing = -1};
    tell(&clean, events);
    CHECK(!clean.diverged && clean.village.memory.calls > (events == tell_of_village ? 1000 : 300));
    for (long failing = kind % stride; failing < clean.village.memory.calls; failing += stride) {
        story told = {.village = options, .shortage = kind, .failing = failing};
        tell(&told, events);
        expect(&told, told.diverged || told.ending == clean.ending, "the end", "differs");
    }
}

TEST(after_one_failed_allocation_the_story_goes_on)
{
    fail_in_turn(tell_of_village, ONCE, 1, 1);
    fail_in_turn(tell_of_game, ONCE, 1, 1);
}

TEST(a_call_undoes_its_work_without_any_memory)
{
    fail_in_turn(tell_of_village, FOR_THE_CALL, 1, 1);
    fail_in_turn(tell_of_game, FOR_THE_CALL, 1, 1);
}

TEST(all_can_be_destroyed_after_memory_has_run_out_for_good)
{
    fail_in_turn(tell_of_village, FOR_GOOD, 1, 1);
    fail_in_turn(tell_of_game, FOR_GOOD, 1, 1);
}

TEST(allocations_may_fail_on_workers_too)
{
    fail_in_turn(tell_of_village, ONCE, 3, 7);
    fail_in_turn(tell_of_game, ONCE, 3, 7);
}
