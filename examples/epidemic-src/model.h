/* An SIR epidemic in continuous time: one run of it, as a member of an ensemble. */
#ifndef KEEL_EXAMPLES_EPIDEMIC_MODEL_H
#define KEEL_EXAMPLES_EPIDEMIC_MODEL_H

#include <keel/keel.h>

typedef uint8_t Age;   /* In years. */
typedef uint32_t Home; /* The number of a household. */
KEEL_COMPONENT(Age);
KEEL_COMPONENT(Home);

typedef enum AgeGroup {
    CHILD,
    ADULT,
    SENIOR,
    AGE_GROUPS
} AgeGroup;

enum {
    HOUSEHOLD_SIZE = 5
};

/* The parameters, which all runs share and only read. */
typedef struct sir_model {
    size_t people, infected;
    const Age *ages;   /* Of each person; null to draw them. */
    const Home *homes; /* Of each person; null to fill households in order. */
    double r0, period, until;
    double household_share;
    bool indexed;
    bool shows_progress; /* Set only if the ensemble has one run. */
} sir_model;

/* A row of the ensemble's table, if it has one. */
typedef struct NewCases {
    uint64_t day;
    uint8_t age_group;
    uint64_t cases;
} NewCases;
KEEL_EVENT(NewCases, day, age_group, cases);

typedef struct sir_result {
    uint64_t cases; /* Ever infected, the first cases included. */
    uint64_t hash;
    double seconds;
} sir_result;

/* A keel_ensemble_desc::run, whose `user` is a sir_model and whose result is a sir_result. */
keel_status sir_run(void *user, const keel_ensemble_member *member);

#endif
