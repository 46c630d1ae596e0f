// oneTBB's flow graph, built once. Empty tasks and the chain use the lightweight policy, which
// runs a node on the thread that made it ready; the others need tasks in order to overlap.
#include "bench/scenes/driver.h"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>

#include <deque>

namespace
{

using namespace oneapi::tbb;

flow::graph *graph;
flow::broadcast_node<flow::continue_msg> *start;

template <typename Policy> void set_up()
{
    static global_control limit(global_control::max_allowed_parallelism, bench.threads);
    static flow::graph the_graph;
    static flow::broadcast_node<flow::continue_msg> the_start(the_graph);
    static std::deque<flow::continue_node<flow::continue_msg, Policy>> nodes;
    graph = &the_graph;
    start = &the_start;

    const bench_task *tasks = bench_graph_create(&bench);
    for (size_t i = 0; i < bench.size; i++) {
        nodes.emplace_back(*graph, [i](const flow::continue_msg &) noexcept {
            bench_graph_run_task(i);
            return flow::continue_msg();
        });
        if (tasks[i].parent_count == 0)
            flow::make_edge(*start, nodes[i]);
        for (size_t k = 0; k < tasks[i].parent_count; k++)
            flow::make_edge(nodes[tasks[i].parents[k]], nodes[i]);
    }
}

BENCH_HOT void run()
{
    start->try_put(flow::continue_msg());
    graph->wait_for_all();
}

constexpr auto set_up_tasks = set_up<flow::queueing>;
constexpr auto set_up_lightweight = set_up<flow::lightweight>;

const bench_case cases[] = {
    {"graph-0us", set_up_lightweight, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"graph-1us", set_up_tasks, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"graph-10us", set_up_tasks, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"chain-1us", set_up_lightweight, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"idle", set_up_tasks, bench_graph_checksum, {{BENCH_TIMED, run}}},
};

} // namespace

int main(int argc, char **argv)
{
    const bench_driver driver = {cases, BENCH_COUNT(cases), nullptr};
    return bench_main(argc, argv, &driver, 1);
}
