/* `keel diff`: the differences in what a hash covers, by type and then by entity. */
#include "addons/cli/diff.h"

#include "addons/cli/commands.h"
#include "addons/cli/format.h"
#include "addons/cli/output.h"

#include <inttypes.h>
#include <keel/entity.h>
#include <keel/link.h>
#include <keel/snapshot.h>
#include <keel/timer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BOTH = 2 /* Beside the sides 0 and 1. */
};

/* A process has one type for each name. If a type has another layout in B than in A, loading B
 * registers it with this suffix. */
static const char second_layout[] = " (2)";

typedef void (*visit_fn)(cli_comparison *job, keel_entity entity, int side);

/* Visits each entity of two lists once, and frees them. */
static void merge(cli_comparison *job, cli_entities a, cli_entities b, visit_fn visit)
{
    for (size_t i = 0, k = 0; i < a.count || k < b.count;) {
        if (i < a.count && k < b.count && a.items[i].bits == b.items[k].bits) {
            visit(job, a.items[i++], BOTH);
            k++;
        } else if (k == b.count ||
                   (i < a.count && cli_index(a.items[i]) <= cli_index(b.items[k]))) {
            visit(job, a.items[i++], 0);
        } else {
            visit(job, b.items[k++], 1);
        }
    }
    free(a.items);
    free(b.items);
}

static void visit_entity(cli_comparison *job, keel_entity entity, int side)
{
    if (side == BOTH || !cli_diff_count(job))
        return;
    cli_print("%s: only in %s", cli_format_entity(job->sides[side].world, entity).text,
              job->sides[side].name);
    cli_end_line();
}

/* Reports a value that only one side has, unless the other side lacks its entity, which has been
 * reported already. */
static void report_one_sided(cli_comparison *job, int side)
{
    keel_world *other = job->sides[!side].world;
    if ((job->entity.bits && !keel_entity_is_alive(other, job->entity)) ||
        (job->target.bits && !keel_entity_is_alive(other, job->target)) || !cli_diff_count(job))
        return;
    cli_diff_name_value(job, side);
    cli_print(": only in %s", job->sides[side].name);
    cli_end_line();
}

static void visit_target(cli_comparison *job, keel_entity target, int side)
{
    job->target = target;
    if (!cli_link_counts(job->types[side == 1], job->entity, target))
        return;
    if (side == BOTH)
        cli_diff_values(job, keel_link_get(job->sides[0].world, job->entity, target, job->types[0]),
                        keel_link_get(job->sides[1].world, job->entity, target, job->types[1]));
    else
        report_one_sided(job, side);
}

static cli_entities targets_in(const cli_comparison *job, int side)
{
    keel_links links = {0};
    if (job->types[side])
        links = keel_link_targets(job->sides[side].world, job->entity, job->types[side]);
    return cli_entities_sort(links.entities, links.count);
}

static void visit_row(cli_comparison *job, keel_entity entity, int side)
{
    job->entity = entity;
    job->target = KEEL_NO_ENTITY;
    if (job->types[side == 1]->role == KEEL_ROLE_LINK)
        merge(job, targets_in(job, 0), targets_in(job, 1), visit_target);
    else if (side != BOTH)
        report_one_sided(job, side);
    else if (job->types[0]->size && job->types[1]->size)
        cli_diff_values(job, keel_component_get(job->sides[0].world, entity, job->types[0]),
                        keel_component_get(job->sides[1].world, entity, job->types[1]));
}

static cli_entities rows_in(const cli_comparison *job, int side)
{
    return job->types[side] ? cli_entities_with(&job->sides[side], job->types[side])
                            : (cli_entities){NULL, 0};
}

/* Returns whether their values can be compared. */
static bool compare_descriptions(cli_comparison *job)
{
    const keel_type *a = job->types[0], *b = job->types[1];
    if (strcmp(cli_role_name(a), cli_role_name(b)) != 0) {
        if (cli_diff_count(job)) {
            cli_print("type %s: %s -> %s", job->name, cli_role_name(a), cli_role_name(b));
            cli_end_line();
        }
        return false;
    }
    uint64_t before = job->found;
    cli_diff_layouts(job);
    if (a != b && job->found == before && !cli_is_opaque(a) && cli_diff_count(job)) {
        cli_print("type %s: %s", job->name,
                  a->flags != b->flags ? "its links have other rules"
                                       : "its labels have other numbers");
        cli_end_line();
    }
    return true;
}

/* A type with no rows is treated as absent. */
static void compare_types(cli_comparison *job, const char *name, const keel_type *a,
                          const keel_type *b)
{
    job->name = name;
    job->types[0] = cli_count_rows(&job->sides[0], a) ? a : NULL;
    job->types[1] = cli_count_rows(&job->sides[1], b) ? b : NULL;
    job->matching_fields = NULL;
    if (!job->types[0] || !job->types[1] || compare_descriptions(job))
        merge(job, rows_in(job, 0), rows_in(job, 1), visit_row);
    free((void *)job->matching_fields);
}

/* If `type` is B's second layout of a name, returns A's type of that name; otherwise null. */
static const keel_type *first_layout_of(const cli_comparison *job, const keel_type *type)
{
    size_t length = strlen(type->name), added = strlen(second_layout);
    if (length <= added || strcmp(type->name + length - added, second_layout) != 0)
        return NULL;
    char name[KEEL_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%.*s", (int)(length - added), type->name);
    bool is_taken = !cli_find_type(&job->sides[0], type->name) &&
                    !cli_count_rows(&job->sides[1], cli_find_type(&job->sides[1], name));
    return is_taken ? cli_find_type(&job->sides[0], name) : NULL;
}

static const keel_type *matching_type(const cli_comparison *job, const keel_type *type)
{
    char name[KEEL_MAX_NAME + sizeof second_layout];
    (void)snprintf(name, sizeof name, "%s%s", type->name, second_layout);
    const keel_type *second = cli_find_type(&job->sides[1], name);
    return second && first_layout_of(job, second) ? second
                                                  : cli_find_type(&job->sides[1], type->name);
}

static void compare_all_types(cli_comparison *job)
{
    const cli_saved *a = &job->sides[0], *b = &job->sides[1];
    for (size_t i = 0, k = 0; i < a->type_count || k < b->type_count;) {
        if (k == b->type_count ||
            (i < a->type_count && strcmp(a->types[i]->name, b->types[k]->name) <= 0)) {
            compare_types(job, a->types[i]->name, a->types[i], matching_type(job, a->types[i]));
            i++;
            continue;
        }
        const keel_type *type = b->types[k++];
        if (!cli_find_type(a, type->name) && !first_layout_of(job, type))
            compare_types(job, type->name, NULL, type);
    }
}

static void compare_numbers(cli_comparison *job, const char *what, keel_scalar scalar,
                            const void *a, const void *b)
{
    cli_text first = cli_format_number(scalar, a), second = cli_format_number(scalar, b);
    if (strcmp(first.text, second.text) == 0 || !cli_diff_count(job))
        return;
    cli_print("%s: %s -> %s", what, first.text, second.text);
    cli_end_line();
}

static void compare_clocks(cli_comparison *job)
{
    keel_clock a = keel_clock_read(job->sides[0].world), b = keel_clock_read(job->sides[1].world);
    if (a.time != b.time)
        compare_numbers(job, "time", KEEL_SCALAR_F64, &a.time, &b.time);
    compare_numbers(job, "steps", KEEL_SCALAR_U64, &a.steps, &b.steps);
}

/* The API cannot list timers. But they are the only part of the hash that has not been compared
 * yet, so if nothing else differs, different hashes mean different timers. */
static void compare_timers(cli_comparison *job)
{
    uint64_t hashes[2], counts[2];
    for (int side = 0; side < 2; side++) {
        cli_check(keel_world_hash(job->sides[side].world, &hashes[side]));
        counts[side] = keel_timer_count(job->sides[side].world);
    }
    if (hashes[0] == hashes[1])
        return;
    compare_numbers(job, "timers", KEEL_SCALAR_U64, &counts[0], &counts[1]);
    if (!job->found && cli_diff_count(job)) {
        cli_print("timers: as many, with other times, entities or events");
        cli_end_line();
    }
}

int cli_diff(const cli_request *request)
{
    if (strcmp(request->operands[0], "-") == 0 && strcmp(request->operands[1], "-") == 0)
        cli_fail("only one of the files can be standard input");
    cli_comparison job = {.max = request->max};
    for (int side = 0; side < 2; side++)
        job.sides[side] = cli_open(request->operands[side]);
    compare_clocks(&job);
    merge(&job, cli_entities_with(&job.sides[0], NULL), cli_entities_with(&job.sides[1], NULL),
          visit_entity);
    compare_all_types(&job);
    compare_timers(&job);
    if (job.max && job.found > job.max) {
        cli_print("and %" PRIu64 " more: --max 0 lists all %" PRIu64, job.found - job.max,
                  job.found);
        cli_end_line();
    }
    for (int side = 0; side < 2; side++)
        cli_close(&job.sides[side]);
    return job.found != 0;
}
