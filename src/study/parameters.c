/* Making and destroying parameters. All is checked here, so those that exist are valid. */
#include "study/parameters.h"

#include "base/check.h"
#include "base/error.h"

const keel_parameter *keel_parameters_find(const keel_parameters *parameters, const keel_type *type)
{
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return NULL;
    for (size_t i = 0; i < parameters->uniques.count; i++)
        if (parameters->uniques.items[i].record == record)
            return &parameters->uniques.items[i];
    keel_error_set(KEEL_ERROR_MISSING,
                   "%s is no parameter: list it in keel_parameters_desc.defaults",
                   record->type.name);
    return NULL;
}

static keel_status check_type(const keel_parameters *parameters, const keel_type_record *record)
{
    const keel_type *type = &record->type;
    if (type->role != KEEL_ROLE_UNIQUE || (type->flags & KEEL_TYPE_MANAGED))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s cannot be a parameter: declare it with KEEL_UNIQUE()",
                         type->name);
    if (!type->field_count)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "%s cannot be a parameter: list its fields where it is declared",
                         type->name);
    if (keel_hooks_need_copy(&record->hooks))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s cannot be a parameter, as its values own something",
                         type->name);
    for (size_t i = 0; i < parameters->uniques.count; i++)
        if (parameters->uniques.items[i].record == record)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "the parameter %s has two defaults", type->name);
    return KEEL_OK;
}

static keel_status add_unique(keel_parameters *parameters, const keel_type *type)
{
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_error_status();
    KEEL_TRY(check_type(parameters, record));
    size_t offset = keel_align_up(parameters->block_size, record->type.align);
    if (offset + record->type.size > KEEL_MAX_TYPE_SIZE)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "with %s the parameters have over %d bytes",
                         record->type.name, KEEL_MAX_TYPE_SIZE);
    if (!KEEL_ARRAY_PUSH(&parameters->allocator, &parameters->uniques,
                         (keel_parameter){record, offset}))
        return KEEL_ERROR_MEMORY;
    keel_type_hold(record);
    parameters->block_size = offset + record->type.size;
    if (record->type.align > parameters->block_align)
        parameters->block_align = record->type.align;
    return KEEL_OK;
}

static keel_status take_defaults(keel_parameters *parameters, const keel_parameters_desc *desc)
{
    parameters->block_align = 1;
    for (size_t i = 0; i < desc->default_count; i++)
        KEEL_TRY(add_unique(parameters, desc->defaults[i].type));
    parameters->block = keel_allocate_zeroed(&parameters->allocator, 1, parameters->block_size,
                                             parameters->block_align);
    if (!parameters->block)
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < parameters->uniques.count; i++) {
        const keel_parameter *unique = &parameters->uniques.items[i];
        keel_value_construct(&unique->record->type, desc->defaults[i].data,
                             parameters->block + unique->offset);
    }
    return KEEL_OK;
}

static keel_status refuse_scenario(const keel_parameters *parameters,
                                   const keel_parameters_desc *desc, size_t scenario,
                                   keel_status status)
{
    if (parameters->scenario_count > 1)
        keel_error_set(status, "%s: %s", keel_scenario_name(parameters, scenario).text,
                       keel_error_message());
    const char *source = NULL;
    for (size_t i = 0; i < desc->setting_count && !source; i++)
        source = desc->settings[i].source;
    return keel_settings_name_source(source, status);
}

static keel_status check_each(const keel_parameters *parameters, const keel_parameters_desc *desc,
                              unsigned char *block, keel_value *values)
{
    for (size_t i = 0; i < parameters->uniques.count; i++) {
        const keel_parameter *unique = &parameters->uniques.items[i];
        values[i] = (keel_value){&unique->record->type, block + unique->offset};
    }
    for (size_t scenario = 0; scenario < parameters->scenario_count; scenario++) {
        keel_scenario_fill(parameters, scenario, block);
        keel_error_mark before = keel_error_tell();
        keel_status status =
            keel_callback_result(before, desc->check(desc->user, values), "the parameters' check");
        if (status != KEEL_OK)
            return refuse_scenario(parameters, desc, scenario, status);
    }
    return KEEL_OK;
}

static keel_status check_scenarios(const keel_parameters *parameters,
                                   const keel_parameters_desc *desc)
{
    size_t count = parameters->uniques.count;
    unsigned char *block = keel_scenario_create(parameters, 0);
    keel_value *values = block ? KEEL_NEW(&parameters->allocator, keel_value, count) : NULL;
    keel_status status = values ? check_each(parameters, desc, block, values) : KEEL_ERROR_MEMORY;
    KEEL_FREE(&parameters->allocator, keel_value, values, count);
    keel_scenario_destroy(parameters, block);
    return status;
}

static keel_status read_desc(keel_parameters_desc *ours, const keel_parameters_desc *desc)
{
    KEEL_TRY(KEEL_DESC_READ(keel_parameters_desc, allocator, ours, desc));
    if (!ours->defaults || !ours->default_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "parameters need keel_parameters_desc.defaults and .default_count");
    if (ours->setting_count && !ours->settings)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "setting_count is %zu, but settings is null",
                         ours->setting_count);
    if (ours->check_count && !ours->checks)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "check_count is %zu, but checks is null",
                         ours->check_count);
    return KEEL_OK;
}

static keel_status fill(keel_parameters *parameters, const keel_parameters_desc *desc)
{
    KEEL_TRY(take_defaults(parameters, desc));
    KEEL_TRY(keel_settings_apply(parameters, desc));
    return desc->check ? check_scenarios(parameters, desc) : KEEL_OK;
}

keel_parameters *keel_parameters_create(const keel_parameters_desc *desc)
{
    keel_parameters_desc ours;
    keel_allocator allocator;
    if (read_desc(&ours, desc) != KEEL_OK ||
        keel_allocator_choose(&allocator, ours.allocator) != KEEL_OK)
        return NULL;
    keel_parameters *parameters = KEEL_NEW(&allocator, keel_parameters, 1);
    if (!parameters)
        return NULL;
    parameters->allocator = allocator;
    if (fill(parameters, &ours) == KEEL_OK)
        return parameters;
    keel_parameters_destroy(parameters);
    return NULL;
}

void keel_parameters_destroy(keel_parameters *parameters)
{
    if (!parameters)
        return;
    const keel_allocator allocator = parameters->allocator;
    for (size_t i = 0; i < parameters->uniques.count; i++)
        keel_type_unhold(parameters->uniques.items[i].record);
    keel_scenario_destroy(parameters, parameters->block);
    KEEL_ARRAY_RELEASE(&allocator, &parameters->uniques);
    KEEL_ARRAY_RELEASE(&allocator, &parameters->varied);
    KEEL_ARRAY_RELEASE(&allocator, &parameters->choices);
    KEEL_FREE(&allocator, keel_parameters, parameters, 1);
}
