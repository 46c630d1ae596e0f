/* The parameters that the tests of studies share. */
#ifndef KEEL_TESTS_LOOP_DISEASE_H
#define KEEL_TESTS_LOOP_DISEASE_H

#include <keel/keel.h>
#include <math.h>

typedef enum Layer {
    HOME,
    SCHOOL,
    WORK
} Layer;
KEEL_ENUM(Layer, HOME, SCHOOL, WORK);

typedef struct Latency {
    double shape, scale;
} Latency;
KEEL_STRUCT(Latency, shape, scale);

typedef struct Disease {
    double rate;
    float share;
    int32_t days;
    Latency latency;
    double by_age[3];
    Layer closed;
    bool masks;
    char strain[12];
} Disease;
KEEL_UNIQUE(Disease, rate, share, days, (Latency)latency, by_age, (Layer)closed, masks, strain);

typedef uint32_t Headcount;
KEEL_UNIQUE(Headcount);

static inline keel_status check_latency(void *user, const keel_value *values)
{
    (void)user;
    const Disease *disease = values[0].data;
    if (disease->latency.shape * disease->latency.scale > disease->days)
        return keel_error_set(KEEL_ERROR_ARGUMENT, "the latency outlasts the study");
    return KEEL_OK;
}

/* It lasts to the end of the block. */
#define DISEASE_DESC(...)                                                                    \
    KEEL_DESC(keel_parameters_desc,                                                          \
              .defaults = (keel_value[]){KEEL_VALUE(Disease, .rate = 0.5, .days = 10,        \
                                                    .latency = {2, 1}, .by_age = {1, 1, 1}), \
                                         KEEL_VALUE(Headcount, 3)},                          \
              .default_count = 2,                                                            \
              .checks = (keel_clause[]){KEEL_FIELD_BETWEEN(Disease, rate, 0, INFINITY),      \
                                        KEEL_FIELD_BETWEEN(Disease, share, 0, 0.1),          \
                                        KEEL_FIELD_BETWEEN(Disease, latency.shape, 1, 9),    \
                                        KEEL_FIELD_BETWEEN(Disease, by_age, -INFINITY, 5),   \
                                        KEEL_BETWEEN(Headcount, 1, 1000)},                   \
              .check_count = 5, .check = check_latency, __VA_ARGS__)

/* The fields of a descriptor that give it these settings. */
#define SETTINGS(...)                          \
    .settings = (keel_setting[]){__VA_ARGS__}, \
    .setting_count = sizeof(keel_setting[]){__VA_ARGS__} / sizeof(keel_setting)

typedef struct scenario_text {
    char text[256];
} scenario_text;

static inline scenario_text described(const keel_parameters *parameters, size_t scenario)
{
    scenario_text name;
    keel_parameters_describe(parameters, scenario, name.text, sizeof name.text);
    return name;
}

#endif
