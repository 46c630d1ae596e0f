/* Reading a population from a CSV file, once for all runs. A household is named by any text. */
#include "examples/epidemic-src/study.h"

#include "examples/support/example.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    OLDEST = 130
};

/* A column may be called after the type or its field: `household_id` or `household`. */
typedef struct HouseholdId {
    char household[40];
} HouseholdId;
KEEL_COMPONENT(HouseholdId, household);
KEEL_KIND(Resident, KEEL_REQUIRED(Age), KEEL_DEFAULT(HouseholdId));
KEEL_VIEW(Names, KEEL_WRITE(HouseholdId, id));
KEEL_VIEW(Residents, KEEL_READ(Age, age), KEEL_READ(HouseholdId, id));

typedef struct reading {
    const sir_population *file;
    bool has_households;
} reading;

static void tell_column(void *user, const char *column, const char *property)
{
    reading *read = user;
    bool household = property && strcmp(property, "HouseholdId") == 0;
    read->has_households |= household;
    if (read->file->quiet)
        return;
    fprintf(stderr, "%s: column '", read->file->path);
    for (; *column; column++)
        fputc(iscntrl((unsigned char)*column) ? '?' : *column, stderr);
    fprintf(stderr, "' is %s\n", household ? "the household" : property ? "the age" : "skipped");
}

static keel_status check_cell(void *user, keel_value value)
{
    (void)user;
    if (strcmp(value.type->name, "Age") == 0 && *(const Age *)value.data > OLDEST)
        return keel_error_set(KEEL_ERROR_FORMAT, "an age is at most %d", OLDEST);
    return KEEL_OK;
}

/* Statistics packages write NA for no household, which must not put all those people in one. Word
 * processors change spaces, apostrophes and dashes, which must not split one in two. */
static HouseholdId tidy(const char *name)
{
    static const char *const nothing[] = {"NA", "N/A", "#N/A", "NaN", "NULL", "None", "-", "."};
    static const char *const fancy[] = {"\u00a0", "\u202f", "\u2018", "\u2019", "\u2013"};
    static const char plain[] = "  ''-";
    HouseholdId tidied = {""};
    for (size_t i = 0; i < sizeof nothing / sizeof *nothing; i++)
        if (strcasecmp(name, nothing[i]) == 0)
            return tidied;
    for (char *to = tidied.household; *name; to++) {
        size_t i = 0;
        while (plain[i] && strncmp(name, fancy[i], strlen(fancy[i])) != 0)
            i++;
        *to = *(plain[i] ? &plain[i] : name);
        name += plain[i] ? strlen(fancy[i]) : 1;
    }
    return tidied;
}

/* A household's number is that of its first member's entity. Someone with none lives alone. */
static Home home_of(keel_world *world, keel_entity resident, const HouseholdId *id)
{
    keel_clause same = {.type = KEEL_TYPE(HouseholdId), .value = id};
    if (id->household[0])
        resident = keel_query_next(world, KEEL_QUERY(Resident, same), KEEL_NO_ENTITY);
    return (Home)resident.bits;
}

/* Returns whether the file has a column of households. */
static bool load(keel_world *world, const sir_population *file, keel_csv_outcome *outcome)
{
    reading read = {file, false};
    keel_csv_source sources[2];
    size_t count = 0;
    if (file->age_column)
        sources[count++] = (keel_csv_source){"Age", file->age_column};
    if (file->household_column)
        sources[count++] = (keel_csv_source){"HouseholdId", file->household_column};
    const keel_csv_load_desc *desc =
        KEEL_DESC(keel_csv_load_desc, .path = file->path, .check = check_cell, .user = &read,
                  .sources = sources, .source_count = count, .matched = tell_column);
    if (keel_csv_load(world, KEEL_KIND_OF(Resident), desc, outcome) != KEEL_OK)
        example_fail("%s%s", keel_error_message(),
                     count ? "" : "\n--age-column and --household-column choose other columns");
    if (!read.has_households && !file->quiet)
        fprintf(stderr,
                "%s: no column is the household, so each %d rows in turn make one; "
                "--household-column names one\n",
                file->path, HOUSEHOLD_SIZE);
    return read.has_households;
}

void sir_population_load(sir_model *model, const sir_population *file)
{
    keel_world *world = KEEL_WORLD();
    keel_csv_outcome outcome = {0};
    bool has_households = load(world, file, &outcome);
    if (!outcome.rows)
        example_fail("%s lists no people", file->path);
    KEEL_EACH_ROW(world, Names, names, i)
        names.id[i] = tidy(names.id[i].household);
    example_check(KEEL_INDEX(world, KEEL_INDEX_FULL, Resident, KEEL_KEY(HouseholdId)));

    Age *ages = malloc(outcome.rows * sizeof *ages);
    Home *homes = malloc(outcome.rows * sizeof *homes);
    if (!ages || !homes)
        example_fail("out of memory for %zu people", outcome.rows);
    model->people = 0;
    KEEL_EACH_ROW(world, Residents, residents, i) {
        ages[model->people] = residents.age[i];
        homes[model->people++] = home_of(world, residents.entities[i], &residents.id[i]);
    }
    if (!has_households) {
        free(homes);
        homes = NULL;
    }
    model->ages = ages;
    model->homes = homes;
    example_check(keel_ctx_status(world));
    keel_world_destroy(world);
}
