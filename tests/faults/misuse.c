/* The stage for misuse, and the bad arguments of each kind. */
#include "tests/faults/misuse.h"

#include <stdio.h>
#include <stdlib.h>

const misuse_call *misuse_calls;
misuse_choice misuse_chosen = {.skip = -1};
const uint64_t misuse_zeros[8];

bool misuse_now(const char *what, keel_status expected)
{
    if (misuse_chosen.skip < 0 || misuse_chosen.skip-- > 0)
        return false;
    misuse_chosen.what = what;
    misuse_chosen.expected = expected;
    return true;
}

keel_entity misuse_entity(const misuse_stage *stage, keel_entity good, keel_status if_null,
                          keel_status if_dead)
{
    if (misuse_now("the null entity", if_null))
        return KEEL_NO_ENTITY;
    if (misuse_now("a dead entity whose index is in use again", if_dead))
        return stage->dead;
    if (misuse_now("an entity of a larger world", if_dead))
        return (keel_entity){(uint64_t)1 << 32 | UINT32_MAX};
    if (misuse_now("a pending handle from before the flush", KEEL_ERROR_ARGUMENT))
        return stage->pending;
    return good;
}

const keel_type *misuse_type(const keel_type *good)
{
    static const keel_type nameless = {.size = 4}, impostor = {.name = "Age", .size = 64};
    static const keel_type misaligned = {.name = "Misaligned", .size = 6, .align = 4};
    static const keel_type unknown_id = {.id = KEEL_MAX_TYPES, .name = "Age", .size = 64};
    good = OR(good, &nameless, ERROR_ARGUMENT);
    good = OR(good, &impostor, ERROR_TYPE);
    good = OR(good, &misaligned, ERROR_ARGUMENT);
    good = OR(good, &unknown_id, ERROR_TYPE);
    return good ? NEEDED(good) : NULL;
}

const keel_view *misuse_view(const keel_view *good)
{
    static const keel_term untyped = {0},
                           odd = {.kind = (keel_term_kind)99, .type = KEEL_TYPE(Age)};
    static const keel_view no_terms = {.name = "Empty"}, lost = {.name = "Lost", .term_count = 1};
    static const keel_view no_type = {.name = "Untyped", .terms = &untyped, .term_count = 1};
    static const keel_view odd_kind = {.name = "Odd", .terms = &odd, .term_count = 1};
    static const keel_view unknown_id = {.id = UINT32_MAX, .name = "Unknown"};
    good = OR(OR(good, &no_terms, ERROR_ARGUMENT), &lost, ERROR_ARGUMENT);
    good = OR(OR(good, &no_type, ERROR_ARGUMENT), &odd_kind, ERROR_ARGUMENT);
    good = OR(good, &unknown_id, ERROR_ARGUMENT);
    return NEEDED(good);
}

const char *misuse_name(const char *good)
{
    static char too_long[KEEL_MAX_NAME + 2];
    memset(too_long, 'x', KEEL_MAX_NAME + 1);
    good = OR(OR(good, "", ERROR_ARGUMENT), too_long, ERROR_LIMIT);
    return NEEDED(good);
}

void misuse_idle(keel_ctx *ctx)
{
    (void)ctx;
}

bool misuse_expect(const misuse_call *call, const char *what, keel_status actual,
                   keel_status expected)
{
    char text[1500] = "";
    bool passed = actual == expected && (actual == KEEL_OK || keel_error_message()[0]);
    if (!passed)
        snprintf(text, sizeof text, "%s, %.100s: status %d, not %d (%s)", call->function, what,
                 actual, expected, actual ? keel_error_message() : "");
    return test_check(passed, text, __FILE__, __LINE__);
}

keel_status misuse_make(const misuse_call *call, misuse_stage *stage)
{
    keel_error_set(KEEL_OK, "%s", "");
    bool succeeded = call->make(stage);
    keel_status status = keel_error_status();
    if (succeeded)
        misuse_expect(call, "which returned a success", status, KEEL_OK);
    else if (status == KEEL_OK && !misuse_chosen.what)
        CHECK_TEXT(call->function, "a call that works, or says why not");
    return status;
}

static void do_nothing(void *user, unsigned worker)
{
    (void)user;
    (void)worker;
}

static test_path saved_path;

static void remove_saved_file(void)
{
    (void)remove(saved_path.text);
}

/* Every stage is the same, so one file serves them all. */
static const char *saved_file(keel_world *world)
{
    static bool made;
    if (!made) {
        saved_path = test_make_file();
        REQUIRE(atexit(remove_saved_file) == 0);
        REQUIRE(keel_world_save(world, saved_path.text) == KEEL_OK);
        made = true;
    }
    return saved_path.text;
}

static void open_strangers(misuse_stage *s)
{
    const keel_allocator *allocator = &s->village.memory.allocator;
    s->other = keel_world_create(KEEL_DESC(keel_world_desc, .allocator = allocator));
    village_bind_hooks(&s->village, s->other);
    s->foreign_workload = keel_workload_create(s->other, "foreign");
    keel_change_watch(s->other, KEEL_TYPE(Status));
    s->foreign_tally = KEEL_TALLY(s->other, "cases", Person, KEEL_KEY(Status));
    s->pool = keel_pool_create(KEEL_DESC(keel_pool_desc, .threads = 1, .allocator = allocator));
    s->batch = keel_batch_create(s->pool);
    s->other_batch = keel_batch_create(s->pool);
    keel_batch_submit(s->other_batch, KEEL_DESC(keel_job_desc, .run = do_nothing), &s->foreign_job);
    keel_bitset_set(s->bits = keel_bitset_create(10, allocator), 3);
    keel_bitset_set(s->far_bits = keel_bitset_create(100, allocator), 99);
    s->writer = keel_csv_writer_open(
        KEEL_DESC(keel_csv_writer_desc, .write = tape_write, .allocator = allocator));
    s->random = keel_random_make(keel_random_stream_make(1, "misuse", 0), 0);
}

void misuse_open(misuse_stage *s)
{
    village *place = &s->village;
    village_open(place, 1);
    keel_world *world = s->ctx = place->world;
    keel_error_set(KEEL_OK, "%s", "");
    open_strangers(s);
    s->spare = keel_workload_create(world, "spare");
    keel_report_start(place->frame, KEEL_DESC(keel_report_desc, .runs = 1));
    s->pending = KEEL_COMMAND_SPAWN(world);
    village_drive(place, 1);
    s->prefab = KEEL_PREFAB(world, "hut", KEEL_VALUE(Age));
    KEEL_PREFAB_CHILD(world, s->prefab, "door", KEEL_VALUE(Age));
    keel_entity_despawn(world, s->dead = KEEL_SPAWN(world));
    KEEL_SPAWN(world, KEEL_VALUE(Age), KEEL_VALUE(Status));
    s->timer = KEEL_AFTER(world, place->elders[0], 5, Alarm);
    s->blank = keel_snapshot_create(&place->memory.allocator);
    keel_snapshot_take(s->snapshot = keel_snapshot_create(&place->memory.allocator), world);
    keel_world_write(world, tape_write, tape_erase(&s->saved));
    keel_entity_pack(world, KEEL_DESC(keel_pack_desc, .entities = place->elders, .entity_count = 1),
                     tape_write, tape_erase(&s->packed));
    s->path = saved_file(world);
    keel_plan_get_edge(s->plan = keel_workload_plan(place->frame), 0, &s->edge);
    REQUIRE(keel_error_status() == KEEL_OK);
}

void misuse_close(misuse_stage *s)
{
    keel_csv_writer_close(s->writer);
    keel_bitset_destroy(s->bits);
    keel_bitset_destroy(s->far_bits);
    keel_batch_destroy(s->batch);
    keel_batch_destroy(s->other_batch);
    keel_pool_destroy(s->pool);
    keel_snapshot_destroy(s->snapshot);
    keel_snapshot_destroy(s->blank);
    keel_world_destroy(s->other);
    village_close(&s->village);
}
