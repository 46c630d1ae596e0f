/* One rank's connection to the others, and the checks that every call on it makes. */
#ifndef KEEL_ADDONS_MPI_CONNECTION_H
#define KEEL_ADDONS_MPI_CONNECTION_H

#include "addons/mpi/buffer.h"

#include <keel/mpi.h>
#include <pthread.h>

#define KEEL_TRY(call)                     \
    do {                                   \
        keel_status tried_status = (call); \
        if (tried_status != KEEL_OK)       \
            return tried_status;           \
    } while (0)

/* A status and its message, saved for later or for sending to other ranks. */
typedef struct keel_failure {
    keel_status status;
    char message[1024];
} keel_failure;

/* How much one rank sends to another. */
typedef struct keel_amount {
    uint64_t entities, bytes;
} keel_amount;

/* Bytes that are still to be sent or received. */
typedef struct keel_byte_span {
    unsigned char *bytes;
    size_t size;
} keel_byte_span;

/* What the current exchange sends to one rank, and receives from it. */
typedef struct keel_peer {
    keel_buffer chosen; /* Of keel_entity. */
    keel_buffer packed, arrived;
    keel_byte_span outgoing, incoming;
} keel_peer;

typedef enum keel_activity {
    KEEL_ACTIVITY_NONE,
    KEEL_ACTIVITY_RUN,
    KEEL_ACTIVITY_OTHER,
    KEEL_ACTIVITY_DESTROYED
} keel_activity;

typedef struct keel_ghost_set keel_ghost_set;

struct keel_mpi {
    MPI_Comm communicator;
    int rank, ranks;
    size_t message_limit;
    keel_allocator allocator;
    keel_world *world;
    keel_mpi_traffic traffic;
    keel_activity activity;
    size_t references; /* The user, and each exchange, which may outlive keel_mpi_destroy(). */
    bool any_thread;
    pthread_t thread;    /* Without `any_thread`, only this thread may call MPI. */
    keel_failure agreed; /* The failure of this run's exchange, the same on every rank. */

    /* Arrays with one item for each rank; `requests` has two. */
    keel_peer *peers;
    keel_amount *sending, *receiving;
    int *ghost_ranks;
    MPI_Request *requests;

    keel_buffer types;     /* The world's, as `const keel_type *`. */
    size_t types_compared; /* Those before this index need no comparing. */
    keel_buffer arrivals;  /* The entities that a migration has spawned so far. */
    keel_buffer parts;     /* Every rank's value in a reduction. */
    keel_ghost_set *ghost_sets;
    uint64_t common_types[KEEL_MAX_TYPES / 64 + 1]; /* By id: those that all ranks agree on. */
};

/* Refuses a connection that is null or in use, and a call that MPI does not allow. */
keel_status keel_mpi_check_idle(const keel_mpi *mpi, const char *action);

/* Drops one reference, and frees the connection if that was the last. */
void keel_mpi_drop_reference(keel_mpi *mpi);

/* Converts an MPI call's return code to a status. */
keel_status keel_mpi_status(int code);

/* The same for a collective call, which it also counts in the traffic. */
keel_status keel_mpi_collective(keel_mpi *mpi, int code);

/* Copies a descriptor, which may be null or of another release, over zeros. `last` is its last
 * field in release 0.1, and stays so when fields are added. */
keel_status keel_mpi_read_desc(void *ours, size_t size, size_t first_size, const void *theirs,
                               const char *what);
#define KEEL_MPI_READ_DESC(Type, last, ours, theirs)                             \
    keel_mpi_read_desc((ours), sizeof(Type),                                     \
                       offsetof(Type, last) +                                    \
                           sizeof((ours)->last), /* NOLINT(bugprone-sizeof-*) */ \
                       (theirs), #Type)

void keel_failure_save(keel_failure *failure, keel_status status);
keel_status keel_failure_raise(const keel_failure *failure);

/* In ghosts.c. */
void keel_ghost_sets_destroy(keel_mpi *mpi);

#endif
