/* Writes reports in every format into the current folder, for exports.py:
 * "names" has hostile names and every kind of step, "large" has 500 systems, "unrun" has none,
 * "arranged" has thousands of archetypes, and "confined" has a pipeline. */
#include "examples/support/example.h"

#include <keel/keel.h>

typedef int64_t Left;
typedef int64_t Right;
typedef int64_t Ping;
KEEL_COMPONENT(Left);
KEEL_COMPONENT(Right);
KEEL_EVENT(Ping);
KEEL_VIEW(Both, KEEL_WRITE(Left, left), KEEL_READ(Right, right));

static void join(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Both, chunk, i)
        chunk.left[i] += chunk.right[i];
}

static void spin(keel_ctx *ctx)
{
    for (volatile size_t turns = (size_t)keel_ctx_user(ctx); turns; turns--)
        continue;
}

static void add_names(keel_world *world, keel_workload *frame)
{
    static const char *const names[] = {"<!--<script>", "a\\N\\\"&lt;\\", "@data \xc3\xa9\n\xff",
                                        "<img src=x onerror=\"document.title='run'\">"};
    const keel_type *type = keel_type_register(&(keel_type){.name = "<i>\"T", .size = 8});
    for (int i = 0; i < 3000; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Left, i));
        if (i % 3 == 0)
            KEEL_SET(world, entity, Right, i);
    }
    keel_system_add(frame, "</script><b>\"x", join,
                    KEEL_DESC(keel_system_desc, .split = KEEL_VIEW_OF(Both), .grain = 100,
                              .uses = KEEL_USES(KEEL_EMITS(Ping))));
    const keel_use uses[] = {{.kind = KEEL_USE_WRITE, .type = type}, KEEL_READS(Ping), {0}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        keel_system_add(frame, names[i], spin,
                        KEEL_DESC(keel_system_desc, .user = (void *)(1000 * i), .uses = uses));
    KEEL_SYSTEM(frame, spin, .labels = KEEL_LABELS("<u>"), .after = KEEL_LABELS(names[0]));
    KEEL_SYSTEM_SET(frame, "<u>", .when.every = 2);
    keel_workload_add_barrier(frame);
    keel_system_add(frame, "alone", spin, KEEL_DESC(keel_system_desc, .exclusive = true));
    keel_system_add(frame, "last", spin, NULL);
}

static void add_large(keel_workload *frame)
{
    for (size_t i = 0; i < 500; i++) {
        char name[32];
        char read[32];
        char written[32];
        snprintf(name, sizeof name, "system_%zu", i);
        snprintf(read, sizeof read, "data_%zu", i * i % 211);
        snprintf(written, sizeof written, "data_%zu", i * 37 % 199);
        const keel_use *uses = KEEL_USES(KEEL_READS_RESOURCE(read), KEEL_WRITES_RESOURCE(written));
        keel_system_add(frame, name, spin,
                        KEEL_DESC(keel_system_desc, .user = (void *)(i * 7919 % 3000),
                                  .range = i % 50 ? 0 : 16, .uses = uses));
    }
}

enum {
    TRAITS = 11,
    ENTITIES = 64 << TRAITS
};

static void walk(keel_ctx *ctx)
{
    keel_loop *loop = keel_loop_begin(ctx, keel_ctx_user(ctx));
    while (keel_loop_next(loop).count)
        continue;
}

static int keep_order(void *user, const void *a, const void *b)
{
    (void)user, (void)a, (void)b;
    return 0;
}

/* An archetype of 64 entities for every combination of the traits, spawned in no order. */
static void add_arranged(keel_world *world, keel_workload *frame)
{
    const keel_type *traits[TRAITS];
    for (int i = 0; i < TRAITS; i++) {
        char name[32];
        snprintf(name, sizeof name, "Trait%d", i);
        traits[i] =
            keel_type_register(&(keel_type){.name = i < 10 ? name : "</script><u>", .size = 8});
        const keel_term terms[] = {{.type = KEEL_TYPE(Left)}, {.type = traits[i]}};
        const keel_view *view =
            keel_view_register(&(keel_view){.name = name, .terms = terms, .term_count = 2});
        keel_system_add(frame, name, walk,
                        KEEL_DESC(keel_system_desc, .view = view, .user = (void *)view));
    }
    static unsigned combinations[ENTITIES];
    for (unsigned i = 0; i < ENTITIES; i++)
        combinations[i] = i;
    keel_random random = keel_random_make(keel_random_stream_make(1, "traits", 0), 0);
    example_check(keel_random_shuffle(&random, combinations, ENTITIES, sizeof *combinations));
    for (unsigned i = 0; i < ENTITIES; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Left));
        for (unsigned k = 0; k < TRAITS; k++)
            if (combinations[i] >> k & 1)
                keel_component_set(world, entity, (keel_value){traits[k], NULL});
    }
    keel_storage_sort(world, KEEL_TYPE(Right), keep_order, NULL);
    keel_storage_reserve(world, &(keel_type){.name = "<i>\"T", .size = 8}, 1);
    example_check(keel_ctx_status(world));
}

KEEL_VIEW(Near, KEEL_WRITE(Left, left), KEEL_WITH(Right));
KEEL_VIEW(Far, KEEL_WRITE(Left, left), KEEL_WITHOUT(Right));

/* The last two have a grain. Otherwise the report would also advise shorter slices whenever a busy
 * machine had made one slow. */
static void add_confined(keel_workload *frame)
{
    static const char *const names[] = {"<b>near", "far", "with", "without"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        keel_system_add(frame, names[i], spin,
                        KEEL_DESC(keel_system_desc, .confined = i < 2, .never_fails = i < 2,
                                  .grain = i < 2 ? 0 : 1024,
                                  .split = i % 2 ? KEEL_VIEW_OF(Far) : KEEL_VIEW_OF(Near)));
}

static void write_all(keel_workload *frame, const char *stem, int runs)
{
    static const char *const endings[] = {"txt", "dot", "json", "trace", "html"};
    example_check(keel_report_start(frame, KEEL_DESC(keel_report_desc, .runs = 3, .perf = true)));
    for (int run = 0; run < runs; run++)
        example_check(keel_workload_run(frame));
    for (keel_report_format format = KEEL_REPORT_TEXT; format <= KEEL_REPORT_HTML; format++) {
        char path[32];
        snprintf(path, sizeof path, "%s.%s", stem, endings[format]);
        FILE *file = example_open(path, "w");
        example_check(keel_report_write(frame, format, keel_file_write, file));
        example_close(file, path);
    }
}

int main(void)
{
    const keel_world_desc desc = {.threads = 3, .force_sharing = true};
    keel_world *world = keel_world_create(&desc);
    write_all(keel_workload_create(world, "unrun"), "unrun", 0);
    keel_workload *names = keel_workload_create(world, "</title><s>\"\\");
    add_names(world, names);
    write_all(names, "names", 60);
    keel_workload *large = keel_workload_create(world, "large");
    add_large(large);
    write_all(large, "large", 3);
    keel_workload *confined = keel_workload_create(world, "confined");
    add_confined(confined);
    write_all(confined, "confined", 3);
    example_check(keel_world_destroy(world));

    world = KEEL_WORLD(.threads = 1);
    keel_workload *arranged = keel_workload_create(world, "arranged");
    add_arranged(world, arranged);
    write_all(arranged, "arranged", 60);
    example_check(keel_world_destroy(world));
    return 0;
}
