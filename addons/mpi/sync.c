/* Sync points. Nothing here allocates, so running out of memory can be reported like anything else.
 */
#include "addons/mpi/sync.h"

#include <keel/snapshot.h>
#include <stdio.h>
#include <string.h>

enum {
    TYPES_AT_ONCE = 16
};

/* Each rank's say. A sync point finds the minimum of each. */
enum {
    LEAVING_RANK,
    STAYING_RANK,
    FAILED_RANK,
    RANK_WITH_NEW_TYPES,
    SIGNATURE,
    SIGNATURE_INVERTED,
    SAYS
};

typedef struct layout {
    uint64_t hash;
    char name[KEEL_MAX_NAME + 1];
} layout;

void keel_place_sign(keel_place *place, uint64_t word)
{
    uint64_t mixed = (place->signature ^ word) * 0x9e3779b97f4a7c15U;
    place->signature = mixed ^ mixed >> 32;
}

void keel_place_sign_type(keel_place *place, const keel_type *type)
{
    uint64_t hash = 0;
    keel_type_hash(type, &hash);
    keel_place_sign(place, hash);
}

keel_place keel_place_named(const char *kind, const char *name)
{
    keel_place place = {0};
    if (name)
        snprintf(place.name, sizeof place.name, "%s '%.*s'", kind, KEEL_MAX_NAME, name);
    else
        snprintf(place.name, sizeof place.name, "%s", kind);
    for (const char *letter = place.name; *letter; letter++)
        keel_place_sign(&place, (unsigned char)*letter);
    return place;
}

static keel_status broadcast(keel_mpi *mpi, void *bytes, size_t size, int64_t root)
{
    return keel_mpi_called_by_all(
        mpi, MPI_Bcast(bytes, (int)size, MPI_BYTE, (int)root, mpi->communicator));
}

static keel_status find_minima(keel_mpi *mpi, int64_t *says, int count)
{
    return keel_mpi_called_by_all(
        mpi, MPI_Allreduce(MPI_IN_PLACE, says, count, MPI_INT64_T, MPI_MIN, mpi->communicator));
}

static keel_status hear_failure(keel_mpi *mpi, int64_t failed_rank, keel_status status)
{
    keel_failure failure = {0};
    if (failed_rank == mpi->rank)
        keel_failure_save(&failure, status);
    KEEL_TRY(broadcast(mpi, &failure, sizeof failure, failed_rank));
    return keel_error_set(failure.status, "rank %d: %s", (int)failed_rank, failure.message);
}

/* For ranks that have already met. */
static keel_status share_verdict(keel_mpi *mpi, keel_status status)
{
    int64_t failed_rank = status == KEEL_OK ? mpi->ranks : mpi->rank;
    KEEL_TRY(find_minima(mpi, &failed_rank, 1));
    return failed_rank < mpi->ranks ? hear_failure(mpi, failed_rank, status) : KEEL_OK;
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

/* A rank need not have used a type of another's world, but it must know it, with the same layout.
 */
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
    KEEL_TRY(share_verdict(mpi, status));
    for (size_t i = 0; i < count; i++) {
        uint32_t id = keel_type_find(layouts[i].name)->id;
        mpi->common_types[id / 64] |= (uint64_t)1 << id % 64;
    }
    return KEEL_OK;
}

/* ---- Places ---- */

static keel_status compare_places(keel_mpi *mpi, const keel_place *place)
{
    keel_place first = *place;
    KEEL_TRY(broadcast(mpi, &first, sizeof first, 0));
    keel_status status = KEEL_OK;
    if (strcmp(first.name, place->name) != 0)
        status = keel_error_set(KEEL_ERROR_CONFLICT,
                                "it is at %s, but rank 0 is at %s: every rank must take the same "
                                "exchanges in the same order",
                                place->name, first.name);
    else if (first.signature != place->signature)
        status = keel_error_set(KEEL_ERROR_CONFLICT, "%s has other types or options than on rank 0",
                                place->name);
    return share_verdict(mpi, status);
}

keel_status keel_mpi_sync(keel_mpi *mpi, const keel_place *place, keel_status status)
{
    int64_t signature = (int64_t)(place->signature >> 1);
    for (;;) {
        bool has_new_types = next_new_type(mpi, &mpi->types_compared);
        int64_t says[SAYS] = {[LEAVING_RANK] = mpi->ranks,
                              [STAYING_RANK] = mpi->rank,
                              [FAILED_RANK] = status == KEEL_OK ? mpi->ranks : mpi->rank,
                              [RANK_WITH_NEW_TYPES] = has_new_types ? mpi->rank : mpi->ranks,
                              [SIGNATURE] = signature,
                              [SIGNATURE_INVERTED] = -signature};
        KEEL_TRY(find_minima(mpi, says, SAYS));
        if (says[LEAVING_RANK] < mpi->ranks)
            return keel_error_set(KEEL_ERROR_CONFLICT, "rank %d: it has destroyed its link",
                                  (int)says[LEAVING_RANK]);
        if (says[FAILED_RANK] < mpi->ranks)
            return hear_failure(mpi, says[FAILED_RANK], status);
        if (says[RANK_WITH_NEW_TYPES] == mpi->ranks)
            return says[SIGNATURE] == -says[SIGNATURE_INVERTED] ? KEEL_OK
                                                                : compare_places(mpi, place);
        KEEL_TRY(compare_types(mpi, says[RANK_WITH_NEW_TYPES]));
    }
}

keel_status keel_mpi_leave(keel_mpi *mpi)
{
    for (;;) {
        int64_t says[SAYS] = {[LEAVING_RANK] = mpi->rank, [STAYING_RANK] = mpi->ranks};
        KEEL_TRY(find_minima(mpi, says, SAYS));
        if (says[STAYING_RANK] == mpi->ranks)
            return KEEL_OK;
    }
}

keel_status keel_mpi_agree(keel_mpi *mpi, keel_status status)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "agree with the other ranks"));
    keel_place place = keel_place_named("keel_mpi_agree()", NULL);
    return keel_mpi_sync(mpi, &place, status);
}
