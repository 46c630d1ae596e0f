/* Inboxes as terms of views. */
#include "tests/world/fixture.h"

typedef int32_t Note;
typedef int16_t Spot;
typedef float Height;
KEEL_EVENT(Note);
KEEL_COMPONENT(Spot);
KEEL_COMPONENT(Height);

KEEL_VIEW(Noted, KEEL_INBOX(Note, notes), KEEL_WRITE(Apple, apple), KEEL_WITHOUT(Frozen));
KEEL_VIEW(MaybeNoted, KEEL_OPTIONAL(KEEL_INBOX(Note, notes)), KEEL_WRITE(Apple, apple),
          KEEL_WITHOUT(Frozen));
KEEL_VIEW(AtSpot, KEEL_INBOX_KEY(Note, notes, Spot, spot));
KEEL_VIEW(NotedSpots, KEEL_WRITE(Apple, apple), KEEL_NESTED(AtSpot, at), KEEL_WITHOUT(Frozen));
KEEL_VIEW(MaybeNotedSpots, KEEL_WRITE(Apple, apple),
          KEEL_OPTIONAL(KEEL_INBOX_KEY(Note, notes, Spot, spot)), KEEL_WITHOUT(Frozen));

enum {
    ENTITIES = 3000
};

static Apple with_notes(Apple apple, const Note *notes, size_t count)
{
    uint32_t digest = (uint32_t)apple + 1;
    for (size_t i = 0; i < count; i++)
        digest = digest * 31 + (uint32_t)notes[i];
    return (Apple)(digest >> 1);
}

static void read_noted(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Noted, n, i)
        n.apple[i] = with_notes(n.apple[i], n.notes[i].events, n.notes[i].count);
}

static void read_maybe_noted(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, MaybeNoted, n, i)
        n.apple[i] = with_notes(n.apple[i], n.notes[i].events, n.notes[i].count);
}

static void read_spots(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, NotedSpots, n, i)
        n.apple[i] = with_notes(n.apple[i], n.at.notes[i].events, n.at.notes[i].count);
}

static void read_maybe_spots(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, MaybeNotedSpots, n, i)
        n.apple[i] = with_notes(n.apple[i], n.notes[i].events, n.notes[i].count);
}

typedef struct trial {
    keel_system_fn run;
    const keel_view *view;
    bool by_key, optional;
} trial;

/* Some spots are negative, and each has two entities. */
static Spot spot_of(size_t number)
{
    return (Spot)((int)(number / 2) - 20);
}

/* Spots come in another order than Apples, and every seventh entity has the index of a dead one. */
static void populate(keel_world *world, keel_entity *entities, keel_entity *dead)
{
    for (size_t i = 0; i < ENTITIES; i++) {
        if (i % 7 == 0)
            keel_entity_despawn(world, dead[i / 7] = KEEL_SPAWN(world, KEEL_VALUE(Apple)));
        entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Apple));
        if (i % 11 == 0)
            KEEL_SET(world, entities[i], Frozen);
    }
    for (size_t i = 0; i < ENTITIES; i++) {
        size_t number = i < 1000 ? i : 1000 + i * 7 % 2000;
        KEEL_SET(world, entities[number], Spot, spot_of(number));
    }
}

static void try_out(keel_world *world, trial how, bool split)
{
    static keel_entity entities[ENTITIES], dead[ENTITIES / 7 + 1];
    static Apple expected[ENTITIES];
    static uint32_t digests[ENTITIES];
    static bool has_events[ENTITIES];
    populate(world, entities, dead);
    memset(expected, 0, sizeof expected);
    keel_workload *frame = keel_workload_create(world, "frame");
    CHECK_OK(keel_system_add(frame, "read", how.run,
                             KEEL_DESC(keel_system_desc, .view = how.view,
                                       .split = split ? how.view : NULL, .grain = 700)));
    uint64_t seed = 1, rows = 0;
    const size_t counts[] = {40, 0, 9000, 3, 900};
    for (size_t round = 0; round < COUNT_OF(counts); round++) {
        for (size_t i = 0; i < ENTITIES; i++) {
            digests[i] = (uint32_t)expected[i] + 1;
            has_events[i] = false;
        }
        for (Note note = 0; note < (Note)counts[round]; note++) {
            size_t to = test_random(&seed) % ENTITIES;
            KEEL_SEND_KEY(world, how.by_key ? (uint64_t)spot_of(to) : entities[to].bits, Note,
                          note);
            if (!how.by_key && round != 2)
                KEEL_SEND(world, dead[to / 7], Note, -1);
            for (size_t i = how.by_key ? to & ~1U : to; i <= (how.by_key ? to | 1 : to); i++) {
                digests[i] = digests[i] * 31 + (uint32_t)note;
                has_events[i] = true;
            }
        }
        CHECK_OK(keel_workload_run(frame));
        size_t wrong = 0;
        for (size_t i = 0; i < ENTITIES; i++) {
            bool visited = i % 11 && (has_events[i] || how.optional);
            expected[i] = visited ? (Apple)(digests[i] >> 1) : expected[i];
            wrong += VALUE_OF(world, entities[i], Apple) != expected[i];
            rows += visited;
        }
        CHECK_EQUAL(wrong, 0);
    }
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(frame, "read", NULL, &counters));
    CHECK_EQUAL(counters.rows, rows);
    fixture_close(world);
}

TEST(a_loop_visits_the_rows_that_have_events_and_gives_each_its_own)
{
    const trial trials[] = {{read_noted, KEEL_VIEW_OF(Noted), false, false},
                            {read_maybe_noted, KEEL_VIEW_OF(MaybeNoted), false, true},
                            {read_spots, KEEL_VIEW_OF(NotedSpots), true, false},
                            {read_maybe_spots, KEEL_VIEW_OF(MaybeNotedSpots), true, true}};
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        try_out(fixture_open(1), trials[i], false);
        try_out(fixture_open(3), trials[i], true);
        try_out(fixture_open_grouping(2), trials[i], true);
    }
}

TEST(dense_keys_find_their_events_whether_or_not_they_count_up)
{
    keel_world *world = fixture_open(1);
    keel_cursor *cursor = keel_cursor_create(world, "reader", KEEL_USES(KEEL_BORROWS(AtSpot)));
    for (Spot spot = 0; spot < 300; spot++)
        KEEL_SPAWN(world, KEEL_VALUE(Spot, (Spot)(spot < 128 ? spot : spot ^ 2)));
    for (Note note = 10; note < 290; note++)
        KEEL_SEND_KEY(world, (uint64_t)note, Note, note);
    size_t right = 0;
    KEEL_EACH_ROW(keel_cursor_open(cursor), AtSpot, at, i)
        right += at.notes[i].count == 1 && at.notes[i].events[0] == at.spot[i];
    CHECK_EQUAL(right, 280);
    CHECK_OK(keel_cursor_close(cursor));
    fixture_close(world);
}

KEEL_VIEW(NotedAndHit, KEEL_INBOX(Note, notes), KEEL_INBOX(Hit, hits), KEEL_WITH(Apple));

TEST(counts_lookups_and_lists_follow_the_inbox_too)
{
    keel_world *world = fixture_open(1);
    keel_entity entities[200];
    fixture_spawn_apples(world, 200, entities);
    keel_cursor *cursor = keel_cursor_create(
        world, "reader", KEEL_USES(KEEL_BORROWS(Noted), KEEL_BORROWS(NotedAndHit)));
    KEEL_SEND(world, entities[150], Note, 1);
    KEEL_SEND(world, entities[3], Note, 2);
    KEEL_SEND(world, entities[150], Note, 3);
    KEEL_SEND(world, entities[3], Hit, 4, KEEL_NO_ENTITY);
    KEEL_SEND(world, entities[4], Hit, 5, KEEL_NO_ENTITY);
    keel_ctx *ctx = keel_cursor_open(cursor);
    CHECK_EQUAL(keel_view_count(ctx, KEEL_VIEW_OF(Noted)), 2);
    CHECK_EQUAL(keel_event_read_inbox(ctx, entities[150], KEEL_TYPE(Note)).count, 2);
    int sum = 0;
    KEEL_EACH_ROW(ctx, NotedAndHit, n, i)
        sum += 10 * n.notes[i].events[0] + n.hits[i].events[0].damage;
    CHECK_EQUAL(sum, 24);
    Noted one;
    CHECK(!KEEL_LOOKUP(ctx, Noted, entities[4], &one));
    REQUIRE(KEEL_LOOKUP(ctx, Noted, entities[150], &one));
    CHECK(one.notes->count == 2 && one.notes->events[1] == 3);
    KEEL_EACH_OF(ctx, Noted, entities, 100, n, i)
        sum = n.apple[i] + n.notes[i].events[0];
    CHECK_EQUAL(sum, 5);
    CHECK_OK(keel_cursor_close(cursor));
    CHECK(keel_view_is_empty(keel_cursor_open(cursor), KEEL_VIEW_OF(Noted)));
    CHECK_OK(keel_cursor_close(cursor));
    fixture_close(world);
}

static void note_all(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Pairs, p, i)
        KEEL_SEND(ctx, p.entities[i], Note, p.berry[i]);
}

TEST(the_term_waits_for_earlier_senders_and_can_be_a_condition)
{
    keel_world *world = fixture_open(3);
    keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Apple));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, note_all, .split = KEEL_VIEW_OF(Pairs), .uses = KEEL_USES(KEEL_EMITS(Note)));
    KEEL_SYSTEM(frame, read_maybe_noted, .split = KEEL_VIEW_OF(MaybeNoted),
                .when.not_empty = KEEL_VIEW_OF(Noted));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_workload_run(frame));
    KEEL_SET(world, entity, Berry, 9);
    CHECK_OK(keel_workload_run(frame));
    CHECK_EQUAL(VALUE_OF(world, entity, Apple), (31 + 9) / 2);
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(frame, "read_maybe_noted", NULL, &counters));
    CHECK_EQUAL(counters.skips, 2);
    fixture_close(world);
}

KEEL_VIEW(OnlyInbox, KEEL_INBOX(Note, notes));
KEEL_VIEW(NoEvent, KEEL_INBOX(Berry, berries), KEEL_WITH(Apple));
KEEL_VIEW(NoInteger, KEEL_INBOX_KEY(Note, notes, Height, height));
KEEL_VIEW(EitherInbox, KEEL_EITHER(KEEL_INBOX(Note, notes), KEEL_WITH(Berry)), KEEL_WITH(Apple));

TEST(misused_inbox_terms_are_refused)
{
    CHECK_NULL_FAILS(keel_view_register(KEEL_VIEW_OF(OnlyInbox)), KEEL_ERROR_ARGUMENT,
                     "add a component");
    CHECK_NULL_FAILS(keel_view_register(KEEL_VIEW_OF(NoEvent)), KEEL_ERROR_TYPE, "KEEL_EVENT");
    CHECK_NULL_FAILS(keel_view_register(KEEL_VIEW_OF(NoInteger)), KEEL_ERROR_TYPE, "one integer");
    CHECK_NULL_FAILS(keel_view_register(KEEL_VIEW_OF(EitherInbox)), KEEL_ERROR_ARGUMENT,
                     "either-set");
    const keel_term last[] = {{.kind = KEEL_TERM_WITH, .type = KEEL_TYPE(Apple)},
                              {.kind = KEEL_TERM_INBOX_KEY, .type = KEEL_TYPE(Note)}};
    CHECK_NULL_FAILS(
        keel_view_register(KEEL_DESC(keel_view, .name = "last", .terms = last, .term_count = 2)),
        KEEL_ERROR_TYPE, "the next term");
    keel_world *world = fixture_open(1);
    CHECK_NULL_FAILS(keel_loop_begin(world, KEEL_VIEW_OF(Noted)), KEEL_ERROR_ACCESS,
                     "a system or a cursor");
    fixture_close(world);
}
