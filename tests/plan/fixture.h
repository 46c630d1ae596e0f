/* Worlds, types and small systems for the scheduler's tests. */
#ifndef KEEL_TESTS_PLAN_FIXTURE_H
#define KEEL_TESTS_PLAN_FIXTURE_H

#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <keel/keel.h>

typedef int64_t Apples;
typedef int64_t Pears;
typedef int64_t Plums;
typedef int64_t Score;
typedef int64_t Ping;
KEEL_COMPONENT(Apples);
KEEL_COMPONENT(Pears);
KEEL_COMPONENT(Plums);
KEEL_UNIQUE(Score);
KEEL_EVENT(Ping);
KEEL_VIEW(WriteApples, KEEL_WRITE(Apples, apples));
KEEL_VIEW(ReadApples, KEEL_READ(Apples, apples));
KEEL_VIEW(NewApples, KEEL_INSERTED(Apples), KEEL_READ(Apples, apples));

/* A world that shares all that it can, with one workload named "frame". */
typedef struct scene {
    keel_world *world;
    keel_workload *frame;
} scene;

scene scene_from(const keel_world_desc *desc);
scene scene_of(unsigned threads);
void scene_end(scene stage);

/* Runs `check` on a new scene of 1, 2, 3 and 8 threads. */
void on_each_scene(void (*check)(scene stage));

void spawn_apples(keel_world *world, size_t count, Apples value);

/* A type of eight plain bytes, one for each number. */
const keel_type *numbered_type(size_t number);

void idle(keel_ctx *ctx);
void give_up(keel_ctx *ctx);
void count_run(keel_ctx *ctx); /* Its `user` is an atomic_int. */
void count_cleanup(void *counter);

/* Adds a system that does nothing, with any fields of keel_system_desc. */
#define ADD(workload, name, ...) \
    keel_system_add((workload), (name), idle, KEEL_DESC(keel_system_desc, __VA_ARGS__))

/* Adds a system named "s" and the number. */
keel_status add_numbered(keel_workload *workload, size_t number, keel_system_fn run,
                         const keel_system_desc *desc);

keel_outcome outcome_of(keel_workload *workload, const char *name);
keel_counters counters_of(keel_workload *workload, const char *name);

/* Each lasts until the next call of any. Steps are "a b flush", with a delivery as "+Type" and a
 * set's condition as "?set"; edges are "a>b", without those to the last flush. */
const char *steps_of(keel_workload *workload);
const char *edges_of(keel_workload *workload);

/* The sentences that keep two systems apart, joined by "; ". */
const char *why_apart(keel_workload *workload, const char *name, const char *other);

#endif
