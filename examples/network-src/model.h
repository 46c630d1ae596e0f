/* The parameters and types of an epidemic on a contact network. Time is in days. */
#ifndef KEEL_EXAMPLES_NETWORK_MODEL_H
#define KEEL_EXAMPLES_NETWORK_MODEL_H

#include <keel/keel.h>

typedef enum {
    COMMUNITY,
    SCHOOL,
    WORK
} Layer;
KEEL_ENUM(Layer, ("community")COMMUNITY, ("school")SCHOOL, ("work")WORK);

typedef struct {
    int64_t people;
    double degree;         /* Links of a person, on average. */
    double births, deaths; /* Daily rates: per initial person, and per living person. */
} Population;
KEEL_UNIQUE(Population, people, degree, births, deaths);

typedef struct {
    int64_t infected;            /* First cases. */
    double rate;                 /* Of infection along a link of weight 1. */
    double period;               /* The mean time from being infectious to recovery. */
    double latent, latent_shape; /* The mean and shape of a gamma-distributed latent period. */
} Disease;
KEEL_UNIQUE(Disease, infected, rate, period, latent, latent_shape);

/* From `day` on, the links of `layer` transmit no infection. */
typedef struct {
    Layer layer;
    double day;
} Closure;
KEEL_UNIQUE(Closure, (Layer)layer, day);

typedef struct {
    int64_t seed, runs;
    double until; /* If infinite, a run ends with the day of its last recovery. */
} Study;
KEEL_UNIQUE(Study, seed, runs, until);

typedef enum {
    SUSCEPTIBLE,
    EXPOSED,
    INFECTIOUS,
    RECOVERED
} Status;
KEEL_ENUM(Status, ("susceptible")SUSCEPTIBLE, ("exposed")EXPOSED, ("infectious")INFECTIOUS,
          ("recovered")RECOVERED);
KEEL_COMPONENT(Status);

typedef uint8_t Age;
KEEL_COMPONENT(Age);
KEEL_KIND(Person, KEEL_DEFAULT(Age, 0), KEEL_DEFAULT(Status, SUSCEPTIBLE));

typedef struct {
    float weight;
    Layer layer;
} Contact;
KEEL_LINK(KEEL_LINK_SYMMETRIC, Contact, weight, (Layer)layer);

typedef struct network_result {
    uint64_t people, cases; /* How many ever lived, and how many were ever infected. */
    uint64_t hash;
    double seconds;
} network_result;

/* A keel_ensemble_desc::run. The world has the four uniques, and either a network or no people.
 * `shows_progress` points to a bool. */
keel_status network_run(void *shows_progress, const keel_ensemble_member *member);

#endif
