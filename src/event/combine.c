/* Values go in batches. All of a batch's targets are found first, so that their cache misses
 * overlap, and then each field has a loop of its own. */
#include "event/combine.h"

enum {
    BATCH = 64
};

typedef struct batch {
    unsigned char *targets[BATCH];
    const unsigned char *values[BATCH];
    size_t count;
} batch;

/* Combines the scalar at `offset` of each value. */
typedef void (*scalar_fn)(const batch *work, size_t offset);

/* Through memcpy, as a packed struct's fields need not be aligned. */
#define DEFINE(name, Type, result)                                  \
    static void name(const batch *work, size_t offset)              \
    {                                                               \
        for (size_t i = 0, count = work->count; i < count; i++) {   \
            Type old;                                               \
            Type value;                                             \
            memcpy(&old, work->targets[i] + offset, sizeof old);    \
            memcpy(&value, work->values[i] + offset, sizeof value); \
            old = (Type)(result);                                   \
            memcpy(work->targets[i] + offset, &old, sizeof old);    \
        }                                                           \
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

static void find_elements(batch *work, const keel_entity *keys, const unsigned char *values,
                          size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the key was made from a pointer. */
        work->targets[i] = (unsigned char *)(uintptr_t)keys[i].bits;
        work->values[i] = values + i * size;
        __builtin_prefetch(work->targets[i], 1);
    }
    work->count = count;
}

static void find_components(batch *work, keel_storage *storage, uint64_t tick,
                            const keel_entity *keys, const unsigned char *values, size_t count)
{
    uint32_t rows[BATCH];
    for (size_t i = 0; i < count; i++)
        rows[i] = keel_storage_row(storage, keys[i]);
    unsigned char *column = storage->values;
    size_t size = storage->size;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i] == KEEL_NO_ROW)
            continue;
        work->targets[found] = column + rows[i] * size;
        work->values[found] = values + i * size;
        __builtin_prefetch(work->targets[found++], 1);
    }
    work->count = found;
    for (size_t i = 0; storage->modified.rows && i < count; i++)
        if (rows[i] != KEEL_NO_ROW)
            keel_stamps_set(&storage->modified, rows[i], tick);
}

size_t keel_combine(const keel_accumulation *accumulation, uint64_t tick, const keel_entity *keys,
                    const unsigned char *values, size_t count)
{
    const keel_type *type = accumulation->storage->type;
    size_t missing = 0;
    for (size_t at = 0; at < count; at += BATCH) {
        batch work;
        size_t taken = count - at < BATCH ? count - at : BATCH;
        if (accumulation->in_arrays)
            find_elements(&work, keys + at, values + at * type->size, taken, type->size);
        else
            find_components(&work, accumulation->storage, tick, keys + at, values + at * type->size,
                            taken);
        missing += taken - work.count;
        for (size_t i = 0; i < type->field_count; i++) {
            const keel_field *field = &type->fields[i];
            scalar_fn combine = function_for(field->scalar, accumulation->kind);
            for (size_t k = 0; combine && k < field->count; k++)
                combine(&work, field->offset + k * KEEL_SCALAR_SIZE(field->scalar));
        }
    }
    return missing;
}
