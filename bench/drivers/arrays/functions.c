/* The C library's mathematical functions. */
#include "bench/scenes/functions.h"
#include "bench/drivers/arrays/shared.h"

#define LOOP(Real, name, c_name, arguments, low, high) \
    BENCH_FUNCTION_LOOP(Real, name, c_name arguments, low, high)
BENCH_FUNCTIONS(LOOP)

static const bench_case cases[] = {BENCH_FUNCTIONS(BENCH_FUNCTION_CASE)};

const bench_driver function_rows = {cases, BENCH_COUNT(cases), NULL};
