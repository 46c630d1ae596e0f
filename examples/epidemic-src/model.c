/* The model. Each infectious person has one timer, for their next contact or their recovery. */
#include "examples/epidemic-src/model.h"

#include "examples/support/example.h"

#include <math.h>

enum {
    AGES = 90,
    BATCH = 4096
};

typedef uint8_t Status;
enum {
    SUSCEPTIBLE,
    INFECTIOUS,
    RECOVERED
};

static AgeGroup age_group(const Age *age)
{
    return *age < 18 ? CHILD : *age < 65 ? ADULT : SENIOR;
}

KEEL_COMPONENT(Status);
KEEL_DERIVED(AgeGroup, age_group, Age);
KEEL_KIND(Person, KEEL_REQUIRED(Age), KEEL_REQUIRED(Home), KEEL_DEFAULT(Status, SUSCEPTIBLE));

typedef double Contact; /* The value is the time of the person's recovery. */
KEEL_EVENT(Contact);
KEEL_SIGNAL(Recovery);

typedef struct outbreak {
    const sir_model *model;
    keel_random random; /* Timers fire one at a time, in a fixed order, so one generator serves. */
    keel_tally *new_cases;
    keel_csv_writer *table; /* Or null. */
    uint64_t day;
} outbreak;

static void plan_next(keel_world *world, outbreak *run, keel_entity person, double recovery)
{
    double wait = keel_random_exponential(&run->random, run->model->period / run->model->r0);
    double contact = keel_clock_time(world) + wait;
    if (contact < recovery)
        keel_timer_post_at(world, person, contact, KEEL_VALUE(Contact, recovery));
    else
        keel_timer_post_at(world, person, recovery, KEEL_VALUE(Recovery));
}

static void infect(keel_world *world, outbreak *run, keel_entity person)
{
    KEEL_SET(world, person, Status, INFECTIOUS);
    double illness = keel_random_exponential(&run->random, run->model->period);
    plan_next(world, run, person, keel_clock_time(world) + illness);
}

/* Returns the null entity if this is the only person in the world. */
static keel_entity choose_contact(keel_world *world, outbreak *run, keel_entity person)
{
    double share = run->model->household_share;
    if (share > 0 && keel_random_chance(&run->random, share)) {
        Home home = *KEEL_GET(world, person, Home);
        keel_entity housemate = keel_query_sample_other(
            world, KEEL_QUERY(Person, KEEL_IS(Home, home)), &run->random, person);
        if (housemate.bits)
            return housemate;
    }
    return keel_query_sample_other(world, KEEL_QUERY(Person), &run->random, person);
}

static void on_contact(keel_world *world, keel_entity person, const void *contact, void *run)
{
    keel_entity other = choose_contact(world, run, person);
    plan_next(world, run, person, *(const Contact *)contact);
    if (other.bits && *KEEL_GET(world, other, Status) == SUSCEPTIBLE)
        infect(world, run, other);
}

static void on_recovery(keel_world *world, keel_entity person, const void *recovery, void *run)
{
    (void)recovery;
    (void)run;
    KEEL_SET(world, person, Status, RECOVERED);
}

static keel_status populate(keel_world *world, outbreak *run)
{
    const sir_model *model = run->model;
    keel_status status = KEEL_OK;
    for (size_t first = 0; status == KEEL_OK && first < model->people; first += BATCH) {
        size_t count = model->people - first < BATCH ? model->people - first : BATCH;
        Age ages[BATCH];
        Home homes[BATCH];
        for (size_t i = 0; i < count; i++) {
            size_t who = first + i;
            ages[i] = model->ages ? model->ages[who] : (Age)keel_random_below(&run->random, AGES);
            homes[i] = model->homes ? model->homes[who] : (Home)(who / HOUSEHOLD_SIZE);
        }
        keel_value columns[] = {KEEL_VALUE_AT(Age, ages), KEEL_VALUE_AT(Home, homes)};
        status = keel_kind_spawn_many(world, KEEL_KIND_OF(Person), count, columns, 2, NULL);
    }
    return status;
}

/* A world remembers its first failure, so the calls here are checked once, at the end. */
static keel_status begin(keel_world *world, outbreak *run)
{
    const sir_model *model = run->model;
    if (model->indexed && model->household_share > 0)
        KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Home));
    run->new_cases = KEEL_TALLY(world, "new cases", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
    keel_timer_set_handler(world, KEEL_TYPE(Contact), on_contact, run);
    keel_timer_set_handler(world, KEEL_TYPE(Recovery), on_recovery, run);

    keel_entity *first = keel_ctx_scratch(world, model->infected * sizeof *first);
    size_t count =
        keel_query_sample_many(world, KEEL_QUERY(Person), &run->random, model->infected, first);
    for (size_t i = 0; i < count; i++)
        infect(world, run, first[i]);
    return keel_ctx_status(world);
}

/* Moves the tally's counts to the result and the table. */
static keel_status end_day(keel_world *world, outbreak *run, sir_result *result)
{
    for (AgeGroup group = CHILD; group < AGE_GROUPS; group++) {
        uint64_t cases = KEEL_TALLY_COUNT(world, run->new_cases, KEEL_IS(Status, INFECTIOUS),
                                          KEEL_IS(AgeGroup, group));
        result->cases += cases;
        if (run->table)
            KEEL_CSV_ROW(run->table, KEEL_VALUE(NewCases, run->day, (uint8_t)group, cases));
    }
    run->day++;
    keel_tally_clear(world, run->new_cases);
    return keel_ctx_status(world);
}

static keel_status simulate(keel_world *world, outbreak *run, sir_result *result)
{
    const sir_model *model = run->model;
    example_progress progress = example_progress_start();
    keel_status status;
    do {
        status = keel_driver_run_until(world, NULL, fmin(keel_clock_time(world) + 1, model->until));
        if (status == KEEL_OK)
            status = end_day(world, run, result);
        if (model->shows_progress)
            example_progress_show(&progress, (int64_t)result->cases, (int64_t)model->people);
    } while (status == KEEL_OK && keel_timer_count(world) && keel_clock_time(world) < model->until);
    result->seconds = example_progress_end(&progress);
    return status;
}

keel_status sir_run(void *user, const keel_ensemble_member *member)
{
    keel_world *world = member->world;
    sir_result *result = member->result;
    outbreak run = {.model = user,
                    .random = keel_random_make(keel_random_stream_make(member->seed, "sir", 0), 0),
                    .table = member->tables ? member->tables[0] : NULL};
    keel_status status = populate(world, &run);
    if (status == KEEL_OK)
        status = begin(world, &run);
    if (status == KEEL_OK)
        status = simulate(world, &run, result);
    return status == KEEL_OK ? keel_world_hash(world, &result->hash) : status;
}
