/* One scenario of some parameters: its values, and its name. */
#include "base/error.h"
#include "base/map.h"
#include "csv/number.h"
#include "storage/rows.h"
#include "study/parameters.h"
#include "types/fields.h"
#include "types/labels.h"
#include "types/path.h"
#include "types/scalar.h"
#include "world/state.h"

#include <keel/entity.h>
#include <stdio.h>

static const unsigned char *choice_of(const keel_parameters *parameters, const keel_varied *varied,
                                      size_t scenario)
{
    return parameters->choices.items + varied->first_choice +
           scenario / varied->run % varied->count * keel_datum_size(&varied->path);
}

void keel_scenario_fill(const keel_parameters *parameters, size_t scenario, unsigned char *block)
{
    for (size_t i = 0; i < parameters->varied.count; i++) {
        const keel_varied *varied = &parameters->varied.items[i];
        memcpy(block + varied->offset + varied->path.offset,
               choice_of(parameters, varied, scenario), keel_datum_size(&varied->path));
    }
}

unsigned char *keel_scenario_create(const keel_parameters *parameters, size_t scenario)
{
    unsigned char *block =
        keel_allocate(&parameters->allocator, 1, parameters->block_size, parameters->block_align);
    if (block) {
        memcpy(block, parameters->block, parameters->block_size);
        keel_scenario_fill(parameters, scenario, block);
    }
    return block;
}

void keel_scenario_destroy(const keel_parameters *parameters, unsigned char *block)
{
    keel_release(&parameters->allocator, block, 1, parameters->block_size, parameters->block_align);
}

static keel_status check_scenario(const keel_parameters *parameters, size_t scenario)
{
    if (!parameters)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the parameters are null");
    if (scenario >= parameters->scenario_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "there is no scenario %zu: the last is %zu", scenario,
                         parameters->scenario_count - 1);
    return KEEL_OK;
}

size_t keel_parameters_count(const keel_parameters *parameters)
{
    return check_scenario(parameters, 0) == KEEL_OK ? parameters->scenario_count : 0;
}

keel_status keel_parameters_get(const keel_parameters *parameters, size_t scenario,
                                const keel_type *type, void *value)
{
    KEEL_TRY(check_scenario(parameters, scenario));
    const keel_parameter *unique = keel_parameters_find(parameters, type);
    if (!unique)
        return keel_error_status();
    if (!value)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the place for the %s is null",
                         unique->record->type.name);
    memcpy(value, parameters->block + unique->offset, unique->record->type.size);
    for (size_t i = 0; i < parameters->varied.count; i++) {
        const keel_varied *varied = &parameters->varied.items[i];
        if (varied->offset == unique->offset)
            memcpy((unsigned char *)value + varied->path.offset,
                   choice_of(parameters, varied, scenario), keel_datum_size(&varied->path));
    }
    return KEEL_OK;
}

/* Reserves room for all the uniques first, so that none is set if memory runs out. */
static keel_status set_uniques(const keel_parameters *parameters, const unsigned char *block,
                               keel_world *world)
{
    const keel_parameter *uniques = parameters->uniques.items;
    for (size_t i = 0; i < parameters->uniques.count; i++) {
        keel_storage *storage;
        KEEL_TRY(keel_state_storage(world->state, &uniques[i].record->type, &storage));
        KEEL_TRY(storage->count ? KEEL_OK : keel_rows_prepare_insert(storage, 0, NULL, 0));
    }
    for (size_t i = 0; i < parameters->uniques.count; i++)
        KEEL_TRY(
            keel_component_set(world, KEEL_NO_ENTITY,
                               (keel_value){&uniques[i].record->type, block + uniques[i].offset}));
    return KEEL_OK;
}

keel_status keel_parameters_apply(const keel_parameters *parameters, size_t scenario,
                                  keel_world *world)
{
    KEEL_TRY(keel_world_check_idle(world, "set parameters"));
    KEEL_TRY_IN(world, check_scenario(parameters, scenario));
    unsigned char *block = keel_scenario_create(parameters, scenario);
    keel_status status = block ? set_uniques(parameters, block, world) : KEEL_ERROR_MEMORY;
    keel_scenario_destroy(parameters, block);
    return keel_world_keep(world, status);
}

keel_scenario_text keel_scalar_describe(const keel_path *path, const unsigned char *bytes)
{
    keel_scenario_text out = {""};
    uint64_t bits = keel_scalar_load(path->scalar, bytes);
    const char *label = keel_labels_name(keel_field_labels(path->type, path->node->fields), bits);
    if (path->scalar == KEEL_SCALAR_BOOL)
        label = bits ? "true" : "false";
    if (label) {
        (void)snprintf(out.text, sizeof out.text, "%s", label);
    } else if (path->scalar == KEEL_SCALAR_F32) {
        float narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        keel_number_write_real(narrow, true, '.', out.text);
    } else if (path->scalar == KEEL_SCALAR_F64) {
        double real;
        memcpy(&real, bytes, sizeof real);
        keel_number_write_real(real, false, '.', out.text);
    } else {
        bool negative = keel_scalar_is_signed(path->scalar) && bits >> 63;
        keel_number_write_integer(negative ? 0 - bits : bits, negative, out.text);
    }
    return out;
}

size_t keel_parameters_describe(const keel_parameters *parameters, size_t scenario, char *text,
                                size_t size)
{
    if (size && !text) {
        keel_error_set(KEEL_ERROR_ARGUMENT, "the place for the text is null");
        return 0;
    }
    if (size)
        text[0] = '\0';
    if (check_scenario(parameters, scenario) != KEEL_OK)
        return 0;
    size_t length = 0;
    for (size_t i = 0; i < parameters->varied.count; i++) {
        const keel_path *path = &parameters->varied.items[i].path;
        const unsigned char *bytes = choice_of(parameters, &parameters->varied.items[i], scenario);
        char *end = length < size ? text + length : NULL;
        size_t room = end ? size - length : 0;
        keel_path_text name = keel_path_describe(path);
        length += (size_t)(path->scalar == KEEL_SCALAR_CHAR
                               ? snprintf(end, room, "%s%s=\"%.*s\"", i ? " " : "", name.text,
                                          (int)path->count, (const char *)bytes)
                               : snprintf(end, room, "%s%s=%s", i ? " " : "", name.text,
                                          keel_scalar_describe(path, bytes).text));
    }
    return length;
}

keel_scenario_text keel_scenario_name(const keel_parameters *parameters, size_t scenario)
{
    keel_scenario_text name;
    char values[sizeof name.text - 48];
    size_t length = keel_parameters_describe(parameters, scenario, values, sizeof values);
    (void)snprintf(name.text, sizeof name.text, "scenario %zu%s%s%s%s", scenario,
                   length ? " (" : "", values, length >= sizeof values ? "..." : "",
                   length ? ")" : "");
    return name;
}

uint64_t keel_parameters_hash(const keel_parameters *parameters)
{
    uint64_t hash = parameters->scenario_count;
    for (size_t i = 0; i < parameters->uniques.count; i++) {
        const keel_type *type = &parameters->uniques.items[i].record->type;
        const unsigned char *value = parameters->block + parameters->uniques.items[i].offset;
        hash = keel_hash_bytes(type->name, strlen(type->name), hash);
        for (const keel_field *field = type->fields; field < type->fields + type->field_count;
             field++) {
            hash = keel_hash_bytes(field->name, strlen(field->name), hash);
            hash = keel_hash_bytes(value + field->offset, keel_field_length(field, value), hash);
        }
    }
    for (size_t i = 0; i < parameters->varied.count; i++) {
        const keel_varied *varied = &parameters->varied.items[i];
        const uint64_t shape[] = {varied->offset + varied->path.offset, varied->run};
        hash = keel_hash_bytes(shape, sizeof shape, hash);
        hash = keel_hash_bytes(choice_of(parameters, varied, 0),
                               varied->count * keel_datum_size(&varied->path), hash);
    }
    return hash;
}
