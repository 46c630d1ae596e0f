/* Comparing two values, field by field, whose types have one name and may have other layouts. */
#include "addons/cli/diff.h"
#include "addons/cli/format.h"
#include "addons/cli/output.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEXT_SHOWN = 72, /* Bytes. */
    TEXT_BEFORE = 24,
    BYTES_SHOWN = 8
};

void cli_diff_name_value(const cli_comparison *job, int side)
{
    keel_world *world = job->sides[side].world;
    if (job->entity.bits)
        cli_print("%s: ", cli_format_entity(world, job->entity).text);
    cli_print("%s", job->name);
    if (job->target.bits)
        cli_print("(%s)", cli_format_entity(world, job->target).text);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const keel_field *const *)a)->name, (*(const keel_field *const *)b)->name);
}

/* For each field of `type`, that of `other` with its name, or null. */
static const keel_field **match_fields(const keel_type *type, const keel_type *other)
{
    const size_t size = sizeof(const keel_field *);
    const keel_field **sorted = (const keel_field **)cli_allocate(other->field_count, size);
    const keel_field **matches = (const keel_field **)cli_allocate(type->field_count, size);
    for (size_t i = 0; i < other->field_count; i++)
        sorted[i] = &other->fields[i];
    qsort((void *)sorted, other->field_count, size, by_name);
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *wanted = &type->fields[i];
        const keel_field **found = (const keel_field **)bsearch(
            (const void *)&wanted, (const void *)sorted, other->field_count, size, by_name);
        matches[i] = found ? *found : NULL;
    }
    free((void *)sorted);
    return matches;
}

static void report_unmatched(cli_comparison *job, int side, const keel_field *const *matches)
{
    const keel_type *type = job->types[side];
    for (size_t i = 0; i < type->field_count; i++) {
        if (matches[i] || !cli_diff_count(job))
            continue;
        cli_print("type %s: field %s: only in %s", job->name, type->fields[i].name,
                  job->sides[side].name);
        cli_end_line();
    }
}

static const char *form_of(const keel_type *type)
{
    if (cli_is_opaque(type))
        return type->hooks->save ? "bytes from a save hook" : "plain bytes";
    return type->size ? "fields" : "no value";
}

void cli_diff_layouts(cli_comparison *job)
{
    const keel_type *a = job->types[0], *b = job->types[1];
    if (strcmp(form_of(a), form_of(b)) != 0 && cli_diff_count(job)) {
        cli_print("type %s: %s -> %s", job->name, form_of(a), form_of(b));
        cli_end_line();
    }
    job->matching_fields = match_fields(a, b);
    const keel_field **back = match_fields(b, a);
    report_unmatched(job, 0, job->matching_fields);
    report_unmatched(job, 1, back);
    free((void *)back);
    for (size_t i = 0; i < a->field_count; i++) {
        const keel_field *field = &a->fields[i], *other = job->matching_fields[i];
        if (!other || (field->scalar == other->scalar && field->count == other->count))
            continue;
        if (cli_diff_count(job)) {
            cli_print("type %s: field %s: %s -> %s", job->name, field->name,
                      cli_format_field(field).text, cli_format_field(other).text);
            cli_end_line();
        }
        if ((field->scalar == KEEL_SCALAR_CHAR) != (other->scalar == KEEL_SCALAR_CHAR))
            job->matching_fields[i] = NULL;
    }
}

/* Where they first differ, or SIZE_MAX. */
static size_t first_difference(const cli_bytes pair[2])
{
    size_t at = 0;
    while (at < pair[0].count && at < pair[1].count && pair[0].items[at] == pair[1].items[at])
        at++;
    return at == pair[0].count && at == pair[1].count ? SIZE_MAX : at;
}

static void compare_bytes(cli_comparison *job, const keel_value values[2])
{
    const cli_bytes pair[2] = {cli_bytes_of(values[0]), cli_bytes_of(values[1])};
    size_t at = first_difference(pair);
    if (at == SIZE_MAX || !cli_diff_count(job))
        return;
    cli_diff_name_value(job, 0);
    cli_print(", from byte %zu:", at);
    for (int side = 0; side < 2; side++) {
        for (size_t i = at; i < pair[side].count && i < at + BYTES_SHOWN; i++)
            cli_print(" %02x", pair[side].items[i]);
        cli_print("%s%s",
                  pair[side].count == at                ? " the end"
                  : pair[side].count - at > BYTES_SHOWN ? " ..."
                                                        : "",
                  side ? "" : " ->");
    }
    cli_end_line();
}

static void name_field(const cli_comparison *job, const keel_field *field)
{
    cli_diff_name_value(job, 0);
    if (!job->types[0]->scalar)
        cli_print(".%s", field->name);
}

/* A long text is shown around its first difference. */
static void compare_text(cli_comparison *job, const keel_value values[2],
                         const keel_field *const fields[2])
{
    cli_bytes pair[2];
    for (int side = 0; side < 2; side++) {
        const char *text = (const char *)values[side].data + fields[side]->offset;
        pair[side] = (cli_bytes){(const unsigned char *)text, strnlen(text, fields[side]->count)};
    }
    size_t at = first_difference(pair);
    if (at == SIZE_MAX || !cli_diff_count(job))
        return;
    name_field(job, fields[0]);
    size_t start = at < TEXT_SHOWN ? 0 : at - TEXT_BEFORE;
    for (int side = 0; side < 2; side++) {
        size_t left = pair[side].count - start;
        cli_print("%s %s\"%.*s\"%s", side ? " ->" : ":", start ? "..." : "",
                  left < TEXT_SHOWN ? (int)left : TEXT_SHOWN,
                  (const char *)pair[side].items + start, left > TEXT_SHOWN ? "..." : "");
    }
    cli_end_line();
}

static bool are_same(const keel_value values[2], const keel_field *const fields[2], size_t element)
{
    const unsigned char *at[2];
    for (int side = 0; side < 2; side++)
        at[side] = (const unsigned char *)values[side].data + fields[side]->offset +
                   element * KEEL_SCALAR_SIZE(fields[side]->scalar);
    if (fields[0]->scalar == fields[1]->scalar)
        return memcmp(at[0], at[1], KEEL_SCALAR_SIZE(fields[0]->scalar)) == 0;
    return strcmp(cli_format_number(fields[0]->scalar, at[0]).text,
                  cli_format_number(fields[1]->scalar, at[1]).text) == 0;
}

static void compare_elements(cli_comparison *job, const keel_value values[2],
                             const keel_field *const fields[2])
{
    for (size_t i = 0; i < fields[0]->count && i < fields[1]->count; i++) {
        if (are_same(values, fields, i) || !cli_diff_count(job))
            continue;
        name_field(job, fields[0]);
        if (fields[0]->count > 1 || fields[1]->count > 1)
            cli_print("[%zu]", i);
        for (int side = 0; side < 2; side++)
            cli_print(
                "%s %s", side ? " ->" : ":",
                cli_format_element(job->sides[side].world, values[side], fields[side], i).text);
        cli_end_line();
    }
}

void cli_diff_values(cli_comparison *job, const void *a, const void *b)
{
    const keel_value values[2] = {{job->types[0], a}, {job->types[1], b}};
    if (cli_is_opaque(job->types[0]) && cli_is_opaque(job->types[1]))
        compare_bytes(job, values);
    for (size_t i = 0; i < job->types[0]->field_count; i++) {
        const keel_field *const fields[2] = {&job->types[0]->fields[i], job->matching_fields[i]};
        if (fields[1] && fields[1]->scalar == KEEL_SCALAR_CHAR)
            compare_text(job, values, fields);
        else if (fields[1])
            compare_elements(job, values, fields);
    }
}
