/* Applying settings to the defaults, one scalar at a time. A range holds for one scalar, so it is
 * checked once for each value in a list, and not once for each scenario. */
#include "base/error.h"
#include "csv/number.h"
#include "study/parameters.h"
#include "types/path.h"
#include "types/scalar.h"

#include <math.h>
#include <stdio.h>

/* A check, for the scalars from `start` to before `end` in a block. */
typedef struct range {
    size_t start, end;
    double low, high;
} range;

typedef struct application {
    keel_parameters *parameters;
    KEEL_ARRAY(range) ranges;
    bool *is_set; /* By offset in a block. */

    /* What is being visited. */
    size_t offset;               /* Of the unique. */
    const keel_setting *setting; /* Null for a default. */
    keel_path part;              /* The setting's. */
    size_t run;                  /* As in keel_varied. */
} application;

typedef keel_status (*scalar_fn)(application *job, const keel_path *scalar);

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a field's name is long at most. */
static keel_status visit_scalars(application *job, const keel_path *path, scalar_fn visit)
{
    if (path->kind == KEEL_PATH_DATUM)
        return visit(job, path);
    for (size_t i = 0; i < path->count; i++) {
        keel_path child;
        KEEL_TRY(keel_path_child(path, i, &child));
        KEEL_TRY(visit_scalars(job, &child, visit));
    }
    return KEEL_OK;
}

/* Sets the job's `offset` and `part`. */
static keel_status find_part(application *job, const keel_type *type, const char *path)
{
    const keel_parameter *unique = keel_parameters_find(job->parameters, type);
    if (!unique)
        return keel_error_status();
    job->offset = unique->offset;
    return keel_path_find(type, path ? path : "", &job->part);
}

keel_status keel_settings_name_source(const char *source, keel_status status)
{
    if (!source || status == KEEL_OK || status == KEEL_ERROR_MEMORY)
        return status;
    return keel_error_set(status == KEEL_ERROR_LIMIT ? status : KEEL_ERROR_FORMAT, "%.300s: %s",
                          source, keel_error_message());
}

/* ---- Ranges ---- */

static keel_status add_range(application *job, const keel_clause *check)
{
    KEEL_TRY(find_part(job, check->type, check->field));
    const keel_path *part = &job->part;
    if (check->test != KEEL_TEST_BETWEEN || !(check->low <= check->high))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the check of %s must be a range, from low to high: put other rules in "
                         "keel_parameters_desc.check",
                         keel_path_describe(part).text);
    if (!keel_scalar_is_integer(part->scalar) && !keel_scalar_is_real(part->scalar))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s is no number, so it can have no range",
                         keel_path_describe(part).text);
    size_t start = job->offset + part->offset;
    range added = {start, start + keel_datum_size(part), check->low, check->high};
    return KEEL_ARRAY_PUSH(&job->parameters->allocator, &job->ranges, added) ? KEEL_OK
                                                                             : KEEL_ERROR_MEMORY;
}

/* A float counts as a range's end if that end rounds to it, as 0.1 does. An end that underflows to
 * zero does not admit zero. */
static bool is_rounded_end(float value, double end)
{
    return value != 0 && isfinite(value) && value == (float)end;
}

static bool is_within(const range *allowed, keel_scalar scalar, const unsigned char *bytes)
{
    uint64_t bits = keel_scalar_load(scalar, bytes);
    double value = keel_scalar_is_signed(scalar) ? (double)(int64_t)bits : (double)bits;
    if (scalar == KEEL_SCALAR_F64)
        memcpy(&value, bytes, sizeof value);
    if (scalar == KEEL_SCALAR_F32) {
        float narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        if (is_rounded_end(narrow, allowed->low) || is_rounded_end(narrow, allowed->high))
            return true;
        value = narrow;
    }
    return value >= allowed->low && value <= allowed->high;
}

static keel_status refuse_value(const range *allowed, const keel_path *scalar,
                                const unsigned char *bytes)
{
    char low[KEEL_NUMBER_TEXT + 1], high[KEEL_NUMBER_TEXT + 1];
    low[keel_number_write_real(allowed->low, false, '.', low)] = '\0';
    high[keel_number_write_real(allowed->high, false, '.', high)] = '\0';
    keel_scenario_text value = keel_scalar_describe(scalar, bytes);
    if (allowed->high == (double)INFINITY)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "must be at least %s, not %s", low, value.text);
    if (allowed->low == -(double)INFINITY)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "must be at most %s, not %s", high, value.text);
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "must be from %s to %s, not %s", low, high, value.text);
}

/* Puts a value's location before the message: the setting's path, the index in its list, and the
 * rest of the scalar's path. That is also its location in a JSON file. */
static keel_status locate(const application *job, const keel_path *scalar, size_t choice,
                          keel_status status)
{
    keel_path_text part = keel_path_describe(&job->part), whole = keel_path_describe(scalar);
    char index[24] = "";
    if (job->setting && job->setting->count > 1)
        (void)snprintf(index, sizeof index, "[%zu]", choice);
    return keel_error_set(status, "%s%s%s: %s", part.text, index, whole.text + strlen(part.text),
                          keel_error_message());
}

static keel_status check_choices(const application *job, const keel_path *scalar,
                                 const unsigned char *choices, size_t count)
{
    size_t offset = job->offset + scalar->offset, size = keel_datum_size(scalar);
    for (size_t r = 0; r < job->ranges.count; r++) {
        const range *allowed = &job->ranges.items[r];
        for (size_t i = 0; offset >= allowed->start && offset < allowed->end && i < count; i++)
            if (!is_within(allowed, scalar->scalar, choices + i * size))
                return locate(job, scalar, i, refuse_value(allowed, scalar, choices + i * size));
    }
    return KEEL_OK;
}

static keel_status check_default(application *job, const keel_path *scalar)
{
    size_t offset = job->offset + scalar->offset;
    return job->is_set[offset] ? KEEL_OK
                               : check_choices(job, scalar, job->parameters->block + offset, 1);
}

/* ---- Settings ---- */

static keel_status copy_choice(const application *job, const keel_path *scalar, size_t choice,
                               unsigned char *to)
{
    const keel_setting *setting = job->setting;
    keel_field_bytes bytes = {.size = keel_datum_size(scalar)};
    if (setting->datums) {
        keel_status status = keel_path_encode(scalar, setting->datums[choice], &bytes);
        if (status != KEEL_OK)
            return setting->count > 1 ? locate(job, scalar, choice, status) : status;
    } else {
        bytes.text = (const char *)setting->values + choice * scalar->type->size + scalar->offset;
        bytes.length =
            scalar->scalar == KEEL_SCALAR_CHAR ? strnlen(bytes.text, bytes.size) : bytes.size;
    }
    keel_field_bytes_put(&bytes, to);
    return KEEL_OK;
}

/* A scalar's values are written past the end of `choices`, and are kept there only if they are not
 * all equal. */
static keel_status set_scalar(application *job, const keel_path *scalar)
{
    keel_parameters *parameters = job->parameters;
    size_t offset = job->offset + scalar->offset, size = keel_datum_size(scalar);
    size_t count = job->setting->count, first = parameters->choices.count;
    if (job->is_set[offset])
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "%s is set twice", keel_path_describe(scalar).text);
    job->is_set[offset] = true;
    if (count > (KEEL_MAX_SWEEP_SIZE - first) / size)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "with %s the values to sweep have over %d bytes",
                         keel_path_describe(scalar).text, KEEL_MAX_SWEEP_SIZE);
    if (!KEEL_ARRAY_RESERVE(&parameters->allocator, &parameters->choices, first + count * size))
        return KEEL_ERROR_MEMORY;
    unsigned char *choices = parameters->choices.items + first;
    for (size_t i = 0; i < count; i++)
        KEEL_TRY(copy_choice(job, scalar, i, choices + i * size));
    KEEL_TRY(check_choices(job, scalar, choices, count));
    memcpy(parameters->block + offset, choices, size);
    if (memcmp(choices, choices + size, (count - 1) * size) == 0)
        return KEEL_OK;
    parameters->choices.count += count * size;
    keel_varied varied = {*scalar, job->offset, count, job->run, first};
    return KEEL_ARRAY_PUSH(&parameters->allocator, &parameters->varied, varied) ? KEEL_OK
                                                                                : KEEL_ERROR_MEMORY;
}

static keel_status count_setting(application *job, const keel_setting *setting)
{
    KEEL_TRY(find_part(job, setting->type, setting->path));
    if (!setting->count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s: the list of values is empty",
                         keel_path_describe(&job->part).text);
    if (!setting->datums == !setting->values)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s: a setting needs either `datums` or `values`",
                         keel_path_describe(&job->part).text);
    size_t *scenarios = &job->parameters->scenario_count;
    if (setting->count > KEEL_MAX_SCENARIOS / *scenarios)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%s: with these %zu values there are over %d scenarios",
                         keel_path_describe(&job->part).text, setting->count, KEEL_MAX_SCENARIOS);
    *scenarios *= setting->count;
    return setting->datums ? keel_path_check_datum(&job->part) : KEEL_OK;
}

static keel_status apply_setting(application *job, const keel_setting *setting)
{
    KEEL_TRY(find_part(job, setting->type, setting->path));
    job->setting = setting;
    job->run /= setting->count;
    return visit_scalars(job, &job->part, set_scalar);
}

static keel_status apply_all(application *job, const keel_parameters_desc *desc)
{
    const keel_setting *settings = desc->settings;
    for (size_t i = 0; i < desc->check_count; i++)
        KEEL_TRY(add_range(job, &desc->checks[i]));
    job->parameters->scenario_count = 1;
    for (size_t i = 0; i < desc->setting_count; i++)
        KEEL_TRY(keel_settings_name_source(settings[i].source, count_setting(job, &settings[i])));
    job->run = job->parameters->scenario_count;
    for (size_t i = 0; i < desc->setting_count; i++)
        KEEL_TRY(keel_settings_name_source(settings[i].source, apply_setting(job, &settings[i])));
    job->setting = NULL;
    for (size_t i = 0; i < desc->default_count; i++) {
        KEEL_TRY(find_part(job, desc->defaults[i].type, NULL));
        KEEL_TRY(visit_scalars(job, &job->part, check_default));
    }
    return KEEL_OK;
}

keel_status keel_settings_apply(keel_parameters *parameters, const keel_parameters_desc *desc)
{
    const keel_allocator *allocator = &parameters->allocator;
    application job = {.parameters = parameters,
                       .is_set = KEEL_NEW(allocator, bool, parameters->block_size)};
    keel_status status = job.is_set ? apply_all(&job, desc) : KEEL_ERROR_MEMORY;
    KEEL_FREE(allocator, bool, job.is_set, parameters->block_size);
    KEEL_ARRAY_RELEASE(allocator, &job.ranges);
    return status;
}
