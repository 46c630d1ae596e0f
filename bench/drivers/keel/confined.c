/* Keel's rows with heavy confined systems. They have no grain or other hint. */
#include "bench/drivers/keel/shared.h"

#include <stdio.h>

enum {
    TEAM_TAGS = 3,
    TEAMS = 1 << TEAM_TAGS,
    ROUNDS_PER_MICROSECOND = 160 /* About, as each round waits for the one before. */
};

typedef uint64_t Thought;
KEEL_COMPONENT(Thought);
KEEL_VIEW(Thinking, KEEL_WRITE(Thought, thought)); /* also the shape of each team's chunk */

static keel_view team_views[TEAMS];

BENCH_HOT static void think(keel_ctx *ctx)
{
    unsigned rounds = bench.task_us * ROUNDS_PER_MICROSECOND;
    keel_loop *loop = keel_loop_begin(ctx, keel_ctx_user(ctx));
    for (keel_chunk_list batch = keel_loop_next(loop); batch.count; batch = keel_loop_next(loop)) {
        const Thinking *chunks = batch.chunks;
        for (size_t k = 0; k < batch.count; k++) {
            for (size_t i = 0; i < chunks[k].count; i++) {
                Thought thought = chunks[k].thought[i];
                for (unsigned round = 0; round < rounds; round++)
                    thought = bench_mix(thought + round);
                chunks[k].thought[i] = thought;
            }
        }
    }
}

static void set_up_heavy_few(void)
{
    create_world();
    for (size_t i = 0; i < bench.size; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Thought, i));
    KEEL_SYSTEM(frame, think, .split = KEEL_VIEW_OF(Thinking), .confined = true,
                .user = KEEL_VIEW_OF(Thinking));
}

/* A team is one combination of three tags. */
static void set_up_disjoint(void)
{
    create_world();
    const keel_type *tags[TEAM_TAGS];
    for (size_t bit = 0; bit < TEAM_TAGS; bit++)
        tags[bit] = numbered_type(bit, 0);
    for (size_t i = 0; i < bench.size; i++) {
        keel_entity entity = KEEL_SPAWN(world, KEEL_VALUE(Thought, i));
        for (size_t bit = 0; bit < TEAM_TAGS; bit++)
            if (i >> bit & 1)
                must(keel_component_set(world, entity, (keel_value){tags[bit], NULL}));
    }
    for (size_t team = 0; team < TEAMS; team++) {
        char name[32];
        snprintf(name, sizeof name, "team %zu", team);
        keel_term terms[1 + TEAM_TAGS] = {{.kind = KEEL_TERM_WRITE, .type = KEEL_TYPE(Thought)}};
        for (size_t bit = 0; bit < TEAM_TAGS; bit++)
            terms[1 + bit] = (keel_term){
                .kind = team >> bit & 1 ? KEEL_TERM_WITH : KEEL_TERM_WITHOUT, .type = tags[bit]};
        const keel_view *view = keel_view_register(
            KEEL_DESC(keel_view, .name = name, .terms = terms, .term_count = 1 + TEAM_TAGS));
        if (!view)
            bench_fail(keel_error_message());
        team_views[team] = *view;
        keel_system_add(
            frame, name, think,
            KEEL_DESC(keel_system_desc, .view = view, .confined = true, .user = &team_views[team]));
    }
}

static uint64_t checksum_thoughts(void)
{
    return hash_all(KEEL_TYPE(Thought));
}

static const bench_case cases[] = {
    {"disjoint", set_up_disjoint, checksum_thoughts, {{BENCH_TIMED, run_frame}}},
    {"heavy-few", set_up_heavy_few, checksum_thoughts, {{BENCH_TIMED, run_frame}}},
};

const bench_driver confined_rows = {cases, BENCH_COUNT(cases), NULL};
