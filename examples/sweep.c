/* A parameter sweep. Each combination of the listed values is a scenario, and each scenario is run
 * twice. Every run has a world of its own, and the runs share the cores. Keel writes their rows in
 * run order, each with the scenario's number and the parameters that vary. */
#include <keel/keel.h>
#include <stdio.h>

typedef struct {
    int32_t seeds;
    double viability;
} Sowing;
KEEL_UNIQUE(Sowing, seeds, viability);

typedef int64_t Sprouts;
KEEL_EVENT(Sprouts);

static keel_status run(void *user, const keel_ensemble_member *member)
{
    (void)user;
    const Sowing *sowing = KEEL_GET_UNIQUE(member->world, Sowing);
    keel_random random = keel_random_make(keel_random_stream_make(member->seed, "sprouting", 0), 0);
    Sprouts sprouts = 0;
    for (int32_t i = 0; i < sowing->seeds; i++)
        sprouts += keel_random_chance(&random, sowing->viability);
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Sprouts, sprouts));
}

int main(void)
{
    const keel_setting settings[] = {KEEL_SWEEP(Sowing, seeds, 100, 1000),
                                     KEEL_SWEEP(Sowing, viability, 0.5, 1)};
    keel_parameters *parameters = keel_parameters_create(
        KEEL_DESC(keel_parameters_desc, .defaults = &KEEL_VALUE(Sowing, 10, 0.9),
                  .default_count = 1, .settings = settings, .setting_count = 2));

    const keel_csv_writer_desc *table =
        KEEL_DESC(keel_csv_writer_desc, .write = keel_file_write, .user = stdout);
    const keel_ensemble_desc *sweep =
        KEEL_DESC(keel_ensemble_desc, .runs = 2, .seed = 1, .run = run, .world = KEEL_WORLD_DESC(),
                  .parameters = parameters, .tables = &table, .table_count = 1);
    keel_status status = parameters ? keel_ensemble_run(sweep, NULL) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_parameters_destroy(parameters);
    return status != KEEL_OK;
}
