/* Starts and stops CivetWeb, and passes jobs between its threads and the host's. */
#include "addons/inspect/server.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 10,
    WAKE_MICROSECONDS = 5000
};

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

static struct timespec seconds_from_now(int seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_sec += seconds;
    return time;
}

static void *begin_thread(const struct mg_context *web, int kind)
{
    (void)kind;
    keel_inspect_server *server = mg_get_user_data(web);
    uselocale(server->locale);
    pthread_mutex_lock(&server->lock);
    server->threads_begun++;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
    return NULL;
}

static bool has_option(const char *name)
{
    const struct mg_option *option = mg_get_valid_options();
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    return option->name != NULL;
}

static keel_status wait_for_threads(keel_inspect_server *server)
{
    /* One more thread accepts connections. A CivetWeb that has this option has one for timers. */
    unsigned expected = KEEL_MAX_INSPECTOR_CONNECTIONS + 1 + has_option("cgi_timeout_ms");
    struct timespec deadline = seconds_from_now(TIMEOUT_SECONDS);
    pthread_mutex_lock(&server->lock);
    while (server->threads_begun < expected &&
           pthread_cond_timedwait(&server->changed, &server->lock, &deadline) == 0)
        continue;
    bool begun = server->threads_begun >= expected;
    pthread_mutex_unlock(&server->lock);
    return begun ? KEEL_OK
                 : KEEL_INSPECT_FAIL(KEEL_ERROR_THREAD, "the inspector's threads did not start");
}

/* With no document root CivetWeb has no files or scripts to serve, and keel_inspect_serve() leaves
 * it no request anyway. */
static keel_status listen_on(keel_inspect_server *server, unsigned port)
{
    char address[32], connections[16], why[256] = "";
    snprintf(address, sizeof address, "127.0.0.1:%u", port);
    snprintf(connections, sizeof connections, "%d", KEEL_MAX_INSPECTOR_CONNECTIONS);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", address,
        "num_threads", connections,
        "connection_queue", connections,
        "listen_backlog", "16",
        "max_request_size", "16384", /* Of the headers. */
        "request_timeout_ms", "2000",
        "decode_url", "no",
        "tcp_nodelay", "1",
        /* A CivetWeb that has this would otherwise start its threads only when they are needed. */
        has_option("prespawn_threads") ? "prespawn_threads" : NULL, connections,
        NULL};
    /* clang-format on */
    struct mg_callbacks callbacks = {.begin_request = keel_inspect_serve,
                                     .init_thread = begin_thread};
    struct mg_init_data init = {
        .callbacks = &callbacks, .user_data = server, .configuration_options = options};
    server->web =
        mg_start2(&init, &(struct mg_error_data){.text = why, .text_buffer_size = sizeof why});
    if (!server->web)
        return KEEL_INSPECT_FAIL(KEEL_ERROR_IO,
                                 "the inspector cannot listen on %s, which may be in use: %s",
                                 address, why);
    struct mg_server_port bound = {0};
    mg_get_server_ports(server->web, 1, &bound);
    server->port = (unsigned)bound.port;
    snprintf(server->address, sizeof server->address, "http://127.0.0.1:%u/%s/", server->port,
             server->token);
    return wait_for_threads(server);
}

/* Each of CivetWeb's threads begins by making the whole process ignore SIGPIPE. This restores the
 * host's handling once they all have started. The threads inherit a mask that blocks every signal,
 * so SIGPIPE cannot harm them, and the host's handlers never run on them. */
static keel_status listen_leaving_signals(keel_inspect_server *server, unsigned port)
{
    struct sigaction on_broken_pipe;
    sigset_t all, mask;
    sigfillset(&all);
    sigaction(SIGPIPE, NULL, &on_broken_pipe);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    keel_status status = listen_on(server, port);
    sigaction(SIGPIPE, &on_broken_pipe, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}

keel_status keel_inspect_server_start(keel_inspector *inspector)
{
    keel_inspect_server *server = keel_inspect_allocate(inspector, sizeof *server);
    if (!server)
        return KEEL_ERROR_MEMORY;
    inspector->server = server;
    server->timeout_seconds = TIMEOUT_SECONDS;
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->changed, NULL);
    pthread_mutex_lock(&library_lock);
    mg_init_library(0);
    server->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    keel_status status = server->locale ? make_token(server->token) : KEEL_INSPECT_NO_MEMORY;
    if (status == KEEL_OK)
        status = listen_leaving_signals(server, inspector->desc.port);
    pthread_mutex_unlock(&library_lock);
    return status;
}

/* CivetWeb's listening thread checks for a stop only after each connection, or after two seconds.
 * So this makes empty connections to wake it, until the port is closed. */
static void *wake_listener(void *user)
{
    keel_inspect_server *server = user;
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)server->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct timeval wait = {.tv_usec = WAKE_MICROSECONDS};
    for (bool is_open = true; is_open;) {
        nanosleep(&(struct timespec){.tv_nsec = WAKE_MICROSECONDS * 1000L}, NULL);
        if (atomic_load(&server->web_has_stopped))
            break;
        int connection = socket(AF_INET, SOCK_STREAM, 0);
        if (connection < 0)
            break;
        /* EINPROGRESS is the timeout: the backlog is full, so the port is still open. */
        is_open = setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) == 0 &&
                  (connect(connection, (const struct sockaddr *)&address, sizeof address) == 0 ||
                   errno == EINPROGRESS);
        close(connection);
    }
    return NULL;
}

static void stop_listening(keel_inspect_server *server)
{
    pthread_t waker;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    bool has_waker = pthread_create(&waker, NULL, wake_listener, server) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    mg_stop(server->web);
    atomic_store(&server->web_has_stopped, true);
    if (has_waker)
        pthread_join(waker, NULL);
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
    if (server->web)
        stop_listening(server);
    if (server->locale)
        freelocale(server->locale);
    pthread_mutex_lock(&library_lock);
    mg_exit_library();
    pthread_mutex_unlock(&library_lock);
    pthread_cond_destroy(&server->changed);
    pthread_mutex_destroy(&server->lock);
    keel_inspect_release(inspector, server, sizeof *server);
}

/* The pointer in the queue that points to `job`; for null, its end. */
static keel_inspect_job **slot_of(keel_inspect_server *server, const keel_inspect_job *job)
{
    keel_inspect_job **slot = &server->jobs;
    while (*slot != job)
        slot = &(*slot)->next;
    return slot;
}

static void take_out(keel_inspect_server *server, const keel_inspect_job *job)
{
    *slot_of(server, job) = job->next;
    atomic_store_explicit(&server->has_jobs, server->jobs != NULL, memory_order_relaxed);
}

void keel_inspect_server_wait(keel_inspect_server *server, keel_inspect_job *job)
{
    pthread_mutex_lock(&server->lock);
    struct timespec deadline = seconds_from_now(server->timeout_seconds);
    *slot_of(server, NULL) = job;
    atomic_store_explicit(&server->has_jobs, true, memory_order_relaxed);
    for (bool late = false; !job->done && !server->stopping && (job->begun || !late);)
        if (job->begun)
            pthread_cond_wait(&server->changed, &server->lock);
        else
            late = pthread_cond_timedwait(&server->changed, &server->lock, &deadline) != 0;
    if (!job->done)
        take_out(server, job);
    pthread_mutex_unlock(&server->lock);
}

/* Whether a job lets others run between its pieces. In a large world these calls take many frames,
 * and a pause must not wait for them. */
static bool yields(const keel_inspect_job *job)
{
    return strcmp(job->name, "map") == 0 || strcmp(job->name, "search") == 0 ||
           strcmp(job->name, "children") == 0;
}

/* Moves all jobs of this name to the back of the queue. They share state between their pieces, so
 * they keep their order among themselves. */
static void move_to_back(keel_inspect_server *server, const char *name)
{
    keel_inspect_job *moved = NULL, **moved_end = &moved, **slot = &server->jobs;
    while (*slot) {
        if (strcmp((*slot)->name, name) == 0) {
            *moved_end = *slot;
            moved_end = &(*slot)->next;
            *slot = *moved_end;
        } else {
            slot = &(*slot)->next;
        }
    }
    *moved_end = NULL;
    *slot = moved;
}

keel_inspect_job *keel_inspect_server_peek(keel_inspect_server *server)
{
    pthread_mutex_lock(&server->lock);
    if (server->jobs && server->jobs->had_turn && yields(server->jobs)) {
        server->jobs->had_turn = false;
        move_to_back(server, server->jobs->name);
    }
    keel_inspect_job *job = server->jobs;
    if (job)
        job->begun = job->had_turn = true;
    pthread_mutex_unlock(&server->lock);
    return job;
}

void keel_inspect_server_finish(keel_inspect_server *server, keel_inspect_job *job)
{
    pthread_mutex_lock(&server->lock);
    take_out(server, job);
    job->done = true;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
}
