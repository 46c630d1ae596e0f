/* What the two halves of `keel diff` share: diff.c pairs types and entities, and diff_values.c
 * compares their values. Side 0 is A and side 1 is B. */
#ifndef KEEL_ADDONS_CLI_DIFF_H
#define KEEL_ADDONS_CLI_DIFF_H

#include "addons/cli/saved.h"

typedef struct cli_comparison {
    cli_saved sides[2];
    uint64_t found, max;

    /* The two types of one name that are being compared. Either may be null. */
    const char *name;
    const keel_type *types[2];
    const keel_field **matching_fields; /* For each field of A, the matching field of B, or null. */
    keel_entity entity, target; /* The values' owner (null for a unique), and a link's target. */
} cli_comparison;

/* Counts a difference, and says whether to print it. */
static inline bool cli_diff_count(cli_comparison *job)
{
    return ++job->found <= job->max || !job->max;
}

/* Starts a line about the present entity and type. */
void cli_diff_name_value(const cli_comparison *job, int side);

/* Reports how the fields of the two types differ, and sets `partners`, for free(). */
void cli_diff_layouts(cli_comparison *job);

void cli_diff_values(cli_comparison *job, const void *a, const void *b);

#endif
