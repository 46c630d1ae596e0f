/* Learning what steps cost, predicting a run, and ranking steps by their remaining path. */
#include "scheduler/run/cost.h"

enum {
    /* The overhead of sharing, for a run and for each step, whose cache lines move between
     * cores. */
    SHARED_RUN_PRICE = 1500,
    SHARED_STEP_PRICE = 80,
    WAKER_PRICE = 10000, /* What the system calls cost a thread that wakes others. */
    /* The overhead of timing a run and each step. The next timed run comes once SAMPLE_SPACING
     * times that overhead has passed. */
    SAMPLE_RUN_PRICE = 200,
    SAMPLE_STEP_PRICE = 60,
    SAMPLE_SPACING = 256,
    /* A plan is light if its steps average less than LIGHT_STEP. The prices above are then too
     * rough to trust. So if LOSSES_TO_GO_SERIAL shared runs in a row are slower than one thread,
     * the next SERIAL_RUNS runs stay on one thread. */
    LIGHT_STEP = 500,
    LOSSES_TO_GO_SERIAL = 8,
    SERIAL_RUNS = 512,
    RANK_CLASSES = 128
};

static const double LEAST_GAIN = 0.08;   /* As a share of a run. Less is lost in the noise. */
static const double NEW_WEIGHT = 0.25;   /* Of a sample in an average. */
static const double SKIPPED_KEEP = 0.75; /* A step that was skipped may well run next time. */

static double most(double a, double b)
{
    return a > b ? a : b;
}

/* A moving average that jumps to the sample if that is more than twice or less than half the
 * average. */
static double moving_average(double old, double sample)
{
    return sample > 2 * old || 2 * sample < old ? sample : old + NEW_WEIGHT * (sample - old);
}

void keel_cost_note(keel_plan_node *node, double elapsed)
{
    keel_cost *cost = &node->cost;
    double work = most(0, elapsed + cost->work_shift);
    if (node->outcome == KEEL_OUTCOME_RAN) {
        cost->elapsed = moving_average(cost->elapsed, elapsed);
        cost->work = moving_average(cost->work, work);
        cost->next_work = cost->work;
        cost->next_elapsed =
            moving_average(cost->next_elapsed, most(0, elapsed + cost->elapsed_shift));
    } else {
        double keep = node->item && keel_item_is_dormant(node->item) ? 0 : SKIPPED_KEEP;
        cost->next_work = most(work, keep * cost->next_work);
        cost->next_elapsed = most(elapsed, keep * cost->next_elapsed);
    }
}

/* Sets each step's rank, and returns the highest. The last flush has none. */
static double find_ranks(keel_plan *plan)
{
    keel_plan_node *nodes = plan->nodes.items;
    double longest = 0;
    for (size_t i = plan->nodes.count - 1; i-- > 0;) {
        double after = 0;
        for (uint32_t k = 0; k < nodes[i].later.count; k++)
            after = most(after, nodes[plan->successors.items[nodes[i].later.first + k]].cost.rank);
        nodes[i].cost.rank = after + nodes[i].cost.next_elapsed + SHARED_STEP_PRICE;
        longest = most(longest, nodes[i].cost.rank);
    }
    return longest;
}

void keel_forecast_update(keel_plan *plan, unsigned cores)
{
    keel_forecast *forecast = &plan->forecast;
    size_t count = plan->nodes.count - 1;
    double work = 0;
    double alone = 0;
    for (size_t i = 0; i < count; i++) {
        keel_plan_node *node = &plan->nodes.items[i];
        work += node->cost.next_work;
        alone += node->cost.next_elapsed;
        float weight =
            node->cost.next_work < KEEL_TASK_GRAIN ? (float)node->cost.next_work : KEEL_TASK_GRAIN;
        if (node->weight != weight)
            node->weight = weight;
    }
    double last = plan->nodes.items[count].cost.next_elapsed;
    double shared = SHARED_RUN_PRICE + (work + (double)count * SHARED_STEP_PRICE) / cores;
    if (shared < alone)
        shared = most(shared, SHARED_RUN_PRICE + find_ranks(plan));
    bool pays = shared < (1 - LEAST_GAIN) * alone;
    if (pays)
        keel_plan_rank(plan, true);
    forecast->alone = alone + last;
    forecast->shared = (pays ? shared : alone) + last;
    forecast->light = work < (double)count * LIGHT_STEP;

    double price = SAMPLE_RUN_PRICE + (double)count * SAMPLE_STEP_PRICE;
    /* Timing each step of a light plan makes it look slower than it is, so the next run stays on
     * one thread and is timed as a whole. */
    if (forecast->light && pays) {
        forecast->serial_runs_left += !forecast->serial_runs_left;
        price += 2 * (forecast->alone - forecast->shared);
    }
    /* The first run is cold, so the second is timed too. */
    forecast->until_sample = forecast->measured ? SAMPLE_SPACING * price : 0;
    forecast->measured = true;
}

void keel_forecast_note_run(keel_forecast *forecast, double elapsed, bool shared)
{
    forecast->until_sample -= elapsed;
    if (forecast->serial_runs_left)
        forecast->serial_runs_left = forecast->light ? forecast->serial_runs_left - 1 : 0;
    if (forecast->light && !shared && elapsed < forecast->alone)
        forecast->alone = elapsed;
    if (!shared || !forecast->light)
        return;
    forecast->losses = elapsed > forecast->alone ? forecast->losses + 1 : 0;
    if (forecast->losses == LOSSES_TO_GO_SERIAL) {
        forecast->losses = 0;
        forecast->serial_runs_left = SERIAL_RUNS;
        forecast->until_sample = 0; /* Time the next run, in case the steps have become heavy. */
    }
}

double keel_gain_from_sleep(double alone, double gain, unsigned awake)
{
    double useful = alone / most(alone - gain, 1); /* The threads that the work can keep busy. */
    double threads = awake + 1;
    if (threads >= useful)
        return gain;
    /* Workers wake as a tree, while those that are already awake do the work. */
    double left = alone;
    double elapsed = WAKER_PRICE;
    for (unsigned wave = 2; threads < useful && left > threads * KEEL_WAKE_PRICE; wave *= 2) {
        left -= threads * KEEL_WAKE_PRICE;
        elapsed += KEEL_WAKE_PRICE;
        threads += wave;
    }
    return alone - elapsed - left / (threads < useful ? threads : useful);
}

/* ---- Ranking ---- */

/* A counting sort into coarse classes, instead of keel_sort() on exact ranks. Timing noise then
 * seldom changes the order, so steps tend to stay on their threads. */
static void sort_by_rank(keel_plan *plan)
{
    const keel_plan_node *nodes = plan->nodes.items;
    size_t count = plan->nodes.count - 1;
    double longest = find_ranks(plan);
    double scale = (RANK_CLASSES - 1) / longest;
    uint32_t starts[RANK_CLASSES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(size_t)((longest - nodes[i].cost.rank) * scale) + 1]++;
    for (size_t i = 1; i < RANK_CLASSES; i++)
        starts[i] += starts[i - 1];
    for (uint32_t i = 0; i < count; i++)
        plan->ranked.items[starts[(size_t)((longest - nodes[i].cost.rank) * scale)]++] = i;
}

void keel_plan_rank(keel_plan *plan, bool by_path)
{
    keel_plan_node *nodes = plan->nodes.items;
    size_t count = plan->nodes.count - 1;
    if (by_path && count)
        sort_by_rank(plan);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i].listed = 0;
        if (!by_path)
            plan->ranked.items[i] = i;
    }
    plan->roots.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t step = plan->ranked.items[i];
        if (!nodes[step].earlier_count)
            plan->roots.items[plan->roots.count++] = step;
        for (uint32_t k = 0; k < nodes[step].earlier_count; k++) {
            keel_plan_node *earlier = &nodes[keel_step_earlier(&nodes[step], k)];
            plan->successors.items[earlier->later.first + earlier->listed++] = step;
        }
    }
}
