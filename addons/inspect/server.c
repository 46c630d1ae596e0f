/* Starts and stops CivetWeb, and passes jobs between its threads and the host's. */
#include "addons/inspect/server.h"

#include <civetweb.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>

/* CivetWeb counts its users with no lock. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static keel_status make_token(char *token)
{
    unsigned char bytes[KEEL_INSPECT_TOKEN_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_IO, "the system gave no random bytes for a token");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return KEEL_OK;
}

static keel_status listen_on(keel_inspect_server *server, unsigned port)
{
    char place[32], threads[16], why[256] = "";
    snprintf(place, sizeof place, "127.0.0.1:%u", port);
    snprintf(threads, sizeof threads, "%d", KEEL_MAX_INSPECTOR_CONNECTIONS);
    const char *options[] = {"listening_ports", place, "num_threads", threads, "tcp_nodelay", "1", NULL};
    struct mg_callbacks callbacks = {.begin_request = keel_inspect_serve};
    struct mg_init_data init = {&callbacks, server, options};
    unsigned code;
    server->web = mg_start2(&init, &(struct mg_error_data){&code, why, sizeof why});
    if (!server->web)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_IO, "the inspector cannot listen on %s: %s", place, why);
    struct mg_server_port bound;
    mg_get_server_ports(server->web, 1, &bound);
    server->port = (unsigned)bound.port;
    snprintf(server->address, sizeof server->address, "http://127.0.0.1:%u/%s/", server->port,
             server->token);
    return KEEL_OK;
}

keel_status keel_inspect_server_start(keel_inspector *inspector)
{
    keel_inspect_server *server = keel_inspect_allocate(inspector, sizeof *server);
    if (!server)
        return KEEL_ERROR_MEMORY;
    inspector->server = server;
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->changed, NULL);
    pthread_mutex_lock(&library_lock);
    mg_init_library(0);
    pthread_mutex_unlock(&library_lock);
    KEEL_INSPECT_TRY(make_token(server->token));
    return listen_on(server, inspector->desc.port);
}

void keel_inspect_server_stop(keel_inspector *inspector)
{
    keel_inspect_server *server = inspector->server;
    if (!server)
        return;
    pthread_mutex_lock(&server->lock);
    server->stopping = true;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
    mg_stop(server->web);
    pthread_mutex_lock(&library_lock);
    mg_exit_library();
    pthread_mutex_unlock(&library_lock);
    pthread_cond_destroy(&server->changed);
    pthread_mutex_destroy(&server->lock);
    keel_inspect_release(inspector, server, sizeof *server);
}

void keel_inspect_server_wait(keel_inspect_server *server, keel_inspect_job *job)
{
    pthread_mutex_lock(&server->lock);
    if (!server->stopping) {
        keel_inspect_job **end = &server->jobs;
        while (*end)
            end = &(*end)->next;
        *end = job;
        atomic_store_explicit(&server->has_jobs, true, memory_order_relaxed);
    }
    while (!job->done && !server->stopping)
        pthread_cond_wait(&server->changed, &server->lock);
    pthread_mutex_unlock(&server->lock);
}

keel_inspect_job *keel_inspect_server_peek(keel_inspect_server *server)
{
    pthread_mutex_lock(&server->lock);
    keel_inspect_job *job = server->jobs;
    pthread_mutex_unlock(&server->lock);
    return job;
}

void keel_inspect_server_finish(keel_inspect_server *server, keel_inspect_job *job)
{
    pthread_mutex_lock(&server->lock);
    server->jobs = job->next;
    atomic_store_explicit(&server->has_jobs, job->next != NULL, memory_order_relaxed);
    job->done = true;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
}
