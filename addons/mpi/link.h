/* One rank's link to the others, and the checks that every call on it makes. */
#ifndef KEEL_ADDONS_MPI_LINK_H
#define KEEL_ADDONS_MPI_LINK_H

#include "addons/mpi/buffer.h"

#include <keel/mpi.h>
#include <pthread.h>

#define KEEL_TRY(call)                     \
    do {                                   \
        keel_status tried_status = (call); \
        if (tried_status != KEEL_OK)       \
            return tried_status;           \
    } while (0)

/* A failure that is kept, or sent. */
typedef struct keel_failure {
    keel_status status;
    char message[1024];
} keel_failure;

/* How much one rank has for another. */
typedef struct keel_amount {
    uint64_t entities, bytes;
} keel_amount;

/* Bytes on their way. */
typedef struct keel_parcel {
    unsigned char *bytes;
    size_t size;
} keel_parcel;

/* What the exchange under way has for one rank, and from it. */
typedef struct keel_peer {
    keel_buffer chosen; /* Of keel_entity. */
    keel_buffer packed, arrived;
    keel_parcel outgoing, incoming;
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
    size_t holders; /* The user and each exchange, which may outlive keel_mpi_destroy(). */
    bool any_thread;
    pthread_t thread;    /* Otherwise the only one that may call MPI. */
    keel_failure agreed; /* What ended this run at an exchange, on every rank. */

    /* One of each per rank, and two requests. */
    keel_peer *peers;
    keel_amount *sending, *receiving;
    int *named;
    MPI_Request *requests;

    keel_buffer types;     /* The world's, as `const keel_type *`. */
    size_t types_compared; /* No earlier one of them is left to compare. */
    keel_buffer arrivals;  /* The entities that a migration has spawned so far. */
    keel_buffer parts;     /* Every rank's value in a reduction. */
    keel_ghost_set *ghost_sets;
    uint64_t common_types[KEEL_MAX_TYPES / 64 + 1]; /* By id: those that all ranks agree on. */
};

/* Refuses a null link, one that is in use, and a call that MPI does not allow. */
keel_status keel_mpi_check_idle(const keel_mpi *mpi, const char *action);

/* Frees the link if that was its last holder. */
void keel_mpi_let_go(keel_mpi *mpi);

/* The status for what an MPI call returned. */
keel_status keel_mpi_called(int code);

/* The same for a collective call, which it counts. */
keel_status keel_mpi_called_by_all(keel_mpi *mpi, int code);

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
