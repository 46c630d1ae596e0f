/* The web server. Its threads check and parse requests, queue them, and write the replies. */
#ifndef KEEL_ADDONS_INSPECT_SERVER_H
#define KEEL_ADDONS_INSPECT_SERVER_H

#include "addons/inspect/call.h"

#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum {
    KEEL_INSPECT_TOKEN_LENGTH = 32
};

/* A request that waits for its answer, on the stack of the web thread that waits with it. */
typedef struct keel_inspect_job {
    struct keel_inspect_job *next;
    const char *name;
    keel_inspect_call call;
    keel_status status;
    char message[512];
    bool begun, done; /* The host sets both, with the lock. */
    bool had_turn;    /* It has run since it came to the front. */
} keel_inspect_job;

typedef struct keel_inspect_server {
    struct mg_context *web;
    atomic_bool web_has_stopped;
    unsigned port;
    locale_t locale; /* "C", for the web threads: Jansson reads numbers by the locale. */
    char token[KEEL_INSPECT_TOKEN_LENGTH + 1];
    char address[64 + KEEL_INSPECT_TOKEN_LENGTH];

    atomic_bool has_jobs; /* Lets an idle update skip the lock. */
    pthread_mutex_t lock; /* For all below. Nobody holds it while reading or writing a socket. */
    pthread_cond_t changed;
    keel_inspect_job *jobs; /* The queue, from its front. */
    int timeout_seconds;    /* Seconds for which a job may wait for the host to begin it. */
    unsigned threads_begun;
    bool stopping;
} keel_inspect_server;

/* These create and free keel_inspector::server. Stopping allows it to be null. */
keel_status keel_inspect_server_start(keel_inspector *inspector);
void keel_inspect_server_stop(keel_inspector *inspector);

/* For a web thread: queues a job, and returns once the job is done, the server stops, or the host
 * has not begun the job within `timeout_seconds`. */
void keel_inspect_server_wait(keel_inspect_server *server, keel_inspect_job *job);

/* For the host: the next job, which stays in the queue until it is finished; or null. */
keel_inspect_job *keel_inspect_server_peek(keel_inspect_server *server);
void keel_inspect_server_finish(keel_inspect_server *server, keel_inspect_job *job);

/* CivetWeb's `begin_request`. */
struct mg_connection;
int keel_inspect_serve(struct mg_connection *connection);

/* The page, which embed.sh makes from page/page.html. */
extern const unsigned char keel_inspect_page[];

#endif
