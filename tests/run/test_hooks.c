/* Recording a run, the hooks around steps, and shuffled runs. */
#include "scheduler/run/hooks.h"
#include "tests/plan/fixture.h"

#include <string.h>

typedef struct diary {
    char text[64];
    size_t length;
} diary;

/* A step's first letter, or a piece's digit. */
static void write_down(void *user, const keel_plan_node *node, size_t piece, unsigned worker)
{
    (void)worker;
    diary *notes = user;
    notes->text[notes->length++] = *(piece == KEEL_WHOLE_STEP ? node->name : &"0123"[piece]);
}

static diary shuffled_run(uint64_t seed)
{
    scene stage = scene_of(2);
    diary notes = {0};
    ADD(stage.frame, "a", .user = NULL);
    ADD(stage.frame, "b", .after = KEEL_LABELS("a"));
    ADD(stage.frame, "c", .range = 3, .grain = 1);
    *keel_world_run_hooks(stage.world) = (keel_run_hooks){
        .mode = KEEL_RUN_SHUFFLED, .seed = seed, .leave = write_down, .user = &notes};
    CHECK_OK(keel_workload_run(stage.frame));
    scene_end(stage);
    return notes;
}

TEST(shuffled_runs_reach_every_legal_order_and_repeat_by_seed)
{
    static diary seen[32];
    size_t count = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        diary notes = shuffled_run(seed);
        REQUIRE(notes.length == 7 && notes.text[6] == 'f');
        CHECK(strchr(notes.text, 'a') < strchr(notes.text, 'b'));
        size_t at = 0;
        while (at < count && strcmp(seen[at].text, notes.text) != 0)
            at++;
        REQUIRE(at < 32);
        seen[at] = notes;
        count += at == count;
    }
    CHECK_EQUAL(count, 3 * 6);
    diary first = shuffled_run(0);
    CHECK_TEXT(first.text, seen[0].text);
}

static void count_piece(void *counter, size_t piece)
{
    (void)piece;
    count_cleanup(counter);
}

static void loop_twice(keel_ctx *ctx)
{
    keel_ctx_parallel_for(ctx, 5, count_piece, keel_ctx_user(ctx));
    keel_ctx_parallel_for(ctx, 3, count_piece, keel_ctx_user(ctx));
}

static void count_hook(void *counter, const keel_plan_node *node, size_t piece, unsigned worker)
{
    (void)node;
    (void)worker;
    count_piece(counter, piece);
}

static bool is_within(keel_span inner, keel_span outer)
{
    return inner.start && outer.start <= inner.start && inner.start <= inner.end &&
           inner.end <= outer.end;
}

static void check_recording(scene stage)
{
    atomic_int pieces = 0;
    atomic_int entries = 0;
    KEEL_SYSTEM(stage.frame, loop_twice, .user = &pieces);
    keel_system_add(stage.frame, "nested", loop_twice,
                    &(keel_system_desc){.user = &pieces, .range = 4, .grain = 1});
    *keel_world_run_hooks(stage.world) =
        (keel_run_hooks){.record = true, .enter = count_hook, .user = &entries};
    for (int frame = 0; frame < 2; frame++)
        CHECK_OK(keel_workload_run(stage.frame));
    CHECK_EQUAL(pieces, 2 * 5 * 8);
    CHECK_EQUAL(entries, 2 * (3 + 8 + 4));

    const keel_plan *plan = keel_workload_plan(stage.frame);
    const keel_plan_node *nodes = plan->nodes.items;
    REQUIRE(nodes[0].pieces.count == 8 && nodes[1].pieces.count == 4);
    CHECK(nodes[0].loop_count == 2 && nodes[1].loop_count == 1);
    for (size_t i = 0; i < 8; i++) {
        CHECK_EQUAL(nodes[0].pieces.items[i].stage, i >= 5);
        CHECK(is_within(nodes[0].pieces.items[i], nodes[0].span));
    }
    for (size_t i = 0; i < 3; i++)
        CHECK(is_within(nodes[i].span, plan->span));
}

TEST(a_recording_has_each_step_and_each_piece_in_its_phase)
{
    on_each_scene(check_recording);
}
