/* One rank's part in an ensemble. Each thread of its pool is a lane, which asks for a run whenever
 * it is free. The calling thread only carries the questions, so that no rank waits for another's
 * run to end. A thread of our own takes its place in the pool. */
#ifndef KEEL_ADDONS_MPI_CREW_H
#define KEEL_ADDONS_MPI_CREW_H

#include "addons/mpi/rows.h"

#define KEEL_NO_RUN UINT64_MAX
#define KEEL_NOT_YET (UINT64_MAX - 1) /* Too many rows wait on rank 0. */

/* What a lane says as it asks, or a rank once all its lanes have ended. */
typedef enum keel_crew_report {
    KEEL_LANE_NONE,
    KEEL_LANE_READY,
    KEEL_LANE_WAITED,
    KEEL_LANE_SUCCEEDED,
    KEEL_LANE_FAILED,
    KEEL_LANE_LEAVING
} keel_crew_report;

typedef struct keel_crew_question {
    keel_crew_report report;
    uint64_t run;     /* That has ended. */
    keel_buffer rows; /* Of that run. They belong to whoever hears the question. */
} keel_crew_question;

typedef struct keel_crew {
    keel_mpi *mpi;
    keel_ensemble_desc desc;
    keel_ensemble *ensemble;
    keel_ensemble_info info;
    unsigned char *results;
    pthread_t stand_in;

    /* Rank 0's calling thread alone. */
    size_t lanes, dealt, finished;
    bool closed;
    keel_row_queue queue;

    pthread_mutex_t turn; /* Held by the lane that is asking. */
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    keel_crew_question asked;
    uint64_t answer;
    uint64_t failed_run; /* This rank's lowest, or the number of runs. */
    keel_failure failure;
} keel_crew;

typedef enum keel_crew_patience {
    KEEL_HEAR_AT_ONCE,
    KEEL_HEAR_BRIEFLY,
    KEEL_HEAR_WAITING
} keel_crew_patience;

/* Starts the lanes. False if their thread cannot start. */
bool keel_crew_start(keel_crew *all);

/* A lane's question. Unless it waits, that may be KEEL_LANE_NONE. */
keel_crew_question keel_crew_hear(keel_crew *all, keel_crew_patience how);
void keel_crew_answer(keel_crew *all, uint64_t run);

/* Refuses all further questions, until the lanes have ended. */
void keel_crew_dismiss(keel_crew *all);

/* Keeps the thread's latest message, if no lower run of this rank has failed. Any thread. */
void keel_crew_note_failure(keel_crew *all, uint64_t run, keel_status status);

/* Sleeps for as long as a brief hearing lasts. */
void keel_crew_doze(void);

#endif
