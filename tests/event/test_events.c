/* Events, inboxes, logs of removals, and reductions. */
#include "tests/world/fixture.h"

/* What a reader has seen. Entries are numbered from 0, and must come in order. */
typedef struct tally {
    int32_t events, removals, deletions, disorder;
    uint64_t missed;
} tally;

#define READS_ALL_LOGS \
    KEEL_USES(KEEL_READS(Hit), KEEL_READS_REMOVED(Apple), KEEL_READS_DELETED(Apple))

static void read_into(keel_ctx *ctx, tally *seen)
{
    keel_log removed = keel_storage_read_removed(ctx, KEEL_TYPE(Apple));
    keel_log deleted = keel_storage_read_deleted(ctx, KEEL_TYPE(Apple));
    KEEL_EACH_EVENT(ctx, Hit, hit)
        seen->disorder += hit->damage != seen->events++;
    for (size_t i = 0; i < deleted.count && i < removed.count; i++)
        seen->disorder += ((const Apple *)deleted.values)[i] != seen->deletions++ ||
                          deleted.entities[i].bits != removed.entities[i].bits;
    seen->removals += (int32_t)removed.count;
    seen->missed += removed.missed + deleted.missed;
}

static void read_logs(keel_ctx *ctx)
{
    read_into(ctx, keel_ctx_user(ctx));
}

static void lose_one(keel_ctx *ctx)
{
    int32_t *next = keel_ctx_user(ctx);
    KEEL_DELETE(ctx, KEEL_SPAWN(ctx, KEEL_VALUE(Apple, *next)), Apple);
    KEEL_EMIT(ctx, Hit, .damage = (*next)++);
}

TEST(readers_at_any_pace_get_every_event_and_removal_once)
{
    FOR_THREADS(threads) {
        keel_world *world = fixture_open(threads);
        keel_workload *frame = keel_workload_create(world, "frame");
        keel_cursor *last = keel_cursor_create(world, "last", READS_ALL_LOGS);
        tally seen[4] = {{0}};
        int32_t next = 0;
        keel_system_add(frame, "early", read_logs,
                        KEEL_DESC(keel_system_desc, .user = &seen[0], .uses = READS_ALL_LOGS));
        KEEL_SYSTEM(frame, lose_one, .user = &next, .creates = true,
                    .uses = KEEL_USES(KEEL_EDITS(Apple), KEEL_EMITS(Hit)));
        KEEL_SYSTEM(frame, read_logs, .user = &seen[1], .uses = READS_ALL_LOGS);
        keel_system_add(
            frame, "weekly", read_logs,
            KEEL_DESC(keel_system_desc, .user = &seen[2], .uses = READS_ALL_LOGS, .when.every = 7));
        for (int32_t i = 0; i < 107; i++) {
            CHECK_OK(keel_system_set_enabled(frame, "lose_one", i < 100));
            CHECK_OK(keel_workload_run(frame));
            CHECK(i >= 100 || (seen[0].events == i && seen[1].events == i + 1));
        }
        read_into(keel_cursor_open(last), &seen[3]);
        CHECK_OK(keel_cursor_close(last));
        for (size_t i = 0; i < COUNT_OF(seen); i++) {
            CHECK(seen[i].events == 100 && seen[i].removals == 100 && seen[i].deletions == 100);
            CHECK(!seen[i].disorder && !seen[i].missed);
        }
        fixture_close(world);
    }
}

static void churn(keel_world *world, keel_entity entity, int32_t first, int32_t count)
{
    for (int32_t i = first; i < first + count; i++) {
        KEEL_SET(world, entity, Apple, i);
        KEEL_DELETE(world, entity, Apple);
        KEEL_EMIT(world, Hit, .damage = i);
    }
}

TEST(memory_stays_flat_with_no_reader_a_prompt_one_or_a_cap)
{
    enum {
        NO_READER,
        PROMPT,
        STALLED
    };
    for (int reader = NO_READER; reader <= STALLED; reader++) {
        keel_world *world = fixture_open(1);
        keel_entity entity = KEEL_SPAWN(world);
        keel_cursor *cursor = reader ? keel_cursor_create(world, "reader", READS_ALL_LOGS) : NULL;
        tally seen = {0};
        long early_bytes = 0;
        CHECK_OK(keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_CHANGED));
        CHECK_OK(keel_storage_set_log_cap(world, KEEL_TYPE(Apple), reader == STALLED ? 10 : 0));
        CHECK_OK(keel_storage_set_log_cap(world, KEEL_TYPE(Hit), reader == STALLED ? 10 : 0));
        for (int32_t round = 0; round < 1000; round++) {
            churn(world, entity, 1000 * round, 1000);
            if (reader == PROMPT) {
                read_into(keel_cursor_open(cursor), &seen);
                keel_cursor_close(cursor);
            }
            early_bytes = round == 2 ? fixture_memory.bytes : early_bytes;
        }
        CHECK_EQUAL(fixture_memory.bytes, early_bytes);
        CHECK(!seen.disorder && seen.deletions == (reader == PROMPT ? 1000000 : 0));
        if (reader == STALLED) {
            seen.events = seen.deletions = 999990;
            keel_ctx *ctx = keel_cursor_open(cursor);
            read_into(ctx, &seen);
            CHECK_EQUAL(keel_event_read(ctx, KEEL_TYPE(Hit)).missed, 999990);
            CHECK_OK(keel_cursor_close(cursor));
            read_into(keel_cursor_open(cursor), &seen);
            CHECK_OK(keel_cursor_close(cursor));
            CHECK(seen.removals == 10 && seen.missed == 2 * 999990 && !seen.disorder);
        }
        fixture_close(world);
    }
}

TEST(a_removal_is_logged_by_any_route_and_a_deletion_only_if_the_world_kept_the_value)
{
    keel_entity entities[6];
    keel_world *world = fixture_open(1);
    keel_world *other = keel_world_create(NULL);
    Apple taken;
    fixture_spawn_apples(world, 6, entities);
    KEEL_DELETE(world, entities[5], Apple);
    keel_cursor *cursor = keel_cursor_create(world, "reader", READS_ALL_LOGS);
    CHECK_OK(KEEL_REMOVE(world, entities[0], Apple, &taken));
    CHECK(keel_entity_move(world, entities[1], other).bits);
    CHECK_OK(keel_entity_despawn(world, entities[2]));
    CHECK_OK(keel_entity_strip(world, entities[3]));
    CHECK_OK(KEEL_SET(world, entities[4], Apple, 9));
    CHECK_OK(keel_storage_clear(world, KEEL_TYPE(Apple)));
    keel_ctx *ctx = keel_cursor_open(cursor);
    keel_log removed = keel_storage_read_removed(ctx, KEEL_TYPE(Apple));
    keel_log deleted = keel_storage_read_deleted(ctx, KEEL_TYPE(Apple));
    CHECK(removed.count == 5 && !removed.values &&
          !memcmp(removed.entities, entities, 5 * sizeof *entities));
    CHECK(deleted.count == 3 && !memcmp(deleted.values, (Apple[]){2, 3, 9}, 3 * sizeof(Apple)));
    CHECK_OK(keel_cursor_close(cursor));
    keel_world_destroy(other);
    fixture_close(world);
}

KEEL_VIEW(Bullets, KEEL_READ(Link, link), KEEL_READ(Berry, damage));

static void shoot(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Bullets, bullets, i)
        KEEL_SEND(ctx, bullets.link[i].target, Hit, bullets.damage[i], bullets.entities[i]);
}

/* The result depends on the order of the hits. */
static Apple wounded(Apple health, int32_t damage)
{
    return (10 * health + damage) % 1000003;
}

static void suffer(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, targets, i)
        KEEL_EACH_INBOX(ctx, targets.entities[i], Hit, hit)
            targets.apple[i] = wounded(targets.apple[i], hit->damage);
}

static void check_volley(unsigned threads, size_t target_count, int32_t bullet_count)
{
    static keel_entity targets[3000];
    static Apple expected[3000];
    keel_world *world = fixture_open(threads);
    keel_workload *frame = keel_workload_create(world, "frame");
    uint64_t seed = 11;
    fixture_spawn_apples(world, target_count, targets);
    for (size_t i = 0; i < target_count; i++)
        expected[i] = (Apple)i;
    for (int32_t damage = 1; damage <= bullet_count; damage++) {
        size_t target = test_random(&seed) % target_count;
        KEEL_SPAWN(world, KEEL_VALUE(Link, targets[target]), KEEL_VALUE(Berry, damage));
        expected[target] = wounded(expected[target], damage);
    }
    KEEL_SYSTEM(frame, shoot, .split = KEEL_VIEW_OF(Bullets),
                .grain = 1 + (size_t)bullet_count / 50, .uses = KEEL_USES(KEEL_EMITS(Hit)));
    KEEL_SYSTEM(frame, suffer, .split = KEEL_VIEW_OF(WrittenApples), .grain = 100,
                .uses = KEEL_USES(KEEL_READS_INBOX(Hit)));
    for (int run = 0; run < 2; run++) {
        CHECK_OK(keel_workload_run(frame));
        CHECK(!memcmp(keel_storage_column(world, KEEL_TYPE(Apple)).values, expected,
                      target_count * sizeof(Apple)));
        CHECK_OK(keel_system_set_enabled(frame, "shoot", false));
    }
    CHECK(bullet_count != 3 || expected[0] == 123);
    fixture_close(world);
}

TEST(hits_from_different_slices_reach_their_targets_in_serial_order)
{
    FOR_THREADS(threads) {
        check_volley(threads, 1, 3);
        check_volley(threads, 3000, 20000);
    }
}

TEST(an_integer_key_has_an_inbox_and_the_events_are_also_a_list)
{
    keel_world *world = fixture_open(1);
    keel_cursor *cursor =
        keel_cursor_create(world, "reader", KEEL_USES(KEEL_READS_INBOX(Hit), KEEL_READS(Hit)));
    int digits = 0;
    CHECK_OK(KEEL_SEND_KEY(world, UINT64_MAX, Hit, .damage = 1));
    CHECK_OK(KEEL_EMIT(world, Hit, .damage = 2));
    CHECK_OK(KEEL_SEND_KEY(world, UINT64_MAX, Hit, .damage = 3));
    keel_ctx *ctx = keel_cursor_open(cursor);
    KEEL_EACH_INBOX_KEY(ctx, UINT64_MAX, Hit, hit)
    digits = 10 * digits + hit->damage;
    KEEL_EACH_INBOX_KEY(ctx, 0, Hit, hit)
    digits = 10 * digits + hit->damage;
    KEEL_EACH_EVENT(ctx, Hit, hit) {
        digits = 10 * digits + hit->damage;
        CHECK_EQUAL(KEEL_ADDRESS_OF(hit).bits, hit->damage == 2 ? 0 : UINT64_MAX);
        if (hit->damage == 2)
            break;
    }
    CHECK_EQUAL(digits, 13212);
    keel_log empty = keel_event_read_inbox_key(ctx, 5, KEEL_TYPE(Hit));
    CHECK(!empty.count && !empty.entities && !empty.values);
    CHECK_OK(keel_cursor_close(cursor));
    fixture_close(world);
}

/* Keys that crowd together, skip evenly, differ only in their high half, or follow no rule. */
TEST(each_key_gets_exactly_its_own_events_however_the_keys_are_spread)
{
    enum {
        KEYS = 5000,
        EVENTS = 12000
    };
    static const uint64_t strides[] = {1, 255, 4096, (uint64_t)1 << 32, 0x2545f4914f6cdd1dU};
    keel_world *world = fixture_open(1);
    keel_cursor *cursor = keel_cursor_create(world, "reader", KEEL_USES(KEEL_READS_INBOX(Hit)));
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        uint64_t expected[KEYS] = {0};
        for (int32_t damage = 0; damage < EVENTS; damage++) {
            size_t key = test_random(&seed) % KEYS;
            KEEL_SEND_KEY(world, key * strides[i], Hit, .damage = damage);
            expected[key] = fixture_mix(expected[key], (uint64_t)damage);
        }
        keel_ctx *ctx = keel_cursor_open(cursor);
        size_t wrong = 0;
        for (size_t key = 0; key < KEYS; key++) {
            uint64_t digest = 0;
            KEEL_EACH_INBOX_KEY(ctx, key * strides[i], Hit, hit)
            digest = fixture_mix(digest, (uint64_t)hit->damage);
            wrong += digest != expected[key];
        }
        CHECK_EQUAL(wrong, 0);
        CHECK_OK(keel_cursor_close(cursor));
    }
    fixture_close(world);
}

static void read_the_unborn(keel_ctx *ctx)
{
    keel_event_read_inbox(ctx, KEEL_COMMAND_SPAWN(ctx), KEEL_TYPE(Hit));
}

TEST(a_pending_handle_has_no_inbox)
{
    keel_world *world = fixture_open(1);
    CHECK_REFUSED(KEEL_RUN(world, read_the_unborn, .commands = true,
                           .uses = KEEL_USES(KEEL_READS_INBOX(Hit))),
                  KEEL_ERROR_ARGUMENT, "read_the_unborn", "pending");
    fixture_close(world);
}

static void announce_a_birth(keel_ctx *ctx)
{
    keel_entity child =
        KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Apple, (Apple)keel_ctx_slice(ctx).index));
    KEEL_SEND(ctx, child, Hit, 0, child);
    KEEL_EMIT(ctx, Hit, 0, child);
}

TEST(the_flush_puts_real_handles_into_events)
{
    keel_world *world = fixture_open(3);
    keel_cursor *cursor =
        keel_cursor_create(world, "reader", KEEL_USES(KEEL_READS(Hit), KEEL_READS(Apple)));
    announce_a_birth(world);
    CHECK_OK(KEEL_RUN(world, announce_a_birth, .range = 5, .commands = true,
                      .uses = KEEL_USES(KEEL_EMITS(Hit))));
    keel_ctx *ctx = keel_cursor_open(cursor);
    keel_log log = keel_event_read(ctx, KEEL_TYPE(Hit));
    CHECK_EQUAL(log.count, 12);
    for (size_t i = 0; i < log.count; i++) {
        keel_entity child = ((const Hit *)log.values)[i].from;
        CHECK_EQUAL(VALUE_OF(ctx, child, Apple), i < 2 ? 0 : i / 2 - 1);
        CHECK_EQUAL(log.entities[i].bits, i % 2 ? 0 : child.bits);
    }
    CHECK_OK(keel_cursor_close(cursor));
    fixture_close(world);
}

/* Sends each event back twice, from where it lies in the log. */
static void echo(keel_ctx *ctx)
{
    size_t count = keel_event_read(ctx, KEEL_TYPE(Hit)).count;
    for (size_t i = 0; i < 2 * count; i++) {
        const Hit *hit = (const Hit *)keel_event_read(ctx, KEEL_TYPE(Hit)).values + i / 2;
        *(int *)keel_ctx_user(ctx) += hit->damage;
        keel_event_emit(ctx, KEEL_VALUE_AT(Hit, hit));
    }
    CHECK_EQUAL(keel_event_read(ctx, KEEL_TYPE(Hit)).count, count);
}

TEST(a_system_reads_its_own_events_in_its_next_run)
{
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        keel_world *world = fixture_open(1);
        keel_workload *frame = keel_workload_create(world, "frame");
        int sum = 0;
        KEEL_SYSTEM(frame, echo, .user = &sum, .exclusive = exclusive,
                    .uses = KEEL_USES(KEEL_READS(Hit), KEEL_EMITS(Hit)));
        KEEL_EMIT(world, Hit, .damage = 5);
        for (int i = 0; i < 6; i++)
            CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(sum, 5 * 126);
        fixture_close(world);
    }
}

/* Adds to each log, many times for each entry, while it goes over them. */
static void cascade(keel_ctx *ctx)
{
    tally *seen = keel_ctx_user(ctx);
    keel_log removed = keel_storage_read_removed(ctx, KEEL_TYPE(Apple));
    keel_log deleted = keel_storage_read_deleted(ctx, KEEL_TYPE(Apple));
    for (size_t i = 0; i < deleted.count; i++) {
        keel_entity owner = removed.entities[i];
        for (int k = 0; k < 10; k++) {
            KEEL_SET(ctx, owner, Apple, -1);
            KEEL_DELETE(ctx, owner, Apple);
        }
        seen->disorder += ((const Apple *)deleted.values)[i] != seen->deletions++ ||
                          removed.entities[i].bits != owner.bits;
    }
    KEEL_EACH_EVENT(ctx, Hit, hit) {
        for (int k = 0; k < 10 && hit->damage != -1; k++)
            KEEL_EMIT(ctx, Hit, .damage = -1);
        seen->disorder += hit->damage != -1 && hit->damage != seen->events++;
    }
}

TEST(a_log_stays_readable_while_its_reader_adds_to_it_and_a_steady_one_needs_no_memory)
{
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        keel_world *world = fixture_open(1);
        keel_workload *frame = keel_workload_create(world, "frame");
        tally seen = {0};
        tally slow = {0};
        keel_entity owner = KEEL_SPAWN(world);
        int32_t next = 0;
        KEEL_SYSTEM(frame, cascade, .user = &seen, .exclusive = exclusive,
                    .uses = KEEL_USES(KEEL_EDITS(Apple), KEEL_EMITS(Hit), KEEL_READS(Hit),
                                      KEEL_READS_REMOVED(Apple), KEEL_READS_DELETED(Apple)));
        KEEL_SYSTEM(frame, read_logs, .user = &slow, .uses = READS_ALL_LOGS, .when.every = 3,
                    .before = KEEL_LABELS("cascade"));
        long calls = 0;
        for (int run = 0; run < 60; run++) {
            calls = run == 30 ? fixture_memory.calls : calls;
            for (int i = 0; i < 3; i++, next++) {
                KEEL_SET(world, owner, Apple, next);
                KEEL_DELETE(world, owner, Apple);
                KEEL_EMIT(world, Hit, .damage = next);
            }
            CHECK_OK(keel_workload_run(frame));
        }
        CHECK_EQUAL(fixture_memory.calls, calls);
        CHECK(seen.events == next && seen.deletions == next && !seen.disorder);
        fixture_close(world);
    }
}

TEST(events_and_reductions_refuse_other_types_and_the_world_as_a_reader)
{
    keel_world *world = fixture_open(1);
    CHECK_FAILS(KEEL_EMIT(world, Apple, 1), KEEL_ERROR_TYPE, "'Apple'");
    CHECK_FAILS(keel_event_emit(world, (keel_value){0}), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_event_read(world, KEEL_TYPE(Apple)).count, KEEL_ERROR_TYPE, "'Apple'");
    CHECK_NULL_FAILS(keel_event_read(world, KEEL_TYPE(Hit)).count, KEEL_ERROR_ACCESS, "cursor");
    CHECK_NULL_FAILS(KEEL_PART(world, Weather), KEEL_ERROR_TYPE, "'Weather'");
    CHECK_NULL_FAILS(KEEL_PART(world, Total), KEEL_ERROR_ACCESS, "'Total'");
    fixture_close(world);
}
