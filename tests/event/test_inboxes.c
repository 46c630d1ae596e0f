/* Sorting events by address, for keys of every spread, and once for all readers. */
#include "tests/world/fixture.h"

typedef uint32_t Number;
typedef struct {
    uint8_t bytes[3];
} Odd;
KEEL_EVENT(Number);
KEEL_EVENT(Odd, bytes);
KEEL_SIGNAL(Knock);

typedef struct traffic {
    uint64_t (*key_of)(uint64_t random);
    size_t count;
    size_t read, wrong;
} traffic;

static uint64_t key_at(const traffic *sent, uint64_t number)
{
    return sent->key_of(test_random(&number));
}

static uint64_t dense(uint64_t random)
{
    return ((uint64_t)7 << 32) + 1000 + random % 9000;
}

static uint64_t dense_in_three_generations(uint64_t random)
{
    return random % 3 << 32 | (random >> 8) % 9000;
}

static uint64_t across_the_low_half(uint64_t random)
{
    return UINT32_MAX - 50 + random % 100;
}

static uint64_t one_column(uint64_t random)
{
    return random % 5000 << 32;
}

static uint64_t scattered(uint64_t random)
{
    return random % 7001 * 0x123456789abcdefU;
}

static uint64_t all_the_same(uint64_t random)
{
    (void)random;
    return UINT64_MAX;
}

static void post(keel_ctx *ctx)
{
    const traffic *sent = keel_ctx_user(ctx);
    keel_slice slice = keel_ctx_slice(ctx);
    for (size_t i = slice.begin; i < slice.end; i++) {
        KEEL_SEND_KEY(ctx, key_at(sent, i), Number, (Number)i);
        KEEL_SEND_KEY(ctx, key_at(sent, i), Odd, {(uint8_t)i, 0, (uint8_t)(i >> 8)});
        KEEL_SEND_KEY(ctx, key_at(sent, i), Knock);
    }
}

/* Reads each inbox when it meets that inbox's first event. */
static void check_inboxes(keel_ctx *ctx)
{
    traffic *sent = keel_ctx_user(ctx);
    for (size_t i = 0; i < sent->count; i++) {
        uint64_t key = key_at(sent, i);
        keel_log log = keel_event_read_inbox_key(ctx, key, KEEL_TYPE(Number));
        const Number *numbers = log.values;
        if (!log.count || numbers[0] != i)
            continue;
        keel_log odd = keel_event_read_inbox_key(ctx, key, KEEL_TYPE(Odd));
        sent->wrong +=
            odd.count != log.count ||
            keel_event_read_inbox_key(ctx, key, KEEL_TYPE(Knock)).count != log.count ||
            keel_event_read_inbox_key(ctx, key ^ (uint64_t)1 << 62, KEEL_TYPE(Odd)).count;
        for (size_t k = 0; k < log.count && !sent->wrong; k++, sent->read++) {
            const uint8_t *bytes = ((const Odd *)odd.values)[k].bytes;
            sent->wrong += key_at(sent, numbers[k]) != key || log.entities[k].bits != key ||
                           (k && numbers[k] <= numbers[k - 1]) ||
                           (bytes[0] | bytes[2] << 8) != (int)numbers[k];
        }
    }
    sent->wrong += keel_event_read_inbox_key(ctx, ((uint64_t)7 << 32) + 999, KEEL_TYPE(Odd)).count;
    sent->wrong +=
        keel_event_read_inbox_key(ctx, ((uint64_t)7 << 32) + 10000, KEEL_TYPE(Odd)).count;
}

TEST(each_inbox_has_its_own_events_in_order_however_the_keys_are_spread)
{
    uint64_t (*const spreads[])(uint64_t) = {dense,      dense_in_three_generations,
                                             one_column, across_the_low_half,
                                             scattered,  all_the_same};
    const size_t counts[] = {1, 50, 3000, 20000};
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        for (size_t size = 0; size < COUNT_OF(counts); size++) {
            keel_world *world = fixture_open(threads);
            keel_workload *frame = keel_workload_create(world, "frame");
            traffic sent;
            KEEL_SYSTEM(frame, post, .user = &sent, .range = counts[size],
                        .uses = KEEL_USES(KEEL_EMITS(Number), KEEL_EMITS(Odd), KEEL_EMITS(Knock)));
            KEEL_SYSTEM(frame, check_inboxes, .user = &sent,
                        .uses = KEEL_USES(KEEL_READS_INBOX(Number), KEEL_READS_INBOX(Odd),
                                          KEEL_READS_INBOX(Knock)));
            for (size_t i = 0; i < COUNT_OF(spreads); i++) {
                sent = (traffic){spreads[i], counts[size], 0, 0};
                CHECK_OK(keel_workload_run(frame));
                CHECK_EQUAL(sent.read, sent.count);
                CHECK_EQUAL(sent.wrong, 0);
            }
            fixture_close(world);
        }
    }
}

typedef struct reading {
    const void *values;
    uint64_t digest;
} reading;

static void post_next(keel_ctx *ctx)
{
    KEEL_SEND_KEY(ctx, 1, Number, ++*(Number *)keel_ctx_user(ctx));
}

static void read_first(keel_ctx *ctx)
{
    reading *seen = keel_ctx_user(ctx);
    seen->values = keel_event_read_inbox_key(ctx, 1, KEEL_TYPE(Number)).values;
    seen->digest = 0;
    KEEL_EACH_INBOX_KEY(ctx, 1, Number, number)
    seen->digest = seen->digest * 100 + *number;
}

static void add_reader(keel_workload *frame, const char *name, reading *seen, uint32_t every)
{
    CHECK_OK(keel_system_add(frame, name, read_first,
                             KEEL_DESC(keel_system_desc, .user = seen, .when.every = every,
                                       .uses = KEEL_USES(KEEL_READS_INBOX(Number)))));
}

TEST(readers_of_the_same_events_share_one_inbox_and_a_slower_one_has_its_own)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_workload *frame = keel_workload_create(world, "frame");
        Number last = 0;
        reading seen[3];
        KEEL_SYSTEM(frame, post_next, .user = &last, .uses = KEEL_USES(KEEL_EMITS(Number)));
        add_reader(frame, "slow", &seen[0], 3);
        add_reader(frame, "first", &seen[1], 0);
        add_reader(frame, "second", &seen[2], 0);
        for (int run = 0; run < 7; run++) {
            CHECK_OK(keel_workload_run(frame));
            CHECK(seen[1].values == seen[2].values && seen[1].digest == last);
        }
        CHECK_EQUAL(seen[0].digest, 50607);
        fixture_close(world);
    }
}

TEST(an_inbox_that_waits_for_the_next_run_follows_restores_trims_and_removals)
{
    keel_world *world = fixture_open(2);
    keel_workload *frame = keel_workload_create(world, "frame");
    Number last = 0;
    reading seen[3];
    add_reader(frame, "first", &seen[0], 0);
    add_reader(frame, "second", &seen[1], 0);
    add_reader(frame, "third", &seen[2], 0);
    KEEL_SYSTEM(frame, post_next, .user = &last, .uses = KEEL_USES(KEEL_EMITS(Number)));
    keel_snapshot *start = keel_snapshot_create(NULL);
    keel_snapshot *later = keel_snapshot_create(NULL);
    CHECK_OK(keel_snapshot_take(start, world));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_snapshot_take(later, world));
    /* The same sequence number, for another event. */
    CHECK_OK(keel_snapshot_restore(start, world));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_workload_run(frame));
    CHECK(seen[0].digest == 2 && seen[2].digest == 2);
    last = 2;
    CHECK_OK(keel_snapshot_restore(later, world));
    CHECK_OK(keel_workload_run(frame));
    CHECK(seen[0].digest == 1 && seen[2].digest == 1);

    CHECK_OK(keel_workload_run(frame));
    CHECK(seen[0].values == seen[2].values && seen[2].digest == 3);
    CHECK_OK(keel_world_trim(world));
    CHECK_OK(keel_workload_run(frame));
    CHECK(seen[0].digest == 4 && seen[2].digest == 4);
    CHECK_OK(keel_system_remove(frame, "first"));
    CHECK_OK(keel_workload_run(frame));
    CHECK(seen[1].digest == 5 && seen[2].digest == 5);
    KEEL_SEND_KEY(world, 1, Number, 99);
    CHECK_OK(keel_workload_run(frame));
    CHECK(seen[1].digest == 699 && seen[2].digest == 699);
    keel_snapshot_destroy(start);
    keel_snapshot_destroy(later);
    fixture_close(world);
}

/* The first sends give the outbox room, so that the last would take the inlined path. */
static void hit_newcomers(keel_ctx *ctx)
{
    keel_entity newcomer = KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, 7));
    for (int i = 0; i < 5; i++)
        KEEL_SEND_KEY(ctx, 0, Hit, -1, KEEL_NO_ENTITY);
    KEEL_SEND(ctx, newcomer, Hit, 1, KEEL_NO_ENTITY);
    KEEL_SEND_KEY(ctx, 0, Hit, 2, newcomer);
}

static void find_newcomers(keel_ctx *ctx)
{
    int *found = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Apples, a, i) {
        KEEL_EACH_INBOX(ctx, a.entities[i], Hit, hit)
            *found += hit->damage;
        KEEL_EACH_INBOX_KEY(ctx, 0, Hit, hit)
        *found += hit->from.bits == a.entities[i].bits ? hit->damage : 0;
    }
}

static void read_hits(keel_ctx *ctx)
{
    CHECK_EQUAL(keel_event_read_inbox_key(ctx, 0, KEEL_TYPE(Hit)).count, 6);
}

TEST(pending_handles_are_patched_also_in_an_inbox_that_was_sorted_before_the_flush)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    const keel_use *uses = KEEL_USES(KEEL_READS_INBOX(Hit), KEEL_BORROWS(Apples));
    int found = 0;
    KEEL_SYSTEM(frame, hit_newcomers, .commands = true, .uses = KEEL_USES(KEEL_EMITS(Hit)));
    KEEL_SYSTEM(frame, read_hits, .uses = uses);
    keel_workload_add_flush(frame);
    KEEL_SYSTEM(frame, find_newcomers, .user = &found, .uses = uses);
    CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(found, 3);
    fixture_close(world);
}

/* A program may give a signal a struct, as C++ does with `struct Knock {};`. */
struct Knock {
    uint64_t unused[32];
};

static void knock_with_a_value(keel_ctx *ctx)
{
    for (uint64_t key = 0; key < 1000; key++)
        CHECK_OK(KEEL_SEND_KEY(ctx, key % 10, Knock, {key}));
}

static void count_knocks(keel_ctx *ctx)
{
    CHECK_EQUAL(keel_event_read_inbox_key(ctx, 3, KEEL_TYPE(Knock)).count, 100);
}

TEST(a_value_that_is_sent_with_a_signal_is_not_stored)
{
    keel_world *world = fixture_open(1);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, knock_with_a_value, .uses = KEEL_USES(KEEL_EMITS(Knock)));
    KEEL_SYSTEM(frame, count_knocks, .uses = KEEL_USES(KEEL_READS_INBOX(Knock)));
    CHECK_OK(keel_workload_run(frame));
    fixture_close(world);
}
