/* A host with an inspector, and a small HTTP client for that inspector's own port. */
#ifndef KEEL_TESTS_INSPECT_CLIENT_H
#define KEEL_TESTS_INSPECT_CLIENT_H

#include "tests/inspect/zoo.h"
#include "tests/support/allocator.h"
#include "tests/support/test.h"

#include <jansson.h>
#include <keel/inspect.h>

typedef struct client {
    zoo zoo;
    keel_inspector *inspector;
    test_allocator memory; /* The inspector's. */
    unsigned port;
    char token[64];
    /* Optional. Runs a frame whenever an update says so while a response is awaited. */
    void (*run_frame)(struct client *self);
    char *response; /* The latest, with its headers. */
    json_t *reply;  /* Its body, if that is JSON. */
    char *text;
} client;

/* Opens the zoo and its inspector. `desc` may be null. */
void client_open(client *self, const keel_inspector_desc *desc);

/* Checks that no failure was left in the world, and no memory in use. */
void client_close(client *self);

int client_connect(const client *self);
void client_send(int socket, const char *format, ...) KEEL_PRINTF_(2, 3);
void client_post(const client *self, int socket, const char *call, const char *body);

/* Updates the inspector until the server closes the socket. Returns the response's status, or 0. */
int client_receive(client *self, int socket);

/* Makes a call, whose JSON has single quotes for double ones. Returns the status. */
int client_ask(client *self, const char *call, const char *format, ...) KEEL_PRINTF_(3, 4);

/* The part of the reply at a path such as "rows/0/name", or null. */
json_t *client_at(const client *self, const char *path);

/* The same as compact JSON with single quotes, which lasts until the next. */
const char *client_text(client *self, const char *path);

/* That member of each of the reply's rows, with spaces between. */
const char *client_column(client *self, const char *key);

/* The call is refused, with a message that contains `part`. */
#define CHECK_REFUSED(self, part, ...)                  \
    (CHECK_EQUAL(client_ask((self), __VA_ARGS__), 400), \
     CHECK_CONTAINS(client_text((self), "error"), (part)))

#define CHECK_ANSWERED(self, ...)           \
    (client_ask((self), __VA_ARGS__) == 200 \
         ? CHECK(true)                      \
         : CHECK_TEXT(client_text((self), "error"), "no error"))

/* For "%llu". */
#define ID(entity) ((unsigned long long)(entity).bits)

#endif
