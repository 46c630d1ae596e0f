/* Calls on parameters, and on the steps of an ensemble. */
#include "tests/faults/misuse.h"

typedef int32_t Dose;
typedef double Delay;
KEEL_UNIQUE(Dose);
KEEL_UNIQUE(Delay);

#define PARAMETERS_DESC                                                                            \
    DESC(keel_parameters_desc,                                                                     \
         .defaults = NEEDED(((keel_value[]){VALUE(OR(ANY_TYPE(Dose), KEEL_TYPE(Age), ERROR_TYPE)), \
                                            KEEL_VALUE(Delay)})),                                  \
         .default_count = OR(2, 0, ERROR_ARGUMENT),                                                \
         .settings = NEEDED((&(keel_setting){                                                      \
             OR(ANY_TYPE(Dose), KEEL_TYPE(Age), ERROR_MISSING), OR("", "[1]", ERROR_TYPE),         \
             OR(OR(2, 0, ERROR_ARGUMENT), SIZE_MAX, ERROR_LIMIT),                                  \
             .values = NEEDED(((Dose[]){1, OR(2, 10, ERROR_ARGUMENT)}))})),                        \
         .setting_count = 1, .checks = NEEDED(&KEEL_BETWEEN(Dose, 0, OR(9, -1, ERROR_ARGUMENT))),  \
         .check_count = 1, .allocator = ALLOCATOR)

static bool destroyed(keel_parameters *parameters)
{
    keel_parameters_destroy(parameters);
    return parameters != NULL;
}

CALL_AS(NO_WORLD, keel_parameters_create,
        destroyed(keel_parameters_create(NEEDED(PARAMETERS_DESC))));
CALL_AS(NO_WORLD, keel_parameters_destroy, destroyed(keel_parameters_create(PARAMETERS_DESC)));

/* Two scenarios, which last as long as the program. */
static const keel_parameters *sound_parameters(void)
{
    static keel_parameters *parameters;
    if (!parameters)
        parameters = keel_parameters_create(KEEL_DESC(
            keel_parameters_desc, .defaults = (keel_value[]){KEEL_VALUE(Dose), KEEL_VALUE(Delay)},
            .default_count = 2, .setting_count = 1,
            .settings = &(keel_setting){KEEL_TYPE(Dose), .count = 2, .values = (Dose[]){1, 2}}));
    return parameters;
}

#define PARAMETERS NEEDED(sound_parameters())
#define SECOND OR(1, 2, ERROR_ARGUMENT)

CALL_FOR(== 2, NO_WORLD, keel_parameters_count, PARAMETERS);
CALL(NO_WORLD, keel_parameters_get, PARAMETERS, SECOND,
     OR(ANY_TYPE(Dose), KEEL_TYPE(Age), ERROR_MISSING), OUT(Dose));
CALL(IDLE_WORLD, keel_parameters_apply, PARAMETERS, SECOND, CTX);
CALL_FOR(> 0, NO_WORLD, keel_parameters_describe, PARAMETERS, SECOND, NEEDED((char[16]){0}), 16);

static keel_status write_dose(void *user, const keel_ensemble_member *member)
{
    (void)user;
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Dose, 1));
}

#define TABLE                                               \
    DESC(keel_csv_writer_desc, .write = NEEDED(tape_write), \
         .delimiter = OR(',', '?', ERROR_ARGUMENT))

#define SWEEP                                                                                  \
    NEEDED(DESC(keel_ensemble_desc, .runs = OR(1, SIZE_MAX, ERROR_LIMIT),                      \
                .run = NEEDED(write_dose), .result_size = 1, .parameters = sound_parameters(), \
                .world = DESC(keel_world_desc, .threads = 1, .allocator = ALLOCATOR),          \
                .tables = NEEDED((const keel_csv_writer_desc *[]){NEEDED(TABLE)}),             \
                .table_count = OR(1, SIZE_MAX, ERROR_LIMIT)))

static bool closed(keel_ensemble *ensemble, bool worked)
{
    return keel_ensemble_close(ensemble) == KEEL_OK && ensemble && worked;
}

CALL_FOR(== 6, NO_WORLD, keel_ensemble_count,
         NEEDED(DESC(keel_ensemble_desc, .runs = OR(3, SIZE_MAX, ERROR_LIMIT),
                     .parameters = sound_parameters())));
CALL_AS(NO_WORLD, keel_ensemble_open,
        closed(keel_ensemble_open(SWEEP, OPTIONAL(&(keel_ensemble_info){0})), true));
CALL_AS(NO_WORLD, keel_ensemble_close, closed(keel_ensemble_open(SWEEP, NULL), true));

static bool start_from(keel_world *world, const keel_allocator *allocator)
{
    return closed(keel_ensemble_open(
                      KEEL_DESC(keel_ensemble_desc, .run = write_dose, .start = world,
                                .world = KEEL_WORLD_DESC(.threads = 1, .allocator = allocator)),
                      &(keel_ensemble_info){0}),
                  true);
}

CALL_AS(NO_WORLD, keel_ensemble_open, start_from(s->other, ALLOCATOR));

/* The steps in turn, each of whose arguments may go bad. */
static bool take_steps(misuse_stage *s)
{
    static tape rows;
    const keel_csv_writer_desc *table = KEEL_DESC(keel_csv_writer_desc, .write = tape_write);
    keel_ensemble *ensemble = keel_ensemble_open(
        KEEL_DESC(keel_ensemble_desc, .runs = 1, .run = write_dose, .result_size = 1,
                  .parameters = sound_parameters(), .tables = &table, .table_count = 1,
                  .world =
                      KEEL_WORLD_DESC(.threads = 1, .allocator = &s->village.memory.allocator)),
        NULL);
    return closed(ensemble,
                  ensemble && keel_ensemble_open_tables(NEEDED(ensemble)) == KEEL_OK &&
                      keel_ensemble_run_one(NEEDED(ensemble), SECOND, OUT(char), NEEDED(tape_write),
                                            tape_erase(&rows)) == KEEL_OK &&
                      keel_ensemble_append(NEEDED(ensemble), SECOND,
                                           OR(rows.bytes, NULL, ERROR_FORMAT),
                                           OR(OR(rows.size, rows.size - 1, ERROR_FORMAT),
                                              rows.size + 1, ERROR_FORMAT)) == KEEL_OK);
}

CALL_AS(NO_WORLD, keel_ensemble_open_tables, take_steps(s));
CALL_AS(NO_WORLD, keel_ensemble_run_one, take_steps(s));
CALL_AS(NO_WORLD, keel_ensemble_append, take_steps(s));
