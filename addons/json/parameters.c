/* Turning a parameter file into settings. Each scalar that is not swept becomes a setting of its
 * own, so that an error message can tell the file's values from the defaults. Settings are in the
 * order of the declarations, so that the order of an object's keys does not matter. */
#include "addons/json/buffer.h"
#include "addons/json/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATH_SIZE = KEEL_MAX_NAME + 32
};

typedef struct parameter_reader {
    keel_json_reader *reader;
    const keel_parameters *defaults;
    keel_json_buffer settings; /* Of keel_setting. */
    size_t swept_bytes;
} parameter_reader;

/* A part of a unique, and where the document gives it. */
typedef struct part {
    keel_path path;
    char text[PATH_SIZE]; /* The path, as keel_path_find() reads it. */
    json_t *json;
    keel_json_place place;
    unsigned char *value; /* The whole value that it is read into. */
    bool is_swept;        /* This part lies inside one value of a sweep. */
} part;

static keel_status add_setting(parameter_reader *job, const part *at, const void *values,
                               size_t count)
{
    char *text = KEEL_JSON_NEW(job->reader, char, strlen(at->text) + 1);
    if (!text)
        return KEEL_JSON_NO_MEMORY;
    const char *file = job->reader->options.path;
    keel_setting setting = {.type = at->path.type,
                            .path = memcpy(text, at->text, strlen(at->text) + 1),
                            .count = count,
                            .values = values,
                            .source = file ? file : "JSON"};
    keel_json_put_bytes(&job->settings, &setting, sizeof setting);
    return job->settings.status;
}

/* Whether `json` is a sweep: lists nested one level deeper than those of a single value at
 * `path`. */
static bool is_sweep(const keel_path *path, const json_t *json)
{
    keel_path element;
    if (!json_is_array(json))
        return false;
    if (path->kind != KEEL_PATH_ARRAY || keel_path_child(path, 0, &element) != KEEL_OK)
        return true;
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!is_sweep(&element, json_array_get(json, i)))
            return false;
    return true;
}

static keel_status read_part(parameter_reader *job, const part *at);

static keel_status read_sweep(parameter_reader *job, const part *at)
{
    const keel_type *type = at->path.type;
    size_t count = json_array_size(at->json);
    if (!count)
        return KEEL_JSON_REFUSE(&at->place, "the list is empty: give a value, or leave it out");
    if (at->is_swept)
        return KEEL_JSON_REFUSE(&at->place, "a value in a list cannot be swept itself: give each "
                                            "combination in the outer list");
    if (count > KEEL_MAX_SCENARIOS)
        return KEEL_JSON_FAIL_AT(&at->place, KEEL_ERROR_LIMIT,
                                 "with these %zu values there are over %d scenarios", count,
                                 KEEL_MAX_SCENARIOS);
    if (count > (KEEL_MAX_SWEEP_SIZE - job->swept_bytes) / type->size)
        return KEEL_JSON_FAIL_AT(&at->place, KEEL_ERROR_LIMIT,
                                 "the values to sweep have over %d bytes, at %zu for each %s",
                                 KEEL_MAX_SWEEP_SIZE, type->size, type->name);
    job->swept_bytes += count * type->size;
    unsigned char *values = keel_json_allocate(job->reader, count * type->size, type->align);
    if (!values)
        return KEEL_JSON_NO_MEMORY;
    part choice = *at;
    choice.is_swept = true;
    for (size_t i = 0; i < count; i++) {
        choice.json = json_array_get(at->json, i);
        choice.place = (keel_json_place){&at->place, NULL, i};
        choice.value = memcpy(values + i * type->size, at->value, type->size);
        KEEL_JSON_TRY(read_part(job, &choice));
    }
    return add_setting(job, at, values, count);
}

static keel_status read_members(parameter_reader *job, const part *at)
{
    if (!json_is_object(at->json))
        return keel_json_refuse_kind(&at->place, at->json, "an object");
    part member = *at;
    for (void *i = json_object_iter(at->json); i; i = json_object_iter_next(at->json, i))
        KEEL_JSON_TRY(keel_json_as_format_error(
            &at->place, keel_path_member(&at->path, json_object_iter_key(i), &member.path)));
    for (size_t i = 0; i < at->path.count; i++) {
        KEEL_JSON_TRY(keel_path_child(&at->path, i, &member.path));
        const char *key = member.path.name;
        member.json = json_object_get(at->json, key);
        if (!member.json)
            continue;
        size_t length = strlen(at->text);
        (void)snprintf(member.text + length, PATH_SIZE - length, "%s%s", length ? "." : "", key);
        member.place = (keel_json_place){&at->place, key, 0};
        KEEL_JSON_TRY(read_part(job, &member));
    }
    return KEEL_OK;
}

/* Unlike in a scene, a short list is refused: it may have been meant as a sweep. */
static keel_status read_elements(parameter_reader *job, const part *at)
{
    if (!json_is_array(at->json))
        return keel_json_refuse_kind(&at->place, at->json, "a list");
    if (json_array_size(at->json) != at->path.count)
        return KEEL_JSON_REFUSE(&at->place,
                                "the array has %zu elements, not %zu: to sweep it, give a list of "
                                "whole arrays",
                                at->path.count, json_array_size(at->json));
    part element = *at;
    for (size_t i = 0; i < at->path.count; i++) {
        KEEL_JSON_TRY(keel_path_child(&at->path, i, &element.path));
        size_t length = strlen(at->text);
        (void)snprintf(element.text + length, PATH_SIZE - length, "[%zu]", i);
        element.json = json_array_get(at->json, i);
        element.place = (keel_json_place){&at->place, NULL, i};
        KEEL_JSON_TRY(read_part(job, &element));
    }
    return KEEL_OK;
}

static keel_status read_part(parameter_reader *job, const part *at)
{
    if (is_sweep(&at->path, at->json))
        return read_sweep(job, at);
    if (at->path.kind != KEEL_PATH_DATUM)
        return (at->path.kind == KEEL_PATH_STRUCT ? read_members : read_elements)(job, at);
    KEEL_JSON_TRY(keel_json_read_datum(job->reader, &at->path, at->json, &at->place, at->value));
    return at->is_swept ? KEEL_OK : add_setting(job, at, at->value, 1);
}

static keel_status check_name(const keel_parameters_desc *desc, const char *name)
{
    const char *nearest = NULL, *field = name;
    for (size_t i = 0; i < desc->default_count; i++) {
        keel_path whole, member;
        KEEL_JSON_TRY(keel_path_find(desc->defaults[i].type, "", &whole));
        if (strcmp(whole.type->name, name) == 0)
            return KEEL_OK;
        size_t length = strlen(whole.type->name);
        if (strncmp(name, whole.type->name, length) == 0 && name[length] == '.')
            field = name + length + 1, nearest = whole.type->name;
        if (!nearest && keel_path_member(&whole, name, &member) == KEEL_OK)
            nearest = whole.type->name;
    }
    if (nearest)
        return KEEL_JSON_REFUSE(NULL,
                                "'%.255s' is a field of %s: write {\"%s\": {\"%.255s\": ...}}",
                                name, nearest, nearest, field);
    for (size_t i = 0; i < desc->default_count; i++)
        nearest = keel_json_nearer(name, nearest, desc->defaults[i].type->name);
    return KEEL_JSON_REFUSE(NULL, "unknown parameter '%.255s': the nearest is '%s'", name, nearest);
}

static keel_status read_uniques(parameter_reader *job, const keel_parameters_desc *desc,
                                json_t *document)
{
    if (!json_is_object(document))
        return keel_json_refuse_kind(NULL, document, "an object");
    for (size_t i = 0; desc->settings && i < desc->setting_count; i++)
        keel_json_put_bytes(&job->settings, &desc->settings[i], sizeof *desc->settings);
    for (void *i = json_object_iter(document); i; i = json_object_iter_next(document, i))
        KEEL_JSON_TRY(check_name(desc, json_object_iter_key(i)));
    for (size_t i = 0; i < desc->default_count; i++) {
        part whole = {.json = NULL};
        KEEL_JSON_TRY(keel_path_find(desc->defaults[i].type, "", &whole.path));
        const keel_type *type = whole.path.type;
        whole.place.key = type->name;
        whole.json = json_object_get(document, type->name);
        if (!whole.json)
            continue;
        whole.value = keel_json_allocate(job->reader, type->size, type->align);
        if (!whole.value)
            return KEEL_JSON_NO_MEMORY;
        KEEL_JSON_TRY(keel_parameters_get(job->defaults, 0, type, whole.value));
        KEEL_JSON_TRY(read_part(job, &whole));
    }
    return job->settings.status;
}

/* Checks all of the descriptor but the values, which the file may yet replace. */
static keel_parameters *create_unchecked(keel_parameters_desc desc)
{
    desc.check_count = 0;
    desc.check = NULL;
    return keel_parameters_create(&desc);
}

keel_parameters *keel_json_read_parameters(const keel_parameters_desc *parameters,
                                           const keel_json_read_desc *desc)
{
    keel_parameters_desc ours;
    if (keel_json_copy_desc(&ours, sizeof ours, parameters) != KEEL_OK)
        return NULL;
    ours.struct_size = sizeof ours;
    keel_parameters *defaults = create_unchecked(ours), *made = NULL;
    if (!defaults)
        return NULL;
    keel_json_reader reader = {.ctx = NULL};
    parameter_reader job = {.reader = &reader, .defaults = defaults};
    json_t *document = NULL;
    keel_status status = keel_json_open_reader(&reader, desc, &document);
    if (status == KEEL_OK)
        status = read_uniques(&job, &ours, document);
    if (status == KEEL_OK) {
        ours.settings = (const keel_setting *)(const void *)job.settings.bytes;
        ours.setting_count = job.settings.size / sizeof *ours.settings;
        made = keel_parameters_create(&ours);
    }
    keel_json_close_reader(&reader, document, status);
    free(job.settings.bytes);
    keel_parameters_destroy(defaults);
    return made;
}
