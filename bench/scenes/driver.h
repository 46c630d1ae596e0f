/* What a driver supplies: for each row that it can run, a set-up, the steps of one pass and a
 * checksum. driver.c reads the command line and does the timing. A process runs one row, so a
 * driver keeps its state in statics and frees nothing at the end. */
#ifndef KEEL_BENCH_DRIVER_H
#define KEEL_BENCH_DRIVER_H

#include "bench/scenes/graph.h"
#include "bench/scenes/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps a loop in a function of its own, where the compiler spends its inlining budget. */
#define BENCH_HOT __attribute__((hot, noinline))

enum {
    BENCH_MOST_STEPS = 4
};

typedef enum bench_timing {
    BENCH_UNTIMED,
    BENCH_TIMED
} bench_timing;

typedef struct bench_step {
    bench_timing timing;
    void (*run)(void);
} bench_step;

typedef struct bench_case {
    const char *scene;
    void (*set_up)(void);
    uint64_t (*checksum)(void); /* taken after every step of a first pass, and at the end */
    bench_step steps[BENCH_MOST_STEPS];
} bench_case;

typedef struct bench_driver {
    const bench_case *cases;
    size_t case_count;
    /* Optional. Calls `passes` on the thread that this library wants its passes started from. */
    void (*host)(void (*passes)(void));
} bench_driver;

/* The row being run, with the command line's options applied. */
extern bench_scene bench;

/* Runs the command line. A driver's main() returns this. */
int bench_main(int argc, char **argv, const bench_driver *drivers, size_t driver_count);

#define BENCH_COUNT(array) (sizeof(array) / sizeof *(array))

#ifdef __cplusplus
}
#endif

#endif
