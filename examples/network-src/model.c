/* The model. When a person's status changes, a handler posts timers for what follows. */
#include "examples/network-src/model.h"

#include "examples/support/example.h"

#include <math.h>

typedef enum {
    CHILD,
    ADULT,
    SENIOR
} AgeGroup;
KEEL_ENUM(AgeGroup, ("under 18")CHILD, ("18 to 64")ADULT, ("65 and over")SENIOR);

static AgeGroup age_group(const Age *age)
{
    return *age < 18 ? CHILD : *age < 65 ? ADULT : SENIOR;
}
KEEL_DERIVED(AgeGroup, age_group, Age);
KEEL_VIEW(Ages, KEEL_WRITE(Age, age));

typedef double RecoveryTime; /* Only the infectious have it. */
KEEL_COMPONENT(RecoveryTime);

typedef Status Progression;       /* The status that comes next. */
typedef keel_entity Transmission; /* The target. The source's death cancels the timer. */
KEEL_EVENT(Progression);
KEEL_EVENT(Transmission);
KEEL_SIGNAL(Birth);
KEEL_SIGNAL(Death);

typedef struct outbreak {
    Population population;
    Disease disease;
    Closure closure;
    /* Each person has draws of their own, so runs with one seed differ only by their parameters. */
    keel_random_stream latency, illness, life;
    keel_random births;
    network_result *result;
    example_progress progress;
} outbreak;

/* ---- The disease ---- */

/* Only the first contact along a link matters, and only if the source is still infectious. */
static void plan_transmission(keel_world *world, const outbreak *run, keel_random *random,
                              keel_entity source, keel_entity target, Contact link)
{
    double wait = keel_random_exponential(random, 1 / (run->disease.rate * link.weight));
    double time = keel_clock_time(world) + wait;
    bool closed = link.layer == run->closure.layer && time >= run->closure.day;
    if (!closed && time < *KEEL_GET(world, source, RecoveryTime))
        KEEL_AFTER(world, source, wait, Transmission, target.bits);
}

static void on_status(keel_world *world, keel_entity person, const void *before, const void *after,
                      void *user)
{
    outbreak *run = user;
    const Disease *disease = &run->disease;
    Status status = *(const Status *)after;
    run->result->cases += *(const Status *)before == SUSCEPTIBLE;
    if (status == EXPOSED) {
        keel_random random = keel_random_make(run->latency, person.bits);
        double shape = disease->latent_shape;
        double latent = keel_random_gamma(&random, shape, disease->latent / shape);
        KEEL_AFTER(world, person, latent, Progression, INFECTIOUS);
    } else if (status == INFECTIOUS) {
        keel_random random = keel_random_make(run->illness, person.bits);
        double period = keel_random_exponential(&random, disease->period);
        KEEL_AFTER(world, person, period, Progression, RECOVERED);
        KEEL_SET(world, person, RecoveryTime, keel_clock_time(world) + period);
        keel_links links = KEEL_TARGETS(world, person, Contact);
        for (size_t i = 0; i < links.count; i++)
            plan_transmission(world, run, &random, person, links.entities[i],
                              KEEL_LINK_VALUES(links, Contact)[i]);
    } else {
        KEEL_DELETE(world, person, RecoveryTime);
    }
}

static void on_progression(keel_world *world, keel_entity person, const void *next, void *user)
{
    (void)user;
    KEEL_SET(world, person, Status, *(const Progression *)next);
}

static void on_transmission(keel_world *world, keel_entity source, const void *event, void *user)
{
    (void)source;
    const outbreak *run = user;
    keel_entity target = *(const Transmission *)event;
    if (keel_query_matches(world, KEEL_QUERY(Person, KEEL_IS(Status, SUSCEPTIBLE)), target))
        KEEL_SET(world, target, Status, run->disease.latent > 0 ? EXPOSED : INFECTIOUS);
}

/* ---- Births and deaths. Their timers are passive, so a run still ends with its last case. ---- */

static void plan_death(keel_world *world, const outbreak *run, keel_entity person)
{
    keel_random random = keel_random_make(run->life, person.bits);
    if (run->population.deaths > 0)
        KEEL_TIMER(world, .event = KEEL_VALUE(Death), .entity = person, .passive = true,
                   .delay = keel_random_exponential(&random, 1 / run->population.deaths));
}

static void on_death(keel_world *world, keel_entity person, const void *event, void *user)
{
    (void)event, (void)user;
    keel_entity_despawn(world, person);
}

static void plan_birth(keel_world *world, outbreak *run)
{
    double rate = run->population.births * (double)run->population.people;
    KEEL_TIMER(world, .event = KEEL_VALUE(Birth), .passive = true,
               .delay = keel_random_exponential(&run->births, 1 / rate));
}

/* A baby gets as many contacts as a randomly chosen person has. */
static void on_birth(keel_world *world, keel_entity nobody, const void *event, void *user)
{
    (void)nobody, (void)event;
    outbreak *run = user;
    keel_entity model = keel_query_sample(world, KEEL_QUERY(Person), &run->births);
    keel_entity baby = KEEL_SPAWN_KIND(world, Person);
    for (size_t left = KEEL_TARGETS(world, model, Contact).count; left > 0; left--) {
        keel_entity other = keel_query_sample_other(world, KEEL_QUERY(Person), &run->births, baby);
        Contact link = {1, COMMUNITY};
        keel_link_set(world, baby, other, KEEL_VALUE_AT(Contact, &link));
        keel_random random = keel_random_make(run->illness, keel_random_bits(&run->births));
        if (KEEL_HAS(world, other, RecoveryTime))
            plan_transmission(world, run, &random, other, baby, link);
    }
    run->result->people++;
    plan_death(world, run, baby);
    plan_birth(world, run);
}

/* ---- A run ---- */

static Layer layer_between(keel_world *world, keel_entity a, keel_entity b)
{
    AgeGroup one = age_group(KEEL_GET(world, a, Age)), other = age_group(KEEL_GET(world, b, Age));
    return one == CHILD || other == CHILD   ? SCHOOL
           : one == ADULT && other == ADULT ? WORK
                                            : COMMUNITY;
}

static void draw_links(keel_world *world, double degree, keel_random *random)
{
    keel_matches all = keel_query_collect(world, KEEL_QUERY(Person));
    size_t count = all.count > 1 ? (size_t)((double)all.count * degree / 2) : 0;
    keel_entity *from = keel_ctx_scratch(world, count * sizeof *from);
    keel_entity *to = keel_ctx_scratch(world, count * sizeof *to);
    Contact *links = keel_ctx_scratch(world, count * sizeof *links);
    if (!from || !to || !links)
        return;
    for (size_t i = 0; i < count; i++) {
        uint64_t first = keel_random_below(random, all.count);
        from[i] = all.entities[first];
        to[i] = all.entities[(first + 1 + keel_random_below(random, all.count - 1)) % all.count];
        links[i] = (Contact){1, layer_between(world, from[i], to[i])};
    }
    keel_link_set_many(world, from, to, count, KEEL_VALUE_AT(Contact, links));
}

static void populate(keel_world *world, outbreak *run, uint64_t seed)
{
    bool has_network = keel_query_count(world, KEEL_QUERY(Person)) > 0;
    if (!has_network)
        keel_kind_spawn_many(world, KEEL_KIND_OF(Person), (size_t)run->population.people, NULL, 0,
                             NULL);
    keel_random_stream ages = keel_random_stream_make(seed, "ages", 0);
    KEEL_EACH_ROW(world, Ages, people, i) {
        keel_random random = keel_random_make(ages, people.entities[i].bits);
        people.age[i] = (Age)keel_random_below(&random, 90);
    }
    keel_random random = keel_random_make(keel_random_stream_make(seed, "links", 0), 0);
    if (!has_network)
        draw_links(world, run->population.degree, &random);
    KEEL_EACH_MATCH(world, KEEL_QUERY(Person), person)
        plan_death(world, run, person);
    plan_birth(world, run);
}

static void report_daily(keel_world *world, keel_csv_writer *table)
{
    KEEL_TALLY(world, "flow", Person, KEEL_OLD_KEY(Status), KEEL_KEY(Status), KEEL_KEY(AgeGroup));
    KEEL_TALLY_SPAWNS(world, "births", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
    KEEL_TALLY_DESPAWNS(world, "deaths", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
    KEEL_CENSUS(world, "prevalence", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
    keel_csv_write_tallies(table, world,
                           KEEL_DESC(keel_csv_tallies_desc, .period = 1, .zeros = true));
}

static void infect_first_cases(keel_world *world, size_t wanted, uint64_t seed)
{
    keel_random random = keel_random_make(keel_random_stream_make(seed, "first cases", 0), 0);
    keel_entity *first = keel_ctx_scratch(world, wanted * sizeof *first);
    size_t count = keel_query_sample_many(world, KEEL_QUERY(Person), &random, wanted, first);
    for (size_t i = 0; i < count; i++)
        KEEL_SET(world, first[i], Status, INFECTIOUS);
}

static bool show_progress(void *user, keel_world *world, double share)
{
    (void)world, (void)share;
    outbreak *run = user;
    example_progress_show(&run->progress, (int64_t)run->result->cases,
                          (int64_t)run->result->people);
    return true;
}

/* A world remembers its first failure, so the calls that set it up are checked once. */
keel_status network_run(void *shows_progress, const keel_ensemble_member *member)
{
    keel_world *world = member->world;
    uint64_t seed = member->seed;
    outbreak run = {.population = *KEEL_GET_UNIQUE(world, Population),
                    .disease = *KEEL_GET_UNIQUE(world, Disease),
                    .closure = *KEEL_GET_UNIQUE(world, Closure),
                    .latency = keel_random_stream_make(seed, "latency", 0),
                    .illness = keel_random_stream_make(seed, "illness", 0),
                    .life = keel_random_stream_make(seed, "life", 0),
                    .births = keel_random_make(keel_random_stream_make(seed, "births", 0), 0),
                    .result = member->result};
    run.result->people = (uint64_t)run.population.people;
    keel_change_set_handler(world, KEEL_TYPE(Status), on_status, &run);
    keel_timer_set_handler(world, KEEL_TYPE(Progression), on_progression, &run);
    keel_timer_set_handler(world, KEEL_TYPE(Transmission), on_transmission, &run);
    keel_timer_set_handler(world, KEEL_TYPE(Birth), on_birth, &run);
    keel_timer_set_handler(world, KEEL_TYPE(Death), on_death, &run);
    populate(world, &run, seed);
    if (member->tables)
        report_daily(world, member->tables[0]);
    infect_first_cases(world, (size_t)run.disease.infected, seed);
    keel_status status = keel_ctx_status(world);
    if (status != KEEL_OK)
        return status;

    double until = KEEL_GET_UNIQUE(world, Study)->until;
    run.progress = example_progress_start();
    status = keel_driver_run_until(
        world,
        KEEL_DESC(keel_driver_desc, .user = &run,
                  .progress = *(const bool *)shows_progress ? show_progress : NULL),
        until);
    if (status == KEEL_OK && until == INFINITY) /* To the end of the last case's day. */
        status = keel_driver_run_until(world, NULL, ceil(keel_clock_time(world)));
    run.result->seconds = example_progress_end(&run.progress);
    return status == KEEL_OK ? keel_world_hash(world, &run.result->hash) : status;
}
