/* Migration, in two phases. Entities are first copied to their new ranks. Only once every rank has
 * all its arrivals are the originals despawned; otherwise the arrivals are. */
#include "addons/mpi/exchange.h"
#include "addons/mpi/transfer.h"

#include <keel/entity.h>
#include <keel/snapshot.h>

/* How many global ids this rank has assigned. It is a unique, so that saved files keep it. */
typedef uint64_t keel_global_id_count;
KEEL_UNIQUE(keel_global_id_count);

/* A global id consists of the top bit, the rank that assigned it, and a serial number. */
enum {
    SERIAL_BITS = 41
};
_Static_assert((uint64_t)KEEL_MAX_RANKS << SERIAL_BITS == (uint64_t)1 << 63, "the parts fit");

typedef struct migration {
    keel_exchange exchange;
    keel_mpi_migration_desc desc;
} migration;

static keel_status choose(keel_ctx *ctx, const keel_exchange *exchange, const keel_chunk *chunk)
{
    const keel_mpi_migration_desc *desc = &((const migration *)exchange)->desc;
    for (size_t row = 0; row < chunk->count; row++)
        KEEL_TRY(keel_exchange_choose(ctx, exchange, chunk->entities[row],
                                      desc->rank_of(desc->user, chunk, row)));
    return KEEL_OK;
}

static keel_status assign_id(keel_ctx *ctx, const keel_exchange *exchange, keel_entity entity)
{
    const keel_global_id_count *given = KEEL_GET_UNIQUE(ctx, keel_global_id_count);
    uint64_t serial = given ? *given : 0;
    if (serial >> SERIAL_BITS)
        return keel_exchange_fail(exchange, KEEL_ERROR_LIMIT,
                                  "this rank has assigned all of its 2^%d global ids", SERIAL_BITS);
    KEEL_TRY(KEEL_SET_UNIQUE(ctx, keel_global_id_count, serial + 1));
    uint64_t giver = (uint64_t)exchange->mpi->rank + KEEL_MAX_RANKS;
    return KEEL_SET(ctx, entity, keel_global_id, giver << SERIAL_BITS | serial);
}

static keel_status assign_ids(keel_ctx *ctx, const keel_exchange *exchange)
{
    for (int rank = 0; rank < exchange->mpi->ranks; rank++) {
        const keel_buffer *chosen = &exchange->mpi->peers[rank].chosen;
        const keel_entity *entities = chosen->bytes;
        for (size_t i = 0; i < chosen->size / sizeof *entities; i++)
            if (!KEEL_HAS(ctx, entities[i], keel_global_id))
                KEEL_TRY(assign_id(ctx, exchange, entities[i]));
    }
    return KEEL_OK;
}

typedef struct sink {
    keel_buffer *buffer;
    const keel_allocator *allocator;
} sink;

static keel_status write_to_sink(void *user, const void *bytes, size_t size)
{
    const sink *to = user;
    return keel_buffer_append(to->buffer, to->allocator, bytes, size);
}

static keel_status pack(keel_ctx *ctx, const migration *self)
{
    keel_mpi *mpi = self->exchange.mpi;
    KEEL_TRY(keel_exchange_walk(ctx, &self->exchange, self->desc.view, choose));
    KEEL_TRY(assign_ids(ctx, &self->exchange));
    KEEL_TRY(keel_mpi_note_types(mpi, ctx));
    mpi->peers[mpi->rank].chosen.size = 0;
    for (int rank = 0; rank < mpi->ranks; rank++) {
        keel_peer *peer = &mpi->peers[rank];
        keel_pack_desc leaving = {.entities = peer->chosen.bytes,
                                  .entity_count = peer->chosen.size / sizeof(keel_entity)};
        peer->packed.size = 0;
        if (leaving.entity_count)
            KEEL_TRY(keel_entity_pack(ctx, &leaving, write_to_sink,
                                      &(sink){&peer->packed, &mpi->allocator}));
        mpi->sending[rank] = (keel_amount){leaving.entity_count, peer->packed.size};
        peer->outgoing = (keel_byte_span){peer->packed.bytes, peer->packed.size};
    }
    return KEEL_OK;
}

/* Reserves memory for the arrivals, and for despawning either the originals or, after a failure,
 * the arrivals. */
static keel_status make_room(keel_ctx *ctx, keel_mpi *mpi)
{
    uint64_t leaving = 0, arriving = 0;
    for (int rank = 0; rank < mpi->ranks; rank++) {
        keel_peer *peer = &mpi->peers[rank];
        keel_amount amount = mpi->receiving[rank];
        KEEL_TRY(keel_buffer_reserve(&peer->arrived, &mpi->allocator, amount.bytes, 1));
        peer->incoming = (keel_byte_span){peer->arrived.bytes, (size_t)amount.bytes};
        leaving += mpi->sending[rank].entities;
        arriving += amount.entities;
    }
    mpi->arrivals.size = 0;
    KEEL_TRY(keel_buffer_reserve(&mpi->arrivals, &mpi->allocator, arriving, sizeof(keel_entity)));
    return keel_entity_reserve_despawns(ctx, (size_t)(leaving > arriving ? leaving : arriving));
}

static keel_status unpack(keel_ctx *ctx, keel_mpi *mpi)
{
    for (int rank = 0; rank < mpi->ranks; rank++) {
        size_t size = (size_t)mpi->receiving[rank].bytes;
        if (!size)
            continue;
        keel_unpacked arrivals;
        KEEL_TRY(keel_entity_unpack(ctx, mpi->peers[rank].arrived.bytes, size, NULL, &arrivals));
        KEEL_TRY(keel_buffer_append(&mpi->arrivals, &mpi->allocator, arrivals.entities,
                                    arrivals.count * sizeof(keel_entity)));
    }
    return KEEL_OK;
}

/* This cannot fail, as make_room() reserved the despawns. An entity may already have died with one
 * that it is linked to. */
static void despawn_all(keel_ctx *ctx, const keel_buffer *list)
{
    const keel_entity *entities = list->bytes;
    for (size_t i = list->size / sizeof *entities; i-- > 0;)
        if (keel_entity_is_alive(ctx, entities[i]))
            keel_entity_despawn(ctx, entities[i]);
}

static keel_status migrate(keel_ctx *ctx, const keel_exchange *exchange)
{
    keel_mpi *mpi = exchange->mpi;
    KEEL_TRY(keel_mpi_sync(mpi, &exchange->point, pack(ctx, (const migration *)exchange)));
    KEEL_TRY(keel_mpi_share_amounts(mpi));
    KEEL_TRY(keel_mpi_sync(mpi, &exchange->point, make_room(ctx, mpi)));
    KEEL_TRY(keel_mpi_transfer(mpi));
    keel_status status = keel_mpi_sync(mpi, &exchange->point, unpack(ctx, mpi));
    if (status != KEEL_OK)
        despawn_all(ctx, &mpi->arrivals);
    for (int rank = 0; status == KEEL_OK && rank < mpi->ranks; rank++)
        despawn_all(ctx, &mpi->peers[rank].chosen);
    return status;
}

static keel_status add(keel_mpi *mpi, keel_workload *workload, const char *name,
                       const keel_mpi_migration_desc *desc)
{
    KEEL_TRY(keel_exchange_check(mpi, workload));
    migration self = {
        .exchange = {.mpi = mpi, keel_mpi_sync_point_named("migration", name), migrate}};
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_mpi_migration_desc, user, &self.desc, desc));
    if (!self.desc.view || !self.desc.rank_of)
        return keel_exchange_fail(&self.exchange, KEEL_ERROR_ARGUMENT,
                                  "it needs a view and rank_of");
    self.desc.view = keel_view_register(self.desc.view);
    if (!self.desc.view)
        return keel_error_status();
    keel_use uses[2];
    return keel_exchange_add(workload, name, &self.exchange, sizeof self,
                             (keel_system_desc){.view = self.desc.view, .exclusive = true}, uses,
                             0);
}

keel_status keel_mpi_add_migration(keel_mpi *mpi, keel_workload *workload, const char *name,
                                   const keel_mpi_migration_desc *desc)
{
    return keel_workload_set_error(workload, add(mpi, workload, name, desc));
}
