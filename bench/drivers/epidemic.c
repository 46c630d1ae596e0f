/* The epidemic example's model with its default rates, written by hand: an array of people and a
 * binary heap with each infectious person's next event. Usage: epidemic [--people N]. */
#include "bench/scenes/scene.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    FIRST_CASES = 100,
    AGES = 90,
    AGE_GROUPS = 3,
    DAYS = 4096,
    MOST_PEOPLE = 1000000000
};
enum {
    SUSCEPTIBLE,
    INFECTIOUS,
    RECOVERED
};

static const double r0 = 1.5;
static const double period = 3;

typedef struct person {
    uint8_t age, status;
} person;

/* The next contact, or the recovery if `time` has reached it. */
typedef struct event {
    double time, recovery;
    uint32_t who;
} event;

static person *people;
static event *heap;
static size_t people_count = 100000, heap_count;
static uint32_t new_cases[DAYS][AGE_GROUPS];
static uint64_t draws;

static uint64_t draw(void)
{
    return bench_mix(draws++ * 0x9e3779b97f4a7c15U);
}

static uint32_t draw_below(size_t limit)
{
    return (uint32_t)((draw() >> 32) * limit >> 32);
}

static double draw_wait(double mean)
{
    return -mean * log((double)((draw() >> 11) + 1) * 0x1p-53);
}

static void push(event added)
{
    size_t at = heap_count++;
    for (; at > 0 && added.time < heap[(at - 1) / 2].time; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static void replace_first(event moved)
{
    size_t at = 0;
    for (size_t child = 1; child < heap_count; child = 2 * at + 1) {
        child += child + 1 < heap_count && heap[child + 1].time < heap[child].time;
        if (moved.time <= heap[child].time)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moved;
}

static event next_event(uint32_t who, double now, double recovery)
{
    double contact = now + draw_wait(period / r0);
    return (event){contact < recovery ? contact : recovery, recovery, who};
}

static void infect(uint32_t who, double now)
{
    people[who].status = INFECTIOUS;
    new_cases[now < DAYS ? (size_t)now : DAYS - 1]
             [(people[who].age >= 18) + (people[who].age >= 65)]++;
    push(next_event(who, now, now + draw_wait(period)));
}

static void run(void)
{
    while (heap_count > 0) {
        event due = heap[0];
        if (due.time >= due.recovery) {
            people[due.who].status = RECOVERED;
            replace_first(heap[--heap_count]);
            continue;
        }
        uint32_t other = draw_below(people_count - 1);
        other += other >= due.who;
        replace_first(next_event(due.who, due.time, due.recovery));
        if (people[other].status == SUSCEPTIBLE)
            infect(other, due.time);
    }
}

static double now_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        people_count = argc == 3 && !strcmp(argv[1], "--people") ? strtoul(argv[2], NULL, 10) : 0;
    if (people_count < FIRST_CASES || people_count > MOST_PEOPLE)
        bench_fail("usage: epidemic [--people N], with N from 100 to 1000000000");

    people = bench_allocate(people_count, sizeof *people);
    heap = calloc(people_count, sizeof *heap); /* only the part in use becomes resident */
    if (!heap)
        bench_fail("out of memory");
    for (size_t i = 0; i < people_count; i++)
        people[i].age = (uint8_t)draw_below(AGES);
    while (heap_count < FIRST_CASES) {
        uint32_t who = draw_below(people_count);
        if (people[who].status == SUSCEPTIBLE)
            infect(who, 0);
    }

    double start = now_seconds();
    run();
    double seconds = now_seconds() - start;

    double cases = 0;
    for (size_t day = 0; day < DAYS; day++)
        for (size_t group = 0; group < AGE_GROUPS; group++)
            cases += new_cases[day][group];
    printf("attack=%.6f seconds=%.6f\n", cases / (double)people_count, seconds);
    return EXIT_SUCCESS;
}
