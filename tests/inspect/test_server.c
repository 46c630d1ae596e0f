/* Who may connect, the limits, and what the server leaves of the host as it was. */
#include "tests/inspect/client.h"

#include "addons/inspect/server.h"
#include "tests/inspect/listener.h"

#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* `origin` is null, or the start of one. Each of the two ends with the server's port. */
static int request(client *self, const char *method, const char *token, const char *path,
                   const char *host, const char *origin)
{
    int socket = client_connect(self);
    char header[96] = "";
    if (origin)
        snprintf(header, sizeof header, "Origin: %s%u\r\n", origin, self->port);
    client_send(socket, "%s /%s%s HTTP/1.1\r\nHost: %s%u\r\n%sContent-Length: 2\r\n\r\n{}", method,
                token, path, host, self->port, header);
    return client_receive(self, socket);
}

TEST(the_page_comes_with_a_policy_that_allows_no_other_address)
{
    client c;
    client_open(&c, NULL);
    CHECK_EQUAL(request(&c, "GET", c.token, "/", "127.0.0.1:", NULL), 200);
    CHECK_CONTAINS(c.response, "</html>");
    CHECK_CONTAINS(c.response, "Content-Security-Policy: default-src 'none';");
    CHECK_CONTAINS(c.response, "connect-src 'self';");
    CHECK_CONTAINS(c.response, "Referrer-Policy: no-referrer\r\n");
    CHECK(!strstr(c.response, "@include"));

    int listeners = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        struct sockaddr_in address = {0};
        if (getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ==
                0 &&
            ntohs(address.sin_port) == c.port)
            listeners += CHECK(address.sin_family == AF_INET &&
                               ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK);
    }
    CHECK(listeners > 0);
    client_close(&c);
}

TEST(a_request_needs_the_token_the_host_and_the_origin)
{
    client c, other;
    client_open(&c, NULL);
    client_open(&other, NULL);
    const char *own = "127.0.0.1:", *state = "/api/state";
    CHECK(strlen(c.token) == 32 && strcmp(c.token, other.token) != 0);
    CHECK_EQUAL(request(&c, "POST", c.token, state, own, "http://127.0.0.1:"), 200);
    CHECK_EQUAL(request(&c, "POST", c.token, state, "localhost:", "http://localhost:"), 200);
    CHECK_EQUAL(request(&c, "POST", other.token, state, own, NULL), 403);
    CHECK_EQUAL(request(&c, "GET", "", "", own, NULL), 403);
    for (size_t place = 0; place < 32; place += 31) {
        char wrong[sizeof c.token];
        memcpy(wrong, c.token, sizeof wrong);
        wrong[place] = 'z';
        CHECK_EQUAL(request(&c, "GET", wrong, "/", own, NULL), 403);
        CHECK(!strstr(c.response, c.token));
    }
    CHECK_EQUAL(request(&c, "POST", c.token, state, "other.invalid:", NULL), 403);
    CHECK_EQUAL(request(&c, "POST", c.token, state, "127.0.0.1:1", NULL), 403);
    CHECK_EQUAL(request(&c, "POST", c.token, state, own, "http://other.invalid:"), 403);
    CHECK_EQUAL(request(&c, "POST", c.token, state, own, "http://127.0.0.1:1"), 403);
    int socket = client_connect(&c);
    client_send(socket, "GET /%s/ HTTP/1.0\r\n\r\n", c.token);
    CHECK_EQUAL(client_receive(&c, socket), 403);

    CHECK_EQUAL(request(&c, "GET", c.token, state, own, NULL), 405);
    CHECK_EQUAL(request(&c, "OPTIONS", c.token, state, own, NULL), 405);
    CHECK(!strstr(c.response, "Access-Control"));
    CHECK_EQUAL(request(&c, "GET", c.token, "/Makefile", own, NULL), 404);
    CHECK_EQUAL(request(&c, "GET", c.token, "/../Makefile", own, NULL), 403);
    client_close(&other);
    client_close(&c);
}

static int post(client *self, const char *body)
{
    int socket = client_connect(self);
    client_post(self, socket, "state", body);
    return client_receive(self, socket);
}

TEST(a_large_or_malformed_request_is_refused)
{
    client c;
    client_open(&c, NULL);
    static char body[KEEL_MAX_INSPECTOR_REQUEST + 2];
    snprintf(body, sizeof body, "%*s", KEEL_MAX_INSPECTOR_REQUEST, "{}");
    CHECK_EQUAL(post(&c, body), 200);
    int socket = client_connect(&c);
    client_send(socket,
                "POST /%s/api/state HTTP/1.1\r\nHost: localhost:%u\r\nContent-Length: %d\r\n\r\n",
                c.token, c.port, KEEL_MAX_INSPECTOR_REQUEST + 1);
    CHECK_EQUAL(client_receive(&c, socket), 413);
    socket = client_connect(&c);
    client_send(socket, "POST /%s/api/state HTTP/1.1\r\nHost: localhost:%u\r\n\r\n", c.token,
                c.port);
    CHECK_EQUAL(client_receive(&c, socket), 411);
    socket = client_connect(&c);
    client_send(socket, "GET /%s/ HTTP/1.1\r\nHost: localhost:%u\r\nLong: %.20000s\r\n\r\n",
                c.token, c.port, body);
    CHECK(client_receive(&c, socket) != 200);

    memset(body, '[', KEEL_MAX_INSPECTOR_REQUEST);
    const char *const bad[] = {body,
                               "",
                               "[]",
                               "{",
                               "{\"a\":1,\"a\":2}",
                               "{\"a\":\"\xFF\"}",
                               "{\"a\":\"\\u0000\"}",
                               "{\"a\":1e999}",
                               "{\"a\":[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]}"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        CHECK_EQUAL(post(&c, bad[i]), 400);
        CHECK_CONTAINS(client_text(&c, "error"), "not a JSON object");
    }
    CHECK_EQUAL(post(&c, "{\"a\":\"\\\"[[[[[[[[[[[[[[[[[[[[\"}"), 200);
    CHECK_REFUSED(&c, "there is no call 'stat'", "stat", "{}");
    client_close(&c);
}

TEST(silent_clients_fill_the_connections_only_until_their_time_is_up)
{
    client c;
    client_open(&c, NULL);
    struct pollfd silent[KEEL_MAX_INSPECTOR_CONNECTIONS];
    for (size_t i = 0; i < KEEL_MAX_INSPECTOR_CONNECTIONS; i++)
        silent[i] = (struct pollfd){.fd = client_connect(&c), .events = POLLIN};
    CHECK_ANSWERED(&c, "state", "{}");
    /* The answer came only after the server had closed a silent connection. */
    CHECK(poll(silent, KEEL_MAX_INSPECTOR_CONNECTIONS, 0) > 0);
    for (size_t i = 0; i < KEEL_MAX_INSPECTOR_CONNECTIONS; i++)
        CHECK_EQUAL(client_receive(&c, silent[i].fd), 0);
    client_close(&c);
}

static void wait_for_a_job(const client *self)
{
    while (!atomic_load(&self->inspector->server->has_jobs))
        test_sleep(1000);
}

TEST(stalled_and_vanished_clients_do_not_hold_up_an_update_or_prevent_a_stop)
{
    client c;
    client_open(&c, NULL);
    zoo_crowd(&c.zoo, 5000, KEEL_NO_ENTITY);
    int silent = client_connect(&c), halfway = client_connect(&c), gone = client_connect(&c);
    client_send(halfway,
                "POST /%s/api/state HTTP/1.1\r\nHost: localhost:%u\r\nContent-Length: 9\r\n\r\n{",
                c.token, c.port);
    client_post(
        &c, gone, "map",
        "{\"x\":{\"type\":\"Spot\",\"path\":\"x\"},\"y\":{\"type\":\"Spot\",\"path\":\"y\"}}");
    wait_for_a_job(&c);
    close(gone);
    CHECK_ANSWERED(&c, "state", "{}");

    /* The stop finds a call waiting, and must not apply it. */
    int waiting = client_connect(&c);
    client_post(&c, waiting, "edit", "{\"op\":\"despawn\",\"id\":\"4294967297\"}");
    wait_for_a_job(&c);
    CHECK_OK(keel_inspector_stop(c.inspector));
    c.inspector = NULL;
    CHECK(client_receive(&c, waiting) != 200);
    CHECK(keel_entity_is_alive(c.zoo.world, (keel_entity){4294967297}));
    close(silent);
    close(halfway);
    client_close(&c);
}

/* A stop that does not wake the listener hangs here, until the watchdog ends the test. */
TEST(a_stop_with_no_client_does_not_wait_for_the_listener_to_time_out)
{
    client c;
    atomic_store(&listener_never_times_out, true);
    client_open(&c, NULL);
    while (!atomic_load(&listener_is_waiting))
        test_sleep(1000);
    CHECK_OK(keel_inspector_stop(c.inspector));
    atomic_store(&listener_never_times_out, false);
    c.inspector = NULL;
    client_close(&c);
}

TEST(a_request_that_no_update_takes_up_is_dropped)
{
    client c;
    client_open(&c, NULL);
    keel_inspect_server *server = c.inspector->server;
    pthread_mutex_lock(&server->lock);
    server->timeout_seconds = 0;
    pthread_mutex_unlock(&server->lock);
    int socket = client_connect(&c);
    client_post(&c, socket, "edit", "{\"op\":\"despawn\",\"id\":\"4294967297\"}");
    CHECK(recv(socket, &(char){0}, 1, MSG_PEEK) == 1);
    CHECK_EQUAL(client_receive(&c, socket), 503);
    CHECK_CONTAINS(client_text(&c, "error"), "not calling keel_inspector_update");
    CHECK(keel_entity_is_alive(c.zoo.world, (keel_entity){4294967297}));
    client_close(&c);
}

static void note_signal(int number)
{
    (void)number;
}

TEST(the_hosts_signals_and_errors_stay_as_they_were)
{
    struct sigaction original, now;
    sigset_t mask;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = note_signal}, &original);
    client c;
    client_open(&c, NULL);
    keel_ctx_fail(c.zoo.world, "the host's own");
    CHECK_REFUSED(&c, "takes a whole number", "edit",
                  "{'op':'set','id':'%llu','type':'Beast','path':'meals[0]','value':'256'}",
                  ID(c.zoo.lion));
    CHECK_TEXT(keel_error_message(), "the host's own");
    CHECK_FAILS(keel_ctx_status(c.zoo.world), KEEL_ERROR_SYSTEM, "the host's own");
    client_close(&c);
    sigaction(SIGPIPE, &original, &now);
    CHECK(now.sa_handler == note_signal);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(!sigismember(&mask, SIGINT));
}

static void start_inside(keel_ctx *ctx)
{
    keel_inspector_start(ctx, NULL);
}

TEST(a_bad_start_is_refused_and_null_does_nothing)
{
    client c;
    client_open(&c, NULL);
    keel_world *world = c.zoo.world;
    CHECK_NULL_FAILS(keel_inspector_start(NULL, NULL), KEEL_ERROR_ARGUMENT, "null");
    CHECK_NULL_FAILS(keel_inspector_start(world, &(keel_inspector_desc){.struct_size = 1}),
                     KEEL_ERROR_ARGUMENT, "struct_size");
    CHECK_NULL_FAILS(keel_inspector_start(world, &(keel_inspector_desc){.port = 65536}),
                     KEEL_ERROR_ARGUMENT, "no port");
    CHECK_NULL_FAILS(
        keel_inspector_start(world, &(keel_inspector_desc){.allocator = &(keel_allocator){0}}),
        KEEL_ERROR_ARGUMENT, "allocator");
    CHECK_NULL_FAILS(keel_inspector_start(world, &(keel_inspector_desc){.port = c.port}),
                     KEEL_ERROR_IO, "in use");
    CHECK_FAILS(KEEL_RUN(world, start_inside, .exclusive = true), KEEL_ERROR_BUSY, "running");
    keel_ctx_status(world);
    CHECK(keel_inspector_update(NULL) && !keel_inspector_address(NULL));
    CHECK_OK(keel_inspector_stop(NULL));

    CHECK_ANSWERED(&c, "state", "{}");
    CHECK_OK(keel_inspector_stop(c.inspector));
    c.inspector = keel_inspector_start(world, &(keel_inspector_desc){.port = c.port});
    CHECK(c.inspector != NULL);
    client_close(&c);
}

TEST(a_start_or_a_listing_without_memory_fails_cleanly)
{
    client c;
    client_open(&c, NULL);
    keel_inspector *second = NULL;
    for (long successes = 0; !second; successes++) {
        long bytes = c.memory.bytes;
        test_allocator_fail(&c.memory, successes, true);
        second = keel_inspector_start(c.zoo.world,
                                      &(keel_inspector_desc){.allocator = &c.memory.allocator});
        REQUIRE(second || (keel_error_status() == KEEL_ERROR_MEMORY && c.memory.bytes == bytes));
    }
    CHECK_OK(keel_inspector_stop(second));
    for (long successes = 0; successes < 2; successes++) {
        test_allocator_fail(&c.memory, successes, true);
        CHECK_REFUSED(&c, "out of memory", "children", "{}");
    }
    test_allocator_fail(&c.memory, -1, false);
    CHECK_ANSWERED(&c, "children", "{}");
    CHECK_TEXT(client_column(&c, "name"), "Pen Ghost");
    client_close(&c);
}
