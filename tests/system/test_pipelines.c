/* Pipelines and slices that are cut by cost give what plain serial systems do. */
#include "tests/world/fixture.h"

#include <stdio.h>

KEEL_VIEW(Ripening, KEEL_WRITE(Apple, apple), KEEL_READ(Berry, berry), KEEL_WITHOUT(Frozen));
KEEL_VIEW(Staining, KEEL_WRITE_SOME(Berry, berry), KEEL_READ(Apple, apple),
          KEEL_OPTIONAL(KEEL_READ(Cherry, cherry)));
KEEL_VIEW(Drying, KEEL_WRITE(Cherry, cherry), KEEL_READ(Weather, weather),
          KEEL_EITHER(KEEL_READ(Apple, apple), KEEL_READ(Date, date)));
KEEL_VIEW(Either, KEEL_EITHER(KEEL_WRITE(Date, date), KEEL_WRITE(Cherry, cherry)));
KEEL_VIEW(Stained, KEEL_READ(Berry, berry), KEEL_MODIFIED(Berry));

typedef struct Bulk {
    int32_t numbers[32];
} Bulk;
KEEL_COMPONENT(Bulk, numbers);
KEEL_VIEW(Bulky, KEEL_WRITE(Bulk, bulk));

static int32_t stir(int32_t a, int32_t b)
{
    return (a * 31 + b + 7) % 10007;
}

static void ripen(keel_ctx *ctx)
{
    Weather weather = *KEEL_GET_UNIQUE(ctx, Weather);
    KEEL_EACH_ROW(ctx, Ripening, r, i)
        r.apple[i] = stir(r.apple[i], r.berry[i] + weather);
}

static void stain(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Staining, s, i)
        if (s.apple[i] % 3 == 0)
            *KEEL_MODIFY(s, berry, i) = stir(s.apple[i], s.cherry ? s.cherry[i] : 1);
}

static void dry(keel_ctx *ctx)
{
    for (int pass = 0; pass < 2; pass++)
        KEEL_EACH_ROW(ctx, Drying, d, i)
            d.cherry[i] = stir(d.cherry[i], (d.apple ? d.apple[i] : d.date[i]) + *d.weather);
}

/* Its chunks go on across any row that has moved, as it has one column. */
static void polish(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, w, i)
        w.apple[i] = stir(w.apple[i], 5);
}

static void blend(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Either, e, i) {
        int32_t *value = e.date ? &e.date[i] : &e.cherry[i];
        *value = stir(*value, e.cherry ? e.cherry[i] : 2);
    }
}

static void fold_stained(keel_ctx *ctx)
{
    uint64_t *digest = keel_ctx_user(ctx);
    KEEL_EACH_ROW(ctx, Stained, s, i)
        *digest = fixture_mix(*digest, s.entities[i].bits);
}

static void skim_stained(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Stained, s)
        continue;
}

/* Moves rows into holes, where they stay until the next flush arranges them. */
static void disturb(keel_ctx *ctx)
{
    for (size_t i = 0; i < 6; i++) {
        const keel_type *type = i % 2 ? KEEL_TYPE(Apple) : KEEL_TYPE(Berry);
        keel_column column = keel_storage_column(ctx, type);
        keel_entity entity = column.entities[i * 67 % column.count];
        int32_t value = 0;
        keel_component_remove(ctx, entity, type, &value);
        keel_component_set(ctx, entity, (keel_value){type, &value});
    }
}

static keel_entity spawn_mixed(keel_world *world, uint64_t *seed)
{
    const keel_type *types[] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(Cherry),
                                KEEL_TYPE(Date), KEEL_TYPE(Frozen)};
    static const unsigned kinds[] = {1, 3, 3, 7, 7, 12, 19, 15};
    unsigned kind = kinds[test_random(seed) % COUNT_OF(kinds)];
    int32_t value = (int32_t)(test_random(seed) % 100);
    keel_value values[COUNT_OF(types)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (kind >> i & 1)
            values[count++] = (keel_value){types[i], types[i]->size ? &value : NULL};
    return keel_entity_spawn(world, values, count);
}

typedef struct line {
    char text[512];
} line;

static keel_status append_text(void *user, const void *bytes, size_t size)
{
    line *to = user;
    size_t used = strlen(to->text);
    snprintf(to->text + used, sizeof to->text - used, "%.*s", (int)size, (const char *)bytes);
    return KEEL_OK;
}

static line describe(keel_workload *frame, size_t step)
{
    line said = {""};
    CHECK_OK(keel_plan_describe_step(keel_workload_plan(frame), step, append_text, &said));
    return said;
}

enum {
    POPULATION = 1200
};

static void add_systems(keel_workload *frame, bool never_fails, uint64_t *digest)
{
#define ADD(run, View, ...)                                                \
    KEEL_SYSTEM(frame, run, .split = KEEL_VIEW_OF(View), .confined = true, \
                .never_fails = never_fails, __VA_ARGS__)
    KEEL_SYSTEM(frame, disturb, .when.every = 3,
                .uses = KEEL_USES(KEEL_EDITS(Apple), KEEL_EDITS(Berry)));
    ADD(ripen, Ripening, .uses = KEEL_USES(KEEL_READS(Weather)));
    ADD(stain, Staining, .user = NULL);
    ADD(polish, WrittenApples, .user = NULL);
    ADD(dry, Drying, .user = NULL);
    ADD(blend, Either, .user = NULL);
    ADD(skim_stained, Stained, .user = NULL);
    KEEL_SYSTEM(frame, fold_stained, .view = KEEL_VIEW_OF(Stained), .user = digest);
}

/* Folds in the values, the order of rows, the stamps and the counters. */
static uint64_t play(unsigned threads, bool arranged, bool never_fails)
{
    static keel_entity entities[POPULATION];
    keel_world *world = arranged ? fixture_open_grouping(threads) : fixture_open(threads);
    uint64_t seed = 1, digest = 0;
    KEEL_SET_UNIQUE(world, Weather, 3);
    keel_storage_track(world, KEEL_TYPE(Berry), KEEL_TRACK_MODIFIED);
    for (size_t i = 0; i < POPULATION; i++)
        entities[i] = spawn_mixed(world, &seed);
    keel_workload *frame = keel_workload_create(world, "frame");
    add_systems(frame, never_fails, &digest);
    for (int run = 0; run < 24; run++) {
        keel_system_set_enabled(frame, "stain", run != 9);
        if (run == 16)
            keel_world_trim(world);
        for (int change = 0; change < (run % 4 == 3 ? 0 : 1 + run % 5); change++) {
            keel_entity *entity = &entities[test_random(&seed) % POPULATION];
            keel_entity_despawn(world, *entity);
            *entity = spawn_mixed(world, &seed);
            KEEL_SET(world, entities[test_random(&seed) % POPULATION], Cherry, run);
        }
        CHECK_OK(keel_workload_run(frame));
    }
    /* The same rows one by one, and then in pieces again. */
    CHECK_OK(keel_report_start(frame, NULL));
    CHECK_OK(keel_workload_run(frame));
    CHECK_OK(keel_report_stop(frame));
    CHECK_OK(keel_workload_run(frame));
    if (never_fails)
        CHECK_TEXT(describe(frame, 1).text,
                   "runs the 5 systems from ripen to blend piece by piece; "
                   "its latest pieces had up to 32 entities");
    CHECK_EQUAL(keel_world_get_arrangement(world)->archetype_count > 0, arranged);
    const char *names[] = {"ripen", "stain", "dry", "blend", "skim_stained"};
    const keel_type *types[] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(Cherry),
                                KEEL_TYPE(Date)};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        digest = fixture_mix(digest, fixture_digest(world, types[i]));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        keel_counters counted;
        CHECK_OK(keel_system_get_counters(frame, names[i], NULL, &counted));
        CHECK(counted.rows && counted.chunks);
        const uint64_t all[] = {counted.runs, counted.rows, counted.chunks, counted.lookups,
                                counted.rows_flagged};
        for (size_t k = 0; k < COUNT_OF(all); k++)
            digest = fixture_mix(digest, all[k]);
    }
    digest =
        fixture_mix(digest, (uint64_t)(keel_world_get_arrangement(world)->saving_seconds * 1e9));
    fixture_close(world);
    return digest;
}

TEST(neither_the_cut_nor_a_pipeline_shows_in_values_order_stamps_or_counters)
{
    for (int arranged = 0; arranged < 2; arranged++) {
        uint64_t expected = play(1, arranged, false);
        CHECK_EQUAL(play(1, arranged, true), expected);
        CHECK_EQUAL(play(3, arranged, true), expected);
        CHECK_EQUAL(play(2, arranged, false), expected);
        CHECK_EQUAL(play(8, arranged, false), expected);
    }
}

typedef struct call_log {
    size_t calls, turns;
    int latest;
} call_log;

static void note_call(keel_ctx *ctx, int which)
{
    call_log *log = keel_ctx_user(ctx);
    log->calls++;
    log->turns += log->latest != which;
    log->latest = which;
    KEEL_EACH_ROW(ctx, Bulky, b, i)
        b.bulk[i].numbers[0] = b.bulk[i].numbers[0] * 2 + which;
}

static void first_of_two(keel_ctx *ctx)
{
    note_call(ctx, 1);
}

static void second_of_two(keel_ctx *ctx)
{
    note_call(ctx, 2);
}

static keel_workload *add_two(keel_world *world, call_log *log, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Bulk, {1}));
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, first_of_two, .split = KEEL_VIEW_OF(Bulky), .confined = true,
                .never_fails = true, .user = log);
    KEEL_SYSTEM(frame, second_of_two, .split = KEEL_VIEW_OF(Bulky), .confined = true,
                .never_fails = true, .user = log);
    return frame;
}

TEST(systems_take_turns_on_pieces_only_where_the_rows_outgrow_the_cache)
{
    for (size_t rows = 2000; rows <= 20000; rows *= 10) {
        call_log log = {0};
        keel_world *world = KEEL_WORLD(.threads = 1);
        keel_workload *frame = add_two(world, &log, rows);
        for (int run = 0; run < 10; run++) {
            log = (call_log){0};
            CHECK_OK(keel_workload_run(frame));
        }
        CHECK_EQUAL(log.turns, rows == 2000 ? 2 : 2 * 10);
        CHECK_EQUAL(log.calls, log.turns);
        CHECK_CONTAINS(describe(frame, 0).text, rows == 2000 ? "fit the cache" : "2048 entities");
        CHECK_TEXT(describe(frame, 1).text,
                   "confined to Bulky; cut by cost; in the pipeline of step 0");
        const Bulk *bulks = keel_storage_column(world, KEEL_TYPE(Bulk)).values;
        CHECK(bulks[0].numbers[0] == 2446676 && bulks[rows - 1].numbers[0] == 2446676);
        keel_world_destroy(world);
    }
}

static void break_promise(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, w, i)
        if (w.apple[i]++ == 70)
            keel_ctx_fail(ctx, "a worm");
}

static void double_apples(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, WrittenApples, w, i)
        w.apple[i] *= 2;
}

static void give_up(keel_ctx *ctx)
{
    keel_ctx_fail(ctx, "no weather");
}

static keel_outcome outcome_of(keel_workload *frame, const char *name)
{
    keel_system_result result = {0};
    CHECK_OK(keel_system_get_result(frame, name, &result));
    return result.outcome;
}

TEST(a_broken_promise_leaves_the_same_in_pieces_as_one_by_one)
{
    for (int in_pieces = 0; in_pieces < 2; in_pieces++) {
        keel_entity entities[100];
        keel_world *world = KEEL_WORLD(.threads = 2, .force_sharing = in_pieces);
        KEEL_SET_UNIQUE(world, Weather, 3);
        fixture_spawn_apples(world, 100, entities);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, give_up, .uses = KEEL_USES(KEEL_WRITES(Weather)));
        KEEL_SYSTEM(frame, break_promise, .split = KEEL_VIEW_OF(WrittenApples), .confined = true,
                    .never_fails = true);
        KEEL_SYSTEM(frame, double_apples, .split = KEEL_VIEW_OF(WrittenApples), .confined = true,
                    .never_fails = true, .uses = KEEL_USES(KEEL_READS(Weather)));
        keel_system_add(frame, "after", double_apples,
                        KEEL_DESC(keel_system_desc, .view = KEEL_VIEW_OF(WrittenApples)));
        CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_SYSTEM, "no weather");
        CHECK_EQUAL(outcome_of(frame, "break_promise"), KEEL_OUTCOME_BLOCKED);
        CHECK_EQUAL(outcome_of(frame, "double_apples"), KEEL_OUTCOME_BLOCKED);

        keel_system_set_enabled(frame, "give_up", false);
        CHECK_FAILS(keel_workload_run(frame), KEEL_ERROR_SYSTEM, "'break_promise': a worm");
        CHECK_EQUAL(outcome_of(frame, "double_apples"), KEEL_OUTCOME_RAN);
        CHECK_EQUAL(outcome_of(frame, "after"), KEEL_OUTCOME_BLOCKED);
        CHECK(VALUE_OF(world, entities[0], Apple) == 2 &&
              VALUE_OF(world, entities[99], Apple) == 200);

        KEEL_SET(world, entities[34], Apple, 0);
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(VALUE_OF(world, entities[0], Apple), 12);
        keel_world_destroy(world);
    }
}

TEST(a_pipeline_that_runs_out_of_memory_says_so_or_gives_the_same_result)
{
    bool refused = true;
    for (long successes = 0; refused; successes++) {
        keel_entity entities[100];
        keel_world *world = fixture_open(1);
        fixture_spawn_apples(world, 100, entities);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, polish, .split = KEEL_VIEW_OF(WrittenApples), .confined = true,
                    .never_fails = true);
        KEEL_SYSTEM(frame, double_apples, .split = KEEL_VIEW_OF(WrittenApples), .confined = true,
                    .never_fails = true);
        long before = fixture_memory.refused;
        test_allocator_fail(&fixture_memory, successes, false);
        keel_status status = keel_workload_run(frame);
        test_allocator_fail(&fixture_memory, -1, false);
        refused = fixture_memory.refused > before;
        int wrong = 0;
        for (int32_t i = 0; i < 100; i++)
            wrong += VALUE_OF(world, entities[i], Apple) != 2 * stir(i, 5);
        CHECK(status == KEEL_OK ? !wrong : status == KEEL_ERROR_MEMORY && refused);
        CHECK_OK(keel_workload_run(frame));
        long calls = fixture_memory.calls;
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(fixture_memory.calls, calls);
        fixture_close(world);
    }
}
