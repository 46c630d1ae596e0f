/* Combining accumulated values into their targets, in batches. Each stage of finding the targets is
 * a short loop over a whole batch, so that its cache misses overlap. Each field is then combined in
 * a loop of its own. */
#include "event/combine.h"

enum {
    BATCH = 256
};

/* Combines one scalar field of each value. Values are `size` bytes apart. Skips null targets. */
typedef void (*scalar_fn)(unsigned char *const *targets, const unsigned char *values, size_t count,
                          size_t offset, size_t size);

/* Fields are read and written with memcpy, as those of a packed struct need not be aligned. */
#define DEFINE(name, Type, result)                                                             \
    static void name(unsigned char *const *targets, const unsigned char *values, size_t count, \
                     size_t offset, size_t size)                                               \
    {                                                                                          \
        for (size_t i = 0; i < count; i++, values += size) {                                   \
            unsigned char *target = targets[i];                                                \
            if (!target)                                                                       \
                continue;                                                                      \
            Type old;                                                                          \
            Type value;                                                                        \
            memcpy(&old, target + offset, sizeof old);                                         \
            memcpy(&value, values + offset, sizeof value);                                     \
            old = (Type)(result);                                                              \
            memcpy(target + offset, &old, sizeof old);                                         \
        }                                                                                      \
    }

/* Signed sums use the unsigned type, which wraps. */
#define DEFINE_ALL(name, Type, Sum)                     \
    DEFINE(sum_##name, Sum, old + value)                \
    DEFINE(min_##name, Type, value < old ? value : old) \
    DEFINE(max_##name, Type, value > old ? value : old)

#define EACH_SCALAR(X)         \
    X(I8, int8_t, uint8_t)     \
    X(I16, int16_t, uint16_t)  \
    X(I32, int32_t, uint32_t)  \
    X(I64, int64_t, uint64_t)  \
    X(U8, uint8_t, uint8_t)    \
    X(U16, uint16_t, uint16_t) \
    X(U32, uint32_t, uint32_t) \
    X(U64, uint64_t, uint64_t) \
    X(F32, float, float)       \
    X(F64, double, double)

EACH_SCALAR(DEFINE_ALL)

#define CASE(name, Type, Sum) \
    case KEEL_SCALAR_##name:  \
        return kind == KEEL_USE_SUM ? sum_##name : kind == KEEL_USE_MIN ? min_##name : max_##name;

static scalar_fn function_for(keel_scalar scalar, keel_use_kind kind)
{
    switch (scalar) {
        EACH_SCALAR(CASE)
    default:
        return NULL;
    }
}

static void find_elements(const keel_entity *keys, size_t count, unsigned char **targets)
{
    for (size_t i = 0; i < count; i++)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the key was made from a pointer. */
        targets[i] = (unsigned char *)(uintptr_t)keys[i].bits;
}

/* Returns false unless all the entities are in the storage's streak: its first rows, which hold
 * consecutive handles. */
static bool find_rows_in_streak(const keel_storage *storage, const keel_entity *keys, size_t count,
                                uint32_t *restrict rows)
{
    uint64_t start = storage->streak_start, streak = storage->streak, outside = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(keys[i].bits - start);
        outside |= keys[i].bits - start >= streak;
    }
    return !outside;
}

static void find_rows(const keel_storage *storage, const keel_entity *keys, size_t count,
                      uint32_t *restrict rows)
{
    for (size_t i = 0; i < count; i++)
        rows[i] = keel_storage_row_of_live(storage, keys[i]);
    for (size_t i = 0; i < count; i++)
        if (rows[i] != KEEL_NO_ROW && storage->entities[rows[i]].bits != keys[i].bits)
            rows[i] = KEEL_NO_ROW;
}

/* Finds the entities' components and flags them as modified. Returns how many are missing. */
static size_t find_components(keel_storage *storage, uint64_t tick, const keel_entity *keys,
                              size_t count, unsigned char **restrict targets)
{
    uint32_t rows[BATCH];
    if (!find_rows_in_streak(storage, keys, count, rows))
        find_rows(storage, keys, count, rows);
    unsigned char *column = storage->values;
    size_t size = storage->size;
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        missing += rows[i] == KEEL_NO_ROW;
        targets[i] = rows[i] == KEEL_NO_ROW ? NULL : column + rows[i] * size;
    }
    for (size_t i = 0; storage->modified.rows && i < count; i++)
        if (rows[i] != KEEL_NO_ROW)
            keel_stamps_set(&storage->modified, rows[i], tick);
    return missing;
}

size_t keel_combine(const keel_accumulation *accumulation, uint64_t tick, const keel_entity *keys,
                    const unsigned char *values, size_t count)
{
    const keel_type *type = accumulation->storage->type;
    size_t missing = 0;
    for (size_t at = 0; at < count; at += BATCH) {
        unsigned char *targets[BATCH];
        size_t taken = count - at < BATCH ? count - at : BATCH;
        if (accumulation->in_arrays)
            find_elements(keys + at, taken, targets);
        else
            missing += find_components(accumulation->storage, tick, keys + at, taken, targets);
        for (size_t i = 0; i < type->field_count; i++) {
            const keel_field *field = &type->fields[i];
            scalar_fn combine = function_for(field->scalar, accumulation->kind);
            for (size_t k = 0; combine && k < field->count; k++)
                combine(targets, values + at * type->size, taken,
                        field->offset + k * KEEL_SCALAR_SIZE(field->scalar), type->size);
        }
    }
    return missing;
}
