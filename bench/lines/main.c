/* Counts what the job system does on 2 to 64 simulated cores: cache lines, and the depth of its
 * wake-ups. It prints the table of docs/jobs.md, and fails if a count is over its limit. */
#include "bench/lines/machine.h"

#include <stdio.h>

#ifdef MACHINE_WORKS

#include "scheduler/jobs/task.h"

enum {
    MOST_THREADS = 64,
    ITEMS_PER_THREAD = 8,
    INNER_PIECES = 4,
    SPARSE_TASKS = 16,
    SPIN_MICROSECONDS = 30,

    /* In nanoseconds. */
    WORK = 2000,
    QUICK_ARRIVAL = 1000,
    SLOW_ARRIVAL = 5000000
};

static keel_pool *pool;
static keel_scope *scope;
static keel_task tasks[MOST_THREADS * ITEMS_PER_THREAD];
static size_t threads, items;
static uint64_t latency, latest_start;

/* ---- Loads. Each returns how many tasks or pieces it ran. ---- */

static void run_branch(keel_task *task, unsigned worker)
{
    (void)worker;
    size_t first = 2 * (size_t)(task - tasks) + 1;
    for (size_t child = first; child < first + 2 && child < items; child++)
        keel_scope_push(scope, &tasks[child]);
    machine_spend(WORK);
}

static void run_leaf(keel_task *task, unsigned worker)
{
    (void)task;
    (void)worker;
    machine_spend(WORK);
}

static void run_trickle(keel_task *task, unsigned worker)
{
    (void)worker;
    for (size_t i = 1; i <= SPARSE_TASKS; i++) {
        keel_scope_push(scope, task + i);
        machine_spend(WORK / 2);
    }
}

static void run_tasks(keel_task root, keel_task others)
{
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++)
        tasks[i] = i ? others : root;
    keel_scope_open(pool, &scope);
    keel_scope_wait(scope, tasks);
    keel_scope_close(scope);
}

static size_t tree_of_tasks(void)
{
    run_tasks((keel_task){.run = run_branch}, (keel_task){.run = run_branch});
    return items;
}

static size_t trickle_of_tasks(void)
{
    run_tasks((keel_task){.run = run_trickle}, (keel_task){.run = run_leaf});
    return SPARSE_TASKS;
}

static void run_piece(void *argument, size_t piece, unsigned worker)
{
    (void)argument;
    (void)worker;
    machine_spend(WORK / 2 + piece * 397 % WORK);
}

static size_t loop(void)
{
    keel_pool_spread(pool, items, run_piece, NULL);
    return items;
}

static void run_inner_loop(void *argument, size_t piece, unsigned worker)
{
    (void)piece;
    (void)worker;
    keel_pool_spread(pool, INNER_PIECES, run_piece, argument);
}

static size_t nested_loops(void)
{
    keel_pool_spread(pool, items / INNER_PIECES, run_inner_loop, NULL);
    return items;
}

/* ---- Counting ---- */

static double moves_per_item(size_t (*load)(void), double *busiest)
{
    load();
    machine_take_counts();
    double count = (double)load();
    machine_counts counts = machine_take_counts();
    if ((double)counts.busiest / count > *busiest)
        *busiest = (double)counts.busiest / count;
    return (double)counts.moves / count;
}

static machine_counts idle_spins(void)
{
    machine_spend((uint64_t)4 * WORK);
    machine_take_counts();
    machine_spend(WORK);
    return machine_take_counts();
}

static void outlast_the_wakes(void *user, unsigned worker)
{
    (void)user;
    (void)worker;
    latest_start = machine_now() > latest_start ? machine_now() : latest_start;
    machine_spend((uint64_t)MOST_THREADS * SLOW_ARRIVAL);
}

static void outlast_in_piece(void *argument, size_t piece, unsigned worker)
{
    (void)piece;
    outlast_the_wakes(argument, worker);
}

/* How many arrivals, one after another, it takes to have every thread at work. */
static uint64_t wake_depth(bool by_jobs)
{
    machine_drain();
    latency = SLOW_ARRIVAL;
    uint64_t start = machine_now();
    keel_batch *batch = keel_batch_create(pool);
    for (size_t i = 0; by_jobs && i < threads; i++)
        keel_batch_submit(batch, &(keel_job_desc){.run = outlast_the_wakes}, NULL);
    keel_batch_destroy(batch);
    if (!by_jobs)
        keel_pool_spread(pool, threads, outlast_in_piece, NULL);
    machine_drain();
    return (latest_start - start) / SLOW_ARRIVAL;
}

static int passed, failed;

static void show(double count, int decimals, double limit)
{
    printf(" %8.*f%s", decimals, count, count > limit ? "!" : " ");
    *(count > limit ? &failed : &passed) += 1;
}

static void count_on(unsigned cores)
{
    threads = cores;
    items = threads * ITEMS_PER_THREAD;
    latency = QUICK_ARRIVAL;
    pool = keel_pool_create(&(keel_pool_desc){.threads = cores,
                                              .spin_microseconds = SPIN_MICROSECONDS,
                                              .lend = machine_lend,
                                              .lend_user = &latency});
    double busiest = 0;
    printf("%7u", cores);
    show(moves_per_item(trickle_of_tasks, &(double){0}), 1, 60);
    show(moves_per_item(tree_of_tasks, &busiest), 1, 25);
    show(moves_per_item(loop, &busiest), 1, 10);
    show(moves_per_item(nested_loops, &busiest), 1, 30);
    show(busiest, 2, cores == MOST_THREADS ? 0.5 : 2);
    machine_counts idle = idle_spins();
    show((double)idle.spin_lines / (double)idle.spins, 1, 24);
    show((double)idle.widest_spin, 0, 24);
    show((double)wake_depth(false), 0, 8);
    show((double)wake_depth(true), 0, 8);
    printf("\n");
    keel_pool_destroy(pool);
}

int main(void)
{
    printf(
        "        lines moved per task or piece           writes    lines per spin      wake depth\n"
        "threads   trickle      tree      loop    nested   busiest      mean      most      "
        "loop      jobs\n");
    for (unsigned cores = 2; cores <= MOST_THREADS; cores *= 2)
        count_on(cores);
    printf("%d passed, %d failed\n", passed, failed);
    return failed != 0;
}

#else

int main(void)
{
    puts("The simulated machine needs glibc, and a build without sanitizers.");
    return 77;
}

#endif
