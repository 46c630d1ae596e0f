/* network: a sweep of an epidemic on a contact network. This file reads the input and prints the
 * result, and model.c is the model. */
#include "examples/network-src/model.h"

#include "examples/support/example.h"

#include <inttypes.h>
#include <keel/json.h>
#include <math.h>
#include <stdlib.h>

typedef uint64_t PersonId;
KEEL_COMPONENT(PersonId);

static Population population = {.people = 100000, .degree = 8};
static Disease disease = {.infected = 100, .rate = 0.1, .period = 3, .latent_shape = 1};
static Closure closure = {.layer = SCHOOL, .day = INFINITY};
static Study study = {.seed = 1, .runs = 1, .until = INFINITY};
static const char *edge_file, *parameter_file, *csv_file;
static example_progress progress;

static const example_option options[] = {
    {"--people", "N", "how many people", .integer = &population.people, .least = 1, .most = 1e8},
    {"--degree", "K", "links of a person, on average", .real = &population.degree, .most = 1e4},
    {"--edges", "FILE",
     "a CSV file of links, with columns from, to and, if wanted, weight and layer",
     .text = &edge_file},
    {"--infected", "N", "first cases", .integer = &disease.infected, .most = 1e8},
    {"--rate", "RATE", "infections a day along a link", .real = &disease.rate, .most = 1e6},
    {"--period", "DAYS", "mean time to recovery", .real = &disease.period, .least = 1e-6,
     .most = 1e4},
    {"--until", "DAYS", "stop at this time", .real = &study.until, .most = INFINITY},
    {"--seed", "N", "seed of the random draws", .integer = &study.seed, .most = 0x1p63},
    {"--runs", "N", "runs of each scenario", .integer = &study.runs, .least = 1, .most = 1e7},
    {"--parameters", "FILE", "a JSON file of parameters, in which a list of values is swept",
     .text = &parameter_file},
    {"--csv", "FILE", "write flows and prevalence by scenario, run, day and age group",
     .text = &csv_file},
    {0}};

static keel_status check_link(void *user, keel_value value)
{
    (void)user;
    const Contact *link = value.data;
    if (value.type->role != KEEL_ROLE_LINK)
        return KEEL_OK;
    if (!(link->weight >= 0 && link->weight < INFINITY))
        return keel_error_set(KEEL_ERROR_FORMAT, "a weight is a finite number, 0 or more");
    if ((unsigned)link->layer > WORK)
        return keel_error_set(KEEL_ERROR_FORMAT, "a layer is community, school or work");
    return KEEL_OK;
}

static keel_world *load_network(void)
{
    keel_world *world = KEEL_WORLD();
    keel_storage_set_default(world, KEEL_VALUE(Contact, 1, COMMUNITY));
    example_check(keel_csv_load_links(
        world, KEEL_TYPE(Contact), KEEL_TYPE(PersonId), KEEL_KIND_OF(Person),
        KEEL_DESC(keel_csv_load_desc, .path = edge_file, .check = check_link), NULL));
    population.people = (int64_t)keel_query_count(world, KEEL_QUERY(Person));
    if (!population.people)
        example_fail("%s has no links", edge_file);
    return world;
}

static keel_status check_scenario(void *user, const keel_value *values)
{
    (void)user;
    const Population *those = values[0].data;
    const Disease *illness = values[1].data;
    const Study *plan = values[3].data;
    if (edge_file && (those->people != population.people || those->degree != population.degree))
        return keel_error_set(KEEL_ERROR_ARGUMENT, "--edges decides the people and their degree");
    if (illness->infected > those->people)
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "infected is %" PRId64 ", but there are only %" PRId64 " people",
                              illness->infected, those->people);
    if (!edge_file && (double)those->people * those->degree > 2e8)
        return keel_error_set(KEEL_ERROR_LIMIT, "people times degree is at most 200,000,000");
    if (those->births > 0 && plan->until == INFINITY)
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "a run with births may never end: set Study.until");
    return KEEL_OK;
}

/* The options are the defaults, and a parameter file may not contradict one that was given. */
static keel_parameters *read_parameters(int argc, char **argv)
{
    const keel_value defaults[] = {KEEL_VALUE_AT(Population, &population),
                                   KEEL_VALUE_AT(Disease, &disease),
                                   KEEL_VALUE_AT(Closure, &closure), KEEL_VALUE_AT(Study, &study)};
    const keel_clause checks[] = {KEEL_FIELD_BETWEEN(Population, people, 1, 1e8),
                                  KEEL_FIELD_BETWEEN(Population, degree, 0, 1e4),
                                  KEEL_FIELD_BETWEEN(Population, births, 0, 1),
                                  KEEL_FIELD_BETWEEN(Population, deaths, 0, 1),
                                  KEEL_FIELD_BETWEEN(Disease, infected, 0, 1e8),
                                  KEEL_FIELD_BETWEEN(Disease, rate, 0, 1e6),
                                  KEEL_FIELD_BETWEEN(Disease, period, 1e-6, 1e4),
                                  KEEL_FIELD_BETWEEN(Disease, latent, 0, 1e4),
                                  KEEL_FIELD_BETWEEN(Disease, latent_shape, 1e-3, 1e6),
                                  KEEL_FIELD_BETWEEN(Closure, layer, COMMUNITY, WORK),
                                  KEEL_FIELD_BETWEEN(Closure, day, 0, INFINITY),
                                  KEEL_FIELD_BETWEEN(Study, seed, 0, 0x1p63),
                                  KEEL_FIELD_BETWEEN(Study, runs, 1, 1e7),
                                  KEEL_FIELD_BETWEEN(Study, until, 0, INFINITY)};
    keel_setting given[sizeof options / sizeof *options];
    keel_parameters_desc desc = {.struct_size = sizeof desc,
                                 .defaults = defaults,
                                 .default_count = sizeof defaults / sizeof *defaults,
                                 .settings = given,
                                 .checks = checks,
                                 .check_count = sizeof checks / sizeof *checks,
                                 .check = check_scenario};
    for (const example_option *option = options; option->name; option++)
        for (size_t i = 0; i < desc.default_count; i++) {
            keel_path field;
            if (example_is_given(argc, argv, option->name) &&
                keel_path_find(defaults[i].type, option->name + 2, &field) == KEEL_OK)
                given[desc.setting_count++] = (keel_setting){defaults[i].type, option->name + 2, 1,
                                                             .values = defaults[i].data};
        }
    keel_parameters *parameters =
        parameter_file ? keel_json_read_parameters(
                             &desc, KEEL_DESC(keel_json_read_desc, .path = parameter_file))
                       : keel_parameters_create(&desc);
    if (!parameters)
        (parameter_file ? example_fail : example_refuse)("%s", keel_error_message());
    return parameters;
}

/* All scenarios must have the same seed and number of runs, so that they compare run by run. */
static void read_study(const keel_parameters *parameters)
{
    keel_parameters_get(parameters, 0, KEEL_TYPE(Study), &study);
    for (size_t scenario = 1; scenario < keel_parameters_count(parameters); scenario++) {
        Study other;
        keel_parameters_get(parameters, scenario, KEEL_TYPE(Study), &other);
        if (other.seed != study.seed || other.runs != study.runs)
            example_fail("%s: Study.seed and Study.runs cannot be swept", parameter_file);
    }
}

static bool show_progress(void *user, size_t finished, size_t total)
{
    (void)user;
    example_progress_show(&progress, (int64_t)finished, (int64_t)total);
    return true;
}

static double mean_attack(const network_result *results, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)results[i].cases / (double)results[i].people;
    return sum / (double)count;
}

static void print_results(const keel_parameters *parameters, const network_result *results,
                          double seconds)
{
    size_t scenarios = keel_parameters_count(parameters), runs = (size_t)study.runs;
    for (size_t scenario = 0; scenarios > 1 && scenario < scenarios; scenario++) {
        char values[1024];
        keel_parameters_describe(parameters, scenario, values, sizeof values);
        printf("scenario=%zu %s attack=%.6f\n", scenario, values,
               mean_attack(results + scenario * runs, runs));
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < scenarios * runs; i++)
        hash = hash * 0x100000001b3U + results[i].hash;
    /* The time of a single run leaves out building its world. Several runs overlap, so their time
     * is that of the whole sweep. */
    example_result(scenarios * runs == 1 ? results->seconds : seconds, hash,
                   "scenarios=%zu runs=%zu attack=%.6f", scenarios, runs,
                   mean_attack(results, scenarios * runs));
}

int main(int argc, char **argv)
{
    unsigned threads = example_parse(argc, argv, "An epidemic on a contact network.", options);
    if (edge_file &&
        (example_is_given(argc, argv, "--people") || example_is_given(argc, argv, "--degree")))
        example_refuse("--edges decides the people and their degree: leave out those options");
    example_protect(edge_file, csv_file);
    example_protect(parameter_file, csv_file);
    keel_world *network = edge_file ? load_network() : NULL;
    keel_parameters *parameters = read_parameters(argc, argv);
    read_study(parameters);

    bool is_one_run = study.runs == 1 && keel_parameters_count(parameters) == 1;
    const keel_csv_writer_desc *table = KEEL_DESC(keel_csv_writer_desc, .path = csv_file);
    const keel_ensemble_desc *sweep =
        KEEL_DESC(keel_ensemble_desc, .runs = (size_t)study.runs, .seed = (uint64_t)study.seed,
                  .run = network_run, .result_size = sizeof(network_result), .user = &is_one_run,
                  .world = KEEL_WORLD_DESC(.threads = threads), .progress = show_progress,
                  .parameters = parameters, .start = network, .tables = csv_file ? &table : NULL,
                  .table_count = !!csv_file);
    size_t count = keel_ensemble_count(sweep);
    network_result *results = count ? calloc(count, sizeof *results) : NULL;
    if (!results)
        example_fail("%s", count ? "out of memory for the runs' results" : keel_error_message());

    progress = example_progress_start();
    example_check(keel_ensemble_run(sweep, results));
    print_results(parameters, results, example_progress_end(&progress));
    free(results);
    keel_parameters_destroy(parameters);
    keel_world_destroy(network);
    return EXIT_SUCCESS;
}
