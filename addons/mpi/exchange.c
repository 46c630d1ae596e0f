/* Exchanges as systems, and keel_mpi_run(), which gives every rank the same failure. */
#include "addons/mpi/exchange.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Every exchange writes this resource. So exchanges run in their order, and when a failure keeps
 * one from running, the later ones do not run either. */
#define RESOURCE "MPI"

keel_status keel_exchange_check(const keel_mpi *mpi, const keel_workload *workload)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "add an exchange"));
    if (!workload || keel_workload_world(workload) != mpi->world)
        return keel_error_set(KEEL_ERROR_ARGUMENT, "the workload is %s",
                              workload ? "not of the world in keel_mpi_desc.world" : "null");
    return KEEL_OK;
}

keel_mpi_entity_text keel_mpi_entity_text_of(keel_ctx *ctx, keel_entity entity)
{
    const char *name = keel_entity_name(ctx, entity);
    keel_mpi_entity_text described;
    snprintf(described.text, sizeof described.text, name ? "entity %u '%s'" : "entity %u%s",
             (uint32_t)entity.bits, name ? name : "");
    return described;
}

keel_status keel_exchange_fail(const keel_exchange *exchange, keel_status status,
                               const char *format, ...)
{
    keel_failure failure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);
    return keel_error_set(status, "%s: %s", exchange->point.name, failure.message);
}

static void run_exchange(keel_ctx *ctx)
{
    const keel_exchange *exchange = keel_ctx_user(ctx);
    keel_mpi *mpi = exchange->mpi;
    if (mpi->activity != KEEL_ACTIVITY_RUN) {
        keel_ctx_fail(ctx, mpi->activity == KEEL_ACTIVITY_DESTROYED
                               ? "its connection has been destroyed"
                               : "a workload with exchanges runs through keel_mpi_run()");
        return;
    }
    keel_status status = exchange->run(ctx, exchange);
    if (status != KEEL_OK) {
        keel_failure_save(&mpi->agreed, status);
        keel_ctx_fail(ctx, "%s", mpi->agreed.message);
    }
}

static void release_exchange(void *user)
{
    keel_exchange *exchange = user;
    keel_mpi *mpi = exchange->mpi;
    if (exchange->end)
        exchange->end(exchange);
    keel_mpi_release(&mpi->allocator, exchange, exchange->size);
    keel_mpi_drop_reference(mpi);
}

keel_status keel_exchange_add(keel_workload *workload, const char *name,
                              const keel_exchange *exchange, size_t size, keel_system_desc desc,
                              keel_use *uses, size_t use_count)
{
    keel_exchange *copy = keel_mpi_allocate(&exchange->mpi->allocator, size);
    if (!copy) {
        if (exchange->end)
            exchange->end(exchange);
        return KEEL_ERROR_MEMORY;
    }
    memcpy(copy, exchange, size);
    copy->mpi->references++;
    copy->size = size;
    uses[use_count] = KEEL_WRITES_RESOURCE(RESOURCE);
    uses[use_count + 1] = (keel_use){0};
    desc.user = copy;
    desc.cleanup = release_exchange;
    desc.uses = uses;
    desc.main_thread = true;
    return keel_system_add(workload, name, run_exchange, &desc);
}

const keel_type *keel_exchange_plain_type(const keel_exchange *exchange, const keel_type *type)
{
    type = keel_type_register(type);
    if (!type) {
        keel_exchange_fail(exchange, keel_error_status(), "%s", keel_error_message());
        return NULL;
    }
    const char *fault = NULL;
    if (!type->size)
        fault = "is a tag, with no value to send";
    else if (type->flags & KEEL_TYPE_LOCAL)
        fault = "is local to one process";
    else if (type->hooks->move)
        fault = "has a move hook, so it cannot be sent as bytes";
    else if (!type->field_count && !(type->flags & KEEL_TYPE_PLAIN))
        fault = "needs fields or KEEL_TYPE_PLAIN to be sent as bytes";
    bool holds_handle = type->flags & KEEL_TYPE_HOLDS_ENTITIES;
    for (size_t i = 0; i < type->field_count; i++)
        holds_handle = holds_handle || type->fields[i].scalar == KEEL_SCALAR_ENTITY;
    if (holds_handle)
        fault = "holds a handle, which means nothing on another rank: use a keel_global_id";
    if (fault)
        keel_exchange_fail(exchange, KEEL_ERROR_TYPE, "'%s' %s", type->name, fault);
    return fault ? NULL : type;
}

keel_status keel_exchange_walk(keel_ctx *ctx, const keel_exchange *exchange, const keel_view *view,
                               keel_status (*choose)(keel_ctx *ctx, const keel_exchange *exchange,
                                                     const keel_chunk *chunk))
{
    for (int rank = 0; rank < exchange->mpi->ranks; rank++)
        exchange->mpi->peers[rank].chosen.size = 0;
    size_t chunk_size = keel_view_chunk_size(view);
    keel_loop *loop = keel_loop_begin(ctx, view);
    for (keel_chunk_list list; (list = keel_loop_next(loop)).count;)
        for (size_t i = 0; i < list.count; i++) {
            const keel_chunk *chunk = (const void *)((const char *)list.chunks + i * chunk_size);
            keel_status status =
                chunk->entities && chunk->entities[0].bits
                    ? choose(ctx, exchange, chunk)
                    : keel_exchange_fail(exchange, KEEL_ERROR_ARGUMENT,
                                         "its view has no component, so it has no entities");
            if (status != KEEL_OK) {
                keel_loop_end(loop, list.count - 1 - i, 0);
                return status;
            }
        }
    return keel_ctx_status(ctx);
}

keel_status keel_exchange_choose(keel_ctx *ctx, const keel_exchange *exchange, keel_entity entity,
                                 int rank)
{
    keel_mpi *mpi = exchange->mpi;
    if (rank < 0 || rank >= mpi->ranks)
        return keel_exchange_fail(exchange, KEEL_ERROR_ARGUMENT,
                                  "%s is meant for rank %d, but the ranks are 0 to %d",
                                  keel_mpi_entity_text_of(ctx, entity).text, rank, mpi->ranks - 1);
    keel_buffer *chosen = &mpi->peers[rank].chosen;
    size_t count = chosen->size / sizeof entity;
    if (count && ((const keel_entity *)chosen->bytes)[count - 1].bits == entity.bits)
        return KEEL_OK;
    return keel_buffer_append(chosen, &mpi->allocator, &entity, sizeof entity);
}

static keel_status get_ready(keel_mpi *mpi, keel_workload *workload)
{
    KEEL_TRY(keel_exchange_check(mpi, workload));
    KEEL_TRY(keel_workload_prepare(workload));
    return keel_mpi_note_types(mpi, mpi->world);
}

keel_status keel_mpi_run(keel_mpi *mpi, keel_workload *workload)
{
    KEEL_TRY(keel_mpi_check_idle(mpi, "run a workload"));
    mpi->agreed.status = KEEL_OK;
    keel_status status = get_ready(mpi, workload);
    if (status == KEEL_OK) {
        mpi->activity = KEEL_ACTIVITY_RUN;
        status = keel_workload_run(workload);
        mpi->activity = KEEL_ACTIVITY_NONE;
    }
    /* An exchange failed. Its sync point was the last of this run on every rank, even on a rank
     * that had already reached the end. */
    if (mpi->agreed.status != KEEL_OK)
        return keel_failure_raise(&mpi->agreed);
    keel_mpi_sync_point end = keel_mpi_sync_point_named("the end of the run", NULL);
    return keel_mpi_sync(mpi, &end, status);
}
