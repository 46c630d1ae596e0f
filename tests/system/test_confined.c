/* Confined systems: how far they reach, and what they leave when they share a storage. */
#include "tests/world/fixture.h"

#include <sched.h>

KEEL_VIEW(Thawed, KEEL_WRITE(Apple, apple), KEEL_READ(Berry, berry), KEEL_WITHOUT(Frozen));
KEEL_VIEW(Icy, KEEL_WRITE(Apple, apple), KEEL_READ(Berry, berry), KEEL_WITH(Frozen));
KEEL_VIEW(Touched, KEEL_READ(Apple, apple), KEEL_MODIFIED(Apple));

KEEL_VIEW(Struck, KEEL_WRITE(Apple, apple), KEEL_INBOX(Hit, hits));

enum {
    MANY = 3000
};

static keel_entity entities[MANY];

/* Entity i has an Apple and a Berry of i, and is frozen if i is odd. */
static keel_world *open_orchard(unsigned threads, size_t count)
{
    keel_world *world = fixture_open(threads);
    fixture_spawn_apples(world, count, entities);
    for (size_t i = 0; i < count; i++) {
        KEEL_SET(world, entities[i], Berry, (Berry)i);
        if (i % 2)
            keel_component_set(world, entities[i], (keel_value){KEEL_TYPE(Frozen), NULL});
    }
    return world;
}

typedef enum route {
    BY_GET,
    BY_GET_MUTABLE,
    BY_SET,
    BY_SET_IF_DIFFERENT,
    BY_COLUMN,
    BY_QUERY,
    BY_READ_TYPE,
    BY_ACCESSOR,
    BY_LIST,
    BY_TALLY,
    BY_VIEW_LOOKUP,
    ROUTES
} route;

typedef struct reach {
    route way;
    keel_entity target;
    keel_tally *tally;
} reach;

/* It reaches out from the first entity's row alone. */
static void trespass(keel_ctx *ctx)
{
    const reach *out = keel_ctx_user(ctx);
    const keel_accessor apples = keel_accessor_make(ctx, KEEL_TYPE(Apple));
    Thawed row;
    KEEL_EACH_ROW(ctx, Thawed, t, i) {
        if (t.berry[i])
            continue;
        if (out->way == BY_GET)
            (void)KEEL_GET(ctx, out->target, Apple);
        else if (out->way == BY_GET_MUTABLE)
            (void)KEEL_GET_MUTABLE(ctx, out->target, Apple);
        else if (out->way == BY_SET)
            KEEL_SET(ctx, out->target, Apple, -1);
        else if (out->way == BY_SET_IF_DIFFERENT)
            keel_component_set_if_different(ctx, out->target, KEEL_VALUE(Apple, -1), NULL);
        else if (out->way == BY_COLUMN)
            keel_storage_column(ctx, KEEL_TYPE(Apple));
        else if (out->way == BY_QUERY)
            keel_query_count(ctx, KEEL_QUERY(Apple));
        else if (out->way == BY_READ_TYPE)
            (void)KEEL_GET(ctx, out->target, Berry);
        else if (out->way == BY_ACCESSOR)
            keel_accessor_get(&apples, out->target, KEEL_TYPE(Apple));
        else if (out->way == BY_LIST)
            keel_component_set_many(ctx, &out->target, 1, KEEL_VALUE(Apple, -1));
        else if (out->way == BY_TALLY)
            keel_tally_count(ctx, out->tally, NULL, 0);
        else
            KEEL_LOOKUP(ctx, Thawed, out->target, &row);
    }
}

static void check_refusal(keel_world *world, keel_system_desc desc, reach out)
{
    desc.struct_size = sizeof desc;
    desc.confined = true;
    desc.user = &out;
    CHECK_REFUSED(keel_system_run(world, "trespass", trespass, &desc), KEEL_ERROR_ACCESS,
                  "system 'trespass'", out.way == BY_READ_TYPE ? "'Berry'" : "'Apple'");
    CHECK_CONTAINS(keel_error_message(), "confined");
}

TEST(reaching_outside_its_rows_fails_on_every_route_at_every_size)
{
    const keel_view *view = KEEL_VIEW_OF(Thawed);
    for (size_t count = 3; count <= MANY; count *= 1000) {
        for (unsigned threads = 1; threads <= 3; threads += 2) {
            keel_world *world = open_orchard(threads, count);
            uint64_t digest = fixture_digest(world, KEEL_TYPE(Apple));
            keel_tally *tally =
                keel_tally_create(world, "eaten", KEEL_TYPE(Berry), &KEEL_KEY(Apple), 1);
            for (route way = 0; way < ROUTES; way++) {
                reach neighbour = {way, entities[2], tally};
                if (way != BY_VIEW_LOOKUP)
                    check_refusal(world, (keel_system_desc){.view = view},
                                  (reach){way, entities[1], tally});
                check_refusal(world, (keel_system_desc){.split = view}, neighbour);
                check_refusal(world, (keel_system_desc){.split = view, .grain = 500}, neighbour);
                check_refusal(
                    world, (keel_system_desc){.split = view, .uses = KEEL_USES(KEEL_WRITES(Apple))},
                    neighbour);
            }
            CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Apple)), digest);
            fixture_close(world);
        }
    }
}

static void add_own_berry(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Thawed, t, i) {
        keel_entity own = t.entities[i];
        KEEL_SET(ctx, own, Apple, VALUE_OF(ctx, own, Apple) + VALUE_OF(ctx, own, Berry));
        *KEEL_GET_MUTABLE(ctx, own, Apple) += KEEL_HAS(ctx, entities[1], Apple);
    }
}

static void add_frozen_berry(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Thawed, t, i)
        t.apple[i] += VALUE_OF(ctx, entities[1], Berry);
}

TEST(its_own_rows_and_the_types_that_it_names_can_be_looked_up)
{
    FOR_THREADS(threads) {
        keel_world *world = open_orchard(threads, 100);
        CHECK_OK(KEEL_RUN(world, add_own_berry, .view = KEEL_VIEW_OF(Thawed), .confined = true));
        CHECK_OK(KEEL_RUN(world, add_own_berry, .split = KEEL_VIEW_OF(Thawed), .confined = true,
                          .uses = KEEL_USES(KEEL_WRITES(Apple))));
        CHECK_OK(KEEL_RUN(world, add_frozen_berry, .split = KEEL_VIEW_OF(Thawed), .confined = true,
                          .uses = KEEL_USES(KEEL_READS(Berry))));
        int wrong = 0;
        for (int32_t i = 0; i < 100; i++)
            wrong += VALUE_OF(world, entities[i], Apple) != (i % 2 ? i : 3 * i + 3);
        CHECK_EQUAL(wrong, 0);
        fixture_close(world);
    }
}

KEEL_VIEW(Berries, KEEL_READ(Berry, berry));

static void copy_berry_to_apple(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Berries, b, i)
        KEEL_SET(ctx, b.entities[i], Apple, 2 * b.berry[i]);
}

TEST(slices_write_their_own_rows_of_a_type_that_only_uses_names)
{
    FOR_THREADS(threads) {
        keel_world *world = open_orchard(threads, 100);
        CHECK_OK(KEEL_RUN(world, copy_berry_to_apple, .split = KEEL_VIEW_OF(Berries),
                          .confined = true, .uses = KEEL_USES(KEEL_WRITES(Apple))));
        int wrong = 0;
        for (int32_t i = 0; i < 100; i++)
            wrong += VALUE_OF(world, entities[i], Apple) != 2 * i;
        CHECK_EQUAL(wrong, 0);
        fixture_close(world);
    }
}

KEEL_VIEW(Pips, KEEL_WRITE(Apple, apple));

static void copy_berry_by_lookup(keel_ctx *ctx)
{
    Pips own;
    KEEL_EACH_ROW(ctx, Berries, b, i)
        if (KEEL_LOOKUP(ctx, Pips, b.entities[i], &own))
            *own.apple = 2 * b.berry[i];
}

TEST(slices_write_their_own_rows_of_a_type_that_only_another_view_has)
{
    FOR_THREADS(threads) {
        keel_world *world = open_orchard(threads, 100);
        CHECK_OK(KEEL_RUN(world, copy_berry_by_lookup, .split = KEEL_VIEW_OF(Berries),
                          .confined = true, .uses = KEEL_USES(KEEL_BORROWS(Pips))));
        int wrong = 0;
        for (int32_t i = 0; i < 100; i++)
            wrong += VALUE_OF(world, entities[i], Apple) != 2 * i;
        CHECK_EQUAL(wrong, 0);
        fixture_close(world);
    }
}

static void get_first_apple(keel_ctx *ctx)
{
    (void)KEEL_GET(ctx, entities[0], Apple);
}

TEST(a_row_that_its_tracking_term_leaves_out_is_not_its_own)
{
    keel_world *world = open_orchard(1, 4);
    keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, get_first_apple, .view = KEEL_VIEW_OF(Touched), .confined = true);
    KEEL_SET(world, entities[0], Apple, 7);
    CHECK_OK(keel_workload_run(frame));
    CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_ACCESS, "confined");
    fixture_close(world);
}

static void take_hits(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Struck, s, i)
        s.apple[i] -= s.hits[i].events[0].damage;
}

TEST(only_the_rows_with_events_are_its_own_however_it_is_cut)
{
    FOR_THREADS(threads) {
        keel_world *world = open_orchard(threads, 40);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, take_hits, .split = KEEL_VIEW_OF(Struck), .confined = true);
        KEEL_SYSTEM(frame, get_first_apple, .view = KEEL_VIEW_OF(Struck), .confined = true);
        for (size_t i = 0; i < 30; i++)
            KEEL_SEND(world, entities[i], Hit, .damage = 2);
        CHECK_OK(keel_workload_run(frame));
        keel_counters counters;
        CHECK_OK(keel_system_get_counters(frame, "take_hits", NULL, &counters));
        CHECK(counters.rows == 30 && counters.chunks == 1);
        CHECK(VALUE_OF(world, entities[29], Apple) == 27 &&
              VALUE_OF(world, entities[30], Apple) == 30);
        CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_ACCESS, "confined");
        fixture_close(world);
    }
}

static void stop_at_first(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Thawed, t, i)
        break;
}

static void count_rows(keel_ctx *ctx)
{
    keel_view_count(ctx, KEEL_VIEW_OF(Thawed));
}

static void loop_twice_over(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Thawed, outer)
        KEEL_EACH(ctx, Thawed, inner)
            continue;
}

static void sum_slice_fields(keel_ctx *ctx)
{
    keel_slice slice = keel_ctx_slice(ctx);
    KEEL_EACH_ROW(ctx, Thawed, t, i)
        t.apple[i] = (Apple)(slice.index + slice.count + slice.begin + slice.end);
}

TEST(nothing_shows_where_a_slice_that_is_cut_by_cost_ends)
{
    FOR_THREADS(threads) {
        keel_world *world = open_orchard(threads, 40);
        const keel_view *view = KEEL_VIEW_OF(Thawed);
        CHECK_FAILS(KEEL_RUN(world, stop_at_first, .split = view, .confined = true),
                    KEEL_ERROR_ACCESS, "cannot leave its loop over view 'Thawed'");
        CHECK_FAILS(KEEL_RUN(world, count_rows, .split = view, .confined = true), KEEL_ERROR_ACCESS,
                    "cannot count the rows of view 'Thawed'");
        CHECK_FAILS(KEEL_RUN(world, loop_twice_over, .split = view, .confined = true),
                    KEEL_ERROR_ACCESS, "inside its own loop");
        CHECK_OK(KEEL_RUN(world, stop_at_first, .split = view, .confined = true, .grain = 8));
        CHECK_OK(KEEL_RUN(world, stop_at_first, .view = view, .confined = true));
        CHECK_OK(KEEL_RUN(world, sum_slice_fields, .split = view, .confined = true));
        CHECK_EQUAL(VALUE_OF(world, entities[38], Apple), 1);
        fixture_close(world);
    }
}

TEST(a_confined_system_needs_a_view_of_its_own)
{
    keel_world *world = open_orchard(1, 1);
    const keel_view *view = KEEL_VIEW_OF(Apples);
    const keel_system_desc refused[] = {{.confined = true},
                                        {.confined = true, .view = view, .range = 4},
                                        {.confined = true, .view = view, .exclusive = true},
                                        {.confined = true, .split = view, .by_depth = true},
                                        {.never_fails = true, .split = view}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        keel_system_desc desc = refused[i];
        desc.struct_size = sizeof desc;
        CHECK_FAILS(keel_system_run(world, "odd", count_rows, &desc), KEEL_ERROR_ARGUMENT,
                    "confined system");
    }
    fixture_close(world);
}

static void warm(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Thawed, t, i)
        t.apple[i] += t.berry[i] % 3;
}

static void cool(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Icy, t, i)
        t.apple[i] -= t.berry[i] % 5;
}

static void fold_touched(keel_ctx *ctx)
{
    uint64_t *digest = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Touched, t, i)
        *digest = fixture_mix(*digest, t.entities[i].bits + (uint64_t)t.apple[i]);
}

static void fold_changes(keel_ctx *ctx)
{
    uint64_t *digest = keel_ctx_user(ctx);
    KEEL_EACH_CHANGE(ctx, Apple, entity, before, after)
        *digest = fixture_mix(*digest, entity.bits + (uint64_t)(*after - *before));
    *digest = fixture_mix(*digest, keel_query_count(ctx, KEEL_QUERY(Berry, KEEL_IS(Apple, 6))));
}

static uint64_t play(unsigned threads, bool confined, bool split, bool observed)
{
    uint64_t digests[2] = {0};
    keel_world *world = open_orchard(threads, 600);
    keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED);
    keel_workload *frame = keel_workload_create(world, "frame");
    const keel_view *views[] = {KEEL_VIEW_OF(Thawed), KEEL_VIEW_OF(Icy)};
    KEEL_SYSTEM(frame, warm, .split = split ? views[0] : NULL, .view = views[0],
                .confined = confined);
    KEEL_SYSTEM(frame, cool, .split = split ? views[1] : NULL, .view = views[1],
                .confined = confined);
    KEEL_SYSTEM(frame, fold_touched, .view = KEEL_VIEW_OF(Touched), .user = &digests[0]);
    if (observed) {
        CHECK_OK(KEEL_INDEX(world, KEEL_INDEX_FULL, Berry, KEEL_KEY(Apple)));
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(Apple)));
        KEEL_SYSTEM(frame, fold_changes, .user = &digests[1],
                    .uses =
                        KEEL_USES(KEEL_READS_CHANGES(Apple), KEEL_READS(Apple), KEEL_READS(Berry)));
    }
    for (int run = 0; run < 8; run++)
        CHECK_OK(keel_workload_run(frame));
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(frame, "warm", NULL, &counters));
    uint64_t digest =
        fixture_mix(fixture_mix(digests[0], digests[1]), fixture_digest(world, KEEL_TYPE(Apple)));
    digest = fixture_mix(digest, counters.rows + counters.chunks + counters.rows_flagged);
    fixture_close(world);
    return digest;
}

TEST(stamps_indexes_and_watches_are_as_if_the_writers_were_not_confined)
{
    for (unsigned how = 0; how < 4; how++) {
        uint64_t expected = play(1, false, how & 1, how & 2);
        FOR_THREADS(threads)
            CHECK_EQUAL(play(threads, true, how & 1, how & 2), expected);
    }
}

static void set_in_two_passes(keel_ctx *ctx)
{
    for (int pass = 0; pass < 2; pass++)
        KEEL_EACH_ROW(ctx, Berries, b, i)
            KEEL_SET(ctx, b.entities[i], Apple, -1 - pass);
}

static uint64_t watch_two_passes(unsigned threads)
{
    uint64_t digest = 0;
    keel_world *world = open_orchard(threads, 100);
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Apple)));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, set_in_two_passes, .split = KEEL_VIEW_OF(Berries), .confined = true,
                .uses = KEEL_USES(KEEL_WRITES(Apple)));
    KEEL_SYSTEM(frame, fold_changes, .user = &digest,
                .uses = KEEL_USES(KEEL_READS_CHANGES(Apple), KEEL_READS(Apple), KEEL_READS(Berry)));
    CHECK_OK(keel_workload_run(frame));
    fixture_close(world);
    return digest;
}

TEST(the_order_of_a_watch_s_changes_does_not_show_the_cut)
{
    uint64_t expected = watch_two_passes(1);
    FOR_THREADS(threads)
        CHECK_EQUAL(watch_two_passes(threads), expected);
}

/* Each row takes the sum of those before it in its slice. */
static void accumulate(keel_ctx *ctx)
{
    Apple sum = 0;
    KEEL_EACH_ROW(ctx, Thawed, t, i)
        t.apple[i] = sum += t.berry[i];
}

TEST(verifying_passes_disjoint_writers_and_finds_rows_that_depend_on_the_cut)
{
    keel_world *world = open_orchard(1, 50);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, warm, .split = KEEL_VIEW_OF(Thawed), .confined = true);
    KEEL_SYSTEM(frame, cool, .view = KEEL_VIEW_OF(Icy), .confined = true);
    keel_finding finding;
    CHECK_OK(keel_workload_verify(frame, NULL, &finding));
    CHECK_TEXT(finding.text, "every order gave the same result");
    KEEL_SYSTEM(frame, accumulate, .split = KEEL_VIEW_OF(Thawed), .confined = true);
    CHECK_OK(keel_workload_verify(frame, NULL, &finding));
    CHECK_CONTAINS(finding.text, "'accumulate' differed in its values of Apple");
    CHECK_CONTAINS(finding.text, "cut elsewhere");
    fixture_close(world);
}

KEEL_VIEW(SomeThawed, KEEL_WRITE_SOME(Apple, apple), KEEL_WITHOUT(Frozen));
KEEL_VIEW(SomeIcy, KEEL_WRITE_SOME(Apple, apple), KEEL_WITH(Frozen));
KEEL_VIEW(FreshIcy, KEEL_READ(Apple, apple), KEEL_MODIFIED(Apple), KEEL_WITH(Frozen));

enum {
    THAWED_ROWS = 300, /* They end inside a block of stamps. */
    ALL_ROWS = 500
};

typedef struct race {
    atomic_bool has_begun, other_has_ended;
    size_t fresh;
} race;

static void wait_for(atomic_bool *flag)
{
    while (!*flag)
        sched_yield();
}

/* The earlier in the plan. Its first write comes before the other's, and the rest after. */
static void write_around(keel_ctx *ctx)
{
    race *shared = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, SomeThawed, t, i) {
        ++*KEEL_MODIFY(t, apple, i);
        shared->has_begun = true;
        wait_for(&shared->other_has_ended);
    }
}

static void write_between(keel_ctx *ctx)
{
    race *shared = keel_ctx_user(ctx);
    wait_for(&shared->has_begun);
    KEEL_EACH_ROW(ctx, SomeIcy, t, i)
        ++*KEEL_MODIFY(t, apple, i);
    shared->other_has_ended = true;
}

static void count_fresh(keel_ctx *ctx)
{
    race *shared = keel_ctx_user(ctx);
    shared->fresh = keel_view_count(ctx, KEEL_VIEW_OF(FreshIcy));
}

TEST(an_earlier_writer_that_ends_later_hides_no_stamp_of_the_other)
{
    test_need_threads();
    keel_world *world = fixture_open(3);
    keel_storage_track(world, KEEL_TYPE(Apple), KEEL_TRACK_MODIFIED);
    fixture_spawn_apples(world, ALL_ROWS, entities);
    for (size_t i = THAWED_ROWS; i < ALL_ROWS; i++)
        keel_component_set(world, entities[i], (keel_value){KEEL_TYPE(Frozen), NULL});
    race shared = {0};
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, write_around, .view = KEEL_VIEW_OF(SomeThawed), .confined = true,
                .user = &shared);
    KEEL_SYSTEM(frame, count_fresh, .view = KEEL_VIEW_OF(FreshIcy), .confined = true,
                .user = &shared);
    KEEL_SYSTEM(frame, write_between, .view = KEEL_VIEW_OF(SomeIcy), .confined = true,
                .user = &shared);
    for (int run = 0; run < 3; run++) {
        shared.has_begun = shared.other_has_ended = false;
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(shared.fresh, run ? ALL_ROWS - THAWED_ROWS : 0);
    }
    fixture_close(world);
}

static void skim_thawed(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Thawed, t)
        continue;
}

static void skim_icy(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Icy, t)
        continue;
}

static void ignore_zone(void *user, const keel_zone *zone)
{
    (void)user, (void)zone;
}

static keel_status fold_bytes(void *user, const void *bytes, size_t size)
{
    uint64_t *digest = user;
    for (size_t i = 0; i < size; i++)
        *digest = fixture_mix(*digest, ((const unsigned char *)bytes)[i]);
    return KEEL_OK;
}

/* Under a profiler, a pipeline's systems run one by one. */
static uint64_t save_after_pipeline(unsigned threads, bool in_pieces)
{
    keel_world *world = fixture_open_grouping(threads);
    for (int32_t i = 0; i < 300; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Apple, i), KEEL_VALUE(Berry, i));
    KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Berry), KEEL_VALUE(Frozen));
    if (!in_pieces)
        keel_world_set_profiler(world, KEEL_DESC(keel_profiler_desc, .begin = ignore_zone));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, skim_thawed, .split = KEEL_VIEW_OF(Thawed), .confined = true,
                .never_fails = true);
    KEEL_SYSTEM(frame, skim_icy, .split = KEEL_VIEW_OF(Icy), .confined = true, .never_fails = true);
    uint64_t digest = 0;
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_world_write(world, fold_bytes, &digest));
    fixture_close(world);
    return digest;
}

TEST(the_counts_that_choose_archetypes_are_the_same_however_pieces_are_shared)
{
    uint64_t expected = save_after_pipeline(1, false);
    FOR_THREADS(threads)
        CHECK_EQUAL(save_after_pipeline(threads, true), expected);
}

KEEL_VIEW(Grafted, KEEL_READ(Apple, apple), KEEL_PARENT(Berry, stock));

static void skim_grafted(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Grafted, g)
        continue;
}

TEST(a_cut_by_cost_counts_chunks_as_one_slice_would_after_links_change)
{
    keel_world *world = open_orchard(3, 100);
    for (size_t i = 1; i < 100; i++)
        keel_entity_attach(world, entities[i], entities[0]);
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, skim_grafted, .split = KEEL_VIEW_OF(Grafted), .confined = true);
    CHECK_OK(keel_workload_run(frame));
    for (size_t i = 2; i < 100; i += 2)
        keel_entity_attach(world, entities[i], KEEL_NO_ENTITY);
    CHECK_OK(keel_workload_run(frame));
    keel_counters counters;
    CHECK_OK(keel_system_get_counters(frame, "skim_grafted", NULL, &counters));
    CHECK_EQUAL(counters.chunks, 1 + 50);
    fixture_close(world);
}
