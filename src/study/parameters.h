/* Parameters as they are kept: the values that all scenarios share, and the fields that vary. */
#ifndef KEEL_SRC_STUDY_PARAMETERS_H
#define KEEL_SRC_STUDY_PARAMETERS_H

#include "base/array.h"
#include "types/registry.h"

#include <keel/parameters.h>

/* One of the uniques. */
typedef struct keel_parameter {
    const keel_type_record *record;
    size_t offset; /* Of its value, in a block of all of them. */
} keel_parameter;

/* A scalar or a text whose value differs between scenarios. */
typedef struct keel_varied {
    keel_path path;
    size_t offset;       /* The offset of its unique's value in a block. */
    size_t count;        /* How many values it takes. */
    size_t run;          /* How many consecutive scenarios have the same value. */
    size_t first_choice; /* Where its values start in keel_parameters::choices. */
} keel_varied;

struct keel_parameters {
    keel_allocator allocator;
    size_t scenario_count;
    KEEL_ARRAY(keel_parameter) uniques;
    size_t block_size, block_align;
    unsigned char *block; /* Scenario 0. */
    KEEL_ARRAY(keel_varied) varied;
    keel_bytes choices;
};

/* The bytes of the scalar or text at a path. */
static inline size_t keel_datum_size(const keel_path *path)
{
    return path->count * KEEL_SCALAR_SIZE(path->scalar);
}

/* Null, with the error set, unless the type is one of the uniques. */
const keel_parameter *keel_parameters_find(const keel_parameters *parameters,
                                           const keel_type *type);

/* Applies the settings to parameters that have their defaults, and checks the ranges. */
keel_status keel_settings_apply(keel_parameters *parameters, const keel_parameters_desc *desc);

/* Puts `source`, unless it is null, before the message of a refusal, and returns its status. */
keel_status keel_settings_name_source(const char *source, keel_status status);

/* A scenario's values, in a new block; or null. */
unsigned char *keel_scenario_create(const keel_parameters *parameters, size_t scenario);
void keel_scenario_destroy(const keel_parameters *parameters, unsigned char *block);

/* Overwrites the varied fields of a scenario's block with those of another scenario. */
void keel_scenario_fill(const keel_parameters *parameters, size_t scenario, unsigned char *block);

/* For messages. */
typedef struct keel_scenario_text {
    char text[448];
} keel_scenario_text;

/* `scenario 3 (Disease.rate=0.2)` */
keel_scenario_text keel_scenario_name(const keel_parameters *parameters, size_t scenario);

/* The scalar at `bytes` as a number or a label. The path gives its type. */
keel_scenario_text keel_scalar_describe(const keel_path *path, const unsigned char *bytes);

/* A hash of the types and of every scenario's values. */
uint64_t keel_parameters_hash(const keel_parameters *parameters);

#endif
