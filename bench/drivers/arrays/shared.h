/* What the parts of the driver for plain arrays share. */
#ifndef KEEL_BENCH_ARRAYS_SHARED_H
#define KEEL_BENCH_ARRAYS_SHARED_H

#include "bench/scenes/driver.h"

extern const bench_driver link_rows, lived_in_rows, inbox_rows, function_rows;

#endif
