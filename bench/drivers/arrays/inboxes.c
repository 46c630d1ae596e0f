/* Entities that affect each other, in one serial loop and with a counting sort. */
#include "bench/scenes/inboxes.h"
#include "bench/drivers/arrays/shared.h"

static uint32_t *addressees, *starts;
static Amount *amounts;
static Balance *balances;
static Letter *letters, *sorted;
static Digest *digests;
static size_t cells;

static void address(size_t count)
{
    addressees = bench_allocate(bench.size, sizeof *addressees);
    for (size_t i = 0; i < bench.size; i++)
        addressees[i] = bench_addressee(i, count);
}

static void set_up_accounts(void)
{
    address(bench.size);
    balances = bench_allocate(bench.size, sizeof *balances);
    amounts = bench_allocate(bench.size, sizeof *amounts);
    for (size_t i = 0; i < bench.size; i++)
        amounts[i] = bench_amount(i);
}

BENCH_HOT static void pay(void)
{
    for (size_t i = 0; i < bench.size; i++)
        balances[addressees[i]] += amounts[i];
}

static uint64_t hash_balances(void)
{
    return bench_hash_column(balances, bench.size, sizeof *balances);
}

static void set_up_cells(void)
{
    cells = bench.size / BENCH_SENDERS_PER_CELL;
    address(cells);
    starts = bench_allocate(cells + 2, sizeof *starts);
    digests = bench_allocate(cells, sizeof *digests);
    sorted = bench_allocate(bench.size, sizeof *sorted);
    letters = bench_allocate(bench.size, sizeof *letters);
    for (size_t i = 0; i < bench.size; i++)
        letters[i] = (Letter)i;
}

BENCH_HOT static void sort_and_read(void)
{
    size_t count = bench.size;
    memset(starts, 0, (cells + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[addressees[i] + 2]++;
    for (size_t cell = 2; cell < cells + 2; cell++)
        starts[cell] += starts[cell - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[addressees[i] + 1]++] = letters[i];
    for (size_t cell = 0; cell < cells; cell++)
        digests[cell] = bench_read_letters(digests[cell], sorted + starts[cell],
                                           starts[cell + 1] - starts[cell]);
}

static uint64_t hash_digests(void)
{
    return bench_hash_column(digests, cells, sizeof *digests);
}

static const bench_case cases[] = {
    {"inbox-add", set_up_accounts, hash_balances, {{BENCH_TIMED, pay}}},
    {"inbox-list", set_up_cells, hash_digests, {{BENCH_TIMED, sort_and_read}}},
};

const bench_driver inbox_rows = {cases, BENCH_COUNT(cases), NULL};
