/* Creating and destroying a connection. */
#include "addons/mpi/connection.h"

#include "addons/mpi/sync.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGEST_DESCRIPTOR = 4096
};

static bool is_mpi_up(void)
{
    int initialised = 0, finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised && !finalised;
}

static keel_status refuse_thread(void)
{
    return keel_error_set(KEEL_ERROR_THREAD, "only the thread that initialised MPI may use it, "
                                             "unless it asked for MPI_THREAD_SERIALIZED");
}

static keel_status check_caller(const keel_mpi *mpi, const char *action)
{
    if (mpi->activity != KEEL_ACTIVITY_NONE)
        return keel_error_set(KEEL_ERROR_BUSY,
                              "cannot %s inside a run or a callback of the connection", action);
    return mpi->any_thread || pthread_equal(mpi->thread, pthread_self()) ? KEEL_OK
                                                                         : refuse_thread();
}

keel_status keel_mpi_check_idle(const keel_mpi *mpi, const char *action)
{
    if (!mpi)
        return keel_error_set(KEEL_ERROR_ARGUMENT, "cannot %s: the connection is null", action);
    KEEL_TRY(check_caller(mpi, action));
    return is_mpi_up()
               ? KEEL_OK
               : keel_error_set(KEEL_ERROR_ARGUMENT, "cannot %s after MPI_Finalize()", action);
}

keel_status keel_mpi_status(int code)
{
    if (code == MPI_SUCCESS)
        return KEEL_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return keel_error_set(KEEL_ERROR_IO, "MPI failed: %s", text);
}

keel_status keel_mpi_collective(keel_mpi *mpi, int code)
{
    mpi->traffic.collectives++;
    return keel_mpi_status(code);
}

keel_status keel_mpi_read_desc(void *ours, size_t size, size_t first_size, const void *theirs,
                               const char *what)
{
    memset(ours, 0, size);
    if (!theirs)
        return KEEL_OK;
    size_t given;
    memcpy(&given, theirs, sizeof given);
    given = given ? given : first_size;
    if (given < first_size || given > LARGEST_DESCRIPTOR)
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "%s has struct_size %zu: set it to sizeof(%s), or 0", what, given,
                              what);
    for (size_t i = size; i < given; i++)
        if (((const unsigned char *)theirs)[i])
            return keel_error_set(KEEL_ERROR_ARGUMENT,
                                  "%s sets a field of a later release of Keel: upgrade the library",
                                  what);
    memcpy(ours, theirs, given < size ? given : size);
    return KEEL_OK;
}

void keel_failure_save(keel_failure *failure, keel_status status)
{
    failure->status = status;
    snprintf(failure->message, sizeof failure->message, "%s", keel_error_message());
}

keel_status keel_failure_raise(const keel_failure *failure)
{
    return keel_error_set(failure->status, "%s", failure->message);
}

/* The checks that must pass before this rank can tell the others of any failure. */
static keel_status check_communicator(MPI_Comm communicator, bool *any_thread)
{
    if (!is_mpi_up())
        return keel_error_set(KEEL_ERROR_ARGUMENT,
                              "a connection needs MPI running: call MPI_Init_thread() first");
    int level, is_main, is_inter;
    KEEL_TRY(keel_mpi_status(MPI_Query_thread(&level)));
    KEEL_TRY(keel_mpi_status(MPI_Is_thread_main(&is_main)));
    *any_thread = level >= MPI_THREAD_SERIALIZED;
    if (!*any_thread && !is_main)
        return refuse_thread();
    if (communicator == MPI_COMM_NULL)
        return keel_error_set(KEEL_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    KEEL_TRY(keel_mpi_status(MPI_Comm_test_inter(communicator, &is_inter)));
    return is_inter
               ? keel_error_set(KEEL_ERROR_ARGUMENT, "a connection cannot use an intercommunicator")
               : KEEL_OK;
}

/* The connection and its arrays are one block, in order of decreasing alignment. */
static size_t block_size(const keel_mpi *mpi)
{
    return sizeof *mpi + (size_t)mpi->ranks * (sizeof(keel_peer) + 2 * sizeof(keel_amount) +
                                               2 * sizeof(MPI_Request) + sizeof(int));
}

static keel_status configure(keel_mpi *draft, const keel_mpi_desc *desc, keel_mpi **block)
{
    keel_mpi_desc own;
    KEEL_TRY(KEEL_MPI_READ_DESC(keel_mpi_desc, message_limit, &own, desc));
    int level;
    KEEL_TRY(keel_mpi_status(MPI_Query_thread(&level)));
    if (level < MPI_THREAD_FUNNELED)
        return keel_error_set(KEEL_ERROR_THREAD,
                              "MPI was initialised for a process with one thread, but Keel starts "
                              "more: call MPI_Init_thread() with MPI_THREAD_FUNNELED");
    if (draft->ranks > KEEL_MAX_RANKS)
        return keel_error_set(KEEL_ERROR_LIMIT, "a connection joins at most %d ranks",
                              KEEL_MAX_RANKS);
    if (own.message_limit > KEEL_MAX_MESSAGE)
        return keel_error_set(KEEL_ERROR_LIMIT, "keel_mpi_desc.message_limit is at most %d",
                              KEEL_MAX_MESSAGE);
    draft->allocator = keel_mpi_allocator(own.allocator);
    if (!draft->allocator.allocate || !draft->allocator.release)
        return keel_error_set(KEEL_ERROR_ARGUMENT, "an allocator needs allocate and release");
    draft->world = own.world;
    draft->message_limit = own.message_limit ? own.message_limit : KEEL_MAX_MESSAGE;
    *block = keel_mpi_allocate(&draft->allocator, block_size(draft));
    return *block ? KEEL_OK : KEEL_ERROR_MEMORY;
}

/* `draft` is on the stack, so that a rank that is out of memory can still tell the others. */
static keel_status join(keel_mpi *draft, const keel_mpi_desc *desc, keel_mpi **block)
{
    KEEL_TRY(keel_mpi_status(MPI_Comm_rank(draft->communicator, &draft->rank)));
    KEEL_TRY(keel_mpi_status(MPI_Comm_size(draft->communicator, &draft->ranks)));
    keel_mpi_sync_point point = keel_mpi_sync_point_named("the creation of the link", NULL);
    KEEL_TRY(keel_mpi_sync(draft, &point, configure(draft, desc, block)));
    int limit = (int)draft->message_limit;
    KEEL_TRY(keel_mpi_collective(
        draft, MPI_Allreduce(MPI_IN_PLACE, &limit, 1, MPI_INT, MPI_MIN, draft->communicator)));
    draft->message_limit = (size_t)limit;
    return KEEL_OK;
}

keel_mpi *keel_mpi_create(MPI_Comm communicator, const keel_mpi_desc *desc)
{
    keel_mpi draft = {
        .references = 1, .thread = pthread_self(), .parts.align = KEEL_MAX_TYPE_ALIGN};
    keel_mpi *mpi = NULL;
    if (check_communicator(communicator, &draft.any_thread) != KEEL_OK ||
        keel_mpi_status(MPI_Comm_dup(communicator, &draft.communicator)) != KEEL_OK)
        return NULL;
    if (join(&draft, desc, &mpi) != KEEL_OK || !mpi) {
        keel_mpi_release(&draft.allocator, mpi, block_size(&draft));
        MPI_Comm_free(&draft.communicator);
        return NULL;
    }
    *mpi = draft;
    size_t ranks = (size_t)mpi->ranks;
    mpi->peers = (keel_peer *)(mpi + 1);
    mpi->sending = (keel_amount *)(mpi->peers + ranks);
    mpi->receiving = mpi->sending + ranks;
    mpi->requests = (MPI_Request *)(mpi->receiving + ranks);
    mpi->ghost_ranks = (int *)(mpi->requests + 2 * ranks);
    return mpi;
}

void keel_mpi_drop_reference(keel_mpi *mpi)
{
    if (--mpi->references)
        return;
    keel_allocator allocator = mpi->allocator;
    keel_ghost_sets_destroy(mpi);
    for (int rank = 0; rank < mpi->ranks; rank++) {
        keel_buffer_release(&mpi->peers[rank].chosen, &allocator);
        keel_buffer_release(&mpi->peers[rank].packed, &allocator);
        keel_buffer_release(&mpi->peers[rank].arrived, &allocator);
    }
    keel_buffer_release(&mpi->types, &allocator);
    keel_buffer_release(&mpi->arrivals, &allocator);
    keel_buffer_release(&mpi->parts, &allocator);
    keel_mpi_release(&allocator, mpi, block_size(mpi));
}

keel_status keel_mpi_destroy(keel_mpi *mpi)
{
    if (!mpi)
        return KEEL_OK;
    KEEL_TRY(check_caller(mpi, "destroy a connection"));
    keel_status status = KEEL_OK;
    if (is_mpi_up()) {
        status = keel_mpi_leave(mpi);
        MPI_Comm_free(&mpi->communicator);
    }
    mpi->activity = KEEL_ACTIVITY_DESTROYED;
    keel_mpi_drop_reference(mpi);
    return status;
}

keel_mpi_traffic keel_mpi_get_traffic(const keel_mpi *mpi)
{
    return mpi ? mpi->traffic : (keel_mpi_traffic){0};
}
