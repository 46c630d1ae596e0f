/* Drawing one of an entity's links, by a weight in its value. */
#include "relation/link_table.h"

#include <math.h>

/* Null, with the error set, unless the type has a field of that name which is a single number. */
static const keel_field *find_weight(const keel_type *type, const char *name)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        if (strcmp(field->name, name) == 0 && field->count == 1 &&
            field->scalar >= KEEL_SCALAR_I8 && field->scalar <= KEEL_SCALAR_F64)
            return field;
    }
    keel_error_set(KEEL_ERROR_TYPE, "link '%s' has no field '%s' that is one number", type->name,
                   name);
    return NULL;
}

static inline double weight_at(keel_scalar scalar, const unsigned char *at)
{
#define READ_AS(name, Type)                 \
    case KEEL_SCALAR_##name: {              \
        Type number;                        \
        memcpy(&number, at, sizeof number); \
        return (double)number;              \
    }
    switch (scalar) {
        READ_AS(I8, int8_t)
        READ_AS(I16, int16_t)
        READ_AS(I32, int32_t)
        READ_AS(I64, int64_t)
        READ_AS(U8, uint8_t)
        READ_AS(U16, uint16_t)
        READ_AS(U32, uint32_t)
        READ_AS(U64, uint64_t)
        READ_AS(F32, float)
        READ_AS(F64, double)
    default:
        return NAN;
    }
#undef READ_AS
}

/* Chooses the link that keel_random_choose() would from the same weights. */
static keel_status choose(keel_links links, const keel_type *type, const keel_field *field,
                          keel_random *random, keel_entity *chosen)
{
    if (!links.count)
        return KEEL_OK;
    const unsigned char *weights = (const unsigned char *)links.values + field->offset;
    double total = 0;
    size_t last = 0;
    for (size_t i = 0; i < links.count; i++) {
        double weight = weight_at(field->scalar, weights + i * type->size);
        total += weight;
        if (!(weight >= 0) || !isfinite(total))
            return KEEL_FAIL(
                KEEL_ERROR_ARGUMENT,
                "cannot sample by %s.%s, which is %g in one link: weights must be 0 or "
                "more, with a finite sum",
                type->name, field->name, weight);
        last = weight > 0 ? i : last;
    }
    if (total == 0)
        return KEEL_OK;
    double goal = keel_random_uniform(random) * total, sum = weight_at(field->scalar, weights);
    size_t place = 0;
    while (place < last && goal >= sum)
        sum += weight_at(field->scalar, weights + ++place * type->size);
    *chosen = links.entities[place];
    return KEEL_OK;
}

static keel_status sample(keel_links links, const keel_type *given, const char *weight,
                          keel_random *random, keel_entity *chosen)
{
    const keel_type_record *record = keel_type_record_of(given);
    if (!record)
        return keel_error_status();
    KEEL_TRY(keel_link_check_type(&record->type));
    if (!random || (links.count && (!links.entities || (weight && !links.values))))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the generator or an array of the links is null");
    if (!weight) {
        if (links.count)
            *chosen = links.entities[keel_random_below(random, links.count)];
        return KEEL_OK;
    }
    const keel_field *field = find_weight(&record->type, weight);
    return field ? choose(links, &record->type, field, random, chosen) : KEEL_ERROR_TYPE;
}

keel_entity keel_link_sample(keel_ctx *ctx, keel_links links, const keel_type *type,
                             const char *weight, keel_random *random)
{
    keel_entity chosen = KEEL_NO_ENTITY;
    if (keel_ctx_check(ctx) == KEEL_OK && sample(links, type, weight, random, &chosen) != KEEL_OK)
        keel_ctx_record(ctx);
    return chosen;
}
