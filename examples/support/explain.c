/* A table of a workload's systems: the time in each, and which others it may overlap. */
#include "examples/support/example.h"

#include <inttypes.h>
#include <string.h>

enum {
    LINE_WIDTH = 100
};

static keel_step step_at(const keel_plan *plan, size_t index)
{
    keel_step step;
    example_check(keel_plan_get_step(plan, index, &step));
    return step;
}

static bool may_overlap(const keel_plan *plan, size_t index, size_t other)
{
    if (index == other || step_at(plan, other).kind != KEEL_STEP_SYSTEM)
        return false;
    size_t reasons;
    example_check(keel_plan_explain(plan, index, other, NULL, 0, &reasons));
    return reasons == 0;
}

/* Ends a row, wrapping the names at the column where they start. */
static void print_overlaps(const keel_plan *plan, size_t index, int indent)
{
    int column = indent;
    for (size_t other = 0; other < keel_plan_step_count(plan); other++) {
        if (!may_overlap(plan, index, other))
            continue;
        const char *name = step_at(plan, other).name;
        if (column > indent && column + 1 + (int)strlen(name) > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf(" %s", name);
    }
    puts(column > indent ? "" : " -");
}

void example_explain(keel_workload *workload)
{
    const keel_plan *plan = keel_workload_plan(workload);
    if (!plan)
        example_check(keel_error_status());
    printf("%-20s %5s %8s %10s   %s\n", "system", "split", "runs", "ms per run", "may overlap");
    for (size_t index = 0; index < keel_plan_step_count(plan); index++) {
        keel_step step = step_at(plan, index);
        if (step.kind != KEEL_STEP_SYSTEM)
            continue;
        keel_counters counters;
        example_check(keel_system_get_counters(workload, step.name, NULL, &counters));
        int column =
            printf("%-20s %5s %8" PRIu64, step.name, step.split ? "yes" : "no", counters.runs);
        column +=
            step.seconds > 0 ? printf(" %10.3f  ", 1e3 * step.seconds) : printf(" %10s  ", "-");
        print_overlaps(plan, index, column);
    }
}
