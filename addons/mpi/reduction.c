/* Reductions. MPI may group a sum as it likes, so every rank gets all the parts and folds them
 * itself, in rank order. */
#include "addons/mpi/exchange.h"

#include <keel/entity.h>
#include <string.h>

typedef struct reduction {
    keel_exchange exchange;
    keel_mpi_reduction_desc desc;
} reduction;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ADD_AS(Type)                     \
    do {                                 \
        Type sum, term;                  \
        memcpy(&sum, total, sizeof sum); \
        memcpy(&term, part, sizeof sum); \
        sum = (Type)(sum + term);        \
        memcpy(total, &sum, sizeof sum); \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Signed numbers add as unsigned ones, and so wrap. */
static void add_number(keel_scalar scalar, void *total, const void *part)
{
    if (scalar == KEEL_SCALAR_F64)
        ADD_AS(double);
    else if (scalar == KEEL_SCALAR_F32)
        ADD_AS(float);
    else if (KEEL_SCALAR_SIZE(scalar) == sizeof(uint64_t))
        ADD_AS(uint64_t);
    else if (KEEL_SCALAR_SIZE(scalar) == sizeof(uint32_t))
        ADD_AS(uint32_t);
    else if (KEEL_SCALAR_SIZE(scalar) == sizeof(uint16_t))
        ADD_AS(uint16_t);
    else
        ADD_AS(uint8_t);
}

static void add_fields(const keel_type *type, unsigned char *total, const unsigned char *part)
{
    for (const keel_field *field = type->fields; field < type->fields + type->field_count; field++)
        for (size_t i = 0; i < field->count; i++) {
            size_t offset = field->offset + i * KEEL_SCALAR_SIZE(field->scalar);
            add_number(field->scalar, total + offset, part + offset);
        }
}

static bool is_all_numbers(const keel_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].scalar == KEEL_SCALAR_BOOL ||
            type->fields[i].scalar == KEEL_SCALAR_CHAR)
            return false;
    return type->field_count > 0;
}

static keel_status describe(reduction *self, const keel_mpi_reduction_desc *desc)
{
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_mpi_reduction_desc, user, &self->desc, desc));
    const keel_type *type = keel_exchange_plain_type(&self->exchange, self->desc.type);
    if (!type)
        return keel_error_status();
    if (!self->desc.combine && !is_all_numbers(type))
        return keel_exchange_fail(&self->exchange, KEEL_ERROR_TYPE,
                                  "'%s' is not all numbers, so it needs a combine function",
                                  type->name);
    self->desc.type = type;
    keel_mpi_sync_point_hash_type(&self->exchange.point, type);
    keel_mpi_sync_point_hash(&self->exchange.point, self->desc.combine != NULL);
    keel_mpi *mpi = self->exchange.mpi;
    return keel_buffer_reserve(&mpi->parts, &mpi->allocator, (uint64_t)mpi->ranks, type->size);
}

static keel_status fold(const reduction *self, void *value, keel_status status)
{
    keel_mpi *mpi = self->exchange.mpi;
    if (status != KEEL_OK)
        return keel_mpi_sync(mpi, &self->exchange.point, status);
    KEEL_TRY(keel_mpi_sync(mpi, &self->exchange.point, KEEL_OK));
    size_t size = self->desc.type->size;
    unsigned char *parts = mpi->parts.bytes;
    KEEL_TRY(keel_mpi_collective(mpi, MPI_Allgather(value, (int)size, MPI_BYTE, parts, (int)size,
                                                    MPI_BYTE, mpi->communicator)));
    for (size_t rank = 1; rank < (size_t)mpi->ranks; rank++)
        if (self->desc.combine)
            self->desc.combine(self->desc.user, parts, parts + rank * size);
        else
            add_fields(self->desc.type, parts, parts + rank * size);
    memcpy(value, parts, size);
    return KEEL_OK;
}

keel_status keel_mpi_reduce(keel_mpi *mpi, const keel_mpi_reduction_desc *desc, void *value)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "reduce a value"));
    reduction self = {
        .exchange = {.mpi = mpi, keel_mpi_sync_point_named("keel_mpi_reduce()", NULL)}};
    if (!value)
        return keel_mpi_sync(
            mpi, &self.exchange.point,
            keel_exchange_fail(&self.exchange, KEEL_ERROR_ARGUMENT, "the value is null"));
    mpi->activity = KEEL_ACTIVITY_OTHER;
    keel_status status = fold(&self, value, describe(&self, desc));
    mpi->activity = KEEL_ACTIVITY_NONE;
    return status;
}

static keel_status reduce_in_place(keel_ctx *ctx, const keel_exchange *exchange)
{
    const reduction *self = (const reduction *)exchange;
    void *value = keel_component_get_mutable(ctx, KEEL_NO_ENTITY, self->desc.type);
    return value ? fold(self, value, KEEL_OK)
                 : keel_mpi_sync(exchange->mpi, &exchange->point, keel_error_status());
}

static keel_status add(keel_mpi *mpi, keel_workload *workload, const char *name,
                       const keel_mpi_reduction_desc *desc)
{
    KEEL_TRY(keel_exchange_check(mpi, workload));
    reduction self = {
        .exchange = {.mpi = mpi, keel_mpi_sync_point_named("reduction", name), reduce_in_place}};
    KEEL_TRY(describe(&self, desc));
    const keel_type *type = self.desc.type;
    if (type->role != KEEL_ROLE_REDUCTION && type->role != KEEL_ROLE_UNIQUE)
        return keel_exchange_fail(&self.exchange, KEEL_ERROR_TYPE,
                                  "'%s' is neither a reduction nor a unique", type->name);
    keel_use uses[3] = {{.kind = KEEL_USE_WRITE, .type = type}};
    return keel_exchange_add(workload, name, &self.exchange, sizeof self, (keel_system_desc){0},
                             uses, 1);
}

keel_status keel_mpi_add_reduction(keel_mpi *mpi, keel_workload *workload, const char *name,
                                   const keel_mpi_reduction_desc *desc)
{
    return keel_workload_set_error(workload, add(mpi, workload, name, desc));
}
