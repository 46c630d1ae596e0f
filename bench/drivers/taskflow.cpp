// Taskflow. The graph is built once. Its passes start from inside a worker, with corun(), so that
// no third thread has to be woken at the start and end of each.
#include "bench/scenes/driver.h"

#include <taskflow/taskflow.hpp>

#include <memory>
#include <vector>

namespace
{

std::unique_ptr<tf::Taskflow> flow;
std::unique_ptr<tf::Executor> executor;

void set_up()
{
    executor = std::make_unique<tf::Executor>(bench.threads);
    flow = std::make_unique<tf::Taskflow>();
    const bench_task *tasks = bench_graph_create(&bench);
    std::vector<tf::Task> nodes;
    for (size_t i = 0; i < bench.size; i++) {
        nodes.push_back(flow->emplace([i] { bench_graph_run_task(i); }));
        for (size_t k = 0; k < tasks[i].parent_count; k++)
            nodes[i].succeed(nodes[tasks[i].parents[k]]);
    }
}

void host(void (*passes)())
{
    executor->async(passes).get();
}

BENCH_HOT void run()
{
    executor->corun(*flow);
}

const bench_case cases[] = {
    {"graph-0us", set_up, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"graph-1us", set_up, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"graph-10us", set_up, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"chain-1us", set_up, bench_graph_checksum, {{BENCH_TIMED, run}}},
    {"idle", set_up, bench_graph_checksum, {{BENCH_TIMED, run}}},
};

} // namespace

int main(int argc, char **argv)
{
    const bench_driver driver = {cases, BENCH_COUNT(cases), host};
    return bench_main(argc, argv, &driver, 1);
}
