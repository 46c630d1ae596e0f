/* Sync points. They do not allocate, so they can also report that memory ran out. */
#include "addons/mpi/sync.h"

#include <keel/snapshot.h>
#include <stdio.h>
#include <string.h>

enum {
    TYPES_AT_ONCE = 16
};

/* The values that each rank contributes to a sync point, which finds the minimum of each over all
 * ranks. A value that names a rank is the number of ranks where it does not apply. The inverted
 * signature gives the maximum signature. */
enum {
    LEAVING_RANK,
    STAYING_RANK,
    FAILED_RANK,
    RANK_WITH_NEW_TYPES,
    SIGNATURE,
    SIGNATURE_INVERTED,
    VALUE_COUNT
};

typedef struct layout {
    uint64_t hash;
    char name[KEEL_MAX_NAME + 1];
} layout;

void keel_mpi_sync_point_hash(keel_mpi_sync_point *point, uint64_t word)
{
    uint64_t mixed = (point->signature ^ word) * 0x9e3779b97f4a7c15U;
    point->signature = mixed ^ mixed >> 32;
}

void keel_mpi_sync_point_hash_type(keel_mpi_sync_point *point, const keel_type *type)
{
    uint64_t hash = 0;
    keel_type_hash(type, &hash);
    keel_mpi_sync_point_hash(point, hash);
}

keel_mpi_sync_point keel_mpi_sync_point_named(const char *kind, const char *name)
{
    keel_mpi_sync_point point = {0};
    if (name)
        snprintf(point.name, sizeof point.name, "%s '%.*s'", kind, KEEL_MAX_NAME, name);
    else
        snprintf(point.name, sizeof point.name, "%s", kind);
    for (const char *letter = point.name; *letter; letter++)
        keel_mpi_sync_point_hash(&point, (unsigned char)*letter);
    return point;
}

static keel_status broadcast(keel_mpi *mpi, void *bytes, size_t size, int64_t root)
{
    return keel_mpi_collective(mpi,
                               MPI_Bcast(bytes, (int)size, MPI_BYTE, (int)root, mpi->communicator));
}

static keel_status find_minima(keel_mpi *mpi, int64_t *values, int count)
{
    return keel_mpi_collective(
        mpi, MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, mpi->communicator));
}

static keel_status broadcast_failure(keel_mpi *mpi, int64_t failed_rank, keel_status status)
{
    keel_failure failure = {0};
    if (failed_rank == mpi->rank)
        keel_failure_save(&failure, status);
    KEEL_TRY(broadcast(mpi, &failure, sizeof failure, failed_rank));
    return keel_error_set(failure.status, "rank %d: %s", (int)failed_rank, failure.message);
}

/* Gives every rank the failure of the lowest rank that has one. All ranks must be inside the same
 * sync point. */
static keel_status share_status(keel_mpi *mpi, keel_status status)
{
    int64_t failed_rank = status == KEEL_OK ? mpi->ranks : mpi->rank;
    KEEL_TRY(find_minima(mpi, &failed_rank, 1));
    return failed_rank < mpi->ranks ? broadcast_failure(mpi, failed_rank, status) : KEEL_OK;
}

/* ---- Types ---- */

keel_status keel_mpi_note_types(keel_mpi *mpi, keel_ctx *ctx)
{
    size_t count = keel_world_list_types(ctx, NULL, 0);
    if (count * sizeof(const keel_type *) == mpi->types.size)
        return KEEL_OK;
    mpi->types.size = mpi->types_compared = 0;
    KEEL_TRY(keel_buffer_reserve(&mpi->types, &mpi->allocator, count, sizeof(const keel_type *)));
    if (keel_world_list_types(ctx, mpi->types.bytes, count) != count)
        return keel_ctx_status(ctx);
    mpi->types.size = count * sizeof(const keel_type *);
    return KEEL_OK;
}

/* The first type from `*index` on that is still to be compared, or null. */
static const keel_type *next_new_type(const keel_mpi *mpi, size_t *index)
{
    const keel_type *const *types = mpi->types.bytes;
    for (; *index < mpi->types.size / sizeof(const keel_type *); ++*index) {
        const keel_type *type = types[*index];
        if (!(type->flags & KEEL_TYPE_LOCAL) &&
            !(mpi->common_types[type->id / 64] >> type->id % 64 & 1))
            return type;
    }
    return NULL;
}

static keel_status check_layout(const layout *theirs, int64_t owner)
{
    const keel_type *type = keel_type_find(theirs->name);
    if (!type)
        return keel_error_set(KEEL_ERROR_TYPE,
                              "the world of rank %d has the type '%s', which is not registered "
                              "here: run the same program on every rank",
                              (int)owner, theirs->name);
    uint64_t hash;
    KEEL_TRY(keel_type_hash(type, &hash));
    if (hash != theirs->hash || (type->flags & KEEL_TYPE_LOCAL))
        return keel_error_set(
            KEEL_ERROR_TYPE, "the type '%s' is not as on rank %d: run the same build on every rank",
            theirs->name, (int)owner);
    return KEEL_OK;
}

/* Compares some types of rank `owner` on all ranks. A rank need not have used such a type, but must
 * have it registered with the same layout. */
static keel_status compare_types(keel_mpi *mpi, int64_t owner)
{
    layout layouts[TYPES_AT_ONCE] = {0};
    size_t index = mpi->types_compared;
    for (size_t i = 0; owner == mpi->rank && i < TYPES_AT_ONCE; i++, index++) {
        const keel_type *type = next_new_type(mpi, &index);
        if (!type)
            break;
        keel_type_hash(type, &layouts[i].hash);
        snprintf(layouts[i].name, sizeof layouts[i].name, "%s", type->name);
    }
    KEEL_TRY(broadcast(mpi, layouts, sizeof layouts, owner));

    size_t count = 0;
    keel_status status = KEEL_OK;
    while (status == KEEL_OK && count < TYPES_AT_ONCE && layouts[count].name[0])
        status = check_layout(&layouts[count++], owner);
    KEEL_TRY(share_status(mpi, status));
    for (size_t i = 0; i < count; i++) {
        uint32_t id = keel_type_find(layouts[i].name)->id;
        mpi->common_types[id / 64] |= (uint64_t)1 << id % 64;
    }
    return KEEL_OK;
}

/* ---- Sync points ---- */

static keel_status compare_sync_points(keel_mpi *mpi, const keel_mpi_sync_point *point)
{
    keel_mpi_sync_point first = *point;
    KEEL_TRY(broadcast(mpi, &first, sizeof first, 0));
    keel_status status = KEEL_OK;
    if (strcmp(first.name, point->name) != 0)
        status = keel_error_set(KEEL_ERROR_CONFLICT,
                                "it is at %s, but rank 0 is at %s: every rank must take the same "
                                "exchanges in the same order",
                                point->name, first.name);
    else if (first.signature != point->signature)
        status = keel_error_set(KEEL_ERROR_CONFLICT, "%s has other types or options than on rank 0",
                                point->name);
    return share_status(mpi, status);
}

keel_status keel_mpi_sync(keel_mpi *mpi, const keel_mpi_sync_point *point, keel_status status)
{
    int64_t signature = (int64_t)(point->signature >> 1);
    for (;;) {
        bool has_new_types = next_new_type(mpi, &mpi->types_compared);
        int64_t values[VALUE_COUNT] = {[LEAVING_RANK] = mpi->ranks,
                                       [STAYING_RANK] = mpi->rank,
                                       [FAILED_RANK] = status == KEEL_OK ? mpi->ranks : mpi->rank,
                                       [RANK_WITH_NEW_TYPES] =
                                           has_new_types ? mpi->rank : mpi->ranks,
                                       [SIGNATURE] = signature,
                                       [SIGNATURE_INVERTED] = -signature};
        KEEL_TRY(find_minima(mpi, values, VALUE_COUNT));
        if (values[LEAVING_RANK] < mpi->ranks)
            return keel_error_set(KEEL_ERROR_CONFLICT, "rank %d: it has destroyed its connection",
                                  (int)values[LEAVING_RANK]);
        if (values[FAILED_RANK] < mpi->ranks)
            return broadcast_failure(mpi, values[FAILED_RANK], status);
        if (values[RANK_WITH_NEW_TYPES] == mpi->ranks)
            return values[SIGNATURE] == -values[SIGNATURE_INVERTED]
                       ? KEEL_OK
                       : compare_sync_points(mpi, point);
        KEEL_TRY(compare_types(mpi, values[RANK_WITH_NEW_TYPES]));
    }
}

keel_status keel_mpi_leave(keel_mpi *mpi)
{
    for (;;) {
        int64_t values[VALUE_COUNT] = {[LEAVING_RANK] = mpi->rank, [STAYING_RANK] = mpi->ranks};
        KEEL_TRY(find_minima(mpi, values, VALUE_COUNT));
        if (values[STAYING_RANK] == mpi->ranks)
            return KEEL_OK;
    }
}

keel_status keel_mpi_agree(keel_mpi *mpi, keel_status status)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "agree with the other ranks"));
    keel_mpi_sync_point point = keel_mpi_sync_point_named("keel_mpi_agree()", NULL);
    return keel_mpi_sync(mpi, &point, status);
}
