/* Reading a population from a CSV file, once for all runs. A household is named by any text. */
#include "examples/epidemic-src/study.h"

#include "examples/support/example.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    OLDEST = 130
};

typedef struct Household {
    char name[40];
} Household;
KEEL_COMPONENT(Household, name);
KEEL_KIND(Resident, KEEL_REQUIRED(Age), KEEL_DEFAULT(Household));
KEEL_VIEW(Names, KEEL_WRITE(Household, household));
KEEL_VIEW(Residents, KEEL_READ(Age, age), KEEL_READ(Household, household));

static keel_status check_cell(void *user, keel_value value)
{
    (void)user;
    if (strcmp(value.type->name, "Age") == 0 && *(const Age *)value.data > OLDEST)
        return keel_error_set(KEEL_ERROR_FORMAT, "an age is at most %d", OLDEST);
    return KEEL_OK;
}

/* Statistics packages write NA for no household, which must not put all those people in one. Word
 * processors change spaces, apostrophes and dashes, which must not split one in two. */
static Household tidy(const char *name)
{
    static const char *const nothing[] = {"NA", "N/A", "#N/A", "NaN", "NULL", "None", "-", "."};
    static const char *const fancy[] = {"\u00a0", "\u202f", "\u2018", "\u2019", "\u2013"};
    static const char plain[] = "  ''-";
    Household tidied = {""};
    for (size_t i = 0; i < sizeof nothing / sizeof *nothing; i++)
        if (strcasecmp(name, nothing[i]) == 0)
            return tidied;
    for (char *to = tidied.name; *name; to++) {
        size_t i = 0;
        while (plain[i] && strncmp(name, fancy[i], strlen(fancy[i])) != 0)
            i++;
        *to = *(plain[i] ? &plain[i] : name);
        name += plain[i] ? strlen(fancy[i]) : 1;
    }
    return tidied;
}

/* A household's number is that of its first member's entity. Someone with none lives alone. */
static Home home_of(keel_world *world, keel_entity resident, const Household *household)
{
    keel_clause same = {.type = KEEL_TYPE(Household), .value = household};
    if (household->name[0])
        resident = keel_query_next(world, KEEL_QUERY(Resident, same), KEEL_NO_ENTITY);
    return (Home)resident.bits;
}

void sir_population_load(sir_model *model, const char *path)
{
    keel_world *world = keel_world_create(NULL);
    keel_csv_outcome outcome = {0};
    example_check(keel_csv_load(world, KEEL_KIND_OF(Resident),
                                KEEL_DESC(keel_csv_load_desc, .path = path, .check = check_cell),
                                &outcome));
    if (!outcome.rows)
        example_fail("%s lists no people", path);
    KEEL_EACH_ROW(world, Names, names, i)
        names.household[i] = tidy(names.household[i].name);
    example_check(KEEL_INDEX(world, KEEL_INDEX_FULL, Resident, KEEL_KEY(Household)));

    Age *ages = malloc(outcome.rows * sizeof *ages);
    Home *homes = malloc(outcome.rows * sizeof *homes);
    if (!ages || !homes)
        example_fail("out of memory for %zu people", outcome.rows);
    model->people = 0;
    KEEL_EACH_ROW(world, Residents, residents, i) {
        ages[model->people] = residents.age[i];
        homes[model->people++] = home_of(world, residents.entities[i], &residents.household[i]);
    }
    if (keel_query_count(world, KEEL_QUERY(Resident, KEEL_IS(Household, ""))) == outcome.rows) {
        free(homes);
        homes = NULL;
    }
    model->ages = ages;
    model->homes = homes;
    example_check(keel_ctx_status(world));
    keel_world_destroy(world);
}
